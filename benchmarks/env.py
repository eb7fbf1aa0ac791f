"""Steps of `delibtui.Env` beside those of a TextArena negotiation game, in one process.

    pip install textarena && python benchmarks/env.py [--profile]

In both, the caller plays two seats for ten turns: nine offers with a message, and an acceptance.
A step is reading a reply and building the next whole prompt. Resets and rewards are in the time.
"""

import cProfile
import gc
import json
import pstats
import statistics
import sys
import time
from itertools import count, repeat
from random import Random

try:
    import textarena
except ModuleNotFoundError:
    sys.exit("This benchmark needs TextArena. Run: pip install textarena")

import delibtui
from delibtui import kit

TURNS = 10
EPISODES = 200
ROUNDS = 9
WORDS = "That leaves me too little, but I could live with this one."


def textarena_game():
    def prepare():
        offers = [f"{WORDS} [Offer: {1 + n % 3} Wheat -> 2 Wood]" for n in range(TURNS - 1)]
        # Its wrappers keep old messages through a reset, so each game has its own, made untimed.
        envs = (
            textarena.make("SimpleNegotiation-v0", max_turns=TURNS - 1) for _ in range(EPISODES)
        )
        return [(env, [*offers, f"{WORDS} [Accept]"]) for env in envs]

    def play(episodes):
        for seed, (env, replies) in enumerate(episodes):
            env.reset(num_players=2, seed=seed)
            for reply in replies:
                _, prompt = env.get_observation()
                done, _ = env.step(reply)
            _, info = env.close()
            assert done and not any(seat["invalid_move"] for seat in info.values())
        return len(prompt)

    return prepare, play


def draw(offer, rng):
    def value(kind):
        if isinstance(kind, kit.Choice):
            return rng.choice(kind.options)
        return rng.choice(kind.whole_values()) if kind.whole else rng.uniform(kind.low, kind.high)

    return {issue: value(kind) for issue, kind in offer.fields.items()}


def delib_game(new_seeds=False, **settings):
    env = delibtui.Env("bargaining", settings={"steps": TURNS // 2, **settings})
    rng, scripts = Random(0), {}
    for game in env.games:
        offer = env.reset(game)["party_0"].form.fields["offer"]
        if len(env.seats) == 2:
            scripts[game] = offer
    games, seeds = list(scripts), count(1) if new_seeds else repeat(None)

    def script(game):
        actions = ["offer"] * (TURNS - 1) + ["accept"]
        moves = ({"action": action, "offer": draw(scripts[game], rng)} for action in actions)
        return [json.dumps({"reasoning": WORDS, **move, "message": WORDS}) for move in moves]

    def prepare():
        """New offers each round, so that no cache meets the same episode twice."""
        return [(game := games[n % len(games)], script(game)) for n in range(EPISODES)]

    def play(episodes):
        for game, replies in episodes:
            asked = env.reset(game, next(seeds))
            for reply in replies:
                ((seat, seen),) = asked.items()
                messages, _ = seen.messages, seen.schema
                asked, rewards, done = env.step({seat: reply})
                assert not seen.problem
            assert done and rewards
        assert env.metrics["agreement"]
        return sum(len(message["content"]) for message in messages)

    return prepare, play


def main():
    games = {
        "TextArena SimpleNegotiation-v0": textarena_game(),
        "bargaining, tools=false": delib_game(tools=False),
        "bargaining": delib_game(),
        "bargaining, a new seed each episode": delib_game(new_seeds=True),
    }
    if "--profile" in sys.argv:
        prepare, play = games["bargaining"]
        play(prepare())
        episodes = prepare()
        with cProfile.Profile() as profile:
            play(episodes)
        pstats.Stats(profile).strip_dirs().sort_stats("cumulative").print_stats(70)
        return
    times, sizes = {name: [] for name in games}, {}
    for _ in range(ROUNDS):  # in turn, so that a busy machine slows them alike
        for name, (prepare, play) in games.items():
            episodes = prepare()
            gc.collect()  # or one side would pay for what another left
            started_s = time.process_time()
            sizes[name] = play(episodes)
            times[name].append((time.process_time() - started_s) / (EPISODES * TURNS))
    theirs = next(iter(times.values()))
    for name, each in times.items():
        step_s = statistics.median(each)
        ratios = [own / other for own, other in zip(each, theirs, strict=True)]
        print(
            f"{name}: {step_s * 1e6:.0f} us a step, {1 / step_s:,.0f} steps a second, "
            f"{statistics.median(ratios):.1f}x ({min(ratios):.1f} to {max(ratios):.1f}); "
            f"last prompt {sizes[name]:,} characters"
        )


if __name__ == "__main__":
    main()
