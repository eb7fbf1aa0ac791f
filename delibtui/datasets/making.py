"""New datasets, generated or imported, and the check of a dataset's stored answers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

from delibtui.datasets.archives import require_unpacked, unread_archives
from delibtui.datasets.files import Dataset, read_dataset
from delibtui.datasets.library import SUFFIXES
from delibtui.datasets.settings import read_settings, shared_settings
from delibtui.datasets.trial import trial_figures
from delibtui.engine.dice import Dice
from delibtui.engine.events import Metrics
from delibtui.engine.model import Strict
from delibtui.engine.rules import AnyFamily, require_playable
from delibtui.engine.seats import EVERY_SEAT, MODERATOR, find_seat, seats_called
from delibtui.engine.settings import PER_SEAT
from delibtui.engine.setup import AnySetup, Setup
from delibtui.errors import InputError, unknown
from delibtui.families import family_names, get_family, is_loose, own_name, source_of
from delibtui.kit.importing import validated

MAX_GENERATED_GAMES = 10_000
MAX_LISTED_GAMES = 20
_GENERATED = re.compile(r"Generated with seed=(-?\d+)(?:, |(?=\.))(.*?)\.(?: |$)")


def generate_dataset(
    family_name: str, name: str, count: int, seed: int = 0, sizes: Mapping[str, Any] | None = None
) -> Dataset:
    """Each game depends on the seed and its number alone, so a larger count extends a smaller.

    A setting among the `sizes` becomes one of the dataset's own.
    """
    family = get_family(family_name)
    if not 1 <= count <= MAX_GENERATED_GAMES:
        raise InputError(f"--count must be from 1 to {MAX_GENERATED_GAMES}, not {count}.")
    sizes, known = dict(sizes or {}), family.data.sizes_type.model_fields
    settings = {key: sizes.pop(key) for key in list(sizes) if key not in known}
    for key in settings:
        if key.partition(".")[0] not in family.settings_type.model_fields:
            raise unknown(f"{family.name} size", key, known)
    typed = shared_settings(family, read_settings(family, settings)).model_dump(mode="json")
    settings |= {key: typed[key] for key in settings if isinstance(typed.get(key), int | float)}
    checked = checked_sizes(family, sizes)
    games = {number: generated(family, f"{seed}/{number}", checked) for number in range(count)}
    chosen = "".join(f", {key}={value}" for key, value in checked.model_dump().items())
    return Dataset(
        name,
        family,
        games,
        f"Generated with seed={seed}{chosen}. {family.data.source_note}".strip(),
        settings,
    )


def generated(family: AnyFamily, seed: str, sizes: Strict) -> Any:
    game = family.data.generate(Random(f"{own_name(family)}/{seed}"), sizes)
    return validated(family.game_type, game, f"A game that {source_of(family.name)} generated")


def stated_seed(dataset: Dataset) -> int | None:
    found = _GENERATED.match(dataset.description)
    return int(found[1]) if found else None


def stated_sizes(dataset: Dataset) -> dict[str, str]:
    """Those that `generate_dataset` wrote in its description. Other datasets state none."""
    found = _GENERATED.match(dataset.description)
    pairs = (pair.partition("=") for pair in (found[2].split(", ") if found else ()))
    known = dataset.family.data.sizes_type.model_fields
    return {key: value for key, _, value in pairs if key in known and value != "None"}


def checked_sizes(family: AnyFamily, sizes: Mapping[str, Any]) -> Strict:
    for key in sizes:
        if key not in family.data.sizes_type.model_fields:
            raise unknown(f"{family.name} size", key, family.data.sizes_type.model_fields)
    return validated(family.data.sizes_type, sizes, f"Bad size for {family.name}")


def import_dataset(path: Path, name: str, options: Mapping[str, str] | None = None) -> Dataset:
    """Each family is offered the path in turn. A dataset file of ours is taken as it is."""
    require_unpacked(path)
    found = {}
    for family in map(get_family, family_names()):
        if games := family.data.import_games(path, options or {}):
            found[family] = games
    if len(found) > 1:
        listed = " and ".join(family.name for family in found)
        raise InputError(f"{path} holds both {listed} games. Name a folder with one dataset.")
    for family, games in found.items():
        require_known_options(family, options or {})
        settings = read_settings(family, family.data.imported_settings(path, options or {}))
        description = f"Imported from {path.resolve().name}."
        return Dataset(name, family, dict(sorted(games.items())), description, settings)
    if path.suffix.lower() in SUFFIXES:
        return replace(read_dataset(path), name=name)
    advice = unread_archives(path) or "docs/reference/datasets.md lists the formats."
    raise InputError(f"{path} holds no games that delib can import. {advice}")


def require_known_options(family: AnyFamily, options: Mapping[str, str]) -> None:
    for key in options:
        if key.partition(".")[0] not in family.data.import_options:
            raise unknown(f"{family.name} import option", key, family.data.import_options)


def check_dataset(dataset: Dataset) -> dict[int, Mapping[str, Any]]:
    """Each game's figures. Every game with a wrong stored answer is named in one error."""
    figures, problems = {}, []
    for number, game in dataset.games.items():
        try:
            figures[number] = dataset.family.data.figures(game)
            if is_loose(dataset.family.name):
                tried = trial_figures(dataset.family, _own_setup(dataset, game))
                figures[number] = {**tried, **figures[number]}
            if review := _review(dataset, number, game):
                figures[number] = {**figures[number], "review": list(review)}
        except InputError as error:
            problems.append(f"{dataset.name}, game {number}: {error}")
    if problems:
        more = len(problems) - MAX_LISTED_GAMES
        listed = [*problems[:MAX_LISTED_GAMES], *[f"And {more:,} more games."] * (more > 0)]
        raise InputError("\n".join(listed))
    return figures


def _review(dataset: Dataset, number: int, game: Any) -> Sequence[str]:
    """What the family says of a game, once it is known to be playable as its file has it."""
    setup, data = _own_setup(dataset, game), dataset.family.data
    # With no settings and no review, `figures` has done all this, and it can be slow.
    if (review := data.review(setup)) or data.shown or dataset.settings:
        require_playable(dataset.family, setup)
    return [*review, *data.shown(setup, _dice(setup, number))] if data.shown else review


def brief_review(dataset: Dataset, number: int) -> Sequence[str]:
    """For one screen, if the family has such a form."""
    setup, briefly = _own_setup(dataset, dataset.game(number)), dataset.family.data.shown_briefly
    return briefly(setup, _dice(setup, number)) if briefly else ()


def _dice(setup: AnySetup, number: int) -> Dice:
    """Those of a run's first repeat."""
    return Dice(setup.settings.seed, number)


def _own_setup(dataset: Dataset, game: Any) -> AnySetup:
    family = dataset.family
    seats = family.seats(Setup(game, shared_settings(family, dataset.settings), family.prompts))
    by_id = {}
    for key, value in dataset.settings.items():
        name, _, seat = key.partition(".")
        if name in PER_SEAT and seat not in ("", EVERY_SEAT, MODERATOR):
            find_seat(seat, seats)
        by_id[f"{name}.{found[0]}" if (found := seats_called(seat, seats)) else key] = value
    return Setup(game, shared_settings(family, by_id), family.prompts)


def mean_figures(figures: Mapping[int, Mapping[str, Any]]) -> Metrics:
    """The means over games of whichever figures are numbers. A whole mean stays whole."""
    values: dict[str, list[float]] = {}
    for game in figures.values():
        for name, value in game.items():
            if isinstance(value, int | float):
                values.setdefault(name, []).append(value)
    means = {name: fmean(numbers) for name, numbers in values.items()}
    return {name: int(mean) if mean.is_integer() else mean for name, mean in means.items()}
