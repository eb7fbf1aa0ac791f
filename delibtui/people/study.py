"""A study with participants, read and checked in full before anyone is given its link."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from delibtui.engine.events import Metrics
from delibtui.engine.match import play_out
from delibtui.engine.model import edited
from delibtui.engine.player_names import BOT_PREFIX, HUMAN, is_bot, is_human, is_model
from delibtui.engine.script import NoScore
from delibtui.engine.speech import addressing
from delibtui.episodes.arms import players_label
from delibtui.episodes.budget import require_prices
from delibtui.episodes.job import Job
from delibtui.episodes.temperature import require_heeded
from delibtui.errors import InputError
from delibtui.models.trust import Consent
from delibtui.people.bonus import NoBonus, bonus_for, own_figures, unfinished_bonus
from delibtui.people.procedure import Procedure
from delibtui.people.schedule import Schedule, human_seats
from delibtui.players.random_bot import random_move
from delibtui.players.roster import Roster
from delibtui.sweep.plan import Plan
from delibtui.sweep.request import plans_of, study_of
from delibtui.sweep.spec import RunOptions, Sweep
from delibtui.sweep.study import PEOPLE, PEOPLES_FILES, Study
from delibtui.sweep.study_lines import StudyLines

TRIAL_GAMES = 3  # of each arm


@dataclass(frozen=True)
class PeopleStudy:
    plan: Plan
    procedure: Procedure
    roster: Roster
    options: RunOptions
    db: Path | None


def read_people_study(
    path: Path,
    consent: Consent | None = None,
    db: Path | None = None,
    config: Path | None = None,
    command: str | None = None,
) -> PeopleStudy:
    asked = Sweep(datasets=[str(path)], command=command)
    study, where = study_of(asked, RunOptions(), consent, db, config), StudyLines(path)
    procedure = _procedure(study, where)
    plan, *more = plans_of(study)
    if more:
        raise InputError(f"{where('name')}: participants fill one run. Give every sweep one name.")
    _require_seats(Schedule(plan.run, plan.jobs, procedure.games_each), procedure, where)
    try:
        _require_stand_in(plan.jobs, procedure.stand_in, study.roster)
    except InputError as error:
        raise InputError(f"{where(PEOPLE, 'on_dropout')}: {error}") from None
    _require_bonus(plan.jobs, procedure, where)
    require_heeded(plan.jobs, study.roster.specs)
    study.roster.drop_flex()
    if study.options.budget_usd is not None:
        try:
            require_prices(study.roster.specs)
        except InputError as error:
            raise InputError(f"{where('budget_usd')}: {error}") from None
    return PeopleStudy(plan, procedure, study.roster, study.options, study.db)


def _procedure(study: Study, where: StudyLines) -> Procedure:
    if study.people is None:
        raise InputError(
            f"{where.path} has no [people] table. Add one with `places = N`, or start from: "
            "delib init --people"
        )
    for key, is_set, why in (
        (
            "repeats",
            any(s.repeats not in (None, 1) for s in study.sweeps),
            "`places` says how many play",
        ),
        ("shard", study.shard, "one server seats everybody"),
        ("stop_early", study.options.stop_early, "it is for sweeps of models"),
        ("overwrite", study.options.overwrite, "what participants did is never played anew"),
    ):
        if is_set:
            raise InputError(f"{where(key)}: leave out `{key}`, since {why}.")
    procedure, files = where.validated(Procedure, study.people, PEOPLE), study.roster.files
    texts = {}
    for key in PEOPLES_FILES:
        try:
            name = getattr(procedure, key).strip()
            texts[key] = name and files.text(name, f"{key} file")
        except InputError as error:
            raise InputError(f"{where(PEOPLE, key)}: {error} Name a Markdown file.") from None
    return edited(procedure, **texts, on_dropout=files.admit(procedure.on_dropout))


def _require_seats(schedule: Schedule, procedure: Procedure, where: StudyLines) -> None:
    for jobs in schedule.arms.values():
        for seats, games in Counter(human_seats(job.episode) for job in jobs).items():
            episode = next(job.episode for job in jobs if human_seats(job.episode) == seats)
            if not seats or any(episode.players[seat] != HUMAN for seat in seats):
                raise InputError(
                    f"{where('players', 'seats')}: every table needs a seat for a participant, as "
                    f'plain "{HUMAN}", and one has {players_label(episode.players)}. '
                    f'Under [seats], write {next(iter(episode.players))} = "{HUMAN}".'
                )
            if games < procedure.games_each:
                raise InputError(
                    f"{where(PEOPLE, 'games_each')}: nobody meets a game twice, and "
                    f"{episode.dataset} has only {games} for a group of {len(seats)}. Lower "
                    "`games_each`, or choose more games."
                )
            if len(seats) > procedure.places:
                raise InputError(
                    f"{where(PEOPLE, 'places')}: a table of {episode.dataset} seats {len(seats)} "
                    "people. Raise `places` to at least that."
                )


def _require_stand_in(jobs: Sequence[Job], player: str | None, roster: Roster) -> None:
    if player is None:
        return
    if is_human(player):
        raise InputError('a seat is taken over by a model or a bot. Name one, or write "end".')
    if player.isalpha() and player not in (*roster.config.models, *roster.specs):
        raise InputError(f'{player!r} is no player. Write "end", or one such as "bot:random".')
    for job in jobs:
        for seat in human_seats(job.episode):
            require_can_sit(job, seat, player, roster)


def require_can_sit(job: Job, seat: str, player: str, roster: Roster) -> None:
    if is_model(player):
        roster.models({seat: player})
        return
    roster.scripted(job.family, job.setup, seat, player)
    if is_bot(player):
        job.family.data.require_bots(job.setup, {seat: player.removeprefix(BOT_PREFIX)})


def _require_bonus(jobs: Sequence[Job], procedure: Procedure, where: StudyLines) -> None:
    """A figure that some games lack, such as a deal's, would leave their people unpaid."""
    if procedure.bonus is None:
        return
    tried: Counter[str] = Counter()
    try:
        for job in jobs:
            tried[job.arm] += 1
            if tried[job.arm] <= TRIAL_GAMES and (metrics := _played_at_random(job)):
                for seat in human_seats(job.episode):
                    bonus_for(procedure, own_figures(metrics, seat))
        unfinished_bonus(procedure)
    except NoBonus as error:
        raise InputError(f"{where(PEOPLE, 'bonus')}: bonus: {error}") from None


def _played_at_random(job: Job) -> Metrics | None:
    play_out(match := job.match(), dict.fromkeys(job.episode.players, addressing(random_move)))
    with suppress(NoScore):
        return match.metrics()
    return None
