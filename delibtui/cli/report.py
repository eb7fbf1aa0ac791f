"""`delib report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from delibtui.cli.options import Db, Judges, Reveal
from delibtui.cli.results import PoolPeople
from delibtui.errors import InputError


def report(
    runs: Annotated[list[str], Argument(metavar="RUN")],
    output: Annotated[Path, Option("-o", "--output", metavar="FILE.html")] = Path("report.html"),
    against: Annotated[
        str | None, Option(metavar="PLAYER|KEY=VALUE", help="Add a comparison with this baseline.")
    ] = None,
    pooled: PoolPeople = False,
    judges: Judges = None,
    reveal: Reveal = False,
    db: Db = None,
) -> None:
    """Write an HTML report that works offline. It has tables, plots and transcripts."""
    from delibtui.cli.output import say, warn
    from delibtui.episodes.open_games import withheld_notice
    from delibtui.output.report.page import render_report
    from delibtui.output.summaries import Summary
    from delibtui.store.database import Store
    from delibtui.store.episodes import list_episodes

    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"The report is HTML, so name it {output.stem}.html and not {output.name}."
        )
    with Store(db, create=False) as store:
        episodes = list_episodes(store, runs)
        summary = Summary(store, episodes, against=against, pooled=pooled, judges=judges or ())
        page = render_report(summary, reveal=reveal)
    if not reveal and (notice := withheld_notice(episodes)):
        warn(notice)
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(page, encoding="utf-8")
    say(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB).")
