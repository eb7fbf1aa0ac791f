"""Which arm the next group of participants joins, and which games it plays there."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random

from delibtui.engine.player_names import is_human
from delibtui.episodes.job import Job, episode_id
from delibtui.store.episodes import Episode


def human_seats(episode: Episode) -> tuple[str, ...]:
    return tuple(seat for seat, player in episode.players.items() if is_human(player))


class Schedule:
    def __init__(self, run: str, jobs: Sequence[Job], games_each: int) -> None:
        self.run, self._games_each = run, games_each
        self._seed = min(job.setup.settings.seed for job in jobs)
        by_arm: dict[str, dict[str, Job]] = {}
        for job in jobs:  # two numbers can hold one game, which nobody may meet twice
            by_arm.setdefault(job.arm, {}).setdefault(job.episode.game_hash, job)
        self.arms = {arm: sorted(games.values(), key=self._place) for arm, games in by_arm.items()}

    def _place(self, job: Job) -> float:
        """The same in every arm, so that their groups meet the same games."""
        return Random(repr((self._seed, "game", job.episode.game))).random()

    def next_arm(self, standing: Mapping[str, int]) -> str:
        """One with the fewest groups that have lost nobody. Each round has an order of its own."""
        fewest = min(standing.get(arm, 0) for arm in self.arms)
        order = sorted(self.arms)
        Random(repr((self._seed, "arms", fewest))).shuffle(order)
        return next(arm for arm in order if standing.get(arm, 0) == fewest)

    def games(self, arm: str, game_list: int, repeat: int) -> list[Job]:
        """That list, for the arm's group of that number. Everyone keeps their seat throughout."""
        jobs = self.arms[arm]
        start = game_list * self._games_each % len(jobs)
        seats = human_seats(jobs[start].episode)
        fitting = [j for j in jobs[start:] + jobs[:start] if human_seats(j.episode) == seats]
        return [self._numbered(job, repeat) for job in fitting[: self._games_each]]

    def _numbered(self, job: Job, repeat: int) -> Job:
        id = episode_id(self.run, job.arm, job.episode.game, repeat)
        return replace(job, episode=replace(job.episode, id=id, run=self.run, repeat=repeat))

    @property
    def jobs(self) -> list[Job]:
        """One for each game of each arm."""
        return [self._numbered(job, 0) for jobs in self.arms.values() for job in jobs]
