"""Slips in a stages file, and names of its own, that would otherwise give a false figure."""

import csv
from pathlib import Path

import pytest

import delibtui
from delibtui import kit
from delibtui.datasets.files import read_dataset
from delibtui.stats.bounds import UNBOUNDED, declared_bounds

GAME = """
family = "stages"
seats = ["ann", "bo"]
range = [0, 10]
rules = "The prize is {prize}."
[constants]
prize = 10
[[steps]]
ask = "Choose."
fields.bid = { low = 0, high = 5 }
fields.move = { options = ["J", "F"] }
fields.accept = { options = [true, false] }
[[steps]]
pay = "bid[me]"
[metrics]
score = "sum(points)"
[bots.same]
bid = "3"
move = "'J'"
accept = "true"
"""


def saved(*changes):
    text = GAME
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    Path("game.toml").write_text(text, encoding="utf-8")
    return Path("game.toml")


def paying(formula):
    return '"bid[me]"', f'"{formula}"'


def measuring(lines):
    return "[bots.same]", f"{lines}\n[bots.same]"


def with_rows(rows, *changes):
    Path("rows.csv").write_text(rows, encoding="utf-8")
    return saved(("[constants]\nprize = 10", 'games = "rows.csv"'), *changes)


def words_of(text):
    return " ".join(text.split())


def test_a_tie_has_one_winner_for_every_seat_and_formula(delib):
    won = measuring('won = "points[argmax(bid)]"')
    game = saved(paying("prize if me == argmax(bid) else 0"), won)
    assert delib("run -m bot:same --repeats 12 --name r", game).status == 0
    metrics = [episode["metrics"] for episode in delibtui.load("r")]
    assert {(m["score"], m["won"]) for m in metrics} == {(10, 10)}
    assert {m["points_ann"] for m in metrics} == {0, 10}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (paying("move[me] == 'j'"), "step 2, pay.*'j' is not an option. Did you mean 'J'"),
        (paying("move.ann in ['J', 'C']"), "'C' is not an option"),
        (paying("count(move, 'C')"), "'C' is not an option"),
        (paying("sum([m[me] != 'C' for b, m in zip(history.bid, history.move)])"), "not an option"),
        (paying("me == 'an'"), "'an' is no seat. Did you mean 'ann'"),
        (paying("'F' in move"), r"'F' is no seat.*values\(NAME\)"),
        (paying("mean([b == 0 for b in bid])"), r"0 is no seat.*values\(NAME\)"),
        (paying("1 if accept else 0"), "accept has a value for each seat"),
        (paying("prize * (me == choice(seats))"), "drawn anew for each seat"),
        (paying("not accept"), "accept has a value for each seat"),
        (paying("accept and 1"), "accept has a value for each seat"),
        (paying("all(move)"), "any text counts as true"),
        (("pay =", 'when = "move.ann"\npay ='), "any text counts as true"),
        (("pay =", 'who = "own"\npay ='), "names no seat"),
        (measuring('first = "bid.anne"'), "'anne' is no seat"),
        (measuring('status = "1"'), "a column or a metric called 'status'"),
        (measuring('loss_aversion = "1"'), "part of the score that was lost"),
        (measuring('agreed = "mean(bid)"'), "as a rate"),
        (measuring('[seat_metrics]\nforfeits = "1"'), "a column or a metric called 'forfeits'"),
        (("prize = 10", "prize = 10\ngames = 20"), "`games` is under a heading"),
        (("prize = 10", 'prize = 10\nbrief = "Hello."'), "`brief` is under .constants"),
    ],
)
def test_a_slip_is_refused_when_the_file_is_read(change, words):
    with pytest.raises(kit.InputError, match=words):
        read_dataset(saved(change))


@pytest.mark.parametrize(
    "formula",
    [
        "'F' in values(move)",
        "1 if accept[me] and 'ann' in bid else 0",
        "sum([move == 'x' for move in ['x', 'y']])",
        "get(move, me) == None",
    ],
)
def test_what_only_looks_like_one_is_played(delib, formula):
    assert delib("data check", saved(paying(formula))).status == 0


@pytest.mark.parametrize("formula", ["1 if prize else 0", "not prize", "prize and 1"])
def test_a_column_of_yes_and_no_is_not_taken_as_true(delib, formula):
    result = delib("data check", with_rows("prize\nyes\nNo\n", paying(formula)))
    assert "the text 'No' would count as true" in words_of(result.err)


def test_decimal_commas_read_between_semicolons():
    games = read_dataset(with_rows("id;prize\n1;1,5\n2;10\n3;1,250\n")).games
    assert [game.row["prize"] for game in games.values()] == [1.5, 10, 1.25]


@pytest.mark.parametrize(
    "rows",
    ['prize\n"1,5"\n', "id;prize\n1;1,250\n", "id;prize\n1;1.250\n", "id;prize\n1;1.250,5\n"],
)
def test_unclear_numbers_are_refused(rows):
    with pytest.raises(
        kit.InputError, match="column 'prize' has numbers that can be read two ways"
    ):
        read_dataset(with_rows(rows))


def test_data_check_warns_of_a_metric_with_no_value_and_a_constant_with_no_use(delib):
    metrics = (
        'never = "history.bid[1].ann"\nsometimes = "1 / bid.ann"\n[seat_metrics]\n'
        'nobody = "1 / 0"\nonly_bo = "1 if me == \'bo\' else None"'
    )
    result = delib("data check", saved(measuring(metrics), ("prize = 10", "prize = 10\nfee = 1")))
    said = words_of(result.err)
    assert result.status == 0 and "game: game 0 verified" in result.out
    assert 'value for [metrics] never = "history.bid[1].ann"' in said
    assert "[seat_metrics] nobody" in said and "Nothing uses the constant fee" in said
    assert "sometimes" not in said and "only_bo" not in said and "prize" not in said


def test_a_files_own_names_keep_their_figures_and_displace_none(delib):
    game = saved(measuring('efficiency = "0.25"'), ("prize = 10", "prize = 10\nn = 7\ncalls = 9"))
    assert "0.250" in delib("run -m bot:same --name r", game).out
    assert "0.250" in delib("stats r --metric efficiency").out
    assert "score per 1000 words" in delib("stats r --all").out
    (arm,) = csv.DictReader(delib("stats r --format csv").out.splitlines())
    assert (arm["n"], arm["set_n"], arm["efficiency_mean"]) == ("1", "7", "0.25")
    assert "efficiency" not in arm
    (episode,) = csv.DictReader(delib("export r --format csv").out.splitlines())
    assert (episode["calls"], episode["set_calls"]) == ("0", "9")


def test_a_seat_metrics_range_is_not_given_to_a_metric_with_a_like_name():
    metrics = measuring('high_total = "sum(bid)"\n[seat_metrics]\nhigh = "bid[me] > 2"')
    family = read_dataset(saved(metrics)).family
    assert declared_bounds(family, "high_ann") == (0, 1)
    assert declared_bounds(family, "high_total") == UNBOUNDED


def test_bad_replies_count_though_their_episode_has_no_score(delib, server):
    server.respond = lambda request: "I would rather not."
    delib("run -m bot:same --seat ann=m --name r --keep-going", saved())
    assert "bo=bot:same 3 3 0 0" in words_of(delib("stats r --all").out)


def test_plain_play_says_why_there_is_no_score(delib, server):
    server.respond = lambda request: "I would rather not."
    out = delib("play ultimatum --plain --seat responder=m", stdin="40\n").out
    assert "No score: responder forfeited" in out and "Your result" not in out


def test_data_show_has_no_table_of_sizes_for_a_family_with_none(delib):
    assert "Sizes" not in delib("data show dilemma").out
    assert "Sizes" in delib("data show menu").out
