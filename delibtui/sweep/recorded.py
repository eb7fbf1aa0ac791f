"""A stored run as the sweeps that would play it again: to write as a study, or to add a player."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, groupby
from pathlib import Path
from typing import Any

from delibtui.datasets.files import MAX_TOML_BYTES, Dataset, read_dataset, render_dataset
from delibtui.datasets.library import load_dataset
from delibtui.engine.escaping import one_line
from delibtui.engine.player_names import is_human, split_code_key
from delibtui.engine.prompts import INSTRUCTIONS, digest
from delibtui.engine.settings import OFF, PER_MODEL
from delibtui.episodes.arms import Arm, group_arms, players_label
from delibtui.episodes.job import game_text
from delibtui.errors import InputError
from delibtui.families import get_family
from delibtui.files import FILE, MARKS, TEXT, parse_toml
from delibtui.models.config import Config
from delibtui.models.credentials import parse_address
from delibtui.models.routes import VARIABLE_NAME
from delibtui.models.spec import resolve_model
from delibtui.players.roster import Roster
from delibtui.store.comparable import own_state
from delibtui.store.conditions import prompts_text, resolved_prompts
from delibtui.store.database import Store, text_id
from delibtui.store.episodes import Episode, list_episodes
from delibtui.store.participants import served_run
from delibtui.store.setups import family_of
from delibtui.store.stopping_rules import Looks, stopping_rule
from delibtui.store.wording import stored_wording
from delibtui.sweep.plan import Plan
from delibtui.sweep.spec import Sweep


@dataclass
class RecordedRun:
    store: Store
    name: str

    def __post_init__(self) -> None:
        self.arms = group_arms(list_episodes(self.store, [self.name]))
        self.files: dict[str, str] = {}  # the prompts and instructions that its settings name

    @property
    def swept(self) -> list[Arm]:
        """Forks, imported logs and people's games cannot be played again by a sweep."""
        return [
            arm
            for arm in self.arms
            if not (
                arm.branch
                or (first := arm.episodes[0]).source
                or any(map(is_human, first.players.values()))
            )
        ]

    def settings(self, episode: Episode) -> dict[str, Any]:
        """Every value, as `--set` would name it."""
        family = family_of(self.store, episode)
        texts = resolved_prompts(family, self.store.get_text(episode.prompts_hash)).templates
        flat: dict[str, Any] = {}
        for key, value in episode.condition.items():
            if key.partition(".")[0] in family.settings_type.model_fields:
                entries = value.items() if isinstance(value, dict) else [("", value)]
                flat |= {f"{key}.{member}".rstrip("."): entry for member, entry in entries}
        for key, value in flat.items():
            if key.startswith(INSTRUCTIONS) and value:
                flat[key] = self._file(value.rpartition("#")[0], texts[key])
            elif key.startswith(f"{INSTRUCTIONS}."):
                flat[key] = "default"
            elif key.startswith("max_tokens.") and value is None:
                flat[key] = "none"  # where the other seats have a cap
            elif key.startswith("prompt.") and value != "default":
                name = key.removeprefix("prompt.")
                flat[key] = self._file(f"{name}.txt", texts[name])
        return {key: value for key, value in flat.items() if value is not None}

    def table_of(self, arm: Arm) -> str:
        """As JSON, all that an arm's command fixed: its dataset, pinned seats and settings."""
        first = arm.episodes[0]
        # What came from a model's own table in config.toml is not a condition of the run.
        settings = {
            key: value
            for key, value in self.settings(first).items()
            if key not in PER_MODEL or key in first.named_by_command("settings")
        }
        pinned = first.named_by_command("seats")
        seats = {seat: player for seat, player in arm.players.items() if seat in pinned}
        return json.dumps([arm.dataset, seats, settings])

    def free_players(self, arm: Arm) -> frozenset[str]:
        """Those that `-m` seated. Two mean cross-play."""
        pinned = arm.episodes[0].named_by_command("seats")
        return frozenset(player for seat, player in arm.players.items() if seat not in pinned)

    def _file(self, name: str, text: str) -> str:
        name = name.strip()  # as it is looked up, so that the disk is never read in its place
        if self.files.setdefault(name, text) != text:
            return self._file(f"{digest(text)}/{name}", text)
        return FILE + name if name.lower() in OFF or name.startswith(MARKS) else name

    def dataset(self, name: str, episodes: Sequence[Episode]) -> Dataset:
        """The games of these episodes, as they were played."""
        family = get_family(episodes[0].family)
        wording = next(filter(None, map(stored_wording, episodes)), {})
        games = {
            number: family.game_type.model_validate(json.loads(self.store.get_text(text)) | wording)
            for number, text in sorted({(episode.game, episode.game_hash) for episode in episodes})
        }
        return Dataset(name, family, games)


def _span(episodes: Sequence[Episode]) -> dict[str, int]:
    games = [episode.game for episode in episodes]
    return {
        "start": min(games),
        "end": max(games) + 1,
        "repeats": 1 + max(e.repeat for e in episodes),
    }


def sweeps_adding(run: RecordedRun, players: Sequence[str], roster: Roster) -> list[Sweep]:
    """These players on the run's own stored games, under each of its conditions."""
    alike: dict[str, list[Arm]] = {}
    for arm in run.swept:
        alike.setdefault(run.table_of(arm), []).append(arm)
    sweeps = []
    for key, arms in alike.items():
        name, seats, settings = json.loads(key)
        episodes = [episode for arm in arms for episode in arm.episodes]
        free = [run.free_players(arm) for arm in arms]
        mixed = any(len(names) > 1 for names in free)
        earlier = sorted(set().union(*free)) if mixed else []
        if any(free):
            sweeps.append(
                Sweep(
                    datasets=[run.dataset(name, episodes)],
                    players=list(dict.fromkeys([*earlier, *players])),
                    seats=seats,
                    more_seats=list(dict.fromkeys(seat for arm in arms for seat in arm.players)),
                    settings={key: [value] for key, value in settings.items()},
                    cross_play=mixed,
                    name=run.name,
                    repeats=_span(episodes)["repeats"],
                )
            )
    if not sweeps:
        raise InputError(
            f"Run {run.name!r} has no sweep with a seat that -m fills. Name a dataset."
        )
    roster.files.texts = run.files
    return sweeps


@dataclass(frozen=True)
class _Source:
    """Where a study gets one dataset's games."""

    given: str  # under `datasets`
    numbers: Sequence[int]  # of all the games that this gives
    note: str = ""


def _source(run: RecordedRun, name: str) -> _Source:
    """Its name if that still gives the run's games, or else the games themselves."""
    arms = [arm for arm in run.swept if arm.dataset == name]
    played = run.dataset(name, [episode for arm in arms for episode in arm.episodes])
    with suppress(InputError):
        found = load_dataset(name)
        # A setting that the run had off is not written, so the dataset's own would return.
        if _holds(found, played) and all(
            found.settings.keys() <= run.settings(arm.episodes[0]).keys() for arm in arms
        ):
            return _Source(name, list(found.games))
    file, text, numbers = _written_out(played)
    if len(json.dumps([*run.files.values(), text])) > 0.9 * MAX_TOML_BYTES:
        note = f"The games of {name} are too large to write here. Put their file in datasets/."
        return _Source(name, list(played.games), note)
    run.files[file] = text
    return _Source(file, numbers, f"The games of {name} are written out under [files].")


def _holds(found: Dataset, played: Dataset) -> bool:
    return (found.name, found.family.name) == (played.name, played.family.name) and all(
        number in found.games and game_text(found.games[number]) == game_text(game)
        for number, game in played.games.items()
    )


def _written_out(played: Dataset) -> tuple[str, str, list[int]]:
    """A file's name, its text and its games: in the family's own form, if that gives the same."""
    if own := played.family.data.file_of_games(played.games):
        file, text = f"{played.name}.toml", f"family = {json.dumps(played.family.name)}\n{own}"
        with suppress(InputError):
            if _holds(found := read_dataset(Path(file), text), played):
                return file, text, list(found.games)
    return f"{played.name}.json", render_dataset(played), list(played.games)


def _file_entry(name: str, text: str) -> str:
    """With nothing escaped, where TOML can hold the text so."""
    import tomli_w

    key = json.dumps(name, ensure_ascii=False)
    with suppress(InputError):
        literal = f"{key} = '''\n{text}'''\n"
        if "\n" in text and parse_toml(literal, Path(name)) == {name: text}:
            return literal
    return tomli_w.dumps({name: text}, multiline_strings=True)


def _as_planned(played: Episode, looks: Looks) -> list[Episode]:
    """An arm's episodes, with those that it would have had if it had not stopped early."""
    return [
        replace(played, game=int(game), game_hash=text, repeat=repeat)
        for game, text in looks.games.items()
        for repeat in range(looks.repeats)
    ]


def study_text(run: RecordedRun, config: Config) -> str:
    import tomli_w

    if served_run(run.store, run.name):
        raise InputError(
            f"Run {run.name!r} was served to people, and cannot be written as a study: it holds "
            "only the arms and games that somebody reached, so its study would assign people "
            "differently. Share the file that `delib serve` was given, and the files that it names."
        )
    if rule := stopping_rule(run.store, run.name):
        for arm in (arm for arm in run.swept if arm.dataset in rule.looks):
            arm.episodes = _as_planned(arm.episodes[0], rule.looks[arm.dataset])
    sources = {name: _source(run, name) for name in dict.fromkeys(a.dataset for a in run.swept)}
    if not (sweeps := list(_sweep_tables(run, sources))):
        raise InputError(f"Run {run.name!r} has only episodes that a sweep cannot play again.")
    top: dict[str, Any] = {"name": run.name}
    if rule:
        top |= {"against": rule.against, "metric": rule.metric, "stop_early": True}
    for key in dict.fromkeys(key for sweep in sweeps for key in sweep):
        if all(sweep.get(key) == sweeps[0].get(key) for sweep in sweeps):
            top[key] = [sweep.pop(key) for sweep in sweeps][0]  # noqa: RUF015
        elif key == "settings":
            top[key] = {
                k: v for k, v in sweeps[0][key].items() if all(s[key].get(k) == v for s in sweeps)
            }
            for sweep in sweeps:
                sweep[key] = {k: v for k, v in sweep[key].items() if k not in top[key]}
    # Last come the episodes whose command left the most to the models' own tables.
    firsts = sorted(
        (a.episodes[0] for a in run.swept), key=lambda e: -len(e.named_by_command("settings"))
    )
    top |= _models(firsts, config)
    notes = [f"The run {run.name}, as a study. Play it with: delib run FILE"]
    notes += [source.note for source in sources.values() if source.note]
    if left := [arm for arm in run.arms if arm not in run.swept]:
        notes.append("Forks, imported logs and people's games are left out:")
        notes += [
            f"  {arm.dataset} {players_label(arm.players)} {arm.branch}".rstrip() for arm in left
        ]
    head = "".join(f"# {one_line(note)}\n" for note in notes)
    body = tomli_w.dumps(
        {key: value for key, value in top.items() if value != {}}, multiline_strings=True
    )
    if run.files:
        body += "\n[files]\n" + "".join(_file_entry(*file) for file in run.files.items())
    tables = (
        tomli_w.dumps({"sweeps": sweep}).replace("[sweeps]\n", "") for sweep in sweeps if sweep
    )
    return "\n".join([head + body, *(f"[[sweeps]]\n{table}" for table in tables)])


def _sweep_tables(run: RecordedRun, sources: Mapping[str, _Source]) -> Iterator[dict[str, Any]]:
    for name, source in sources.items():
        arms = [arm for arm in run.swept if arm.dataset == name]
        for table in _dataset_tables(run, arms, source.numbers):
            yield {"datasets": [source.given], **table}


def _dataset_tables(
    run: RecordedRun, arms: Sequence[Arm], numbers: Sequence[int]
) -> Iterator[dict[str, Any]]:
    crossed: dict[str, dict[frozenset[str], list[Episode]]] = {}
    for arm in arms:
        if len(free := run.free_players(arm)) > 1:
            crossed.setdefault(run.table_of(arm), {}).setdefault(free, []).extend(arm.episodes)
        else:
            _, seats, _ = json.loads(run.table_of(arm))
            settings = run.settings(arm.episodes[0])
            yield from (
                _as_table(run, part, free, seats, settings)
                for part in _stretches(arm.episodes, numbers)
            )
    for table, pairs in crossed.items():
        everyone = frozenset().union(*pairs)
        spans = {
            str(list(map(_span, _stretches(episodes, numbers)))) for episodes in pairs.values()
        }
        if len(spans) == 1 and all(frozenset(pair) in pairs for pair in combinations(everyone, 2)):
            pairs = {everyone: [episode for episodes in pairs.values() for episode in episodes]}
        for players, episodes in pairs.items():
            for part in _stretches(episodes, numbers):
                yield _as_table(run, part, players, *json.loads(table)[1:]) | {"cross_play": True}


def _stretches(episodes: Sequence[Episode], numbers: Sequence[int]) -> Iterator[list[Episode]]:
    """Each has games in a row of `numbers`, repeated equally often, so a range plays just these."""
    by_game: dict[int, list[Episode]] = {}
    for episode in episodes:
        by_game.setdefault(episode.game, []).append(episode)
    place = {number: position for position, number in enumerate(numbers)}
    for _, stretch in groupby(
        enumerate(sorted(by_game)), lambda p: (place[p[1]] - p[0], _span(by_game[p[1]])["repeats"])
    ):
        yield [episode for _, game in stretch for episode in by_game[game]]


def _as_table(
    run: RecordedRun,
    episodes: Sequence[Episode],
    players: Iterable[str],
    seats: Mapping[str, str],
    settings: Mapping[str, Any],
) -> dict[str, Any]:
    first = episodes[0]
    games = dict(sorted((episode.game, episode.game_hash) for episode in episodes))
    prompts = resolved_prompts(get_family(first.family), run.store.get_text(first.prompts_hash))
    hashes = _hashes(replace(first, prompts_hash=text_id(prompts_text(prompts))))
    return {
        "players": sorted(players),
        **_span(episodes),
        "seats": seats,
        "settings": settings,
        "hashes": {f"games {min(games)}-{max(games)}": digest(" ".join(games.values())), **hashes},
    }


def _models(episodes: Iterable[Episode], config: Config) -> dict[str, Any]:
    """What was really sent. The endpoint and prices are today's config's, if it has that model."""
    models: dict[str, Any] = {}
    endpoints = {}
    for name, sent in {
        name: m for episode in episodes for name, m in episode.models.items()
    }.items():
        spec = resolve_model(name, config, {}, offline=True)
        known = (
            config.models[name].model_dump(
                include={"reply_mode", "cache_hints", "usd_per_million_tokens"}, exclude_none=True
            )
            if name in config.models and spec.model == sent["model"]
            else {}
        )
        models[name] = {
            key: value for key, value in sent.items() if value not in (None, {})
        } | known
        models[name]["endpoint"] = spec.endpoint
        if persona := sent.get(INSTRUCTIONS):
            models[name][INSTRUCTIONS] = TEXT + persona
        if own := config.endpoints.get(spec.endpoint):
            table = own.model_dump(exclude_defaults=True, exclude={"extra"})
            if own.base_url:
                table["base_url"] = parse_address(own.base_url).base_url  # no login and no query
            if not VARIABLE_NAME.fullmatch(own.api_key_env or "KEY"):
                del table["api_key_env"]  # it may be a key, pasted in the wrong place
            endpoints[spec.endpoint] = table
    return {"models": models, "endpoints": {name: t for name, t in endpoints.items() if t}}


def _hashes(episode: Episode) -> dict[str, str]:
    prompts = {"prompts": episode.prompts_hash} if episode.models else {}
    state = own_state([episode.code])
    code = {k: v for k, v in (episode.code or {}).items() if split_code_key(k)[::2] not in state}
    return {"rules version": str(episode.rules_version), **prompts, **code}


def require_as_recorded(sweep: Sweep, plan: Plan) -> None:
    """Refuse a study whose games, prompts, rules or code here are not those that it names."""
    found = _hashes(plan.jobs[0].episode) if plan.jobs else {}
    dataset, *_ = sweep.datasets
    for key, expected in sweep.hashes.items():
        if key.startswith("games ") and isinstance(dataset, Dataset):
            spans = [
                range(int(a), int(b) + 1) for a, b in re.findall(r"(\d{1,10})-(\d{1,10})", key)
            ]
            games = (game for n, game in dataset.games.items() if any(n in span for span in spans))
            found[key] = digest(" ".join(text_id(game_text(game)) for game in games))
        if found.get(key, expected) != expected:
            raise InputError(
                f"The study does not match what is here: for {getattr(dataset, 'name', dataset)}, "
                f"`{key}` is {expected} in the file, and {found[key]} here. Get the dataset, code "
                "or release that it was made with, or delete that line under [hashes] to go on."
            )
