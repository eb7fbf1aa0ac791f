"""Who made a move. A stand-in may have taken the seat, and a fork keeps its parent's moves."""

from functools import lru_cache, partial
from typing import NamedTuple

from delibtui.engine.player_names import is_human
from delibtui.store.database import Store
from delibtui.store.episodes import Episode, get_episode
from delibtui.store.move_times import MoveTime, read_move_times


class Mover(NamedTuple):
    episode: Episode | None  # in which it was made; None if that is not in this database
    player: str = ""
    participant: str | None = None
    time: MoveTime | None = None


class Movers:
    def __init__(self, store: Store) -> None:
        self._find = lru_cache(maxsize=64)(partial(get_episode, store))
        self._times = lru_cache(maxsize=64)(partial(read_move_times, store))

    def at(self, episode: Episode, turn: int, seat: str) -> Mover:
        maker: Episode | None = episode
        while maker and maker.parent and turn < maker.first_own_turn:
            maker = self._find(maker.parent)
        if maker is None:
            return Mover(None)
        player = maker.players.get(seat, "")
        time = self._times(maker.id).get((turn, seat)) if is_human(player) else None
        left = (maker.dropouts or {}).get(seat)
        # They may have moved in the very turn in which they left, and then that move has a time.
        if left and left["stand_in"] and turn >= left["turn"] + bool(time):
            return Mover(maker, left["stand_in"])
        return Mover(maker, player, (maker.participants or {}).get(seat), time)


def people_lines(episode: Episode) -> dict[str, str]:
    """By seat, its participant, and what became of one who left."""
    lines = {seat: f"{seat}: {name}" for seat, name in (episode.participants or {}).items()}
    for seat, left in (episode.dropouts or {}).items():
        if seat not in lines:  # as in a preview
            lines[seat] = f"{seat}: {left['stand_in']} stood in for a person"
        else:
            lines[seat] += f" left in turn {left['turn']}"
            lines[seat] += f", and {left['stand_in']} took over" if left["stand_in"] else ""
    return lines
