"""The routes of `delib serve`. Without a link's secret there is nothing to find."""

import secrets
import sqlite3
import traceback
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from mimetypes import guess_type
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from delibtui.episodes.clients import Notify
from delibtui.people.host import Host
from delibtui.web.guards import HEADERS, Allowance, TooLarge, is_from_another_site, read_form
from delibtui.web.visit import Visit, cookie_of, notice

STATIC = Path(__file__).with_name("static")
# At once, and then a second. Those with no place share one, so that no address need be known.
EACH_PARTICIPANT = 60, 8
ALL_NEWCOMERS = 2000, 100
CONSENTS = 500, 2

Answer = Callable[[Request, Host], Awaitable[Response]]


def build_app(
    hosts: Mapping[str, Host], notify: Notify, on_fatal: Callable[[Exception], None]
) -> Starlette:
    """`hosts` go by their secret. After `on_fatal`, what is in memory may be ahead of runs.db."""
    files = {path.name: path.read_bytes() for path in STATIC.iterdir()}
    allowances: dict[str, Allowance] = defaultdict(lambda: Allowance(*EACH_PARTICIPANT))
    newcomers, consents = Allowance(*ALL_NEWCOMERS), Allowance(*CONSENTS)

    def is_allowed(request: Request, host: Host) -> bool:
        if person := host.holder_of(cookie_of(request)):
            return allowances[person.name].take()
        return newcomers.take() and (request.method != "POST" or consents.take())

    def route(path: str, method: str, answer: Answer) -> Route:
        async def endpoint(request: Request) -> Response:
            given = request.path_params["secret"].encode()
            known = (h for s, h in hosts.items() if secrets.compare_digest(s.encode(), given))
            if not (host := next(known, None)):
                return not_found(request, None)
            try:
                allowed = is_allowed(request, host)
                response = await answer(request, host) if allowed else notice(host, "slow_down")
            except TooLarge:
                response = notice(host, "too_large")
            except sqlite3.Error as error:
                on_fatal(error)
                response = notice(host, "broken")
            except Exception:
                notify(f"A page failed, and its reader was told so:\n{traceback.format_exc()}")
                if person := host.holder_of(cookie_of(request)):
                    await run_in_threadpool(host.excuse, person)
                response = notice(host, "broken")
            for name, value in HEADERS.items():
                response.headers.setdefault(name, value)
            return response

        return Route("/s/{secret}" + path, endpoint, methods=[method])

    def visiting(step: Callable[[Visit], Response]) -> Answer:
        async def answer(request: Request, host: Host) -> Response:
            if request.method == "POST" and is_from_another_site(request):
                return Response(status_code=403)
            form = await read_form(request) if request.method == "POST" else FormData()
            return await run_in_threadpool(lambda: step(Visit(host, request, form)))

        return answer

    async def static(request: Request, host: Host) -> Response:
        if (name := request.path_params["name"]) not in files:
            return not_found(request, None)
        kept = {"Cache-Control": "private, max-age=600"}
        return Response(files[name], headers=kept, media_type=guess_type(name)[0])

    async def add_slash(request: Request, host: Host) -> Response:
        """Mail programs drop it from a link."""
        return RedirectResponse(f"{request.path_params['secret']}/?{request.url.query}", 303)

    routes = [
        route("/poll", "GET", visiting(Visit.poll)),
        route("/", "GET", visiting(Visit.show)),
        route("/", "POST", visiting(Visit.act)),
        route("/draft", "POST", visiting(Visit.draft)),
        route("/static/{name}", "GET", static),
        route("", "GET", add_slash),
    ]
    app = Starlette(routes=routes, exception_handlers={404: not_found, 405: not_found})
    app.router.redirect_slashes = False
    return app


def not_found(request: Request, error: Exception | None) -> Response:
    text = "There is no study at this address. Check that you have the whole of your link."
    return PlainTextResponse(text, 404, HEADERS)
