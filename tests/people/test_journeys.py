"""Participants from link to exit, through real requests and with no script."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from delibtui.store.events import read_events
from delibtui.store.move_times import read_move_times
from tests.fake_model import answer
from tests.server import Reply, completion, failure
from tests.studies import Person, served, write_study

QUIZ = """
quiz.most = { ask = "The most?", options = ["ten", "six"], answer = "ten" }
survey.fair = { ask = "Fair?", type = "scale", low = 1, high = 7 }
exits.completed = { code = "C0DE", url = "https://example.org/done?who={id}" }
exits.failed_quiz = { code = "QU1Z" }
"""
PAID = 'bonus = "1 + points / 10"\n'


def moves(study, episode=0):
    events = read_events(study.store, study.episodes[episode].id)
    return [(event.seat, event.data["gift"]) for event in events if event.kind == "move"]


def gives_4(body):
    return answer(body, gift=4)


def test_one_person_goes_from_link_to_bonus(server):
    server.respond = gives_4
    Path("hello.md").write_text("Be **kind**.")
    more = 'games_each = 2\nid_parameter = "PID"\ninstructions = "hello.md"\n'
    write_study("m", more + PAID + QUIZ)
    with served() as study:
        ann = study.joined("ann7")
        assert "<strong>kind</strong>" in ann.response.text
        ann.press("next").press("next", pick=["six"]).press("next", pick=["ten"])
        for _ in range(2):
            assert study.places == ["brief"]
            study.play(ann.press("next"))
            assert "1.80" in ann.text
            ann.press("next")
        assert ann.press("next").response.status_code == 422  # the survey is unanswered
        ann.press("next", pick=["6"])
        assert "C0DE" in ann.text and "3.60" in ann.text
        assert 'href="https://example.org/done?who=ann7"' in ann.response.text
        first, second = study.episodes
        assert first.game != second.game and len(server.requests) == 4
        assert [(e.status, e.metrics["survey.fair"]) for e in study.episodes] == [("done", 6)] * 2


def test_only_consent_takes_a_place_and_one_that_is_given_up_is_offered_again():
    write_study(
        people=QUIZ + 'exits.full = { code = "FU11" }\nexits.declined.code = "N0"', places=1
    )
    with served() as study:
        late = study.visit().open()
        assert "N0" in study.visit().press("decline").text and study.people == []
        first = study.joined()
        assert "FU11" in study.visit().text and "FU11" in late.press("agree").text
        assert "QU1Z" in first.press("next", "next", pick=["six"]).text
        study.joined()
        study.tick(603)
        study.joined().press("leave")
        study.joined()
        assert study.places == ["failed_quiz", "dropped", "dropped", "quiz"]


def test_dropouts_cannot_make_a_leaked_link_cost_any_sum():
    write_study(places=2)
    with served() as study:
        for _ in range(4):
            study.joined().press("leave")
        assert not study.visit().can("agree")


def test_arms_fill_evenly_meet_the_same_games_and_are_refilled_after_a_dropout():
    write_study(top="seed = 5\nmax_chars = [100, 200, 300]", places=20)
    with served() as study:
        people = [study.joined() for _ in range(6)]
        arms = [person.arm for person in study.people]
        assert len(set(arms[:3])) == len(set(arms[3:])) == 3
        games = [episode.game for episode in study.episodes]
        assert len(set(games[:3])) == len(set(games[3:])) == 1 and games[0] != games[3]
        people[4].press("leave")
        study.joined()
        assert (study.people[-1].arm, study.episodes[-1].game) == (arms[4], games[4])
    Path("runs.db").rename("first.db")
    with served() as study:
        assert [study.joined() and study.people[-1].arm for _ in range(6)] == arms


def test_the_lobby_seats_only_those_who_are_there_and_lets_the_rest_go():
    write_study("human", "lobby_limit_s = 60", seats=3)
    with served() as study:
        study.joined()
        study.tick(30)
        present = [study.joined(), study.joined()]
        assert study.places == ["lobby"] * 3
        present.append(study.joined())
        assert study.places == ["lobby", "brief", "brief", "brief"]
        study.tick(33)
        assert study.places[0] == "no_group"
        assert len({person.seat for person in study.people[1:]}) == 3


def test_nobody_is_let_in_who_could_never_have_a_table():
    write_study("human", places=3)
    with served() as study:
        study.joined(), study.joined()
        assert not study.visit().can("agree")


def test_no_call_is_made_until_everyone_has_read_their_brief(server):
    write_study("m", top='seats.player_1 = "m"\nseats.player_2 = "human"')
    text = Path("study.toml").read_text()
    Path("study.toml").write_text(text.replace('seats.player_1 = "human"', ""))
    with served() as study:
        person = study.joined()
        study.settle()
        assert server.requests == []
        study.settle(person.press("next"))
        assert len(server.requests) == 1 and person.can("move")


@pytest.mark.parametrize("on_dropout", ["end", "bot:random", "m"])
def test_those_left_at_the_table_are_told_and_paid(on_dropout, server, delib):
    people = f'games_each = 2\non_dropout = "{on_dropout}"\n{PAID}'
    Path("config.toml").write_text("[models.m]")
    write_study("human", people, seats=3)
    with served() as study:
        table = study.at_table(3)
        idle = next(person for person in table if person.can("move"))
        study.tick(181)
        assert study.places == ["play"] * 3
        study.tick(2)
        others = [person for person in table if person is not idle]
        study.play(*others)
        for person in others:
            assert "left" in person.text.lower() and "you get $1.00" in person.text
            person.press("next")
        assert Counter(study.places) == {"dropped": 1, "completed": 2}
        (episode,) = study.episodes
        stand_in = None if on_dropout == "end" else on_dropout
        assert episode.dropouts == {"player_1": {"turn": 1, "stand_in": stand_in}}
        assert (episode.status, bool(episode.metrics)) == ("dropout", bool(stand_in))
        assert episode.calls == (2 if on_dropout == "m" else 0)
        for person in study.people:
            earned = episode.metrics.get(f"points_{person.seat}", 0) / 10
            assert person.bonus == pytest.approx(0 if person.ending == "dropped" else 2 + earned)


def test_a_stand_in_does_not_play_on_for_nobody(server):
    write_study("m", 'on_dropout = "m"')
    with served() as study:
        study.at_table()[0].press("leave")
        study.settle()
        assert (study.episodes[0].status, server.requests) == ("dropout", [])


def test_a_double_click_a_second_tab_and_the_back_button_make_one_move():
    write_study(people='id_parameter = "PID"')
    with served() as study, ThreadPoolExecutor(4) as clicks:
        person = study.visit("ann")

        def click_often(form):
            sent = clicks.map(lambda _: person.http.post(person.link, data=form), range(4))
            assert {response.status_code for response in sent} == {200}
            study.settle(person)

        consent = person.form("agree")
        click_often(consent)
        click_often(person.form("next"))
        first = person.form("move", number=7, pick=["7"])
        click_often(first)
        person.post(first).post(consent)
        assert len(study.people) == 1 and person.can("move")
        assert [gift for seat, gift in moves(study) if seat == "player_1"] == [7]


def test_a_move_that_is_not_allowed_costs_no_turn_and_keeps_the_words():
    write_study()
    with served() as study:
        (person,) = study.at_table()
        person.give(11, "my long message")
        assert person.response.status_code == 422 and "my long message" in person.text
        assert moves(study) == []
        person.post(person.form("move", pick=["3"]) | {"keys": 40, "pastes": 1, "tab_switches": ""})
        times = read_move_times(study.store, study.episodes[0].id)
        assert times[1, "player_1"].activity == (40, 1, None)


def test_a_restart_at_every_step_finds_everyone_where_they_were(server):
    write_study("human", "games_each = 2\n" + QUIZ + PAID, top='moderator = "m"')
    with served() as study:
        people, link = [study.joined(), study.joined()], study.link
    for _ in range(30):
        with served() as study:
            assert study.link.partition("/s/")[2] == link.partition("/s/")[2]
            for person in people:
                person.link = study.link
            study.settle(*people)
            study.tick(1)
            study.settle(*people)
            if study.places == ["completed"] * 2:
                break
            actor = next(p for p in people if p.can("move") or p.can("next"))
            actor.press("move" if actor.can("move") else "next", pick=["ten", "3"])
            study.settle()
    with served() as study:
        assert [len(moves_made(study, n)) for n in range(2)] == [5, 5]
        assert len(server.requests) == 2 and [p.bonus for p in study.people] == [3.2, 3.2]


def moves_made(study, number):
    return [e for e in read_events(study.store, study.episodes[number].id) if e.kind == "move"]


def test_the_time_and_the_draft_outlast_the_server():
    write_study()
    with served() as study:
        (person,) = study.at_table()
        study.tick(100)
        person.http.post(f"{person.link}draft", data=person.form("move", words="half a thought"))
    with served() as study:
        person.link = study.link
        assert person.poll()["left_s"] == 80 and "half a thought" in person.open().text


def test_no_limit_runs_while_a_model_thinks_and_nobody_waits_for_ever(server):
    may_answer = threading.Event()
    server.respond = lambda body: may_answer.wait() and answer(body)
    write_study("m", "move_limit_s = 10\nmodel_limit_s = 100\n" + PAID)
    Path("gifts.toml").write_text(Path("gifts.toml").read_text().replace("in_turn = true", ""))
    with served() as study:
        person = study.joined().press("next")
        study.tick(99)
        assert person.poll().items() >= {"left_s": 10, "is_paused": True}.items()
        study.tick(2)
        assert study.places == ["result"]
        may_answer.set()
        study.settle(person)
        person.press("next")
        (episode,) = study.episodes
        assert (episode.status, episode.dropouts, episode.calls) == ("error", None, 1)
        assert (study.places, study.people[0].bonus) == (["completed"], 1)


def test_a_failing_endpoint_is_tried_again_and_shuts_the_door_meanwhile(server):
    server.respond = lambda body: failure(500, "upstream key sk-123 broke")
    write_study("m")
    with served() as study:
        (person,) = study.at_table()
        calm = person.text
        study.settle(person.give())
        assert person.text != calm and "upstream" not in person.response.text
        assert study.visit().response.status_code == 503
        server.respond = answer
        study.tick(5)
        study.play(person)
        assert study.episodes[0].status == "done" and study.visit().can("agree")


def test_leaving_a_game_whose_endpoint_fails_is_no_dropout(server):
    server.respond = lambda body: failure(401, "bad key")
    write_study("m", PAID)
    with served() as study:
        (person,) = study.at_table()
        study.settle(person.give())
        person.press("leave", "next")
        assert (study.places, study.people[0].bonus) == (["completed"], 1)
        assert (study.episodes[0].status, study.episodes[0].dropouts) == ("error", None)
        assert study.visit().response.status_code == 503
        study.tick(61)
        assert study.visit().can("agree")


def test_nobody_is_let_in_whose_games_the_budget_cannot_finish(server, delib):
    write_study("m", top="budget_tokens = 10")
    refusal = delib("serve study.toml --port 0")
    assert (refusal.out, refusal.status) == ("", 2)
    needed = int(refusal.err.partition("may take ")[2].split()[0].replace(",", ""))
    write_study("m", top=f"budget_tokens = {needed * 3 // 2}")
    with served() as study:
        (person,) = study.at_table()
        assert study.visit().response.status_code == 503
        study.play(person)
        assert study.visit().can("agree")


def test_what_a_model_costs_is_learnt_from_the_walk_before_many_are_let_in(server):
    usage = {"prompt_tokens": 300, "completion_tokens": 4000}
    server.respond = lambda body: completion(answer(body), usage=usage)
    write_study("m", top="budget_tokens = 70_000", rounds=4)
    with served() as study:
        first = study.joined()
        assert not study.visit().can("agree")
        study.play(Person(study.preview).press("agree", "next"))
        table = [first, study.joined(), study.joined()]
        assert not study.visit().can("agree")
        study.play(*(person.press("next") for person in table))
        assert [episode.status for episode in study.episodes] == ["done"] * 3


def test_a_fault_costs_the_study_no_place_and_its_arm_no_group():
    Path("agent.py").write_text("def play(turn): raise RuntimeError")
    write_study(["agent.py:play", "bot:random"], places=2)
    with served() as study:
        for _ in range(2):
            study.play(*study.at_table())
            study.tick(121)
        assert any(person.met_fault for person in study.people)
        study.joined()
        assert study.episodes[-1].players["player_2"] == "agent.py:play"


def test_all_who_run_out_of_time_together_are_dropouts():
    write_study("human", PAID, seats=3)
    with served() as study:
        table = [study.joined() for _ in range(3)]
        table[0].open().press("next")
        study.tick(603)
        assert study.places == ["result", "dropped", "dropped"]
        assert len(study.episodes[0].dropouts) == 2


def test_leaving_a_model_that_hangs_is_no_dropout_and_the_call_is_tried_again(server):
    server.respond = lambda body: Reply(stall=True) if len(server.requests) == 1 else answer(body)
    write_study("m", "model_limit_s = 1")
    with served() as study:
        study.play(*study.at_table())
        assert study.episodes[0].status == "done"
    may_answer = threading.Event()
    server.respond = lambda body: may_answer.wait() and answer(body)
    write_study("m")
    with served() as study:
        person = study.at_table()[0].give()
        study.tick(21)
        person.press("leave", "next")
        may_answer.set()
        assert study.places[-1] == "completed"


def test_whoever_a_page_fails_is_not_blamed_for_the_time(monkeypatch):
    write_study(people=PAID)
    with served() as study:
        (person,) = study.at_table()
        monkeypatch.setattr("delibtui.web.forms.read_move", lambda *given: 1 / 0)
        assert person.give().response.status_code == 500
        study.tick(183)
        assert (study.places, study.episodes[0].dropouts) == (["result"], None)


def test_a_slow_script_holds_up_only_its_own_table():
    write_study()
    with served() as study, ThreadPoolExecutor(1) as browser:
        (slow,), (other,) = study.at_table(), study.at_table()
        game = study.host.groups.games[study.episodes[0].id]
        with game.live.driver.stored.lock:  # as the script holds it
            game.moves_arriving += 1
            browser.submit(lambda: (study.tick(1), other.give(), slow.poll())).result(20)
            game.moves_arriving -= 1
        assert moves(study, 1)


def test_no_place_is_offered_that_the_next_table_cannot_use():
    write_study(["human", "bot:random"], places=4)
    with served() as study:
        while (person := study.visit()).can("agree"):
            person.press("agree")
        assert "lobby" not in study.places


def test_the_researchers_walk_takes_no_place_and_needs_no_company():
    write_study("human", 'id_parameter = "PID"', seats=3, places=3)
    for max_chars in (100, 200):
        with served() as study:
            for _ in range(4):
                walker = Person(study.preview).press("agree", "next")
                study.play(walker)
                assert walker.press("next", "again").can("agree")
            assert study.people == study.episodes == []
        write_study("human", seats=3, rounds=max_chars // 100 + 2)


def test_a_run_does_not_mix_two_versions_of_what_people_met(delib):
    write_study(people=QUIZ)
    with served() as study:
        person = study.joined().press("next", "next", pick=["ten"])
        study.play(person)
        person.press("next", "next", pick=["2"])
        assert "Another `delib serve`" in delib("serve study.toml --port 0").err
    write_study(people=QUIZ.replace("high = 7", "high = 5") + PAID)
    assert "has changed in bonus, survey.fair" in delib("serve study.toml --port 0").err
    write_study(people=QUIZ.replace("C0DE", "OTHER"), places=20)
    with served() as study:
        assert study.places == ["completed"]


@pytest.mark.parametrize(("dataset", "seat"), [("dictator", "divider"), ("debate", "player_1")])
def test_a_result_shows_a_score_only_where_it_is_the_persons_own(dataset, seat):
    Path("study.toml").write_text(
        f'datasets = ["{dataset}"]\nplayers = ["bot:random"]\nseats.{seat} = "human"\n'
        "people.places = 1"
    )
    with served() as study:
        study.play(person := study.at_table()[0], words="a", pick=["A"])
        assert study.places == ["result"]
        assert ("out of 100" in person.text) == (dataset == "dictator")


def test_a_game_that_is_left_stores_the_call_under_way_and_makes_no_other(server):
    asked, may_answer = threading.Event(), threading.Event()
    server.respond = lambda body: asked.set() or (may_answer.wait() and answer(body))
    write_study("m", seats=3)
    with served() as study:
        (person,) = study.at_table()
        person.give()
        asked.wait()
        person.press("leave")
        may_answer.set()
        study.settle()
        (episode,) = study.episodes
        assert (episode.status, episode.calls, len(server.requests)) == ("dropout", 1, 1)
