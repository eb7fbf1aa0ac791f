"""Rounds of typed choices and payoff formulas, written in one TOML file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import inf
from typing import Any

from delibtui import kit
from delibtui.families.stages import board, bots, ledger, shown, trials
from delibtui.families.stages.game import Game
from delibtui.families.stages.names import DEFAULTED
from delibtui.families.stages.rows import games_of_file
from delibtui.families.stages.rules import RESULT, Play, last_rounds, rules_text
from delibtui.families.stages.secrecy import swap_secrets
from delibtui.families.stages.settings import Settings, axes_of, chosen, seat_ids, settings_type
from delibtui.families.stages.state import Setup
from delibtui.families.stages.syntax import formula_tree, is_yes_or_no
from delibtui.families.stages.writing import file_of_games

MAX_HEADLINE = 4


def _references(setup: Setup) -> list[kit.Reference]:
    """People's figures say nothing of a game with other constants."""
    rules = setup.game.rules
    if chosen(rules, setup.settings) != axes_of(rules):
        return []
    return [kit.Reference(r.name, r.metric, r.value, r.source) for r in rules.references]


class Stages(kit.Family[Game, Settings]):
    name = "stages"
    game_type = Game
    settings_type = Settings
    prompts = kit.Prompts.of(
        {
            "rules": "$rules",
            "seat": "You are $seat. The seats are $seats.",
            # A list of one seat would give away that any peers in the file's texts are scripted.
            "only_seat": "You are $seat.",
        }
    )
    bots = bots.BUILT_IN
    data = kit.Data(
        games_of_file=games_of_file,
        file_of_games=file_of_games,
        figures=lambda game: {
            "seats": len(seat_ids(game.rules.seats)),
            "rounds": game.rules.rounds,
        },
        review=trials.review,
        shown=shown.to_seats,
        shown_briefly=shown.of_values,
        require_playable=trials.require_playable,
        require_bots=trials.require_bots,
    )
    display = kit.Display(
        describe=board.describe,
        board=board.draw_board,
        truth=board.truth,
        aids_type=board.Aids,
        references=_references,
    )
    diagnostics = kit.Diagnostics(
        turn_metrics=board.turn_metrics,
        move_values=ledger.move_values,
        swap_secrets=swap_secrets,
        forecast_move=trials.forecast_move,
    )

    def for_game(self, game: Game) -> "Stages":
        rules, key = game.rules, ("family", *game.headings.items())
        if key not in rules.memo:
            alike = rules.model_dump_json(include=_DECIDING) + repr(key)
            rules.memo[key] = _FITTED.get(alike) or _FITTED.setdefault(alike, _fitted(game))
        fitted: Stages = rules.memo[key]
        return fitted

    def bots_at(self, setup: Setup) -> Mapping[str, kit.Player]:
        return {**self.bots, **{name: bots.Scripted(setup, name) for name in setup.game.rules.bots}}

    def seats(self, setup: Setup) -> Sequence[str]:
        seats: Any = getattr(setup.settings, "seats", setup.game.rules.seats)
        return tuple(seat_ids(seats))

    def brief(self, setup: Setup, seat: str) -> kit.Brief[Mapping[str, Any]]:
        seats, count, fill = self.seats(setup), setup.settings.window, setup.prompts.fill
        return kit.Brief(
            fill("rules", rules=rules_text(setup, seat)),
            fill("seat" if seats[1:] else "only_seat", seat=seat, seats=", ".join(seats)),
            {"seats": list(seats)},
            setup.prompts,
            None if count is None else partial(last_rounds, count),
        )

    def play(self, setup: Setup, dice: kit.Dice) -> kit.Script:
        return Play(setup, dice).script()

    def score(self, setup: Setup, events: Sequence[kit.Event]) -> kit.Metrics:
        result = next(event for event in reversed(events) if event.kind == RESULT)
        if result.data["metrics"] is None:
            raise kit.NoScore(result.text)
        return dict(result.data["metrics"])


# Files that agree in these share one family, so that a dataset that is read twice equals itself.
_DECIDING = {
    "seats", "rounds", "range", "constants", "allowed", "metrics", "seat_metrics", "metric_ranges",
}  # fmt: skip
_FITTED: dict[str, Stages] = {}


def _fitted(game: Game) -> Stages:
    family, rules, of_seats = Stages(), game.rules, game.rules.seat_metrics
    measured = [*rules.metrics.items(), *of_seats.items()]
    amounts = {
        name: (-inf, inf)
        for name, source in measured
        if not (isinstance(source, str) and is_yes_or_no(formula_tree(source)))
    }
    # Every metric is listed, so that none is taken for another figure with a like name.
    ends = {name: (0.0, 1.0) for name, _ in measured} | amounts | rules.metric_ranges
    ranges = {name: ends[name] for name in rules.metrics} | {f"{n}_*": ends[n] for n in of_seats}
    ranges |= {DEFAULTED: (0, inf)} | ({"payoff_*": (0, 1)} if rules.range else {})
    family.settings_type = settings_type(rules)
    headline = tuple(dict.fromkeys(["score", *rules.metrics]))[:MAX_HEADLINE]
    headings = {name + "_*" * (name in of_seats): words for name, words in game.headings.items()}
    family.display = replace(family.display, headline=headline, headings=headings)
    rates = tuple(name for name in rules.metrics if name not in amounts)
    family.diagnostics = replace(family.diagnostics, rates=rates, ranges=ranges)
    return family


FAMILY = Stages()
