"""The sentences of the methods on the players: models, programs and people."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from delibtui.engine.player_names import LOG_PREFIX, is_bot, is_function, is_human, is_negmas
from delibtui.output.paper.prose import counted, dated, series
from delibtui.stats.arms import MeasuredArm
from delibtui.stats.grouping import grouped
from delibtui.stats.people import people_in
from delibtui.store.database import Store, to_json
from delibtui.store.episodes import Episode
from delibtui.store.model_names import clashes_among

# Of a request's options, those that shape an answer. The rest are of transport and billing.
SAMPLING = {
    "temperature": "temperature",
    "top_p": "top-p",
    "top_k": "top-k",
    "min_p": "min-p",
    "seed": "seed",
    "frequency_penalty": "frequency penalty",
    "presence_penalty": "presence penalty",
    "reasoning_effort": "reasoning effort",
    "reasoning": "reasoning",
    "thinking": "thinking",
    "verbosity": "verbosity",
    "chat_template_kwargs": "template options",
}
CAPS = ("max_tokens", "max_completion_tokens")
ANSWERED = """SELECT player, answered_by, min(answered_at), max(answered_at),
        (SELECT json_remove(text, '$.response_format') FROM texts WHERE id = options_text)
    FROM calls WHERE error IS NULL AND episode IN (SELECT value FROM json_each(?))
    GROUP BY player, answered_by, options_text ORDER BY min(answered_at), player"""
ENDINGS = {
    "completed": "completed the study",
    "declined": "declined consent",
    "failed_quiz": "failed the comprehension quiz",
    "no_group": "found no group in time",
    "dropped": "dropped out",
    "full": "found the study full",
    None: "had not yet finished",
}


def player_sentences(store: Store, arms: Sequence[MeasuredArm]) -> Iterator[str]:
    done = [episode for arm in arms for episode in arm.done]
    names = list(dict.fromkeys(player for episode in done for player in episode.players.values()))
    yield from _models(store, done, names)
    for clash in clashes_among(a for arm in arms for a in arm.answerers).values():
        yield f"The servers' replies show that {clash.cause}."
    kinds: Sequence[tuple[Callable[[str], bool], str, str]] = (
        (is_bot, "a scripted bot, not a language model", "scripted bots, not language models"),
        (is_function, "a Python function", "Python functions"),
        (is_negmas, "a NegMAS negotiator", "NegMAS negotiators"),
        (lambda name: name.startswith(LOG_PREFIX), "known from a log", "known from logs"),
    )
    for is_kind, one, several in kinds:
        if own := list(filter(is_kind, names)):
            what = f"s {series(own)} were {several}" if own[1:] else f" {own[0]} was {one}"
            yield f"The player{what}."
    yield from _people(arms, done)


def _models(store: Store, done: Sequence[Episode], players: Sequence[str]) -> Iterator[str]:
    """From the requests that were answered, since a server may have refused a setting."""
    calls = store.rows(ANSWERED, (to_json([episode.id for episode in done if episode.calls]),))
    asked = {name: model["model"] for episode in done for name, model in episode.models.items()}
    by_player = grouped(calls, lambda row: row[0])
    if not (models := [name for name in asked if name in players or name in by_player]):
        return
    described, sampling = [], {}
    for name in models:
        own = by_player.get(name, [])
        notes = [f"requested as {asked[name]}"] * (not name.endswith(asked[name]))
        if (answered := sorted({row[1] for row in own if row[1]})) not in ([], [asked[name]]):
            notes.append(f"reported by its server as {series(answered)}")
        notes += ["which judged during play"] * (name not in players)
        described.append(name + f" ({' and '.join(notes)})" * bool(notes))
        if options := [json.loads(row[4]) for row in own if row[4]]:
            sampling[name] = _sampling(options)
    times = [time for row in calls for time in row[2:4] if time]
    when = f", queried {dated(times)}" if times else ""
    subject = "models were" if models[1:] else "model was"
    yield f"The language {subject} {series(described)}{when}."
    reasons = {
        value
        for episode in done
        for model in episode.models.values()
        for key, value in (*episode.condition.items(), *model.items())
        if key.partition(".")[0] == "scratchpad"
    }
    if calls and reasons == {True}:
        yield "Models were asked to reason in private at the start of each reply."
    for words, names in grouped(sampling, sampling.__getitem__).items():
        yield f"Requests{f' to {series(names)}' * (len(names) < len(models))} used {words}."


def _sampling(requests: Sequence[dict[str, Any]]) -> str:
    parts = []
    for key, words in SAMPLING.items():
        given = {request.get(key) is not None for request in requests}
        values = sorted({_value(r[key]) for r in requests if r.get(key) is not None})
        if values:
            parts.append(f"{words} {series(values + ['unset'] * (False in given), 'or')}")
        elif key == "temperature":
            parts.append("the server's default temperature")
    caps = [next((r[key] for key in CAPS if r.get(key)), None) for r in requests]
    if limits := sorted(set(filter(None, caps))):
        sizes = " to ".join(dict.fromkeys(f"{limit:,}" for limit in (limits[0], limits[-1])))
        parts.append(f"a limit of {sizes} output tokens" + " where one was set" * (None in caps))
    return series(parts)


def _value(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return value if isinstance(value, str) else json.dumps(value)


def _people(arms: Sequence[MeasuredArm], done: Sequence[Episode]) -> Iterator[str]:
    register = arms[0].register
    if arrived := list(register.participants.values()):
        endings = Counter[str | None](person.ending for person in arrived)
        fates = series(f"{endings[e]:,} {words}" for e, words in ENDINGS.items() if endings[e])
        yield (
            f"People took part in a web browser {dated(person.joined_at for person in arrived)}; "
            f"of the {len(arrived):,} who opened the study, {fates}."
        )
        if withdrawn := sum(bool(person.withdrawn_at) for person in arrived):
            who = counted(withdrawn, "person", "people")
            yield f"We erased the words and answers of {who} who withdrew."
    served = [arm for arm in arms if arm.attendance]
    if len(served) > len({arm.run for arm in served}):
        yield "Within a study, participants were assigned to conditions at random."
    if pasted := sum(arm.attendance.pasted for arm in arms if arm.attendance):
        yield f"We kept {counted(pasted, 'participant')} whose browser reported pasted text."
    local = {name for e in done if e.run not in register.runs for name in people_in(e)}
    if local:
        named = all(name.partition(":")[2] for name in local)
        who = counted(len(local), "person", "people") if named else "people"
        yield f"Seats were {'also ' * bool(arrived)}taken by {who} at a terminal."
    if any(e.source and any(map(is_human, e.players.values())) for e in done):
        yield "People's play was taken from imported logs."
