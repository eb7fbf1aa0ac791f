"""List prices and the flex tier. Hosted addresses are only looked up, and never called."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from delibtui.errors import EndpointError, InputError, InputWarning
from delibtui.models.config import Config
from delibtui.models.exchange import TransportError, Usage
from delibtui.models.presets import PRESETS
from delibtui.models.price_table import edition
from delibtui.models.spec import resolve_model
from delibtui.people.study import read_people_study
from tests.fake_model import answer
from tests.models.test_client import calling, short_waits  # noqa: F401
from tests.server import Reply, completion, failure

MILLION = Usage(1_000_000, 1_000_000)
FULL = failure(429, "Resource unavailable. Try again later.", code="rate_limit_exceeded")
FLEX = {"is_flex": True, "extra": {"service_tier": "flex"}}
RUN = "run menu --set rounds=1 --set scaffold=direct --name r"


def spec_of(player, env=None, **config):
    return resolve_model(player, Config.model_validate(config), env or {}, offline=True)


@pytest.fixture
def hosted(server, monkeypatch):
    """The loopback server stands at OpenAI's address."""
    monkeypatch.setitem(PRESETS, "openai", replace(PRESETS["openai"], base_url=server.url))
    monkeypatch.setenv("OPENAI_API_KEY", server.key)
    return server


def served_as(tier):
    return lambda body: Reply(200, completion(answer(body)).body | {"service_tier": tier})


@pytest.mark.parametrize(
    ("player", "env", "usd"),
    [
        ("openai:gpt-4.1-mini", {}, 2),
        ("openai:gpt-4.1-mini-2025-04-14", {}, 2),
        ("gpt-4.1-mini", {"OPENAI_API_KEY": "k"}, 2),
        ("gpt-4.1-mini", {"API_BASE_URL": "https://api.openai.com/v1/"}, 2),
        ("anthropic:claude-haiku-4-5-20251001", {}, 6),
        ("gpt-4.1-mini", {"API_BASE_URL": "https://proxy.example/v1"}, None),
        ("vllm:gpt-oss-120b", {}, None),
        ("openai:gpt-5-nano-turbo", {}, None),  # the library gives it gpt-5-nano's
        ("gemini:gemini-2.5-pro-ultra", {}, None),
    ],
)
def test_only_a_known_model_at_its_own_address_has_a_list_price(player, env, usd):
    assert spec_of(player, env).cost_usd(MILLION) == pytest.approx(usd)


def test_a_preset_that_points_elsewhere_has_no_price():
    endpoints = {"openai": {"base_url": "http://localhost:4000/v1"}}
    assert spec_of("openai:gpt-4.1-mini", endpoints=endpoints).cost_usd(MILLION) is None


def test_the_server_comes_before_the_user_and_the_user_before_the_table():
    own = {"model": "openai:gpt-4.1-mini", "usd_per_million_tokens": {"prompt": 3, "completion": 4}}
    spec = spec_of("m", models={"m": own})
    assert (spec.cost_usd(MILLION), spec.is_estimated()) == (7, False)
    assert spec.cost_usd(replace(MILLION, cost_usd=0.5)) == 0.5


@pytest.mark.parametrize("sent", [5000, 300_000])
@pytest.mark.parametrize(
    "player", ["gemini:gemini-2.5-pro", "anthropic:claude-sonnet-4-5", "openai:gpt-5.4"]
)
def test_long_prompts_and_caches_cost_what_the_library_says(player, sent):
    import genai_prices

    spec = spec_of(player)
    counts = genai_prices.Usage(
        input_tokens=sent, output_tokens=700, cache_read_tokens=2000, cache_write_tokens=1000
    )
    listed = genai_prices.calc_price(counts, spec.model, provider_id=spec.seller).total_price
    usage = Usage(sent, 700, 2000, cache_write_tokens=1000)
    assert spec.cost_usd(usage) == pytest.approx(float(listed))


def test_a_local_run_does_not_load_the_table(delib, server, monkeypatch):
    edition.cache_clear()
    for module in ("genai_prices", "genai_prices.data"):
        monkeypatch.setitem(sys.modules, module, None)  # so that an import fails
    assert delib(f"{RUN} -m m -e 1").status == delib(f"{RUN} -m m -e 2 --dry-run").status == 0


def test_a_dollar_budget_works_out_of_the_box_and_costs_are_called_estimates(delib, hosted):
    run = f"{RUN} -m openai:gpt-4.1-mini -e 3 --workers 1"
    assert "estimates" in delib(f"{run} --dry-run").out
    stopped = delib(f"{run} --budget-usd 0.0001")
    assert "budget is spent" in stopped.err and "estimates" in stopped.err
    assert len(hosted.requests) == 2  # at $0.000072 each
    assert "estimates" in delib(run).out
    episode = delib("export r").lines[0]
    assert episode["cost_usd"] == pytest.approx(episode["calls"] * 72e-6)
    assert episode["price_table"].startswith("genai-prices ") and " of 20" in episode["price_table"]
    labelled = delib("annotate r --rubric deception -m openai:gpt-4.1-mini --budget-usd 1")
    assert "estimates" in labelled.out


def test_old_calls_keep_their_unknown_cost_and_a_budget_prices_each_by_itself(
    delib, hosted, monkeypatch
):
    usage = {"prompt_tokens": 200_000, "completion_tokens": 10}  # two would be a long prompt
    hosted.respond = lambda body: completion(answer(body), usage=usage)
    run = f"{RUN} -m openai:gpt-5.4"
    with monkeypatch.context() as patch:
        patch.setitem(PRESETS, "openai", replace(PRESETS["openai"], seller=None))
        delib(f"{run} -e 1")
    assert delib("export r").lines[0]["cost_usd"] is None
    usd = len(hosted.requests) * spec_of("openai:gpt-5.4").cost_usd(Usage(200_000, 10))
    assert f"${usd:.2f}" in delib(f"{run} -e 2 --budget-usd 0.01").err


@pytest.mark.parametrize(
    ("tier", "usd"), [("flex", 162.5e-6), ("default", 325e-6), ("new", None), (None, None)]
)
def test_flex_is_priced_by_the_tier_in_the_reply(delib, hosted, tier, usd):
    Path("config.toml").write_text("[endpoints.openai]\nflex = true")
    hosted.respond = served_as(tier)
    result = delib(f"{RUN} -m openai:gpt-5.1 -e 1 --budget-usd 1")
    assert result.status == 0 and ("served as flex" in result.err) == (tier != "flex")
    assert {request["service_tier"] for request in hosted.requests} == {"flex"}
    assert delib("export r").lines[0]["cost_usd"] == pytest.approx(
        usd and usd * len(hosted.requests)
    )


def test_flex_resumes_the_same_arm_and_its_refusals_cost_nothing(delib, hosted):
    delib(f"{RUN} -m openai:gpt-5.1 -e 1")
    Path("config.toml").write_text("[endpoints.openai]\nflex = true\nretries = 0")
    refusals = iter([FULL] * 3)
    hosted.respond = lambda body: next(refusals, None) or served_as("flex")(body)
    assert "1 already done" in delib(f"{RUN} -m openai:gpt-5.1 -e 2").err
    (arm,) = delib("stats r --format json").json
    assert (arm["calls"], arm["unconfirmed_calls"]) == (len(hosted.requests) - 3, 0)
    assert '"n": 2' in json.dumps(arm)


def test_a_full_tier_is_waited_for_without_slowing_other_calls():
    with calling(FULL, FULL, failure(503, "At capacity."), FULL, completion("{}"), **FLEX) as c:
        assert c.ask().text == "{}" and c.client.throttle.allowance == float("inf")
    with calling(FULL, **FLEX, patience_s=0) as c, pytest.raises(TransportError, match="no room"):
        c.ask()


def test_a_real_rate_limit_and_a_model_without_flex_are_not_waited_for():
    limit = failure(429, "Rate limit reached on tokens per min (TPM).")
    with calling(limit, **FLEX) as caller, pytest.raises(TransportError, match="--workers"):
        caller.ask()
    refusal = failure(400, "Invalid service_tier argument")
    with calling(refusal, **FLEX) as caller, pytest.raises(EndpointError, match="no flex tier"):
        caller.ask()


@pytest.mark.parametrize(("written", "timeout_s"), [(600, 900), (60, 60), (2000, 2000)])
def test_flex_lengthens_the_usual_timeout(written, timeout_s):
    endpoints = {"openai": {"flex": True, "timeout_s": written}}
    assert spec_of("openai:gpt-5.1", endpoints=endpoints).timeout_s == timeout_s


@pytest.mark.parametrize("provider", ["groq", "anthropic", "ollama"])
def test_flex_is_refused_where_it_is_something_else_or_absent(provider):
    with pytest.raises(InputError, match="Remove flex"):
        spec_of("m", models={"m": {"model": f"{provider}:x", "flex": True}})


def test_flex_is_refused_against_a_clock_and_without_a_price_for_a_budget(delib, hosted):
    Path("config.toml").write_text("[endpoints.openai]\nflex = true")
    assert "a clock" in delib("run bargaining -m openai:gpt-5.1 --set time_limit=60").err
    assert "flex price" in delib(f"{RUN} -m openai:gpt-4.1-mini --budget-usd 1").err
    assert not hosted.requests


def test_participants_meet_the_standard_tier(hosted):
    Path("own.toml").write_text("[endpoints.openai]\nflex = true")
    Path("study.toml").write_text(
        'name = "s"\ndatasets = ["menu"]\nplayers = ["openai:gpt-5.1"]\nend = 1\n'
        'budget_usd = 5\n[seats]\nagent_0 = "human"\n[people]\nplaces = 2'
    )
    with pytest.warns(InputWarning, match="cannot wait for flex"):
        study = read_people_study(Path("study.toml"), config=Path("own.toml"))
    (spec,) = study.roster.specs.values()
    assert "service_tier" not in spec.extra and spec.cost_usd(MILLION) == 11.25
