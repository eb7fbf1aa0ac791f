"""`delib withdraw` and `relink`."""

import json
import os
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from delibtui.people import withdrawal
from delibtui.store.database import Store, now
from delibtui.store.episodes import episodes_of_run, get_episode, set_aside, set_status
from delibtui.store.ledger import Flight, add_flight, end_flight
from delibtui.store.locks import sole_worker
from delibtui.store.participants import participants_of, token_hash, update_participant
from tests.fake_model import answer
from tests.judges import TONE
from tests.served import RUN, SECRET, join, play, serve, sit
from tests.server import failure

WORDS, OUTSIDE_ID = "zanzibar", "5f3a9-outside"


@pytest.fixture
def store():
    with Store() as opened:
        opened.db.execute("PRAGMA secure_delete = OFF")  # as most builds of SQLite have it
        serve(opened)
        yield opened


def traces(text, path="runs.db"):
    """The files that hold it, and the compressed columns."""
    found = [f.name for f in Path().glob(f"{path}*") if text.encode() in f.read_bytes()]
    with closing(sqlite3.connect(path)) as db:
        for table, column in (("call_archives", "bodies"), ("judge_calls", "request")):
            blobs = (zlib.decompress(b) for (b,) in db.execute(f"SELECT {column} FROM {table}"))
            found += [table] * any(text.encode() in blob for blob in blobs)
    return found


def bills(store):
    figures = "episode, prompt_tokens, completion_tokens, cost_usd, error IS NULL"
    return [store.rows(f"SELECT {figures} FROM {table}") for table in ("calls", "judge_calls")]


def test_no_byte_of_them_stays_and_the_bill_does(delib, server, store):
    ours = play(store, {"alice": "ann"}, f"I am from {WORDS}", "m")
    earlier = play(store, {"alice": "ann"}, f"Again {WORDS}", "m")
    theirs = play(store, {"alice": "bo"}, "I am from Leeds", "m")
    join(store, "ann", OUTSIDE_ID, answers={"why": WORDS}, bonuses={ours.id: 4.25})
    join(store, "bo", "other", answers={"fair": 3}, bonuses={theirs.id: 1})
    Path("tone.toml").write_text(TONE)
    server.respond = lambda body: json.dumps({"greets": {"answer": True, "quote": "I am from"}})
    assert delib("annotate study --rubric tone.toml -m judge").status == 0
    set_aside(store, earlier.id, overwriting=True)
    server.respond = answer
    for fork in ("--turn 2 --name late", "--turn 1 --name fresh"):
        assert delib(f"fork {ours.id} -m m {fork}").status == 0
    assert delib(f"fork {ours.id[:8]} -m m --turn 1 --name said --say", f"not {WORDS}").status == 0
    server.respond = lambda body: failure(400, f"cannot take {WORDS}")
    delib(f"fork {episodes_of_run(store, 'late')[0].id} -m m2 --turn 2 --name failed")
    assert {"call_archives", "judge_calls"} < set(traces(WORDS))
    paid, tokens = bills(store), [row.split()[-1] for row in delib("runs").out.splitlines() if row]

    done = delib("withdraw study", OUTSIDE_ID)
    assert done.status == 0 and "$4.25" in done.err and "5 episodes" in done.err
    assert OUTSIDE_ID not in done.out + done.err
    assert traces(WORDS) == traces(OUTSIDE_ID) == []
    assert bills(store) == paid
    assert [row.split()[-1] for row in delib("runs").out.splitlines() if row][3:] == tokens[3:]
    assert delib("export fresh").lines[0]["status"] == "done"  # it kept no move of theirs
    assert "Leeds" in delib(f"show {theirs.id} --calls").out
    assert delib("export study --format bonuses").out == "other,1.00\n"
    assert store.rows("SELECT DISTINCT episode FROM scores WHERE run = 'study'") == [(theirs.id,)]
    for command in (
        *(f"show {ours.id} {flag}" for flag in ("", "--as bob", "--calls", "--judge-calls")),
        *(f"export study said {flag}" for flag in ("", "--calls", "--format csv")),
        *(f"export study late --format {form}" for form in ("moves", "sft", "preferences")),
        *("stats study late said", "report study", "runs study", "withdraw study ann"),
    ):
        assert (result := delib(command)).status == 0, (command, result.err)
    assert "erased, since a participant withdrew" in delib(f"show {ours.id}").out
    assert "nothing to fork" in delib(f"fork {ours.id} --turn 1 -m m").err


def test_their_words_go_from_a_system_prompt_and_a_schema(delib, server, store):
    episode = play(store, {"alice": "ann"}, partner="m")
    join(store, "ann")
    with store.transaction() as db:
        texts = store.put_text(f"Judge: {WORDS}"), store.put_text(json.dumps({"enum": [WORDS]}))
        db.execute("UPDATE calls SET system_text = ?, options_text = ?", texts)
    assert episode.calls and (delib("withdraw study ann").status, traces(WORDS)) == (0, [])


def test_a_running_server_stores_an_erased_prompt_again(delib, server, store):
    play(store, {"alice": "ann"}, partner="m")
    join(store, "ann")
    prompt = store.get_text(store.rows("SELECT system_text FROM calls")[0][0])
    with store.transaction():
        store.put_text(prompt)
    assert delib("withdraw study ann").status == 0
    with store.transaction():
        assert store.get_text(store.put_text(prompt)) == prompt


def test_the_others_at_the_table_keep_their_answers_bonus_and_counts(delib, store):
    shared = play(store, {"alice": "ann", "bob": "bo"}, WORDS, pastes=1)
    set_status(store, shared.id, "done", shared.metrics | {"survey.fair": 4})
    join(store, "ann", "a", answers={"fair": 7})
    bo = join(store, "bo", "b", answers={"fair": 1}, bonuses={shared.id: 2})
    assert delib("withdraw study ann").status == 0
    assert participants_of(store, RUN)[1] == bo
    assert store.rows("SELECT DISTINCT seat FROM move_times") == [("bob",)]
    erased = get_episode(store, shared.id)
    assert (erased.status, erased.score, erased.metrics) == ("dropout", None, {})
    assert ",1,0,0,2.00," in delib("export study --format participants").out  # a game finished


@pytest.mark.parametrize("is_at_survey", [True, False], ids=["may yet answer", "partner unpaid"])
def test_it_waits_for_what_a_server_has_yet_to_store(delib, store, monkeypatch, is_at_survey):
    monkeypatch.setattr(withdrawal, "TABLE_WAIT_S", 0)
    shared = play(store, {"alice": "ann", "bob": "bo"})
    join(store, "ann", page="survey" if is_at_survey else "exit")
    join(store, "bo", page="exit" if is_at_survey else "play", episode=shared.id)
    with sole_worker(store, ["serve study"]):
        assert "Try again" in delib("withdraw study ann").err
    assert get_episode(store, shared.id) == shared


def test_a_table_in_play_is_left_to_its_server(delib, store, monkeypatch):
    monkeypatch.setattr(withdrawal, "TABLE_WAIT_S", 0)
    person = join(store, "ann", OUTSIDE_ID, "play")
    with closing(sit(store, {"alice": "ann"})) as game:
        game.person.keep_draft([["message", WORDS]])
    with sole_worker(store, ["serve study"]):
        refused = delib("withdraw study ann")
        assert refused.status == 2 and "Try again in a moment" in refused.err
        (left,) = participants_of(store, RUN)
        assert (left.page, left.ending, left.cookie_hash) == ("exit", "dropped", None)
        assert left.withdrawn_at and traces(WORDS)

        def end_table(seconds):
            update_participant(store, person, bonuses={game.episode.id: 0.5})
            set_status(store, game.episode.id, "dropout")
            store.write("UPDATE served_runs SET served_at = ?", [now()])

        monkeypatch.setattr(withdrawal, "TABLE_WAIT_S", 60)
        monkeypatch.setattr(withdrawal.time, "sleep", end_table)
        assert "the bonus is $0.50" in delib("withdraw study", OUTSIDE_ID).err
    assert traces(WORDS) == []


def test_with_no_server_an_open_game_is_ended_and_its_calls_counted(delib, server, store):
    join(store, "ann", page="play")
    with closing(sit(store, {"bob": "ann"}, "m")) as game:
        game.advance()
        game.person.keep_draft([["message", WORDS]])
    bill = get_episode(store, game.episode.id).bill
    assert delib("withdraw study ann").status == 0
    ended = get_episode(store, game.episode.id)
    assert (ended.status, ended.bill, traces(WORDS)) == ("dropout", bill, []) and bill.calls


def test_a_servers_calls_in_flight_keep_their_rows(delib, store):
    episode = play(store, {"alice": "bo"})
    join(store, "ann")
    rows = [add_flight(store, Flight(episode.id, None, "s", "m", n, 0, 0)) for n in (1, 2, 3)]
    end_flight(store, rows[0], "s")
    assert delib("withdraw study ann").status == 0
    end_flight(store, rows[1], "s")
    assert store.rows("SELECT unconfirmed_prompt_tokens FROM calls_in_flight") == [(3,)]


def test_a_reader_that_holds_the_old_pages_is_reported(delib, store, monkeypatch):
    monkeypatch.setattr("delibtui.store.erasure.CHECKPOINT_WAIT_MS", 1)
    join(store, "ann", OUTSIDE_ID)
    with Store() as reader:
        reader.hold_still()
        reader.rows("SELECT * FROM outside_ids")
        held = delib("withdraw study", OUTSIDE_ID)
    assert held.status == 1 and "delib withdraw study ann" in held.err
    assert (delib("withdraw study ann").status, traces(OUTSIDE_ID)) == (0, [])


@pytest.mark.parametrize(("flag", "typed", "is_erased"), [("", "", 0), ("", "y", 1), ("-y", "", 1)])
def test_a_terminal_is_asked_first(store, flag, typed, is_erased):
    join(store, "ann", OUTSIDE_ID, bonuses={"e": 2})
    pty = pytest.importorskip("pty")
    keyboard, terminal = pty.openpty()
    with os.fdopen(keyboard, "w") as keys, os.fdopen(terminal) as stdin:
        print(typed, file=keys, flush=True)
        command = [sys.executable, "-m", "delibtui", "withdraw", RUN, "ann", *flag.split()]
        said = subprocess.run(command, stdin=stdin, capture_output=True, text=True).stderr
    assert bool(flag) or said.index("$2.00") < said.index("[y/N]")
    assert bool(participants_of(store, RUN)[0].withdrawn_at) == is_erased


def test_a_new_link_is_stored_only_as_a_hash(delib, store):
    join(store, "ann", OUTSIDE_ID, "quiz")
    path, _, token = delib("relink study", OUTSIDE_ID).out.strip().partition("?resume=")
    assert path == f"/s/{SECRET}/" and traces(token) == []
    assert participants_of(store, RUN)[0].link_hash == token_hash(token)
    delib("withdraw study ann")
    assert participants_of(store, RUN)[0].link_hash is None
    assert "has withdrawn" in delib("relink study ann").err


@pytest.mark.parametrize("command", ["withdraw", "relink"])
def test_a_wrong_run_or_id_changes_nothing(delib, store, command):
    person = join(store, "ann", OUTSIDE_ID)
    delib("run menu -m bot:honest -e 1 --name bots")
    for given, words in [("study an", "Nobody"), ("bots ann", "no participants"), ("x ann", "run")]:
        refused = delib(f"{command} {given}")
        assert refused.status == 2 and words in refused.err
    assert participants_of(store, RUN) == [person]
