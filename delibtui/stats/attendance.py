"""Who took part in a served run, who left, and what they answered."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from delibtui.stats.bounds import PARTICIPANT_PAYOFF, Bounds
from delibtui.stats.estimates import LEVEL
from delibtui.stats.people import groups_of, is_served, people_in
from delibtui.store.database import Store
from delibtui.store.episodes import Episode, episodes_of_run, require_runs
from delibtui.store.participants import Participant, ServedRun, participants_of, served_run

SURVEY = "survey."  # starts the name of a metric that participants gave
PREVIEW = re.compile(r".+-preview(-\d+)?")
LOST = ("dropout", "error")
BIASING_GAP = 0.1  # between two arms' shares of groups that broke off


@dataclass(frozen=True)
class Attendance:
    """Of one arm. A group is one participant, where each plays alone."""

    participants: int
    groups: int
    dropouts: int  # participants
    dropout_episodes: int
    fault_episodes: int
    broken_groups: int  # with a dropout or a fault
    pasted: int  # participants
    finished: int  # participants with a whole episode, whose answers can count
    unanswered: Mapping[str, int]  # of those, by survey question

    @property
    def broken_share(self) -> float:
        return self.broken_groups / self.groups

    def loses_more_than(self, other: "Attendance") -> bool:
        """By enough to matter in a small study, or by more than chance in a large one."""
        if (gap := self.broken_share - other.broken_share) <= 0:
            return False
        from scipy.stats import fisher_exact

        table = [[a.broken_groups, a.groups - a.broken_groups] for a in (self, other)]
        return round(gap, 9) >= BIASING_GAP or bool(fisher_exact(table).pvalue < LEVEL)


@dataclass(frozen=True)
class Register:
    """What is stored of served runs, beside their episodes."""

    runs: Mapping[str, ServedRun] = field(default_factory=dict)
    participants: Mapping[str, Participant] = field(default_factory=dict)
    pasted: frozenset[tuple[str, str]] = frozenset()  # episodes and seats

    @staticmethod
    def read(store: Store, runs: Iterable[str]) -> "Register":
        served = {run: found for run in dict.fromkeys(runs) if (found := served_run(store, run))}
        query = """SELECT DISTINCT episode, seat FROM move_times
            JOIN episodes ON episode = episodes.id WHERE run = ? AND pastes > 0"""
        return Register(
            served,
            {person.name: person for run in served for person in participants_of(store, run)},
            frozenset((e, seat) for run in served for e, seat in store.rows(query, (run,))),
        )

    def ranges(self, episodes: Iterable[Episode]) -> dict[str, Bounds]:
        """Of each survey metric, in the order of the questions."""
        found: dict[str, Bounds] = {}
        for run in self._runs_of(episodes):
            for metric, (low, high) in run.ranges.items():
                least, most = found.get(metric, (low, high))
                found[metric] = min(low, least), max(high, most)
        return found

    def attendance(self, episodes: Iterable[Episode]) -> Attendance | None:
        if not (served := list(filter(is_served, episodes))):
            return None
        seated = [(e, s, name) for e in served for s, name in (e.participants or {}).items()]
        rows = {name: self.participants.get(name) for *_, name in seated}
        # One who leaves between two games is in no episode's `dropouts`.
        gone = {name for name, row in rows.items() if row and row.ending == "dropped"}
        gone |= {name for e, seat, name in seated if seat in (e.dropouts or {})}
        finished = {name for e, _, name in seated if e.status == "done"}
        answers = [row.answers if (row := rows[name]) else {} for name in finished]
        asked = (name for run in self._runs_of(served) for name in run.people.get("survey", ()))
        groups = groups_of(served)
        return Attendance(
            participants=len(rows),
            groups=len(groups),
            dropouts=len(gone),
            dropout_episodes=sum(e.status == "dropout" for e in served),
            fault_episodes=sum(e.status == "error" for e in served),
            broken_groups=sum(
                any(e.status in LOST or people_in(e) & gone for e in group) for group in groups
            ),
            pasted=len({name for e, seat, name in seated if (e.id, seat) in self.pasted}),
            finished=len(finished),
            unanswered={name: sum(name not in given for given in answers) for name in asked},
        )

    def _runs_of(self, episodes: Iterable[Episode]) -> list[ServedRun]:
        names = {episode.run for episode in episodes} if self.runs else set()
        return [run for name, run in self.runs.items() if name in names]


def with_own_payoff(episode: Episode) -> Episode:
    """With the mean of its participants' payoffs, whichever seats they had."""
    if not is_served(episode):
        return episode
    names = (f"payoff_{seat}" for seat in episode.participants or ())
    if not (own := [episode.metrics[name] for name in names if name in episode.metrics]):
        return episode
    return replace(episode, metrics={**episode.metrics, PARTICIPANT_PAYOFF: fmean(own)})


def result_episodes(store: Store, runs: Sequence[str] = ()) -> list[Episode]:
    """Of these runs, or else of all but the researcher's own walks through a study."""
    return [
        episode
        for run in require_runs(store, runs)
        if runs or not (PREVIEW.fullmatch(run) and served_run(store, run))
        for episode in episodes_of_run(store, run)
    ]
