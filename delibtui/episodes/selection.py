"""The players and seats that an export is narrowed to."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from delibtui.engine.player_names import HUMAN, is_human
from delibtui.engine.seats import seat_names, seats_called
from delibtui.episodes.transcript import Transcript, load_transcript
from delibtui.errors import unknown
from delibtui.store.calls import Call
from delibtui.store.database import Store
from delibtui.store.episodes import Episode


@dataclass(frozen=True)
class Selection:
    """Either may be empty, for all. A seat is named by its id or its role's name."""

    players: Collection[str] = ()
    seats: Collection[str] = ()

    def has_player(self, player: str) -> bool:
        """`human` stands for every person."""
        names = {player, HUMAN} if is_human(player) else {player}
        return not self.players or not names.isdisjoint(self.players)

    def seats_in(self, transcript: Transcript) -> list[str]:
        """A moderator is among them only if its seat is named."""
        episode = transcript.episode
        seats = self._named(transcript) if self.seats else episode.contestants
        return [seat for seat in seats if self.has_player(episode.players[seat])]

    def made(self, call: Call, transcript: Transcript) -> bool:
        seat = call.seat.partition("#")[0]  # a probe is its seat's
        return self.has_player(call.player) and (not self.seats or seat in self._named(transcript))

    def require_among(self, store: Store, episodes: Sequence[Episode]) -> None:
        """A slip of spelling must not pass for an empty result."""
        for name in self.players:
            seated = ((*e.players.values(), *e.movers.values(), *e.models) for e in episodes)
            known = dict.fromkeys(player for players in seated for player in players)
            if not any(map(Selection([name]).has_player, known)):
                raise unknown("player", name, known)
        missing = list(self.seats)
        names: dict[str, None] = {}
        for episode in episodes if missing else ():
            table = load_transcript(store, episode).seats()
            names |= dict.fromkeys(seat_names(table))
            if not (missing := [name for name in missing if not seats_called(name, table)]):
                return
        if missing:
            raise unknown("seat", missing[0], names)

    def _named(self, transcript: Transcript) -> list[str]:
        table = transcript.seats()
        return list(dict.fromkeys(s for name in self.seats for s in seats_called(name, table)))
