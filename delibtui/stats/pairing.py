"""What two arms played in common. Every comparison rests on that and nothing else."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from delibtui.stats.arms import WHOLE_TABLE, MeasuredArm
from delibtui.stats.bounds import Bounds
from delibtui.stats.clustered import Clusters, Slot
from delibtui.stats.copies import copy_keys, linked
from delibtui.stats.differences import Evidence, Pairs
from delibtui.stats.grouping import grouped
from delibtui.stats.people import people_in, unit_of
from delibtui.stats.variants import CASE, Cases
from delibtui.store.episodes import Episode
from delibtui.store.model_names import one_model_for_two

Sides = tuple[Sequence[Episode], Sequence[Episode]]
Game = list[Sides]  # one for each place at its table that both arms took


@dataclass(frozen=True)
class Shared:
    samples: list[list[Game]]  # each independent of the others, with the games that it stands for
    by_repeat: bool
    unit: str | None = None  # where people are the sample, and not games
    level_share: float = 1
    cases: Cases | None = None  # of both arms, where some games are variants

    @property
    def by_case(self) -> bool:
        return self.cases is not None and self.cases.unit == CASE

    def episodes(self) -> tuple[set[str], set[str]]:
        places = [sides for sample in self.samples for game in sample for sides in game]
        return {e.id for a, _ in places for e in a}, {e.id for _, b in places for e in b}

    def evidence(self, metric: str, bounds: Bounds) -> Evidence:
        means, weights, values = [], [], []
        for sample in self.samples:
            games = []
            for game in sample:
                if places := list(_values(game, metric)):
                    games.append(_means([(_mean(a), _mean(b)) for a, b in places]))
                    values += [value for a, b in places for value in (*a, *b)]
            if games:
                means.append(_means(games))
                weights.append(1 if self.by_case else len(games))
        return Pairs(
            tuple(a for a, _ in means),
            tuple(b for _, b in means),
            tuple(weights) if len(set(weights)) > 1 else None,
            bounds,
            round(len(values) / 2 / sum(weights)) if values and set(values) <= {0, 1} else 0,
            self.level_share,
        )


@dataclass(frozen=True, kw_only=True)
class SharedByGroups(Shared):
    """Its samples are games, but what is independent is a group's play of them."""

    group_of: Mapping[str, int]  # by episode
    both_people: bool
    constant: tuple[bool, bool]

    def evidence(self, metric: str, bounds: Bounds) -> Evidence:
        values: dict[Slot, list[float]] = {}
        games = set()
        places = (sides for sample in self.samples for game in sample for sides in game)
        for cell, sides in enumerate(places):
            measured = [[e for e in side if metric in e.metrics] for side in sides]
            for side, episodes in enumerate(measured if all(measured) else ()):
                for e in episodes:
                    games.add(e.game_hash)
                    slot = Slot(self.group_of[e.id], cell, side)
                    values.setdefault(slot, []).append(e.metrics[metric])
        means = tuple(map(_mean, values.values()))
        return Clusters(tuple(values), means, len(games), bounds, self.both_people, self.constant)


def shared_by(arm: MeasuredArm, other: MeasuredArm) -> Shared:
    """A game pairs only with the very same game. If there is just one, its repeats are paired.

    People are not paired: all who played a game are set against all who played it in the other arm.
    """
    by_repeat = arm.games == other.games == 1
    # Runs stop at this, but two runs, or one from an earlier release, can still hold it.
    if one_model_for_two([*arm.own_answerers, *other.own_answerers]):
        return Shared([], by_repeat)
    ours, theirs = arm.places, other.places
    games: dict[Hashable, Game] = {}
    for key in (key for key in ours if key in theirs):
        same = [place for place in ours[key] if place in theirs[key]]
        # Two tables of one player each are compared only for want of a swap in one seat.
        for place in [place for place in same if place != WHOLE_TABLE] or same:
            games.setdefault(key, []).append((ours[key][place], theirs[key][place]))
    if (arm.unit or other.unit) and (shared := _by_groups(list(games.values()), arm, other)):
        return shared
    if by_repeat:
        whole, games = games, {}
        for key, game in whole.items():
            for repeat, sides in (pair for a, b in game for pair in _by_repeat(a, b)):
                games.setdefault((key, repeat), []).append(sides)
    found = list(games.values())
    cases = Cases.among([*arm.done, *other.done], arm.sources or other.sources)
    if by_repeat:
        played = ([e for sides in game for side in sides for e in side] for game in found)
        links = [copy_keys(episodes, arm.copies) for episodes in played]
    else:
        links = cases.links(game[0][0][0].game_hash for game in found)
    samples = [[found[index] for index in group] for group in linked(links)]
    share = min(arm.level_share, other.level_share)
    return Shared(samples, by_repeat, None, share, cases if cases.unit and not by_repeat else None)


def _by_groups(games: Sequence[Game], arm: MeasuredArm, other: MeasuredArm) -> Shared | None:
    """None if the people that either is a sample of played none of these games."""
    ours, theirs = ([e for game in games for sides in game for e in sides[i]] for i in (0, 1))
    sampled = [a.unit and any(map(people_in, side)) for a, side in ((arm, ours), (other, theirs))]
    if games and not any(sampled):
        return None
    episodes, copies = [*ours, *theirs], arm.copies
    groups = linked([people_in(e) or {copies.get(e.id, e.id)} for e in episodes])

    def is_constant(side: Sequence[Episode]) -> bool:
        return all(e.id in copies and not e.calls for e in side)

    return SharedByGroups(
        [[game] for game in games],
        by_repeat=False,
        unit=unit_of([*arm.done, *other.done]),
        group_of={episodes[i].id: number for number, group in enumerate(groups) for i in group},
        both_people=all(sampled),
        constant=(is_constant(ours), is_constant(theirs)),
    )


def _by_repeat(ours: Sequence[Episode], theirs: Sequence[Episode]) -> list[tuple[Hashable, Sides]]:
    a, b = (grouped(side, lambda episode: episode.repeat) for side in (ours, theirs))
    return [(repeat, (a[repeat], b[repeat])) for repeat in a if repeat in b]


def _values(game: Game, metric: str) -> Iterator[tuple[list[float], list[float]]]:
    for ours, theirs in game:
        a = [e.metrics[metric] for e in ours if metric in e.metrics]
        b = [e.metrics[metric] for e in theirs if metric in e.metrics]
        if a and b:
            yield a, b


def _mean(values: Sequence[float]) -> float:
    return values[0] if len(values) == 1 else fmean(values)


def _means(pairs: Sequence[tuple[float, float]]) -> tuple[float, float]:
    return pairs[0] if len(pairs) == 1 else (fmean(a for a, _ in pairs), fmean(b for _, b in pairs))
