"""The list of runs: arms with their scores above, and their episodes below."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

from rich.text import Text
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.coordinate import Coordinate
from textual.widgets import Button, DataTable, Input, Static

from delibtui.errors import InputError
from delibtui.store.browsing import ORDERS, data_version
from delibtui.store.database import Store
from delibtui.tui.base import POLL_S, Notice, Page, label
from delibtui.tui.keys_line import KeysLine
from delibtui.tui.listing import ARM_COLUMNS, EPISODE_COLUMNS, PAGE_SIZE, Listing, Query, Row, fetch
from delibtui.tui.trouble import retry_line, seconds_left

MAX_CELL_CHARS = 100
WELCOME = """\
No runs yet.

delib seats models, bots and people at one table,
and measures how well they talk their way to a decision.
Both of these work offline and cost nothing."""


class Rows(DataTable[Text]):
    """A table that changes in place, so that a live update moves neither cursor nor scroll."""

    def __init__(self, columns: Sequence[str], id: str) -> None:
        super().__init__(id=id, cursor_type="row", zebra_stripes=True)
        self._column_names = columns
        self.shown: Sequence[Row] = ()

    def on_mount(self) -> None:
        for name in self._column_names:
            self.add_column(name, key=name)

    def show(self, rows: Sequence[Row], cursor: int) -> None:
        with self.prevent(DataTable.RowHighlighted):
            if len(rows) < len(self.shown):
                self.clear()
                self.shown = ()
            for y, (old, new) in enumerate(zip(self.shown, rows, strict=False)):
                for x in (x for x, cell in enumerate(new) if cell != old[x]):
                    cell = label(new[x][:MAX_CELL_CHARS])
                    wider = cell.cell_len > self.ordered_columns[x].content_width
                    self.update_cell_at(Coordinate(y, x), cell, update_width=wider)
            for row in rows[len(self.shown) :]:
                self.add_row(*(label(cell[:MAX_CELL_CHARS]) for cell in row))
            self.shown = rows
            if cursor != self.cursor_row:
                self.move_cursor(row=cursor)


class RunsScreen(Page):
    AUTO_FOCUS = "#arms"
    BINDINGS: ClassVar = [
        Binding("slash", "filter", "Filter", tooltip="Filter, or search what was said"),
        Binding("s", "sort", "Sort", tooltip="Sort by the next column, or click a heading"),
        Binding("r", "reverse", "Reverse", show=False, tooltip="Reverse the episodes' order"),
        Binding("p", "play", "Play", tooltip="Take a seat in a new game"),
        Binding("w", "people", "People", tooltip="Watch the participants of a served run"),
        Binding("l", "label", "Label", show=False, tooltip="Label a sample of these episodes"),
        Binding("d", "demo", "Demo", tooltip="Run a small sweep with bots, offline"),
        Binding("escape", "clear", "Show all", show=False, tooltip="Clear the filter"),
        Binding("q", "app.quit", "Quit"),
    ]
    GUIDE = """
# Moving about
Pick an arm above to list its episodes below. Tab moves between the tables, and Enter opens an \
episode. Sweeps in other terminals appear as they run.
# Filters
player:gpt  status:error  run:pilot  dataset:menu  game=3  score<0.5
diagnosis:skeptic  label:bluffs
Any setting or metric works too: mode=central  tools=false  invalid_replies>0
Other words, and "quoted phrases", are searched for in everything that was said."""

    def __init__(self, run: str | None = None) -> None:
        super().__init__()
        self.wanted = Query(run=run)
        self.listing: Listing | None = None
        self._fetched: tuple[object, ...] = ()
        self._fetching = False
        self.trouble = Notice().add_class("trouble")

    def compose(self) -> ComposeResult:
        yield Static(id="title")
        with Vertical(id="tables"):
            yield Input(placeholder="/ to filter: player:gpt score<0.5 words", compact=True)
            yield Notice("mistake")
            yield Rows(ARM_COLUMNS, id="arms")
            yield Rows(EPISODE_COLUMNS, id="episodes")
            yield self.trouble
        with Vertical(id="welcome"):
            yield Static(WELCOME)
            yield Button(
                "Run a demo sweep with bots (d)", "primary", id="demo", action="screen.demo"
            )
            yield Button("Play a game yourself (p)", id="play", action="screen.play")
        yield KeysLine()

    def on_mount(self) -> None:
        self.query_one("#arms").border_title = "Arms"
        self.wanted = replace(self.wanted, reveal=self.delib.reveal)
        self._fetched = self._state()
        self._show(self.wanted, fetch(self.delib.store, self.wanted))
        self.set_interval(POLL_S, self.poll)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "people" or bool(self.listing and self.listing.served)

    def _state(self) -> tuple[object, ...]:
        """The listing is fetched again when this changes, so each second of a countdown."""
        store = self.delib.store
        retries = self.listing.retries.values() if self.listing else ()
        countdown = max(map(seconds_left, retries), default=0)
        return self.wanted, id(store), data_version(store), countdown

    def poll(self) -> None:
        if self.is_current and not self._fetching and (state := self._state()) != self._fetched:
            self._fetched, self._fetching = state, True
            self._fetch(self.wanted)

    def _want(self, **changes: Any) -> None:
        self.wanted = replace(self.wanted, **changes)
        self.poll()

    @work(thread=True)
    def _fetch(self, query: Query) -> None:
        """On its own connection, so that a long search holds up nothing else."""
        result: Listing | str
        try:
            with Store(self.delib.db_path, create=False) as store:
                result = fetch(store, query)
        except (InputError, sqlite3.Error) as error:
            result = str(error)
        self.call_later(self._show, query, result)

    def _show(self, query: Query, listing: Listing | str) -> None:
        self._fetching = False
        if query != self.wanted:
            self.poll()
            return
        self.query_one("#mistake", Notice).tell(listing if isinstance(listing, str) else "")
        if isinstance(listing, str):
            return
        arms, episodes = self.query_one("#arms", Rows), self.query_one("#episodes", Rows)
        under_cursor = None
        if self.listing and episodes.has_focus and self.listing.episodes:
            under_cursor = self.listing.episodes[episodes.cursor_row].id
        ids = [episode.id for episode in listing.episodes]
        keys = listing.arm_keys
        before, self.listing = self.listing, listing
        if listing.served != (before and before.served):
            self.refresh_bindings()
        arms.show(listing.arm_rows, keys.index(query.arm) if query.arm in keys else 0)
        episodes.show(listing.episode_rows, ids.index(under_cursor) if under_cursor in ids else 0)
        self._explain_trouble()
        count = f"{len(ids)} of {listing.total:,}" if len(ids) < listing.total else len(ids)
        episodes.border_title = f"Episodes: {count}, by {query.order}{', reversed' * query.reverse}"
        episodes.border_subtitle = "Open games' secrets are not searched" * bool(listing.unsearched)
        place = f"run {query.run} (Esc for all)" if query.run else str(self.delib.store.path)
        self.query_one("#title", Static).update(label(f"delib · {place}"))
        if listing.database_is_empty != self.has_class("-empty"):
            self.set_class(listing.database_is_empty, "-empty")
            self.call_after_refresh(
                self.query_one("#demo" if listing.database_is_empty else "#arms").focus
            )

    @on(DataTable.RowHighlighted, "#episodes")
    def _explain_trouble(self) -> None:
        """Of the episode under the cursor, or else of the first that is waiting to try again."""
        if not self.listing:
            return
        row, retries = self.query_one("#episodes", Rows).cursor_row, self.listing.retries
        waiting = [e for e in self.listing.episodes if e.id in retries and retries[e.id].due]
        lines = (
            f"{e.id[:6]} " + (retry_line(retries[e.id]) if e.id in retries else f"✗ {e.error}")
            for e in (*self.listing.episodes[row : row + 1], *waiting)
            if e.id in retries or e.error
        )
        self.trouble.tell(next(lines, ""))

    @on(Input.Changed)
    def _filter_changed(self, event: Input.Changed) -> None:
        self._want(text=event.value, limit=PAGE_SIZE)

    @on(Input.Submitted)
    @on(DataTable.RowSelected, "#arms")
    def _to_episodes(self) -> None:
        self.query_one("#episodes").focus()

    @on(DataTable.RowHighlighted, "#arms")
    def _arm_chosen(self, event: DataTable.RowHighlighted) -> None:
        if self.listing and event.cursor_row < len(self.listing.arm_keys):
            self._want(arm=self.listing.arm_keys[event.cursor_row], limit=PAGE_SIZE)

    @on(DataTable.RowHighlighted, "#episodes")
    def _load_more(self, event: DataTable.RowHighlighted) -> None:
        if event.cursor_row >= self.wanted.limit - 5:
            self._want(limit=2 * self.wanted.limit)

    @on(DataTable.RowSelected, "#episodes")
    def _open(self, event: DataTable.RowSelected) -> None:
        if self.listing and event.cursor_row < len(self.listing.episodes):
            episode = self.listing.episodes[event.cursor_row]
            match = self.listing.matches.get(episode.id)
            with self.delib.telling_errors("warning"):
                self.delib.require_no_spoiler(episode)
                self.delib.replay(episode, match.turn if match else None)

    @on(DataTable.HeaderSelected)
    def _heading_clicked(self, event: DataTable.HeaderSelected) -> None:
        column = event.column_key.value
        if event.data_table.id == "arms":
            self._want(arm_order=column)
        elif column in ORDERS:
            self._want(
                order=column, reverse=column == self.wanted.order and not self.wanted.reverse
            )

    def action_sort(self) -> None:
        if self.query_one("#arms").has_focus:
            self._want(arm_order=None if self.wanted.arm_order else "score")
        else:
            orders = list(ORDERS)
            self._want(order=orders[(orders.index(self.wanted.order) + 1) % len(orders)])

    def action_reverse(self) -> None:
        self._want(reverse=not self.wanted.reverse)

    def action_filter(self) -> None:
        self.query_one(Input).focus()

    def action_clear(self) -> None:
        self.query_one(Input).clear()
        self.query_one("#arms").focus()
        self._want(text="", run=None)

    def action_play(self) -> None:
        from delibtui.tui.new_game import NewGameDialog

        self.app.push_screen(NewGameDialog())

    def action_people(self) -> None:
        if self.listing and self.listing.served:
            self.delib.watch_people(self.listing.served)

    def action_label(self) -> None:
        from delibtui.tui.labelling import RubricDialog

        self.app.push_screen(RubricDialog(self.wanted))

    def action_demo(self) -> None:
        from delibtui.players.roster import Roster
        from delibtui.sweep.resume import plan_run
        from delibtui.sweep.runner import Runner
        from delibtui.sweep.spec import Sweep

        bots = ["bot:honest", "bot:silent", "bot:random"]
        demo = Sweep(datasets=["menu", "allocation"], players=bots, end=10, name="demo")
        app = self.delib
        with app.telling_errors():
            roster = Roster.load(app.config_path)
            runner = Runner(plan_run(demo, roster, app.db_path), roster, app.db_path, app.tell)
            app.sweep(runner, lambda: "The demo is done. Enter opens an arm, then an episode.")
