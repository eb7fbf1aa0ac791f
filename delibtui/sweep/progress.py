"""A running sweep's counters, written by its workers and read by whoever shows them."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from delibtui.engine.events import Event
from delibtui.episodes.arms import MOST_FORFEITED, condition_label, players_label
from delibtui.episodes.forfeits import Turns, count_turns
from delibtui.episodes.functions import FunctionThreads
from delibtui.episodes.job import Job
from delibtui.models.exchange import Completion, Wait
from delibtui.store.calls import Call
from delibtui.store.database import Store
from delibtui.store.episodes import NO_SCORE


def arm_name(job: Job) -> str:
    episode, chosen = job.episode, job.setup.settings.condition(exclude_defaults=True)
    parts = (episode.dataset, players_label(episode.lineup), condition_label(chosen, chosen))
    return " ".join(filter(None, parts))


def _plus(total_usd: float | None, cost_usd: float | None) -> float | None:
    return None if total_usd is None or cost_usd is None else total_usd + cost_usd


def unscored_among(store: Store, jobs: Sequence[Job]) -> Callable[[], int]:
    """A counter. It asks the store, so that it covers what earlier commands played."""
    planned, runs = {job.episode.id for job in jobs}, {job.episode.run for job in jobs}
    query = "SELECT id FROM episodes WHERE run = ? AND status = 'error' AND instr(error, ?) = 1"
    return lambda: sum(
        id in planned for run in runs for (id,) in store.rows(query, (run, NO_SCORE))
    )


@dataclass
class Progress:
    total: int = 0
    resumed: int = 0  # finished before this command started
    done: int = 0
    running: int = 0
    failed: int = 0
    # Counts those among `done` that ended with no score, which no resume would change.
    count_unscored: Callable[[], int] = lambda: 0
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    cost_usd: float | None = 0  # None once a call's cost is unknown
    unconfirmed_tokens: int = 0
    unconfirmed_cost_usd: float | None = 0
    truncated: int = 0
    functions: FunctionThreads = field(default_factory=FunctionThreads)
    _turns: dict[str, Turns] = field(default_factory=dict)  # by player
    _warned_of: set[str] = field(default_factory=set)
    waits: dict[str, tuple[Wait, float]] = field(default_factory=dict)  # by player, with its end
    on_wait: Callable[[Wait], None] = lambda wait: None
    started_s: float = field(default_factory=time.monotonic)
    _lock: threading.Lock = field(default_factory=threading.Lock, repr=False)

    def count_call(self, call: Call | None, played: Completion | None) -> None:
        with self._lock:
            if played:
                self.calls += 1
                self.truncated += played.truncated
            if call is None:
                return
            self.prompt_tokens += call.prompt_tokens or 0
            self.completion_tokens += call.completion_tokens or 0
            self.cached_tokens += call.cached_tokens or 0
            if call.error is None or call.prompt_tokens or call.cost_usd:
                self.cost_usd = _plus(self.cost_usd, call.cost_usd)
            if (prompt := call.unconfirmed_prompt_tokens) is not None:
                self.unconfirmed_tokens += prompt + (call.unconfirmed_completion_tokens or 0)
                more_usd = call.unconfirmed_cost_usd
                self.unconfirmed_cost_usd = _plus(self.unconfirmed_cost_usd, more_usd)

    def count_turns(self, job: Job, events: Sequence[Event]) -> str | None:
        """Returns a warning the first time that a player is over the limit of forfeits."""
        with self._lock:
            count_turns(job.episode, ((e.turn, e.seat, e.kind) for e in events), self._turns)
            over = {
                player: turns
                for player, turns in self._turns.items()
                if turns.share_forfeited > MOST_FORFEITED and player not in self._warned_of
            }
            self._warned_of.update(over)
            return "\n".join(f"So far, {t.line(player)}" for player, t in over.items()) or None

    @property
    def warnings(self) -> list[str]:
        """A line for each player that has forfeited."""
        with self._lock:
            return [turns.line(player) for player, turns in self._turns.items() if turns.causes]

    def count_wait(self, wait: Wait) -> None:
        self.waits[wait.player] = (wait, time.monotonic() + wait.seconds)
        self.on_wait(wait)

    @property
    def seconds_left(self) -> float | None:
        """At the pace of the episodes that this command has played."""
        if not (played := self.done + self.failed - self.resumed):
            return None
        left = self.total - self.done - self.failed
        return left * (time.monotonic() - self.started_s) / played
