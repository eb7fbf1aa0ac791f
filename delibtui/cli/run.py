"""`delib run`."""

import re
import shlex
from typing import Annotated

import typer
from typer import Argument, Option

from delibtui.cli import original
from delibtui.cli.consent import consent_from
from delibtui.cli.options import (
    MODE_HELP,
    TOOLS_HELP,
    BudgetTokens,
    BudgetUsd,
    Code,
    ConfigFile,
    Db,
    Everything,
    KeepGoing,
    Seats,
    Sets,
    Trust,
    axes,
    pairs,
)
from delibtui.cli.outcome import play_and_report
from delibtui.errors import InputError


def run(
    ctx: typer.Context,
    datasets: Annotated[
        list[str] | None,
        Argument(
            metavar="DATASET|GAME.py|STUDY.toml",
            help="Names from `delib data list`, a game in Python, or a study file.",
        ),
    ] = None,
    players: Annotated[
        list[str] | None,
        Option(
            "-m",
            "--model",
            metavar="PLAYER",
            help="bot:NAME, PROVIDER:MODEL, a model id, FILE.py:FUNCTION or negmas:CLASS. "
            "Each one fills every seat of one arm.",
        ),
    ] = None,
    seats: Seats = None,
    crossed: Annotated[
        bool, Option("--cross-play", help="Play every pairing of the -m players.")
    ] = False,
    name: Annotated[
        str | None,
        Option("--name", metavar="RUN", help="The name under which the run is stored."),
    ] = None,
    overwrite: Annotated[
        bool, Option("-o", "--overwrite", help="Play finished episodes anew.")
    ] = False,
    start: Annotated[
        int | None, Option("-s", "--start", help="Start at this game, counting from 0.")
    ] = None,
    end: Annotated[int | None, Option("-e", "--end", help="Stop before this game.")] = None,
    repeats: Annotated[
        int | None, Option(min=1, help="How many times each arm plays each game.", show_default="1")
    ] = None,
    seed: Annotated[
        int | None, Option(help="The seed for the games' and the bots' random draws.")
    ] = None,
    tools: Annotated[bool | None, Option("--tools/--no-tools", help=TOOLS_HELP)] = None,
    mode: Annotated[str | None, Option(help=MODE_HELP)] = None,
    sets: Sets = None,
    workers: Annotated[
        int | None,
        Option(
            "-n",
            "--workers",
            min=1,
            max=1024,
            help="How many episodes to play at once.",
            show_default="8",
        ),
    ] = None,
    per_model: Annotated[
        int | None,
        Option(
            "--per-model",
            min=1,
            max=1024,
            help="The most episodes at once for any one model.",
        ),
    ] = None,
    shard: Annotated[
        str | None, Option(metavar="I/N", help="Play part I, from 0, of N. See `delib merge`.")
    ] = None,
    against: Annotated[
        str | None, Option(metavar="PLAYER|KEY=VALUE", help="Compare each arm with this baseline.")
    ] = None,
    metric: Annotated[
        str | None,
        Option(metavar="NAME", help="The metric that --against compares.", show_default="score"),
    ] = None,
    stop_early: Annotated[
        bool, Option("--stop-early", help="Stop each arm once its comparison is decided.")
    ] = False,
    budget_usd: BudgetUsd = None,
    budget_tokens: BudgetTokens = None,
    keep_going: KeepGoing = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Forecast the calls and cost, and send nothing.")
    ] = False,
    everything: Everything = False,
    db: Db = None,
    config: ConfigFile = None,
    code: Code = None,
    trust: Trust = False,
    # The flags that `original` reads. docs/reference/reproducing.md describes them.
    scenario: Annotated[str | None, Option("--scenario", hidden=True)] = None,
    folder: Annotated[str | None, Option("-g", "--game_folder", hidden=True)] = None,
    levels: Annotated[list[str] | None, Option("--exp_levels", hidden=True)] = None,
    oracle: Annotated[bool, Option("--oracle", hidden=True)] = False,
    full_obs: Annotated[bool, Option("--full_obs", hidden=True)] = False,
    rounds: Annotated[int | None, Option("--max_round", hidden=True)] = None,
    chars: Annotated[int | None, Option("--max_character", hidden=True)] = None,
) -> None:
    """Play games with models or bots, and print the results.

    The same command again resumes the run. With --name and -m but no dataset, it adds those players
    under that run's own conditions.
    """
    from delibtui.cli.output import say, warn
    from delibtui.stopping import Design, follow_rule
    from delibtui.sweep.request import plans_of, runners_of, study_of
    from delibtui.sweep.spec import RunOptions, Sweep

    settings = axes(
        sets,
        ("seed", seed),
        ("tools", tools),
        ("mode", mode),
        ("mode", "central" if oracle else None),
        ("mode", "full-obs" if full_obs else None),
        ("preferences", ",".join(original.preferences(levels)) or None),
        ("rounds", rounds),
        ("max_chars", chars),
    )
    sweep = Sweep(
        datasets=[*(datasets or ()), *original.datasets_named(scenario, folder)],
        players=[player.strip() for player in players or ()],
        seats=pairs("--seat", seats, "SEAT=PLAYER"),
        settings=settings,
        cross_play=crossed,
        name=name,
        start=start,
        end=end,
        repeats=repeats,
        shard=_shard(shard),
        command=shlex.join(["delib", "run", *ctx.meta["arguments"]]),
    )
    options = RunOptions(
        overwrite=overwrite,
        workers=workers,
        per_model=per_model,
        budget_usd=budget_usd,
        budget_tokens=budget_tokens,
        keep_going=keep_going,
        against=against,
        metric=metric,
        stop_early=stop_early,
    )
    study = study_of(sweep, options, consent_from(trust), db, config, code or (), offline=dry_run)
    if dry_run:
        from delibtui.cli.forecast import print_forecast

        for plan in plans_of(study):
            print_forecast(plan, study.roster, study.db, study.options.overwrite, everything)
            if study.options.stop_early:
                say(f"That is the most. {Design(plan, study.options)}")
        return
    status = 0
    with runners_of(study, warn) as runners:
        for runner in runners:
            follow_rule(runner)
        for runner in runners:
            status = max(status, play_and_report(runner, everything=everything))
            if runner.stop.is_set():
                break
    raise typer.Exit(status)


def _shard(given: str | None) -> tuple[int, int] | None:
    if given is None:
        return None
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", given)):
        raise InputError(f"--shard takes I/N, such as 0/4, not {given!r}.")
    return int(match[1]), int(match[2])
