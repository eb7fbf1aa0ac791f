"""Arms laid out for `delib stats`."""

from collections.abc import Iterable, Iterator, Sequence

from delibtui.episodes.arms import arm_labels
from delibtui.errors import InputError, unknown
from delibtui.labels.metrics import claim_figures
from delibtui.output.doubts import arm_warnings
from delibtui.output.headings import SHARED, explained, heading
from delibtui.output.label_tables import label_tables
from delibtui.output.notes import provenance_notes, unread_notes, why_absent
from delibtui.output.numbers import figure, interval, marked_mean, marks, mean_and_error
from delibtui.output.participant_tables import answer_tables, attendance_tables, unanswered_notes
from delibtui.output.references import reference_notes
from delibtui.output.spending import usage_tables
from delibtui.output.tables import Aside, OnColumn, TextTable, gathered
from delibtui.stats.arms import READ, MeasuredArm
from delibtui.stats.bounds import PARTICIPANT_PAYOFF
from delibtui.stats.grouping import grouped
from delibtui.store.database import Store

TALK_COST = ("messages", "comm_words", "overhead_words")
SIDE_TALK = ("whispers", "moderator_words")
EFFICIENCY = "efficiency"


def headline_metrics(arm: MeasuredArm) -> Sequence[str]:
    return arm.rules.display.headline


def by_reply_mode(
    labels: Sequence[str], arms: Sequence[MeasuredArm]
) -> Iterator[tuple[str, MeasuredArm]]:
    """Each arm, and under one that mixes reply modes, its part for each."""
    for label, arm in zip(labels, arms, strict=True):
        yield label, arm
        if len(arm.by_reply_mode) > 1:
            yield from ((f"- under {mode}", arm.under(mode)) for mode in arm.by_reply_mode)


def require_metrics(names: Sequence[str], arms: Sequence[MeasuredArm]) -> None:
    known = dict.fromkeys([*(name for arm in arms for name in arm.metrics), EFFICIENCY])
    for name in names:
        if len(known) > 1 and name not in known:
            if own := [a for a in arms if name.removeprefix(READ) in claim_figures(a.family)]:
                raise InputError(why_absent(name, own))
            hint = " It is a player's own, so add --by player." * any(
                f"{name}_{seat}" in known for arm in arms for seat in arm.players
            )
            raise InputError(f"{unknown('metric', name, known)}{hint}")


def stats_tables(
    arms: Sequence[MeasuredArm],
    metrics: Sequence[str] = (),
    *,
    labels: bool = True,
    store: Store | None = None,
) -> list[TextTable]:
    """For each run and dataset its scores, then talk, diagnoses and usage; or just `metrics`.

    `store` is needed if any episode may have ended without metrics, or not ended.
    """
    require_metrics(metrics, arms)
    tables = []
    for group in grouped(arms, lambda arm: (arm.run, arm.dataset)).values():
        tables += [scores_table(group, metrics), *attendance_tables(group)]
        if not metrics:
            tables += [*answer_tables(group), *_findings(group)]
            tables += label_tables(group[0].dataset, group, arm_labels(group)) if labels else []
            tables += [_talk(group), *usage_tables(group, store)]
    return tables


def scores_table(arms: Sequence[MeasuredArm], metrics: Sequence[str] = ()) -> TextTable:
    """Of one run and dataset: these metrics, or else the family's headline."""
    if metrics:
        had = [n for n in metrics if n == EFFICIENCY or any(n in arm.metrics for arm in arms)]
        return _scores(arms, had or metrics[:1], metrics)
    lead, *others = headline_metrics(arms[0])
    usual = [lead, PARTICIPANT_PAYOFF, *others]
    return _scores(arms, usual, claim_figures(arms[0].family), has_spares=True)


def metric_cell(arm: MeasuredArm, metric: str) -> str:
    if metric == EFFICIENCY and not _has_own_efficiency(arm):
        return _score_per_words(arm)
    return mean_and_error(arm.metrics.get(metric))


def _has_own_efficiency(arm: MeasuredArm) -> bool:
    """A game's metric keeps the name, even in an arm where it was never defined."""
    return EFFICIENCY in (*arm.metrics, *arm.rules.diagnostics.ranges)


def _score_per_words(arm: MeasuredArm) -> str:
    return figure(arm.efficiency) + marks(arm.metrics.get("score"))


def _scores(
    arms: Sequence[MeasuredArm],
    metrics: Sequence[str],
    wanted: Sequence[str],
    *,
    has_spares: bool = False,
) -> TextTable:
    """With `has_spares`, a narrow terminal may leave out all but the first metric."""
    lead, *others = metrics
    others = [n for n in others if not has_spares or any(n in arm.metrics for arm in arms)]
    labels = arm_labels(arms)
    labelled = list(zip(labels, arms, strict=True))
    failures = any(arm.count("error") for arm in arms)
    rows = [
        [
            label,
            metric_cell(arm, lead),
            interval(arm.metrics.get(lead)),
            str(arm.n),
            str(arm.games),
            *[str(arm.count("error"))] * failures,
            *(metric_cell(arm, name) for name in others),
        ]
        for label, arm in by_reply_mode(labels, arms)
    ]
    family, shown = arms[0].rules, [lead, *others]
    notes = arm_warnings(arms) + provenance_notes(labels, arms)
    notes += _unread(arms, shown, wanted) if has_spares else unread_notes(arms, wanted)
    notes += gathered(
        [
            f"{label}: {count} unfinished, not in these means."
            for label, arm in labelled
            if (count := arm.count("unfinished"))
        ],
        f"{sum(arm.count('unfinished') for arm in arms)} unfinished episodes are in no mean.",
    )
    partial = [
        (heading(name, family), label, value)
        for label, arm in labelled
        for name in shown
        if (value := arm.metrics.get(name)) and value.n < arm.n
    ]
    notes += gathered(
        [
            f"{label}: {name} is defined only for n = {value.n}, games = {value.games}."
            for name, label, value in partial
        ],
        f"Defined in only some episodes: {', '.join(dict.fromkeys(n for n, *_ in partial))}.",
    )
    notes += unanswered_notes(labels, arms, metrics)
    chief = reference_notes(arms, metrics)
    published = reference_notes(arms, {n for a in arms for n in a.metrics}) * has_spares
    notes += [*chief, *(Aside(note) for note in published if note not in chief)]
    first, *rest = (heading(name, family) for name in shown)
    # A family's own name for its score, such as nr, is given only to those who ask by it.
    is_score = has_spares and first == heading("score", family)
    return TextTable(
        f"{arms[0].dataset} in run {arms[0].run}",
        ["arm", first, "95% interval", "episodes", "games", *["failed"] * failures, *rest],
        rows,
        notes=notes,
        spare_columns=len(others) * has_spares,
        metrics=explained(["score" if is_score else lead, *others], family),
    )


def _unread(arms: Sequence[MeasuredArm], shown: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """A brief answer speaks only of the columns that it has room for."""
    notes: list[str] = []
    for name in shown:
        for note in unread_notes(arms, [name], remedy=not notes):
            notes.append(OnColumn.headed(heading(name, arms[0].rules), note))
    others = [name for name in wanted if name not in shown]
    return [*notes, *map(Aside, unread_notes(arms, others, remedy=not notes))]


def _talk(arms: Sequence[MeasuredArm]) -> TextTable:
    shown = [*TALK_COST, *(n for n in SIDE_TALK if any(n in arm.metrics for arm in arms))]
    rows = [
        [label, *(_mean(arm, name) for name in shown), _score_per_words(arm)]
        for label, arm in zip(arm_labels(arms), arms, strict=True)
    ]
    columns = ["arm", *map(heading, shown), SHARED[EFFICIENCY][0]]
    metrics = explained([*shown, *[EFFICIENCY] * (not any(map(_has_own_efficiency, arms)))])
    return TextTable(f"{arms[0].dataset}: talk in an episode", columns, rows, metrics=metrics)


def loss_parts(arms: Iterable[MeasuredArm]) -> list[str]:
    """The plain names, without each seat's own."""
    return list(
        dict.fromkeys(
            name
            for arm in arms
            for name in arm.metrics
            if name.startswith("loss_") and not name.endswith(tuple(f"_{s}" for s in arm.players))
        )
    )


def _findings(arms: Sequence[MeasuredArm]) -> list[TextTable]:
    """The split of the loss and the rates of diagnoses, leaving out columns that are all zero."""
    shown = [
        name
        for name in (*loss_parts(arms), *arms[0].diagnoses)
        if any(name in arm.metrics and arm.metrics[name].mean for arm in arms)
    ]
    rows = [
        [label, *(marked_mean(arm.metrics.get(name)) for name in shown)]
        for label, arm in zip(arm_labels(arms), arms, strict=True)
    ]
    title = f"{arms[0].dataset}: losses and diagnoses"
    metrics = explained(shown, arms[0].rules)
    columns = ["arm", *(short for short, _ in metrics.values())]
    return [TextTable(title, columns, rows, metrics=metrics)] if shown else []


def _mean(arm: MeasuredArm, metric: str) -> str:
    return f"{value.mean:,.1f}{marks(value)}" if (value := arm.metrics.get(metric)) else "-"
