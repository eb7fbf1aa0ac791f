"""`delib view`, `play` and `fork`."""

import re
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from delibtui.cli.options import (
    MODE_HELP,
    TOOLS_HELP,
    BudgetTokens,
    BudgetUsd,
    Code,
    ConfigFile,
    Db,
    GameCode,
    KeepGoing,
    Reveal,
    Seats,
    Sets,
    axes,
    pairs,
)
from delibtui.errors import InputError

if TYPE_CHECKING:
    from delibtui.people.live import KeyboardGame

Plain = Annotated[bool, Option("--plain", help="Play by lines, for screen readers and pipes.")]
PlayerName = Annotated[str | None, Option(help="Go by human:NAME, not human.")]


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def view(
    target: Annotated[
        str | None, Argument(metavar="RUN|EPISODE", help="The run or episode to open.")
    ] = None,
    reveal: Reveal = False,
    db: Db = None,
    config: ConfigFile = None,
    code: GameCode = None,
) -> None:
    """Open the viewer, to replay episodes or watch a run as it plays."""
    from delibtui.datasets.loose import load_games
    from delibtui.tui.app import DelibApp

    load_games(code or ())
    app = DelibApp(db, config, target, reveal=reveal)
    if not has_terminal():
        raise InputError("The viewer needs a terminal. `delib runs` and `delib show` print text.")
    app.run_and_settle()


def play(
    dataset: Annotated[
        str | None,
        Argument(metavar="DATASET", help="A dataset, such as menu, or a game in FILE.py."),
    ] = None,
    game: Annotated[int | None, Option(help="The game's number; the first by default.")] = None,
    seat: Annotated[
        str | None, Option("--as", metavar="SEAT", help="Your seat; the first by default.")
    ] = None,
    partner: Annotated[
        str | None,
        Option(
            "-m",
            "--model",
            metavar="PLAYER",
            help="The player in the other seats.",
            show_default="bot:honest, or else bot:random",
        ),
    ] = None,
    seats: Seats = None,
    resume: Annotated[
        str | None, Option(metavar="EPISODE", help="Continue a game that you left.")
    ] = None,
    plain: Plain = False,
    player_name: PlayerName = None,
    name: Annotated[
        str | None, Option(metavar="RUN", help="The run that stores the game.", show_default="play")
    ] = None,
    tools: Annotated[bool | None, Option("--tools/--no-tools", help=TOOLS_HELP)] = None,
    mode: Annotated[str | None, Option(help=MODE_HELP)] = None,
    seed: Annotated[
        int | None, Option(help="The seed for the game's and the bots' random draws.")
    ] = None,
    sets: Sets = None,
    db: Db = None,
    config: ConfigFile = None,
    code: Code = None,
) -> None:
    """Take a seat yourself, with models or bots in the others."""
    from delibtui.datasets.loose import load_games
    from delibtui.people.starting import human, plan_game, resume_game, start_game
    from delibtui.players.roster import Roster
    from delibtui.store.database import Store

    if (dataset is None) == (resume is None):
        raise InputError("Name a dataset, as in `delib play menu`, or give --resume EPISODE alone.")
    load_games(code or ())
    roster, plan = Roster.load(config, code=code or ()), None
    if dataset is not None:
        settings = axes(sets, ("tools", tools), ("mode", mode), ("seed", seed))
        pinned = pairs("--seat", seats, "SEAT=PLAYER")
        person = human(player_name)
        plan = plan_game(roster, dataset, game, seat, person, partner, pinned, settings, name, db)
    _require_somewhere_to_play(plain)
    with Store(db, create=plan is not None) as store:
        live = start_game(store, roster, plan) if plan else resume_game(store, roster, resume or "")
        _sit(live, plain, db, config)


def _require_somewhere_to_play(plain: bool) -> None:
    if not plain and not has_terminal():
        raise InputError("This is not a terminal. Add --plain to play by lines.")


def _sit(live: "KeyboardGame", plain: bool, db: Path | None, config: Path | None) -> None:
    if plain:
        from delibtui.cli.plain import play_by_lines

        raise typer.Exit(play_by_lines(live))
    from delibtui.tui.app import DelibApp

    DelibApp(db, config, live=live).run_and_settle()


def fork(
    episode: Annotated[
        str,
        Argument(metavar="EPISODE|RUN", help="The episode or run to branch. It is not changed."),
    ],
    turn: Annotated[
        int | None, Option(help="Branch at this turn. Earlier turns are kept, and cost no calls.")
    ] = None,
    turns: Annotated[
        str | None,
        Option(metavar="N|all", help="Branch at this many turns of each episode, at random."),
    ] = None,
    movers: Annotated[
        list[str] | None, Option("--as", metavar="SEAT", help="Branch only at this seat's turns.")
    ] = None,
    owners: Annotated[
        list[str] | None,
        Option("--of", metavar="PLAYER", help="Branch only at this player's turns."),
    ] = None,
    start: Annotated[int, Option("-s", "--start", help="Start at this game of the run.")] = 0,
    end: Annotated[int | None, Option("-e", "--end", help="Stop before this game.")] = None,
    seats: Seats = None,
    player: Annotated[
        str | None,
        Option(
            "-m",
            "--model",
            metavar="PLAYER",
            help="Put this player in every seat that --seat does not name.",
        ),
    ] = None,
    say: Annotated[
        str | None,
        Option(
            metavar="[SEAT=]TEXT",
            help="Keep this turn's action, and replace its message with this.",
        ),
    ] = None,
    claims: Annotated[
        str | None,
        Option(
            metavar="[SEAT=]JSON",
            help="Keep this turn's action, and replace its claims, which are all that a bot hears.",
        ),
    ] = None,
    repeats: Annotated[int, Option(help="Play the branch this many times.")] = 1,
    rollouts: Annotated[
        int, Option(help="Play on from each fork's first turn this many times in all.")
    ] = 1,
    temperature: Annotated[
        float | None,
        Option(help="The temperature of the seats that --as or --of names, or else of all."),
    ] = None,
    name: Annotated[
        str | None, Option(metavar="RUN", help="The run that stores the forks.")
    ] = None,
    workers: Annotated[
        int | None, Option("-n", "--workers", min=1, help="How many forks to play at once.")
    ] = None,
    budget_usd: BudgetUsd = None,
    budget_tokens: BudgetTokens = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Count the forks and their turns, and send nothing.")
    ] = False,
    keep_going: KeepGoing = False,
    plain: Plain = False,
    player_name: PlayerName = None,
    reveal: Reveal = False,
    db: Db = None,
    config: ConfigFile = None,
    code: Code = None,
) -> None:
    """Branch an episode at any turn. Swap a model, replace a message, or --seat SEAT=human.

    Given a run, it branches every episode, for `delib export --format preferences`.
    """
    from delibtui.cli.branches import branch
    from delibtui.cli.outcome import play_and_report
    from delibtui.cli.output import say as tell
    from delibtui.cli.output import warn
    from delibtui.datasets.loose import load_games
    from delibtui.engine.escaping import for_terminal
    from delibtui.engine.player_names import HUMAN, is_human
    from delibtui.engine.rules import seated
    from delibtui.episodes.selection import Selection
    from delibtui.forks.branches import EVERY_GAME, Branching, is_run
    from delibtui.forks.fork import Fork, plan_fork
    from delibtui.output.fork_verdict import fork_verdict
    from delibtui.people.starting import human, start_game
    from delibtui.players.roster import Roster
    from delibtui.store.database import Store
    from delibtui.sweep.runner import Runner
    from delibtui.sweep.spec import RunOptions

    if (turn is None) == (turns is None):
        raise InputError("Say where to branch: at one --turn N, or at --turns N or --turns all.")
    pinned = {
        seat: human(player_name) if who == HUMAN else who
        for seat, who in pairs("--seat", seats, "SEAT=PLAYER").items()
    }
    command = shlex.join(["delib", *sys.argv[1:]])
    wanted = Fork(
        episode=episode,
        turn=turn or 0,
        seats=pinned,
        player=player,
        say=say,
        claims=claims,
        repeats=repeats,
        name=name,
        command=command,
        reveal=reveal,
        sampling={} if temperature is None else {"temperature": temperature},
    )
    where = Branching(
        fork=wanted,
        turn=turn,
        turns=_how_many(turns),
        movers=Selection(owners or (), movers or ()),
        games=range(start, EVERY_GAME.stop if end is None else end),
        rollouts=rollouts,
    )
    load_games(code or ())
    roster = Roster.load(config, code=code or (), offline=dry_run)
    options = RunOptions(
        workers=workers, budget_usd=budget_usd, budget_tokens=budget_tokens, keep_going=keep_going
    )
    with Store(db, create=False) as store:
        if dry_run or turns or is_run(store, episode) or where != Branching(fork=wanted, turn=turn):
            raise typer.Exit(branch(where, roster, db, options, dry_run))
        plan = plan_fork(wanted, store, roster)
        first = plan.jobs[0]
        bots = seated(first.family, first.setup, first.episode.players).listening_bots
        if bots and say is not None and claims is None:
            warn("Bots hear no words, and this message has no claims. Give them with --claims.")
        if bots and first.opening and not first.setup.has_claims:
            warn("Bots hear no words, so they know nothing that was said before this fork.")
        if any(map(is_human, plan.jobs[0].episode.players.values())):
            _require_somewhere_to_play(plain)
            _sit(start_game(store, roster, plan), plain, db, config)
            return
    with Runner(plan, roster, db, warn, options) as runner:
        status = play_and_report(runner, tables=False)
        print(for_terminal(fork_verdict(runner.store, [job.episode.id for job in plan.jobs])))
        tell(f"For more, run: delib stats {shlex.quote(plan.run)} --all", "dim")
    raise typer.Exit(status)


def _how_many(turns: str | None) -> int | None:
    if turns is None or turns.strip().lower() == "all":
        return None
    if not re.fullmatch(r"0*[1-9][0-9]{0,8}", turns.strip()):
        raise InputError(f"--turns takes a count from 1 up, or all, and not {turns[:40]!r}.")
    return int(turns)
