"""A sweep beside a bare httpx thread pool that posts the same bodies to the same server.

    python benchmarks/sweep.py rate     128 workers, 0.5 s replies: call rate, CPU and memory
    python benchmarks/sweep.py slow     the same with 2 s replies
    python benchmarks/sweep.py cpu      CPU a call with and without tools, and storage
    python benchmarks/sweep.py scale    1,000 and 10,000 episodes, and `delib stats` on them

Each side runs in a process of its own, and is timed from after its imports and planning. The two
sides take turns, three times or `--repeats N`; a result is the median, with the lowest and highest.
"""

import argparse
import json
import math
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from types import SimpleNamespace


@contextmanager
def server(delay_s, script="chat_server.py"):
    command = [sys.executable, Path(__file__).with_name(script), str(delay_s)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def apart(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def busy_s():
    """CPU time that the whole machine has used. Only Linux says."""
    if not (stat := Path("/proc/stat")).exists():
        return math.nan
    user, nice, system, _, _, *others = map(int, stat.read_text().split()[1:9])
    return (user + nice + system + sum(others)) / os.sysconf("SC_CLK_TCK")


def measure(work):
    """`others` is the share of the machine that all else took, the benchmark's server included."""
    wall, cpu, busy = time.perf_counter(), time.process_time(), busy_s()
    calls = work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return SimpleNamespace(
        calls=calls,
        rate=calls / wall,
        cpu_ms=1000 * cpu / calls,
        mb=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        others=(busy_s() - busy - cpu) / wall / os.cpu_count(),
    )


def ours(url, db, workers, options):
    from delibtui.models.config import Config
    from delibtui.players.roster import Roster
    from delibtui.sweep.plan import plan_sweep
    from delibtui.sweep.runner import Runner
    from delibtui.sweep.spec import RunOptions, Sweep

    roster = Roster(Config(), {"API_BASE_URL": url})
    plan = plan_sweep(Sweep(players=["mock"], name="bench", **options), roster)
    with Runner(plan, roster, db, print, RunOptions(workers=workers)) as runner:
        return measure(lambda: runner.run() or runner.progress.calls)


def stored_calls(db):
    from delibtui.store.calls import read_calls
    from delibtui.store.database import Store
    from delibtui.store.episodes import list_episodes

    with Store(db) as store:
        return [read_calls(store, episode.id) for episode in list_episodes(store)]


def bare(url, db, workers):
    import gc

    import httpx

    bodies = [body for episode in stored_calls(db) for _, body in episode]
    gc.freeze()  # or holding every body at once would count against this side
    local, context = threading.local(), httpx.create_ssl_context()

    def post(body):
        if not hasattr(local, "client"):
            local.client = httpx.Client(verify=context, timeout=60)
        return bool(local.client.post(f"{url}/chat/completions", json=body).json())

    with ThreadPoolExecutor(workers) as pool:
        return measure(lambda: sum(pool.map(post, bodies)))


def paired(db, delay_s, workers, options):
    """One run of each side, back to back, so that both meet much the same machine."""
    with server(delay_s) as url:
        return apart(ours, url, db, workers, options), apart(bare, url, db, workers)


def spread(values, form):
    low, middle, high = (format(f(values), form) for f in (min, statistics.median, max))
    return f"{middle} ({low} to {high})"


def rate(folder, repeats, reply_s=0.5):
    options, pairs = {"datasets": ["menu"], "end": 32, "repeats": 8}, []
    for attempt in range(repeats):
        pairs.append(paired(folder / f"rate-{reply_s}-{attempt}.db", reply_s, 128, options))
        mine, theirs = pairs[-1]
        print(
            f"{mine.calls} calls: {mine.rate:.0f}/s against {theirs.rate:.0f}/s bare, "
            f"{mine.cpu_ms:.2f} ms of CPU each against {theirs.cpu_ms:.2f}, peak {mine.mb:.0f} MB; "
            f"other work took {mine.others:.0%} and {theirs.others:.0%} of the machine"
        )
    print("Rate against bare:", spread([a.rate / b.rate for a, b in pairs], ".1%"))
    print("CPU against bare:", spread([a.cpu_ms / b.cpu_ms for a, b in pairs], ".2f"))


def cpu(folder, repeats):
    for dataset, tools in product(("menu", "allocation"), (False, True)):
        options = {"datasets": [dataset], "end": 30, "settings": {"tools": [tools]}}
        dbs = [folder / f"{dataset}-{tools}-{attempt}.db" for attempt in range(repeats)]
        pairs = [paired(db, 0, 8, options) for db in dbs]
        print(
            f"{dataset}, tools={tools}: {spread([a.cpu_ms for a, _ in pairs], '.2f')} ms a call, "
            f"{spread([a.cpu_ms / b.cpu_ms for a, b in pairs], '.2f')} times bare; "
            f"runs.db is {stored_share(dbs[0]):.0%} of the traffic"
        )


def stored_share(db):
    from delibtui.models.exchange import encode_body

    calls = (call for episode in stored_calls(db) for call in episode)
    traffic = sum(len(encode_body(body)) + len(call.raw_reply.encode()) for call, body in calls)
    return db.stat().st_size / traffic


def scale(folder, _):
    for repeats in (20, 200):
        db = folder / f"scale-{repeats}.db"
        options = {"datasets": ["menu"], "end": 50, "repeats": repeats, "settings": {"rounds": [1]}}
        with server(0) as url:
            mine = apart(ours, url, db, 8, options)
        started = time.perf_counter()
        command = [sys.executable, "-m", "delibtui", "stats", "--format", "json"]
        output = subprocess.check_output(command, env=os.environ | {"DELIB_DB": str(db)})
        seconds, episodes = time.perf_counter() - started, json.loads(output)[0]["n"]
        print(
            f"{episodes} episodes: {1000 / mine.rate:.2f} ms a call ({mine.cpu_ms:.2f} CPU),",
            end=" ",
        )
        print(f"peak {mine.mb:.0f} MB, stats in {seconds:.2f} s")


if __name__ == "__main__":
    parts = {"rate": rate, "slow": partial(rate, reply_s=2), "cpu": cpu, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for name in given.parts:
            parts[name](Path(temporary), given.repeats)
