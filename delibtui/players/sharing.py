"""One seat's scaffold under `schemas=shared`: which of its calls can use each other's cache."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from delibtui.engine.events import REASONING, Move
from delibtui.engine.player import Mind, Scaffold, Turn
from delibtui.engine.schema import Record


@dataclass
class Sharing:
    """Steps that are not foreseen are learnt as they come, so no schema tells of a later stage."""

    scaffold: Scaffold
    foresee: Callable[[Turn], Sequence[Record]] | None = None
    _met: dict[str, Record] = field(default_factory=dict)
    _stable: dict[str | None, Callable[[], Sequence[int]]] = field(default_factory=dict)

    def __call__(self, mind: Mind) -> Move:
        return self.scaffold(mind)

    def forms_with(self, turn: Turn, form: Record, is_one_of_several: bool) -> list[Record]:
        """The forms that have one schema with this one, or none if it keeps its own."""
        if self.foresee:
            forms = _by_first_field({}, self.foresee(turn))
        elif is_one_of_several:
            forms = _by_first_field(self._met, [form])
            # Until the steps add up to a move, more will come, and the schema would change again.
            if set(turn.ask.schema.fields).difference(*(met.fields for met in forms.values())):
                return []
        else:
            return []
        twin = forms.get(next(iter(form.fields), ""))
        is_among = twin is not None and (twin is form or twin.json_schema() == form.json_schema())
        return list(forms.values()) if is_among and len(forms) > 1 else []

    def note_call(self, form: Record | None, stable: Callable[[], Sequence[int]]) -> None:
        """`form` is None for the shared schema."""
        self._stable[_key(form)] = self._stable[None] = stable

    def written(self, form: Record | None, sends_schema: bool) -> int:
        """How much of the prompt the seat's earlier calls have left in a cache."""
        return max(self._stable.get(_key(form) if sends_schema else None, tuple)(), default=0)


def _key(form: Record | None) -> str:
    return form.sketch() if form else ""


def _by_first_field(known: dict[str, Record], forms: Sequence[Record]) -> dict[str, Record]:
    for form in forms:
        if form.fields and REASONING not in form.fields:
            known.setdefault(next(iter(form.fields)), form)
    return known
