"""`delib plan`."""

from typing import Annotated, Literal

from typer import Argument, Option

from delibtui.cli.options import ConfigFile, Db, Judges
from delibtui.errors import InputError


def plan(
    run: Annotated[str, Argument(metavar="RUN", help="The pilot run.")],
    against: Annotated[
        str, Option(metavar="PLAYER|KEY=VALUE", help="The baseline, as for `delib stats`.")
    ],
    effect: Annotated[
        float,
        Option(metavar="X", help="The least difference worth finding, in the metric's units."),
    ],
    metric: Annotated[str, Option(metavar="NAME", help="The metric to compare.")] = "score",
    form: Annotated[
        Literal["table", "json"], Option("--format", help="How to print it.")
    ] = "table",
    judges: Judges = None,
    db: Db = None,
    config: ConfigFile = None,
) -> None:
    """Work out from a pilot the games and cost that give 80% power. Nothing is sent."""
    from delibtui.cli.next_run import next_run
    from delibtui.cli.output import print_json, say
    from delibtui.cli.plan_text import plan_json, plan_text
    from delibtui.models.price_table import edition
    from delibtui.output.arm_tables import require_metrics
    from delibtui.output.spending import estimate_note
    from delibtui.output.summaries import Summary
    from delibtui.players.roster import Roster
    from delibtui.stats.attendance import result_episodes
    from delibtui.stats.planning import advise
    from delibtui.store.database import Store
    from delibtui.sweep.forecast import Expense, episode_expense

    with Store(db, create=False) as store:
        episodes = result_episodes(store, [run])
        if not any(episode.status == "done" for episode in episodes):
            raise InputError(f"Run {run!r} has no finished episodes. Run its command again.")
        summary = Summary(store, episodes, [metric.strip()], against.strip(), judges=judges or ())
        if len(summary.metrics) != 1:
            raise InputError(f"Plan for one metric: {', '.join(summary.metrics)}.")
        require_metrics(summary.metrics, summary.arms)
        advice = advise(summary.arms, against.strip(), summary.metrics[0], effect)
        roster, bill = Roster.load(config, offline=True), Expense()
        for arm in advice.arms:
            bill.add(episode_expense(store, roster, arm.episodes), advice.episodes(arm))
        steps = next_run(store, episodes[0].run, advice, db)
    if form == "json":
        print_json(plan_json(advice, bill, steps), indent=2)
    else:
        print(plan_text(advice, bill, steps))
    models = {name for arm in advice.arms for episode in arm.episodes for name in episode.models}
    if bill.cost_usd and any(roster.priced(name).is_estimated() for name in models):
        say(estimate_note([edition()]), "dim")
