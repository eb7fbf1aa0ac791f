"""Sharing the play screen among the talk, the form and the seat's view, by what each holds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from math import ceil

from textual.containers import Container
from textual.geometry import Region, Size
from textual.widget import Widget

from delibtui.engine.panels import Grid, Lines
from delibtui.output.drawing import Block, draw

TALK, MOVE, VIEW = range(3)
# The panes of each column, from the top. All keep one order, so that Tab does too.
Shape = tuple[tuple[int, ...], ...]
SHAPES: tuple[Shape, ...] = (
    ((TALK,), (MOVE, VIEW)),
    ((TALK, MOVE), (VIEW,)),
    ((TALK,), (MOVE,), (VIEW,)),
)
FRAME = Size(4, 2)  # a pane's border, padding and scrollbar
MIN_WIDTH = 34
PROSE_WIDTH, READING_WIDTH = 42, 72  # shorter lines are hard to read, and longer ones no easier
DRAFT_LINES = 2  # that a view gains as the form is filled in
WRAPPED_LINES = 2  # that a narrower pane may cost
FEW_MESSAGES_CHARS = 300
FORM_SHARE = 0.55  # of a column that is too short for both its panes
# Losses are counted in lines out of sight.
LOSS_AT_NO_WIDTH = 30
WORTH_A_CHANGE = 6


@dataclass(frozen=True)
class Need:
    """What a pane would take to show all that it holds, inside its frame."""

    width: int
    lines: Callable[[int], int]  # at a given width
    least_width: int = 0  # for what cannot wrap, such as a map
    weight: float = 1

    def height(self, width: int) -> int:
        return self.lines(max(width - FRAME.width, 2)) + FRAME.height

    def loss(self, room: Region) -> float:
        inside = room.width - FRAME.width
        hidden = max(self.height(room.width) - room.height, 0)
        cramped = max(1 - inside / max(min(self.width, READING_WIDTH), 1), 0) ** 2
        is_cut = inside < self.least_width or room.width < MIN_WIDTH
        return self.weight * hidden + LOSS_AT_NO_WIDTH * (cramped + is_cut)


def need_of(blocks: Sequence[Block]) -> Need:
    def widest(some: Iterable[Block]) -> int:
        lines = (line for block in some for line in draw(block, READING_WIDTH))
        return max((line.cell_len for line in lines), default=0)

    @cache
    def lines(width: int) -> int:
        return sum(len(draw(block, width)) for block in blocks) + DRAFT_LINES

    picture = widest(block for block in blocks if isinstance(block, Lines) and not block.wrap)
    table = widest(block for block in blocks if isinstance(block, Grid))
    # Prose asks for width only while that saves it lines.
    widths = range(PROSE_WIDTH, READING_WIDTH + 1, 6)
    prose = next(width for width in widths if lines(width) <= lines(widths[-1]) + WRAPPED_LINES)
    return Need(max(prose, table, picture), lines, picture)


def talk_need(chars: int) -> Need:
    """For so much new talk. There is always room for a few messages, since they will come."""
    return Need(52, lambda width: 4 + ceil(max(chars, FEW_MESSAGES_CHARS) / width), weight=1.6)


@dataclass(frozen=True)
class Plan:
    shape: Shape
    widths: tuple[int, ...]

    def regions(self, needs: Sequence[Need], height: int) -> dict[int, Region]:
        regions, x = {}, 0
        for panes, width in zip(self.shape, self.widths, strict=True):
            heights = dict.fromkeys(panes, height)
            if len(panes) > 1:
                (other,) = set(panes) - {MOVE}
                most = max(round(height * FORM_SHARE), height - needs[other].height(width))
                heights[MOVE] = min(needs[MOVE].height(width), most)
                heights[other] = height - heights[MOVE]
            y = 0
            for pane in panes:
                regions[pane] = Region(x, y, width, heights[pane])
                y += heights[pane]
            x += width
        return regions

    def loss(self, needs: Sequence[Need], height: int) -> float:
        return sum(needs[pane].loss(room) for pane, room in self.regions(needs, height).items())


def _widths(shape: Shape, needs: Sequence[Need], width: int) -> tuple[int, ...]:
    """Each column gets its least, and of the rest a share by how much more it could use."""
    columns = [[needs[pane] for pane in panes] for panes in shape]
    least = [max(MIN_WIDTH, *(n.least_width + FRAME.width for n in own)) for own in columns]
    most = [min(max(n.width for n in own), READING_WIDTH) + FRAME.width for own in columns]
    more = [max(high - low, 1) for low, high in zip(least, most, strict=True)]
    spare = width - sum(least)
    shares = more if spare >= 0 else least
    widths = [low + spare * share // sum(shares) for low, share in zip(least, shares, strict=True)]
    return (width - sum(widths[1:]), *widths[1:])


def best_plan(needs: Sequence[Need], size: Size, present: Plan | None, is_map: bool) -> Plan:
    """Panes that jump about are hard to follow, so the present plan stays unless it is poor."""
    shapes = [shape for shape in SHAPES if (VIEW,) in shape or not is_map]
    plans = [Plan(shape, _widths(shape, needs, size.width)) for shape in shapes]
    if present and present.shape in shapes:
        plans.append(present)
    return min(plans, key=lambda p: p.loss(needs, size.height) - WORTH_A_CHANGE * (p is present))


class Room(Container):
    """Holds the talk, the form and the view, in that order."""

    def __init__(self, *panes: Widget, needs: Callable[[], Sequence[Need]]) -> None:
        super().__init__(*panes, id="table")
        self._needs = needs
        self._plan: Plan | None = None
        self.alone: Widget | None = None
        self.is_map = False  # a view that is steered by must have a whole column

    def on_resize(self) -> None:
        self.share(afresh=True)
        self.call_after_refresh(self.share, afresh=True)  # the form's spacing goes by the width

    def share(self, *, afresh: bool = False) -> None:
        size = self.size
        if afresh:
            self._plan = None
        if not size.area:
            return
        if self.alone:
            regions = dict.fromkeys((TALK, VIEW), size.region)
        else:
            needs = self._needs()
            self._plan = best_plan(needs, size, self._plan, self.is_map)
            regions = self._plan.regions(needs, size.height)
        for pane, region in regions.items():
            styles = self.children[pane].styles
            styles.offset, styles.width, styles.height = region.offset, *region.size
