"""One real move of a real game, which shows whether a player is ready for a sweep."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from delibtui.datasets.library import load_dataset
from delibtui.engine.events import Move
from delibtui.engine.match import play_out
from delibtui.engine.settings import PER_MODEL
from delibtui.episodes.answers import UNUSABLE, Replies, detail_of, fault_of
from delibtui.episodes.job import Job
from delibtui.episodes.recording import model_named_in
from delibtui.errors import EndpointError, InputError
from delibtui.models.client import ModelClient
from delibtui.models.config import Config
from delibtui.models.exchange import Completion, Exchange, TransportError
from delibtui.models.payload import parse_reply
from delibtui.models.presets import DEFAULT_ENDPOINT
from delibtui.models.room import Room
from delibtui.models.spec import ModelSpec, resolve_model
from delibtui.output.numbers import unconfirmed
from delibtui.players.model_player import CallKey, ModelPlayer
from delibtui.players.roster import Roster, find_bot
from delibtui.store.model_names import Answerer, clash_between
from delibtui.sweep.conditions import Axes
from delibtui.sweep.plan import plan_sweep
from delibtui.sweep.spec import Sweep

DEFAULT_VARIABLES = ("API_BASE_URL", "OPENAI_BASE_URL", "OPENAI_API_KEY")
PROBE_MODEL = "gpt-4.1-mini"
NOTHING_TO_TEST = (
    "No endpoint is set. Put API_BASE_URL and API_KEY in .env, add a model to config.toml "
    "(`delib init`), or name a player, as in: delib doctor ollama:qwen3:8b"
)


@dataclass(frozen=True)
class Diagnosis:
    ok: bool
    summary: str
    answerer: Answerer | None = None  # if its replies name a model


@dataclass(frozen=True)
class Probe:
    """The game to try. By default it is a menu move in one call: a long prompt, a large schema."""

    dataset: str | None = None
    settings: Axes | None = None

    def job(self, spec: ModelSpec, roster: Roster) -> Job:
        dataset = self.dataset or "menu"
        settings = {**({} if self.dataset else {"scaffold": ["direct"]}), **(self.settings or {})}
        roster.specs[spec.player] = spec
        end = min(load_dataset(dataset).games) + 1
        sweep = Sweep(datasets=[dataset], players=[spec.player], settings=settings, end=end)
        job, *others = plan_sweep(sweep.admitted(roster.files), roster).jobs
        if others:
            raise InputError("The doctor tries one condition, so give each setting one value.")
        return job


def examine(
    players: Sequence[str], config: Config, env: Mapping[str, str], probe: Probe
) -> Iterator[Diagnosis]:
    """These players, or else every configured model and every endpoint that has none."""
    unvisited = [] if players else [n for n, e in config.endpoints.items() if e.base_url]
    if not players and any(env.get(variable) for variable in DEFAULT_VARIABLES):
        unvisited.insert(0, DEFAULT_ENDPOINT)
    if not (players or config.models or unvisited):
        yield Diagnosis(False, NOTHING_TO_TEST)
    visited = set()

    def examine_one(player: str) -> Diagnosis:
        try:
            spec = resolve_model(player, config, env)
        except InputError as error:
            return Diagnosis(False, str(error))
        visited.add(spec.endpoint)
        return diagnose(spec, config, probe)

    yield from _told_apart(map(examine_one, players or config.models))
    for endpoint in dict.fromkeys(name for name in unvisited if name not in visited):
        diagnosis = examine_one(f"{endpoint}:{PROBE_MODEL}")
        note = (
            f" No model is configured for this endpoint, so {PROBE_MODEL} was asked for. "
            f"To test another: delib doctor {endpoint}:MODEL"
        )
        yield replace(diagnosis, summary=diagnosis.summary + note)


def _told_apart(diagnoses: Iterator[Diagnosis]) -> Iterator[Diagnosis]:
    """An alias and its snapshot are both sound, though a sweep would not compare them."""
    earlier: list[Answerer] = []
    for diagnosis in diagnoses:
        if new := diagnosis.answerer:
            clashes = (clash_between(old, new) for old in earlier)
            if clash := next((c for c in clashes if c and c.doubted), None):
                note = f"But {clash.cause}. Serve each model under its own id."
                diagnosis = Diagnosis(False, f"{diagnosis.summary}\n{note}")
            earlier.append(new)
        yield diagnosis


def diagnose(spec: ModelSpec, config: Config, probe: Probe) -> Diagnosis:
    job = probe.job(spec, roster := Roster(config, {}, offline=True))
    *_, seat = job.episode.contestants
    model = job.episode.models[spec.player] | job.setup.settings.own(seat)
    exchanges: list[Exchange] = []
    notices: list[str] = []
    bad = Replies()

    def count(key: CallKey, reply: Completion, problem: str | None) -> None:
        if problem:
            bad.add(fault_of(reply) or UNUSABLE, detail_of(reply, problem))

    def record(exchange: Exchange, unplayed: str | None) -> Callable[[], None]:
        exchanges.append(exchange)
        return lambda: None

    impatient = replace(spec, retries=0, patience_s=0)
    with closing(ModelClient(impatient, threading.Event(), notices.append)) as client:
        room = Room(client, notices.append)
        player = ModelPlayer(
            lambda key, request: room.complete(request, record, grows=model["max_tokens"] is None),
            roster.scaffold(job.family, job.setup.settings, seat),
            on_reply=count,
            **{key: model[key] for key in PER_MODEL},
        )
        try:
            move = _first_move(job, player)
        except (EndpointError, TransportError) as error:
            return Diagnosis(False, f"{error}{_lost(spec, exchanges)}")
    who, game = f"{spec.player} at {spec.base_url}", job.episode.dataset
    if not exchanges:
        return Diagnosis(False, f"{who} was not called: it had no turn in this game of {game}.")
    if move is None:
        cause = f" Its replies were {bad.explain(model)}" if bad.all_bad else ""
        summary = f"{who} made no move in {game}.{cause}"
    else:
        seconds = sum(exchange.latency_s for exchange in exchanges)
        summary = (
            f"{who} made a move in {game} in {seconds:.2f} s, in reply mode {client.reply_mode}."
        )
        if bad.all_bad:
            summary += f" Before that, {bad.all_bad} of its replies were {bad.explain(model)}"
        summary += f" {_accounting(spec, exchanges[-1])}"
    names = [name for e in exchanges if e.completion and (name := model_named_in(e.raw_reply))]
    if others := [name for name in dict.fromkeys(names) if name != spec.model]:
        summary += f" It was answered by {' and '.join(others)}, where {spec.model} was asked for."
    answerer = (
        Answerer("player", spec.player, spec.model, names[-1], spec.answers_as) if names else None
    )
    return Diagnosis(move is not None, "\n".join([summary, *notices]), answerer)


def _first_move(job: Job, model: ModelPlayer) -> Move | None:
    """From the last seat, after bots, so that the prompt holds some talk."""
    match, (*others, last) = job.match(), job.episode.contestants
    play_out(match, dict.fromkeys(others, find_bot(job.family, job.setup, "bot:honest")))
    return model(match.turn_of(last)) if last in match.asks else None


def _lost(spec: ModelSpec, exchanges: Sequence[Exchange]) -> str:
    """The doctor stores nothing, so this is the only place where such attempts can show."""
    if not (lost := [e.unconfirmed for e in exchanges if e.unconfirmed]):
        return ""
    tokens = sum((usage.prompt_tokens or 0) + (usage.completion_tokens or 0) for usage in lost)
    cost_usd = sum(spec.cost_usd(usage) or 0 for usage in lost)
    return f" It may have been billed: {unconfirmed(tokens, cost_usd)}."


def _accounting(spec: ModelSpec, exchange: Exchange) -> str:
    usage = exchange.usage
    if not usage.is_whole:
        return "Usage is not reported, so tokens cannot be counted."
    if spec.cost_usd(usage, spec.tier_served(parse_reply(exchange.raw_reply))) is None:
        return "Usage is reported; for costs, set usd_per_million_tokens in config.toml."
    is_estimate = usage.cost_usd is None and spec.is_estimated()
    return f"Usage is reported and its cost is {'estimated' if is_estimate else 'known'}."
