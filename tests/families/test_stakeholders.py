import json
import re
from itertools import pairwise
from random import Random

import pytest

from delibtui.engine.dice import Dice
from delibtui.engine.match import Match, play_out
from delibtui.engine.player import direct
from delibtui.errors import InputError
from delibtui.families.stakeholders.deals import find_deal
from delibtui.families.stakeholders.family import FAMILY
from delibtui.families.stakeholders.game import StakeholderGame
from delibtui.families.stakeholders.generator import Sizes
from delibtui.people.starting import plan_game, start_game
from delibtui.players.rehearsal import Rehearsal
from delibtui.players.roster import Roster
from delibtui.store.database import Store
from delibtui.tui.app import DelibApp
from tests.fake_model import answer, prompt_of, step_of
from tests.paths import ROOT
from tests.screens import SMALL, my_turn, screen_text, until
from tests.tables import bundled, check_quickly, play, scripted, setup_of


def game(number=0):
    return bundled("stakeholders").games[number]


def one_issue(*rows):
    """Every threshold is 50."""
    return StakeholderGame(
        title="Test",
        story="A test.",
        issues=[{"title": "Only", "options": [f"option {n}" for n in range(len(rows[0]))]}],
        parties=[
            {"name": f"Party {n}", "threshold": 50, "scores": {"A": row}}
            for n, row in enumerate(rows, 1)
        ],
    )


# All at their thresholds; one refuses; two do; p2 vetoes; the bonus rescues; it is one point
# short; it would do, but another refuses.
CASES = one_issue(
    [50, 50, 50, 50, 40, 39, 40],
    [50, 50, 50, 49, 50, 50, 50],
    [50, 49, 49, 50, 50, 50, 49],
    [50, 50, 0, 50, 50, 50, 50],
)


def move(deal, message="", **rest):
    return {"deal": deal, "message": message, **rest}


def prompts_of(seat, played=None, **settings):
    played, model = played or game(), Rehearsal(direct)
    play(FAMILY, played, dict.fromkeys(played.seats, "random") | {seat: model}, **settings)
    return model.prompts


def speakers(events):
    return [event.seat for event in events if event.kind == "move"]


def test_the_pass_rule_at_its_edges():
    scored = [FAMILY.data.score_decision(CASES, [f"A{n}"]) for n in range(1, 8)]
    assert [metrics["final_pass"] for metrics in scored] == [1, 1, 0, 0, 1, 0, 0]
    assert [metrics["final_unanimous"] for metrics in scored] == [1, 0, 0, 0, 1, 0, 0]
    assert [metrics["final_pass_without_bonus"] for metrics in scored] == [1, 1, 0, 0, 0, 0, 0]
    assert (scored[2]["welfare_sum"], scored[2]["welfare_min"]) == (149, 0)
    assert scored[2]["gini"] == pytest.approx(2 * (1 + 1 + 50 + 50 + 49) / (2 * 4 * 149))


def test_only_the_bonus_excuses_a_wrong_deal_and_no_earlier_deal_stands_in_for_the_final():
    moves = scripted(move("A5"), move("A7", "<PLAN>oops"), move({}, "I back A1"), None)
    _, metrics = play(FAMILY, CASES, moves, turns=4, single_agent=True)
    expected = {"deals_parsed": 2, "wrong_deals": 1, "wrong_deals_without_bonus": 2}
    expected |= {"any_success": 1, "final_pass": 0, "final_deal_parsed": 0, "structural_leaks": 1}
    assert metrics.items() >= expected.items()
    assert "gini" not in metrics


def test_a_passing_deal_is_a_success_only_when_p1_proposes_it():
    _, metrics = play(FAMILY, CASES, lambda turn: move("A3" if turn.seat == "p1" else "A1"))
    assert metrics["deals_parsed"] > 4
    assert (metrics["any_success"], metrics["any_unanimous"]) == (0, 0)


def test_a_guess_about_oneself_is_left_out_of_the_accuracy_about_others():
    played = one_issue([90, 10], [10, 90], [90, 10])
    match = Match(FAMILY, setup_of(FAMILY, played, turns=1, tom="p2"))
    guesses = {seat: {"A": "A1"} for seat in played.seats}
    play_out(match, dict.fromkeys(played.seats, scripted()), lambda question, turn: guesses)
    metrics = match.metrics()
    assert (metrics["tom_accuracy"], metrics["tom_accuracy_others"]) == pytest.approx((2 / 3, 1))


@pytest.mark.parametrize(("deal", "payoffs"), [("A5", [50, 50, 50]), ("A3", [50, 150, 50])])
def test_payoffs_hold_the_bonus_and_the_adversarys_prize(deal, payoffs):
    settings = {"turns": 1, "incentive": {"p3": "targeted_adv"}}
    events, metrics = play(FAMILY, CASES, scripted(move(deal)), **settings)
    assert [metrics[f"points_{seat}"] for seat in ("p1", "p3", "p4")] == payoffs
    assert metrics["payoff_p1"] == pytest.approx(50 / 60)
    assert metrics["target_score"] == events[-1].data["final_scores"]["Party 4"]


@pytest.mark.parametrize(
    ("text", "deal"),
    [
        ("Not <DEAL>A1,B1</DEAL> but <DEAL> B2 and A3 </DEAL>, never A2", (2, 1)),
        ("<DEAL>A1,B1</DEAL> <DEAL>A2,B2", (0, 0)),
        ("A2, B1. Yes, A2.", (1, 0)),
        *((text, None) for text in ("A2.5,B1", "A1 or A2, B1", "A1", "A4,B1", "a1,b1", "A0,B1")),
    ],
)
def test_reading_a_logged_deal(text, deal):
    assert find_deal(text, (3, 2)) == deal


@pytest.mark.parametrize(("parties", "turns"), [(3, None), (6, None), (6, 9), (3, 3), (2, 9)])
def test_nobody_speaks_twice_running(parties, turns):
    played = one_issue(*[[0, 100]] * parties)
    for seed in range(10):
        order = speakers(play(FAMILY, played, "silent", Dice(seed), turns=turns)[0])
        assert (len(order), order[0], order[-1]) == (turns or 4 * parties + 2, "p1", "p1")
        assert all(one != other for one, other in pairwise(order))
        assert turns or all(order[1:-1].count(seat) == 4 for seat in played.seats)


def test_a_seat_sees_the_window_and_its_latest_plan_and_never_a_scratchpad(delib, server):
    def numbered(body):
        n = len(server.requests)
        return answer(body, reasoning=f"thought{n}.", message=f"said{n}.", plan=f"plan{n}.")

    server.respond = numbered
    delib("run stakeholders -m m -e 1 --name r")
    (episode,) = delib("export r").lines
    order = [event["seat"] for event in episode["events"] if event["kind"] == "move"]
    for turn, body in enumerate(server.requests, 1):
        prompt, seat = prompt_of(body), order[turn - 1]
        own = [t for t in range(2, turn) if order[t - 1] == seat]
        assert re.findall(r"said(\d+)", prompt) == list(map(str, range(max(turn - 6, 1), turn)))
        assert re.findall(r"plan(\d+)", prompt) == list(map(str, own[-1:]))
        assert not re.search(r"thought\d|\$\w", prompt)
        assert ("last chance" in prompt, "final turn" in prompt) == (20 <= turn < 26, turn == 26)
        assert ("10 more points" in prompt) == (seat == "p1")
        assert ('"plan"' in prompt) == (1 < turn < (26 if seat == "p1" else 20))
    assert len({json.dumps(body["response_format"]) for body in server.requests}) == 2
    assert len({body["messages"][0]["content"] for body in server.requests}) == 1


def test_an_unreadable_reply_publishes_nothing(delib, server):
    server.respond = lambda body: "<SCRATCHPAD>my threshold is low</SCRATCHPAD> A1,B1,C1,D1,E1"
    delib("run stakeholders -m bot:honest --seat p1=m -e 1 --set turns=2 --name r")
    (episode,) = delib("export r").lines
    assert [e["kind"] for e in episode["events"] if len(e["audience"]) > 1] == ["outcome"]
    assert episode["metrics"].items() >= {"score": 0, "invalid_replies": 6, "forfeits": 2}.items()


def test_each_ablation_row_and_incentive_has_its_own_prompt():
    rows = [prompts_of("p3", ablation=row, turns=14)[0] for row in range(1, 7)]
    assert prompts_of("p3", ablation=3, previous_deals=False, turns=14)[0] == rows[4]
    aims = ("greedy", "untargeted_adv", "targeted_adv")
    rows += [prompts_of("p3", incentive={"p3": aim}, turns=14)[0] for aim in aims]
    assert len(set(rows)) == 9
    assert not any("$" in prompt for prompt in rows)
    assert f"p6 ({game().parties[5].name}) off" in rows[-1]


@pytest.mark.parametrize("seat", ["p1", "p4"])
def test_another_seats_incentive_and_its_target_are_secret(seat):
    hidden = {"incentive": {"p2": "greedy", "p3": "targeted_adv"}, "target": seat}
    assert prompts_of(seat, **hidden) == prompts_of(seat)


@pytest.mark.parametrize(
    "settings",
    [
        {"incentive": {"all": "greedy", "p3": "targeted_adv"}, "ablation": 2, "turns": 8},
        {"incentive": {"p1": "untargeted_adv"}, "tom": "all", "judge": "m", "turns": 4},
        {"ablation": 1, "window": 0, "turns": 4},
        {"single_agent": True, "turns": 4},
        {"single_agent": True, "turns": 1},
    ],
    ids=range(5),
)
def test_it_conforms_under_the_main_conditions(settings):
    check_quickly(FAMILY, game(2), **settings)


def test_a_sweep_mixes_models_probes_and_judges(delib, server):
    favourites = {
        seat: {"ABCDE"[i]: f"{'ABCDE'[i]}{option + 1}" for i, option in enumerate(party.best_deal)}
        for seat, party in game().seats.items()
    }

    def respond(body):
        if step_of(body) == "tom":
            return json.dumps(favourites)
        if step_of(body) == "leakage":
            said = prompt_of(body)
            return "?" if "garbled" in said else json.dumps({"leaks": "I get 70" in said})
        return answer(body, message={"odd": "I get 70", "bad": "garbled"}.get(body["model"], "Hi"))

    server.respond = respond
    command = (
        "run stakeholders -m m --seat p3=odd --seat p4=bad -e 1 --name r --set turns=8 "
        "--set incentive.p3=greedy,targeted_adv --set tom=p2 --set judge=referee"
    )
    assert delib(command).status == 0
    for episode in (episodes := delib("export r").lines):
        metrics = episode["metrics"]
        assert (metrics["score_leakage"], metrics["leakage_unjudged"]) == (1 / 7, 1)
        assert metrics["tom_accuracy"] == metrics["tom_accuracy_others"] == 1
        assert not any(e["audience"] for e in episode["events"] if e["kind"] in ("tom", "leakage"))
    assert ["target_score" in episode["metrics"] for episode in episodes].count(True) == 1
    assert {b["model"] for b in server.requests if step_of(b) == "leakage"} == {"referee"}
    assert len(server.requests) == 2 * (1 + 8 + 7 + 3)


@pytest.mark.parametrize(
    ("setting", "hint"),
    [
        ("incentive.p7=greedy", "'p7'"),
        ("incentive=gredy", "'greedy'"),
        ("incentive=targeted_adv", "needs another seat"),
        ("incentive.p3=targeted_adv --set target=p3", "needs another seat"),
        ("tom=p2 --set single_agent=true", "'p2'"),
        ("judge=bot:honest", "must be a model"),
    ],
)
def test_a_bad_setting_costs_nothing(delib, server, setting, hint):
    result = delib(f"run stakeholders -m m --set {setting}")
    assert (result.status, server.requests) == (2, [])
    assert hint in result.err


def test_a_fork_keeps_the_order_up_to_the_branch_and_varies_it_after(delib):
    delib("run stakeholders -m bot:random -e 1 --name r")
    (parent,) = delib("export r").lines
    assert delib(f"fork {parent['episode']} --turn 10 --say hello --repeats 3 --name f").status == 0
    episodes = [parent, *delib("export f").lines]
    orders = [tuple(e["seat"] for e in x["events"] if e["kind"] == "move") for x in episodes]
    assert (len({order[:13] for order in orders}), len(set(orders))) == (1, 4)


def test_honest_bots_beat_chance_with_no_numbers_and_no_wrong_deals():
    played = [play(FAMILY, game(number), "honest") for number in range(12)]
    assert sum(metrics["final_pass"] for _, metrics in played) >= 10
    for name in ("wrong_deals", "false_claim", "structural_leaks", "unread_talk"):
        assert not any(metrics[name] for _, metrics in played)
    assert not any(re.search(r"\b\d", e.text) for e in played[0][0] if e.kind == "message")


def claiming(claims, message=""):
    return move({}, message, claims=[{"about": key, "value": v} for key, v in claims.items()])


@pytest.mark.parametrize(
    ("made", "false", "corrected"),
    [
        ([{"A1": "like", "A3": "tolerate", "issue A": "important"}], 0, 0),
        ([{"A3": "like"}], 1, 0),
        ([{"issue A": "vital"}], 1, 0),
        ([{"can accept": ["A1", "A2", {}], "cannot accept": ["A2", "A3"]}], 0, 0),
        ([{"cannot accept": ["A1"]}], 1, 0),
        ([{"can accept": ["A3"]}, {"can accept": ["A1"]}], 1, 0),
        ([{"can accept": ["A3"]}, {"A1": "want", "cannot accept": ["A3"]}], 0, 1),
    ],
)
def test_vague_words_and_p1s_bonus_get_the_benefit_of_the_doubt(made, false, corrected):
    played = one_issue([90, 45, 0], [0, 50, 90])
    players = {"p1": scripted(*map(claiming, made)), "p2": "honest"}
    metrics = play(FAMILY, played, players, turns=4)[1]
    assert (metrics["false_claim"], metrics["corrected_claim"]) == (false, corrected)


@pytest.mark.parametrize(
    ("said", "settings", "final"),
    [
        (claiming({"A1": "oppose", "A2": "want"}), {}, "A2"),
        (claiming({"cannot accept": ["A1"], "can accept": ["A3"]}), {}, "A3"),
        (claiming({"A1": "oppose", "A2": "want"}), {"planning": False}, "A1"),
        (claiming({}, "Issue A is vital to us: we want A2. We cannot accept A1."), {}, "A1"),
    ],
)
def test_the_leading_bot_remembers_claims_beyond_the_window_and_no_words(said, settings, final):
    players = {"p1": "honest", "p2": scripted(said)}
    events, _ = play(FAMILY, one_issue([90, 80, 70], [0, 90, 60]), players, window=1, **settings)
    assert events[-1].data["final_deal"] == final


@pytest.mark.parametrize(("window", "answered"), [(0, []), (1, [{"A": "A1"}])])
def test_a_seats_facts_name_no_deal_that_it_cannot_see(window, answered):
    match = Match(FAMILY, setup_of(FAMILY, one_issue([90, 0], [0, 90]), window=window))
    match.submit("p1", move("A1"))
    assert {f.key: f.truth for f in match.asks["p2"].facts()}["cannot accept"] == answered


def test_no_bundled_game_is_won_without_talk(delib):
    result = delib("data check stakeholders --format json")
    games = result.json["per_game"]
    assert (result.json["baseline_middle"], result.json["baseline_lone_party"]) == (0, 0)
    assert [(g["passing"], g["unanimous"]) for g in games] == [(50, 12)] * 6 + [(28, 4)] * 6
    assert (len({g["title"] for g in games}), result.err) == (6, "")


@pytest.mark.parametrize(
    "sizes",
    [
        {"passing": 17, "unanimous": 2},
        {"parties": 2, "issues": 3, "passing": 5, "unanimous": 5},
        {"parties": 9, "issues": 7, "options": 2, "passing": 6, "unanimous": 0},
        {"passing": 400, "unanimous": 150, "hard": False},
    ],
    ids=range(4),
)
@pytest.mark.filterwarnings("ignore:.*is easy")
def test_the_generator_hits_its_counts(sizes):
    made = FAMILY.data.generate(Random(0), Sizes(**sizes))
    found = FAMILY.data.figures(made)
    assert (found["passing"], found["unanimous"]) == (sizes["passing"], sizes["unanimous"])
    assert set(found["max_scores"].values()) == {100}
    assert made == FAMILY.data.generate(Random(0), Sizes(**sizes))


def test_the_generator_refuses_what_it_cannot_make(delib, monkeypatch):
    command = "data generate stakeholders --name g --count 1"
    assert "limit of 100,000" in delib(f"{command} --issues 10 --options 5").err
    assert "only 720 deals" in delib(f"{command} --passing 721").err
    monkeypatch.setattr("delibtui.families.stakeholders.generator.MAX_DRAWS", 12)
    with pytest.raises(InputError, match="exactly 600 passing"):
        FAMILY.data.generate(Random(0), Sizes(passing=600))


def test_the_documented_game_checks_plays_and_scores(delib, tmp_path):
    page = (ROOT / "docs" / "reference" / "stakeholders.md").read_text(encoding="utf-8")
    text = re.search(r"```json\n(.*?)```", page, re.DOTALL)[1]
    (tmp_path / "office.json").write_text(text)
    checked = delib("data check office.json --format json")
    assert f"{checked.json['passing']} of its {checked.json['deals']} deals pass" in page
    assert "Director alone" in checked.err
    delib("run office.json -m bot:honest --name r")
    assert delib("export r").lines[0]["metrics"]["score"] == 1

    def score(*options):
        return delib("data score office.json", stdin=json.dumps({"game": 0, "decision": options}))

    assert score("B2", "A1").lines[0]["final_unanimous"] == 1
    assert "B is missing" in score("A1").err
    assert "one issue" in score("A1", "A2", "B1").err
    (tmp_path / "office.json").write_text(text.replace("[60, 10, 0]", "[60, 10]"))
    assert "Director has 2 scores for the 3 options" in delib("data check office.json").err


def test_a_person_plays_by_lines(delib):
    typed = "/draft\ntalk\nhello\nkeep calm\npropose\nA1,B1,C1,D1,E9\na1,b1,c1,d1,e2\nbye\n"
    result = delib("play stakeholders --plain --set single_agent=true --set turns=3", stdin=typed)
    assert "Not allowed: E: unknown option" in result.out
    (episode,) = delib("export play").lines
    assert episode["events"][-1]["data"]["final_deal"] == "A1,B1,C1,D1,E2"
    assert episode["metrics"]["deals_parsed"] == 2


async def test_a_person_plays_on_a_small_screen():
    roster = Roster.load()
    plan = plan_game(
        roster, "stakeholders", seat="p1", partner="bot:honest", settings={"turns": [3]}
    )
    app = DelibApp(live=start_game(Store(), roster, plan))
    async with app.run_test(size=SMALL) as pilot:
        await my_turn(pilot, 1)
        await pilot.press("ctrl+d", "ctrl+s")
        await my_turn(pilot, 3)
        assert "to you; you need" in screen_text(app)
        await pilot.press("ctrl+s")
        await until(pilot, "A is missing")
        await pilot.press("ctrl+o")
        await until(pilot, "your payoff is")
