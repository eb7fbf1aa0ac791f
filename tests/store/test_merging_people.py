"""`delib merge` of runs that were served to people."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from delibtui.store.database import Store
from delibtui.store.episodes import episodes_of_run
from delibtui.store.locks import sole_worker
from delibtui.store.participants import (
    outside_ids,
    participants_of,
    served_run,
    token_hash,
    update_participant,
)
from tests.people.test_withdrawal import traces
from tests.served import RUN, SECRET, join, leave, play, serve, sit


def site(file, name, outside_id, partner="bot:honest", **people):
    with Store(Path(file)) as store:
        serve(store, **people)
        episode = play(store, {"alice": name}, f"words of {name}", partner)
        join(store, name, outside_id, episode=episode.id, bonuses={episode.id: 1.5})
    return episode


def copy(file, to):
    with closing(sqlite3.connect(file)) as source, closing(sqlite3.connect(to)) as target:
        source.backup(target)


def test_two_sites_games_both_count_though_they_have_one_id(delib):
    assert site("a.db", "ann", "A1").id == site("b.db", "bo", "B2").id
    with Store(Path("b.db")) as store:
        leave(store, play(store, {"alice": "cy"}), "alice", 3, "bot:silent")
    assert "3 episodes added" in delib("merge a.db b.db").err
    assert "0 episodes added, 0 brought up to date, 3 already" in delib("merge b.db a.db").err
    with Store() as store:
        games = {e.participants["alice"]: e for e in episodes_of_run(store, RUN)}
        assert [games[name].status for name in ("ann", "bo", "cy")] == ["done", "done", "dropout"]
        for person in participants_of(store, RUN):
            own = games[person.name].id
            assert (person.episode, person.bonuses) == (own, {own: 1.5})
            assert f"words of {person.name}" in delib(f"show {own}").out
        assert served_run(store, RUN).ranges == {"survey.fair": [1, 7]}
    assert delib("export study --format bonuses").out == "A1,1.50\nB2,1.50\n"
    assert traces(SECRET) == traces(token_hash("ann")) == []
    assert "merged in" in delib("relink study ann").err


@pytest.mark.parametrize("order", ["early.db late.db", "late.db early.db"])
def test_the_later_copy_brings_its_survey_and_its_dropout(delib, order):
    episode = site("late.db", "ann", "A1")
    with Store(Path("late.db")) as store:
        with closing(sit(store, {"alice": "bo"})) as game:
            copy("late.db", "early.db")
        leave(store, game.episode, "alice", 1)
        update_participant(store, participants_of(store, RUN)[0], answers={"fair": 5})
        metrics = "json_set(metrics, '$.\"survey.fair\"', 5)"
        store.write(f"UPDATE episodes SET metrics = {metrics} WHERE id = ?", [episode.id])
    assert delib(f"merge {order}").status == 0
    with Store() as store:
        whole, left = episodes_of_run(store, RUN)
        assert (whole.metrics["survey.fair"], left.status) == (5, "dropout")
        assert participants_of(store, RUN)[0].answers == {"fair": 5}


@pytest.mark.parametrize(
    ("target", "sources"),
    [
        ("new.db", "old.db"),
        ("old.db", "new.db"),
        ("c.db", "old.db new.db"),
        ("c.db", "new.db old.db"),
    ],
)
def test_a_withdrawal_in_any_copy_holds(delib, server, target, sources):
    episode = site("old.db", "ann", "outside-A1", "m")
    copy("old.db", "new.db")
    assert delib(f"fork {episode.id} --turn 2 -m m --db old.db").status == 0
    assert delib("withdraw study ann --db new.db").status == 0
    assert delib(f"merge {sources} --db {target}").status == 0
    assert "0 episodes added, 0 brought" in delib(f"merge {sources} --db {target}").err
    assert traces("words of ann", target) == traces("outside-A1", target) == []
    with Store(Path(target)) as store:
        (erased,) = episodes_of_run(store, RUN)
        assert (erased.status, erased.bill) == ("dropout", episode.bill)


def test_what_cannot_be_joined_is_refused_whole(delib):
    site("a.db", "ann", "same")
    site("b.db", "bo", "same")
    site("c.db", "cy", "C", survey={"fair": {"ask": "?", "type": "scale", "low": 0, "high": 4}})
    site("d.db", "di", "D")
    assert "ann and bo have the same outside id" in delib("merge b.db --db a.db").err
    assert "two different scales" in delib("merge c.db --db a.db").err
    with Store(Path("a.db")) as store:
        with sole_worker(store, ["serve study"]):
            assert "is being served" in delib("merge d.db --db a.db").err
        assert (outside_ids(store, RUN), len(episodes_of_run(store, RUN))) == ({"ann": "same"}, 1)
        assert delib("merge d.db --db a.db").status == 0
        assert served_run(store, RUN).secret == SECRET
