"""Playing a game in memory."""

from functools import cache, partial

from delibtui.conformance import check_family
from delibtui.datasets.library import load_dataset
from delibtui.engine.dice import Dice
from delibtui.engine.family import Setup
from delibtui.engine.loop import Table

bundled = cache(load_dataset)
check_quickly = partial(check_family, resumes=7)


def setup_of(family, game, **settings):
    return Setup(game, family.settings_type(**settings), family.prompts)


def play(family, game, players, dice=None, **settings):
    """`players` is a bot's name, a player for every seat, or a mapping. Gives events, metrics."""
    setup = setup_of(family, game, **settings)
    if not isinstance(players, dict):
        players = dict.fromkeys(family.seats(setup), players)
    seated = {seat: family.bots[p] if isinstance(p, str) else p for seat, p in players.items()}
    events = Table(family, setup, seated, dice or Dice()).play()
    return events, family.metrics(setup, events)


def scripted(*moves):
    """Makes these moves, whichever seat asks, and then forfeits."""
    pending = iter(moves)
    return lambda turn: next(pending, None)
