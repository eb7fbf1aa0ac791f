"""What the exports and the other readers make of participants, dropouts and stand-ins."""

import csv
import io

import pytest

from delibtui.episodes.selection import Selection
from delibtui.store import browsing
from delibtui.store.database import Store
from delibtui.store.episodes import episodes_of_run
from delibtui.store.move_times import UNCOUNTED, record_move_time
from delibtui.training.decisions import Decisions
from tests.served import join, leave, play, serve


@pytest.fixture
def store():
    with Store() as opened:
        serve(opened)
        yield opened


def table(result):
    assert result.status == 0, result.err
    return list(csv.DictReader(io.StringIO(result.out)))


def test_each_participant_is_a_row_and_what_they_typed_stays_text(delib, store):
    whole = play(store, {"alice": "ann"}, pastes=2)
    leave(store, play(store, {"alice": "bo"}), "alice", 2, "bot:honest")
    answers = {"fair": 6, "why": '=cmd()\n"so"'}
    join(store, "ann", "A1", answers=answers, bonuses={whole.id: 4.25}, quiz_tries=1)
    join(store, "bo", "@B2", ending="dropped")
    join(store, "cy", "C3", "quiz")
    ann, bo, cy = table(delib("export study --format participants"))
    moves = len(store.rows("SELECT 1 FROM move_times WHERE episode = ?", [whole.id]))
    assert ann.items() >= {
        **{"id": "A1", "participant": "ann", "ending": "completed", "quiz_tries": "1"},
        **{"games_finished": "1", "dropped_out": "0", "bonus": "4.25", "pasted": "1"},
        **{"keys": str(12 * moves), "pastes": str(2 * moves), "tab_switches": str(moves)},
        **{"survey.fair": "6", "survey.why": '\'=cmd()\n"so"'},
        "arm": "alice=human, bob=bot:honest",
    }.items()  # fmt: skip
    assert [bo[n] for n in ("id", "games_finished", "dropped_out", "pasted")] == ["'@B2", *"010"]
    assert [cy[n] for n in ("page", "arm", "took_s", "keys", "pasted")] == ["quiz", "", "", "", ""]
    for command in ("export study", "export study --format csv", "export study --format moves"):
        assert "ann" in (out := delib(command).out) and "A1" not in out


def test_the_bonus_file_is_ready_for_bulk_payment(delib, store):
    join(store, "ann", "A1", bonuses={"a": 4, "b": 0.25})
    join(store, "bo", "B2", bonuses={"a": 0})
    join(store, "cy", "C3", "survey", bonuses={"a": 1234.5})
    join(store, "di", "me,999\nD4", bonuses={"a": 1})
    paid = delib("export study --format bonuses")
    assert paid.out == "A1,4.25\nC3,1234.50\n"
    assert "Still taking part in study: 1." in paid.err and "1.00 for di" in paid.err


def test_without_outside_ids_the_pseudonym_is_paid(delib, store):
    serve(store, id_parameter=None)
    join(store, "ann", bonuses={"a": 2})
    paid = delib("export study --format bonuses")
    assert (paid.out, paid.err) == ("ann,2.00\n", "")


def test_what_cannot_be_exported_says_why(delib, store):
    delib("run menu -m bot:honest -e 1 --name bots")
    assert "no participants" in delib("export bots --format bonuses").err
    assert "served to people" in delib("runs study --study").err


def test_a_stand_ins_moves_are_never_a_persons(delib, store):
    episode = leave(store, play(store, {"alice": "ann"}), "alice", 3, "bot:silent")

    def moves(run="study"):
        rows = table(delib(f"export {run} --format moves --seat alice"))
        return [
            tuple(row.get(n) for n in ("turn", "player", "participant", "keys")) for row in rows
        ]

    assert moves()[:2] == [("1", "human", "ann", "12"), ("3", "bot:silent", "", "")]
    assert [row["turn"] for row in table(delib("export study --format moves -m human"))] == ["1"]
    assert table(delib("export study --format moves -m bot:silent"))[0]["turn"] == "3"
    (line,) = delib("export study").lines
    assert line["participants"] == {"alice": "ann"}
    assert line["dropouts"] == {"alice": {"turn": 3, "stand_in": "bot:silent"}}
    assert next(e for e in line["events"] if e["kind"] == "move")["tab_switches"] == 1
    trained = delib("export study --format sft")
    assert trained.out == "" and "a participant left: 1" in trained.err
    shown = delib(f"show {episode.id}").out
    assert "ann left in turn 3, and bot:silent took over" in shown and "keys: 12" in shown
    assert "dropouts" in delib("runs").out and "ann" in delib("runs study").out
    for terms in ("status:dropout", "player:silent", "participant:ann"):
        assert browsing.page(store, browsing.parse_filter(terms), "game", False, 9) == [episode]
    record_move_time(store, episode.id, 3, "alice", 1, UNCOUNTED)  # they moved, and then left
    assert moves()[1] == ("3", "human", "ann", "")


def test_a_previews_empty_seat_is_its_bots(delib, store):
    episode = leave(store, play(store, {"alice": "ann"}), "bob", 0, "bot:silent")
    assert "alice: ann; bob: bot:silent stood in" in delib(f"show {episode.id}").out


def test_a_fork_of_their_game_is_no_participants(delib, store):
    episode = leave(store, play(store, {"alice": "ann"}), "alice", 3, "bot:silent")
    assert "nobody is here to play alice" in delib(f"fork {episode.id} --turn 2").err
    assert delib(f"fork {episode.id} --turn 2 -m bot:honest --name what-if").status == 0
    (fork,) = episodes_of_run(store, "what-if")
    assert (fork.status, fork.participants, fork.dropouts) == ("done", None, None)
    rows = table(delib("export what-if --format moves --seat alice"))
    made = [(row["inherited"], row["player"], row["participant"]) for row in rows]
    assert made[:2] == [("1", "human", "ann"), ("0", "bot:honest", "")]


def test_a_persons_reworded_move_is_not_credited_to_who_took_the_seat(delib, store):
    episode = play(store, {"alice": "ann"})
    delib(f"fork {episode.id} --turn 1 -m bot:honest --name what-if --say", "Other words.")
    decisions = Decisions(store, forks := episodes_of_run(store, "what-if"), Selection())
    first, *later = decisions.of(forks[0], edited=True)
    assert (first.origin, first.player) == ("edited", "human")
    assert {made.player for made in later} == {"bot:honest"}
