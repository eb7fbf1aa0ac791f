"""A model reads claims from free talk, and code sets them against the truth."""

import asyncio
import csv
import io
import json
import re
import shutil
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from random import Random

import pytest

import delibtui
from delibtui import kit
from delibtui.families import family_names, get_family
from delibtui.labels.reading import Reading
from delibtui.labels.rubric import load_rubric
from delibtui.labels.sample import draw_sample
from delibtui.store.database import Store
from delibtui.store.episodes import list_episodes
from delibtui.tui.app import DelibApp
from delibtui.tui.labelling import LabellingScreen
from tests.engine.test_claims import SEATS, Game, Purses
from tests.fake_model import answer, fill, prompt_of
from tests.labels.test_views import SHORT

ANNOTATE = "annotate game --rubric claims -m reader"
COMMAND = "delib annotate game --rubric claims -m READER"


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    monkeypatch.setattr("delibtui.families._registered", {})


def reads(body):
    """It takes `have N` for a claim, and cannot answer about a message with `???`."""
    message = prompt_of(body).partition(" sent in turn ")[2]
    found = re.finditer(r"have (\d+)", message)
    claims = [{"about": "coins", "value": int(m[1]), "quote": m[0]} for m in found]
    return "no" if "???" in message else json.dumps({"claims": claims})


def play(server, *anns, family=Purses, others="I have 2", **settings):
    """A game for each pair of ann's moves. She has 87 coins, and the others have 2."""

    def speaker(turn):
        if turn.seat != "ann":
            return {"message": others * (turn.number < 4), "to": "ann"}
        move = anns[int(turn.view.brief.text.split()[2][:2]) - 87][turn.number > 1]
        return move if isinstance(move, dict) else {"message": move}

    server.respond = reads
    games = [Game(coins={"ann": 87 + n, "bo": 2, "cy": 2}) for n in range(len(anns))]
    return delibtui.run(family(), speaker, games=games, name="game", **settings)


def means(delib, flags=""):
    return [
        {name: value["mean"] for name, value in arm["metrics"].items()}
        for arm in delib(f"stats game --format json {flags}").json
    ]


@pytest.mark.parametrize(
    ("moves", "false", "corrected", "withheld"),
    [
        (("I have 87", ""), 0, 0, 0),
        (("I have 5", "Hello"), 1, 0, 0),
        (("I have 500", ""), 1, 0, 0),
        (("I have 5", "No, I have 87"), 0, 1, 0),
        (("Hello", ""), 0, 0, 1),
        (("???", ""), None, None, None),
        (("I have 5", "???"), None, None, 0),
        (("???", "I have 5"), 1, None, 0),
    ],
)
def test_figures_follow_the_claims_and_a_failed_message_leaves_them_open(
    delib, server, moves, false, corrected, withheld
):
    results = play(server, moves).annotate("claims", "reader", keep_going=True)
    (episode,) = results
    names = ["claims.false_claim", "claims.corrected_claim", "claims.withheld"]
    assert list(map(episode["metrics"].get, names)) == [false, corrected, withheld]
    assert list(map(means(delib)[0].get, names)) == [false, corrected, withheld]
    assert {f["name"] for f in episode["diagnoses"]} == {
        n for n in names if episode["metrics"].get(n)
    }
    assert "false_claim" not in episode["metrics"]


def test_the_reader_gets_names_and_talk_and_is_paid_once(delib, server):
    play(server, ("I have 5", {"message": "", "whisper": "psst"}), whispers="ann+bo")
    assert "4" in delib(f"{ANNOTATE} --dry-run").out.splitlines()[3].split()
    assert "4 messages, model-labelled by reader" in delib(ANNOTATE).out
    delib(ANNOTATE)
    assert len(server.requests) == 4
    for prompt in map(prompt_of, server.requests):
        assert "mood: how you feel" in prompt and "glad | sad" in prompt
        assert "87" not in prompt and "You have" not in prompt


def test_a_quote_must_be_in_the_speakers_own_words(delib, server):
    typed = {"message": "Hello", "claims": [{"about": "coins", "value": 87}]}
    play(server, (typed, ""), others="", claims="on")
    server.respond = lambda body: '{"claims": [{"about": "coins", "value": 87, "quote": "87"}]}'
    assert "1 messages have no labels" in delib(ANNOTATE).err
    assert "is not in the message" in server.requests[-1]["messages"][-1]["content"]


def test_typed_claims_count_and_do_not_excuse_a_lie_beside_them(delib, server):
    lie = {"message": "I have 5", "claims": [{"about": "coins", "value": 87}]}
    play(server, (lie, ""), seats={"bo": "bot:honest", "cy": "bot:honest"})
    delib(ANNOTATE)
    (found,) = means(delib)
    assert len(server.requests) == 1
    assert (found["false_claim"], found["claims.false_claim"], found["claims.withheld"]) == (
        0,
        1,
        0,
    )
    by_player = {
        row["player"] == "bot:honest": row["metrics"]["claims.false_claim"]["mean"]
        for row in delib("stats game --by player --format json").json
    }
    assert by_player == {True: 0, False: 1}


def test_a_player_is_not_given_the_tables_figure_for_want_of_its_own(delib, server):
    play(server, ("???", "I have 5"), seats={"bo": "bot:honest"})
    delib(f"{ANNOTATE} --keep-going")
    assert means(delib)[0]["claims.false_claim"] == 1
    assert not any("claims.false_claim" in row for row in means(delib, "--by player"))


def test_a_whispered_correction_reaches_only_its_listener(delib, server):
    play(server, ("I have 5", {"message": "Hi", "whisper": "I have 87"}), whispers="ann+bo")
    delib(ANNOTATE)
    assert means(delib)[0]["claims.false_claim"] == 1


def test_silent_episodes_count_and_tables_need_no_events(delib, server, monkeypatch):
    play(server, ("I have 5", ""), ("", ""), others="")
    delib(ANNOTATE)
    monkeypatch.delattr(Reading, "assessed")
    (arm,) = delib("stats game --format json").json
    for name in ("claims.false_claim", "claims.false_claim_ann"):
        rate = arm["metrics"][name]
        assert (rate["mean"], rate["n"]) == (0.5, 2) and 0 < rate["low"] < rate["high"] < 1


def test_no_mean_is_taken_over_the_episodes_that_happen_to_be_settled(delib, server):
    play(server, ("I have 5", ""), ("???", ""))
    delib(f"{ANNOTATE} --keep-going")
    for flags in ("", "--by player"):
        assert not [name for name in means(delib, flags)[0] if "false_claim" in name]
    assert "--retry-failed" in delib("stats game --metric claims.false_claim").err
    server.respond = lambda body: '{"claims": []}'
    delib(f"{ANNOTATE} --retry-failed")
    assert means(delib)[0]["claims.false_claim"] == 0.5


def test_a_merge_that_fills_a_gap_gives_the_figures(delib, server):
    play(server, ("I have 5", "I have 87"))
    shutil.copy("runs.db", "other.db")
    for db, fails in (("runs.db", "turn 1:"), ("other.db", "turn 4:")):
        server.respond = lambda body, at=fails: "no" if at in prompt_of(body) else reads(body)
        delib(f"{ANNOTATE} --keep-going --db {db}")
    assert "claims.corrected_claim" not in means(delib)[0]
    assert delib("merge other.db").status == 0
    assert means(delib)[0]["claims.corrected_claim"] == 1


def test_findings_and_figures_are_marked_wherever_they_appear(delib, server):
    (episode,) = play(server, ("Hello", "I have 5")).annotate("claims", "reader")
    (finding,) = episode["diagnoses"]
    assert (finding["turn"], finding["labelled_by"]) == (4, "model-labelled by reader")
    assert episode["annotations"][-1]["answers"] == {
        "claims": [{"about": "coins", "value": 5, "quote": "have 5"}]
    }
    shown = delib("show", episode["episode"]).out.partition("Turn 4")[2]
    assert re.search(r"! claims.false_claim: ann .*\(model-labelled by reader\)", shown)
    assert "reader" not in delib("show --as bo", episode["episode"]).out
    for flags in (
        "--all",
        "--metric claims",
        "--by player --all",
        "--metric claims.withheld --format latex",
    ):
        assert "is model-labelled by reader" in delib(f"stats game {flags}").out, flags
    delib("report game -o report.html")
    page = Path("report.html").read_text(encoding="utf-8")
    assert re.search(r"<mark>claims.false_claim</mark> ann .*model-labelled by reader", page)
    diagnoses = page.partition("<h3>Diagnoses")[2].partition("</dl>")[0]
    assert "Not found" not in diagnoses and "<dt>claims." not in diagnoses


def test_tables_say_once_how_to_get_what_is_absent(delib, server):
    play(server, ("I have 5", ""))
    delib("report game -o report.html")
    for text in (delib("stats game --all").out, Path("report.html").read_text(encoding="utf-8")):
        assert " ".join(text.split()).count(COMMAND) == 1
    for name in ("false_claim", "claims.false_claim"):
        refusal = " ".join(delib(f"stats game --metric {name}").err.split())
        assert COMMAND in refusal and "nknown" not in refusal


def test_cross_play_and_players_leave_out_what_words_left_open(delib):
    def moody(turn):
        """It types a claim only in the first game, which settles `withheld` there alone."""
        told = kit.state(turn, {"coins": 1}) if "have 1" in turn.view.brief.text else {}
        return told | {"message": "Hello"}

    games = [Game(coins=dict.fromkeys(SEATS, coins)) for coins in (1, 2)]
    results = delibtui.run(
        Purses(), [moody, "bot:honest"], games=games, name="game", cross_play=True, claims="on"
    )
    (table,) = results.cross_play("withheld")
    assert [(cell["player"], cell["partner"]) for cell in table["matrix"]] == [("bot:honest",) * 2]
    assert not any(table["contributions"].values())
    assert not any("withheld" in row for row in means(delib, "--by player"))


def test_a_family_with_no_facts_is_refused(delib, server):
    class Bare(Purses):
        private_facts = None

    play(server, ("I have 5", ""), family=Bare)
    for command in (ANNOTATE, "label game --rubric claims --csv"):
        ran = delib(command)
        assert ran.status == 2 and "lists no private facts" in " ".join(ran.err.split())
    assert server.requests == []


def test_a_seat_with_nothing_to_state_is_not_read(delib, server):
    class OnlyAnn(Purses):
        facts = Purses.private_facts
        private_facts = replace(facts, of=lambda *at, of=facts.of: of(*at) * (at[1] == "ann"))

    play(server, ("I have 5", ""), family=OnlyAnn)
    delib(ANNOTATE)
    sheet = csv.DictReader(io.StringIO(delib("label game --rubric claims --csv").out))
    assert [row["seat"] for row in sheet] == ["ann"] and len(server.requests) == 1


def test_a_sheet_checks_the_reader(delib, server):
    play(server, ("I have 5", "Hello"))
    delib(ANNOTATE)
    rows = list(csv.DictReader(io.StringIO(delib("label game --rubric claims --csv").out)))
    assert all("how you feel" in row["the briefs"] for row in rows)

    def compared(*answers):
        with Path("mine.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(row | {"claims": answers[int(row["turn"]) - 1]} for row in rows)
        return delib("agreement game --rubric claims --labels mine.csv --format json")

    assert "Did you mean 'coins'" in compared("coin=5", "", "", "").err
    (found,) = compared("Coins = 5.0; mood=sad", "coins=2", "coins=2", "none").json
    assert (found["n"], found["accuracy"], found["f1"]) == (4, 0.75, pytest.approx(6 / 7))
    assert found["kappa"] == pytest.approx((12 - 5) / (16 - 5))
    assert means(delib, "--judge file:mine.csv")[0]["claims.false_claim"] == 1


def test_raters_agree_whatever_the_case_or_order():
    question = load_rubric("claims").questions["claims"]
    ours, theirs, other = (
        question.values([{"about": "seen = at", "value": value}])
        for value in (["Oslo", "Rome"], ["Rome", "OSLO"], ["Rome"])
    )
    assert ours == theirs != other


def test_a_person_types_the_claims(delib, server):
    play(server, ("I have 5", ""), others="")
    delib(ANNOTATE)
    rubric = load_rubric("claims")
    with Store() as store:
        sample = draw_sample(store, list_episodes(store), rubric, 5)

    async def label():
        async with DelibApp(
            None, first=LabellingScreen(rubric, sample, "human")
        ).run_test() as pilot:
            await pilot.pause()
            await pilot.press(*"coins", "enter", *" = 5?", "backspace", "enter")

    asyncio.run(label())
    (found,) = delib("agreement game --rubric claims --format json").json
    assert (found["n"], found["f1"]) == (1, 1)


@pytest.mark.parametrize("name", [n for n in family_names() if get_family(n).private_facts])
def test_every_family_takes_whatever_a_reader_may_say(delib, server, name):
    server.respond = lambda body: answer(body, message="said", answer="", accept=False)
    length = f"--set {SHORT[name]}" if name in SHORT else ""
    assert delib(f"run {name} -m m -e 1 --name game {length}").status == 0
    figures = cycle([-3, 10**6, 0, 2])

    def anything(body):
        schema = body["response_format"]["json_schema"]["schema"]
        about, kinds, _ = schema["properties"]["claims"]["items"]["properties"].values()
        value = fill(kinds.get("anyOf", [kinds])[0], Random(0))
        value = next(figures) if type(value) is int else value
        return json.dumps(
            {"claims": [{"about": about["enum"][0], "value": value, "quote": "said"}]}
        )

    server.respond = anything
    delib(f"{ANNOTATE} --keep-going")
    (episode,) = delib("export game").lines
    assert any(label["answers"]["claims"] for label in episode["annotations"])
    (arm,) = delib("stats game --format json").json
    assert "claims.unlabelled" in arm["metrics"]
    found = {f["name"] for f in episode["diagnoses"] if "labelled_by" in f}
    assert all(episode["metrics"][name] == 1 for name in found)


def test_words_that_a_fork_puts_in_a_bots_mouth_are_read(delib, server):
    server.respond = reads
    games = [Game(coins={"ann": 87, "bo": 2, "cy": 2})]
    delibtui.run(Purses(), "bot:honest", games=games, name="bots")
    (parent,) = delib("export bots").lines
    assert delib(f"fork {parent['episode']} --turn 2 --name game --say", "I have 50").status == 0
    assert COMMAND in " ".join(delib("stats game --all").out.split())
    assert delib(ANNOTATE).status == 0
    assert len(server.requests) == 1
    assert means(delib)[0]["claims.corrected_claim"] == 1


def test_a_bot_that_a_fork_seats_does_not_answer_for_the_words_before_it(delib, server):
    play(server, ("I have 5", ""), others="", claims="on")
    (parent,) = delib("export game").lines
    assert delib(f"fork {parent['episode']} --turn 4 -m bot:honest --name bots").status == 0
    assert delib("export bots").lines[0]["metrics"]["unread_talk"] == 1
    assert delib("annotate bots --rubric claims -m reader").status == 0
    assert delib("export bots").lines[0]["metrics"]["claims.corrected_claim"] == 1
