"""Plays a stored episode: it asks each bot or model for its move, and hands that to the match."""

import sqlite3
import time
import traceback
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from delibtui.engine.events import Move
from delibtui.engine.logs import Annotation
from delibtui.engine.match import JUDGE, Diverged
from delibtui.engine.player import Player
from delibtui.engine.player_names import is_function, is_human, is_model
from delibtui.engine.script import Consult, NoScore
from delibtui.episodes.answerers import WrongModel
from delibtui.episodes.calls import EpisodeCalls, Unanswered
from delibtui.episodes.clients import Clients
from delibtui.episodes.functions import Pending
from delibtui.episodes.job import Job
from delibtui.episodes.stored import StoredMatch, enrol
from delibtui.episodes.temperature import as_sent
from delibtui.errors import EndpointError, InputError
from delibtui.models.exchange import Stopped, TransportError
from delibtui.players.functions.home import is_users
from delibtui.players.functions.libraries import own_trace
from delibtui.players.table_metrics import table_metrics
from delibtui.store.annotations import add_annotations
from delibtui.store.answerers import answerers_in, lift_doubt
from delibtui.store.episodes import (
    IN_DOUBT,
    NO_SCORE,
    Episode,
    add_to_code,
    get_episode,
    set_aside,
    set_status,
)
from delibtui.store.locks import Owner

RUN_ENDING = (Stopped, EndpointError, InputError, sqlite3.Error)


class EpisodeFailed(Exception):
    """This episode is stored as an error, and can be resumed. Others can go on."""


def take_episode(clients: Clients, owner: Owner, job: Job) -> bool:
    """Take the episode, adding it if it is new. False if another process has finished it."""
    store, episode = clients.store, job.episode
    with store.transaction():
        if (earlier := get_episode(store, episode.id)) is None:
            enrol(store, replace(job, episode=as_sent(episode, clients.refusing)))
        elif earlier.status == "done":
            return False
        elif earlier.status == "error":
            set_status(store, episode.id, "unfinished")
        owner.lock(episode.id)
    return True


def settle_doubt(clients: Clients, owner: Owner, job: Job) -> None:
    """One that is in doubt goes on if later replies vouch for it, and is else played anew."""
    store = clients.store
    with store.transaction():
        if (earlier := get_episode(store, job.episode.id)) and earlier.in_doubt:
            owner.require_free(earlier.id)
            if clients.vouch_for(earlier):
                lift_doubt(store, earlier.id)
            else:
                set_aside(store, earlier.id, overwriting=False)


class Driver:
    """For a locked episode. Whatever is raised, all that happened is stored and can be resumed."""

    def __init__(self, clients: Clients, job: Job, open_seats: Collection[str] = ()) -> None:
        """The caller moves for `open_seats`, as it does for people."""
        self._job, self._store, self._roster = job, clients.store, clients.roster
        self._answerers, self._functions = clients.answerers, clients.functions
        self._clients, self._open_seats = clients, open_seats
        self._files_met: dict[str, str] = {}
        self.is_called_off = False  # then no further turn is begun
        with self.recording_failure():
            self.stored = StoredMatch(self._store, job)
            self._seat_players()

    def _seat_players(self) -> None:
        self._calls = EpisodeCalls(self._clients, self._job.episode)
        self._players = {
            seat: self._player(seat, name)
            for seat, name in self._job.episode.movers.items()
            if seat not in self._open_seats and not is_human(name)
        }

    def seat_stand_ins(self, episode: Episode) -> None:
        """Given the episode as it is now, and not while `play` runs."""
        if episode.movers != self._job.episode.movers:
            self._job = replace(self._job, episode=episode)
            with self.recording_failure():
                self._seat_players()

    def play(self) -> bool:
        """Go on until only people must move, or to the end, which gives True."""
        if over := self.make_moves():
            self.finish()
        return over

    def make_moves(self) -> bool:
        """All of `play` that makes calls."""
        match = self.stored.match
        with self.recording_failure():
            while True:
                with self.stored.lock:
                    if self.is_called_off:
                        raise Stopped
                    question, seats = match.question, [s for s in match.asks if s in self._players]
                    over = match.outcome is not None
                if question:
                    self.stored.answer(self._consult(question))
                elif len(seats) > 1 and self._job.episode.models:
                    with ThreadPoolExecutor(len(seats)) as threads:
                        for move in [threads.submit(self._move, seat) for seat in seats]:
                            move.result()
                elif seats:
                    self._move(seats[0])
                elif over:
                    break
                else:
                    return False
            self._calls.require_answers(*self._job.episode.models)
        return True

    def finish(self) -> None:
        """Score and archive. If this never happens, a resume does it and makes no call."""
        with self.recording_failure():
            try:
                metrics = table_metrics(self.stored.match, self._job.episode.players)
            except NoScore as reason:
                set_status(self._store, self._job.episode.id, "error", error=f"{NO_SCORE}{reason}")
                return
        if verdicts := list(self._verdicts()):
            add_annotations(self._store, self._job.episode.id, verdicts)
        if doubt := set_status(self._store, self._job.episode.id, "done", metrics):
            episode = get_episode(self._store, self._job.episode.id) or self._job.episode
            self._answerers.share_doubt(answerers_in(episode), doubt.removeprefix(IN_DOUBT))
            raise WrongModel(f"Episode {episode.id} has no score, as {doubt}.", True)

    def _verdicts(self) -> Iterator[Annotation]:
        judge = self._job.setup.settings.judge_player()
        for question, answer in self.stored.match.consulted:
            if judge and question.labels:
                turn, seat = question.labels
                yield Annotation(
                    rubric=question.kind,
                    rater=judge,
                    turn=turn,
                    seat=seat,
                    answers=answer or {},
                    error=None if answer else "no usable reply",
                )

    def _move(self, seat: str) -> None:
        play, episode = partial(self._players[seat], self.stored.turn_of(seat)), self._job.episode
        # A model's time is that of its stored calls, and a bot takes none.
        own_time = is_function(name := episode.movers[seat])
        started_s = time.monotonic()
        try:
            if own_time and self._functions:
                move = self._functions.move(Pending(name, seat, episode.id), play)
            else:
                move = play()
        finally:
            self._store_files_met()
        self.stored.submit(seat, move, (time.monotonic() - started_s) * own_time)

    def _store_files_met(self) -> None:
        """Before the move that they decided, so that a resume knows to check them."""
        episode = self._job.episode
        met = self._roster.files_met(episode.family, episode.code)
        if met != self._files_met:
            add_to_code(self._store, episode.id, met)
            self._files_met = met

    def _player(self, seat: str, name: str) -> Player:
        family, settings = self._job.family, self._job.setup.settings
        if not is_model(name):
            return self._roster.scripted(family, self._job.setup, seat, name)
        scaffold = self._roster.scaffold(family, settings, seat)
        return self._calls.player(name, scaffold, settings.own(seat))

    def _consult(self, question: Consult) -> Move | None:
        job, seat = self._job, question.seat
        name = job.episode.players[seat] if seat else job.setup.settings.judge_player()
        if name not in job.episode.models:
            return None
        known = {} if seat or job.verdicts is None else job.verdicts
        if (answer := known.get(question.wording)) is None:
            player = self._calls.player(
                name,
                lambda mind: mind.think(question.kind, question.ask),
                job.setup.settings.own(seat or JUDGE),
            )
            if (answer := player(self.stored.match.question_turn())) is not None:
                known[question.wording] = answer
        return answer

    @contextmanager
    def recording_failure(self) -> Iterator[None]:
        try:
            yield
        except RUN_ENDING:
            raise
        except (TransportError, Diverged, Unanswered, NoScore) as error:
            set_status(self._store, self._job.episode.id, "error", error=str(error))
            raise EpisodeFailed(str(error)) from error
        except (Exception, SystemExit) as error:
            # A bug in one family or bot must not end the night's other episodes.
            trace = own_trace(error) if is_users(error) else traceback.format_exc().rstrip()
            cause, trace = map(self._roster.scrub, (repr(error), trace))
            set_status(self._store, self._job.episode.id, "error", error=cause)
            raise EpisodeFailed(f"{cause}\n{trace}") from error
