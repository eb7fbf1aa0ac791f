"""The commands that play a pilot's arms again, as a new run on games that it has not met.

Its own games stay out: a pilot that looked promising by luck would carry that luck into the test.
"""

import math
import shlex
from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count, groupby
from pathlib import Path

from delibtui.cli.original import DATASET_FLAGS, spread_lists
from delibtui.datasets.files import Dataset, read_tables
from delibtui.datasets.library import SUFFIXES, bundled_paths, dataset_paths, is_study, load_dataset
from delibtui.datasets.making import MAX_GENERATED_GAMES, stated_seed, stated_sizes
from delibtui.engine.parts import Data
from delibtui.episodes.arms import setting_label
from delibtui.errors import InputError, user_path
from delibtui.families import is_game_file, is_loose
from delibtui.stats.planning import GAME, Advice
from delibtui.store.database import Store
from delibtui.store.episodes import list_runs

# What a pilot's command says of that run alone, and not of its arms.
OWN_OPTIONS = (
    *("--name", "--exp_name", "-s", "--start", "-e", "--end", "--repeats", "--shard", "--db"),
    *("--budget-usd", "--budget-tokens", "--against", "--metric"),
)
OWN_FLAGS = ("-o", "--override", "--overwrite", "--stop-early")

Words = list[str]


@dataclass
class NextRun:
    name: str
    notes: list[str] = field(default_factory=list)  # what to know or do first
    commands: list[Words] = field(default_factory=list)
    games_left: int | None = None  # in a row, that the pilot has not met


def next_run(store: Store, pilot: str, advice: Advice, db: Path | None) -> NextRun:
    runs = {run.name: run.commands for run in list_runs(store)}
    names = (f"{pilot}-full" + f"-{n}" * (n > 1) for n in count(1))
    found = NextRun(next(name for name in names if name not in runs))
    stored, where = list(map(shlex.split, runs[pilot])), ["--db", str(db)] * bool(db)
    if advice.has_people:
        found.commands = [words for words in stored if words[1:2] == ["serve"]][-1:]
        if found.commands:
            found.notes = [f'In the study, set name = "{found.name}" and places = {advice.places}.']
        return found
    if any(episode.source for arm in advice.arms for episode in arm.done):
        found.notes = ["The pilot holds imported logs, which no command here can play again."]
        return found
    sweeps = [spread_lists(words[2:]) for words in stored if words[1:2] == ["run"]]
    sweeps = [_without(words, OWN_OPTIONS, OWN_FLAGS) for words in sweeps]
    if not sweeps:  # it was run from Python
        sweeps = [[f"{found.name}.toml"]]
        found.commands.append(["delib", "runs", pilot, "--study", *where, ">", *sweeps[0]])
    # A study may have repeats of its own.
    says_repeats = advice.repeats > 1 or any(_is_study(w) for words in sweeps for w in words)
    if advice.unit == GAME:
        sweeps, span = _on_new_games(sweeps, advice, found)
    else:
        sweeps, span = _with_new_draws(sweeps, advice)
    tail = [*span, *["--repeats", str(advice.repeats)] * says_repeats, "--name", found.name, *where]
    found.commands += [["delib", "run", *w, *tail] for w in dict.fromkeys(map(tuple, sweeps))]
    metric = ["--metric", advice.metric] * (advice.metric != "score")
    found.commands.append(
        ["delib", "stats", found.name, "--against", advice.against, *metric, *where]
    )
    return found


def _without(words: Words, options: Sequence[str], flags: Sequence[str] = ()) -> Words:
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument(*options)
    for flag in flags:
        parser.add_argument(flag, action="store_true")
    return parser.parse_known_args(words)[1]


def _is_study(word: str) -> bool:
    return "=" not in word and is_study(word)


def _with_new_draws(sweeps: list[Words], advice: Advice) -> tuple[list[Words], Words]:
    """Under the pilot's seed, its repeats would be drawn again just as they were."""
    games = [episode.game for arm in advice.arms for episode in arm.done]
    span = ["-s", str(min(games)), "-e", str(max(games) + 1)]
    seeds = {arm.condition["seed"] for arm in advice.arms}
    step, seedless = max(seeds) - min(seeds) + 1, []
    for words in (_without(words, ["--seed"]) for words in sweeps):
        sets = [i for i, word in enumerate(words) if word.startswith("seed=")]
        seedless.append([w for i, w in enumerate(words) if i not in sets and i + 1 not in sets])
    return seedless, [*span, "--set", f"seed={','.join(str(s + step) for s in sorted(seeds))}"]


def _on_new_games(sweeps: list[Words], advice: Advice, found: NextRun) -> tuple[list[Words], Words]:
    met = {episode.game for arm in advice.arms for episode in arm.episodes}
    given = {arm.dataset: _as_given(arm.dataset, sweeps) for arm in advice.arms}
    loaded = {name: _loaded(word) for name, word in given.items()}
    for arm in advice.arms if (advice.cases or 0) > 1 else ():  # its other variants are not new
        games = dataset.games if (dataset := loaded[arm.dataset]) else {}
        sources = {arm.sources.get(episode.game_hash, episode.game_hash) for episode in arm.done}
        met |= {n for n, game in games.items() if getattr(game, "variant_of", "") in sources}
    known = [set(dataset.games) for dataset in loaded.values() if dataset]
    free = sorted(set.intersection(*known) - met) if known else []
    rows = [[n for _, n in row] for _, row in groupby(enumerate(free), lambda p: p[1] - p[0])]
    longest = max(rows, key=len, default=[])
    found.games_left = len(longest) if len(known) == len(loaded) else None
    start = longest[0] if len(longest) >= advice.size else max(met) + 1
    end, larger = start + advice.size, {}
    for name, dataset in loaded.items():
        if dataset is None:
            found.notes.append(
                f"{given[name]} must be here, with {end:,} games. A game in Python makes as many "
                "as -e asks for if it has a generator. If not, add to its GAMES."
            )
        elif not all(number in dataset.games for number in range(start, end)):
            larger[name] = _enlarged(dataset, given[name], end, advice, found)
    if any(word != given[name] for name, word in larger.items()):
        sweeps = [_on_datasets(words, given, given | larger) for words in sweeps]
    return sweeps, ["-s", str(start), "-e", str(end)]


def _as_given(name: str, sweeps: Sequence[Words]) -> str:
    """A file's path, if that is how a command named the dataset."""
    files = (w for words in sweeps for w in words if w.lower().endswith((*SUFFIXES, ".py")))
    own = (file for file in files if Path(file).stem == name.partition("#")[0])
    return next((file for file in own if not _is_study(file)), name)


def _loaded(given: str) -> Dataset | None:
    """None for a game in Python, whose code a stored run may not have run."""
    try:
        return None if is_game_file(given) else load_dataset(given)
    except InputError:
        return None


def _on_datasets(words: Words, old: dict[str, str], new: dict[str, str]) -> Words:
    if any(word in old.values() for word in words):
        swaps = {old[name]: new[name] for name in old}
        return [swaps.get(word, word) for word in words]
    kept = _without(words, DATASET_FLAGS)
    # With neither, it adds players to the run, and so finds the run's datasets.
    return [*new.values(), *kept] if kept != words or any(map(_is_study, words)) else words


def _enlarged(dataset: Dataset, given: str, games: int, advice: Advice, found: NextRun) -> str:
    """Says how to get that many games, and gives the name that they will have."""
    family, name, left = dataset.family, dataset.name, found.games_left or 0
    power = f", for {advice.power(left):.0%} power" if advice.power(left) else ""
    short = f"{name} is too small: it has {left:,} games left after the pilot's{power}."
    if advice.cases:
        each = advice.neediest.per_case
        step = f"with --count {games}, if that many exist"
        if advice.cases > 1:
            step = f"with --count {each}, once its file has {math.ceil(games / each):,} cases"
        found.notes.append(f"{short} Run delib data vary again {step}, and add --force.")
        return given
    if family.data.generate is Data().generate or is_loose(family.name):
        path = dataset_paths().get(given) or user_path(given)
        if path == bundled_paths().get(name):
            given = f"{name}-{games}.toml"
            found.commands.append(["delib", "data", "new", name, given])
            step = f"Copy it with the first command, then {_growing(path, games)} in the copy."
        else:
            step = f"First {_growing(path, games)} in {path}."
        found.notes.append(f"{short} It has no generator. {step}")
        return given
    if games > MAX_GENERATED_GAMES:
        raise InputError(
            f"That would take {advice.size:,} games, and at most {MAX_GENERATED_GAMES:,} can be "
            "generated. Give a larger --effect, or choose a steadier --metric."
        )
    seed, larger = stated_seed(dataset), f"{name}-{games}"
    options = stated_sizes(dataset) | dict(dataset.settings)
    defaults = {key: str(f.default) for key, f in family.data.sizes_type.model_fields.items()}
    sets = [setting_label(k, value) for k, value in options.items() if value != defaults.get(k)]
    found.commands.append(
        [
            *("delib", "data", "generate", family.name, "--name", larger, "--count", str(games)),
            *["--seed", str(seed)] * bool(seed),
            *(word for setting in sets for word in ("--set", setting)),
        ]
    )
    unlike = " They may be unlike the pilot's, so a pilot on them would be surer."
    found.notes.append(f"{short} Generate more, as below.{unlike * (seed is None)}")
    return larger


def _growing(path: Path, games: int) -> str:
    match read_tables(path).get("games"):
        case int():
            return f"set games = {games}"
        case str():
            return f"add rows until there are {games:,} to the file that `games` names"
    return f"write games until there are {games:,}"
