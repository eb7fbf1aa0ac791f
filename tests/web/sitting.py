"""A seat at a real game, played through its pages as a browser with no script would."""

from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from html.parser import HTMLParser

from starlette.datastructures import FormData

from delibtui.people.page import Game, Page
from delibtui.people.procedure import Procedure
from delibtui.people.starting import plan_game, start_game
from delibtui.players.roster import Roster
from delibtui.store.database import Store
from delibtui.web.forms import read_move
from delibtui.web.pages import render

PLAIN = Procedure(places=1)
VOID = ("input", "meta", "link", "br", "hr")


@dataclass
class Element:
    tag: str
    attrs: dict
    children: list = field(default_factory=list)

    @property
    def raw(self):
        return "".join(c if isinstance(c, str) else c.raw for c in self.children)

    @property
    def text(self):
        return " ".join(self.raw.split())

    def all(self, *tags, **attrs):
        found = []
        for child in (c for c in self.children if isinstance(c, Element)):
            if (not tags or child.tag in tags) and attrs.items() <= child.attrs.items():
                found.append(child)
            found += child.all(*tags, **attrs)
        return found

    def __getitem__(self, id):
        (found,) = self.all(id=id)
        return found


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("", {})]

    def handle_starttag(self, tag, attrs):
        self.open[-1].children.append(element := Element(tag, dict(attrs)))
        if tag not in VOID:
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def parse(html):
    (parser := _Parser()).feed(html)
    (root,) = parser.open
    return root


def held(page):
    """What the form would send if nothing were touched."""
    values = {}
    for control in page["form"].all("input", "select", "textarea"):
        if "name" not in (attrs := control.attrs):
            continue
        own = values.setdefault(attrs["name"], [])
        if control.tag == "select":
            options = control.all("option")
            chosen = next((o for o in options if "selected" in o.attrs), options[0])
            own.append(chosen.attrs["value"])
        elif control.tag == "textarea":
            own.append(control.raw.removeprefix("\n"))
        elif attrs["type"] not in ("radio", "checkbox") or "checked" in attrs:
            own.append(attrs["value"])
    return values


def offered(page, name):
    """None for a box that takes any text."""
    choices = [o for c in page.all(name=name) for o in c.all("option") or [c]]
    is_choice = choices[0].tag == "option" or choices[0].attrs.get("type") in ("radio", "checkbox")
    return [choice.attrs["value"] for choice in choices] if is_choice else None


def press(page, label, changes=None):
    """Only what the page offers can be entered."""
    values = held(page)
    for name, value in (changes or {}).items():
        values[name] = value if isinstance(value, list) else [str(value)]
        assert set(values[name]) <= set(offered(page, name) or values[name]), name
    button = next(b for b in page["form"].all("button") if b.text == label)
    pairs = [(n, value.replace("\n", "\r\n")) for n, own in values.items() for value in own]
    return FormData([*pairs, ("do", button.attrs["value"])])


class Sitting:
    def __init__(self, live, procedure):
        self.live, self.procedure, self.known = live, procedure, {}
        self.is_over = live.advance()

    @property
    def game(self):
        turn = self.live.next_turn()
        return Game(self.live.person, 1, turn=turn, **self.known)

    def page(self, form=None, problem="", name="play"):
        page = Page(name, step="s", game=self.game)
        return parse(render(page, self.procedure, form, problem))

    def read(self, label, changes=None):
        return read_move(self.game, press(self.page(), label, changes))

    def play(self, move):
        self.live.submit(self.game.turn, move)
        self.is_over = self.live.advance()

    def send(self, label, changes=None):
        self.play(self.read(label, changes))


@contextmanager
def sit(dataset, procedure=PLAIN, **options):
    roster = Roster.load()
    with closing(start_game(Store(), roster, plan_game(roster, dataset, **options))) as live:
        yield Sitting(live, procedure)
