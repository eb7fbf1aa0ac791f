"""Who did well for itself, and the tables that say so."""

import os
import re
from pathlib import Path
from statistics import fmean

import pytest

import delibtui
from tests.fake_model import answer

CROSS = "run bargaining -m bot:boulware -m bot:conceder --cross-play -e 12 --name r"
FIRM, SOFT = "bot:boulware", "bot:conceder"


def by_player(delib, options="r"):
    return {row["player"]: row for row in delib(f"stats {options} --by player --format json").json}


def test_a_player_is_followed_across_seats_and_partners(delib):
    delib(CROSS)
    episodes, rows = delib("export r").lines, by_player(delib)
    for player, row in rows.items():
        sat = [(e, seat) for e in episodes for seat, who in e["players"].items() if who == player]
        other = {"party_0": "party_1", "party_1": "party_0"}
        expected = {
            "payoff": fmean(e["metrics"][f"payoff_{seat}"] for e, seat in sat),
            "partner_payoff": fmean(e["metrics"][f"payoff_{other[seat]}"] for e, seat in sat),
            "agreement": fmean(e["metrics"]["agreement"] for e, _ in sat),
        }
        assert {name: row["metrics"][name]["mean"] for name in expected} == pytest.approx(expected)
        assert (row["n"], row["games"], row["metrics"]["payoff"]["n"]) == (36, 12, 36)


def test_where_interests_conflict_the_matrix_has_own_payoff_beside_the_joint_score(delib):
    delib(CROSS)
    (table,) = delib("stats r --cross-play --format json").json
    cells = {(cell["player"], cell["partner"]): cell for cell in table["matrix"]}
    assert cells[FIRM, SOFT]["mean"] > cells[SOFT, FIRM]["mean"]
    assert cells[FIRM, SOFT]["score"] == cells[SOFT, FIRM]["score"]
    # Against the average partner, so it is half the gap between the two rows of the matrix.
    gap = fmean(cells[FIRM, p]["mean"] - cells[SOFT, p]["mean"] for p in (FIRM, SOFT))
    assert table["contributions"][FIRM]["mean"] == pytest.approx(gap / 2)
    assert table["score_contributions"][FIRM]["mean"] < 0 < gap


def test_cross_play_takes_a_metric(delib):
    delib(CROSS)
    (table,) = delib("stats r --cross-play --metric agreement --format json").json
    arms = delib("stats r --format json").json
    assert [cell["mean"] for cell in table["matrix"]] == [
        arm["metrics"]["agreement"]["mean"] for arm in arms
    ]
    assert "utility by partner" in delib("stats r --cross-play --metric utility").out
    assert "'agreement'" in delib("stats r --cross-play --metric agrement").err


def test_players_who_cannot_be_told_apart_are_named(delib):
    delib("run menu -m bot:honest -m bot:silent -m bot:overreacher -e 10 --name r")
    rows = by_player(delib)
    assert "bot:silent" not in rows["bot:honest"]["tied_with"]
    delib("run menu -m bot:honest -m bot:silent -e 3 --name few")
    assert by_player(delib, "few")["bot:honest"]["tied_with"] == ["bot:silent"]
    assert "apart by payoff: bot:honest and bot:overreacher" in delib("stats r --by player").out


def test_invalid_replies_are_the_players_own(delib, server):
    server.respond = lambda body: answer(body) if len(body["messages"]) > 2 else "no object"
    delib("run bargaining -m m --seat party_1=bot:linear -e 2 --set steps=1 --name r")
    invalid = {p: row["metrics"]["invalid_replies"]["mean"] for p, row in by_player(delib).items()}
    assert invalid == {"m": 1, "bot:linear": 0}


def test_people_have_a_row_each_and_one_together(delib):
    for game, name in enumerate(["ada", "bo", "cy"]):
        delib(
            f"play split-qa --game {game} --player-name {name} --plain", stdin='{"answer": "x"}\n'
        )
    rows = by_player(delib, "play")
    assert {player: row["n"] for player, row in rows.items()} == {
        **{"human:ada": 1, "human:bo": 1, "human:cy": 1, "human": 3, "bot:honest": 3}
    }
    assert rows["human"]["people"] == 3
    assert [arm["n"] for arm in delib("stats play --pool-people --format json").json] == [3]
    assert len(delibtui.load("play").stats(by="player", pool_people=True)) == 2


def test_against_people_passes_over_a_models_settings_and_states_the_rest(delib, server):
    delib("play split-qa -m human:bo --player-name ada --plain", stdin='{"answer": "x"}\n')
    delib("run split-qa -m m -e 1 --set temperature=0.9 --set utterances=4 --name r")
    _, arm = delib("stats play r --against human --format json").json
    assert arm["against"]["differences"] == ["utterances=4, where people had utterances=10"]
    assert "where people had" in " ".join(delib("stats play r --against human").out.split())
    delib("report play r")
    page = Path("report.html").read_text()
    assert page.count("<title>people</title>") == 2 and page.count('class="beside"') == 1


@pytest.mark.parametrize("width", [60, 80, 120])
@pytest.mark.parametrize("options", ["", "--by player", "--against bot:boulware"])
def test_tables_fit_the_terminal(delib, monkeypatch, width, options):
    delib(CROSS.replace("12", "2"))
    monkeypatch.setitem(os.environ, "COLUMNS", str(width))
    out = delib(f"stats r {options}").out
    assert max(map(len, out.splitlines())) <= width and "…" not in out
    assert out.startswith("bargaining: deal quality" if "against" in options else "bargaining: by")


def test_metric_chooses_exactly(delib):
    delib("run menu -m bot:honest -e 2 --name r")
    _, header, *_ = lines = delib("stats r --metric comm_words --metric valid").out.splitlines()
    assert " ".join(header.split()) == "arm words sent 95% interval episodes games valid plan"
    assert len(lines) == 6


def test_latex_and_the_report_have_one_full_table_of_players_by_conditions(delib):
    delib("run menu bargaining -m bot:honest -m bot:silent --set tools=true,false -e 2 --name r")
    latex = delib("stats r --format latex").out
    assert (latex.count("begin{tabular}"), latex.count("toprule"), "hline" in latex) == (
        1,
        1,
        False,
    )
    assert r"task & players & tools=false & tools=true \\" in latex
    assert len(re.findall(r"bot:\w+ & \d.* & \d", latex)) == 4
    delib("report r")
    first_table = Path("report.html").read_text().partition("</table>")[0]
    assert first_table.count("<th ") == 4 and ">-<" not in first_table


def test_the_report_opens_with_warnings_and_then_its_findings(delib, server):
    server.respond = lambda body: "no object"
    delib("run menu -m bot:honest -m bot:silent -m m -e 8 --set rounds=2 --keep-going --name r")
    delib("report r")
    top = Path("report.html").read_text().partition("<table>")[0]
    assert (
        0 < top.index("</mark> m forfeited 100%") < top.index("In menu, bot:honest scored highest")
    )
    assert "ahead of all the others" in top


def test_two_versions_of_a_function_are_two_players(delib):
    agent = (
        "def vote(turn):\n    return {{'vote': turn.schema['properties']['vote']['enum'][{}]}}\n"
    )
    for pick in (0, 1):
        Path("agent.py").write_text(agent.format(pick))
        delib(f"run committee -m agent.py:vote -e 3 --set rounds=0 --name r{pick}")
    rows = by_player(delib, "r0 r1")
    assert {name: row["n"] for name, row in rows.items()} == {
        "agent.py:vote": 3,
        "agent.py:vote#2": 3,
    }
    assert delib("report r0 r1").status == 0


def test_two_models_behind_one_name_are_two_players(delib, server):
    for model in ("small", "large"):
        Path("config.toml").write_text(f'[models.x]\nmodel = "{model}"\n')
        delib(f"run split-qa -m x -e 2 --set utterances=1 --name {model}")
    assert {name: row["n"] for name, row in by_player(delib, "").items()} == {"x": 2, "x#2": 2}


def test_a_run_from_before_shared_schemas_is_compared_with_a_new_one(delib):
    delib("run menu -m bot:silent -e 2 --set schemas=separate --name a")
    delib("run menu -m bot:honest -e 2 --name b")
    rows = delib("stats a b --against bot:silent --format json").json
    assert [row["against"]["metrics"]["score"]["pairs"] for row in rows if row["against"]] == [2]
