"""Whose episodes are whose. One person's games, or one group's, are not independent."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from delibtui.engine.player_names import HUMAN, is_human
from delibtui.stats.copies import linked
from delibtui.store.episodes import Episode


def people_in(episode: Episode) -> set[str]:
    """Pseudonyms, or the names of those at the keyboard. An imported log names nobody."""
    if episode.participants:
        return set(episode.participants.values())
    return set() if episode.source else set(filter(is_human, episode.players.values()))


def is_served(episode: Episode) -> bool:
    return bool(episode.participants) and not any(map(is_human, people_in(episode)))


def groups_of(episodes: Iterable[Episode]) -> list[list[Episode]]:
    """Those with people, so that any two with a person in common are together."""
    played = [episode for episode in episodes if people_in(episode)]
    return [[played[index] for index in group] for group in linked(list(map(people_in, played)))]


def samples_people(episodes: Sequence[Episode]) -> bool:
    """Whether they stand for other people. One person at the keyboard is a player like a model."""
    return any(map(is_served, episodes)) or len(groups_of(episodes)) > 1


def unit_of(episodes: Sequence[Episode]) -> str:
    """What one independent observation of people is called."""
    if any(len(people_in(episode)) > 1 for episode in episodes):
        return "group"
    return "participant" if any(map(is_served, episodes)) else "person"


def pool_people(episodes: Iterable[Episode]) -> list[Episode]:
    """With every person called `human`, so that they share arms. Their names become pseudonyms."""

    def unnamed(players: Mapping[str, str]) -> dict[str, str]:
        return {seat: HUMAN if is_human(name) else name for seat, name in players.items()}

    def pooled(e: Episode) -> Episode:
        names = e.participants or {s: p for s, p in e.players.items() if p in people_in(e)}
        return replace(
            e, players=unnamed(e.players), lineup=unnamed(e.lineup), participants=names or None
        )

    return list(map(pooled, episodes))
