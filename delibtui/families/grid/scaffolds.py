"""How a model takes a round."""

from delibtui.families.grid.rules import ACTING
from delibtui.families.grid.world import ACTION, describe_action
from delibtui.kit import Ask, Foreseeing, Mind, Move, Scaffold, direct, speak, speaking_forms


def paper(mind: Mind) -> Move:
    """Act, and then gate and write, knowing the action."""
    turn = mind.turn
    prompts = turn.view.brief.prompts
    move = mind.think("act", Ask(ACTING, f"{turn.ask.prompt}\n{prompts.fill('act')}"))
    turn.note(ACTION, describe_action(move), move)
    return move | speak(mind, f"{turn.ask.prompt}\n{prompts.fill('talk')}")


SCAFFOLDS: dict[str, Scaffold] = {
    "paper": Foreseeing(paper, lambda turn: [ACTING, *speaking_forms(turn)]),
    "direct": direct,
}
