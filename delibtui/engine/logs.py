"""Another tool's record of an episode, as a family's importer hands it over."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from delibtui.engine.events import Move
from delibtui.engine.panels import Note


@dataclass(frozen=True, kw_only=True)
class Annotation:
    """What a rater said of an episode afterwards. It is kept beside it, and no seat sees it."""

    rubric: str
    rater: str
    answers: Mapping[str, Any]  # by question
    turn: int | None = None  # with `seat`, the message that it is about; None for the episode
    seat: str | None = None
    credit: str = ""  # whose work it is, if it came with public data
    version: str = ""  # names the rubric's wording and the model behind the rater, where stored
    citations: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by label
    error: str | None = None  # why a judge gave no answers
    attempts: int = 0  # its replies so far


class Variant(NamedTuple):
    """The dataset's game as a log changed it. Its episodes never pool or pair with the game's."""

    name: str  # follows the dataset's, as in base-without-p6
    game: Any


@dataclass(frozen=True)
class ImportedLog:
    """Another tool's moves and inputs, which are played through the rules to become an episode."""

    source: str  # a name that tells it from the other logs, such as its relative path
    game: int
    settings: Mapping[str, Any]
    players: Mapping[str, str]  # seat to model name, where the log says
    inputs: Mapping[str, Any]  # by the names of the script's `Given` steps
    moves: Sequence[tuple[Move | None, Sequence[Note]]]  # in order, each with its private steps
    by_people: bool = False  # every seat's player is then `human`
    identity: str = ""  # the other tool's own id for it, which keeps apart logs that read the same
    # The metrics that the log states. The replay must then finish, and give the same.
    recorded: Mapping[str, float] = field(default_factory=dict)
    annotations: Sequence[Annotation] = ()
    doubts: Sequence[str] = ()  # what its scores assume, which the user is warned of
    variant: Variant | None = None


@dataclass(frozen=True)
class SkippedLog:
    """A record that cannot become an episode."""

    source: str
    reason: str
