"""What a game's script yields and returns."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from delibtui.engine.claims import Fact
from delibtui.engine.events import Brief, Move, copied
from delibtui.engine.schema import Record


def _own_data(step: "Tell | Say") -> None:
    """So that a script may go on changing what it has told."""
    object.__setattr__(step, "data", copied(dict(step.data)) if step.data else {})


@dataclass(frozen=True)
class Tell:
    """Something happened, and only `audience` learns of it.

    Models and people read `text`, `data` is JSON for code, and `seat` is who caused it. It is not
    routed, so use it for actions, and `Say` for free text.

    A mover's Tell of kind `message` replaces that message's text and limits who can hear it. Its
    `data` goes with the message, but for the keys `to`, `facts` and `claims`.
    """

    audience: tuple[str, ...]
    kind: str
    text: str = ""
    data: Mapping[str, Any] = field(default_factory=dict)
    seat: str | None = None
    after_message: bool = False  # it waits until that seat's message has been delivered

    def __post_init__(self) -> None:
        _own_data(self)


@dataclass(frozen=True)
class Say:
    """More of a mover's words, which go wherever its message goes.

    Yield it straight after the move, with that mover as `seat`, for a request that had a `message`.
    It comes before the message, unless it has `after_message`.
    """

    seat: str
    kind: str
    text: str
    data: Mapping[str, Any] = field(default_factory=dict)
    after_message: bool = False

    def __post_init__(self) -> None:
        _own_data(self)


@dataclass(frozen=True)
class Action:
    """A button for a person: it fixes some fields of the move, blanks others, and sends it."""

    label: str
    key: str
    sets: Mapping[str, Any] = field(default_factory=dict)
    ignores: tuple[str, ...] = ()
    confirm: str = ""  # a question to put first, where a slip of the finger would cost the game


SEND = Action("Send", "ctrl+s")
ACCEPT_KEY = "ctrl+o"  # one that no text box uses, since accepting cannot be undone


@dataclass(frozen=True)
class Ask:
    """A request for one seat's move. Everything in it is shown to that seat.

    With a `message` field in the schema, the engine applies protocol, memory and routing to it, and
    adds the fields that they call for: `to`, `facts`, `question`, `notes`, `whisper` and
    `whisper_to`. A field of your own with such a name stays out of the message, and a setting that
    needs the name is refused. The words are delivered before the script's first step that is not a
    mover's `Tell` or `Say`. A blank message makes no event.
    """

    schema: Record
    prompt: str
    data: Mapping[str, Any] = field(default_factory=dict)
    check: Callable[[Move], None] | None = None  # raises IllegalMove for what a schema cannot say
    actions: tuple[Action, ...] = (SEND,)  # these two are what `Aids` gives by default
    caption: str = ""
    check_speech: Callable[[Move], None] | None = None  # the same, for the words alone
    # Who is in earshot. It is called before the move, and again when the message arrives.
    reach: Callable[[], Sequence[str]] | None = None
    facts: Callable[[], Sequence[Fact]] = tuple  # what the seat can state; the engine sets it

    def parse(self, move: Any) -> Move:
        parsed = self.schema.parse(move)
        for check in (self.check, self.check_speech):
            if check:
                check(parsed)
        return parsed


@dataclass(frozen=True)
class Given:
    """An input from outside the rules, such as a speaking order, which an imported log may supply.

    It is stored like a move, in an event that no seat sees. Yielding it gives back the value.
    """

    name: str
    default: Any = None


# The seconds that the last turn took: its answered calls' latencies, or a person's time to move.
TURN_SECONDS = Given("turn_seconds")


@dataclass(frozen=True)
class Consult:
    """A model call outside the game: a probe of one seat's player, or else a question to the judge.

    It takes no turn, and its event, of this `kind`, has no audience and holds `data` with the
    `answer`. Yielding it gives back the answer: None from a bot, a person or three bad replies.
    """

    kind: str
    brief: Brief[Any]
    ask: Ask
    seat: str | None = None
    data: Mapping[str, Any] = field(default_factory=dict)
    # A message's turn and seat. The judge's answer is then that message's label, under `kind`.
    labels: tuple[int, str] | None = None

    @property
    def wording(self) -> str:
        return "\n".join([self.kind, self.brief.text, self.ask.prompt])


class NoScore(Exception):
    """From a family's `score`: any figure for this episode would be a guess, for this reason."""


@dataclass(frozen=True)
class Outcome:
    """How the game ended. It becomes the last event, which every seat sees."""

    text: str
    data: Mapping[str, Any] = field(default_factory=dict)
    cuts_in: bool = False  # the last move's message is not delivered


# Yielding asks takes one turn, and gives back each seat's move, or None where it was forfeited.
Script = Generator[Tell | Say | Given | Consult | Mapping[str, Ask], Any, Outcome]
Passage = Generator[Tell | Say, Any, None]
