"""What `delib stats` prints for its options, with the answer to the question first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from delibtui.engine.player_names import HUMAN
from delibtui.labels.judged import markings
from delibtui.labels.metrics import Labels
from delibtui.output.arm_tables import headline_metrics, require_metrics, stats_tables
from delibtui.output.comparison_tables import comparison_tables
from delibtui.output.crossplay_tables import cross_play_tables
from delibtui.output.overview import paper_table
from delibtui.output.participant_tables import participant_metrics
from delibtui.output.player_tables import standings_tables
from delibtui.output.tables import TextTable
from delibtui.stats.arms import MeasuredArm, interests_conflict, measured_arms
from delibtui.stats.attendance import with_own_payoff
from delibtui.stats.by_player import PAYOFF, Standing, standings
from delibtui.stats.comparison import Comparison, compare_arms
from delibtui.stats.crossplay import CrossPlay, cross_play
from delibtui.stats.people import pool_people
from delibtui.stats.versions import with_versions_named
from delibtui.store.database import Store
from delibtui.store.episodes import Episode
from delibtui.store.stopping_rules import stopping_rule


@dataclass
class Summary:
    store: Store
    episodes: Sequence[Episode]
    metrics: Sequence[str] = ()
    against: str | None = None
    by_player: bool = False
    pooled: bool = False
    judges: Sequence[str] = ()
    lead: str = "score"  # the metric that comparisons are about

    def __post_init__(self) -> None:
        runs = dict.fromkeys(episode.run for episode in self.episodes)
        if len(runs) == 1 and (rule := stopping_rule(self.store, *runs)) and not self.by_player:
            self.lead = rule.metric
            has_begun = len({episode.arm for episode in self.episodes}) > rule.comparisons
            self.against = self.against or (rule.against if has_begun else None)
        self.labels = Labels(self.store, self.episodes, self.judges)
        measured = (with_own_payoff(self.labels.added_to(episode)) for episode in self.episodes)
        self.episodes = with_versions_named(list(measured))
        self.metrics = [
            n for name in self.labels.spelt_out(self.metrics) for n in self._meant(name)
        ]

    def _meant(self, metric: str) -> list[str]:
        """`survey` stands for all its metrics, and a plain choice for its options."""
        return [n for n in participant_metrics(self.arms) if n.startswith(f"{metric}.")] or [metric]

    @cached_property
    def arms(self) -> list[MeasuredArm]:
        pooled = self.pooled or (self.against == HUMAN and not self.by_player)
        return measured_arms(self.store, pool_people(self.episodes) if pooled else self.episodes)

    @cached_property
    def standings(self) -> list[list[Standing]]:
        return standings(self.store, self.arms)

    @property
    def rows(self) -> Sequence[MeasuredArm]:
        return [row for table in self.standings for row in table] if self.by_player else self.arms

    @property
    def contested(self) -> list[list[Standing]]:
        """The standings where different players met with conflicting interests."""
        datasets = {arm.dataset for arm in self.arms if interests_conflict(arm.done)}
        mixed = {a.dataset for a in self.arms if len(set(a.players.values())) > 1} & datasets
        return standings(self.store, [arm for arm in self.arms if arm.dataset in mixed])

    def comparisons(self, metrics: Sequence[str]) -> list[Comparison]:
        return [] if self.against is None else compare_arms(self.rows, self.against, metrics)

    def cross_play(self) -> list[CrossPlay]:
        if self.metrics:
            own = [row for table in self.standings for row in table]
            require_metrics(self.metrics, [*self.arms, *own])
        return cross_play(self.arms, self.metrics)

    def as_json(self) -> list[dict[str, Any]]:
        """With `against`, each row gains that key: null for a baseline, or for one with none."""
        if self.against is None:
            return [row.as_json() for row in self.rows]
        compared = {id(c.arm): c.as_json() for c in self.comparisons(())}
        return [row.as_json() | {"against": compared.get(id(row))} for row in self.rows]

    def tables(self, *, in_full: bool = True) -> list[TextTable]:
        return list(map(self.marked, self._tables(in_full)))

    def _tables(self, in_full: bool) -> list[TextTable]:
        require_metrics(self.metrics, self.rows)
        lead = PAYOFF if self.by_player else self.lead
        compared = self.comparisons(self.metrics or [lead, *participant_metrics(self.rows)])
        tables = comparison_tables(compared, self.against or "", self.metrics, lead)
        if self.by_player:
            return [*tables, *standings_tables(self.standings, self.metrics)]
        if not self.metrics:
            tables += standings_tables(self.contested)
        tables += stats_tables(self.arms, self.metrics, in_full=in_full, store=self.store)
        return tables + cross_play_tables(cross_play(self.arms, self.metrics))

    def marked(self, table: TextTable) -> TextTable:
        """With a note for each rubric or judge whose metrics it shows."""
        names = [table.title, *table.columns, *(row[0] for row in table.rows)]
        words = {word.strip("()") for name in names for word in name.split()}
        rubrics = {word.partition(".")[0] for word in words if "." in word}
        notes = [self.labels.note(s) for name, s in self.labels.chosen.items() if name in rubrics]
        notes += [f"{n} is {whose}." for n, whose in markings(self.episodes).items() if n in words]
        return replace(table, notes=[*notes, *table.notes])

    def paper_table(self) -> TextTable:
        require_metrics(self.metrics, self.rows)
        metrics = self.metrics or [PAYOFF] * self.by_player
        leads = dict.fromkeys(headline_metrics(arm)[0] for arm in self.arms)
        compared = self.comparisons(metrics or list(leads))
        return self.marked(paper_table(self.rows, metrics, compared))
