import csv
import io
import math
from itertools import product
from pathlib import Path
from random import Random

import numpy as np
import pytest
from scipy import stats

from delibtui.stats import signflip
from delibtui.stats.differences import Pairs, holm, paired_difference
from delibtui.stats.signflip import sign_flip_p, signed_rank_p
from tests.simulation import GAMES, false_positives, power


def by_brute_force(gaps):
    sums = np.array(list(product((1, -1), repeat=len(gaps)))) @ np.array(gaps)
    return np.mean(np.abs(sums) >= abs(sum(gaps)) - 1e-9)


@pytest.mark.parametrize(("wins", "p"), [(0, 1), (4, 0.125), (6, 0.03125), (40, 2**-39)])
def test_unbroken_wins_get_the_exact_p_however_many_ties(wins, p):
    found = paired_difference(Pairs((1,) * wins + (0,) * 16, (0,) * (wins + 16)))
    assert found.p == found.p_wilcoxon == p


@pytest.mark.parametrize(("wins", "losses"), [(3, 3), (2, 9), (31, 17), (700, 800), (1500, 900)])
def test_yes_no_pairs_get_mcnemars_exact_test(wins, losses):
    expected = stats.binomtest(wins, wins + losses).pvalue
    assert sign_flip_p([1] * wins + [-1] * losses) == pytest.approx(expected, rel=1e-9, abs=0)


def test_a_p_too_small_for_a_float_is_not_0():
    assert 0 < sign_flip_p([1] * 2000) < 1e-300


@pytest.mark.parametrize("enumerated", [24, 0])
def test_fractions_from_uneven_repeats_tie_as_they_should(enumerated, monkeypatch):
    monkeypatch.setattr(signflip, "MAX_ENUMERATED", enumerated)
    rng = Random(0)
    for _ in range(20):
        gaps = [round(rng.randint(-2, 3) / rng.choice((3, 4)), 12) for _ in range(12)]
        assert sign_flip_p(gaps) == by_brute_force(gaps)
        moved = [gap for gap in gaps if gap]
        assert signed_rank_p(gaps) == by_brute_force(np.sign(moved) * stats.rankdata(np.abs(moved)))


@pytest.mark.parametrize("seed", range(5))
def test_rounding_many_gaps_barely_moves_p_and_order_not_at_all(seed, monkeypatch):
    rng = Random(seed)
    gaps = [rng.expovariate(1) - 0.7 for _ in range(30)]
    rounded = sign_flip_p(gaps)
    assert rounded == sign_flip_p([-gap for gap in reversed(gaps)])
    monkeypatch.setattr(signflip, "MAX_ENUMERATED", 30)
    assert rounded == pytest.approx(sign_flip_p(gaps), rel=0.01)


def test_one_huge_gap_does_not_silence_the_rest():
    assert sign_flip_p([1e12] + [1.0] * 29) == 2**-29


@pytest.mark.parametrize("enumerated", [24, 0])
def test_at_most_5_percent_of_all_signings_are_significant(enumerated, monkeypatch):
    monkeypatch.setattr(signflip, "MAX_ENUMERATED", enumerated)
    rng = Random(2)
    sizes = np.array([rng.lognormvariate(0, 1) for _ in range(10)])
    found = [sign_flip_p(sizes * signs) <= 0.05 for signs in product((1, -1), repeat=10)]
    assert 0.045 < np.mean(found) <= 0.05


@pytest.mark.parametrize("games", GAMES)
@pytest.mark.parametrize("kind", ["yes or no", "mid-range", "mostly 0"])
def test_false_positives_stay_at_or_under_5_percent(kind, games):
    trials = 600
    # With many games the true rate is all but 5%, so a sample of trials falls on either side.
    luck = 2 * math.sqrt(0.05 * 0.95 / trials)
    assert false_positives(kind, games, trials) <= 0.05 + luck


@pytest.mark.parametrize("kind", ["normal", "yes or no"])
@pytest.mark.parametrize(("games", "comparisons"), [(20, 5), (8, 1)])
def test_the_detectable_difference_is_found_by_p_holm_80_percent_of_the_time(
    kind, games, comparisons
):
    assert power(kind, games, comparisons, 400) == pytest.approx(0.8, abs=0.06)


def test_every_output_has_p_and_p_holm_and_the_data_keep_the_other_tests(delib):
    delib("run menu -m bot:honest -m bot:silent -m bot:random -e 7 --name r")
    command = "stats r --against bot:honest --format"
    found = [arm["against"]["metrics"]["score"] for arm in delib(command, "json").json[1:]]
    assert [d["p"] for d in found] == [2 / 2**7] * 2
    assert [d["p_holm"] for d in found] == holm([d["p"] for d in found])
    varied = [d for d in found if d["se"]]  # bot:random always scores 0, which leaves t undefined
    assert varied
    assert all(d["p_t_holm"] and d["p_wilcoxon_holm"] and d["detectable"] for d in varied)
    row = list(csv.DictReader(io.StringIO(delib(command, "csv").out)))[1]
    assert (row["against_score_p"], row["against_score_p_holm"]) == ("0.015625", "0.03125")
    table = delib(command, "md").out
    assert "| corrected p | pairs | raw p | smallest gap findable |" in table
    assert "| 0.031 | 7 | 0.016 |" in table
    assert "no difference at all" not in table
    delib("report r -o r.html --against bot:honest")
    for shown in (table, Path("r.html").read_text(encoding="utf-8")):
        assert "sign-flip test" in shown
        assert "Wilcoxon" not in shown


def test_a_table_says_when_there_are_too_few_pairs_to_find_anything(delib):
    delib("run menu -m bot:honest -m bot:silent -e 4")
    table = delib("stats --against bot:honest --format md").out
    assert "| 0.125 | 4 | 0.125 | - |" in table
    assert "4 shared games could show no difference at all; 6 are the least." in table
