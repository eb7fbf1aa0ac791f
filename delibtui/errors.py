"""Errors that are the user's to fix, worded to name the cause and the remedy."""

import os
import warnings
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

MAX_LISTED_CHOICES = 12
MAX_LISTED_PROBLEMS = 5
ONE_LINE = r"^[^\p{Cc}\p{Zl}\p{Zp}]*$"


class InputError(Exception):
    """Bad usage or input. The command line prints it and exits with status 2."""


class EndpointError(Exception):
    """Nothing sent to this endpoint can work, so the run stops."""

    def __init__(self, message: str, answered_before: bool = False) -> None:
        super().__init__(message)
        self.answered_before = answered_before


class InputWarning(UserWarning):
    """Something in the input that the user should hear of, though the work goes on."""


def warn_of(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)


def suggest(given: str, choices: Iterable[str]) -> str:
    """Name a valid choice that is near, if there is one, and list them all when they are few."""
    names = list(choices)
    if not names:
        return "There are none."
    by_folded, typed = {name.casefold(): name for name in names}, given[:200].casefold()
    near = get_close_matches(typed, by_folded, 1, cutoff=0.65)
    near = near or [name for name in by_folded if len(typed) > 2 and name.startswith(typed)]
    guess = f"Did you mean '{by_folded[near[0]]}'? " if near else ""
    if len(names) > (MAX_LISTED_CHOICES if near else 3 * MAX_LISTED_CHOICES):
        return guess.strip()
    return f"{guess}Choose from: {', '.join(names)}."


def unknown(what: str, given: str, choices: Iterable[str]) -> InputError:
    """An error that names what was not found, and suggests a choice that is near."""
    return InputError(f"Unknown {what} {given[:200]!r}. {suggest(given, choices)}".strip())


def explain(error: "ValidationError") -> str:
    """Word a failed validation as `field.path: problem` phrases."""
    problems = []
    for problem in error.errors()[:MAX_LISTED_PROBLEMS]:
        path = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ")
        if problem.get("ctx", {}).get("pattern") == ONE_LINE:
            message = "write it on one line, with no tabs or other control characters"
        problems.append(f"{path}: {message}" if path else message)
    if (more := error.error_count() - len(problems)) > 0:
        problems.append(f"and {more} more")
    return "; ".join(problems)


def some(names: Sequence[str], most: int = MAX_LISTED_PROBLEMS) -> str:
    """The first few, and a count of the rest."""
    more = f" and {len(names) - most:,} more" if names[most:] else ""
    return ", ".join(names[:most]) + more


def user_path(given: str | Path) -> Path:
    """`~` is expanded as a shell would, which leaves an unknown `~name` as it is."""
    path = Path(os.path.expanduser(given))  # noqa: PTH111
    if path.parts and path.parts[0].startswith("~") and len(path.parts) > 1:
        raise InputError(
            f"{given}: there is no user {path.parts[0][1:]!r}. Write the path in full."
        )
    return path
