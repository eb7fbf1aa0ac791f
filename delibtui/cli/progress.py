"""The progress display of a sweep, and Ctrl-C."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from delibtui.cli.output import messages, say
from delibtui.engine.escaping import one_line
from delibtui.episodes.functions import Pending
from delibtui.models.exchange import Wait
from delibtui.output.numbers import compact, dollars, unconfirmed
from delibtui.sweep.progress import Progress

LOG_EVERY_S = 30
QUIET_S = 2
SLOW_MOVE_S = 5
MAX_WARNINGS = 5
INTERRUPTED = 130


def status_line(progress: Progress) -> str:
    done = progress.done
    unscored = min(progress.count_unscored(), done)
    parts = [
        f"{done - unscored}/{progress.total} done",
        f"{progress.running} running",
        f"{progress.failed + unscored} failed",
    ]
    if progress.calls or progress.prompt_tokens:
        tokens = compact(progress.prompt_tokens + progress.completion_tokens)
        cached = f" ({compact(progress.cached_tokens)} cached)" if progress.cached_tokens else ""
        parts += [f"{progress.calls} calls", f"{tokens} tokens{cached}"]
        if progress.cost_usd is not None:
            parts.append(dollars(progress.cost_usd))
    if progress.unconfirmed_tokens:
        parts.append(unconfirmed(progress.unconfirmed_tokens, progress.unconfirmed_cost_usd))
    if progress.running:
        left = progress.seconds_left
        parts.append(
            "time left unknown" if left is None else f"{timedelta(seconds=int(left))} left"
        )
    return " · ".join(parts)


def wait_line(wait: Wait, seconds: float) -> str:
    return one_line(f"{wait.player}: {wait.cause}; try {wait.attempt + 1} in {seconds:.1f} s")


def wait_lines(progress: Progress) -> list[str]:
    now = time.monotonic()
    waits = list(progress.waits.values())
    lines = [wait_line(wait, until - now) for wait, until in waits if until > now]
    return lines + list(map(pending_line, slow_functions(progress, SLOW_MOVE_S)))


def slow_functions(progress: Progress, least_s: float) -> list[Pending]:
    """For each function, the move that it has been at for longest."""
    before = time.monotonic() - least_s
    newest_first = list(progress.functions.pending)[::-1]
    return list({p.player: p for p in newest_first if p.started_s <= before}.values())


def pending_line(pending: Pending) -> str:
    return one_line(
        f"{pending.player} has not returned after {time.monotonic() - pending.started_s:.0f} s, "
        f"as {pending.seat} in episode {pending.episode}."
    )


@contextmanager
def show_progress(progress: Progress) -> Iterator[None]:
    """A live bar on a terminal, and a line now and then in a log."""
    console = messages()

    def draw() -> RenderableType:
        bar = ProgressBar(progress.total, progress.done + progress.failed, width=60)
        lines = [*progress.warnings[:MAX_WARNINGS], *wait_lines(progress)]
        waits = (Text(one_line(line), "yellow") for line in lines)
        return Group(bar, Text(), Text(status_line(progress)), *waits)

    def log() -> None:
        named: set[str] = set()
        due_s = time.monotonic() + LOG_EVERY_S
        while not finished.wait(min(LOG_EVERY_S, SLOW_MOVE_S / 5)):
            slow = {pending.player for pending in slow_functions(progress, SLOW_MOVE_S)}
            if time.monotonic() >= due_s or slow - named:
                named, due_s = named | slow, time.monotonic() + LOG_EVERY_S
                say("\n".join([status_line(progress), *wait_lines(progress)]))

    def log_wait(wait: Wait) -> None:
        """A hundred workers can hit one limit together, and the log needs to say so once."""
        now = time.monotonic()
        if now >= quiet_until.get(key := (wait.player, wait.cause), now):
            quiet_until[key] = now + max(wait.seconds, QUIET_S)
            say(wait_line(wait, wait.seconds))

    quiet_until: dict[tuple[str, str], float] = {}
    finished = threading.Event()
    try:
        if console.is_terminal:
            with Live(console=console, get_renderable=draw, transient=True, redirect_stdout=False):
                yield
        else:
            progress.on_wait = log_wait
            threading.Thread(target=log, daemon=True).start()
            yield
    finally:
        finished.set()
        say(status_line(progress))
        for pending in slow_functions(progress, 0):
            say(f"{pending_line(pending)} It was not waited for.", "yellow")


@contextmanager
def stop_on_interrupt(*stops: threading.Event) -> Iterator[threading.Event]:
    """The first Ctrl-C (or SIGTERM) lets calls in flight finish. The second exits at once."""
    interrupted = threading.Event()

    def handle(number: int, _: object) -> None:
        if interrupted.is_set():
            messages().show_cursor()
            os._exit(INTERRUPTED)
        interrupted.set()
        for stop in stops:
            stop.set()
        hurry = b" Press Ctrl-C again to exit without them." if number == signal.SIGINT else b""
        # Not through Rich, whose lock the interrupted code may hold.
        os.write(2, b"\nSaving the calls in flight.%s\n" % hurry)

    earlier = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield interrupted
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
