"""The queries behind the list of runs: summaries, filters and the search of what was said."""

import json
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from delibtui.engine.rules import diagnoses_of
from delibtui.errors import InputError, unknown
from delibtui.families import family_names, get_family
from delibtui.store.database import Store
from delibtui.store.episodes import Episode, select_episodes

ARM_COLUMNS = (
    "run, dataset, lineup, resolved(family, condition), parent,"
    " json_extract(fork, '$.turn'), json_extract(fork, '$.say')"
)
STATUSES = ("done", "error", "unfinished", "dropout")
ORDERS = {
    "newest": "started_at DESC",
    "game": "game, repeat, lineup",
    "score": "score IS NULL, score",
    "status": "status",
    "players": "lineup, game",
    "tokens": "prompt_tokens + completion_tokens",
}
COMPARISON = re.compile(r"([\w.]+):?(<=|>=|<|>)(.+)|([\w.]+)[:=]=?(.+)", re.DOTALL)
SAID = "events.origin = 'game' AND events.seat IS NOT NULL"
# A person who is still playing must not find what was said behind their back.
NOT_A_SPOILER = """NOT EXISTS (
    SELECT 1 FROM episodes, json_each(players) AS seated
    WHERE episodes.id = events.episode AND status != 'done' AND participants IS NULL
        AND seated.value || ':' LIKE 'human:%'
        AND seated.key NOT IN (SELECT value FROM json_each(events.audience)))"""
ArmKey = tuple[Any, ...]


@dataclass
class Filter:
    """SQL conditions on `episodes`, with their parameters."""

    clauses: list[str] = field(default_factory=lambda: ["status != 'replaced'"])
    parameters: list[Any] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)

    def add(self, clause: str, *parameters: Any) -> None:
        self.clauses.append(clause)
        self.parameters += parameters

    def within(self, arm: ArmKey | None) -> "Filter":
        narrowed = Filter(list(self.clauses), list(self.parameters), self.words)
        if arm:
            narrowed.add(f"({ARM_COLUMNS}) IS ({', '.join('?' * len(arm))})", *arm)
        return narrowed

    @property
    def where(self) -> str:
        return " AND ".join(self.clauses)


def parse_filter(text: str) -> Filter:
    """Terms such as `player:gpt status:done score<0.5 mode=central`; other words are searched."""
    lexer = shlex.shlex(text + '"' * (text.count('"') % 2), posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.quotes, lexer.escape = True, "", '"', ""
    chosen = Filter()
    for term in lexer:
        if f'"{term}"' not in text and (match := COMPARISON.fullmatch(term)):
            _add_term(chosen, (match[1] or match[4]).lower(), match[2] or "=", match[3] or match[5])
        elif term:
            chosen.words.append(term)
    return chosen


def _add_term(chosen: Filter, key: str, operator: str, value: str) -> None:
    if key == "player":
        test = "instr(lower(value), ?)"
        chosen.add(
            f"(EXISTS (SELECT 1 FROM json_each(players) WHERE {test}) OR"
            f" EXISTS (SELECT 1 FROM json_tree(dropouts) WHERE key = 'stand_in' AND {test}))",
            *[value.lower()] * 2,
        )
    elif key == "participant":
        test = "instr(lower(value), ?)"
        chosen.add(f"EXISTS (SELECT 1 FROM json_each(participants) WHERE {test})", value.lower())
    elif key == "status":
        if not (status := next((s for s in STATUSES if s.startswith(value.lower())), None)):
            raise unknown("status", value, STATUSES)
        chosen.add("status = ?", status)
    elif key == "label":
        chosen.labels.append(value.lower())
    elif key == "diagnosis":
        chosen.add(
            "EXISTS (SELECT 1 FROM json_each(metrics) WHERE value AND instr(key, ?)"
            " AND key IN (SELECT value FROM json_each(?)))",
            value.lower().replace("-", "_"),
            json.dumps(
                [name for family in family_names() for name in diagnoses_of(get_family(family))]
            ),
        )
    elif key in ("run", "dataset", "family", "id", "parent"):
        chosen.add(f"instr(lower({key}), ?)", value.lower())
    else:
        wanted = _as_number(value)
        if wanted is None and (operator != "=" or key in ("score", "game", "repeat")):
            raise InputError(f"{key} is compared with a number, as in {key}<0.5")
        if key in ("score", "game", "repeat"):
            chosen.add(f"{key} {operator} ?", wanted)
        else:  # a setting, or else a metric
            stored = (
                "coalesce(json_extract(resolved(family, condition), ?), json_extract(metrics, ?))"
            )
            path = f'$."{key}"'
            chosen.add(f"{stored} {operator} ?", path, path, value if wanted is None else wanted)


def _as_number(value: str) -> float | None:
    try:
        return float({"true": "1", "false": "0"}.get(value.lower(), value))
    except ValueError:
        return None


class Hit(NamedTuple):
    turn: int | None  # None for a label of the whole episode
    text: str


def search(store: Store, chosen: Filter, reveal: bool) -> dict[str, Hit]:
    """Narrow the filter to episodes with every label and word asked for, and give where."""
    searches = [_find_label(store, name) for name in chosen.labels]
    searches += [_find_words(store, chosen, reveal)] if chosen.words else []
    for found in searches:
        chosen.add("id IN (SELECT value FROM json_each(?))", json.dumps(list(found)))
    return searches[-1] if searches else {}


def _find_label(store: Store, wanted: str) -> dict[str, Hit]:
    """Any rater's answer but a no, with a name such as `tone.rude` or `tactics.tactics.no-need`."""
    rows = store.rows(
        """SELECT episode, min(turn), name FROM (
            SELECT episode, turn, rubric || '.' || question.key
                || CASE answer.type WHEN 'true' THEN '' ELSE '.' || answer.atom END AS name
            FROM annotations, json_each(answers) AS question,
                json_each(answers, question.fullkey) AS answer
            WHERE answer.type != 'false')
        WHERE instr(lower(name), ?) GROUP BY episode""",
        [wanted],
    )
    return {episode: Hit(turn, name) for episode, turn, name in rows}


def _find_words(store: Store, chosen: Filter, reveal: bool) -> dict[str, Hit]:
    """Each episode's first utterance that holds every word."""
    # SQLite folds the case of ASCII only, but does that much faster than Python can.
    fold = "lower" if all(word.isascii() for word in chosen.words) else "casefold"
    store.db.conn.create_function("casefold", 1, str.casefold)
    tests = " AND ".join(f"instr({fold}(text), ?)" for _ in chosen.words)
    rows = store.rows(
        "SELECT episode, min(turn), text FROM events"
        f" WHERE {SAID} AND {tests} AND (? OR {NOT_A_SPOILER}) GROUP BY episode",
        [*(word.casefold() for word in chosen.words), reveal],
    )
    return {episode: Hit(turn, text) for episode, turn, text in rows}


@dataclass
class ArmSummary:
    key: ArmKey
    family: str
    counts: dict[str, int] = field(default_factory=dict)
    # By game, or in a served run by group of participants.
    scores: dict[int | str, list[float]] = field(default_factory=dict)


def summarise_arms(store: Store, chosen: Filter) -> list[ArmSummary]:
    """The newest run first."""
    rows = store.rows(
        f"""SELECT {ARM_COLUMNS}, family, json_group_array(
            json_array(status, coalesce(participants, game), score))
        FROM episodes JOIN runs ON runs.name = run WHERE {chosen.where}
        GROUP BY {ARM_COLUMNS} ORDER BY max(runs.created_at) DESC, {ARM_COLUMNS}""",
        chosen.parameters,
    )
    summaries = []
    for *key, family, episodes in rows:
        summary = ArmSummary(tuple(key), family)
        for status, unit, score in json.loads(episodes):
            summary.counts[status] = summary.counts.get(status, 0) + 1
            if status == "done":
                summary.scores.setdefault(unit, []).append(score)
        summaries.append(summary)
    return summaries


def page(store: Store, chosen: Filter, order: str, reverse: bool, limit: int) -> Sequence[Episode]:
    terms = ORDERS[order].split(", ")
    if reverse:
        terms = [_reversed(term) for term in terms]
    where = f"{chosen.where} ORDER BY {', '.join(terms)}, id LIMIT ?"
    return select_episodes(store, where, [*chosen.parameters, limit])


def _reversed(term: str) -> str:
    if term.endswith("IS NULL"):
        return term  # what has no value stays last
    return term.removesuffix(" DESC") if term.endswith(" DESC") else f"{term} DESC"


def latest_served(store: Store, run: str | None) -> str | None:
    """Of the runs of `delib serve`, or of just this one."""
    query = """SELECT run FROM served_runs JOIN runs ON name = run
        WHERE run = coalesce(?, run) ORDER BY served_at DESC, created_at DESC LIMIT 1"""
    return next((name for (name,) in store.rows(query, [run])), None)


def data_version(store: Store) -> int:
    """Changes whenever another connection commits. It costs a writer nothing."""
    return int(store.rows("PRAGMA data_version")[0][0])
