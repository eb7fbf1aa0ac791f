"""`delib data vary`: balanced, distinct, and as true as the case that was written."""

import json
import re
from collections import Counter
from pathlib import Path
from random import Random

import pytest

from delibtui.datasets.files import dump_game
from delibtui.datasets.library import load_dataset
from delibtui.errors import InputError
from delibtui.families.committee.game import Case
from delibtui.families.committee.naming import Names
from delibtui.families.committee.profile import figures
from delibtui.families.committee.variants import vary


def case(*facts, options=("Avery", "Blake"), **changes):
    held = [{"text": text, "holders": ["Director"]} for text in facts]
    written = {
        "title": "The hire",
        "story": "Choose one.",
        "options": list(options),
        "answer": options[0],
        "members": [{"name": "Director"}, {"name": "Recruiter"}],
        "facts": [{"text": f"{options[0]} can start soon."}, *held],
    }
    return Case.model_validate(written | changes)


def varied(game, count=2, settings=None, **parts):
    return vary(game, count, Random(0), parts, settings or {})


@pytest.fixture
def starter(delib):
    delib("data new committee hire.toml")
    return load_dataset("hire.toml").game(0)


def test_any_number_of_variants_is_balanced_and_keeps_the_hidden_profile(starter):
    games, remarks = varied(starter, 216)
    assert not remarks and len({json.dumps(dump_game(game)) for game in games}) == 216
    counts = [Counter(), Counter(), Counter(), Counter()]
    for game in games:
        seats = [game.holders(fact)[0] for fact in game.facts[4:6]]
        drawn = (game.answer, game.options.index(game.answer), *seats)
        for count, value in zip(counts, drawn, strict=True):
            count[value] += 1
            assert max(count.values()) - min(count.values()) * (len(count) == 3) <= 1
        assert game.facts[4].text == f"{game.answer} rescued a release that was a year late."
        found = figures(game)
        assert found["hidden_profile"] and found["answer_margin"] == 3
    assert len({(game.answer, game.options.index(game.answer)) for game in games[:9]}) == 9


def test_the_command_is_seeded_and_refuses_more_than_exist(delib, starter):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        assert delib(f"data vary hire.toml --count 6 --name {name} --seed {seed}").status == 0
    a, b, c = (load_dataset(name) for name in "abc")
    assert a.games == b.games != c.games and a.settings == load_dataset("hire.toml").settings
    assert delib("data check a --format json").json["hidden_profile"] == 1
    assert "variant_of" not in dump_game(starter)
    for words, error in {
        "hire.toml --count 37 --keep names": "Only 36 different variants exist",
        "hire.toml --count 0": "--count must be from 1",
        "hire.toml --keep name": "Did you mean 'names'?",
        "hire.toml --keep names --swap names": "both name names",
        "dilemma": "only committee games can be varied",
        "a": "the same case as game 0",
    }.items():
        assert error in delib(f"data vary {words} --name d").err
    assert not Path("datasets/d.json").exists()


def test_options_and_hands_that_nothing_sets_apart_make_no_more_variants():
    game = case("Avery is late.", options=("Avery", "Blake", "Casey"))
    game = case(**dump_game(game) | {"members": [{"name": n} for n in ("Director", "B", "C")]})
    with pytest.raises(InputError, match="Only 54 different"):  # 6 lists, 3 answers, 3 holders
        varied(game, 55)


@pytest.mark.parametrize(
    ("options", "text", "swapped"),
    [
        (("Ann", "Anna"), "Ann's annual Annex, ANNA and Anna", "Anna's annual Annex, ANN and Ann"),
        (("Jones", "Lee"), "Jones' team, 'ask Jones' now", "Lee's team, 'ask Lee' now"),
        (("Mr. X", "Mr. X's son"), "Mr. X\u2019s son met Mr. X.", "Mr. X met Mr. X's son."),
        (("王明", "李华"), "我听说王明比李华好", "我听说李华比王明好"),
        (("राम", "मोहन"), "राम ने रामायण पढ़ी", "मोहन ने रामायण पढ़ी"),
        (("Lab Alpha", "Lab Beta"), "lab Alpha is near Beta", "lab Beta is near Alpha"),
        (("A", "B"), "A fire shut B. A is a mile off.", "A fire shut A. B is a mile off."),
        (("Ed Ross", "Bo Lin"), "Ed met Dr Lin and Ed\nRoss", "Bo met Dr Ross and Bo Lin"),
        (("Zoé", "Max"), "Zoe\u0301 left", "Max left"),
        (("Vega Bus Stop", "Nova Pier"), "Go to Vega or Nova Pier", "Go to Nova or Vega Bus Stop"),
    ],
)
def test_names_swap_in_one_pass(options, text, swapped):
    assert Names(options).swapped(text, (1, 0)) == swapped


@pytest.mark.parametrize(
    ("options", "fact", "cause"),
    [
        (("Maria", "Tom"), "Maria lost her team.", r"fact 2 .* has 'her'"),
        (("Build", "Do nothing"), "Build is dear.", "'Do nothing' may be a description"),
        (("Build", "Buy"), "Building takes a year.", "fact 2 .* has 'Building'"),
        (("Dr Ross", "Dr Lin"), "Ross is late.", "fact 2 .* has 'Ross'"),
        (("Site A", "Site B"), "Both A and B flood.", "fact 2 .* has 'A'"),
        (("Avery", "Blake"), "Avery works at Blake Motors.", "fact 2 .* part of another name"),
        (("Avery", "Blake"), "It is an Avery plan.", "fact 2 .* an article"),
        (("Avery", "Blake"), "The second candidate is ill.", "fact 2 .* by its place"),
        (("Анна", "Олег"), "Для Анны это трудно.", "fact 2 .* has 'Анны'"),
        (("王明", "李华"), "小王很忙。", "fact 2 .* has '王'"),
    ],
)
def test_names_in_doubt_stay_unless_asked_for(options, fact, cause):
    game = case(fact, options=options)
    games, remarks = varied(game)
    assert re.search(f"Kept the names, since .*{cause}", "\n".join(remarks))
    assert {(g.answer, g.facts[1].text) for g in games} == {(options[0], fact)}
    games, remarks = varied(game, names=True)
    assert {g.answer for g in games} == set(options) and re.search(cause, "\n".join(remarks))


def test_a_fact_that_belongs_to_a_role_changes_seat_with_it():
    games, remarks = varied(case("As director, you saw Avery fail."))
    assert "Kept the holders, since fact 2" in remarks[0]
    assert [g.facts[1].holders for g in games] == [["Director"]] * 2
    assert {g.holders(g.facts[1])[0] for g in games} == {"member_1", "member_2"}


def test_roles_payoffs_and_vetoes_follow_the_names():
    members = [
        {"name": "Avery's mentor", "veto": True, "payoffs": {"Avery": 5, "Blake": 1}},
        {
            "name": "Director",
            "background": "Blake is a friend.",
            "payoffs": {"Avery": 0, "Blake": 3},
        },
    ]
    game = case("Avery is late.", answer=None, members=members)
    for variant in varied(game, 8)[0]:
        mentor, director = sorted(variant.members, key=lambda member: not member.veto)
        pupil, friend = mentor.name.removesuffix("'s mentor"), director.background.split()[0]
        assert (mentor.payoffs, director.payoffs[friend]) == ({pupil: 5, friend: 1}, 3)
        assert variant.facts[1].text == f"{pupil} is late."
    remarks = varied(game, settings={"vetoes": "avery's mentor"})[1]
    assert "Kept the names, since the setting vetoes" in remarks[0]


def test_lists_in_the_story_take_the_order_of_the_options():
    story = "Pick Avery (near) or Blake (far).\n1. Avery: cheap\n2. Blake: dear"
    for game in varied(case(story=story), 8)[0]:
        (a, b), is_first = game.options, game.options[0] == game.answer
        where, price = (
            pair[:: 1 if is_first else -1] for pair in (["near", "far"], ["cheap", "dear"])
        )
        assert game.story == (
            f"Pick {a} ({where[0]}) or {b} ({where[1]}).\n1. {a}: {price[0]}\n2. {b}: {price[1]}"
        )
