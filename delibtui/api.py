"""For notebooks and scripts: what the command line has, as functions and plain data."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from os import PathLike, fspath
from pathlib import Path
from typing import Any, cast, overload

from delibtui.datasets.loose import dataset_of
from delibtui.engine.family import Family
from delibtui.engine.rules import AnyFamily
from delibtui.episodes.transcript import load_transcript
from delibtui.errors import InputError, InputWarning, unknown
from delibtui.labels.annotating import Annotator, Work, find_judge
from delibtui.labels.label_sets import find_rubric, label_sets
from delibtui.labels.metrics import Labels
from delibtui.models.config import find_config
from delibtui.output.csv_rows import episode_record
from delibtui.output.export import episode_json
from delibtui.output.summaries import Summary
from delibtui.output.tables import as_markdown
from delibtui.players.roster import Roster
from delibtui.stats.attendance import result_episodes
from delibtui.stopping import follow_rule
from delibtui.store.database import Store, database_path
from delibtui.store.episodes import Episode, refreshed
from delibtui.sweep.request import runners_of, study_of
from delibtui.sweep.spec import RunOptions, Sweep

File = str | PathLike[str] | None
Playable = str | PathLike[str] | AnyFamily  # a dataset, a game's or a study's file, or a family
PlayerOrName = str | Callable[[Any], Any]  # a player's name, or a function from a turn to a move


class Results(Sequence[dict[str, Any]]):
    """The episodes that the runs had when loaded, each as `delib export` prints it."""

    def __init__(
        self, runs: Sequence[str], db: File = None, judges: Sequence[str] = (), reveal: bool = False
    ) -> None:
        self.db, self._judges = database_path(None if db is None else Path(db)).resolve(), judges
        with Store(self.db, create=False) as store:
            self._episodes = result_episodes(store, runs)
            self._labels = Labels(store, self._episodes, judges)
        self._reveal = reveal
        self.runs = list(runs or dict.fromkeys(episode.run for episode in self._episodes))

    def __len__(self) -> int:
        return len(self._episodes)

    @overload
    def __getitem__(self, index: int) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, index: slice) -> list[dict[str, Any]]: ...
    def __getitem__(self, index: int | slice) -> dict[str, Any] | list[dict[str, Any]]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        with Store(self.db, create=False) as store:
            return self._exported(store, self._episodes[index])

    def __iter__(self) -> Iterator[dict[str, Any]]:
        with Store(self.db, create=False) as store:
            for episode in self._episodes:
                yield self._exported(store, episode)

    def _exported(self, store: Store, episode: Episode) -> dict[str, Any]:
        labelled = self._labels.added_to(refreshed(store, episode))
        return episode_json(load_transcript(store, labelled, reveal=self._reveal))

    def records(self) -> list[dict[str, Any]]:
        """One flat row an episode, ready for `pandas.DataFrame`."""
        labelled = map(self._labels.added_to, self._episodes)
        return [episode_record(episode, reveal=self._reveal) for episode in labelled]

    def stats(
        self, against: str | None = None, *, by: str = "arm", pool_people: bool = False
    ) -> list[dict[str, Any]]:
        """What `delib stats --format json` prints."""
        if by not in ("arm", "player"):
            raise unknown("grouping", by, ("arm", "player"))
        with self._summary(against=against, by_player=by == "player", pooled=pool_people) as found:
            return found.as_json()

    def cross_play(self, *metrics: str, pool_people: bool = False) -> list[dict[str, Any]]:
        with self._summary(metrics=metrics, pooled=pool_people) as summary:
            return [table.as_json() for table in summary.cross_play()]

    @contextmanager
    def _summary(self, **options: Any) -> Iterator[Summary]:
        with Store(self.db, create=False) as store:
            yield Summary(store, self._episodes, judges=self._judges, **options)

    def report(
        self,
        path: str | PathLike[str],
        against: str | None = None,
        *,
        paper: bool = False,
        metric: str | Sequence[str] = (),
        pool_people: bool = False,
        config: File = None,
    ) -> None:
        """Write what `delib report` does: an HTML file, or with `paper` a folder for a paper."""
        if not paper:
            from delibtui.output.report.page import render_report

            if metric:
                raise InputError(
                    "metric= goes with paper=True, since the HTML report has them all."
                )
            with self._summary(against=against, pooled=pool_people) as summary:
                Path(path).write_text(render_report(summary, reveal=self._reveal), encoding="utf-8")
            return
        from delibtui.output.paper.folder import write_paper

        with Store(self.db, create=False) as store:
            written = write_paper(
                store,
                self._episodes,
                Path(path),
                find_config(None if config is None else Path(config)).config,
                against=against,
                metrics=_listed(metric),
                pooled=pool_people,
                judges=self._judges,
                reveal=self._reveal,
            )
        for warning in written.warnings:
            _warn(warning)

    def annotate(
        self,
        rubric: str | PathLike[str],
        judge: str,
        *,
        start: int | None = None,
        end: int | None = None,
        retry_failed: bool = False,
        workers: int | None = None,
        budget_usd: float | None = None,
        budget_tokens: int | None = None,
        keep_going: bool = False,
        config: File = None,
        **sampling: Any,
    ) -> "Results":
        """Do what `delib annotate` does, and give these runs again with that judge's labels."""
        options = RunOptions(
            workers=workers,
            budget_usd=budget_usd,
            budget_tokens=budget_tokens,
            keep_going=keep_going,
        )
        roster = Roster.load(None if config is None else Path(config))
        with Store(self.db, create=False) as store:
            asked = find_judge(roster, find_rubric(store, fspath(rubric)), judge, sampling)
            work = Work(store, asked, self.runs, start, end, retry_failed)
            with Annotator(work, roster, _warn, options) as annotator:
                annotator.run()
            names = [s.name for s in label_sets(store, self.runs) if s.key == asked.key]
        if annotator.stopped_by:
            raise annotator.stopped_by
        if annotator.given_up:
            _warn(f"{annotator.given_up} Nothing more was asked; keep_going=True goes on.")
        if left := annotator.progress.total - annotator.progress.done:
            _warn(f"{left} episodes were not labelled. The same call resumes them.")
        return Results(self.runs, self.db, names, self._reveal)

    def agreement(self, rubric: str | PathLike[str], labels: File = None) -> list[dict[str, Any]]:
        """What `delib agreement --format json` prints."""
        from delibtui.output.agreement_tables import compare_raters

        files = [] if labels is None else [Path(labels)]
        with Store(self.db, create=False) as store:
            found = compare_raters(store, self.runs, fspath(rubric), files, lambda news: None)
        return [pair.as_json() for pair in found]

    def _repr_markdown_(self) -> str:
        with self._summary() as summary:
            return "\n\n".join(map(as_markdown, summary.tables()))

    def __repr__(self) -> str:
        return f"<Results: {len(self)} episodes of {', '.join(self.runs)}>"


def load(
    *runs: str, db: File = None, judge: str | Sequence[str] = (), reveal: bool = False
) -> Results:
    """These runs, or all of them. `judge` says whose labels to use, where a rubric has several.

    A game that a person is still playing is `withheld` to what they have seen, unless `reveal`.
    """
    return Results(runs, db, _listed(judge), reveal)


def run(
    datasets: Playable | Sequence[Playable] = (),
    players: PlayerOrName | Sequence[PlayerOrName] = (),
    *,
    name: str | None = None,
    seats: Mapping[str, PlayerOrName] | None = None,
    settings: Mapping[str, Any] | None = None,
    cross_play: bool = False,
    start: int | None = None,
    end: int | None = None,
    repeats: int | None = None,
    shard: tuple[int, int] | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    per_model: int | None = None,
    budget_usd: float | None = None,
    budget_tokens: int | None = None,
    keep_going: bool = False,
    against: str | None = None,
    metric: str | None = None,
    stop_early: bool = False,
    db: File = None,
    config: File = None,
    code: str | Sequence[str] = (),
    games: Sequence[Any] | None = None,
    trust: bool = False,
    **more_settings: Any,
) -> Results:
    """Play a sweep or a study file, or resume it.

    Settings are keywords or `settings`, and a list is an axis. `games` are for a family object.
    `trust` lets a study run its code, read the files and use the keys that it names.
    Bad input raises InputError, and an endpoint that stops the run raises EndpointError. Episodes
    that fail, or that a budget leaves, give a warning and stay out of the means.
    """
    axes = {key: _listed(value) for key, value in {**(settings or {}), **more_settings}.items()}
    given = _listed(datasets)
    if games is not None and sum(isinstance(item, Family) for item in given) != 1:
        raise InputError("games= goes with one family object, as in delibtui.run(FAMILY, ...).")
    sweep = Sweep(
        datasets=[dataset_of(d, games, end) if isinstance(d, Family) else d for d in given],
        players=_listed(players),
        seats=cast(Mapping[str, str], seats or {}),
        settings=axes,
        cross_play=cross_play,
        name=name,
        start=start,
        end=end,
        repeats=repeats,
        shard=shard,
    )
    options = RunOptions(
        overwrite=overwrite,
        workers=workers,
        per_model=per_model,
        budget_usd=budget_usd,
        budget_tokens=budget_tokens,
        keep_going=keep_going,
        against=against,
        metric=metric,
        stop_early=stop_early,
    )
    database, config_file = (None if path is None else Path(path) for path in (db, config))
    consent = (lambda acts: True) if trust is True else None
    study = study_of(sweep, options, consent, database, config_file, [*map(Path, _listed(code))])
    with runners_of(study, _warn) as runners:
        for runner in runners:
            follow_rule(runner)
        for runner in runners:
            if halted_by := runner.run():
                raise halted_by
            for cause in runner.clients.first_replies.given_up.values():
                _warn(f"{cause} No more of its episodes were started; keep_going=True plays on.")
            if left := runner.progress.total - runner.progress.done:
                _warn(f"{left} episodes failed or were not reached. The same call resumes them.")
    return load(*(runner.plan.run for runner in runners), db=study.db)


def _listed(given: Any) -> list[Any]:
    is_many = isinstance(given, Sequence | Set | Iterator) and not isinstance(given, str)
    items = given if is_many else [given]
    return [fspath(item) if isinstance(item, PathLike) else item for item in items]


def _warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)
