"""A served run, made without a server: people's games are played here, and their rows stored."""

from contextlib import closing

from delibtui.people.procedure import Procedure
from delibtui.people.starting import plan_game, start_game
from delibtui.players.roster import Roster
from delibtui.store.database import Store, now, to_json
from delibtui.store.episodes import get_episode, open_run, set_status
from delibtui.store.move_times import Activity
from delibtui.store.participants import (
    Participant,
    ServedRun,
    add_participant,
    token_hash,
    write_served_run,
)

RUN, SECRET = "study", "link-s3cret"
SURVEY = {
    "fair": {"ask": "Fair?", "type": "scale", "low": 1, "high": 7},
    "why": {"ask": "Why?", "type": "text"},
}


def serve(store, **people):
    given = {"places": 10, "id_parameter": "PID", "survey": SURVEY} | people
    procedure = Procedure.model_validate(given)
    open_run(store, RUN, "delib serve study.toml")
    dumped = procedure.model_dump(mode="json")
    write_served_run(store, ServedRun(RUN, SECRET, dumped, procedure.survey_ranges))


def join(store, name, outside_id=None, page="exit", **columns):
    ended = {"ending": "completed", "ended_at": now()} if page == "exit" else {}
    person = Participant(name, RUN, page, cookie_hash=token_hash(name), **ended | columns)
    add_participant(store, person, outside_id)
    return person


def sit(store, people, partner="bot:honest"):
    """`people` has pseudonyms by seat, of a game of split-qa."""
    roster = Roster.load()
    seat, *others = people
    plan = plan_game(roster, "split-qa", seat=seat, partner="human" if others else partner, run=RUN)
    game = start_game(Store(store.path), roster, plan)
    update = "UPDATE episodes SET participants = ? WHERE id = ?"
    store.write(update, (to_json(people), game.episode.id))
    return game


def play(store, people, words="Hello.", partner="bot:honest", pastes=0):
    """Each person says these words and then answers. It gives the finished episode."""
    with closing(sit(store, people, partner)) as game:
        while not game.advance():
            turn = game.next_turn()
            move = {"message": words, "answer": words if turn.number > 2 else ""}
            move = {name: move[name] for name in move.keys() & turn.ask.schema.fields}
            game.submit(turn, move, Activity(12, pastes, 1))
    return get_episode(store, game.episode.id)


def leave(store, episode, seat, turn, stand_in=None):
    """As if that person had left it then."""
    with store.transaction() as db:
        left = to_json({seat: {"turn": turn, "stand_in": stand_in}})
        db.execute("UPDATE episodes SET dropouts = ? WHERE id = ?", (left, episode.id))
        delete = "DELETE FROM move_times WHERE episode = ? AND seat = ? AND turn >= ?"
        db.execute(delete, (episode.id, seat, turn))
        set_status(store, episode.id, "dropout", episode.metrics if stand_in else None)
    return get_episode(store, episode.id)
