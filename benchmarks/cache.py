"""The share of prompt tokens that a provider's cache would serve, under each documented rule.

    python benchmarks/cache.py [DATASET...] [--set KEY=VALUE] [--turns N] [--reply-mode json]
    python benchmarks/cache.py --llama http://127.0.0.1:8080/v1 --games 1 --calls 16

A stand-in plays each game to its limit with legal moves and 300-character messages. The bodies
that the client builds for them go to a model of each rule, or to a real llama.cpp server. Each
episode starts with an empty cache, nothing expires, and every call reaches the same machine.
"""

import argparse
import json
import warnings
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace

import httpx
from cache_rules import RULES, billed

from delibtui.datasets.library import bundled_folder
from delibtui.engine.match import play_out
from delibtui.models.config import Config
from delibtui.models.dialect import Dialect
from delibtui.models.exchange import Completion, Usage
from delibtui.players.model_player import ModelPlayer
from delibtui.players.rehearsal import Rehearsal
from delibtui.players.roster import Roster
from delibtui.players.sharing import Sharing
from delibtui.sweep.plan import plan_sweep
from delibtui.sweep.spec import Sweep

MESSAGE_CHARS = 300


class Enough(Exception):
    """The game is cut short here."""


def requests_of(job, roster, turns):
    requests, family = [], job.family

    def seated(seat):
        scaffold = roster.scaffold(family, job.setup.settings, seat)
        actor = Rehearsal(
            scaffold, MESSAGE_CHARS, lambda t: family.diagnostics.forecast_move(t, True)
        )
        replies = []

        def call(key, request):
            requests.append(replace(request, conversation=seat))
            return Completion(json.dumps(replies[-1]), "stop", False, False, Usage())

        class Prompted:
            """Has the stand-in draw each reply, and the real player ask for it."""

            def __init__(self, mind):
                self.mind, self.turn = mind, mind.turn

            def think(self, step, ask):
                actor.turn = self.turn
                replies.append(actor.think(step, ask) | {"reasoning": "So. " * 100})
                return self.mind.think(step, ask)

        def prompted(mind):
            return scaffold(Prompted(mind))

        shares = isinstance(scaffold, Sharing)
        asking = replace(scaffold, scaffold=prompted) if shares else prompted
        player, taken = ModelPlayer(call, asking, 0.7, 1), []

        def play(turn):
            if len(taken) == turns:
                raise Enough
            taken.append(turn)
            return player(turn)

        return play

    with suppress(Enough):
        play_out(job.match(), {seat: seated(seat) for seat in job.episode.players})
    return requests


@dataclass
class Llama:
    url: str
    hints: str = "none"

    def serve(self, body):
        reply = httpx.post(f"{self.url}/chat/completions", json=body, timeout=600).json()
        usage = reply["usage"]
        read = usage["prompt_tokens_details"]["cached_tokens"]
        return Counter(sent=usage["prompt_tokens"], read=read)


def cell(total, calls):
    """The share that is read, and what a call's prompt costs in plain tokens."""
    return f"{total['read'] / total['sent']:.0%} ({billed(total) / calls:,.0f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("datasets", nargs="*")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--games", type=int, default=3)
    parser.add_argument("--turns", type=int, help="end each game when a seat has had this many")
    parser.add_argument("--calls", type=int, help="send no more than this many of a game")
    parser.add_argument("--reply-mode", default="json_schema")
    parser.add_argument("--llama", metavar="URL")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    rules = {"llama.cpp": lambda: Llama(given.llama)} if given.llama else RULES
    settings = {key: [value] for key, value in (pair.split("=", 1) for pair in given.set)}
    roster = Roster(Config(), {}, offline=True)
    print("| Dataset | Calls | Tokens a call |", " | ".join(rules), "|")
    bundled = [path.stem for path in bundled_folder().glob("*.*") if path.suffix != ".csv"]
    for name in given.datasets or sorted(bundled):
        sweep = Sweep(datasets=[name], players=["m"], settings=settings)
        jobs = plan_sweep(sweep, roster).jobs[: given.games]
        episodes = [requests_of(job, roster, given.turns)[: given.calls] for job in jobs]
        totals, calls = [], sum(map(len, episodes))
        for make in rules.values():
            totals.append(total := Counter())
            for requests in episodes:
                cache = make()
                dialect = Dialect(given.reply_mode, "max_tokens", cache_hints=cache.hints)
                for request in requests:
                    total += cache.serve(dialect.body(roster.specs["m"], request))
        sizes = f"{calls / len(jobs):.0f} | {totals[0]['sent'] / calls:,.0f}"
        print(f"| {name} | {sizes} |", " | ".join(cell(t, calls) for t in totals), "|", flush=True)


if __name__ == "__main__":
    main()
