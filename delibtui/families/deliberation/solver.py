"""The best plan for a packing problem: our own search for small ones, HiGHS for the rest."""

import math
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from delibtui.families.deliberation.packing import TOLERANCE, Option, Packing, Plan, Resource

MAX_SEARCH_ITEMS = 40
MAX_SEARCH_NODES = 10_000  # about as long as HiGHS takes on a small problem
# Nodes rather than seconds, so that a plan does not depend on the speed of the machine.
MAX_HIGHS_NODES = 1_000
MAX_HIGHS_RUNS = 10
CONSTRAINT_DIGITS = 5

UNITS_PER_AMOUNT = 1e9  # the search counts in whole billionths, far finer than TOLERANCE


class Solution(NamedTuple):
    plan: Plan
    proven: bool  # False when a limit was reached, so that a better plan may exist


def solve(packing: Packing) -> Plan:
    """A plan that fits, in the order in which the options are listed. Safe across threads.

    It is of the greatest value unless the problem outlasts the limits, which `optimise` reports.
    """
    figures = id(packing.needs), tuple(packing.values.items()), tuple(packing.stock.items())
    return _remembered(_Problem(figures, packing))


@dataclass(frozen=True)
class _Problem:
    """Holding the packing keeps its `needs` alive, so their id stays theirs while it is cached."""

    figures: tuple[object, ...]
    packing: Packing = field(compare=False)


@lru_cache(maxsize=512)  # a seat's belief seldom changes once it has heard everyone
def _remembered(problem: _Problem) -> Plan:
    return optimise(problem.packing).plan


def optimise(packing: Packing) -> Solution:
    options = useful_options(packing)
    plan = search(packing, options)
    if plan is not None and packing.fits(plan):
        return Solution(plan, proven=True)
    return solve_with_pulp(packing, options)


def useful_options(packing: Packing) -> list[Option]:
    useful = []
    for option, needs in packing.needs.items():
        if packing.values[option] > 0:
            for resource, amount in needs.items():
                if amount - packing.stock.get(resource, 0) > TOLERANCE:
                    break
            else:
                useful.append(option)
    return useful


def search(packing: Packing, options: list[Option]) -> Plan | None:
    """Exact branch and bound over options that fit alone, or None if the problem is too large."""
    if len({option.item for option in options}) > MAX_SEARCH_ITEMS:
        return None
    stock, guards, needs = pack_amounts(packing, options)
    by_item: dict[str, list[tuple[float, int, int]]] = {}
    for index in sorted(range(len(options)), key=lambda i: -packing.values[options[i]]):
        option = options[index]
        by_item.setdefault(option.item, []).append(
            (packing.values[option], needs[index], 1 << index)
        )
    items = list(by_item.values())
    # ceilings[i] bounds what the items from i on can add. Working from the last item back makes
    # each one an exact optimum rather than a sum of values (Russian doll search).
    ceilings = [0.0] * (len(items) + 1)
    best_worth, best_picks, nodes = 0.0, 0, 0

    def extend(start: int, left: int, worth: float, picks: int) -> None:
        nonlocal best_worth, best_picks, nodes
        nodes += 1
        if worth > best_worth:
            best_worth, best_picks = worth, picks
        for position in range(start, len(items)):
            if worth + ceilings[position] <= best_worth or nodes > MAX_SEARCH_NODES:
                return
            hope = worth + ceilings[position + 1]
            for value, need, pick in items[position]:
                if hope + value <= best_worth:
                    break
                if (rest := left - need) & guards == guards:
                    extend(position + 1, rest, worth + value, picks | pick)

    for first in reversed(range(len(items))):
        for value, need, pick in items[first]:
            extend(first + 1, stock - need, value, pick)
        ceilings[first] = best_worth
    if nodes > MAX_SEARCH_NODES:
        return None
    return tuple(option for index, option in enumerate(options) if best_picks >> index & 1)


def pack_amounts(packing: Packing, options: list[Option]) -> tuple[int, int, list[int]]:
    """The stock, its guard bits and each option's needs, with all resources in one integer.

    Each resource has a field of bits under a guard bit, which an overdraft borrows. So one
    subtraction and one mask test a whole option.
    """
    offsets: dict[Resource, int] = {}
    stock = guards = 0
    needs = []
    for option in options:
        need = 0
        for resource, amount in packing.needs[option].items():
            if (offset := offsets.get(resource)) is None:
                offset = offsets[resource] = guards.bit_length()
                units = round((packing.stock.get(resource, 0) + TOLERANCE) * UNITS_PER_AMOUNT)
                stock |= units << offset
                guards |= 2 << (offset + units.bit_length())
            need |= int(amount * UNITS_PER_AMOUNT) << offset
        needs.append(need)
    return stock | guards, guards, needs


def solve_with_pulp(packing: Packing, options: list[Option]) -> Solution:
    """The best plan from at least one option, each of which fits alone."""
    import pulp  # slow to import, and small games never need it

    program = pulp.LpProblem("plan", pulp.LpMaximize)
    picks = {o: program.add_variable(f"x{i:05}", cat="Binary") for i, o in enumerate(options)}
    # HiGHS's tolerances are absolute, so the values are scaled to suit it.
    top_value = max(packing.values[option] for option in options)
    program += pulp.lpSum(packing.values[o] / top_value * 1000 * x for o, x in picks.items())
    rivals: dict[str, list[Any]] = defaultdict(list)
    for option, pick in picks.items():
        rivals[option.item].append(pick)
    for terms in rivals.values():
        program += pulp.lpSum(terms) <= 1
    for resource in packing.shortfall(options):
        weights, limit = coarsen(packing, users(packing, options, resource), resource)
        program += pulp.lpSum(weight * picks[o] for o, weight in weights.items()) <= limit

    highs = pulp.HiGHS(msg=False, gapRel=0, threads=1, mip_max_nodes=MAX_HIGHS_NODES)
    plan: Plan = ()
    for _ in range(MAX_HIGHS_RUNS):
        # At the node limit PuLP 3 stores the plan, then fails to look up the status.
        with suppress(KeyError):
            program.solve(highs)
        plan = tuple(option for option, pick in picks.items() if (pick.value() or 0) > 0.5)
        if not (lacking := packing.shortfall(plan)):
            return Solution(plan, proven=program.solverModel.getModelStatus().name == "kOptimal")
        # The coarse constraints let a slight overdraft through: forbid that combination.
        for resource in lacking:
            culprits = users(packing, plan, resource)
            program += pulp.lpSum(picks[option] for option in culprits) <= len(culprits) - 1
    return Solution(packing.keep_while_fitting(plan), proven=False)


def coarsen(
    packing: Packing, options: list[Option], resource: Resource
) -> tuple[dict[Option, int], int]:
    """A resource's constraint in small whole numbers, which every plan that fits still meets.

    Given sums within its own tolerance of the limit, HiGHS can discard plans that do fit.
    """
    limit = packing.stock.get(resource, 0) + TOLERANCE
    scale = 10.0 ** (CONSTRAINT_DIGITS - math.ceil(math.log10(limit)))
    # The nudges keep a product such as 28.999999999999996 from rounding down.
    weights = {option: int(packing.needs[option][resource] * scale + 1e-9) for option in options}
    return weights, int(limit * scale + 1e-6)


def users(packing: Packing, options: Iterable[Option], resource: Resource) -> list[Option]:
    return [option for option in options if packing.needs[option].get(resource)]
