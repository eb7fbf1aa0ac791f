"""What stands between the internet and a study: headers, and limits on size and rate."""

import asyncio
import time
from urllib.parse import parse_qsl

from starlette.datastructures import FormData
from starlette.requests import ClientDisconnect, Request

MAX_BODY_BYTES = 256 * 1024
MAX_FIELDS = 10_000
BODY_TIMEOUT_S = 20

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cache-Control": "no-store",  # so that the back button asks again, and no proxy keeps a seat
    "Referrer-Policy": "no-referrer",  # the address holds the secret
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}


class TooLarge(Exception):
    """A form that no page of ours sends."""


class Allowance:
    """So many at once, and then so many a second."""

    def __init__(self, burst: float, per_second: float) -> None:
        self._burst = self._left = burst
        self._per_second, self._counted_s = per_second, time.monotonic()

    def take(self) -> bool:
        before_s, self._counted_s = self._counted_s, time.monotonic()
        self._left = min(self._left + (self._counted_s - before_s) * self._per_second, self._burst)
        is_allowed = self._left >= 1
        self._left -= is_allowed
        return is_allowed


def is_from_another_site(request: Request) -> bool:
    """The cookie is not sent from there, but a neighbour under one tunnel's domain could try."""
    return request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")


async def read_form(request: Request) -> FormData:
    body = b""
    try:
        async with asyncio.timeout(BODY_TIMEOUT_S):
            async for chunk in request.stream():
                if len(body := body + chunk) > MAX_BODY_BYTES:
                    raise TooLarge
        text = body.decode(errors="replace")
        return FormData(list(parse_qsl(text, keep_blank_values=True, max_num_fields=MAX_FIELDS)))
    except (ValueError, TimeoutError, ClientDisconnect):
        raise TooLarge from None
