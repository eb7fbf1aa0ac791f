"""A dry run learns from the calls that are stored."""

import re
from pathlib import Path

import pytest

from delibtui.players.roster import Roster
from delibtui.store.database import Store
from delibtui.store.episodes import episodes_of_run
from delibtui.sweep.forecast import episode_expense
from tests.fake_model import answer, prompt_of
from tests.server import completion, failure

RUN = "run committee -m m --set rounds=1"


def price(usd, more=""):
    prices = f"usd_per_million_tokens = {{ prompt = {usd}, completion = {usd}, cached = 0 }}"
    Path("config.toml").write_text(f"[models.m]\n{prices}\n{more}")


@pytest.fixture
def thinker(server):
    def respond(body):
        sent = len(prompt_of(body)) // 4
        usage = {"prompt_tokens": sent, "completion_tokens": 900, "cached_tokens": sent // 2}
        is_bad = len(server.requests) % 4 == 0
        return completion("Hmm." if is_bad else answer(body), usage=usage)

    price(10)
    server.respond = respond
    return server


def forecast(delib, command):
    out = delib(f"{command} --dry-run --all").out
    total = next(row for row in out.splitlines() if row.startswith("total"))
    return [float(usd) for usd in re.findall(r"\$([\d.]+)", total)], " ".join(out.split())


def bill(delib, run):
    return sum(episode["cost_usd"] for episode in delib(f"export {run}").lines)


def test_a_pilot_gives_the_bill_and_other_settings_are_scaled_and_less_sure(delib, thinker):
    span, said = forecast(delib, f"{RUN} -e 3")
    assert len(span) == 2 and "No calls of m" in said
    delib(f"{RUN} -e 10 --name pilot")
    same, longer = f"{RUN} -s 10 -e 13 --name same", "run committee -m m -e 3 --name longer"
    (usd,), said = forecast(delib, same)
    assert "m as in 10 episodes of pilot" in said and "Less sure" not in said
    span, said = forecast(delib, longer)
    assert "Less sure" in said and "differs in rounds" in said
    delib(same), delib(longer)
    assert usd == pytest.approx(bill(delib, "same"), rel=0.25)
    assert 0.75 * span[0] < bill(delib, "longer") < 1.25 * span[-1]


def test_a_forecast_is_at_todays_prices_and_of_the_same_model(delib, thinker):
    delib(f"{RUN} -e 1 --name pilot")
    price(20)
    (usd,), said = forecast(delib, f"{RUN} -e 1 --name again")
    assert usd == pytest.approx(2 * bill(delib, "pilot"), abs=0.01) and "fewer than 10" in said
    price(20, 'extra = { reasoning_effort = "high" }')
    assert "No calls of m" in forecast(delib, f"{RUN} -e 1 --name again")[1]


def test_a_judge_that_has_labelled_some_episodes_is_forecast_by_them(delib, thinker):
    delib("run menu -m bot:honest --set rounds=1 -e 4 --name r")
    annotate = "annotate r --rubric deception -m m --keep-going"
    thinker.respond = lambda body: "Hmm."  # so that each message takes three calls
    delib(f"{annotate} -e 2")
    pilot, out = len(thinker.requests), delib(f"{annotate} --dry-run").out
    delib(annotate)
    calls = int(out.splitlines()[3].split()[2])
    assert "on 2 episodes" in out
    assert calls == len(thinker.requests) - pilot


def test_an_episode_that_was_cut_short_counts_as_those_that_got_further(delib, server):
    def play(game, calls, action):
        start = len(server.requests)
        server.respond = lambda body: (
            failure(400, "maximum context length")
            if len(server.requests) - start > calls
            else answer(body, action=action)
        )
        delib(f"run bargaining -m m --set steps=6 -s {game} -e {game + 1} --name r")
        return len(server.requests) - start

    price(1)
    short, long = play(0, 99, "end"), play(1, 99, "offer")
    assert short + 1 < long
    play(2, short + 1, "offer")
    with Store(None) as store:
        expense = episode_expense(store, Roster.load(), episodes_of_run(store, "r"))
    assert expense.calls == pytest.approx((short + 2 * long) / 3)
    assert expense.cost_usd == pytest.approx(expense.calls * 120e-6)
