"""Tables with less to read: no note twice, no asides, and no more rows than there is room for."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from delibtui.output.tables import Aside, TextTable, Verdict


def said_once(tables: Iterable[TextTable]) -> Iterator[TextTable]:
    """A verdict, or a note on one row, speaks of its own table alone, so it may come again."""
    said: set[str] = set()
    for table in tables:
        of_a_row = tuple(f"{row[0]}: " for row in table.rows)
        notes = [
            note
            for note in dict.fromkeys(table.notes)
            if note not in said or isinstance(note, Verdict) or note.startswith(of_a_row)
        ]
        said.update(notes)
        yield replace(table, notes=notes)


def without_asides(table: TextTable) -> TextTable:
    kept = [i for i, name in enumerate(table.columns) if not isinstance(name, Aside)]
    columns, *rows = ([row[i] for i in kept] for row in (table.columns, *table.rows))
    notes = [note for note in table.notes if not isinstance(note, Aside)]
    return replace(table, columns=columns, rows=rows, notes=notes)


def cut(table: TextTable, most: int) -> TextTable:
    """Saying so takes a line, so one row too many is left in."""
    if len(table.rows) <= most + 1:
        return table
    note = f"{len(table.rows) - most} of {len(table.rows)} rows are not shown; add --all."
    return replace(table, rows=table.rows[:most], legend=[note, *table.legend])
