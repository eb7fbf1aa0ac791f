"""Who plays well with whom, and what each player adds, allowing for seat and game."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean
from types import MappingProxyType
from typing import Any

from delibtui.episodes.arms import condition_labels
from delibtui.labels.judged import labelled_by
from delibtui.stats.arms import MeasuredArm, interests_conflict, level_share
from delibtui.stats.bounds import UNBOUNDED, Bounds
from delibtui.stats.by_player import PAYOFF
from delibtui.stats.conditions import by_condition
from delibtui.stats.copies import copy_keys, linked
from delibtui.stats.differences import reach_of_gaps
from delibtui.stats.estimates import LEVEL, Estimate, Samples, interval_of
from delibtui.stats.grouping import grouped
from delibtui.stats.people import people_in, samples_people
from delibtui.stats.variants import CASE, Cases, Sources
from delibtui.store.episodes import Episode
from delibtui.store.model_names import one_model_for_two

Pair = tuple[str, str]


@dataclass(frozen=True)
class CrossPlay:
    dataset: str
    label: str
    condition: Mapping[str, Any]
    seats: Sequence[str]
    players: Sequence[str]
    metric: str
    is_own: bool  # each seat has its own value of it, as `METRIC_SEAT`
    matrix: Mapping[Pair, Estimate]
    contributions: Mapping[str, Estimate | None]
    played: MeasuredArm  # all its episodes, as one arm
    joint: "CrossPlay | None" = None  # the same cells for the table's score, beside own payoff

    def as_json(self) -> dict[str, Any]:
        cells = [
            {"player": player, "partner": partner, **asdict(value)}
            | ({"score": asdict(self.joint.matrix[player, partner])} if self.joint else {})
            for (player, partner), value in self.matrix.items()
        ]
        return {
            "dataset": self.dataset,
            "condition": self.condition,
            "seats": list(self.seats),
            "metric": self.metric,
            **({"unit": self.played.unit} if self.played.unit else {}),
            **self.played.cases.as_json(),
            **labelled_by(self.played.done),
            "matrix": cells,
            "contributions": {p: c and asdict(c) for p, c in self.contributions.items()},
        } | ({"score_contributions": self.joint.as_json()["contributions"]} if self.joint else {})


def cross_play(arms: Sequence[MeasuredArm], metrics: Sequence[str] = ()) -> list[CrossPlay]:
    """One for each metric, dataset, condition and table at which players were mixed.

    The metric is by default each player's own payoff where interests conflict, and else the score.
    """
    groups = by_condition(arms)
    found = []
    for group, condition in zip(groups, condition_labels([g[0] for g in groups]), strict=True):
        tables = grouped((e for arm in group for e in arm.episodes), lambda e: tuple(e.contestants))
        for seats, episodes in tables.items():
            done = [episode for episode in episodes if episode.status == "done"]
            seated = {tuple(episode.contestants.values()) for episode in done}
            if len(seated) < 2 or all(len(set(lineup)) == 1 for lineup in seated):
                continue
            size = f" ({len(seats)} seats)" * (len(tables) > 1)
            label = (condition + size).strip()
            for metric in metrics or [PAYOFF if interests_conflict(done) else "score"]:
                table = _table(group[0], label, episodes, metric)
                if table and metric == PAYOFF:
                    table = replace(table, joint=_table(group[0], label, episodes, "score", True))
                found += [table] if table else []
    return found


def _table(
    arm: MeasuredArm, label: str, episodes: Sequence[Episode], metric: str, by_partner: bool = False
) -> CrossPlay | None:
    seats = list(episodes[0].contestants)
    is_own = any(f"{metric}_{seat}" in e.metrics for e in episodes for seat in seats)
    names = {seat: f"{metric}_{seat}" if is_own else metric for seat in seats}
    if not any(name in e.metrics for e in episodes for name in names.values()):
        return None
    cells: dict[Pair, list[Episode]] = {}
    seated: dict[Pair, list[Episode]] = {}

    def is_untold(played: Sequence[Episode]) -> bool:
        return bool(replace(arm, episodes=list(played)).untold & {*names.values()})

    for episode in episodes:
        for pair, own_seats in _places(episode, is_own or by_partner):
            seated.setdefault(pair, []).append(episode)
            own = [episode.metrics[n] for s in own_seats if (n := names[s]) in episode.metrics]
            metrics = {metric: fmean(own)} if own else {}
            cells.setdefault(pair, []).append(replace(episode, metrics=metrics))
    matrix = {
        pair: value
        for pair, played in sorted(cells.items())
        if not is_untold(seated[pair])
        and (value := replace(arm, episodes=played).metrics.get(metric))
    }
    players = sorted({player for episode in episodes for player in episode.contestants.values()})
    all_of_it = replace(arm, episodes=list(episodes))
    whole = [e for e in all_of_it.done if all(name in e.metrics for name in names.values())]
    bounds, fitted = all_of_it.bounds(metric), names if is_own else metric
    effects = contributions(whole, players, bounds, fitted, arm.copies, arm.sources)
    missing, mixes = len(episodes) - len(all_of_it.done), len(all_of_it.by_reply_mode) > 1
    effects = {
        p: e and replace(e, missing=missing, mixes_reply_modes=mixes) for p, e in effects.items()
    }
    if one_model_for_two(all_of_it.answerers) or is_untold(episodes):
        effects = dict.fromkeys(effects)
    return CrossPlay(
        arm.dataset,
        label,
        arm.condition,
        seats,
        players,
        metric,
        is_own,
        matrix,
        effects,
        all_of_it,
    )


def _places(episode: Episode, by_partner: bool) -> Iterator[tuple[Pair, list[str]]]:
    """The cells that an episode belongs to, each with the seats that its row's player took.

    With two seats, a shared metric goes by first and second. With more, a cell is the odd one out
    among all the rest.
    """
    table = episode.contestants
    (usual, count), *others = Counter(table.values()).most_common()
    if not others:
        yield (usual, usual), list(table)
    elif len(table) == 2:
        (first, a), (second, b) = table.items()
        yield (a, b), [first]
        if by_partner:
            yield (b, a), [second]
    elif count == len(table) - 1:
        yield (others[0][0], usual), [seat for seat in table if table[seat] != usual]


def contributions(
    episodes: Sequence[Episode],
    players: Sequence[str],
    bounds: Bounds = UNBOUNDED,
    metric: str | Mapping[str, str] = "score",
    copies: Mapping[str, str] = MappingProxyType({}),
    sources: Sources = MappingProxyType({}),
) -> dict[str, Estimate | None]:
    """Least squares on metric = game + the sum over seats of an effect for (seat, player).

    A contribution is a player's effect less the average player's in the same seat, over the seats
    it took. Where `metric` names one for each seat, each is fitted, and a seat's effect is read
    from its own. The interval is a jackknife over games, over cases where they have variants, or
    over groups where people share one name. None where the lineups cannot tell.
    """
    import numpy as np

    by_group = samples_people([episode for episode in episodes if episode.participants])
    one_game = not by_group and len({episode.game_hash for episode in episodes}) == 1
    terms = sorted({term for episode in episodes for term in episode.contestants.items()})
    name_of = [metric if isinstance(metric, str) else metric[seat] for seat, _ in terms]
    names = list(dict.fromkeys(name_of))
    blocks = grouped(episodes, lambda e: (e.game, e.game_hash, e.repeat if one_game else None))
    games = [block for block in blocks.values() if len({_lineup(e) for e in block}) > 1]

    def normal_equations(block: Sequence[Episode]) -> Any:
        rows: dict[frozenset[tuple[str, str]], list[list[float]]] = {}
        for e in block:
            rows.setdefault(_lineup(e), []).append([e.metrics[name] for name in names])
        if not rows:
            return 0
        x = np.array([[term in lineup for term in terms] for lineup in rows], float)
        x -= x.mean(axis=0)  # takes out the game's own difficulty
        return x.T @ np.hstack([x, [np.mean(values, axis=0) for values in rows.values()]])

    def owed_to(group: Sequence[tuple[int, Episode]]) -> Any:
        own = {episode.id for _, episode in group}
        return sum(
            wholes[game] - normal_equations([e for e in games[game] if e.id not in own])
            for game in {game for game, _ in group}
        )

    if not games:
        return dict.fromkeys(players)
    wholes = list(map(normal_equations, games))
    if by_group:
        played_in = [(game, e) for game, block in enumerate(games) for e in block]
        groups = linked([people_in(e) or {copies.get(e.id, e.id)} for _, e in played_in])
        sums = [owed_to([played_in[i] for i in group]) for group in groups]
    else:
        cases = Cases.among(episodes, sources)
        links = cases.links(game[0].game_hash for game in games)
        samples = linked([copy_keys(game, copies) for game in games] if one_game else links)
        sums = [
            np.sum([wholes[i] for i in sample], axis=0) / (len(sample) if cases.unit == CASE else 1)
            for sample in samples
        ]
    total, count = np.sum(wholes if by_group else sums, axis=0), len(sums)
    scores = [e.metrics[name] for e in episodes for name in names]
    # The fit to everything, then the fit without each sample in turn.
    all_grams, moments = np.split(np.stack([total, *(total - s for s in sums)]), [len(terms)], 2)
    inverses = np.linalg.pinv(all_grams, 1e-10, hermitian=True)
    fits = inverses @ moments
    read_from = np.array([[own == name for name in names] for own in name_of])

    found: dict[str, Estimate | None] = {}
    for player in players:
        contrast = np.array(_contrast(player, terms))[:, None] * read_from
        identified = np.abs(all_grams @ (inverses @ contrast) - contrast).max(axis=(1, 2)) < 1e-6
        values = (fits * contrast).sum(axis=(1, 2))
        played = [e for e in episodes if player in e.contestants.values()]
        n, own_games = len(played), len({episode.game_hash for episode in played})
        mean = round(float(values[0]), 12)
        if not contrast.any() or not identified[0]:
            found[player] = None
        elif count < 2 or not identified.all():
            found[player] = Estimate(mean, None, None, None, n, own_games)
        else:
            # What each sample says of it, in the jackknife's sense.
            each = Samples(
                np.round(mean + (count - 1) * (values[1:].mean() - values[1:]), 11).tolist()
            )
            ends = reach_of_gaps(each, scores, scores, bounds)
            low, high = interval_of(each, ends, LEVEL * level_share(episodes))
            found[player] = Estimate(mean, each.se, low, high, n, own_games)
    return found


def _lineup(episode: Episode) -> frozenset[tuple[str, str]]:
    return frozenset(episode.contestants.items())


def _contrast(player: str, terms: Sequence[tuple[str, str]]) -> list[float]:
    occupants: dict[str, set[str]] = {}
    for seat, occupant in terms:
        occupants.setdefault(seat, set()).add(occupant)
    contested = {seat: who for seat, who in occupants.items() if len(who) > 1}
    # The same yardstick in every seat, so that one who took only some seats is not flattered.
    everywhere = set.intersection(*contested.values()) if contested else set()
    taken = [seat for seat, who in contested.items() if player in who]
    weights = []
    for seat, occupant in terms:
        yardstick = everywhere if len(everywhere) > 1 else occupants[seat]
        weight = (occupant == player) - (occupant in yardstick) / len(yardstick)
        weights.append(weight / len(taken) if seat in taken else 0.0)
    return weights
