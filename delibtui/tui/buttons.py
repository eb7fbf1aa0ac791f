"""The buttons that send a move, each marked with its key."""

from collections.abc import Sequence
from math import ceil

from textual.containers import Container
from textual.widgets import Button

from delibtui.engine.script import Action
from delibtui.tui.base import label

KEY_MARKS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}
MAX_COLUMNS = 4
PADDING = 2


class ActionButton(Button, can_focus=False):
    def __init__(self, move_action: Action, first: bool) -> None:
        key = KEY_MARKS.get(move_action.key, move_action.key.replace("ctrl+", "^"))
        text = label(f"{key} {move_action.label}")
        super().__init__(text, "primary" if first else "default", compact=True)
        self.move_action, self.full_width = move_action, text.cell_len + PADDING


class ActionButtons(Container):
    """They take another row rather than be cut."""

    async def offer(self, actions: Sequence[Action]) -> None:
        await self.remove_children()
        await self.mount_all(ActionButton(action, i == 0) for i, action in enumerate(actions))
        self.disabled = False
        self.on_resize()

    def on_resize(self) -> None:
        self.styles.grid_size_columns = self._columns(self.size.width)

    def rows(self, width: int) -> int:
        return ceil(len(self.children) / self._columns(width))

    def _columns(self, width: int) -> int:
        widths = [button.full_width for button in self.query(ActionButton)]

        def fits(columns: int) -> bool:
            widest = (max(widths[n::columns], default=0) for n in range(columns))
            return sum(widest) + columns - 1 <= width

        return next(filter(fits, range(MAX_COLUMNS, 1, -1)), 1)
