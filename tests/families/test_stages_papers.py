"""From a stages game to a paper: its headings, the check for leaks, and its study."""

import json
import tomllib
from pathlib import Path

import pytest

from delibtui.datasets.files import read_dataset, render_dataset
from delibtui.datasets.library import standard_games
from delibtui.episodes.job import game_text
from delibtui.store.database import Store
from delibtui.store.episodes import list_episodes

GIFT = r'''
family = "stages"
seats = ["ann", "bo"]
games = 4
rules = """Say "yes" or \\ no.
Café {prizes.big}."""
[constants]
prizes = { big = 2 }
top = 9
[[steps]]
each.worth = "randint(0, 1000000)"
[[steps]]
ask = "Yours is {worth[me]}. Give?"
fields.give = { low = 0, high = "top" }
[metrics]
score = "mean(give) / top"
drawn = "worth.ann"
[seat_metrics]
gift = "give[me]"
'''
HEADINGS = '[headings]\nscore = ["share given", "The share that was given"]\ngift = "own gift"\n'
RUN = "run gift.toml -m bot:random --name"


def write(text):
    Path("gift.toml").write_text(text, encoding="utf-8")


def episodes(run):
    with Store(None, create=False) as store:
        return list_episodes(store, [run])


def test_headings_reach_the_paper_with_no_file_and_change_no_game(delib):
    write(GIFT)
    delib(RUN, "old")
    before = [(e.id, e.game_hash, e.finished_at) for e in episodes("old")]
    assert "share given" not in delib("stats old").out
    write(GIFT + HEADINGS)
    assert delib(RUN, "new").status == 0
    Path("gift.toml").unlink()
    assert [e.game_hash for e in episodes("new")] == [game for _, game, _ in before]
    assert "share given" in delib("stats old").out
    assert "own gift (ann)" in delib("stats new --metric gift_ann").out
    assert delib("run --name new -m bot:honest").status == 0
    assert all(e.named["wording"] for e in episodes("new"))
    delib("report new --paper -o paper")
    assert "share given (the share that was given)" in Path("paper/methods.md").read_text("utf-8")

    write(GIFT + HEADINGS.replace("share given", "generosity"))
    assert delib(RUN, "old").status == 0
    assert [(e.id, e.game_hash, e.finished_at) for e in episodes("old")] == before
    assert "generosity" in delib("stats old").out
    assert "generosity" not in delib("stats new").out


@pytest.mark.parametrize(
    ("table", "error"),
    [
        ('[headings]\nscor = "x"', "'score'"),
        ('[heading]\nscore = "x"', "'headings'"),
        ("[headings]\nscore = 3", "score is written"),
        ('[headings]\nscore = " "', "1 to 40 characters"),
        ('[headings]\nscore = "Drawn"', "already stands for drawn"),
    ],
)
def test_a_bad_heading_is_explained(delib, table, error):
    write(GIFT + table)
    assert error in delib("data check gift.toml").err


def test_every_standard_metric_has_a_heading_that_a_copy_keeps():
    for path in standard_games().values():
        dataset = read_dataset(path)
        game = dataset.games[0]
        assert game.headings.keys() == {*game.rules.metrics, *game.rules.seat_metrics}
        assert "headings" not in game_text(game)
    assert read_dataset(Path("a.json"), render_dataset(dataset)).games[0].headings == game.headings


def test_the_check_shows_the_draws_that_a_run_has(delib):
    write(GIFT + "[settings]\nseed = 7")
    delib(RUN, "real")
    drawn = {e.game: int(e.metrics["drawn"]) for e in episodes("real")}
    assert len(set(drawn.values())) == 4
    assert f"worth = ann: {drawn[3]}," in delib("data check gift.toml --game 3").out
    games = json.loads(delib("data check gift.toml --format json").out)["per_game"]
    for game in games:
        assert f"Yours is {drawn[game['game']]}." in "\n".join(game["review"])


@pytest.mark.parametrize(
    ("old", "new", "route"),
    [
        ("", "", "step 2 (to its own seat)"),
        ("{worth[me]}", "{worth[other]}", "step 2 (to all)"),
        ('high = "top"', 'high = "max(worth)"', "step 2 (to all)"),
        (
            "[metrics]",
            '[[steps]]\nset.best = "max(worth)"\n[[steps]]\nwho = "bo"\ntell = "{best}"\n[metrics]',
            "step 4 (to bo)",
        ),
    ],
)
def test_one_screen_of_the_check_shows_a_leak(delib, old, new, route):
    write(GIFT.replace(old, new))
    shown = delib("data check gift.toml").out
    assert route in " ".join(shown.split())
    assert ("(to all)" in " ".join(shown.split())) == ("all" in route)
    assert len(shown.splitlines()) < 24 and "the rest" not in shown


def test_a_study_holds_the_game_once_and_plays_the_same(delib):
    write(GIFT + HEADINGS)
    delib(RUN, "some", "-s", "1", "-e", "3")
    Path("gift.toml").unlink()
    study = delib("runs some --study").out
    assert study.count('\nask = "Yours is {worth[me]}. Give?"\n') == study.count("Yours is") == 1
    assert list(tomllib.loads(study)["files"]) == ["gift.toml"]
    Path("study.toml").write_text(study, encoding="utf-8")
    assert delib("run study.toml --name again").status == 0
    some, again = (
        [(e.game, e.game_hash, e.metrics, e.named["wording"]) for e in episodes(run)]
        for run in ("some", "again")
    )
    assert some == again and len(some) == 2


def test_games_that_one_file_would_not_give_are_written_one_by_one(delib):
    write(GIFT)
    tables = json.loads(render_dataset(read_dataset(Path("gift.toml"))))
    tables["games"][1]["variant"] = 50
    Path("odd.json").write_text(json.dumps(tables))
    delib("run odd.json -m bot:random --name odd")
    assert list(tomllib.loads(delib("runs odd --study").out)["files"]) == ["odd.json"]
