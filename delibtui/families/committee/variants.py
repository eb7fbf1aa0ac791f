"""For `delib data vary`: one case with its options reordered and renamed, and its hands moved.

A hand is all the unshared facts of one member. Hands move whole and weights follow their options,
so what each hand favours, and what all the facts do, is as it was.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache
from itertools import islice
from random import Random
from typing import Any
from unicodedata import normalize

from delibtui import kit
from delibtui.families.committee import doubts
from delibtui.families.committee.balance import Arrangement, balanced
from delibtui.families.committee.game import Case
from delibtui.families.committee.naming import Names

ORDER, NAMES, HOLDERS, SEATS = PARTS = ("order", "names", "holders", "seats")


def vary(
    game: Case, count: int, rng: Random, chosen: Mapping[str, bool], settings: Mapping[str, Any]
) -> tuple[list[Case], list[str]]:
    names = Names(game.options)
    parts, remarks = _parts(game, names, chosen, settings)
    options, hands = tuple(range(len(game.options))), _hands(game)
    if HOLDERS in parts and len(set(hands)) > 1:
        seated = tuple(map(hands.index, hands))
    else:  # a hand can still take each seat, along with its member
        parts.discard(HOLDERS)
        seated = tuple(range(len(hands))) * (SEATS in parts)
    written = Arrangement(options * (ORDER in parts), options * (NAMES in parts), seated)
    swap = cache(names.swapped)

    @cache
    def variant(arrangement: Arrangement) -> Case:
        places, renamed, dealt = arrangement
        moved = (_dealt if HOLDERS in parts else _reseated)(game, dealt)
        order = sorted(options, key=(places or renamed or options).__getitem__)
        story = names.relisted(normalize("NFC", game.story), order) if places or renamed else None
        moved = kit.edited(
            moved,
            options=[game.options[option] for option in order],
            story=story or game.story,
        )
        if not renamed:
            return moved
        new = {old: game.options[n] for old, n in zip(game.options, renamed, strict=True)}
        return _renamed(moved, new, lambda text: swap(text, renamed))

    answer = game.options.index(game.answer) if game.answer else 0
    found = list(islice(balanced(written, answer, rng, lambda a: _as_played(variant(a))), count))
    if len(found) < count:
        exist = (
            f"Only {len(found):,} different variant{' exists' if len(found) == 1 else 's exist'}"
        )
        raise kit.InputError("\n".join([f"{exist}, so --count can be no more.", *remarks[:3]]))
    return list(map(variant, found)), remarks


def _parts(
    game: Case, names: Names, chosen: Mapping[str, bool], settings: Mapping[str, Any]
) -> tuple[set[str], list[str]]:
    """What is varied, and remarks. A part in doubt stays as written, unless the user chose it."""
    for part in chosen.keys() - PARTS:
        raise kit.unknown("part of a case", part, PARTS)
    signs = {
        ORDER: doubts.of_order(game, names),
        NAMES: (*doubts.of_settings(settings, names), *doubts.of_names(game, names)),
        HOLDERS: doubts.of_holders(game),
    }
    parts, remarks = {part for part in PARTS if chosen.get(part, True)}, []
    for part in (part for part in signs if part in parts):
        found = list(signs[part])
        if part in chosen:
            remarks += [f"Read the variants, since {sign}." for sign in found]
        elif found:
            parts.remove(part)
            remarks += [f"Kept the {part}, since {sign}." for sign in found]
    told = {option for _, option in names.mentions(game.story)}
    if (
        ORDER in parts
        and len(told) > 1
        and not names.relisted(game.story, range(len(game.options)))
    ):
        remarks.append(
            "The story takes the options in an order of its own, which stays. "
            "As a list with one on each line, they would move."
        )
    return parts, remarks


def _hands(game: Case) -> list[frozenset[str]]:
    return [frozenset(f.text for f in game.facts_of(seat)) for seat in game.seats]


def _dealt(game: Case, hands: Sequence[int]) -> Case:
    """Each member gets the facts that were written for the member of that number."""
    takes = [(m.name, game.members[n].name) for m, n in zip(game.members, hands, strict=True)]
    facts = [
        kit.edited(fact, holders=[new for new, old in takes if old in fact.holders])
        for fact in game.facts
    ]
    return kit.edited(game, facts=facts)


def _reseated(game: Case, members: Sequence[int]) -> Case:
    return kit.edited(game, members=[game.members[n] for n in members] or game.members)


def _renamed(game: Case, new: Mapping[str, str], swap: Callable[[str], str]) -> Case:
    def keyed(table: Mapping[str, float]) -> dict[str, float]:
        return {new[option]: table[option] for option in game.options if option in table}

    return kit.edited(
        game,
        title=swap(game.title),
        story=swap(game.story),
        options=[new[option] for option in game.options],
        answer=game.answer and new[game.answer],
        members=[
            kit.edited(
                m, name=swap(m.name), background=swap(m.background), payoffs=keyed(m.payoffs)
            )
            for m in game.members
        ],
        facts=[
            kit.edited(
                f, text=swap(f.text), holders=[*map(swap, f.holders)], supports=keyed(f.supports)
            )
            for f in game.facts
        ],
    )


def _as_played(game: Case) -> Hashable:
    """The order in which facts are written reaches nobody."""
    members = tuple(
        (m.name, m.background, m.veto, m.weight, m.fallback, frozenset(m.payoffs.items()))
        for m in game.members
    )
    facts = frozenset((fact.text, frozenset(fact.holders)) for fact in game.facts)
    return game.title, game.story, tuple(game.options), game.answer, members, facts
