"""A person's game by lines on stdin and stdout."""

import json
import signal
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from delibtui.cli.output import say, warn
from delibtui.cli.progress import INTERRUPTED, stop_on_interrupt
from delibtui.engine.claims import CLAIMS, Claims
from delibtui.engine.escaping import for_terminal
from delibtui.engine.events import Event, Move
from delibtui.engine.panels import Plot
from delibtui.engine.player import Turn
from delibtui.engine.schema import Choice, Field, IllegalMove, Record, Several, Table
from delibtui.engine.script import Action, Ask
from delibtui.engine.speech import MESSAGE
from delibtui.episodes.driver import EpisodeFailed
from delibtui.episodes.open_games import code_option, resume_command
from delibtui.episodes.transcript import load_transcript
from delibtui.errors import EndpointError
from delibtui.files import ENCODING
from delibtui.models.exchange import Stopped
from delibtui.output.drawing import Block, draw, event_label, prose
from delibtui.output.ending import ending
from delibtui.output.truth import truth_of
from delibtui.people.live import KeyboardGame
from delibtui.people.moves import hints_within, make_move, needs
from delibtui.players.ticks import ALL, WORDS_BESIDE, Ticks, claims_field, in_words, who_reads
from delibtui.players.typed import as_line, format_hint, read_pairs, read_value
from delibtui.store.episodes import find_episode

CLEAR_SCREEN = "\x1b[2J\x1b[3J\x1b[H"  # and its scrollback
WIDTH = 1000  # a screen reader does its own wrapping
HELP = """\
Answer each question on one line. Separate several choices with semicolons or commas, by name or
by number, and write pairs as KEY=VALUE. A whole move as one line of JSON also works.
At any question:
/brief  your brief          /rules  the rules          /board  how things stand
/draft  as the message: tell all your facts, and add no words
/back  start this move again          /quit  leave, keeping the game"""
TELL_HELP = """
/tell  list your facts; at the question for a whisper, it is the whisper's
/tell all  tick those untold that fit; or give names, numbers, NAME=VALUE to bluff, JSON or none"""
WORKSHEET_HELP = """
/estimates  your figures; add pairs like totals.rice=3 to change them, or `heard` to fill them in
/tools  run the tools on your figures"""


class _Restart(Exception):
    """The move is begun again, or was given whole as JSON."""

    def __init__(self, move: Any = None) -> None:
        self.move = move


def write(text: str) -> None:
    print(for_terminal(text), flush=True)


def write_blocks(blocks: Iterable[Block]) -> None:
    for block in blocks:
        if not isinstance(block, Plot):
            write("\n".join(line.plain.rstrip() for line in draw(block, WIDTH)))


class LinePlayer:
    def __init__(self, live: KeyboardGame) -> None:
        self.live = live
        self._told: dict[tuple[str, int], Event] = {}
        self._briefed: list[str] = []  # the seats that have been at the keyboard
        self._turn: Turn
        self._entered: dict[str, Any] = {}
        self._ticks: dict[str, Ticks] = {}  # no question asks for these, so a pipe need not know

    @property
    def _help(self) -> str:
        return (
            HELP
            + TELL_HELP * self.live.person.has_claims
            + WORKSHEET_HELP * self.live.person.has_worksheet
        )

    def catch_up(self) -> None:
        for event in self.live.person.view.events:
            if (
                event.origin == "game"
                and (key := (self.live.person.id, id(event))) not in self._told
            ):
                self._told[key] = event
                label = event_label(event, list(self.live.episode.players))
                words = event.text.replace("\n", "\n  | ")
                write(f"Turn {event.turn}, {event.seat or 'game'} {label}: {words}".rstrip(": "))

    def sit_down(self) -> None:
        """With several people, each is shown nothing until the others have looked away."""
        episode, seat, brief = self.live.episode, self.live.person.id, self.live.person.view.brief
        if len(self.live.people) > 1 and self._briefed[-1:] != [seat]:
            write(f"\nPass the keyboard to {seat} ({episode.players[seat]}).")
            if sys.stdin.isatty():
                self.read("Press Enter when only they can see the screen.")
                print(CLEAR_SCREEN, end="")
        if seat not in self._briefed:
            write(f"Episode {episode.id}: {episode.dataset} game {episode.game}. You are {seat}.")
            write_blocks(prose(f"{brief.rules}\n\n{brief.text}"))
            write(self._help)
        self._briefed.append(seat)

    def __call__(self, turn: Turn) -> Move:
        self.sit_down()
        self.catch_up()
        write(f"\nTurn {turn.number}. {turn.ask.prompt}")
        self._turn = turn
        while True:
            try:
                try:
                    return self._ask_move(turn.ask)
                except _Restart as restart:
                    if restart.move is not None:
                        return turn.ask.parse(restart.move)
            except IllegalMove as error:
                write(f"That move is not allowed: {error}. It cost no turn; try again.")

    def _ask_move(self, ask: Ask) -> Move:
        self._entered = {}
        self._ticks = {n: Ticks(f) for n, f in ask.schema.fields.items() if isinstance(f, Claims)}
        action = self._choose(self.live.person.aids.actions(ask))
        fields = ask.schema.only(needs(ask, action)).fields
        names = [name for name in fields if name not in self._ticks]
        if names[1:]:
            write(f"Answer on one line each, in this order: {', '.join(names)}.")
        for name, following in zip_longest(names, names[1:]):
            self._entered[name] = self._ask_field(name, fields[name], following)
        claims = {name: ticks.claims for name, ticks in self._ticks.items()}
        return make_move(ask, action, self._entered | claims)

    def _choose(self, actions: Sequence[Action]) -> Action:
        if len(actions) == 1:
            return actions[0]
        by_word = {action.label.split(",")[0].lower(): action for action in actions}
        return by_word[self._ask_field("action", Choice(tuple(by_word), "action"))]

    def _ask_field(self, name: str, kind: Field, following: str | None = None) -> Any:
        hints = hints_within(name, self.live.person.aids.hints())
        for picker in _pickers(kind):
            for number, option in enumerate(picker.options, 1):
                hint = f" ({hints[option]})" if option in hints else ""
                write(f"  {picker.noun} {number}: {option}{hint}")
        for member, part in kind.fields.items() if isinstance(kind, Record) else ():
            own = hints_within(member, hints)
            options = part.options if isinstance(part, Choice) else ()
            notes = [own.get(member), *(f"{o} ({own[o]})" for o in options if o in own)]
            if any(notes):
                write(f"  {member}: {'; '.join(filter(None, notes))}")
        ticks = self._ticks.get(claims_field(name)) if name in WORDS_BESIDE.values() else None
        if ticks:
            readers = who_reads(self.live.person.listening_bots)
            write(f"{readers} /tell lists them; /tell all ticks them.")
        question = f"{name}{': ' + kind.help if kind.help else ''}{format_hint(kind)}"
        if name == MESSAGE and following:  # any line passes as a message, even the next answer
            question += f" (in words; {following} is asked next)"
        while True:
            line = self.read(f"{question}?")
            command, _, rest = line.partition(" ")
            if line == "/draft" and name == MESSAGE:
                line = self._draft()
            elif command == "/tell" and self._ticks:
                field = claims_field(name)
                self._tell(field if field in self._ticks else next(iter(self._ticks)), rest)
                continue
            elif line.startswith("/"):
                self._obey(line)
                continue
            elif line.startswith("{"):
                with suppress(ValueError, RecursionError):
                    raise _Restart(json.loads(line))
            try:
                value = kind.parse(read_value(kind, line))
                if ticks and ticks.facts:  # found now, so that the whole move need not be retyped
                    ticks.fit(self._turn, claims_field(name), self._entered | {name: value})
                    ticks.require_room()
                return value
            except IllegalMove as error:
                write(f"Not allowed: {error}")

    def _draft(self) -> str:
        """Returns the words, which there are only where the move has no claims."""
        if CLAIMS in self._ticks:
            self._tell(CLAIMS, ALL)
            return ""
        write(words := in_words(self._turn, self._entered) or self.live.person.aids.statement())
        return words

    def _tell(self, field: str, line: str) -> None:
        ticks = self._ticks[field]
        ticks.address(self._turn, field, self._entered)
        try:
            ticks.read(line)
        except IllegalMove as error:
            write(f"Not allowed: {error}")
            return
        for number, fact in enumerate(() if line.strip() else ticks.kind.facts, 1):
            worded = fact.wording and fact.truth is not None and fact.line(fact.truth)
            notes = filter(None, [fact.meaning, worded, ticks.history.get(fact.key)])
            truth = f"{fact.key} = {as_line(fact.type, fact.truth)}"
            write(f"  fact {number}: {truth}{''.join(f' ({note})' for note in notes)}")
        write(f"{ticks.summary}: {ticks.line}".removesuffix(": "))

    def read(self, question: str) -> str:
        write(question)
        # No call is ours to save while we wait for a line, so here Ctrl-C acts at once.
        patient = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            raw = b"" if self.live.stop.is_set() else sys.stdin.buffer.readline()
        finally:
            signal.signal(signal.SIGINT, patient)
        if not raw:
            raise Stopped
        if (line := raw.decode(ENCODING, "replace").strip()) == "/quit":
            raise Stopped
        return line

    def _obey(self, line: str) -> None:
        command, _, rest = line.partition(" ")
        aids = self.live.person.aids
        if command == "/back":
            raise _Restart
        if command in ("/brief", "/rules"):
            write_blocks(
                prose(aids.view.brief.text if command == "/brief" else aids.view.brief.rules)
            )
        elif command == "/board":
            write_blocks(aids.board({}))
        elif command in ("/estimates", "/tools") and (sheet := aids.worksheet()):
            try:
                heard = rest.strip() == "heard" and sheet.from_messages
                figures = heard or sheet.schema.parse(_amended(sheet.schema, sheet.current, rest))
            except IllegalMove as error:
                write(f"Not allowed: {error}")
                return
            for note in self.live.person.work_out(figures):
                write(f"{note.kind}: {note.text}")
        else:
            write(self._help)


def _pickers(kind: Field) -> list[Choice]:
    match kind:
        case Choice():
            return [kind]
        case Several():
            return _pickers(kind.item)
        case Table():
            return [kind.keys, *_pickers(kind.cell)]
    return []


def _amended(schema: Record, current: Move, line: str) -> Move:
    """Apply pairs such as `totals.rice=3`."""
    figures: Move = json.loads(json.dumps(current))
    for path, value in read_pairs(line):
        kind: Field = schema
        place = figures
        while isinstance(kind, Record):
            head, _, path = path.partition(".")
            head = Choice(tuple(kind.fields), "heading").parse(head)
            kind, place = kind.fields[head], place.setdefault(head, {})
        if isinstance(kind, Table):
            place[kind.keys.parse(path)] = value
    return figures


def play_by_lines(live: KeyboardGame) -> int:
    """Returns the exit status."""
    episode, person = live.episode, LinePlayer(live)
    live.notify = warn
    if len(live.people) == 1:
        person.sit_down()
    status = 0
    try:
        while True:
            try:
                with stop_on_interrupt(live.stop):
                    while not live.advance():
                        if turn := live.next_turn():
                            live.submit(turn, person(turn))
                break
            except (EpisodeFailed, EndpointError) as error:
                status = 1
                answer = person.read(f"{error}\nNothing is lost. Retry (yes or no)?")
                if answer.lower().startswith("n"):
                    raise Stopped from None
                status = 0
    except (Stopped, KeyboardInterrupt) as left:
        say(f"The game is kept. Continue it with: {resume_command(episode)} --plain")
        interrupted = isinstance(left, KeyboardInterrupt) or live.stop.is_set()
        return INTERRUPTED if interrupted else status
    finally:
        live.close()
    ended = load_transcript(live.store, find_episode(live.store, episode.id))
    person.catch_up()
    write("\nThe game is over. The truth:")
    write_blocks(truth_of(ended))
    show = f"delib show {episode.id}{code_option(episode)}"
    write_blocks(ending(ended, list(live.people), show))
    return 0
