"""A sweep from start to finish."""

from pathlib import Path
from typing import Self

from delibtui.players.config import load_config
from delibtui.players.exchange import EndpointError
from delibtui.players.models import load_environment
from delibtui.store.database import Store
from delibtui.store.episodes import open_run, set_aside
from delibtui.sweep.job import Cast
from delibtui.sweep.plan import plan_sweep
from delibtui.sweep.pool import Pool
from delibtui.sweep.resume import remaining_work
from delibtui.sweep.spec import Sweep
from delibtui.sweep.stage import Notify, Stage


class Runner:
    """Making one checks all the input. Nothing is sent until `run`."""

    def __init__(self, sweep: Sweep, db: Path | None, config: Path | None, notify: Notify) -> None:
        cast = Cast(load_config(config), load_environment())
        self.sweep = sweep
        self.plan = plan_sweep(sweep, cast)
        self.store = Store(db)
        self.remaining = remaining_work(self.store, self.plan, sweep.overwrite)
        self.stage = Stage(self.store, cast, notify)
        self.progress = self.stage.progress
        self.progress.total = len(self.plan.jobs)
        self.progress.done = self.progress.resumed = self.remaining.done

    def run(self) -> EndpointError | None:
        """Play what is left, and return the endpoint's failure if one stopped the run."""
        open_run(self.store, self.plan.run, self.sweep.command)
        for episode_id in self.remaining.outdated:
            set_aside(self.store, episode_id)
        pool = Pool(self.stage, self.sweep.workers, self.sweep.per_model)
        pool.play(self.remaining.jobs)
        return pool.halted_by

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.stage.close()
        self.store.close()
