"""What a paper's methods say of the cases that were played, read from the cases themselves."""

from collections.abc import Callable, Hashable, Iterator, Sequence

from delibtui.families.committee.game import Case
from delibtui.families.committee.naming import Names


def worth(games: Sequence[Case]) -> str:
    ways = {
        True: "a decision was worth 1 for the right option, and otherwise 0",
        False: "a decision was worth the sum of the members' payoffs, over the largest such sum",
    }
    kinds = {game.answer is not None for game in games}
    if len(kinds) > 1:
        return f"In cases with an answer, {ways[True]}. In the rest, {ways[False]}."
    return f"{ways[kinds.pop()].capitalize()}."


def varied(variants: Sequence[Case]) -> Iterator[str]:
    """What differs among the variants of one case."""

    def differ(part: Callable[[Case], Hashable]) -> bool:
        return len(set(map(part, variants))) > 1

    is_renamed = differ(lambda game: frozenset(_roles(game).items()))
    if differ(lambda game: tuple(_roles(game).values() if is_renamed else game.options)):
        yield "the order of the options"
    if is_renamed:
        yield "which option bore which name"
    if differ(lambda game: tuple(frozenset(fact.holders) for fact in game.unshared)):
        yield "which member held which private facts"
    if differ(lambda game: tuple(member.name for member in game.members)):
        yield "the members' speaking order"


def _roles(game: Case) -> dict[str, Hashable]:
    """What each option is, whatever it is called. Variants keep the facts in one order."""
    names = Names(game.options)
    named = [{number for _, number in names.mentions(fact.text)} for fact in game.facts]
    return {
        option: (
            option == game.answer,
            tuple(fact.supports.get(option, 0) for fact in game.facts),
            tuple(number in own for own in named),
            tuple(sorted(member.payoffs.get(option, 0) for member in game.members)),
        )
        for number, option in enumerate(game.options)
    }
