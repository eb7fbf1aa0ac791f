from dataclasses import replace

from delibtui.models.presets import PRESETS
from delibtui.tui.app import DelibApp
from tests.screens import SMALL, game_app, my_turn, screen_text, until


async def test_the_end_screen_gives_the_main_figures_and_a_key_gives_all():
    app = game_app(seat="agent_1")
    async with app.run_test(size=SMALL) as pilot:
        await my_turn(pilot, 2)
        await pilot.press("ctrl+o")
        await until(pilot, "share of best: 0.194")
        assert "figures: press m" in screen_text(app)
        assert "comm_words" not in app.screen.result.text
        await pilot.press("m")
        await until(pilot, "share of best: 0.194  nr")
        assert "comm_words" in app.screen.result.text


def test_plain_play_ends_with_the_main_figures_and_a_command_for_all(delib):
    out = delib("play menu --as agent_1 --plain", stdin="accept\n\n\n").out
    end = out.partition("How it ended")[2]
    assert "your score is 0.194" in end and "share of best: 0.194" in end
    assert "comm_words" not in end and len(end.splitlines()) <= 24
    assert "comm_words" in delib(end.partition("figures: delib ")[2]).out


async def test_a_call_priced_from_the_table_is_called_an_estimate(delib, server, monkeypatch):
    monkeypatch.setitem(PRESETS, "openai", replace(PRESETS["openai"], base_url=server.url))
    monkeypatch.setenv("OPENAI_API_KEY", server.key)
    delib("run menu -m openai:gpt-4.1-mini -e 1 --set scaffold=direct --name r")
    app = DelibApp(target=delib("export r").lines[0]["episode"])
    async with app.run_test(size=SMALL) as pilot:
        await pilot.press("m")
        await until(pilot, "All figures")
        await pilot.press("r")
        await until(pilot, "(estimate)")
