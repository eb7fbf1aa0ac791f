"""What the list of runs shows for one query, fetched off the UI thread and laid out as rows."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from statistics import fmean

from delibtui.episodes.arms import Arm, arm_labels, branch_label, players_label, with_seat_settings
from delibtui.episodes.open_games import IS_OPEN, games_in_play
from delibtui.output.numbers import compact, figure
from delibtui.output.tables import INCOMPLETE
from delibtui.stats.estimates import Samples
from delibtui.store import browsing
from delibtui.store.browsing import ArmKey, ArmSummary, Hit
from delibtui.store.database import Store
from delibtui.store.episodes import Episode
from delibtui.store.waits import Retry, read_retries
from delibtui.tui.trouble import retry_mark

PAGE_SIZE = 60
SNIPPET_CHARS = 90
STATUS_MARKS = {
    "done": "✓ done",
    "error": "✗ error",
    "unfinished": "… open",
    "dropout": "✗ dropout",
}
ARM_COLUMNS = ("score", "done", "errors", "run", "dataset", "arm")
EPISODE_COLUMNS = (
    "episode",
    "score",
    "status",
    "dataset",
    "game",
    "players",
    "tokens",
    "words found",
)

Row = tuple[str, ...]


@dataclass(frozen=True)
class Query:
    text: str = ""
    run: str | None = None
    arm: ArmKey | None = None
    order: str = "newest"
    reverse: bool = False
    limit: int = PAGE_SIZE
    arm_order: str | None = None
    reveal: bool = False


@dataclass(frozen=True)
class Listing:
    arm_keys: Sequence[ArmKey | None]
    arm_rows: Sequence[Row]
    episodes: Sequence[Episode]
    episode_rows: Sequence[Row]
    total: int  # of the chosen arm, of which `episodes` is the first part
    matches: Mapping[str, Hit]
    unsearched: int  # the games that people are still playing
    retries: Mapping[str, Retry]
    database_is_empty: bool
    served: str | None  # the chosen run if it has participants, or with none chosen the latest such


def fetch(store: Store, query: Query) -> Listing:
    chosen = browsing.parse_filter(query.text)
    if query.run:
        chosen.add("run = ?", query.run)
    unsearched = []
    if (chosen.words or chosen.labels) and not query.reveal:  # a hit would quote their secrets
        unsearched = list(games_in_play(store))
        elsewhere = "game_text NOT IN (SELECT value FROM json_each(?))"
        chosen.add(f"({elsewhere} OR {IS_OPEN})", json.dumps(unsearched))
    matches = browsing.search(store, chosen, query.reveal)
    arms = browsing.summarise_arms(store, chosen)
    listed = list(zip(arms, _arm_rows(arms), strict=True))
    if query.arm_order == "score":
        listed.sort(key=lambda pair: -_samples(pair[0]).mean if pair[0].scores else inf)
    elif query.arm_order:
        column = ARM_COLUMNS.index(query.arm_order)
        numeric = query.arm_order in ("done", "errors")
        listed.sort(key=lambda pair: -int(pair[1][column]) if numeric else pair[1][column])
    arm = query.arm if any(summary.key == query.arm for summary in arms) else None
    episodes = browsing.page(store, chosen.within(arm), query.order, query.reverse, query.limit)
    done, errors = (sum(a.counts.get(status, 0) for a in arms) for status in ("done", "error"))
    retries = read_retries(store, [e.id for e in episodes if e.status == "unfinished"])
    return Listing(
        arm_keys=[None, *(summary.key for summary, _ in listed)],
        arm_rows=[("", str(done), str(errors), "(all)", "", ""), *(row for _, row in listed)],
        episodes=episodes,
        episode_rows=[
            _episode_row(e, matches.get(e.id), chosen.words, retries.get(e.id)) for e in episodes
        ],
        total=sum(sum(a.counts.values()) for a in arms if arm in (None, a.key)),
        matches=matches,
        unsearched=len(unsearched),
        retries=retries,
        database_is_empty=not store.rows("SELECT 1 FROM episodes LIMIT 1"),
        served=browsing.latest_served(store, arm[0] if arm else query.run),
    )


def _samples(summary: ArmSummary) -> Samples:
    """A game counts once, however often it was repeated. A group counts for each of its games."""
    weights = [len(own) if isinstance(key, str) else 1 for key, own in summary.scores.items()]
    return Samples(list(map(fmean, summary.scores.values())), weights if max(weights) > 1 else None)


def _arm_rows(summaries: Sequence[ArmSummary]) -> list[Row]:
    arms = []
    for summary in summaries:
        run, dataset, lineup, condition, parent, turn, say = summary.key
        fork = {"turn": turn, "say": say and json.loads(say)} if parent else None
        players, settings = json.loads(lineup), json.loads(condition)
        arms.append(
            Arm(run, dataset, summary.family, players, settings, branch_label(parent, fork))
        )
    rows: list[Row] = []
    for summary, arm, name in zip(
        summaries, arms, arm_labels(with_seat_settings(arms)), strict=True
    ):
        means = _samples(summary) if summary.scores else None
        score = figure(means.mean if means else None)
        if means and any(count for status, count in summary.counts.items() if status != "done"):
            score += INCOMPLETE
        if means and (se := means.se):
            score += f" ± {figure(se)}"
        counts = (str(summary.counts.get(status, 0)) for status in ("done", "error"))
        rows.append((score, *counts, arm.run, arm.dataset, name))
    return rows


def _episode_row(
    episode: Episode, match: Hit | None, words: Sequence[str], retry: Retry | None
) -> Row:
    said = ""
    if match:
        start = max(match.text.casefold().find(words[0].casefold()) - 15, 0) if words else 0
        said = f"turn {match.turn}: " * bool(match.turn)
        said += "…" * bool(start) + match.text[start : start + SNIPPET_CHARS]
    tokens = (episode.prompt_tokens or 0) + (episode.completion_tokens or 0)
    return (
        episode.id[:6] + ("⑂" if episode.parent else ""),
        figure(episode.score),
        retry_mark(retry) if retry else STATUS_MARKS[episode.status],
        episode.dataset,
        f"{episode.game}" + (f" #{episode.repeat}" if episode.repeat else ""),
        players_label(episode.players),
        compact(tokens) if tokens else "",
        said,
    )
