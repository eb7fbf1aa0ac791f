"""Which repeats of one game are copies of one another, and so one sample between them."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from delibtui.engine.player_names import is_human
from delibtui.models.payload import parse_reply
from delibtui.models.replies import read_completion
from delibtui.store.calls import read_calls
from delibtui.store.database import Store, text_id
from delibtui.store.episodes import Episode
from delibtui.store.events import read_events

# A sampling model can give a short sentence or a steady choice alike every time, but hardly more.
MOST_BYTES_ALIKE_BY_CHANCE = 60
MOST_CHANGES_ALIKE_BY_CHANCE = 2


def find_copies(store: Store, episodes: Iterable[Episode]) -> dict[str, str]:
    """From the id of each finished episode that has a copy, to a key that its copies share."""
    tables: dict[str, list[Episode]] = {}
    for e in episodes:
        if not any(map(is_human, e.players.values())):
            table = [e.game_hash, e.players, e.condition, e.parent]
            tables.setdefault(json.dumps(table, sort_keys=True), []).append(e)
    return {
        episode.id: text_id(table + play)
        for table, repeats in tables.items()
        if len(repeats) > 1
        for episode, play in _copied(store, repeats)
    }


def copy_keys(episodes: Sequence[Episode], copies: Mapping[str, str]) -> set[str]:
    """What ties the episodes of one repeat to another's.

    A script that always plays alike is a true constant, and spoils nothing beside what varies. A
    model's copy is one draw, seen again.
    """
    constant = all(episode.id in copies for episode in episodes)
    return {copies[e.id] for e in episodes if e.id in copies and (constant or e.calls)}


def linked(keys: Sequence[set[str]]) -> list[list[int]]:
    """The indices, grouped so that any two with a key in common are together."""
    groups: dict[int, list[int]] = {}
    group_of: dict[str, int] = {}
    for index, own in enumerate(keys):
        first, *others = sorted({group_of[key] for key in own if key in group_of}) or [index]
        joining = [index, *(member for other in others for member in groups.pop(other))]
        groups.setdefault(first, []).extend(joining)
        group_of |= {key: first for member in joining for key in keys[member]}
    return list(groups.values())


def _copied(store: Store, repeats: Sequence[Episode]) -> list[tuple[Episode, str]]:
    if not any(episode.calls for episode in repeats):
        # Scripts that ever differ are drawing on the dice, so the rest are alike by chance.
        first = _events(store, repeats[0])
        alike = all(_events(store, episode) == first for episode in repeats[1:])
        return [(episode, "") for episode in repeats if alike]
    plays = []
    for episode in repeats:
        replies = _replies(store, episode)
        if not (_samples(episode) and _could_recur(replies)):
            plays.append((episode, text_id(repr((replies, _events(store, episode))))))
    counts = Counter(play for _, play in plays)
    return [(episode, play) for episode, play in plays if counts[play] > 1]


def _could_recur(replies: Sequence[tuple[Any, ...]]) -> bool:
    words = {word for _, text, thinking in replies for word in (*_said(text), thinking)}
    by_shape: dict[tuple[str, ...], list[str]] = {}
    for _, text, _ in replies:
        by_shape.setdefault(tuple(parse_reply(text)), []).append(text)
    changes = sum(a != b for texts in by_shape.values() for a, b in pairwise(texts))
    is_short = len("".join(words).encode()) <= MOST_BYTES_ALIKE_BY_CHANCE
    return is_short and changes <= MOST_CHANGES_ALIKE_BY_CHANCE


def _samples(episode: Episode) -> bool:
    """Whether any model at the table may have. With no temperature sent, it has its own default."""
    return any(
        episode.condition.get(f"temperature.{seat}", episode.models[player]["temperature"]) != 0
        for seat, player in episode.players.items()
        if player in episode.models
    )


def _events(store: Store, episode: Episode) -> list[tuple[Any, ...]]:
    """Those that a seat saw, as the rest include readings of the clock, and the score."""
    seen = (event for event in read_events(store, episode.id) if event.audience)
    return [*((e.turn, e.seat, e.kind, e.text, e.data) for e in seen), (episode.score,)]


def _replies(store: Store, episode: Episode) -> list[tuple[Any, ...]]:
    calls = (call for call, _ in read_calls(store, episode.id))
    answers = (
        (call[:4], read_completion(call.raw_reply))
        for call in calls
        if call.error is None and call.seat in episode.players
    )
    return sorted((place, reply.text, reply.reasoning) for place, reply in answers)


def _said(text: str) -> Iterator[str]:
    """The words of a reply, without the field names and numbers that the schema decides."""
    values: list[Any] = [parse_reply(text) or text]
    while values:
        value = values.pop()
        if isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
        elif isinstance(value, str):
            yield value
