"""`--stop-early`."""

import sqlite3
from pathlib import Path
from random import Random

import pytest

import delibtui
from delibtui.stats.differences import Pairs
from delibtui.stats.differences import tested as run_test
from delibtui.stats.looks import planned_looks
from tests.fake_model import answer
from tests.server import failure

GAME = """
family = "stages"
seats = 1
games = {games}
range = [0, 100]
rules = "Name a number."
metrics = {{ score = "mean(number) / 100", doubled = "mean(number) / 50" }}
steps = [{{ ask = "Which?", fields.number = {{ low = 0, high = 100 }} }}]
bots.low.number = "randint(0, 40)"
bots.alike.number = "randint(0, 40)"
bots.high.number = "randint(50, 70)"
"""
RUN = "run pick.toml --name r -m bot:low --against bot:low"


@pytest.fixture(autouse=True)
def game():
    Path("pick.toml").write_text(GAME.format(games=40).replace("range = [0, 100]\n", ""))


def rows(delib, *more):
    found = delib("stats r --format json", *more).json
    return {next(iter(row["players"].values())): row for row in found}


def test_each_arm_stops_once_it_is_decided_and_the_baseline_when_all_are(delib):
    result = delib(f"{RUN} -m bot:high -m bot:alike --stop-early")
    assert result.status == 0 and "bot:high stops after 14 of 40 games" in result.err
    assert "against bot:low" in result.out and "planned looks" in result.out
    assert {name: row["n"] for name, row in rows(delib).items()} == {
        "bot:low": 40,
        "bot:alike": 40,
        "bot:high": 14,
    }
    assert delib(f"{RUN} -m bot:high --stop-early -o --name s").status == 0
    games = [line["game"] for line in delib("export s").lines]
    assert len(games) == 28 and len(set(games)) == 14 and max(games) >= 14


def test_the_figures_allow_for_the_stop_everywhere(delib):
    delib(f"{RUN} -m bot:high --stop-early")
    stopped = rows(delib)["bot:high"]
    delib("report r")
    assert "tends to be too large" in Path("report.html").read_text()
    delib("merge runs.db --db copy.db")
    assert rows(delib, "--db", "copy.db")["bot:high"] == stopped
    with sqlite3.connect("runs.db") as db:
        db.execute("UPDATE episodes SET level_share = NULL")
    plain = rows(delib)["bot:high"]
    for name in ("score", "doubled"):
        ours, theirs = (row["against"]["metrics"][name] for row in (stopped, plain))
        assert ours["p"] == pytest.approx(theirs["p"] / 0.06) and ours["p_holm"] < 0.05
        assert 0 < ours["low"] < theirs["low"] and ours["high"] > theirs["high"]
        assert stopped["metrics"][name]["low"] < plain["metrics"][name]["low"]


@pytest.mark.filterwarnings("ignore::delibtui.errors.InputWarning")
def test_a_resume_keeps_the_rule_and_pays_for_no_more(delib, server):
    server.respond = lambda body: answer(body, number=90)
    command = f"{RUN} -m m --stop-early --metric doubled -n 1"
    assert delib(f"{command} --budget-tokens 1").status == 1
    assert "level_share" not in rows(delib)["m"]
    for _ in range(2):
        assert delib(command).status == 0 and len(server.requests) == 14
    for change in ("-e 30", "--metric score", "-m bot:high"):
        assert "fixed before its first game" in delib(f"{command} {change}").err

    Path("again.toml").write_text(delib("runs r --study").out)
    assert delibtui.run("again.toml", db="again.db").stats() == delibtui.load("r").stats()

    assert "all is played" in delib(f"{RUN} -m m").err
    assert (rows(delib)["m"]["n"], rows(delib)["m"]["level_share"]) == (40, 0.6)


def test_a_failed_episode_is_tried_again_before_a_look_and_many_hold_it_up(delib, server):
    failing, command = {3}, f"{RUN} -m m --stop-early -n 1"
    server.respond = lambda body: (
        failure(400, "no") if len(server.requests) in failing else answer(body, number=90)
    )
    assert (delib(command).status, len(server.requests)) == (0, 15)
    failing = {*range(20, 24), *range(30, 34)}
    assert "Mend that first" in delib(f"{command} -o").err and len(server.requests) == 33
    assert (delib(command).status, len(server.requests)) == (0, 37)


def test_an_arm_that_is_made_to_go_on_a_little_keeps_its_share_and_stays_stopped(delib, server):
    server.respond = lambda body: answer(body, number=90)
    delib(f"{RUN} -m m --stop-early")
    spent = sum(filter(None, rows(delib)["m"]["tokens"].values()))
    delib(f"{RUN} -m m -n 1 --budget-tokens {spent * 3 // 2}")
    calls = len(server.requests)
    assert 14 < calls < 40 and rows(delib)["m"]["level_share"] == 0.06
    assert (delib(f"{RUN} -m m --stop-early").status, len(server.requests)) == (0, calls)


def test_figures_that_span_lineups_rest_on_the_games_that_all_of_them_played(delib):
    command = "run menu -m bot:honest -m bot:silent --cross-play -e 36 --against bot:silent"
    delib(f"{command} --name r --stop-early")
    assert len({row["n"] for row in delib("stats r --format json").json}) > 1
    for row in delib("stats r --by player --format json").json:
        assert (row["games"], row["n"]) == (12, 36)


def test_one_game_is_looked_at_by_its_repeats_and_a_fork_has_no_share(delib):
    assert (
        "after 14 of 40 repeats" in delib(f"{RUN} -m bot:high -e 1 --repeats 40 --stop-early").err
    )
    delib(f"fork {delib('export r').lines[0]['episode']} --turn 1 --name f")
    assert "level_share" not in delib("stats f --format json").json[0]


@pytest.mark.parametrize(
    ("more", "says"),
    [
        ("-m bot:high --stop-early --shard 0/2", "--shard"),
        ("-m bot:high --stop-early --metric dubled", "Did you mean 'doubled'?"),
        ("-m bot:high --metric dubled", "Did you mean 'doubled'?"),
        ("-m bot:high --against bot:lo", "Did you mean 'bot:low'?"),
        ("--stop-early", "needs every arm in a comparison"),
    ],
)
def test_a_slip_is_refused_before_anything_is_played(delib, more, says):
    assert says in delib(f"{RUN} {more}").err and delib("stats --format json").json == []


def test_a_run_that_has_begun_cannot_be_given_a_rule(delib):
    delib(f"{RUN} -m bot:high -e 10")
    assert "has begun" in delib(f"{RUN} -m bot:high --stop-early").err
    assert "needs a baseline" in delib("run pick.toml -m bot:low --stop-early").err


def trial(rng, games, effect):
    """Whether it was significant and its interval held the truth, and the share played."""
    gaps = [rng.gauss(effect, 1) for _ in range(games)]
    for size, share in zip(*planned_looks(games, 1), strict=True):
        p, low, high = run_test(Pairs(tuple(gaps[:size]), (0,) * size, level_share=share))
        if p < 0.05:
            break
    return p < 0.05, low <= effect <= high, size / games


def test_false_positives_keep_to_the_level_and_a_large_effect_saves_games():
    rng = Random(1)
    null, large = (list(zip(*(trial(rng, 34, e) for _ in range(300)), strict=True)) for e in (0, 1))
    assert sum(null[0]) <= 15 and sum(large[1]) >= 285 and sum(large[2]) <= 180
