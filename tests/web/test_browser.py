"""From link to bonus file in Chromium, across a killed server."""

import csv
import io
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.fake_model import answer
from tests.studies import write_study

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
expect.set_options(timeout=30_000)

PEOPLE = """
id_parameter = "PID"
bonus = "1 + points / 10"
survey.fair = { ask = "Was it fair?", type = "scale", low = 1, high = 7 }
exits.completed.code = "C0DE"
"""
HOSTILE = "<img src=x onerror=\"document.title='run'\"> [bold]hi"


class Serve:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.link = self.start()

    def start(self):
        command = [
            sys.executable,
            "-m",
            "delibtui",
            "serve",
            "study.toml",
            "--port",
            str(self.port),
        ]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        return self.process.stdout.readline().strip()

    def close(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def phone():
    """Opens a link on a phone of its own. No page may break a rule or ask another site."""
    complaints = []

    def open_link(link, scripts=True):
        size = {"width": 360, "height": 640}
        page = browser.new_context(viewport=size, java_script_enabled=scripts).new_page()
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda m: "Content Security" in m.text and complaints.append(m.text))
        page.on("request", lambda r: "//127.0.0.1:" in r.url or complaints.append(r.url))
        page.goto(link)
        return page

    with sync_playwright() as playwright:
        arguments = ["--disable-background-networking", "--disable-component-update"]
        with playwright.chromium.launch(executable_path=CHROMIUM, args=arguments) as browser:
            yield open_link
    assert complaints == []


def press(page, do, on):
    page.locator(f'[data-page={on}] button[value^="{do}"]:visible').first.click()


def write_move(page, gift, words):
    page.get_by_label("Message").fill(words)
    page.get_by_label("Gift").fill(str(gift))


def move(page, gift, words):
    write_move(page, gift, words)
    press(page, "move", "play")
    expect(page.locator("#entries, [data-page=result]").first).to_contain_text(words)


def finish(page):
    press(page, "next", "result")
    page.get_by_role("radio", name="6").check()
    press(page, "next", "survey")
    expect(page.locator("#code")).to_have_text("C0DE")


def test_one_person_plays_a_model(phone, server, delib):
    has_been_killed = threading.Event()

    def respond(body):
        if len(server.requests) == 2:
            has_been_killed.wait()
        return answer(body, gift=4, message=f"reply {len(server.requests)}")

    server.respond = respond
    write_study("m", PEOPLE, rounds=3)
    with closing(Serve()) as serve:
        page = phone(f"{serve.link}?PID=ann")
        page.get_by_role("button", name="I agree").dblclick()
        press(page, "next", "brief")
        move(page, 1, "first")
        expect(page.locator("#entries")).to_contain_text("reply 1")
        move(page, 2, "second")
        while len(server.requests) < 2:
            page.wait_for_timeout(20)
        serve.close()  # while the model thinks
        has_been_killed.set()
        assert serve.start() == serve.link
        expect(page.locator("#entries")).to_contain_text("reply 3")

        write_move(page, 3, "")
        page.get_by_label("Message").press_sequentially("third")
        page.reload()
        expect(page.get_by_label("Message")).to_have_value("third")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        serve.close()
        press(page, "move", "play")  # while there is no server
        expect(page.locator("#trouble")).not_to_be_empty()
        serve.start()
        finish(page)
    assert delib("export study --format bonuses").out.split() == ["ann,2.20"]
    rows = list(csv.DictReader(io.StringIO(delib("export study --format moves").out)))
    assert [row["gift"] for row in rows] == ["1", "4", "2", "4", "3", "4"]
    assert int(rows[4]["keys"]) >= 5
    assert len(server.requests) == 4  # only the call that the kill left unanswered is sent again


def test_three_people_have_a_model_moderator_and_a_dropout(phone, server, delib):
    server.respond = lambda body: answer(body, message="Be generous.")
    write_study("human", PEOPLE + 'on_dropout = "bot:random"', 'moderator = "m"', seats=3)
    with closing(Serve()) as serve:
        pages = {id: phone(f"{serve.link}?PID={id}", id != "cy") for id in ("ann", "bo", "cy")}
        for page in pages.values():
            press(page, "agree", "consent")
        for page in pages.values():
            press(page, "next", "brief")
        people = csv.DictReader(io.StringIO(delib("export study --format participants").out))
        first, second, third = (row["id"] for row in sorted(people, key=lambda row: row["seat"]))
        move(pages[first], 1, HOSTILE)
        expect(pages[second].locator("#entries")).to_contain_text(HOSTILE)
        move(pages[second], 2, "two")
        serve.close()
        serve.start()
        for page in pages.values():
            page.reload()
        move(pages[third], 3, "three")
        expect(pages[first].locator("#entries")).to_contain_text("Be generous.")
        pages[third].locator("#stay").click()
        press(pages[third], "leave", "play")
        expect(pages[third].locator("[data-page=exit]")).to_be_visible()
        for id in (first, second):
            move(pages[id], 5, f"last from {id}")
        for id in (first, second):
            expect(pages[id].locator("main")).to_contain_text("left", ignore_case=True)
            finish(pages[id])
    (episode,) = delib("export study").lines
    paid = dict(line.split(",") for line in delib("export study --format bonuses").out.split())
    points = (episode["metrics"][f"points_player_{n}"] for n in (1, 2))
    assert paid == {id: f"{1 + p / 10:.2f}" for id, p in zip((first, second), points, strict=True)}
    assert (episode["status"], len(server.requests)) == ("dropout", 1)
