import pytest

from delibtui.engine.schema import IllegalMove
from tests.fake_model import answer, prompt_of, step_of
from tests.tables import bundled, check_quickly, play, scripted

ALLOCATION, MENU = bundled("allocation"), bundled("menu")
COMBINATIONS = [
    {"protocol": "structured", "memory": "shared"},
    {"memory": "private", "routing": "none"},
    {"protocol": "structured", "routing": "random"},
    {"memory": "private", "routing": "gated"},
]


def seat_of(body):
    return prompt_of(body).partition("You are ")[2][:7]


@pytest.mark.parametrize("settings", COMBINATIONS, ids=str)
@pytest.mark.parametrize("scaffold", ["paper", "direct"])
def test_each_mechanism_conforms(settings, scaffold):
    check_quickly(ALLOCATION.family, ALLOCATION.games[0], rounds=2, scaffold=scaffold, **settings)


@pytest.mark.parametrize(
    "settings",
    [COMBINATIONS[0], COMBINATIONS[2], {"routing": "none"}, {"routing": "gated"}],
    ids=str,
)
def test_the_negotiation_families_take_the_mechanisms_too(settings):
    stakeholders, bargaining = bundled("stakeholders"), bundled("bargaining")
    check_quickly(stakeholders.family, stakeholders.games[0], turns=6, **settings)
    three_parties = bargaining.games[max(bargaining.games)]
    for scaffold in ("direct", "advised"):
        check_quickly(bargaining.family, three_parties, steps=2, scaffold=scaffold, **settings)


@pytest.mark.parametrize("settings", [COMBINATIONS[0], COMBINATIONS[3]], ids=str)
def test_the_honest_bot_still_reaches_the_optimum(settings):
    for dataset in (MENU, ALLOCATION):
        assert play(dataset.family, dataset.games[3], "honest", **settings)[1]["nr"] == 1


@pytest.mark.parametrize("routing", ["random", "gated"])
def test_a_routed_message_reaches_no_other_prompt(delib, server, routing):
    server.respond = lambda body: answer(body, accept=False)
    delib(f"run allocation -m m -e 1 --set rounds=3 --set routing={routing} --name r")
    events = delib("export r").lines[0]["events"]
    routed = [event for event in events if event["kind"] in ("message", "explanation")]
    assert len(routed) > 4
    for event in routed:
        readers = {seat_of(b) for b in server.requests if f'{event["text"]}"' in prompt_of(b)}
        assert len(event["audience"]) == 2
        assert readers <= set(event["audience"])
        assert event["turn"] > 6 or readers == set(event["audience"])


def test_a_closed_gate_costs_no_writing_call(delib, server):
    server.respond = lambda body: answer(body, to="nobody")
    delib("run menu -m m -e 1 --set rounds=1 --set routing=gated --name r")
    assert [step_of(body) for body in server.requests][:4] == ["observe", "plan", "gate", "observe"]
    assert delib("export r").lines[0]["metrics"]["comm_words"] == 0


def test_the_shared_board_is_shown_once_and_counted_as_overhead(delib, server):
    posted = {"facts": ["I hold 2 rice", " I hold  2 rice"], "message": "hi", "explanation": ""}
    server.respond = lambda body: answer(body, accept=False, **posted)
    delib("run menu -m m -e 1 --set rounds=2 --set memory=none,shared --name r")
    boards = [prompt_of(body) for body in server.requests if "Facts posted" in prompt_of(body)]
    assert all(prompt.count("Facts posted") == 1 for prompt in boards)
    assert '1. agent_0: "I hold 2 rice"\n2. agent_1: "I hold 2 rice"\n\n' in boards[-1]
    plain, shared = delib("stats --format json").json
    assert plain["metrics"]["overhead_words"]["mean"] == 0
    assert shared["metrics"]["overhead_words"]["mean"] == 11 + 17 + 17


def test_private_notes_come_back_only_to_their_author(delib, server):
    server.respond = lambda body: answer(body, accept=False, notes=f"NOTE-{seat_of(body)}")
    delib("run menu -m m -e 1 --set rounds=3 --set memory=private")
    for body in server.requests:
        assert prompt_of(body).count("NOTE-") == prompt_of(body).count(f"NOTE-{seat_of(body)}") <= 1
    assert "NOTE-agent_1" in prompt_of(server.requests[-1])


def test_a_blank_note_leaves_the_last_one_standing():
    writer = scripted(*({"proposal": [], "message": "", "notes": text} for text in ("rice", " ")))
    players = {"agent_0": writer, "agent_1": scripted()}
    events, _ = play(MENU.family, MENU.games[0], players, memory="private", rounds=3)
    assert [event.text for event in events if event.kind == "notes"] == ["rice", "rice"]


def test_cost_counts_a_broadcast_once_and_no_labels():
    move = {"proposal": {}, "facts": ["a b"], "question": "c?", "message": "d e"}
    _, metrics = play(ALLOCATION.family, ALLOCATION.games[0], scripted(move), protocol="structured")
    assert [metrics[name] for name in ("messages", "comm_words", "comm_chars")] == [1, 5, 10]


def test_the_length_limit_covers_all_of_a_messages_parts():
    move = {"proposal": [], "facts": ["123456"], "message": "123456"}
    with pytest.raises(IllegalMove, match="13 characters"):
        play(MENU.family, MENU.games[0], scripted(move), protocol="structured", max_chars=10)


def test_efficiency_is_score_for_each_thousand_words(delib):
    delib("run menu -m bot:honest -m bot:silent -e 3")
    assert "words sent" in delib("stats --all").out
    honest, silent = delib("stats --format json").json
    assert honest["efficiency"] == pytest.approx(1000 / honest["metrics"]["comm_words"]["mean"])
    assert silent["efficiency"] is None


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("allocation --set routing=none --set protocol=structured", "sends none"),
        ("allocation --set routing=gated --set memory=shared", "meant to keep"),
        ("menu --set routing=random", "two seats"),
        ("menu --mode central --set memory=shared", "talks to nobody"),
    ],
)
def test_a_combination_that_makes_no_sense_is_refused(delib, options, reason):
    result = delib(f"run -m bot:honest {options}")
    assert result.status == 2
    assert reason in result.err
