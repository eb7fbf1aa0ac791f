"""Where in a study file something stands. TOML's reader keeps no line numbers."""

import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from delibtui.engine.model import ModelT
from delibtui.errors import InputError, explain
from delibtui.files import read_text

_QUOTED = re.compile(r"'([^']{1,200})'")


class StudyLines:
    def __init__(self, path: Path) -> None:
        self.path = path

    def __call__(self, *keys: str) -> str:
        """The file and line of the last of these keys that is found, each after the one before."""
        patterns = (rf"""(?<![\w-]){re.escape(key)}["']?\s*[=.\]]""" for key in keys)
        return self._find(*patterns)

    def of_error(self, message: str) -> str:
        """Of the first key or value that the message quotes."""
        quoted = _QUOTED.search(message)
        return self._find(rf"(?<![\w-]){re.escape(quoted[1])}(?![\w-])") if quoted else self._find()

    def validated(self, model: type[ModelT], given: Any, *under: str) -> ModelT:
        try:
            return model.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            keys = (*under, *map(str, first["loc"]), *_QUOTED.findall(first["msg"])[:1])
            table = f", in [{'.'.join(under)}]" if under else ""
            raise InputError(f"{self(*keys)}{table}: {explain(error)}") from None

    def _find(self, *patterns: str) -> str:
        lines, number = read_text(self.path, "study file").split("\n"), 0
        for pattern in patterns:
            start, search = max(number - 1, 0), re.compile(rf"[^#]*?{pattern}").match
            found = (n for n, line in enumerate(lines[start:], start + 1) if search(line))
            number = next(found, number)
        return f"{self.path}, line {number}" if number else str(self.path)
