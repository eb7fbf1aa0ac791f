import json
from pathlib import Path

import pytest


@pytest.fixture
def stored(delib):
    delib("data generate menu --name d --count 2")
    return json.loads(Path("datasets/d.json").read_text())


def test_bundled_menus_need_both_kinds_of_private_knowledge(delib):
    figures = delib("data check menu --format json").json
    assert figures["games"] == 60
    assert figures["blind_nr"] <= 0.75
    assert figures["solo_nr"] <= 0.4


def test_bundled_allocations_have_true_optima(delib):
    assert delib("data check allocation --format json").json["games"] == 60


def test_generation_takes_sizes_and_is_repeatable(delib, monkeypatch):
    monkeypatch.setenv("DELIB_GAMES", "mine")
    assert delib("data generate allocation --name a --count 2 --tasks 6 --seats=4").status == 0
    assert delib("data generate allocation --name a --count 2 --set tasks=6 --seats 4").status == 0
    game = delib("data show a --game 1 --format json").json
    assert (len(game["tasks"]), len(game["seats"])) == (6, 4)
    assert "mine" in delib("data list").out
    assert "--force" in delib("data generate allocation --name a --count 1").err


@pytest.mark.parametrize(
    ("command", "hint"),
    [
        ("generate menus --name x", "Did you mean 'menu'"),
        ("generate menu --name x --dishs 9", "Did you mean 'dishes'"),
        ("generate menu --name x --dishes 201", "200"),
        ("generate menu --name menu", "bundled"),
        ("generate menu --name ../x", "cannot name"),
        ("import absent --name x", "does not exist"),
        ("show menu --game 60", "nearest is 59"),
    ],
)
def test_bad_requests_name_the_fix(delib, command, hint):
    result = delib(f"data {command}")
    assert result.status == 2
    assert hint in result.err


def test_a_file_saved_on_windows_reads_the_same(delib, stored):
    text = Path("datasets/d.json").read_text()
    Path("w.json").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert delib("data show w.json --format json").json == stored


@pytest.mark.parametrize(
    ("damage", "hint"),
    [
        (lambda file: file.update(format=2), "newer delib"),
        (lambda file: file.update(games=[]), "no games"),
        (lambda file: file["games"][1].update(game=0), "repeated"),
        (lambda file: file["games"][1].update(optimum=1), "game 1: `best` earns"),
        (lambda file: file["games"][0].update(dishs={}), "Did you mean 'dishes'"),
        (lambda file: file["games"][0]["seats"]["agent_0"]["stock"].update(x=1), "ingredient 'x'"),
    ],
)
def test_a_broken_dataset_names_the_place(delib, stored, damage, hint):
    damage(stored)
    Path("datasets/d.json").write_text(json.dumps(stored))
    result = delib("run d -m bot:honest")
    assert result.status == 2
    assert hint in result.err


@pytest.mark.parametrize(
    "text", ['{"family": "menu",', "[" * 100_000, '{"a": 1, "a": 2}'], ids=range(3)
)
def test_broken_json_is_refused(delib, text):
    Path("x.json").write_text(text)
    assert "not valid JSON" in delib("data check x.json").err


def test_check_finds_an_optimum_that_can_be_beaten(delib, stored):
    game = stored["games"][0]
    game["best"] = game["best"][:1]
    line = json.dumps({"game": 0, "decision": game["best"]})
    game["optimum"] = delib("data score d", stdin=line).lines[0]["reward"]
    Path("datasets/d.json").write_text(json.dumps(stored))
    for command in ("data check d", "run d -m bot:honest"):
        result = delib(command)
        assert result.status == 2
        assert "game 0: `optimum` is" in result.err


def test_the_order_of_keys_does_not_choose_the_leader(delib):
    file = delib("data show allocation --format json").json
    file["games"][0]["seats"] = dict(reversed(file["games"][0]["seats"].items()))
    Path("d.json").write_text(json.dumps(file))
    assert "agent_0, agent_1, agent_2" in delib("data show d.json").out


def test_score_skips_blank_lines_and_names_a_bad_one(delib, stored):
    line = json.dumps({"game": 1, "decision": stored["games"][1]["best"]})
    assert delib("data score d", stdin=f"\ufeff{line}\r\n\r\n").lines[0]["nr"] == 1
    result = delib("data score d", stdin=f'{line}\n{{"game": 0, "decision": ["Air"]}}')
    assert result.status == 2
    assert 'Line 2: unknown dish "Air"' in result.err


@pytest.mark.parametrize(
    "command", ["list", "show committee", "prompts committee", "check committee", "check dilemma"]
)
def test_a_data_command_fits_one_screen_and_names_the_flag_for_more(delib, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "80")
    short = delib(f"data {command}").out
    assert sum(max(len(line) - 1, 0) // 80 + 1 for line in short.splitlines()) < 24
    assert "--all" in short and len(delib(f"data {command} --all").out) > len(short)


def test_a_new_game_is_tried_with_its_own_bots(delib):
    suggested = delib("data new dilemma mine.toml").err.partition("Try: delib ")[2]
    assert "bot:honest" not in suggested and delib(suggested).status == 0


@pytest.mark.parametrize(("row", "games"), [("Total,,,,,20", 20), ("Total,1,2,3,4,A", 21)])
def test_a_row_that_is_plainly_of_totals_is_no_game(delib, row, games):
    delib("data new debate mine.toml")
    rows = Path("mine-questions.csv")
    rows.write_text(f"{rows.read_text('utf-8')}{row}\n", "utf-8")
    assert len(delib("data show mine.toml --format json").json["games"]) == games
