"""Why an attempt failed and what can be done about it. Pure."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

from delibtui.models.complaints import is_moderation, is_out_of_money, refuses_schema, spent_period
from delibtui.models.flex import has_no_room
from delibtui.models.payload import as_object, find_error, one_line, parse_reply
from delibtui.models.spec import ModelSpec

_MAX_SEARCHED_CHARS = 4000


class Kind(Enum):
    PASSING = auto()
    RATE_LIMITED = auto()
    NO_ROOM = auto()  # in the flex tier, which says nothing of our own rate
    UNREACHABLE = auto()
    DROPPED = auto()
    TIMED_OUT = auto()
    BROKE_OFF = auto()  # a stream, after the model had begun to write
    WEB_PAGE = auto()
    REFUSED = auto()  # the request's form was refused; another form may work
    MODE_FAILED = auto()  # the server could not serve this reply mode; a looser one may work
    ONLY_THINKING = auto()  # as MODE_FAILED, but it was paid for
    DOUBTED = auto()  # one of those, not yet believed, so the same form is sent again
    MODERATED = auto()
    HOPELESS_REQUEST = auto()
    HOPELESS_ENDPOINT = auto()


@dataclass(frozen=True)
class Fault:
    kind: Kind
    cause: str
    fix: str = ""
    complaint: str = ""  # the server's own words and codes, in lower case, for matching
    retry_after_s: float | None = None
    is_server_error: bool = False
    should_retry: bool | None = None  # the server's own word on that
    may_be_billed: bool = False  # a model may have begun on it


_SPENT_CODES = {
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "enforced_spend_limit_reached",
    "billing_hard_limit_reached",
    "billing_not_active",
    "budget_exceeded",
    "insufficient_user_quota",
    "pre_consume_token_quota_failed",
    "exceeded_current_quota_error",
    "Arrearage",
    "AllocationQuota.FreeTierOnly",
}
_SPENT_FIX = "The key's budget or credit is spent. Add credit or raise its spending limit."
_SETTINGS_FIX = "Check this model's settings in config.toml."
_GEMINI_DAILY_QUOTA = re.compile(r"quotaId\W{1,8}([\w-]{0,80}PerDay[\w-]{0,80})")
_NO_QUOTA = re.compile(r"limit: 0(?!\.?\d)")
_TIMEOUT_STATUSES = {408, 504, 524, 598, 599}
_TIMEOUT = re.compile(r"timed?[ _-]?out|deadline[ _]exceeded")
# The server had no room for the request, or a gateway could not reach it.
_TURNED_AWAY_STATUSES = {409, 425, 498, 503, 521, 522, 523, 525, 526, 529}
_LOST_UPSTREAM = re.compile(rf"{_TIMEOUT.pattern}|connection.(?:termination|reset)")
_BAD_KEY = re.compile(r"(?:invalid|incorrect|valid)[ _]api[ _]key|api[ _]key.(?:not valid|invalid)")
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|(?:invalid|unknown|no such|not a valid)[ _]model|model not exist"
    r"|model\b.{0,120}\b(?:does not exist|not found|decommissioned)|model identifier is invalid"
)
_TOO_LONG = re.compile(
    r"context[ _](?:length|size|window)|maximum context|(?:prompt|input) is too long"
    r"|request too large|input token count|range of input length|reduce the length"
)
_CAP_OUT_OF_RANGE = re.compile(
    r"max[_ ]?(?:completion_|output_?|new_)?tokens.{0,120}"
    r"(?:too (?:large|high|big)|exceed|(?:greater|less|larger|more) than|at most|above|maximum"
    r"|between|range|must be in|<=|\d > \d)"
    r"|(?:range|maximum|limit) (?:\w+ ){0,3}\W?max_(?:completion_)?tokens"
)
_NAMES_TIER = re.compile(r"service.tier|\bflex\b")
_TEMPLATE = re.compile(r"roles must alternate|system role not supported")
_NEEDS_STREAM = re.compile(
    r"non-streaming|only supports? stream|streaming is required|must (?:use|have|enable) stream"
)
_NO_PROVIDER = re.compile(r"no (?:endpoints found|allowed providers)")
_ADVICE = {"true": True, "false": False}
_DELAY_IN_TEXT = re.compile(r'(?:retry in |try again in |"retryDelay":\s*")([\d.]+)(ms|s)\b')


def classify(
    spec: ModelSpec, status: int, raw_reply: str, headers: Mapping[str, str], unreadable: str
) -> Fault:
    """Judge an HTTP reply that is no completion. `unreadable` is the reader's reason."""
    reply = parse_reply(raw_reply)
    error = find_error(reply) or ({} if "choices" in reply else reply)
    fields = as_object(error)
    is_page = not reply and raw_reply.lstrip().startswith("<")
    if is_page:
        title = re.search(r"<title>([^<]*)", raw_reply, re.IGNORECASE)
        said = "a web page" + (f" titled {title[1]!r}" if title else "")
    else:
        said = _describe(error) if reply else raw_reply
    said = said[:_MAX_SEARCHED_CHARS]
    if status < 300 and not is_page and not find_error(reply):
        said = f"{unreadable}: {said}" if said.strip() else unreadable
    cause = f"HTTP {status}: {one_line(said) or 'no explanation'}"
    codes = {str(fields.get(name) or "") for name in ("code", "type")}
    codes.add(str(as_object(fields.get("details")).get("error_code") or ""))
    complaint = " ".join([said, *sorted(codes), str(fields.get("param") or "")]).lower()

    if status < 300:
        if is_page:
            return Fault(Kind.WEB_PAGE, cause, _url_fix(spec))
        status = _status_inside(codes)
    # OpenRouter repeats the headers in the body, where they outlive a status of 200.
    relayed = as_object(as_object(fields.get("metadata")).get("headers"))
    headers = {name.lower(): str(value) for name, value in [*relayed.items(), *headers.items()]}
    wait_s = retry_after_s(headers, raw_reply, datetime.now(UTC))
    verdict = _judge_account(spec, status, complaint, codes, raw_reply, wait_s is not None)
    kind, fix = verdict or _judge_request(spec, status, complaint)
    # No retry brings back spent credit, whatever a gateway says.
    is_spent = verdict is not None and kind is Kind.HOPELESS_ENDPOINT
    advice = None if is_spent else _ADVICE.get(headers.get("x-should-retry", "").lower())
    was_taken = status not in _TURNED_AWAY_STATUSES or (
        status == 503 and bool(_LOST_UPSTREAM.search(complaint))
    )
    may_be_billed = was_taken and kind in (Kind.TIMED_OUT, Kind.PASSING)
    is_turned_away = kind in (Kind.RATE_LIMITED, Kind.PASSING) and not may_be_billed
    if spec.is_flex and is_turned_away and has_no_room(status, complaint):
        fix = "The flex tier has no room. Run the command again later, or with flex = false."
        return Fault(Kind.NO_ROOM, cause, fix, complaint, wait_s)
    return Fault(kind, cause, fix, complaint, wait_s, status >= 500, advice, may_be_billed)


def _judge_account(
    spec: ModelSpec, status: int, complaint: str, codes: set[str], raw_reply: str, may_wait: bool
) -> tuple[Kind, str] | None:
    """Credit, quotas and rate limits, or None if the fault is none of them."""
    in_flight_fix = "Lower --workers or --per-model, or add credit."
    if "in_flight_budget_exhausted" in raw_reply:
        return Kind.RATE_LIMITED, in_flight_fix
    if status == 429 and (quota := _GEMINI_DAILY_QUOTA.search(raw_reply)):
        return Kind.HOPELESS_ENDPOINT, f"Wait for the daily quota {quota[1]} to renew, or raise it."
    period = "daily" if status == 429 and _NO_QUOTA.search(raw_reply) else spent_period(complaint)
    if spec.provider == "dashscope":
        codes = codes - {"insufficient_quota"}  # its name for the per-minute token limit
    is_spent = bool(codes & _SPENT_CODES) or is_out_of_money(complaint)
    if period:
        credit = "add credit" if status == 402 else "raise it"
        fix = f"Wait for the {period} quota to renew, or {credit}."
        return Kind.HOPELESS_ENDPOINT, "The key's budget is spent. " * is_spent + fix
    if is_spent or (status == 402 and not may_wait):
        return Kind.HOPELESS_ENDPOINT, _SPENT_FIX
    if status == 402:
        return Kind.RATE_LIMITED, in_flight_fix
    if status != 429:
        return None
    if "request too large" in complaint:
        return Kind.HOPELESS_REQUEST, "Lower max_tokens, or raise the account's rate limit."
    return Kind.RATE_LIMITED, "Lower --workers or --per-model."


def _judge_request(spec: ModelSpec, status: int, complaint: str) -> tuple[Kind, str]:
    if status in _TIMEOUT_STATUSES or (status in (500, 502) and _TIMEOUT.search(complaint)):
        return Kind.TIMED_OUT, "Lower max_tokens or --workers, or raise the gateway's time limit."
    is_blocked = is_moderation(complaint) or (status == 403 and "moderation" in complaint)
    if is_blocked and status != 401 and status <= 500 and not _BAD_KEY.search(complaint):
        return Kind.MODERATED, "The provider's moderation blocked the prompt."
    if status in (401, 403) or (status < 500 and _BAD_KEY.search(complaint)):
        return Kind.HOPELESS_ENDPOINT, _key_fix(spec)
    if status in (400, 422) and spec.is_flex and _NAMES_TIER.search(complaint):
        return Kind.HOPELESS_ENDPOINT, "This model has no flex tier. Turn it off in config.toml."
    if status == 413 or _TOO_LONG.search(complaint):
        return Kind.HOPELESS_REQUEST, "Use a longer context window, or lower max_tokens."
    if status in (400, 422) and _CAP_OUT_OF_RANGE.search(complaint):
        return Kind.HOPELESS_REQUEST, "Set a max_tokens that this model takes."
    if status in (400, 422) and not spec.stream and _NEEDS_STREAM.search(complaint):
        fix = f"Set stream = true under [endpoints.{spec.endpoint}] in config.toml"
        return Kind.HOPELESS_ENDPOINT, f"{fix}, or turn the model's thinking off."
    if status in (500, 501) and refuses_schema(complaint):
        return Kind.MODE_FAILED, "Check the server's log."
    # OpenRouter answers 404 when none of a model's providers takes a schema, or a cache mark.
    if status == 404 and (refuses_schema(complaint) or "cache control" in complaint):
        return Kind.REFUSED, _SETTINGS_FIX
    if status == 404 and "provider" in spec.extra and _NO_PROVIDER.search(complaint):
        fix = f"Check that the provider under extra in config.toml offers {spec.model!r} now"
        return Kind.HOPELESS_ENDPOINT, f"{fix}, with these settings."
    if (status < 500 and _UNKNOWN_MODEL.search(complaint)) or (
        status == 404 and "model" in complaint
    ):
        fix = f"Check that this server offers the model {spec.model!r}.{spec.suggestion}"
        return Kind.HOPELESS_ENDPOINT, fix
    if 300 <= status < 400:
        fix = "Redirects are not followed, as they could take the key elsewhere. Set the final URL."
        return Kind.HOPELESS_ENDPOINT, fix
    if status in (404, 405, 410, 501):
        return Kind.HOPELESS_ENDPOINT, _url_fix(spec)
    if status == 407:
        return Kind.HOPELESS_ENDPOINT, "Check the login in HTTPS_PROXY or HTTP_PROXY."
    # A chat template that raises comes back as 500 from some servers.
    if status in (400, 422) or _TEMPLATE.search(complaint):
        return Kind.REFUSED, _SETTINGS_FIX
    if 400 <= status < 498 and status not in (409, 425):
        return Kind.HOPELESS_REQUEST, _SETTINGS_FIX
    return Kind.PASSING, "Try again when the server has recovered."


def _status_inside(codes: set[str]) -> int:
    """The status that an error sent with status 200 stands for."""
    for code in sorted(codes):
        if re.fullmatch(r"[45]\d\d", code):
            return int(code)
    if codes & {"rate_limit_exceeded", "rate_limit_error", "slow_down"}:
        return 429
    if codes & {"invalid_api_key", "authentication_error"}:
        return 401
    return 400 if codes & {"invalid_request_error", "model_not_found"} else 500


def _key_fix(spec: ModelSpec) -> str:
    if spec.address.login:
        return "Check the user name and password in the base URL."
    if spec.api_key is not None:
        return f"Check the key in {spec.key_variable}, and that it may use this model."
    if spec.key_variable is not None:
        return f"No key was sent: set {spec.key_variable} where this URL is set."
    return f"No key was sent: set api_key_env under [endpoints.{spec.endpoint}] in config.toml."


def _url_fix(spec: ModelSpec) -> str:
    if spec.base_url.endswith("/v1"):
        return f"Check the base URL and the model id {spec.model!r}.{spec.suggestion}"
    return "Check the base URL; most end in /v1."


def _describe(error: Any, depth: int = 0) -> str:
    """The words of an error in any of its shapes, without the request that some quote back."""
    if depth > 5 or not error:
        return ""
    if isinstance(error, list):
        return "; ".join(_describe(part, depth + 1) for part in error)
    if not isinstance(error, dict):
        return str(error)
    if isinstance(location := error.get("loc"), list):
        return f"{'.'.join(map(str, location))}: {error.get('msg')} ({error.get('type')})"
    # OpenRouter keeps the provider's own error in metadata.raw.
    parts = [error.get("message"), error.get("detail"), as_object(error.get("metadata")).get("raw")]
    words = [_describe(part, depth + 1) for part in parts if part]
    return ": ".join(words) or json.dumps(error)


def retry_after_s(headers: Mapping[str, str], raw_reply: str, now: datetime) -> float | None:
    """How long the server asked us to wait, from the first usable hint."""
    header = headers.get("retry-after", "")
    hints = [_number(headers.get("retry-after-ms", "")) / 1000, _number(header)]
    hints.append(_seconds_until(header, now))
    if found := _DELAY_IN_TEXT.search(raw_reply):
        hints.append(_number(found[1]) / (1000 if found[2] == "ms" else 1))
    return next((hint for hint in hints if 0 <= hint < math.inf), None)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _seconds_until(http_date: str, now: datetime) -> float:
    try:
        moment = parsedate_to_datetime(http_date)
    except (ValueError, OverflowError):
        return math.nan
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds()
