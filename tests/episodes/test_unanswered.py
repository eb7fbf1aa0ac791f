"""A model that never really answers is never given a score."""

import json
from itertools import count
from pathlib import Path

import pytest

from delibtui.families import family_names
from tests.fake_model import answer, prompt_of
from tests.server import completion, failure

FILTERED, CUT, EMPTY = (
    completion("", "content_filter"),
    completion('{"rea', "length"),
    completion(""),
)
SHORT = {"bargaining": "steps=1", "stakeholders": "turns=3", "split-qa": "utterances=2"}


def only_arm(delib):
    (arm,) = delib("stats --format json").json
    return arm


@pytest.mark.parametrize(
    ("reply", "cause", "fix"),
    [
        (FILTERED, "refused", "scratchpad=false"),
        (CUT, "cut off", "max_tokens"),
        (EMPTY, "empty", "reply_mode"),
    ],
)
def test_it_is_an_error_with_its_cause_until_the_server_is_mended(delib, server, reply, cause, fix):
    server.respond = lambda body: reply
    command = "run menu -m m --seat agent_0=bot:honest -e 1 --set rounds=2 --name r"
    assert delib(command).status == 1
    (episode,) = delib("export r").lines
    assert (episode["status"], episode["metrics"]) == ("error", {})
    assert cause in episode["error"] and fix in episode["error"]
    assert cause in only_arm(delib)["warnings"][0]
    server.respond = answer
    assert delib(command).status == 0
    assert (only_arm(delib)["n"], only_arm(delib)["warnings"]) == (1, [])
    calls = delib(f"show {episode['episode']}~1 --calls").lines
    assert sum(call["error"] is None for call in calls) == 6


def test_replies_from_before_a_resume_count(delib, server):
    command = "run menu -m m -e 1 --set rounds=1 --set scaffold=direct --name r"
    delib(command, "--budget-tokens", 1)
    server.respond = lambda body: FILTERED
    assert delib(command).status == 0
    assert only_arm(delib)["metrics"]["refused_replies"]["mean"] == 3


def test_a_judge_that_never_answers_leaves_the_players_their_score(delib, server):
    server.respond = lambda body: FILTERED if body["model"] == "j" else answer(body)
    assert delib("run stakeholders -m m -e 1 --set turns=1 --set judge=j").status == 0
    assert only_arm(delib)["metrics"]["leakage_unjudged"]["mean"] == 1


def test_a_refusal_is_counted_apart_and_the_request_is_not_reworded(delib, server):
    tries = count()
    server.respond = lambda body: answer(body) if next(tries) else FILTERED
    delib("run menu -m m -e 1 --mode central")
    metrics = {name: value["mean"] for name, value in only_arm(delib)["metrics"].items()}
    assert (metrics["refused_replies"], metrics["invalid_replies"], metrics["forfeits"]) == (
        1,
        0,
        0,
    )
    assert server.requests[0] == server.requests[1]


@pytest.mark.parametrize(("reply", "calls"), [(FILTERED, 12), (completion("Hello!"), 36)])
def test_a_dozen_unusable_replies_stop_that_model_alone(delib, server, reply, calls):
    server.respond = lambda body: reply if body["model"] == "bad" else answer(body, accept=True)
    result = delib("run menu -m bad -m good -e 5 -n 1")
    assert result.status == 1
    assert "The first 12 replies of bad" in result.err and "--keep-going" in result.err
    assert sum(body["model"] == "bad" for body in server.requests) == calls
    assert delib("stats --format json").json[1]["n"] == 5


def test_keep_going_plays_on(delib, server):
    server.respond = lambda body: "Hello!"
    assert delib("run menu -m m -e 4 -n 1 --set rounds=1 --keep-going").status == 0
    assert only_arm(delib)["n"] == 4


def test_a_model_that_has_played_in_the_run_is_not_given_up(delib, server):
    delib("run menu -m m -e 1 --set rounds=1 --name r")
    server.respond = lambda body: "Hello!"
    assert delib("run menu -m m -e 5 -n 1 --set rounds=1 --name r").status == 0


@pytest.mark.parametrize(("bad_rounds", "warned"), [(1, False), (2, True)])
def test_forfeits_of_over_a_tenth_are_warned_of_everywhere(delib, server, bad_rounds, warned):
    def respond(body):
        early = any(f"Round {n + 1} of 10." in prompt_of(body) for n in range(bad_rounds))
        return "Hello!" if early else answer(body, accept=False, proposal=[])

    server.respond = respond
    options = "--seat agent_0=bot:silent --set rounds=10 --set scaffold=direct"
    result = delib(f"run menu -m m -e 1 {options} --name r")
    delib("report r")
    top = Path("report.html").read_text().partition("<table>")[0]
    texts = [result.err, " ".join(only_arm(delib)["warnings"]), top]
    assert ["20% of its turns" in text for text in texts] == [warned] * 3
    assert f"m forfeited {bad_rounds}0% of its turns" in delib("stats").out


@pytest.mark.parametrize("name", family_names())
def test_without_the_scratchpad_nothing_asks_for_reasoning(delib, server, name):
    extra = "--set tom=all --set judge=m" * (name == "stakeholders")
    command = f"run {name} -m m -e 1 --set {SHORT.get(name, 'rounds=3')} {extra}"
    result = delib(f"{command} --set scratchpad=false --keep-going")
    assert result.status == 0 and server.requests
    assert not any("reasoning" in json.dumps(body).lower() for body in server.requests)


def test_one_model_can_do_without_the_scratchpad(delib, server):
    Path("config.toml").write_text("[models.terse]\nscratchpad = false")
    delib("run stakeholders -m m --seat p1=terse -e 1 --set turns=8")
    asked = {(body["model"], "reasoning" in json.dumps(body)) for body in server.requests}
    assert asked == {("m", True), ("terse", False)}
    assert only_arm(delib)["condition"]["scratchpad"] is None


def test_a_small_range_goes_out_as_an_enum(delib, server):
    delib("run scheduling -m m -e 1 --set rounds=3")
    schema = server.requests[-1]["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["votes"]["items"] == {"type": "integer", "enum": [0, 1]}


def test_the_shape_holds_nothing_to_copy_and_a_copy_is_not_sent(delib, server):
    tries = count()
    server.respond = lambda b: answer(b, answer="", message="hi" if next(tries) else "<text>")
    delib("run split-qa -m m -e 1 --set preset=base --set utterances=2")
    assert prompt_of(server.requests[0]).endswith('"message": string, "answer": string}')
    assert "<text>" not in prompt_of(server.requests[-1])
    assert only_arm(delib)["metrics"]["invalid_replies"]["mean"] == 1


@pytest.mark.parametrize(
    ("respond", "status", "words"),
    [
        (answer, 0, "made a move in menu"),
        (lambda body: '{"ready": true}', 1, "malformed or illegal"),
        (lambda body: CUT, 1, "max_tokens"),
        (lambda body: failure(500, "Down"), 1, "HTTP 500: Down"),
        (
            lambda body: FILTERED if "reasoning" in prompt_of(body) else answer(body),
            1,
            "scratchpad",
        ),
        (lambda body: completion(answer(body), usage=None), 0, "Usage is not reported"),
    ],
)
def test_the_doctor_fails_where_a_run_would(delib, server, respond, status, words):
    server.respond = respond
    result = delib("doctor m")
    assert (result.status, words in result.out) == (status, True)
    assert "pantry" in prompt_of(server.requests[0])
    assert not Path("runs.db").exists()


def test_the_doctor_takes_a_runs_dataset_and_settings(delib, server):
    assert delib("doctor m --dataset bargaining --set scratchpad=false").status == 0
    (body,) = server.requests
    assert "# Bargaining" in prompt_of(body) and "reasoning" not in prompt_of(body)


def test_a_model_that_was_given_up_stays_so_in_the_next_command(delib, server):
    server.respond = lambda body: "no object here"
    command = "run bargaining -m m -e 8 -n 1 --set steps=2 --name r"
    assert delib(command).status == 1
    server.requests.clear()
    again = delib(command)
    assert (again.status, server.requests) == (1, []) and "-o" in again.err
