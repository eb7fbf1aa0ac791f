"""The parts of `Family` that menu and allocation implement alike."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from math import inf
from typing import Any, ClassVar, TypeVar

from delibtui import kit
from delibtui.families.deliberation import blame, board, scaffolds
from delibtui.families.deliberation.accuracy import belief_metrics
from delibtui.families.deliberation.bots import BOTS
from delibtui.families.deliberation.diagnoses import DIAGNOSES, HALLUCINATED, diagnose, ruled_out
from delibtui.families.deliberation.faulty_bots import FAULTY_BOTS
from delibtui.families.deliberation.headings import HEADINGS
from delibtui.families.deliberation.knowledge import Knowledge, Words, listing
from delibtui.families.deliberation.losses import split_loss
from delibtui.families.deliberation.packing import Option, Packing, Plan, Resource
from delibtui.families.deliberation.reports import facts_of
from delibtui.families.deliberation.rules import Deliberation, describe_plan
from delibtui.families.deliberation.settings import CENTRAL_SEAT, DeliberationSettings
from delibtui.families.deliberation.solver import optimise
from delibtui.families.deliberation.tools import BELIEF
from delibtui.families.deliberation.world import DeliberationGame, Holding
from delibtui.kit.offers import ACCEPT, PROPOSAL

UPSTREAM = "github.com/wcx21/deliberative-collaboration-agents"
SEAT_RANGES = {
    "state_accuracy": (-inf, 1),
    "hallucination": (0, inf),
    **dict.fromkeys(("state_error", "value_accuracy", "loss_belief"), (0, 1)),
    **dict.fromkeys(("loss_planning", "loss_agreement"), (-1, 1)),
}
RANGES = {
    **dict.fromkeys(("score", "nr", "nar", "ndr", "payoff_*"), (0, 1)),
    **dict.fromkeys(("reward", "optimum"), (0, inf)),
    **SEAT_RANGES,
    **{f"{name}_*": bounds for name, bounds in SEAT_RANGES.items()},
}

GameT = TypeVar("GameT", bound=DeliberationGame)
SettingsT = TypeVar("SettingsT", bound=DeliberationSettings)


class DeliberationFamily(kit.Family[GameT, SettingsT]):
    bots = BOTS | FAULTY_BOTS
    scaffolds = scaffolds.SCAFFOLDS
    words: ClassVar[Words]

    def __init__(self, data: kit.Data) -> None:
        self.data = replace(
            data,
            figures=self._figures,
            require_playable=self.require_playable,
            score_decision=self._score_decision,
        )
        self.display = kit.Display(
            headline=("nr", "valid", "nar", "state_accuracy"),
            headings=HEADINGS,
            describe=self._describe,
            board=self._board,
            aids_type=board.DeliberationAids,
        )
        self.diagnostics = kit.Diagnostics(
            rates=("valid", "agreed"),
            ranges=RANGES,
            turn_metrics=self._turn_metrics,
            diagnoses=DIAGNOSES,
            diagnose=self._diagnose,
            ruled_out=ruled_out,
            seat_metrics=tuple(SEAT_RANGES),
            swap_secrets=self.swap_secrets,
            unread=lambda move: (PROPOSAL, kit.EXPLANATION) if move.get(ACCEPT) else (),
            forecast_move=_forecast_move,
        )
        self.private_facts = kit.Facts(
            of=lambda setup, seat, events: facts_of(self.knowledge(setup, seat)),
            help=self.words.claims,
            deaf_bots=("silent", "random"),  # not `deaf`, whose fault only claims can show
            diagnoses=blame.DIAGNOSES,
            assess=self._assess,
        )

    @abstractmethod
    def swap_secrets(
        self, setup: kit.Setup[GameT, SettingsT], seat: str, events: Sequence[kit.Event] = ()
    ) -> GameT | None: ...

    @abstractmethod
    def brief_text(self, setup: kit.Setup[GameT, SettingsT], known: Any) -> str: ...

    @abstractmethod
    def decision_field(self, game: GameT) -> kit.Field: ...

    @abstractmethod
    def partial_credit(self, game: GameT, plan: Plan) -> kit.Metrics:
        """The metrics that forgive a plan for not fitting."""

    @abstractmethod
    def what_matters(self, game: GameT) -> tuple[Mapping[Resource, float], Sequence[Option]]:
        """The needs and the options over which beliefs are judged."""

    def leader(self, game: GameT) -> str | None:
        return None

    def seats(self, setup: kit.Setup[GameT, SettingsT]) -> tuple[str, ...]:
        if setup.settings.mode == "central":
            return (CENTRAL_SEAT,)
        leader = self.leader(setup.game)
        return tuple(kit.Seat(s, "leader") if s == leader else s for s in setup.game.catalog.seats)

    def require_playable(self, setup: kit.Setup[GameT, SettingsT]) -> None:
        _require_unbeaten(setup.game, setup.game.quick_best or ())

    def holdings_shown(
        self, setup: kit.Setup[GameT, SettingsT], seat: str
    ) -> Mapping[str, Holding]:
        holdings = setup.game.holdings
        return {seat: holdings[seat]} if setup.settings.mode == "deliberate" else holdings

    def knowledge(self, setup: kit.Setup[GameT, SettingsT], seat: str) -> Knowledge:
        game, shown = setup.game, self.holdings_shown(setup, seat)
        return Knowledge(seat, setup.settings, game.catalog, self.words, shown, self.leader(game))

    def brief(self, setup: kit.Setup[GameT, SettingsT], seat: str) -> kit.Brief[Knowledge]:
        prompts, settings, words = setup.prompts, setup.settings, self.words
        known = self.knowledge(setup, seat)
        if settings.mode == "central":
            conduct = prompts.fill("central_rules", decision=words.decision)
        else:
            conduct = prompts.fill(
                "talk_rules",
                order=", ".join(known.catalog.seats),
                rounds=settings.rounds,
                max_chars=settings.max_chars,
                ending=prompts.fill("ending", last_seat=known.catalog.seats[-1]),
                mechanisms=settings.explain(prompts),
            )
        method = prompts.fill(
            "method",
            pool=words.pool,
            estimates=prompts.fill("estimates"),
            tools=prompts.fill("tools", decision=words.decision) if settings.tools else "",
        )
        text = self.brief_text(setup, known)
        if settings.mode == "full-obs":
            text += f"\n{prompts.fill('merged')}"
        return kit.Brief(
            "\n\n".join([prompts.fill("rules"), conduct, method]), text, known, prompts
        )

    def play(self, setup: kit.Setup[GameT, SettingsT], dice: kit.Dice) -> kit.Script:
        game = setup.game
        return Deliberation(
            game.catalog,
            setup.settings,
            setup.prompts,
            self.decision_field(game),
            self.leader(game),
        ).play()

    def score(self, setup: kit.Setup[GameT, SettingsT], events: Sequence[kit.Event]) -> kit.Metrics:
        result = events[-1].data
        plan = setup.game.catalog.plan(result["decision"]) if result["decision"] else ()
        metrics = self.score_plan(setup.game, plan)
        if setup.settings.mode != "central":
            metrics["agreed"] = int(result["ending"] == "agreed")
        by_seat = {s: self._judge_seat(setup, s, events, metrics["nr"]) for s in self.seats(setup)}
        # The paper reads the last seat: agent_1 of a menu, the leader of an allocation.
        metrics |= by_seat[self.seats(setup)[-1]]
        return metrics | {f"{k}_{s}": n for s, own in by_seat.items() for k, n in own.items()}

    def _judge_seat(
        self, setup: kit.Setup[GameT, SettingsT], seat: str, events: Sequence[kit.Event], nr: float
    ) -> kit.Metrics:
        metrics = split_loss(setup.game, self.knowledge(setup, seat), events, nr)
        beliefs = [event for event in events if event.kind == BELIEF and event.seat == seat]
        return metrics | (self.judge_belief(setup, seat, beliefs[-1].data) if beliefs else {})

    def _assess(
        self, setup: kit.Setup[GameT, SettingsT], events: Sequence[kit.Event], said: kit.Testimony
    ) -> kit.Assessment:
        seats = {seat: self.knowledge(setup, seat) for seat in self.seats(setup)}
        if HALLUCINATED not in ruled_out(setup):  # there is nothing private, or no way to tell it
            return kit.Assessment(absent=(*blame.DIAGNOSES, kit.FALSE_CLAIM))
        return blame.Blame(setup.game, seats, events, said).assessment()

    def _diagnose(
        self, setup: kit.Setup[GameT, SettingsT], events: Sequence[kit.Event]
    ) -> list[kit.Finding]:
        seats = {seat: self.knowledge(setup, seat) for seat in self.seats(setup)}
        impossible = ruled_out(setup)
        found = (f for f in diagnose(setup.game, seats, events) if f.name not in impossible)
        return sorted(found, key=lambda finding: finding.turn)

    def score_plan(self, game: GameT, plan: Plan) -> kit.Metrics:
        reward = game.packing.reward(plan)
        nr = game.normalised(reward)
        return {
            "score": nr,
            "nr": nr,
            "valid": int(reward > 0),
            **self.partial_credit(game, plan),
            "reward": round(reward, 9),
            "optimum": game.optimum,
        }

    def _score_decision(self, game: GameT, decision: Any) -> kit.Metrics:
        parsed = None if decision is None else self.decision_field(game).parse(decision)
        plan = game.catalog.plan(parsed) if parsed else ()
        for rival in (game.quick_best or (), plan):
            _require_unbeaten(game, rival)
        return self.score_plan(game, plan)

    def judge_belief(
        self, setup: kit.Setup[GameT, SettingsT], seat: str, estimates: Mapping[str, Any]
    ) -> kit.Metrics:
        believed = self.believed(setup, seat, estimates)
        return belief_metrics(setup.game.packing, believed, *self.what_matters(setup.game))

    def believed(
        self, setup: kit.Setup[GameT, SettingsT], seat: str, estimates: Mapping[str, Any]
    ) -> Packing:
        return setup.game.catalog.packing(self.knowledge(setup, seat).believe(estimates))

    def _board(
        self, setup: kit.Setup[GameT, SettingsT], events: Sequence[kit.Event]
    ) -> list[kit.Panel]:
        game = setup.game
        latest = {event.seat: event.data for event in events if event.kind == BELIEF}
        beliefs = {s: self.believed(setup, s, latest[s]) for s in self.seats(setup) if s in latest}
        rows = self._turn_metrics(setup, events)
        series = [
            kit.Series(
                label, [(row.turn, row.metrics[name]) for row in rows if name in row.metrics]
            )
            for name, label in (
                ("state_accuracy", "belief accuracy"),
                ("proposal_nr", "proposal's share of best"),
            )
        ]
        lowest = min([0, *(value for line in series for _, value in line.points)])
        _, standing = board.standing_of(game.catalog, events)
        return [
            board.proposal_panel(game, events),
            kit.Plot("Over the turns", series, y_range=(lowest, 1), height=5),
            *board.belief_panels(game.packing, standing, beliefs),
            board.best_panel(game),
        ]

    def _turn_metrics(
        self, setup: kit.Setup[GameT, SettingsT], events: Sequence[kit.Event]
    ) -> list[kit.TurnMetrics]:
        game, matters = setup.game, self.what_matters(setup.game)
        known = cache(partial(self.knowledge, setup))
        found: dict[tuple[int, str], kit.Metrics] = {}
        for event in events:
            if event.seat and event.kind in (BELIEF, PROPOSAL, ACCEPT):
                metrics = found.setdefault((event.turn, event.seat), {})
                if event.kind == BELIEF:
                    believed = game.catalog.packing(known(event.seat).believe(event.data))
                    metrics |= belief_metrics(game.packing, believed, *matters)
                else:
                    reward = game.packing.reward(game.catalog.plan(event.data["decision"]))
                    metrics["proposal_nr"] = game.normalised(reward)
        return [kit.TurnMetrics(turn, seat, metrics) for (turn, seat), metrics in found.items()]

    def _figures(self, game: GameT) -> kit.Metrics:
        best, proven = optimise(game.packing)
        _require_unbeaten(game, best)
        if not proven:
            raise kit.InputError("the solver reached its search limit before proving the optimum")
        return {"optimum": game.optimum, **game.baselines()}

    def _describe(self, game: GameT) -> str:
        setup = kit.Setup(game, self.settings_type(mode="central"), self.prompts)
        best = describe_plan(game.catalog.plan(game.best))
        sections = [f"# Best {self.words.decision}\n{best}\nIt earns {game.optimum:g}."]
        sections.append(f"# The whole {self.words.pool}\n{listing(game.truth.totals)}")
        for seat, held in game.holdings.items():
            private = f"Private: {listing(held.private)}\n" if held.private else ""
            facts = f"Share: {listing(held.share)}\n{private}Values: {listing(held.values)}"
            sections.append(f"# {seat}\n{facts}")
        known = self.brief_text(setup, self.knowledge(setup, CENTRAL_SEAT))
        return "\n\n".join([*sections, known.partition("# What you know")[0].strip()])


def _forecast_move(turn: kit.Turn, longest: bool) -> kit.Move:
    catalog = turn.view.brief.facts.catalog
    return {ACCEPT: not longest, PROPOSAL: catalog.decision(tuple(catalog.needs)[:1])}


def _require_unbeaten(game: DeliberationGame, plan: Plan) -> None:
    if game.normalised(reward := game.packing.reward(plan)) > 1:
        raise kit.InputError(
            f"`optimum` is {game.optimum:g}, but {reward:g} is earned by: {describe_plan(plan)}"
        )
