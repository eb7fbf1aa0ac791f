import copy
import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import delibtui
from delibtui import EndpointError, Env, InputError
from delibtui.datasets.library import load_dataset
from delibtui.datasets.making import checked_sizes, generate_dataset, stated_sizes
from delibtui.episodes.job import game_text
from delibtui.families import family_names, get_family
from delibtui.kit import Data
from delibtui.output.export import event_json
from tests.paths import ROOT
from tests.server import completion, failure
from tests.stepping import finish, offer, short

BOULWARE = {"party_1": "bot:boulware"}
TALK = {"routing": "gated", "memory": "private", "scratchpad": False, "whispers": "all"}


def requests_in(pairs):
    return sorted(json.dumps(pair) for pair in pairs)


@pytest.mark.filterwarnings("ignore:.*forfeited")
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, {}) for name in family_names()),
        ("menu", TALK),
        ("stakeholders", {"scratchpad": False}),
        ("menu", {"moderator": "bot:silent"}),
    ],
)
def test_it_asks_scores_and_records_just_as_a_sweep_does(server, name, settings):
    settings = short(name) | settings
    (swept,) = delibtui.run(name, "m", start=1, end=2, seed=3, scaffold="direct", settings=settings)
    sent = [(r["messages"], r["response_format"]["json_schema"]["schema"]) for r in server.requests]

    env = Env(name, settings=settings)
    env.reset(game=1, seed=3)
    assert set(env.rewards.values()) == {0} and env.metrics == {}
    seen = finish(env)
    assert requests_in((o.messages, o.schema) for o in seen) == requests_in(sent)
    assert env.metrics == swept["metrics"]
    assert env.rewards == {seat: swept["metrics"][f"payoff_{seat}"] for seat in env.seats}
    assert list(map(event_json, env.events)) == swept["events"]


def test_a_bad_reply_is_explained_and_the_third_forfeits():
    env = Env("bargaining", seats=BOULWARE, settings={"steps": 6})
    first = env.reset(game=0, seed=0)["party_0"]
    asked, rewards, done = env.step({"party_0": "I \ud800 accept!"})
    again = asked["party_0"]
    assert (again.turn, again.messages[:2], done) == (1, first.messages, False)
    assert [message["role"] for message in again.messages[2:]] == ["assistant", "user"]
    assert again.problem in again.messages[-1]["content"] and first.problem is None
    assert rewards == {"party_0": 0, "party_1": 0}

    asked, *_ = env.step({"party_0": offer(first)}, cut_off=["party_0"])
    assert "cut off" in asked["party_0"].problem
    asked, *_ = env.step({"party_0": None})
    assert (asked["party_0"].turn, asked["party_0"].problem) == (3, None)
    env.step({"party_0": f"<think>{{no}}</think>```json\n{offer(first, action='accept')}\n```"})
    counts = [env.metrics[k] for k in ("invalid_replies", "truncated_replies", "forfeits")]
    assert counts == [2, 1, 1] and env.metrics["agreement"] == 1
    assert env.step({}) == ({}, env.rewards, True)


@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize("name", family_names())
def test_a_fork_is_the_same_game_and_goes_its_own_way(name, recorded):
    env = Env(name, settings=short(name), name="r" if recorded else None)
    asked = env.reset(game=0, seed=1)
    # In the middle of a turn, and in a round with its last seat's move in.
    env.step({next(iter(asked)): "nonsense"})
    for _ in range(3 * (len(asked) > 1)):
        env.step({list(asked)[-1]: "nonsense"})
    before, twin, other = copy.deepcopy(env.asked), env.fork(), copy.deepcopy(env)
    assert twin.asked == before
    while not other.done:
        other.step(dict.fromkeys(other.asked, ""))
    assert env.asked == before
    assert finish(twin) == finish(env)
    assert twin.events == env.events != other.events
    if recorded:
        stored = {e["episode"]: e for e in delibtui.load("r-forks")}
        assert stored[twin.episode]["parent"] == env.episode
        assert stored[twin.episode]["events"] == delibtui.load("r")[0]["events"]


def test_a_forks_seed_changes_only_later_draws():
    env = Env("bargaining", seats={"party_1": "bot:random"})
    reply = offer(env.reset(0, 0)["party_0"])
    env.step({"party_0": reply})
    twins = [env.fork(seed) for seed in (None, 1, 1, 2)]
    assert all(twin.events == env.events for twin in twins)
    for one in (env, *twins):
        one.step({"party_0": reply})
    assert env.events == twins[0].events != twins[1].events == twins[2].events != twins[3].events


def test_resets_meet_every_game_in_an_order_that_the_seed_fixes():
    def order(seed):
        env.reset(seed=seed)
        return [env.game, *(env.reset() and env.game for _ in env.games[1:])]

    env = Env("split-qa")
    assert order(1) == order(1) != order(2)
    assert sorted(order(1)) == list(load_dataset("split-qa").games)


def test_processes_with_no_seed_draw_different_games(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    code = "import delibtui; print(delibtui.Env('split-qa', generate=True).reset())"
    assert len({subprocess.check_output([sys.executable, "-c", code]) for _ in range(3)}) == 3


@pytest.mark.parametrize("generate", [True, False])
def test_only_a_seed_makes_two_envs_meet_the_same_games(generate):
    def games(env):
        return [env.reset() and env.game for _ in range(6)]

    def made(**seed):
        return Env("split-qa", generate=generate, **seed)

    assert games(made()) != games(made())
    assert games(made(seed=None)) != games(made(seed=None))
    assert games((env := made()).fork()) != games(env)
    assert games(made(seed=0)) == games(made(settings={"seed": 0})) != games(made(seed=1))


def test_a_reset_with_no_seed_is_the_games_next_repeat():
    swept = delibtui.run("bargaining", "bot:random", end=1, repeats=2)
    env = Env("bargaining", seats={"party_0": "bot:random"})
    for episode in swept:
        env.reset(game=0)
        opening = list(map(event_json, env.events))[:2]
        assert opening == episode["events"][:2]
    assert swept[0]["events"][:2] != swept[1]["events"][:2]


GENERATING = [n for n in family_names() if get_family(n).data.generate is not Data().generate]


@pytest.mark.parametrize("name", GENERATING)
def test_fresh_games_are_new_and_can_be_drawn_again(name):
    env = Env(name, generate=True)
    first = env.reset(seed=5)
    number = env.game
    assert env.reset() != first and env.game != number
    assert env.reset(number, 5) == first
    fresh = game_text(env._games.job(0, 0, 0).setup.game)
    known = [load_dataset(name).games[0], generate_dataset(name, "g", 1).games[0]]
    assert fresh not in map(game_text, known)


@pytest.mark.parametrize("name", GENERATING)
def test_a_generated_dataset_states_its_sizes(name):
    dataset = generate_dataset(name, "g", 1)
    assert checked_sizes(dataset.family, stated_sizes(dataset)) == dataset.family.data.sizes_type()


def test_fresh_games_have_the_sizes_of_their_dataset():
    def facts(name, **options):
        brief = Env(name, **options).reset(0)["member_1"].messages[1]["content"]
        return brief.count("\n- ")

    hard = facts("committee-hard")
    assert facts("committee-hard", generate=True) == hard > facts("committee", generate=True)
    assert facts("committee-hard", generate={"shared": 17}) == hard + 2


def test_a_copy_is_a_fork_and_a_pickle_is_refused_with_the_way_round():
    env = started()
    twin = copy.copy(env)
    twin.step({"party_0": offer(twin.asked["party_0"])}, cut_off="party_0")
    assert "cut off" in twin.asked["party_0"].problem and env.asked["party_0"].problem is None
    with pytest.raises(TypeError, match="Make one in each process"):
        pickle.dumps(env)


def test_recorded_episodes_open_like_any_other(delib):
    with Env(
        "bargaining", BOULWARE, generate={"issues": 2}, db="runs.db", name="rl", label="v1"
    ) as env:
        for _ in range(2):
            assert len(env.reset(7, 0)["party_0"].schema["properties"]["offer"]["required"]) == 2
            finish(env)
    first, second = delib("export rl").lines
    assert first["events"] == second["events"] and first["episode"] != second["episode"]
    assert first["players"] == {"party_0": "python:v1", **BOULWARE}
    assert first["metrics"] == env.metrics
    assert delib("stats rl --format json").json[0]["copies"] == 1
    assert "python:v1" in delib("show", env.episode).out
    assert "refill its seats" in delib("fork --turn 1", env.episode).err
    assert delib("fork --turn 1 -m bot:honest", env.episode).status == 0


def test_a_model_fills_a_seat_and_its_fault_is_never_a_reward(server):
    env = Env("bargaining", seats={"party_1": "m"}, steps=2)
    reply = offer(first := env.reset(0)["party_0"])
    server.respond = lambda body: failure(400, "no")
    with pytest.raises(EndpointError):
        env.step({"party_0": reply})
    assert (env.asked, env.done) == ({}, False)
    server.respond = lambda body: offer(first, action="accept")
    _, rewards, done = env.step({})
    assert done and max(rewards.values()) > 0
    assert list(Path().iterdir()) == []

    server.respond = lambda body: completion("", "length")
    env.reset(0)
    env.step({"party_0": reply})
    with pytest.raises(EndpointError, match="cut off"):
        env.step({"party_0": reply})
    assert not env.done


def test_a_fork_pays_for_no_call_again_and_outlives_its_parent(server):
    env = Env("menu", seats={"agent_0": "m"}, scaffold="paper", rounds=2, name="r")
    env.reset(0)
    paid, twin = len(server.requests), env.fork()
    assert len(server.requests) == paid > 1
    env.close()
    finish(twin)
    (stored,) = delibtui.load("r-forks")
    assert stored["calls"] == len(server.requests) - paid
    assert stored["condition"]["scaffold.agent_1"] == "direct"


def test_a_run_takes_no_other_model_under_the_same_name(server):
    for model in ("a", "b"):
        Path(f"{model}.toml").write_text(f'[models.m]\nmodel = "{model}"')
    Env("bargaining", {"party_0": "m"}, name="r", config="a.toml").reset(0)
    with pytest.raises(InputError, match="went from a to b"):
        Env("bargaining", {"party_0": "m"}, name="r", config="b.toml")


@pytest.mark.parametrize("name", [None, "r"])
def test_the_clock_counts_the_seconds_that_the_caller_reports(name):
    env = Env("bargaining", seats=BOULWARE, time_limit=10, name=name)
    reply = offer(env.reset(0)["party_0"])
    env.step({"party_0": "no"}, seconds=6)
    assert env.step({"party_0": reply}, seconds=6)[2]
    assert env.metrics["timed_out"] == 1


def started():
    env = Env("bargaining")
    env.reset(0)
    return env


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: Env("bargainng"), "Did you mean 'bargaining'"),
        (lambda: Env("bargaining", {"party_9": "bot:honest"}), "Unknown seat"),
        (lambda: Env("bargaining", {"party_1": "human"}), "cannot seat a person"),
        (lambda: Env("split-qa", dict.fromkeys(Env("split-qa").seats, "bot:honest")), "Every seat"),
        (lambda: Env("bargaining", steps=[2, 4]), "one value"),
        (lambda: Env("menu", settings={"scaffold.agent_0": "paper"}), "only be direct"),
        (lambda: Env("menu", generate={"dishs": 3}), "Unknown menu size"),
        (lambda: Env(["menu"]), "one name or file"),
        (lambda: Env("menu", "bot:honest"), "seats must be a mapping"),
        (lambda: Env("menu", {"agent_0": None}), "a name or a function"),
        (lambda: Env("menu", {0: "bot:honest"}), "a seat's id"),
        (lambda: Env("menu", settings="rounds=2"), "settings must be a mapping"),
        (lambda: Env("menu", generate=5), "True or sizes"),
        (lambda: Env("menu", label=1), "must be text"),
        (lambda: started().step({}, cut_off=True), "a list of seats"),
        (lambda: started().step({}, seconds="1"), "from 0 up"),
        (lambda: Env("menu").step({}), "reset"),
        (lambda: Env("menu").reset(999), "no game 999"),
        (lambda: Env("menu").reset("1"), "whole number"),
        (lambda: started().step("text"), "for each seat"),
        (lambda: started().step({"party_1": "{}"}), "waits for party_0"),
        (lambda: started().step({"party_0": {}}), "must be text"),
    ],
)
def test_misuse_is_named(misuse, message):
    with pytest.raises(InputError, match=message):
        misuse()


def test_diagnoses_are_worked_out_only_when_the_metrics_are_asked_for(monkeypatch):
    scoring, looked = "delibtui.families.bargaining.scoring", []
    monkeypatch.setattr(f"{scoring}.deals_below_reserved", lambda *given: looked.append(1) or [])
    env = Env("bargaining")
    env.reset(0)
    _, rewards, done = env.step({"party_0": '{"action": "end", "message": ""}'})
    assert done and not looked
    assert rewards == {seat: env.metrics[f"payoff_{seat}"] for seat in env.seats}
    assert env.metrics["below_own_threshold"] == 0 and looked == [1]


def test_tools_run_once_in_a_turn_however_many_replies_it_takes(monkeypatch):
    runs = []
    monkeypatch.setattr(
        "delibtui.families.bargaining.tools._both",
        lambda turn: runs.append(turn.number) or [("options", f"For turn {turn.number}", {})],
    )
    env = Env("bargaining")
    env.reset(0)
    for _ in range(3):
        asked, _, _ = env.step({"party_0": "No move."})
    assert runs == [1, 2]
    assert "For turn 2" in asked["party_1"].messages[-1]["content"]
    assert [e.text for e in env.events if e.kind == "options"] == ["For turn 1", "For turn 2"]
