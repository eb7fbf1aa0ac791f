"""What importers share: reading a file, saying which one is at fault, and going on without it."""

import json
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from delibtui.engine.model import ModelT, refuse_repeated_keys
from delibtui.errors import MAX_LISTED_PROBLEMS, InputError, InputWarning, explain
from delibtui.files import ENCODING, MAX_FILE_BYTES, reading, reading_json
from delibtui.files import read_text as read_text

SourceT = TypeVar("SourceT")
GameT = TypeVar("GameT")

BLANK = re.compile(r"\s*")


def read_head(path: Path, size: int) -> bytes:
    with reading(path), path.open("rb") as file:
        return file.read(size)


def sniff(path: Path, size: int) -> str:
    """How a file starts. Every file that anyone imports is offered to every family."""
    # Without its zero bytes UTF-16 is known too, and can be refused for what it is.
    return read_head(path, size).decode(ENCODING, "replace").replace("\0", "")


def parse_json(text: str) -> Any:
    return json.loads(text, object_pairs_hook=refuse_repeated_keys)


def read_json(path: Path, max_bytes: int = MAX_FILE_BYTES) -> Any:
    with reading_json(path):
        return parse_json(read_text(path, max_bytes=max_bytes))


def read_records(path: Path, max_bytes: int = MAX_FILE_BYTES) -> Iterator[Any]:
    """The records of a JSON list or of JSON lines, one at a time."""
    with reading_json(path):
        yield from parse_records(read_text(path, max_bytes=max_bytes))


def parse_records(text: str) -> Iterator[Any]:
    """Those of a JSON list, or of JSON lines. A large corpus would take gigabytes all at once."""
    decoder = json.JSONDecoder(object_pairs_hook=refuse_repeated_keys)

    def past_blanks(start: int) -> int:
        blank = BLANK.match(text, start)
        return blank.end() if blank else start

    at = past_blanks(0)
    if not text.startswith("[", at):
        while at < len(text):
            record, end = decoder.raw_decode(text, at)
            yield record
            at = past_blanks(end)
        return
    if text.startswith("]", first := past_blanks(at + 1)):
        at = first
    while not text.startswith("]", at):
        record, end = decoder.raw_decode(text, past_blanks(at + 1))
        yield record
        if not text.startswith((",", "]"), at := past_blanks(end)):
            raise json.JSONDecodeError("Expecting ',' or ']'", text, at)
    if (at := past_blanks(at + 1)) < len(text):
        raise json.JSONDecodeError("Extra data", text, at)


def storable_json(value: Any) -> bytes:
    """JSON can spell half of a surrogate pair, which no file or database takes."""
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def cause_of(error: Exception) -> str:
    return explain(error) if isinstance(error, ValidationError) else str(error)


@contextmanager
def blaming(where: Path | str, end: str = "") -> Iterator[None]:
    """Word a ValueError or a failed validation as `where: cause`."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{where}: {cause_of(error)}{end}") from None


def validated(model: type[ModelT], given: Any, where: Path | str) -> ModelT:
    with blaming(where):
        return model.model_validate(given)


def read_each(
    sources: Iterable[tuple[int, SourceT]], read: Callable[[SourceT], GameT]
) -> dict[int, GameT]:
    """Games by number. One that cannot be read is named, and leaves a gap in the numbers."""
    games, failures = {}, []
    for number, source in sources:
        try:
            games[number] = read(source)
        except InputError as error:
            failures.append(str(error))
    if failures and not games:
        more = len(failures) - MAX_LISTED_PROBLEMS
        raise InputError(
            "\n".join([*failures[:MAX_LISTED_PROBLEMS], *[f"And {more:,} more."] * (more > 0)])
        )
    for failure in failures:
        warn(f"Skipped a game. {failure}")
    return games


def warn(message: str) -> None:
    """Give an InputWarning."""
    warnings.warn(message, InputWarning, stacklevel=2)
