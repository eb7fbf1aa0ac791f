"""What a person in a seat is shown, and what their keys may do."""

from pathlib import Path

import pytest
from textual.events import Key
from textual.widgets import Select

from delibtui.engine.panels import Plot, Series
from delibtui.output.plotting import draw_plot
from tests.screens import SMALL, game_app, my_turn, screen_text, until
from tests.tables import bundled

TWO_YES_OR_NOS = """family = "bargaining"
[[games]]
title = "A bicycle"
issues = [{ name = "lock", options = ["yes", "no"] }, { name = "bell", options = ["yes", "no"] }]
[[games.parties]]
name = "Buyer"
values = { lock.table = { yes = 30, no = 1 }, bell.table = { yes = 7, no = 2 } }
[[games.parties]]
name = "Seller"
values = { lock.table = { yes = 0, no = 5 }, bell.table = { yes = 0, no = 9 } }
"""


def moves(delib):
    (episode,) = delib("export play").lines
    return [event["data"] for event in episode["events"] if event["kind"] == "move"]


async def test_a_second_mover_reads_the_story_first_and_the_talk_has_room():
    app = game_app("bargaining", seat="party_1")
    async with app.run_test(size=SMALL) as pilot:
        await until(pilot, lambda: app.screen.turn)
        assert bundled("bargaining").games[0].story[:40] in screen_text(app)
        await pilot.press("ctrl+o", "enter")  # nothing is accepted unseen
        await until(pilot, "party_0 offer")
        assert app.screen.turn.number == 2
        assert app.screen.talk.max_scroll_y == 0


async def test_a_walker_sees_the_whole_map_on_a_small_screen():
    app = game_app("grid")
    async with app.run_test(size=SMALL) as pilot:
        await my_turn(pilot, 1)
        await until(pilot, "0 WWWWWWWWWWWWWWW")


async def test_ending_and_leaving_ask_first(delib):
    app = game_app("bargaining")
    async with app.run_test(size=SMALL) as pilot:
        await my_turn(pilot, 1)
        await pilot.press("ctrl+n", "escape")
        await until(pilot, "Leave the game?")
        await pilot.press("escape", "ctrl+l")
        await until(pilot, "End the talks")
        await pilot.press("n")
        await my_turn(pilot, 1)
        assert app.screen.live.person.view.events == []
        await pilot.press("ctrl+l", "y")
        await until(pilot, "Game over")


@pytest.mark.parametrize("confirmed", [False, True])
async def test_a_move_is_kept_though_ctrl_q_comes_in_the_same_breath(delib, confirmed):
    app = game_app("bargaining", seat="party_1")
    async with app.run_test(size=SMALL) as pilot:
        await my_turn(pilot, 2)
        if confirmed:
            await pilot.press("ctrl+l")
            await until(pilot, "End the talks")
        for key in ("y" if confirmed else "ctrl+o", "ctrl+q"):  # the pilot would pause between
            app.post_message(Key(key, None))
        await app._task
    app.settle()
    assert moves(delib)[-1]["action"] == ("end" if confirmed else "accept")


async def test_options_with_one_label_keep_their_own_points(delib):
    Path("bicycle.toml").write_text(TWO_YES_OR_NOS)
    typed = delib("play bicycle.toml --plain", stdin="offer\n").out
    assert "yes (30 points)" in typed and "yes (7 points)" in typed
    app = game_app("bicycle.toml")
    async with app.run_test(size=SMALL) as pilot:
        await my_turn(pilot, 1)
        for select in app.screen.query(Select):
            select.value = "yes"
        await until(pilot, "yes  30 points")
        await until(pilot, "yes  7 points")


def test_a_plot_wraps_its_legend_and_writes_numbers_out():
    names = ["the Pareto frontier", "party_0's offers", "party_1's offers", "the Nash point"]
    plot = Plot("", [Series(name, [(0.00001, 0), (11_600, 11_600)]) for name in names])
    lines = [line.plain.rstrip() for line in draw_plot(plot, 44)]
    assert max(map(len, lines)) <= 44
    assert all(name in " ".join(lines) for name in names)
    assert lines[0].startswith("11,600") and "└0.00001" in "".join(lines)
