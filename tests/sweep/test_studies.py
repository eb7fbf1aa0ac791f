"""Study files, the study of a stored run, and adding a player to a run."""

from dataclasses import replace
from pathlib import Path

import pytest

import delibtui
from delibtui.store.database import Store
from delibtui.store.episodes import episodes_of_run
from tests.paths import ROOT
from tests.tables import bundled

STUDY = """
datasets = ["bargaining"]
players = ["bot:boulware", "bot:linear"]
name = "s"
end = 2

[settings]
steps = [2, 3]
"""
TWO_SWEEPS = """
datasets = ["bargaining"]
end = 1

[[sweeps]]
players = ["bot:linear"]

[[sweeps]]
players = ["bot:boulware"]
seats = { party_1 = "bot:linear" }
settings = { steps = 2 }
"""


def arms(delib, run):
    keys = ("dataset", "players", "condition", "n", "metrics")
    return [{key: arm[key] for key in keys} for arm in delib(f"stats {run} --format json").json]


def write(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text)


def test_a_study_plays_what_the_command_would(delib):
    write("study.toml", STUDY)
    assert delib("run study.toml").status == 0
    delib("run bargaining -m bot:boulware -m bot:linear -e 2 --set steps=2,3 --name c")
    assert len(arms(delib, "s")) == 4 and arms(delib, "s") == arms(delib, "c")


def test_sweeps_inherit_from_the_top_and_shards_divide_them(delib):
    write("two.toml", TWO_SWEEPS)
    assert len(delibtui.run("two.toml", shard=(0, 2))) == 1
    assert len(delibtui.run("two.toml", shard=(1, 2))) == 2
    assert {tuple(arm["players"].values())[:2] for arm in arms(delib, "two")} == {
        ("bot:linear", "bot:linear"),
        ("bot:boulware", "bot:linear"),
    }


def test_a_fault_in_the_last_sweep_stops_the_first(delib, server):
    write(
        "two.toml", TWO_SWEEPS.replace('["bot:linear"]', '["m"]').replace("steps = 2", "steps = 0")
    )
    assert (delib("run two.toml").status, server.requests) == (2, [])


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("players", "playres", ["playres", "line 3", "players"]),
        ("steps", "stpes", ["stpes", "line 8", "steps"]),
        ("end = 2", 'end = "two"', ["end", "line 5"]),
        ("steps = [2, 3]", "repeats = 2", ["repeats", "above [settings]"]),
        ('"bargaining"', '"barganing"', ["line 2", "bargaining"]),
        ("end = 2", "end = ", ["line 5"]),
    ],
)
def test_a_mistake_gets_its_name_and_place(delib, old, new, told):
    write("study.toml", STUDY.replace(old, new))
    result = delib("run study.toml")
    assert result.status == 2 and all(words in result.err for words in told), result.err


def test_paths_are_relative_to_the_study_and_its_code_is_announced(delib):
    write("lab/agents.py", "def quitter(turn):\n    return {'action': 'end', 'message': ''}")
    write("lab/goal.txt", "Walk away.")
    own = 'players = ["agents.py:quitter"]\ninstructions = "goal.txt"\n'
    write("lab/s.toml", f'datasets = "bargaining"\nend = 1\n{own}')
    assert "run the Python code agents.py:quitter" in delib("run lab/s.toml --trust").err
    assert delib("export s").lines[0]["instructions"]["party_0"] == "Walk away."


def test_a_colleague_with_an_empty_folder_gets_the_same_arms(delib, server, monkeypatch):
    write("config.toml", '[models.fast]\nmodel = "real-id"\ninstructions = "Be very brief."\n')
    write("liar.txt", "Lie when it helps.")
    write("replies.txt", "JSON only.")
    sets = "--set instructions.party_1=default,liar.txt --set prompt.replies=replies.txt"
    delib(f"run bargaining -m fast -m bot:linear --cross-play -e 2 --set steps=2 {sets} --name r")
    ours, study = arms(delib, "r"), delib("runs r --study").out
    assert "real-id" in study and server.key not in study
    write("colleague/r.toml", study)
    monkeypatch.chdir("colleague")
    server.requests.clear()
    assert delib("run r.toml").status == 0
    assert len(ours) == 8 and arms(delib, "r") == ours
    assert {body["model"] for body in server.requests} == {"real-id"}


def test_a_colleague_is_told_of_a_dataset_that_is_missing_or_differs(delib):
    delib("data generate menu --name mine --count 2")
    delib("run mine -m bot:honest --name r")
    write("r.toml", delib("runs r --study").out)
    delib("data generate menu --name mine --count 2 --seed 5 --force")
    assert "does not match" in delib("run r.toml --db other.db").err
    Path("datasets/mine.json").unlink()
    assert "'mine'" in delib("run r.toml --db other.db").err


def test_a_new_player_meets_the_runs_own_conditions(delib):
    command = "run bargaining -e 2 --set steps=2,3 --seat party_1=bot:linear -m bot:boulware"
    delib(f"{command} --name r")
    added = delib("run --name r -m bot:conceder")
    assert added.status == 0 and "pair with nothing" not in added.err
    delib(f"{command} -m bot:conceder --name whole")
    assert arms(delib, "r") == arms(delib, "whole")


def test_arms_that_pair_with_nothing_are_announced_before_any_call(delib, server):
    delib("run bargaining -m bot:linear -e 2 --set steps=2 --name r")
    result = delib("run bargaining -m m -e 2 --name r --dry-run")
    assert "pair with nothing" in result.err and "delib run --name r -m" in result.err


@pytest.mark.parametrize("study", sorted((ROOT / "studies").glob("*.toml")), ids=lambda p: p.stem)
def test_each_shipped_study_dry_runs(delib, study):
    result = delib("run --dry-run --all -e 1", study)
    assert result.status == 0 and "total" in result.out, result.err


def test_a_datasets_own_settings_give_way_to_the_commands():
    dataset = replace(bundled("bargaining"), settings={"steps": 2, "tools": False})
    for given, steps in [({}, 2), ({"steps": 3}, 3)]:
        (episode,) = delibtui.run([dataset], "bot:linear", end=1, **given)
        assert (episode["condition"]["steps"], episode["condition"]["tools"]) == (steps, False)


def test_the_command_can_bring_a_studys_repeats_down_to_one(delib):
    write("study.toml", f"repeats = 5\n{STUDY}")
    assert "8 episodes to play" in delib("run study.toml --repeats 1 --dry-run").out
    assert len(delibtui.run("study.toml", repeats=1)) == 8


def test_the_study_of_a_run_with_gaps_plays_only_its_games(delib):
    for games in ("-e 2", "-s 4 -e 5", "-s 5 -e 6 --repeats 2"):
        delib(f"run bargaining -m bot:linear -m bot:boulware --cross-play {games} --name r")
    ours = arms(delib, "r")
    write("r.toml", delib("runs r --study").out)
    assert delib("run r.toml --name again").status == 0 and arms(delib, "again") == ours


def test_a_fault_found_in_planning_names_its_sweep(delib):
    write("two.toml", TWO_SWEEPS.replace("party_1", "party_9"))
    assert "two.toml, line 10, in sweep 2: Unknown seat 'party_9'" in delib("run two.toml").err


def case(title, *numbers):
    game = """
[[games]]
game = {number}
title = "{title} {number}"
story = "Choose one."
options = ["Avery", "Casey"]
answer = "Casey"
members = [{{ name = "Director" }}, {{ name = "Recruiter" }}]
facts = [{{ text = "Casey saved a release.", holders = ["Director"], supports = {{ Casey = 2 }} }}]
"""
    return 'family = "committee"\n' + "".join(game.format(title=title, number=n) for n in numbers)


@pytest.mark.parametrize(
    "datasets",
    [
        'datasets = ["a/hire.toml", "b/hire.toml"]',
        '[[sweeps]]\ndatasets = "a/hire.toml"\n[[sweeps]]\ndatasets = "b/hire.toml"',
    ],
)
def test_a_study_refuses_two_datasets_of_one_name(delib, datasets):
    write("a/hire.toml", case("A", 0))
    write("b/hire.toml", case("B", 0))
    write("s.toml", f'players = "bot:honest"\n{datasets}')
    result = delib("run s.toml")
    assert result.status == 2 and "have the same name" in result.err
    write("b/hire.toml", case("A", 0))
    assert len(delibtui.run("s.toml")) == 1


def test_a_dataset_beside_a_study_is_not_passed_over_for_the_users(delib):
    Path("lab").mkdir()
    write("datasets/hire.toml", case("Mine", 0))
    write("lab/datasets/hire.toml", case("Theirs", 0))
    write("lab/s.toml", 'players = "bot:honest"\ndatasets = "hire"')
    assert "are called hire" in delib("run lab/s.toml").err


def test_a_later_command_cannot_bring_another_dataset_under_the_same_name(delib):
    write("a/hire.toml", case("A", 0, 1))
    write("b/hire.toml", case("B", 0, 1))
    delib("run a/hire.toml -m bot:honest -e 1 --name r")
    assert "another dataset called hire" in delib("run b/hire.toml -m bot:honest -s 1 --name r").err
    assert delib("run a/hire.toml -m bot:honest -s 1 --name r").status == 0


def games_played(run):
    with Store() as store:
        return sorted((e.dataset, e.game, e.game_hash) for e in episodes_of_run(store, run))


@pytest.mark.parametrize("file", ["hire.toml", "datasets/hire.toml"])
@pytest.mark.parametrize(
    "since", [None, "", case("Edited", 2, 3, 5, 9, 12)], ids=["kept", "gone", "edited"]
)
def test_the_study_of_a_run_from_a_file_plays_just_its_games(delib, file, since):
    write(file, case("A", 2, 5, 9, 12))
    for games in ("-e 6", "-s 12"):
        delib(f"run {file} -m bot:honest {games} --name r")
    if since is not None:
        write(file, since) if since else Path(file).unlink()
    write("r.toml", delib("runs r --study").out)
    assert delib("run r.toml --name again").status == 0
    assert [game for _, game, _ in games_played("again")] == [2, 5, 12]
    assert games_played("again") == games_played("r") and arms(delib, "again") == arms(delib, "r")


def test_a_game_added_in_a_gap_is_not_played_as_part_of_the_run(delib):
    write("datasets/hire.toml", case("A", 2, 5))
    delib("run hire -m bot:honest --name r")
    write("r.toml", delib("runs r --study").out)
    write("datasets/hire.toml", case("A", 2, 3, 5))
    assert "does not match" in delib("run r.toml --name again").err


def test_what_a_run_turned_off_stays_off_in_its_study(delib):
    write("datasets/hire.toml", case("A", 0) + '[settings]\nmoderator = "bot:moderator"')
    delib("run hire -m bot:honest --set moderator=none --name r")
    write("r.toml", delib("runs r --study").out)
    assert delib("run r.toml --name again").status == 0 and arms(delib, "again") == arms(delib, "r")
