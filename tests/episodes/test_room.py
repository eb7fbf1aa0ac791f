import json
import lzma
import shutil
from pathlib import Path
from random import Random

import pytest

import delibtui
from tests.fake_model import answer, prompt_of
from tests.paths import ROOT
from tests.server import completion, failure, in_turn

MENU = "run menu -m m -e 2 -n 1 --set rounds=1"


def thinking(needed, share=1.0, most=None, reply=answer):
    """This share of its replies take `needed` tokens. It refuses a cap above `most`."""

    def respond(body):
        cap = body["max_tokens"]
        if most and cap > most:
            return failure(400, f"max_tokens is too large: {cap}. The most is {most}.")
        if Random(prompt_of(body)).random() < share and cap < needed:
            return completion("", "length", {"prompt_tokens": 100, "completion_tokens": cap})
        return reply(body)

    return respond


def caps(server):
    return [body["max_tokens"] for body in server.requests]


def told_to_be_brief(server):
    return any("briefer" in prompt_of(body) for body in server.requests)


def test_our_default_does_not_decide_a_thinking_models_score(delib, server):
    delib("run menu -m m -e 4 --set rounds=2 --name plain")
    server.requests.clear()
    server.respond = thinking(6000, share=0.4)
    assert delib("run menu -m m -e 4 -n 1 --set rounds=2 --name r").status == 0
    played, plain = delib("export r").lines, delib("export plain").lines
    assert [(e["metrics"], e["events"]) for e in played] == [
        (e["metrics"], e["events"]) for e in plain
    ]
    assert not told_to_be_brief(server)
    assert len(server.requests) == sum(e["calls"] for e in played)
    assert delib("stats r --format json").json[0]["calls"] == len(server.requests)
    spent = [sum(e["tokens"]["completion"] for e in run) for run in (played, plain)]
    assert spent[0] == spent[1] + 4096


@pytest.mark.parametrize(
    "how", ["--set max_tokens=4096", "--set max_tokens.agent_0=4096", "--config own.toml", "study"]
)
def test_a_cap_that_the_user_set_stays(delib, server, how):
    Path("own.toml").write_text("[models.m]\nmax_tokens = 4096\n")
    Path("study.toml").write_text('datasets = ["menu"]\n[settings]\nmax_tokens = 4096\n')
    server.respond = thinking(6000)
    delib(MENU.replace("menu", "study.toml") if how == "study" else f"{MENU} {how}")
    assert caps(server)[:3] == [4096] * 3 and told_to_be_brief(server)


def test_a_set_cap_is_another_condition_than_none(delib, server):
    delib(MENU)
    delib(f"{MENU} --set max_tokens=4096")
    assert sorted(str(e["condition"]["max_tokens"]) for e in delibtui.load()) == [
        *("4096", "4096", "None", "None")
    ]
    delib(f"{MENU} --set max_tokens=none,200 --name axis")
    assert {e["condition"]["max_tokens"] for e in delib("export axis").lines} == {None, 200}


def test_the_budget_counts_a_cut_reply_and_a_resume_does_not_pay_for_it_again(delib, server):
    server.respond = thinking(6000)
    assert delib(f"{MENU} --budget-tokens 4000").status == 1 and caps(server) == [4096]
    assert delib(f"{MENU} --budget-tokens 4400").status == 1
    assert delib(MENU).status == 0
    assert set(caps(server)[1:]) == {16384}
    assert len({json.dumps(body) for body in server.requests}) == len(server.requests)


def test_a_model_that_never_ends_meets_a_ceiling_and_has_no_score(delib, server):
    server.respond = thinking(10**9)
    result = delib(f"{MENU} --name r")
    assert result.status == 1 and "up to 32,768 tokens" in " ".join(result.err.split())
    assert caps(server)[:2] == [4096, 16384] and set(caps(server)[2:]) == {32768}
    assert not told_to_be_brief(server)
    assert all(episode["status"] == "error" for episode in delib("export r").lines)


def test_it_takes_what_a_server_allows(delib, server):
    server.respond = thinking(6000, most=8192)
    assert delib(MENU).status == 0
    assert caps(server)[:3] == [4096, 16384, 12288] and set(caps(server)[3:]) == {8192}


def test_where_the_server_allows_no_more_the_cut_reply_is_the_answer(delib, server):
    server.respond = thinking(6000, share=0.4, most=4096)
    delib("run menu -m m -e 3 -n 1 --set rounds=2 --name r")
    episodes = delib("export r").lines
    assert sum(episode["metrics"]["truncated_replies"] for episode in episodes) > 0
    assert sum(episode["calls"] for episode in episodes) == caps(server).count(4096)


def test_another_refusal_is_not_taken_for_one_of_the_cap(delib, server):
    cut = thinking(6000)
    server.respond = lambda body: failure(400, "Busy.") if server.requests[1:] else cut(body)
    delib(f"{MENU} -e 1 --name r")
    assert caps(server) == [4096, 16384]
    assert delib("export r").lines[0]["status"] == "error"


@pytest.mark.parametrize("usage", [{"prompt_tokens": 100, "completion_tokens": 4096}, None])
def test_a_cut_reply_is_a_call_in_the_token_table_though_no_episode_finished(delib, server, usage):
    server.respond = in_turn(completion("", "length", usage), failure(400, "Busy."))
    delib(f"{MENU} -e 1 --name r")
    assert delib("stats r --format json").json[0]["calls"] == 1
    assert "replies and tokens" in delib("stats r --all").out
    Path("config.toml").write_text('[models.m]\nmodel = "another"')  # nothing was played
    server.respond = answer
    assert delib(f"{MENU} -e 1 --name r").status == 0


def test_studies_reports_and_forks_do_not_turn_the_default_into_a_cap(delib, server):
    delib(f"{MENU} --name r")
    assert "max_tokens" not in delib("runs r --study").out
    delib("report r -o r.html")
    assert "--set max_tokens" not in Path("r.html").read_text()
    server.respond = thinking(6000)
    assert delib(f"fork {delib('export r').lines[0]['episode']} --turn 1").status == 0
    assert caps(server)[-1] == 16384


def test_a_seat_that_alone_has_no_cap_is_reproduced_so(delib, server):
    delib(f"{MENU} --set max_tokens=500 --set max_tokens.agent_0=none --name r")
    assert set(caps(server)) == {500, 4096}
    assert '"max_tokens.agent_0" = "none"' in delib("runs r --study").out
    delib("report r -o r.html")
    assert "--set max_tokens.agent_0=none" in Path("r.html").read_text()


def test_the_doctor_and_a_judge_get_more_room_too(delib, server):
    server.respond = thinking(6000)
    assert delib("doctor m").status == 0 and caps(server) == [4096, 16384]
    server.requests.clear()
    server.respond = thinking(6000, reply=lambda body: '{"reasoning": "", "tone": []}')
    delib("run menu -m bot:honest -e 2 --set rounds=1 --name r")
    Path("tone.toml").write_text(
        'name = "tone"\n[questions.tone]\ntype = "labels"\nask = "How?"\noptions = { rude = "" }\n'
    )
    for end in (1, 2):
        assert delib(f"annotate r --rubric tone.toml -m j -n 1 -e {end}").status == 0
    assert caps(server) == [4096, 16384, 16384]


@pytest.mark.parametrize(("cap", "tokens"), [("", "65.5k"), ("--set max_tokens=5000", "10.0k")])
def test_the_dry_run_says_what_replies_at_their_cap_would_take(delib, cap, tokens):
    out = delib(
        f"run menu -m m -e 1 --set rounds=1 --set scaffold=direct --dry-run --all {cap}"
    ).out
    assert f"would have {tokens} completion tokens" in " ".join(out.split())


@pytest.mark.parametrize("cap", ["", "--set max_tokens=4096"])
def test_a_released_run_is_found_by_its_command_and_keeps_its_cap(delib, server, cap):
    shutil.copytree(ROOT / "tests" / "releases" / "1", ".", dirs_exist_ok=True)
    Path("runs.db").write_bytes(lzma.decompress(Path("database.xz").read_bytes()))
    server.respond = thinking(6000, share=0.5)
    result = delib(f"run mine -m qwen3-32b -n 1 --set utterances=2 --set preset=base {cap}")
    assert "Run mine-c4713e" in result.err and "1 already done" in result.err
    assert set(caps(server)) == {4096}
