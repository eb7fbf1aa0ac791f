"""A dataset of variants, each of which records the game that it was made from."""

from collections.abc import Callable, Mapping
from random import Random
from typing import Any

from delibtui.datasets.files import Dataset, dump_game
from delibtui.datasets.making import MAX_GENERATED_GAMES
from delibtui.errors import InputError
from delibtui.families import family_names, get_family, source_of
from delibtui.kit.importing import validated

MAX_VARIANTS = 1000  # of one game


def vary_dataset(
    source: Dataset,
    name: str,
    count: int,
    seed: int,
    parts: Mapping[str, bool],
    hash_of: Callable[[Any], str],
) -> tuple[Dataset, dict[int, list[str]]]:
    """With the family's remarks by game. A game's variants are together, so `-e` takes it whole.

    `hash_of` is a game's hash in a run, which links the source to its variants if it is played too.
    """
    family, games = source.family, []
    if (vary := family.data.vary) is None:
        able = " and ".join(n for n in family_names() if get_family(n).data.vary)
        raise InputError(
            f"{source.name} holds {source_of(family.name)} games, and only {able} games can be "
            "varied. For a case to start from, run: delib data new committee FILE.toml"
        )
    most = max(min(MAX_VARIANTS, MAX_GENERATED_GAMES // len(source.games)), 1)
    if not 1 <= count <= most:
        raise InputError(f"--count must be from 1 to {most:,}, not {count}.")
    cases: dict[str, int] = {}
    remarks: dict[int, list[str]] = {}
    for number, game in source.games.items():
        where, case = f"{source.name}, game {number}", game.variant_of or hash_of(game)
        if (twin := cases.setdefault(case, number)) != number:
            raise InputError(
                f"{where} is the same case as game {twin}, so their variants would repeat. "
                "Vary a file that has each case once."
            )
        try:
            made, said = vary(game, count, Random(f"{seed}/{number}"), parts, source.settings)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        for variant in made:
            stored = dump_game(variant) | {"variant_of": case}
            games.append(validated(family.game_type, stored, f"A variant of {where}"))
        remarks |= {number: list(said)} if said else {}
    description = f"{count} variants of each game of {source.name}, with seed={seed}."
    return Dataset(name, family, dict(enumerate(games)), description, source.settings), remarks
