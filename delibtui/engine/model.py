"""The base of everything that a user writes by hand: games, settings and configuration."""

from functools import lru_cache
from typing import Annotated, Any, TypeVar
from unicodedata import normalize

from pydantic import BaseModel, ConfigDict, StringConstraints, model_validator

from delibtui.errors import ONE_LINE, suggest

# Names go into prompts and tables unquoted, so they hold no line breaks or terminal escapes.
Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=ONE_LINE),
]


class Strict(BaseModel):
    """Immutable, with finite numbers. A misspelt key is refused with the nearest real one."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            for key in given:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown key {key!r}. {suggest(str(key), cls.model_fields)}")
        return given


ModelT = TypeVar("ModelT", bound=BaseModel)


def edited(model: ModelT, **changes: Any) -> ModelT:
    """An unvalidated copy that, unlike `model_copy`, carries over no cached property."""
    fields = {name: getattr(model, name) for name in type(model).model_fields}
    return type(model).model_construct(**fields | changes)


def require_distinct(what: str, names: list[str]) -> None:
    """For validators: raise ValueError for a repeated name.

    Replies are matched without regard to case, so names must differ by more than that.
    """
    seen: set[str] = set()
    for name in names:
        if (folded := fold(name)) in seen:
            raise ValueError(f"the {what} {name!r} is listed twice")
        seen.add(folded)


def require_known(where: str, what: str, names: Any, known: Any) -> None:
    """For validators: raise ValueError for a name that is not among the known."""
    for name in names:
        if name not in known:
            raise ValueError(f"{where} names the unknown {what} {name!r}. {suggest(name, known)}")


@lru_cache(maxsize=1024)  # every reply has the same few keys
def fold(name: str) -> str:
    """The form in which names are compared: case, spacing and underscores do not count."""
    return " ".join(normalize("NFC", name).replace("_", " ").casefold().split())


def refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A hook for `json.loads`, which would otherwise keep the last value and say nothing."""
    members = dict(pairs)
    if len(members) < len(pairs):
        for key, value in pairs:
            if members[key] != value:
                raise ValueError(f"the key {key!r} appears twice in one object")
    return members
