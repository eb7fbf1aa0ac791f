"""Which games are variants of one case, and so not independent of one another."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from delibtui.families import stored_family
from delibtui.store.database import Store, to_json
from delibtui.store.episodes import Episode

CASE, VARIANT = "case", "variant"
Sources = Mapping[str, str]  # from a variant's hash to that of the case that it was made from


def find_sources(store: Store, episodes: Iterable[Episode]) -> Sources:
    """A game's stored text says so, and it therefore holds in any run and after any merge."""
    games = {episode.game_hash: episode.family for episode in episodes}
    varied = {family for family in set(games.values()) if stored_family(family).data.vary}
    query = (
        "SELECT id, json_extract(text, '$.variant_of') FROM texts "
        "WHERE id IN (SELECT value FROM json_each(?))"
    )
    rows = store.rows(query, (to_json([game for game in games if games[game] in varied]),))
    return {game: source for game, source in rows if source}


@dataclass(frozen=True)
class Cases:
    """What some games are a sample of. One that is no variant is a case of its own."""

    of_game: Mapping[str, str]  # by hash
    has_variants: bool

    @staticmethod
    def among(episodes: Iterable[Episode], sources: Sources) -> "Cases":
        of_game = {e.game_hash: sources.get(e.game_hash, e.game_hash) for e in episodes}
        return Cases(of_game, len(of_game) > 1 and any(game in sources for game in of_game))

    def __len__(self) -> int:
        return len(set(self.of_game.values()))

    @property
    def unit(self) -> str | None:
        """As with one game's repeats, one case's variants are the sample, and speak for it."""
        return (CASE if len(self) > 1 else VARIANT) if self.has_variants else None

    def links(self, hashes: Iterable[str]) -> list[set[str]]:
        """For `linked`, what ties each of these games to others."""
        by_case = self.unit == CASE
        return [{self.of_game[game] if by_case else game} for game in hashes]

    def as_json(self) -> dict[str, str | int]:
        if not self.unit:
            return {}
        reach = "cases like these" if self.unit == CASE else "this case alone"
        return {"unit": self.unit, "cases": len(self), "generalises_to": reach}
