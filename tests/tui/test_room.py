from textual.geometry import Size

from delibtui.engine.panels import Lines
from delibtui.tui.room import MOVE, VIEW, Need, best_plan, need_of, talk_need
from tests.screens import LARGE, MEDIUM, SMALL, game_app, my_turn, screen_text, until


async def test_a_committees_facts_get_the_room_that_a_one_line_form_does_not_need():
    app = game_app("committee")
    async with app.run_test(size=MEDIUM) as pilot:
        await my_turn(pilot, 1)
        await until(pilot, "Kestrel")
        screen = app.screen
        assert screen.panels.region.width >= 60 and screen.panels.max_scroll_y == 0
        assert screen.move.region.height <= 10 and "^s Vote" in screen_text(app)
        await pilot.press("ctrl+s")
        await until(pilot, "Not allowed")
        assert screen.query_one("#form").max_scroll_y == 0
        placed = screen.panels.region
        await pilot.press("ctrl+b", "ctrl+b")
        await until(pilot, lambda: screen.panels.region == placed)
        await pilot.resize_terminal(*SMALL)
        await until(pilot, lambda: screen.panels.region.right == SMALL[0])
        assert screen.panels.region.height == SMALL[1] - 2


def needs(form_lines, view, talk=0):
    return [talk_need(talk), Need(60, lambda width: form_lines, 38), need_of([view])]


def test_the_panes_fill_the_screen_and_no_picture_is_cut_that_could_fit():
    held = needs(30, Lines("", ["#" * 70] * 10, wrap=False))
    for width, height in (MEDIUM, LARGE):
        regions = best_plan(held, Size(width, height), None, True).regions(held, height)
        assert sum(region.area for region in regions.values()) == width * height
        assert regions[VIEW].width >= 74 and regions[VIEW].height == height


def test_panes_stay_put_for_a_small_gain_and_move_for_a_large_one():
    size = Size(*MEDIUM)
    first = best_plan(needs(4, Lines("", ["a fact"] * 28)), size, None, False)
    small_view = needs(6, Lines("", ["a fact"] * 5))
    assert best_plan(small_view, size, first, False) is first
    assert best_plan(small_view, size, None, False).shape != first.shape
    long_form = needs(34, Lines("", ["a fact"] * 28), talk=900)
    assert best_plan(long_form, size, first, False).regions(long_form, 36)[MOVE].height == 36
