"""Each arm against its baseline, for `--against`."""

from collections.abc import Iterator, Sequence

from delibtui.episodes.arms import arm_labels
from delibtui.output.headings import explained, heading
from delibtui.output.notes import plural, stopping_notes, too_few_games, variant_notes
from delibtui.output.numbers import figure, interval, p_text, signed
from delibtui.output.participant_tables import participant_metrics, unanswered_notes
from delibtui.output.tables import Aside, TextTable, Verdict, gathered
from delibtui.stats.comparison import Comparison
from delibtui.stats.differences import Difference, GroupDifference
from delibtui.stats.grouping import grouped

PAIRED = "Arm minus baseline, paired by game. Raw p is the sign-flip test's, "
GROUPED = (
    "Arm minus baseline, within each game that both played. The unit is the {unit}, counted for "
    "the arm and then its baseline, so this speaks for these games with other people like these. "
    "Raw p is a cluster-robust t test's, "
)
ENDING = (
    "and corrected p (p_holm) has Holm's correction. The smallest gap findable (detectable) is the "
    "least true difference that corrected p would find 80% of the time."
)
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
        columns = ["arm", "difference", "95% interval", "corrected p"]
        columns += ["pairs" if is_paired else "games"]
        columns += [" or ".join(map(plural, units))] * bool(units)
        columns += [Aside("raw p"), Aside("smallest gap findable")]
        methods = [PAIRED] * is_paired + [GROUPED.format(unit=" or ".join(units))] * bool(units)
        own = [n for n in participant_metrics(arms) if any(n in c.metrics for c in group)]
        names = metrics or [lead, *own]
        closing = [*_caveats(labels, group), *variant_notes(arms), *stopping_notes(arms)]
        closing += [Aside(method + ENDING) for method in methods]
        for name in names:
            found = list(zip(labels, (c.metrics.get(name) for c in group), strict=False))
            rows = [[label, *_cells(d, has_units=bool(units))] for label, d in found]
            too_few = too_few_games(group, comparisons, name)
            notes: list[str] = [Verdict(too_few)] if too_few else []
            notes += [
                f"{label}: too few played the same games for a test. It takes two on each side, "
                "and a second repeat of a model or bot if there is only one game."
                for label, d in found
                if isinstance(d, GroupDifference) and d.p is None
            ]
            notes += unanswered_notes(labels, arms, [name])
            # A survey makes many tables, which need not each repeat the method.
            notes += closing if metrics or name == lead else [SEVERAL] * (name == names[-1])
            title = f"{dataset}: {heading(name, arms[0].rules)} against {against}"
            shown = explained([name], arms[0].rules)
            tables.append(TextTable(title, columns, rows, notes=notes, metrics=shown))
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
    in_all = "Failed and unpaired episodes are left out, on both sides."
    yield from gathered(list(_left_out(labelled)), in_all)


def _left_out(labelled: Sequence[tuple[str, Comparison]]) -> Iterator[str]:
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
        return [*"---0", *"-" * (2 + has_units)]
    cells = signed(d.difference), interval(d), p_text(d.p_holm), str(d.pairs)
    units = f"{d.units} / {d.baseline_units}" if isinstance(d, GroupDifference) else "-"
    return [*cells, *[units] * has_units, p_text(d.p), figure(d.detectable)]
