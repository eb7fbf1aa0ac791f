"""Plays one job against the store: seats its players, and commits each event and call."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from delibtui.engine.dice import Dice
from delibtui.engine.journal import Diverged
from delibtui.engine.loop import Table
from delibtui.engine.player import Player
from delibtui.players.client import ModelClient
from delibtui.players.exchange import Completion, Exchange, Request, TransportError
from delibtui.players.model_player import CallKey, ModelPlayer
from delibtui.players.replies import read_completion
from delibtui.players.roster import find_bot, find_scaffold, is_bot
from delibtui.store.calls import Call, CallLog
from delibtui.store.database import Store
from delibtui.store.episodes import add_episode, set_aside, set_status
from delibtui.store.events import append_events, read_events
from delibtui.sweep.job import Cast, Job
from delibtui.sweep.plan import game_text, prompts_text
from delibtui.sweep.progress import Progress

Notify = Callable[[str], None]


class Stage:
    """What the episodes of one process share: the store, the clients and the counters."""

    def __init__(self, store: Store, cast: Cast, notify: Notify) -> None:
        self.store, self.cast, self.notify = store, cast, notify
        self.stop = threading.Event()
        self.progress = Progress()
        self._clients: dict[str, ModelClient] = {}
        self._lock = threading.Lock()

    def client(self, player: str) -> ModelClient:
        with self._lock:
            if player not in self._clients:
                client = ModelClient(self.cast.specs[player], self.stop, self.notify)
                client.on_wait = self.progress.count_wait
                self._clients[player] = client
            return self._clients[player]

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    def play(self, job: Job, people: Mapping[str, Player] | None = None) -> None:
        """Play to the end. Whatever is raised, all that happened is stored and can be resumed."""
        store, episode = self.store, job.episode
        if job.stored:
            set_status(store, episode.id, "unfinished")
        else:
            enrol(store, job)
        log = CallLog(store, episode.id)
        players = {
            seat: (people or {}).get(seat) or self._player(job, name, log)
            for seat, name in episode.players.items()
        }
        dice = Dice(job.setup.settings.seed, episode.game, episode.repeat)
        stored = read_events(store, episode.id) if job.stored else ()
        sink = partial(append_events, store, episode.id)
        try:
            with ThreadPoolExecutor(len(players)) as seats:
                executor = seats if episode.models else None  # bots gain nothing from threads
                events = Table(job.family, job.setup, players, dice, stored, sink, executor).play()
        except (TransportError, Diverged) as error:
            set_status(store, episode.id, "error", error=str(error))
            raise
        set_status(store, episode.id, "done", job.family.metrics(job.setup, events))

    def _player(self, job: Job, name: str, log: CallLog) -> Player:
        if is_bot(name):
            return find_bot(job.family, name)
        model = job.episode.models[name]
        scaffold = find_scaffold(job.family, job.setup.settings.scaffold)
        call = partial(self._call, self.client(name), log)
        return ModelPlayer(call, scaffold, model["temperature"], model["max_tokens"])

    def _call(
        self, client: ModelClient, log: CallLog, key: CallKey, request: Request
    ) -> Completion:
        if (raw_reply := log.answered.get(key)) is not None:
            return read_completion(raw_reply)

        def record(exchange: Exchange) -> None:
            cost_usd = client.spec.cost_usd(exchange.usage)
            log.record(_as_call(key, client.spec.player, exchange, cost_usd), exchange.body)
            self.progress.count_call(exchange, cost_usd)

        return client.complete(request, record)


def enrol(store: Store, job: Job) -> None:
    """Write a new episode's row, with the game and the prompts that it is played under."""
    with store.transaction():
        if job.replaces:
            set_aside(store, job.episode.id)
        store.put_text(game_text(job.setup.game))
        store.put_text(prompts_text(job.setup.prompts))
        add_episode(store, job.episode)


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
