"""Episodes in the shape that `delib export` prints."""

from dataclasses import asdict
from typing import Any

from delibtui.engine.events import Event
from delibtui.engine.logs import Annotation
from delibtui.episodes.transcript import Transcript
from delibtui.labels.judged import labelled_by
from delibtui.labels.label_sets import marking
from delibtui.labels.metrics import sets_of
from delibtui.labels.transcripts import findings_in
from delibtui.store.episodes import Episode
from delibtui.store.move_times import MoveTime


def episode_summary(episode: Episode, withheld: bool) -> dict[str, Any]:
    """A setting can be a secret too, such as who is a saboteur."""
    return {
        "episode": episode.id,
        "run": episode.run,
        "dataset": episode.dataset,
        "game": episode.game,
        "family": episode.family,
        "players": episode.players,
        "participants": episode.participants,
        "dropouts": episode.dropouts,
        "models": {
            s: episode.models[p]["model"] for s, p in episode.movers.items() if p in episode.models
        },
        "answered_by": {seat: list(names) for seat, names in episode.answered_by.items()},
        "condition": {} if withheld else episode.condition,
        "repeat": episode.repeat,
        "source": episode.source,
        "parent": episode.parent,
        "fork_turn": episode.fork["turn"] if episode.fork else None,
        "status": episode.status,
        "error": episode.error,
        "metrics": episode.metrics,
        "labels": [labels.as_json() for labels in sets_of(episode)],
        **labelled_by([episode]),
        **episode.bill.as_json(),
        "reply_modes": list(episode.reply_modes),
    }


def time_json(time: MoveTime | None) -> dict[str, Any]:
    """A count that no browser made is absent."""
    if time is None:
        return {}
    counts = {name: n for name, n in time.activity._asdict().items() if n is not None}
    return {"made_at": time.made_at, "took_s": time.took_s, **counts}


def event_json(event: Event, time: MoveTime | None = None) -> dict[str, Any]:
    return {
        "turn": event.turn,
        "seat": event.seat,
        "kind": event.kind,
        "audience": list(event.audience),
        "text": event.text,
        "data": event.data,
        **time_json(time),
    }


def annotation_json(label: Annotation) -> dict[str, Any]:
    return {
        "rubric": label.rubric,
        "judge": label.rater,
        "turn": label.turn,
        "seat": label.seat,
        "answers": label.answers,
        "citations": label.citations,
        "version": label.version,
        "credit": label.credit or marking(label.rater),
    }


def episode_json(transcript: Transcript) -> dict[str, Any]:
    episode = transcript.episode
    instructed = any(k.startswith("instructions") and v for k, v in episode.condition.items())
    instructed |= any("instructions" in model for model in episode.models.values())
    return episode_summary(episode, transcript.is_withheld()) | {
        "withheld": transcript.is_withheld(),
        "instructions": {
            s: t for s in episode.players if instructed and (t := transcript.instructions(s))
        },
        "turn_metrics": [asdict(row) for row in transcript.turn_metrics()],
        "diagnoses": [asdict(finding) for finding in findings_in(transcript)],
        "annotations": [annotation_json(label) for label in transcript.annotations],
        "events": [event_json(event, transcript.time_of(event)) for event in transcript.events],
    }
