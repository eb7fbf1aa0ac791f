"""One request to a study's link, answered from the place of the browser that sent it."""

import re
import secrets
import threading
from collections import defaultdict

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from delibtui.engine.prompts import digest
from delibtui.engine.schema import IllegalMove
from delibtui.people.host import Host
from delibtui.people.page import Page
from delibtui.store.move_times import Activity
from delibtui.store.participants import Ending, Participant
from delibtui.web import forms, pages

COOKIE = "delib_seat"
TOKEN_CHARS = 32
COOKIE_LIFE_S = 30 * 24 * 3600
TOKEN = re.compile(r"[\w-]{20,100}", re.ASCII)
# It goes into the bonus file as it is. A placeholder that a platform left unfilled is none.
OUTSIDE_ID = re.compile(r"\w[\w.@+-]{0,127}")
COUNT = re.compile(r"[0-9]{1,7}")
STATUSES = {
    **{"needs_id": 400, "needs_cookies": 400, "other_browser": 403, "too_large": 413},
    **{"slow_down": 429, "broken": 500, "paused": 503},
}

_one_form_at_a_time: dict[str, threading.Lock] = defaultdict(threading.Lock)  # by pseudonym


def cookie_of(request: Request) -> str:
    cookie = request.cookies.get(COOKIE, "")
    return cookie if TOKEN.fullmatch(cookie) else ""


def _new_token() -> str:
    return secrets.token_urlsafe(TOKEN_CHARS)[:TOKEN_CHARS]


def notice(host: Host, kind: str) -> Response:
    return HTMLResponse(pages.render_notice(kind, host.procedure), STATUSES[kind])


class Visit:
    def __init__(self, host: Host, request: Request, form: FormData) -> None:
        self._host, self._request, self._form = host, request, form
        self._procedure, self._cookie = host.procedure, cookie_of(request)
        self._person = host.holder_of(self._cookie)
        self._id_parameter = None if host.is_preview else host.procedure.id_parameter

    def show(self) -> Response:
        query, person = self._request.query_params, self._person
        if TOKEN.fullmatch(token := query.get("resume", "")) and self._host.hand_over(token):
            return self._with_cookie(self._reload(), token)
        given = query.get(self._id_parameter or "", "").strip() if self._id_parameter else ""
        if person and (not given or self._host.known_as(given) is person):
            return self._render(self._host.page(person))
        # Each id has a cookie of its own, so people who share a computer never share a seat.
        token = (self._cookie or _new_token())[:TOKEN_CHARS] + (given and digest(given))
        if person := self._host.holder_of(token):
            return self._with_cookie(self._render(self._host.page(person)), token)
        if refusal := self._refusal(given):
            return refusal
        consent = self._render(Page("consent", outside_id=given, is_preview=self._host.is_preview))
        # Now, and not on consent: a double click must find the seat that its first half took.
        return self._with_cookie(consent, token)

    def _refusal(self, given: str) -> Response | None:
        if self._id_parameter and not OUTSIDE_ID.fullmatch(given):
            return notice(self._host, "needs_id")
        if given and self._host.known_as(given):
            return notice(self._host, "other_browser")
        if (door := self._host.door()) == "open":
            return None
        return self._exit("full", given) if door == "full" else notice(self._host, "paused")

    def _exit(self, ending: Ending, given: str) -> Response:
        """For one who has no place, and of whom nothing is stored."""
        is_preview = self._host.is_preview
        return self._render(Page("exit", outside_id=given, ending=ending, is_preview=is_preview))

    def act(self) -> Response:
        do = self._text("do")
        if do == "again" and self._host.is_preview:
            return self._with_cookie(self._reload(), _new_token())
        if not (person := self._person):
            return self._consent(do)
        with _one_form_at_a_time[person.name]:
            try:
                with self._host.lock:
                    page = self._host.page(person)
                    if do == "leave":
                        self._host.leave(person)
                    elif self._text("step") == page.step:
                        self._answer(person, page)
                if do == "leave" or self._text("step") != page.step:
                    return self._reload()
                if page.game and page.game.turn and do.startswith("worksheet"):
                    forms.work_out(page.game, self._form)
                    return HTMLResponse(pages.render(page, self._procedure, self._form))
                if page.game and page.game.turn:
                    move = forms.read_move(page.game, self._form)
                    self._host.move(person, page.game.turn, move, self._activity())
            except IllegalMove as error:
                return self._render(page, str(error))
        return self._reload()

    def _consent(self, do: str) -> Response:
        given = self._text("id").strip() if self._id_parameter else ""
        if do == "decline":
            return self._exit("declined", given if OUTSIDE_ID.fullmatch(given) else "")
        if not self._cookie:
            return notice(self._host, "needs_cookies")
        if do != "agree":
            return self._reload()
        with self._host.lock:
            if not self._host.holder_of(self._cookie) and (refusal := self._refusal(given)):
                return refusal
            self._host.join(self._cookie, given or None)
        return self._reload()

    def _answer(self, person: Participant, page: Page) -> None:
        """Any form but a move's, which runs the game's own code and so is read outside the lock."""
        if page.name == "quiz":
            self._host.answer_quiz(person, forms.read_quiz(self._procedure, self._form))
        elif page.name == "survey":
            self._host.answer_survey(person, forms.read_survey(self._procedure, self._form))
        else:
            self._host.go_on(person)

    def _activity(self) -> Activity:
        counts = (self._text(name) for name in Activity._fields)
        return Activity(*(int(count) if COUNT.fullmatch(count) else None for count in counts))

    def poll(self) -> Response:
        if not self._person:
            return JSONResponse({"version": "", "step": ""})
        page = self._host.page(self._person)
        news = {name: getattr(page, name) for name in ("version", "step", "left_s", "is_paused")}
        return JSONResponse(news | {"others_left_s": page.game and page.game.others_left_s})

    def draft(self) -> Response:
        if not (person := self._person):
            return Response(status_code=409)
        with _one_form_at_a_time[person.name]:
            page = self._host.page(person)
            if not (page.game and page.game.turn and self._text("step") == page.step):
                return Response(status_code=409)
            page.game.person.keep_draft(self._form.multi_items())
        return HTMLResponse(pages.render_draft(page, self._procedure, self._form))

    def _text(self, name: str) -> str:
        return str(self._form.get(name, ""))

    def _render(self, page: Page, problem: str = "") -> Response:
        html = pages.render(page, self._procedure, self._form if problem else None, problem)
        return HTMLResponse(html, 422 if problem else 200)

    def _reload(self) -> Response:
        return RedirectResponse("./", 303)

    def _with_cookie(self, response: Response, token: str) -> Response:
        """With no path it is for this link alone, under whatever prefix a proxy adds."""
        request = self._request
        is_secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
        response.set_cookie(
            COOKIE, token, COOKIE_LIFE_S, path=None, secure=is_secure, httponly=True, samesite="lax"
        )
        return response
