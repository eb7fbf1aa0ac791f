"""`delib init` and `delib doctor`."""

import os
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from delibtui.cli.options import ConfigFile, Sets, axes
from delibtui.errors import InputError


def init(
    config: ConfigFile = None,
    people: Annotated[
        bool, Option("--people", help="Write a study for `delib serve`, with a consent template.")
    ] = False,
    force: Annotated[bool, Option("--force", help="Replace the files if they exist.")] = False,
) -> None:
    """Write a commented config.toml, or a study with participants, to start from."""
    from importlib.resources import files

    from delibtui.cli.output import say
    from delibtui.models.config import starter_config

    if people:
        starter = sorted(files("delibtui.people").joinpath("starter").iterdir(), key=str)
        texts = {Path(file.name): file.read_text("utf-8") for file in starter}
        then = "Try: delib serve study.toml"
    else:
        texts = {config or Path(os.environ.get("DELIB_CONFIG") or "config.toml"): starter_config()}
        then = "Keys go in .env or the environment. `delib doctor` tests them."
    for path in (path for path in texts if path.exists() and not force):
        raise InputError(f"{path} exists already. Edit it, or replace it with --force.")
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    say(f"Wrote {', '.join(map(str, texts))}. {then}")


def doctor(
    named: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PLAYER", help="The players to test. By default, all that are configured."
        ),
    ] = None,
    players: Annotated[
        list[str] | None, Option("-m", "--model", metavar="PLAYER", help="The same as PLAYER.")
    ] = None,
    dataset: Annotated[
        str | None, Option(metavar="NAME", help="Move in this dataset's first game, not in menu's.")
    ] = None,
    sets: Sets = None,
    config: ConfigFile = None,
) -> None:
    """Test each endpoint and model with one real move."""
    from delibtui.doctor import Probe, examine
    from delibtui.engine.escaping import for_terminal
    from delibtui.models.config import load_config
    from delibtui.models.routes import load_environment

    chosen = [*(named or ()), *(players or ())]
    healthy = True
    for diagnosis in examine(
        chosen, load_config(config), load_environment(), Probe(dataset, axes(sets))
    ):
        healthy &= diagnosis.ok
        print("ok    " if diagnosis.ok else "FAILED", for_terminal(diagnosis.summary), flush=True)
    raise typer.Exit(0 if healthy else 1)
