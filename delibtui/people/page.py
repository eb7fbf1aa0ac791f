"""All that one participant may be shown at one moment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from delibtui.engine.player import Turn
from delibtui.people.seat import PersonSeat
from delibtui.store.participants import Ending, PageName

PlayerKind = Literal["person", "model", "program"]
# A game is played to its end, or is cut short by a dropout or by a fault that is nobody's.
GameEnd = Literal["finished", "dropout", "fault"]
Delay = Literal["slow", "failing"]


@dataclass(frozen=True)
class Game:
    person: PersonSeat
    number: int  # among this participant's, from 1
    kinds: Mapping[str, PlayerKind] = field(default_factory=dict)  # empty where it is kept secret
    turn: Turn | None = None  # while they must move
    awaited: Sequence[str] = ()  # whose move it is, if this seat may know
    others_left_s: float | None = None  # the longest that it can be until those have moved
    delay: Delay | None = None
    left: Sequence[str] = ()  # the seats whose people have gone
    has_stand_in: bool = False
    # The rest is for the result.
    end: GameEnd | None = None
    payoff: float | None = None
    bonus: float | None = None
    is_last: bool = False
    games_lost: int = 0  # those that were to follow
    bonus_for_lost: float = 0


@dataclass(frozen=True)
class Page:
    name: PageName
    step: str = ""  # a form sends it back, and is ignored unless it is still the participant's
    version: str = ""  # changes whenever more than a clock does
    participant: str = ""  # the pseudonym, once there is one
    outside_id: str = ""  # at the consent and the exit
    left_s: float | None = None  # until this participant's limit
    is_paused: bool = False  # that clock stands still
    is_preview: bool = False
    quiz_tries: int = 0  # those that failed
    waiting: int = 0  # in the lobby, this participant among them
    needed: int = 0
    game: Game | None = None
    ending: Ending | None = None
    bonus: float | None = None  # in all; None in a study that pays none
