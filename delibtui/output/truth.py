"""What a person is shown, once a game is over, of all that was hidden."""

from delibtui.engine.rules import family_events
from delibtui.episodes.transcript import Transcript
from delibtui.output.drawing import Block, prose


def truth_of(ended: Transcript) -> list[Block]:
    display, setup = ended.family.display, ended.setup
    panels = display.truth(setup, family_events(setup, ended.events))
    return [*panels] or prose(display.describe(setup.game))
