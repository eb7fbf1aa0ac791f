"""`delib report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from delibtui.cli.options import ConfigFile, Db, GameCode, Judges, Reveal
from delibtui.cli.results import PoolPeople
from delibtui.errors import InputError

HTML = (".html", ".htm")
MOST_FIGURES_NAMED = 8


def report(
    runs: Annotated[list[str], Argument(metavar="RUN")],
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            metavar="FILE.html|FOLDER",
            show_default="report.html, or with --paper the folder paper",
        ),
    ] = None,
    paper: Annotated[
        bool,
        Option("--paper", help="Write a folder of LaTeX tables, figures, methods and data."),
    ] = False,
    against: Annotated[
        str | None, Option(metavar="PLAYER|KEY=VALUE", help="Add a comparison with this baseline.")
    ] = None,
    metrics: Annotated[
        list[str] | None,
        Option("--metric", metavar="NAME", help="With --paper, what its tables and figures show."),
    ] = None,
    pooled: PoolPeople = False,
    judges: Judges = None,
    reveal: Reveal = False,
    db: Db = None,
    config: ConfigFile = None,
    code: GameCode = None,
) -> None:
    """Write an HTML report that works offline, or with --paper the files for a paper."""
    from delibtui.cli.output import say, warn
    from delibtui.datasets.loose import load_games
    from delibtui.episodes.open_games import withheld_notice
    from delibtui.store.database import Store
    from delibtui.store.episodes import list_episodes

    output = output or Path("paper" if paper else "report.html")
    if paper and output.suffix.lower() in HTML:
        raise InputError(f"--paper writes a folder, so name it {output.stem}, not {output.name}.")
    if not paper and output.suffix.lower() not in HTML:
        raise InputError(
            f"The report is HTML, so name it {output.stem}.html and not {output.name}. "
            "For a paper's folder, add --paper."
        )
    if metrics and not paper:
        raise InputError("--metric goes with --paper, since the HTML report has them all.")
    load_games(code or ())
    with Store(db, create=False) as store:
        episodes = list_episodes(store, runs)
        if not reveal and (notice := withheld_notice(episodes)):
            warn(notice)
        if paper:
            from delibtui.models.config import find_config
            from delibtui.output.paper.folder import write_paper

            written = write_paper(
                store,
                episodes,
                output,
                find_config(config).config,
                against=against,
                metrics=[name.strip() for given in metrics or () for name in given.split(",")],
                pooled=pooled,
                judges=judges or (),
                reveal=reveal,
            )
            for warning in written.warnings:
                warn(warning)
            named, rest = written.figures[:MOST_FIGURES_NAMED], written.figures[MOST_FIGURES_NAMED:]
            more = f" and {len(rest)} more" * bool(rest)
            say(f"Wrote to {output}: {', '.join(written.files)}.")
            say(f"Figures, each as PDF and SVG: {', '.join(named) or 'none'}{more}.")
            return
        from delibtui.output.report.page import render_report
        from delibtui.output.summaries import Summary

        summary = Summary(store, episodes, against=against, pooled=pooled, judges=judges or ())
        page = render_report(summary, reveal=reveal)
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(page, encoding="utf-8")
    say(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB).")
