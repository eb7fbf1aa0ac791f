"""A file to edit into a game of one's own: a bundled game's, or one for a family."""

import inspect
import json
import shlex
from pathlib import Path

import tomli_w

from delibtui.datasets.files import dump_game, is_toml, read_dataset, read_tables, render_dataset
from delibtui.datasets.library import standard_games
from delibtui.datasets.making import generate_dataset
from delibtui.engine.player_names import BOT_PREFIX
from delibtui.engine.setup import Setup
from delibtui.errors import unknown
from delibtui.families import family_names, get_family


def starter_files(name: str, path: Path) -> dict[Path, str]:
    """The text of `path`, and after it that of any file of rows which it names."""
    starter = standard_games().get(name) or _starter_of_family(name)
    if starter and is_toml(path):
        text = starter.read_text("utf-8").replace(" FILE", f" {shlex.quote(path.name)}")
        if not isinstance(rows := read_tables(starter).get("games"), str):
            return {path: text}
        copy = path.with_name(f"{path.stem.lstrip('.')}-{Path(rows).name}")
        text = text.replace(f'"{rows}"', json.dumps(copy.name, ensure_ascii=False))
        return {path: text, copy: (starter.parent / rows).read_text("utf-8")}
    dataset = read_dataset(starter) if starter else generate_dataset(name, "", 1)
    if not is_toml(path):
        return {path: render_dataset(dataset)}
    games = [dump_game(game) for game in dataset.games.values()]
    header = "# One generated game, to edit. Run `delib data check` after each change.\n"
    return {path: header + tomli_w.dumps({"family": dataset.family.name, "games": games})}


def starter_bots(name: str, path: Path) -> list[str]:
    """To try it with: two of the strategies that its file defines, or else its family's best."""
    dataset = read_dataset(standard_games().get(name) or _starter_of_family(name) or path)
    family, game = dataset.family, next(iter(dataset.games.values()))
    bots = family.bots_at(Setup(game, family.settings_type(), family.prompts))
    own = [bot for bot in bots if bot not in get_family(family.name).bots]
    return [BOT_PREFIX + bot for bot in own[:2] or ["honest" if "honest" in bots else "random"]]


def _starter_of_family(name: str) -> Path | None:
    if name not in family_names():
        raise unknown("game or family", name, {*standard_games(), *family_names()})
    family = get_family(name)
    beside = Path(inspect.getfile(type(family))).with_name("starter.toml")
    starter = family.data.starter_file or beside
    return starter if starter.is_file() else None
