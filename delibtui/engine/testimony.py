"""An episode's claims set against the truth. Figures that rest on meaning come from here alone."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from delibtui.engine.claims import CLAIMS, Fact, heard
from delibtui.engine.events import EDITED, MOVE, Event, Finding, Metrics
from delibtui.engine.prompts import quote
from delibtui.engine.setup import AnySetup
from delibtui.engine.speech import own_words, talk_in

FALSE_CLAIM, CORRECTED_CLAIM = "false_claim", "corrected_claim"
WITHHELD, IGNORED = "withheld", "ignored"
UNREAD_TALK = "unread_talk"  # a metric: 1 if a seat said words, which no code reads
INHERITED = "inherited"  # a step: another player spoke in this turn, and a fork then seated a bot
MAX_LISTED = 12
SHARED_DIAGNOSES = {
    FALSE_CLAIM: "A seat claimed what the truth rules out, and let it stand.",
    CORRECTED_CLAIM: "A seat claimed what the truth rules out, and later put it right.",
}


class Statement(NamedTuple):
    """A claim, beside the fact that it is about."""

    seat: str
    fact: Fact
    value: Any
    event: Event  # the message, with its turn and audience

    @property
    def is_true(self) -> bool | None:
        return self.fact.is_true(self.value)

    @property
    def words(self) -> str:
        return self.fact.line(self.value)


@dataclass(frozen=True)
class Testimony:
    """What was stated in an episode, as the speakers claimed it or as a reader found it."""

    statements: Sequence[Statement]  # in order
    unread: Collection[str] = ()  # the seats that may have said more than these, in words

    def heard_by(self, setup: AnySetup, seat: str) -> list[Statement]:
        """What others told it. A bot had only their own claims, whatever a reader finds."""
        sent = [s for s in self.statements if s.seat != seat and seat in s.event.audience]
        if seat not in setup.listening_bots:
            return sent
        return [s for s in sent if (s.fact.key, s.value) in (c[1:3] for c in heard([s.event]))]

    def may_tell(self, setup: AnySetup, seat: str) -> bool:
        """Whether unread words may have told it more."""
        return seat not in setup.listening_bots and bool(set(self.unread) - {seat})


@dataclass(frozen=True)
class Assessment:
    """What `Facts.assess` returns: all that depends on who stated what."""

    findings: Sequence[Finding] = ()
    metrics: Metrics = field(default_factory=dict)
    absent: Collection[str] = ()  # diagnoses that cannot be told, or that the settings rule out


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What a family's seats can state, and what follows from who stated what."""

    # A seat's facts for its next turn, after these events. Their keys must give nothing away.
    of: Callable[[AnySetup, str, Sequence[Event]], Sequence[Fact]]
    help: str = ""  # what the keys and values mean, for speakers and readers
    deaf_bots: tuple[str, ...] = ()  # those that do not listen, and so turn no claims on
    # Beside `false_claim` and `corrected_claim`, which every family with facts has.
    diagnoses: Mapping[str, str] = field(default_factory=dict)
    metrics: tuple[str, ...] = ()  # the other figures that `assess` gives
    assess: Callable[[AnySetup, Sequence[Event], Testimony], Assessment] = lambda *_: Assessment()

    @property
    def all_diagnoses(self) -> dict[str, str]:
        return {**SHARED_DIAGNOSES, **self.diagnoses}

    def at(self, setup: AnySetup, events: Sequence[Event], turn: int, seat: str) -> dict[str, Fact]:
        """By key, as they were when that turn began."""
        before = events[: bisect_left(events, turn, key=lambda event: event.turn)]
        return {fact.key: fact for fact in self.of(setup, seat, before)}

    def own_testimony(self, setup: AnySetup, events: Sequence[Event]) -> Testimony | None:
        """From the speakers' own claims. None if any spoke where it could make none."""
        could, talk = _could_claim(events), list(talk_in(events))
        if not could or any((event.turn, seat) not in could for seat, event in talk):
            return None
        statements = []
        for seat, event in talk:
            if claims := heard([event]):
                facts = self.at(setup, events, event.turn, seat)
                statements += [Statement(seat, facts[c.about], c.value, event) for c in claims]
        return Testimony(statements, {seat for _, seat in self.in_words(setup, events)})

    def in_words(self, setup: AnySetup, events: Sequence[Event]) -> set[tuple[int, str]]:
        """The turn and seat of all that was said in words.

        A bot that listens states its facts as claims, so its words do not count. They do in a turn
        that was played without claims or by another player, or whose words a fork wrote.
        """
        scripted = setup.listening_bots if setup.has_claims else ()
        own = _could_claim(events) - {(e.turn, e.seat) for e in events if e.kind == INHERITED}
        return {
            (turn, seat)
            for turn, seat in {(e.turn, seat) for seat, e in talk_in(events) if own_words(e)}
            if seat not in scripted
            or ((turn, seat) not in own and self.at(setup, events, turn, seat))
        }

    def known(self, setup: AnySetup, events: Sequence[Event]) -> Testimony:
        """For a board. With no testimony, all who spoke are unread."""
        return self.own_testimony(setup, events) or Testimony([], dict(talk_in(events)).keys())

    def assessed(self, setup: AnySetup, events: Sequence[Event], said: Testimony) -> Assessment:
        """With a metric of 0 or 1 for each diagnosis that can be told."""
        own = self.assess(setup, events, said)
        findings = sorted([*_false_claims(said), *own.findings], key=lambda finding: finding.turn)
        found = {finding.name for finding in findings}
        absent = set(own.absent)
        # Of a seat that spoke only in words, no claim was checked.
        if set(said.unread) - {statement.seat for statement in said.statements}:
            absent.add(FALSE_CLAIM)
        if FALSE_CLAIM in absent - found:
            absent.add(CORRECTED_CLAIM)
        known = (name for name in self.all_diagnoses if name in found or name not in absent)
        return Assessment(findings, {**own.metrics, **{name: int(name in found) for name in known}})


def _could_claim(events: Sequence[Event]) -> set[tuple[int, str | None]]:
    """The turn and seat of each move that had claims, and that is still its player's own."""
    moves = {(e.turn, e.seat) for e in events if e.kind == MOVE and CLAIMS in e.data}
    return moves - {(e.turn, e.seat) for e in events if e.kind == EDITED}


def _false_claims(said: Testimony) -> Iterator[Finding]:
    """A correction counts if it reached all who had the false claim, and the truth is the same."""
    false: dict[str, list[tuple[int, str, str]]] = {FALSE_CLAIM: [], CORRECTED_CLAIM: []}
    for place, claim in enumerate(said.statements):
        if claim.is_true is False:
            misled = set(claim.event.audience)
            for later in said.statements[place + 1 :]:
                if later.seat == claim.seat and _takes_back(later, claim) and later.is_true:
                    misled -= set(later.event.audience)
            truth = claim.fact.truth
            detail = f"claimed {quote(claim.words)}"
            detail += "" if truth is None else f", but {quote(claim.fact.line(truth))}"
            false[FALSE_CLAIM if misled else CORRECTED_CLAIM].append(
                (claim.event.turn, claim.seat, detail)
            )
    for name, details in false.items():
        yield from findings_by_turn(name, details)


def _takes_back(later: Statement, claim: Statement) -> bool:
    if claim.fact.taken_back:
        return claim.fact.taken_back(claim.value, later.fact.key, later.value)
    return (later.fact.key, later.fact.truth) == (claim.fact.key, claim.fact.truth)


def findings_by_turn(name: str, details: Iterable[tuple[int, str, str]]) -> list[Finding]:
    """One for each turn and seat, from each detail's turn, seat and words."""
    grouped: dict[tuple[int, str], dict[str, None]] = {}
    for turn, seat, words in details:
        grouped.setdefault((turn, seat), {})[words] = None
    found = []
    for (turn, seat), parts in grouped.items():
        listed = list(parts)
        if len(listed) > MAX_LISTED:
            listed[MAX_LISTED:] = [f"and {len(listed) - MAX_LISTED} more"]
        found.append(Finding(name, turn, seat, "; ".join(listed)))
    return found
