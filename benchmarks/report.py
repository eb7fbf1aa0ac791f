"""Time and size of `delib report`, and time of `delib stats`, on 10,000 episodes.

python benchmarks/report.py FOLDER
"""

import sys
import time
from pathlib import Path

from stored import delib, ten_thousand_episodes

db, page = ten_thousand_episodes(sys.argv[1]), Path(sys.argv[1]) / "report.html"
for command in (["stats", "big"], ["report", "big", "-o", page]):
    started = time.perf_counter()
    delib(*command, "--db", db)
    print(f"{command[0]}: {time.perf_counter() - started:.2f} s")
print(f"{page.name}: {page.stat().st_size / 1e6:.1f} MB")
