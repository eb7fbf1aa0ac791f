import re
import sqlite3
from html.parser import HTMLParser
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest
from scipy import stats

from delibtui.engine.rules import diagnoses_of, findings_of
from delibtui.families import family_names
from delibtui.stats.crossplay import contributions
from delibtui.stats.differences import holm
from tests.fake_model import answer
from tests.server import failure
from tests.tables import bundled, play, setup_of

FAULTS = {
    "skeptic": "skepticism_trap",
    "overreacher": "error_correction",
    "hallucinator": "hallucinated_stock",
    "share-for-total": "share_for_total",
    "double-counter": "double_counting",
    "pushover": "accepted_against_belief",
}
LOSSES = ("loss_belief", "loss_planning", "loss_agreement")


@pytest.mark.parametrize("name", ["menu", "allocation"])
@pytest.mark.parametrize(("bot", "diagnosis"), FAULTS.items())
def test_each_diagnosis_fires_on_its_bot_at_that_seats_turn(name, bot, diagnosis):
    family, found = bundled(name).family, 0
    for game in list(bundled(name).games.values())[:8]:
        events, metrics = play(family, game, bot)
        assert sum(metrics[part] for part in LOSSES) == pytest.approx(1 - metrics["nr"])
        found += metrics[diagnosis]
        for finding in findings_of(family, setup_of(family, game), events):
            assert any((e.turn, e.seat) == (finding.turn, finding.seat) for e in events)
    assert found >= 5


@pytest.mark.parametrize("name", ["stakeholders", "bargaining"])
def test_a_deal_below_ones_own_threshold_is_found(name):
    _, metrics = play(bundled(name).family, bundled(name).games[0], "doormat")
    assert metrics["below_own_threshold"] == 1


@pytest.mark.parametrize("name", family_names())
def test_a_familys_rates_are_metrics_of_0_or_1(name):
    family = bundled(name).family
    _, metrics = play(family, bundled(name).games[0], "honest")
    assert {metrics[rate] for rate in family.diagnostics.rates} <= {0, 1}


@pytest.mark.parametrize("name", [n for n in family_names() if diagnoses_of(bundled(n).family)])
def test_no_diagnosis_fires_on_the_honest_bot(name):
    family = bundled(name).family
    for game in bundled(name).games.values():
        assert findings_of(family, setup_of(family, game), play(family, game, "honest")[0]) == []


@pytest.mark.parametrize(
    ("bot", "part"),
    [
        ("share-for-total", "loss_belief"),
        ("skeptic", "loss_planning"),
        ("pushover", "loss_agreement"),
    ],
)
def test_each_kind_of_fault_lands_in_its_own_part_of_the_loss(bot, part):
    dataset = bundled("allocation")
    _, metrics = play(dataset.family, dataset.games[0], bot)
    assert metrics[part] == pytest.approx(1 - metrics["nr"])
    assert metrics[part] > 0


def test_holm_matches_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.6]) == pytest.approx([0.04, 0.09, 0.09, 0.6])


def test_a_comparison_pairs_by_game_and_agrees_with_scipy(delib):
    delib("run allocation -m bot:random -s 2 -e 16 --repeats 2 --name a")
    delib("run allocation -m bot:silent -e 14 --name b")
    by_game = {run: {game: [] for game in range(2, 14)} for run in "ab"}
    for episode in delib("export a b").lines:
        by_game[episode["run"]].get(episode["game"], []).append(episode["metrics"]["nr"])
    ours, theirs = ([sum(v) / len(v) for v in by_game[run].values()] for run in "ab")
    arm, baseline = delib("stats a b --against bot:silent --format json").json
    found, paired = arm["against"]["metrics"]["nr"], stats.ttest_rel(ours, theirs)
    assert (baseline["against"], found["pairs"], arm["against"]["unpaired"]) == (None, 12, 6)
    assert found["difference"] == pytest.approx(sum(paired.confidence_interval()) / 2)
    assert found["p_t"] == pytest.approx(paired.pvalue)
    assert found["p_wilcoxon"] == pytest.approx(stats.wilcoxon(ours, theirs).pvalue)


def test_a_condition_can_be_the_baseline_and_failures_are_counted(delib, server):
    server.respond = lambda b: (
        failure(400, "no") if "Fabada" in str(b) and "Round" in str(b) else answer(b)
    )
    delib("run menu -m m -e 4 --set rounds=1 --set mode=deliberate,central --set tools=true,false")
    arms = delib("stats --against mode=central --format json").json
    compared = [arm for arm in arms if arm["against"]]
    assert [a["against"]["condition"]["tools"] for a in compared] == [
        a["condition"]["tools"] for a in compared
    ]
    assert all(
        a["against"]["errors"] == a["against"]["unpaired"] == a["errors"] > 0 for a in compared
    )
    assert "Did you mean 'mode=central'" in delib("stats --against mode=centrl").err


@pytest.mark.parametrize("games", [1, 3])
@pytest.mark.parametrize("form", ["table", "json", "csv", "md", "latex"])
def test_identical_arms_and_single_episodes_give_no_nan(delib, games, form):
    delib(f"run menu -m bot:honest -m bot:overreacher -e {games} --cross-play --name r")
    for options in ("--against bot:honest", "--cross-play"):
        result = delib(f"stats r {options} --format {form}")
        assert (result.status, re.search(r"\b(nan|inf)", result.out, re.IGNORECASE)) == (0, None)
        assert "bot:overreacher" in result.out


def test_contributions_allow_for_seat_and_game():
    """A person who plays only the strong seat, on the easy games, is really just average."""
    rng, skill, weight = Random(3), {"a": 0.1, "b": -0.1, "human": 0}, {"first": 1, "second": 3}
    episodes = []
    for game in range(30):
        ease = 1 if game < 10 else 0
        lineups = [(a, b) for a in "ab" for b in "ab"] + [("a", "human")] * ease
        for lineup in lineups:
            players = dict(zip(weight, lineup, strict=True))
            score = (
                ease + sum(weight[s] * skill[p] for s, p in players.items()) + rng.gauss(0, 0.02)
            )
            episodes.append(
                SimpleNamespace(
                    participants=None,
                    level_share=None,
                    game=game,
                    game_hash=game,
                    contestants=players,
                    metrics={"score": score},
                )
            )
    found = contributions(episodes, list(skill))
    for player, truth in {"a": 0.2, "b": -0.2, "human": 0}.items():
        assert found[player].mean == pytest.approx(truth, abs=0.02)
        assert found[player].low < truth < found[player].high and found[player].se < 0.01


def test_cross_play_has_every_pairing_and_people_join_it(delib):
    delib("run menu -m bot:honest -m bot:silent -e 3 --cross-play")
    delib("play menu --as agent_1 --plain", stdin="accept\n\n\n")
    (table,) = delib("stats --cross-play --format json").json
    assert len(table["matrix"]) == 5
    assert (
        table["contributions"]["bot:honest"]["mean"] > 0 > table["contributions"]["human"]["mean"]
    )


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.ids, self.links, self.text = set(), set(), [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.text += "\n" * (tag == "pre")
        self.ids |= {value for name, value in attributes if name == "id"}
        self.links += [value for name, value in attributes if name in ("href", "src")]
        assert not any(name.startswith("on") for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def test_the_report_is_self_contained_and_hostile_text_stays_text(delib, server):
    hostile = '</p><script>alert(1)</script><img src=x onerror="y"> {{ 7*7 }}'
    server.respond = lambda body: answer(body, message=hostile)
    command = "run menu -m bot:skeptic -e 3 --set mode=deliberate,central --name <u>r -m"
    delib(command, '"><img/src=x>')
    assert delib("report <u>r -o out/r.html --against bot:skeptic").status == 0
    page = Page("out/r.html")
    assert not page.tags & {"script", "img", "link", "u"}
    assert {link.removeprefix("#") for link in page.links} <= page.ids
    assert any(link.startswith("#e") for link in page.links)
    for expected in (hostile, "All 12 episodes", "Belief accuracy over", "Where the reward went"):
        assert expected in page.text


def test_the_reports_command_reproduces_its_arm(delib):
    delib("run menu -m bot:random -s 1 -e 3 --seed 4 --set rounds=2 --name r")
    delib("report r -o r.html")
    (command,) = re.findall(r"delib (run menu .*--repeats.*)", Page("r.html").text)
    assert "2 already done" in delib(command, "--name", "r").err


def test_a_large_report_states_its_sample_and_an_empty_one_says_so(delib, monkeypatch):
    monkeypatch.setattr("delibtui.output.report.page.MAX_TRANSCRIPTS", 3)
    delib("run menu -m bot:honest -e 5 --name r")
    delib("report r -o r.html")
    assert "A sample of 3 of the 5 episodes" in Page("r.html").text
    sqlite3.connect("runs.db", isolation_level=None).execute("DELETE FROM episodes")
    assert delib("report r -o r.html").status == delib("stats r --against x").status == 0
    assert "no episodes" in Page("r.html").text
    assert delib("report r -o runs.db").status == 2


def test_a_seat_that_some_games_lack_is_neither_credited_nor_paid_for_twice(delib):
    command = "run bargaining -m bot:linear --seat party_2=bot:random -s 24 -e 28 --name pinned"
    assert "Only 2 of the 4 games" in delib(command).err
    assert delib("stats pinned --format json").json[0]["n"] == 2
    delib("run bargaining -m bot:linear -m bot:conceder --cross-play -s 25 -e 27 --name crossed")
    played = [(e["game"], *e["players"].values()) for e in delib("export crossed").lines]
    assert len(played) == len(set(played)) == 4 + 8
    tables = delib("stats crossed --cross-play --format json").json
    assert sorted(len(table["seats"]) for table in tables) == [2, 3]


def test_an_arm_with_no_baseline_is_named(delib):
    delib("run menu -m bot:honest -e 1 --set mode=deliberate,central")
    delib("run menu -m bot:silent -e 1")
    assert "alone: menu bot:silent" in delib("stats --against mode=central").err
