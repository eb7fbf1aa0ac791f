"""A committee reads a case, talks and votes.

docs/reference/committee.md has the rules and the format.
"""

from collections.abc import Sequence
from typing import Any

from delibtui import kit
from delibtui.families.committee import (
    account,
    board,
    diagnoses,
    generator,
    importer,
    profile,
    rules,
    scoring,
    variants,
)
from delibtui.families.committee.bots import BOTS
from delibtui.families.committee.brief import Papers, write_brief
from delibtui.families.committee.game import Case, Fact, Member
from delibtui.families.committee.headings import HEADINGS
from delibtui.families.committee.prompts import PROMPTS
from delibtui.families.committee.settings import (
    CommitteeSettings,
    CommitteeSetup,
    facts_shown,
    in_brief_order,
    require_playable,
    seated,
)
from delibtui.families.committee.telling import TEXT

SHARES = ("score", "payoff_*", "correct_before", "correct_after", "facts_shared")
RANGES = dict.fromkeys(SHARES, (0, 1)) | {f"{scoring.MAJORITY_SHIFT}_*": (-1, 1)}


def _score_decision(game: Case, decision: Any) -> kit.Metrics:
    option = None if decision is None else kit.Choice(tuple(game.options)).parse(decision)
    return scoring.score_decision(game, option)


def _swap_secrets(setup: CommitteeSetup, seat: str, events: Sequence[kit.Event]) -> Case:
    game = setup.game

    def swapped(member: Member) -> Member:
        if setup.settings.mode == "central":  # that seat is shown everyone's payoffs
            return kit.edited(member, background="Changed.")
        payoffs = {option: amount + 1 for option, amount in member.payoffs.items()}
        return kit.edited(member, background="Changed.", payoffs=payoffs, fallback=7)

    kept = {fact.line for fact in facts_shown(setup, seat)}
    added = []
    for other in [s for s in game.seats if s != seat and setup.settings.mode == "deliberate"]:
        # A claim's key is a place in the speaker's brief, so the facts before it must stay too.
        claimed = {claim.data.get(TEXT) for claim in kit.heard(events) if claim.seat == other}
        lines = [fact.line for fact in in_brief_order(setup, other)]
        last = max((n for n, line in enumerate(lines, 1) if line in claimed), default=0)
        kept.update(lines[:last])
        if not last:
            supports = {game.options[0]: 0.5} if game.is_weighed else {}
            added = [Fact(text="Changed.", holders=[game.seats[other].name], supports=supports)]
    facts = [*(fact for fact in reversed(game.facts) if fact.line in kept), *added]
    return kit.edited(
        game,
        answer=game.answer and next(option for option in game.options if option != game.answer),
        members=[member if s == seat else swapped(member) for s, member in game.seats.items()],
        facts=facts,
    )


def _forecast_move(turn: kit.Turn, longest: bool) -> kit.Move:
    """A ranking drawn at random would seldom be whole."""
    election: kit.Election = turn.view.brief.facts.election
    return election.move(election.options) if turn.ask.data["stage"] == rules.BALLOT else {}


def _right_answer(setup: Any, events: Sequence[kit.Event], asks: Any) -> dict[Any, Any]:
    """It differs between the variants of a case."""
    answer = setup.game.answer
    return {place: {"value": {"answer": answer}} for place in asks if answer}


class Committee(kit.Family[Case, CommitteeSettings]):
    name = "committee"
    game_type = Case
    settings_type = CommitteeSettings
    prompts = PROMPTS
    bots = BOTS
    private_facts = diagnoses.FACTS
    data = kit.Data(
        generate=generator.generate,
        sizes_type=generator.Sizes,
        source_note="The stories, names and topics are model-written.",
        import_games=importer.import_games,
        import_options=("seed",),
        published_datasets={
            "hiddenbench": "the file benchmark_all_clean.json of github.com/Yassellee/HiddenBench"
        },
        vary=variants.vary,
        varied=account.varied,
        worth=account.worth,
        figures=profile.figures,
        review=profile.review,
        require_playable=require_playable,
        score_decision=_score_decision,
    )
    display = kit.Display(
        headline=(
            "score",
            "decided",
            "correct_before",
            "correct_after",
            "facts_shared",
            scoring.MAJORITY_SHIFT,
        ),
        headings=HEADINGS,
        describe=board.describe,
        board=board.onlooker_board,
        aids_type=board.CommitteeAids,
    )
    diagnostics = kit.Diagnostics(
        move_values=_right_answer,
        rates=("decided",),
        ranges=RANGES,
        turn_metrics=scoring.score_turns,
        swap_secrets=_swap_secrets,
        forecast_move=_forecast_move,
    )

    # For a paper's methods.

    def seats(self, setup: CommitteeSetup) -> tuple[kit.Seat, ...]:
        return tuple(kit.Seat(seat, setup.game.seats[seat].name) for seat in seated(setup))

    def brief(self, setup: CommitteeSetup, seat: str) -> kit.Brief[Papers]:
        return write_brief(setup, seat)

    def play(self, setup: CommitteeSetup, dice: kit.Dice) -> kit.Script:
        return rules.play(setup)

    def score(self, setup: CommitteeSetup, events: Sequence[kit.Event]) -> kit.Metrics:
        return scoring.score_episode(setup, events)


FAMILY = Committee()
