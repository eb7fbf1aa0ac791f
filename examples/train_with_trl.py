"""Train a small model on delib's two exports with TRL, and let it take a bargaining seat.

    python examples/train_with_trl.py sft.jsonl preferences.jsonl

docs/reference/training.md has the commands that make the files. A few steps show that the parts
fit, and
do not make a negotiator.
"""

import argparse
from pathlib import Path

try:
    import torch
    from datasets import load_dataset
    from transformers import pipeline, set_seed
    from trl import DPOConfig, DPOTrainer, SFTConfig, SFTTrainer
except ModuleNotFoundError as error:
    raise SystemExit(f"This example needs {error.name}. Run: pip install trl") from None

import delibtui

MAX_REPLY_TOKENS = 200


def train(options):
    """Supervised steps, then preference steps. Returns the folder of the trained model."""
    replies, pairs = (
        load_dataset("json", data_files=str(path), split="train")
        for path in (options.sft, options.preferences)
    )
    shared = {
        "max_steps": options.steps,
        "max_length": None,  # TRL's default of 1,024 tokens would cut or drop most lines
        "per_device_train_batch_size": 1,
        "model_init_kwargs": {"dtype": torch.float32},
        "use_cpu": not torch.cuda.is_available(),
        "bf16": False,
        "logging_steps": 1,
        "save_strategy": "no",
        "report_to": "none",
    }
    tuned, preferred = str(options.out / "sft"), str(options.out / "dpo")

    config = SFTConfig(tuned, learning_rate=1e-4, **shared)
    trainer = SFTTrainer(options.model, args=config, train_dataset=replies)
    trainer.train()
    trainer.save_model()

    trainer = DPOTrainer(tuned, args=DPOConfig(preferred, **shared), train_dataset=pairs)
    trainer.train()
    trainer.save_model()
    return preferred


def play(model):
    """One short game that neither export can hold, since the generator draws it fresh."""
    write = pipeline("text-generation", model, dtype=torch.float32)
    with delibtui.Env("bargaining", {"party_1": "bot:conceder"}, generate=True, steps=2) as env:
        asked, done = env.reset(seed=0), False
        while not done:
            (written,) = write(
                asked["party_0"].messages, max_new_tokens=MAX_REPLY_TOKENS, return_full_text=False
            )
            reply = written["generated_text"]
            cut_off = len(write.tokenizer.tokenize(reply)) >= MAX_REPLY_TOKENS
            print(f"Turn {asked['party_0'].turn}: {reply!r}")
            asked, rewards, done = env.step({"party_0": reply}, cut_off=["party_0"] * cut_off)
        print(f"{env.events[-1].text}. Payoff {rewards['party_0']:.2f}.")
        print(f"Turns forfeited after three bad replies: {env.metrics['forfeits']}.")


def export_file(name):
    if not (path := Path(name)).is_file() or not path.stat().st_size:
        raise argparse.ArgumentTypeError(f"{name} is missing or empty. delib export makes it.")
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sft", type=export_file, help="from delib export --format sft")
    parser.add_argument("preferences", type=export_file, help="from --format preferences")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=5, help="for each of the two trainers")
    parser.add_argument("--out", type=Path, default=Path("trained"), help="where models are saved")
    set_seed(0)
    play(train(parser.parse_args()))


if __name__ == "__main__":
    main()
