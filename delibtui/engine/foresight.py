"""What a scaffold or a game may say of the calls to come, so that a provider's cache pays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from delibtui.engine.events import Move
from delibtui.engine.player import Mind, Scaffold, Turn
from delibtui.engine.schema import Record
from delibtui.engine.speech import NOTES, SPEECH, TO, WHISPER, listeners

LAST_ASK = "last_ask"  # in an ask's data: the seat will not be asked for this form again


@dataclass(frozen=True)
class Foreseeing:
    """A scaffold, with the forms of its steps. A model may see them all from its first call."""

    scaffold: Scaffold
    forms: Callable[[Turn], Sequence[Record]]

    def __call__(self, mind: Mind) -> Move:
        return self.scaffold(mind)


def speaking_forms(turn: Turn) -> list[Record]:
    """The records of the steps that `speak` may take, for a `Foreseeing` scaffold."""
    schema, heard = turn.ask.schema, bool(listeners(turn))
    forms = [schema.only([TO])] if heard and TO in schema.fields else []
    if heard or NOTES in schema.fields or WHISPER in schema.fields:
        forms.append(schema.only([name for name in schema.fields if name in SPEECH and name != TO]))
    return forms
