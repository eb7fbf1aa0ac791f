"""What the screens have in common."""

from typing import TYPE_CHECKING, ClassVar, TypeVar, cast

from rich.text import Text
from textual.binding import Binding
from textual.screen import ModalScreen, Screen
from textual.widgets import Static

from delibtui.analysis.escaping import for_terminal, one_line

if TYPE_CHECKING:
    from delibtui.tui.app import DelibApp

POLL_S = 0.4
ResultT = TypeVar("ResultT")


def label(text: str, style: str = "") -> Text:
    """Widgets read a bare string as markup, so outside text always goes through here."""
    return Text(one_line(text), style, no_wrap=True, overflow="ellipsis")


class Notice(Static):
    """A few lines that take no room while there is nothing to say."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(markup=False, id=id)
        self.display = False

    def tell(self, message: str) -> None:
        self.display = bool(message)
        self.update(for_terminal(message))


class Page(Screen[None]):
    GUIDE: ClassVar[str] = ""  # shown by `?`, under the keys

    @property
    def delib(self) -> "DelibApp":
        return cast("DelibApp", self.app)

    def commands(self) -> list[Binding]:
        """The keys that apply now, for the help and the command palette."""
        bindings = (binding for binding in self.BINDINGS if isinstance(binding, Binding))
        return [b for b in bindings if self.check_action(b.action.partition("(")[0], ())]


class Dialog(ModalScreen[ResultT | None]):
    BINDINGS: ClassVar = [Binding("escape", "dismiss(None)", "Close")]

    @property
    def delib(self) -> "DelibApp":
        return cast("DelibApp", self.app)
