"""A sweep beside Inspect AI and bare httpx: one mock, 128 workers and 0.5 s replies.

    pip install inspect-ai openai && python benchmarks/peer.py [--episodes 128]

Inspect gets one sample for each of the sweep's episodes, and sends that episode's prompts and
schemas in order. It plays no game and scores nothing. Its logging is the default, and
`max_connections`, which also sets how many samples run at once, is the number of workers.
Imports, planning and a first small eval are not timed. Storage and logs are.
"""

import argparse
import gc
import tempfile
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from sweep import apart, bare, measure, ours, server, stored_calls

WORKERS, REPLY_S, GAMES = 128, 0.5, 32


def inspect_ai(url, db, workers):
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.model import (
        ChatMessageAssistant,
        ChatMessageSystem,
        ChatMessageUser,
        GenerateConfig,
        ResponseSchema,
        get_model,
    )
    from inspect_ai.solver import solver

    roles = {
        "system": ChatMessageSystem,
        "user": ChatMessageUser,
        "assistant": ChatMessageAssistant,
    }

    def request(body):
        form = body["response_format"]["json_schema"]
        schema = ResponseSchema(name=form["name"], json_schema=form["schema"], strict=True)
        messages = [roles[m["role"]](content=m["content"]) for m in body["messages"]]
        return messages, GenerateConfig(response_schema=schema)

    episodes = [[request(body) for _, body in episode] for episode in stored_calls(db)]
    answered = []

    @solver
    def replay(most_calls):
        async def solve(state, generate):
            for messages, config in episodes[state.sample_id - 1][:most_calls]:
                state.output = await get_model().generate(messages, config=config)
                answered.append(bool(state.output.completion))
            return state

        return solve

    def run(samples, most_calls=None):
        answered.clear()
        dataset = [Sample("Play.", id=number + 1) for number in range(samples)]
        (log,) = eval(
            Task(dataset, solver=replay(most_calls)),
            model="openai-api/bench/mock",
            model_base_url=url,
            model_args={"api_key": "none"},
            max_connections=workers,
            log_dir=str(db.with_name("logs")),
            display="none",
        )
        assert log.status == "success", log.error
        return sum(answered)

    run(1, 1)  # it imports much of itself on first use
    gc.freeze()  # or holding every request at once would count against this side
    return measure(lambda: run(len(episodes)))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--episodes", type=int, default=WORKERS)
    games = min(episodes := parser.parse_args().episodes, GAMES)
    options = {"datasets": ["menu"], "end": games, "repeats": episodes // games}
    sides = {"delib": (ours, options), "bare httpx": (bare,)}
    if find_spec("inspect_ai") and find_spec("openai"):
        sides[f"Inspect AI {version('inspect-ai')}"] = (inspect_ai,)
    else:
        print("Inspect AI is left out. To measure it too, run: pip install inspect-ai openai")
    with tempfile.TemporaryDirectory() as folder, server(REPLY_S, "whole_server.py") as url:
        for name, (side, *more) in sides.items():
            found = apart(side, url, Path(folder, "runs.db"), WORKERS, *more)
            print(
                f"{name}: {found.calls} calls, {found.rate:.0f} a second, {found.cpu_ms:.2f} ms of "
                f"CPU each; other work took {found.others:.0%} of the machine",
                flush=True,
            )


if __name__ == "__main__":
    main()
