"""Hints for providers' caches, which change no word of a prompt."""

import json
from pathlib import Path

import pytest

from delibtui.families import family_names
from delibtui.models.caching import unmarked, usual_hints
from delibtui.models.dialect import Dialect
from tests.fake_model import answer, step_of
from tests.models.test_client import calling
from tests.server import completion, failure, in_turn
from tests.sweep.test_own_questions import offering, requests_by_seat, run

MARK = "prompt_cache_breakpoint"


@pytest.mark.parametrize(
    ("provider", "models", "hints"),
    [
        ("openai", "gpt-4.1-mini gpt-5 gpt-5.1 gpt-5-2025-08-07 gpt-5.5 o3 ft:gpt-4o:a", "key"),
        ("openai", "gpt-5.6 gpt-5.10-mini gpt-6", "breakpoints"),
        ("azure", "my-deployment gpt-5-6", "breakpoints"),
        ("openrouter", "openai/gpt-5.6", "breakpoints"),
        ("openrouter", "anthropic/claude-haiku-4.5", "cache_control"),
        ("openrouter", "openai/gpt-oss-120b qwen/qwen3-32b", "key"),
        ("anthropic", "claude-haiku-4-5", "none"),
        (None, "gpt-5.6", "none"),
    ],
)
def test_each_preset_gets_the_hints_that_it_needs(provider, models, hints):
    assert {usual_hints(provider, model) for model in models.split()} == {hints}


def plain(body):
    return unmarked(body["messages"])


def played(delib, server, family, hints, *options):
    Path("config.toml").write_text(f'[models.m]\ncache_hints = "{hints}"')
    server.respond = lambda body: answer(
        body | {"messages": plain(body)}, accept=False, answer="", quantity=0, **offering(body)
    )
    server.requests.clear()
    (episode,) = run(delib, family, "-o", *options)
    return requests_by_seat(delib, episode)


def prefixes(body, mark):
    """The parts up to each mark."""
    parts = [part for message in body["messages"][:2] for part in message["content"]]
    texts = [part["text"] for part in parts]
    return [texts[:count] for count, part in enumerate(parts, 1) if mark in part]


@pytest.mark.parametrize(
    ("family", "options"),
    [*((family, "") for family in family_names()), ("bargaining", "--set memory=shared")],
)
def test_what_is_written_to_the_cache_is_read_by_the_seats_next_call(
    delib, server, family, options
):
    options += " --set schemas=separate"
    bare = played(delib, server, family, "none", options)
    marked = played(delib, server, family, "breakpoints", options)
    stored = [json.dumps(body) for bodies in marked.values() for body in bodies]
    assert sorted(stored) == sorted(map(json.dumps, server.requests))
    for seat, bodies in marked.items():
        assert list(map(plain, bodies)) == [body["messages"] for body in bare[seat]]
        latest = {}
        for body in bodies:
            before = latest.get(step_of(body), body)
            assert prefixes(before, MARK)[-1] in prefixes(body, MARK)
            assert body["prompt_cache_options"] == {"mode": "explicit"}
            latest[step_of(body)] = body
    keys = {(seat, body["prompt_cache_key"]) for seat in marked for body in marked[seat]}
    assert len(keys) == len(marked) == len({key for _, key in keys})


def test_a_turns_messages_are_marked_though_a_board_follows_them(delib, server):
    last = played(delib, server, "split-qa", "breakpoints", "--set schemas=separate")["alice"][-1]
    assert " board: " in (rest := last["messages"][1]["content"][-1]["text"])
    assert " message: " not in rest


@pytest.mark.parametrize(("hints", "mark"), [("breakpoints", MARK), ("cache_control",) * 2])
@pytest.mark.parametrize("reply_mode", ["json", "json_schema"])
def test_the_steps_of_a_turn_are_marked_only_if_no_schema_parts_them(
    delib, server, monkeypatch, hints, mark, reply_mode
):
    requests, body_of = [], Dialect.body
    monkeypatch.setattr(Dialect, "body", lambda *a: requests.append(a[1:]) or body_of(*a))
    played(delib, server, "menu", "none", "--set schemas=separate")
    dialect = Dialect(reply_mode, "max_tokens", cache_hints=hints)
    (_, plan), (_, talk) = (asked := requests[1:3])
    assert (plan.schema_name, talk.schema_name) == ("plan", "talk")
    first, second = (body_of(dialect, *pair) for pair in asked)
    written = prefixes(first, mark)[-1]
    assert written == prefixes(second, mark)[-1][: len(written)]
    assert plain(first)[1]["content"] == plan.messages[0][1]
    rest = first["messages"][1]["content"][-1]["text"]
    assert rest.startswith("\n# Now" if reply_mode == "json" else "\n# Your private steps")
    assert hints == "breakpoints" or all(
        len(prefixes(body_of(dialect, *pair), mark)) <= 4 for pair in requests
    )


def test_a_turn_of_one_call_pays_to_write_none_of_its_steps(delib, server):
    Path("config.toml").write_text('[models.m]\ncache_hints = "breakpoints"\nreply_mode = "json"')
    server.respond = lambda body: '{"action": "end"}'
    run(delib, "bargaining", "--keep-going")
    assert "# Your private steps" in server.requests[0]["messages"][1]["content"][-1]["text"]


def test_a_growing_record_is_marked_to_its_end_within_anthropics_four_marks(delib, server):
    last = played(delib, server, "bargaining", "cache_control", "--set tools=false")["party_1"][-1]
    assert len(last["messages"][1]["content"]) > 4 and len(prefixes(last, "cache_control")) == 3
    assert last["messages"][1]["content"][-1]["text"].startswith("\n# Now")


def test_refused_hints_are_dropped_and_the_reply_mode_stays():
    refusals = [
        failure(400, "Unknown parameter: 'prompt_cache_options'."),
        failure(400, "Unrecognized request argument supplied: prompt_cache_key"),
    ]
    with calling(in_turn(*refusals, completion("{}")), cache_hints="breakpoints") as caller:
        caller.ask()
    _, keyed, bare = caller.server.requests
    assert "prompt_cache_key" in keyed and keyed["messages"] == plain(keyed)
    assert "cache" not in json.dumps(bare) and caller.client.reply_mode == "json_schema"


def test_marks_are_dropped_if_no_provider_behind_openrouter_takes_them():
    refusal = failure(404, "No endpoints found that support cache control", code=404)
    with calling(refusal, completion("{}"), cache_hints="cache_control") as caller:
        assert caller.ask().text == "{}"
    assert "cache_control" not in json.dumps(caller.server.requests[1])
