"""Finds a quotation in a formula whose braces look like blanks, and would be shown as they are."""

import ast
from collections.abc import Iterator

from delibtui.families.stages.formulas import Fault
from delibtui.families.stages.game import Game
from delibtui.families.stages.names import BUILT_IN, Place
from delibtui.families.stages.syntax import text_tree, uses
from delibtui.families.stages.values import Problem


def unfilled(game: Game, place: Place) -> Iterator[str]:
    """No part of a game's validation, since stored games that have such braces must open."""
    if not isinstance(place.source, str):
        return
    known = {*BUILT_IN, *game.rules.constants, *game.rules.kinds, *game.row}
    for words in _quotations(place.tree):
        try:
            names = {use.name for use in uses(text_tree(words))}
        except Problem:
            continue
        if names & known:
            problem = (
                "braces in a quotation are shown as they are. To fill them in, put f before it, "
                f"as in f{words!r:.200}. To keep them, also double them"
            )
            yield str(Fault(place.where, place.source, problem))


def _quotations(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and "{" in node.value:
        yield node.value
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.JoinedStr) and isinstance(child, ast.Constant)):
            yield from _quotations(child)
