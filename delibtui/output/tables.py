"""A titled table of text, and its Markdown, LaTeX and CSV forms."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from textwrap import wrap
from typing import Any, TextIO

from delibtui.engine.escaping import for_csv, for_latex, for_markdown

LATEX_NOTE_CHARS = 60  # a longer line would widen the table
INCOMPLETE, MIXED = "†", "‡"
FOOTNOTES = {
    INCOMPLETE: "Lacks failed or unfinished episodes, so it cannot be set against other means.",
    MIXED: "Mixes episodes played under different reply modes.",
}
MOST_ALIKE = 2


class Aside(str):
    """A note on method or detail, or a column's heading, that a brief answer leaves out."""


class Verdict(str):
    """A note on what its own table's tests found."""


class OnColumn(str):
    """A note that is left out with its column, where a narrow terminal has no room for that."""

    column: str

    @staticmethod
    def headed(column: str, text: str) -> "OnColumn":
        note = OnColumn(text)
        note.column = column
        return note


def gathered(notes: Sequence[str], in_all: str) -> list[str]:
    """Many notes of a kind become asides to one that sums them up."""
    return [in_all, *map(Aside, notes)] if len(notes) > MOST_ALIKE else list(notes)


@dataclass(frozen=True)
class TextTable:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    label_columns: int = 1  # the rest hold numbers
    notes: Sequence[str] = field(default=())
    spare_columns: int = 0  # the last ones, which a narrow terminal may leave out
    legend: Sequence[str] = ()  # explains its own marks, and must be seen with the table
    # By key, the heading and the meaning of each metric that it shows.
    metrics: Mapping[str, tuple[str, str]] = field(default_factory=dict)

    @property
    def footnotes(self) -> list[str]:
        figures = "".join(cell for row in self.rows for cell in row[self.label_columns :])
        return [*self.legend, *footnotes_for(figures)]


def footnotes_for(text: str) -> list[str]:
    return [f"{mark} {note}" for mark, note in FOOTNOTES.items() if mark in text]


def as_markdown(table: TextTable) -> str:
    def row(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rule = ("---" if i < table.label_columns else "---:" for i in range(len(table.columns)))
    lines = [row(map(for_markdown, table.columns)), row(rule)]
    lines += [row(map(for_markdown, cells)) for cells in table.rows]
    notes = map(for_markdown, (*table.footnotes, *table.notes))
    return "\n\n".join([f"**{for_markdown(table.title)}**", "\n".join(lines), *notes])


def as_latex(table: TextTable) -> str:
    """A booktabs `tabular`. A first label that repeats is printed once, over a block of rows."""

    def row(cells: Iterable[str]) -> str:
        return " & ".join(map(for_latex, cells)) + r" \\"

    alignment = "l" * table.label_columns + "r" * (len(table.columns) - table.label_columns)
    lines = [f"% {for_latex(line)}" for line in (table.title, *table.notes)]
    lines += [r"% Needs \usepackage{booktabs}", rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
    lines.append(row(table.columns))
    for _, block in groupby(table.rows, lambda cells: table.label_columns > 1 and cells[0]):
        first, *rest = block
        lines += [r"\midrule", row(first)]
        lines += [row(["", *cells[1:]] if table.label_columns > 1 else cells) for cells in rest]
    lines.append(r"\bottomrule")
    lines += [
        rf"\multicolumn{{{len(table.columns)}}}{{l}}{{\footnotesize {for_latex(line)}}} \\"
        for note in table.footnotes
        for line in wrap(note, LATEX_NOTE_CHARS)
    ]
    return "\n".join([*lines, r"\end{tabular}"])


def write_csv(records: Sequence[Mapping[str, Any]], out: TextIO, first: Sequence[str]) -> None:
    """`first` names the leading columns, which make the header even when there are no records."""
    columns = list(dict.fromkeys([*first, *(key for record in records for key in record)]))
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(for_csv, columns))
    writer.writerows([_cell(record.get(key)) for key in columns] for record in records)


def _cell(value: Any) -> Any:
    return for_csv(json.dumps(value) if isinstance(value, Mapping) else value)
