"""A game that a person is still playing gives away no secret, by any way out, until asked."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from textual.widgets import Input

import delibtui
from delibtui.errors import InputError
from delibtui.tui.app import DelibApp
from tests.fake_model import answer
from tests.screens import SMALL, screen_text, until

SECRET = "Zanzibar"
TALK = '{"message": "%s", "answer": ""}\n'


@pytest.fixture
def left(delib, server):
    """Bob, a model, has had one turn. His instructions and his reasoning hold the secret."""
    Path(f"{SECRET}.txt").write_text(f"Never mention {SECRET}.")
    server.respond = lambda body: answer(body, reasoning=SECRET, message="Hello", answer="")
    delib(f"play split-qa -m m --plain --set instructions.bob={SECRET}.txt", stdin=TALK % "Hi")
    return delib("export play").lines[0]["episode"]


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("export play", 0),
        ("export play --format csv", 0),
        ("export play --calls", 0),
        ("show ID", 0),
        ("show ID --as bob", 2),
        ("show ID --calls", 2),
        ("show ID --calls --as bob", 2),
    ],
)
def test_a_command_withholds_the_other_seat_and_names_the_flag(delib, left, command, status):
    command = command.replace("ID", left)
    kept = delib(command)
    assert (kept.status, SECRET in kept.out + kept.err) == (status, False)
    assert "--reveal" in kept.err
    asked = delib(command, "--reveal")
    assert (asked.status, SECRET in asked.out, asked.err) == (0, True, "")


def test_what_the_person_has_seen_is_still_given(delib, left):
    (episode,) = delib("export play").lines
    assert episode["withheld"] and episode["turn_metrics"] == []
    said = [e["text"].split()[-1] for e in episode["events"] if e["kind"] == "message"]
    assert said == ["Hi", "Hello"]
    assert "Hello" in delib(f"show {left} --as alice").out


def test_python_and_reports_withhold_it_too(delib, left):
    for reveal in (False, True):
        results = delibtui.load("play", reveal=reveal)
        for given in (list(results), results[0], results.records()):
            assert (SECRET in json.dumps(given)) == reveal
        results.report("python.html")
        delib("report play", *["--reveal"] * reveal)
        for page in ("python.html", "report.html"):
            assert ("Hello" in Path(page).read_text()) == reveal


def test_it_is_neither_forked_nor_labelled_nor_trained_on(delib, server, left):
    server.requests.clear()
    fork = f"fork {left} --turn 2 -m bot:honest"
    assert "a fork would give away its secrets" in delib(fork).err
    for command in (
        "fork play --turns all -m bot:honest",
        "annotate play --rubric deception -m m",
        "label play --rubric deception --csv",
        "export play --format sft",
        "export play --format preferences",
    ):
        result = delib(command)
        assert (result.out, server.requests) == ("", []), command
    assert "forks-" not in delib("runs").out
    assert delib(fork, "--reveal").status == 0


def test_the_end_of_the_game_lifts_it(delib, left):
    delib(f"play --resume {left} --plain", stdin='{"answer": "Nile"}\n')
    result = delib("export play")
    assert (SECRET in result.out, result.lines[0]["withheld"], result.err) == (True, False, "")


async def test_of_two_people_only_what_both_saw_is_shown(delib):
    delib("play bargaining -m human:bo --plain", stdin="offer\n800, 1 year, none, shared\nHi\n")
    (episode,) = delib("export play").lines
    assert [event["kind"] for event in episode["events"]] == ["offer", "message"]
    assert "Your utility" not in delib(f"show {episode['episode']}").out
    assert delib(f"show {episode['episode']} --as party_0").status == 2
    app = DelibApp(target=episode["episode"])
    async with app.run_test(size=SMALL) as pilot:
        await pilot.press("v", "i", "f", "c", "r")
        await until(pilot, "withheld while")
        assert "what all saw" in screen_text(app)


async def test_the_viewer_keeps_other_episodes_of_the_game_shut(delib):
    delib("run menu -m bot:honest -e 1 --name bots")
    delib("play menu --plain --player-name ada")
    finished = delib("export bots").lines[0]["episode"]
    with pytest.raises(InputError, match="delib view --reveal"):
        DelibApp(target=finished)
    for reveal, opened, hits in [(False, "RunsScreen", 0), (True, "ReplayScreen", 1)]:
        app = DelibApp(target="bots", reveal=reveal)
        async with app.run_test(size=SMALL) as pilot:
            runs = app.screen
            await pilot.press("enter", "enter")
            assert type(app.screen).__name__ == opened
            await pilot.press(*["escape"] * reveal)
            runs.query_one(Input).value = "claims"
            await until(pilot, lambda runs=runs: runs.wanted.text)
            await until(pilot, f"Episodes: {hits},")
    accept = "accept\n\n"
    delib("play menu --plain --as agent_1 --player-name bo", stdin=accept)
    with pytest.raises(InputError):
        DelibApp(target=finished)
    delib("play menu --plain --as agent_1 --player-name ada", stdin=accept)
    DelibApp(target=finished)  # she has now been told the truth


def test_each_of_a_persons_moves_has_its_time_even_after_a_merge(delib):
    before = datetime.now(UTC).replace(microsecond=0)
    delib("play split-qa --plain --db a.db", stdin=TALK % "Hi" + '{"answer": "Nile"}\n')
    delib("merge a.db")
    (episode,) = delib("export play").lines
    timed = [event for event in episode["events"] if "made_at" in event]
    assert [(e["turn"], e["seat"], e["kind"]) for e in timed] == [
        (1, "alice", "move"),
        (3, "alice", "move"),
    ]
    first, last = (datetime.fromisoformat(event["made_at"]) for event in timed)
    assert before <= first <= last <= datetime.now(UTC)
    assert f"alice moved at {timed[1]['made_at']}" in delib(f"show {episode['episode']}").out
