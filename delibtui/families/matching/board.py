"""The game as an onlooker sees it, and as a person in a chair does."""

from collections.abc import Mapping, Sequence
from typing import Any

from delibtui import kit
from delibtui.families.matching.game import SEATS, Game, Knowledge, Matching
from delibtui.families.matching.rules import Setup, in_words
from delibtui.kit.offers import PROPOSAL, standing


def _priced(title: str, matching: Matching, columns: Mapping[str, Knowledge]) -> kit.Grid:
    def cells(pair: tuple[str, str]) -> list[str]:
        return [f"{s.figures[pair]:g}" if pair in s.figures else "?" for s in columns.values()]

    rows = [[": ".join(pair), *cells(pair)] for pair in matching.items()]
    return kit.Grid(title, ["", *columns], rows)


def draw_board(setup: Setup, events: Sequence[kit.Event]) -> list[kit.Panel]:
    game = setup.game
    columns = {"fit": game.truth, **dict(zip(SEATS, map(game.known_to, game.chairs), strict=True))}
    shown = {"The best matching": game.best}
    if last := standing(events):
        matching = last.data[PROPOSAL]
        shown = {f"{last.seat}'s proposal scores {game.score(matching):.3f}": matching} | shown
    return [_priced(title, matching, columns) for title, matching in shown.items()]


def describe(game: Game) -> str:
    lines = ["# True fits", *game.truth.lines()]
    for seat, chair in zip(SEATS, game.chairs, strict=True):
        seen = game.known_to(chair).lines()
        lines += [f"\n# {seat} sees, at a scale of {chair.scale:.2f}", *seen]
    return "\n".join([*lines, "\n# The best matching", in_words(game.best)])


class Aids(kit.Aids[Knowledge]):
    def board(self, draft: Mapping[str, Any]) -> list[kit.Panel]:
        known, last = self.view.brief.facts, standing(self.view.events)
        shown = {f"{last.seat} proposes": last.data[PROPOSAL]} if last else {}
        shown |= {"Your draft": draft[PROPOSAL]} if draft.get(PROPOSAL) else {}
        priced = (_priced(title, matching, {"fit": known}) for title, matching in shown.items())
        return [*priced, kit.Lines("Fits that you see", known.lines())]

    def standing(self, ask: kit.Ask) -> kit.Move:
        last = standing(self.view.events)
        return {PROPOSAL: last.data[PROPOSAL]} if last else {}

    def for_models(self) -> Sequence[str]:
        return ['Your "proposal" field is read only when your action is propose.']

    def hints(self) -> Mapping[str, str]:
        return dict(line.rsplit(": ", 1) for line in self.view.brief.facts.lines())
