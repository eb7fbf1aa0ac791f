"""What a researcher does for one participant: erase them, or give them a new link."""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from delibtui.errors import InputError
from delibtui.people.roll import require_served
from delibtui.store.database import Store, to_json
from delibtui.store.episodes import Episode
from delibtui.store.erasure import episodes_with, erase, scrub, shut_out
from delibtui.store.locks import Owner, Taken, sole_worker
from delibtui.store.participants import (
    Participant,
    select_participants,
    token_hash,
    update_participant,
    with_outside_id,
)

TABLE_WAIT_S = 10.0
JUDGES = """SELECT DISTINCT run || ' ' || version FROM episodes JOIN (
        SELECT episode, version FROM judge_calls
        UNION SELECT episode, version FROM calls_in_flight WHERE version IS NOT NULL
    ) ON episode = id WHERE run IN (SELECT value FROM json_each(?))"""


@dataclass(frozen=True)
class Withdrawal:
    person: Participant  # with the bonus as it finally stood
    episodes: Sequence[Episode]
    is_scrubbed: bool


def find_participant(store: Store, run: str, given: str) -> Participant:
    """By pseudonym or outside id. People can choose the second, so the first goes first."""
    require_served(store, run)
    named = select_participants(store, "run = ? AND name = ?", run, given.strip())
    if person := next(iter(named), None) or with_outside_id(store, run, given.strip()):
        return person
    raise InputError(
        f"Nobody in {run} has that id or pseudonym. An id is gone once its owner has withdrawn. "
        f"To list both: delib export {run} --format participants"
    )


def withdraw(store: Store, person: Participant) -> Withdrawal:
    """Doing it again finishes whatever an earlier try left."""
    shut_out(store, person)
    give_up_at_s = time.monotonic() + TABLE_WAIT_S
    while True:
        try:
            with _undisturbed(store, person):
                (person,) = select_participants(store, "name = ?", person.name)
                episodes = erase(store, person)
        except Taken:
            if time.monotonic() >= give_up_at_s:
                raise InputError(
                    f"{person.name} can no longer take part, but nothing is erased yet: a game of "
                    "theirs is still being played, paid or labelled. Try again in a moment."
                ) from None
            time.sleep(0.2)
        else:
            return Withdrawal(person, episodes, scrub(store))


@contextmanager
def _undisturbed(store: Store, person: Participant) -> Iterator[None]:
    """A transaction, or Taken if another process may yet write more of their words."""
    with ExitStack() as held, store.transaction():
        episodes = episodes_with(store, person)
        for episode in episodes:
            Owner(store).require_free(episode.id)
        runs = to_json([episode.run for episode in episodes])
        tasks = [task for (task,) in store.rows(JUDGES, [runs])]
        if _is_the_servers_yet(store, person, episodes):
            tasks.append(f"serve {person.run}")
        held.enter_context(sole_worker(store, tasks))
        yield


def _is_the_servers_yet(store: Store, person: Participant, episodes: Sequence[Episode]) -> bool:
    """Until it has looked again it would take their forms, and it pays a table by its metrics."""
    withdrawn_at, ids = str(person.withdrawn_at), {episode.id for episode in episodes}
    looked_at = require_served(store, person.run).served_at or ""
    present = select_participants(store, "run = ? AND ending IS NULL", person.run)
    return (
        looked_at < withdrawn_at <= (person.ended_at or "")
        or any(e.participants and e.status == "unfinished" for e in episodes)
        or any(other.episode in ids and other.episode not in other.bonuses for other in present)
    )


def relink(store: Store, person: Participant) -> str:
    """The end of a link that gives their seat to the browser that opens it."""
    if person.withdrawn_at:
        raise InputError(f"{person.name} has withdrawn, so there is no seat to go back to.")
    if not (secret := require_served(store, person.run).secret):
        raise InputError(f"{person.run} was merged in. Do this in the database that serves it.")
    token = secrets.token_urlsafe(24)
    update_participant(store, person, link_hash=token_hash(token))
    return f"/s/{secret}/?resume={token}"
