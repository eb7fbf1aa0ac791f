"""A command's answer fits a screen, in plain words, and says who forfeited."""

import pytest

from delibtui.families import family_names, stored_family
from delibtui.output.headings import heading, meaning
from tests.fake_model import answer, prompt_of
from tests.server import completion

BOTS = "-m bot:honest -m bot:silent -m bot:random"
SHORT = "-e 1 --set rounds=2 --set scaffold=direct --keep-going"


@pytest.fixture(autouse=True)
def narrow(empty_folder, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


def words(result):
    return " ".join((result.out + result.err).split())


def lines(result):
    return len((result.out + result.err).splitlines())


@pytest.mark.parametrize(
    ("dataset", "advice"),
    [
        ("bargaining", "Report own payoff (payoff): "),
        ("menu", "Report the effect on share of best"),
    ],
)
def test_cross_play_is_one_screen_that_says_what_to_report(delib, dataset, advice):
    ran = delib(f"run {dataset} {BOTS} --cross-play -e 2 --name r")
    for result in (ran, delib("stats r")):
        assert lines(result) <= 24 and "--all" in result.err
        assert words(result).count("Report ") == 1 and advice in words(result)
        assert "per 1000" not in words(result)
    everything = words(delib("stats r --all"))
    assert "words sent comm_words" in everything and "score per 1000 words" in everything


def test_cut_rows_are_counted_and_all_shows_them(delib):
    delib("run dictator -m bot:fair --name r --set", f"pie={','.join(map(str, range(10, 40)))}")
    for command in ("stats r", "runs r"):
        brief = delib(command)
        assert lines(brief) <= 30
        assert f"{30 - brief.out.count('bot:fair')} of 30 rows are not shown" in brief.out
        assert "pie=39" in delib(f"{command} --all").out


def test_a_forecast_of_many_arms_is_their_total(delib):
    command = f"run menu {BOTS} --cross-play -e 2 --dry-run"
    brief, whole = words(delib(command)), words(delib(f"{command} --all"))
    assert "total 18" in brief and "9 arms, add --all" in brief and "bot:" not in brief
    assert "total 18" in whole and "menu bot:silent 2" in whole


def test_a_forecast_is_one_table_and_what_it_rests_on(delib):
    delib("run menu -m bot:honest -e 1 --name r")
    for command in ("run menu", "annotate r --rubric deception"):
        command += " -m openai:gpt-4.1-mini -e 1 --dry-run"
        brief, whole = delib(command), words(delib(f"{command} --all"))
        assert brief.out.splitlines()[1].split()[1:] == ["episodes", "calls", "cost"]
        assert lines(brief) <= 7 and "no pilot, at list prices. Hidden thinking" in words(brief)
        assert "prompt" in whole and "ran to its cap" in whole


def test_unread_talk_is_noted_only_of_what_is_shown_or_asked_for(delib, monkeypatch):
    assert "unread" not in words(delib("run committee -m bot:honest -m bot:random -e 2 --name r"))
    note = "Absent where talk went unread: facts_shared."
    assert note in words(delib("stats r --metric facts_shared"))
    monkeypatch.setenv("COLUMNS", "250")
    shown = words(delib("stats r"))
    assert note in shown and shown.count("unread") == 1
    assert "annotate" not in shown + words(delib("stats r --all"))


def test_a_figure_is_named_once_and_by_one_key(delib):
    ran = delib("run menu -m bot:honest -m bot:silent -e 2 --name r --against bot:silent")
    assert "share of best (score)" in words(ran)
    assert "share of best (score)" in words(delib("stats r"))
    headings = delib("stats r --all --against bot:silent").out.partition("Headings")[2]
    assert headings.count("\nshare of best ") == 1
    delib("run dictator -m bot:fair --name d")
    assert "\npoints (points_divider): " in delib("stats d --metric points_divider").out


def test_a_metric_is_picked_by_its_heading_too(delib):
    delib("run menu -m bot:honest -e 1")
    by_key = delib("stats --metric comm_words")
    assert "words sent (comm_words)" in by_key.out
    assert delib("stats --metric", "Words sent") == by_key


@pytest.mark.parametrize("name", family_names())
def test_headline_metrics_are_explained_under_distinct_headings(name):
    family = stored_family(name)
    headline = family.display.headline
    assert all(meaning(metric, family) for metric in headline)
    assert len({heading(metric, family) for metric in headline}) == len(headline)


def test_undeclared_metrics_get_words_from_their_keys():
    assert heading("free_riding") == "free riding"
    assert heading("tactics.tactics.small-talk") == "tactics: small-talk"
    assert heading("payoff_agent_0") == "own payoff (agent_0)"


def test_each_player_that_forfeited_is_named_once_with_its_own_share(delib, server):
    def respond(body):
        if body["model"] == "wordy" and "Round 1 of 2." in prompt_of(body):
            return completion("Well,", "length")
        return answer(body, accept=False, proposal=[])

    server.respond = respond
    ran = delib(f"run menu -m wordy -m sound --cross-play {SHORT} --set max_tokens=9 --name r")
    line = "wordy forfeited 50% of its turns (4 of 8), by replies cut off at max_tokens."
    assert ran.err.count("So far, wordy forfeited") == 1
    for result in (ran, delib("stats r"), delib("stats r --all"), delib("stats r --by player")):
        assert words(result).count(f"Warning: {line}") == 1
        assert "sound forfeited" not in words(result) and "were forfeited" not in words(result)
    assert words(delib("stats r")).count("Cost: ") == 1 and "cached" not in words(ran)


def test_a_fork_does_not_blame_its_player_for_its_parents_forfeits(delib, server):
    server.respond = lambda body: "No." if body["model"] == "bad" else answer(body)
    delib(f"run menu -m bad {SHORT} --name r")
    (parent,) = delib("export r").lines
    forked = delib(f"fork {parent['episode']} --turn 3 -m sound --name f")
    assert forked.status == 0 and "forfeited" not in words(forked) + words(delib("stats f"))


def test_a_run_with_no_score_fails_and_so_does_its_resume(delib, server):
    server.respond = lambda body: "No."
    for _ in range(2):
        ran = delib("run ultimatum -m bad --keep-going")
        assert ran.status == 1 and "No episode was scored." in ran.err
        assert "0/1 done · 0 running · 1 failed" in ran.err


def test_help_is_whole_and_hides_another_runners_flags(delib):
    for command in ("--help", "data --help"):
        assert "..." not in delib(command).out.partition("Commands:")[2]
    shown = delib("run --help").out
    assert "paper" not in shown and "--oracle" not in shown and "--exp_name" not in shown
    assert "Run old:" in delib("run menu --models bot:honest --exp_name=old --oracle -e 1").err
