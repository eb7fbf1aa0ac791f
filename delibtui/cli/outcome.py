"""Does paid work under a progress display, and says how it ended."""

import shlex
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from delibtui.episodes.budget import Budget
    from delibtui.labels.annotating import Annotator
    from delibtui.sweep.runner import Runner


def _budget_spent(budget: "Budget") -> str:
    from delibtui.output.numbers import dollars

    budget.count_new_calls()  # those that were in flight
    confirmed, unconfirmed = (
        f"{spent.tokens:,} tokens" + f" and {dollars(spent.usd)}" * bool(spent.usd)
        for spent in (budget.confirmed, budget.unconfirmed)
    )
    more = f", and up to {unconfirmed} unconfirmed" * bool(budget.unconfirmed.tokens)
    return f"The budget is spent: {confirmed}{more}. Raise it to go on."


def play_and_report(runner: "Runner", *, tables: bool = True, everything: bool = False) -> int:
    """Returns the exit status."""
    from delibtui.cli.answer import print_answer, print_everything
    from delibtui.cli.output import say, warn
    from delibtui.cli.progress import INTERRUPTED, show_progress, stop_on_interrupt
    from delibtui.episodes.answerers import WrongModel
    from delibtui.models.room import LAST_CAP
    from delibtui.output.summaries import Summary
    from delibtui.store.episodes import episodes_of_run
    from delibtui.sweep.progress import unscored_among

    progress, name = runner.progress, runner.plan.run
    progress.count_unscored = unscored_among(runner.store, runner.plan.jobs)
    earlier = f", {progress.resumed} already done" if progress.resumed else ""
    say(f"Run {name}: {progress.total} episodes{earlier}.")
    stops = runner.stop, progress.functions.interrupted
    with stop_on_interrupt(*stops) as interrupted, show_progress(progress):
        halted_by = runner.run()
    if tables and progress.done and not interrupted.is_set():
        options, episodes = runner.options, episodes_of_run(runner.store, name)
        against = options.against if progress.done == progress.total else None
        summary = Summary(runner.store, episodes, against=against, lead=options.metric or "score")
        if everything:
            print_everything(summary, summary.tables())
        else:
            # The last line of progress has the cost, unless that is partial or an estimate.
            untold = summary.bill.calls != progress.calls or bool(summary.bill.price_table)
            print_answer(summary, f"run: delib stats {shlex.quote(name)} --all", cost=untold)
    else:
        for line in progress.warnings:
            warn(f"Warning: {line}")
    given_up = runner.clients.first_replies.given_up
    for cause in given_up.values():
        say(f"{cause} No more of its episodes were started; --keep-going plays on.", "red")
    if progress.truncated and not given_up:
        say(
            f"{progress.truncated} replies were cut off at a max_tokens that was set, or else at "
            f"the most that the server allows, up to {LAST_CAP:,}. They can cost turns. "
            "--set max_tokens=N sets another cap.",
            "yellow",
        )
    if halted_by:
        say(f"The run stopped. {halted_by}", "red")
    if progress.done == progress.total:
        planned = {job.episode.id for job in runner.plan.jobs}
        played = [e for e in episodes_of_run(runner.store, name) if e.id in planned]
        if unscored := bool(played) and not any(e.status == "done" for e in played):
            say("No episode was scored.", "red")
        return 1 if given_up or unscored else 0
    left = progress.total - progress.done
    replaced = runner.options.overwrite and (progress.calls or progress.done)
    if (budget := runner.budget) and budget.reached:
        say(_budget_spent(budget), "yellow")
    again = "The same command without -o" if replaced else "The same command"
    if given_up or isinstance(halted_by, WrongModel):
        say(f"{left} episodes are left.")
    else:
        say(f"{left} episodes are left. {again} resumes them, and repeats no answered call.")
    if interrupted.is_set():
        return INTERRUPTED
    return 2 if halted_by and not halted_by.answered_before else 1


def label_and_report(annotator: "Annotator") -> int:
    """Returns the exit status."""
    from delibtui.cli.output import print_tables, say, warn
    from delibtui.cli.progress import INTERRUPTED, show_progress, stop_on_interrupt
    from delibtui.episodes.answerers import WrongModel
    from delibtui.output.label_tables import totals_table
    from delibtui.output.spending import cost_line
    from delibtui.store.ledger import bill_of_labels

    work, progress = annotator.work, annotator.progress
    judge, runs = work.judge, shlex.join(work.runs)
    earlier = f", {progress.resumed} already done" if progress.resumed else ""
    say(f"Labelling {progress.total} episodes with {judge.rubric.name}, by {judge.name}{earlier}.")
    if annotator.not_over:
        warn(f"{annotator.not_over} failed, unfinished or dropped episodes are left out.")
    with stop_on_interrupt(annotator.stop) as interrupted, show_progress(progress):
        annotator.run()
    totals, labelled, failed = totals_table(judge.rubric, judge.name, work.labels())
    if not interrupted.is_set():
        if labelled:
            print_tables([totals])
        if line := cost_line(bill_of_labels(work.store, work.account)):
            print(line)
    if labelled and not interrupted.is_set():
        say(f"By arm: delib stats {runs} --metric {judge.rubric.name}", "dim")
        say(f"To check the judge: delib label {runs} --rubric {judge.rubric.name}", "dim")
    if failed:
        warn(
            f"{failed} {judge.rubric.unit}s have no labels, since three replies were unusable. "
            "`delib show EPISODE --judge-calls` prints them, and --retry-failed asks again."
        )
    if annotator.given_up:
        say(f"{annotator.given_up} Nothing more was asked; --keep-going goes on.", "red")
    elif progress.truncated:
        warn(f"{progress.truncated} replies were cut off. Raise the cap with --set max_tokens=N.")
    if halted_by := annotator.stopped_by:
        say(f"The labelling stopped. {halted_by}", "red")
    if isinstance(halted_by, WrongModel):
        return 1
    if progress.done == progress.total:
        return 1 if annotator.given_up or (failed and not labelled) else 0
    if (budget := annotator.budget) and budget.reached:
        warn(_budget_spent(budget))
    left = progress.total - progress.done
    say(f"{left} episodes are left. The same command resumes them, and repeats no answered call.")
    if interrupted.is_set():
        return INTERRUPTED
    return 2 if halted_by and not halted_by.answered_before else 1
