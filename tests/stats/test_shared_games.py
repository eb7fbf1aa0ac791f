"""Sentences, ranks and stars rest on the games that both played; other means are marked."""

import json
import re
import sqlite3
from html import unescape
from pathlib import Path

import pytest

from delibtui.store.database import Store
from delibtui.tui.listing import Query, fetch
from tests.fake_model import answer
from tests.server import Reply, completion

FRAIL, STEADY = "bot:linear", "bot:conceder"


def rescore(score_of):
    """Gives each episode the score for its players and game, or fails it for None."""
    with sqlite3.connect("runs.db") as db:
        for episode, game, players in db.execute(
            "SELECT id, game, players FROM episodes"
        ).fetchall():
            seats = json.loads(players)
            scores = {f"payoff_{s}": score_of(p, game, seats) for s, p in seats.items()}
            if None in scores.values():
                change = "status = 'error', error = 'too long', score = NULL, metrics = '{}'"
                db.execute(f"UPDATE episodes SET {change} WHERE id = ?", (episode,))
                continue
            score = sum(scores.values()) / len(scores)
            patch = json.dumps(scores | {"score": score})
            change = "score = ?, metrics = json_patch(metrics, ?)"
            db.execute(f"UPDATE episodes SET {change} WHERE id = ?", (score, patch, episode))


def finishes_only_easy_games(player, game, seats):
    if game < 8:
        return (0.5 if player == FRAIL else 0.6) + game / 100
    return None if player == FRAIL else 0.2


def report(delib, options=""):
    assert delib(f"report r {options}").status == 0
    return unescape(Path("report.html").read_text(encoding="utf-8"))


def findings(delib, options=""):
    return " ".join(re.findall(r'class="finding">(.*?)</p>', report(delib, options)))


def words(result):
    return " ".join(result.out.split())


@pytest.fixture
def lopsided(delib):
    delib(f"run bargaining -m {FRAIL} -m {STEADY} -e 20 --set steps=1 --name r")
    rescore(finishes_only_easy_games)


def test_the_arm_that_loses_every_shared_game_is_never_called_best(delib, lopsided):
    said = findings(delib)
    assert f"{STEADY} scored highest on shared games: 0.100 ahead of {FRAIL} on 8." in said
    assert "It is ahead of all the others by more than chance" in said
    first, second = delib("stats r --by player --format json").json
    assert (first["player"], first["ahead_of"], second["ahead_of"]) == (STEADY, [FRAIL], [])
    assert first["metrics"]["payoff"]["mean"] < second["metrics"]["payoff"]["mean"]
    assert f"{STEADY} is ahead of {FRAIL} by 0.100 on 8" in words(delib("stats r --by player"))


def test_a_star_beside_unlike_means_goes_on_the_paired_difference(delib, lopsided):
    latex = delib(f"stats r --against {STEADY} --metric score --format latex").out
    assert r"0.535$^\dagger$ $\pm$ 0.009 (-0.100{*} on 8 shared)" in latex


def test_a_mean_that_lacks_failed_games_is_marked_everywhere(delib, lopsided):
    for options in ("", "--by player", "--format md"):
        shown = words(delib(f"stats r {options}"))
        assert "0.535†" in shown and "† Lacks failed" in shown and "0.374†" not in shown
    printed = [line for line in delib("stats r --format latex").out.splitlines() if line[0] != "%"]
    assert any(r"$^\dagger$ Lacks failed" in line for line in printed)
    plots = re.findall(r"<figure>.*?</figure>", report(delib), re.S)
    assert plots and all(f"{FRAIL}†" in plot and "† Lacks" in plot for plot in plots)
    with Store(None, create=False) as store:
        assert sum("†" in row[0] for row in fetch(store, Query()).arm_rows) == 1


def test_cross_play_marks_the_cells_that_lack_games(delib):
    delib(f"run bargaining -m {FRAIL} -m {STEADY} --cross-play -e 10 --set steps=1 --name r")
    rescore(finishes_only_easy_games)
    (table,) = delib("stats r --cross-play --format json").json
    assert [cell["missing"] for cell in table["matrix"]] == [0, 4, 4, 2]
    assert words(delib("stats r --cross-play")).count("† Lacks") == 2
    assert f"{STEADY} did best for itself on shared games" in findings(delib)


def test_nobody_leads_where_each_is_behind_another(delib):
    bots = [FRAIL, STEADY, "bot:boulware"]
    delib(f"run bargaining -m {' -m '.join(bots)} -e 3 --set steps=1 --name r")
    rescore(lambda player, game, _: (None, 0.2, 0.7 + game / 10)[(bots.index(player) + game) % 3])
    assert "none is ahead of all the others" in findings(delib)


def test_a_better_seat_is_not_taken_for_a_better_player(delib):
    delib(f"run bargaining -m {FRAIL} --seat party_1={STEADY} -e 10 --set steps=1 --name r")
    rescore(lambda player, game, seats: 0.9 if seats["party_0"] == player else game / 100)
    assert "none can be called ahead" in findings(delib)
    assert "they are not compared" in words(delib("stats r --by player"))


def test_too_few_games_for_so_many_comparisons_is_said_with_the_number_needed(delib):
    bots = " -m bot:".join(["", "boulware", "linear", "conceder", "random", "honest", "silent"])
    delib(f"run bargaining{bots} --cross-play -e 8 --set steps=2 --name r")
    sentence = (
        "With 15 comparisons, 8 shared games could show no difference at all; 10 are the least."
    )
    for shown in (words(delib("stats r --by player")), findings(delib)):
        assert sentence in shown and "told apart" not in shown
    assert {row["games_needed"] for row in delib("stats r --by player --format json").json} == {10}


def test_episodes_under_two_reply_modes_are_told_apart(delib, server):
    server.respond = lambda body: answer(body) if "json_schema" in str(body) else '{"answer": "x"}'
    delib("run split-qa -m m -e 2 --set utterances=1 --name r")
    Path("config.toml").write_text('[endpoints.default]\nreply_mode = "json"\n')
    delib("run split-qa -m m -e 3 --set utterances=1 --keep-going --name r")
    (arm,) = delib("stats r --format json").json
    assert {mode: part["n"] for mode, part in arm["reply_modes"].items()} == {
        "json_schema": 2,
        "json": 1,
    }
    shown = words(delib("stats r"))
    assert "- under json_schema" in shown and "‡ Mixes" in shown
    assert r"$^\ddagger$" in delib("stats r --format latex").out


def test_the_model_that_answered_is_named_under_every_table(delib, server):
    server.respond = lambda body: Reply(200, completion(answer(body)).body | {"model": "t.gguf"})
    delib("run split-qa -m big -e 1 --set utterances=2 --name r")
    forms = ("", "--by player", "--format md", "--format latex")
    for shown in (*(words(delib(f"stats r {form}")) for form in forms), report(delib)):
        assert "big was answered by t.gguf." in shown
    assert delib("stats r --format json").json[0]["answered_by"] == {"big": ["t.gguf"]}


def test_two_runs_that_one_model_answered_are_not_compared(delib, server):
    server.respond = lambda body: Reply(200, completion(answer(body)).body | {"model": "t.gguf"})
    for player in ("big", "huge"):
        delib(f"run split-qa -m {player} -e 2 --set utterances=2 --name {player}")
    _, huge = delib("stats --against big --format json").json
    assert huge["against"]["metrics"] == {}
    assert "t.gguf, is answering for both big and huge" in words(delib("stats --by player"))


def test_one_games_lineups_are_not_a_sample(delib):
    delib(f"run bargaining -m {FRAIL} -m {STEADY} -m bot:boulware --cross-play -e 1 --name r")
    rows = delib("stats r --by player --format json").json
    assert {(row["n"], row["metrics"]["payoff"]["low"]) for row in rows} == {(5, None)}


def test_an_arm_that_wholly_failed_is_not_among_those_beaten(delib):
    delib(f"run bargaining -m {FRAIL} -m {STEADY} -m bot:random -e 8 --set steps=1 --name r")
    rescore(lambda player, game, _: {FRAIL: 0.0001, STEADY: 0.0004}.get(player))
    said = findings(delib)
    assert f"ahead of {FRAIL} by more" in said and "not compared with bot:random" in said
