"""Episodes and statistics as flat rows, for CSV and data frames."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from delibtui.episodes.arms import players_label
from delibtui.episodes.open_games import people_playing
from delibtui.labels.judged import labelled_by
from delibtui.labels.label_sets import marking
from delibtui.labels.metrics import sets_of
from delibtui.output.export import episode_summary
from delibtui.stats.crossplay import CrossPlay
from delibtui.store.episodes import Episode

EPISODE_COLUMNS = ("episode", "run", "dataset", "game", "family", "players", "repeat", "status")
ARM_COLUMNS = ("run", "dataset", "players", "n", "errors", "games")
PLAYER_COLUMNS = ("player", "dataset", "n", "games")

Row = dict[str, Any]


def episode_record(episode: Episode, *, reveal: bool = False) -> Row:
    """Without the events."""
    summary = episode_summary(episode, not reveal and bool(people_playing(episode)))
    condition, metrics, tokens = (summary.pop(key) for key in ("condition", "metrics", "tokens"))
    del summary["labels"]
    if not episode.participants:
        del summary["participants"], summary["dropouts"]
    summary |= {
        "players": players_label(episode.players),
        "reply_modes": " ".join(episode.reply_modes),
        **_token_columns(tokens),
    }
    return {
        **summary,
        **_setting_columns(condition, summary | metrics),
        **metrics,
        **{f"{s.key.rubric}.labelled_by": s.marking for s in sets_of(episode)},
    }


def stats_record(summary: Row) -> Row:
    """From an arm's or a player's JSON."""
    summary = dict(summary)
    against = summary.pop("against", None) or {"metrics": {}}
    condition, metrics, tokens = (
        summary.pop(key, {}) for key in ("condition", "metrics", "tokens")
    )
    summary |= {f"{s['rubric']}.labelled_by": marking(s["judge"]) for s in summary.pop("labels")}
    for spent in map(dict, summary.pop("other_spending", ())):
        lead = f"{spent.pop('purpose')}.{spent.pop('player')}"
        spent |= _token_columns(spent.pop("tokens"))
        summary |= {f"{lead}.{name}": value for name, value in spent.items()}
    if "efficiency" in summary.keys() & metrics.keys():  # a game's own metric keeps the name
        summary["score_per_1000_words"] = summary.pop("efficiency")
    if "players" in summary:
        summary["players"] = players_label(summary["players"])
    for key in summary.keys() & {"tied_with", "ahead_of", "reply_modes", "warnings"}:
        summary[key] = " ".join(summary[key])
    summary |= _token_columns(tokens)
    figures = {
        f"{name}_{part}": value[part]
        for name, value in metrics.items()
        for part in ("mean", "se", "low", "high")
    }
    return {
        **summary,
        **_setting_columns(condition, summary | figures),
        **figures,
        **{f"against_{key}": value for key, value in against.items() if key != "metrics"},
        **{
            f"against_{name}_{part}": number
            for name, value in against["metrics"].items()
            for part, number in value.items()
        },
    }


def cross_play_records(found: CrossPlay) -> list[Row]:
    """The matrix, then the contributions, which have no partner."""
    lead = {"dataset": found.dataset, "condition": found.label, "metric": found.metric}
    lead |= labelled_by(found.played.done)
    cells = [{"player": a, "partner": b, **asdict(v)} for (a, b), v in found.matrix.items()]
    effects = [{"player": p, **asdict(c)} for p, c in found.contributions.items() if c]
    beside = cross_play_records(found.joint) if found.joint else []
    return [lead | row for row in (*cells, *effects)] + beside


def _setting_columns(condition: Mapping[str, Any], others: Row) -> Row:
    """A game names its own settings. One that shares a name with another column gives way."""
    return {f"set_{key}" if key in others else key: value for key, value in condition.items()}


def _token_columns(tokens: Mapping[str, Any]) -> Row:
    return {f"{kind}_tokens": count for kind, count in tokens.items()}
