"""Calls one model from many threads: records each attempt, retries, and adapts to refusals."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from random import SystemRandom

from tenacity import RetryCallState, Retrying, retry_if_result

from delibtui.engine.events import REASONING
from delibtui.errors import EndpointError
from delibtui.models import billing, overflow
from delibtui.models.adaptation import Adaptation
from delibtui.models.capacity import Send
from delibtui.models.connection import Connection, Received
from delibtui.models.dialect import TEMPERATURE, Change, Dialect
from delibtui.models.exchange import (
    Completion,
    Exchange,
    ReplyMode,
    Request,
    Stopped,
    TransportError,
    Wait,
    encode_body,
)
from delibtui.models.faults import Fault, Kind, classify
from delibtui.models.payload import parse_reply
from delibtui.models.price_table import edition
from delibtui.models.replies import NotACompletion, read_completion
from delibtui.models.spec import ModelSpec
from delibtui.models.throttle import Throttle
from delibtui.models.usage import read_usage

FIRST_BACKOFF_S = 0.5
MAX_BACKOFF_S = 30.0
MAX_RETRY_AFTER_S = 120.0
SLOW_START_NOTICE_S = 10.0
BROKE_OFF = "the stream broke off"
ESTIMATED = "its costs are estimates, from the list prices in"
NOT_FLEX = "a reply does not say that it was served as flex, so it does not get that price."
CONTEXT_TRIAL = "not a move, but a trial of the server's context window"

OnSend = Callable[[int, int], None]  # told a request's size in bytes, and its cap

# Where the URL is probably wrong, the user should hear of it after this long.
_FIRST_CONTACT_S = 1.4
# These are the likeliest to be billed in full, so they are not repeated as freely as others.
_BILLED_KINDS = {Kind.TIMED_OUT, Kind.BROKE_OFF}
_MAX_BILLED = 3

# A fault that may be a one-off must come this often before a call is sent in another form.
_TRIES_TO_BELIEVE = 3

_FINAL_KINDS = {Kind.REFUSED, Kind.MODERATED, Kind.HOPELESS_REQUEST, Kind.HOPELESS_ENDPOINT}
_SILENT_KINDS = {Kind.UNREACHABLE, Kind.DROPPED, Kind.TIMED_OUT}
_SETTINGS = ("max_tokens", "max_completion_tokens", "temperature", "enable_thinking")
_WORKED_FIX = (
    "It has answered in this form before, so no other was tried. "
    "Check the server's log, and whether its settings have changed."
)
_SCRATCHPAD_FIX = (
    "Some models refuse a request to write out their reasoning; "
    "--set scratchpad=false asks for none."
)


@dataclass
class _Tally:
    """How one request has fared so far."""

    completions_seen: int
    record: Callable[[Exchange], None]
    on_send: OnSend
    started: float = field(default_factory=time.monotonic)
    attempts: int = 0
    failures: int = 0
    billed: int = 0
    doubts: int = 0
    trial: dict[Change, str] = field(default_factory=dict)  # its own changes of form, with causes


class ModelClient:
    """One for each player, shared by all threads. `notify` is told each piece of news once."""

    def __init__(
        self,
        spec: ModelSpec,
        stop: threading.Event,
        notify: Callable[[str], None],
        max_in_flight: int | None = None,
    ) -> None:
        self.spec = spec
        self.on_wait: Callable[[Wait], None] | None = None
        self._stop = stop
        self._notify = notify
        self.may_call: Callable[[], bool] = lambda: True  # asked last thing before each attempt
        # Called under the lock, just before the temperature is dropped. Raising forbids it.
        self.on_temperature_refused: Callable[[], None] = lambda: None
        self.throttle = Throttle(stop, max_in_flight)
        self._connection = Connection(spec)
        self._lock = threading.Lock()
        self._adaptation = Adaptation(
            Dialect(spec.reply_mode, spec.token_cap_parameter, cache_hints=spec.cache_hints)
        )
        self.reply_mode: ReplyMode = spec.reply_mode  # of the latest answer
        self._announced: set[str] = set()
        self._completions = 0
        self._slow_start_timer: threading.Timer | None = None
        self._overflow = overflow.OverflowWatch(spec, self._connection)

    def complete(
        self,
        request: Request,
        record: Callable[[Exchange], None],
        record_wait: Callable[[float], None] = lambda seconds: None,
        on_send: OnSend = lambda size, cap: None,
    ) -> Completion:
        """Get the model's answer, passing every HTTP attempt to `record` as soon as it ends.

        Raises TransportError, EndpointError or Stopped.
        """
        tally = _Tally(self._completions, record, on_send)
        first = self._ask(request, tally)
        if isinstance(first, Completion):
            return first  # nearly every call, and it need not pay for the machinery of retries
        earlier = [first]
        retrying = Retrying(
            retry=retry_if_result(lambda outcome: self._should_retry(outcome, tally)),
            wait=_wait_s,
            before_sleep=self._announce_wait,
            sleep=partial(self._sleep, record_wait),
        )
        outcome = retrying(lambda: earlier.pop() if earlier else self._ask(request, tally))
        if isinstance(outcome, Fault):
            raise self._give_up(outcome, request, tally)
        return outcome

    def close(self) -> None:
        if self._slow_start_timer is not None:
            self._slow_start_timer.cancel()
        self._connection.close()

    def _ask(self, request: Request, tally: _Tally) -> Completion | Fault:
        """One try, repeated at once for as long as a refusal suggests another form."""
        while True:
            ticket = self.throttle.enter()
            dialect, outcome = self._adaptation.dialect(request, list(tally.trial)), None
            try:
                if not self.may_call():
                    raise Stopped
                tally.attempts += 1
                outcome = self._attempt(dialect, request, tally)
            finally:
                fault = outcome if isinstance(outcome, Fault) else None
                self.throttle.leave(
                    ticket,
                    answered=isinstance(outcome, Completion),
                    limited=fault is not None and fault.kind is Kind.RATE_LIMITED,
                    pause_s=_asked_wait_s(fault) if fault else 0,
                )
            if isinstance(outcome, Completion):
                with self._lock:
                    self._completions += 1
                if outcome.text:
                    self.reply_mode = dialect.reply_mode
                    self._adaptation.answered(dialect, request, list(tally.trial))
                    for change, cause in tally.trial.items():
                        self._announce(change, cause)
                return outcome
            if fault := self._adapt(dialect, outcome, request, tally):
                if tally.doubts:
                    # After a wait, another form might work only because the server has recovered.
                    tally.trial.clear()
                return fault

    def _attempt(self, dialect: Dialect, request: Request, tally: _Tally) -> Completion | Fault:
        timer = self._slow_start_timer or self._start_timer()
        received, outcome, exchange = self._post(dialect, request, tally.on_send)
        if not timer.finished.is_set():
            timer.cancel()

        def send_trial(trial: Request) -> Received:
            got, _, made = self._post(dialect, trial, lambda size, cap: None)
            tally.record(replace(made, completion=None, error=CONTEXT_TRIAL))
            return got

        if isinstance(outcome, Completion) and (
            fault := self._find_fault(dialect, request, outcome, received.text, send_trial)
        ):
            outcome, exchange = fault, replace(exchange, completion=None, error=fault.cause)
        tally.record(exchange)
        if exchange.completion and (self.spec.is_flex or self.spec.seller):
            self._explain_price(exchange)
        return outcome

    def _explain_price(self, exchange: Exchange) -> None:
        spec = self.spec
        if spec.is_flex and spec.tier_served(parse_reply(exchange.raw_reply)) != spec.tier:
            self._say_once(NOT_FLEX, NOT_FLEX)
        is_new = ESTIMATED not in self._announced and exchange.usage.cost_usd is None
        if is_new and spec.is_estimated():
            self._say_once(ESTIMATED, f"{ESTIMATED} {edition()}.")

    def _post(
        self, dialect: Dialect, request: Request, on_send: OnSend
    ) -> tuple[Received, Completion | Fault, Exchange]:
        body, cap = dialect.body(self.spec, request), request.max_tokens
        content = encode_body(body)
        on_send(len(content), cap)
        received = self._connection.post(content)
        outcome = self._read(received)
        if isinstance(outcome, Completion):
            usage = outcome.usage
            unconfirmed = billing.unreported(len(content), cap, outcome, received.text)
        else:
            usage = read_usage(parse_reply(received.text))
            # The counts in a stream that broke are only those of its start.
            is_settled = usage.is_whole and not (received.fault or received.had_output)
            is_open = outcome.may_be_billed and not is_settled
            unconfirmed = billing.worst_case(len(content), cap, usage) if is_open else None
        exchange = Exchange(
            body=body,
            reply_mode=dialect.reply_mode,
            http_status=received.status,
            raw_reply=received.text,
            latency_s=received.latency_s,
            usage=usage,
            completion=outcome if isinstance(outcome, Completion) else None,
            error=outcome.cause if isinstance(outcome, Fault) else None,
            unconfirmed=unconfirmed,
        )
        return received, outcome, exchange

    def _read(self, received: Received) -> Completion | Fault:
        try:
            # A whole answer is paid for, so it counts even if the connection then broke.
            return read_completion(received.text)
        except NotACompletion as reason:
            fault = received.fault or classify(
                self.spec, received.status or 0, received.text, received.headers, str(reason)
            )
        if received.had_output:
            is_break = fault.kind in (Kind.DROPPED, Kind.PASSING, Kind.MODE_FAILED)
            kind = Kind.BROKE_OFF if is_break else fault.kind
            return replace(
                fault, kind=kind, cause=f"{BROKE_OFF}: {fault.cause}", may_be_billed=True
            )
        if received.fault and 300 <= (received.status or 0) < 499 and received.status != 408:
            return replace(fault, may_be_billed=False)  # a refusal, though its words were lost
        return fault

    def _find_fault(
        self, dialect: Dialect, request: Request, reply: Completion, raw_reply: str, send: Send
    ) -> Fault | None:
        """Why a whole reply is the server's doing, and must not be held against the model."""
        if self.spec.detect_cut_prompts and (
            cut := self._overflow.check(dialect, request, reply, raw_reply, send)
        ):
            return Fault(
                Kind.HOPELESS_REQUEST, cut, overflow.FIX.format(endpoint=self.spec.endpoint)
            )
        # Once a mode has given an answer, an empty reply in it is the model's own slip.
        looser = reply.only_thinking and dialect.step_down("", request)
        if looser and not self._adaptation.has_worked(looser):
            return Fault(Kind.ONLY_THINKING, "the reply holds thinking but no answer")
        return None

    def _adapt(self, sent: Dialect, fault: Fault, request: Request, tally: _Tally) -> Fault | None:
        """None if there is now another form to try at once, or else what the fault amounts to."""
        if fault.kind is Kind.REFUSED:
            change = sent.after_refusal(fault.complaint, request)
        elif fault.kind in (Kind.MODE_FAILED, Kind.ONLY_THINKING):
            change = sent.step_down(fault.complaint, request)
        else:
            return fault
        adaptation = self._adaptation
        if adaptation.dialect(request, list(tally.trial)) != sent:
            return None  # another thread got there first
        if fault.is_server_error:
            fault = replace(fault, kind=Kind.PASSING)
        if change is None or any(
            (c.trait, c.was) == (change.trait, change.to) for c in tally.trial
        ):
            return fault
        if fault.kind is not Kind.ONLY_THINKING and (
            fault.is_server_error
            or fault.should_retry
            or adaptation.has_worked_with_any_schema(change)
        ):
            tally.doubts += 1
            if tally.doubts < _TRIES_TO_BELIEVE and fault.should_retry is not False:
                return replace(fault, kind=Kind.DOUBTED)
        if adaptation.has_worked(change):
            return replace(fault, fix=_WORKED_FIX)
        if change.trait != TEMPERATURE:
            tally.trial[change] = fault.cause
            return None
        # The run's conditions name the temperature, so it is sent with every call or with none.
        with self._lock:
            if adaptation.dialect(request, ()).takes_temperature:
                self.on_temperature_refused()
                adaptation.adopt(change)
        self._announce(change, fault.cause)
        return None

    def _announce(self, change: Change, cause: str) -> None:
        self._say_once(change.phrase, f"{change.phrase} ({cause}).")

    def _say_once(self, subject: str, news: str) -> None:
        with self._lock:
            if subject in self._announced:
                return
            self._announced.add(subject)
        self._say(news)

    def _should_retry(self, outcome: Completion | Fault, tally: _Tally) -> bool:
        if isinstance(outcome, Completion) or outcome.should_retry is False:
            return False
        if outcome.kind is Kind.DOUBTED:
            return True
        if outcome.kind is Kind.NO_ROOM:
            return time.monotonic() - tally.started < self.spec.patience_s
        if outcome.kind in _FINAL_KINDS and not outcome.should_retry:
            return False
        # A rate limit that lets other calls through is a queue, not an outage.
        if outcome.kind is Kind.RATE_LIMITED and self._completions > tally.completions_seen:
            tally.failures = 0
        tally.completions_seen = self._completions
        tally.failures += 1
        tally.billed += outcome.kind in _BILLED_KINDS
        looks_misaddressed = (
            outcome.kind is Kind.UNREACHABLE and not self._connection.has_connected
        ) or (outcome.kind is Kind.WEB_PAGE and not self._completions)
        if looks_misaddressed and time.monotonic() - tally.started > _FIRST_CONTACT_S:
            return False
        return tally.failures <= self.spec.retries and tally.billed < _MAX_BILLED

    def _give_up(
        self, fault: Fault, request: Request, tally: _Tally
    ) -> EndpointError | TransportError:
        answered_before = self._completions > 0
        if fault.kind is Kind.REFUSED and not answered_before:
            named = [name for name in (*self.spec.extra, *_SETTINGS) if name in fault.complaint]
            if named:  # every request carries the same settings
                fix = f"Correct {named[0]} in the run's settings or in config.toml."
                fault = replace(fault, kind=Kind.HOPELESS_ENDPOINT, fix=fix)
        if fault.kind is Kind.MODERATED and REASONING in request.schema.get("properties", ()):
            fault = replace(fault, fix=f"{fault.fix} {_SCRATCHPAD_FIX}")
        tries = f" (tried {tally.attempts} times)" if tally.attempts > 1 else ""
        message = self._connection.scrub(
            f"{self.spec.player} at {self.spec.base_url}: {fault.cause}{tries}. {fault.fix}"
        )
        if (
            fault.kind is Kind.HOPELESS_ENDPOINT
            or (fault.kind in _SILENT_KINDS and not self._connection.has_answered)
            or (fault.kind is Kind.WEB_PAGE and not answered_before)
        ):
            return EndpointError(message, answered_before)
        return TransportError(message)

    def _announce_wait(self, state: RetryCallState) -> None:
        if self.on_wait is not None and not self._stop.is_set():
            cause = _last_fault(state).cause
            self.on_wait(Wait(self.spec.player, cause, state.upcoming_sleep, state.attempt_number))

    def _sleep(self, record_wait: Callable[[float], None], seconds: float) -> None:
        record_wait(seconds)
        if self._stop.wait(seconds):
            raise Stopped

    def _start_timer(self) -> threading.Timer:
        """A hung server looks like a slow model, so say that we are waiting, but go on."""
        with self._lock:
            if self._slow_start_timer is None:
                news = (
                    f"no reply yet from {self.spec.base_url}; "
                    f"waiting up to {self.spec.timeout_s:g} s (timeout_s in config.toml)."
                )
                self._slow_start_timer = threading.Timer(SLOW_START_NOTICE_S, self._say, [news])
                self._slow_start_timer.daemon = True
                self._slow_start_timer.start()
            return self._slow_start_timer

    def _say(self, news: str) -> None:
        self._notify(self._connection.scrub(f"{self.spec.player}: {news}"))


def _last_fault(state: RetryCallState) -> Fault:
    assert state.outcome is not None
    fault: Fault = state.outcome.result()
    return fault


def _asked_wait_s(fault: Fault) -> float:
    return min(fault.retry_after_s or 0, MAX_RETRY_AFTER_S)


def _wait_s(state: RetryCallState) -> float:
    backoff_s = min(FIRST_BACKOFF_S * 2.0 ** min(state.attempt_number - 1, 20), MAX_BACKOFF_S)
    asked_s = _asked_wait_s(_last_fault(state))
    # Jitter only lengthens a wait, so that we never come back sooner than the server asked. It
    # leaves the global generator alone, which a seeded player on another thread may be using.
    return max(asked_s, backoff_s) * SystemRandom().uniform(1, 1.3)
