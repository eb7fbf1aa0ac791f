"""Databases of many episodes, for the benchmarks that read one."""

import subprocess
import sys
from pathlib import Path


def delib(*arguments, **options):
    command = [sys.executable, "-m", "delibtui", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, **options)


def ten_thousand_episodes(folder):
    """Two datasets, two bots, 50 games and 50 repeats, played for real. Kept for the next call."""
    db = Path(folder) / "ten-thousand.db"
    players = ["-m", "bot:honest", "-m", "bot:random"]
    size = ["-e", 50, "--repeats", 50]
    delib("run", "menu", "allocation", *players, *size, "--name", "big", "--db", db)
    return db
