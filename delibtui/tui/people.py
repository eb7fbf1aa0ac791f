"""A study that is served to people: how its arms fill, and where each participant is."""

import sqlite3
from collections import Counter
from collections.abc import Mapping
from typing import ClassVar, get_args

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import DataTable, Static

from delibtui.errors import InputError
from delibtui.people.roll import Roll, State, read_roll, state_of
from delibtui.store.database import Store
from delibtui.store.participants import Participant
from delibtui.tui.base import Notice, Page, label
from delibtui.tui.keys_line import KeysLine
from delibtui.tui.listing import Row
from delibtui.tui.runs import Rows, RunsScreen

REFRESH_S = 1.0
MARKS = {"reading": "·", "waiting": "…", "playing": "●", "done": "✓", "gone": "✗"}
FILLING_COLUMNS = ("arm", "active", "done", "gone", "players and settings")
PEOPLE_COLUMNS = ("participant", "state", "page", "for", "arm", "bonus", "episode")


def span(seconds: float | None) -> str:
    if seconds is None:
        return ""
    minutes, seconds = divmod(int(seconds), 60)
    if minutes < 60:
        return f"{minutes}:{seconds:02}"
    return f"{minutes // 60} h" if minutes < 48 * 60 else f"{minutes // (24 * 60)} days"


def arm_numbers(roll: Roll) -> dict[str, str]:
    """In the order of their first games, so that a new arm renumbers none."""
    return {
        arm: str(n) for n, arm in enumerate(dict.fromkeys(map(roll.arms.get, roll.games)), 1) if arm
    }


def filling_rows(roll: Roll, numbers: Mapping[str, str]) -> list[Row]:
    counts = Counter((roll.arms.get(p.name, ""), state_of(p)) for p in roll.people)
    arms = [*numbers, *{arm for arm, _ in counts if not arm}]
    return [
        (
            numbers.get(arm, ""),
            str(sum(counts[arm, state] for state in get_args(State)[:3])),
            *(str(counts[arm, state]) for state in ("done", "gone")),
            arm or "(not seated)",
        )
        for arm in arms
    ]


def person_row(roll: Roll, numbers: Mapping[str, str], person: Participant) -> Row:
    state, games = state_of(person), roll.games.get(person.name)
    page = "withdrawn" if person.withdrawn_at else person.ending or person.page
    return (
        person.name,
        "? away" if roll.is_away(person) else f"{MARKS[state]} {state}",
        page.replace("_", " "),
        span(roll.seconds_at_page(person)),
        numbers.get(roll.arms.get(person.name, ""), ""),
        f"{person.bonus:.2f}" if person.bonuses else "",
        games[-1].id[:6] if games else "",
    )


class PeopleScreen(Page):
    AUTO_FOCUS = "#people"
    BINDINGS: ClassVar = [
        Binding("enter", "watch", "Watch", priority=True, tooltip="Open their latest game"),
        Binding("e", "episodes", "Episodes", tooltip="Browse this run's episodes and scores"),
        Binding("escape", "back", "Back"),
        Binding("q", "app.quit", "Quit"),
    ]
    GUIDE = """
# Watching a study
People who are still taking part come first. `for` is how long they have been at their page, in \
their game, or done with it. Someone is away if their browser has been silent for half a minute. \
An arm is listed once somebody has been seated in it."""

    def __init__(self, run: str) -> None:
        super().__init__()
        self.run = run
        self._roll: Roll | None = None
        self._listed: list[Participant] = []
        self._fetching = False

    def compose(self) -> ComposeResult:
        yield Static(id="title")
        yield Static(id="tally", classes="heading")
        yield Rows(FILLING_COLUMNS, id="arms")
        yield Rows(PEOPLE_COLUMNS, id="people")
        yield Notice().add_class("trouble")
        yield KeysLine()

    def on_mount(self) -> None:
        arms = self.query_one("#arms", Rows)
        arms.border_title, arms.show_cursor = "People in each arm", False
        self.call_later(self._show, read_roll(self.delib.store, self.run))
        self.set_interval(REFRESH_S, self.poll)

    def poll(self) -> None:
        if self.is_current and not self._fetching:
            self._fetching = True
            self._fetch()

    @work(thread=True)
    def _fetch(self) -> None:
        result: Roll | str
        try:
            with Store(self.delib.db_path, create=False) as store:
                result = read_roll(store, self.run)
        except (InputError, sqlite3.Error) as error:
            result = str(error)
        self.call_later(self._show, result)

    def _show(self, roll: Roll | str) -> None:
        self._fetching = False
        self.query_one(Notice).tell(roll if isinstance(roll, str) else "")
        if isinstance(roll, str):
            return
        chosen, people = self._chosen(), self.query_one("#people", Rows)
        self._roll = roll
        self._listed = sorted(roll.people, key=lambda person: person.page == "exit")
        names = [person.name for person in self._listed]
        cursor = names.index(chosen.name) if chosen and chosen.name in names else 0
        numbers = arm_numbers(roll)
        people.show([person_row(roll, numbers, person) for person in self._listed], cursor)
        people.border_title = f"Participants: {len(names):,}" if names else "Nobody has joined yet"
        self.query_one("#arms", Rows).show(filling_rows(roll, numbers), 0)
        server = "● server running" if roll.is_served else "○ server not running"
        places = f"{roll.places_left:,} of {roll.served.people['places']:,} places left"
        self.query_one("#title", Static).update(label(f"{server} · {places} · run {self.run}"))
        states = Counter("away" if roll.is_away(p) else state_of(p) for p in roll.people)
        tally = " · ".join(f"{states[state]:,} {state}" for state in (*MARKS, "away"))
        self.query_one("#tally", Static).update(label(tally))

    def _chosen(self) -> Participant | None:
        return self._listed[self.query_one("#people", Rows).cursor_row] if self._listed else None

    @on(DataTable.RowSelected, "#people")
    def action_watch(self) -> None:
        if not (self._roll and (person := self._chosen())):
            return
        if games := self._roll.games.get(person.name):
            with self.delib.telling_errors("warning"):
                self.delib.require_no_spoiler(games[-1])
                self.delib.replay(games[-1])
        else:
            self.delib.tell(f"{person.name} has not been in a game.")

    def action_episodes(self) -> None:
        self.app.switch_screen(RunsScreen(self.run))
