"""Against the real library. These skip without the `negmas` extra."""

import json
import os
import random
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import pytest

import delibtui
from delibtui import InputError, InputWarning
from delibtui.datasets.library import load_dataset
from delibtui.engine.dice import Dice
from delibtui.engine.match import Match, play_out
from delibtui.engine.setup import Setup
from delibtui.families.bargaining.rules import offers_in
from tests.fake_model import prompt_of
from tests.paths import ROOT
from tests.server import Reply

negmas = pytest.importorskip("negmas")

from negmas import make_issue, sao  # noqa: E402
from negmas.preferences import LinearAdditiveUtilityFunction, MappingUtilityFunction  # noqa: E402

from delibtui.adapters import negmas_domain  # noqa: E402
from delibtui.adapters.negmas import Negotiator  # noqa: E402
from delibtui.adapters.negmas_seat import Seated  # noqa: E402

FLAT, HOUSE_SHARE = 0, 27  # bundled games with two and three parties
OWN = """
import random
import numpy as np
from negmas import ResponseType, sao

class Moody(sao.SAOCallNegotiator):
    "It remembers draws from both global generators, and reports all that it is told."
    def __init__(self):
        super().__init__()
        self.mood, self.heard = random.random(), []
    def on_partner_proposal(self, state, partner_id, offer):
        self.heard.append((state.step, partner_id))
    def __call__(self, state):
        self.mood = (self.mood + random.random() + np.random.rand()) % 1
        others = [n.ufun for n in self.nmi._mechanism.negotiators if n is not self]
        said = (self.mood, self.heard, state.current_data, others, bool(self.opponent_ufun))
        text = repr((*said, state.time, len(self.nmi.history)))
        return sao.SAOResponse(ResponseType.REJECT_OFFER, self.nmi.random_outcome(), {"text": text})
"""


@pytest.fixture
def own(monkeypatch):
    Path("mine.py").write_text(OWN)
    monkeypatch.setattr(sys, "path", [*sys.path, str(Path.cwd())])
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    return "mine.Moody"


def match_of(game=FLAT, seed=0, stored=(), **settings):
    dataset = load_dataset("bargaining")
    family = dataset.family
    setup = Setup(dataset.games[game], family.settings_type(**settings), family.prompts)
    return Match(family, setup, Dice(seed), stored, {"turn_seconds": 2.5})


def played(match, *classes):
    seats = match.setup.game.seats
    return play_out(match, {s: seated(match, c) for s, c in zip(seats, classes, strict=True)})


def seated(match, path):
    module = path.rpartition(".")[0]
    return Seated(match.family, path, import_module(module) if module else None)


def said_by(seat, events):
    return [eval(e.text) for e in events if (e.kind, e.seat) == ("message", seat)]


@pytest.mark.parametrize(
    ("game", "classes"),
    [
        (FLAT, ("BoulwareTBNegotiator", "NaiveTitForTatNegotiator")),
        (FLAT, ("MiCRONegotiator", "ConcederTBNegotiator")),
        (HOUSE_SHARE, ("LinearTBNegotiator", "ConcederTBNegotiator", "BoulwareTBNegotiator")),
    ],
)
def test_seated_negotiators_play_as_in_their_own_mechanism(game, classes):
    match = match_of(game, steps=10)
    events, scenario = played(match, *classes), match.setup.game
    space = negmas_domain.outcome_space(scenario.issues)
    mechanism = sao.SAOMechanism(outcome_space=space, n_steps=10)
    for name, party in zip(classes, scenario.parties, strict=True):
        ufun = negmas_domain.utility_function(scenario.issues, party, space)
        mechanism.add(getattr(sao, name)(), ufun=ufun)
    agreement = mechanism.run().agreement
    assert [tuple(offer.deal.values()) for offer in offers_in(events)] == mechanism.offers
    deal = events[-1].data["decision"]
    assert (deal and tuple(deal.values())) == agreement


def test_a_utility_crosses_over_and_back_unchanged_but_for_its_scale():
    for scenario in list(load_dataset("bargaining").games.values())[:4]:
        party, (worst, best) = scenario.parties[0], scenario.ranges[0]
        space = negmas_domain.outcome_space(scenario.issues)
        ufun = negmas_domain.utility_function(scenario.issues, party, space)
        domain = negmas_domain.read_domain(space, ufun)
        back = domain.party("back", ufun)
        assert back.reserved_value == pytest.approx((party.reserved_value - worst) / (best - worst))
        for outcome in space.sample(20):
            deal = domain.deal(outcome)
            scaled = (party.utility(scenario.issues, deal) - worst) / (best - worst)
            assert back.utility(domain.issues, deal) == pytest.approx(scaled, abs=1e-8)


def test_it_hears_the_talk_and_holds_no_other_utility_unless_it_is_known(own):
    first, second = said_by("party_1", events := played(match_of(steps=2), own, own))
    assert second[1] == [(0, "party_0"), (1, "party_0")]
    assert eval(first[2]["text"]) == said_by("party_0", events)[0]
    assert first[3:] == ([None], False, 0, 0)
    assert said_by("party_0", played(match_of(steps=1, partner_utility="known"), own, own))[0][4]


def test_threads_do_not_disturb_its_draws_nor_it_the_programs(own):
    def game(seed):
        return played(match_of(seed=seed, steps=3, max_chars=90), own, own)

    random.seed(1)
    state, alone = random.getstate(), [game(seed) for seed in range(6)]
    assert random.getstate() == state
    assert len({repr(events) for events in alone}) == 6
    interval_s = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(game, range(6))) == alone
    finally:
        sys.setswitchinterval(interval_s)


@pytest.mark.parametrize("limits", [{"steps": 3}, {"steps": 3, "time_limit": 60}])
def test_a_resume_at_any_event_gives_the_same_game(own, limits):
    whole = played(match_of(**limits), own, "RandomNegotiator")
    assert len(moods := said_by("party_0", whole)) == 3
    assert moods[2][5] == (10 if "time_limit" in limits else 0)
    for kept in range(len(whole)):
        assert played(match_of(stored=whole[:kept], **limits), own, "RandomNegotiator") == whole


def test_ties_fall_the_same_way_in_every_process():
    def offers(hash_seed):
        command = f"run bargaining -m negmas:TopFractionNegotiator -e 1 --db {hash_seed}.db"
        env = os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": str(ROOT)}
        subprocess.run([sys.executable, "-m", "delibtui", *command.split()], env=env, check=True)
        return delibtui.load(db=f"{hash_seed}.db")[0]["events"]

    assert offers("1") == offers("2")


def test_a_fork_keeps_its_memory_and_needs_leave_to_import_its_module(delib, own):
    assert delib(f"run bargaining -m negmas:{own} -e 1 --set steps=3 --name r").status == 0
    (parent,) = delib("export r").lines
    refused = delib(f"fork {parent['episode']} --turn 4")
    assert (refused.status, "--code mine" in refused.err) == (2, True)
    assert delib(f"fork {parent['episode']} --turn 4 --code mine --name f").status == 0
    (fork,) = delib("export f").lines
    last = [eval(e["text"]) for e in fork["events"] if e["kind"] == "message"][-1]
    assert last[1] == [(step, "party_0") for step in range(3)]

    Path("mine.py").write_text(OWN.replace("% 1", "% 2") + "\n")
    edited = delib(f"run bargaining -m negmas:{own} -e 2 --set steps=3 --name r")
    assert (edited.status, "cannot go on" in edited.err) == (2, True)


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("bargaining -m negmas:BoulwareTB", "Did you mean 'BoulwareTBNegotiator'"),
        ("bargaining -m negmas:SAOMechanism", "is not a negotiator"),
        ("bargaining -m negmas:SAOMetaNegotiator", "without arguments"),
        ("bargaining -m negmas:Atlas3", "runs in Java"),
        ("bargaining -m negmas:absent.Agent", "Cannot import absent"),
        ("bargaining -m negmas:mine.py:Agent", "negmas:MODULE.CLASS"),
        ("menu -m negmas:BoulwareTBNegotiator", "bargaining only"),
    ],
)
def test_what_cannot_be_seated_is_refused_before_play(delib, command, complaint):
    refused = delib(f"run {command} -e 1")
    assert (refused.status, complaint in " ".join(refused.err.split())) == (2, True), refused.err


def market(**options):
    issues = [make_issue((1, 10), "price"), make_issue((1, 5), "quantity")]
    mechanism = sao.SAOMechanism(issues=issues, **{"n_steps": 4} | options)

    def ufun(price, reserved):
        values = {"price": price, "quantity": lambda quantity: 2 * quantity}
        return LinearAdditiveUtilityFunction(values, issues=issues, reserved_value=reserved)

    return mechanism, ufun(lambda price: 10 - price, 6.125), ufun(lambda price: price, 7.375)


def offer(price, quantity, message=""):
    deal = {"price": price, "quantity": quantity}
    return json.dumps({"action": "offer", "offer": deal, "message": message})


ACCEPT = json.dumps({"action": "accept"})


def replying(server, *replies):
    """Returns the prompts, as they come."""
    prompts, left = [], list(replies)

    def respond(body):
        prompts.append(prompt_of(body))
        return left.pop(0)

    server.respond = respond
    return prompts


class Scripted(sao.SAOCallNegotiator):
    def __init__(self, *responses, **options):
        super().__init__(**options)
        self.responses = list(responses)

    def __call__(self, state, dest=None):
        kind, *rest = self.responses.pop(0)
        return sao.SAOResponse(sao.ResponseType[kind], *rest)


def test_a_buyer_and_a_seller_agree_with_retries_and_a_record_of_calls(server, delib):
    replies = offer(2, 5, "Two each?"), offer(99, 1), offer(6, 5, "Six."), ACCEPT
    prompts = replying(server, *replies)
    mechanism, buying, selling = market()
    buyer = Negotiator("big", ufun=buying, name="buyer", background="You run a cafe.")
    seller = Negotiator("small", name="seller", story="Sacks of coffee.")
    mechanism.add(buyer)
    mechanism.add(seller, ufun=selling)
    assert mechanism.run().agreement == (6, 5)
    assert ("6.125" in prompts[0], "7.375" in prompts[0], "cafe" in prompts[0]) == (1, 0, 1)
    assert ("6.125" in prompts[1], "7.375" in prompts[1], "cafe" in prompts[1]) == (0, 1, 0)
    assert "Two each?" in prompts[1]
    assert "That reply cannot be used" in prompts[2]
    episodes = {episode["episode"]: episode for episode in delib("export negmas").lines}
    for side, invalid in ((buyer, 0), (seller, 1)):
        metrics = episodes[side.episode]["metrics"]
        assert (metrics["utility_party_0"], metrics["utility_party_1"]) == (14, 16)
        assert metrics["invalid_replies"] == invalid
    assert "99" in delib(f"show {seller.episode} --calls").out
    assert delib("stats negmas").status == 0


@pytest.mark.parametrize("place", [0, 1])
def test_against_a_classical_negotiator_the_record_matches_the_mechanism(place):
    for repeat in range(2):
        mechanism, *ufuns = market(n_steps=8)
        sitters = [sao.BoulwareTBNegotiator(), sao.BoulwareTBNegotiator()]
        sitters[place] = Negotiator("bot:conceder")
        for sitter, ufun in zip(sitters, ufuns, strict=True):
            mechanism.add(sitter, ufun=ufun)
        agreement = mechanism.run().agreement
        episode = delibtui.load("negmas")[repeat]
        offers = [e["data"]["outcome"] for e in episode["events"] if e["kind"] == "offer"]
        assert [tuple(deal.values()) for deal in offers] == mechanism.offers
        assert (episode["repeat"], episode["metrics"]["agreement"]) == (repeat, 1)
        assert episode["metrics"]["utility_party_1"] == ufuns[1](agreement)


@pytest.mark.parametrize(
    ("theirs", "ours", "ending"),
    [
        ([("END_NEGOTIATION",)], [], "ended"),
        ([("REJECT_OFFER", (9, 1)), ("LEAVE",)], [offer(1, 1)], "ended"),
        ([("NO_RESPONSE",), ("NO_RESPONSE",)], [offer(1, 1), offer(1, 1)], "timed_out"),
        ([("REJECT_OFFER", (9, 1))] * 2, ["?", "?", "?", ACCEPT], "agreement"),
        ([("REJECT_OFFER", (9, 1))], ['{"action": "end"}'], "ended"),
    ],
)
def test_every_ending_is_recorded_as_it_happened(server, theirs, ours, ending):
    replying(server, *ours)
    mechanism, buying, selling = market(n_steps=2)
    mechanism.add(Scripted(*theirs), ufun=selling)
    mechanism.add(Negotiator("big", ufun=buying))
    mechanism.run()
    (episode,) = delibtui.load()
    assert (episode["status"], episode["metrics"][ending]) == ("done", 1)


def test_an_offer_that_was_taken_back_cannot_be_accepted(server):
    prompts = replying(server, offer(1, 1), ACCEPT, offer(2, 2))
    mechanism, buying, selling = market()
    mechanism.add(Negotiator("big", ufun=buying))
    theirs = ("REJECT_OFFER", None, {"text": "Be serious."}), ("ACCEPT_OFFER",)
    mechanism.add(Scripted(*theirs), ufun=selling)
    assert mechanism.run().agreement == (2, 2)
    assert "Be serious." in prompts[1]
    assert "no offer is on the table" in prompts[2]


def test_claims_cross_the_mechanism_as_data_and_as_text():
    mechanism, buying, selling = market()
    mechanism.add(Negotiator("bot:honest", ufun=buying))
    mechanism.add(Negotiator("bot:honest", ufun=selling))
    mechanism.run()
    assert mechanism.history[0].new_data[0][1]["text"].startswith("With no deal I get 6.125; ")
    for episode in delibtui.load():
        assert [episode["metrics"][name] for name in ("score", "false_claim", "steps")] == [1, 0, 2]


def test_a_profit_that_multiplies_issues_is_listed_deal_by_deal(server):
    prompts = replying(server, '{"action": "offer", "offer": {"deal": "price 4, quantity 5"}}')
    mechanism, _, selling = market()
    profit = MappingUtilityFunction(lambda o: (8 - o[0]) * o[1], issues=mechanism.issues)
    mechanism.add(Negotiator("big", ufun=profit))
    mechanism.add(Scripted(("ACCEPT_OFFER",)), ufun=selling)
    assert mechanism.run().agreement == (4, 5)
    assert "price 4, quantity 5 gives 20" in prompts[0]
    assert delibtui.load()[0]["metrics"]["utility_party_1"] == 14


def test_without_the_other_utility_the_calls_are_kept_and_nothing_is_scored(server):
    replying(server, offer(1, 1))
    mechanism, buying, _ = market()
    mechanism.add(Negotiator("big", ufun=buying))
    mechanism.add(Scripted(("ACCEPT_OFFER",)))
    with pytest.warns(InputWarning, match="not scored"):
        assert mechanism.run().agreement == (1, 1)
    (record,) = delibtui.load().records()
    assert (record["status"], record["calls"]) == ("error", 1)


def test_a_call_that_outlasts_the_clock_is_still_recorded(server):
    server.respond = lambda body: time.sleep(1) or offer(1, 1)
    mechanism, buying, selling = market(n_steps=None, time_limit=0.8)
    mechanism.add(Negotiator("big", ufun=buying))
    mechanism.add(Scripted(), ufun=selling)
    assert mechanism.run().timedout
    (record,) = delibtui.load().records()
    assert (record["status"], record["calls"], record["timed_out"]) == ("done", 1, 1)


def test_a_fault_of_the_endpoint_is_raised_and_never_scored(server):
    prompts = replying(server, Reply(401, {"error": {"message": "bad key"}}))
    mechanism, buying, selling = market()
    mechanism.add(Negotiator("big", ufun=buying))
    mechanism.add(Scripted(), ufun=selling)
    with pytest.raises(delibtui.EndpointError), pytest.warns(InputWarning):
        mechanism.run()
    assert (len(prompts), delibtui.load()[0]["status"]) == (1, "error")


@pytest.mark.parametrize(
    ("values", "options", "complaint"),
    [
        ((0, float("inf")), {}, "'x' is a CountableInfiniteIssue"),
        (lambda: 1, {}, "'x' is a CallableIssue"),
        ((0.0, 1.0), {}, "MappingUtilityFunction is not a sum"),
        ((0, 10**7), {}, "CartesianOutcomeSpace"),
        (3, {"one_offer_per_step": True}, "one_offer_per_step=True"),
        (3, {"n_steps": 5000}, "n_steps of up to 1000"),
    ],
)
def test_what_is_unsupported_is_refused_by_name_on_joining(values, options, complaint):
    mechanism = sao.SAOMechanism(issues=[make_issue(values, "x")], **{"n_steps": 2} | options)
    with pytest.raises(InputError, match=complaint):
        mechanism.add(Negotiator("bot:honest", ufun=MappingUtilityFunction(lambda o: o[0] ** 0.5)))


def test_the_pages_examples_run(delib):
    page = (ROOT / "docs" / "reference" / "negmas.md").read_text(encoding="utf-8")
    subclass, joining = re.findall(r"^```python\n(.*?)^```$", page, re.M | re.S)
    Path("patient.py").write_text(subclass)
    assert delib("run bargaining -m negmas:patient.Patient -e 1 --set steps=2").status == 0
    exec(joining.replace("openai:gpt-4.1-mini", "bot:honest"), {})
    assert delibtui.load("negmas")[0]["metrics"]["agreement"] == 1
