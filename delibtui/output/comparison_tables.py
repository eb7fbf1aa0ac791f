"""Each arm against its baseline, for `--against`."""

from collections.abc import Iterator, Sequence

from delibtui.episodes.arms import arm_labels
from delibtui.output.notes import plural, stopping_notes, too_few_games
from delibtui.output.numbers import figure, interval, p_text, signed
from delibtui.output.participant_tables import participant_metrics, unanswered_notes
from delibtui.output.tables import TextTable
from delibtui.stats.comparison import Comparison
from delibtui.stats.differences import Difference, GroupDifference
from delibtui.stats.grouping import grouped

PAIRED = "Arm minus baseline, paired by game. p is the sign-flip test's, and p_holm has Holm's "
GROUPED = (
    "Arm minus baseline, within each game that both played. The unit is the {unit}, counted for "
    "the arm and then its baseline, so this speaks for these games with other people like these. "
    "p is a cluster-robust t test's, and p_holm has Holm's "
)
ENDING = "correction. Detectable is the least difference that p_holm would find 80% of the time."
SEVERAL = "Each metric is corrected on its own, so choose the one that decides before you look."


def comparison_tables(
    comparisons: Sequence[Comparison],
    against: str,
    metrics: Sequence[str] = (),
    lead: str = "score",
) -> list[TextTable]:
    """Of `metrics`, or else of `lead` and of what participants earned and answered."""
    tables = []
    for dataset, group in grouped(comparisons, lambda c: c.arm.dataset).items():
        arms = [c.arm for c in group] + [c.baseline for c in group]
        labels = arm_labels(arms, runs=True)
        units = list(dict.fromkeys(c.unit for c in group if c.unit))
        is_paired = not all(c.unit for c in group)
        columns = ["arm", "pairs" if is_paired else "games"]
        columns += [" or ".join(map(plural, units))] * bool(units)
        columns += ["difference", "95% interval", "p", "p_holm", "detectable"]
        methods = [PAIRED] * is_paired + [GROUPED.format(unit=" or ".join(units))] * bool(units)
        own = [n for n in participant_metrics(arms) if any(n in c.metrics for c in group)]
        names = metrics or [lead, *own]
        closing = [*_caveats(labels, group), *stopping_notes(arms)]
        closing += [method + ENDING for method in methods]
        for name in names:
            found = list(zip(labels, (c.metrics.get(name) for c in group), strict=False))
            rows = [[label, *_cells(d, has_units=bool(units))] for label, d in found]
            notes = list(filter(None, [too_few_games(group, comparisons, name)]))
            notes += [
                f"{label}: too few played the same games for a test. It takes two on each side, "
                "and a second repeat of a model or bot if there is only one game."
                for label, d in found
                if isinstance(d, GroupDifference) and d.p is None
            ]
            notes += unanswered_notes(labels, arms, [name])
            # A survey makes many tables, which need not each repeat the method.
            notes += closing if metrics or name == lead else [SEVERAL] * (name == names[-1])
            tables.append(
                TextTable(f"{dataset}: {name} against {against}", columns, rows, notes=notes)
            )
    return tables


def _caveats(labels: Sequence[str], group: Sequence[Comparison]) -> Iterator[str]:
    """`labels` are the arms', and then the baselines'."""
    labelled = list(zip(labels, group, strict=False))
    for label, c in labelled:
        if c.differences:
            yield f"Warning: {label} played under {'; '.join(c.differences)}."
        if c.is_between_studies:
            yield (
                f"Warning: {label} and its baseline were recruited in different runs, so people "
                "were not put in them at random."
            )
    sides = zip(labels, [c.arm for c in group] + [c.baseline for c in group], strict=True)
    yield from {f"Warning: {label}: {arm.attrition}": 0 for label, arm in sides if arm.attrition}
    for label, c in labelled:
        if c.unit and c.unpaired:
            yield f"{label}: {c.unpaired} episodes of games that one side lacks are left out."
        elif not c.unit and (c.errors or c.unpaired):
            yield (
                f"{label}: {c.errors} failed and {c.unpaired} unpaired episodes, on both sides, "
                "are left out."
            )


def _cells(d: Difference | None, *, has_units: bool) -> list[str]:
    if d is None:
        return ["0", *"-" * (5 + has_units)]
    cells = signed(d.difference), interval(d), p_text(d.p), p_text(d.p_holm), figure(d.detectable)
    units = f"{d.units} / {d.baseline_units}" if isinstance(d, GroupDifference) else "-"
    return [str(d.pairs), *[units] * has_units, *cells]
