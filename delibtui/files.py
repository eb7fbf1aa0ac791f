"""Reading the user's files, and telling a text from the name of a file that holds one."""

import re
import tomllib
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from os.path import exists, isdir, isfile
from pathlib import Path
from typing import Any

from delibtui.errors import InputError, InputWarning, user_path

ENCODING = "utf-8-sig"  # UTF-8, with or without the mark that Windows puts first
MAX_FILE_BYTES = 256 * 2**20
MAX_CONFIG_BYTES = 16 * 2**20
MAX_PROMPT_BYTES = 2**20

TEXT, FILE = "text:", "file:"
MARKS = (TEXT, FILE)

# TOML's reader takes time by the square of a dotted key's length.
_DEEP_KEY = re.compile(r"(?:^|[{,])[ \t\[]*+(?:[\w\"'-]++[ \t]*+\.[ \t]*+){100}", re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!?。！？।؟…][\"'”’»)]*$")  # noqa: RUF001
_EXTENSION = re.compile(r"\.[A-Za-z]\w{0,9}$", re.ASCII)
_SLASH = re.compile(r"(?<!\d)[/\\]|[/\\](?!\d)")  # but for one in such as 60/40


@contextmanager
def reading(path: Path, what: str = "") -> Iterator[None]:
    """Word a failure to read. The original error is dropped: it may hold the file's keys."""
    try:
        yield
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        named = f"the {what} {path}" if what else path
        raise InputError(f"Cannot read {named}: {error.strerror}.") from None


@contextmanager
def reading_json(path: Path) -> Iterator[None]:
    """A context that turns a failure to read JSON into an InputError.

    Validate outside it: pydantic's error is a ValueError too, and would be called bad JSON.
    """
    try:
        with reading(path):
            yield
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None


def read_text(path: Path, what: str = "", max_bytes: int = MAX_FILE_BYTES) -> str:
    with reading(path, what):
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path} is over the limit of {max_bytes >> 20} MB.")
        return path.read_text(ENCODING)


def read_toml(path: Path, what: str = "") -> dict[str, Any]:
    return parse_toml(read_text(path, what, MAX_CONFIG_BYTES), path)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        if not _DEEP_KEY.search(text):
            return tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except RecursionError:
        pass
    raise InputError(f"{path} is nested too deeply.")


def read_prompt(path: Path, what: str) -> str:
    if not (text := tidy(read_text(path, what, MAX_PROMPT_BYTES))):
        warnings.warn(f"The {what} {path} is empty, so that text is left out.", InputWarning, 2)
    return text


def tidy(text: str) -> str:
    """So that an editor's habits make no new arm."""
    return "\n".join(line.rstrip() for line in text.strip().splitlines())


@dataclass
class TextFiles:
    """Where the files that a command, config or study names are found."""

    folder: Path = Path()  # what paths are relative to
    texts: Mapping[str, str] = field(default_factory=dict)  # by file name, in place of the disk

    def path(self, name: str) -> Path:
        return self.folder / user_path(name)

    def text(self, name: str, what: str) -> str:
        return tidy(self.texts[name]) if name in self.texts else read_prompt(self.path(name), what)


def reads_as_file(given: str) -> bool:
    """By its form alone, so that a mistyped path is missed and never taken for a text."""
    if given.startswith(MARKS):
        return given.startswith(FILE)
    if len(words := given.split()) == 1 and given.isascii():  # some scripts write no spaces
        return True
    if "\n" in given or _SENTENCE_END.search(given):
        return False
    return bool(_EXTENSION.search(given) or any(map(_SLASH.search, words[:1] + words[-1:])))


def file_named(given: str, files: TextFiles, *, template: bool = False) -> str | None:
    """None for a text. A template is a file unless it is marked."""
    given = given.strip()
    if given.startswith(TEXT):
        return None
    is_there = given in files.texts or isfile(files.folder / given)  # noqa: PTH113
    folder, slash, _ = given.partition("/")
    if folder and slash:
        is_there |= isdir(files.folder / folder)  # noqa: PTH112
    return given.removeprefix(FILE) if template or is_there or reads_as_file(given) else None


def path_named(given: str, files: TextFiles, *, template: bool = False) -> Path | None:
    """What would be read from the disk."""
    name = file_named(given, files, template=template)
    return None if name is None or name in files.texts else files.path(name)


def read_given(given: str, files: TextFiles, *, template: bool = False) -> tuple[str, str]:
    """A name for it, and the text."""
    given, what = given.strip(), "template" if template else "file of instructions"
    if (name := file_named(given, files, template=template)) is None:
        if not (given.startswith(TEXT) or "\n" in given or _SENTENCE_END.search(given)):
            warnings.warn(
                f"No file is called {given!r}, so those words are the instructions. Start the "
                f"value with {TEXT} or {FILE} to say which you mean.",
                InputWarning,
                stacklevel=2,
            )
        return "text", tidy(given.removeprefix(TEXT))
    if name not in files.texts and not exists(path := files.path(name)):  # noqa: PTH110
        words = "" if given.startswith(FILE) else f" To give the words themselves, write {TEXT}..."
        raise InputError(f"Cannot read the {what} {path}: No such file.{words}")
    return Path(name).name, files.text(name, what)
