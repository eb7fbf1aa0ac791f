"""The matrix of partners, and each player's contribution."""

from collections.abc import Sequence
from math import inf

from delibtui.output.headings import explained, heading
from delibtui.output.notes import answerer_notes, unit_notes, unread_notes
from delibtui.output.numbers import interval, marked_mean, mean_and_error
from delibtui.output.partners import fixed_partners
from delibtui.output.tables import Aside, TextTable
from delibtui.stats.crossplay import CrossPlay, Pair


def cross_play_tables(tables: Sequence[CrossPlay], *, bare: bool = False) -> list[TextTable]:
    """With `bare`, a matrix holds its means alone."""
    return [t for table in tables for t in (_effects_table(table), _matrix_table(table, bare))]


def _title(table: CrossPlay, subject: str) -> str:
    return f"{table.dataset} {table.label}".strip() + f": {subject}"


def _matrix_table(table: CrossPlay, bare: bool) -> TextTable:
    def cell(pair: Pair) -> str:
        if not (value := table.matrix.get(pair)):
            return "-"
        if bare:
            return marked_mean(value)
        if table.joint:
            return f"{mean_and_error(value)} ({marked_mean(table.joint.matrix[pair])})"
        return f"{marked_mean(value)} {interval(value)}"

    corner = "player \\ partner" if table.is_own else " \\ ".join(table.seats)
    corner = corner if len(table.seats) == 2 else "one seat \\ the rest"
    down, across = list(table.players), list(table.players)
    if table.matrix and fixed_partners(table.played.episodes):
        down = [a for a in down if any(a == pair[0] for pair in table.matrix)]
        across = [b for b in across if any(b == pair[1] for pair in table.matrix)]
    rows = [[a, *(cell((a, b)) for b in across)] for a in down]
    family = table.played.rules
    notes = [f"The row's player's own payoff, and in brackets {heading('score', family)}."]
    notes = notes if table.joint and not bare else []
    notes += unit_notes([table.played])
    notes += answerer_notes([table.played]) + unread_notes([table.played], [table.metric])
    title = _title(table, f"{heading(table.metric, family)} by partner")
    return TextTable(
        title,
        [corner, *across],
        rows,
        notes=notes,
        metrics=explained([table.metric], family),
    )


def _effects_table(table: CrossPlay) -> TextTable:
    rows, partners = [], fixed_partners(table.played.episodes).values()
    for player, c in sorted(table.contributions.items(), key=lambda e: -e[1].mean if e[1] else inf):
        if not c and player in partners:
            continue
        row = [marked_mean(c), interval(c), str(c.n), str(c.games)] if c else ["-"] * 4
        if table.joint:
            joint = table.joint.contributions[player]
            row.append(marked_mean(joint))
        rows.append([player, *row])
    family = table.played.rules
    name = heading(table.metric, family)
    columns = ["player", "effect", "95% interval", "episodes", "games"]
    columns += [f"effect on {heading('score', family)}"] * bool(table.joint)
    note = f"Effect is the change in {name} when this player, not the average one, takes a seat."
    return TextTable(
        _title(table, f"each player's effect on {name}"),
        columns,
        rows,
        notes=[note, Aside("In JSON and CSV an effect is called a contribution.")],
        metrics=explained([table.metric], family),
    )
