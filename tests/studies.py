"""A served study on loopback whose clock the test turns, and people who use its plain forms."""

import threading
from contextlib import ExitStack, contextmanager
from html.parser import HTMLParser
from pathlib import Path

import httpx
import uvicorn

from delibtui.people.serving import serving
from delibtui.people.study import read_people_study
from delibtui.store.episodes import episodes_of_run
from delibtui.store.participants import participants_of
from delibtui.web.app import build_app
from delibtui.web.server import listen

# Each seat has a secret, gives in turn with a message, and gets what the others gave.
GIFTS = """
family = "stages"
seats = 2
rounds = 2
games = 4
range = [0, 100]
rules = "Give up to 10 in each of {rounds} rounds."
brief = "Your secret is {secret[me]}."

[[setup]]
each = { secret = "randint(100000000, 999999999)" }

[[steps]]
ask = "How much do you give?"
fields.gift = { low = 0, high = 10 }
message = true
in_turn = true

[[steps]]
pay = "sum([gift[s] for s in seats if s != me])"

[metrics]
score = "mean([g.player_1 for g in history.gift]) / 10"
"""


def write_study(partner="bot:random", people="", top="", seats=2, rounds=2, places=10):
    game = GIFTS.replace("seats = 2", f"seats = {seats}").replace(
        "rounds = 2", f"rounds = {rounds}"
    )
    Path("gifts.toml").write_text(game)
    partners = [partner] if isinstance(partner, str) else partner
    Path("study.toml").write_text(
        f'datasets = ["gifts.toml"]\nplayers = {partners}\nseats.player_1 = "human"\n{top}\n'
        f"[people]\nplaces = {places}\n{people}\n"
    )


class _Forms(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.forms, self.words = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        if tag == "form":
            self.forms.append([])
        elif "name" in dict(attributes) and tag != "meta" and self.forms:
            self.forms[-1].append({"type": tag, **dict(attributes)})

    def handle_data(self, data):
        self.words += data.split()


class Person:
    def __init__(self, link, id=None):
        self.link, self.id = link, id
        self.http = httpx.Client(follow_redirects=True, verify=False, trust_env=False)
        self.open()

    def _got(self, response):
        self.response, page = response, _Forms(response.text)
        self.forms, self.text = page.forms, " ".join(page.words)
        return self

    def open(self):
        return self._got(self.http.get(self.link, params={"PID": self.id} if self.id else None))

    def poll(self):
        return self.http.get(f"{self.link}poll").json()

    def form(self, do, number=3, words="", pick=()):
        """What a browser would send for that button."""
        for controls in self.forms:
            values = (c.get("value") or "" for c in controls if c["name"] == "do")
            if button := next((value for value in values if value.startswith(do)), None):
                break
        else:
            raise AssertionError(f"no button {do} in: {self.text}")
        typed = {"number": number, "textarea": words}
        return {"do": button} | {
            c["name"]: typed.get(c["type"], c.get("value") or "")
            for c in controls
            if c["name"] != "do" and (c["type"] not in ("radio", "checkbox") or c["value"] in pick)
        }

    def can(self, do):
        return any((c.get("value") or "").startswith(do) for form in self.forms for c in form)

    def post(self, form):
        return self._got(self.http.post(self.link, data=form))

    def press(self, *buttons, **entered):
        for do in buttons:
            self.post(self.form(do, **entered))
        return self

    def give(self, number=3, words="", pick=()):
        return self.press("move", number=number, words=words, pick=pick)


class Study:
    def __init__(self, served, port, news):
        self.store, self.news, self._served = served.store, news, served
        self.link, self.preview = (f"http://127.0.0.1:{port}/s/{s}/" for s in served.hosts)
        self.host = next(iter(served.hosts.values()))

    def visit(self, id=None):
        return Person(self.link, id)

    def joined(self, id=None):
        return self.visit(id).press("agree")

    def at_table(self, count=1):
        """Past their briefs."""
        people = [self.joined() for _ in range(count)]
        for person in people:
            person.open().press("next")
        self.settle(*people)
        return people

    def settle(self, *people):
        """Once the other players have moved."""
        for host in self._served.hosts.values():
            for game in list(host.groups.games.values()):
                while thread := game.thread:
                    thread.join()
            with host.lock:  # which a thread holds until its game's end is stored
                pass
        for person in people:
            person.open()

    def play(self, *people, **move):
        """To the end of their game."""
        self.settle(*people)
        while mover := next((person for person in people if person.can("move")), None):
            mover.give(**move)
            self.settle(*people)

    def tick(self, seconds):
        self._served.tick(seconds)

    @property
    def people(self):
        return participants_of(self.store, "study")

    @property
    def places(self):
        return [person.ending or person.page for person in self.people]

    @property
    def episodes(self):
        return sorted(episodes_of_run(self.store, "study"), key=lambda e: e.started_at)


@contextmanager
def served(port=0):
    news, failures = [], []
    with ExitStack() as stack:
        listener = stack.enter_context(listen("127.0.0.1", port))
        study = stack.enter_context(
            serving(read_people_study(Path("study.toml"), bool), news.append)
        )
        for host in study.hosts.values():
            host.groups.on_fatal = failures.append
            with host.lock:
                host.groups.restore()
        app = build_app(study.hosts, news.append, failures.append)
        server = uvicorn.Server(uvicorn.Config(app, log_level="critical", lifespan="off"))
        thread = threading.Thread(target=server.run, args=([listener],))
        port = listener.getsockname()[1]
        thread.start()
        try:
            yield Study(study, port, news)
        finally:
            server.should_exit = server.force_exit = True
            thread.join()
    assert failures == []
