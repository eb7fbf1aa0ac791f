"""Two chairs, each with part of the picture on a scale of its own, match reviewers to papers."""

from collections.abc import Sequence
from math import inf
from typing import Any

from delibtui import kit
from delibtui.families.matching import board, bots, rules
from delibtui.families.matching.dialop import Dialogue
from delibtui.families.matching.game import SEATS, Chair, Game, Knowledge
from delibtui.families.matching.generator import Sizes, figures, generate
from delibtui.families.matching.headings import HEADINGS
from delibtui.families.matching.rules import Setup
from delibtui.kit.offers import ACCEPT, PROPOSAL, TALK
from delibtui.kit.proposals import ACTION, PROPOSE, Settings


def _score_decision(game: Game, decision: Any) -> kit.Metrics:
    score = 0.0 if decision is None else game.score(rules.form(game).parse(decision))
    return {"score": score, "agreement": int(decision is not None), "optimal": int(score == 1)}


def _proposals(setup: Setup, events: Sequence[kit.Event]) -> list[kit.TurnMetrics]:
    scores = [(e, setup.game.score(e.data[PROPOSAL])) for e in events if e.kind == PROPOSAL]
    return [kit.TurnMetrics(e.turn, str(e.seat), {"proposal_score": score}) for e, score in scores]


def _swap_secrets(setup: Setup, seat: str, events: Sequence[kit.Event]) -> Game:
    game, own = setup.game, setup.game.chairs[SEATS.index(seat)]
    fits = [
        [fit if own.sees[r][p] else (fit + 37) % 100 for p, fit in enumerate(row)]
        for r, row in enumerate(game.fits)
    ]
    sees_all = Chair(scale=5.5, sees=[[1] * len(row) for row in fits])
    chairs = tuple(own if other == seat else sees_all for other in SEATS)
    return kit.edited(game, fits=fits, chairs=chairs)


def _forecast_move(turn: kit.Turn, longest: bool) -> kit.Move:
    action = TALK if longest else ACCEPT if turn.ask.data["theirs"] else PROPOSE
    return {ACTION: action, PROPOSAL: turn.view.brief.facts.best_matching()}


class ReviewerMatching(kit.Family[Game, Settings]):
    name = "matching"
    game_type = Game
    settings_type = Settings
    prompts = kit.Prompts.of(kit.proposals.TEMPLATES | rules.TEMPLATES)
    bots = bots.BOTS
    private_facts = rules.FACTS
    data = kit.Data(
        generate=generate,
        sizes_type=Sizes,
        import_games=Dialogue.import_games,
        imported_settings=Dialogue.imported_settings,
        import_logs=Dialogue.import_logs,
        published_datasets={"dialop": "optimization.jsonl, from github.com/jlin816/dialop"},
        figures=figures,
        score_decision=_score_decision,
    )
    display = kit.Display(
        headline=("score", "agreement", "optimal", "proposals"),
        headings=HEADINGS,
        describe=board.describe,
        board=board.draw_board,
        aids_type=board.Aids,
    )
    diagnostics = kit.Diagnostics(
        rates=("agreement", "optimal"),
        ranges={"score": (0, 1), "payoff_*": (0, 1), "proposals": (0, inf)},
        turn_metrics=_proposals,
        swap_secrets=_swap_secrets,
        forecast_move=_forecast_move,
    )

    def seats(self, setup: Setup) -> Sequence[str]:
        return SEATS

    def brief(self, setup: Setup, seat: str) -> kit.Brief[Knowledge]:
        return rules.brief(setup, seat)

    def play(self, setup: Setup, dice: kit.Dice) -> kit.Script:
        order = SEATS[::-1] if setup.game.opener else SEATS
        return kit.proposals.play(setup, order, rules.form(setup.game), rules.in_words)

    def score(self, setup: Setup, events: Sequence[kit.Event]) -> kit.Metrics:
        metrics = _score_decision(setup.game, events[-1].data["decision"])
        return metrics | {"proposals": sum(event.kind == PROPOSAL for event in events)}


FAMILY = ReviewerMatching()
