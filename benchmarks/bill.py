"""The SIMULATED bill of one comparison on menu, as each saving is added. No provider is called.

    python -m benchmarks.bill [MODEL] [SEEDS]

Real sweeps go to a mock on loopback, which counts tokens by OpenAI's documented cache rule and
bills them at the model's list prices. Its two players know the best menu and forget each dish with
some chance, write replies of a model's length, and accept in round 4 of 6.
"""

import os
import re
import sys
import tempfile
import warnings
from collections import Counter
from contextlib import chdir
from pathlib import Path
from random import Random
from threading import Lock

import delibtui
from benchmarks.cache_rules import RULES, tokens_of
from delibtui.datasets.library import load_dataset
from delibtui.models.caching import usual_hints
from delibtui.models.price_table import listed_prices
from tests.fake_model import answer, prompt_of
from tests.server import ChatServer, Reply

FORGETS = {"strong": 0.15, "weak": 0.45}
AGREES_IN_ROUND = 4
WORDS = {"reasoning": 100, "message": 50, "explanation": 25}
LEVERS = {  # each is added to those above it
    "the earlier defaults": {"schemas": "separate"},
    "one schema": {"schemas": "shared"},
    "--stop-early": {"stop_early": True},
    "flex": {"flex": True},
}
GAMES = load_dataset("menu").games


class Provider:
    def __init__(self, model, seed):
        self.model, self.seed, self.lock, self.total = model, seed, Lock(), Counter()
        self.hints = usual_hints("openai", model)
        self.cache = RULES["OpenAI, older" if self.hints == "key" else "GPT-5.6"]()

    def reply_to(self, body):
        """The same play under every lever, since it depends on the game and the round alone."""
        prompt = prompt_of(body)
        number = max(GAMES, key=lambda n: sum(dish in prompt for dish in GAMES[n].dishes))
        round_number = int(re.findall(r"Round (\d+) of", prompt)[-1])
        rng = Random(repr((self.seed, body["model"], number)))
        kept = [dish for dish in GAMES[number].best if rng.random() > FORGETS[body["model"]]]
        texts = {name: " ".join(["word"] * count) for name, count in WORDS.items()}
        proposal = kept or GAMES[number].best[:1]
        return answer(body, **texts, proposal=proposal, accept=round_number >= AGREES_IN_ROUND)

    def __call__(self, body):
        text, tier = self.reply_to(body), body.get("service_tier", "default")
        with self.lock:
            used = self.cache.serve(body)
            sent, read, written = (used[kind] for kind in ("sent", "read", "written"))
            price, out = listed_prices("openai", self.model, tier, sent), len(tokens_of(text))
            usd = (sent - read - written) * price.prompt + read * price.cached
            usd += written * price.cache_write + out * price.completion
            self.total += used + Counter(calls=1, usd=usd / 1e6)
        usage = {"prompt_tokens": sent, "completion_tokens": out}
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        return Reply(body={"choices": [choice], "usage": usage, "service_tier": tier})


def sweep(model, seed, flex=False, **options):
    provider = Provider(model, seed)
    with ChatServer(provider) as server, tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ.update(API_BASE_URL=server.url, API_KEY="none")
        keys = f'cache_hints = "{provider.hints}"\n'
        keys += 'extra = { service_tier = "flex" }\n' * flex
        Path("config.toml").write_text("".join(f"[models.{name}]\n{keys}" for name in FORGETS))
        run = delibtui.run("menu", list(FORGETS), against="weak", seed=seed, **options)
        (found,) = (row["against"] for row in run.stats("weak") if row["against"])
    return provider.total, found["metrics"]["score"]


def main(model="gpt-5.4-mini", seeds=3):
    warnings.simplefilter("ignore")
    print(f"Simulated, at the list prices of {model}. Means of {seeds} seeds.")
    print("| With | Games | Calls | Cached | Bill | Of the first | Difference, by seed |")
    options, first = {}, None
    for lever, more in LEVERS.items():
        options |= more
        runs = [sweep(model, seed, **options) for seed in range(int(seeds))]
        total = sum((used for used, _ in runs), Counter())
        first, count = first or total["usd"], len(runs)
        found = "; ".join(f"{d['difference']:+.2f}, p {d['p']:.0e}" for _, d in runs)
        print(
            f"| {lever} | {sum(d['pairs'] for _, d in runs) / count:.0f} "
            f"| {total['calls'] / count:,.0f} | {total['read'] / total['sent']:.0%} "
            f"| ${total['usd'] / count:.2f} | {total['usd'] / first:.0%} | {found} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
