"""Choosing a game to play."""

from textual import on
from textual.app import ComposeResult
from textual.containers import Grid, Vertical
from textual.widgets import Button, Input, Label, Select

from delibtui.datasets.files import read_tables
from delibtui.datasets.library import dataset_paths, standard_games
from delibtui.errors import InputError
from delibtui.people.starting import human, plan_game, start_game
from delibtui.players.roster import Roster
from delibtui.store.database import Store
from delibtui.tui.base import Dialog, Notice
from delibtui.tui.keys_line import KeysLine
from delibtui.tui.pickers import hinted


class NewGameDialog(Dialog[None]):
    AUTO_FOCUS = "Button"

    def compose(self) -> ComposeResult:
        paths, standard = dataset_paths(), standard_games().items()
        titles = {
            name: read_tables(path)["title"] for name, path in standard if paths[name] == path
        }
        datasets = [(hinted(name, titles), name) for name in paths]
        with Vertical(classes="dialog small") as dialog:
            dialog.border_title = "New game"
            with Grid(classes="fields"):
                yield Label("Dataset")
                yield Select(datasets, value="menu", allow_blank=False, compact=True)
                yield Label("Game")
                yield Input(
                    placeholder="the first", id="game", restrict=r"[0-9]{0,9}", compact=True
                )
                yield Label("Your seat")
                yield Input(placeholder="the first", id="seat", compact=True)
                yield Label("The others")
                yield Input("bot:honest", id="partner", compact=True)
                yield Label("Your name")
                yield Input(placeholder="optional", id="name", compact=True)
            yield Notice()
            yield Button("Play", "primary", compact=True)
        yield KeysLine(show_command_palette=False)

    @on(Button.Pressed)
    @on(Input.Submitted)
    def _start(self) -> None:
        typed = {box.id: box.value.strip() for box in self.query(Input)}
        try:
            roster = Roster.load(self.delib.config_path)
            plan = plan_game(
                roster,
                str(self.query_one(Select).value),
                int(typed["game"]) if typed["game"] else None,
                typed["seat"] or None,
                human(typed["name"] or None),
                typed["partner"] or "bot:honest",
                db=self.delib.db_path,
            )
            live = start_game(Store(self.delib.db_path), roster, plan)
        except InputError as error:
            self.query_one(Notice).tell(str(error))
            return
        self.dismiss(None)
        self.delib.sit(live)
