"""One table of players by conditions, for a paper and for the top of the report."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isclose
from typing import Any

from delibtui.episodes.arms import arm_labels, condition_label, players_label
from delibtui.output.arm_tables import EFFICIENCY, headline_metrics, metric_cell
from delibtui.output.headings import heading
from delibtui.output.notes import provenance_notes, sampled, too_few_games, unread_notes
from delibtui.output.numbers import signed
from delibtui.output.participant_tables import attendance_notes, unanswered_notes
from delibtui.output.references import reference_notes
from delibtui.output.tables import TextTable
from delibtui.stats.arms import MeasuredArm, labelled_warnings
from delibtui.stats.comparison import Comparison
from delibtui.stats.conditions import table_conditions
from delibtui.stats.estimates import LEVEL
from delibtui.stats.grouping import grouped

FIRST_ACROSS = ("mode", "tools")
STAR = f"* Differs from its baseline on their shared games, at corrected p < {LEVEL}."
MOST_COLUMNS = 8
LEAST_FILLED = 0.75

Condition = Mapping[str, Any]


def main_table(
    arms: Sequence[MeasuredArm], metrics: Sequence[str] = (), compared: Sequence[Comparison] = ()
) -> TextTable:
    """Datasets and players go down the side, with any setting that would leave gaps across."""
    conditions = _varying(arms)
    across = _across(arms, conditions)
    comparisons = {id(comparison.arm): comparison for comparison in compared}
    places = [_place(arm, own, across) for arm, own in zip(arms, conditions, strict=True)]
    repeated = Counter(places)
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for arm, place in zip(arms, places, strict=True):
        task, players, column = place
        players += f" ({arm.run})" * (repeated[place] > 1)
        for metric in metrics or headline_metrics(arm)[:1]:
            if metric in (*arm.metrics, EFFICIENCY) or not arm.done:
                name = heading(metric, arm.rules)
                title = f"{task}: {name}" if "(" in name else f"{task} ({name})"
                row = rows.setdefault((title, players), {})
                row[column] = metric_cell(arm, metric) + _star(comparisons.get(id(arm)), metric)
    columns = sorted({column for *_, column in places}, key=_column_order)
    body = [[*label, *(row.get(c, "-") for c in columns)] for label, row in sorted(rows.items())]
    shown = [comparisons[id(arm)] for arm in arms if id(arm) in comparisons]
    names = metrics or dict.fromkeys(headline_metrics(arm)[0] for arm in arms)
    short = dict.fromkeys(filter(None, (too_few_games(shown, compared, name) for name in names)))
    legend = [STAR] * bool(shown) + list(short)
    notes = [
        f"Mean ± standard error over {units_of(arms)}.",
        *provenance_notes(arm_labels(arms), arms),
    ]
    notes += unread_notes(arms, metrics) + reference_notes(arms, names)
    headings = ["task", "players", *(column or "mean" for column in columns)]
    return TextTable("Players by conditions", headings, body, 2, notes, legend=legend)


def units_of(arms: Sequence[MeasuredArm]) -> str:
    """What their standard errors and intervals are over."""
    kinds = (
        "repeats of one game" if arm.games == 1 and not arm.unit else sampled([arm])
        for arm in arms
        if arm.done
    )
    return " or ".join(dict.fromkeys(kinds)) or "games"


def _star(comparison: Comparison | None, metric: str) -> str:
    """Where two means are over other games, the star goes on their difference on shared ones."""
    if not comparison or not (found := comparison.metrics.get(metric)):
        return ""
    star = "*" * found.is_significant
    means = comparison.arm.metrics[metric].mean - comparison.baseline.metrics[metric].mean
    if isclose(means, found.difference, abs_tol=1e-9):
        return star
    return f" ({signed(found.difference)}{star} on {found.pairs} shared)"


def main_tables(arms: Sequence[MeasuredArm], compared: Sequence[Comparison]) -> list[TextTable]:
    """Datasets share a table where the same settings vary in them."""
    axes: dict[str, set[str]] = {}
    for arm, condition in zip(arms, _varying(arms), strict=True):
        axes.setdefault(arm.dataset, set()).update(condition)
    groups = grouped(arms, lambda arm: frozenset(axes[arm.dataset]))
    return [main_table(group, (), compared) for group in groups.values()]


def paper_table(
    arms: Sequence[MeasuredArm], metrics: Sequence[str], compared: Sequence[Comparison]
) -> TextTable:
    """The main table, with all that a reader of the paper should be told in its notes."""
    table = main_table(arms, metrics, compared)
    games = sorted({arm.games for arm in arms})
    counted = f"{games[0]} to {games[-1]}" if len(games) > 1 else str(games[0])
    notes = [*table.notes, f"Games in a cell: {counted}.", *attendance_notes(arms)]
    notes += unanswered_notes(arm_labels(arms), arms, metrics)
    notes += [f"Warning: {warning}" for warning in dict.fromkeys(labelled_warnings(arms))]
    return replace(table, notes=notes)


def _varying(arms: Sequence[MeasuredArm]) -> list[Condition]:
    """Of each arm's settings, those that differ within its dataset."""
    conditions = list(zip(arms, table_conditions(arms), strict=True))
    values: dict[tuple[str, str], set[str]] = {}
    for arm, condition in conditions:
        for key, value in condition.items():
            values.setdefault((arm.dataset, key), set()).add(repr(value))
    return [
        {key: value for key, value in condition.items() if len(values[arm.dataset, key]) > 1}
        for arm, condition in conditions
    ]


def _place(arm: MeasuredArm, condition: Condition, across: Sequence[str]) -> tuple[str, str, str]:
    down = condition_label(condition, (key for key in condition if key not in across))
    players = f"{players_label(arm.players)} {arm.branch}".strip()
    return f"{arm.dataset} {down}".strip(), players, condition_label(arm.condition, across)


def _across(arms: Sequence[MeasuredArm], conditions: Sequence[Condition]) -> list[str]:
    """All the settings that vary, or else as many as make a table that is narrow and full."""

    def fits(keys: Sequence[str]) -> bool:
        places = {_place(arm, own, keys) for arm, own in zip(arms, conditions, strict=True)}
        rows, columns = {place[:2] for place in places}, {place[2] for place in places}
        is_full = len(places) >= LEAST_FILLED * len(rows) * len(columns)
        return len(columns) <= MOST_COLUMNS and is_full

    varying = dict.fromkeys(key for condition in conditions for key in condition)
    shared = [key for key in varying if all(key in arm.condition for arm in arms)]
    shared.sort(key=lambda key: key not in FIRST_ACROSS)
    if fits(shared):
        return shared
    across: list[str] = []
    for key in shared:
        across += [key] * fits([*across, key])
    return across


def _column_order(label: str) -> tuple[object, ...]:
    """A central baseline comes last, and 10 comes after 9."""
    values = [part.rpartition("=")[2] for part in label.split(" ")]
    return "central" in label, [(len(v), v) if v.isdecimal() else (0, v) for v in values]
