"""`delib annotate`, `label` and `agreement`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from delibtui.cli.options import ConfigFile, Db, KeepGoing, pairs
from delibtui.cli.outcome import label_and_report
from delibtui.cli.play import PlayerName, has_terminal
from delibtui.errors import InputError

Runs = Annotated[list[str], Argument(metavar="RUN", help="The runs whose talk is labelled.")]
RubricName = Annotated[
    str,
    Option(
        "--rubric",
        metavar="NAME|FILE",
        help="The questions to ask: claims, leakage, deception, tactics, deliberation, or your "
        "own .toml file.",
    ),
]


def annotate(
    runs: Runs,
    rubric: RubricName,
    judges: Annotated[
        list[str],
        Option("-m", "--model", metavar="JUDGE", help="The model that labels. Repeat it for more."),
    ],
    start: Annotated[
        int | None, Option("-s", "--start", help="Start at this game, counting from 0.")
    ] = None,
    end: Annotated[int | None, Option("-e", "--end", help="Stop before this game.")] = None,
    sets: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="KEY=VALUE",
            help="Set the judge's temperature, max_tokens or scratchpad.",
        ),
    ] = None,
    workers: Annotated[
        int | None,
        Option(
            "-n",
            "--workers",
            min=1,
            max=1024,
            help="How many episodes to label at once.",
            show_default="8",
        ),
    ] = None,
    budget_usd: Annotated[
        float | None, Option(min=0, help="Stop once a judge's labels have cost this much in all.")
    ] = None,
    budget_tokens: Annotated[
        int | None,
        Option(min=0, help="Stop once a judge's labels have used this many tokens in all."),
    ] = None,
    retry_failed: Annotated[
        bool, Option("--retry-failed", help="Ask again where three replies were unusable.")
    ] = False,
    keep_going: KeepGoing = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Forecast the calls and cost, and send nothing.")
    ] = False,
    everything: Annotated[
        bool, Option("--all", help="With --dry-run, add the tokens and the method.")
    ] = False,
    db: Db = None,
    config: ConfigFile = None,
) -> None:
    """Have a model label each stored message or episode. The same command again resumes."""
    from contextlib import ExitStack

    from delibtui.cli.output import warn
    from delibtui.labels.annotating import Annotator, Work, find_judge
    from delibtui.labels.label_sets import find_rubric
    from delibtui.players.roster import Roster
    from delibtui.store.database import Store
    from delibtui.sweep.spec import RunOptions

    sampling = {key.lower(): value for key, value in pairs("--set", sets, "KEY=VALUE").items()}
    options = RunOptions(
        workers=workers, budget_usd=budget_usd, budget_tokens=budget_tokens, keep_going=keep_going
    )
    with Store(db, create=False) as store, ExitStack() as opened:
        asked, roster = find_rubric(store, rubric), Roster.load(config, offline=dry_run)
        works = [
            Work(store, find_judge(roster, asked, name, sampling), runs, start, end, retry_failed)
            for name in dict.fromkeys(judges)
        ]
        if dry_run:
            from delibtui.cli.forecast import print_labels_forecast

            for work in works:
                print_labels_forecast(work, roster, everything)
            return
        for annotator in [opened.enter_context(Annotator(w, roster, warn, options)) for w in works]:
            if status := label_and_report(annotator):
                raise typer.Exit(status)


def label(
    runs: Runs,
    rubric: RubricName,
    size: Annotated[
        int, Option("--sample", min=1, help="How many messages or episodes to label.")
    ] = 50,
    player_name: PlayerName = None,
    blank: Annotated[
        bool, Option("--csv", help="Print the sample as a sheet to fill in, for `agreement`.")
    ] = False,
    db: Db = None,
) -> None:
    """Label a random sample yourself, without seeing any judge's answers."""
    from delibtui.labels.label_sets import find_rubric
    from delibtui.labels.sample import draw_sample
    from delibtui.labels.transcripts import blank_rows
    from delibtui.output.tables import write_csv
    from delibtui.people.starting import human
    from delibtui.store.database import Store
    from delibtui.store.episodes import list_episodes

    with Store(db, create=False) as store:
        asked = find_rubric(store, rubric)
        sample = draw_sample(store, list_episodes(store, runs), asked, size)
        if blank:
            write_csv(list(blank_rows(store, asked, sample)), sys.stdout, [])
            return
    if not has_terminal():
        raise InputError("This is not a terminal. Add --csv for a sheet to fill in.")
    from delibtui.tui.app import DelibApp
    from delibtui.tui.labelling import LabellingScreen

    DelibApp(db, first=LabellingScreen(asked, sample, human(player_name))).run_and_settle()


def agreement(
    runs: Runs,
    rubric: RubricName,
    labels: Annotated[
        list[Path] | None,
        Option(metavar="FILE.csv", help="Store these labels, and compare them too."),
    ] = None,
    form: Annotated[
        Literal["table", "json", "md"], Option("--format", help="How to print it.")
    ] = "table",
    db: Db = None,
) -> None:
    """Measure how far a judge agrees with people, or with another judge."""
    from delibtui.cli.output import print_json, print_tables, say
    from delibtui.output.agreement_tables import agreement_tables, compare_raters
    from delibtui.store.database import Store

    with Store(db, create=False) as store:
        found = compare_raters(store, runs, rubric, labels or (), say)
    if form == "json":
        print_json([pair.as_json() for pair in found], indent=2)
    else:
        print_tables(list(agreement_tables(found)), form)
