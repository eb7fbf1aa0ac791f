"""A case and its variants count once. `python -m tests.stats.test_variants` prints error rates."""

from dataclasses import replace
from random import Random
from statistics import fmean

import pytest

from delibtui.stats.arms import MeasuredArm
from delibtui.stats.bounds import SHARE
from delibtui.stats.crossplay import contributions
from delibtui.stats.differences import gap_and_p
from delibtui.stats.pairing import shared_by
from delibtui.stats.planning import advise
from delibtui.store.database import Store, database_path
from delibtui.store.episodes import Episode, episodes_of_run

CONDITION = {"moderator": None}
BLANK = Episode("", "r", "d", 0, 0, "committee", {}, {}, CONDITION, {}, 1, "", "", "done")


def arm_of(player, scores, *, is_linked=True):
    """`scores` has a list for each case."""
    games = [(c, f"{c}/{v}", s) for c, own in enumerate(scores) for v, s in enumerate(own)]
    seated = replace(BLANK, players={"member_1": player})
    episodes = [
        replace(seated, id=player + text, game=n, game_hash=text, metrics={"score": score})
        for n, (_, text, score) in enumerate(games)
    ]
    sources = {text: str(c) for c, text, _ in games if is_linked}
    return MeasuredArm(
        "r", "d", "committee", seated.players, {}, episodes=episodes, sources=sources
    )


def false_positives(cases, variants, trials, *, is_linked=True):
    """Two players who are alike over all cases, though each case suits one far better."""
    rng, found = Random(f"{cases} {variants}"), []
    for _ in range(trials):
        arms = []
        for player in "ab":
            eases = [rng.betavariate(0.5, 0.5) for _ in range(cases)]
            scores = [[float(rng.random() < ease) for _ in range(variants)] for ease in eases]
            arms.append(arm_of(player, scores, is_linked=is_linked))
        found.append(gap_and_p(shared_by(*arms).evidence("score", SHARE))[1] < 0.05)
    return fmean(found)


def test_false_positives_stay_at_5_percent_where_cases_differ_greatly():
    assert false_positives(10, 6, 150) < 0.085  # 5%, and two standard errors
    assert false_positives(10, 6, 50, is_linked=False) > 0.15


def test_each_case_weighs_the_same_however_many_variants_it_has():
    ours, theirs = arm_of("a", [[1] * 6, [0, 0]]), arm_of("b", [[0] * 6, [0, 0]])
    score = ours.metrics["score"]
    assert (score.mean, score.se, score.games) == (0.5, 0.5, 8)
    gaps = shared_by(ours, theirs).evidence("score", SHARE).gaps
    assert (gaps.values, gaps.mean) == ([1, 0], 0.5)
    own = contributions(ours.done + theirs.done, "ab", SHARE, sources=ours.sources)["a"]
    assert (own.mean, own.se) == pytest.approx((0.25, 0.25))


def test_the_variants_of_one_case_are_the_sample():
    ours, theirs = arm_of("a", [[1, 0, 1, 0]]), arm_of("b", [[0] * 4])
    assert len(ours.samples) == len(shared_by(ours, theirs).samples) == 4
    assert ours.cases.as_json()["generalises_to"] == "this case alone"


def test_a_plan_asks_for_whole_cases():
    def plan(variants):
        scores = [[0.2, 0.5, 0.4, 0.7, 0.3, 0.6], [0.4, 0.3, 0.5, 0.4, 0.5, 0.5]]
        arms = [
            arm_of(p, [[s] * variants for s in own]) for p, own in zip("ab", scores, strict=True)
        ]
        return advise(arms, "b", "score", 0.2)

    few, many = plan(1), plan(5)
    assert (many.cases, many.size) == (few.size, 5 * few.size)
    assert many.power(many.size) >= 0.8 > many.power(many.size - 1)


def test_results_say_what_they_speak_for_and_looks_take_whole_cases(delib):
    delib("data generate committee --name few --count 14 --members 3 --rounds 1")
    assert delib("data vary few --count 2 --name varied").status == 0
    run = "run varied -m bot:honest -m bot:silent --against bot:silent"
    ran = delib(f"{run} --stop-early --name r")
    assert "stops after 10 of 14 cases" in ran.err
    with Store(database_path()) as store:
        games = {episode.game for episode in episodes_of_run(store, "r")}
    assert len(games) == 20 and games == {game ^ 1 for game in games}
    found = delib("stats r --against bot:silent --format json").out
    assert '"pairs": 10' in found and '"generalises_to": "cases like these"' in found
    for words in ("", "--format latex", "--by player"):
        assert "count as one sample" in " ".join(delib(f"stats r {words}").out.split())
    delib(f"{run} -e 2 --name one")
    assert "speak for that case alone" in " ".join(delib("stats one").out.split())


if __name__ == "__main__":
    for size in ((8, 12), (20, 6), (40, 6)):
        print(size, *(false_positives(*size, 1000, is_linked=link) for link in (True, False)))
