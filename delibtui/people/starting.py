"""Planning, starting and resuming a game with people in it."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path

from delibtui.datasets.loose import open_dataset
from delibtui.engine.player_names import HUMAN, is_human
from delibtui.engine.prompts import digest
from delibtui.engine.rules import AnyFamily
from delibtui.engine.seats import MODERATOR, find_seat
from delibtui.engine.setup import AnySetup, Setup
from delibtui.episodes.job import Job, episode_id
from delibtui.episodes.stored import enrol
from delibtui.episodes.temperature import as_sent, refusers
from delibtui.episodes.transcript import load_transcript
from delibtui.errors import InputError
from delibtui.families import is_loose
from delibtui.forks.fork import require_current_rules
from delibtui.people.live import KeyboardGame
from delibtui.players.roster import Roster, bots_of
from delibtui.store.comparable import same_code, same_models
from delibtui.store.database import Store
from delibtui.store.episodes import episodes_of_run, find_episode, get_episode, open_run
from delibtui.sweep.conditions import Axes, choices_for, shared_settings
from delibtui.sweep.origin import as_started
from delibtui.sweep.plan import Plan
from delibtui.sweep.resume import plan_run, remaining_work
from delibtui.sweep.spec import Sweep

DEFAULT_RUN = "play"


def human(name: str | None) -> str:
    if name is not None and not (name.strip() and name.isprintable()):
        raise InputError("--player-name needs one short line of text.")
    return f"{HUMAN}:{name.strip()}" if name else HUMAN


def usual_bot(family: AnyFamily, setup: AnySetup, seat: str = "") -> str:
    moderates = seat == MODERATOR and setup.settings.moderator
    return "bot:honest" if moderates or "bot:honest" in bots_of(family, setup) else "bot:random"


def plan_game(
    roster: Roster,
    dataset: str,
    game: int | None = None,
    seat: str | None = None,
    person: str = HUMAN,
    partner: str | None = None,
    pinned: Mapping[str, str] | None = None,
    settings: Axes | None = None,
    run: str | None = None,
    db: Path | None = None,
) -> Plan:
    """One episode with a person in it: by default the first game, and its first seat."""
    loaded = open_dataset(dataset)
    number = min(loaded.games) if game is None else game
    family, pinned, settings = loaded.family, pinned or {}, settings or {}
    if any(len(values) > 1 for values in settings.values()):
        raise InputError("A person plays one episode at a time, so give each setting one value.")
    if seat == MODERATOR:
        settings = {**settings, "moderator": [person]}
    shared = shared_settings(family, choices_for(loaded, settings)[0])
    seats = family.seats(setup := Setup(loaded.game(number), shared, family.prompts))
    if partner is None:
        partner = usual_bot(family, setup)
    if run is None:  # a game that is being written changes between plays, and a run holds one
        run = f"{DEFAULT_RUN}-{digest(family.name)[:6]}" if is_loose(family.name) else DEFAULT_RUN
    pinned = {find_seat(name, seats): player for name, player in pinned.items()}
    if seat is None:
        seat = next((str(free) for free in seats if free not in pinned), seats[0])
    if seat != MODERATOR or seat in seats:
        pinned[find_seat(seat, seats)] = person
    sweep = Sweep(
        datasets=[loaded],
        players=[partner],
        seats=pinned,
        settings=settings,
        name=run,
        start=number,
        end=number + 1,
    )
    return plan_run(sweep.admitted(roster.files), roster, db)


def start_game(store: Store, roster: Roster, plan: Plan) -> KeyboardGame:
    """A new episode. Each time a game is played again it is the next repeat."""
    if len(plan.jobs) != 1:
        raise InputError(
            "A person plays one episode at a time, so give no lists or repeats, or put a model in "
            "that seat with --seat SEAT=PLAYER."
        )
    (job,) = plan.jobs
    remaining_work(store, plan, overwrite=False)
    episode = as_sent(job.episode, refusers(episodes_of_run(store, plan.run)))
    with store.transaction():
        earlier = get_episode(store, episode.id)
        is_same_fork = earlier and earlier.parent and earlier.status != "done"
        if not is_same_fork:
            ids = ((n, episode_id(plan.run, job.arm, episode.game, n)) for n in count())
            repeat, new_id = next(pair for pair in ids if get_episode(store, pair[1]) is None)
            job = replace(job, episode=replace(episode, id=new_id, repeat=repeat))
            open_run(store, plan.run, plan.command)
            enrol(store, job)
    return KeyboardGame(store, roster, job)


def resume_game(store: Store, roster: Roster, given: str) -> KeyboardGame:
    stored = load_transcript(store, find_episode(store, given))
    episode = stored.episode
    if episode.status in ("done", "dropout", "replaced"):
        raise InputError(f"Episode {episode.id} is over. Replay it with: delib view {episode.id}")
    if episode.participants:
        raise InputError(f"Participants play episode {episode.id}. `delib serve` goes on with it.")
    if not any(map(is_human, episode.players.values())):
        raise InputError(
            f"No person plays in episode {episode.id}. Run its sweep again to resume it, or "
            f"take a seat with: delib fork {episode.id} --turn N --seat SEAT=human"
        )
    require_current_rules(stored)
    for spec in roster.models(episode.players):
        roster.specs[spec.player] = as_started(spec, [episode])
    models = roster.identities(episode.players, stored.setup.settings)
    if not same_models(episode.models, models):
        raise InputError(f"A model in episode {episode.id} has changed in the config file.")
    code = roster.code(stored.family, episode.players, stored.setup)
    if not same_code(episode.code, code | roster.files_now(episode.family, code, [episode.code])):
        raise InputError(f"A bot or scaffold of episode {episode.id} has been edited since.")
    return KeyboardGame(store, roster, Job("", episode, stored.family, stored.setup))
