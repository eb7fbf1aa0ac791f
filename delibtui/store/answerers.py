"""Which models answered, by the names in the servers' replies."""

import json
from collections.abc import Iterator, Mapping, Sequence

from delibtui.families import stored_family
from delibtui.store.conditions import settings_of
from delibtui.store.database import Store, to_json
from delibtui.store.episodes import IN_DOUBT, Episode, select_episodes
from delibtui.store.model_names import ANSWERS_AS, Answerer

NOT_PLAYED = "not played, since "  # starts the error of a reply from the wrong model
_OF_RUNS = """episode IN (SELECT id FROM episodes
    WHERE status != 'replaced' AND run IN (SELECT value FROM json_each(:runs)))"""
_ASKED = "(SELECT json_extract(text, '$.model.model') FROM texts WHERE id = version)"


def answerers_in(episode: Episode) -> Iterator[Answerer]:
    for seat, names in episode.answered_by.items():
        player = episode.movers.get(seat) or _judge_of(episode)
        yield from (answerer_at(episode, seat, player, name) for name in names)


def answerer_at(episode: Episode, seat: str, player: str, name: str) -> Answerer:
    role = "player" if seat in episode.contestants else seat  # the moderator, or the judge
    model = episode.models.get(player, {})
    return Answerer(role, player, model.get("model", player), name, model.get(ANSWERS_AS))


def declare_names(
    store: Store, planned: Sequence[Episode], declared: Mapping[tuple[str, str], str]
) -> None:
    """An `answers_as` holds for what the run has already played too, and for a fork's parent."""
    if not (planned and declared):
        return
    query = """SELECT id, models FROM episodes
        WHERE run = ? AND status != 'replaced' OR id IN (SELECT value FROM json_each(?))"""
    parents = to_json([episode.parent for episode in planned if episode.parent])
    with store.transaction() as db:
        for episode_id, text in store.rows(query, (planned[0].run, parents)):
            models = json.loads(text)
            for player, model in models.items():
                if name := declared.get((player, model["model"])):
                    model[ANSWERS_AS] = name
            if (now := to_json(models)) != text:
                db.execute("UPDATE episodes SET models = ? WHERE id = ?", (now, episode_id))


def _judge_of(episode: Episode) -> str:
    judge = settings_of(stored_family(episode.family), episode.condition).judge_player()
    # A family that is no longer installed cannot say, but its judge is the model with no seat.
    return judge or min(episode.models.keys() - set(episode.players.values()), default="judge")


def answerers_of_run(store: Store, run: str) -> list[Answerer]:
    """In the episodes that count or will, oldest first."""
    found = (a for episode in _standing(store, run) for a in answerers_in(episode))
    return list(dict.fromkeys(found))


def doubt_episodes(store: Store, run: str, answerer: Answerer, cause: str) -> None:
    for episode in _standing(store, run):
        if answerer in answerers_in(episode):
            put_in_doubt(store, episode.id, IN_DOUBT + cause)


def put_in_doubt(store: Store, episode_id: str, error: str) -> None:
    """It leaves the means and keeps its calls. One that is in play fails when it ends."""
    update = """UPDATE episodes SET error = ?, score = NULL, metrics = '{}',
        status = replace(status, 'done', 'error') WHERE id = ?"""
    store.write(update, (error, episode_id))


def lift_doubt(store: Store, episode_id: str) -> None:
    update = "UPDATE episodes SET error = NULL, status = 'unfinished' WHERE id = ?"
    store.write(update, (episode_id,))


def met_wrong_model(store: Store, run: str) -> bool:
    query = """SELECT 1 FROM episodes JOIN calls ON episode = episodes.id
        WHERE run = ? AND status IN ('unfinished', 'error') AND instr(calls.error, ?) = 1 LIMIT 1"""
    return bool(store.rows(query, (run, NOT_PLAYED)))


def _standing(store: Store, run: str) -> list[Episode]:
    where = "run = ? AND status != 'replaced' AND models != '{}' ORDER BY started_at"
    return [episode for episode in select_episodes(store, where, [run]) if not episode.in_doubt]


def judges_of_runs(store: Store, runs: Sequence[str]) -> list[tuple[str, Answerer]]:
    """Each with the version of its set of labels. A judge's role is its rubric."""
    query = f"""SELECT version, step, player, {_ASKED}, answered_by FROM judge_calls
        WHERE error IS NULL AND answered_by IS NOT NULL AND {_OF_RUNS}
        GROUP BY version, answered_by ORDER BY min(answered_at)"""
    rows = store.rows(query, {"runs": to_json(list(runs))})
    return [(version, Answerer(*judge)) for version, *judge in rows]


def doubt_labels(store: Store, runs: Sequence[str], answerer: Answerer, cause: str) -> None:
    """The labels go. Their calls stay, and give them again if the doubt is lifted."""
    with store.transaction() as db:
        for version in (v for v, judge in judges_of_runs(store, runs) if judge == answerer):
            given = {"runs": to_json(list(runs)), "version": version}
            of_set = f"version = :version AND {_OF_RUNS}"
            db.execute(f"DELETE FROM annotations WHERE {of_set}", given)
            db.execute(
                f"UPDATE judge_calls SET error = :error"
                f" WHERE error IS NULL AND answered_by = :name AND {of_set}",
                given | {"error": IN_DOUBT + cause, "name": answerer.name},
            )


def lift_doubt_of_labels(store: Store, runs: Sequence[str], version: str, name: str) -> None:
    update = f"""UPDATE judge_calls SET error = NULL WHERE instr(error, :mark) = 1
        AND version = :version AND answered_by = :name AND {_OF_RUNS}"""
    given = {"runs": to_json(list(runs)), "version": version, "name": name}
    store.write(update, given | {"mark": IN_DOUBT})
