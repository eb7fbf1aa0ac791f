"""What is measured of an arm: its samples, means and spending."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Any

from delibtui.engine.claims import CLAIMS
from delibtui.engine.parts import Reference
from delibtui.engine.player_names import is_human
from delibtui.engine.rules import AnyFamily, diagnoses_of
from delibtui.engine.testimony import UNREAD_TALK
from delibtui.episodes.arms import Arm, arm_labels, arm_of, forfeit_warning, group_arms
from delibtui.episodes.transcript import UNLABELLED
from delibtui.families import stored_family
from delibtui.labels.judged import labelled_by
from delibtui.labels.label_sets import LabelSet
from delibtui.labels.metrics import claim_figures, sets_of
from delibtui.stats.attendance import Attendance, Register
from delibtui.stats.bounds import PARTICIPANT_PAYOFF, Bounds, declared_bounds
from delibtui.stats.copies import copy_keys, find_copies, linked
from delibtui.stats.estimates import LEVEL, Estimate, Samples, estimate
from delibtui.stats.grouping import grouped
from delibtui.stats.people import people_in, samples_people, unit_of
from delibtui.stats.variants import CASE, Cases, Sources, find_sources
from delibtui.store.answerers import answerers_in
from delibtui.store.database import Store
from delibtui.store.episodes import Episode, plays_of
from delibtui.store.ledger import Bill, added, other_bills
from delibtui.store.model_names import Answerer
from delibtui.store.setups import family_of, references_for

METRIC_PARTS = ("mean", "se", "low", "high", "n")
READ = f"{CLAIMS}."  # starts the name of a figure that rests on a reader's claims
WHOLE_TABLE = ()  # the place of an arm, or of a player that has every seat


@dataclass
class MeasuredArm(Arm):
    copies: Mapping[str, str] = field(default_factory=dict)  # as `find_copies` gives them
    sources: Sources = field(default_factory=dict)
    # By purpose and player, what was spent on its episodes outside the plays that count.
    other_bills: Mapping[tuple[str, str], Bill] = field(default_factory=dict)
    fitted: AnyFamily | None = None  # its family, with what its games add
    references: Sequence[Reference] = ()  # published figures that hold for all its games
    register: Register = field(default_factory=Register)
    attrition: str | None = None  # a warning, if it lost more groups than another arm of its study

    @property
    def rules(self) -> AnyFamily:
        return self.fitted or stored_family(self.family)

    @staticmethod
    def of(arm: Arm) -> "MeasuredArm":
        return MeasuredArm(**vars(arm))

    @cached_property
    def done(self) -> list[Episode]:
        return [episode for episode in self.episodes if episode.status == "done"]

    @cached_property
    def games(self) -> int:
        return len({episode.game_hash for episode in self.done})

    @cached_property
    def cases(self) -> Cases:
        """Where people are the sample, it does not matter how the games are related."""
        return Cases.among(self.done, {} if self.unit else self.sources)

    @cached_property
    def level_share(self) -> float:
        return level_share(self.episodes)

    @cached_property
    def unit(self) -> str | None:
        """What it is a sample of, if that is people and not games."""
        return unit_of(self.done) if samples_people(self.done) else None

    @cached_property
    def attendance(self) -> Attendance | None:
        return self.register.attendance(self.episodes)

    @cached_property
    def survey_ranges(self) -> dict[str, Bounds]:
        return self.register.ranges(self.episodes)

    @property
    def participant_metrics(self) -> list[str]:
        return [name for name in (PARTICIPANT_PAYOFF, *self.survey_ranges) if name in self.metrics]

    @cached_property
    def samples(self) -> list[list[list[Episode]]]:
        """The independent observations, each as the games that it stands for.

        A game's repeats are not independent, so it counts once. With only one game, as in forks,
        its repeats are the sample, and speak for that game alone. Where people are the sample,
        all the games of one group count once. So do all the variants of one case among several.
        """

        def draw(episode: Episode) -> Hashable:
            if self.unit and (people := people_in(episode)):
                return frozenset(people)
            return self.repeat_of(episode) if self.games == 1 else None

        def ties(episodes: Sequence[Episode]) -> set[str]:
            if self.unit and (people := people_in(episodes[0])):
                return people
            return {episodes[0].game_hash} if self.games > 1 else copy_keys(episodes, self.copies)

        found = list(grouped(self.done, lambda e: (e.game, e.game_hash, draw(e))).values())
        if self.cases.unit:
            keys = self.cases.links(episodes[0].game_hash for episodes in found)
        else:
            keys = list(map(ties, found))
        return [[found[index] for index in group] for group in linked(keys)]

    def repeat_of(self, episode: Episode) -> Hashable:
        return episode.id

    @cached_property
    def counted(self) -> list[Episode]:
        """Its finished episodes, less copies."""
        if self.games > 1:
            return self.done
        kept = (s if people_in(s[0][0]) else s[:1] for s in self.samples)
        return [episode for sample in kept for repeat in sample for episode in repeat]

    @property
    def n(self) -> int:
        return len(self.counted)

    @cached_property
    def places(self) -> dict[Hashable, dict[Hashable, list[Episode]]]:
        """By game, and then by where it sat."""
        found: dict[Hashable, dict[Hashable, list[Episode]]] = {}
        for episode in self.done:
            places = found.setdefault((episode.game, episode.game_hash), {})
            for place, seen in self.sittings(episode):
                places.setdefault(place, []).append(seen)
        return found

    def sittings(self, episode: Episode) -> Iterator[tuple[Hashable, Episode]]:
        yield WHOLE_TABLE, episode

    @cached_property
    def by_reply_mode(self) -> dict[str, list[Episode]]:
        return grouped((e for e in self.done if e.reply_modes), lambda e: "+".join(e.reply_modes))

    @cached_property
    def answerers(self) -> list[Answerer]:
        return list(dict.fromkeys(a for episode in self.done for a in answerers_in(episode)))

    @property
    def own_answerers(self) -> list[Answerer]:
        """Those that its figures are credited to."""
        return self.answerers

    @property
    def other_models(self) -> dict[str, list[str]]:
        """By player, the models that answered for it under another name than the one asked for."""
        found: dict[str, dict[str, None]] = {}
        for answerer in self.answerers:
            if answerer.name != answerer.asked:
                found.setdefault(answerer.player, {})[answerer.name] = None
        return {player: sorted(names) for player, names in found.items()}

    @property
    def is_people(self) -> bool:
        return all(map(is_human, self.players.values()))

    def count(self, status: str) -> int:
        return sum(episode.status == status for episode in self.episodes)

    @cached_property
    def diagnoses(self) -> Mapping[str, str]:
        return diagnoses_of(self.rules)

    @cached_property
    def label_sets(self) -> dict[str, LabelSet]:
        """By rubric."""
        return {s.key.rubric: s for episode in self.done for s in sets_of(episode)}

    @cached_property
    def is_read(self) -> bool:
        return any(labels.rubric.reads_claims for labels in self.label_sets.values())

    def _plain(self, metric: str) -> str:
        """A reader's figure is of the kind that it would be from the speakers' own claims."""
        if not (self.is_read and metric.startswith(READ)) or metric == READ + UNLABELLED:
            return metric
        name = metric.removeprefix(READ)
        whole = (name.removesuffix(f"_{seat}") for seat in self.episodes[0].players)
        return next((n for n in whole if n in self.diagnoses), name)

    def is_rate(self, metric: str) -> bool:
        metric = self._plain(metric)
        return metric in self.rules.diagnostics.rates or metric in self.diagnoses

    def bounds(self, metric: str) -> Bounds:
        if metric in self.survey_ranges:
            return self.survey_ranges[metric]
        metric = self._plain(metric)
        rubric, dot, _ = metric.partition(".")
        if dot and rubric in self.label_sets:
            return self.label_sets[rubric].bounds(metric)
        return declared_bounds(self.rules, metric)

    def values(self, episode: Episode, metric: str) -> list[float]:
        """What an episode adds to its game's mean."""
        return [episode.metrics[metric]]

    @cached_property
    def metrics(self) -> dict[str, Estimate]:
        counts = Counter(name for episode in self.counted for name in episode.metrics)
        return {n: self._estimate(n, count) for n, count in counts.items() if n not in self.untold}

    @cached_property
    def untold(self) -> set[str]:
        """Figures that unread words left open in some episodes. The rest are no fair sample."""
        found: set[str] = set()
        for lead, count in (("", UNREAD_TALK), (READ, READ + UNLABELLED)):
            names = {lead + name for name in claim_figures(self.family)}
            if names and (unread := [e for e in self.done if e.metrics.get(count)]):
                seats = {seat for episode in unread for seat in episode.contestants}
                own = {f"{name}_{seat}" for name in names for seat in seats}
                # A reader's diagnoses always have a figure for each seat.
                names |= {n for n in own if lead or any(n in e.metrics for e in self.done)}
                found |= {name for name in names if any(name not in e.metrics for e in unread)}
        return found

    def _estimate(self, metric: str, episodes: int) -> Estimate:
        means, weights = [], []
        for sample in self.samples:
            measured = ([e for e in game if metric in e.metrics] for game in sample)
            values = ([v for e in game for v in self.values(e, metric)] for game in measured)
            if games := [fmean(of_game) for of_game in values if of_game]:
                means.append(games[0] if len(games) == 1 else fmean(games))
                weights.append(len(games))
        is_weighed = max(weights) > 1 and self.cases.unit != CASE
        samples = Samples(means, weights if is_weighed else None)
        count = len(means) if self.games > 1 else 1
        if self.unit or self.cases.unit:
            count = len({e.game_hash for e in self.done if metric in e.metrics})
        return replace(
            estimate(samples, self.bounds(metric), self.is_rate(metric), LEVEL * self.level_share),
            n=episodes,
            games=count,
            missing=len(self.episodes) - len(self.done),
            mixes_reply_modes=len(self.by_reply_mode) > 1,
        )

    def under(self, reply_mode: str) -> "MeasuredArm":
        return replace(self, episodes=self.by_reply_mode[reply_mode])

    @property
    def efficiency(self) -> float | None:
        """Score for each thousand words, the seats' own and those that code wrote for them."""
        means = {name: value.mean for name, value in self.metrics.items()}
        words = means.get("comm_words", 0) + means.get("overhead_words", 0)
        return 1000 * means["score"] / words if words else None

    @property
    def warnings(self) -> list[str]:
        """Reasons to doubt that its means describe the players' skill."""
        turns = sum(episode.turns_taken or 0 for episode in self.done)
        found = [forfeit_warning(self.summed("forfeits"), turns), self.attrition]
        for rubric, judged in self.label_sets.items():
            if missing := self.summed(f"{rubric}.{UNLABELLED}"):
                cost = "which are in no mean"
                if judged.rubric.reads_claims:
                    cost = "so the figures that those could change are absent"
                found.append(
                    f"{judged.name} gave no usable {rubric} labels for {missing:.0f} of its "
                    f"{judged.rubric.unit}s, {cost}."
                )
        if errors := [episode.error for episode in self.episodes if episode.status == "error"]:
            found.append(
                f"{len(errors)} of its {len(self.episodes)} episodes failed, and are in no mean. "
                f"The first: {errors[0]}"
            )
        return [warning for warning in found if warning]

    def summed(self, metric: str) -> float:
        return sum(episode.metrics.get(metric, 0) for episode in self.done)

    @cached_property
    def bill(self) -> Bill:
        """Of all its episodes, failed ones too."""
        return added(episode.bill for episode in self.episodes)

    def as_json(self) -> dict[str, Any]:
        return {
            "run": self.run,
            "dataset": self.dataset,
            "family": self.family,
            "players": self.players,
            "condition": self.condition,
            "fork": self.branch or None,
            "n": self.n,
            "copies": len(self.done) - self.n,
            "games": self.games,
            "errors": self.count("error"),
            "unfinished": self.count("unfinished"),
            **self.people_json(),
            **self.cases.as_json(),
            "warnings": self.warnings,
            **({"level_share": self.level_share} if self.level_share < 1 else {}),
            "answered_by": self.other_models,
            "metrics": self._metrics_json(),
            "reply_modes": {
                mode: {"n": self.n} if len(self.by_reply_mode) == 1 else self.under(mode)._brief()
                for mode in self.by_reply_mode
            },
            "labels": [labels.as_json() for labels in self.label_sets.values()],
            **labelled_by(self.done),
            "efficiency": self.efficiency,
            **self.bill.as_json(),
            "other_spending": [
                {"purpose": purpose, "player": player, **bill.as_json()}
                for (purpose, player), bill in self.other_bills.items()
            ],
        }

    def people_json(self) -> dict[str, Any]:
        sample = {"unit": self.unit, "units": len(self.samples)} if self.unit else {}
        return sample | (asdict(self.attendance) if self.attendance else {})

    def _metrics_json(self) -> dict[str, Any]:
        return {
            name: {part: getattr(value, part) for part in METRIC_PARTS}
            for name, value in self.metrics.items()
        }

    def _brief(self) -> dict[str, Any]:
        return {"n": self.n, "metrics": self._metrics_json()}


def level_share(episodes: Iterable[Episode]) -> float:
    """Where they ended at different looks, the earliest's, which is the strictest."""
    return min((episode.level_share or 1 for episode in episodes), default=1)


def labelled_warnings(arms: Sequence[MeasuredArm]) -> list[str]:
    labelled = zip(arm_labels(arms, runs=True), arms, strict=True)
    return [f"{a.dataset} {label}: {warning}" for label, a in labelled for warning in a.warnings]


def measured_arms(store: Store, episodes: Iterable[Episode]) -> list[MeasuredArm]:
    """Arms whose figures will be shown, for which copies must be known."""
    arms = [MeasuredArm.of(arm) for arm in group_arms(episodes)]
    # Against people, a player's repeats of a game are a sample too.
    met = {episode.game_hash for arm in arms if arm.unit for episode in arm.done}
    repeated = (e for arm in arms for e in arm.done if arm.games == 1 or e.game_hash in met)
    copies, register = find_copies(store, repeated), Register.read(store, (a.run for a in arms))
    sources = find_sources(store, (episode for arm in arms for episode in arm.done))
    for arm in arms:
        arm.sources = sources
        arm.copies, arm.fitted = copies, family_of(store, arm.episodes[0])
        arm.references, arm.register = references_for(store, arm.done), register
    _add_other_bills(store, arms)
    for study in grouped(arms, lambda arm: (arm.run, arm.dataset)).values():
        _add_attrition(study)
    return arms


def _add_attrition(arms: Sequence[MeasuredArm]) -> None:
    served = [(arm, arm.attendance) for arm in arms if arm.attendance]
    labels = arm_labels([arm for arm, _ in served])
    for arm, own in served:
        label, (_, least) = min(
            zip(labels, served, strict=True), key=lambda a: a[1][1].broken_share
        )
        if own.loses_more_than(least):
            arm.attrition = (
                f"{own.broken_groups} of its {own.groups} {unit_of(arm.episodes)}s broke off, "
                f"against {least.broken_groups} of {least.groups} in {label}. Those who stayed may "
                "be other kinds of people in each, which would bias a comparison."
            )


def _add_other_bills(store: Store, arms: Sequence[MeasuredArm]) -> None:
    places = {episode.id: place for place, arm in enumerate(arms) for episode in arm.episodes}
    found: dict[int, dict[tuple[str, str], list[Bill]]] = {}
    for episode, purpose, player, bill in other_bills(store, list({arm.run for arm in arms})):
        if episode not in places and (play := _awaiting_replay(store, episode)):
            for place, arm in enumerate(arms):
                if arm_of(arm.episodes[0]) == arm_of(play):
                    places[episode] = place
        if episode in places and not bill.is_empty:
            found.setdefault(places[episode], {}).setdefault((purpose, player), []).append(bill)
    for place, bills in found.items():
        arms[place].other_bills = {key: added(bills[key]) for key in sorted(bills)}


def _awaiting_replay(store: Store, episode_id: str) -> Episode | None:
    """A play that -o set aside, if the new one has not begun."""
    plays = plays_of(store, episode_id)
    return plays[0] if all(play.status == "replaced" for play in plays) else None


def peoples_games(arms: Iterable[MeasuredArm]) -> dict[str, list[Episode]]:
    """What people alone played, by the game's hash."""
    played = (e for arm in arms if arm.is_people and not arm.branch for e in arm.done)
    return grouped(played, lambda episode: episode.game_hash)


def interests_conflict(episodes: Iterable[Episode]) -> bool:
    return any(
        episode.metrics.get(f"payoff_{seat}") != episode.metrics["score"]
        for episode in episodes
        for seat in episode.contestants
    )
