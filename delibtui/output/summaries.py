"""What `delib stats` prints for its options, with the answer to the question first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from delibtui.engine.player_names import HUMAN
from delibtui.episodes.arms import arm_labels
from delibtui.labels.judged import markings
from delibtui.labels.metrics import Labels
from delibtui.output.arm_tables import (
    EFFICIENCY,
    headline_metrics,
    require_metrics,
    scores_table,
    stats_tables,
)
from delibtui.output.brevity import said_once, without_asides
from delibtui.output.comparison_tables import comparison_tables
from delibtui.output.crossplay_tables import cross_play_tables
from delibtui.output.doubts import arm_warnings, forfeit_warnings
from delibtui.output.headings import explained, key_for
from delibtui.output.label_tables import label_tables
from delibtui.output.overview import paper_table
from delibtui.output.participant_tables import attendance_tables, participant_metrics
from delibtui.output.partners import varied_standings
from delibtui.output.player_tables import standings_labels, standings_table, standings_tables
from delibtui.output.tables import TextTable
from delibtui.stats.arms import MeasuredArm, interests_conflict, measured_arms
from delibtui.stats.attendance import with_own_payoff
from delibtui.stats.by_player import PAYOFF, Standing, standings
from delibtui.stats.comparison import Comparison, compare_arms
from delibtui.stats.crossplay import CrossPlay, cross_play
from delibtui.stats.grouping import grouped
from delibtui.stats.people import pool_people
from delibtui.stats.versions import with_versions_named
from delibtui.store.database import Store
from delibtui.store.episodes import Episode
from delibtui.store.ledger import Bill, added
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
        self._rubrics = [name for name in self.metrics if name in self.labels.chosen]
        self._only_rubrics = bool(self._rubrics) and len(self._rubrics) == len(self.metrics)
        self.metrics = [
            n for name in self.labels.spelt_out(self.metrics) for n in self._meant(name)
        ]

    def _meant(self, metric: str) -> list[str]:
        """`survey` stands for all its metrics, and a plain choice for its options."""
        if not any(metric in arm.metrics for arm in self.arms):
            metric = self._headed(metric)
        return [n for n in participant_metrics(self.arms) if n.startswith(f"{metric}.")] or [metric]

    def _headed(self, name: str) -> str:
        """The key of the metric with this heading, or else the name as it is."""
        keys = (key_for(name, [*r.metrics, PAYOFF, EFFICIENCY], r.rules) for r in self.rows)
        return next(filter(None, keys), name)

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
        return varied_standings(self.store, [arm for arm in self.arms if arm.dataset in mixed])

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

    @property
    def bill(self) -> Bill:
        """With the labels, and the plays that were set aside."""
        return added(bill for arm in self.arms for bill in (arm.bill, *arm.other_bills.values()))

    @cached_property
    def forfeits(self) -> list[str]:
        return forfeit_warnings(self.store, self.arms)

    def tables(self) -> list[TextTable]:
        """Everything, with the notes on method."""
        require_metrics(self.metrics, self.rows)
        names = self.metrics or [self._compared, *participant_metrics(self.rows)]
        tables = self._comparison_tables(self.comparisons(names))
        if self.by_player:
            tables += standings_tables(self.standings, self.metrics)
        else:
            tables += () if self.metrics else standings_tables(self.contested)
            tables += stats_tables(self.arms, self.metrics, store=self.store)
            tables += cross_play_tables(cross_play(self.arms, self.metrics))
        return self.finished(tables)

    def answer(self) -> list[TextTable]:
        """For each dataset, only what answers the question that its run asked.

        `forfeits` go with it.
        """
        require_metrics(self.metrics, self.rows)
        compared = self.comparisons(self.metrics or [self._compared])
        tables: list[TextTable] = []
        for dataset, arms in grouped(self.arms, lambda arm: arm.dataset).items():
            own = self._comparison_tables([c for c in compared if c.arm.dataset == dataset])
            what = "the difference in {}" if own else "{}"
            if labelled := self._labels(arms):
                own += labelled
            elif crossed := self._effects(arms):
                own += crossed
                what = what if len(own) > len(crossed) else "the effect on {}"
            else:
                own += self._by_player(arms) or self._by_arm(arms)
            tables += [self._advised(own[0], what), *own[1:]]
        return list(said_once(without_asides(self.marked(table)) for table in tables))

    @property
    def _compared(self) -> str:
        return PAYOFF if self.by_player else self.lead

    def _comparison_tables(self, compared: Sequence[Comparison]) -> list[TextTable]:
        return comparison_tables(compared, self.against or "", self.metrics, self._compared)

    def _labels(self, arms: Sequence[MeasuredArm]) -> list[TextTable]:
        """Where whole rubrics were asked for."""
        if self.by_player or not self._only_rubrics:
            return []
        names, dataset = arm_labels(arms, runs=True), arms[0].dataset
        found = (t for name in self._rubrics for t in label_tables(dataset, arms, names, only=name))
        return [replace(table, notes=[*arm_warnings(arms), *table.notes]) for table in found]

    def _effects(self, arms: Sequence[MeasuredArm]) -> list[TextTable]:
        """Where players met in more lineups than there are players, and no payoff ranks them."""
        lineups = {tuple(arm.players.items()) for arm in arms}
        players = {player for arm in arms for player in arm.players.values()}
        if self.by_player or len(lineups) <= len(players) or not _are_swept(arms):
            return []
        if not self.metrics and any(interests_conflict(arm.done) for arm in arms):
            return []
        crossed = cross_play(arms, self.metrics)
        if len({table.metric for table in crossed}) < max(len(self.metrics), 1):
            return []
        first, *rest = cross_play_tables(crossed, bare=True)
        return [replace(first, notes=[*arm_warnings(arms), *first.notes]), *rest]

    def _by_player(self, arms: Sequence[MeasuredArm]) -> list[TextTable]:
        """If that was asked for, or players met with conflicting interests."""
        if not self.by_player and (self.metrics or not _are_swept(arms)):
            return []
        shown = self.standings if self.by_player else self.contested
        own = [table for table in shown if table[0].dataset == arms[0].dataset]
        labelled = zip(standings_labels(own), own, strict=True)
        return [standings_table(label, table, self.metrics) for label, table in labelled]

    def _by_arm(self, arms: Sequence[MeasuredArm]) -> list[TextTable]:
        runs = grouped(arms, lambda arm: arm.run).values()
        return [
            t for run in runs for t in (scores_table(run, self.metrics), *attendance_tables(run))
        ]

    def _advised(self, table: TextTable, what: str) -> TextTable:
        """With a line on which figure to report, and what that is."""
        key, (short, sentence) = next(iter(table.metrics.items()))
        name = short if short == key else f"{short.partition(' (')[0]} ({key})"
        line = name if self.metrics else f"Report {what.format(name)}"
        line += f": {sentence[0].lower()}{sentence[1:]}" if sentence else "."
        return replace(table, notes=[line] * bool(sentence or not self.metrics) + [*table.notes])

    def finished(self, tables: Sequence[TextTable]) -> list[TextTable]:
        """With who forfeited under the first, who labelled under each, and no note twice."""
        warned = [replace(table, notes=[*table.notes, *self.forfeits]) for table in tables[:1]]
        return list(said_once(map(self.marked, [*warned, *tables[1:]])))

    def marked(self, table: TextTable) -> TextTable:
        """With a note for each rubric or judge whose metrics it shows."""
        rubrics = {key.partition(".")[0] for key in table.metrics if "." in key}
        notes = [self.labels.note(s) for name, s in self.labels.chosen.items() if name in rubrics]
        notes += [
            f"{table.metrics[key][0]} is {whose}."
            for key, whose in markings(self.episodes).items()
            if key in table.metrics
        ]
        return replace(table, notes=[*notes, *table.notes])

    def paper_table(self) -> TextTable:
        require_metrics(self.metrics, self.rows)
        metrics = self.metrics or [PAYOFF] * self.by_player
        leads = dict.fromkeys(headline_metrics(arm)[0] for arm in self.arms)
        compared = self.comparisons(metrics or list(leads))
        table = paper_table(self.rows, metrics, compared)
        shown = explained(metrics or leads, self.arms[0].rules if self.arms else None)
        return self.finished([replace(table, metrics=shown)])[0]


def _are_swept(arms: Sequence[MeasuredArm]) -> bool:
    """Forks and a study's participants are about their arms, whoever sat in them."""
    return not any(arm.branch or arm.attendance for arm in arms)
