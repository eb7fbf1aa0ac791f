"""How a finished episode went, in plain words."""

from collections.abc import Iterable, Sequence

from delibtui.engine.panels import Cell, Lines, Span
from delibtui.episodes.transcript import Transcript
from delibtui.labels.judged import markings
from delibtui.output.headings import heading, meaning
from delibtui.output.numbers import figure
from delibtui.store.episodes import Episode


def own_results(episode: Episode, people: Sequence[str]) -> list[str]:
    """Where the seats' aims differ, the table's score is not how well a person did."""
    score = figure(episode.score)
    own = {seat: episode.metrics.get(f"payoff_{seat}") for seat in people}
    payoffs = {seat: figure(payoff) for seat, payoff in own.items() if payoff is not None}
    if set(payoffs.values()) <= {score}:
        return [f"your score is {score}"]
    whose = [f"{seat}'s" if len(own) > 1 else "your" for seat in payoffs]
    said = [f"{who} payoff is {p}" for who, p in zip(whose, payoffs.values(), strict=True)]
    return [*said, f"the table's score is {score}"]


def ending(ended: Transcript, people: Sequence[str], for_all: str) -> list[Lines]:
    """What a player is told at the end."""
    outcome = Lines("How it ended", [ended.events[-1].text])
    if ended.episode.error:
        return [outcome, Lines("", [Span(ended.episode.error, "bad")])]
    own = own_results(ended.episode, people)
    return [outcome, Lines("Your result", own), main_figures(ended, for_all)]


def main_figures(ended: Transcript, for_all: str) -> Lines:
    """The family's headline metrics with their meanings, then `for_all`: how to see the rest."""
    metrics = ended.episode.metrics
    keys = [key for key in ended.family.display.headline if key in metrics]
    lines: list[Cell | list[Cell]] = []
    for key, line in _figures(ended, keys).items():
        lines.append(line)
        # A rate's meaning speaks of many games.
        if not _is_rate(key, ended) and (sentence := meaning(key, ended.family)):
            lines.append(Span(sentence, "muted"))
    return Lines("Main figures", [*lines, "", Span(f"All {len(metrics)} figures: {for_all}")])


def all_figures(ended: Transcript) -> Lines:
    """Each with its key, which is what filters and exports call it."""
    lines = _figures(ended, ended.episode.metrics)
    return Lines("All figures", [[*line, Span(f"  {key}", "muted")] for key, line in lines.items()])


def _is_rate(key: str, ended: Transcript) -> bool:
    diagnostics = ended.family.diagnostics
    return key in diagnostics.rates or key in diagnostics.diagnoses


def _figures(ended: Transcript, keys: Iterable[str]) -> dict[str, list[Cell]]:
    family, whose = ended.family, markings([ended.episode])
    lines: dict[str, list[Cell]] = {}
    for key in keys:
        value = ended.episode.metrics[key]
        shown = f"{round(value, 3):.10g}"
        if _is_rate(key, ended) and value in (0, 1):
            shown = "yes" if value else "no"
        marking = f" ({whose[key]})" if key in whose else ""
        lines[key] = [f"{heading(key, family)}{marking}: ", Span(shown, "strong")]
    return lines
