"""Each player, followed across seats and partners."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Any

from delibtui.engine.events import FORFEIT, INVALID, REFUSED, TRUNCATED, Metrics
from delibtui.engine.player_names import HUMAN, is_human
from delibtui.labels.judged import labelled_by
from delibtui.stats.arms import WHOLE_TABLE, MeasuredArm, labelled_warnings
from delibtui.stats.attendance import SURVEY
from delibtui.stats.conditions import by_condition, shared_condition
from delibtui.stats.people import people_in
from delibtui.stats.ranking import Lead, Ranking
from delibtui.store.database import Store
from delibtui.store.episodes import Episode
from delibtui.store.events import count_by_seat
from delibtui.store.model_names import Answerer

PAYOFF, AGREEMENT = "payoff", "agreement"
# What families call coming to a decision. The first that an episode has is used.
AGREEMENT_NAMES = (AGREEMENT, "agreed", "decided", "final_pass")
BAD_TURNS = {
    "invalid_replies": INVALID,
    "truncated_replies": TRUNCATED,
    "refused_replies": REFUSED,
    "forfeits": FORFEIT,
}
Counts = Mapping[tuple[str, str, str], int]


@dataclass
class Standing(MeasuredArm):
    """One player under one condition. Its episodes carry the metrics of its own seats."""

    player: str = ""
    people: int = 0  # how many it pools
    sat_in: list[MeasuredArm] = field(default_factory=list)
    # By episode, its metrics for each seat, where it had several and others may have had one.
    by_seat: dict[str, dict[str, Episode]] = field(default_factory=dict)
    leads: dict[str, Lead] = field(default_factory=dict)  # by player
    comparisons: int = 0  # in its table
    ranks: tuple[int, int] | None = None  # the best and the worst that the tests leave open

    @property
    def tied_with(self) -> list[str]:
        return [player for player, lead in self.leads.items() if not lead.is_significant]

    def sittings(self, episode: Episode) -> Iterator[tuple[Hashable, Episode]]:
        """A seat and its partners, so that nobody is credited with an easier one."""
        table = {s: HUMAN if is_human(p) else p for s, p in episode.contestants.items()}
        seats = self.seats_in(episode)
        if len(seats) == len(table):
            yield WHOLE_TABLE, episode
        alone = {seats[0]: episode} if len(seats) == 1 else self.by_seat.get(episode.id, {})
        for seat, seen in alone.items():
            yield (seat, *(player for other, player in table.items() if other != seat)), seen

    def seats_in(self, episode: Episode) -> list[str]:
        occupants = episode.contestants.items()
        return [s for s, p in occupants if p == self.player or (self.people and is_human(p))]

    def values(self, episode: Episode, metric: str) -> list[float]:
        """Once for each seat, or in cross-play it would meet itself less often than the others."""
        return [episode.metrics[metric]] * len(self.seats_in(episode))

    def repeat_of(self, episode: Episode) -> Hashable:
        """The lineups of one repeat are one draw of the game. Each person's play is their own."""
        has_people = any(map(is_human, episode.players.values()))
        return episode.id if has_people or episode.source else (episode.run, episode.repeat)

    @property
    def own_answerers(self) -> list[Answerer]:
        return [answerer for answerer in self.answerers if answerer.player == self.player]

    @cached_property
    def untold(self) -> set[str]:
        """Where it sat, for the table or for any one seat."""
        return {
            name.removesuffix(f"_{seat}")
            for arm in self.sat_in
            for seat in {seat for episode in arm.done for seat in episode.contestants}
            for name in arm.untold
        }

    def is_rate(self, metric: str) -> bool:
        return metric == AGREEMENT or super().is_rate(metric)

    @property
    def warnings(self) -> list[str]:
        return labelled_warnings(self.sat_in)

    def as_json(self) -> dict[str, Any]:
        arm = super().as_json()
        kept = ("dataset", "family", "condition", "n", "copies", "games", "errors", "unfinished")
        return {
            "player": self.player,
            **{key: arm[key] for key in (*kept, "warnings", "answered_by", "reply_modes")},
            **self.people_json(),
            **self.cases.as_json(),
            "people": self.people or None,
            "seats": Counter(seat for episode in self.done for seat in self.seats_in(episode)),
            "best_rank": self.ranks and self.ranks[0],
            "worst_rank": self.ranks and self.ranks[1],
            "tied_with": self.tied_with,
            "ahead_of": [
                p for p, lead in self.leads.items() if lead.is_significant and lead.gap > 0
            ],
            "games_needed": max((lead.games_needed or 0 for lead in self.leads.values()), default=0)
            or None,
            "labels": arm["labels"],
            **labelled_by(self.done),
            "metrics": arm["metrics"],
        }


def standings(store: Store, arms: Sequence[MeasuredArm]) -> list[list[Standing]]:
    """For each dataset and condition, over all the runs, its players in the order of `Ranking`."""
    marred = [e.id for a in arms for e in a.done if any(map(e.metrics.get, BAD_TURNS))]
    counts = count_by_seat(store, marred, list(BAD_TURNS.values()))
    return [_ranked(group, counts) for group in by_condition(arms)]


def _ranked(group: Sequence[MeasuredArm], counts: Counts) -> list[Standing]:
    first, condition = group[0], shared_condition(group)
    names = dict.fromkeys(p for a in group for e in a.episodes for p in e.contestants.values())
    people = [name for name in names if is_human(name)]
    rows = {
        name: Standing(
            "",
            first.dataset,
            first.family,
            {"": name},
            condition,
            copies=first.copies,
            sources=first.sources,
            fitted=first.fitted,
            register=first.register,
            player=name,
        )
        for name in (*names, *[HUMAN] * (len(people) > 1))
    }
    if len(people) > 1:
        named = {name for arm in group for e in arm.episodes for name in people_in(e)}
        rows[HUMAN].people = max(len(named), len(people))
    mixed = any(len(set(arm.players.values())) > 1 for arm in group)
    for arm in group:
        for episode in arm.episodes:
            seated = set(episode.contestants.values())
            for name in seated | ({HUMAN} & rows.keys() if seated & set(people) else set()):
                row = rows[name]
                seats = row.seats_in(episode)
                row.episodes.append(_from_seats(episode, seats, counts))
                if mixed and len(seats) > 1:
                    row.by_seat[episode.id] = {s: _from_seats(episode, [s], counts) for s in seats}
                if not row.sat_in or row.sat_in[-1] is not arm:
                    row.sat_in.append(arm)
    # One person is not tested against a pool that includes them.
    ranking = Ranking([*rows.values()], PAYOFF, lambda a, b: not (a.people and is_human(b.player)))
    for row in ranking.order:
        row.leads = {other.player: lead for other, lead in ranking.leads(row)}
        row.comparisons, row.ranks = ranking.comparisons, ranking.ranks(row)
    return ranking.order


def _from_seats(episode: Episode, seats: Sequence[str], counts: Counts) -> Episode:
    is_whole = episode.status == "done"
    return replace(episode, metrics=_own_metrics(episode, seats, counts) if is_whole else {})


def _own_metrics(episode: Episode, seats: Sequence[str], counts: Counts) -> Metrics:
    """`NAME_SEAT` becomes `NAME`, averaged over the player's seats. The rest are the table's."""
    metrics, table = episode.metrics, episode.contestants
    shared: Metrics = {}
    by_seat: dict[str, dict[str, float]] = {}
    for name, value in metrics.items():
        seat = max((s for s in table if name.endswith(f"_{s}")), key=len, default=None)
        if seat and not name.startswith(SURVEY):
            by_seat.setdefault(name.removesuffix(f"_{seat}"), {})[seat] = value
        else:
            shared[name] = value
    own = {
        name: fmean(mine)
        for name, values in by_seat.items()
        if (mine := [values[seat] for seat in seats if seat in values])
    }
    if len(table) > 1:
        payoffs = by_seat[PAYOFF]
        own["partner_payoff"] = fmean(payoffs[o] for seat in seats for o in table if o != seat)
    if agreed := next((name for name in AGREEMENT_NAMES if name in metrics), None):
        own[AGREEMENT] = metrics[agreed]
    elif "no_agreement" in metrics:
        own[AGREEMENT] = 1 - metrics["no_agreement"]
    for name, kind in BAD_TURNS.items():
        own[name] = fmean(counts.get((episode.id, seat, kind), 0) for seat in seats)
    return own | {name: shared[name] for name in shared if name not in own and name not in by_seat}
