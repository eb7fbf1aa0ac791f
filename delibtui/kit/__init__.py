"""The public names for the author of a family, a bot or a scaffold.

docs/reference/kit.md explains the main ones, and the other classes and functions have docstrings.
These constants and types cannot have one.

Fields of a move:

- `CLAIMS` holds its claims. `SEPARATOR` stands between two, and counts towards the message's limit.
- `TO` names a listener under gated routing, and `NOBODY` is its value for no one.
- `LISTENERS` has, in the move that a script gets, the seats that the words are for.
- `QUESTION` is where the structured protocol asks, and `SPEECH` lists all the fields that are talk.

Kinds of event:

- `MOVE` and `FORFEIT` are written by the engine for the mover alone, and `OUTCOME` for every seat.
- `WHISPER` is a private message, and `REASONING` a model's private reasoning.
- `EXPLANATION` is for a `Say` that counts as talk, as a message does.
- `BOARD`, `NOTICE` and `STATE` are for words that code writes, which count as `overhead_words`.
- `STEP` stands for every kind of private step, in a `Keep`.

Types:

- `Metrics` is a dict of numbers, and `Move` a dict of a schema's fields.
- `Passage` is a piece of a script that only tells, for `yield from`.
- `Panel` is a `Lines`, a `Grid` or a `Plot`, and `Cell` is a string or a `Span`.
- `Protocol`, `Memory` and `Routing` are the types of those settings.
- `VotingRule` and `Ties` are the types of an election's `rule` and `ties`.
- `Ballot` has the options that a voter names, its favourite first. An empty one abstains.
- `Name` is a string for prompts: 1 to 200 characters on one line.

Others:

- `FALSE_CLAIM` is the engine's diagnosis. `WITHHELD` and `IGNORED` are names for a family's own.
- `SHARED_COUNTS` names the metrics that the engine adds to every episode.
- `TURN_SECONDS`, when yielded, stores and gives back the time that the last turn took.
- `LAST_ASK`, in an ask's `data`, says that this form is not asked again. It saves a cache write.
- `ACCEPT_KEY` is Ctrl-O, the key of an `Action` that accepts.
- `MAX_LISTED_PROBLEMS` is how many problems an error lists before it counts the rest.
"""

from delibtui.engine.claims import CLAIMS, SEPARATOR, Claim, Fact, heard
from delibtui.engine.dice import Dice
from delibtui.engine.events import (
    FORFEIT,
    MOVE,
    OUTCOME,
    REASONING,
    SHARED_COUNTS,
    Brief,
    Event,
    Finding,
    Metrics,
    Move,
    View,
)
from delibtui.engine.family import Family
from delibtui.engine.foresight import LAST_ASK, Foreseeing, speaking_forms
from delibtui.engine.history import STEP, Keep, window
from delibtui.engine.logs import Annotation, ImportedLog, SkippedLog, Variant
from delibtui.engine.model import (
    Name,
    Strict,
    edited,
    fold,
    refuse_repeated_keys,
    require_distinct,
    require_known,
)
from delibtui.engine.panels import (
    Aids,
    Cell,
    Grid,
    Lines,
    Note,
    Panel,
    Plot,
    Series,
    Span,
    Worksheet,
    gauge,
    seat_tone,
)
from delibtui.engine.parts import Data, Diagnostics, Display, Reference, TurnMetrics
from delibtui.engine.player import Mind, Player, Scaffold, Turn, direct
from delibtui.engine.prompts import Prompts, number, quote
from delibtui.engine.schema import (
    Choice,
    Field,
    Flag,
    IllegalMove,
    Number,
    Record,
    Several,
    Table,
    Text,
)
from delibtui.engine.script import (
    ACCEPT_KEY,
    TURN_SECONDS,
    Action,
    Ask,
    Consult,
    Given,
    NoScore,
    Outcome,
    Passage,
    Say,
    Script,
    Tell,
)
from delibtui.engine.seats import Seat, for_seat, require_seats
from delibtui.engine.settings import Earlier, Memory, Protocol, Routing, Settings, preset_field
from delibtui.engine.setup import Setup
from delibtui.engine.speech import (
    BOARD,
    EXPLANATION,
    LISTENERS,
    MESSAGE,
    NOBODY,
    NOTICE,
    QUESTION,
    SPEECH,
    STATE,
    TO,
    WHISPER,
    listeners,
    own_words,
    say,
    speak,
    spoken,
    talk_in,
    words_of,
)
from delibtui.engine.stating import state, untold
from delibtui.engine.testimony import (
    FALSE_CLAIM,
    IGNORED,
    WITHHELD,
    Assessment,
    Facts,
    Statement,
    Testimony,
    findings_by_turn,
)
from delibtui.errors import (
    MAX_LISTED_PROBLEMS,
    InputError,
    InputWarning,
    explain,
    some,
    suggest,
    unknown,
)
from delibtui.files import reading_json
from delibtui.kit import importing, proposals
from delibtui.kit.acts import Act
from delibtui.kit.assignment import best_assignment
from delibtui.kit.ballots import Ballot, Election, Tally, Ties, VotingRule
from delibtui.kit.corpus import CorpusRecord
from delibtui.kit.defaults import with_default
from delibtui.kit.importing import warn
from delibtui.kit.offers import StandingOffer, in_turn, last_of
from delibtui.kit.pareto import pareto_optimal
from delibtui.kit.telling import tell_next

__all__ = [
    "ACCEPT_KEY", "BOARD", "CLAIMS", "EXPLANATION", "FALSE_CLAIM", "FORFEIT", "IGNORED", "LAST_ASK",
    "LISTENERS", "MAX_LISTED_PROBLEMS", "MESSAGE", "MOVE", "NOBODY", "NOTICE", "OUTCOME",
    "QUESTION", "REASONING", "SEPARATOR", "SHARED_COUNTS", "SPEECH", "STATE", "STEP", "TO",
    "TURN_SECONDS", "WHISPER", "WITHHELD", "Act", "Action", "Aids", "Annotation", "Ask",
    "Assessment", "Ballot", "Brief", "Cell", "Choice", "Claim", "Consult", "CorpusRecord", "Data",
    "Diagnostics", "Dice", "Display", "Earlier", "Election", "Event", "Fact", "Facts", "Family",
    "Field", "Finding", "Flag", "Foreseeing", "Given", "Grid", "IllegalMove", "ImportedLog",
    "InputError", "InputWarning", "Keep", "Lines", "Memory", "Metrics", "Mind", "Move", "Name",
    "NoScore", "Note", "Number", "Outcome", "Panel", "Passage", "Player", "Plot", "Prompts",
    "Protocol", "Record", "Reference", "Routing", "Say", "Scaffold", "Script", "Seat", "Series",
    "Settings", "Setup", "Several", "SkippedLog", "Span", "StandingOffer", "Statement", "Strict",
    "Table", "Tally", "Tell", "Testimony", "Text", "Ties", "Turn", "TurnMetrics", "Variant", "View",
    "VotingRule", "Worksheet", "best_assignment", "direct", "edited", "explain", "findings_by_turn",
    "fold", "for_seat", "gauge", "heard", "importing", "in_turn", "last_of", "listeners", "number",
    "own_words", "pareto_optimal", "preset_field", "proposals", "quote", "reading_json",
    "refuse_repeated_keys", "require_distinct", "require_known", "require_seats", "say",
    "seat_tone", "some", "speak", "speaking_forms", "spoken", "state", "suggest", "talk_in",
    "tell_next", "unknown", "untold", "warn", "window", "with_default", "words_of",
]  # fmt: skip
