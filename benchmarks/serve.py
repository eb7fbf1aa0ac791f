"""Many people at once on `delib serve`: `python benchmarks/serve.py [PEOPLE] [SECONDS]`.

Each stands for a browser: it polls as the page does, fetches the page on news, sends drafts while
it writes for 4 to 12 s, and then moves. Some bargain with a mock model, and the rest with each
other under a mock moderator. Every reply of the mock takes 2 s.
"""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from html import unescape
from json import loads
from pathlib import Path
from random import Random
from statistics import quantiles
from urllib.parse import urlencode, urlsplit

import psutil

POLL_S = 0.7
STUDY = """
datasets = ["bargaining"]
steps = 200
seats.party_0 = "human"

[people]
places = 10000

[[sweeps]]
players = ["mock"]
max_chars = [500, 501]

[[sweeps]]
players = ["human"]
moderator = "mock"
"""
answered_s: list[float] = []
shown_after_s: list[float] = []
statuses: dict[int, int] = {}


class Browser:
    """On a bare socket, since it shares two cores with the server that it measures."""

    def __init__(self, link, number):
        self.url, self.rng, self.cookie = urlsplit(link), Random(number), ""
        self.page, self.seen, self.streams = "", set(), None

    async def request(self, path="", form=None):
        started_s, body = time.monotonic(), urlencode(form or [])
        reader, writer = self.streams = self.streams or await asyncio.open_connection(
            self.url.hostname, self.url.port
        )
        writer.write(
            f"{'POST' if form else 'GET'} {self.url.path}{path} HTTP/1.1\r\nHost: study\r\n"
            f"Cookie: {self.cookie}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        text = (await reader.readexactly(int(re.search(r"length: (\d+)", head)[1]))).decode()
        answered_s.append(time.monotonic() - started_s)
        statuses[int(head[9:12])] = statuses.get(int(head[9:12]), 0) + 1
        if cookie := re.search(r"set-cookie: ([^;]+)", head):
            self.cookie = cookie[1]
        return await self.request() if head[9:12] == "303" else text

    async def load(self, form=None):
        self.page = await self.request("", form)
        for sent in set(re.findall(r"sent at ([\d.]+)", self.page)) - self.seen:
            self.seen.add(sent)
            shown_after_s.append(time.monotonic() - float(sent))

    def form(self, do, message=""):
        """The first of each choice, as an offer."""
        chosen = dict(re.findall(r'name="(m\.[^"]+)" value="([^"]*)"', self.page)[::-1])
        for name, options in re.findall(r'(?s)<select[^>]* name="([^"]+)"(.*?)</select', self.page):
            chosen[name] = re.search(r'value="([^"]+)"', options)[1]
        chosen |= dict(re.findall(r'name="(m\.[^"]+)"[^>]* min="([^"]*)"', self.page))
        chosen = {unescape(name): unescape(value) for name, value in chosen.items()}
        step = re.search(r'data-step="(\w*)"', self.page)[1]
        return [*(chosen | {"step": step, "do": do, "m.message": message, "warned": 1}).items()]

    async def take_part(self, arrives_s):
        await asyncio.sleep(arrives_s)
        await self.load()
        moves_at_s = None
        while True:
            if do := re.search(r'name="do" value="(agree|next)"', self.page):
                await self.load(self.form(do[1]))
            elif 'data-page="exit"' in self.page:  # the next person comes at once
                self.cookie = ""
                await self.load()
            elif 'value="move:0"' in self.page:
                moves_at_s = moves_at_s or time.monotonic() + self.rng.uniform(4, 12)
                if time.monotonic() > moves_at_s:
                    self.seen.add(sent := f"{time.monotonic():.4f}")
                    moves_at_s = await self.load(self.form("move:0", f"sent at {sent}"))
                elif self.rng.random() < 0.3:
                    await self.request("draft", self.form("", "half a message"))
            await asyncio.sleep(POLL_S)
            if f'data-version="{loads(await self.request("poll"))["version"]}"' not in self.page:
                await self.load()


async def crowd(link, people, seconds, server):
    browsers = [Browser(link, number) for number in range(people)]
    tasks = [b.take_part(b.rng.uniform(0, 10)) for b in browsers]
    with suppress(TimeoutError):
        await asyncio.wait_for(asyncio.gather(*tasks), seconds)
    playing = sum('data-page="play"' in browser.page for browser in browsers)
    print(f"{playing} of {people} people were playing at the end of {seconds} s")
    for name, times in (("requests", answered_s), ("partners' messages", shown_after_s)):
        cuts = quantiles(times, n=100)
        figures = f"median {cuts[49]:.3f} s, 95% within {cuts[94]:.3f} s, most {max(times):.3f} s"
        print(f"{len(times):,} {name}: {figures}")
    cpu = server.cpu_times()
    print(f"Statuses {statuses}; the server used {(cpu.user + cpu.system) / seconds:.0%} of a core")
    print(f"Memory: {server.memory_info().rss / 2**20:.0f} MB")


def main(people=200, seconds=90):
    mock = [sys.executable, Path(__file__).with_name("chat_server.py"), "2"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(mock, stdout=subprocess.PIPE, text=True) as model,
    ):
        Path(folder, "study.toml").write_text(STUDY)
        env = os.environ | {"API_BASE_URL": model.stdout.readline().strip(), "API_KEY": "none"}
        command = [sys.executable, "-m", "delibtui", "serve", "study.toml", "--port", "0"]
        with (
            Path(folder, "log").open("w") as log,
            subprocess.Popen(command, cwd=folder, env=env, stdout=-1, stderr=log) as server,
        ):
            try:
                link = server.stdout.readline().decode().strip()
                asyncio.run(crowd(link, people, seconds, psutil.Process(server.pid)))
            finally:
                server.kill()
                model.kill()
                print(Path(folder, "log").read_text().splitlines()[-1])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
