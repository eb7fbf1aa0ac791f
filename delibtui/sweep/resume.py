"""Matching a plan against what its run already holds, so that results never mix."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from delibtui.errors import InputError
from delibtui.store.database import Store, to_json
from delibtui.store.episodes import Episode, episodes_of_run
from delibtui.sweep.conditions import SAMPLING
from delibtui.sweep.job import Job
from delibtui.sweep.plan import Plan, arm_key


@dataclass(frozen=True)
class Remaining:
    jobs: list[Job]
    done: int
    outdated: list[Episode]  # to set aside before anything is played


def remaining_work(store: Store, plan: Plan, overwrite: bool) -> Remaining:
    stored = {episode.id: episode for episode in episodes_of_run(store, plan.run)}
    planned = {job.episode.id for job in plan.jobs}
    outdated = []
    for old, change in _changed(plan, list(stored.values())):
        if (old.calls or old.status == "done") and not (overwrite and old.id in planned):
            raise InputError(
                f"Run {plan.run!r} cannot go on: since episode {old.id} was played, {change}. "
                "Choose another --name, or play all of the run's episodes anew with -o."
            )
        outdated.append(stored.pop(old.id))

    finished = {
        old.id: old for old in stored.values() if old.status == "done" and old.id in planned
    }
    if overwrite:
        # All at once, so that an interrupted -o never leaves old and new plays in one mean.
        outdated += finished.values()
    jobs = [job for job in plan.jobs if overwrite or job.episode.id not in finished]
    return Remaining(jobs, len(plan.jobs) - len(jobs), outdated)


def _changed(plan: Plan, stored: list[Episode]) -> Iterator[tuple[Episode, str]]:
    """The stored episodes that would be averaged with planned ones unlike them, and why."""
    arms = {job.arm: job.episode for job in plan.jobs}
    families = {job.episode.dataset: job.family for job in plan.jobs}
    games = {(job.episode.dataset, job.episode.game): job.episode.game_text for job in plan.jobs}
    arm_keys: dict[str, str] = {}
    behind = {name: _behind(model) for e in arms.values() for name, model in e.models.items()}
    for old in (episode for episode in stored if not episode.parent):
        if swap := _swapped_model(old, behind):
            yield old, swap
            continue
        if (family := families.get(old.dataset)) is None:
            continue
        game_now = games.get((old.dataset, old.game), old.game_text)
        if game_now != old.game_text or old.family != family.name:
            yield old, f"game {old.game} of {old.dataset} has changed"
            continue
        if (written := to_json([old.dataset, old.lineup, old.condition])) not in arm_keys:
            settings = family.settings_type.model_validate(old.condition)
            arm_keys[written] = arm_key(old.dataset, old.lineup, settings)
        if (new := arms.get(arm_keys[written])) and (change := _change(old, new)):
            yield old, change


def _swapped_model(old: Episode, behind: Mapping[str, str]) -> str | None:
    """In any arm, since arms are compared by their players' names."""
    for name, model in old.models.items():
        if name in behind and (was := _behind(model)) != behind[name]:
            return f"{name} went from {was} to {behind[name]}"
    return None


def _behind(model: Mapping[str, Any]) -> str:
    return to_json({key: value for key, value in model.items() if key not in SAMPLING})


def _change(old: Episode, new: Episode) -> str | None:
    if old.rules_version != new.rules_version:
        return f"the rules went from version {old.rules_version} to {new.rules_version}"
    if old.models and old.prompts_text != new.prompts_text:
        return "the prompts have changed"
    for player, was in old.models.items():
        if was != (now := new.models.get(player)):
            return f"{player} went from {to_json(was)} to {to_json(now)}"
    return None
