"""`delib data`."""

import shlex
import sys
import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from delibtui.cli.options import GameCode, ImportOptions, Sets, axes, pairs
from delibtui.errors import InputError, user_path

if TYPE_CHECKING:
    from delibtui.datasets.files import Dataset

app = typer.Typer(help="List, make, import and check datasets.", no_args_is_help=True)

DatasetName = Annotated[
    str, Argument(metavar="DATASET", help="A name, or a JSON, TOML or Python file.")
]
NewName = Annotated[str, Option("--name", help="The new dataset's name.")]
Force = Annotated[bool, Option("--force", help="Replace a dataset of that name.")]
Form = Annotated[Literal["table", "json"], Option("--format")]
All = Annotated[bool, Option("--all", help="Print everything, and not just one screen.")]
SCREEN_WIDTH, SCREEN_LINES = 80, 23
MAX_OWN_LISTED = 8
MAX_FIGURES = 15
MAX_REVIEWS = 3
MAX_REMARKS = 4


def _print_names(title: str, names: Iterable[str]) -> None:
    from delibtui.engine.escaping import for_terminal

    lines = textwrap.wrap(", ".join(names), SCREEN_WIDTH - 2, break_on_hyphens=False)
    print(for_terminal("\n  ".join([title, *lines])))


@app.command("list")
def list_datasets(form: Form = "table", everything: All = False) -> None:
    """The bundled datasets and your own."""
    from delibtui.cli.output import print_json, print_tables, say
    from delibtui.datasets.files import read_header
    from delibtui.datasets.library import bundled_folder, dataset_paths
    from delibtui.output.listings import library_tables

    found: list[dict[str, Any]] = []
    for name, path in dataset_paths().items():
        try:
            header = read_header(path)
        except InputError as error:
            say(str(error), "yellow")
            continue
        where = "bundled" if path.parent == bundled_folder() else str(path)
        entry = {"name": name, "family": header.family, "file": where, "games": len(header.games)}
        found.append(entry | {"description": header.description})
    if form == "json":
        print_json(found, indent=2)
    elif everything:
        print_tables(library_tables(found))
    else:
        own = [entry for entry in found if entry["file"] != "bundled"]
        for table in library_tables([entry for entry in found if entry not in own]):
            _print_names(table.title, (row[0] for row in table.rows))
        print()
        if len(own) > MAX_OWN_LISTED:
            _print_names("Your own", (entry["name"] for entry in own))
        else:
            print_tables(library_tables(own))
        print("Add --all for each one's size and description.")


@app.command()
def show(
    name: DatasetName,
    position: Annotated[int | None, Argument(metavar="GAME", help="The same as --game.")] = None,
    number: Annotated[
        int | None, Option("--game", help="Print this game, secrets and all.")
    ] = None,
    form: Form = "table",
    everything: All = False,
    code: GameCode = None,
) -> None:
    """A dataset's seats, bots and settings, or one of its games."""
    from delibtui.cli.output import print_json, print_tables
    from delibtui.datasets.files import dump_game, render_dataset
    from delibtui.datasets.loose import open_dataset
    from delibtui.engine.escaping import for_terminal
    from delibtui.output.listings import dataset_tables
    from delibtui.output.tables import TextTable

    dataset = open_dataset(name, code=code or ())
    number = position if number is None else number
    if number is not None and form == "json":
        print_json(dump_game(dataset.game(number)), indent=2)
    elif number is not None:
        print(for_terminal(dataset.family.display.describe(dataset.game(number))))
    elif form == "json":
        print(for_terminal(render_dataset(dataset)), end="")
    else:
        rows = [[key, str(value)] for key, value in dataset.settings.items()]
        own = [TextTable("This dataset's own settings", ["setting", "value"], rows, 2)] * bool(rows)
        about, *options = dataset_tables(dataset)
        print_tables([about, *options, *own] if everything else [about])
        if not everything:
            for table in options:
                _print_names(table.title, (row[0] for row in table.rows))
            for table in own:
                _print_names(table.title, map("=".join, table.rows))
            print("Add --all for what each means.")


@app.command()
def new(
    game: Annotated[
        str, Argument(metavar="GAME", help="A standard game or a family, as dilemma or committee.")
    ],
    file: Annotated[Path, Argument(metavar="FILE", help="The file to write, such as hire.toml.")],
    force: Annotated[bool, Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Write a commented dataset that runs as it is, to edit into a game of your own."""
    from delibtui.cli.output import say
    from delibtui.datasets.library import SUFFIXES
    from delibtui.datasets.starters import starter_bots, starter_files

    path = user_path(file)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"A dataset's file ends in .toml or .json. Try {file}.toml.")
    if path.exists() and not force:
        raise InputError(f"{path} exists. Choose another name, or add --force.")
    (_, text), *beside = starter_files(game, path).items()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    for rows, content in beside:  # they may be the user's own by now, so even --force keeps them
        if rows.exists():
            say(f"Kept {rows}, which is there already. The games come from it.")
        else:
            rows.write_text(content, encoding="utf-8")
            say(f"Wrote {rows}, with a row for each game. Put your own there.")
    players = " ".join(f"-m {shlex.quote(bot)}" for bot in starter_bots(game, path))
    say(f"Wrote {path}. Try: delib run {shlex.quote(str(path))} {players}")


@app.command()
def prompts(
    name: DatasetName,
    prompt: Annotated[str | None, Argument(metavar="PROMPT", help="Print this template.")] = None,
    everything: All = False,
    code: GameCode = None,
) -> None:
    """List the prompts that a template file can replace, or print one to start from."""
    from delibtui.cli.output import print_tables
    from delibtui.datasets.loose import open_dataset
    from delibtui.errors import unknown
    from delibtui.output.tables import TextTable

    family = open_dataset(name, code=code or ()).family
    templates = family.prompts.templates
    if prompt is None and not everything:
        _print_names(f"Prompts of {family.name}", templates)
        print("Name one to print it, or add --all for their placeholders.")
    elif prompt is None:
        rows = [[n, " ".join(f"${p}" for p in family.prompts.placeholders(n))] for n in templates]
        print_tables([TextTable(f"Prompts of {family.name}", ["prompt", "placeholders"], rows, 2)])
    elif prompt in templates:
        print(templates[prompt].strip())
    else:
        raise unknown("prompt", prompt, templates)


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def generate(
    ctx: typer.Context,
    family: Annotated[str, Argument(metavar="FAMILY", help="Such as menu, or FILE.py.")],
    name: NewName,
    count: Annotated[int, Option(help="How many games.")] = 60,
    seed: Annotated[int, Option(help="The same seed gives the same games.")] = 0,
    sets: Annotated[
        list[str] | None, Option("--set", metavar="SIZE=N", help="The same as --SIZE N.")
    ] = None,
    force: Force = False,
) -> None:
    """Generate games. A family's sizes are options too, such as --dishes, --tasks and --seats.

    `delib data show FAMILY` lists them. A setting given in the same way is kept in the dataset.
    """
    from delibtui.datasets.library import target_path
    from delibtui.datasets.loose import family_in
    from delibtui.datasets.making import generate_dataset
    from delibtui.families import is_game_file

    words = [word for argument in ctx.args for word in argument.split("=", 1)]
    flags, values = words[::2], words[1::2]
    if len(flags) != len(values) or not all(flag.startswith("--") for flag in flags):
        raise InputError(f"Sizes are written like --seats 3, not {' '.join(ctx.args)!r}.")
    extra = [f"{flag[2:]}={value}" for flag, value in zip(flags, values, strict=True)]
    sizes = pairs("--set", [*(sets or ()), *extra], "SIZE=N")
    target_path(name)
    sizes = {key.replace("-", "_"): value for key, value in sizes.items()}
    if is_game_file(family):
        family = family_in(user_path(family)).name
    _save(generate_dataset(family, name, count, seed, sizes), force)


@app.command("import")
def import_games(
    path: Annotated[Path, Argument(metavar="PATH", help="Another tool's file or folder of games.")],
    name: Annotated[
        str | None, Option("--name", help="The new dataset's name; the path's by default.")
    ] = None,
    sets: ImportOptions = None,
    force: Force = False,
) -> None:
    """Import another tool's games as a dataset. No code in them is run."""
    from delibtui.datasets.library import target_path
    from delibtui.datasets.making import import_dataset

    name = user_path(path).resolve().stem if name is None else name
    target_path(name)
    _save(import_dataset(user_path(path), name, pairs("--set", sets, "KEY=VALUE")), force)


@app.command()
def vary(
    source: Annotated[
        str, Argument(metavar="FILE", help="A committee case, or a dataset of them.")
    ],
    name: NewName,
    count: Annotated[int, Option(help="How many variants of each case.")] = 12,
    seed: Annotated[int, Option(help="The same seed gives the same variants.")] = 0,
    keep: Annotated[
        list[str] | None,
        Option(metavar="PART", help="Leave this as written: order, names, holders or seats."),
    ] = None,
    swap: Annotated[
        list[str] | None,
        Option(metavar="PART", help="Vary this even where the wording puts it in doubt."),
    ] = None,
    everything: All = False,
    force: Force = False,
    code: GameCode = None,
) -> None:
    """Counterbalance a case: vary the order and names of its options, and who holds what."""
    from delibtui.cli.output import say
    from delibtui.datasets.library import target_path
    from delibtui.datasets.loose import open_dataset
    from delibtui.datasets.varying import vary_dataset
    from delibtui.episodes.job import game_text
    from delibtui.store.database import text_id

    kept, swapped = ({p.strip() for v in flag or () for p in v.split(",")} for flag in (keep, swap))
    if both := kept & swapped:
        raise InputError(f"--keep and --swap both name {min(both)}. Leave one out.")
    written = open_dataset(source, code=code or ())
    if (target := target_path(name)).resolve() == user_path(source).resolve() or name == source:
        raise InputError(f"The variants would replace their source, {target}. Choose another name.")
    parts = dict.fromkeys(kept, False) | dict.fromkeys(swapped, True)
    dataset, remarks = vary_dataset(
        written, name, count, seed, parts, lambda game: text_id(game_text(game))
    )
    _save(dataset, force)
    several = len(written.games) > 1
    lines = [f"Game {n}: " * several + line for n, own in remarks.items() for line in own]
    for line in lines if everything else lines[:MAX_REMARKS]:
        say(f"Warning: {line}", "yellow")
    if len(lines) > MAX_REMARKS and not everything:
        of = f", on {len(remarks)} of the {len(written.games)} cases in all" * several
        say(f"Add --all for {len(lines) - MAX_REMARKS} more warnings{of}.")
    if lines:
        say("Reword those lines, or add --swap PART to vary a part that was kept.")
    say(
        "No code can tell if a name has a meaning, or a fact belongs to a role. If so, add --keep "
        f"names or --keep holders. To read a variant: delib data show {name} 0"
    )
    if several:
        say("In results, each case and its variants count as one sample.")
    else:
        say("Results on these will speak for this one case.")


def _save(dataset: "Dataset", force: bool) -> None:
    from delibtui.cli.output import say
    from delibtui.datasets.library import save_dataset
    from delibtui.families import is_game_file, source_of

    path, family = save_dataset(dataset, replace=force), source_of(dataset.family.name)
    say(f"Saved {len(dataset.games)} {family} games as {dataset.name} in {path}.")
    if is_game_file(family):
        say(f"Wherever you name it, add: --code {family}")


@app.command()
def check(
    name: DatasetName,
    number: Annotated[int | None, Option("--game", help="Check this game alone.")] = None,
    sets: Sets = None,
    form: Form = "table",
    everything: All = False,
    code: GameCode = None,
) -> None:
    """Verify every game, and measure the baselines that show how much talk matters."""
    from dataclasses import replace

    from delibtui.datasets.loose import open_dataset
    from delibtui.sweep.conditions import choices_for, require_known_settings, shared_settings

    dataset, varied = open_dataset(name, code=code or ()), axes(sets)
    require_known_settings(varied, [dataset.family])
    conditions = choices_for(dataset, varied) if varied else [dataset.settings]
    for settings in conditions if varied else ():
        shared_settings(dataset.family, settings)
    for place, settings in enumerate(conditions):
        if place:  # games remember what was checked, so each condition reads its own
            dataset = open_dataset(name, code=code or ())
        games = dataset.games if number is None else {number: dataset.game(number)}
        chosen = {key: settings[key] for key in varied}
        _check(replace(dataset, games=games, settings=settings), chosen, form, everything)


def _check(dataset: "Dataset", chosen: Mapping[str, Any], form: str, everything: bool) -> None:
    from itertools import accumulate, islice

    from delibtui.cli.output import print_json, print_tables
    from delibtui.datasets.making import brief_review, check_dataset, mean_figures
    from delibtui.engine.escaping import for_terminal
    from delibtui.output.headings import heading
    from delibtui.output.numbers import figure
    from delibtui.output.tables import TextTable

    condition = " ".join(f"{key}={value}" for key, value in chosen.items())
    try:
        figures = check_dataset(dataset)
    except InputError as error:
        if not chosen:
            raise
        raise InputError(f"With {condition}: {error}") from None
    means = mean_figures(figures)
    if form == "json":
        header = {
            "dataset": dataset.name,
            "family": dataset.family.name,
            "games": len(dataset.games),
            **({"set": dict(chosen)} if chosen else {}),
        }
        per_game = [{"game": number, **game} for number, game in figures.items()]
        # What is not a number has no mean, but a dataset of one game can show it all the same.
        alone = next(iter(figures.values())) if len(figures) == 1 else {}
        print_json({**alone, **header, **means, "per_game": per_game})
    else:
        count = len(dataset.games)
        games = f"all {count} games" if count > 1 else f"game {next(iter(dataset.games))}"
        title = f"{dataset.name}: {games} verified" + f" with {condition}" * bool(chosen)
        rows = [
            [
                heading(key, dataset.family),
                f"{value:,}" if isinstance(value, int) else figure(value),
            ]
            for key, value in means.items()
        ]
        shown = rows if everything else rows[:MAX_FIGURES]
        # A family works its figures out from the game alone.
        column = "mean before --set" if chosen else "mean"
        print_tables([TextTable(title, ["figure", column], shown)])
        reviews = {n: game["review"] for n, game in figures.items() if "review" in game}
        first = next(iter(dataset.games))
        brief = brief_review(dataset, first)
        parts = [*[(first, brief)] * bool(brief), *islice(reviews.items(), MAX_REVIEWS)]
        texts = [f"Game {n}: " + "\n  ".join(lines) for n, lines in parts]
        lines = "\n".join(texts if everything else texts[:1]).splitlines()
        room = SCREEN_LINES - len(shown) - 6  # less the table's frame, and what follows
        heights = accumulate(len(line) // SCREEN_WIDTH + 1 for line in lines)
        fitting = lines if everything else lines[: sum(height <= room for height in heights)]
        if fitting:
            print(for_terminal("\n".join(fitting)))
        more = ["--all for the rest"] * (len(fitting) < len(lines) or len(shown) < len(rows))
        if brief and not everything:
            more = [f"--all for {'the rest and ' * bool(more)}the prompts"]
        more += ["--game N for another game"] * (len(reviews) > (MAX_REVIEWS if everything else 1))
        if more:
            print(f"Add {', or '.join(more)}.")


@app.command()
def score(name: DatasetName, code: GameCode = None) -> None:
    """Score JSON lines of `game` and `decision` from stdin, printing a line of metrics for each."""
    from delibtui.cli.output import print_json, say
    from delibtui.datasets.decisions import score_lines
    from delibtui.datasets.loose import open_dataset

    dataset = open_dataset(name, code=code or ())
    if sys.stdin.isatty():
        say('Type lines like {"game": 0, "decision": ...}, and end with Ctrl-D.')
    for metrics in score_lines(dataset, sys.stdin.buffer):
        print_json(metrics)
