"""From a file in this family's own form to its games, with any rows that lie beside it."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from delibtui import kit
from delibtui.families.stages.form import Rules
from delibtui.families.stages.headings import read_headings
from delibtui.families.stages.limits import MAX_DATASET_CHARS, MAX_GAMES, MAX_NAMES, MAX_ROWS_BYTES
from delibtui.families.stages.names import has_draws, names_from_rows, require_sound_names
from delibtui.families.stages.values import read

BESIDE_RULES = ("games", "headings")
DELIMITERS = ",;\t"
MAX_TITLE_ROWS = 20
DECIMAL_COMMA = re.compile(r"[-+]?(0|[1-9][0-9]*),[0-9]+")
THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}((,[0-9]{3})+(\.[0-9]+)?|(\.[0-9]{3})+(,[0-9]+)?)")
TOTALS = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
Row = dict[str, Any]


def games_of_file(tables: Mapping[str, Any], path: Path) -> list[dict[str, Any]]:
    games = tables.get("games", 1)
    known = [*Rules.model_fields, *BESIDE_RULES]
    for key in (key for key in tables if key not in known):
        raise kit.InputError(f"{path}: unknown key {key!r}. {kit.suggest(key, known)}")
    try:
        rules = Rules.model_validate({k: tables[k] for k in tables if k not in BESIDE_RULES})
        headings = read_headings(tables.get("headings", {}), rules)
        if type(games) is int and 1 <= games <= MAX_GAMES:
            rows: list[Row] = [{}] * games
        elif isinstance(games, str):
            rows = _read_rows(_beside(path, games), names_from_rows(rules))
        else:
            raise ValueError(f"games is a number from 1 to {MAX_GAMES:,}, or a CSV file's name")
        if len(rows) * rules.chars > MAX_DATASET_CHARS:
            raise ValueError(f"{len(rows):,} games of rules this long are too many. Split them.")
        require_sound_names(rules, list(rows[0]))
    except ValidationError as error:
        raise kit.InputError(f"{path}: {_counted_from_one(kit.explain(error))}") from None
    except ValueError as error:
        raise kit.InputError(f"{path}: {error}") from None
    # With nothing to draw they are one game, and statistics must not count its copies as many.
    differ = not rows[0] and has_draws(rules)
    return [
        {"rules": rules, "row": row, "variant": n * differ, "headings": headings}
        for n, row in enumerate(rows)
    ]


def _counted_from_one(problems: str) -> str:
    words = {"steps": "step", "setup": "setup step"}
    return re.sub(
        r"\b(steps|setup)\.(\d+)(\.?)",
        lambda found: f"{words[found[1]]} {int(found[2]) + 1}{found[3] and ', '}",
        problems,
    )


def _beside(path: Path, name: str) -> Path:
    folder = path.parent.resolve()
    file = (folder / name).resolve()
    if not file.is_relative_to(folder) or any(p[0] == "." for p in file.relative_to(folder).parts):
        raise ValueError(
            f"games = {name!r} is hidden or outside this file's folder. Copy it there."
        )
    if file.suffix.lower() not in (".csv", ".tsv", ".jsonl", ".ndjson"):
        raise ValueError(f"games = {name!r} must be a .csv, .tsv or .jsonl file.")
    if not file.is_file():
        raise ValueError(f"games = {name!r}, but there is no such file in {folder}.")
    return file


def _read_rows(file: Path, wanted: Sequence[str]) -> list[Row]:
    text = kit.importing.read_text(file, max_bytes=MAX_ROWS_BYTES)
    reader = _csv_rows if file.suffix.lower() in (".csv", ".tsv") else _json_rows
    try:
        rows = reader(text, wanted)
        if not 1 <= len(rows) <= MAX_GAMES:
            raise ValueError(f"it must have 1 to {MAX_GAMES:,} rows, and has {len(rows):,}.")
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{file.name}: {error}") from None
    return rows


def _key(heading: str) -> str:
    return kit.fold(re.sub(r"\W+", " ", heading))


def _columns(headings: Sequence[str], wanted: Sequence[str]) -> dict[str, int]:
    """Where each name is. `Right answer` is right_answer, and a column of no use is left out."""
    places = {}
    for name in wanted:
        found = [n for n, heading in enumerate(headings) if heading.strip() == name]
        found = found or [n for n, heading in enumerate(headings) if _key(heading) == _key(name)]
        if found[1:]:
            raise ValueError(f"two columns are called {name!r}.")
        if found:
            places[name] = found[0]
    return places


def _require_columns(headings: Sequence[str], wanted: Sequence[str]) -> dict[str, int]:
    places = _columns(headings, wanted)
    if not wanted:
        raise ValueError("no formula or text uses any of its columns.")
    for name in wanted:
        if name not in places:
            raise ValueError(
                f"the game uses the name {name!r}, which is no constant, value or column. "
                + kit.suggest(name, [heading.strip()[:40] for heading in headings[:MAX_NAMES]])
            )
    return places


def _records(text: str, delimiter: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise ValueError(
            f"line {reader.line_num} has a stray or unclosed quote ({error})."
        ) from None


def _csv_rows(text: str, wanted: Sequence[str]) -> list[Row]:
    """The header is the early row with most of the names, which also settles the delimiter."""
    early = [
        (len(_columns(cells[:1000], wanted)), -line, len(cells), delimiter)
        for delimiter in DELIMITERS
        for line, cells in islice(_records(text[:100_000], delimiter, False), MAX_TITLE_ROWS)
    ]
    if not early:
        return []
    _, above, _, delimiter = max(early)
    (_, headings), *records = (r for r in _records(text, delimiter) if r[0] >= -above)
    places = _require_columns(headings, wanted)
    for line, cells in records:
        if any(cells[len(headings) :]) or len(cells) <= max(places.values()):
            raise ValueError(
                f"line {line} has {len(cells)} cells, and the header has {len(headings)}. "
                f"Put quotes round a cell that holds {delimiter!r}, and remove what is no game."
            )
    has_totals = _ends_in_totals(records, places)
    if has_totals:
        kit.warn(f"Line {records[-1][0]} of the games is a row of totals, so it is left out.")
    _warn_of_odd_ends(records[: len(records) - has_totals], places)
    has_semicolons = delimiter == ";" and len(headings) > 1
    columns = {
        name: _typed(
            name, [cells[place] for _, cells in records if cells != headings], has_semicolons
        )
        for name, place in places.items()
    }
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return rows[: len(rows) - has_totals]


def _ends_in_totals(records: Sequence[tuple[int, list[str]]], places: Mapping[str, int]) -> bool:
    """Only if the last row says so, and also lacks something that every game has."""
    if len(records) < 3:
        return False
    *games, last = (cells for _, cells in records)
    lacks = any(not last[n] and all(cells[n] for cells in games) for n in places.values())
    return lacks and bool(TOTALS.fullmatch(next(filter(None, last))))


def _warn_of_odd_ends(records: Sequence[tuple[int, list[str]]], places: Mapping[str, int]) -> None:
    """A row of units or of totals would be played as a game."""
    for name, place in places.items() if len(records) > 3 else ():
        blank = [line for line, cells in records if not cells[place]]
        if blank and set(blank) <= {records[0][0], records[-1][0]}:
            kit.warn(f"Line {blank[0]} of the games has no {name}. If it is no game, remove it.")
            return


def _typed(name: str, cells: list[str], has_semicolons: bool) -> list[Any]:
    """A column is of numbers, or of truth values, only if all of it that is filled in is.

    Spreadsheets part cells with semicolons where the comma is decimal, and 1.250 may be 1250.
    """
    values = [read(cell) for cell in cells]
    words = [value for value in values if value and isinstance(value, str)]
    if not all(DECIMAL_COMMA.fullmatch(word) or THOUSANDS.fullmatch(word) for word in words):
        return cells
    marked = [cell for cell in cells if "," in cell or "." in cell]
    is_unclear = bool(marked) and all(map(THOUSANDS.fullmatch, marked))
    if not words and not (has_semicolons and is_unclear):
        return values
    if not has_semicolons or is_unclear or not all(map(DECIMAL_COMMA.fullmatch, marked)):
        raise ValueError(
            f"the column {name!r} has numbers that can be read two ways, such as "
            f"{(words or marked)[0][:40]}. Save it with commas between cells, decimal points, and "
            "nothing between the thousands."
        )
    return [read(cell.replace(",", ".")) for cell in cells]


def _json_rows(text: str, wanted: Sequence[str]) -> list[Row]:
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                record = kit.importing.parse_json(line)
                if not isinstance(record, dict):
                    raise ValueError("each line must be one JSON object.")
                values, places = list(record.values()), _require_columns(list(record), wanted)
            except (ValueError, RecursionError) as error:
                raise ValueError(f"line {number}: {error}") from None
            rows.append({name: values[place] for name, place in places.items()})
    return rows
