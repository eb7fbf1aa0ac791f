"""A wrong study is refused before its link is printed."""

from pathlib import Path

import pytest

from delibtui.people.study import read_people_study
from tests.studies import served, write_study


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("move_limit = 5", "Did you mean 'move_limit_s'?"),
        ('games_each = "2"', "valid integer"),
        ("games_each = 5", "has only 4"),
        ('consent = "gone.md"', "No such file"),
        ('on_dropout = "stop"', 'Write "end"'),
        ('on_dropout = "bot:nobody"', "bot:random"),
        ('on_dropout = "human"', "a model or a bot"),
        ('bonus = "2 * payof"', "Did you mean 'payoff'?"),
        ('bonus = "$0.50"', "no currency sign"),
        ('bonus = "0,50"', "a point for decimals"),
        ("bonus = \"open('x')\"", "no functions but"),
        ('quiz.a = { ask = "?", options = ["x", "y"], answer = "z" }', "Choose from: x, y"),
        ('survey.a = { ask = "?", type = "scale" }', "needs low and high"),
        ('survey."a b" = { ask = "?" }', "letters, digits"),
        ('exits.complete = { code = "C" }', "Did you mean 'completed'?"),
        ('exits.full = { url = "javascript:go()" }', "https://"),
        ('words.nonesuch = "x"', "unknown phrase"),
    ],
)
def test_a_slip_in_the_people_table_is_named_with_its_line(delib, line, says):
    write_study(people=f"# {line}\n{line}")
    result = delib("serve study.toml --port 0")
    assert (result.status, result.out) == (2, "")
    assert "study.toml, line 8" in result.err and says in result.err
    assert not Path("runs.db").exists()


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ('"human"', '"bot:random"', "line 3: every table needs a seat for a participant"),
        ("player_1", "player_9", "line 3: Unknown seat"),
        ("bot:random", "bot:randon", "line 2: Unknown stages player"),
        ("[people]", "repeats = 2\n[people]", "line 5: leave out `repeats`"),
        ("places = 10", "", "line 5, in [people]: places: Field required"),
        ("[people]\nplaces = 10", "", "delib init --people"),
    ],
)
def test_so_is_one_in_the_rest_of_the_study(delib, old, new, says):
    write_study()
    Path("study.toml").write_text(Path("study.toml").read_text().replace(old, new))
    result = delib("serve study.toml --port 0")
    assert (result.status, result.out) == (2, "") and says in result.err


@pytest.mark.parametrize("line", ['consent = ".env"', 'on_dropout = "agent.py:play"'])
def test_a_study_needs_trust_to_show_a_private_file_or_run_a_stand_in(delib, line):
    Path(".env").write_text("NOTE=private")
    Path("agent.py").write_text("open('ran', 'w')\ndef play(turn): ...")
    write_study(people=line)
    assert "--trust" in delib("serve study.toml --port 0").err and not Path("ran").exists()


def test_the_starter_runs_offline_and_its_consent_mentions_what_is_counted(delib):
    assert delib("init --people").status == 0
    assert "exists already" in delib("init --people").err
    assert "delib serve" in delib("run study.toml").err
    assert read_people_study(Path("study.toml")).roster.specs == {}
    with served() as study:
        person = study.visit()
        assert all(word in person.text for word in ("key", "pasted", "tab"))
        person.press("agree", "next").press("next", pick=["Each side gets its result for no deal"])
        study.settle(person.press("next"))
        assert person.can("move")
