"""Options that several commands take."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from delibtui.errors import InputError

MODE_HELP = "Who knows what: deliberate (the default), central or full-obs."
TOOLS_HELP = "Give players the game's tools, such as a solver. On by default."

Db = Annotated[
    Path | None,
    typer.Option("--db", help="The database.", show_default="$DELIB_DB or runs.db"),
]
ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", help="The config file.", show_default="$DELIB_CONFIG or config.toml"),
]
Everything = Annotated[
    bool, typer.Option("--all", help="Print every table, row and note, not just one screen.")
]
Trust = Annotated[
    bool, typer.Option("--trust", help="Let a study run its code and use the keys that it names.")
]
KeepGoing = Annotated[
    bool,
    typer.Option("--keep-going", help="Go on when a model's first dozen replies are unusable."),
]
Judges = Annotated[
    list[str] | None,
    typer.Option("--judge", metavar="NAME", help="Whose labels to use, if a rubric has several."),
]
Reveal = Annotated[
    bool,
    typer.Option("--reveal", help="Include the secrets of a game that a person is still playing."),
]
BudgetUsd = Annotated[
    float | None, typer.Option(min=0, help="Stop once the run has cost this much in all.")
]
BudgetTokens = Annotated[
    int | None, typer.Option(min=0, help="Stop once the run has used this many tokens in all.")
]
Code = Annotated[
    list[Path] | None,
    typer.Option(
        "--code", metavar="FILE.py", help="Let a stored run's game or players in this file run."
    ),
]
GameCode = Annotated[
    list[Path] | None,
    typer.Option("--code", metavar="FILE.py", help="Let the game in this file run."),
]
Seats = Annotated[
    list[str] | None,
    typer.Option("--seat", metavar="SEAT=PLAYER", help="Put this player in this seat."),
]
Sets = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=A,B",
        help="Change a setting, or compare its values. `delib data show DATASET` lists them.",
    ),
]
ImportOptions = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="An importer's option; see docs/reference/datasets.md."
    ),
]


def pairs(flag: str, given: Iterable[str] | None, form: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for item in given or ():
        key, equals, value = (part.strip() for part in item.partition("="))
        if not (key and equals and value):
            raise InputError(f"{flag} takes {form}, not {item!r}.")
        if found.setdefault(key, value) != value:
            raise InputError(f"{flag} gives {key} twice, as {found[key]} and as {value}.")
    return found


def axes(given: Iterable[str] | None, *shorthands: tuple[str, object]) -> dict[str, list[str]]:
    """The `--set` axes, joined by the flags that stand for a setting, where they were given."""
    settings = {
        _setting_name(key): _values(_setting_name(key), values)
        for key, values in pairs("--set", given, "KEY=VALUE or KEY=A,B").items()
    }
    for key, value in shorthands:
        if value is not None:
            values = str(value).lower().split(",")
            if settings.setdefault(key, values) != values:
                raise InputError(f"Two flags set {key}. For an axis, write --set {key}=A,B alone.")
    return settings


def _values(key: str, given: str) -> list[str]:
    """Commas part them, but what starts with `text:` or `file:` runs on to the next that does."""
    from delibtui.engine.settings import OFF
    from delibtui.files import FILE, MARKS, TEXT, reads_as_file

    parts = re.split(rf",\s*(?={TEXT}|{FILE})", given)
    head = "" if given.startswith(MARKS) else parts.pop(0)
    plain = [] if given.startswith(MARKS) else [value.strip() for value in head.split(",")]
    if not all(plain):
        raise InputError(
            f"--set {key} has an empty value in {given!r}. Remove the stray comma or, if the value "
            "came from a shell variable, set that."
        )
    name, unclear = key.partition(".")[0], []
    if len(plain) > 1:
        # Words with a comma and a space among them may be one sentence.
        is_prose = ", " in head and any(" " in v and not reads_as_file(v) for v in plain)
        has_text = name == "instructions" and not all(reads_as_file(v) for v in plain)
        unclear = plain if is_prose or has_text else []
    for part in parts:
        words, comma, last = part.rpartition(",")
        if comma and re.fullmatch(rf"{'|'.join(filter(None, OFF))}|\S+\.(?:txt|md)", last):
            unclear = [words, last]
    if unclear:
        split = " and ".join(map(repr, unclear))
        raise InputError(
            f"--set {key} could be one value, or these {len(unclear)}: {split}. For one, write "
            f"{key}={TEXT}WORDS or {key}={FILE}PATH. For several, put the plain ones first and "
            f"mark each of the others, as in {key}=default,{TEXT}ONE,{TEXT}TWO."
        )
    return [*plain, *(part.strip() for part in parts)]


def _setting_name(key: str) -> str:
    """What follows a dot is a name, such as a seat's, and stays as it was typed."""
    setting, dot, member = key.partition(".")
    return setting.lower().replace("-", "_") + dot + member
