"""A study file: one or several sweeps, written in TOML with the keywords of `delibtui.run`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cache, partial
from os.path import realpath
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError

from delibtui.datasets.files import Dataset, read_dataset, read_tables
from delibtui.datasets.library import SUFFIXES, bundled_folder, dataset_paths, load_dataset
from delibtui.datasets.loose import dataset_in, family_in
from delibtui.engine.model import Strict, edited
from delibtui.errors import InputError, explain, suggest
from delibtui.families import family_names, get_family, is_game_file
from delibtui.files import read_toml
from delibtui.models.config import (
    find_config,
    folder_request,
    holds_study,
    parse_config,
)
from delibtui.models.routes import load_environment
from delibtui.models.trust import Consent, Request, acts_beyond, is_private, require_consent
from delibtui.players.functions.own_files import OwnFiles
from delibtui.players.roster import Roster
from delibtui.sweep.conditions import setting_names
from delibtui.sweep.spec import RunOptions, Sweep
from delibtui.sweep.study_lines import StudyLines

MAX_SWEEPS = 1000
CONFIG_TABLES = ("models", "endpoints", "prompts")
OPTION_KEYS = tuple(option.name for option in fields(RunOptions))
PEOPLE = "people"
PEOPLES_FILES = ("consent", "instructions")
TOP_KEYS = ("sweeps", "files", "db", "config", "shard", PEOPLE, *CONFIG_TABLES, *OPTION_KEYS)

Names = Annotated[
    list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


class _Sweep(Strict):
    model_config = ConfigDict(strict=True, str_strip_whitespace=True)

    datasets: Names = Field([])
    players: Names = Field([])
    name: str | None = None
    seats: dict[str, str] = Field({})
    settings: dict[str, Any] = Field({})
    cross_play: bool = False
    start: int | None = None
    end: int | None = None
    repeats: int = 1
    hashes: dict[str, str] = Field({})


class _Top(Strict):
    model_config = ConfigDict(strict=True)

    sweeps: list[dict[str, Any]] = Field([{}], min_length=1, max_length=MAX_SWEEPS)
    files: dict[str, str] = Field({})
    db: str | None = None
    config: str | None = None
    shard: Annotated[list[int], Field(min_length=2, max_length=2)] | None = None
    overwrite: bool = False
    workers: int | None = None
    per_model: int | None = None
    budget_usd: float | None = None
    budget_tokens: int | None = None
    keep_going: bool = False
    against: str | None = None
    metric: str | None = None
    stop_early: bool = False
    people: dict[str, Any] | None = None


@dataclass(frozen=True)
class Study:
    """What `delib run` is to play, whether a file, a stored run or the command gave it."""

    sweeps: Sequence[Sweep]
    roster: Roster
    options: RunOptions = field(default_factory=RunOptions)
    db: Path | None = None
    shard: tuple[int, int] | None = None
    people: Mapping[str, Any] | None = None  # its table for `delib serve`, as written
    path: Path | None = None


def read_study(
    path: Path,
    asked: Sweep,
    consent: Consent | None,
    config: Path | None = None,
    *,
    offline: bool = False,
) -> Study:
    """Without what `asked` replaces. Nothing is run, or read into a prompt, before `consent`."""
    tables, folder = read_toml(path, "study file"), path.parent
    where = StudyLines(path)
    top = where.validated(_Top, {key: tables[key] for key in tables.keys() & _Top.model_fields})
    files = OwnFiles(folder, top.files)
    beside, is_here = folder / (top.config or "config.toml"), folder.resolve() == Path.cwd()
    users = base = find_config(config)
    if config is None and (top.config or (beside.exists() and not is_here)):
        base = find_config(beside)
    own_tables = {key: tables[key] for key in CONFIG_TABLES if key in tables}
    inline = parse_config(own_tables, path, files, base.config)

    shared = {key: value for key, value in tables.items() if key not in TOP_KEYS}
    sweeps, unread = [], []
    for number, own_keys in enumerate(top.sweeps, 1):
        place = f", in sweep {number}" * ("sweeps" in tables)
        for key in own_keys.keys() & set(TOP_KEYS):
            raise InputError(
                f"{where(key)}{place}: {key} is for the whole study. Move it to the top."
            )
        sweep, with_datasets = _sweep(shared, own_keys, where, place, files, asked.end)
        sweeps.append(_left_by(asked, sweep))
        unread.append(with_datasets)

    env, db = load_environment(), None if top.db is None else files.path(top.db)
    read = [file for sweep in sweeps for file in sweep.named_files(files)] + inline.named_files()
    read += [] if base is users else base.named_files()
    merged = edited(inline.config, models=base.config.models | inline.config.models)
    names = dict.fromkeys(str(name) for sweep in sweeps for name in sweep.datasets)
    code = [file for name in names if (file := _game_file(name, files))]
    people = {key: str(value).strip() for key, value in (top.people or {}).items()}
    stand_in = Sweep(datasets=[], players=[people.get("on_dropout", "")])
    code += [name for sweep in (*sweeps, stand_in) for name in sweep.named_code()]
    acts = [f"run the Python code {name}" for name in code]
    acts += acts_beyond(users.config.reach(env), merged.reach(env, read), folder)
    shown = (files.path(people[key]) for key in PEOPLES_FILES if people.get(key))
    acts += [f"show {realpath(file)} to participants" for file in shown if is_private(file, folder)]
    if db and is_private(db, folder):
        acts.append(f"write to the database {realpath(db)}")
    requests = [Request(str(path), acts)]
    if (here := folder_request(users, config)).is_open and (is_here or holds_study()):
        requests.append(here)
    require_consent(requests, consent, "If you trust it, add --trust, or trust=True in Python.")

    sweeps = [replace(s, datasets=read()) for s, read in zip(sweeps, unread, strict=True)]
    roster = Roster(inline.read(base.read()), env, offline=offline)
    roster.files = files
    return Study(
        [sweep.admitted(files) for sweep in sweeps],
        roster,
        RunOptions(**top.model_dump(include=set(OPTION_KEYS))),
        db,
        (top.shard[0], top.shard[1]) if top.shard else None,
        top.people,
        path,
    )


def _left_by(asked: Sweep, sweep: Sweep) -> Sweep:
    return replace(
        sweep,
        players=() if asked.players else sweep.players,
        seats={seat: who for seat, who in sweep.seats.items() if seat not in asked.seats},
        settings={key: axis for key, axis in sweep.settings.items() if key not in asked.settings},
    )


def _sweep(
    shared: Mapping[str, Any],
    own: Mapping[str, Any],
    where: StudyLines,
    place: str,
    files: OwnFiles,
    end: int | None,
) -> tuple[Sweep, Callable[[], list[Dataset]]]:
    """With its datasets only named, and what reads them, since that may run a game's file."""
    layers, loose = [], []
    for keys in (shared, own):
        try:
            layer = _Sweep.model_validate({k: keys[k] for k in keys.keys() & _Sweep.model_fields})
        except ValidationError as error:
            key = str(error.errors()[0]["loc"][0])
            raise InputError(f"{where(key)}{place * (keys is own)}: {explain(error)}") from None
        # As in `delibtui.run`, a key that is no option is a setting.
        others = {key: keys[key] for key in keys if key not in _Sweep.model_fields}
        loose += [key.partition(".")[0] for key in others]
        layers.append(
            layer.model_dump(exclude_unset=True)
            | {"settings": dict(_axes(others | layer.settings))}
        )
    given: dict[str, Any] = {"name": where.path.stem, **layers[0], **layers[1]}
    for table in ("seats", "settings", "hashes"):
        given[table] = layers[0].get(table, {}) | layers[1].get(table, {})
    sweep = Sweep(**{"datasets": [], **given}, place=f"{where.path}{place}")
    read = cache(partial(_datasets, given, end or sweep.end, own, loose, where, place, files))
    if not any(_game_file(str(name), files) for name in sweep.datasets):
        read()  # a slip is told before anything is asked
    return sweep, read


def _datasets(
    given: Mapping[str, Any],
    end: int | None,
    own: Mapping[str, Any],
    loose: Sequence[str],
    where: StudyLines,
    place: str,
    files: OwnFiles,
) -> list[Dataset]:
    """Each of the sweep's settings must be one of theirs."""
    try:
        datasets = [_dataset(name, files, end) for name in dict.fromkeys(given.get("datasets", ()))]
    except InputError as error:
        raise InputError(f"{where('datasets')}{place}: {error}") from None
    every = [dataset.family for dataset in datasets] or map(get_family, family_names())
    settings = setting_names(every)
    for key in (key.partition(".")[0] for key in given["settings"]):
        if key not in settings:
            known = [*_Sweep.model_fields, *TOP_KEYS, *settings] if key in loose else settings
            misplaced = key in (*_Sweep.model_fields, *TOP_KEYS)
            hint = (
                "It is no setting, so put it above [settings]."
                if misplaced
                else suggest(key, known)
            )
            raise InputError(
                f"{where(key)}{place * (key in str(own))}: unknown key {key!r}. {hint}"
            )
    return datasets


def _axes(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    """TOML reads `scaffold.p1 = ...` as a table inside a table."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _axes(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value if isinstance(value, list) else [value]


def _game_file(name: str, files: OwnFiles) -> str | None:
    """The Python file that reading this dataset runs: itself, or the one that it has as family."""
    if is_game_file(name):
        return name
    with suppress(InputError):  # which reading it will give
        if name in files.texts:
            tables = read_tables(Path(name), files.texts[name])
        elif Path(name).suffix.lower() in SUFFIXES:
            tables = read_tables(files.path(name))
        else:
            path = _beside(name, files) or dataset_paths().get(name)
            tables = read_tables(path) if path and path.parent != bundled_folder() else {}
        family = str(tables.get("family")).strip() if isinstance(tables, dict) else ""
        return family if is_game_file(family) else None
    return None


def _beside(name: str, files: OwnFiles) -> Path | None:
    near = (files.folder / "datasets" / f"{name}{suffix}" for suffix in SUFFIXES)
    return next((path for path in near if path.is_file()), None)


def _dataset(name: str, files: OwnFiles, end: int | None) -> Dataset:
    """A path is relative to the study, and a dataset in `datasets` beside it is found by name."""
    if is_game_file(name):
        return dataset_in(files.path(name), end)
    if file := _game_file(name, files):
        family_in(files.path(file))
    if name in files.texts:
        return read_dataset(Path(name), files.texts[name])
    if Path(name).suffix.lower() in SUFFIXES:
        return load_dataset(str(files.path(name)))
    found, known = _beside(name, files), dataset_paths().get(name)
    if found is None or (known and known.parent.resolve() == found.parent.resolve()):
        return load_dataset(name)
    if known and load_dataset(name) != read_dataset(found):
        raise InputError(f"Both {found} and {known} are called {name}. Give a path, or rename one.")
    return load_dataset(str(found))
