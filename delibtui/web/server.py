"""The process of `delib serve`: a socket, the routes, and the clock."""

import signal
import socket
import threading
import time
from collections.abc import Callable

import uvicorn

from delibtui.episodes.clients import Notify
from delibtui.errors import InputError
from delibtui.people.serving import Serving
from delibtui.web.app import build_app

TICK_S = 0.5
LONGEST_TICK_S = 2  # a longer one is a machine that slept, which is no participant's time
MAX_CONNECTIONS = 4000


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --port, or a "
            "--host that is this machine's."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms
    return listener


def serve(
    study: Serving, listener: socket.socket, notify: Notify, on_tick: Callable[[], None]
) -> None:
    """Until a signal, or a failure that it is not safe to go on after, which is raised."""
    failures: list[Exception] = []
    stopped = threading.Event()

    def fail(error: Exception) -> None:
        failures.append(error)
        server.should_exit = True

    def keep_time() -> None:
        ticked_s = time.monotonic()
        try:
            while not stopped.wait(TICK_S):
                before_s, ticked_s = ticked_s, time.monotonic()
                study.tick(min(ticked_s - before_s, LONGEST_TICK_S))
                on_tick()
        except Exception as error:
            fail(error)

    config = uvicorn.Config(
        build_app(study.hosts, notify, fail),
        log_level="critical",  # its lines have addresses, ids and the secret in them
        access_log=False,
        server_header=False,
        proxy_headers=False,
        lifespan="off",
        ws="none",
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=3,
    )
    server = uvicorn.Server(config)
    for host in study.hosts.values():
        host.groups.on_fatal = fail
        with host.lock:
            host.groups.restore()
    clock = threading.Thread(target=keep_time, name="clock", daemon=True)
    clock.start()
    # uvicorn raises a signal again once it has stopped, and calls under way are yet to be stored.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        server.run([listener])
    except KeyboardInterrupt:
        pass
    finally:
        stopped.set()
        clock.join()
    if failures:
        raise failures[0]
