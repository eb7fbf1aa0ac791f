"""The matrix of partners, and each player's contribution."""

from collections.abc import Sequence
from math import inf

from delibtui.output.notes import answerer_notes, unit_notes, unread_notes
from delibtui.output.numbers import interval, marked_mean, mean_and_error
from delibtui.output.tables import TextTable
from delibtui.stats.crossplay import CrossPlay, Pair


def cross_play_tables(tables: Sequence[CrossPlay]) -> list[TextTable]:
    return [make(table) for table in tables for make in (_matrix_table, _contributions_table)]


def _title(table: CrossPlay, subject: str) -> str:
    return f"{table.dataset} {table.label}".strip() + f": {subject}"


def _matrix_table(table: CrossPlay) -> TextTable:
    def cell(pair: Pair) -> str:
        if not (value := table.matrix.get(pair)):
            return "-"
        if table.joint:
            return f"{mean_and_error(value)} ({marked_mean(table.joint.matrix[pair])})"
        return f"{marked_mean(value)} {interval(value)}"

    corner = "player \\ partner" if table.is_own else " \\ ".join(table.seats)
    corner = corner if len(table.seats) == 2 else "one seat \\ the rest"
    rows = [[a, *(cell((a, b)) for b in table.players)] for a in table.players]
    notes = ["The row's player's own payoff, and in brackets the table's joint score."]
    notes = notes if table.joint else []
    notes += unit_notes([table.played])
    notes += answerer_notes([table.played]) + unread_notes([table.played], [table.metric])
    title = _title(table, f"{table.metric} by partner")
    return TextTable(title, [corner, *table.players], rows, notes=notes)


def _contributions_table(table: CrossPlay) -> TextTable:
    rows = []
    for player, c in sorted(table.contributions.items(), key=lambda e: -e[1].mean if e[1] else inf):
        row = [str(c.n), str(c.games), marked_mean(c), interval(c)] if c else ["-"] * 4
        if table.joint:
            joint = table.joint.contributions[player]
            row.append(marked_mean(joint))
        rows.append([player, *row])
    columns = ["player", "n", "games", "contribution", "95% interval"]
    columns += ["to joint score"] * bool(table.joint)
    changed = f"a seat's own {table.metric}" if table.is_own else table.metric
    note = f"The change in {changed} when this player, not the average one, takes the seat."
    return TextTable(_title(table, "contributions"), columns, rows, notes=[note])
