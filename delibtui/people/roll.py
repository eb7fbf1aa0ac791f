"""Where a study's participants are, read from the database alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from delibtui.episodes.arms import arm_labels, group_arms
from delibtui.errors import InputError
from delibtui.store.database import Store
from delibtui.store.episodes import Episode, episodes_of_run, require_runs
from delibtui.store.participants import (
    Participant,
    ServedRun,
    participants_of,
    places_left,
    served_run,
)

SERVER_SILENT_S, AWAY_S = 10, 30

State = Literal["reading", "waiting", "playing", "done", "gone"]
STATES: dict[str, State] = {"lobby": "waiting", "ready": "waiting", "play": "playing"}


def require_served(store: Store, run: str) -> ServedRun:
    require_runs(store, [run])
    if served := served_run(store, run):
        return served
    raise InputError(f"Run {run!r} has no participants, since `delib serve` did not make it.")


def seconds_since(time: str) -> float:
    return max((datetime.now(UTC) - datetime.fromisoformat(time)).total_seconds(), 0)


def state_of(person: Participant) -> State:
    if person.page != "exit":
        return STATES.get(person.page, "reading")
    return "done" if person.ending == "completed" and not person.withdrawn_at else "gone"


def arm_names(episodes: Sequence[Episode]) -> dict[str, str]:
    """By pseudonym, for those who have been seated."""
    arms = group_arms(episodes)
    lead = len({arm.dataset for arm in arms}) > 1
    return {
        name: f"{arm.dataset} " * lead + label
        for arm, label in zip(arms, arm_labels(arms), strict=True)
        for episode in arm.episodes
        for name in (episode.participants or {}).values()
    }


@dataclass(frozen=True)
class Roll:
    served: ServedRun
    people: Sequence[Participant]
    arms: dict[str, str]  # by pseudonym
    games: dict[str, list[Episode]]  # likewise, in the order of play

    @property
    def is_served(self) -> bool:
        at = self.served.served_at
        return at is not None and seconds_since(at) < SERVER_SILENT_S

    @property
    def places_left(self) -> int:
        """The budget may allow fewer."""
        return places_left(int(self.served.people["places"]), self.people)

    def is_away(self, person: Participant) -> bool:
        """Nobody is seen while the server is down."""
        return self.is_served and person.page != "exit" and seconds_since(person.seen_at) > AWAY_S

    def seconds_at_page(self, person: Participant) -> float | None:
        """A game counts from its brief, and what follows it from its end."""
        games = self.games.get(person.name, [])
        if person.page in ("ready", "play"):
            times = [game.started_at for game in games]
        elif person.page in ("result", "survey"):
            times = [game.finished_at or "" for game in games if game.id in person.bonuses]
        elif person.page == "exit":
            times = [person.ended_at or ""]
        else:
            return person.waited_s  # the server's own clock for that page's limit
        return seconds_since(times[-1]) if times and times[-1] else None


def read_roll(store: Store, run: str) -> Roll:
    episodes = episodes_of_run(store, run)
    games: dict[str, list[Episode]] = {}
    for episode in sorted(episodes, key=lambda episode: episode.started_at):
        for name in (episode.participants or {}).values():
            games.setdefault(name, []).append(episode)
    return Roll(require_served(store, run), participants_of(store, run), arm_names(episodes), games)
