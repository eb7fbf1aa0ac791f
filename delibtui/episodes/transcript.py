"""A stored episode with its setup and events. It needs no dataset, endpoint or plug-in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from delibtui.engine.audience import is_public, seen_by
from delibtui.engine.events import MOVE, Brief, Event
from delibtui.engine.history import shown_to
from delibtui.engine.logs import Annotation
from delibtui.engine.panels import Panel, Plot, Series
from delibtui.engine.parts import TurnMetrics
from delibtui.engine.player_names import is_human
from delibtui.engine.prompts import INSTRUCTIONS
from delibtui.engine.rules import AnyFamily, brief_of, family_events, seats_of
from delibtui.engine.seats import find_seat
from delibtui.engine.setup import AnySetup
from delibtui.episodes.open_games import people_playing, resume_command
from delibtui.episodes.requests import Calls, with_requests
from delibtui.errors import InputError
from delibtui.store.annotations import SetKey, read_annotations, set_of
from delibtui.store.calls import read_calls
from delibtui.store.database import Store
from delibtui.store.episodes import Episode
from delibtui.store.events import read_events
from delibtui.store.move_times import MoveTime, read_move_times
from delibtui.store.setups import played_under

UNLABELLED = "unlabelled"  # counts the units for which a rater gave no usable answer


@dataclass(frozen=True)
class Transcript:
    episode: Episode
    family: AnyFamily
    setup: AnySetup
    events: list[Event]
    annotations: Sequence[Annotation] = ()  # those with answers, of every rater
    move_times: Mapping[tuple[int, str | None], MoveTime] = field(default_factory=dict)
    # In an open game, the people's seats. It then holds only what all of them have seen.
    limited_to: Sequence[str] = ()
    calls: Callable[[], Calls] = field(default=tuple, compare=False)  # while the store is open
    readers: Sequence[SetKey] = ()  # the sets of claims that a model read from all its talk

    @property
    def sole_seat(self) -> str | None:
        """The seat whose view this is, if it is limited to one."""
        return self.limited_to[0] if len(self.limited_to) == 1 else None

    def is_withheld(self, seat: str | None = None) -> bool:
        """What this seat alone knows, or by default what any does."""
        return bool(self.limited_to) and (seat is None or seat != self.sole_seat)

    def require_known(self, what: str, seat: str | None = None) -> None:
        if self.is_withheld(seat):
            raise InputError(
                f"A person is still playing episode {self.episode.id}, and {what} would give away "
                f"its secrets. Finish it with `{resume_command(self.episode)}`, or add "
                "--reveal."
            )

    def time_of(self, event: Event) -> MoveTime | None:
        return self.move_times.get((event.turn, event.seat)) if event.kind == MOVE else None

    def turn_metrics(self) -> list[TurnMetrics]:
        if self.is_withheld():
            return []
        return self.family.diagnostics.turn_metrics(
            self.setup, family_events(self.setup, self.events)
        )

    def labels_at(self, turn: int | None) -> list[Annotation]:
        """None gives those of the whole episode."""
        return [label for label in self.annotations if label.turn == turn]

    def find_seat(self, name: str) -> str:
        """By its id or its role's name."""
        known = name in self.episode.players or self.family.name != self.episode.family
        return find_seat(
            name, list(self.episode.players) if known else self.family.seats(self.setup)
        )

    def seats(self) -> Sequence[str]:
        """Any moderator's too, and with the roles' names unless the family is not installed."""
        installed = self.family.name == self.episode.family
        return seats_of(self.family, self.setup) if installed else list(self.episode.players)

    def brief(self, seat: str) -> Brief[Any]:
        self.require_known(f"{seat}'s view", seat)
        brought = self.episode.own_settings(self.episode.players[seat])
        return brief_of(self.family, self.setup, seat, brought)

    def instructions(self, seat: str) -> str:
        if self.is_withheld(seat):
            return ""
        own = self.setup.for_seat(seat, self.episode.own_settings(self.episode.players[seat]))
        return own.prompts.templates.get(INSTRUCTIONS, "")

    def shown_to(self, seat: str) -> list[Event]:
        """A person watches events arrive. Any other player sees only what its turns show it."""
        if is_human(self.episode.players[seat]):
            return seen_by([seat], self.events)
        return shown_to(seat, self.brief(seat), self.events)

    def sent_to(self, seat: str) -> list[Event]:
        """What it was shown, and all else that its model was sent beside the rules and brief."""
        return with_requests(seat, self.brief(seat), self.shown_to(seat), self.calls())

    def public(self) -> list[Event]:
        seats = list(self.episode.contestants)
        return [e for e in self.events if e.origin == "game" and is_public(e, seats)]

    def panels(self, events: Sequence[Event], heading: Callable[[str], str] = str) -> list[Panel]:
        """The family's board, or else a plot of its turn metrics, each under its `heading`."""
        self.require_known("the board")
        events = family_events(self.setup, events)
        if panels := self.family.display.board(self.setup, events):
            return panels
        points: dict[str, list[tuple[float, float]]] = {}
        for row in self.family.diagnostics.turn_metrics(self.setup, events):
            for name, value in row.metrics.items():
                points.setdefault(heading(name), []).append((row.turn, value))
        return (
            [Plot("Over the turns", [Series(*line) for line in points.items()])] if points else []
        )


def holds_figures(label: Annotation) -> bool:
    """Whether it is no answer, but the figures that are stored beside a reader's claims."""
    return UNLABELLED in label.answers


def load_transcript(store: Store, episode: Episode, *, reveal: bool = False) -> Transcript:
    """Of a game that people are still playing, only what they have seen, unless `reveal`."""
    family, setup = played_under(store, episode)
    events = read_events(store, episode.id)
    has_people = any(map(is_human, episode.players.values()))
    times = read_move_times(store, episode.id) if has_people else {}
    if not reveal and (people := people_playing(episode)):
        return Transcript(episode, family, setup, seen_by(people, events), (), times, people)
    stored = read_annotations(store, episode.id)
    annotations = [label for label in stored if label.answers and not holds_figures(label)]
    readers = [set_of(label) for label in stored if holds_figures(label)]
    calls = partial(read_calls, store, episode.id)
    return Transcript(episode, family, setup, events, annotations, times, (), calls, readers)
