"""Driving the app, and reading what is on its screen."""

import asyncio
import os
import re
from itertools import chain, repeat

from textual.css.model import RuleSet

from delibtui.people.starting import plan_game, start_game
from delibtui.players.roster import Roster
from delibtui.store.database import Store
from delibtui.tui.app import DelibApp
from tests.paths import ROOT

SMALL, MEDIUM, LARGE = (80, 24), (120, 36), (160, 50)
# Textual hashes a rule by its identity too, but in Python, which takes a tenth of a test's time.
RuleSet.__hash__ = object.__hash__


def game_app(dataset="menu", **options):
    roster = Roster.load()
    return DelibApp(live=start_game(Store(), roster, plan_game(roster, dataset, **options)))


def screen_text(app):
    return "\n".join(strip.text.rstrip() for strip in app.screen._compositor.render_strips())


async def until(pilot, condition):
    """Wait for the app's threads. `condition` is a function, or text to appear on the screen."""
    met = condition if callable(condition) else lambda: condition in screen_text(pilot.app)
    # Reading the screen costs as much as drawing it, so a long wait looks less often.
    waits = chain([0.02] * 3, repeat(0.1))
    try:
        async with asyncio.timeout(20):
            await pilot.pause()
            while not met():
                await asyncio.sleep(next(waits))
            await pilot.pause()
    except TimeoutError:
        raise AssertionError(f"never saw {condition!r} in\n{screen_text(pilot.app)}") from None


async def settled_text(pilot):
    """Panes take several refreshes to find their sizes."""
    seen = []
    while len(seen) < 3 or len(set(seen[-3:])) > 1:
        await pilot.pause(0.05)
        seen.append(screen_text(pilot.app))
    return seen[-1]


async def my_turn(pilot, number):
    def asked():
        turn = getattr(pilot.app.screen, "turn", None)
        return getattr(turn, "number", None) == number

    await until(pilot, asked)
    if pilot.app.screen.alone:
        await pilot.press("enter")  # past the brief


async def match_snapshot(pilot, name):
    """`UPDATE_GOLDEN=1 make test` rewrites them."""

    def shown():
        return re.sub(r"\d+\.\d\d s", "0.00 s", screen_text(pilot.app)) + "\n"

    path = ROOT / "tests" / "snapshots" / f"{name}.txt"
    if os.environ.get("UPDATE_GOLDEN"):
        before = None
        while before != (before := shown()):
            await pilot.pause(0.7)
        path.write_text(shown(), encoding="utf-8")
    await until(pilot, lambda: shown() == path.read_text(encoding="utf-8"))
