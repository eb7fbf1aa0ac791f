"""The stages family: its format, its formulas, its limits and what it gets from the engine."""

import json
from itertools import pairwise
from pathlib import Path

import pytest

import delibtui
from delibtui import kit
from delibtui.datasets.files import read_dataset, render_dataset
from delibtui.families.stages import rules as script
from delibtui.families.stages.formulas import Fault, Formulas
from delibtui.players.rehearsal import Rehearsal
from delibtui.testing import ConformanceError, Match
from tests.tables import check_quickly, play, setup_of

POT = """
family = "stages"
title = "The common pot"
seats = ["ann", "bo", "cy"]
rounds = 3
range = [0, "rounds * endowment * (1 + factor)"]
rules = "Each round you get {endowment} tokens. The pot is multiplied by {factor}."
[constants]
endowment = 20
factor = 1.5
talk = false
[[steps]]
when = "talk"
ask = "Say what you like to the others."
message = true
in_turn = true
[[steps]]
ask = "How many tokens do you put in the pot?"
fields.give = { low = 0, high = "endowment" }
[[steps]]
pay = "endowment - give[me] + factor * sum(give) / len(seats)"
[metrics]
score = "mean([mean(g) for g in history.give]) / endowment"
[bots.free-rider]
give = "0"
[bots.matcher]
give = "endowment if round == 1 else floor(mean(history.give[-1]))"
"""
HAGGLE = """
family = "stages"
seats = ["seller", "buyer"]
rounds = 4
range = [-200, 200]
rules = "You are the {me}, and bargain with the {other}."
brief = "It is worth {worth[me]} to you."
constants = { noise = false }
[[setup]]
when = "noise"
set = { unused = "randint(0, 9)" }
[[setup]]
each = { worth = "(randint(0, 9) * 0 if noise else 0) + randint(0, 200)" }
seen_by = "nobody"
[[steps]]
when = "noise"
ask = "Talk."
message = true
[[steps]]
set = { mover = "seats[(round - 1) % 2]", luck = "randint(0, 1000)" }
[[steps]]
who = "mover"
ask = "Name a price."
fields.price = { low = 0, high = 200 }
[[steps]]
who = "me != mover"
ask = "Do you accept {price[mover]}?"
fields.accept = { options = [true, false] }
[[steps]]
when = "any(accept)"
pay = "(price[mover] - worth[me]) * (1 if me == 'seller' else -1)"
[[steps]]
stop = "any(accept)"
[metrics]
score = "any(accept) == (worth.buyer > worth.seller)"
paid = "price[mover] if any(accept) else None"
[bots.patient]
price = "10 * round"
accept = "round == 3"
"""
FINES = """
family = "stages"
seats = 3
range = [-30, 0]
[[steps]]
ask = "Fine whom you like."
fields.fine = { low = 0, high = 5, for_each = "other", total = 6, default = 0 }
seen_by = "own"
[[steps]]
pay = "-sum(fine[me]) - 2 * sum([fine[s][me] for s in seats if s != me])"
[metrics]
score = "-sum(points)"
[seat_metrics]
spent = "sum(fine[me])"
[bots.harsh]
fine = "{s: 3 for s in seats if s != me}"
"""
QUIZ = """
family = "stages"
seats = ["subject"]
games = "questions.csv"
brief = "{question}"
[[steps]]
tell = "{join([f'Peer {n}: {wrong}' for n in range(1, 3)], '; ')}"
[[steps]]
ask = "Which?"
fields.pick = { options = "[right_answer, wrong, spare]" }
[metrics]
score = "pick.subject == right_answer"
"""
QUESTIONS = 'Question,Right answer,wrong,spare,id\n"Big, or not?",yes,no,,1\nCafé?,oui,non,bof,2\n'
MIXED = {"ann": "free-rider", "bo": "matcher", "cy": "matcher"}
RUN_MIXED = "run pot.toml -m bot:matcher --seat ann=bot:free-rider"


def saved(text, name="pot.toml"):
    Path(name).write_text(text, encoding="utf-8")
    return Path(name)


def game_of(text):
    dataset = read_dataset(saved(text))
    return dataset.family, dataset.games[0]


def told(events, kind):
    return [event for event in events if event.kind == kind]


def prompts_of(text, seat, others="random", **settings):
    family, game = game_of(text)
    model = Rehearsal(kit.direct)
    seats = family.seats(setup_of(family, game, **settings))
    play(family, game, dict.fromkeys(seats, others) | {seat: model}, **settings)
    return model.prompts


def test_the_example_has_its_known_values():
    events, metrics = play(*game_of(POT), MIXED)
    gifts = [event.data["values"]["give"] for event in told(events, "choice")]
    assert gifts == [0, 20, 20, 0, 13, 13, 0, 8, 8]
    assert [metrics[f"points_{seat}"] for seat in MIXED] == [101, 60, 60]
    assert metrics["score"] == pytest.approx(82 / 180)
    assert metrics["payoff_ann"] == pytest.approx(101 / 150)
    assert {event.audience for event in told(events, "pay")} == {("ann",), ("bo",), ("cy",)}


def test_seats_alternate_until_one_accepts_and_an_undefined_metric_is_left_out():
    events, metrics = play(*game_of(HAGGLE), "patient")
    movers = [event.seat for event in told(events, "choice")]
    assert movers == ["seller", "buyer", "buyer", "seller", "seller", "buyer"]
    worth = {e.data["of"]: e.data["values"]["worth"] for e in told(events, "value")[:2]}
    assert (metrics["paid"], metrics["points_buyer"]) == (30, worth["buyer"] - 30)
    assert "paid" not in play(*game_of(HAGGLE), "patient", rounds=2)[1]


def test_draws_depend_on_the_dice_and_on_neither_players_nor_condition():
    def drawn(player, dice, **settings):
        events, _ = play(*game_of(HAGGLE), player, dice, **settings)
        values = [event.data["values"] for event in told(events, "value")]
        return [v.get("worth", v.get("luck")) for v in values if "unused" not in v][:3]

    usual = drawn("patient", kit.Dice())
    assert usual == drawn("random", kit.Dice(), noise=True)
    for other in (kit.Dice(seed=1), kit.Dice(game=1), kit.Dice(repeat=1)):
        assert drawn("patient", other) != usual
    assert drawn("patient", kit.Dice(branches=((1, "fork"),))) == usual


def test_a_field_for_each_other_seat_keeps_to_its_total_and_a_default_is_marked():
    family, game = game_of(FINES)
    players = {"player_1": "harsh", "player_2": "harsh", "player_3": lambda turn: None}
    events, metrics = play(family, game, players)
    assert [metrics[f"points_player_{n}"] for n in (1, 2, 3)] == [-12, -12, -12]
    assert (metrics["defaulted"], metrics["spent_player_3"]) == (1, 0)
    assert [event.data["defaulted"] for event in told(events, "choice")] == [False, False, True]
    with pytest.raises(kit.IllegalMove, match="fine: 10 in all is over 6"):
        Match(family, setup_of(family, game)).submit(
            "player_1", {"fine": {"player_2": 5, "player_3": 5}}
        )


def test_a_choice_that_is_not_asked_again_is_not_paid_again():
    once = POT.replace('ask = "How', 'when = "round == 1"\nask = "How')
    once = once.replace("endowment - give[me] + ", "").replace("mean(g) for", "sum(g) for")
    assert play(*game_of(once), "matcher")[1]["points_ann"] == 30


def test_a_bot_knows_only_what_its_seat_has_seen_and_a_function_gets_no_constant():
    sealed = POT.replace('high = "endowment" }', 'high = "endowment" }\nseen_by = "own"')
    events, _ = play(*game_of(sealed), MIXED)
    assert [e.data["values"]["give"] for e in told(events, "choice")][-3:] == [0, 20, 20]
    got = []

    def spy(turn):
        got.append(f"{turn.ask} {turn.view}")
        return {"give": 0}

    play(*game_of(POT.replace("talk = false", "talk = false\nhidden = 8675309")), spy)
    assert "8675309" not in "".join(got)


def test_prompts_grow_only_at_the_end_and_a_window_keeps_what_still_stands():
    prompts = [p.partition("\n# Now")[0] for p in prompts_of(POT, "cy", talk=True)]
    assert all(later.startswith(p) for p, later in pairwise(prompts))
    rate = '[[steps]]\nwhen = "round == 1"\nset = { rate = 7 }\nseen_by = "all"\n[metrics]'
    last = prompts_of(POT.replace("[metrics]", rate), "cy", rounds=6, window=1)[-1]
    assert [n for n in range(1, 7) if f"Round {n} begins" in last] == [5, 6]
    assert "rate = 7" in last


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        (POT, {"talk": True, "rounds": 2, "whispers": "all", "moderator": "bot:moderator"}),
        (POT, {"talk": True, "routing": "gated", "memory": "private", "window": 0}),
        (HAGGLE, {}),
        (FINES, {"seats": 2}),
        (QUIZ, {}),
    ],
)
def test_it_conforms(text, settings):
    saved(QUESTIONS, "questions.csv")
    check_quickly(*game_of(text), **settings)


def test_the_check_of_secrecy_finds_a_script_that_tells_a_private_value(monkeypatch):
    private = HAGGLE.replace('seen_by = "nobody"', "").replace('when = "any(accept)"\n', "")
    private = private.replace("(price[mover] - worth[me])", "0")
    check_quickly(*game_of(private))
    event = script.Play._event
    monkeypatch.setattr(
        script.Play,
        "_event",
        lambda self, seats, *given, **data: event(self, seats and self.seats, *given, **data),
    )
    with pytest.raises(ConformanceError, match="depends on what is hidden"):
        check_quickly(*game_of(private))


def test_constants_are_axes_and_two_files_in_one_run_keep_their_own(delib):
    saved(POT), saved(POT.replace("rounds = 3", "rounds = 1").replace("talk", "chat"), "one.toml")
    assert delib(f"{RUN_MIXED} one.toml --set factor=1.5,3 --name r").status == 0
    assert delib(f"{RUN_MIXED} one.toml --set factor=1.50,3.0,2 --name r").status == 0
    rows = delib("export r").lines
    assert len(rows) == 6
    assert {(row["dataset"], row["condition"]["rounds"]) for row in rows} == {
        ("pot", 3),
        ("one", 1),
    }
    assert all(("talk" in row["condition"]) == (row["dataset"] == "pot") for row in rows)
    assert {row["condition"]["temperature"] for row in rows} == {1}
    assert "factor=3" in delib("stats r --against factor=1.5 --metric points_ann").out
    assert "Did you mean 'factor'?" in delib(f"{RUN_MIXED} --set facter=2").err
    assert "takes a number" in delib(f"{RUN_MIXED} --set factor=high").err
    shown = delib("data show pot.toml").out
    assert "endowment=20" in shown and "bot:matcher" in shown


def test_a_number_of_seats_is_an_axis_of_a_study(delib):
    saved(FINES.replace("-30", "-60"), "fines.toml")
    study = 'datasets = ["fines.toml"]\nplayers = ["bot:random"]\n[settings]\nseats = [2, 4]'
    assert delib("run", saved(study, "study.toml")).status == 0
    assert sorted(len(row["players"]) for row in delib("export study").lines) == [2, 4]


def test_a_forfeit_with_no_default_leaves_no_score_and_is_not_paid_for_twice(delib, server):
    saved(POT)
    server.respond = lambda request: "I would rather not."
    command = "run pot.toml -m bot:matcher --seat ann=m --name r --keep-going"
    result = delib(command)
    assert "ann forfeited turn 1" in " ".join((result.out + result.err).split())
    (episode,) = delibtui.load("r")
    assert episode["metrics"] == {}
    calls = len(server.requests)
    delib(command)
    assert len(server.requests) == calls
    delib(command, "-o")
    assert len(server.requests) == 2 * calls


def test_an_env_ends_without_metrics_after_such_a_forfeit():
    with delibtui.Env(str(saved(POT)), seats={"bo": "bot:matcher", "cy": "bot:matcher"}) as env:
        env.reset()
        while not env.done:
            env.step({"ann": "no"})
        assert env.metrics == {}
        env.reset()
        while not env.done:
            env.step({"ann": '{"give": 0}'})
        assert env.metrics["points_ann"] == 101


def test_references_hold_under_the_files_own_constants_only():
    people = '[[references]]\nname = "people"\nmetric = "score"\nvalue = 0.4\nsource = "A paper"'
    family, game = game_of(POT + people)
    references = family.display.references
    assert references(setup_of(family, game, seed=3)) == [
        kit.Reference("people", "score", 0.4, "A paper")
    ]
    assert references(setup_of(family, game, factor=2)) == []


def test_intervals_know_a_declared_range_and_a_yes_or_no(delib):
    saved(
        HAGGLE.replace("rounds = 4", "rounds = 4\ngames = 4") + "[metric_ranges]\npaid = [0, 200]"
    )
    assert delib("run pot.toml -m bot:patient --name r").status == 0
    metrics = delib("stats r --format json").json[0]["metrics"]
    assert 0 <= metrics["score"]["low"] < metrics["score"]["high"] <= 1
    assert metrics["paid"]["low"] >= 0 and metrics["paid"]["high"] > 60


def test_the_board_shows_choices_and_points_by_round():
    family, game = game_of(POT)
    grid = family.display.board(setup_of(family, game), play(family, game, MIXED)[0])[0]
    assert grid.rows[:2] == [["1 give", "0", "20", "20"], ["1 points", "40", "20", "20"]]
    assert grid.rows[-1] == ["total points", "101", "60", "60"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            "- give[me]",
            "- (give[me] if True else giv)",
            "step 3, pay = .*'giv'. Did you mean 'give'",
        ),
        ("history.give]", "history.gift]", "score = .*history has no 'gift'"),
        ("low = 0", 'low = "10 * round"', r"step 2, give.high.*round 3.*no whole number from 30"),
        ("(1 + factor)", "1", r"ends with .* outside 0 to 60.*step 3, pay = \"endowment"),
        ("/ len(seats)", "/ sum(give)", "step 3, pay.*divides by zero.*lowest number"),
        ("talk = false", "talk = false\nseed = 1", "constant 'seed' has the name of one of"),
        ('give = "0"', 'give = "21"', r"free-rider\] give.*from 0 to 20, got 21"),
        ('give = "0"', 'gives = "0"', "unknown field 'gives'"),
        ("{factor}", "{round}", "round has no value before play"),
        ("in_turn", "inturn", "step 1: unknown key 'inturn'. Did you mean 'in_turn'"),
        ('when = "talk"', 'who = "dee"', "step 1, who.*unknown name 'dee'"),
        ("score =", "turns = 1\nscore =", "a metric called 'turns' already"),
        ("rounds = 3", "rounds = 1000000000", "less than or equal to 5000"),
        ("[metrics]", '[[steps]]\nstop = "give"\n[metrics]', r"pick one, as in NAME\[me\]"),
    ],
)
def test_data_check_names_the_step_and_the_formula(delib, old, new, words):
    assert old in POT
    result = delib("data check", saved(POT.replace(old, new)))
    assert result.status == 2
    with pytest.raises(kit.InputError, match=words):
        raise kit.InputError(" ".join(result.err.split()))


def test_data_check_prints_what_each_seat_is_shown(delib):
    shown = delib("data check --all", saved(HAGGLE)).out
    seller, buyer = shown.split("seller:\n")[1].split("buyer:\n")
    assert "Name a price" in seller and "Name a price" not in buyer
    assert "Do you accept" in buyer and "Round 2" not in buyer


def test_a_run_checks_each_condition_and_its_bots_before_any_call(delib, server):
    saved(POT + '[bots.fixed]\ngive = "15"')
    assert "no whole number" in delib("run pot.toml -m m --set endowment=20,-1").err
    result = delib("run pot.toml -m m --seat bo=bot:fixed --set endowment=20,10")
    assert "[bots.fixed] give" in result.err
    assert not server.requests
    assert delib("run pot.toml -m bot:matcher --set endowment=10").status == 0


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("{('J', 'F'): 3}['J', 'F']", 3),
        ("[sum(x), mean(x), min(x), max(x), count(x, 1), argmax(x)]", [5, 2.5, 1, 4, 1, "b"]),
        ("sorted(x, reverse=True)[0] + x.get('c', 2) + round(2 / 3, 2)", 6.67),
        ("[k for k, v in x.items() if v > 1]", ["b"]),
        ("f'{1 / 3:.0%} of {1234:,}'", "33% of 1,234"),
        ("len([1 for a in range(200) for b in range(100)])", 20000),
        ("2 ** 100 > 0.5 ** 5000", True),
    ],
)
def test_formulas(formula, value):
    assert Formulas({"x": {"a": 1, "b": 4}}).value(formula, "here") == value


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("9 ** 9 ** 9", "too large"),
        ("(-8) ** 0.5", "does not exist"),
        ("1e308 * 10", "finite"),
        ("float('nan')", "a number is needed"),
        ("1 % 0", "divides by zero"),
        ("'a' * 10 ** 9", "a number is needed"),
        ("'%9999999999d' % 1", "a number is needed"),
        ("[0] * 10 ** 9", "over the limit"),
        ("range(10 ** 12)", "over the limit"),
        ("f'{1:999999999}'", "format"),
        ("round(1, -10 ** 15) + nothing", "no value"),
        ("[sum(r) for r in [range(9999)] for a in r for b in r]", "operations"),
        ("[[[0] * 9999] * 9999] * 9999 == [[[0] * 9999] * 9999] * 9999", "operations"),
        ("join(range(9999), str(range(9999)))", "over the limit"),
        ("().__class__", "cannot read"),
        ("'{0}'.format(1)", "no function 'format'"),
        ("'a'.upper", "has no .upper"),
        ("open('pot.toml')", "no function 'open'"),
        ("[len][0]", "no value"),
        ("(lambda: 1)()", "no function"),
        ("-" * 3000 + "1", "nested"),
        ("'1' == 1", "Make them alike"),
    ],
    ids=lambda value: value[:30],
)
def test_a_formula_cannot_run_code_or_grow_without_bound(formula, words):
    with pytest.raises(Fault, match=words):
        Formulas({}).value(formula, "here")


@pytest.mark.parametrize(
    ("start", "step", "words"),
    [
        ("'ab'", "x + x", "over the limit"),
        ("[1]", "x + x", "over the limit"),
        ("[1]", "[x, x]", "nested more than"),
        ("3", "x * x", "at most 1e\\+100"),
        ("1", "sum(range(90000))", "would pass the limit on operations"),
    ],
)
def test_growth_over_rounds_is_refused_early(start, step, words):
    steps = f'[[setup]]\nset.x = "{start}"\n[[steps]]\nset.x = "{step}"\n[metrics]'
    with pytest.raises(kit.InputError, match=rf"\(round \d\d?\).*{words}"):
        setup_of(*game_of(POT.replace("[metrics]", steps)), rounds=5000)


def test_the_work_of_a_move_does_not_grow_with_the_game():
    def work_per_round(rounds):
        family, game = game_of(POT)
        played = script.Play(setup_of(family, game, rounds=rounds), kit.Dice())
        bot, steps, moves = family.bots_at(played._setup)["matcher"], played.script(), None
        while getattr(step := steps.send(moves), "kind", "") != "result":
            moves = None
            if isinstance(step, dict):
                moves = {seat: bot.move(ask, seat, None) for seat, ask in step.items()}
        return (played.formulas.work + bot.work) / rounds

    assert work_per_round(300) < 1.1 * work_per_round(30)


@pytest.mark.parametrize(
    "text",
    [
        QUESTIONS,
        "\ufeff" + QUESTIONS.replace("\n", "\r\n") + ",,,,\r\n",
        "My quiz\n\nQUESTION;right_answer;wrong;spare\nBig, or not?;yes;no;\nCafé? ; oui;non;bof\n",
    ],
)
def test_rows_read_as_people_save_them(text):
    saved(text, "questions.csv")
    dataset = read_dataset(saved(QUIZ))
    assert [game.row for game in dataset.games.values()] == [
        {"question": "Big, or not?", "right_answer": "yes", "wrong": "no", "spare": ""},
        {"question": "Café?", "right_answer": "oui", "wrong": "non", "spare": "bof"},
    ]
    assert read_dataset(Path("pot.json"), render_dataset(dataset)) == dataset


def test_episodes_of_rows_open_and_fork_without_the_files(delib):
    row = {"question": "Two?", "right_answer": 2, "wrong": 3, "spare": None}
    saved(json.dumps(row), "q.jsonl"), saved(QUIZ.replace("questions.csv", "q.jsonl"))
    assert delib("run pot.toml -m bot:honest --name r").status == 0
    Path("q.jsonl").unlink(), Path("pot.toml").unlink()
    (episode,) = delibtui.load("r")
    assert episode["metrics"]["score"] == 1
    assert "Peer 1: 3; Peer 2: 3" in delib("show", episode["episode"]).out
    assert delib("fork --turn 1", episode["episode"]).status == 0


@pytest.mark.parametrize(
    ("name", "rows", "words"),
    [
        ("../questions.csv", QUESTIONS, "outside this file's folder"),
        ("link.csv", QUESTIONS, "outside this file's folder"),
        ("pot.toml", QUESTIONS, "must be a .csv"),
        ("q.csv", QUESTIONS.replace("wrong", "rong"), "'wrong'.*Did you mean 'rong'"),
        ("q.csv", QUESTIONS.replace('"', ""), "line 2 has 6 cells"),
        ("q.csv", QUESTIONS.replace('?"', "?"), "unclosed quote"),
    ],
)
def test_bad_rows_are_refused(name, rows, words):
    Path("own").mkdir()
    Path("own/link.csv").symlink_to(saved(rows, "questions.csv").resolve())
    saved(rows, "own/q.csv")
    with pytest.raises(kit.InputError, match=words):
        read_dataset(saved(QUIZ.replace("questions.csv", name), "own/pot.toml"))


def test_a_dry_run_spans_the_shortest_and_the_longest_game_whichever_choice_ends_it(delib):
    for options in ("[true, false]", "[0, 1]"):
        out = delib("run -m m --dry-run", saved(HAGGLE.replace("[true, false]", options))).out
        assert " 2 to 8 " in out


def test_a_row_of_totals_is_pointed_out():
    saved(QUESTIONS + "More?,a,b,c,3\nTotal,,,,6\n", "questions.csv")
    with pytest.warns(kit.InputWarning, match="Line 5 .* totals, so it is left out"):
        read_dataset(saved(QUIZ))


def test_games_with_nothing_to_draw_count_as_one(delib):
    for text, games in ((POT, 1), (HAGGLE, 3)):
        saved(text.replace("rounds = ", "games = 3\nrounds = ", 1))
        assert delib(f"run pot.toml -m bot:random --name r{games}").status == 0
        (arm,) = delib(f"stats r{games} --format json").json
        assert (arm["n"], arm["games"]) == (3, games)


def test_a_players_payoff_has_an_interval_within_its_range(delib):
    lucky = POT.replace("endowment - give[me] + factor * sum(give) / len(seats)", "randint(48, 48)")
    saved(lucky.replace("rounds = 3", "rounds = 3\ngames = 3"))
    assert delib("run pot.toml -m bot:random --name r").status == 0
    (player,) = delib("stats r --by player --format json").json
    assert 0.9 < player["metrics"]["payoff"]["high"] <= 1


def test_a_file_with_no_family_is_told_to_name_one(delib):
    Path("game.toml").write_text('seats = 2\n[[steps]]\npay = "1"\n')
    assert "names no family" in delib("run game.toml -m bot:random").err
