"""Panels and events as lines of text. Styles are tone names, which a front end turns to colours."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from delibtui.engine.escaping import for_terminal, one_line
from delibtui.engine.events import BAD_REPLIES, FORFEIT, OUTCOME, Event
from delibtui.engine.panels import Cell, Grid, Lines, Panel, Plot, Span, seat_tone
from delibtui.engine.speech import SPOKEN_KINDS, TO, WHISPER
from delibtui.labels.citations import split_at
from delibtui.output.plotting import draw_plot

MIN_LABEL_WIDTH = 8


@dataclass(frozen=True)
class Said:
    """An event among these seats."""

    event: Event
    seats: tuple[str, ...]
    cited: tuple[str, ...] = ()  # its words that a label rests on


@dataclass(frozen=True)
class Rule:
    label: str
    tone: str = "muted"


Block = Panel | Said | Rule


@cache
def _console() -> Console:
    return Console()


def wrap(text: Text, width: int) -> list[Text]:
    if "\n" not in text.plain and "\t" not in text.plain and text.cell_len <= width:
        return [text]
    return list(text.wrap(_console(), max(width, 2), tab_size=4))


def draw(block: Block, width: int) -> list[Text]:
    match block:
        case Said():
            return _said(block, width)
        case Rule():
            label = f"─ {one_line(block.label)} "
            return [Text.assemble((label + "─" * (width - cell_len(label)), block.tone))]
        case Lines():
            texts = [_text(line if isinstance(line, list) else [line]) for line in block.lines]
            body = [row for text in texts for row in wrap(text, width)] if block.wrap else texts
        case Grid():
            body = _grid(block, width)
        case Plot():
            body = draw_plot(block, width)
    title = wrap(Text.assemble((one_line(block.title), "strong")), width) if block.title else []
    return [*title, *body, Text()]


def _span(cell: Cell) -> Span:
    return Span(cell) if isinstance(cell, str) else cell


def _text(cells: Iterable[Cell]) -> Text:
    return Text.assemble(*((for_terminal(text), tone) for text, tone in map(_span, cells)))


def _grid(grid: Grid, width: int) -> list[Text]:
    header = [[Span(name, "muted") for name in grid.columns]] if any(grid.columns) else []
    rows = [
        [Span(one_line(text), tone) for text, tone in map(_span, row)]
        for row in (*header, *grid.rows)
    ]
    if not rows:
        return []
    widths = [max(cell_len(span.text) for span in column) for column in zip(*rows, strict=True)]
    gap = 2 if sum(widths) + 2 * (len(widths) - 1) <= width else 1
    room = width - sum(widths[1:]) - gap * (len(widths) - 1)
    if room < min(widths[0], MIN_LABEL_WIDTH) and len(widths) > 2:
        # The last columns go on underneath, since a figure that is cut short would mislead.
        cut = (len(widths) + 2) // 2
        left = Grid("", grid.columns[:cut], [row[:cut] for row in grid.rows])
        columns = [grid.columns[0], *grid.columns[cut:]]
        right = Grid("", columns, [[row[0], *row[cut:]] for row in grid.rows])
        return [*_grid(left, width), *_grid(right, width)]
    widths[0] = min(widths[0], max(room, MIN_LABEL_WIDTH))
    lines = []
    for label, *cells in rows:
        line = Text.assemble(label)
        line.truncate(widths[0], overflow="ellipsis", pad=True)
        for span, cell_width in zip(cells, widths[1:], strict=True):
            line.append(" " * (gap + cell_width - cell_len(span.text)) + span.text, span.tone)
        lines.append(line)
    return lines


def event_label(event: Event, seats: Sequence[str]) -> str:
    """The kind, and who could see it if not everyone."""
    if event.origin == "player":
        return f"{event.kind} (private{', ' + event.data['step'] if 'step' in event.data else ''})"
    if event.kind == WHISPER:
        return f"{WHISPER} (only to {event.data[TO]})"
    if len(event.audience) < len(seats):
        others = [seat for seat in event.audience if seat != event.seat]
        if not others and event.audience and event.kind not in SPOKEN_KINDS:
            return f"{event.kind} (private)"
        return f"{event.kind} (to {', '.join(others) or 'nobody'})"
    return event.kind


def _said(said: Said, width: int) -> list[Text]:
    """Every line of the words has a bar before it, so that none can pass for a heading."""
    event, seats = said.event, said.seats
    private = event.origin == "player"
    colour = seat_tone(seats.index(event.seat)) if event.seat in seats else "strong"
    marked = event.kind in (*BAD_REPLIES, FORFEIT, WHISPER)
    label = one_line(event_label(event, seats))
    heading = Text.assemble(
        (f"{one_line(event.seat)} " if event.seat else "", colour),
        (label, "warn" if marked else "strong" if event.kind == OUTCOME else "muted"),
    )
    pieces = split_at(event.text, said.cited)
    plain = "muted" if private else ""
    body = _text(Span(words, "cited" if cited else plain) for words, cited in pieces)
    bar = Text.assemble(("┆ ", "muted") if private else ("▎ ", colour))
    return [*wrap(heading, width), *(bar + line for line in wrap(body, width - 2) if event.text)]


def prose(text: str) -> list[Block]:
    """A brief or a description, with its `#` lines as titles."""
    sections = f"\n{text}".split("\n# ")
    panels: list[Block] = [Lines("", [sections[0].strip()])] if sections[0].strip() else []
    for section in sections[1:]:
        title, _, body = section.partition("\n")
        panels.append(Lines(title, [body.strip("\n")]))
    return panels
