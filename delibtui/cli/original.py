"""The flags of the runner that came with the menu and allocation games, which --help hides."""

from typing import Any

from typer.core import TyperCommand

from delibtui.errors import InputError, unknown

SCENARIOS = {"cook": "test_games", "task_allo": "task_allocation_games"}
LEVELS = {"1": "numeric", "2": "semantic"}
DATASET_FLAGS = ("-g", "--game_folder", "--scenario")

SPELLINGS = {
    "--models": "--model",
    "--exp_name": "--name",
    "--override": "--overwrite",
    "--no_tools": "--no-tools",
    "--num_process": "--workers",
    "--n_procs_per_model": "--per-model",
}


class RunCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = list(args)
        return super().parse_args(ctx, list(map(_respelt, spread_lists(args))))


def _respelt(arg: str) -> str:
    flag, equals, value = arg.partition("=")
    return SPELLINGS.get(flag, flag) + equals + value


def spread_lists(args: list[str]) -> list[str]:
    """Turn `--models A B` into `--models A --models B`.

    `-m A B` is read that way only when a flag names the dataset; otherwise B is a dataset.
    """
    list_flags = {"--models", "--exp_levels"}
    if any(arg.partition("=")[0] in DATASET_FLAGS for arg in args):
        list_flags.add("-m")
    spread: list[str] = []
    flag = None
    for arg in args:
        if arg.startswith("-"):
            flag = arg if arg in list_flags else None
        elif flag and spread[-1] != flag:
            spread.append(flag)
        spread.append(arg)
    return spread


def datasets_named(scenario: str | None, folder: str | None) -> list[str]:
    """The dataset that these flags mean, checked against the scenario's family."""
    if scenario is None:
        return [folder] if folder else []
    if scenario not in SCENARIOS:
        raise unknown("scenario", scenario, SCENARIOS)
    from delibtui.datasets.library import load_dataset

    name = folder or SCENARIOS[scenario]
    family = load_dataset(name).family
    if SCENARIOS[scenario] not in family.data.published_datasets:
        raise InputError(f"{name} holds {family.name} games, so it is not --scenario {scenario}.")
    return [name]


def preferences(levels: list[str] | None) -> list[str]:
    """Level 1 alone is the default, and the only level of allocation, so it sets nothing."""
    for level in levels or ():
        if level not in LEVELS:
            raise unknown("level", level, LEVELS)
    return [LEVELS[level] for level in levels] if levels and "2" in levels else []
