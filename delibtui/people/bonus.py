"""What a participant is paid for one game."""

import ast
import math
from collections.abc import Callable, Mapping

from simpleeval import SimpleEval

from delibtui.engine.events import Metrics
from delibtui.errors import suggest
from delibtui.people.procedure import Procedure

FUNCTIONS = {function.__name__: function for function in (min, max, abs, round)}
MAX_FORMULA_CHARS = 1000


class NoBonus(ValueError):
    """The formula gives no amount."""


def own_figures(metrics: Metrics, seat: str) -> dict[str, float]:
    """`NAME_SEAT` is plain `NAME` to that seat. A moderator's payoff is the table's score."""
    ending = f"_{seat}"
    own = {name.removesuffix(ending): v for name, v in metrics.items() if name.endswith(ending)}
    return {**metrics, "payoff": metrics["score"], **own}


def bonus_for(procedure: Procedure, figures: Mapping[str, float]) -> float:
    def look_up(name: ast.Name) -> float:
        if name.id not in figures:
            raise NoBonus(f"the game has no figure {name.id!r}. {suggest(name.id, figures)}")
        return figures[name.id]

    return _amount(procedure.bonus, look_up)


def unfinished_bonus(procedure: Procedure) -> float:
    """For a game that is lost through no fault of theirs."""
    if procedure.unfinished_bonus is not None:
        return procedure.unfinished_bonus
    return _amount(procedure.bonus, lambda name: 0)


def _amount(formula: str | float | None, look_up: Callable[[ast.Name], float]) -> float:
    """In whole cents, and never below 0."""
    if len(source := str(formula or 0)) > MAX_FORMULA_CHARS:
        raise NoBonus(f"it is over the limit of {MAX_FORMULA_CHARS:,} characters")
    try:
        tree = ast.parse(source.strip(), mode="eval").body
        amount = SimpleEval(functions=FUNCTIONS, names=look_up).eval(source, tree)
        if not math.isfinite(amount):
            raise OverflowError("it is too large")
    except NoBonus:
        raise
    except Exception as error:  # a formula can fail in any way that arithmetic can
        raise NoBonus(
            f"it gives no number ({error}). Write one such as 0.50 + 2 * payoff, with a point "
            f"for decimals, no currency sign, and no functions but {', '.join(FUNCTIONS)}"
        ) from None
    return round(max(float(amount), 0), 2)
