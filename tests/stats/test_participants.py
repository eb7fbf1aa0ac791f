"""Where people play, the unit is the participant or the group."""

import csv
import io
import tomllib
from dataclasses import replace
from html import unescape
from pathlib import Path
from random import Random
from statistics import fmean, stdev

import numpy as np
import pytest
from scipy import stats

from delibtui.output.summaries import Summary
from delibtui.people.procedure import Procedure
from delibtui.stats.clustered import Clusters, Slot
from delibtui.stats.differences import difference_of
from delibtui.store.database import Store
from delibtui.store.episodes import add_episode, list_episodes, open_run
from delibtui.store.move_times import Activity, record_move_time
from delibtui.store.participants import Participant, ServedRun, add_participant, write_served_run
from tests import people_simulation as simulated
from tests.studies import served, write_study

SOFT, HARD = "bot:conceder", "bot:boulware"
PROCEDURE = Procedure.model_validate(
    {
        "places": 500,
        "consent": "You may leave at any time.",
        "survey": {
            "fair": {"ask": "Fair?", "type": "scale", "low": 1, "high": 7},
            "who": {"ask": "Who was it?", "type": "choice", "options": ["person", "program"]},
        },
        "exits": {"completed": {"code": "C0DE99"}},
    }
)


class Lab:
    """Stores episodes as `delib serve` does, on the games of the run `bots`."""

    def __init__(self, store):
        self.store, self.count = store, 0
        self.games = {episode.game: episode for episode in list_episodes(store, ["bots"])}

    def serve(self, run):
        open_run(self.store, run, "delib serve study.toml")
        people = PROCEDURE.model_dump(mode="json")
        write_served_run(self.store, ServedRun(run, "s3cret", people, PROCEDURE.survey_ranges))

    def group(self, partner, scores, run="study", answers=None, name=None, **changes):
        """`scores` is by game. With `name`, it is a person at the keyboard. Gives the ids."""
        self.count += 1
        players = {"party_0": partner, "party_1": name or "human"}
        people = {s: f"p{self.count}{s}" for s, p in players.items() if p == "human" and not name}
        for person in people.values():
            row = Participant(person, run, "exit", "completed", answers=answers or {})
            add_participant(self.store, row, None)
        for game, score in scores.items():
            own = {"score": score, "payoff_party_0": 1 - score, "payoff_party_1": score / 2}
            metrics = self.games[game].metrics | own | PROCEDURE.survey_figures(answers or {})
            episode = replace(
                self.games[game],
                id=f"e{self.count}g{game}",
                run=run,
                repeat=self.count,
                players=players,
                lineup=players,
                participants=people or None,
                score=score,
                metrics=metrics,
            )
            add_episode(self.store, replace(episode, **changes))
        return [f"e{self.count}g{game}" for game in scores]


@pytest.fixture
def lab(delib):
    delib(f"run bargaining -m {SOFT} -e 8 --set steps=2 --name bots")
    with Store(Path("runs.db")) as store:
        lab = Lab(store)
        lab.serve("study")
        yield lab


def words(result):
    assert result.status == 0, result.err
    return " ".join(result.out.split())


def arms(delib, options):
    found = delib(f"stats {options} --format json").json
    return {arm.get("player") or arm["players"]["party_0"]: arm for arm in found}


def report(delib, options):
    assert delib(f"report {options}").status == 0
    return unescape(Path("report.html").read_text(encoding="utf-8"))


def test_a_participants_games_are_one_sample(delib, lab):
    levels = [0.2, 0.5, 0.6, 0.9]
    for level in levels:
        lab.group(SOFT, dict.fromkeys(range(4), level))
    arm = arms(delib, "study")[SOFT]
    assert (arm["n"], arm["games"], arm["unit"], arm["units"]) == (16, 4, "participant", 4)
    assert arm["metrics"]["score"]["se"] == pytest.approx(stdev(levels) / 2)
    assert arm["metrics"]["participant_payoff"]["mean"] == pytest.approx(0.275)
    own = arms(delib, "study --by player")
    assert own["human"]["metrics"]["payoff"]["se"] == pytest.approx(stdev(levels) / 4)
    assert own[SOFT]["metrics"]["payoff"]["se"] == pytest.approx(stdev(levels) / 2)
    assert "over 4 participants on 4 games" in report(delib, "study")
    printed = delib("stats study")
    assert "The unit is the participant" in words(printed)
    assert "standard error over participants" in printed.err


def test_people_who_play_alike_are_no_copies_and_a_table_of_them_is_one_group(delib, lab):
    for _ in range(5):
        lab.group("human", {0: 0.5})
    arm = arms(delib, "study")["human"]
    assert (arm["n"], arm["copies"], arm["unit"], arm["units"]) == (5, 0, "group", 5)
    assert (arm["participants"], arm["groups"]) == (10, 5)


def test_on_one_game_unequal_arms_keep_everyone_and_get_welchs_error(delib, lab):
    ours, theirs = [0.5, 0.75, 0.55, 0.7, 0.6], [0.3, 0.32, 0.36, 0.4, 0.31, 0.35, 0.38, 0.33]
    for partner, scores in ((HARD, ours), (SOFT, theirs)):
        for score in scores:
            lab.group(partner, {0: score})
    against = arms(delib, f"study --against {SOFT}")[HARD]["against"]
    found, welch = against["metrics"]["score"], stats.ttest_ind(ours, theirs, equal_var=False)
    assert (found["units"], found["baseline_units"], against["unpaired"]) == (5, 8, 0)
    assert (found["p_holm"], found["df"]) == pytest.approx((welch.pvalue, welch.df))
    assert (found["low"], found["high"]) == pytest.approx(tuple(welch.confidence_interval()))
    assert found["games_needed"] is None
    assert found["detectable"] > 2.8 * found["se"]
    assert against["differences"] == []
    assert arms(delib, "study --by player")[SOFT]["ahead_of"] == [HARD]
    assert "by more than chance" in report(delib, "study")


def test_the_error_is_cr2_as_the_whole_hat_matrix_gives_it():
    evidence, *_ = simulated.draw(np.random.default_rng(1), simulated.Study(9, 5, 3), "skewed")
    group, cell, side = np.array(evidence.slots).T
    x = np.column_stack([1 - side, *(cell == c for c in set(cell))])
    fit = np.linalg.pinv(x)
    rest = np.eye(len(x)) - x @ fit
    variance = 0
    for own in (group == g for g in set(group)):
        sizes, axes = np.linalg.eigh(rest[np.ix_(own, own)])
        residuals = axes @ np.diag(sizes**-0.5) @ axes.T @ (rest @ evidence.values)[own]
        variance += (fit[0, own] @ residuals) ** 2
    found = replace(evidence, both_people=False).fit
    assert (found.difference, found.se) == pytest.approx((fit[0] @ evidence.values, variance**0.5))


def test_an_arm_that_kept_the_easy_games_is_not_ahead(delib, lab):
    for partner, easy, hard in ((HARD, 12, 3), (SOFT, 3, 12)):
        for game, count, level in ((0, easy, 0.8), (1, hard, 0.2)):
            for index in range(count):
                lab.group(partner, {game: level + 0.05 * (index % 3)})
    lab.group(HARD, {2: 1.0})
    found = arms(delib, f"study --against {SOFT}")[HARD]["against"]
    assert found["metrics"]["score"]["difference"] == pytest.approx(0)
    assert found["unpaired"] == 1
    assert "1 episodes of games that one side lacks" in words(
        delib(f"stats study --against {SOFT}")
    )


def test_many_games_of_few_people_prove_nothing(delib, lab):
    for partner, levels in ((HARD, (0.9, 0.5)), (SOFT, (0.45, 0.3))):
        for level in levels:
            lab.group(partner, {game: level + game / 100 for game in range(8)})
    assert arms(delib, f"study --against {SOFT}")[HARD]["against"]["metrics"]["score"]["p"] > 0.3
    assert arms(delib, "study --by player")[HARD]["tied_with"] == [SOFT]
    assert f"cannot be told apart from {HARD}" in report(delib, "study")
    (table,) = delib("stats study --cross-play --format json").json
    assert table["contributions"][SOFT]["low"] < 0 < table["contributions"][SOFT]["high"]


def test_one_participant_an_arm_gives_no_test(delib, lab):
    for partner, level in ((HARD, 0.7), (SOFT, 0.3)):
        lab.group(partner, {game: level + game / 100 for game in range(8)})
    arm = arms(delib, f"study --against {SOFT}")[HARD]
    assert arm["against"]["metrics"]["score"]["p"] is arm["metrics"]["score"]["se"] is None
    assert "too few played the same games" in words(delib(f"stats study --against {SOFT}"))


def test_arms_that_all_agree_are_not_known_to_be_equal():
    slots = tuple(Slot(group, 0, group % 2) for group in range(40))
    found = difference_of(Clusters(slots, (1.0,) * 40, 1, (0, 1)))
    assert found.p == 1
    assert 0.1 < found.high == -found.low < 0.2
    steady = difference_of(Clusters(slots, (0.07, 0.02) * 20, 1, (0, 1)))
    assert 0 < steady.low < 0.05 < steady.high


def test_people_against_an_arm_without_any_in_either_direction(delib, lab):
    for level in (0.05, 0.1, 0.2, 0.9):
        lab.group(SOFT, dict.fromkeys(range(8), level))
    people, bots = (
        next(
            a["against"] for a in delib(f"stats --against {who} --format json").json if a["against"]
        )
        for who in (SOFT, "human")
    )
    ours, theirs = people["metrics"]["score"], bots["metrics"]["score"]
    assert (ours["units"], ours["baseline_units"], people["unit"]) == (4, 8, "participant")
    assert (ours["difference"], ours["p"]) == pytest.approx((-theirs["difference"], theirs["p"]))
    assert ours["df"] < 7
    assert ours["se"] > stdev((0.05, 0.1, 0.2, 0.9)) / 2


def test_on_one_game_a_script_is_a_constant_only_if_it_was_repeated(delib, lab):
    scores = [0.3, 0.4, 0.45, 0.5, 0.6]
    for score in scores:
        lab.group(SOFT, {0: score})

    def against(repeats):
        delib(f"run bargaining -m {SOFT} -e 1 --set steps=2 --repeats {repeats} --name b{repeats}")
        bot, _ = delib(f"stats b{repeats} study --against human --format json").json
        return bot["metrics"]["score"]["mean"], bot["against"]["metrics"]["score"]["p"]

    assert against(1)[1] is None
    level, p = against(3)
    assert p == pytest.approx(stats.ttest_1samp(scores, level).pvalue)


def test_people_at_the_keyboard_are_each_a_player_and_pooled_a_sample(delib, lab):
    open_run(lab.store, "play", None)
    levels = {"human:ada": 0.2, "human:bo": 0.4, "human:cy": 0.9}
    for name, level in levels.items():
        lab.group(SOFT, {game: level + game / 100 for game in range(8)}, "play", name=name)
    ada, *_ = delib("stats play --format json").json
    assert "unit" not in ada
    assert ada["metrics"]["score"]["se"] == pytest.approx(stdev(range(8)) / 100 / 8**0.5)
    (pool,) = delib("stats play --pool-people --format json").json
    assert (pool["unit"], pool["units"], "dropouts" in pool) == ("person", 3, False)
    assert pool["metrics"]["score"]["se"] == pytest.approx(stdev(levels.values()) / 3**0.5)
    rows = arms(delib, "play --by player")
    assert rows["human"]["units"] == 3
    assert rows["human:cy"]["ahead_of"] == ["human:ada", "human:bo"]


@pytest.fixture
def surveyed(lab):
    for partner, answers in ((HARD, (1, 2, 2, 1, 3, None)), (SOFT, (7, 6, 7, 7, 5, 6))):
        for index, fair in enumerate(answers):
            given = {"fair": fair, "who": "person"} if fair else {}
            ids = lab.group(partner, dict.fromkeys((0, 1), 0.4 + index / 20), answers=given)
    for episode in ids:
        record_move_time(lab.store, episode, 2, "party_1", 3, Activity(1, 2, 0))
    record_move_time(lab.store, "e1g0", 2, "party_1", 3, Activity(40, 0, 1))
    for stand_in in (None, SOFT):
        left = {"party_1": {"turn": 2, "stand_in": stand_in}}
        lab.group(HARD, {0: 0.0}, status="dropout", dropouts=left)
    lab.group(HARD, {0: 0.0}, status="error", error="HTTP 500", metrics={})


def test_survey_answers_are_bounded_metrics_that_count_the_silent(delib, surveyed):
    found = arms(delib, f"study --against {SOFT}")
    hard, soft = (found[partner]["metrics"]["survey.fair"] for partner in (HARD, SOFT))
    assert (hard["mean"], hard["se"]) == pytest.approx((1.8, stdev((1, 2, 2, 1, 3)) / 5**0.5))
    assert 1 < hard["low"] < soft["high"] < 7
    assert found[HARD]["unanswered"] == {"fair": 1, "who": 1}
    assert found[HARD]["against"]["metrics"]["survey.fair"]["p_holm"] < 0.01
    assert "--metric survey" in delib("stats study").err
    everything = words(delib("stats study --all"))
    assert "survey: fair" in everything
    assert "people's payoff" in everything
    assert f"survey: fair against {SOFT}" in words(delib(f"stats study --against {SOFT} --all"))
    assert "1 of 6 participants did not answer survey.fair" in words(
        delib("stats study --metric survey.fair")
    )
    assert "survey: who: program" in words(delib("stats study --metric survey.who"))
    assert "differ from the baseline's: survey.fair for" in report(delib, f"study --against {SOFT}")


def test_dropouts_are_counted_warned_of_and_in_no_mean(delib, surveyed):
    found = arms(delib, "study")
    counts = ("participants", "dropouts", "dropout_episodes", "fault_episodes", "pasted", "n")
    assert [found[HARD][key] for key in counts] == [9, 2, 2, 1, 0, 12]
    assert [found[SOFT][key] for key in counts] == [6, 0, 0, 0, 1, 12]
    assert found[HARD]["metrics"]["score"]["mean"] == found[SOFT]["metrics"]["score"]["mean"]
    (table,) = delib("stats study --cross-play --format json").json
    assert table["contributions"][HARD]["mean"] == 0
    warning = "3 of its 9 participants broke off, against 0 of 6"
    assert warning in found[HARD]["warnings"][0]
    assert found[SOFT]["warnings"] == []
    assert warning in words(delib("stats study"))
    assert "participants 9, dropouts 2" in words(delib("stats study --format latex"))
    rows = csv.DictReader(io.StringIO(delib("stats study --format csv").out))
    assert [row["dropouts"] for row in rows] == ["2", "0"]
    page = report(delib, "study")
    assert warning in page
    assert "bargaining: participants" in page


def test_one_who_leaves_between_games_is_a_dropout_and_even_losses_bring_no_warning(delib, lab):
    for partner in (HARD, SOFT) * 4:
        lab.group(partner, {0: 0.5})
    lab.store.write("UPDATE participants SET ending = 'dropped' WHERE rowid <= 2", ())
    found = arms(delib, "study").values()
    assert [(arm["dropouts"], arm["warnings"]) for arm in found] == [(1, [])] * 2


def test_the_report_reproduces_a_served_run_by_serving_it(delib, surveyed):
    _, _, reproduce = report(delib, "study").partition('id="reproduce"')
    assert "delib serve study.toml" in reproduce
    assert "delib run" not in reproduce
    assert "C0DE99" not in reproduce
    assert "s3cret" not in reproduce
    stated = tomllib.loads("[people]" + reproduce.split("<pre>[people]")[1].split("</pre>")[0])
    assert Procedure.model_validate(stated["people"]) == PROCEDURE.model_copy(update={"exits": {}})


def test_a_preview_is_left_out_unless_named(delib, lab):
    for run in ("study-preview", "study-preview-2"):
        lab.serve(run)
        lab.group(SOFT, {0: 0.5}, run)
    delib(f"run bargaining -m {SOFT} -e 1 --name own-preview")
    assert {arm["run"] for arm in delib("stats --format json").json} == {"bots", "own-preview"}
    assert delib("stats study-preview --format json").json[0]["n"] == 1


def test_people_of_two_runs_were_not_randomised(delib, lab):
    lab.serve("later")
    for score in (0.3, 0.4, 0.5):
        lab.group(SOFT, {0: score})
        lab.group(HARD, {0: score}, "later")
    assert "recruited in different runs" in words(delib(f"stats study later --against {SOFT}"))


def test_stored_studies_of_arms_that_are_alike_seldom_differ(lab):
    """Taken game by game, most of these would."""
    rng, found = Random(0), []
    with lab.store.transaction():
        for trial in range(40):
            lab.serve(run := f"s{trial}")
            ease = [rng.uniform(0, 0.4) for _ in range(8)]
            for partner in (HARD,) * 6 + (SOFT,) * 8:
                skill = rng.uniform(0, 0.5)
                scores = {g: ease[g] + skill + rng.uniform(0, 0.1) for g in range(8)}
                lab.group(partner, scores, run)
    for trial in range(40):
        summary = Summary(lab.store, list_episodes(lab.store, [f"s{trial}"]), against=SOFT)
        found += [c.metrics["score"].is_significant for c in summary.comparisons(["score"])]
    assert len(found) == 40
    assert fmean(found) <= 0.1


@pytest.mark.parametrize("outcome", simulated.OUTCOMES)
def test_false_positives_stay_at_5_percent_where_the_naive_test_fails(outcome):
    study = simulated.Study(12, games=4, games_each=4)
    false, naive, *_ = simulated.rates(study, outcome, 0, 400)
    found, _, covered, mean_covered = simulated.rates(study, outcome, 1.5, 200)
    assert false < 0.07 < 0.12 < naive
    assert found > 0.4
    assert min(covered, mean_covered) > 0.91


def test_an_arm_that_everyone_left_still_has_its_counts(delib, lab):
    lab.group(SOFT, {0: 0.5})
    left = {"party_1": {"turn": 2, "stand_in": None}}
    lab.group(HARD, {0: 0}, status="dropout", dropouts=left, metrics={}, score=None)
    for options in ("--by player", "--format latex", "--metric participant_payoff", ""):
        assert "broke off" in words(delib(f"stats study --against {SOFT} {options}"))
    assert arms(delib, f"study --against {HARD}")[SOFT]["against"]["metrics"] == {}
    assert "Participants left 1 more" in report(delib, f"study --against {SOFT}")


def test_a_study_that_was_really_served_gives_its_counts_and_answers(delib):
    people = 'games_each = 2\nsurvey.fair = { ask = "Fair?", type = "scale", low = 1, high = 7 }'
    write_study(people=people, top="max_chars = [100, 200]", rounds=1)
    with served() as study:
        study.joined().press("leave")
        for answer in "234567":
            person = study.joined()
            for _ in range(2):
                study.play(person.press("next"))
                person.press("next")
            person.press("next", pick=[answer])
        last = study.people[-1].name
    assert delib("withdraw study", last, "--yes").status == 0
    found = delib("stats --against max_chars=100 --format json").json
    counts = ("participants", "units", "dropouts", "dropout_episodes", "broken_groups")
    assert [sum(arm[key] for arm in found) for key in counts] == [7, 5, 1, 3, 2]
    assert sum(a["metrics"]["survey.fair"]["mean"] * a["units"] for a in found) == pytest.approx(20)
    (against,) = (arm["against"] for arm in found if arm["against"])
    assert against["metrics"]["survey.fair"]["p"] > 0.05
