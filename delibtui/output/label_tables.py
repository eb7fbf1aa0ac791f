"""Tables of labels: each arm's shares, and a judge's totals."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from delibtui.engine.claims import CLAIMS
from delibtui.engine.logs import Annotation
from delibtui.labels.label_sets import found_labels, marking
from delibtui.labels.rubric import Rubric
from delibtui.output.headings import explained, heading
from delibtui.output.numbers import mean_and_error
from delibtui.output.tables import TextTable
from delibtui.stats.arms import MeasuredArm


def label_tables(
    title: str,
    arms: Sequence[MeasuredArm],
    names: Sequence[str],
    corner: str = "arm",
    only: str = "",
) -> Iterator[TextTable]:
    """One for each rubric. Where its metrics outnumber the arms, they go down the side."""
    for rubric, chosen in {k: v for arm in arms for k, v in arm.label_sets.items()}.items():
        if only not in ("", rubric):
            continue
        metrics = [n for n in chosen.metric_names() if any(n in arm.metrics for arm in arms)]
        if not metrics:
            continue
        shown = explained(metrics, arms[0].rules)
        table = [[corner, "episodes", *(short for short, _ in shown.values())]]
        for name, arm in zip(names, arms, strict=True):
            labelled = max((arm.metrics[n].n for n in metrics if n in arm.metrics), default=0)
            table.append(
                [name, str(labelled), *(mean_and_error(arm.metrics.get(n)) for n in metrics)]
            )
        columns, *rows = zip(*table, strict=True) if len(metrics) > max(len(arms), 3) else table
        note = f"Shares of {chosen.rubric.unit}s, or a scale's mean."
        if chosen.rubric.reads_claims:
            note = "The talk's claims, set against the truth. A diagnosis is a share of episodes."
        yield TextTable(f"{title}: {rubric} labels", columns, rows, notes=[note], metrics=shown)


def totals_table(
    rubric: Rubric, rater: str, labels: Iterable[Annotation]
) -> tuple[TextTable, int, int]:
    """How often each label was given, with the counts of labelled and of failed units."""
    found: Counter[str] = Counter()
    labelled = failed = 0
    for label in labels:
        labelled, failed = labelled + bool(label.answers), failed + (not label.answers)
        if rubric.reads_claims:
            found["states a fact"] += bool(label.answers.get(CLAIMS))
        else:
            found.update(name for name, _ in found_labels(label))
    yes_or_no = (f"{rubric.name}.{n}" for n, q in rubric.questions.items() if q.type == "boolean")
    rows = [
        [heading(name), str(found[name]), f"{found[name] / max(labelled, 1):.3f}"]
        for name in sorted({*found, *yes_or_no})
    ]
    title = f"{rubric.name}: {labelled} {rubric.unit}s, {marking(rater)}"
    return TextTable(title, ["label", f"{rubric.unit}s", "share"], rows), labelled, failed
