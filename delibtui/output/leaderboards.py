"""Players in their order, each with the range of ranks that the tests leave open."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from delibtui.episodes.arms import condition_labels, players_label
from delibtui.output.headings import heading
from delibtui.output.notes import counts_cases, too_few
from delibtui.output.numbers import interval, marked_mean
from delibtui.output.partners import varied_standings
from delibtui.output.tables import TextTable
from delibtui.stats.arms import MeasuredArm
from delibtui.stats.by_player import PAYOFF
from delibtui.stats.conditions import by_condition
from delibtui.stats.estimates import Estimate
from delibtui.stats.ranking import Lead, Ranking
from delibtui.store.database import Store

MOST_RANKED = 30  # every two are tested
METHOD = (
    "Rank 1 has the highest {name}. A range holds the ranks that tests of every two players on "
    "their shared games leave open, after Holm's correction, so the ranges hold all together with "
    "95% confidence."
)


@dataclass(frozen=True)
class Entry:
    player: str
    value: Estimate
    ranks: tuple[int, int] | None
    leads: Sequence[Lead]

    @property
    def rank(self) -> str:
        return "-".join(map(str, dict.fromkeys(self.ranks or ()))) or "-"


@dataclass(frozen=True)
class Leaderboard:
    where: str  # the dataset, and the condition if it has several
    measure: str  # in plain words
    entries: Sequence[Entry]
    is_mixed: bool  # different players shared a table
    by_case: bool

    @property
    def notes(self) -> list[str]:
        notes = [METHOD.format(name=self.measure)]
        notes += ["Each played only with itself."] * (not self.is_mixed)
        leads = [lead for entry in self.entries for lead in entry.leads]
        if short := [lead for lead in leads if lead.games_needed]:
            counts, needed = (lead.pairs for lead in short), short[0].games_needed or 0
            by_repeat = all(entry.value.games == 1 for entry in self.entries)
            notes.append(
                too_few(counts, len(leads) // 2, needed, by_repeat=by_repeat, by_case=self.by_case)
            )
        if not all(entry.ranks for entry in self.entries):
            notes.append("One with no rank shared no game and seat with another.")
        return notes

    def table(self) -> TextTable:
        rows = [[e.player, e.rank, marked_mean(e.value), interval(e.value)] for e in self.entries]
        columns = ["player", "rank", self.measure, "95% interval"]
        return TextTable(f"{self.where}: leaderboard", columns, rows, notes=self.notes)


def leaderboards(
    store: Store, arms: Sequence[MeasuredArm], metric: str = "score"
) -> Iterator[Leaderboard]:
    """One for each dataset and condition. Players that met are ranked by their own payoff."""
    groups = by_condition(arms)
    for group, condition in zip(groups, condition_labels([g[0] for g in groups]), strict=True):
        if len(group) < 2:
            continue
        is_mixed = any(len(set(e.contestants.values())) > 1 for a in group for e in a.done[:1])
        entries = _by_payoff(store, group) if is_mixed else _by_metric(group, metric)
        if any(entry.ranks for entry in entries):
            measure = heading(PAYOFF if is_mixed else metric, group[0].rules)
            where = f"{group[0].dataset} {condition}".strip()
            yield Leaderboard(where, measure, entries, is_mixed, counts_cases(group))


def _by_payoff(store: Store, group: Sequence[MeasuredArm]) -> list[Entry]:
    return [
        Entry(row.player, row.metrics[PAYOFF], row.ranks, list(row.leads.values()))
        for table in varied_standings(store, group)
        for row in table
        if PAYOFF in row.metrics
    ]


def _by_metric(group: Sequence[MeasuredArm], metric: str) -> list[Entry]:
    if len(group) > MOST_RANKED:
        return []
    ranking = Ranking([arm for arm in group if metric in arm.metrics], metric)
    names = [players_label(arm.players) for arm in ranking.order]
    return [
        Entry(
            name + f" ({arm.run})" * (names.count(name) > 1),
            arm.metrics[metric],
            ranking.ranks(arm),
            [lead for _, lead in ranking.leads(arm)],
        )
        for name, arm in zip(names, ranking.order, strict=True)
    ]
