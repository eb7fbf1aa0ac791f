"""Stored episodes in play: people, simultaneous rounds and the clock."""

import json
import sqlite3
from contextlib import closing
from itertools import count
from types import SimpleNamespace

import pytest

from delibtui.episodes.driver import EpisodeFailed
from delibtui.people.starting import plan_game, resume_game, start_game
from delibtui.players.roster import Roster
from delibtui.store.database import Store
from delibtui.tui.app import DelibApp
from tests.fake_model import answer, step_of
from tests.screens import my_turn, screen_text, until
from tests.server import Reply, completion, failure
from tests.tables import bundled

STEP = {"action": "STAY", "quantity": 0, "item": "any", "message": "mine"}


def sit(dataset, **options):
    roster = Roster.load()
    return start_game(Store(), roster, plan_game(roster, dataset, **options))


def test_a_move_in_a_simultaneous_round_is_kept_though_an_earlier_seat_fails(delib, server):
    last = bundled("grid").games[0].seats[-1]
    server.respond = lambda body: failure(400, "no")
    with closing(sit("grid", seat=last, partner="m", settings={"rounds": [1]})) as game:
        game.submit(game.next_turn(), STEP)
        with pytest.raises(EpisodeFailed):
            game.advance()
    server.respond = answer
    with closing(resume_game(Store(), Roster.load(), game.episode.id)) as game:
        assert (game.next_turn(), game.advance()) == (None, True)
    moves = [e for e in delib("export play").lines[0]["events"] if e["kind"] == "move"]
    assert [move["seat"] for move in moves] == list(game.episode.players)
    assert moves[-1]["data"] == STEP
    assert sqlite3.connect("runs.db").execute("SELECT * FROM early_moves").fetchall() == []


def test_a_retry_pays_for_no_answered_call_again(server):
    server.respond = lambda body: failure(400, "no") if step_of(body) == "talk" else answer(body)
    with closing(sit("grid", partner="m", settings={"rounds": [1]})) as game:
        game.submit(game.next_turn(), STEP)
        with pytest.raises(EpisodeFailed):
            game.advance()
        server.respond, before = answer, len(server.requests)
        assert game.advance()
    assert {step_of(body) for body in server.requests[before:]} == {"talk"}


def test_two_people_share_a_keyboard_by_lines(delib):
    typed = '{"message": "ping", "answer": ""}\n{"answer": "pong"}\n'
    result = delib("play split-qa --player-name ada -m human:bo --plain", stdin=typed)
    first, _, second = result.out.partition("Pass the keyboard to bob (human:bo)")
    assert "You are alice" in first and "You are bob" not in first
    assert "You are bob" in second and "ping" in second
    assert delib("export play").lines[0]["players"] == {"alice": "human:ada", "bob": "human:bo"}


async def test_the_screen_is_covered_while_the_keyboard_passes():
    app = DelibApp(live=sit("split-qa", partner="human:bo"))
    async with app.run_test(size=(120, 36)) as pilot:
        for seat, keys in [("alice", "ping"), ("bob", "pong")]:
            await until(pilot, f"Pass the keyboard to {seat}")
            await pilot.press("escape", "ctrl+b", "f1", "f3", "space")
            assert f"Pass the keyboard to {seat}" in screen_text(app)
            assert "you are" not in screen_text(app).lower()
            await pilot.press("enter")
            await my_turn(pilot, 1 + (seat == "bob"))
            assert f"you are {seat}" in screen_text(app)
            await pilot.press(*keys, "ctrl+s")
        await until(pilot, "Pass the keyboard to alice")


CLOCKED = "run bargaining -m m -e 1 --set steps=2 --set time_limit=5 --name r"


def clock_and_latencies(delib):
    (episode,) = delib("export r").lines
    seconds = [e["data"]["value"] for e in episode["events"] if e["kind"] == "turn_seconds"]
    sums = {}
    for call in delib(f"show {episode['episode']} --calls").lines:
        sums[call["turn"]] = sums.get(call["turn"], 0) + call["latency_s"] * (not call["error"])
    return seconds, [round(total, 3) for total in sums.values()]


def test_a_turns_time_is_its_answered_calls_and_no_wait_or_stop(delib, server):
    tries = count()

    def respond(body):
        if (number := next(tries)) == 1:
            return failure(429, "slow down", {"Retry-After": "0.2"})
        text = "no" if number in (0, 3) else answer(body, action="offer")
        return Reply(200, completion(text).body, delay_s=0.02)

    server.respond = respond
    delib(CLOCKED, "--budget-tokens", 300)
    delib(CLOCKED)
    seconds, latencies = clock_and_latencies(delib)
    assert seconds == latencies and min(seconds) >= 0.02


def test_a_persons_thinking_runs_the_clock(delib, monkeypatch):
    every_7_s = SimpleNamespace(monotonic=count(0, 7).__next__)
    monkeypatch.setattr("delibtui.people.seat.time", every_7_s)
    with closing(sit("bargaining", seat="party_0", settings={"time_limit": [5]})) as game:
        game.submit(game.next_turn(), {"action": "end"})
        assert game.advance()
    (episode,) = delib("export play").lines
    assert (episode["metrics"]["timed_out"], episode["metrics"]["ended"]) == (1, 0)
    assert [event["took_s"] for event in episode["events"] if event["kind"] == "move"] == [7]


def test_an_episode_under_other_rules_is_neither_resumed_nor_forked(delib, monkeypatch):
    delib("run menu -m bot:honest -e 1 --name r")
    delib("play menu --plain")
    monkeypatch.setattr(type(bundled("menu").family), "rules_version", 2)
    played, left = (delib(f"export {run}").lines[0]["episode"] for run in ("r", "play"))
    assert "rules version went from 1 to 2" in delib("run menu -m bot:honest -e 2 --name r").err
    for command in (f"fork {played} --turn 1", f"play --resume {left} --plain"):
        assert "version 1 of the menu rules" in delib(command).err


def test_a_resume_whose_stored_events_no_longer_follow_is_an_error(delib, server):
    command = "run menu -m m -e 1 --set scaffold=direct --name r"
    server.respond = lambda body: answer(body, accept=False)
    delib(command, "--budget-tokens", 300)
    with closing(sqlite3.connect("runs.db")) as db, db:
        db.execute(
            "UPDATE events SET data = ? WHERE kind = 'proposal'", [json.dumps({"decision": []})]
        )
    server.requests.clear()
    assert (delib(command).status, server.requests) == (1, [])
    assert "other data was stored" in delib("export r").lines[0]["error"]
