"""For an export of moves: the game's own values at each move, and what its round then brought."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from delibtui import kit
from delibtui.families.stages.names import POINTS
from delibtui.families.stages.rules import PAY, RESULT, ROUND, VALUE
from delibtui.families.stages.state import Setup
from delibtui.families.stages.values import tidy

Values = dict[str, Any]
TurnAndSeat = tuple[int, str]


def move_values(
    setup: Setup, events: Sequence[kit.Event], asks: Mapping[TurnAndSeat, kit.Ask]
) -> dict[TurnAndSeat, Values]:
    """A value may change within a round, so `value` is as at the move and `after` is set later."""
    pays = any(step.kind == "pay" for _, step in setup.game.rules.placed)
    # By seat, with the table's under None.
    standing = defaultdict[str | None, Values](lambda: {POINTS: 0} if pays else {})
    standing[None] = dict(setup.game.row)
    paid = defaultdict[tuple[int, str], float](int)
    later = defaultdict[int, list[tuple[str, Values]]](list)  # by round, for each move so far
    moves: list[tuple[TurnAndSeat, int, Values, Values]] = []
    reached: float = 0  # the rounds before this one are over
    for event in events:
        if event.origin == "player":
            key = event.turn, str(event.seat)
            if event.kind in (kit.MOVE, kit.FORFEIT) and key in asks and ROUND in asks[key].data:
                number, after = asks[key].data[ROUND], Values()
                moves.append((key, number, standing[None] | standing[event.seat], after))
                later[number].append((key[1], after))
                reached = max(reached, number)
        elif event.kind in (VALUE, PAY):
            number, owner = event.data[ROUND], event.data["of"]
            if event.kind == PAY:
                paid[number, owner] += event.data["gain"]
                values = {POINTS: tidy(standing[owner][POINTS] + event.data["gain"])}
            else:
                values = event.data["values"]
            standing[owner] |= values
            for seat, after in later[number]:
                after |= values if owner in (None, seat) else {}
            reached = max(reached, number)
        elif event.kind == RESULT and event.data["metrics"] is not None:
            reached = float("inf")
    rows: dict[TurnAndSeat, Values] = {}
    for key, number, value, after in moves:
        rows[key] = {"value": value}
        if number < reached:  # half a round's pay would read as the whole
            pay = tidy(paid[number, key[1]]) if pays else None
            rows[key] |= {"after": after, "round_pay": pay}
    return rows
