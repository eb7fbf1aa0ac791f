"""`delib import`."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, TypeVar

from typer import Argument, Option

from delibtui.cli.options import Db, ImportOptions, pairs
from delibtui.errors import user_path

LOGS_A_LINE = 250
LogT = TypeVar("LogT")


def import_logs(
    path: Annotated[Path, Argument(metavar="PATH", help="A log, a folder of them, or a corpus.")],
    dataset: Annotated[str, Option(metavar="NAME", help="The dataset with the game they play.")],
    name: Annotated[str, Option(metavar="RUN", help="The run that stores them.")],
    sets: ImportOptions = None,
    db: Db = None,
) -> None:
    """Import another tool's logs, or people's dialogues. They replay and score like our own."""
    from delibtui.cli.answer import print_answer
    from delibtui.cli.output import say, warn
    from delibtui.datasets.library import load_dataset
    from delibtui.episodes.imported import read_logs, store_logs
    from delibtui.output.summaries import Summary
    from delibtui.store.database import Store
    from delibtui.store.episodes import episodes_of_run
    from delibtui.sweep.plan import check_run_name

    run, options = check_run_name(name), pairs("--set", sets, "KEY=VALUE")
    skipped: list[str] = []

    def skip(line: str) -> None:  # at once, or a long list would bury the warnings after it
        skipped.append(line)
        warn(line)

    jobs = read_logs(user_path(path), load_dataset(dataset), run, options, skip, _watched)
    with Store(db) as store:
        added = store_logs(store, jobs, shlex.join(["delib", *sys.argv[1:]]))
        again = f" {len(jobs) - len(added)} were there already." if len(added) < len(jobs) else ""
        left_out = f" Skipped {len(skipped)}, named above." if skipped else ""
        say(f"Imported {len(added)} logs into run {run}.{again}{left_out}")
        summary = Summary(store, episodes_of_run(store, run))
        print_answer(summary, f"run: delib stats {shlex.quote(run)} --all")


def _watched(logs: Sequence[LogT]) -> Iterator[LogT]:
    """A live bar on a terminal, and a line now and then in a log."""
    from rich.progress import track

    from delibtui.cli.output import messages, say

    if messages().is_terminal:
        yield from track(logs, "Replaying", console=messages(), transient=True)
        return
    for done, log in enumerate(logs, 1):
        yield log
        if done % LOGS_A_LINE == 0 or done == len(logs):
            say(f"Replayed {done}/{len(logs)}")
