"""Gathers what a paper needs, and writes it."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from delibtui.engine.escaping import for_markdown
from delibtui.episodes.arms import arm_of
from delibtui.episodes.open_games import people_playing
from delibtui.episodes.selection import Selection
from delibtui.errors import InputError
from delibtui.labels.judged import markings
from delibtui.models.config import Config
from delibtui.output.arm_tables import headline_metrics
from delibtui.output.comparison_tables import comparison_tables
from delibtui.output.crossplay_tables import cross_play_tables
from delibtui.output.leaderboards import Leaderboard, leaderboards
from delibtui.output.moves import write_moves
from delibtui.output.paper.drawing import files_of
from delibtui.output.paper.methods import methods_text
from delibtui.output.paper.plates import Plate, leaderboard_plates, plates_of
from delibtui.output.paper.saving import require_folder, save
from delibtui.output.paper.study import study_file
from delibtui.output.summaries import Summary
from delibtui.output.tables import TextTable, as_latex
from delibtui.stats.comparison import Comparison
from delibtui.stats.grouping import grouped
from delibtui.store.database import Store
from delibtui.store.episodes import Episode

MOST_NAME_CHARS = 60


@dataclass
class Written:
    files: list[str] = field(default_factory=list)
    figures: list[str] = field(default_factory=list)  # each is a .pdf and an .svg
    warnings: list[str] = field(default_factory=list)


def write_paper(
    store: Store,
    episodes: Sequence[Episode],
    folder: Path,
    config: Config,
    *,
    against: str | None = None,
    metrics: Sequence[str] = (),
    pooled: bool = False,
    judges: Sequence[str] = (),
    reveal: bool = False,
) -> Written:
    """The folder is touched only once all its files are made."""
    require_folder(folder)
    if not any(episode.status == "done" for episode in episodes):
        raise InputError("No episode of these runs has finished, so there is nothing to write up.")
    # An arm's name gives its settings, which are secret while its only games are open.
    known = {arm_of(episode) for episode in episodes if reveal or not people_playing(episode)}
    by_secrecy = grouped(episodes, lambda episode: arm_of(episode) not in known)
    summary = Summary(store, by_secrecy[False], metrics, against, pooled=pooled, judges=judges)
    if not metrics and summary.lead != "score":  # the run stopped on it
        summary.metrics = [summary.lead]
    if unmeasured := set(summary.metrics) - {name for arm in summary.arms for name in arm.metrics}:
        own = {name for table in summary.standings for row in table for name in row.metrics}
        summary.by_player = unmeasured <= own
    main = summary.paper_table()
    leads = summary.metrics or [*dict.fromkeys(headline_metrics(a)[0] for a in summary.arms)]
    compared = summary.comparisons(leads)
    ranked_by = "score" if summary.by_player or not summary.metrics else leads[0]
    boards = list(leaderboards(store, summary.arms, ranked_by))
    differences = [  # less those of a metric that their dataset lacks
        _with_printed_p(table)
        for table in comparison_tables(compared, summary.against or "", leads)
        if {cell for row in table.rows for cell in row[1:]} - {"0", "-"}
    ]
    tables: dict[str, Sequence[TextTable]] = {
        "differences.tex": differences,
        "leaderboard.tex": [board.table() for board in boards],
        "cross-play.tex": cross_play_tables(summary.cross_play()),
    }
    texts = {"table.tex": as_latex(main)}
    for name, own_tables in tables.items():
        if own_tables:
            texts[name] = "\n\n".join(as_latex(summary.marked(table)) for table in own_tables)
    texts["methods.md"] = methods_text(summary, leads, compared, boards, by_secrecy.get(True, ()))
    written = Written()
    for index, run in enumerate(dict.fromkeys(episode.run for episode in episodes)):
        name = f"{_file_name(f'study {run}', [Path(n).stem for n in texts])}.toml"
        texts[name := name if index else "study.toml"], reason = study_file(store, run, config)
        if reason:
            written.warnings.append(f"{name} only records what is stored. {reason}")
    with TemporaryDirectory() as temporary:
        made = Path(temporary)
        with (made / "moves.csv").open("w", encoding="utf-8", newline="") as file:
            write_moves(store, episodes, Selection(), file, reveal)
        texts["captions.md"] = _draw(_plates(summary, leads, compared, boards), made, written)
        for name, text in texts.items():
            (made / name).write_text(text.rstrip("\n") + "\n", encoding="utf-8")
        if outdated := save(made, folder):
            written.warnings.append(
                f"Outdated, but kept since you edited it: {', '.join(outdated)}."
            )
    written.files = [*texts, "moves.csv"]
    return written


def _plates(
    summary: Summary,
    leads: Sequence[str],
    compared: Sequence[Comparison],
    boards: Sequence[Leaderboard],
) -> Iterator[Plate]:
    played = grouped((arm for arm in summary.arms if arm.done), lambda arm: arm.dataset)
    judged = markings(summary.episodes)
    for dataset, arms in played.items():
        rows = [row for row in summary.rows if row.dataset == dataset and row.done]
        metrics = leads if summary.metrics else headline_metrics(arms[0])[:1]
        if not summary.metrics:
            metrics = [*metrics, *dict.fromkeys(n for a in arms for n in a.participant_metrics)]
        own = [comparison for comparison in compared if comparison.arm.dataset == dataset]
        for plate in plates_of(summary.store, arms, rows, metrics, own):
            # Whose labels a metric rests on is said wherever it is shown.
            names = {word.partition(".")[0] for word in plate.name.split() if "." in word}
            whose = [f"It is {s.marking}." for n, s in summary.labels.chosen.items() if n in names]
            whose += [f"It is {by}." for n, by in judged.items() if n in plate.name.split()]
            yield Plate(plate.name, plate.figure, [*plate.caption, *whose])
    for board in boards:
        yield from leaderboard_plates(board)


def _draw(plates: Iterator[Plate], made: Path, written: Written) -> str:
    """Returns their captions."""
    captions, lacking = [], []
    for plate in plates:
        written.figures.append(name := _file_name(plate.name, written.figures))
        files, is_whole = files_of(plate.figure)
        for form, content in files.items():
            (made / f"{name}.{form}").write_bytes(content)
        lacking += [f"{name}.pdf"] * (not is_whole)
        captions.append(f"**{name}.** {for_markdown(' '.join(plate.caption))}")
    if lacking:
        written.warnings.append(
            f"The font lacks some letters of {', '.join(lacking)}. The SVG files have them as text."
        )
    return "\n\n".join(captions)


def _file_name(words: str, taken: Collection[str]) -> str:
    """Safe on any disk, and in \\includegraphics."""
    name = stem = "-".join(re.findall("[a-z0-9]+", words.lower()))[:MOST_NAME_CHARS] or "figure"
    number = 1
    while name in taken:
        name = f"{stem}-{(number := number + 1)}"
    return name


def _with_printed_p(table: TextTable) -> TextTable:
    """Journals give a bound for a p that the terminal writes with an exponent."""
    places = {index for index, column in enumerate(table.columns) if column.endswith(" p")}
    rows = [
        ["< 0.001" if index in places and "e" in cell else cell for index, cell in enumerate(row)]
        for row in table.rows
    ]
    return replace(table, rows=rows)
