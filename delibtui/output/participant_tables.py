"""The people of a served run: who took part, what they earned and what they answered."""

from collections.abc import Iterator, Sequence

from delibtui.episodes.arms import arm_labels
from delibtui.output.headings import explained, heading
from delibtui.output.numbers import interval, mean_and_error
from delibtui.output.tables import Aside, TextTable
from delibtui.stats.arms import MeasuredArm
from delibtui.stats.attendance import SURVEY

COUNTS = {
    "participants": "participants",
    "groups": "groups",
    "dropouts": "dropouts",
    "games abandoned": "dropout_episodes",
    "games failed": "fault_episodes",
    "pasted text": "pasted",
}
COUNTS_NOTE = Aside(
    "Games that a participant left, or that failed for a fault, are in no mean. Pasted text counts "
    "the participants whose web browser reported a paste; they are in every mean."
)


def attendance_tables(arms: Sequence[MeasuredArm]) -> Iterator[TextTable]:
    labelled = zip(arm_labels(arms), arms, strict=True)
    if served := [(label, arm.attendance) for label, arm in labelled if arm.attendance]:
        has_groups = any(own.groups < own.participants for _, own in served)
        shown = {h: name for h, name in COUNTS.items() if has_groups or name != "groups"}
        rows = [[label, *(str(getattr(own, n)) for n in shown.values())] for label, own in served]
        title = f"{arms[0].dataset}: participants"
        yield TextTable(title, ["arm", *shown], rows, notes=[COUNTS_NOTE])


def participant_metrics(arms: Sequence[MeasuredArm]) -> list[str]:
    return list(dict.fromkeys(name for arm in arms for name in arm.participant_metrics))


def answer_tables(arms: Sequence[MeasuredArm]) -> Iterator[TextTable]:
    """A row for each metric and arm, since a survey may be long."""
    rows = [
        [
            heading(name),
            label,
            mean_and_error(arm.metrics.get(name)),
            interval(arm.metrics.get(name)),
            "-" if (missing := _unanswered(arm, name)) is None else str(missing),
        ]
        for name in participant_metrics(arms)
        for label, arm in zip(arm_labels(arms), arms, strict=True)
        if arm.attendance
    ]
    if rows:
        columns = ["metric", "arm", "mean", "95% interval", "unanswered"]
        title = f"{arms[0].dataset}: participants' payoffs and answers"
        note = "unanswered counts those who finished a game and gave no answer."
        notes = [note] * any(row[-1] != "-" for row in rows)
        yield TextTable(
            title, columns, rows, 2, notes, metrics=explained(participant_metrics(arms))
        )


def unanswered_notes(
    labels: Sequence[str], arms: Sequence[MeasuredArm], metrics: Sequence[str]
) -> list[str]:
    notes = (
        f"{label}: {missing} of {arm.attendance.finished} participants did not answer "
        f"{SURVEY}{_question(name)}."
        for label, arm in zip(labels, arms, strict=True)
        for name in metrics
        if arm.attendance and (missing := _unanswered(arm, name))
    )
    return list(dict.fromkeys(notes))


def attendance_notes(arms: Sequence[MeasuredArm]) -> list[str]:
    """The counts as sentences, for a paper's caption."""
    return [
        f"{arm.dataset} {label}: participants {own.participants}, dropouts {own.dropouts}, "
        f"games lost to faults {own.fault_episodes}, pasted text {own.pasted}."
        for label, arm in zip(arm_labels(arms, runs=True), arms, strict=True)
        if (own := arm.attendance)
    ]


def _question(metric: str) -> str:
    return metric.removeprefix(SURVEY).partition(".")[0]


def _unanswered(arm: MeasuredArm, metric: str) -> int | None:
    if not (arm.attendance and metric.startswith(SURVEY)):
        return None
    return arm.attendance.unanswered.get(_question(metric))
