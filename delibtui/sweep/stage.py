"""Plays one job against the store: seats its players, and commits each event and call."""

import sqlite3
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from delibtui.engine.events import Event, Move
from delibtui.engine.journal import Diverged, Sink
from delibtui.engine.loop import Table
from delibtui.engine.player import Player, Scaffold, Turn
from delibtui.engine.script import Consult
from delibtui.players.client import ModelClient
from delibtui.players.exchange import (
    Completion,
    EndpointError,
    Exchange,
    Request,
    Stopped,
    TransportError,
)
from delibtui.players.model_player import CallKey, ModelPlayer
from delibtui.players.replies import read_completion
from delibtui.players.roster import find_bot, find_scaffold, is_bot, is_human
from delibtui.store.calls import Call, CallLog
from delibtui.store.claims import Owner
from delibtui.store.database import Store
from delibtui.store.episodes import add_episode, get_episode, set_status
from delibtui.store.events import append_events, read_events
from delibtui.sweep.budget import Budget
from delibtui.sweep.job import Cast, Job, dice_for
from delibtui.sweep.plan import game_text, prompts_text
from delibtui.sweep.progress import Progress

REQUEST_FAULTS = (400, 403, 413, 422)
RUN_ENDING = (Stopped, EndpointError, sqlite3.Error, OSError)

Notify = Callable[[str], None]


class EpisodeFailed(Exception):
    """This episode is stored as an error, and can be resumed. Others can go on."""


class Stage:
    """What the episodes of one process share: the store, the clients and the counters."""

    def __init__(
        self,
        store: Store,
        cast: Cast,
        notify: Notify,
        per_model: int | None = None,
        budget: Budget | None = None,
    ) -> None:
        self.store, self.cast, self.notify = store, cast, notify
        self.per_model, self.budget = per_model, budget
        self.owner = Owner(store)
        self.stop = threading.Event()
        self.progress = Progress()
        self._clients: dict[str, ModelClient] = {}
        self._lock = threading.Lock()
        self.failing: Counter[str] = Counter()  # calls given up on since each model last answered

    def client(self, player: str) -> ModelClient:
        with self._lock:
            if player not in self._clients:
                client = ModelClient(
                    self.cast.specs[player], self.stop, self.notify, self.per_model
                )
                if self.budget:
                    client.may_call = partial(self._within, self.budget)
                client.on_wait = self.progress.count_wait
                self._clients[player] = client
            return self._clients[player]

    def _within(self, budget: Budget) -> bool:
        if not budget.allows_a_call():
            self.stop.set()
        return not self.stop.is_set()

    def close(self) -> None:
        for client in self._clients.values():
            client.close()
        self._clients.clear()
        self.owner.release()

    def play(self, job: Job, person: Player | None = None, watch: Sink | None = None) -> None:
        """Play to the end. Whatever is raised, all that happened is stored and can be resumed."""
        store, episode = self.store, job.episode
        with store.transaction():
            if (earlier := get_episode(store, episode.id)) is None:
                enrol(store, job)
            elif earlier.status == "done":
                return  # by another process, since this one made its plan
            elif earlier.status == "error":
                set_status(store, episode.id, "unfinished")
            self.owner.claim(episode.id)
        log = CallLog(store, episode.id)
        players = {
            seat: person if person and is_human(name) else self._player(job, name, log)
            for seat, name in episode.players.items()
        }
        stored = read_events(store, episode.id) if earlier else job.opening

        def sink(first_seq: int, events: Sequence[Event]) -> None:
            append_events(store, episode.id, first_seq, events)
            if watch:
                watch(first_seq, events)

        try:
            with ThreadPoolExecutor(len(players)) as seats:
                executor = seats if episode.models else None  # bots gain nothing from threads
                consultant = partial(self._consult, job, log)
                dice = dice_for(episode)
                table = Table(
                    job.family, job.setup, players, dice, stored, sink, executor, consultant
                )
                table.in_person = [s for s, name in episode.players.items() if is_human(name)]
                events = table.play()
            metrics = job.family.metrics(job.setup, events)
        except RUN_ENDING:
            raise
        except Exception as error:
            # A bug in one family or bot must not end the night's other episodes.
            cause = str(error) if isinstance(error, TransportError | Diverged) else repr(error)
            set_status(store, episode.id, "error", error=cause)
            raise EpisodeFailed(cause) from error
        set_status(store, episode.id, "done", metrics)

    def _player(self, job: Job, name: str, log: CallLog) -> Player:
        if is_bot(name):
            return find_bot(job.family, name)
        return self._model(job, name, log, find_scaffold(job.family, job.setup.settings.scaffold))

    def _model(self, job: Job, name: str, log: CallLog, scaffold: Scaffold) -> Player:
        model = job.episode.models[name]
        call = partial(self._call, self.client(name), log)
        return ModelPlayer(call, scaffold, model["temperature"], model["max_tokens"])

    def _consult(self, job: Job, log: CallLog, question: Consult, turn: Turn) -> Move | None:
        seat = question.seat
        name = job.episode.players[seat] if seat else job.setup.settings.judge_player()
        if name is None or name not in job.episode.models:
            return None
        return self._model(job, name, log, lambda mind: mind.think(question.kind, turn.ask))(turn)

    def _call(
        self, client: ModelClient, log: CallLog, key: CallKey, request: Request
    ) -> Completion:
        if (raw_reply := log.answered.get(key)) is not None:
            return read_completion(raw_reply)

        player, last_status = client.spec.player, None

        def record(exchange: Exchange) -> None:
            nonlocal last_status
            last_status = exchange.http_status
            cost_usd = client.spec.cost_usd(exchange.usage)
            log.record(_as_call(key, player, exchange, cost_usd), exchange.body)
            self.progress.count_call(exchange, cost_usd)

        try:
            completion = client.complete(request, record)
        except TransportError:
            # A request that grew too long, say, tells nothing about the next episode's.
            if not (log.has_answers and last_status in REQUEST_FAULTS):
                self.failing[player] += 1
            raise
        self.failing[player] = 0
        return completion


def enrol(store: Store, job: Job) -> None:
    """Write a new episode's row, with the game and the prompts that it is played under."""
    with store.transaction():
        store.put_text(game_text(job.setup.game))
        store.put_text(prompts_text(job.setup.prompts))
        add_episode(store, job.episode)
        append_events(store, job.episode.id, 0, job.opening)


def _as_call(key: CallKey, player: str, exchange: Exchange, cost_usd: float | None) -> Call:
    usage = exchange.usage
    return Call(
        *key,
        player=player,
        reply_mode=exchange.reply_mode,
        http_status=exchange.http_status,
        error=None if exchange.completion else exchange.error or "failed",
        finish_reason=exchange.completion.finish_reason if exchange.completion else None,
        prompt_tokens=usage.prompt_tokens,
        completion_tokens=usage.completion_tokens,
        cached_tokens=usage.cached_tokens,
        reasoning_tokens=usage.reasoning_tokens,
        cost_usd=cost_usd,
        latency_s=exchange.latency_s,
        raw_reply=exchange.raw_reply,
    )
