"""Runs and episodes as tables."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from delibtui.datasets.files import Dataset
from delibtui.datasets.library import standard_games
from delibtui.engine.seats import Seat
from delibtui.engine.setup import Setup
from delibtui.episodes.arms import arm_labels, group_arms, setting_label
from delibtui.output.numbers import compact, figure
from delibtui.output.tables import TextTable
from delibtui.players.roster import bots_of
from delibtui.store.database import Store
from delibtui.store.episodes import Episode, episodes_of_run, list_runs
from delibtui.store.ledger import added, other_bills


def runs_table(store: Store) -> TextTable:
    """Tokens are all that a run has used, with its labels and the plays that were set aside."""
    rows, unconfirmed, dropouts = [], [], []
    for run in reversed(list_runs(store)):
        episodes = episodes_of_run(store, run.name)
        statuses = [episode.status for episode in episodes]
        others = (bill for *_, bill in other_bills(store, [run.name]))
        bill = added([*(episode.bill for episode in episodes), *others])
        unconfirmed.append(bill.unconfirmed_tokens)
        dropouts.append(statuses.count("dropout"))
        rows.append(
            [
                run.name,
                ", ".join(dict.fromkeys(episode.dataset for episode in episodes)),
                run.created_at[:10],
                *(str(statuses.count(status)) for status in ("done", "error", "unfinished")),
                compact(None if bill.calls and not bill.tokens else bill.tokens),
            ]
        )
    columns = ["run", "datasets", "started", "done", "failed", "unfinished", "tokens"]
    if any(dropouts):
        columns.insert(-1, "dropouts")
        for row, count in zip(rows, dropouts, strict=True):
            row.insert(-1, str(count))
    if any(unconfirmed):
        columns.append("unconfirmed")
        rows = [[*row, compact(tokens)] for row, tokens in zip(rows, unconfirmed, strict=True)]
    return TextTable(f"Runs in {store.path}", columns, rows, label_columns=2)


def episodes_table(run: str, episodes: Sequence[Episode]) -> TextTable:
    arms = group_arms(episodes)
    rows = [
        [e.id, e.dataset, label, str(e.game), str(e.repeat), e.status, figure(e.score)]
        for arm, label in zip(arms, arm_labels(arms), strict=True)
        for e in arm.episodes
    ]
    columns = ["episode", "dataset", "arm", "game", "repeat", "status", "score"]
    people = [", ".join((e.participants or {}).values()) for arm in arms for e in arm.episodes]
    if any(people):
        for row, cell in zip([columns, *rows], ["participants", *people], strict=True):
            row.insert(3, cell)
    return TextTable(f"Episodes of {run}", columns, rows, label_columns=3 + any(people))


def library_tables(entries: Sequence[Mapping[str, Any]]) -> list[TextTable]:
    """The bundled datasets, the standard games and the user's own, each in a table."""

    def table(title: str, own: Sequence[Mapping[str, Any]], *labels: str) -> TextTable:
        columns = ["name", *labels, "games"]
        rows = [[str(entry[column]) for column in columns] for entry in own]
        return TextTable(title, columns, rows, len(columns) - 1)

    bundled, names = [e for e in entries if e["file"] == "bundled"], standard_games()
    standard = [entry for entry in bundled if entry["name"] in names]
    tables = [
        table("Deliberation and negotiation", [e for e in bundled if e not in standard], "family"),
        table("Standard games (to edit one: delib data new NAME FILE)", standard, "description"),
        table("Your own", [e for e in entries if e not in bundled], "family", "file"),
    ]
    return [table for table in tables if table.rows]


def dataset_tables(dataset: Dataset) -> list[TextTable]:
    """What a user can ask of a dataset: its seats, bots, settings and generator's sizes."""
    family = dataset.family
    setup = Setup(next(iter(dataset.games.values())), family.settings_type(), family.prompts)
    facts = [
        ["family", family.name],
        ["games", f"{len(dataset.games)}, numbered {dataset.span}"],
        [
            "seats",
            ", ".join(
                f"{s} ({role})" if (role := Seat(s).role) else s for s in family.seats(setup)
            ),
        ],
        ["bots", ", ".join(bots_of(family, setup))],
    ]
    tables = [
        TextTable(dataset.name, ["fact", "value"], facts, 2, [dataset.description]),
        _options("Settings, for --set", family.settings_type),
        _options(f"Sizes, for delib data generate {family.name}", family.data.sizes_type),
    ]
    return [table for table in tables if table.rows]


def _options(title: str, model: type[BaseModel]) -> TextTable:
    rows = []
    for name, option in model.model_fields.items():
        if name == "by_seat":
            continue
        meaning = option.description or ""
        if get_origin(option.annotation) is Literal:
            meaning += f" ({', '.join(map(str, get_args(option.annotation)))})"
        rows.append([setting_label(name, option.get_default(call_default_factory=True)), meaning])
    return TextTable(title, ["default", "meaning"], rows, 2)
