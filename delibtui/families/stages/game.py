"""One game: a file's rules, and what sets it apart from the file's other games."""

from typing import ClassVar, Self

from pydantic import model_validator

from delibtui import kit
from delibtui.families.stages.form import Data, Rules
from delibtui.families.stages.names import require_sound_names


class Game(kit.Strict):
    WORDING: ClassVar = ("headings",)  # no part of its stored text, nor so of its hash

    rules: Rules
    row: dict[str, Data] = {}  # noqa: RUF012
    variant: int = 0  # tells apart games that differ only in their draws
    # For the check of secrecy: these names are drawn anew, but for the seat that is given.
    redrawn: dict[str, str | None] = {}  # noqa: RUF012
    headings: dict[str, tuple[str, str]] = {}  # noqa: RUF012

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        if (key := ("names", *self.row)) not in self.rules.memo:
            require_sound_names(self.rules, list(self.row))
            self.rules.memo[key] = True
        return self
