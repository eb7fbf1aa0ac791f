"""Sweeps under faults, kills and company, against a server whose answers never vary."""

import json
import re
import resource
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

from delibtui.models.prefixes import shared_prefix_length
from tests.fake_model import answer, prompt_of
from tests.processes import start_delib
from tests.server import Reply, completion, failure

WORKERS = 3
SWEEP = f"run menu allocation -m m -e 3 --set rounds=2 -n {WORKERS} --name r"
FAULTS = [
    failure(429, "slow down", {"Retry-After": "0.01"}, code="rate_limit_exceeded"),
    failure(500, "oops"),
    failure(529, "overloaded"),
    Reply(reset=True),
    Reply(502, "<html><h1>Bad Gateway</h1></html>", {"Content-Type": "text/html"}),
    Reply(200, {"error": {"code": 429, "message": "upstream"}}),
    Reply(200, {"choices": []}),
    Reply(200, completion("{}").body, cut=True),
    completion("", "insufficient_system_resource"),
]


def transcripts(delib, *options):
    return [
        {key: episode[key] for key in ("episode", "status", "metrics", "events", "calls")}
        for episode in delib("export r", *options).lines
    ]


@pytest.fixture(scope="module")
def clean_db(tmp_path_factory):
    return tmp_path_factory.mktemp("clean") / "clean.db"


@pytest.fixture
def clean(delib, server, clean_db):
    """A copy of the undisturbed run. Only the first test to ask has to play it."""
    assert delib(SWEEP, "--db", clean_db).status == 0
    server.requests.clear()
    with closing(sqlite3.connect(clean_db)) as played:
        played.execute("VACUUM INTO 'clean.db'")
    episodes = transcripts(delib, "--db", "clean.db")
    return episodes, sum(episode["calls"] for episode in episodes)


def hold_after(server, answered):
    """Answer this many calls, then keep the rest in flight until the second event is set."""
    full, release, lock, seen = threading.Event(), threading.Event(), threading.Lock(), Counter()

    def respond(body):
        with lock:
            seen["calls"] += 1
            position = seen["calls"]
        if position >= answered + WORKERS:
            full.set()
        if position > answered:
            release.wait(30)
        return answer(body)

    server.respond = respond
    return full, release


def test_scores_are_the_same_when_30_percent_of_requests_fail(delib, server, clean):
    tries = Counter()

    def flaky(body):
        tries[prompt := prompt_of(body)] += 1
        rng = Random(f"{prompt}{tries[prompt]}")
        if rng.random() < 0.3:
            return rng.choice(FAULTS)
        return completion(f"<think>hm</think>{answer(body)}", usage=None)

    server.respond = flaky
    assert delib(SWEEP).status == 0
    assert len(server.requests) > 1.25 * clean[1]
    for flawed, whole in zip(transcripts(delib), clean[0], strict=True):
        assert flawed | {"calls": whole["calls"]} == whole  # one of the faults is a billed call


def test_a_wait_is_shown_with_its_cause_and_next_try(delib, server):
    server.respond = lambda body: answer(body) if server.requests[1:] else FAULTS[0]
    result = delib("run menu -m m -e 1 --mode central")
    assert re.search(r"m: .*slow down.*; try 2 in 0.0 s", result.err)


def test_kill_9_again_and_again_repeats_only_the_calls_in_flight(delib, server, clean):
    for answered in (0, 7, 19):
        full, release = hold_after(server, answered)
        with start_delib(SWEEP):
            assert full.wait(30)
        release.set()
    server.respond = answer
    assert delib(SWEEP).status == 0
    assert len(server.requests) == clean[1] + 3 * WORKERS
    assert transcripts(delib) == clean[0]
    assert not list(Path().glob("*-lock-*"))


NEVER_SCORING = """
import threading
from delibtui.cli.app import main
from delibtui.engine.match import Match

def metrics(match):
    print(flush=True)
    threading.Event().wait()

Match.metrics = metrics
main()
"""


def test_calls_go_on_while_episodes_are_scored_and_a_kill_then_loses_none(delib, server, clean):
    command = [sys.executable, "-c", NEVER_SCORING, *SWEEP.split(), "-n", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as sweep:
        watchdog = threading.Timer(30, sweep.kill)
        watchdog.start()
        ended = [sweep.stdout.readline() for _ in range(2)]  # by one worker, with neither scored
        watchdog.cancel()
        sweep.kill()
    assert all(ended)
    assert [episode["status"] for episode in transcripts(delib)] == ["unfinished"] * 2
    assert delib(SWEEP).status == 0
    assert (transcripts(delib), len(server.requests)) == clean


def test_one_ctrl_c_saves_the_calls_in_flight(delib, server, clean):
    full, release = hold_after(server, 5)
    with start_delib(SWEEP) as sweep:
        assert full.wait(30)
        sweep.send_signal(signal.SIGINT)
        assert any(b"Saving" in line for line in sweep.stderr)
        release.set()
        assert sweep.wait(30) == 130
    assert len(server.requests) == 5 + WORKERS
    delib(SWEEP)
    assert (transcripts(delib), len(server.requests)) == clean


def test_a_second_ctrl_c_does_not_wait(server):
    full, release = hold_after(server, 0)
    with start_delib(SWEEP) as sweep:
        assert full.wait(30)
        sweep.send_signal(signal.SIGINT)
        assert any(b"Saving" in line for line in sweep.stderr)
        sweep.send_signal(signal.SIGINT)
        assert sweep.wait(10) == 130
    release.set()


def test_a_full_disk_stops_the_sweep_plainly_and_loses_only_calls_in_flight(delib, server, clean):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, 900_000))

    command = [sys.executable, "-m", "delibtui", *SWEEP.split()]
    stopped = subprocess.run(command, capture_output=True, text=True, preexec_fn=fill_the_disk)
    assert stopped.returncode == 1
    assert "disk" in stopped.stderr
    assert "Traceback" not in stopped.stderr
    assert 0 < len(server.requests) < clean[1]
    assert delib(SWEEP).status == 0
    assert len(server.requests) <= clean[1] + WORKERS
    assert transcripts(delib) == clean[0]


def test_two_processes_share_a_sweep_and_play_nothing_twice(delib, server, clean):
    both = threading.Event()

    def respond(body):
        if len(server.requests) >= 2 * WORKERS:
            both.set()
        return both.wait(30) and answer(body)

    server.respond = respond
    with start_delib(SWEEP) as first, start_delib(SWEEP) as second:
        assert (first.wait(60), second.wait(60)) == (0, 0)
    assert (transcripts(delib), len(server.requests)) == clean


def test_context_overflow_fails_its_episode_and_no_other(delib, server):
    overflow = failure(400, "maximum context length exceeded", code="context_length_exceeded")
    server.respond = lambda b: overflow if "[2]" in prompt_of(b) else answer(b, accept=True)
    assert delib("run allocation menu -m m -e 12 --set scaffold=direct").status == 1
    assert [(a["n"], a["errors"]) for a in delib("stats --format json").json] == [(0, 12), (12, 0)]


def test_concurrency_falls_to_what_a_rate_limit_allows(delib, server):
    slots = threading.Semaphore(3)

    def limited(body):
        if not slots.acquire(blocking=False):
            return failure(429, "too many at once", code="rate_limit_exceeded")
        time.sleep(0.01)
        slots.release()
        return answer(body)

    server.respond = limited
    assert delib("run menu -m m -e 32 -n 32 --set rounds=1").status == 0
    answered = delib("stats --format json").json[0]["calls"]
    assert len(server.requests) - answered < 0.5 * answered


def test_a_stalled_model_does_not_starve_another(delib, server):
    fast_calls, fast_done, in_flight = [], threading.Event(), []

    def respond(body):
        if body["model"] == "fast":
            fast_calls.append(body)
            if len(fast_calls) == 20:
                fast_done.set()
        elif not fast_done.is_set():
            in_flight.append(body)
            assert fast_done.wait(20)
        return answer(body)

    server.respond = respond
    assert delib("run menu -m slow -m fast -e 20 --mode central -n 8 --per-model 3").status == 0
    assert len(in_flight) <= 3


@pytest.mark.parametrize("usage", [True, False])
@pytest.mark.parametrize("budget", ["--budget-tokens 6000", "--budget-usd 0.006"])
def test_a_budget_stops_the_run_and_holds_across_commands(delib, server, budget, usage):
    Path("config.toml").write_text("[models.m]\nusd_per_million_tokens = {prompt=1, completion=1}")
    server.respond = lambda body: answer(body) if usage else completion(answer(body), usage=None)
    result = delib(f"{SWEEP} {budget}")
    calls = len(server.requests)
    assert (result.status, "budget is spent" in result.err) == (1, True)
    assert 50 <= calls <= 50 + WORKERS if usage else calls < 10
    assert (delib(f"{SWEEP} {budget}").status, len(server.requests)) == (1, calls)
    assert delib(SWEEP).status == 0


def test_an_unknown_price_refuses_a_dollar_budget(delib, server):
    result = delib(f"{SWEEP} --budget-usd 1")
    assert (result.status, server.requests) == (2, [])
    assert "price is unknown" in result.err


@pytest.mark.parametrize("accept", [True, False])
def test_a_dry_run_needs_no_key_and_bounds_the_calls(delib, server, monkeypatch, accept):
    with monkeypatch.context() as bare:
        bare.delenv("API_BASE_URL")
        out = delib(SWEEP, "--dry-run", "--all").out
    total = next(r for r in out.splitlines() if r.startswith("total"))
    assert (server.requests, list(Path().iterdir())) == ([], [])
    _, episodes, low, _, high, *_, cost = total.split()
    server.respond = lambda body: answer(body, accept=accept)
    delib(SWEEP)
    assert (episodes, cost, len(server.requests)) == ("6", "unknown", int(low if accept else high))


@pytest.mark.parametrize(
    "options",
    [
        "stakeholders --set turns=4 --set tom=all --set judge=j",
        "bargaining --set steps=2",
        "split-qa",
        "scheduling",
        "grid --set rounds=2 --set routing=gated",
    ],
)
def test_a_dry_run_brackets_every_familys_usable_replies(delib, server, options):
    command = f"run -m m -e 1 --name r {options}"
    out = delib(command, "--dry-run", "--all").out
    total = next(r for r in out.splitlines() if r.startswith("total"))
    low, high = re.match(r"total +1 +(\d+)(?: to (\d+))?", total).groups()
    delib(command)
    metrics = delib("export r").lines[0]["metrics"]
    assert int(low) <= len(server.requests)
    assert len(server.requests) - metrics["invalid_replies"] <= int(high or low)


@pytest.mark.parametrize("dataset", ["menu", "allocation"])
def test_most_of_each_prompt_repeats_the_start_of_an_earlier_one(delib, server, dataset):
    server.respond = lambda body: answer(body, accept=False)
    delib(f"run {dataset} -m m -e 1")
    prompts = [prompt_of(body) for body in server.requests]
    repeated = sum(
        max(shared_prefix_length(old, prompt) for old in prompts[:index])
        for index, prompt in enumerate(prompts[1:], 1)
    )
    assert repeated / sum(map(len, prompts)) >= 0.8
    assert len({json.dumps(body["response_format"]) for body in server.requests}) <= 6


def test_merged_shards_equal_one_machines_run(delib, server, clean):
    for shard in range(4):
        delib(f"{SWEEP} --shard {shard}/4 --db {shard}.db")
    assert len(server.requests) == clean[1]
    for _ in range(2):
        assert delib("merge 3.db 1.db 0.db 2.db").status == 0
        assert transcripts(delib) == clean[0]
    assert delib("stats --format json").json == delib("stats --format json --db clean.db").json
    episode = clean[0][0]["episode"]
    requests = [
        [call["request"] for call in delib(f"show {episode} --calls --db {db}").lines]
        for db in ("runs.db", "clean.db")
    ]
    assert requests[0] == requests[1]


def test_a_merge_catches_up_and_keeps_a_play_made_twice(delib, server, clean):
    delib(SWEEP, "--budget-tokens", 2000, "--db", "part.db")
    delib("merge part.db")
    delib(SWEEP, "--db", "part.db")
    delib("merge part.db")
    assert transcripts(delib) == clean[0]
    assert "6 episodes had been played twice" in delib("merge clean.db").err
    assert "12 already there" in delib("merge clean.db part.db").err
    assert transcripts(delib) == clean[0]
    assert sqlite3.connect("runs.db").execute("SELECT count(*) FROM calls").fetchone() == (
        2 * clean[1],
    )


def test_shards_of_different_models_are_not_merged(delib, server):
    for shard, model in enumerate(["one", "two"]):
        Path("config.toml").write_text(f'[models.m]\nmodel = "{model}"')
        delib(f"{SWEEP} --mode central --shard {shard}/2 --db {shard}.db")
    assert "the model behind a name" in delib("merge 0.db 1.db").err
    assert delib("stats --format json").json == []
    assert [delib(SWEEP, "--shard", bad).status for bad in ("2/2", "1", "0/0")] == [2, 2, 2]


def test_copies_that_went_different_ways_are_both_kept(delib, server):
    command = "run menu -m m -e 1 --name r"
    delib(command, "--budget-tokens", 200, "--db", "other.db")
    delib("merge other.db")
    server.respond = lambda body: answer(body, accept=True)
    delib(command)
    finished = transcripts(delib)
    server.respond = lambda body: answer(body, accept=False)
    delib(command, "--budget-tokens", 3000, "--db", "other.db")
    assert "played twice" in delib("merge other.db").err
    assert "1 already there" in delib("merge other.db").err
    assert transcripts(delib) == finished


def test_billed_failures_count_as_spending(delib, server):
    server.respond = lambda body: completion("", "error")
    delib("run menu -m m -e 1")
    assert delib("stats --format json").json[0]["tokens"]["prompt"] == 100 * len(server.requests)
