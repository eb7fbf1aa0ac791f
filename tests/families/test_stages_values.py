"""A stages game's hidden values: in the export, in the check, and at the end of a person's game."""

import csv
import io
import re
from pathlib import Path

import pytest

from delibtui.episodes.transcript import load_transcript
from delibtui.store.episodes import find_episode
from delibtui.tui.app import DelibApp
from delibtui.tui.reveal import RevealScreen
from tests.screens import screen_text

GAME = """
family = "stages"
seats = ["ann", "bo"]
rounds = 2
range = [0, 100]
[constants]
audit = false
[[setup]]
set.stock = 50
[[setup]]
pay = 7
[[steps]]
each.cost = "round + (4 if me == 'bo' else 0)"
[[steps]]
ask = "Claim a cost."
fields.claim = { low = 1, high = 9 }
message = true
[[steps]]
set.stock = "stock - sum(claim)"
[[steps]]
when = "round == 1"
pay = "claim[me] - cost[me] + 10"
[[steps]]
when = "audit"
tell = "Costs: {cost}."
[metrics]
score = "stock"
[bots.liar]
claim = "cost[me] + 2"
message = "f'I am at {cost[me] + 2}.'"
"""
COLUMNS = ("value.cost", "value.stock", "after.stock", "value.points", "round_pay")


def save(old="", new=""):
    assert old in GAME
    Path("game.toml").write_text(GAME.replace(old, new), encoding="utf-8")


def episode_in(out):
    return re.search(r"Episode (\w+):", out)[1]


def values(delib, words):
    result = delib(f"export {words} --format moves")
    assert result.status == 0, result.err
    rows = csv.DictReader(io.StringIO(result.out))
    return [[row.get(name) for name in COLUMNS] for row in rows]


def test_a_move_has_its_own_values_as_they_stood_and_its_rounds_pay(delib):
    save()
    delib("run game.toml -m bot:liar --name r")
    assert values(delib, "r") == [
        ["1", "50", "40", "7", "12"],
        ["5", "50", "40", "7", "12"],
        ["2", "40", "28", "19", "0"],
        ["6", "40", "28", "19", "0"],
    ]


def test_an_open_game_has_no_values_and_half_a_round_has_no_pay(delib):
    save("[metrics]", '[[steps]]\nask = "More?"\nmessage = true\n[metrics]')
    delib("play game.toml --plain --as ann --seat bo=bot:liar", stdin="hi\n9\n")
    assert values(delib, "play") == [[None] * 5]
    assert values(delib, "play --reveal")[1] == ["5", "50", None, "7", None]


@pytest.mark.parametrize(
    ("old", "new", "fix"),
    [
        ("\"f'I am", "\"'I am", "f'I am at {cost[me] + 2}.'"),
        ("Costs: {cost}.", "{'Left: {stock}' if audit else ''}", "f'Left: {stock}'"),
        ("f'I am at {cost[me] + 2}.'", "f'{{cost}}' + ' {sic} :-{'", None),
    ],
)
def test_the_check_finds_braces_that_nothing_fills(delib, old, new, fix):
    save(old, new)
    result = delib("data check game.toml")
    assert bool(result.status) == bool(fix)
    assert not fix or f"as in {fix}" in " ".join(result.err.split())


def test_a_run_with_such_a_bot_goes_on_and_warns(delib):
    save("\"f'I am", "\"'I am")
    result = delib("run game.toml -m bot:liar")
    assert result.status == 0 and "put f before it" in " ".join(result.err.split())


def test_the_check_takes_a_treatment(delib):
    save()
    control, treated = delib("data check game.toml --set audit=false,true").out.split("audit=true")
    assert "step 5 (not reached)" in control and "step 5 (to all)" in treated
    assert "Did you mean" in delib("data check game.toml --set audti=true").err
    assert "audit" in delib("data check game.toml --set audit=maybe").err


async def test_a_person_is_told_the_order_and_then_the_draws_and_points(delib):
    save()
    words = "play game.toml --plain --as ann --seat bo=bot:liar --set audit=true"
    play, truth = delib(words, stdin="hi\n9\n\n1\n").out.split("The truth:")
    assert "in this order: message, claim.\nmessage: What you say (in words; claim is" in play
    lines = {" ".join(line.split()) for line in truth.splitlines()}
    assert {"audit = true", "2 cost 2 6", "1 claim 9 7", "total points 25 19"} <= lines
    assert {"1 stock = 34", "2 stock = 25"} <= lines and "[[steps]]" not in lines

    app = DelibApp()
    async with app.run_test(size=(100, 30)) as pilot:
        store = app.store
        ended = load_transcript(store, find_episode(store, episode_in(play)))
        await app.push_screen(RevealScreen(ended, ["ann"]))
        await pilot.pause()
        assert "audit = true" in screen_text(app)
