"""A table as lines that fit a terminal. Rich's tables are too slow for a large run's episodes."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from delibtui.engine.escaping import one_line
from delibtui.output.tables import TextTable

GAP = 2


class TerminalTable:
    def __init__(self, table: TextTable, console: Console) -> None:
        clean = cache(one_line)
        self._table, self._console = table, console
        self._rows = [list(map(clean, row)) for row in (table.columns, *table.rows)]
        self._widths = [max(map(cell_len, set(cells))) for cells in zip(*self._rows, strict=True)]
        if sum(self._widths) + GAP * (len(self._widths) - 1) > console.width:
            for index in range(table.label_columns, len(self._widths)):
                figures = (cell_len(row[index]) for row in self._rows[1:])
                self._widths[index] = max([_on_two_lines(self._rows[0][index]), *figures])
        self._lines_of = cache(self._padded)

    def column_groups(self, width: int) -> list[list[int]]:
        """A table too wide for the terminal goes on underneath, so that no figure is cut."""
        table, widths = self._table, [own + GAP for own in self._widths]
        labels = list(range(table.label_columns))
        room = width + GAP - min(sum(widths[: table.label_columns]), width // 3)
        if len(labels) == 1 and not table.spare_columns and sum(widths[1:]) > room:
            # Rather than leave a column over, break the labels between their words.
            words = (word for row in self._rows for word in row[0].split())
            tight = width - max(map(cell_len, words), default=0)
            room = tight if sum(widths[1:]) <= tight else room
        groups, used = [labels.copy()], 0
        for index in range(table.label_columns, len(widths)):
            if used and used + widths[index] > room:
                groups.append(labels.copy())
                used = 0
            groups[-1].append(index)
            used += widths[index]
        return groups

    def print(self, columns: Sequence[int]) -> None:
        widths = self._fitted(columns)
        heading, *body = (
            [self._lines_of(row[index], index, width) for index, width in widths.items()]
            for row in self._rows
        )
        height = max(map(len, heading))
        heading = [[" " * cell_len(cell[0])] * (height - len(cell)) + cell for cell in heading]
        self._console.print(Text("\n".join(_joined(heading)), "bold"), soft_wrap=True)
        rule = "─" * (sum(widths.values()) + GAP * (len(widths) - 1))
        lines = [rule, *(line for row in body for line in _joined(row))]
        print("\n".join(lines), file=self._console.file)

    def _fitted(self, columns: Sequence[int]) -> dict[int, int]:
        """The widest labels give way until the table fits. Figures never do."""
        widths = {index: self._widths[index] for index in columns}
        labels = range(self._table.label_columns)
        over = sum(widths.values()) + GAP * (len(columns) - 1) - self._console.width
        for _ in range(over if labels else 0):
            widest = max(labels, key=widths.__getitem__)
            widths[widest] = max(widths[widest] - 1, min(widths[widest], 2))
        return widths

    def _padded(self, cell: str, index: int, width: int) -> list[str]:
        lines = [cell]
        if cell_len(cell) > width:
            wrapped = Text(cell).wrap(self._console, width, overflow="fold")
            lines = [line.plain.rstrip() for line in wrapped]
        if index >= self._table.label_columns:
            return [" " * (width - cell_len(line)) + line for line in lines]
        return [line + " " * (width - cell_len(line)) for line in lines]


def _on_two_lines(heading: str) -> int:
    """The least width that holds it."""
    words = heading.split(" ")
    halves = ((words[:at], words[at:]) for at in range(len(words)))
    return min(max(cell_len(" ".join(half)) for half in both) for both in halves)


def _joined(cells: Sequence[Sequence[str]]) -> Iterator[str]:
    """One row, whose cells may have several lines each."""
    for parts in zip_longest(*cells):
        filled = (
            " " * cell_len(cell[0]) if part is None else part
            for part, cell in zip(parts, cells, strict=True)
        )
        yield (" " * GAP).join(filled).rstrip()
