"""A game in a Python file that nothing installs."""

import re
from pathlib import Path

import pytest

import delibtui
from delibtui import families
from delibtui.store.outline import recall_outline

POT = """from delibtui import kit

MOVE = kit.Record({"give": kit.Number(0, 20, whole=True)})

class Pot(kit.Family):
    def seats(self, setup):
        return ["ann", "bo"]

    def brief(self, setup, seat):
        return kit.Brief("Gifts are doubled.", f"You are {seat}.", None, setup.prompts)

    def play(self, setup, dice):
        total = 0
        for number in (1, 2):
            moves = yield dict.fromkeys(["ann", "bo"], kit.Ask(MOVE, "Give.", {"round": number}))
            total += sum(move["give"] for move in moves.values() if move)
        return kit.Outcome("Over", {"total": total})

    def score(self, setup, events):
        return {"score": events[-1].data["total"] / 80}

FAMILY = Pot()
"""
EDITED = POT.replace("/ 80", "/ 160")
TELLTALE = "import pathlib; pathlib.Path('ran').touch()\n"
GENERATOR = "Pot.data = kit.Data(generate=lambda rng, sizes: {'luck': rng.random()})\n"


@pytest.fixture
def command(delib, monkeypatch):
    """Each starts with no family loaded, as a process does."""

    def run(*words, **more):
        monkeypatch.setattr(families, "_registered", {})
        monkeypatch.setattr("delibtui.players.functions.home._latest", {})
        families._installed_or_absent.cache_clear()
        recall_outline.cache_clear()
        return delib(*words, **more)

    write(POT)
    yield run
    families._registered.clear()


def write(text, file="pot.py"):
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_text(text)


def said(result):
    return " ".join(result.err.split())


def played(command, more="", run="r"):
    result = command(f"run pot.py -m bot:random --name {run} {more}")
    assert result.status == 0, result.err
    return command(f"export {run}").lines


def test_four_methods_are_enough_and_chance_covers_the_range(command):
    episodes = played(command, "--repeats 40")
    gifts = {e["data"]["give"] for one in episodes for e in one["events"] if e["kind"] == "move"}
    assert len(episodes) == 40 and gifts == set(range(21))
    for words in ("data check pot.py", "data show pot.py", "data show pot.py 0"):
        assert command(words).status == 0


def test_the_check_finds_rules_that_a_forfeit_breaks_or_that_do_not_repeat(command):
    write(POT.replace(" if move)", ")"))
    failed = said(command("data check pot.py"))
    assert "line 16" in failed and "A forfeited move is None" in failed
    write(POT.replace("total = 0", "import random; total = random.random()"))
    assert "two different games" in said(command("data check pot.py"))


def test_a_model_plays_it_after_a_dry_run(command, server):
    assert command("run pot.py -m m --dry-run").status == 0 and not server.requests
    assert command("run pot.py -m m").status == 0 and len(server.requests) == 4
    assert command("run pot.py -m m").status == 0 and len(server.requests) == 4


def test_dict_games_are_read_by_key_or_attribute(command):
    scoring = POT.replace('events[-1].data["total"] / 80', 'setup.game.a + setup.game["b"]')
    write(scoring + "GAMES = [{'a': 1, 'b': 2}, {'a': 3, 'b': 4}]")
    assert [e["metrics"]["score"] for e in played(command)] == [3, 7]


def test_a_database_runs_no_code_and_says_which_file_to_name(command):
    write(TELLTALE + POT)
    episode = played(command)[0]["episode"]
    Path("ran").unlink()
    for words in ("stats r", "report r", "export r --format moves", f"show {episode} --as ann"):
        assert command(words).status == 0
    for words in (f"fork {episode} --turn 2", "run --name r -m bot:random", "runs r --study"):
        assert "--code pot.py" in said(command(words))
    assert not Path("ran").exists()
    assert command(f"fork {episode} --turn 2 --code pot.py").status == 0
    assert "Gifts are doubled" in command(f"show {episode} --as ann --code pot.py").out
    write(EDITED)
    assert "pot.py has changed" in said(command(f"fork {episode} --turn 2 --code pot.py"))


def test_statistics_are_the_same_without_the_file(command):
    parts = "Pot.diagnostics = kit.Diagnostics(ranges={'score': (0, 1)}, diagnoses={'lazy': 'x'})"
    write(POT + GENERATOR + parts)
    with_file = delibtui.run("pot.py", "bot:random", name="r", end=3).stats()
    Path("pot.py").unlink()
    (arm,) = command("stats r --format json").json
    assert arm["metrics"] == with_file[0]["metrics"]
    assert 0 <= arm["metrics"]["score"]["low"] < arm["metrics"]["score"]["high"] <= 1


def test_an_edit_never_shares_an_arm_but_a_comment_is_no_edit(command):
    write(POT + GENERATOR)
    played(command, "-e 2")
    write(f"# Notes\n{POT}{GENERATOR}")
    assert len(played(command, "-e 3")) == 3
    write(EDITED + GENERATOR)
    for games in ("-e 3", "-s 5 -e 6"):
        refused = command(f"run pot.py -m bot:random --name r {games}")
        assert refused.status == 2 and "source code of pot.py has changed" in said(refused)
    played(command, "-e 3", run="s")
    for view in ("", "--by player"):
        rows = command(f"stats r s --format json {view}").json
        assert sorted(row["dataset"] for row in rows) == ["pot", "pot#2"]
    assert (
        len({e["family"] for e in played(command, "-e 3 -o") + played(command, "-e 3", "s")}) == 1
    )


def test_files_of_one_name_are_kept_from_each_other_and_from_a_bundled_family(command):
    for folder, text in (("a", POT), ("b", EDITED)):
        write(text + "Pot.name = 'menu'", f"{folder}/menu.py")
    first, second, bundled = (
        delibtui.run(given, "bot:random", name=f"r{n}", end=1)[0]
        for n, given in enumerate(("a/menu.py", "b/menu.py", "menu"))
    )
    assert first["metrics"]["score"] == 2 * second["metrics"]["score"]
    assert len({first["family"], second["family"]}) == 2 and bundled["family"] == "menu"
    assert [arm["dataset"] for arm in delibtui.load().stats()] == ["menu", "menu#2", "menu#3"]
    assert "same name" in said(command("run a/menu.py b/menu.py -m bot:random"))


@pytest.mark.parametrize("dataset", ["pot.py", "pots.json", "pots"])
def test_a_study_needs_consent_before_the_file_runs(command, dataset):
    write(TELLTALE + POT, "theirs/pot.py")
    for file in ("theirs/pots.json", "theirs/datasets/pots.json"):
        write('{"family": "pot.py", "games": [{}]}', file)
    write(f'datasets = "{dataset}"\nplayers = "bot:random"', "theirs/study.toml")
    for flags in ("", "--dry-run"):
        refused = command(f"run theirs/study.toml {flags}")
        assert "run the Python code pot.py" in said(refused) and not Path("ran").exists()
    assert command("run theirs/study.toml --trust").status == 0 and Path("ran").exists()


def test_a_run_as_a_study_pins_the_code(command):
    scores = [e["metrics"] for e in played(command)]
    write(command("runs r --study --code pot.py").out, "again.toml")
    assert command("run again.toml --trust --name s").status == 0
    assert [e["metrics"] for e in command("export s").lines] == scores
    write(EDITED)
    assert "family pot.py" in said(command("run again.toml --trust --name t"))


def test_a_generated_dataset_needs_the_file_named_and_outlives_an_edit(command):
    write(POT + GENERATOR)
    assert command("data generate pot.py --name pots --count 3").status == 0
    write(EDITED + GENERATOR)
    assert "--code pot.py" in said(command("run pots -m bot:random"))
    assert command("run pots -m bot:random --code pot.py").status == 0
    saved = command("data show pots 2 --format json --code pot.py").json
    assert saved == command("data show pot.py 2 --format json").json and saved["luck"]


def test_a_person_meets_chance_and_resumes_by_naming_the_file(command):
    left = command("play pot.py --plain", stdin="5\n")
    again = re.search(r"delib (play --resume (\w+) --code pot.py --plain)", said(left))
    assert "--code pot.py" in said(command(f"play --resume {again[2]} --plain"))
    assert command(again[1], stdin="7\n").status == 0
    (episode,) = delibtui.load()
    assert (episode["status"], episode["players"]["bo"]) == ("done", "bot:random")
    write(EDITED)
    assert command("play pot.py --plain", stdin="5\n7\n").status == 0


def test_an_env_takes_the_file(command):
    with delibtui.Env("pot.py", seats={"bo": "bot:random"}) as env:
        assert "Gifts are doubled" in str(env.reset())


@pytest.mark.parametrize(
    ("right", "wrong", "line", "cause"),
    [
        ("total = 0", "total = = 0", 13, "SyntaxError"),
        ("kit.Number(", "kit.Numbr(", 3, "Numbr"),
        ('return ["ann", "bo"]', "return seats", 7, "NameError"),
        ('return ["ann", "bo"]', "return 2", 6, "list of different names"),
        ("return kit.Brief(", "return (", 9, "kit.Brief"),
        ('move["give"]', 'move["gift"]', 16, "KeyError"),
        ('fromkeys(["ann", "bo"]', 'fromkeys(["ann", "bob"]', 15, "Did you mean 'bo'"),
        ("Ask(MOVE", "Ask(MOVE.fields", 15, "kit.Record"),
        ("return kit.Outcome", "kit.Outcome", 12, "kit.Outcome"),
        ('{"score":', '{"points":', 19, '"score" among them'),
        ("/ 80", "/ 0", 20, "ZeroDivisionError"),
    ],
)
def test_an_error_gives_its_line_and_none_of_ours(command, right, wrong, line, cause):
    write(POT.replace(right, wrong))
    failed = command("run pot.py -m bot:random")
    assert failed.status and cause in said(failed) and f"line {line}" in said(failed)
    assert "delibtui/" not in failed.err


@pytest.mark.parametrize("score", ['events[-1].data["total"] / 80', "0.5"])
def test_repeats_whose_moves_differ_are_no_copies_though_the_game_tells_nothing(command, score):
    Path("pot.py").write_text(POT.replace('events[-1].data["total"] / 80', score))
    command("run pot.py -m bot:random --repeats 4 --name r")
    assert command("stats r --format json").json[0]["n"] == 4
