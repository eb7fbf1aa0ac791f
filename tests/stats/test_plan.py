"""`delib plan`: how much to play after a pilot, and the commands that play it."""

import shlex
from pathlib import Path
from statistics import NormalDist

import pytest

from delibtui.stats.bounds import SHARE, UNBOUNDED
from delibtui.stats.differences import Pairs, corrected, difference_of
from delibtui.stats.sizing import pairs_curve, size_needed
from tests import plan_simulation as simulated
from tests.stats.test_participants import HARD, SOFT, lab  # noqa: F401

PILOT = "run menu -m bot:silent -m bot:random --set rounds=1 -e 6 --name pilot"
PLAN = "plan pilot --against bot:silent --effect"


def needed(pilot, effect, comparisons=1):
    return size_needed(pairs_curve(pilot, effect, 0.05 / comparisons))


def bell(count, centre, spread):
    return tuple(NormalDist(centre, spread).inv_cdf((i + 0.5) / count) for i in range(count))


def follow(delib, plan):
    """Runs its commands, and gives the comparison that the last one prints."""
    *steps, stats = (shlex.split(command)[1:] for command in plan["commands"])
    for words in steps:
        done = delib("", *words)
        assert done.status == 0, done.err
    (found,) = (arm for arm in delib("", *stats, "--format", "json").json if arm["against"])
    return found


@pytest.mark.parametrize(
    ("kind", "pilot", "comparisons", "oracle"),
    [("zero-inflated", 5, 1, 70), ("yes or no", 20, 3, 121)],
)
def test_following_the_advice_gives_the_power_without_waste(kind, pilot, comparisons, oracle):
    power, games = simulated.followed(kind, pilot, comparisons, 60)
    assert power >= 0.75
    assert games < 2 * oracle


@pytest.mark.parametrize("comparisons", [1, 3])
@pytest.mark.parametrize(
    "pilot",
    [
        Pairs(bell(20, 3, 1), (2.5,) * 20),
        Pairs(bell(40, 0.9, 0.02), (0.85,) * 40, None, SHARE),
        Pairs((1, 0, 0, 1, 1) * 6, (0, 1, 0, 0, 1) * 6, None, SHARE, 1),
    ],
    ids=["normal", "near the ceiling", "yes or no"],
)
def test_the_pilots_own_size_is_advised_for_its_detectable(pilot, comparisons):
    found = corrected([(difference_of(pilot), pilot)] * comparisons)[0]
    assert needed(pilot, found.detectable, comparisons) == pytest.approx(len(pilot), rel=0.15)


def test_no_effect_takes_fewer_games_than_the_least_p_allows():
    pilot = Pairs(bell(20, 3, 1), (2.5,) * 20)
    assert [needed(pilot, 100, comparisons) for comparisons in (1, 15)] == [6, 10]


@pytest.mark.parametrize(
    "pilot",
    [
        Pairs((0.5,) * 10, (0.4,) * 10, None, SHARE),
        Pairs(bell(10, 0.5, 0.2), bell(10, 0.5, 0.2), None, SHARE),
        Pairs((1,) * 10, (1,) * 10, None, SHARE, 3),
        Pairs((1,) * 10, (1,) * 10, None, SHARE, 1),
        Pairs((0,) * 10, (0,) * 10, None, UNBOUNDED),
    ],
)
def test_a_pilot_that_never_varied_is_not_taken_at_its_word(pilot):
    assert 6 < needed(pilot, 0.1) < 170


def test_a_count_that_stayed_at_0_is_not_taken_for_yes_or_no():
    zeros = (0,) * 10
    assert needed(Pairs(zeros, zeros, yes_no_repeats=1), 30) == needed(Pairs(zeros, zeros), 30)


def test_its_commands_play_new_games_in_a_new_run(delib):
    delib(f"{PILOT} --budget-tokens 5 -o --repeats=2")
    plan = delib(f"{PLAN} 0.3 --format json").json
    assert (plan["calls"], plan["cost_usd"], plan["episodes"]) == (0, 0, 4 * plan["games"])
    assert plan["power"] >= 0.8
    assert plan["commands"][0] == (
        "delib run menu -m bot:silent -m bot:random --set rounds=1 "
        f"-s 6 -e {6 + plan['games']} --repeats 2 --name pilot-full"
    )
    assert follow(delib, plan)["against"]["metrics"]["score"]["pairs"] == plan["games"]
    lines = delib(f"{PLAN} 0.03").out.splitlines()
    assert len(lines) < 24
    assert max(map(len, lines)) < 80
    assert "--name pilot-full-2" in "".join(lines)


def test_a_small_dataset_is_generated_again_with_its_own_seed_and_sizes(delib):
    delib("data generate menu --name few --count 7 --seed 3 --dishes 8 --rounds 1")
    delib("run datasets/few.json -m bot:silent -m bot:random -e 6 --name pilot")
    plan = delib(f"{PLAN} 0.4 --format json").json
    assert plan["games_left"] == 1
    found = follow(delib, plan)
    assert (found["games"], found["condition"]["rounds"]) == (plan["games"], 1)
    first = [delib(f"data show {name} 0").out for name in ("few", found["dataset"])]
    assert first[0] == first[1]


def test_a_dataset_with_no_generator_is_copied_and_edited(delib):
    delib("run haggle -m bot:honest -m bot:random --set rounds=1 -e 6 --name pilot")
    plan = delib("plan pilot --against bot:random --effect 0.1 --format json").json
    games = 6 + plan["games"]
    assert f"then set games = {games} in the copy" in plan["notes"][-1]
    assert plan["commands"][0] == f"delib data new haggle haggle-{games}.toml"
    assert plan["commands"][1].startswith(f"delib run haggle-{games}.toml -m")


def test_the_repeats_of_one_game_are_drawn_anew(delib):
    delib("run dilemma -mbot:honest -mbot:random --set seed=4 --set rounds=2 --repeats=6 --name=p")
    plan = delib("plan p --against bot:honest --effect 0.4 --format json").json
    assert (plan["unit"], plan["games"]) == ("repeat", 1)
    found = follow(delib, plan)
    assert found["against"]["metrics"]["score"]["pairs"] == plan["repeats"]
    assert found["condition"]["seed"] == 5


def test_the_bill_is_the_pilots_in_proportion(delib, server):
    Path("config.toml").write_text(
        "[models.m]\nusd_per_million_tokens = {prompt = 1, completion = 4}"
    )
    delib("run menu -m m -m bot:silent --set rounds=1 -e 5 --name pilot")
    paid = delib("stats pilot --format json").json
    plan = delib(f"{PLAN} 0.2 --format json").json
    for figure in ("calls", "cost_usd"):
        spent = sum(arm[figure] for arm in paid)
        assert spent
        assert plan[figure] == pytest.approx(spent * plan["games"] / 5, rel=0.01)


def test_people_are_planned_in_groups_and_places(delib, lab):  # noqa: F811
    for partner in (SOFT, HARD):
        for score in bell(8, 0.5, 0.1):
            lab.group(partner, {0: score})
    compared = delib(f"stats study --against {SOFT} --format json").json
    (least,) = (a["against"]["metrics"]["score"]["detectable"] for a in compared if a["against"])
    plan = delib(f"plan study --against {SOFT} --effect {least} --format json").json
    assert (plan["games"], plan["groups"], plan["places"]) == (None, 8, 16)
    assert plan["commands"] == ["delib serve study.toml"]


def test_what_cannot_be_planned_is_refused_with_the_fix(delib):
    delib(PILOT)
    delib(PILOT.replace("-e 6 --name pilot", "-e 4 --name tiny"))
    delib("run dilemma -m bot:honest --set rounds=1,2 --repeats 5 --name same")
    for command, fix in {
        f"{PLAN} 0": "would matter to you",
        f"{PLAN} nan": "would matter to you",
        f"{PLAN} -0.9": "give --effect 0.9",
        f"{PLAN} 10": "0.1 is a tenth of the range",
        f"{PLAN} 1e-6": "larger --effect",
        f"{PLAN} 0.1 --metric scor": "Did you mean 'score'",
        "plan tiny --against bot:silent --effect 0.1": "a larger -e",
        "plan same --against rounds=1 --effect 0.1": "The rest are copies",
        "plan same --against bot:honest --effect 0.1": "Pilot both sides",
    }.items():
        refused = delib(command)
        assert (refused.status, fix in refused.err) == (2, True), refused.err
