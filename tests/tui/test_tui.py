import threading
from dataclasses import replace

import pytest
from textual.widgets import Input, Select, TextArea

from delibtui.datasets.files import Dataset
from delibtui.datasets.library import save_dataset
from delibtui.families import family_names
from delibtui.people.starting import plan_game, start_game
from delibtui.players.roster import Roster
from delibtui.store.database import Store
from delibtui.tui.app import DelibApp
from delibtui.tui.lines import LinesView
from tests.fake_model import answer
from tests.processes import start_delib
from tests.screens import (
    LARGE,
    SMALL,
    game_app,
    match_snapshot,
    my_turn,
    screen_text,
    settled_text,
    until,
)
from tests.server import failure
from tests.tables import bundled, setup_of

HOSTILE = "[bold red]x[/] [/nope] [@click=app.quit]y[/] \x1b[2J\x07 界面 🙂 " + "word " * 10_000


def first_id(delib, run):
    return delib(f"export {run}").lines[0]["episode"]


async def test_a_person_plays_an_http_partner_then_replays_and_forks(delib, server):
    server.respond = lambda body: answer(body, accept=False, proposal=["Zaalouk"], message="Try it")
    app = game_app(partner="m", person="human:ada", settings={"claims": ["on"]})
    async with app.run_test(size=LARGE) as pilot:
        await my_turn(pilot, 1)
        await pilot.press("home", "space")
        await until(pilot, "On your share it does not fit")
        await pilot.press("ctrl+d", "ctrl+s")
        await my_turn(pilot, 3)
        assert "Try it" in screen_text(app)
        assert "I have 2 eggplant" in server.requests[0]["messages"][1]["content"]
        await pilot.press("ctrl+o")
        await until(pilot, "your score is 0.157")
        assert "It earns 32.2" in screen_text(app)

        await pilot.press("enter", "right")
        await until(pilot, "agent_1 solver (private)")
        await pilot.press("r")
        await until(pilot, "100 in, 20 out")
        await pilot.press("escape", "f")
        calls = len(server.requests)
        app.screen.query_one("#change", Select).value = "swap"
        await pilot.pause()
        app.screen.query_one("#player", Input).value = "bot:honest"
        await pilot.click("Button")
        await my_turn(pilot, 3)
        await pilot.press("ctrl+o")
        await until(pilot, "your score is 1.000")
    assert len(server.requests) == calls
    played, forked = delib("stats --format json").json
    assert played["players"] == {"agent_0": "human:ada", "agent_1": "m"}
    assert (played["n"], forked["n"]) == (1, 1)


@pytest.mark.parametrize("name", family_names())
async def test_nothing_on_screen_depends_on_another_seats_secret(name):
    family, game = bundled(name).family, bundled(name).games[0]
    setup = setup_of(family, game)
    seat = family.seats(setup)[0]
    screens = []
    for version in (game, family.diagnostics.swap_secrets(setup, seat, ())):
        roster = Roster.load()
        plan = plan_game(roster, name, seat=seat, partner="bot:random")
        job = replace(plan.jobs[0], setup=replace(setup, game=version))
        app = DelibApp(live=start_game(Store(), roster, replace(plan, jobs=[job])))
        async with app.run_test(size=LARGE) as pilot:
            await until(pilot, lambda app=app: app.screen.turn)
            shown = [await settled_text(pilot), *(v.text for v in app.screen.query(LinesView))]
            await pilot.press("ctrl+b", "ctrl+d")
            shown += [await settled_text(pilot), *(v.text for v in app.screen.query(LinesView))]
            if app.screen.live.person.has_worksheet:
                await pilot.press("ctrl+t", "ctrl+g")
                await until(pilot, lambda app=app: "Type over what" not in screen_text(app))
            screens.append([*shown, await settled_text(pilot)])
    assert screens[0] == screens[1]


async def test_a_person_assigns_tasks_and_types_estimates(delib):
    app = game_app("allocation", settings={"mode": ["central"]})
    async with app.run_test(size=SMALL) as pilot:
        await my_turn(pilot, 1)
        await pilot.press("ctrl+t", "1", "2", "down", "7", "escape")
        await until(pilot, "Your move")
        await pilot.press("right", "down", "left", "ctrl+s")
        await until(pilot, "Game over")
    events = {event["kind"]: event["data"] for event in delib("export play").lines[0]["events"]}
    assert list(events["belief"]["totals"].values())[:2] == [12, 7]
    assert list(events["outcome"]["decision"].values()) == ["agent_0", "agent_2"]


async def test_an_illegal_move_is_explained_and_costs_no_turn():
    app = game_app(settings={"max_chars": [10]})
    async with app.run_test(size=SMALL) as pilot:
        await my_turn(pilot, 1)
        message = app.screen.query(TextArea).last()
        message.text = "far too long a message"
        await pilot.press("ctrl+s")
        await until(pilot, "Not allowed: message: 22 characters")
        assert (app.screen.turn.number, message.text) == (1, "far too long a message")


async def test_typing_goes_on_while_a_partner_thinks_and_survives_its_failure(server):
    thinking = threading.Event()
    server.respond = lambda body: thinking.wait(20) and failure(500, "down")
    app = game_app(partner="m")
    async with app.run_test(size=SMALL) as pilot:
        await my_turn(pilot, 1)
        await pilot.press("tab", "tab", "ctrl+s")
        await until(pilot, "The form is empty")
        await pilot.press("n", *"hi", "ctrl+s", *"soon")
        thinking.set()
        await until(pilot, "press ^r to retry")
        server.respond = lambda body: answer(body, accept=False)
        await pilot.press("ctrl+r")
        await my_turn(pilot, 3)
        assert app.screen.query(TextArea).last().text == "soon"


async def test_leaving_keeps_the_game_and_its_replay_reveals_nothing(delib):
    app = game_app(seat="agent_1", partner="bot:silent")
    async with app.run_test(size=LARGE) as pilot:
        await my_turn(pilot, 2)
        await pilot.press("ctrl+t", "ctrl+s")
        await until(pilot, "Best under these estimates")
        await pilot.press("escape")
        await until(pilot, "Your move")
        await pilot.press("home", "space", "tab", "tab", *"half", "escape", "enter")
    app.settle()
    app = DelibApp()
    async with app.run_test(size=LARGE) as pilot:
        await until(pilot, "… open")
        await pilot.press("enter", "enter", "v", "i")
        await until(pilot, "as agent_1 saw it")
        assert "Values of Lucho" not in screen_text(app)
        await pilot.press("p")
        await my_turn(pilot, 2)
        assert app.screen.editor.value == {
            "proposal": ["Fabada"],
            "explanation": "",
            "message": "half",
        }
        await pilot.press("ctrl+o")
        await until(pilot, "Game over")
    (episode,) = delib("export play").lines
    assert [e["kind"] for e in episode["events"]].count("solver") == 1


async def test_the_list_of_runs_filters_sorts_and_searches(delib):
    delib("run menu -m bot:honest -m bot:silent -e 40 --name r")
    app = DelibApp()
    async with app.run_test(size=LARGE) as pilot:
        await until(pilot, "60 of 80")
        box = app.screen.query_one(Input)
        for text, expected in [
            ("player:SILENT game<5 tools=true", "Episodes: 5,"),
            ("score>0.99 mode=deliberate", "Episodes: 40,"),
            ("status:erro", "Episodes: 0,"),
            ("score<x", "compared with a number"),
            ('game=0 "LEMON rice is worth 2.42"', "turn 2: …"),
        ]:
            box.value = text
            await until(pilot, expected)
        await pilot.press("enter", "enter")
        await until(pilot, "turn 2/3")
        await pilot.press("escape", "escape", "enter", "s", "s")
        await until(pilot, "by score")
        scores = [episode.score for episode in app.screen.listing.episodes]
        assert scores == sorted(scores)


async def test_a_sweep_elsewhere_appears_and_is_followed(delib, server):
    permits = threading.Semaphore(0)
    server.respond = lambda body: permits.acquire(timeout=20) and answer(body, accept=True)
    app = DelibApp()
    async with app.run_test(size=SMALL) as pilot:
        await until(pilot, "No runs yet")
        with start_delib("run menu -m m -e 1 --set scaffold=direct") as sweep:
            await until(pilot, "… open")
            await pilot.press("enter", "enter")
            await until(pilot, "● live")
            # A turn's tool results are stored before its call, so it shows while that is held.
            await until(pilot, "turn 1/1")
            permits.release()
            await until(pilot, "turn 2/2")
            permits.release()
            await until(pilot, "Agreed")
            assert sweep.wait(20) == 0


async def test_hostile_text_is_shown_as_text(delib, server):
    server.respond = lambda body: answer(body, message=HOSTILE, accept=True)
    delib("run menu -e 1 --set max_chars=60000 --name [red]r -m [/x]")
    app = DelibApp()
    async with app.run_test(size=LARGE) as pilot:
        await until(pilot, "[red]r")
        await pilot.press("enter", "enter")
        await until(pilot, "[bold red]x[/] [/nope] [@click=app.quit]y[/] \\x1b[2J\\x07 界面 🙂")
        await pilot.press("r", "end")
        await until(pilot, "[/x]")
        assert "\x1b" not in screen_text(app)


async def test_one_seats_perspective_hides_the_truth_and_the_others_steps(delib):
    delib("run menu -m bot:honest -e 1 --name r")
    app = DelibApp(target=first_id(delib, "r"))
    async with app.run_test(size=LARGE) as pilot:
        await pilot.press("right")
        await until(pilot, "agent_1 belief")
        await pilot.press("v")
        await until(pilot, "as agent_0 saw it")
        assert "agent_1 belief" not in screen_text(app)
        assert "truth" not in screen_text(app)


async def test_a_diagnosis_can_be_filtered_for_and_is_marked_at_its_turn(delib):
    delib("run allocation -m bot:honest -m bot:double-counter -e 1")
    app = DelibApp()
    async with app.run_test(size=LARGE) as pilot:
        app.screen.query_one(Input).value = "diagnosis:double"
        await until(pilot, "Episodes: 1,")
        await pilot.press("enter", "enter", "n")
        await until(pilot, "⚑ double counting: agent_2 counts agent_2's")


async def test_autoplay_runs_to_the_end_and_a_click_goes_back(delib, monkeypatch):
    monkeypatch.setattr("delibtui.tui.replay.AUTOPLAY_S", 0.02)
    delib("run allocation -m bot:honest -e 1 --name r")
    app = DelibApp(target=first_id(delib, "r"))
    async with app.run_test(size=SMALL) as pilot:
        await pilot.press("space")
        await until(pilot, "turn 6/6")
        await pilot.click("Timeline", offset=(10, 0))
        await until(pilot, "turn 1/6")


@pytest.mark.parametrize("name", family_names())
async def test_every_family_replays_from_each_perspective(delib, name):
    save_dataset(Dataset("one", bundled(name).family, {0: bundled(name).games[0]}))
    delib("run one -m bot:honest --name r")
    app = DelibApp(target=first_id(delib, "r"))
    async with app.run_test(size=LARGE) as pilot:
        await pilot.press("right", "end")
        await match_snapshot(pilot, f"board-{name}")
        await pilot.press("v", "left", "home", "i")
        await until(pilot, "saw it")


@pytest.mark.parametrize("size", [SMALL, LARGE], ids=["small", "large"])
async def test_each_screen_matches_its_snapshot(delib, server, size):
    async def snap(name, *keys):
        await pilot.press(*keys)
        await match_snapshot(pilot, f"{name}-{size[0]}x{size[1]}")

    app = DelibApp()
    async with app.run_test(size=size) as pilot:
        await snap("welcome")
        await snap("new-game", "p")
        app.screen.query_one("#seat", Input).value = "agent_1"
        await pilot.press("enter")
        await my_turn(pilot, 2)
        await snap("play", "home", "down", "down", "space", "ctrl+d")
        await snap("facts", "ctrl+f", "r", "5")
        await pilot.press("delete", "escape")
        await snap("worksheet", "ctrl+t", "ctrl+g")
        await pilot.press("escape")
        await until(pilot, "Your move")
        await snap("reveal", "ctrl+o")
    delib("run menu -m m -m bot:honest -e 1 -n 1 --name pilot")
    app = DelibApp(target="pilot")
    async with app.run_test(size=size) as pilot:
        await pilot.press("down", "down")
        await snap("runs")
        await snap("replay", "enter", "enter", "right")
        await snap("calls", "r")
        await snap("help", "escape", "question_mark")
        await snap("fork", "escape", "f")
        await snap("compare-with", "escape", "c")
        await snap("compare", "enter")
