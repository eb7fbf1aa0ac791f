"""Plays a file with random and scripted seats, to find its faults before a call is paid for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from delibtui import kit
from delibtui.families.stages.bots import Scripted, choices_at
from delibtui.families.stages.braces import unfilled
from delibtui.families.stages.fields import NOISE
from delibtui.families.stages.formulas import Fault
from delibtui.families.stages.limits import MAX_SEAT_STEPS
from delibtui.families.stages.names import POINTS, Place, everywhere, unused_constants
from delibtui.families.stages.rules import RESULT, Play, rules_text
from delibtui.families.stages.scoring import points_range
from delibtui.families.stages.settings import chosen
from delibtui.families.stages.state import Setup, given
from delibtui.families.stages.values import written

RANDOM_PLAYS = 12
# The checks of one condition stop at this much work: for its first game, and for all its rows.
THOROUGH_WORK = 4_000_000
ROWS_WORK = 30_000_000

Mover = Callable[[kit.Ask, str], kit.Move | None]


@dataclass
class Trial:
    """One play, straight on the script. `manner` says how its seats move, for an error."""

    setup: Setup
    manner: str
    mover: Mover
    seed: int = 0
    bots: Sequence[Scripted] = ()
    work: int = 0
    metrics: kit.Metrics = field(default_factory=dict)

    def steps(self, play: Play | None = None) -> Iterator[Any]:
        play = play or Play(self.setup, kit.Dice(self.seed))
        script, moves = play.script(), None
        try:
            for seat in play.seats:  # so that their work counts too
                play.formulas.text(self.setup.game.rules.rules, "rules", seat)
            while sum(bot.work for bot in self.bots) < THOROUGH_WORK:
                step, moves = script.send(moves), None
                self.work = play.formulas.work + sum(bot.work for bot in self.bots)
                if isinstance(step, kit.Tell) and step.kind == RESULT:
                    if step.data["metrics"] is None:
                        raise kit.NoScore(step.text)
                    self.metrics = step.data["metrics"]
                    self._require_in_range(play)
                    _note_undefined(self.setup, play.undefined)
                    return
                yield step
                if isinstance(step, Mapping):
                    moves = {seat: self.mover(ask, seat) for seat, ask in step.items()}
        except kit.NoScore as fault:
            raise kit.InputError(
                f"{fault} This came up in a trial in which {self.manner}."
            ) from None

    def run(self) -> "Trial":
        for _ in self.steps():
            pass
        return self

    def _require_in_range(self, play: Play) -> None:
        rules = self.setup.game.rules
        for seat in play.seats if rules.range else ():
            ends, points = (
                points_range(rules, play.formulas, seat),
                self.metrics[f"{POINTS}_{seat}"],
            )
            if not _within(points, ends):
                pays = [f'{where}, pay = "{s.pay}"' for where, s in rules.placed if s.kind == "pay"]
                problem = (
                    f"{seat} ends with {written(points)} points, outside {written(ends[0])} to "
                    f"{written(ends[1])}. Widen the range, or look at {' and '.join(pays)}"
                )
                raise Fault("range", rules.range, problem)
        for name, ends in rules.metric_ranges.items():
            for metric in (name, *(f"{name}_{seat}" for seat in play.seats)):
                if metric in self.metrics and not _within(self.metrics[metric], ends):
                    problem = f"{metric} comes to {written(self.metrics[metric])}"
                    raise Fault(f"[metric_ranges] {name}", list(ends), problem)


def _note_undefined(setup: Setup, undefined: Mapping[str, str]) -> None:
    """Keeps the metrics that no trial of this condition has given a value."""
    never = setup.game.rules.memo.setdefault(_undefined_key(setup), dict(undefined))
    for name in never.keys() - undefined.keys():
        del never[name]


def _undefined_key(setup: Setup) -> tuple[str, str]:
    return "undefined", repr(chosen(setup.game.rules, setup.settings))


def _doubts(setup: Setup) -> list[str]:
    """What may be meant, and is more often a slip."""
    rules, seats = setup.game.rules, given(setup)["seats"]
    never = rules.memo.get(_undefined_key(setup), {})
    # A seat's own metric may well apply to some seats alone.
    firsts = [
        f"{name}_{seats[0]}"
        for name in rules.seat_metrics
        if all(f"{name}_{seat}" in never for seat in seats)
    ]
    return [
        *(f"No trial gave a value for {never[n]}" for n in (*rules.metrics, *firsts) if n in never),
        *(f"Nothing uses the constant {name}." for name in unused_constants(rules)),
    ]


def _within(amount: float, ends: tuple[float, float]) -> bool:
    slack = NOISE * max(1, *map(abs, ends))
    return ends[0] - slack <= amount <= ends[1] + slack


def at_random(setup: Setup, seed: int = 0) -> Trial:
    rng = Random(seed)
    return Trial(setup, "seats chose at random", lambda ask, _: choices_at(ask, rng.random), seed)


def _with_bots(setup: Setup, seated: Mapping[str, str], seed: int, lenient: bool) -> Trial:
    """Other seats choose at random. So does a `lenient` bot, where it has no formula."""
    rng, bots = Random(seed), {name: Scripted(setup, name) for name in seated.values()}

    def move(ask: kit.Ask, seat: str) -> kit.Move:
        drawn = choices_at(ask, rng.random)
        if seat not in seated:
            return drawn
        return bots[seated[seat]].move(ask, seat, lambda *_: rng, drawn if lenient else None)

    manner = f"{' and '.join(f'bot:{name}' for name in bots)} played"
    return Trial(setup, manner, move, seed, list(bots.values()))


def _of_every_kind(setup: Setup) -> Iterator[Trial]:
    """Points are mostly at their least and most where choices are."""
    seats, rng = given(setup)["seats"], Random(0)

    def at_ends(manner: str, is_high: Callable[[str], bool]) -> Trial:
        return Trial(setup, manner, lambda ask, seat: choices_at(ask, lambda: is_high(seat)))

    def forfeiting(ask: kit.Ask, seat: str) -> kit.Move | None:
        fields = dict(setup.game.rules.placed)[ask.data["step"]].fields.values()
        has_defaults = all(field.default is not None for field in fields)
        return None if has_defaults else choices_at(ask, rng.random)

    yield at_random(setup)
    yield at_ends("every seat chose its lowest number or first option", lambda _: False)
    yield at_ends("every seat chose its highest number or last option", lambda _: True)
    for seat in dict.fromkeys([seats[0], seats[-1]]):
        yield at_ends(f"{seat} chose high and the others low", seat.__eq__)
        yield at_ends(f"{seat} chose low and the others high", seat.__ne__)
    yield Trial(setup, "seats forfeited wherever there is a default", forfeiting)
    for seed in range(1, RANDOM_PLAYS):
        yield at_random(setup, seed)
        coin = Random(seed)
        trial = at_ends("seats chose their lowest or highest", lambda _: coin.random() < 0.5)  # noqa: B023
        trial.seed = seed
        yield trial


def _check(setup: Setup, what: Any, trials: Iterator[Trial]) -> list[Trial]:
    """A condition's first game gets every trial, and each further row the first of them."""
    game, settings = setup.game, setup.settings
    condition = (what, repr(chosen(game.rules, settings)), settings.routing, settings.max_chars)
    work: dict[str, int] = game.rules.memo.setdefault(condition, {"": 0})
    if (row := repr(game.row)) in work or work[""] > ROWS_WORK:
        return []
    done, spent = [], 0
    for trial in trials:
        done.append(trial.run())
        if (spent := spent + trial.work) > THOROUGH_WORK or len(work) > 1:
            break
    work[row], work[""] = spent, work[""] + spent
    return done


def require_playable(setup: Setup) -> None:
    rules, settings, names = setup.game.rules, setup.settings, given(setup)
    if (count := names["rounds"] * len(names["seats"]) * len(rules.steps)) > MAX_SEAT_STEPS:
        raise kit.InputError(
            f"rounds times seats times steps is {count:,}, over the limit of {MAX_SEAT_STEPS:,}."
        )
    has_talk = any(step.message for _, step in rules.placed)
    talk = (settings.protocol, settings.memory, settings.routing, settings.whispers)
    if not has_talk and talk != ("free", "none", "broadcast", None):
        raise kit.InputError(
            "no step has `message = true`, so protocol, memory, routing and whispers do nothing."
        )
    if _check(setup, "rules", _of_every_kind(setup)):
        for seat in names["seats"]:
            rules_text(setup, seat)


def require_bots(setup: Setup, bots: Mapping[str, str]) -> None:
    if own := {seat: name for seat, name in bots.items() if name in setup.game.rules.bots}:
        _check(setup, repr(own), (_with_bots(setup, own, seed, False) for seed in range(4)))
    rules = setup.game.rules
    for name in (name for name in own.values() if ("braces", name) not in rules.memo):
        rules.memo["braces", name] = True
        said = Place(f"[bots.{name}] {kit.MESSAGE}", rules.bots[name].get(kit.MESSAGE))
        for slip in unfilled(setup.game, said):
            kit.warn(slip)  # an error would keep a run that has begun from resuming


def review(setup: Setup) -> list[str]:
    """Tries every bot too. What it finds is an error or a warning."""
    require_playable(setup)
    rules, seats = setup.game.rules, given(setup)["seats"]
    tables = [
        dict.fromkeys(places, bot)
        for places in (seats, seats[:1], seats[-1:])
        for bot in rules.bots
    ]
    _check(setup, "bots", (_with_bots(setup, t, n, True) for n, t in enumerate(tables)))
    if "doubted" not in rules.memo:
        rules.memo["doubted"] = True
        for doubt in _doubts(setup):
            kit.warn(doubt)
        if slips := [slip for place in everywhere(rules) for slip in unfilled(setup.game, place)]:
            raise kit.InputError("\n".join(slips))
    return []


def forecast_move(turn: kit.Turn, longest: bool) -> kit.Move:
    """Which choices end a game is not known, so each rehearsal takes one end of every field."""
    return choices_at(turn.ask, lambda: not longest)
