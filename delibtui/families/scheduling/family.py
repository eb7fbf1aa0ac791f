"""Meeting scheduling, after MASBench: five private calendars and one common 20-minute slot."""

from collections.abc import Sequence
from math import inf
from typing import Any

from delibtui import kit
from delibtui.families.scheduling import board, clock, generator, importer, moves, reports, scoring
from delibtui.families.scheduling.bots import BOTS
from delibtui.families.scheduling.brief import Knowledge, write_brief
from delibtui.families.scheduling.game import SEATS, SchedulingGame
from delibtui.families.scheduling.headings import HEADINGS
from delibtui.families.scheduling.prompts import PROMPTS
from delibtui.families.scheduling.rules import Meeting
from delibtui.families.scheduling.settings import SchedulingSettings

SchedulingSetup = kit.Setup[SchedulingGame, SchedulingSettings]
MIN_PHASED_ROUNDS = 3


def direct(mind: kit.Mind) -> kit.Move:
    """One call, named after its phase so that tokens can be counted by phase."""
    return mind.think(mind.turn.ask.data["phase"], mind.turn.ask)


def _phases(turn: kit.Turn) -> list[kit.Record]:
    if turn.ask.data["phase"] == moves.TALK:
        return []
    schema, forms = turn.ask.schema, moves.schemas(turn.view.brief.facts.calendar.days)
    words = schema.only([name for name in schema.fields if name in kit.SPEECH])
    return [forms[phase] | words for phase in (moves.DISCUSS, moves.COLLECT, moves.VOTE)]


SCAFFOLDS: dict[str, kit.Scaffold] = {"direct": kit.Foreseeing(direct, _phases)}


def _require_playable(setup: SchedulingSetup) -> None:
    if setup.settings.protocol == "structured" and setup.settings.rounds < MIN_PHASED_ROUNDS:
        raise kit.InputError(
            f"protocol=structured first votes in round {MIN_PHASED_ROUNDS}, so nobody can win "
            f"with rounds={setup.settings.rounds}. Allow more, or use protocol=free."
        )


def _forecast_move(turn: kit.Turn, longest: bool) -> kit.Move:
    data = turn.ask.data
    if data["phase"] == moves.DISCUSS:
        return {}
    if data["phase"] == moves.VOTE:
        return {moves.VOTES: [int(not longest)] * len(data["ballot"])}
    slots = clock.slots_within(clock.open_units(turn.view.brief.facts.calendar.days))
    chosen = turn.rng("steer").sample(slots, moves.MAX_FIRST_PROPOSALS) if longest else slots[:1]
    return {moves.PROPOSE: list(map(moves.slot_item, chosen)), moves.VOTES: []}


def _turn_metrics(setup: SchedulingSetup, events: Sequence[kit.Event]) -> list[kit.TurnMetrics]:
    return [
        kit.TurnMetrics(turn, seat, {"contradicting_votes": count})
        for (turn, seat), count in scoring.contradictions(setup.game, events).items()
    ]


def _score_decision(game: SchedulingGame, decision: Any) -> kit.Metrics:
    if decision is None:
        return scoring.score_slot(game, None)
    if isinstance(decision, dict) and decision.keys() >= {"day", "start"}:
        end = f"-{decision['end']}" if "end" in decision else ""
        decision = f"{decision['day']} {decision['start']}{end}"
    try:
        return scoring.score_slot(game, clock.read_slot(str(decision), game.days))
    except ValueError as error:
        raise kit.InputError(f"{error}.") from None


def _swap_secrets(setup: SchedulingSetup, seat: str, events: Sequence[kit.Event]) -> SchedulingGame:
    game = setup.game
    booked = [f"D{day} 00:00-24:00 Changed" for day in range(1, game.days + 1)]
    calendars = dict.fromkeys(SEATS, booked) | {seat: game.calendars[seat]}
    return kit.edited(game, calendars=calendars, solutions=[], source="changed")


def _describe(game: SchedulingGame) -> str:
    sections = [f"# Free for everyone\n{clock.labels(game.common)}"]
    for seat, member in game.members.items():
        sections.append("\n".join([f"# {seat} is busy", *member.activity_lines()]))
    return "\n\n".join(sections)


def _figures(game: SchedulingGame) -> kit.Metrics:
    """Loading a game has already compared its listed solutions with those recomputed here."""
    return {
        "solutions": len(game.common),
        "free_slots": sum(len(member.slots) for member in game.members.values()) / len(SEATS),
        "single_calendar_chance": game.single_calendar_chance,
    }


class Scheduling(kit.Family[SchedulingGame, SchedulingSettings]):
    name = "scheduling"
    game_type = SchedulingGame
    settings_type = SchedulingSettings
    prompts = PROMPTS
    bots = BOTS
    private_facts = reports.FACTS
    scaffolds = SCAFFOLDS
    data = kit.Data(
        generate=generator.generate,
        sizes_type=generator.Sizes,
        source_note="Calendars are random. Scores are not comparable with MASBench's.",
        import_games=importer.import_games,
        import_options=("overlaps",),
        figures=_figures,
        require_playable=_require_playable,
        score_decision=_score_decision,
    )
    display = kit.Display(
        headline=("success", "rounds_used", "wrong_slot", "contradicting_votes"),
        headings=HEADINGS,
        describe=_describe,
        board=lambda setup, events: board.full_board(setup.game, setup.settings, events),
        aids_type=board.SchedulingAids,
    )
    diagnostics = kit.Diagnostics(
        rates=("score", "success", "wrong_slot", "no_agreement"),
        ranges={"payoff_*": (0, 1), "rounds_used": (1, inf), "contradicting_votes": (0, inf)},
        turn_metrics=_turn_metrics,
        swap_secrets=_swap_secrets,
        forecast_move=_forecast_move,
    )

    def seats(self, setup: SchedulingSetup) -> tuple[str, ...]:
        return SEATS

    def brief(self, setup: SchedulingSetup, seat: str) -> kit.Brief[Knowledge]:
        return write_brief(seat, Knowledge(setup.game.members[seat], setup.settings), setup.prompts)

    def play(self, setup: SchedulingSetup, dice: kit.Dice) -> kit.Script:
        return Meeting(setup.game.days, setup.settings, setup.prompts).play()

    def score(self, setup: SchedulingSetup, events: Sequence[kit.Event]) -> kit.Metrics:
        result = events[-1].data
        return scoring.score_slot(setup.game, result["slot"]) | {
            "rounds_used": result["rounds"],
            "contradicting_votes": sum(scoring.contradictions(setup.game, events).values()),
        }


FAMILY = Scheduling()
