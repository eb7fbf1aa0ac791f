"""How near a dry run comes to the bill, after a pilot of 10 episodes. The models are mocks.

python -m benchmarks.forecast [DATASET ...]
"""

import json
import sys
import tempfile
import warnings
from pathlib import Path
from random import Random

from delibtui.models.config import Config
from delibtui.models.prefixes import shared_prefix_length
from delibtui.players.roster import Roster
from delibtui.store.database import Store
from delibtui.store.episodes import episodes_of_run
from delibtui.sweep.learning import Learner
from delibtui.sweep.plan import plan_sweep
from delibtui.sweep.runner import Runner
from delibtui.sweep.spec import RunOptions, Sweep
from tests.fake_model import prompt_of, reply_to
from tests.server import ChatServer, completion

PILOT, GAMES = 10, 22  # bargaining has 32
PRICES = {"prompt": 0.4, "completion": 1.6, "cached": 0.1}
# The chance of agreeing or finishing, the words of a text, thinking tokens, and the share of junk.
MOCKS = {
    "early": (0.9, 10, 0, 0),
    "late": (0, 80, 0, 0),
    "thinker": (0.4, 30, 1500, 0),
    "sloppy": (0.4, 30, 0, 0.3),
}
CHANGES = {
    "menu": {
        "rounds": {"settings": {"rounds": [12]}},
        "mode": {"settings": {"mode": ["central"]}},
    },
    "committee": {
        "rounds": {"settings": {"rounds": [6]}},
        "dataset": {"datasets": ["committee-hard"]},
    },
    "bargaining": {"steps": {"settings": {"steps": [40]}}, "partner": {"partner": "bot:honest"}},
    "allocation": {"partner": {"partner": "bot:honest"}},
    "matching": {},
}


def in_character(value, rng, agreeing, words):
    if isinstance(value, dict):
        return {name: in_character(part, rng, agreeing, words) for name, part in value.items()}
    if isinstance(value, str) and value.startswith("words "):
        return value + " well" * rng.randint(words // 2, words * 3 // 2)
    return rng.random() < agreeing if isinstance(value, bool) else value


def mock_server():
    latest = {}

    def respond(body):
        agreeing, words, thinking, junk = MOCKS[body["model"]]
        prompt = prompt_of(body)
        rng = Random(prompt)
        reply = in_character(reply_to(body), rng, agreeing, words)
        text = "Let me see." if rng.random() < junk else json.dumps(reply)
        key = body["prompt_cache_key"]
        cached, latest[key] = shared_prefix_length(latest.get(key, ""), prompt), prompt
        usage = {
            "prompt_tokens": len(prompt) // 4,
            "completion_tokens": len(text) // 4 + round(thinking * rng.expovariate(1)),
            "prompt_tokens_details": {"cached_tokens": cached // 4},
        }
        return completion(text, usage=usage)

    return ChatServer(respond)


def forecast_and_bill(url, db, mock, name, start, end, partner=None, **sweep):
    model = {"cache_hints": "key", "usd_per_million_tokens": PRICES}
    roster = Roster(Config.model_validate({"models": {mock: model}}), {"API_BASE_URL": url})
    plan = plan_sweep(Sweep(players=[mock], name=name, start=start, end=end, **sweep), roster)
    if partner:
        seats = {next(iter(plan.jobs[0].episode.players)): partner}
        sweep = Sweep(players=[mock], seats=seats, name=name, start=start, end=end, **sweep)
        plan = plan_sweep(sweep, roster)
    with Store(db) as store:
        (arm,) = Learner(store, roster).forecast(plan.jobs)
    # Only the pilot is kept where the forecast looks.
    played = db if name == "pilot" else db.with_name(f"{name}.db")
    runner = Runner(plan, roster, played, lambda news: None, RunOptions(keep_going=True))
    runner.run()
    return arm, sum(episode.cost_usd for episode in episodes_of_run(runner.store, name))


def main(datasets):
    warnings.simplefilter("ignore")
    with mock_server() as server:
        for dataset in datasets:
            for mock in MOCKS:
                with tempfile.TemporaryDirectory() as folder:
                    given = server.url, Path(folder, "pilot.db"), mock
                    forecast_and_bill(*given, "pilot", 0, PILOT, datasets=[dataset])
                    cells = []
                    for name, change in {"same": {}, **CHANGES.get(dataset, {})}.items():
                        sweep = {"datasets": [dataset]} | change
                        arm, bill = forecast_and_bill(*given, name, PILOT, PILOT + GAMES, **sweep)
                        ends = (f"{end.cost_usd / bill - 1:+.0%}" for end in (arm.low, arm.high))
                        margin = f" (said ±{arm.bases[0].pilot.margin:.0%})" * (not change)
                        cells.append(f"{name} {' to '.join(dict.fromkeys(ends))}{margin}")
                    print(f"{dataset}, {mock}: {'; '.join(cells)}", flush=True)
                    server.requests.clear()
                    server.raw_requests.clear()


if __name__ == "__main__":
    main(sys.argv[1:] or CHANGES)
