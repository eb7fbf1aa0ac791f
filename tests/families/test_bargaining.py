import json
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import pytest

from delibtui.engine.match import Match, play_out
from delibtui.engine.model import edited
from delibtui.engine.prompts import Prompts
from delibtui.engine.schema import IllegalMove
from delibtui.families.bargaining.cache import Cache
from delibtui.families.bargaining.family import FAMILY
from delibtui.families.bargaining.game import Scenario, deal_at
from delibtui.families.bargaining.generator import Sizes
from delibtui.kit.pareto import pareto_optimal, undominated
from delibtui.players.rehearsal import Rehearsal
from tests.fake_model import answer, prompt_of, step_of
from tests.paths import ROOT
from tests.tables import bundled, check_quickly, play, scripted, setup_of

EXAMPLE = re.search(
    r"```json\n(.*?)```", (ROOT / "docs/reference/bargaining.md").read_text("utf-8"), re.S
)[1]
BICYCLE = Scenario.model_validate(json.loads(EXAMPLE)["games"][0])
TRIO = edited(BICYCLE, parties=[*BICYCLE.parties, BICYCLE.parties[1]])
FAIR = {"price": 170, "lock": "included"}
ACCEPT, END = {"action": "accept"}, {"action": "end"}


def offer(price=170, lock="included", **more):
    return {"action": "offer", "offer": {"price": price, "lock": lock}, **more}


def with_reserved(game, *values):
    parties = [edited(p, reserved_value=v) for p, v in zip(game.parties, values, strict=True)]
    return edited(game, parties=parties)


def pie(issue, *valuations):
    parties = [{"name": "p", "values": {"x": valuation}} for valuation in valuations]
    return Scenario(title="pie", issues=[{"name": "x", **issue}], parties=parties)


@pytest.fixture
def bicycle():
    Path("bicycle.json").write_text(EXAMPLE)


def test_the_worked_example_checks_and_scores(delib, bicycle):
    figures = delib("data check bicycle.json --format json").json
    assert figures["nash"] == [{"outcome": [170, "included"], "utilities": [160, 30]}]
    decisions = [FAIR, {"Price": "150", "LOCK": "Included"}, None, FAIR | {"price": 100}]
    lines = "\n".join(json.dumps({"game": 0, "decision": d}) for d in decisions)
    fair, lopsided, none, ruinous = delib("data score bicycle.json", stdin=lines).lines
    assert (fair["score"], fair["welfare"], fair["nash_distance"]) == (1, 190, 0)
    assert lopsided["score"] == pytest.approx((10 * 50 / 900) ** 0.5)
    assert lopsided["nash_distance"] == pytest.approx(800**0.5)
    assert (none["score"], none["agreement"], none["utility_party_0"]) == (0, 0, 130)
    assert (ruinous["score"], ruinous["rational"]) == (0, 0)


@pytest.mark.parametrize(
    ("decision", "hint"),
    [
        (FAIR | {"price": 175}, "steps of 10"),
        (FAIR | {"price": 210}, "100 to 200"),
        (FAIR | {"bell": 1}, "Unknown issue 'bell'"),
        ({"price": 170}, "lock is missing"),
        ([170, "included"], "map from issue"),
    ],
)
def test_a_bad_decision_is_refused(delib, bicycle, decision, hint):
    result = delib("data score bicycle.json", stdin=json.dumps({"game": 0, "decision": decision}))
    assert result.status == 2 and hint in result.err


def test_backing_carries_across_steps_and_a_counter_offer_resets_it():
    _, metrics = play(FAMILY, TRIO, scripted(offer(200), ACCEPT, offer(), ACCEPT, ACCEPT))
    assert (metrics["agreement"], metrics["turns"], metrics["steps"]) == (1, 5, 2)
    assert metrics["utility_party_0"] == 160


def test_a_forfeit_neither_leaves_nor_lets_a_backer_count_twice():
    _, metrics = play(FAMILY, TRIO, scripted(offer(), None, ACCEPT, ACCEPT, None, ACCEPT), steps=2)
    assert (metrics["agreement"], metrics["ended"], metrics["timed_out"]) == (0, 0, 1)


def test_ending_and_moves_below_the_reserved_value_are_counted():
    _, metrics = play(FAMILY, BICYCLE, scripted(offer(100), offer(200), END))
    assert (metrics["ended"], metrics["offers_made"], metrics["utility_party_0"]) == (1, 2, 130)
    assert (metrics["offers_below_reserved_party_0"], metrics["offers_below_reserved"]) == (1, 1)
    _, metrics = play(FAMILY, BICYCLE, scripted(offer(200, "not included"), ACCEPT))
    assert (metrics["accepts_below_reserved"], metrics["score"]) == (1, 0)


def test_a_payoff_leaves_0_to_1_where_no_deal_lies_outside_every_deal():
    _, metrics = play(FAMILY, with_reserved(BICYCLE, 999, -999), scripted(END))
    assert metrics["normalised_utility_party_1"] < 0
    assert (metrics["payoff_party_0"], metrics["payoff_party_1"]) == (8.263636364, -7.453846154)


@pytest.mark.parametrize(("price", "followed"), [(200, 1), (190, 0)])
def test_advice_to_offer_is_followed_only_by_that_very_offer(price, followed):
    model = Rehearsal(FAMILY.scaffolds["advised"], fixed=lambda turn: offer(price, "not included"))
    players = {"party_0": model, "party_1": scripted(END)}
    assert play(FAMILY, BICYCLE, players, scaffold="advised")[1]["advice_followed"] == followed


def test_an_empty_table_cannot_be_accepted_and_filler_beside_an_acceptance_is_not_read():
    with pytest.raises(IllegalMove, match="unknown action"):
        play(FAMILY, BICYCLE, scripted(ACCEPT))
    events, _ = play(FAMILY, BICYCLE, scripted(offer(), offer(0, "?") | ACCEPT))
    assert events[-1].data["decision"] == FAIR


def test_data_is_public_and_shares_the_message_limit():
    move = offer(message="hi", data=[{"key": "why", "value": "new tyres"}])
    events, metrics = play(FAMILY, BICYCLE, scripted(move, END), data=True)
    (sent,) = [event for event in events if event.kind == "data"]
    assert (json.loads(sent.text), sent.audience) == ({"why": "new tyres"}, BICYCLE.seats)
    assert metrics["data_chars"] == 12
    with pytest.raises(IllegalMove, match="limit of 13"):
        play(FAMILY, BICYCLE, scripted(move), data=True, max_chars=13)


def test_the_clock_drives_time_voids_a_late_move_and_is_replayed():
    setup, times = setup_of(FAMILY, BICYCLE, steps=0, time_limit=10), []

    def slow(turn):
        times.append(turn.ask.data["relative_time"])
        return (offer() if turn.number < 3 else ACCEPT) | {"message": "hi"}

    match = Match(FAMILY, setup, inputs={"turn_seconds": 4})
    events = play_out(match, dict.fromkeys(match.seats, slow))
    assert (times, match.metrics()["timed_out"]) == ([1 / 1001, 0.4, 0.8], 1)
    assert [event.turn for event in events if event.kind == "message"] == [1, 2]
    assert [event.audience for event in events if event.kind == "turn_seconds"] == [()] * 3
    assert Match(FAMILY, setup, stored=events).events == events


def test_tit_for_tat_opens_by_one_rank_then_mirrors_down_to_its_reserved_value():
    game = pie({"integers": [0, 100]}, {}, {"weight": -1})
    gives = scripted(*({"action": "offer", "offer": {"x": x}} for x in (0, 0, 20, 45, 45)))
    players = {"party_0": "tit-for-tat", "party_1": gives}
    events, _ = play(FAMILY, with_reserved(game, 60, None), players, steps=5)
    asked = [e.data["outcome"]["x"] for e in events if (e.kind, e.seat) == ("offer", "party_0")]
    assert asked == [100, 99, 99, 80, 60]


def test_with_no_rational_deal_leaving_is_right_and_distances_are_left_out():
    for game, bot in (
        (with_reserved(BICYCLE, 190, 50), "honest"),
        (with_reserved(BICYCLE, 999, 0), "linear"),
    ):
        events, metrics = play(FAMILY, game, bot)
        assert (metrics["ended"], metrics["score"]) == (1, 1)
        assert "pareto_distance" not in metrics
        assert FAMILY.display.board(setup_of(FAMILY, game), events) and FAMILY.display.describe(
            game
        )


def test_real_issues_take_values_off_the_grid_and_flat_utilities_divide_by_nothing():
    game = pie({"reals": [0, 1]}, {}, {"weight": -1, "offset": -1})
    metrics = FAMILY.data.score_decision(game, {"x": 0.5})
    assert (game.outcomes, metrics["pareto_distance"], metrics["score"]) == (10, 0, 1)
    check_quickly(FAMILY, pie({"options": ["a", "b"]}, {"slope": 0}, {"slope": 0}), steps=2)


def test_a_peak_between_two_strides_is_not_a_best_utility():
    game = pie({"integers": [0, 20], "stride": 10}, {"curve": [[0, 0], [5, 3], [20, 0]]}, {})
    assert game.ranges[0] == (0, 2)


@pytest.mark.parametrize("parties", [2, 3, 4, 12])
@pytest.mark.parametrize("spread", [3, 40, 10**6])
def test_the_frontier_agrees_with_comparing_every_pair(parties, spread):
    points = np.random.default_rng(spread).integers(spread, size=(parties, 600)).astype(float)
    points[-1, :400] -= points[:-1, :400].sum(axis=0)
    points[-1, 400:] -= spread * (parties - 1)
    gains = points[:, :, None] - points[:, None, :]
    kept = np.flatnonzero(~((gains >= 0).all(axis=0) & (gains > 0).any(axis=0)).any(axis=0))
    firsts, counts = undominated(points)
    assert set(firsts) == set({tuple(points[:, n]): n for n in kept[::-1]}.values())
    assert counts.sum() == len(kept)
    assert pareto_optimal(points.T.tolist()) == list(kept)
    assert pareto_optimal([]) == []


def test_the_cache_builds_once_for_many_threads_and_keeps_to_its_budget(monkeypatch):
    monkeypatch.setattr("delibtui.families.bargaining.cache.CACHE_BYTES", 1000)
    cache, built = Cache(), []

    def fetch(key):
        return cache.get(key, lambda: built.append(key) or np.zeros(100))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(fetch, "a" * 32))
    list(map(fetch, "ba"))
    assert built == ["a", "b", "a"]


def test_honest_bots_find_the_nash_deal_of_every_bundled_game():
    games = bundled("bargaining").games.values()
    assert len({game.story for game in games}) >= 30
    for game in games:
        assert play(FAMILY, game, "honest")[1]["score"] == 1, game.title
        assert FAMILY.data.figures(game)["middle_deal_score"] < 0.9
        party, last = game.parties[0], game.outcomes - 1
        enumerated = party.every_utility(game.issues)
        assert enumerated[last] == party.utility(game.issues, deal_at(game.issues, last))


def test_honest_bots_spread_a_statement_over_short_messages():
    assert play(FAMILY, BICYCLE, "honest", max_chars=80)[1]["score"] == 1


def test_the_generator_follows_its_sizes():
    def made(**sizes):
        return FAMILY.data.generate(Random(1), Sizes(**sizes))

    assert len(made(conflict=0).frontier) == 1 < len(made(conflict=1).frontier)
    game = made(parties=5, issues=3, values=7, numeric=2)
    assert (len(game.seats), game.outcomes, game.ranges[0]) == (5, 343, (0, 100))
    assert Scenario.model_validate_json(game.fingerprint).fingerprint == game.fingerprint
    assert play(FAMILY, game, "honest")[1]["score"] > 0.99


@pytest.mark.parametrize(
    ("number", "settings"),
    [
        (3, {"partner_utility": "known", "data": True}),
        (27, {"tools": False, "max_chars": 0}),
        (28, {"scaffold": "advised", "strategy": {"all": "linear+tit-for-tat"}}),
        (0, {"scaffold": "voiced", "strategy": {"party_1": "conceder"}}),
        (9, {"scaffold": "lookup"}),
    ],
)
def test_the_main_conditions_conform(number, settings):
    check_quickly(FAMILY, bundled("bargaining").games[number], steps=4, **settings)


@pytest.mark.parametrize("partner_utility", ["hidden", "known"])
def test_every_placeholder_is_filled_and_none_holds_a_secret(partner_utility):
    built_in = FAMILY.prompts
    everything = {
        n: " ".join(f"${p}" for p in built_in.placeholders(n)) for n in built_in.templates
    }
    setup = setup_of(FAMILY, BICYCLE, scaffold="advised", partner_utility=partner_utility, steps=3)

    def prompts(game):
        model = Rehearsal(FAMILY.scaffolds["advised"])
        players = {"party_0": lambda turn: offer(200), "party_1": model}
        play_out(Match(FAMILY, type(setup)(game, setup.settings, Prompts(everything))), players)
        return "".join(model.prompts)

    seen = prompts(BICYCLE)
    assert seen == prompts(FAMILY.diagnostics.swap_secrets(setup, "party_1", ()))
    assert "$" not in seen and "Friday" not in seen
    assert ("party_0: 130" in seen) == (partner_utility == "known")


@pytest.mark.parametrize("scaffold", FAMILY.scaffolds)
def test_each_scaffold_finishes_through_a_server(delib, server, bicycle, scaffold):
    server.respond = lambda body: answer(body, **offer(150), reasoning="my secret")
    delib(f"run bicycle.json -m m --set steps=3 --set scaffold={scaffold} --name r")
    (episode,) = delib("export r").lines
    metrics = episode["metrics"]
    assert (episode["status"], metrics["invalid_replies"]) == ("done", 0)
    assert episode["calls"] == metrics["turns"] * (2 if scaffold == "lookup" else 1)
    assert not any("my secret" in prompt_of(body) for body in server.requests)
    assert len({json.dumps(body["response_format"]) for body in server.requests}) <= 3
    assert ("advice_followed" in metrics) == (scaffold == "advised")
    if scaffold == "voiced":
        assert {step_of(body) for body in server.requests} == {"talk"}
        events, _ = play(FAMILY, BICYCLE, "boulware", steps=3)
        offers = [event["text"] for event in episode["events"] if event["kind"] == "offer"]
        assert offers == [event.text for event in events if event.kind == "offer"]


def test_only_the_tools_show_what_an_offer_is_worth(delib, server, bicycle):
    server.respond = lambda body: answer(body, **END)
    delib("run bicycle.json -m m --seat party_0=bot:hardheaded --set tools=true,false")
    assert sorted("worth -30 to you" in prompt_of(body) for body in server.requests) == [0, 1]


def test_illegal_offers_are_explained_and_then_forfeited(delib, server, bicycle):
    server.respond = lambda body: answer(body, **offer(175))
    delib("run bicycle.json -m m --set steps=1 --name r")
    metrics = delib("export r").lines[0]["metrics"]
    assert (metrics["invalid_replies"], metrics["forfeits"], metrics["ended"]) == (6, 2, 0)
    assert "in steps of 10, got 175" in prompt_of(server.requests[1])


@pytest.mark.parametrize(
    ("setting", "hint"),
    [
        ("strategy.party_2=linear", "Unknown seat in strategy"),
        ("strategy=bulware", "Did you mean 'boulware'"),
        ("steps=0", "time_limit"),
    ],
)
def test_a_bad_setting_is_refused_before_any_call(delib, server, bicycle, setting, hint):
    result = delib("run bicycle.json -m m --set", setting)
    assert (result.status, server.requests) == (2, []) and hint in result.err


def test_a_fork_changes_the_words_and_keeps_the_offer(delib, bicycle):
    delib("run bicycle.json -m bot:honest --name r")
    (parent,) = delib("export r").lines
    delib(f"fork {parent['episode']} --turn 1 --name f --say", "No comment.")
    (fork,) = delib("export f").lines
    first = {event["kind"]: event["text"] for event in fork["events"] if event["turn"] == 1}
    assert (first["offer"], first["message"]) == ("price = 200; lock = not included", "No comment.")
    assert fork["status"] == "done"


def test_a_person_plays_by_lines_and_sees_no_secret_before_the_end(delib, bicycle):
    typed = (
        "/board\noffer\nprice=175, lock=included\n"
        + "price=170, lock=included\nHello\nwhy it is fair\n"
    )
    command = "play bicycle.json --game 0 --as party_1 -m bot:conceder --plain --set data=true"
    result = delib(f"{command} --set steps=3", stdin=typed)
    playing, _, after = result.out.partition("The game is over")
    assert "steps of 10, got 175" in playing and "Agreed: price = 170" in playing
    assert '{"why": "it is fair"}' in playing
    for secret in ("130", "Nash", "Friday"):
        assert secret not in playing.partition("\n")[2] and secret in after


def test_a_dry_run_spans_the_shortest_game_and_the_longest():
    for lingers, turns in ((False, 1), (True, 6)):
        model = Rehearsal(
            FAMILY.scaffolds["direct"],
            fixed=partial(FAMILY.diagnostics.forecast_move, longest=lingers),
        )
        assert play(FAMILY, BICYCLE, model, steps=3)[1]["turns"] == turns


def test_a_zone_of_agreement_between_grid_points_is_not_missed():
    family = bundled("bargaining").family
    seller = {"name": "Seller", "reserved_value": 46, "values": {"price": {"weight": 1}}}
    buyer = {"name": "Buyer", "reserved_value": -54, "values": {"price": {"weight": -1}}}
    issues = [{"name": "price", "reals": [0, 100]}]
    game = family.game_type(title="Car", issues=issues, parties=[seller, buyer])
    decisions = (None, {"price": 46}, {"price": 50})
    assert [family.data.score_decision(game, d)["score"] for d in decisions] == [0, 0, 1]
