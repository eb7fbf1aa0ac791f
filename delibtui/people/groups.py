"""Participants from the lobby to their last game: seating them, and ending their games."""

import sqlite3
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from delibtui.episodes.clients import Clients
from delibtui.episodes.job import Job
from delibtui.episodes.stored import StoredMatch, enrol
from delibtui.episodes.temperature import as_sent
from delibtui.errors import InputError
from delibtui.people.bonus import NoBonus, bonus_for, own_figures, unfinished_bonus
from delibtui.people.live import LiveGame
from delibtui.people.procedure import Procedure
from delibtui.people.schedule import Schedule, human_seats
from delibtui.people.seat import PersonSeat
from delibtui.people.served_game import ServedGame, may_pass
from delibtui.people.starting import usual_bot
from delibtui.store.episodes import Episode, get_episode, select_episodes, set_dropouts, set_status
from delibtui.store.locks import Owner
from delibtui.store.participants import Participant, end_part, update_participant
from delibtui.store.setups import played_under

GIVEN_UP = "Its participants were let go: "
FIRST_PAUSE_S = 60  # of the door, after a fault has cost a game. It doubles with each in a row.


class Played(NamedTuple):
    """A game that is over, for its result page."""

    episode: Episode
    people: Mapping[str, PersonSeat]


class NextTable(NamedTuple):
    first_game: Job
    game_list: int
    seats: Sequence[str]


class Groups:
    """Every method is called with `lock` held. What must not be seen in part is one commit."""

    def __init__(
        self,
        schedule: Schedule,
        procedure: Procedure,
        clients: Clients,
        everyone: Mapping[str, Participant],
        *,
        alone: bool,
    ) -> None:
        """`alone` is for a preview: one person, with bots standing in for the rest."""
        self._schedule, self._procedure, self._clients = schedule, procedure, clients
        self._store, self._everyone, self._alone = clients.store, everyone, alone
        self._owner = Owner(self._store)
        self.lock = threading.RLock()
        self.games: dict[str, ServedGame] = {}  # by episode, until its last call is in
        self._people_of: dict[str, Mapping[str, PersonSeat]] = {}  # while a result is shown
        self._paused_s = self._last_pause_s = 0.0
        self.is_closing = False
        self.on_end: Callable[[Episode], None] = lambda episode: None
        self.on_fatal: Callable[[Exception], None] = lambda error: None

    def restore(self) -> None:
        """Take up every game where the last process left it."""
        in_play = {p.episode for p in self._everyone.values() if p.is_playing}
        unfinished = "run = ? AND status = 'unfinished' AND participants IS NOT NULL"
        for episode in select_episodes(self._store, unfinished, [self._schedule.run]):
            if episode.id not in in_play:
                self._close(episode, "the server stopped")
        for episode_id in filter(None, in_play):
            self._open(episode_id)

    @property
    def is_failing(self) -> bool:
        """Then nobody new is let in."""
        failing = any(game.failure for game in self.games.values())
        return failing or self._paused_s > 0 or self._clients.stop.is_set()

    def next_table(self) -> NextTable:
        """A group that lost someone or met a fault is replaced in its arm, on its games."""
        seated = [person for person in self._everyone.values() if person.arm]
        lists = {(str(p.arm), p.repeat or 0): p.game_list for p in seated}
        broken = {(p.arm, p.repeat) for p in seated if not (p.holds_place or self._alone)}
        whole = {(group[0], game_list) for group, game_list in lists.items() if group not in broken}
        arm = self._schedule.next_arm(Counter(arm for arm, _ in whole))
        game_list = next(number for number in count() if (arm, number) not in whole)
        repeat = max((number for other, number in lists if other == arm), default=-1) + 1
        job = self._schedule.games(arm, game_list, repeat)[0]
        seats = human_seats(job.episode)
        return NextTable(job, game_list, [seats[repeat % len(seats)]] if self._alone else seats)

    def seat(self, waiting: list[Participant]) -> None:
        """As many tables as they fill, those who came first going first."""
        while waiting:
            job, game_list, seats = self.next_table()
            if len(waiting) < len(seats):
                return
            # By pseudonym, which is a draw. Or the quickest readers would get the first seat.
            group = sorted(waiting[: len(seats)], key=lambda person: person.name)
            waiting = waiting[len(seats) :]
            with self._store.transaction():
                for person, seat in zip(group, seats, strict=True):
                    place = {"arm": job.arm, "repeat": job.episode.repeat, "game_list": game_list}
                    update_participant(self._store, person, page="brief", seat=seat, **place)
                self._enrol(job, group)
            self._open(job.episode.id)

    def _enrol(self, job: Job, group: Sequence[Participant]) -> None:
        names = {str(person.seat): person.name for person in group}
        absent = {
            seat: {"turn": 0, "stand_in": usual_bot(job.family, job.setup, seat)}
            for seat in human_seats(job.episode)
            if seat not in names
        }
        episode = replace(job.episode, participants=names, dropouts=absent or None)
        enrol(self._store, replace(job, episode=as_sent(episode, self._clients.refusing)))
        for person in group:
            update_participant(self._store, person, episode=episode.id)

    def _episode(self, episode_id: str) -> Episode:
        episode = get_episode(self._store, episode_id)
        assert episode
        return episode

    def _job(self, episode: Episode) -> Job:
        arm = str(self._members(episode)[0].arm)
        return Job(arm, episode, *played_under(self._store, episode))

    def _members(self, episode: Episode) -> list[Participant]:
        return [self._everyone[name] for name in (episode.participants or {}).values()]

    def _open(self, episode_id: str) -> None:
        if (episode := self._episode(episode_id)).is_over:
            self._release(episode)
            return
        try:
            self._clients.roster.models(episode.movers)
            live = LiveGame(self._clients, self._owner, job := self._job(episode))
        except InputError as error:
            self._clients.notify(str(error))
            self._release(episode)
            self._close(episode, str(error))
            return
        self._clients.jobs = [*self._clients.jobs, job]
        self.games[episode.id] = ServedGame(live, self._members(episode), self.lock, self._rested)
        self.go_on(self.games[episode.id])

    def go_on(self, game: ServedGame) -> None:
        """Once everyone has read their brief, so that no call is made for one who never comes."""
        if all(person.page in ("ready", "play") for person in game.present):
            with self._store.transaction():
                for person in (person for person in game.present if person.page == "ready"):
                    update_participant(self._store, person, page="play")
            if not self.is_closing:
                game.advance()

    def _rested(self, game: ServedGame, is_over: bool, error: Exception | None) -> None:
        episode_id = game.live.episode.id
        try:
            if isinstance(error, sqlite3.Error):
                raise error
            if game.live.driver.is_called_off:
                self._finish_off(game)
            elif is_over and not game.moves_arriving:  # or else `after_move` comes back here
                self._keep_for_results(game)
                self._release(self._episode(episode_id))
                del self.games[episode_id]
            elif error and not self.is_closing:
                self._clients.notify(f"Episode {episode_id} is held up: {_cause(error)}")
                if not may_pass(error):
                    self.give_up(game, _cause(error))
        except Exception as fatal:
            self.on_fatal(fatal)

    def tick(self, seconds: float) -> None:
        self._paused_s -= seconds
        for game in list(self.games.values()):
            if game.live.driver.is_called_off:
                continue
            game.tick(seconds)
            if game.stalled_s > (limit_s := self._procedure.model_limit_s):
                late = f"no move came in {limit_s:g} s, which is `model_limit_s`"
                self.give_up(game, _cause(game.failure) if game.failure else late)
        shown = {[*p.bonuses][-1] for p in self._everyone.values() if p.page == "result"}
        self._people_of = {id: seats for id, seats in self._people_of.items() if id in shown}

    def give_up(self, game: ServedGame, cause: str) -> None:
        """For a fault that is nobody's at the table."""
        if not game.live.driver.is_called_off and game.call_off(cause):
            self._clients.notify(f"Episode {game.live.episode.id} was given up: {cause}")
            self._keep_for_results(game)
            self._release(game.live.episode)
            self._finish_off(game)

    def after_move(self, game: ServedGame) -> None:
        """A person's, whether or not it was allowed."""
        game.moves_arriving -= 1
        if game.live.driver.is_called_off:
            self._finish_off(game)
        elif not self.is_closing:
            game.advance()

    def drop(self, people: Sequence[Participant], *, end: bool = False) -> None:
        """They are all at one table. `end` rules out a stand-in."""
        game = self.games[str(people[0].episode)]
        episode, match = game.live.episode, game.live.driver.stored.match
        has_company = any(other not in people for other in game.present)
        stand_in = self._procedure.stand_in if has_company and not end else None
        if match.outcome or not (stand_in or game.call_off("")):
            return  # it has just ended, and they are about to be shown so
        gone = {str(person.seat): {"turn": match.turn, "stand_in": stand_in} for person in people}
        episode = replace(episode, dropouts={**(episode.dropouts or {}), **gone})
        models = self._clients.roster.identities(episode.movers, match.setup.settings)
        episode = replace(episode, models=models | dict(episode.models))
        with self._store.transaction():
            for person in people:
                end_part(self._store, person, "dropped")
            set_dropouts(self._store, episode)
            if not stand_in:
                self._release(episode)
        game.live.episode = episode
        if stand_in:
            self.go_on(game)
        else:
            self._keep_for_results(game)
            self._finish_off(game)

    def _finish_off(self, game: ServedGame) -> None:
        """Only once a call that is under way has been stored, so that the bill has it."""
        if not game.is_at_work:
            self._close(game.live.episode, game.why_called_off)
            del self.games[game.live.episode.id]

    def _close(self, episode: Episode, cause: str) -> None:
        if episode.ended_by_dropout:
            set_status(self._store, episode.id, "dropout")
        else:
            set_status(self._store, episode.id, "error", error=GIVEN_UP + cause)

    def _release(self, episode: Episode) -> None:
        """Pay those at the table, and give them their next game if the group is still whole."""
        members = self._members(episode)
        present = [person for person in members if not person.ending]
        arm, game_list = str(members[0].arm), members[0].game_list or 0
        games = self._schedule.games(arm, game_list, episode.repeat) if present else []
        done = [*present[0].bonuses, episode.id] if present else []
        to_come = [job for job in games if job.episode.id not in done][: len(games) - len(done)]
        goes_on = bool(to_come and episode.metrics) and present == members
        is_fault = not (episode.metrics or episode.ended_by_dropout)
        if is_fault and self._paused_s <= 0:
            self._paused_s = self._last_pause_s = 2 * self._last_pause_s or FIRST_PAUSE_S
        elif episode.metrics:
            self._last_pause_s = 0
        with self._store.transaction():
            for person in present:
                lost = 0 if goes_on else len(to_come) * unfinished_bonus(self._procedure)
                bonuses = person.bonuses | {episode.id: round(self._pay(episode, person) + lost, 2)}
                update_participant(
                    self._store, person, page="result", bonuses=bonuses, met_fault=is_fault
                )
            if goes_on:
                self._enrol(to_come[0], present)
        self.on_end(episode)
        if goes_on:
            self._open(to_come[0].episode.id)

    def _pay(self, episode: Episode, person: Participant) -> float:
        try:
            if episode.metrics:
                return bonus_for(self._procedure, own_figures(episode.metrics, str(person.seat)))
        except NoBonus as error:
            self._clients.notify(
                f"{person.name} gets the bonus of an unfinished game for {episode.id}, as {error}"
            )
        return unfinished_bonus(self._procedure)

    def _keep_for_results(self, game: ServedGame) -> None:
        self._people_of[game.live.episode.id] = game.live.people

    def result_of(self, person: Participant) -> Played | None:
        """Their latest game that is over, unless nothing of it can be shown."""
        episode = self._episode([*person.bonuses][-1])
        if any(member.withdrawn_at for member in self._members(episode)):
            return None
        if episode.id not in self._people_of:
            try:
                stored = StoredMatch(self._store, self._job(episode))
            except sqlite3.Error:
                raise
            except Exception:  # the game's own fault, which the researcher has been told of
                return None
            self._people_of[episode.id] = {
                seat: PersonSeat(self._store, episode, stored, seat)
                for seat in human_seats(episode)
            }
        return Played(episode, self._people_of[episode.id])

    def close(self) -> None:
        """Not with the lock held. It waits for the calls that are under way to be stored."""
        with self.lock:
            self.is_closing = True
            self._clients.stop.set()
            threads = [game.thread for game in self.games.values() if game.thread]
        for thread in threads:
            thread.join()
        self._clients.close()
        self._owner.release()


def _cause(error: Exception) -> str:
    return str(error) or "the budget is spent"
