"""From what `delib run` or `delibtui.run` was given to the plans of its runs."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from delibtui.datasets.files import Dataset
from delibtui.datasets.library import is_study
from delibtui.datasets.loose import dataset_in, load_games
from delibtui.engine.settings import PER_MODEL
from delibtui.episodes.answers import was_played
from delibtui.episodes.arms import Arm, arm_labels, group_arms, with_seat_settings
from delibtui.episodes.clients import Notify
from delibtui.episodes.job import Job, game_text
from delibtui.errors import InputError, InputWarning, user_path
from delibtui.families import is_game_file, is_loose
from delibtui.models.config import trust_folder
from delibtui.models.trust import Consent
from delibtui.players.roster import Roster
from delibtui.store.comparable import family_changed
from delibtui.store.database import Store, text_id
from delibtui.store.episodes import episodes_of_run
from delibtui.sweep.plan import Plan, in_play_order, same_name
from delibtui.sweep.recorded import RecordedRun, require_as_recorded, sweeps_adding
from delibtui.sweep.resume import plan_run
from delibtui.sweep.runner import Runner
from delibtui.sweep.spec import RunOptions, Sweep
from delibtui.sweep.study import Study, read_study
from delibtui.sweep.study_lines import StudyLines

MAX_LISTED_ARMS = 5


def study_of(
    asked: Sweep,
    options: RunOptions,
    consent: Consent | None,
    db: Path | None = None,
    config: Path | None = None,
    code: Sequence[Path] = (),
    *,
    offline: bool = False,
) -> Study:
    """A study file, the run named if there is no dataset, or else just this sweep.

    Whatever `asked` and `options` set overrides what a file or a stored run says.
    """
    files = [name for name in asked.datasets if isinstance(name, str) and is_study(name)]
    if len(files) > 1:
        raise InputError("Run one study file at a time. One file can hold several [[sweeps]].")
    load_games(code)
    if files:
        study = read_study(user_path(files[0]), asked, consent, config, offline=offline)
        asked = replace(asked, datasets=[name for name in asked.datasets if name not in files])
        asked = asked.from_folder(study.roster.files.folder)
    else:
        if consent:
            trust_folder(config, consent)
        study = Study([], Roster.load(config, offline=offline, code=code))
    datasets = [
        dataset_in(user_path(d), asked.end) if isinstance(d, str) and is_game_file(d) else d
        for d in asked.datasets
    ]
    asked = replace(asked, datasets=datasets).admitted(study.roster.files)
    if not files and not asked.datasets and asked.name and asked.players:
        with Store(db, create=False) as store:
            sweeps = sweeps_adding(
                RecordedRun(store, asked.name.strip()), asked.players, study.roster
            )
        study, asked = replace(study, sweeps=sweeps), replace(asked, players=())
    sweeps = [_overridden(sweep, asked) for sweep in study.sweeps or [asked]]
    options = replace(study.options, **_not_at_default(options))
    shard = asked.shard or study.shard
    if (options.stop_early or options.metric) and not options.against:
        flag = "--stop-early" if options.stop_early else "--metric"
        raise InputError(f"{flag} needs a baseline. Add --against PLAYER or --against KEY=VALUE.")
    if options.stop_early and shard:
        raise InputError("--stop-early must see every game, so it cannot go with --shard.")
    return replace(study, sweeps=sweeps, options=options, db=db or study.db, shard=shard)


def _overridden(sweep: Sweep, asked: Sweep) -> Sweep:
    given: dict[str, Any] = _not_at_default(asked) | {"shard": None}
    if given.keys() & {"datasets", "settings"}:
        given["hashes"] = {}
    given |= {
        "seats": {**sweep.seats, **asked.seats},
        "settings": {**sweep.settings, **asked.settings},
    }
    return replace(sweep, **given)


def _not_at_default(given: Sweep | RunOptions) -> dict[str, Any]:
    values = ((field, getattr(given, field.name)) for field in fields(given))
    return {f.name: v for f, v in values if v != f.default and v not in ((), [], {})}


def plans_of(study: Study) -> list[Plan]:
    """One for each run. Every sweep is checked before any is played."""
    plans: dict[str, list[Plan]] = {}
    datasets: dict[tuple[str, str], Dataset] = {}
    for sweep in study.sweeps:
        try:
            plan = plan_run(sweep, study.roster, study.db, study.options.overwrite)
            require_as_recorded(sweep, plan)
            for given in sweep.datasets if sweep.place else ():
                if (
                    isinstance(given, Dataset)
                    and datasets.setdefault((plan.run, given.name), given) != given
                ):
                    raise same_name(given.name)
        except InputError as error:
            if not sweep.place:
                raise
            line = StudyLines(study.path).of_error(str(error)) if study.path else ""
            place = sweep.place.replace(str(study.path), line, 1)
            raise InputError(f"{place}: {error}") from None
        plans.setdefault(plan.run, []).append(plan)
    joined = []
    for run, parts in plans.items():
        jobs = list({job.episode.id: job for part in parts for job in part.jobs}.values())
        _require_same_datasets(run, jobs, parts, study)
        _warn_of_lone_arms(run, jobs, study.db)
        if not (share := in_play_order(jobs, study.shard)):
            warnings.warn(
                f"This shard has nothing to play: the run {run} has only {len(jobs)} episodes.",
                InputWarning,
                stacklevel=2,
            )
        joined.append(Plan(run, share, parts[0].command))
    return joined


@contextmanager
def runners_of(study: Study, notify: Notify) -> Iterator[list[Runner]]:
    plans = plans_of(study)
    runs = [plan.run for plan in plans]
    with ExitStack() as stack:
        yield [
            stack.enter_context(Runner(plan, study.roster, study.db, notify, study.options, runs))
            for plan in plans
        ]


def _require_same_datasets(
    run: str, jobs: Sequence[Job], parts: Sequence[Plan], study: Study
) -> None:
    """A game that is played again is checked as it resumes. These are the run's other games."""
    datasets = {dataset.name: dataset for part in parts for dataset in part.datasets}
    planned = {(job.episode.dataset, job.episode.game) for job in jobs}
    with Store(study.db, create=False) as store:
        played = (e for e in episodes_of_run(store, run) if was_played(e) and not e.parent)
        games = {(e.dataset, e.game): e for e in played}
    for (name, number), old in games.items():
        if (dataset := datasets.get(name)) is None or (name, number) in planned:
            continue
        game = dataset.games.get(number)
        if is_loose(old.family) and old.family != dataset.family.name:
            raise InputError(
                f"Run {run!r} cannot go on: {family_changed(old.family, dataset.family.name)}. "
                "Choose another --name, or play all of the run's episodes anew with -o."
            )
        if old.family != dataset.family.name or (
            game is not None and text_id(game_text(game)) != old.game_hash
        ):
            raise InputError(
                f"Run {run!r} has another dataset called {name}: its game {number} differs. "
                "Rename the file, choose another --name, or play all of the run anew with -o."
            )


def _warn_of_lone_arms(run: str, jobs: Sequence[Job], db: Path | None) -> None:
    """A new arm pairs with one that shares its games, and either its players or its condition."""
    with Store(db, create=False) as store:
        stored = [e for e in episodes_of_run(store, run) if e.calls or e.status == "done"]
    # A command that repeats part of the run can be compared through that part.
    if not stored or {episode.id for episode in stored} & {job.episode.id for job in jobs}:
        return
    old = group_arms(stored)
    new = group_arms(job.episode for job in jobs)
    with_seat_settings([*old, *new])
    if not (lone := [arm for arm in new if not any(_pairs(arm, other) for other in old)]):
        return
    labels = arm_labels([*lone, *old])
    listed = "; ".join(
        f"{arm.dataset} {label}" for arm, label in zip(lone[:MAX_LISTED_ARMS], labels, strict=False)
    )
    warnings.warn(
        f"New arms ({len(lone)}) pair with nothing in the run {run}, since none there has the same "
        f"games and either the same players or the same settings: {listed}. To add a player under "
        f"the run's own conditions, leave out the dataset: delib run --name {run} -m PLAYER",
        InputWarning,
        stacklevel=2,
    )


def _pairs(new: Arm, old: Arm) -> bool:
    if new.dataset != old.dataset:
        return False
    same = all(old.condition.get(k) == v for k, v in new.condition.items() if k not in PER_MODEL)
    if same and new.players == old.players:
        return True  # more games of the same arm
    shared = {e.game for e in new.episodes} & {e.game for e in old.episodes}
    return bool(shared) and (same or new.players == old.players)
