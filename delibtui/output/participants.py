"""Participants as rows, and what they are owed. Nothing else prints their outside ids."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from delibtui.errors import InputError, warn_of
from delibtui.people.roll import arm_names, require_served
from delibtui.store.database import Store
from delibtui.store.episodes import Episode, episodes_of_run
from delibtui.store.move_times import Activity
from delibtui.store.participants import Participant, outside_ids, participants_of

PARTICIPANT_COLUMNS = (
    *("id", "participant", "run", "arm", "group", "seat", "page", "ending"),
    *("joined_at", "ended_at", "took_s", "withdrawn_at", "games_finished", "dropped_out"),
    *("quiz_tries", "bonus", *Activity._fields, "pasted"),
)
# An id comes from a link that anyone can edit, and must not add a line or a formula to the file.
PAYABLE_ID = re.compile(r"\w[\w.@+-]*")
COUNTS = """SELECT seated.value, sum(keys), sum(pastes), sum(tab_switches)
    FROM episodes, json_each(participants) AS seated
        JOIN move_times ON episode = episodes.id AND seat = seated.key
    WHERE run = ? GROUP BY 1"""


def participant_records(store: Store, run: str) -> Iterator[dict[str, Any]]:
    questions = require_served(store, run).people.get("survey", {})
    episodes, ids = episodes_of_run(store, run), outside_ids(store, run)
    arms = arm_names(episodes)
    counts = {name: Activity(*sums) for name, *sums in store.rows(COUNTS, [run])}
    finished, left = _games_of(episodes)
    for person in participants_of(store, run):
        activity = counts.get(person.name, Activity())
        answers = dict.fromkeys(questions) | person.answers
        yield {
            "id": ids.get(person.name),
            "participant": person.name,
            "arm": arms.get(person.name),
            "group": person.repeat,
            **{n: getattr(person, n) for n in ("run", "seat", "page", "ending", "quiz_tries")},
            **{n: getattr(person, n) for n in ("joined_at", "ended_at", "withdrawn_at")},
            "took_s": _took_s(person),
            "games_finished": finished[person.name],
            "dropped_out": int(person.ending == "dropped" or person.name in left),
            "bonus": f"{person.bonus:.2f}",
            **activity._asdict(),
            "pasted": None if activity.pastes is None else int(activity.pastes > 0),
            **{f"survey.{name}": _cell(answer) for name, answer in answers.items()},
        }


def _games_of(episodes: Sequence[Episode]) -> tuple[Counter[str], set[str]]:
    """How many each person played to the end, beside a stand-in too, and who left one."""
    finished: Counter[str] = Counter()
    left = set()
    for episode in episodes:
        for seat, name in (episode.participants or {}).items():
            if seat in (episode.dropouts or {}):
                left.add(name)
            else:
                finished[name] += bool(episode.finished_at) and not episode.ended_by_dropout
    return finished, left


def _took_s(person: Participant) -> int | None:
    if not person.ended_at:
        return None
    ended, joined = map(datetime.fromisoformat, (person.ended_at, person.joined_at))
    return round((ended - joined).total_seconds())


def _cell(answer: Any) -> Any:
    if isinstance(answer, list):
        return json.dumps(answer, ensure_ascii=False)
    return int(answer) if isinstance(answer, bool) else answer


def bonus_lines(store: Store, runs: Sequence[str]) -> list[str]:
    """As Prolific's bulk payment takes them. Someone who was in several runs gets one line."""
    studies = {run: require_served(store, run).people for run in runs}
    if len({study.get("currency") for study in studies.values()}) > 1:
        raise InputError("These runs pay in different currencies. Export one at a time.")
    owed: dict[str, float] = {}
    for run, study in studies.items():
        people, ids = participants_of(store, run), outside_ids(store, run)
        if busy := sum(person.page != "exit" for person in people):
            warn_of(f"Still taking part in {run}: {busy:,}. Their bonuses may yet grow.")
        for person in (person for person in people if person.bonus > 0):
            payee = ids.get(person.name, "" if study.get("id_parameter") else person.name)
            if PAYABLE_ID.fullmatch(payee):
                owed[payee] = owed.get(payee, 0) + person.bonus
            else:
                why = "their id has odd characters" if payee else "their id is not stored"
                warn_of(f"Left out: {person.bonus:.2f} for {person.name}, since {why}.")
    return [f"{payee},{amount:.2f}" for payee, amount in owed.items()]
