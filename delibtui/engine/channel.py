"""The one layer that all words between seats pass through."""

from dataclasses import dataclass

from delibtui.engine.script import Passage, Tell

MESSAGE = "message"


@dataclass
class Channel:
    seats: tuple[str, ...]

    def send(self, sender: str, text: str, kind: str = MESSAGE) -> Passage:
        if text.strip():
            yield Tell(self.seats, kind, text, seat=sender)
