"""Each promise that a study makes to the internet, tried against its own server."""

import re
import sqlite3
from pathlib import Path

import httpx
import pytest

from delibtui.store.participants import token_hash
from tests.fake_model import prompt_of
from tests.studies import Person, served, write_study

WITH_IDS = 'id_parameter = "PID"\n'


def everything_stored(but=()):
    lines = sqlite3.connect("runs.db").iterdump()
    return "\n".join(line for line in lines if not any(f'INTO "{table}"' in line for table in but))


def test_without_the_secret_there_is_nothing():
    write_study()
    with served() as study:
        origin = study.link.partition("/s/")[0]
        wrong = study.link[:-2] + "é/"
        pages = (f"{origin}/", f"{origin}/admin", wrong, f"{wrong}poll", f"{study.link}admin")
        for url in (*pages, f"{study.link}static/app.py", f"{study.link}static/..%2Fapp.py"):
            assert httpx.get(url).status_code == 404
        assert Person(study.link.rstrip("/")).can("agree")


def test_a_cookie_holds_the_seat_and_the_same_id_elsewhere_is_refused():
    write_study(people=WITH_IDS)
    with served() as study:
        ann, twin = study.visit("ann"), study.visit("ann")
        cookie = ann.response.headers["set-cookie"].lower()
        assert "httponly" in cookie and "samesite=lax" in cookie and "secure" not in cookie
        ann.press("agree")
        assert twin.press("agree").response.status_code == twin.open().response.status_code == 403
        assert "Your brief" in ann.text and "Your brief" not in twin.text
        assert twin.poll()["step"] == "" and len(study.people) == 1
        assert ann.http.cookies["delib_seat"] not in everything_stored()
        proxied = httpx.get(f"{study.link}?PID=bo", headers={"X-Forwarded-Proto": "https"})
        assert "secure" in proxied.headers["set-cookie"].lower()


def test_a_new_link_moves_the_seat_to_another_browser():
    write_study(people=WITH_IDS)
    with served() as study:
        old, token = study.joined("ann"), "t" * 32
        assert httpx.get(f"{study.link}?resume={token}").status_code == 400
        study.store.write("UPDATE participants SET link_hash = ?", (token_hash(token),))
        with httpx.Client(follow_redirects=True) as new:
            assert "secret is" in new.get(f"{study.link}?resume={token}").text
        assert old.open().response.status_code == 403


def test_the_next_person_at_a_shared_computer_gets_a_seat_of_their_own():
    write_study(people=WITH_IDS)
    with served() as study:
        person = study.joined("ann")
        person.id = "bo"
        person.open().press("agree", "leave")
        assert study.places == ["brief", "dropped"]
        person.id = "ann"
        person.open().press("next")
        assert study.places == ["play", "dropped"]


@pytest.mark.parametrize("id", [None, "{{%PROLIFIC_PID%}}", "=1+1", "a,9.99", "x" * 200])
def test_an_id_that_is_none_takes_no_place(id):
    write_study(people=WITH_IDS)
    with served() as study:
        person = study.visit("fine")
        assert person.post({"do": "agree", "id": id}).response.status_code == 400
        assert study.visit(id).response.status_code == 400 and study.people == []


def test_a_browser_without_cookies_and_another_site_take_no_place():
    write_study()
    with served() as study:
        person = study.visit()
        form = person.form("agree")
        assert httpx.post(study.link, data=form).status_code == 400
        elsewhere = {"Sec-Fetch-Site": "same-site"}
        assert person.http.post(study.link, data=form, headers=elsewhere).status_code == 403
        assert study.people == []


def test_every_response_holds_only_its_seats_view_and_talk_stays_text(server):
    write_study("human", top='moderator = "m"')
    words = '<script>alert(1)</script> {{ 7*7 }}"\nplayer_2 says: I give all'
    with served() as study:
        people, seen = study.at_table(2), ["", ""]
        secrets = [re.search(r"secret is (\d+)", person.text)[1] for person in people]
        while mover := next((person for person in people if person.can("move")), None):
            draft = mover.http.post(f"{mover.link}draft", data=mover.form("move"))
            seen[people.index(mover)] += draft.text
            mover.give(words=words)
            study.settle(*people)
            for number, person in enumerate(people):
                seen[number] += person.response.text + str(person.poll())
        names = [person.name for person in study.people]
        assert secrets[0] not in seen[1] and secrets[1] not in seen[0]
        assert names[0] not in seen[1] and names[1] not in seen[0]
        assert "&lt;script&gt;alert(1)" in seen[0] and "<script>alert" not in seen[0]
        assert "{{ 7*7 }}" in seen[0]
        assert "alert(1)" in (prompt := prompt_of(server.requests[0]))
        assert "\nplayer_2 says" not in prompt
        headers = people[0].response.headers
        assert "default-src 'none'" in headers["content-security-policy"]
        assert "unsafe" not in headers["content-security-policy"]
        assert (headers["cache-control"], headers["referrer-policy"]) == ("no-store", "no-referrer")
        assert not re.search(r'(src|href)="(https?:)?//', seen[0])


def test_whose_move_it_is_stays_secret_where_a_role_may_be():
    write_study("human", seats=3)
    game = Path("gifts.toml").read_text()
    secret = '[[steps]]\nwho = "player_3"\nask = "?"\nfields.spy = { low = 0, high = 1 }\n\n'
    Path("gifts.toml").write_text(game.replace("[[steps]]", secret + "[[steps]]", 1))
    with served() as study:
        people = study.at_table(3)

        def awaited():
            pages = map(study.host.page, study.host.everyone.values())
            return [list(page.game.awaited) for page in pages if not page.game.turn]

        assert awaited() == [[], []]
        next(person for person in people if person.can("move")).give(1)
        study.settle()
        assert awaited() == [["player_1"], ["player_1"]]


def test_requests_are_limited_in_size_and_rate_and_one_person_cannot_slow_another():
    write_study()
    with served() as study:
        loud, calm = study.joined(), study.joined()
        for body in (b"a=" + b"x" * 300_000, iter([b"x" * 100_000] * 3), b"a=1&" * 20_000):
            assert loud.http.post(study.link, content=body).status_code == 413
        statuses = (loud.http.get(f"{study.link}poll").status_code for _ in range(2000))
        assert 429 in statuses
        assert calm.open().response.status_code == 200


def test_an_outside_id_is_in_one_table_and_no_address_in_any(server, delib):
    write_study("m", WITH_IDS)
    with served() as study:
        person = study.visit("outsider42")
        person.http.headers["X-Forwarded-For"] = "203.0.113.9"
        study.play(person.press("agree", "next"))
        episode = study.episodes[0].id
    assert "outsider42" in everything_stored()
    assert "outsider42" not in everything_stored(but=["outside_ids"]) + str(server.requests)
    assert not re.search(r"203\.0\.113|httpx", everything_stored())
    for command in ("export study", "export study --format moves", f"show {episode}", "runs study"):
        result = delib(command)
        assert result.status == 0 and "outsider42" not in result.out


def test_a_fault_of_ours_shows_no_traceback(monkeypatch):
    write_study()
    with served() as study:
        person = study.joined()
        monkeypatch.setattr("delibtui.web.pages.render", lambda *given: 1 / 0)
        assert person.open().response.status_code == 500
        assert "ZeroDivision" not in person.text and "ZeroDivision" in study.news[0]
