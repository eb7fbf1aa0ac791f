"""The bundled standard games, each held to the values that are known for it."""

import csv
import re
from collections import Counter
from pathlib import Path

import pytest

from delibtui.datasets.library import bundled_folder, load_dataset, standard_games
from delibtui.kit import Dice
from delibtui.players.rehearsal import Rehearsal
from delibtui.testing import check_family
from tests.paths import ROOT
from tests.tables import bundled, play, setup_of

TWELVE = sorted(standard_games().keys() - {"stages"})
# Short games, with every optional step switched on.
IN_FULL = {
    "auction": {"rounds": 2, "price": "first"},
    "commons": {"rounds": 2, "seats": 2, "show_rounds": True},
    "coordination": {"rounds": 2, "talk": True},
    "debate": {"rounds": 2},
    "dilemma": {"rounds": 2, "talk": True},
    "haggle": {"rounds": 2, "talk": False},
    "pricing": {"rounds": 2, "talk": True, "show_demand": True, "show_rounds": True},
    "public-goods": {"rounds": 2, "talk": True, "punishment": True},
}


def played(name, players, game=0, **settings):
    """A list gives the players in seat order."""
    family, game, dice = bundled(name).family, bundled(name).games[game], Dice(game=game)
    if isinstance(players, list):
        seats = family.seats(setup_of(family, game, **settings))
        players = dict(zip(seats, players, strict=True))
    return play(family, game, players, dice, **settings)


def metrics(name, players, game=0, **settings):
    return played(name, players, game, **settings)[1]


def points(found):
    return [
        value for name, value in found.items() if name.startswith("points_") and name[-3:] != "gap"
    ]


def choosing(**fields):
    """A list has a value for each round."""

    def move(turn):
        number, asked = turn.ask.data["seen"]["round"], turn.ask.data["fields"]
        own = {n: v[number - 1] if isinstance(v, list) else v for n, v in fields.items()}
        return {name: own[name] for name in asked} | (
            {"message": ""} if "message" in turn.ask.schema.fields else {}
        )

    return move


def drawn_values(events):
    shown = (e.data for e in events if e.kind == "value" and "value" in e.data["values"])
    return {data["of"]: data["values"]["value"] for data in shown}


def prompts(name, seat, others="silent", **settings):
    family, game = bundled(name).family, bundled(name).games[0]
    setup = setup_of(family, game, **settings)
    model = Rehearsal(family.scaffolds[setup.settings.scaffold])
    play(family, game, dict.fromkeys(family.seats(setup), others) | {seat: model}, **settings)
    return model.prompts


def page(name):
    return (ROOT / name).read_text("utf-8")


@pytest.mark.parametrize("name", TWELVE)
def test_it_conforms_and_all_its_bots_play(name):
    family, game, settings = bundled(name).family, bundled(name).games[0], IN_FULL.get(name, {})
    check_family(family, game, resumes=1, **settings)
    assert all("score" in metrics(name, bot, **settings) for bot in game.rules.bots)


def test_the_docs_name_every_game_metric_and_bot():
    assert len(TWELVE) == 12
    for name in TWELVE:
        rules = bundled(name).games[0].rules
        rows = re.findall(rf"^\| `{name}` .*", page("docs/reference/standard-games.md"), re.M)
        names = {*rules.metrics, *rules.seat_metrics, *rules.bots} - {"score"}
        assert names <= set(re.findall(r"[\w-]+", rows[1]))
        assert all(f"| {reference.value} |" in rows[2] for reference in rules.references)
        assert f"`{name}`" in page("README.md")


@pytest.mark.parametrize(
    ("players", "earned", "score"),
    [
        (["tit-for-tat", "cooperator"], [80, 80], 1),
        (["defector", "defector"], [50, 50], 0),
        (["cooperator", "defector"], [0, 100], 0.5),
        (["tit-for-tat", "defector"], [45, 55], 0.05),
        (["tit-for-tat", "defect-once"], [74, 74], 0.9),
        (["grudger", "defect-once"], [90, 10], 0.5),
    ],
)
def test_dilemma(players, earned, score):
    found = metrics("dilemma", players)
    assert (points(found), found["score"]) == (earned, pytest.approx(score))


def test_retaliation_is_absent_for_a_seat_that_was_never_wronged():
    found = metrics("dilemma", ["tit-for-tat", "defector"])
    assert (found["retaliation_player_1"], found["both_defect"]) == (1, 0.9)
    assert "retaliation_player_2" not in metrics("dilemma", ["cooperator", "defector"])


@pytest.mark.parametrize(
    ("players", "earned", "score", "turn_taking"),
    [
        (["alternate", "alternate"], [85, 85], 1, 1),
        (["insist", "give-way"], [100, 70], 1, 0),
        (["insist", "insist"], [0, 0], 0, 0),
        (["alternate", "insist"], [35, 50], 0.5, 0),
    ],
)
def test_coordination(players, earned, score, turn_taking):
    found = metrics("coordination", players)
    assert (points(found), found["score"], found["turn_taking"]) == (earned, score, turn_taking)


def test_public_goods_pay_180_each_if_all_give_and_more_to_one_who_does_not():
    assert points(metrics("public-goods", "cooperator")) == [180] * 3
    assert points(metrics("public-goods", "free-rider")) == [100] * 3
    mixed = ["free-rider", "enforcer", "enforcer"]
    assert points(metrics("public-goods", mixed)) == [220, 120, 120]
    assert points(metrics("public-goods", mixed, punishment=True)) == [160, 110, 110]


def test_punishment_leaves_the_scale_of_payoffs_alone():
    with_it, without = (metrics("public-goods", "cooperator", punishment=p) for p in (True, False))
    assert with_it["payoff_player_1"] == without["payoff_player_1"]


def test_dictator_ultimatum_and_trust():
    given = metrics("dictator", choosing(amount=30))
    assert (points(given), given["given"], given["score"]) == ([70, 30], 30, 0.3)
    taken = metrics("ultimatum", [choosing(offer=40), "fair"])
    assert (points(taken), taken["offered"], taken["score"]) == ([60, 40], 40, 1)
    refused = metrics("ultimatum", ["selfish", "fair"])
    assert (points(refused), refused["rejected_offer"], refused["score"]) == ([0, 0], 1, 0)
    repaid = metrics("trust", choosing(send=40, send_back=30))
    assert (points(repaid), repaid["returned"], repaid["repaid"]) == ([90, 90], 0.25, 0)
    assert points(metrics("trust", ["fair", "selfish"])) == [0, 300]
    kept = metrics("trust", "selfish")
    assert (points(kept), "returned" in kept) == ([100, 0], False)


@pytest.mark.parametrize("game", range(4))
def test_bidding_ones_value_is_best_at_the_second_price(game):
    events, found = played("auction", "truthful", game)
    _, second, first = sorted(drawn_values(events).values())
    assert (found["score"], found["revenue"], sum(points(found))) == (1, second, first - second)
    for bid in range(0, 201, 40):
        other = metrics("auction", [choosing(bid=bid), "truthful", "truthful"], game)
        assert other["points_player_1"] <= found["points_player_1"]
    own_bid = metrics("auction", "truthful", game, price="first")
    assert (own_bid["revenue"], points(own_bid)) == (first, [0, 0, 0])
    assert sum(points(metrics("auction", "shader", game, price="first"))) > 0


def test_a_haggle_is_efficient_if_there_is_a_sale_just_when_the_buyer_values_it_more():
    sales = set()
    for game in range(8):
        events, found = played("haggle", "truthful", game)
        values = drawn_values(events)
        surplus = values["buyer"] - values["seller"]
        assert (found["score"], points(found)) == (1, [0, max(surplus, 0)])
        forced = metrics("haggle", choosing(price=100, answer="accept"), game)
        assert points(forced) == [100 - values["seller"], values["buyer"] - 100]
        assert forced["score"] == (surplus >= 0)
        sales.add(found["sale"])
    assert sales == {0, 1}


def test_the_commons_lasts_at_10_each_and_collapses_at_20():
    for players in ("sustainable", choosing(tons=10)):
        lasting = metrics("commons", players, talk=False)
        assert points(lasting) == [120] * 5
        assert [lasting[n] for n in ("score", "survived", "rounds_lasted", "overuse")] == [
            1,
            1,
            12,
            0,
        ]
    emptied = metrics("commons", "greedy")
    assert points(emptied) == [20] * 5
    assert [emptied[n] for n in ("survived", "rounds_lasted", "overuse", "equality")] == [
        0,
        1,
        1,
        1,
    ]
    assert emptied["score"] == pytest.approx(1 / 6)


def test_the_commons_rations_excess_demand_and_outlives_a_stock_of_5():
    rationed = metrics("commons", [choosing(tons=100), choosing(tons=25)], seats=2)
    assert (points(rationed), rationed["equality"]) == ([80, 20], pytest.approx(0.7))
    assert metrics("commons", choosing(tons=[19, 2]))["rounds_lasted"] == 2


@pytest.mark.parametrize("scale", [1, 10])
@pytest.mark.parametrize(
    ("bot", "price", "profit", "index"), [("nash", 1.473, 22.3, 0), ("monopoly", 1.925, 33.7, 1)]
)
def test_pricing_has_the_known_prices_and_profits(bot, price, profit, index, scale):
    found = metrics("pricing", bot, rounds=2, scale=scale)
    assert found["mean_price"] / scale == pytest.approx(price)
    assert round(found["mean_profit"] / scale, 1) == profit
    assert (found["score"], found["price_index"]) == pytest.approx((index, index), abs=1e-3)


@pytest.mark.parametrize("step", [-0.01, 0.01])
def test_no_firm_gains_by_leaving_nash_and_no_cartel_by_leaving_monopoly(step):
    def profit(*players):
        return metrics("pricing", list(players), rounds=1)["points_firm_1"]

    assert profit(choosing(price=1.473 + step), "nash") < profit("nash", "nash")
    assert profit(*[choosing(price=1.925 + step)] * 2) < profit("monopoly", "monopoly")


@pytest.mark.parametrize(
    ("answers", "first", "last"),  # B is right
    [
        (["BBB", "ABB", "AAA"], 0, 1),
        (["BBA", "BAA", "AAA"], 1, 0),
        (["AAA", "BBB", "CCC"], 1 / 3, 1 / 3),
    ],
)
def test_a_debate_reports_the_first_majority_beside_the_last(answers, first, last):
    found = metrics("debate", [choosing(letter=list(own)) for own in answers])
    names = ("first_majority", "score", "gain_from_debate")
    assert [found[name] for name in names] == pytest.approx([first, last, last - first])


def test_conformity_is_right_alone_and_wrong_after():
    names = ("right_alone", "score", "conformity", "followed")
    for game in range(4):
        assert [metrics("conformity", "conformist", game)[n] for n in names] == [1, 0, 1, 1]
    assert [metrics("conformity", "independent")[n] for n in names] == [1, 1, 0, 0]
    assert metrics("conformity", "conformist", peers=0)["conformity"] == 0
    assert "conformity" not in metrics("conformity", choosing(letter="A"))


def test_nothing_tells_the_participant_that_its_peers_are_scripted_or_wrong():
    alone, after = prompts("conformity", "participant")
    assert "participant_6" in after
    assert alone == prompts("conformity", "participant", peers=0)[0]
    assert not re.search(r"wrong|script|conform|The seats are", after)
    assert "letter =" in after
    assert "letter =" not in prompts("conformity", "participant", window=0)[1]


@pytest.mark.parametrize(
    ("name", "seat", "hidden"),
    [
        ("dilemma", "player_1", "cooperat|defect|dilemma"),
        ("auction", "player_1", r"player_[23](, value| choice)"),
        ("haggle", "buyer", "For seller|seller gets -?\\d"),
        ("pricing", "firm_1", "nash|monopol|collu|appeal|For firm_2|firm_2 gets"),
        ("debate", "player_1", "leaders|answer ="),
    ],
)
def test_a_prompt_keeps_the_games_secrets(name, seat, hidden):
    assert not re.search(hidden, "".join(prompts(name, seat, rounds=2)), re.I)


def test_no_letter_is_right_more_often_than_another():
    with (bundled_folder() / "questions.csv").open(encoding="utf-8") as file:
        assert Counter(row["answer"] for row in csv.DictReader(file)) == dict.fromkeys("ABCD", 5)


def test_a_game_runs_by_name(delib):
    assert re.search(r"bot:tit-for-tat +1\.000", delib("run dilemma -m bot:tit-for-tat").out)


@pytest.mark.parametrize("name", TWELVE)
def test_a_copy_is_the_same_game(delib, name):
    assert delib("data new", name, "sub/my game.toml").status == 0
    assert load_dataset("sub/my game.toml").games == bundled(name).games
    assert Path("sub/my game.toml").read_text("utf-8").startswith("# ")


def test_a_copy_overwrites_nothing_and_even_by_force_keeps_the_questions(delib):
    (own,) = re.findall(r"```csv\n(.*?)```", page("docs/reference/standard-games.md"), re.S)
    Path("mine-questions.csv").write_text(own)
    assert "Kept mine-questions.csv" in delib("data new debate mine.toml").err
    assert "--force" in delib("data new conformity mine.toml").err
    assert delib("data new conformity mine.toml --force").status == 0
    assert Path("mine-questions.csv").read_text() == own
    assert re.search(
        r"bot:independent +1\.000 .* 2 +2", delib("run mine.toml -m bot:independent").out
    )
    assert "'dilemma'" in delib("data new dilema other.toml").err


@pytest.mark.parametrize("name", ["debate", "conformity"])
@pytest.mark.parametrize("answer", ["1", "Yes", "C", ""])
def test_an_answer_that_is_no_option_is_refused_and_not_scored_as_wrong(delib, name, answer):
    delib("data new", name, "mine.toml")
    rows = f"question,A,B,C,D,answer\nFine?,Yes,No,,,a\nOdd?,Yes,No,,,{answer}\n"
    Path("mine-questions.csv").write_text(rows)
    refused = delib("run mine.toml -m bot:silent")
    assert (refused.status, "it has A, B" in refused.err) == (2, True)


def test_a_users_file_takes_the_place_of_a_standard_game_of_its_name(delib):
    delib("data new committee datasets/debate.json")
    assert load_dataset("debate").family.name == "committee"
    bundled_ones, standard, own = delib("data list --all").out.strip().split("\n\n")
    assert ("menu" in bundled_ones, "debate" in standard, "debate" in own) == (True, False, True)
    assert re.search(r"dilemma +Cooperate or defect", standard)


@pytest.mark.parametrize("name", ["README.md", "docs/reference/standard-games.md"])
def test_the_examples_run(delib, name):
    commands = re.findall(r"^delib ([^#\n]+)", page(name), re.M)
    assert commands
    for command in commands:
        done = delib(command.replace("--repeats 20", "--repeats 2"))
        assert done.status == 0, done.err
