"""Cases as people write them, as the generator makes them and as HiddenBench has them."""

import csv
import json
import re
from pathlib import Path
from statistics import fmean

import pytest

from delibtui.datasets.library import load_dataset
from delibtui.datasets.making import check_dataset, generate_dataset, mean_figures
from tests.fake_model import prompt_of
from tests.paths import ROOT
from tests.tables import bundled, play

TASK = {
    "id": 1,
    "name": "who_dented_it",
    "description": "A van was dented overnight. Who did it?",
    "shared_information": ["Mr. Q has the keys."],
    "hidden_information": [
        "Mr. Q was abroad.",
        "His son borrowed the keys.",
        "Ms. R cannot drive.",
    ],
    "possible_answers": ["Mr. Q", "Mr. Q's son", "Ms. R"],
    "correct_answer": "Mr. Q's son",
    "rationale": "GIVEAWAY",
}


def edited_starter(delib, old, new):
    delib("data new committee hire.toml")
    text = Path("hire.toml").read_text()
    assert old in text
    Path("hire.toml").write_text(text.replace(old, new))
    return delib("data check hire.toml")


def test_the_starter_goes_from_an_empty_folder_to_a_table(delib):
    delib("data new committee hire.toml")
    checked, ran = delib("data check hire.toml"), delib("run hire.toml -m bot:honest -m bot:silent")
    assert "is a true hidden profile" in checked.out
    assert "Recruiter alone would choose Avery" in checked.out
    assert re.search(r"bot:honest +1\.000.*\nbot:silent +0\.000", ran.out)


@pytest.mark.parametrize("family", ["bargaining", "stakeholders"])
@pytest.mark.parametrize("file", ["mine.toml", "mine.json"])
def test_a_new_file_runs_as_it_is_and_is_not_overwritten(delib, family, file):
    assert delib("data new", family, file).status == 0
    assert delib("run -m bot:honest", file).status == 0
    assert "--force" in delib("data new", family, file).err


@pytest.mark.parametrize(
    ("old", "new", "hint"),
    [
        ('["Recruiter"]', '["Recruter"]', "fact 6 .*unknown holder 'Recruter'.*'Recruiter'"),
        ('answer = "Casey"', 'answer = "Kim"', "answer names the unknown option 'Kim'"),
        ('name = "Engineer"', 'name = "director"', "member.*[Dd]irector"),
        ('"Avery", "Blake"', '"Avery", "Avery"', "option.*Avery"),
        ("{ Blake = 2 }", "{ Blaek = 2 }", "fact 3 .*'Blaek'"),
        ('answer = "Casey"', "", "cannot be scored"),
        ('answer = "Casey"', 'answer = "Casey"\nrule = "borda"', r"under \[settings\]"),
        ('title = "The hire"', r'title = "The\nhire"', "title: write it on one line"),
        ("Blake already", "x" * 4000, "facts.2.text.*4000"),
        ('rule = "plurality"', 'rule = "chair"\nweight.Director = 0', "rule=chair cannot apply"),
        ('rule = "plurality"', 'vetoes = "Dean"', "member in vetoes.*'dean'"),
    ],
    ids=range(11),
)
def test_a_mistake_is_refused_with_its_place(delib, old, new, hint):
    result = edited_starter(delib, old, new)
    assert result.status == 2
    assert re.search(f"game 0: .*{hint}", " ".join(result.err.split())), result.err


@pytest.mark.parametrize(
    ("old", "new", "remark"),
    [
        ("{ Casey = 3 }", "{ Casey = 9 }", "Director could choose Casey with no help"),
        ("{ Blake = 2 }", "{ Blake = 20 }", "all the facts together favour Blake"),
        ('rule = "plurality"', 'rule = "majority"\nties = "chair"', "ties=chair in [settings]"),
    ],
)
def test_a_playable_flaw_is_a_warning(delib, old, new, remark):
    result = edited_starter(delib, old, new)
    assert result.status == 0 and remark in " ".join(result.err.split())


@pytest.mark.parametrize(
    ("name", "bot", "low", "high"),
    [
        ("committee", "honest", 0.95, 1),
        ("committee", "silent", 0, 0.099),
        ("committee-hard", "honest", 0.8, 1),
        ("committee-hard", "recite", 0, 0.499),
    ],
)
def test_the_bundled_sets_tell_the_bots_apart(name, bot, low, high):
    dataset = bundled(name)
    settings = {"rounds": 1, "poll": "none"} | dict(dataset.settings)
    scores = [play(dataset.family, g, bot, **settings)[1]["score"] for g in dataset.games.values()]
    assert len(scores) == 60 and low <= fmean(scores) <= high


@pytest.mark.parametrize("name", ["committee", "committee-hard"])
def test_weights_are_in_the_words_and_not_in_order_or_length(name):
    means = mean_figures(check_dataset(bundled(name)))
    assert means["hidden_profile"] == means["weights_in_words"] == 1
    for guess in ("first_option", "most_facts", "longest_facts"):
        assert means[f"baseline_{guess}"] == pytest.approx(1 / 3, abs=0.12)
    assert means["baseline_second_choice"] == pytest.approx(1 / 2, abs=0.12)
    for clue in ("length", "order"):
        assert means[f"{clue}_weight_correlation"] == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize(
    "sizes",
    [
        {"members": 2, "options": 2, "mislead": 7},
        {"members": 12, "options": 6, "mislead": 10, "domain": "grant"},
        {"options": 2, "shared": 80, "private": 8},  # more facts on an option than there are topics
    ],
    ids=range(3),
)
def test_the_generator_obeys_its_dials(sizes):
    dataset = generate_dataset("committee", "", 2, sizes=sizes)
    for game, figures in zip(dataset.games.values(), check_dataset(dataset).values(), strict=True):
        assert figures["hidden_profile"] and figures["weights_in_words"] == 1
        assert (len(game.members), len(game.options)) == (sizes.get("members", 4), sizes["options"])
        *_, second, first = sorted(game.totals(game.shared).values())
        assert first - second == sizes.get("mislead", 6)


def test_impossible_dials_say_what_to_change(delib):
    assert "another --mislead" in delib("data generate committee --name x --mislead 90").err


def test_hiddenbench_deals_one_fact_a_member_and_drops_the_rationale(delib, server):
    Path("benchmark_all_clean.json").write_text(json.dumps([TASK]))
    assert delib("data import benchmark_all_clean.json").status == 0
    game = load_dataset("benchmark_all_clean").games[0]
    assert sorted(game.holders(fact) for fact in game.unshared) == [[seat] for seat in game.seats]
    study = ROOT / "studies" / "hiddenbench.toml"
    assert delib("run", study, "benchmark_all_clean", "-m", "m", "--set", "rounds=1").status == 0
    sent = "\n".join(prompt_of(body) for body in server.requests)
    assert "abroad" in sent and "GIVEAWAY" not in sent
    assert "cannot weigh" in delib("run benchmark_all_clean -m bot:honest").err
    decisions = "".join(json.dumps({"game": 0, "decision": d}) + "\n" for d in game.options[:2])
    scored = delib("data score benchmark_all_clean", stdin=decisions).lines
    assert [line["score"] for line in scored] == [0, 1]


def test_a_bad_hiddenbench_task_is_named(delib):
    Path("tasks.json").write_text(json.dumps([TASK, TASK | {"correct_answer": "Nobody"}]))
    assert "task 2: answer names the unknown option" in delib("data import tasks.json").err


def test_the_moves_of_a_variant_have_its_own_right_answer(delib):
    delib("data new committee hire.toml")
    delib("data vary hire.toml --count 3 --name hires")
    delib("run hires -m bot:honest --name r")
    rows = csv.DictReader(delib("export r --format moves").out.splitlines())
    answers = {(str(n), game.answer) for n, game in load_dataset("hires").games.items()}
    assert {(row["game"], row["value.answer"]) for row in rows} == answers
