"""The best plan for a packing problem, through PuLP and HiGHS."""

from collections import defaultdict
from typing import Any

from delibtui.families.deliberation.packing import Option, Packing, Plan, Resource


def solve(packing: Packing) -> Plan:
    """A plan of the greatest value, in the order in which the options are listed."""
    useful = [o for o in packing.needs if packing.values[o] > 0 and packing.fits([o])]
    return solve_with_pulp(packing, useful) if useful else ()


def solve_with_pulp(packing: Packing, options: list[Option]) -> Plan:
    import pulp  # slow to import, and viewing or scoring never solves

    program = pulp.LpProblem("plan", pulp.LpMaximize)
    picks = {o: program.add_variable(f"x{i:05}", cat="Binary") for i, o in enumerate(options)}
    program += pulp.lpSum(packing.values[option] * pick for option, pick in picks.items())
    rivals: dict[str, list[Any]] = defaultdict(list)
    uses: dict[Resource, list[Any]] = defaultdict(list)
    for option, pick in picks.items():
        rivals[option.item].append(pick)
        for resource, amount in packing.needs[option].items():
            uses[resource].append(amount * pick)
    for terms in rivals.values():
        program += pulp.lpSum(terms) <= 1
    for resource, terms in uses.items():
        program += pulp.lpSum(terms) <= packing.stock.get(resource, 0)
    program.solve(pulp.HiGHS(msg=False, gapRel=0, threads=1))
    return tuple(option for option, pick in picks.items() if pick.value() > 0.5)
