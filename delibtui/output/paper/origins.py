"""The sentences of the methods on the games: where they came from, and how variants differ."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from delibtui.datasets.library import bundled_paths, dataset_paths, load_dataset
from delibtui.datasets.making import stated_seed, stated_sizes
from delibtui.episodes.job import game_text
from delibtui.errors import InputError
from delibtui.families import is_game_file, is_source, source_of
from delibtui.output.paper.prose import counted, series
from delibtui.stats.arms import MeasuredArm
from delibtui.stats.grouping import grouped
from delibtui.store.database import Store, text_id
from delibtui.store.setups import played_under

VARIED = re.compile(r"\d+ variants of each game of (.+), with seed=(-?\d+)\.")


def game_sentences(store: Store, arms: Sequence[MeasuredArm]) -> Iterator[str]:
    """Of one dataset."""
    done = [episode for arm in arms for episode in arm.done]
    played = {episode.game_hash: episode for episode in done}
    origin = _origin(arms[0], {(episode.game, episode.game_hash) for episode in done})
    yield f"We used {counted(len(played), 'game')} from {origin}"
    data = arms[0].rules.data
    if data.varied:
        sources = {game: case for arm in arms for game, case in arm.sources.items()}
        cases = grouped(played.keys() & sources.keys(), sources.__getitem__).values()
        found = [
            list(data.varied([played_under(store, played[game])[1].game for game in case]))
            for case in cases
        ]
        found.sort(key=lambda parts: (-len(parts), parts))
        if parts := [part for own in found for part in own]:
            some = ", though not every case's in all of these" * (found[0] != found[-1])
            yield f"The variants of a case differed in {series(parts)}{some}."
    if data.worth:
        yield data.worth([played_under(store, e)[1].game for e in played.values()])


def _origin(arm: MeasuredArm, games: set[tuple[int, str]]) -> str:
    """A dataset's file is believed only if it still holds the games that were played."""
    name, source = arm.dataset, source_of(arm.family)
    if is_source(source):
        where = f"the Python file {source}" if is_game_file(source) else "a Python program"
        return f"the set {name}, defined in {where}."
    with suppress(InputError):
        found = load_dataset(name)
        if all(n in found.games and text_id(game_text(found.games[n])) == h for n, h in games):
            is_bundled = dataset_paths().get(name) == bundled_paths().get(name, "")
            said = f"the {name} dataset" + " distributed with delib" * is_bundled
            if varied := VARIED.fullmatch(found.description):
                return f"{said}, made by varying {varied[1]} with random seed {varied[2]}."
            if (seed := stated_seed(found)) is not None:
                sizes = [f"{key} = {value}" for key, value in stated_sizes(found).items()]
                under = f" and the parameters {series(sizes)}" if sizes else ""
                note = found.description.partition(". ")[2]
                return f"{said}, generated with random seed {seed}{under}. {note}".strip()
            return said + (f" (“{found.description.rstrip('.')}”)." if found.description else ".")
    return f"the dataset {name}."
