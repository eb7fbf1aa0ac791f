"""Time to the viewer's first screen, and for one step of a replay, with 10,000 episodes stored.

    python benchmarks/viewer.py FOLDER

The real command runs in a pseudo-terminal of 160x50, and the clock stops when the text arrives.
"""

import os
import pty
import re
import statistics
import subprocess
import sys
import termios
import time
from contextlib import contextmanager

from stored import delib, ten_thousand_episodes

ESCAPES = re.compile(rb"\x1b\[[0-9;?]*[a-zA-Z]")
LEFT, RIGHT = b"\x1b[D", b"\x1b[C"


@contextmanager
def viewer(*arguments):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, 160))
    command = [sys.executable, "-m", "delibtui", "view", *map(str, arguments)]
    environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": "160", "LINES": "50"}
    with subprocess.Popen(
        command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment
    ) as app:
        try:
            yield ours
        finally:
            app.kill()


def seconds_until(terminal, text, keys=b""):
    started, output = time.perf_counter(), b""
    os.write(terminal, keys)
    while text.encode() not in ESCAPES.sub(b"", output):
        output += os.read(terminal, 1 << 16)
    return time.perf_counter() - started


def main(folder):
    db = ten_thousand_episodes(folder)
    starts = []
    for _ in range(7):
        with viewer("--db", db) as terminal:
            starts.append(seconds_until(terminal, "✓ done"))
    print(f"first screen: median {statistics.median(starts):.2f} s, slowest {max(starts):.2f} s")

    listed = delib("runs", "big", "--db", db).stdout
    episode = re.search(r"(\w{12}) +allocation +bot:honest", listed)[1]
    steps = []
    with viewer(episode, "--db", db) as terminal:
        seconds_until(terminal, "turn 1/6")
        for turn, key in [(2, RIGHT), (3, RIGHT), (4, RIGHT), (3, LEFT), (2, LEFT), (1, LEFT)] * 10:
            time.sleep(0.2)
            steps.append(1000 * seconds_until(terminal, f"turn {turn}/6", key))
    print(f"step: median {statistics.median(steps):.0f} ms, slowest {max(steps):.0f} ms")


if __name__ == "__main__":
    main(sys.argv[1])
