"""One schema for a seat's steps, where a provider's cache begins with the schema."""

import json
from collections import Counter
from pathlib import Path

import pytest

from benchmarks.cache_rules import RULES, billed
from delibtui.models.caching import usual_hints, wants_one_schema
from delibtui.models.shared_schema import STEP
from tests.fake_model import answer, reply_to, step_of
from tests.models.test_caching import MARK, plain, played, prefixes
from tests.released import Release
from tests.server import completion, failure
from tests.sweep.test_own_questions import requests_by_seat, run

HINTED = '[models.m]\ncache_hints = "breakpoints"'


def forms(body):
    schema = body["response_format"]["json_schema"]["schema"]
    return [[*form["properties"]] for form in schema["properties"].get(STEP, {}).get("anyOf", ())]


def total(rule, bodies):
    return sum(map(RULES[rule]().serve, bodies), Counter())


@pytest.mark.parametrize(
    ("provider", "models", "wanted"),
    [
        ("openai", "gpt-4.1-mini gpt-5 o4-mini gpt-5.6", True),
        ("openai", "gpt-4o-mini gpt-4-1106-preview o1 o3-mini", False),
        ("openrouter", "openai/gpt-5 anthropic/claude-haiku-4.5", True),
        ("openrouter", "qwen/qwen3-32b openai/gpt-oss-120b", False),
        ("vllm", "gpt-5", False),
    ],
)
def test_only_a_cache_that_gains_is_sent_one_schema(provider, models, wanted):
    for model in models.split():
        assert wants_one_schema(usual_hints(provider, model), provider, model) == wanted


@pytest.mark.parametrize(
    ("family", "options"),
    [("menu", "--set routing=gated --set claims=on"), ("scheduling", "--set scratchpad=false")],
)
def test_a_seat_has_one_schema_and_the_same_prompts(delib, server, family, options):
    bare = played(delib, server, family, "none", options)
    for seat, bodies in played(delib, server, family, "breakpoints", options).items():
        assert list(map(plain, bodies)) == list(map(plain, bare[seat]))
        assert len({json.dumps(body["response_format"]) for body in bodies}) == 1
        assert len({first for first, *_ in forms(bodies[0])}) == len(forms(bodies[0])) > 2
        assert not any(map(forms, bare[seat]))


@pytest.mark.parametrize("rule", ["OpenAI, older", "GPT-5.6", "Claude"])
def test_most_of_a_short_menu_game_is_read_from_the_cache(delib, server, rule):
    used = total(rule, played(delib, server, "menu", RULES[rule]().hints)["agent_1"])
    assert used["read"] > 0.75 * used["sent"]


def test_a_games_last_calls_pay_for_no_writes(delib, server):
    Path("config.toml").write_text('[models.m]\ncache_hints = "cache_control"')
    server.respond = lambda body: answer(body, message="word " * 200)
    (episode,) = run(delib, "committee")
    used = total("Claude", requests_by_seat(delib, episode)["member_1"])
    assert used["sent"] > 3000 and billed(used) == used["sent"]


def test_a_last_call_still_reads_what_was_written(delib, server):
    *_, before, last = played(delib, server, "split-qa", "breakpoints")["bob"]
    assert prefixes(last, MARK) == prefixes(before, MARK)


def test_another_steps_answer_is_refused_and_asked_again_under_its_own_schema(delib, server):
    Path("config.toml").write_text(HINTED)

    def respond(body):
        reply = reply_to(body, accept=False, message="Hello")
        strays = "message" in reply.get(STEP, ())
        return f"```json\n{json.dumps(reply | {STEP: {'accept': True}} if strays else reply)}\n```"

    server.respond = respond
    (episode,) = run(delib, "menu")
    assert (episode["metrics"]["invalid_replies"], episode["metrics"]["forfeits"]) == (4, 0)
    assert [e["text"] for e in episode["events"] if e["kind"] == "message"] == ["Hello"] * 4
    observe, _, strayed, retry, *_ = delib("export r --calls").lines
    assert (strayed["problem"], retry["accepted"]) == ("this step asks for message", True)
    assert step_of(retry["request"]) == "talk" and MARK not in json.dumps(retry["request"])
    assert observe["accepted"] and "totals" in json.loads(observe["reply"])


def test_a_reply_that_is_cut_off_is_asked_again_under_its_own_schema(delib, server):
    Path("config.toml").write_text(HINTED)
    cut = completion(f'{{"{STEP}": {{"message": "On and on', "length")
    server.respond = lambda body: cut if forms(body) else answer(body)
    (episode,) = run(delib, "menu", "--set max_tokens=50")
    assert episode["metrics"]["forfeits"] == 0 < episode["metrics"]["truncated_replies"]


def test_a_server_that_refuses_it_gets_each_steps_own_schema(delib, server):
    Path("config.toml").write_text(HINTED)
    refusal = failure(400, "Invalid schema for response_format 'reply': anyOf is not permitted.")
    server.respond = lambda body: refusal if forms(body) else answer(body)
    (episode,) = run(delib, "menu")
    assert (episode["status"], episode["reply_modes"]) == ("done", ["json_schema"])


@pytest.mark.parametrize(("name", "first_shared"), [("steps", 1), ("foreseen", 0)])
def test_a_users_scaffold_shares_what_it_has_asked_or_foresees(delib, server, name, first_shared):
    Path("mine.py").write_text(
        "from delibtui import kit\n"
        "GUESS = kit.Record({'guess': kit.Text()})\n"
        "def steps(mind):\n"
        "    mind.think('guess', kit.Ask(GUESS, 'Guess.'))\n"
        "    return mind.think('move', mind.turn.ask)\n"
        "foreseen = kit.Foreseeing(steps, lambda turn: [GUESS, turn.ask.schema])\n"
    )
    bodies = played(delib, server, "split-qa", "breakpoints", f"--set scaffold=mine.py:{name}")
    shared = [len(forms(body)) for body in bodies["alice"]]
    assert shared == [0] * first_shared + [2] * (4 - first_shared)


def test_a_released_run_keeps_its_schemas_even_for_a_new_model(delib, server):
    Release(2).unpack()
    with Path("config.toml").open("a") as config:
        config.write('\n[models.later]\ncache_hints = "breakpoints"\n')
    server.respond = answer
    assert delib("run menu -m later -e 1 --set rounds=1 --name menu").status == 0
    assert {*map(step_of, server.requests)} == {"observe", "plan", "decide", "talk"}
