"""The part of a merge that is about participants. It carries nothing that opens a seat."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from delibtui.engine.prompts import digest
from delibtui.errors import InputError
from delibtui.store.database import Store, to_json
from delibtui.store.episodes import Episode, plays_of, select_episodes
from delibtui.store.erasure import erase
from delibtui.store.locks import Taken, sole_worker
from delibtui.store.participants import (
    COLUMNS,
    Participant,
    ServedRun,
    add_participant,
    outside_ids,
    participants_of,
    select_participants,
    served_run,
    update_participant,
    with_outside_id,
    write_served_run,
)

OWN_COLUMNS = ("name", "cookie_hash", "link_hash")


class Tables:
    """Two sites of one study give the same ids to the games of different people."""

    def __init__(self, target: Store) -> None:
        self._target = target
        served = select_episodes(target, "participants IS NOT NULL", [])
        self._ids = {_table(episode): episode.id.partition("~")[0] for episode in served}

    def id_for(self, episode: Episode) -> str:
        """Its own, without any `~N`, unless other people's game has that here."""
        own = episode.id.partition("~")[0]
        if not episode.participants:
            return own
        if (table := _table(episode)) not in self._ids:
            self._ids[table] = digest(table) if plays_of(self._target, own) else own
        return self._ids[table]


def _table(episode: Episode) -> str:
    people = sorted((episode.participants or {}).items())
    return repr((episode.run, episode.dataset, episode.game, people))


def course_of(store: Store, episode: Episode) -> list[list[Any]]:
    """What can happen to people's game without an event: dropouts, its end, and their surveys."""
    if not episode.participants:
        return [[], [], []]
    answered = "SELECT 1 FROM participants, json_each(?) WHERE name = value AND answers != '{}'"
    return [
        [1] * len(episode.dropouts or ()),
        [1] * bool(episode.finished_at),
        store.rows(answered, [to_json(episode.participants)]) * (episode.status == "done"),
    ]


def take_people(target: Store, source: Store, ids: Mapping[str, str]) -> None:
    """`ids` says where each of the source's episodes now is."""
    for (run,) in source.rows("SELECT run FROM served_runs"):
        try:
            with sole_worker(target, [f"serve {run}"]):
                _take_study(target, served_run(source, run))
        except Taken:
            raise InputError(
                f"{run} is being served from {target.path}, so nothing was merged. Stop that "
                "server, or merge both into a new --db."
            ) from None
        given = outside_ids(source, run)
        for person in participants_of(source, run):
            theirs = replace(
                person,
                episode=ids.get(person.episode or "", person.episode),
                bonuses={ids.get(id, id): amount for id, amount in person.bonuses.items()},
                cookie_hash=None,
                link_hash=None,
            )
            _take_person(target, theirs, given.get(person.name))
        # A withdrawal in any copy holds for all.
        for person in select_participants(target, "run = ? AND withdrawn_at IS NOT NULL", run):
            erase(target, person)


def _take_study(target: Store, theirs: ServedRun | None) -> None:
    assert theirs
    ours = served_run(target, theirs.run) or replace(theirs, secret=None, served_at=None)
    for metric, ends in theirs.ranges.items():
        if ours.ranges.get(metric, ends) != ends:
            raise InputError(
                f"These databases cannot be merged: within the run {ours.run!r}, {metric} was "
                "asked on two different scales. Nothing was changed."
            )
    write_served_run(target, replace(ours, ranges={**ours.ranges, **theirs.ranges}))


def _take_person(target: Store, theirs: Participant, outside_id: str | None) -> None:
    for ours in select_participants(target, "name = ?", theirs.name):
        later = max(ours, theirs, key=_progress)
        changes = {name: getattr(later, name) for name in COLUMNS if name not in OWN_COLUMNS}
        withdrawals = filter(None, (ours.withdrawn_at, theirs.withdrawn_at))
        changes["withdrawn_at"] = min(withdrawals, default=None)
        update_participant(target, ours, **changes)
        return
    if theirs.withdrawn_at:
        outside_id = None
    if outside_id is not None and (other := with_outside_id(target, theirs.run, outside_id)):
        raise InputError(
            f"These databases cannot be merged: within the run {theirs.run!r}, {other.name} and "
            f"{theirs.name} have the same outside id. Nothing was changed. If one person took part "
            "twice, take the later part out of its database with `delib withdraw`."
        )
    add_participant(target, theirs, outside_id)


def _progress(person: Participant) -> tuple[Any, ...]:
    """Of two copies of one person, the greater is the later."""
    is_over = person.page == "exit"
    return len(person.bonuses), is_over, person.seen_at, bool(person.answers), person.quiz_tries
