"""Moves, worksheets and answers, entered through the controls that a page really has."""

from random import Random

import pytest
from starlette.datastructures import FormData

from delibtui.datasets.library import bundled_paths, standard_games
from delibtui.engine.schema import Choice, Flag, IllegalMove, Number, Record, Several, Table, Text
from delibtui.people.page import Page
from delibtui.people.procedure import MAX_TYPED_CHARS, Procedure
from delibtui.web.controls import Builder
from delibtui.web.forms import read_move, read_quiz, read_survey, work_out
from delibtui.web.pages import TEMPLATES, render, render_draft
from delibtui.web.wording import Wording
from tests.web.sitting import PLAIN, held, offered, parse, press, sit

GAMES = sorted({*bundled_paths(), *standard_games()})
SHORT = {"grid": {"rounds": [3]}, "matching": {"rounds": [3]}}


def at_random(page, rng):
    changes = {}
    for name in held(page):
        if not name.startswith("m.") or "claims." in name:
            continue
        control = page.all(name=name)[0]
        if options := offered(page, name):
            changes[name] = rng.choice([option for option in options if option])
        elif control.tag == "textarea":
            changes[name] = "Hello,\nthere"
        elif control.attrs["type"] == "number":
            changes[name] = control.attrs[rng.choice(["min", "max"])]
    return changes


@pytest.mark.parametrize("dataset", GAMES)
def test_every_bundled_game_is_played_to_its_end_through_its_forms(dataset):
    rng = Random(0)
    with sit(dataset, settings=SHORT.get(dataset)) as seat:
        page = seat.page()
        for _ in range(200):
            labels = [b.text for b in page.all("button") if "move:" in b.attrs.get("value", "")]
            form = press(page, rng.choice(labels), at_random(page, rng))
            try:
                seat.play(read_move(seat.game, form))
            except IllegalMove as error:
                page = seat.page(form, str(error))
                assert page["problems"].text
                assert held(page).get("m.message", ["Hello,\nthere"]) == ["Hello,\nthere"]
                continue
            if seat.is_over:
                break
            page = seat.page()
        assert seat.is_over
        (outcome,) = seat.page(name="result").all(**{"class": "outcome"})
        assert outcome.text


TERMS = {
    "m.offer.rent": 1200,
    "m.offer.lease": "2 years",
    "m.offer.pets": "none",
    "m.offer.repainting": "by tenant",
}
OFFER = "Send this offer"


def refused(seat, label, changes=None, page=None):
    """The page that comes back."""
    form = press(page or seat.page(), label, changes)
    with pytest.raises(IllegalMove) as error:
        read_move(seat.game, form)
    return seat.page(form, str(error.value))


def changed(seat, label, changes=None, page=None):
    """The page after a button that makes no move."""
    form = press(page or seat.page(), label, changes)
    assert form["do"].startswith("worksheet")
    work_out(seat.game, form)
    return seat.page(form)


def test_a_move_has_what_was_entered_and_a_line_break_counts_once():
    with sit("bargaining") as seat:
        words = "a\n" * 499 + "bc"
        move = seat.read(OFFER, TERMS | {"m.message": words})
    terms = {"rent": 1200, "lease": "2 years", "pets": "none", "repainting": "by tenant"}
    assert move == {"action": "offer", "offer": terms, "claims": [], "message": words}


def test_each_fault_is_told_at_its_control_in_the_studys_words_and_nothing_typed_is_lost():
    french = Procedure(places=1, words={"problem_choose": "Choisissez."})
    typed = TERMS | {"m.offer.rent": 825, "m.offer.pets": [], "m.message": "\n" + "x" * 1003}
    with sit("bargaining", french) as seat:
        page = refused(seat, OFFER, typed)
    assert [link.text for link in page["problems"].all("a")] == [
        "Your offer · Rent — Please give a number from 800 to 1200, in steps of 50.",
        "Your offer · Pets — Choisissez.",
        "Your message — This is too long. Characters too many: 3.",
    ]
    assert page["m.offer.pets:problem"].text == "Choisissez."
    for name, value in typed.items():
        assert held(page)[name] == ([str(value)] if value else [])


def test_text_with_no_limit_of_its_own_gets_one():
    with sit("stakeholders") as seat:
        assert seat.read("Open with that deal", {"m.message": "x" * MAX_TYPED_CHARS})
        page = refused(seat, "Open with that deal", {"m.message": "x" * (MAX_TYPED_CHARS + 1)})
    assert "too many: 1" in page["m.message:problem"].text


def test_enter_presses_no_button_and_walking_away_asks_first_and_needs_no_terms():
    with sit("bargaining") as seat:
        form = seat.page()["form"]
        assert "disabled" in form.all("button")[0].attrs
        (confirm,) = form.all("details", **{"class": "confirm"})
        assert "no deal for anyone?" in confirm.text
        assert [button.text for button in confirm.all("button")] == ["Yes: Walk away"]
        assert seat.read("Yes: Walk away")["action"] == "end"
        for do in ("", "move:2", "move:-1"):
            with pytest.raises(IllegalMove, match="press one of the buttons"):
                read_move(seat.game, FormData({"do": do}))


def test_terms_carry_over_and_words_do_not():
    with sit("bargaining", seat="party_1") as seat:
        theirs = seat.game.turn.ask.data["standing"]
        assert held(seat.page())["m.offer.lease"] == [theirs["lease"]]
        mine = {"m.offer.rent": 800, "m.offer.lease": "6 months", "m.offer.pets": "a dog"}
        seat.send(OFFER, mine | {"m.message": "Hello", "m.claims": "no deal"})
        now = held(seat.page())
        assert (now["m.offer.pets"], now["m.message"], now["m.claims"]) == (["a dog"], [""], [])
        now = held(changed(seat, "Start from the offer on the table", {"m.message": "Kept"}))
        standing = seat.game.turn.ask.data["standing"]
    assert standing["rent"] != 800
    assert (now["m.offer.rent"], now["m.message"]) == ([str(standing["rent"])], ["Kept"])


@pytest.mark.parametrize(
    ("dataset", "second", "label"),
    [("bargaining", "party_1", OFFER), ("menu", "agent_1", "Send this proposal instead")],
)
def test_the_other_sides_offer_is_not_sent_back_unawares(dataset, second, label):
    with sit(dataset, seat=second) as seat:
        page = refused(seat, label, {"m.message": "Hello"})
        assert "You have not changed the offer" in page["problems"].text
        assert read_move(seat.game, press(page, label))["message"] == "Hello"


def test_a_draft_comes_back_after_a_reload_with_its_counts_and_its_worth():
    with sit("bargaining") as seat:
        form = press(seat.page(), OFFER, TERMS | {"m.message": "Half\nsaid", "pastes": 2})
        seat.game.person.keep_draft(form.multi_items())
        page = seat.page()
        parts = parse(render_draft(Page("play", game=seat.game), PLAIN, form))
    assert (held(page)["m.message"], held(page)["pastes"]) == (["Half\nsaid"], ["2"])
    assert "Your draft✓ 100" in parts["worth"].text
    assert parts["m.message:room"].text == "Characters left: 991"
    assert all(page[p.attrs["id"]].text == p.text for p in parts.all(**{"data-draft": None}))


def test_a_ticked_fact_is_true_unless_it_is_changed_and_takes_room():
    with sit("bargaining") as seat:
        ticked = TERMS | {"m.claims": ["no deal", "pets = none"], "m.claims.no%20deal": 70}
        assert seat.read(OFFER, ticked)["claims"] == [
            {"about": "no deal", "value": 70},
            {"about": "pets = none", "value": 10},
        ]
        page = refused(seat, OFFER, ticked | {"m.message": "x" * 1000})
        shown = "With no deal I get 70; pets = none gives me 10"
        assert f"too many: {len(shown) + 1}" in page["m.message:problem"].text
        assert shown in page["m.claims:shown"].text
        page = changed(seat, "Tick all untold")
        assert len(held(page)["m.claims"]) == 12
        assert held(changed(seat, "Untick all", page=page))["m.claims"] == []


def test_a_fact_that_is_a_list_is_changed_on_one_line():
    with sit("grid", settings={"rounds": [1]}) as seat:
        move = seat.read("Stay", {"m.claims": "wood", "m.claims.wood": "7 8; 2 3"})
        assert move["claims"][0]["value"] == [{"x": 7, "y": 8}, {"x": 2, "y": 3}]
        page = refused(seat, "Stay", {"m.claims": "wood", "m.claims.wood": "far"})
    assert page["m.claims.wood:problem"].text


def test_words_never_go_to_nobody_unawares():
    with sit("allocation", settings={"routing": ["gated"], "whispers": ["all"]}) as seat:
        plan = {"m.proposal.Uncrate%20the%20loans": "agent_0"}
        assert seat.read("Send this proposal", plan)["to"] == "nobody"
        words = plan | {"m.message": "Hi", "m.whisper": "Psst"}
        page = refused(seat, "Send this proposal", words)
        assert page["m.to:problem"].text == page["m.whisper_to:problem"].text
        assert "open" in page["whisper"].attrs
        seat.send("Send this proposal", words | {"m.to": "agent_1", "m.whisper_to": "agent_2"})
        told = [entry.text for entry in seat.page()["entries"].all("li")]
    assert {"You only to Agent 1 Hi", "You whisper to Leader Psst"} <= set(told)


GIFTS = """
family = "stages"
seats = ["ann", "bo", "cy"]
rules = "Give a gift."
[[steps]]
ask = "To whom?"
fields.to = { options = ["bo", "nobody"] }
fields.fine = { low = 0, high = 5, for_each = "other", total = 6 }
[metrics]
score = "0"
"""


def test_a_games_own_field_is_not_taken_for_a_part_of_a_message(tmp_path):
    (tmp_path / "gifts.toml").write_text(GIFTS)
    with sit("gifts.toml") as seat:
        assert "Who gets your message" not in seat.page().text
        assert "at most 6 in all" in seat.page()["m.fine:help"].text
        assert refused(seat, "Send", {"m.fine.bo": 1, "m.fine.cy": 2})["m.to:problem"]
        page = refused(seat, "Send", {"m.to": "bo", "m.fine.bo": 5, "m.fine.cy": 2})
    assert "7 in all is over 6" in page["problems"].text


def test_a_ranking_keeps_its_order_and_takes_each_option_once():
    with sit("committee", settings={"rule": ["borda"], "poll": ["none"], "rounds": [1]}) as seat:
        seat.send("Send", {"m.message": "Hello"})
        order = ["Juniper", "Glenby", "Kestrel"]
        places = {f"m.ranking.{place}": option for place, option in enumerate(order)}
        assert seat.read("Vote", places)["ranking"] == order
        page = refused(seat, "Vote", places | {"m.ranking.2": "Juniper"})
    assert page["m.ranking.2:problem"].text == "You have chosen this already."


def test_rows_may_be_left_blank_or_added_and_a_ballot_has_a_line_for_each_slot():
    with sit("scheduling") as seat:
        row = {"m.blocks.1.day": "2", "m.blocks.1.block": "evening"}
        assert seat.read("Send", row)["blocks"] == [{"day": "2", "block": "evening"}]
        assert refused(seat, "Send", {"m.blocks.1.day": "2"})["m.blocks.1.block:problem"]
        seat.send("Send", row)
        row = {"m.propose.0.day": "1", "m.propose.0.start": "09:00"}
        page = changed(seat, "Add rows", row)
        assert len(page["m.propose"].all("fieldset")) == 4
        seat.play(read_move(seat.game, press(page, "Send")))
        assert "D1 09:00 free" in seat.page()["m.votes.0"].text
        lines = range(len(seat.game.turn.ask.data["ballot"]))
        move = seat.read("Send", {f"m.votes.{line}": line % 2 for line in lines})
    assert move["votes"] == [line % 2 for line in lines]


def test_a_likely_slip_is_made_only_if_it_is_repeated():
    with sit("split-qa") as seat:
        page = refused(seat, "Send", {"m.message": "Hi", "m.answer": "Puzrum"})
        assert "Your answer: that button does not send this" in page["problems"].text
        page = refused(seat, "Send")
        assert "Your move is empty" in page["problems"].text
        assert read_move(seat.game, press(page, "Send"))["message"] == ""
        move = seat.read("Send", {"m.facts": "One\n\n Two ", "m.question": "Who?"})
    assert (move["facts"], move["question"]) == (["One", "Two"], "Who?")


def test_the_worksheet_runs_the_tools_and_keeps_the_move_that_is_being_written():
    with sit("menu", seat="agent_1") as seat:
        before = held(seat.page())
        page = changed(seat, "Fill in from the others' stated facts", {"m.message": "Kept"})
        assert held(page)["m.message"] == ["Kept"]
        page = changed(seat, "Use these estimates", {"w.totals.rice": 40}, page)
        assert before["w.totals.rice"] != held(seat.page())["w.totals.rice"] == ["40"]
        assert [title.text for title in page["tools"].all("h3")] == ["Solver", "Calculator"]
        form = press(page, "Use these estimates", {"w.totals.rice": -1})
        with pytest.raises(IllegalMove, match="Rice"):
            work_out(seat.game, form)
        assert seat.page(form, "no")["w.totals.rice:problem"]


def test_a_person_can_be_the_moderator():
    with sit("committee", seat="moderator") as seat:
        seat.send("Send", {"m.message": "Anything else?"})
        page = seat.page()
    assert "You Anything else?" in page["entries"].text
    assert "Moderator (you)" in page["players"].text


def test_any_nesting_of_fields_is_drawn_and_read_back():
    pair = Record({"on": Flag(), "tags": Several(Choice(("x", "y")))})
    kind = Record(
        {
            "a.b": Table(Choice(("k 1", "k.2")), pair),
            "lists": Several(Several(Number(-1, 1))),
            "many": Choice(tuple(f"option {n}" for n in range(300))),
            "note": Text(default=""),
        }
    )
    cells = {"k 1": {"on": True, "tags": ["x", "y"]}, "k.2": {"on": False, "tags": []}}
    value = {"a.b": cells, "lists": [[0.5, -1], [1]], "many": "option 299", "note": "a\nb"}
    words = Wording(PLAIN)
    macros = TEMPLATES.get_template("controls.html").make_module({"say": PLAIN.say})
    html = macros.control(Builder(words, None).build("m", kind, "All", {}, value))
    entered = held(parse(f'<form id="form">{html}</form>'))
    assert Builder(words, entered).build("m", kind, "All", {}).read(words) == value


QUESTIONS = Procedure(
    places=1,
    quiz={"no_deal": {"ask": "With no deal?", "options": ["Nothing", "Some"], "answer": "Some"}},
    survey={
        "fair": {"ask": "Fair?", "type": "scale", "low": 1, "high": 7, "low_means": "Not at all"},
        "age": {"ask": "Age?", "type": "scale", "low": 18, "high": 60, "optional": True},
        "human": {"ask": "A person?"},
        "felt": {"ask": "Felt?", "type": "labels", "options": ["calm", "rushed"]},
        "why": {"ask": "Why?", "type": "text"},
    },
)


def test_a_quiz_needs_every_answer():
    page = parse(render(Page("quiz"), QUESTIONS))
    form = press(page, "Continue", {"q.no_deal": "Nothing"})
    assert read_quiz(QUESTIONS, form) == {"no_deal": "Nothing"}
    with pytest.raises(IllegalMove, match=r"With no deal\?"):
        read_quiz(QUESTIONS, press(page, "Continue"))


def test_a_survey_gives_typed_answers_and_leaves_out_an_optional_blank():
    page = parse(render(Page("survey"), QUESTIONS))
    assert "1 = Not at all" in page["q.fair"].text
    given = {"q.fair": 7, "q.human": "no", "q.felt": ["calm", "rushed"], "q.why": "a\nb"}
    answers = read_survey(QUESTIONS, press(page, "Send my answers", given))
    assert answers == {"fair": 7, "human": False, "felt": ["calm", "rushed"], "why": "a\nb"}
    form = press(page, "Send my answers", given | {"q.human": [], "q.why": " ", "q.age": 7})
    with pytest.raises(IllegalMove) as error:
        read_survey(QUESTIONS, form)
    page = parse(render(Page("survey"), QUESTIONS, form, str(error.value)))
    assert [a.attrs["href"] for a in page["problems"].all("a")] == ["#q.age", "#q.human", "#q.why"]
    assert held(page)["q.felt"] == ["calm", "rushed"]
