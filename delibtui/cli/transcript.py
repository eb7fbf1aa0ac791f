"""An episode printed as text."""

from collections.abc import Sequence
from itertools import groupby

from rich.text import Text

from delibtui.cli.output import data_console
from delibtui.engine.escaping import for_terminal, one_line
from delibtui.engine.events import MOVE, Event, Metrics
from delibtui.episodes.arms import branch_label, condition_label, players_label
from delibtui.episodes.movers import people_lines
from delibtui.episodes.transcript import Transcript
from delibtui.labels.judged import marked_metrics
from delibtui.labels.transcripts import findings_in, label_lines
from delibtui.output.drawing import event_label
from delibtui.output.numbers import compact, unconfirmed
from delibtui.store.move_times import MoveTime


def metrics_line(metrics: Metrics) -> str:
    return "  ".join(f"{name}={round(value, 4):g}" for name, value in metrics.items())


def event_text(event: Event, seats: Sequence[str]) -> Text:
    """Every line of what was said is indented, so that none can pass for another event."""
    label = one_line(f"{event.seat or ''} {event_label(event, seats)}")
    body = for_terminal(event.text).replace("\n", "\n    | ")
    style = "dim" if event.origin == "player" else ""
    return Text.assemble((f"  {label}", "bold"), f": {body}" if body else "", style=style)


def _effort(time: MoveTime) -> str:
    counts = time.activity._asdict().items()
    counted = [f"{name.replace('_', ' ')}: {n}" for name, n in counts if n is not None]
    return ", ".join([f"after {time.took_s:.1f} s", *counted])


def print_transcript(transcript: Transcript, seat: str | None) -> None:
    console, episode = data_console(), transcript.episode

    def line(text: str | Text, style: str = "") -> None:
        console.print(
            Text(for_terminal(text), style) if isinstance(text, str) else text, soft_wrap=True
        )

    brief = transcript.brief(seat) if seat else None  # first, since it may be refused
    place = f"{episode.dataset} game {episode.game}, repeat {episode.repeat}, run {episode.run}"
    line(f"Episode {episode.id}: {place}", "bold")
    line(f"players: {players_label(episode.players)}")
    if episode.participants:
        line(f"participants: {'; '.join(people_lines(episode).values())}")
    # A seat knows neither the others' own settings nor who else may whisper.
    keys = [
        k
        for k in episode.condition
        if not seat or k.endswith(f".{seat}") or not ("." in k or k == "whispers")
    ]
    if not transcript.is_withheld():
        line(f"condition: {condition_label(episode.condition, keys)}")
    if episode.fork:
        line(branch_label(episode.parent, episode.fork))
    if brief:
        line(f"\n{brief.rules}\n\n{brief.text}")
    measured = [] if seat else transcript.turn_metrics()
    findings = [] if seat else findings_in(transcript)
    seen = transcript.sent_to(seat) if seat else transcript.events
    shown = [event for event in seen if event.kind != MOVE]
    for turn, events in groupby(shown, lambda event: event.turn):
        line(f"\nTurn {turn}" if turn else "\nBefore play", "bold cyan")
        for event in events:
            line(event_text(event, list(episode.players)))
        for (at, mover), time in transcript.move_times.items():
            if at == turn and seat in (None, mover) and not transcript.is_withheld(mover):
                line(f"  {mover} moved at {time.made_at}, {_effort(time)}", "dim")
        for finding in (f for f in findings if f.turn == turn):
            line(one_line(f"! {finding.name}: {finding.seat} {finding.detail}"), "yellow")
        for labelled in () if seat else label_lines(transcript.labels_at(turn)):
            line(one_line(f"◆ {labelled}"), "magenta")
        for row in measured:
            if row.turn == turn:
                line(f"  = {row.seat}: {metrics_line(row.metrics)}", "green")
    for labelled in () if seat else label_lines(transcript.labels_at(None)):
        line(one_line(f"◆ {labelled}"), "magenta")
    line(f"\nstatus: {episode.status}" + (f" ({episode.error})" if episode.error else ""), "bold")
    if episode.metrics:
        line(metrics_line(marked_metrics(episode)))
    if episode.calls:
        prompt, completion = compact(episode.prompt_tokens), compact(episode.completion_tokens)
        line(f"{episode.calls} calls, {prompt} prompt and {completion} completion tokens")
    if episode.unconfirmed_tokens:
        line(unconfirmed(episode.unconfirmed_tokens, episode.unconfirmed_cost_usd).capitalize())
