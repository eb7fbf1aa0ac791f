"""Writing to the terminal: data to stdout, messages to stderr, and all text as text."""

import json
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from io import StringIO
from typing import Any

from rich.console import Console
from rich.text import Text

from delibtui.cli.tables import TerminalTable
from delibtui.engine.escaping import for_terminal, one_line
from delibtui.output.brevity import cut
from delibtui.output.tables import OnColumn, TextTable, as_latex, as_markdown

SCREEN_LINES, FEWEST_ROWS = 25, 5
PIPED_WIDTH = 400
PIPED_FIGURES_WIDTH = 90  # in a pipe no label is folded, so that grep finds a whole row


@cache
def messages() -> Console:
    return Console(stderr=True, markup=False, emoji=False, highlight=False)


def data_console() -> Console:
    width = None if _has_width() else PIPED_WIDTH
    return Console(markup=False, emoji=False, highlight=False, width=width)


def _has_width() -> bool:
    return sys.stdout.isatty() or os.environ.get("COLUMNS", "").isdecimal()


def say(message: str, style: str = "") -> None:
    messages().print(Text(for_terminal(message), style), soft_wrap=True)


def warn(message: str) -> None:
    say(message, "yellow")


def print_json(value: Any, indent: int | None = None) -> None:
    print(json.dumps(value, indent=indent, allow_nan=False))


def print_tables(tables: Sequence[TextTable], form: str = "table") -> None:
    """Whole, however long they are."""
    if form != "table":
        print("\n\n".join(map(as_markdown if form == "md" else as_latex, tables)))
        return
    console = data_console()
    for table in tables:
        _print_table(replace(table, spare_columns=0), console)


def print_briefly(
    tables: Sequence[TextTable], warnings: Sequence[str] = (), *, every_table: bool = False
) -> None:
    """In one screen. Spare columns give way first, then rows, and then all but two tables."""
    console = data_console()
    room = max(SCREEN_LINES, console.height - 4 if console.is_terminal else 0)
    tries = [(len(tables), rows) for rows in range(room, FEWEST_ROWS - 1, -1)]
    tries += [] if every_table else [(n, FEWEST_ROWS) for n in range(min(len(tables), room), 1, -1)]
    for count, rows in tries:
        shown = [cut(table, rows) for table in tables[:count]]
        if _fits(shown, console.width, room):
            break
    for table in shown:
        _print_table(table, console)
    if count < len(tables):
        console.print(f"{len(tables) - count} of {len(tables)} tables are not shown; add --all.")
    for warning in warnings:
        console.print(Text(one_line(warning), "yellow"))


def _fits(tables: Sequence[TextTable], width: int, room: int) -> bool:
    if sum(len(table.rows) for table in tables) > room:
        return False
    trial = Console(file=(text := StringIO()), markup=False, emoji=False, width=width)
    for table in tables:
        _print_table(table, trial)
    return text.getvalue().count("\n") <= room


def _print_table(table: TextTable, console: Console) -> None:
    console.print(Text(one_line(table.title), "bold"))
    layout = TerminalTable(table, console)
    first_spare = len(table.columns) - table.spare_columns
    left_out: set[str] = set()
    for columns in layout.column_groups(console.width if _has_width() else PIPED_FIGURES_WIDTH):
        if columns[table.label_columns :][:1] < [first_spare]:
            layout.print(columns)
        else:
            left_out.update(table.columns[index] for index in columns)
    for note in (*table.footnotes, *table.notes):
        if isinstance(note, OnColumn) and note.column in left_out:
            continue
        console.print(Text(one_line(note), "yellow" if note.startswith("Warning") else "dim"))
    console.print()
