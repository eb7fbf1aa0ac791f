"""Opening a study for its participants, and for the researcher's walk through it."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count

from delibtui.engine.player_names import is_human
from delibtui.episodes.budget import Budget
from delibtui.episodes.clients import Notify
from delibtui.episodes.temperature import refusers
from delibtui.errors import InputError
from delibtui.people.admission import Admission, GameCost
from delibtui.people.host import Host
from delibtui.people.live import clients_for_people
from delibtui.people.procedure import Procedure
from delibtui.people.schedule import Schedule
from delibtui.people.study import PeopleStudy
from delibtui.store.answerers import declare_names
from delibtui.store.database import Store, now
from delibtui.store.episodes import episodes_of_run, open_run
from delibtui.store.ledger import Account
from delibtui.store.locks import Taken, sole_worker
from delibtui.store.participants import (
    ServedRun,
    mark_served,
    participants_of,
    served_run,
    write_served_run,
)
from delibtui.sweep.plan import Plan
from delibtui.sweep.resume import remaining_work

# What participants agreed to, were told and are paid by. The rest of [people] may be edited.
MET_BY_ALL = (
    *("consent", "instructions", "quiz", "words", "games_each", "move_limit_s", "reveal_players"),
    *("bonus", "unfinished_bonus", "currency"),
)


@dataclass(frozen=True)
class Serving:
    store: Store
    hosts: dict[str, Host]  # by the secret of their link: the participants', and the preview's
    game_cost: GameCost

    def tick(self, seconds: float) -> None:
        for host in self.hosts.values():
            host.tick(seconds)
            mark_served(self.store, host.run, now())


@contextmanager
def serving(study: PeopleStudy, notify: Notify) -> Iterator[Serving]:
    """Nothing moves until each host's groups are restored."""
    run = study.plan.run
    with ExitStack() as stack:
        store = stack.enter_context(Store(study.db))
        try:
            stack.enter_context(sole_worker(store, [f"serve {run}"]))
        except Taken:
            raise InputError(f"Another `delib serve` has the run {run}. Stop that first.") from None
        schedule, previews = _schedule(store, study, run), []
        for number in count(1):  # a study may be edited between walks, and a run may not
            previews.append(f"{run}-preview" + f"-{number}" * (number > 1))
            with suppress(InputError):
                preview = _schedule(store, study, previews[-1])
                break
        account, game_cost, hosts = Account([run, *previews]), GameCost(study), {}
        for episode in (
            episode for name in account.runs for episode in episodes_of_run(store, name)
        ):
            game_cost.learn(episode)
        for each in (schedule, preview):
            host = _host(store, study, each, account, game_cost, notify)
            stack.callback(mark_served, store, each.run, None)
            stack.callback(host.groups.close)
            hosts[_secret(store, each.run, study.procedure)] = host
        open_run(store, run, study.plan.command)
        yield Serving(store, hosts, game_cost)


def _schedule(store: Store, study: PeopleStudy, run: str) -> Schedule:
    """Refused if what the run holds was gathered under a study that differs in substance."""
    procedure, anew = study.procedure, "Put it back, or give the study another `name`."
    schedule = Schedule(run, study.plan.jobs, procedure.games_each)
    remaining_work(store, Plan(run, schedule.jobs), overwrite=False)
    for episode in episodes_of_run(store, run):
        if not episode.participants and any(map(is_human, episode.players.values())):
            raise InputError(f"People have played in the run {run}. Give the study another `name`.")
    people, earlier = participants_of(store, run), served_run(store, run)
    if any(person.is_playing and person.arm not in schedule.arms for person in people):
        raise InputError(f"Participants of {run} are in an arm that the study has lost. {anew}")
    if people and earlier:
        was = Procedure.model_validate(earlier.people)
        answered = {name for person in people for name in person.answers}
        changed = [key for key in MET_BY_ALL if getattr(was, key) != getattr(procedure, key)]
        changed += [f"survey.{n}" for n in answered if was.survey.get(n) != procedure.survey.get(n)]
        if changed:
            raise InputError(
                f"People have joined the run {run}, and since then the study has changed in "
                f"{', '.join(changed)}. {anew}"
            )
    return schedule


def _host(
    store: Store,
    study: PeopleStudy,
    schedule: Schedule,
    account: Account,
    game_cost: GameCost,
    notify: Notify,
) -> Host:
    options, procedure, jobs = study.options, study.procedure, schedule.jobs
    is_preview, stored = schedule.run != study.plan.run, episodes_of_run(store, schedule.run)
    patience_s = procedure.model_limit_s / 2  # so that a call that hangs is tried once more
    clients, budget = clients_for_people(store, study.roster, jobs, notify, patience_s), None
    clients.per_model, clients.refusing = options.per_model, refusers(stored)
    declare_names(store, [job.episode for job in jobs], study.roster.declared_names())
    if (options.budget_usd, options.budget_tokens) != (None, None):
        limits = options.budget_usd, options.budget_tokens
        budget = Budget(store, account, study.roster, clients.in_flight.sender, *limits)
        clients.within_budget = budget.allows_a_call
    admission = Admission(procedure, budget, game_cost)
    if not (stored or is_preview) and admission.by_budget([], 1) == "full":
        tokens, usd = (procedure.games_each * part for part in game_cost.likely)
        raise InputError(
            f"The budget would let nobody in: one table's games may take {tokens:,} tokens"
            f"{f' and ${usd:.2f}' if usd else ''}. Raise it in the study."
        )
    return Host(schedule, procedure, clients, admission, is_preview=is_preview)


def _secret(store: Store, run: str, procedure: Procedure) -> str:
    earlier = served_run(store, run)
    secret = (earlier and earlier.secret) or secrets.token_hex(12)
    people = procedure.model_dump(mode="json")
    write_served_run(store, ServedRun(run, secret, people, procedure.survey_ranges))
    return secret
