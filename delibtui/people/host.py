"""A study's participants, page by page. It knows nothing of HTTP, and `tick` is its only clock.

Whatever a method changes is committed before it returns, so the process can die at any moment.
"""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from delibtui.engine.events import Move
from delibtui.engine.player import Turn
from delibtui.engine.player_names import is_human, is_model
from delibtui.engine.prompts import digest
from delibtui.episodes.clients import Clients
from delibtui.episodes.driver import EpisodeFailed
from delibtui.people.admission import Admission, Door
from delibtui.people.bonus import own_figures, unfinished_bonus
from delibtui.people.groups import Groups
from delibtui.people.page import Game, GameEnd, Page, PlayerKind
from delibtui.people.procedure import QUIZ_TRIES, Procedure
from delibtui.people.schedule import Schedule
from delibtui.people.seat import PersonSeat
from delibtui.people.survey import store_survey_metrics
from delibtui.store.database import now
from delibtui.store.episodes import Episode, open_run
from delibtui.store.move_times import Activity
from delibtui.store.participants import (
    PageName,
    Participant,
    add_participant,
    end_part,
    outside_id_of,
    participants_of,
    select_participants,
    token_hash,
    update_participant,
    with_outside_id,
)

PRESENT_FOR_S = 8  # after a page last asked for news
GRACE_S = 2  # past a limit, for a form that is on its way
PSEUDONYM_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # none that is misread for another


class Host:
    def __init__(
        self,
        schedule: Schedule,
        procedure: Procedure,
        clients: Clients,
        admission: Admission,
        *,
        is_preview: bool = False,
    ) -> None:
        self.run, self.procedure, self.is_preview = schedule.run, procedure, is_preview
        self._store, self._admission = clients.store, admission
        self.everyone = {person.name: person for person in participants_of(self._store, self.run)}
        self._by_cookie = {p.cookie_hash: p for p in self.everyone.values() if p.cookie_hash}
        self._unseen_s: dict[str, float] = {}
        self._failed_at: dict[str, str] = {}  # by pseudonym, the step at which a page failed them
        self.groups = Groups(schedule, procedure, clients, self.everyone, alone=is_preview)
        self.groups.on_end = admission.cost.learn
        self.lock = self.groups.lock

    def holder_of(self, cookie: str) -> Participant | None:
        return self._by_cookie.get(token_hash(cookie))

    def known_as(self, outside_id: str) -> Participant | None:
        found = with_outside_id(self._store, self.run, outside_id)
        return found and self.everyone[found.name]

    def hand_over(self, token: str) -> bool:
        """The token of `delib relink` becomes the seat's cookie, and the old one is void."""
        with self.lock:
            where = "run = ? AND link_hash = ? AND withdrawn_at IS NULL"
            for found in select_participants(self._store, where, self.run, token_hash(token)):
                person = self.everyone[found.name]
                self._by_cookie.pop(person.cookie_hash or "", None)
                update_participant(self._store, person, cookie_hash=token_hash(token))
                self._by_cookie[token_hash(token)] = person
                return True
            return False

    def door(self) -> Door:
        with self.lock:
            everyone, size = self.everyone.values(), len(self.groups.next_table().seats)
            if not (self.is_preview or self._admission.has_place(everyone, size)):
                return "full"
            door = self._admission.by_budget(everyone, size)
            return "paused" if door == "open" and self.groups.is_failing else door

    def join(self, cookie: str, outside_id: str | None) -> Participant | None:
        """Take a place, on consent. None if there is none, or the id has one already."""
        with self.lock:
            if holder := self.holder_of(cookie):
                return holder
            if self.door() != "open" or (outside_id and self.known_as(outside_id)):
                return None
            name = "P-" + "".join(secrets.choice(PSEUDONYM_LETTERS) for _ in range(8))
            page = self._page_after("consent")
            person = Participant(name, self.run, page, cookie_hash=token_hash(cookie))
            with self._store.transaction():
                open_run(self._store, self.run, None)
                add_participant(self._store, person, outside_id)
            self.everyone[name] = self._by_cookie[token_hash(cookie)] = person
            self._unseen_s[name] = 0
            self._seat_the_waiting()
            return person

    def _page_after(self, page: PageName) -> PageName:
        if page == "consent" and self.procedure.instructions:
            return "instructions"
        return "quiz" if page != "quiz" and self.procedure.quiz else "lobby"

    def _turn_to(self, person: Participant, page: PageName) -> None:
        update_participant(self._store, person, page=page)
        if page == "lobby":
            self._seat_the_waiting()

    def _in_lobby(self) -> list[Participant]:
        """Only those whose page is open, so that nobody is seated with one who has gone."""
        here = (self.everyone[n] for n, s in self._unseen_s.items() if s <= PRESENT_FOR_S)
        return sorted((p for p in here if p.page == "lobby"), key=lambda p: -self._waited_s(p))

    def _seat_the_waiting(self) -> None:
        self.groups.seat(self._in_lobby())

    # What a participant does. The caller holds the lock, and has checked the form's step.

    def go_on(self, person: Participant) -> None:
        """From a page that is only read."""
        if person.page == "instructions":
            self._turn_to(person, self._page_after(person.page))
        elif person.page == "brief":
            self._turn_to(person, "ready")
            self.groups.go_on(self.groups.games[str(person.episode)])
        elif person.page == "result" and person.is_playing:
            self._turn_to(person, "brief")
        elif person.page == "result" and self.procedure.survey:
            self._turn_to(person, "survey")
        elif person.page == "result":
            end_part(self._store, person, "completed")

    def answer_quiz(self, person: Participant, answers: Mapping[str, str]) -> None:
        quiz, tries = self.procedure.quiz, person.quiz_tries + 1
        if all(question.is_right(answers.get(name, "")) for name, question in quiz.items()):
            update_participant(self._store, person, quiz_tries=tries, page="lobby")
            self._seat_the_waiting()
        elif tries < QUIZ_TRIES:
            update_participant(self._store, person, quiz_tries=tries)
        else:
            end_part(self._store, person, "failed_quiz", quiz_tries=tries)

    def answer_survey(self, person: Participant, answers: Mapping[str, Any]) -> None:
        with self._store.transaction():
            end_part(self._store, person, "completed", answers=dict(answers))
            store_survey_metrics(self._store, self.procedure, self.run, person.name)

    def leave(self, *people: Participant) -> None:
        """By choice, or when their time is up. Several are of one table."""
        if not (first := people[0]).is_playing:
            if not first.ending:
                end_part(self._store, first, "completed" if first.arm else "dropped")
            return
        game = self.groups.games[str(first.episode)]
        if game.delay:  # so it is no dropout
            self.groups.give_up(game, str(game.failure or "its people left while a model was slow"))
        elif any(self._failed_at.get(person.name) == self._step(person) for person in people):
            self.groups.give_up(game, "a page failed")
        else:
            self.groups.drop(people)

    # The rest take the lock themselves.

    def move(self, person: Participant, turn: Turn, move: Move, activity: Activity) -> None:
        """The script runs outside the lock, so that a slow one holds up only its own table."""
        with self.lock:
            if person.page != "play":
                return
            game = self.groups.games[str(person.episode)]
            game.moves_arriving += 1
        try:
            game.live.submit(turn, move, activity)
        except EpisodeFailed as error:
            with self.lock:
                self.groups.give_up(game, str(error))
        finally:
            with self.lock:
                self.groups.after_move(game)

    def excuse(self, person: Participant) -> None:
        """A page has failed them, so they are not blamed for staying on it, or held there."""
        with self.lock:
            self._failed_at[person.name] = self._step(person)
            if person.page == "result":
                self.go_on(person)

    def tick(self, seconds: float) -> None:
        """Only this runs the limits down, so they stand still while the server does."""
        with self.lock:
            self._notice_withdrawals()
            self.groups.tick(seconds)
            pages = [(p, self._page(p)) for p in list(self.everyone.values()) if not p.ending]
            running = [page.game for _, page in pages if page.game and not page.is_paused]
            for game in (game for game in running if game.turn):
                game.person.keep()
            with self._store.transaction():
                for person, page in pages:
                    self._run_clock(person, page, seconds)
            late: dict[str, list[Participant]] = {}
            for person, page in pages:
                limit_s = self._limit_s(person, page.game)
                if limit_s is not None and self._waited_s(person) > limit_s + GRACE_S:
                    late.setdefault(person.episode or person.name, []).append(person)
            for people in late.values():
                if people[0].page == "lobby":
                    end_part(self._store, people[0], "no_group")
                else:
                    self.leave(*people)
            self._seat_the_waiting()

    def _run_clock(self, person: Participant, page: Page, seconds: float) -> None:
        changes: dict[str, Any] = {}
        if page.left_s is not None and not page.is_paused:
            waited_s = (person.waited_s if person.awaited == page.step else 0) + seconds
            changes = {"awaited": page.step, "waited_s": waited_s}
        if (unseen_s := self._unseen_s.get(person.name)) is not None:
            self._unseen_s[person.name] += seconds
            changes |= {"seen_at": now()} if unseen_s == 0 else {}
        if changes:
            update_participant(self._store, person, **changes)

    def _notice_withdrawals(self) -> None:
        """`delib withdraw` is another process."""
        for row in select_participants(self._store, "run = ? AND withdrawn_at NOT NULL", self.run):
            if (person := self.everyone[row.name]).withdrawn_at:
                continue
            if person.is_playing:
                self.groups.drop([person], end=True)
            if not person.is_playing:
                self._by_cookie.pop(person.cookie_hash or "", None)
                vars(person).update(vars(row))

    # What a participant is shown.

    def page(self, person: Participant) -> Page:
        with self.lock:
            self._unseen_s[person.name] = 0
            page = self._page(person)
            if person.page == "lobby":
                needed = len(self.groups.next_table().seats)
                page = replace(page, waiting=min(len(self._in_lobby()), needed), needed=needed)
            elif person.page == "exit":
                page = replace(page, outside_id=outside_id_of(self._store, person.name) or "")
            game = page.game
            shown = game and (game.person.told, game.awaited, game.delay, game.left, game.end)
            return replace(page, version=digest(repr((page.step, page.waiting, shown))))

    def _page(self, person: Participant) -> Page:
        game, is_paused = None, False
        if person.page in ("brief", "ready", "play"):
            game = self._game_in_play(person)
            is_paused = self.groups.games[str(person.episode)].is_waiting_for_models
        elif person.page == "result" and not (game := self._game_over(person)):
            self.go_on(person)
            return self._page(person)
        limit_s = self._limit_s(person, game)
        return Page(
            person.page,
            self._step(person),
            participant=person.name,
            left_s=None if limit_s is None else max(limit_s - self._waited_s(person), 0),
            is_paused=is_paused,
            is_preview=self.is_preview,
            quiz_tries=person.quiz_tries,
            game=game,
            ending=person.ending,
            bonus=None if self.procedure.bonus is None else person.bonus,
        )

    def _step(self, person: Participant) -> str:
        turn = None
        if person.page == "play":
            turn = self.groups.games[str(person.episode)].turns.get(str(person.seat))
        place = person.page, person.quiz_tries, len(person.bonuses), turn and turn.number
        return digest(repr((person.name, place)))

    def _waited_s(self, person: Participant) -> float:
        return person.waited_s if person.awaited == self._step(person) else 0

    def _limit_s(self, person: Participant, game: Game | None) -> float | None:
        """None where they keep nobody waiting, and no place is at stake."""
        if person.page == "lobby":
            return self.procedure.lobby_limit_s
        if person.page == "play":
            return self.procedure.move_limit_s if game and game.turn else None
        is_between_games = person.page == "result" and person.is_playing
        is_limited = is_between_games or person.page in ("instructions", "quiz", "brief")
        return self.procedure.page_limit_s if is_limited else None

    def _game_in_play(self, person: Participant) -> Game:
        game, seat = self.groups.games[str(person.episode)], str(person.seat)
        is_on, live = person.page == "play", game.live
        awaited = game.awaited(seat) if is_on else []
        if is_on:
            limit_s = self.procedure.move_limit_s
            slow = [p for p in game.present if p.seat in awaited]
        else:
            limit_s = self.procedure.page_limit_s
            slow = [p for p in game.present if p.page != "ready" and p is not person]
        is_shown = self.procedure.reveal_players and not game.is_waiting_for_models
        left_s = [max(limit_s - self._waited_s(other), 0) for other in slow if is_shown]
        return replace(
            self._at_table(live.episode, live.people[seat], len(person.bonuses) + 1),
            turn=game.turns.get(seat) if is_on else None,
            awaited=awaited,
            others_left_s=max(left_s, default=None),
            delay=game.delay,
        )

    def _game_over(self, person: Participant) -> Game | None:
        if not (played := self.groups.result_of(person)):
            return None
        episode, seat = played.episode, str(person.seat)
        cut: GameEnd = "dropout" if episode.ended_by_dropout else "fault"
        is_last = not person.is_playing
        lost = max(self.procedure.games_each - len(person.bonuses), 0) if is_last else 0
        for_lost = lost * unfinished_bonus(self.procedure)
        is_theirs = episode.metrics and played.people[seat].has_payoff
        return replace(
            self._at_table(episode, played.people[seat], len(person.bonuses)),
            end="finished" if episode.metrics else cut,
            payoff=own_figures(episode.metrics, seat)["payoff"] if is_theirs else None,
            bonus=None if self.procedure.bonus is None else person.bonuses[episode.id] - for_lost,
            is_last=is_last,
            games_lost=lost,
            bonus_for_lost=for_lost,
        )

    def _at_table(self, episode: Episode, seat: PersonSeat, number: int) -> Game:
        sat = episode.participants or ()  # a preview's other seats never had anyone
        gone = {s: left for s, left in (episode.dropouts or {}).items() if s in sat}
        kinds = {s: _kind(player) for s, player in episode.movers.items()}
        return Game(
            seat,
            number,
            kinds if self.procedure.reveal_players else {},
            left=list(gone),
            has_stand_in=bool(gone) and all(left["stand_in"] for left in gone.values()),
        )


def _kind(player: str) -> PlayerKind:
    return "person" if is_human(player) else "model" if is_model(player) else "program"
