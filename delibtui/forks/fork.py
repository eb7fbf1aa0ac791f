"""Branching an episode: the same game and opening, with something changed from one turn on."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from delibtui.engine.events import FORFEIT, MOVE, Move
from delibtui.engine.match import Match
from delibtui.engine.player_names import is_human, split_code_key
from delibtui.engine.prompts import digest
from delibtui.engine.rules import seats_of
from delibtui.engine.seats import MODERATOR, find_seat
from delibtui.episodes.job import Job, dice_for, episode_id
from delibtui.episodes.transcript import Transcript, load_transcript
from delibtui.errors import InputError
from delibtui.families import get_family
from delibtui.forks.rewording import handed_over, reworded
from delibtui.models.spec import ModelSpec
from delibtui.players.roster import Roster
from delibtui.store.comparable import Code, same_code, same_models
from delibtui.store.conditions import prompts_text, settings_of
from delibtui.store.database import Store, text_id, to_json
from delibtui.store.episodes import Episode, find_episode, select_episodes
from delibtui.store.erasure import is_erased
from delibtui.sweep.conditions import with_sampling
from delibtui.sweep.plan import Plan, check_run_name

MAX_REPEATS = 10_000


@dataclass(frozen=True, kw_only=True)
class Fork:
    """The options of `delib fork`. `say` and `claims` may each start with `SEAT=`."""

    episode: str
    turn: int
    seats: Mapping[str, str] = field(default_factory=dict)
    player: str | None = None  # for the seats that `seats` does not name
    say: str | None = None
    claims: str | None = None  # JSON, or as a person types them
    repeats: int = 1
    name: str | None = None
    command: str | None = None
    reveal: bool = False  # even if a person is still playing the parent
    # A new `temperature`, or `temperature.SEAT` by the seat's id, from the branch on.
    sampling: Mapping[str, float] = field(default_factory=dict)


def require_current_rules(transcript: Transcript) -> None:
    episode, family = transcript.episode, get_family(transcript.episode.family)
    if episode.rules_version != family.rules_version:
        raise InputError(
            f"Episode {episode.id} was played under version {episode.rules_version} of the "
            f"{family.name} rules, and this is version {family.rules_version}. It can be viewed, "
            "but not played on."
        )


def require_moves(episode: Episode) -> None:
    if is_erased(episode):
        raise InputError(f"Episode {episode.id} was {episode.error}, so there is nothing to fork.")


def plan_fork(fork: Fork, store: Store, roster: Roster) -> Plan:
    parent = find_episode(store, fork.episode)
    run = run_for_forks(store, f"forks-{parent.id[:6]}" if fork.name is None else fork.name, parent)
    source = load_transcript(store, parent, reveal=fork.reveal)
    jobs = fork_jobs(fork, source, run, store, roster)
    return Plan(run, jobs, fork.command)


def run_for_forks(store: Store, name: str, parent: Episode) -> str:
    run = check_run_name(name)
    if run == parent.run or select_episodes(store, "run = ? AND parent IS NULL LIMIT 1", [run]):
        raise InputError(f"Forks stay out of the run {run!r}. Give them a --name of their own.")
    return run


def last_turn(source: Transcript) -> int:
    return max((e.turn for e in source.events if e.kind in (MOVE, FORFEIT)), default=1)


def fork_jobs(fork: Fork, source: Transcript, run: str, store: Store, roster: Roster) -> list[Job]:
    parent, last = source.episode, last_turn(source)
    source.require_known("a fork")
    require_moves(parent)
    require_current_rules(source)
    if not 1 <= fork.turn <= last:
        raise InputError(f"Episode {parent.id} has turns 1 to {last}, so no turn {fork.turn}.")
    if not 1 <= fork.repeats <= MAX_REPEATS:
        raise InputError(f"--repeats must be from 1 to {MAX_REPEATS}.")
    seats = seats_of(source.family, source.setup)
    pinned = {find_seat(name, seats): roster.files.admit(who) for name, who in fork.seats.items()}
    refill = dict.fromkeys(
        parent.contestants if fork.player else (), roster.files.admit(fork.player)
    )
    players = {**parent.players, **refill, **pinned}
    if parent.source or parent.participants:
        _require_people_replaced(parent, {**refill, **pinned})
    if parent.source:
        source = _with_own_sampling(source, roster.models(players))
    source = _resampled(source, fork.sampling)
    sampling = {"sampling": fork.sampling} if fork.sampling else {}
    condition = dict(source.episode.condition)
    if condition["moderator"]:
        condition["moderator"] = players[MODERATOR]
    models = roster.identities(players, source.setup.settings)
    say, opening = None, [event for event in source.events if event.turn < fork.turn]
    if fork.say is not None or fork.claims is not None:
        say, opening = reworded(source, fork.turn, fork.say, fork.claims, players)
    opening = handed_over(source, opening, players)
    code = roster.code(source.family, players, source.setup)
    forks = select_episodes(
        store, "+run = ? AND parent = ? AND status != 'replaced'", [run, parent.id]
    )
    code |= roster.files_now(parent.family, code, (e.code for e in (parent, *forks)))
    _require_same_players(parent, code, {*refill.values(), *pinned.values()}, forks)
    name = parent.id.partition("~")[0]  # which it had before any -o set it aside
    arm = to_json(
        [name, parent.started_at, fork.turn, players, models, say, code, *sampling.values()]
    )
    earlier = {
        old.repeat: old
        for old in forks
        if old.fork
        and (old.fork["turn"], old.fork["say"], old.players) == (fork.turn, say, players)
        and same_models(old.models, models)
        and same_code(old.code, code, (other.code for other in forks))
        and old.fork.get("sampling", {}) == fork.sampling
    }
    verdicts = _verdicts(source, models)
    dice = dice_for(parent)
    # Turn N's draws are kept along with its action when only its message changes.
    first_new_turn = fork.turn + (say is not None)
    inherited = [[turn, label] for turn, label in dice.branches if turn < first_new_turn]
    # A fork's id depends on when its parent was played, and draws must not.
    lineage = dice.branches[-1][1] if dice.branches else name
    jobs = []
    for repeat in range(fork.repeats):
        branch = [first_new_turn, digest(f"{lineage} {repeat}")]
        episode = Episode(
            id=episode_id(run, arm, parent.game, repeat),
            run=run,
            dataset=parent.dataset,
            game=parent.game,
            repeat=repeat,
            family=parent.family,
            players=players,
            lineup={seat: players[seat] for seat in parent.contestants},
            condition=condition,
            models=models,
            rules_version=parent.rules_version,
            game_hash=parent.game_hash,
            prompts_hash=text_id(prompts_text(source.setup.prompts)),
            code=code,
            parent=parent.id,
            fork={
                "turn": fork.turn,
                "say": say,
                "root_repeat": dice.repeat,
                "branches": [*inherited, branch],
                **sampling,
            },
        )
        if old := earlier.get(repeat):
            episode = replace(episode, id=old.id, fork=old.fork)
        jobs.append(Job(arm, episode, source.family, source.setup, opening, verdicts=verdicts))
    return jobs


def _require_same_players(
    parent: Episode, code: Code, named: Collection[str], forks: Sequence[Episode]
) -> None:
    """Or the effect of an edit would pass for that of the fork."""
    for player in (player for player in parent.players.values() if player not in named):
        own = {key: known for key, known in code.items() if split_code_key(key)[0] == player}
        if not same_code(parent.code, own, (old.code for old in forks)):
            raise InputError(
                f"{player} has changed since episode {parent.id} was played. Put it back, or name "
                "it with -m or --seat to play on with it as it is now."
            )


def _resampled(source: Transcript, sampling: Mapping[str, float]) -> Transcript:
    if not sampling:
        return source
    if not all(0 <= value < math.inf for value in sampling.values()):
        raise InputError("--temperature must be a number from 0 up.")
    kept = {
        key: value
        for key, value in source.episode.condition.items()
        if not ("." in key and key.partition(".")[0] in sampling)
    }
    episode = replace(source.episode, condition={**kept, **sampling})
    setup = replace(source.setup, settings=settings_of(source.family, episode.condition))
    return replace(source, episode=episode, setup=setup)


def _require_people_replaced(parent: Episode, filled: Mapping[str, str]) -> None:
    """In an imported or served episode `human` is somebody else, who is not at the keyboard."""
    origin = "imported" if parent.source else "played by participants"
    if left := [s for s, player in parent.players.items() if is_human(player) and s not in filled]:
        raise InputError(
            f"Episode {parent.id} was {origin}, so nobody is here to play {' and '.join(left)}. "
            f"Fill {'them' if left[1:] else 'it'} with -m PLAYER or --seat {left[0]}=PLAYER, or "
            f"take the seat yourself with --seat {left[0]}=human."
        )


def _with_own_sampling(source: Transcript, models: Sequence[ModelSpec]) -> Transcript:
    """A log's defaults were nobody's choice, so a model's own settings hold, as in a sweep."""
    settings = source.setup.settings
    chosen = type(settings).model_validate(
        settings.model_dump(exclude_defaults=True, exclude={"max_tokens"})
    )
    settings = with_sampling(chosen, models)
    episode = replace(
        source.episode, condition={**source.episode.condition, **settings.condition()}
    )
    return replace(source, episode=episode, setup=replace(source.setup, settings=settings))


def _verdicts(source: Transcript, models: Mapping[str, Any]) -> dict[str, Move]:
    """What the same judge has said of the parent, so that no kept turn is paid for again."""
    judge = source.setup.settings.judge_player()
    if judge is None or judge not in source.episode.models:
        return {}
    if not same_models({judge: source.episode.models[judge]}, {judge: models[judge]}):
        return {}

    match = Match(source.family, source.setup, dice_for(source.episode), source.events)
    return {asked.wording: answer for asked, answer in match.consulted if answer and not asked.seat}
