"""Moves, worksheets and answers, entered through the controls that a page really has."""

from random import Random

import pytest

from delibtui.datasets.library import bundled_paths, standard_games
from delibtui.engine.schema import IllegalMove
from delibtui.web.forms import read_move
from tests.web.sitting import held, offered, press, sit

GAMES = [*bundled_paths(), *standard_games()]
SHORT = {"grid": {"rounds": [3]}, "matching": {"rounds": [3]}}


def at_random(page, rng):
    changes = {}
    for name in held(page):
        if not name.startswith("m.") or "claims." in name:
            continue
        control = page.all(name=name)[0]
        if options := offered(page, name):
            changes[name] = rng.choice([option for option in options if option])
        elif control.tag == "textarea":
            changes[name] = "Hello,\nthere"
        elif control.attrs["type"] == "number":
            changes[name] = control.attrs[rng.choice(["min", "max"])]
    return changes


@pytest.mark.parametrize("dataset", GAMES)
def test_every_bundled_game_is_played_to_its_end_through_its_forms(dataset):
    rng = Random(0)
    with sit(dataset, settings=SHORT.get(dataset)) as seat:
        page = seat.page()
        for _ in range(200):
            labels = [b.text for b in page.all("button") if "move:" in b.attrs.get("value", "")]
            form = press(page, rng.choice(labels), at_random(page, rng))
            try:
                seat.play(read_move(seat.game, form))
            except IllegalMove as error:
                page = seat.page(form, str(error))
                assert page["problems"].text
                assert held(page).get("m.message", ["Hello,\nthere"]) == ["Hello,\nthere"]
                continue
            if seat.is_over:
                break
            page = seat.page()
        assert seat.is_over
        (outcome,) = seat.page(name="result").all(**{"class": "outcome"})
        assert outcome.text
