"""`delib stats`, `export`, `show` and `runs`."""

import sys
from typing import Annotated, Literal

from typer import Argument, Option

from delibtui.cli.options import ConfigFile, Db, Everything, GameCode, Judges, Reveal
from delibtui.errors import InputError

PoolPeople = Annotated[
    bool, Option("--pool-people", help="Count every human:NAME as the one player human.")
]
NO_RUNS = "No runs yet. Try: delib run menu -m bot:honest"


def stats(
    runs: Annotated[
        list[str] | None,
        Argument(metavar="RUN", help="The runs to read. By default, all but previews."),
    ] = None,
    form: Annotated[
        Literal["table", "json", "csv", "md", "latex"], Option("--format", help="How to print it.")
    ] = "table",
    metrics: Annotated[
        list[str] | None,
        Option(
            "--metric",
            metavar="NAME",
            help="Show this metric, by its key or heading. Repeat it for more.",
        ),
    ] = None,
    against: Annotated[
        str | None,
        Option(metavar="PLAYER|KEY=VALUE", help="Compare every arm with this one, game by game."),
    ] = None,
    by: Annotated[
        Literal["arm", "player"],
        Option(help="One row for each arm, or for each player across its seats."),
    ] = "arm",
    crossed: Annotated[
        bool,
        Option("--cross-play", help="Show each player's effect, and the matrix of partners."),
    ] = False,
    everything: Everything = False,
    pooled: PoolPeople = False,
    judges: Judges = None,
    db: Db = None,
) -> None:
    """Print a run's results, with 95% intervals.

    It prints the chief table in one screen. --all adds diagnoses, talk, tokens, methods and what
    each heading means. JSON and CSV always hold every metric.
    """
    from delibtui.cli.answer import print_answer, print_everything
    from delibtui.cli.output import print_json, print_tables, say
    from delibtui.output.crossplay_tables import cross_play_tables
    from delibtui.output.csv_rows import (
        ARM_COLUMNS,
        PLAYER_COLUMNS,
        cross_play_records,
        stats_record,
    )
    from delibtui.output.summaries import Summary
    from delibtui.output.tables import write_csv
    from delibtui.stats.attendance import result_episodes
    from delibtui.store.database import Store

    names = [name.strip() for given in metrics or () for name in given.split(",")]
    with Store(db, create=False) as store:
        episodes = result_episodes(store, runs or ())
        summary = Summary(store, episodes, names, against, by == "player", pooled, judges or ())
        tables = summary.cross_play() if crossed else []
        if form == "json":
            print_json([t.as_json() for t in tables] if crossed else summary.as_json(), indent=2)
        elif form == "csv" and crossed:
            write_csv(
                [row for table in tables for row in cross_play_records(table)],
                sys.stdout,
                ["dataset"],
            )
        elif form == "csv":
            lead = ARM_COLUMNS if by == "arm" else PLAYER_COLUMNS
            write_csv([stats_record(row) for row in summary.as_json()], sys.stdout, lead)
        elif crossed:
            print_tables(summary.finished(cross_play_tables(tables)), form)
        elif summary.rows and form == "latex":
            print_tables([summary.paper_table()], form)
        elif summary.rows and (everything or form == "md"):
            print_everything(summary, summary.tables(), form)
        elif summary.rows:
            print_answer(summary)
    if not episodes:
        say("No episodes in these runs yet." if runs else NO_RUNS)
    elif crossed and not tables:
        say("No lineup here mixes players. Play some with: delib run ... --cross-play")


def show(
    episode: Annotated[str, Argument(metavar="EPISODE", help="An id, or the start of one.")],
    seat: Annotated[
        str | None,
        Option("--as", metavar="SEAT", help="Print only what this seat saw, with its brief."),
    ] = None,
    calls: Annotated[
        bool, Option("--calls", help="Print each exact request and raw reply as a JSON line.")
    ] = False,
    judge_calls: Annotated[
        bool, Option("--judge-calls", help="Print each call of `delib annotate` as a JSON line.")
    ] = False,
    reveal: Reveal = False,
    db: Db = None,
    code: GameCode = None,
) -> None:
    """Print one episode, with its private steps and scores."""
    from delibtui.cli.output import print_json, warn
    from delibtui.cli.transcript import print_transcript
    from delibtui.datasets.loose import load_games
    from delibtui.episodes.open_games import withheld_notice
    from delibtui.episodes.transcript import load_transcript
    from delibtui.store.calls import read_calls
    from delibtui.store.database import Store
    from delibtui.store.episodes import find_episode
    from delibtui.store.judge_calls import read_judge_calls

    load_games(code or ())
    with Store(db, create=False) as store:
        found = find_episode(store, episode)
        transcript = load_transcript(store, found, reveal=reveal)
        seat = transcript.find_seat(seat) if seat else transcript.sole_seat
        if not (calls or judge_calls):
            print_transcript(transcript, seat)
            if transcript.is_withheld():
                warn(withheld_notice([found]))
            return
        transcript.require_known("its calls")
        for call, request in (read_judge_calls if judge_calls else read_calls)(store, found.id):
            if seat in (None, call.seat):
                print_json(call._asdict() | {"request": request})


def runs(
    run: Annotated[str | None, Argument(metavar="RUN", help="List this run's episodes.")] = None,
    study: Annotated[bool, Option("--study", help="Print the run as a study file.")] = False,
    everything: Everything = False,
    db: Db = None,
    config: ConfigFile = None,
    code: GameCode = None,
) -> None:
    """List the runs, newest first, or the episodes of one."""
    from delibtui.cli.output import print_briefly, print_tables, say
    from delibtui.datasets.loose import load_games
    from delibtui.output.listings import episodes_table, runs_table
    from delibtui.store.database import Store
    from delibtui.store.episodes import list_episodes

    with Store(db, create=False) as store:
        if study:
            from delibtui.models.config import find_config
            from delibtui.sweep.recorded import RecordedRun, study_text

            if run is None:
                raise InputError("Name the run, as in: delib runs RUN --study")
            load_games(code or ())
            print(study_text(RecordedRun(store, run), find_config(config).config), end="")
            return
        table = (
            runs_table(store) if run is None else episodes_table(run, list_episodes(store, [run]))
        )
    if table.rows or run:
        (print_tables if everything else print_briefly)([table])
    else:
        say(NO_RUNS)
