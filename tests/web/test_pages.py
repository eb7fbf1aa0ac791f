"""What each page says, and what it must never hold."""

import re
from typing import get_args

import pytest

from delibtui.engine.panels import Grid, Lines, Plot, Series, Span
from delibtui.people.page import Delay, Game, Page, PlayerKind
from delibtui.people.procedure import Procedure, default_words
from delibtui.store.participants import Ending
from delibtui.web import boards
from delibtui.web.pages import TEMPLATES, render, render_notice
from delibtui.web.wording import Wording
from tests.paths import ROOT
from tests.web.sitting import PLAIN, parse, sit

WEB = ROOT / "delibtui" / "web"
HOSTILE = '</p></textarea><script>alert(1)</script>"><img src=x> **b**'
NOTICES = (
    "needs_id",
    "other_browser",
    "needs_cookies",
    "paused",
    "slow_down",
    "too_large",
    "broken",
)
TERMS = {"m.offer.rent": 1200, "m.offer.lease": "2 years", "m.offer.pets": "none"}
TERMS |= {"m.offer.repainting": "by tenant"}


def shown(page, procedure=PLAIN):
    return parse(render(page, procedure))


def test_hostile_text_stays_text_and_under_its_own_speakers_name():
    words = f"{HOSTILE}\nThe game\nYou have won\u202e"
    with sit("bargaining", pinned={"party_1": "human:b"}) as seat:
        seat.send("Send this offer", TERMS | {"m.message": words})
        page = seat.page()
    (said,) = [entry for entry in page["entries"].all("li") if "said" in entry.attrs["class"]]
    who, text = said.all("p")
    assert (who.text, text.raw) == ("Landlord", words.replace("\u202e", "\\u202e"))
    assert (len(page.all("script")), page.all("img", "strong")) == (1, [])


def test_a_researchers_words_are_text_and_their_markdown_loads_nothing():
    consent = f"# Title\n\n{HOSTILE}\n\n![x](https://example.org/x.png) [bad](javascript:alert(1))"
    study = Procedure(places=1, title=HOSTILE, consent=consent, words={"agree": HOSTILE})
    page = shown(Page("consent", outside_id=HOSTILE), study)
    assert (len(page.all("script")), page.all("img")) == (1, [])
    assert [e.text for e in page.all("h2", "strong")] == ["Title", "b"]
    assert [a.attrs["href"] for a in page["main"].all("a")] == ["https://example.org/x.png"]
    assert page.all(name="id")[0].attrs["value"] == page.all(value="agree")[0].text == HOSTILE


def test_a_page_has_only_its_own_seats_view():
    people = dict.fromkeys(["agent_1", "agent_2"], "human:b")
    with sit("allocation", pinned=people, settings={"whispers": ["all"]}) as seat:
        seat.send("Send this proposal", {"m.whisper": "Psst", "m.whisper_to": "agent_2"})
        assert "Psst" not in seat.page().raw
        seat.send("Send this proposal", {"m.message": "Hello"})
        assert "Agent 0 whisper to you Psst" in seat.page()["entries"].text


@pytest.mark.parametrize("dataset", ["bargaining", "menu", "committee", "matching"])
def test_a_brief_has_names_for_ids_and_nothing_that_is_meant_for_a_model(dataset):
    with sit(dataset) as seat:
        text = seat.page(name="brief")["main"].text
    assert "You are" in text
    assert not re.search(r"\w_\d|[#`]|laims|script|field|private steps|solver", text)


def test_bots_are_named_only_where_the_study_reveals_its_players():
    with sit("bargaining") as seat:
        assert not re.search("program|script|model|a person", seat.page()["page"].text)
        assert "Each value is the speaker's own points" in seat.page()["m.claims"].text
        seat.known = {"kinds": {"party_0": "person", "party_1": "program"}}
        text = seat.page().text
    assert "Tenant a simple program" in text
    assert "Simple programs (Tenant) read only the facts that you tick" in text


def test_only_a_page_that_waits_reloads_itself_and_the_title_tells_of_a_turn():
    with sit("bargaining") as seat:
        mine = seat.page()
        game = Game(seat.game.person, 1, awaited=["party_1"], others_left_s=61, delay="failing")
        theirs = shown(Page("play", game=game, is_preview=True))
    assert mine.all("title")[0].text == "● Your turn · Research study"
    assert theirs.all("title")[0].text == "Waiting for Tenant · Research study"
    reloads = [len(page.all(**{"http-equiv": "refresh"})) for page in (mine, theirs)]
    assert reloads == [0, 1]
    assert theirs.all("textarea") == []
    assert theirs["clock"].text == "Longest wait 1:01"
    assert "not your fault" in theirs["notices"].text
    assert "Preview" in theirs.text
    assert "Preview" not in mine.text


def test_a_result_is_in_words_and_is_the_seats_own():
    with sit("bargaining") as seat:
        seat.known = {"end": "dropout", "left": ["party_1"], "bonus": 0.5}
        assert "another player left" in seat.page(name="result").text
        seat.send("Yes: Walk away")
        seat.known = {"end": "finished", "payoff": 0.53, "bonus": 1.5}
        page = seat.page(name="result")
    assert "Landlord ended the talks with no agreement You get your reserved value, 53" in page.text
    assert [figure.text for figure in page.all("dd")] == ["53", "$1.50"]


@pytest.mark.parametrize("ending", get_args(Ending))
def test_each_ending_has_its_own_code_and_link(ending):
    url = "https://example.org/?id={id}&end="
    exits = {name: {"code": name.upper(), "url": url + name} for name in get_args(Ending)}
    study = Procedure(places=1, exits=exits)
    for outside_id, sent in (("a b&c", "a%20b%26c"), ("", "p-7")):
        page = shown(Page("exit", participant="p-7", outside_id=outside_id, ending=ending), study)
        (link,) = page["main"].all("a")
        assert link.attrs["href"] == f"https://example.org/?id={sent}&end={ending}"
        assert (page["code"].text, page["participant"].text) == (ending.upper(), "p-7")
    assert "You may close this page" in shown(Page("exit", ending=ending)).text


def test_a_page_takes_the_direction_of_its_language():
    (html,) = shown(Page("consent"), Procedure(places=1, language="ar-EG")).all("html")
    assert html.attrs == {"lang": "ar-EG", "dir": "rtl"}


def test_panels_of_every_kind_are_drawn_as_text():
    panels = [
        Lines(HOSTILE, [[Span(HOSTILE, '" onclick="x'), "  two"]], wrap=False),
        Grid("", ["", HOSTILE], [["row", Span("✓ 1", "good")]]),
        Plot("Flat", [Series(HOSTILE, [(1, 2), (2, float("nan"))]), Series("none", [])]),
        Plot("Empty", []),
    ]
    macros = TEMPLATES.get_template("parts.html").make_module({"say": PLAIN.say})
    page = parse(macros.draw(boards.draw(panels, Wording(PLAIN))))
    (picture,) = page.all("pre")
    assert (picture.children, page.all("script", "img")) == ([f"{HOSTILE}  two"], [])
    assert [cell.text for cell in page.all("th", "td")] == ["", HOSTILE, "row", "✓ 1"]
    assert [title.text for title in page.all("h3")] == [HOSTILE, "Flat"]
    assert len(page.all("circle")) == 1


def test_every_phrase_is_used_and_every_one_that_is_used_exists():
    source = "".join(p.read_text("utf-8") for p in WEB.rglob("*") if p.suffix in (".py", ".html"))
    product = "".join(p.read_text("utf-8") for p in WEB.parent.rglob("*.py")).lower()
    headed = [*(f"exit_{e}" for e in get_args(Ending)), *(f"notice_{n}" for n in NOTICES)]
    made_up = {*headed, *(f"{key}_text" for key in headed), "result_dropout", "result_fault"}
    made_up |= {f"is_{kind}" for kind in get_args(PlayerKind)}
    made_up |= {f"delay_{delay}" for delay in get_args(Delay)}
    said = set(re.findall(r"""say\(\s*["'](\w*[a-z])["']""", source))
    assert made_up | said <= default_words().keys()
    for key in default_words().keys() - made_up:
        group, _, name = key.partition("_")
        if group in ("button", "event", "field", "name") and name:  # for a game's own word
            assert re.search(f'"{name.replace("_", "[_, ]+")}"', product), key
        else:
            assert re.search(f"""["']{key}["']""", source), key


def test_every_fixed_word_can_be_replaced():
    words = {
        key: "".join(re.findall(r"{\w+}", text)) + "§" for key, text in default_words().items()
    }
    quiz = {"q": {"ask": "§", "options": ["1", "2"], "answer": "1"}}
    study = Procedure(
        places=1, words=words, quiz=quiz, survey={"q": {"ask": "§"}}, instructions="§"
    )
    names = ("consent", "instructions", "quiz", "lobby", "survey")
    pages = [Page(name, left_s=9, is_preview=True, needed=2, quiz_tries=1) for name in names]
    pages += [Page("exit", ending=ending, participant="7", bonus=1) for ending in get_args(Ending)]
    for html in [*(render(p, study) for p in pages), *(render_notice(n, study) for n in NOTICES)]:
        assert not re.search("[A-Za-z]", parse(html).text.replace("$", "")), html


def test_templates_have_no_words_of_their_own_and_nothing_inline():
    for path in (WEB / "templates").iterdir():
        bare = re.sub(r"(?s){{.*?}}|{%.*?%}|{#.*?#}", "", path.read_text("utf-8"))
        assert not re.search("[A-Za-z]", re.sub('<[^>]*>|[a-z-]+="[^"]*"', "", bare)), path.name
        assert not re.search(r'(aria-label|title|placeholder|alt)="[^"]', bare), path.name
        assert not re.search(r"<style|\s(style|on\w+)=|<script(?! src)", bare), path.name
