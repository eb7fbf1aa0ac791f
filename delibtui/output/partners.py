"""Where a seat had one player in every lineup, the comparison is among those in the other seats."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace

from delibtui.engine.player_names import is_human
from delibtui.stats.arms import WHOLE_TABLE, MeasuredArm
from delibtui.stats.by_player import PAYOFF, Standing, standings
from delibtui.stats.conditions import by_condition
from delibtui.stats.ranking import Ranking
from delibtui.store.database import Store
from delibtui.store.episodes import Episode

PARTNER = "(partner)"


@dataclass
class Varied(Standing):
    """A player in the seats that varied, though it may be the fixed partner as well."""

    partners: Mapping[str, str] = field(default_factory=dict)  # by seat
    met_others: bool = False  # whether different players ever shared the varied seats

    def seats_in(self, episode: Episode) -> list[str]:
        return [seat for seat in super().seats_in(episode) if seat not in self.partners]

    def sittings(self, episode: Episode) -> Iterator[tuple[Hashable, Episode]]:
        varied = len(episode.contestants) - len(self.partners)
        if len(self.seats_in(episode)) == varied:
            yield WHOLE_TABLE, episode
        if self.met_others:
            yield from super().sittings(episode)


def varied_standings(store: Store, arms: Sequence[MeasuredArm]) -> list[list[Standing]]:
    """As `standings`, less any fixed partner."""
    tables = []
    for group in by_condition(arms):
        partners = fixed_partners([episode for arm in group for episode in arm.episodes])
        tables += [_beside(store, group, partners)] if partners else standings(store, group)
    return tables


def fixed_partners(episodes: Sequence[Episode]) -> dict[str, str]:
    """None if nobody was varied, or if people played, since a study is about them."""
    lineups = {frozenset(episode.contestants.items()) for episode in episodes}
    fixed = frozenset.intersection(*lineups)
    if fixed in lineups or any(is_human(player) for lineup in lineups for _, player in lineup):
        return {}
    return dict(sorted(fixed))


def _beside(
    store: Store, group: Sequence[MeasuredArm], partners: Mapping[str, str]
) -> list[Standing]:
    def seated(episodes: Sequence[Episode], players: Mapping[str, str]) -> list[Episode]:
        return [replace(episode, players={**episode.players, **players}) for episode in episodes]

    # Under another name, what a partner earned is not credited to the same player's own seats.
    unnamed = dict.fromkeys(partners, PARTNER)
    apart = [replace(arm, episodes=seated(arm.episodes, unnamed)) for arm in group]
    real = dict(zip(map(id, apart), group, strict=True))
    varied = ({*e.contestants.values()} - {PARTNER} for arm in apart for e in arm.episodes)
    met_others = any(len(players) > 1 for players in varied)
    rows: list[Standing] = []
    for row in (row for table in standings(store, apart) for row in table):
        if row.player != PARTNER:
            own = {part.name: getattr(row, part.name) for part in fields(row)}
            own["episodes"] = seated(row.episodes, partners)
            own["sat_in"] = [real.get(id(arm), arm) for arm in row.sat_in]
            rows.append(Varied(**own, partners=partners, met_others=met_others))
    ranking = Ranking(rows, PAYOFF)
    for row in rows:
        row.leads = {other.player: lead for other, lead in ranking.leads(row)}
        row.comparisons, row.ranks = ranking.comparisons, ranking.ranks(row)
    return ranking.order
