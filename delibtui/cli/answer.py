"""A summary on the terminal: its answer in one screen, or all of it."""

from collections.abc import Sequence

from delibtui.cli.output import print_briefly, print_tables, say
from delibtui.output.overview import units_of
from delibtui.output.spending import cost_line
from delibtui.output.summaries import Summary
from delibtui.output.tables import TextTable
from delibtui.stats.attendance import SURVEY
from delibtui.stats.grouping import grouped


def print_answer(summary: Summary, more: str = "add --all", *, cost: bool = True) -> None:
    tables = summary.answer()
    print_briefly(tables, summary.forfeits, every_table=bool(summary.metrics))
    if cost and (line := cost_line(summary.bill)):
        print(line)
    topics = [*summary.labels.chosen]
    topics += [SURVEY.rstrip(".")] * any(arm.survey_ranges for arm in summary.arms)
    if topics and not summary.metrics:
        say(f"Also measured: {', '.join(f'--metric {topic}' for topic in topics)}", "dim")
    say(f"{_legend(summary, tables)}For more, {more}", "dim")


def print_everything(summary: Summary, tables: Sequence[TextTable], form: str = "table") -> None:
    print_tables([*tables, *_glossary(tables)], form)
    if legend := _legend(summary, tables):
        say(legend.strip(), "dim")


def _legend(summary: Summary, tables: Sequence[TextTable]) -> str:
    has_errors = any("±" in cell for table in tables for row in table.rows for cell in row)
    return f"± is the standard error over {units_of(summary.arms)}. " * has_errors


def _glossary(tables: Sequence[TextTable]) -> list[TextTable]:
    found = {(short, key, about): 0 for t in tables for key, (short, about) in t.metrics.items()}
    keys = grouped(((short, key) for short, key, _ in found if short != key), lambda row: row[0])
    rows = [(short, ", ".join({key: 0 for _, key in own})) for short, own in keys.items()]
    notes = list(dict.fromkeys(f"{short}: {about}" for short, _, about in found if about))
    return [TextTable("Headings", ["heading", "key for --metric"], rows, 2, notes)] * bool(rows)
