from contextlib import closing

from delibtui.people.roll import read_roll
from delibtui.stats.estimates import Samples
from delibtui.store.database import Store, now
from delibtui.store.erasure import erase
from delibtui.store.participants import update_participant
from delibtui.tui.app import DelibApp
from delibtui.tui.listing import Query, fetch
from tests.screens import SMALL, screen_text, until
from tests.served import RUN, join, leave, play, serve, sit


def row_of(app, name):
    return " ".join(next(r for r in screen_text(app).splitlines() if f" {name} " in r).split())


async def test_a_served_run_shows_who_is_where_and_opens_their_game_live():
    store = Store()
    serve(store)
    app = DelibApp(target=RUN)
    async with app.run_test(size=SMALL) as pilot:
        await until(pilot, "○ server not running · 10 of 10 places left")
        await pilot.press("enter")
        with closing(sit(store, {"alice": "ann"})) as game, store.transaction():
            play_on = join(store, "ann", "outside-A1", "play")
            join(store, "bo", page="lobby", waited_s=75, seen_at="2020-01-01T00:00:00+00:00")
            join(store, "cy", bonuses={"e": 2.5})
            join(store, "di", ending="failed_quiz")
            store.write("UPDATE served_runs SET served_at = ?", [now()])
        await until(pilot, "● server running · 7 of 10 places left")
        assert "● playing play 0:" in row_of(app, "ann") and "? away lobby 1:15" in row_of(
            app, "bo"
        )
        assert "✓ done" in row_of(app, "cy") and "✗ gone failed quiz" in row_of(app, "di")
        assert "1 1 0 0 alice=human, bob=bot:honest" in row_of(app, "alice=human,")
        assert "outside-A1" not in screen_text(app)
        await pilot.press("enter")
        await until(pilot, "● live")
        game.submit(game.next_turn(), {"message": "[b]fresh words", "answer": ""})
        await until(pilot, "[b]fresh words")
        leave(store, game.episode, "alice", 2)
        update_participant(store, play_on, page="exit", ending="dropped", ended_at=now())
        await until(pilot, "ann left in turn 2")
        await pilot.press("escape")
        await until(pilot, "8 of 10 places left")
        await pilot.press("e")
        await until(pilot, "✗ dropout")
        await pilot.press("w")
        await until(pilot, "Participants: 4")
    game.close()
    store.close()


def test_no_place_is_left_once_twice_as_many_have_been_seated():
    with Store() as store:
        serve(store, places=2)
        for left in (2, 2, 1, 0):
            join(store, f"P-{now()}", ending="dropped", arm="a")
            assert read_roll(store, RUN).places_left == left


def test_the_listed_score_counts_a_persons_games_as_one_sample():
    with Store() as store:
        for name, score in [("ann", 1), ("ann", 1), ("bo", 0), ("cy", 0)]:
            episode = play(store, {"alice": name})
            store.write(
                "UPDATE episodes SET score = ?, game = repeat WHERE id = ?", (score, episode.id)
            )
        se = Samples([1, 0, 0], [2, 1, 1]).se
        assert fetch(store, Query()).arm_rows[1][0] == f"0.500 ± {se:.3f}"


async def test_an_erased_episode_still_opens():
    with Store() as store:
        serve(store)
        episode = play(store, {"alice": "ann"})
        erase(store, join(store, "ann"))
    async with DelibApp(target=episode.id).run_test(size=SMALL) as pilot:
        await pilot.press("right", "v", "v", "v", "i", "f", "r", "n", "end")
        await until(pilot, "✗ erased, since a participant")
