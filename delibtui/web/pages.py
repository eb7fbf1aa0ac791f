"""A participant's page as HTML."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from delibtui.engine.panels import Note, Panel, seat_tone
from delibtui.engine.schema import IllegalMove
from delibtui.engine.script import ACCEPT_KEY
from delibtui.people.page import Game, Page
from delibtui.people.procedure import QUIZ_TRIES, Exit, Procedure
from delibtui.store.move_times import Activity
from delibtui.web import boards, forms, prose, talk
from delibtui.web.controls import Entered, against_the_rules, entered_in, first
from delibtui.web.forms import MoveForm, Posted, QuizForm, SurveyForm, WorksheetForm
from delibtui.web.wording import Wording

RIGHT_TO_LEFT = ("ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi")
ARROWS = ("up", "left", "right", "down")


def _clock(seconds: float) -> str:
    minutes, rest = divmod(max(math.ceil(seconds), 0), 60)
    return f"{minutes}:{rest:02}"


TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters |= {"clock": _clock, "markdown": prose.markdown}
TEMPLATES.globals |= {"forms": forms, "area": boards}


class Button(NamedTuple):
    do: str
    label: str
    style: str
    confirm: str
    arrow: str


def render(page: Page, procedure: Procedure, form: Posted | None = None, problem: str = "") -> str:
    """`form` is what was just sent, and `problem` why it was refused."""
    entered = entered_in(form.multi_items()) if form is not None else None
    context = _context(page, procedure)
    if page.name in ("quiz", "survey"):
        questions = (QuizForm if page.name == "quiz" else SurveyForm)(procedure, entered)
        _mark(questions, problem)
        context |= {"form": questions, "tries": QUIZ_TRIES - page.quiz_tries}
    elif page.name == "exit":
        exit = procedure.exits.get(page.ending or "", Exit())
        id = quote(page.outside_id or page.participant, safe="")
        context |= {"code": exit.code, "link": exit.url and exit.url.replace("{id}", id)}
    elif game := page.game:
        context |= _table(game, context["words"])
        if page.name == "play":
            context |= _play(game, procedure, context["words"], entered, problem)
    return _fill("brief" if page.name == "ready" else page.name, context)


def render_draft(page: Page, procedure: Procedure, form: Posted) -> str:
    """The parts of a play page that follow what is being entered."""
    if page.game is None or page.game.turn is None:
        return ""
    move = MoveForm(page.game, procedure, entered_in(form.multi_items()))
    board = _board(page.game, move.words, move)
    return _fill("draft", _context(page, procedure) | board | {"form": move})


def render_notice(kind: str, procedure: Procedure) -> str:
    return _fill("notice", _context(Page("exit"), procedure) | {"kind": kind})


def _fill(template: str, context: dict[str, Any]) -> str:
    return TEMPLATES.get_template(f"{template}.html").render(context)


def _context(page: Page, procedure: Procedure) -> dict[str, Any]:
    game, language = page.game, procedure.language.lower().split("-")[0]
    return {
        "page": page,
        "game": game,
        "procedure": procedure,
        "say": procedure.say,
        "words": Wording(procedure, game.person.table, game.person.id)
        if game
        else Wording(procedure),
        "direction": "rtl" if language in RIGHT_TO_LEFT else "ltr",
        "is_waiting": page.name in ("lobby", "ready")
        or (page.name == "play" and not (game and game.turn)),
    }


def _mark(form: MoveForm | WorksheetForm | QuizForm | SurveyForm, problem: str) -> None:
    """Reading it again puts each problem at its control, in the study's own words."""
    if problem:
        with suppress(IllegalMove):
            form.read()
        if not form.problems:
            form.problem = against_the_rules(problem, form.words)


def _table(game: Game, words: Wording) -> dict[str, Any]:
    aids = game.person.aids
    rules, own = prose.brief(aids, words)
    return {
        "rules": rules,
        "own_brief": own,
        "tones": {seat: seat_tone(place) for place, seat in enumerate(words.names)},
        "entries": talk.entries(aids, words),
        "outcome": talk.outcome(aids, words),
    }


def _play(
    game: Game, procedure: Procedure, words: Wording, entered: Entered | None, problem: str
) -> dict[str, Any]:
    if game.turn is None:
        return _board(game, words, None) | {"form": None}
    if entered is None and game.person.draft:
        entered = entered_in(pair for pair in game.person.draft if pair[0] != "do")
    move, sheet = MoveForm(game, procedure, entered), WorksheetForm(game, procedure, entered)
    move.make_ready()
    board = _board(game, words, move)
    is_at_sheet = move.do in (forms.RUN, forms.FILL)
    _mark(sheet if is_at_sheet else move, problem)
    bots = [s for s in game.person.listening_bots if s != words.own and s in game.kinds]
    return board | {
        "form": move,
        "sheet": sheet,
        "is_at_sheet": is_at_sheet,
        "tools": _last_results(game.person.notes),
        "buttons": _buttons(move),
        "counts": {name: first(entered, name) for name in Activity._fields},
        "bots": words.listed(bots),
        "meaning": words.text(prose.meaning_of_facts(move.aids)),
    }


def _board(game: Game, words: Wording, move: MoveForm | None) -> dict[str, Any]:
    """A leading picture goes in the form, and so does the first panel that a draft changes."""
    aids = game.person.aids
    panels = bare = aids.board({})
    worth: list[Panel] = []
    if move and (draft := move.legal_so_far()):
        panels = aids.board(draft)
        worth = [panel for panel in panels if panel not in bare][:1]
    pictures = int(bool(panels) and boards.is_picture(panels[0]))
    return {
        "picture": boards.draw(panels[:pictures], words),
        "panels": boards.draw([*panels[pictures:], *talk.remembered(aids, words)], words),
        "worth": boards.draw(worth, words),
    }


def _buttons(move: MoveForm) -> list[Button]:
    words, buttons = move.words, []
    steers = any(action.key in ARROWS for action in move.actions)
    for place, action in enumerate(move.actions):
        style = "accept" if action.key == ACCEPT_KEY else "" if place or steers else "primary"
        label = words.known("button", action.label) or words.text(action.label)
        arrow = action.key if action.key in ARROWS else ""
        buttons.append(
            Button(f"{forms.MOVE}{place}", label, style, words.text(action.confirm), arrow)
        )
    return buttons


def _last_results(notes: list[Note]) -> list[Note]:
    """Each run starts with a note of the figures themselves, which the worksheet already shows."""
    starts = [place for place, note in enumerate(notes) if note.kind == notes[0].kind]
    return notes[starts[-1] + 1 :] if starts else []
