"""A sweep from start to finish."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

from delibtui.engine.player_names import is_human
from delibtui.episodes.answers import was_played
from delibtui.episodes.budget import Budget, require_prices
from delibtui.episodes.clients import Clients, Notify
from delibtui.episodes.job import Job
from delibtui.episodes.temperature import require_heeded
from delibtui.errors import EndpointError, InputError
from delibtui.players.roster import Roster
from delibtui.store.answerers import declare_names
from delibtui.store.database import Store
from delibtui.store.episodes import Episode, episodes_of_run, open_run, put_back, set_aside
from delibtui.store.ledger import Account
from delibtui.store.locks import Owner, Taken
from delibtui.store.wording import reword
from delibtui.sweep.plan import Plan
from delibtui.sweep.pool import Pool
from delibtui.sweep.progress import Progress
from delibtui.sweep.repeats import require_real_repeats
from delibtui.sweep.resume import remaining_work
from delibtui.sweep.spec import RunOptions


class Runner:
    """Making one checks all the input. Nothing is sent until `run`."""

    def __init__(
        self,
        plan: Plan,
        roster: Roster,
        db: Path | None,
        notify: Notify,
        options: RunOptions | None = None,
        runs: Sequence[str] = (),
    ) -> None:
        """`runs` share the budget, if it is for more than this plan's."""
        self.plan, self.options = plan, options or RunOptions()
        for job in plan.jobs:
            if any(map(is_human, job.episode.players.values())):
                raise InputError(
                    "A sweep cannot seat a person. Use `delib play DATASET` for yourself, or "
                    "`delib serve STUDY.toml` for participants."
                )
        require_heeded(plan.jobs, roster.specs)
        usd, tokens = self.options.budget_usd, self.options.budget_tokens
        if usd is not None:
            require_prices(roster.specs)
        self.store = Store(db)
        self.remaining = remaining_work(self.store, plan, self.options.overwrite)
        require_real_repeats(self.remaining.jobs, self.remaining.kept, roster)
        done = self.remaining.done
        self.progress = Progress(len(plan.jobs), resumed=done, done=done)
        self.owner = Owner(self.store)
        self.clients = Clients(
            self.store,
            roster,
            plan.jobs,
            notify,
            self.options.keep_going,
            self.options.per_model,
            on_attempt=self.progress.count_call,
            on_wait=self.progress.count_wait,
            functions=self.progress.functions,
        )
        self.stop = self.clients.stop
        # Each is played out before the next is asked for.
        self.batches: Callable[[Sequence[Job]], Iterable[Sequence[Job]]] = lambda jobs: [jobs]
        self.budget = None
        if usd is not None or tokens is not None:
            account, sender = Account(runs or [plan.run]), self.clients.in_flight.sender
            self.budget = Budget(
                self.store,
                account,
                roster,
                sender,
                self.options.budget_usd,
                self.options.budget_tokens,
            )
            self.clients.within_budget = self.budget.allows_a_call

    def run(self) -> EndpointError | None:
        """Play what is left, and return the endpoint's failure if one stopped the run."""
        open_run(self.store, self.plan.run, self.plan.command)
        planned = [job.episode for job in self.plan.jobs]
        declare_names(self.store, planned, self.clients.roster.declared_names())
        with self.store.transaction():
            try:
                for old in self.remaining.outdated:
                    self.owner.require_free(old.id)
            except Taken as error:
                raise InputError(
                    f"{error} Stop that sweep before replacing its episodes."
                ) from None
            aside = {
                set_aside(self.store, old.id, overwriting=self.options.overwrite): old
                for old in self.remaining.outdated
            }
            reword(self.store, ((job.episode, job.setup.game) for job in self.plan.jobs))
        if not self.options.keep_going:
            self.clients.recall_unusable()
        pool = Pool(self.clients, self.owner, self.progress, self.options.workers)
        try:
            for batch in self.batches(self.remaining.jobs):
                pool.play(batch)
        finally:
            self.clients.roster.note_play()
        self.store.shrink()
        if aside:
            self._restore_untouched_arms(aside)
        if pool.halted_by:  # which may have put finished episodes in doubt
            done = {e.id for e in episodes_of_run(self.store, self.plan.run) if e.status == "done"}
            still = sum(job.episode.id in done for job in self.plan.jobs)
            self.progress.done = min(self.progress.done, still)
        return pool.halted_by

    def _restore_untouched_arms(self, aside: Mapping[str, Episode]) -> None:
        """A wrong key should not cost an arm the results that -o was about to replace."""
        arms = {job.episode.id: job.arm for job in self.plan.jobs}
        with self.store.transaction():
            begun = {
                arms.get(episode.id)
                for episode in episodes_of_run(self.store, self.plan.run)
                if was_played(episode)
            }
            for kept_as, old in aside.items():
                if old.id in arms and arms[old.id] not in begun:
                    put_back(self.store, kept_as, old.status)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.clients.close()
        self.owner.release()
        self.store.close()
