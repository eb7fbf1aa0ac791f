import csv
import io
import json
import math
import re
from itertools import combinations_with_replacement
from types import SimpleNamespace

import pytest
from scipy import stats

from delibtui.families import family_names
from delibtui.kit import Diagnostics
from delibtui.output.numbers import interval
from delibtui.stats.bounds import SHARE, UNBOUNDED, declared_bounds
from delibtui.stats.crossplay import contributions
from delibtui.stats.differences import Pairs, paired_difference
from delibtui.stats.estimates import Samples, estimate
from delibtui.store.database import Store
from delibtui.tui.listing import Query, fetch
from tests.simulation import GAMES, KINDS, against_steady, coverage, kappa_coverage
from tests.tables import bundled, play

COUNT = (0, math.inf)
# On a scale of the game's own choosing.
OPEN_ENDED = r"welfare.*|utility_.*|final_score_.*|points_.*|(own|collective|target)_score"


def ends(found):
    return found.low, found.high


def test_an_interval_keeps_to_the_metrics_range_unless_the_values_pass_it():
    low, high = ends(estimate(Samples([0.1, 0.9]), SHARE))
    assert 0 < low < 0.1 and 0.9 < high < 1
    assert 0 < estimate(Samples([0, 0, 3]), COUNT).low < 1
    found = estimate(Samples([0.1, 2.5, 3.0]), SHARE)
    assert 0 < found.low < found.mean < 3 < found.high


@pytest.mark.parametrize("values", [[0.3] * 3, [0.3, 0.1 + 0.2, 0.3]])
def test_equal_scores_allow_for_the_share_of_games_that_could_differ(values):
    unseen = 1 - 0.025 ** (1 / 3)
    expected = (0.3 - 0.3 * unseen, 0.3 + 0.7 * unseen)
    assert ends(estimate(Samples(values), SHARE)) == pytest.approx(expected)


def test_a_count_that_was_always_0_has_no_scale_for_an_interval():
    assert ends(estimate(Samples([0, 0]), COUNT)) == (None, None)


@pytest.mark.parametrize("successes", [0, 1, 7, 20])
def test_a_rate_gets_clopper_and_pearsons_interval(successes):
    found = estimate(Samples([int(game < successes) for game in range(20)]), SHARE)
    assert ends(found) == pytest.approx(stats.binomtest(successes, 20).proportion_ci())


def test_copies_keep_their_weight_in_the_mean_and_add_nothing_to_its_certainty():
    copied, distinct = (
        estimate(s, SHARE) for s in (Samples([1, 0], [9, 1]), Samples([1] * 9 + [0]))
    )
    assert copied.mean == distinct.mean == 0.9
    assert copied.low < estimate(Samples([1, 1]), SHARE).low < distinct.low


@pytest.mark.parametrize(
    ("possible", "games"),
    [((-1, 0, 1), 4), ((-1, 0, 1), 6), ((-1, 0, 1), 30), ((-0.9, -0.01, 0, 0.02, 0.5), 8)],
)
@pytest.mark.parametrize("bounds", [SHARE, UNBOUNDED])
def test_an_interval_leaves_out_0_just_when_p_is_under_5_percent(possible, games, bounds):
    for gaps in combinations_with_replacement(possible, games):
        sides = (tuple(max(gap * sign, 0) for gap in gaps) for sign in (1, -1))
        found = paired_difference(Pairs(*sides, None, bounds))
        if bounds == SHARE:
            assert -1 <= found.low < found.high <= 1
        if found.low is not None:
            assert found.low <= found.difference <= found.high
            printed = json.loads(interval(found))
            assert (found.p < 0.05) != (printed[0] <= 0 <= printed[1]), gaps


@pytest.mark.parametrize("games", GAMES)
@pytest.mark.parametrize("kind", KINDS)
def test_intervals_of_means_and_differences_cover_at_least_93_percent(kind, games):
    means, gaps, *widths = coverage(kind, games, 300)
    assert min(means, gaps) >= 0.93 - 0.013  # less one standard error of so few trials
    if games == 60 and kind in ("yes or no", "mid-range", "0.5 ± 0.15"):
        assert max(widths) <= 1.15


@pytest.mark.parametrize("games", GAMES)
def test_an_arm_that_usually_wins_but_sometimes_scores_0_is_not_called_ahead(games):
    held, false = against_steady(0.05, 0.855, games, 300)
    assert held >= 0.93 and false <= 0.05


def test_the_interval_of_a_kappa_covers_with_few_episodes():
    assert kappa_coverage(10, 150) >= 0.93


def test_a_contribution_with_no_spread_gets_no_point_interval():
    episodes = [
        SimpleNamespace(
            participants=None,
            level_share=None,
            game=game,
            game_hash=game,
            contestants={"one": a, "two": "a"},
            metrics={"score": score},
        )
        for game in range(3)
        for a, score in (("a", 0.75), ("b", 0.25))
    ]
    found = contributions(episodes, "ab", SHARE)["a"]
    assert -1 < found.low < 0 < found.mean == 0.25 < found.high < 1


def test_a_name_wins_over_a_pattern_and_shared_counts_need_no_entry():
    ranges = {"a*": (0, 1), "ab*": (0, 2), "abc": (0, 3)}
    family = SimpleNamespace(
        diagnostics=Diagnostics(rates=("abd",), ranges=ranges), private_facts=None
    )
    highs = [declared_bounds(family, name)[1] for name in ("ax", "abx", "abc", "abd")]
    assert highs == [1, 2, 3, 1]
    assert declared_bounds(family, "turns") == COUNT
    assert declared_bounds(family, "score") == UNBOUNDED


@pytest.mark.parametrize("name", family_names())
def test_a_family_declares_ranges_that_its_metrics_keep_to(name):
    family = bundled(name).family
    assert declared_bounds(family, "score") == SHARE
    for bot in ("honest", "silent", "random"):
        for metric, value in play(family, bundled(name).games[0], bot)[1].items():
            low, high = bounds = declared_bounds(family, metric)
            assert low <= value <= high, metric
            assert bounds != UNBOUNDED or re.fullmatch(OPEN_ENDED, metric), metric


def test_no_printed_interval_is_a_point_or_out_of_range(delib):
    delib("run menu -m bot:honest -m bot:silent -e 2 --cross-play")
    arms = delib("stats --against bot:honest --format json").json
    (table,) = delib("stats --cross-play --format json").json
    scores = [*(arm["metrics"]["score"] for arm in arms), *table["matrix"]]
    compared = [arm["against"]["metrics"] for arm in arms if arm["against"]]
    gaps = [*(m["score"] for m in compared), *table["contributions"].values()]
    assert all(0 <= score["low"] < score["high"] <= 1 for score in scores)
    assert all(-1 <= gap["low"] < gap["high"] <= 1 for gap in gaps)
    for metrics in (*(arm["metrics"] for arm in arms), *compared):
        assert all(m["low"] is None or m["low"] < m["high"] for m in metrics.values())
    assert "± 0.000" not in delib("stats").out
    with Store(None, create=False) as store:
        assert "1.000" in [row[0] for row in fetch(store, Query()).arm_rows]


def test_a_real_contribution_with_no_spread_gets_an_interval_with_width(delib):
    delib("run scheduling -m bot:honest -m bot:random -e 2 --cross-play")
    (table,) = delib("stats --cross-play --format json").json
    found = table["contributions"]["bot:honest"]
    assert (found["se"], found["games"]) == (0, 2)
    assert -1 < found["low"] < found["high"] < 1


def test_four_wins_in_a_real_run_do_not_rule_out_0(delib):
    delib("run scheduling -m bot:honest -m bot:random -e 4")
    found = delib("stats --against bot:random --format json").json[0]["against"]["metrics"]["score"]
    assert (found["difference"], found["p"], found["high"]) == (1, 0.125, 1)
    assert -0.5 < found["low"] < 0


def test_forks_that_are_copies_get_no_interval_and_others_do(delib):
    delib("run menu -m bot:honest -e 1 --name r")
    fork = f"fork {delib('export r').lines[0]['episode']} --turn 1 --repeats 3"
    assert "3 forks scored 1.000. They count as 1" in delib(fork).out
    assert re.search(r"3 forks scored \S+, 95% interval", delib(f"{fork} -m bot:random").out)


def test_the_number_of_games_stands_beside_n(delib):
    delib("run menu -m bot:honest -e 2 --repeats 3")
    (arm,) = delib("stats --format json").json
    (row,) = csv.DictReader(io.StringIO(delib("stats --format csv").out))
    assert (arm["n"], arm["games"], row["games"]) == (6, 2, "2")
    table = delib("stats --format md").out
    assert "| 95% interval | episodes | games |" in table
    assert "] | 6 | 2 |" in table


def test_a_table_says_when_a_metric_rests_on_fewer_episodes(delib):
    delib("run bargaining -m bot:linear -s 24 -e 28 --repeats 2")
    assert "only for n = 4, games = 2." in delib("stats --metric utility_party_2").out
