"""Gathers what the report shows, and fills in its template."""

import gc
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import chain, zip_longest
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import escape
from rich.cells import cell_len

from delibtui.engine.escaping import for_terminal
from delibtui.engine.events import MOVE, Finding
from delibtui.episodes.arms import arm_labels
from delibtui.episodes.open_games import people_playing
from delibtui.episodes.transcript import Transcript, load_transcript
from delibtui.labels.transcripts import findings_in, label_lines
from delibtui.output.arm_tables import headline_metrics, stats_tables
from delibtui.output.charts import Chart, charts_of
from delibtui.output.comparison_tables import comparison_tables
from delibtui.output.crossplay_tables import cross_play_tables
from delibtui.output.doubts import arm_warnings
from delibtui.output.drawing import event_label
from delibtui.output.figures import COLOURS
from delibtui.output.headings import heading
from delibtui.output.leaderboards import leaderboards
from delibtui.output.numbers import figure, interval, marked_mean
from delibtui.output.overview import main_tables
from delibtui.output.participant_tables import participant_metrics
from delibtui.output.player_tables import standings_tables
from delibtui.output.report.commands import procedure_text, reproduce
from delibtui.output.report.findings import findings
from delibtui.output.report.people import dialogues_beside
from delibtui.output.report.rubrics import marked_words, rubric_sections
from delibtui.output.report.svg import inline_svg
from delibtui.output.summaries import Summary
from delibtui.output.tables import TextTable
from delibtui.stats.arms import READ, MeasuredArm
from delibtui.stats.grouping import grouped
from delibtui.store.database import Store, to_json
from delibtui.store.episodes import list_runs

MAX_TRANSCRIPTS = 400
MAX_TRANSCRIPT_BYTES = 12_000_000
EVENT_MARKUP_BYTES = 130
MAX_CURVE_EPISODES = 1000
MAX_LINKS = 12
PHONE_CELLS, LEAST_LABEL_CELLS = 40, 14  # of text, across a screen of 360 px


@dataclass
class Section:
    """One dataset's arms, from all the runs."""

    dataset: str
    arms: dict[str, MeasuredArm]
    charts: list[Chart] = field(default_factory=list)
    diagnoses: list[dict[str, Any]] = field(default_factory=list)
    beside_people: list[tuple[str, Transcript, Transcript]] = field(default_factory=list)


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Nearly all that a report makes is kept to its end, so looking for garbage finds little."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and 200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@_seldom_collecting()
def render_report(summary: Summary, *, reveal: bool = False) -> str:
    store, episodes = summary.store, summary.episodes
    arms, contested = summary.arms, summary.contested
    leads = {headline_metrics(arm)[0] for arm in arms}
    compared = summary.comparisons([summary.lead, *leads, *participant_metrics(arms)])
    transcripts = {shown.episode.id: shown for shown in _sample(store, arms, reveal)}
    found = {id: findings_in(shown) for id, shown in transcripts.items()}
    ranked = {table[0].dataset for table in contested}  # their standings give the ranks
    uncontested = [arm for arm in arms if arm.dataset not in ranked]
    sections = []
    for dataset, own in grouped(arms, lambda arm: arm.dataset).items():
        section = Section(dataset, dict(zip(arm_labels(own, runs=True), own, strict=True)))
        scored = {label: arm for label, arm in section.arms.items() if arm.done}
        if scored:
            budget = max(MAX_CURVE_EPISODES // len(arms), 1)
            section.charts = list(charts_of(store, scored, budget))
            section.beside_people = list(dialogues_beside(store, scored))
            section.diagnoses = list(_diagnoses(scored, found))
        sections.append(section)
    names = {episode.run for episode in episodes}
    environment = Environment(
        loader=PackageLoader(__package__ or "", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    return environment.get_template("page.html").render(
        runs=[run for run in list_runs(store) if run.name in names],
        episodes=episodes,
        version=version("delibtui"),
        warnings=[w.removeprefix("Warning: ") for w in arm_warnings(arms) + summary.forfeits],
        findings=list(findings(arms, contested, compared, summary.lead)),
        overview=[
            *main_tables(arms, compared),
            *comparison_tables(compared, summary.against or "", lead=summary.lead),
            *standings_tables(contested),
            *(board.table() for board in leaderboards(store, uncontested, summary.lead)),
            *cross_play_tables(summary.cross_play()),
        ],
        sections=sections,
        rubrics=list(rubric_sections(summary)),
        colours=COLOURS,
        inline_svg=inline_svg,
        is_wide=_is_wide,
        found=found,
        statuses=Counter(episode.status for episode in episodes),
        label_lines=label_lines,
        marked=marked_words,
        transcripts=transcripts,
        tables_of=lambda section: stats_tables(
            list(section.arms.values()), labels=False, store=store
        ),
        shown=lambda transcript: [event for event in transcript.events if event.kind != MOVE],
        event_label=event_label,
        figure=figure,
        reproduce=reproduce,
        procedures={run: procedure_text(s) for a in arms[:1] for run, s in a.register.runs.items()},
        reply_modes=_reply_modes,
        to_json=to_json,
    )


def _is_wide(table: TextTable) -> bool:
    """For a phone. A label breaks anywhere, a heading between words, and a figure not at all."""
    cells = (LEAST_LABEL_CELLS + 1) * table.label_columns
    for column, *figures in list(zip(table.columns, *table.rows, strict=False))[
        table.label_columns :
    ]:
        cells += 1 + max(map(cell_len, [*column.split(), *figures]), default=0)
    return cells > PHONE_CELLS


def _reply_modes(arm: MeasuredArm) -> str:
    modes = dict.fromkeys("+".join(episode.reply_modes) for episode in arm.episodes)
    return ", ".join(filter(None, modes)) or "none"


def _visible(value: Any) -> Any:
    """Control characters are spelt out. Markup is a subclass of str, and is our own."""
    return for_terminal(value) if type(value) is str else value


def _sample(store: Store, arms: Sequence[MeasuredArm], reveal: bool) -> Iterator[Transcript]:
    """In turn from each arm and each of its diagnoses. Ids are hashes, so their order is fair."""
    strata = []
    for arm in arms:
        visible = [e for e in arm.episodes if reveal or not people_playing(e)]
        visible.sort(key=lambda episode: episode.id)
        names = [lead + name for lead in ("", READ) for name in arm.diagnoses]
        strata += [[e for e in visible if e.metrics.get(name)] for name in names]
        strata.append(visible)
    heads = zip_longest(*(stratum[:MAX_TRANSCRIPTS] for stratum in strata))
    in_turn = {e.id: e for e in chain.from_iterable(heads) if e is not None}
    room = MAX_TRANSCRIPT_BYTES
    for episode in list(in_turn.values())[:MAX_TRANSCRIPTS]:
        transcript = load_transcript(store, episode, reveal=reveal)
        # Escaping can make a character six bytes long.
        size = sum(
            EVENT_MARKUP_BYTES + len(escape(for_terminal(e.text)).encode())
            for e in transcript.events
        )
        if size <= room:
            room -= size
            yield transcript


def _diagnoses(
    arms: Mapping[str, MeasuredArm], found: Mapping[str, Sequence[Finding]]
) -> Iterator[dict[str, Any]]:
    for name, definition in next(iter(arms.values())).diagnoses.items():
        rows = []
        for label, arm in arms.items():
            if (rate := arm.metrics.get(name)) and rate.mean:
                cases = [e for e in arm.done if e.metrics.get(name) and e.id in found]
                links = []
                for episode in cases[:MAX_LINKS]:
                    links += [(episode, f) for f in found[episode.id] if f.name == name][:1]
                rows.append((label, f"{marked_mean(rate)} {interval(rate)}", links))
        absent = [label for label, arm in arms.items() if name not in arm.metrics]
        yield {
            "name": name,
            "heading": heading(name, next(iter(arms.values())).rules),
            "definition": definition,
            "rows": rows,
            "absent": absent,
            "is_measured": len(absent) < len(arms),
        }
