"""`--stop-early`: a sweep played from look to look, in which each arm stops once it is decided."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import Any

from delibtui.engine.match import play_out
from delibtui.engine.prompts import digest
from delibtui.engine.script import NoScore
from delibtui.engine.speech import addressing
from delibtui.episodes.arms import arm_labels, group_arms
from delibtui.episodes.job import Job, game_text
from delibtui.errors import InputError, unknown
from delibtui.players.random_bot import random_move
from delibtui.players.table_metrics import table_metrics
from delibtui.stats.arms import MeasuredArm, level_share, measured_arms
from delibtui.stats.comparison import baselines
from delibtui.stats.differences import Pairs, gap_and_p
from delibtui.stats.estimates import LEVEL
from delibtui.stats.grouping import grouped
from delibtui.stats.looks import planned_looks
from delibtui.stats.pairing import shared_by
from delibtui.stats.variants import CASE, Cases
from delibtui.store.episodes import Episode, episodes_of_run
from delibtui.store.stopping_rules import (
    Looks,
    StoppingRule,
    set_level_share,
    set_stopping_rule,
    stopping_rule,
)
from delibtui.sweep.plan import Plan
from delibtui.sweep.runner import Runner
from delibtui.sweep.spec import RunOptions

TRIAL_GAMES = 3
MOST_FAILED = 0.1  # of the episodes before a look. Those that fail are no fair sample of the rest.


class Design:
    """All that a plan and its options fix. Making one checks them, and plays nothing."""

    def __init__(self, plan: Plan, options: RunOptions) -> None:
        assert options.against
        jobs, against = {job.episode.id: job for job in plan.jobs}, options.against.strip()
        arms = [MeasuredArm.of(arm) for arm in group_arms(job.episode for job in plan.jobs)]
        keys = {id(arm): jobs[arm.episodes[0].id].arm for arm in arms}
        self.labels = dict(zip(keys.values(), arm_labels(arms), strict=True))
        self.jobs = grouped(plan.jobs, lambda job: job.arm)
        self.baselines = {keys[id(arm)]: keys[id(base)] for arm, base in baselines(arms, against)}
        if lone := self.jobs.keys() - self.baselines.keys() - set(self.baselines.values()):
            raise InputError(
                f"--stop-early needs every arm in a comparison, and none differs from "
                f"{self.labels[min(lone)]} by {against} alone. Play that in a run of its own."
            )
        metric, looks = (options.metric or "score").strip(), {}
        for own in self.jobs.values():
            _require_metric(metric, own)
        self.look_of: dict[str, int] = {}  # by episode
        for dataset, own in grouped(plan.jobs, lambda job: job.episode.dataset).items():
            looks[dataset] = self._lay_out(own)
        planned = digest(" ".join(sorted(jobs)))
        self.rule = StoppingRule(against, metric, len(self.baselines), planned, looks)

    def _lay_out(self, jobs: Sequence[Job]) -> Looks:
        """In a seeded order, since a dataset may begin with its small or easy games."""
        games = {str(job.episode.game): job.episode.game_hash for job in jobs}
        samples = _samples(jobs)
        seed = min(job.setup.settings.seed for job in jobs)
        order = sorted(samples, key=lambda sample: digest(repr((seed, sample))))
        sizes, shares = planned_looks(len(order), len(self.baselines))
        for look, (start, end) in enumerate(zip([0, *sizes], sizes, strict=False)):
            self.look_of |= {j.episode.id: look for s in order[start:end] for j in samples[s]}
        return Looks(games, 1 + max(job.episode.repeat for job in jobs), sizes, shares)

    def looks(self, arm: str) -> Looks:
        return self.rule.looks[self.jobs[arm][0].episode.dataset]

    def ids(self, arm: str, looks: Collection[int] | None = None) -> list[str]:
        every = (job.episode.id for job in self.jobs[arm])
        return [id for id in every if looks is None or self.look_of[id] in looks]

    def __str__(self) -> str:
        rule, when = self.rule, dict.fromkeys(map(_when, self.rule.looks.values()))
        return f"It looks at {rule.metric} against {rule.against} {', and '.join(when)}."


def _samples(jobs: Sequence[Job]) -> Mapping[Any, Sequence[Job]]:
    """What a look takes whole: a game, a repeat of the only game, or a case with its variants."""
    games = {job.episode.game_hash: job.setup.game for job in jobs if job.family.data.vary}
    sources = {text: game.variant_of for text, game in games.items() if game.variant_of}
    cases = Cases.among((job.episode for job in jobs), sources)
    if cases.unit == CASE:
        return grouped(jobs, lambda job: cases.of_game[job.episode.game_hash])
    is_one = len({job.episode.game for job in jobs}) == 1
    return grouped(jobs, lambda job: job.episode.repeat if is_one else job.episode.game)


def _when(looks: Looks) -> str:
    *early, most = looks.sizes
    if not early:
        return f"only at the end, as {most} {looks.unit} are too few to stop sooner"
    return f"after {', '.join(map(str, early))} of {most} {looks.unit}"


def _require_metric(metric: str, jobs: Sequence[Job]) -> None:
    """Before anything is paid for, so by games that are played at random."""
    if not jobs:
        return
    diagnostics = jobs[0].family.diagnostics
    known = {"score", *diagnostics.rates, *diagnostics.diagnoses}
    known |= {name for name in diagnostics.ranges if not name.endswith("*")}
    for job in jobs[:TRIAL_GAMES]:
        if metric not in known:
            seats = job.episode.players
            play_out(match := job.match(), dict.fromkeys(seats, addressing(random_move)))
            with suppress(NoScore):
                known |= table_metrics(match, seats).keys()
    if metric not in known:
        raise unknown(f"metric of {jobs[0].episode.dataset}", metric, sorted(known))


def follow_rule(runner: Runner) -> None:
    """For every runner, since a run may have a rule that this command leaves out."""
    run, options = runner.plan.run, runner.options
    has_results = any(e.is_over and not e.parent for e in runner.remaining.kept)
    stored = stopping_rule(runner.store, run) if has_results else None
    if options.stop_early:
        design = Design(runner.plan, options)
        if has_results and design.rule != stored:
            raise InputError(_too_late(run, stored))
        runner.batches = lambda jobs: _from_look_to_look(runner, design, jobs)
    else:
        if options.against:  # a slip in either is told before anything is paid for
            every = [*(job.episode for job in runner.plan.jobs), *runner.remaining.kept]
            baselines([MeasuredArm.of(arm) for arm in group_arms(every)], options.against)
            _require_metric(options.metric or "score", runner.plan.jobs)
        runner.batches = lambda jobs: _to_the_end(runner, stored, jobs)


def _too_late(run: str, stored: StoppingRule | None) -> str:
    if stored is None:
        return (
            f"The rule for stopping is fixed before the first game, and {run} has begun. Choose "
            "another --name."
        )
    return (
        f"The run {run} stops by a rule that was fixed before its first game: {stored.metric} "
        f"against {stored.against}, with the arms and games that it had then. Give those, or "
        "choose another --name."
    )


def _to_the_end(
    runner: Runner, rule: StoppingRule | None, jobs: Sequence[Job]
) -> Iterator[Sequence[Job]]:
    """An arm that has played all its games after all is left the last look's share."""
    store, run = runner.store, runner.plan.run
    set_stopping_rule(store, run, rule)
    if rule and jobs:
        runner.clients.notify("This run was begun with --stop-early. Without it, all is played.")
    yield jobs
    if rule is None:
        return
    for arm in group_arms(episodes_of_run(store, run)):
        if any(episode.level_share for episode in arm.episodes):
            looks, ended = rule.looks[arm.dataset], [e.id for e in arm.episodes if e.is_over]
            if len(ended) >= len(looks.games) * looks.repeats:
                set_level_share(store, ended, looks.shares[-1])


def _from_look_to_look(
    runner: Runner, design: Design, jobs: Sequence[Job]
) -> Iterator[Sequence[Job]]:
    """No decision is stored. A resume comes to the same ones, from the same episodes."""
    store, run, notify = runner.store, runner.plan.run, runner.clients.notify
    with store.transaction():
        set_stopping_rule(store, run, design.rule)
        for job in {job.episode.game_hash: job for job in runner.plan.jobs}.values():
            store.put_text(game_text(job.setup.game))  # so that its study has them all
    undecided, left = dict(design.baselines), {job.episode.id: job for job in jobs}
    notify(str(design))
    for look in range(max(len(looks.sizes) for looks in design.rule.looks.values())):
        going = {*undecided, *undecided.values()}
        batch = [job for job in left.values() if job.arm in going]
        batch = [
            left.pop(job.episode.id) for job in batch if design.look_of[job.episode.id] == look
        ]
        yield batch
        stored = {episode.id: episode for episode in episodes_of_run(store, run)}
        early = [arm for arm in going if look < len(design.looks(arm).sizes) - 1]
        due = [arm for arm in early if _is_at(design, arm, look, stored)]
        failed = {id for id, episode in stored.items() if not episode.is_over}
        again = [job for job in batch if job.arm in due and job.episode.id in failed]
        if again and not runner.stop.is_set():
            runner.progress.failed -= len(again)
            yield again
            stored = {episode.id: episode for episode in episodes_of_run(store, run)}
        if runner.stop.is_set():
            return
        for arm in due:
            ids = design.ids(arm, range(look + 1))
            missing = sum(not (id in stored and stored[id].is_over) for id in ids)
            if missing > MOST_FAILED * len(ids):
                notify(
                    f"Too many episodes of {design.labels[arm]} failed to look. Mend that first."
                )
                return
        for arm in (arm for arm in design.baselines if arm in undecided and arm in due):
            if _is_decided(runner, design, arm, look, stored):
                del undecided[arm]
        for arm in due:
            looks = design.looks(arm)
            goes_on = arm in (*undecided, *undecided.values())
            unspent = round(1 - [*accumulate(looks.shares)][look], 6)
            set_level_share(store, design.ids(arm), unspent if goes_on else looks.shares[look])
        going = {*undecided, *undecided.values()}
        saved = sum(job.arm not in going for job in left.values())
        runner.progress.total = len(runner.plan.jobs) - saved


def _is_at(design: Design, arm: str, look: int, stored: Mapping[str, Episode]) -> bool:
    """One with later games has had this look and gone on, unless a command made it go on."""
    own = [stored[id] for id in design.ids(arm) if id in stored]
    has_stopped = level_share(own) == design.looks(arm).shares[look]
    return has_stopped or all(design.look_of[episode.id] <= look for episode in own)


def _is_decided(
    runner: Runner, design: Design, arm: str, look: int, stored: Mapping[str, Episode]
) -> bool:
    rule, looks, label = design.rule, design.looks(arm), design.labels[arm]
    so_far = f"after {looks.sizes[look]} of {looks.sizes[-1]} {looks.unit}"
    sides = [design.ids(side, range(look + 1)) for side in (arm, design.baselines[arm])]
    played = ([stored[id] for id in ids if id in stored] for ids in sides)
    ours, theirs = (measured_arms(runner.store, episodes)[0] for episodes in played)
    pairs = shared_by(ours, theirs).evidence(rule.metric, ours.bounds(rule.metric))
    if not (isinstance(pairs, Pairs) and pairs):
        return False
    gap, p = gap_and_p(replace(pairs, level_share=looks.shares[look]))
    if is_decided := p is not None and p * rule.comparisons < LEVEL:
        way = "above" if gap > 0 else "below"
        runner.clients.notify(f"{label} stops {so_far}: its {rule.metric} is {way} the baseline's.")
    return is_decided
