"""The folder for a paper."""

import json
import tomllib
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from matplotlib.text import Text

import delibtui
from delibtui.errors import InputError
from delibtui.families.committee import account, variants
from delibtui.families.committee.game import Case
from delibtui.output.charts import costs_of
from delibtui.output.numbers import p_text
from delibtui.output.paper import drawing
from delibtui.output.paper.courses import courses_of
from delibtui.output.paper.folder import _with_printed_p
from delibtui.output.paper.saving import save
from delibtui.output.summaries import Summary
from delibtui.output.tables import TextTable
from delibtui.stats.estimates import Estimate
from delibtui.store.database import Store
from delibtui.store.episodes import add_episode, list_episodes
from tests.fake_model import answer
from tests.server import completion, failure
from tests.stats.test_participants import HARD, SOFT, lab  # noqa: F401

HALF = Estimate(0.5, 0.1, 0.3, 0.75, 4, 4)


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing takes most of the time."""
    monkeypatch.setattr("delibtui.output.paper.folder._plates", lambda *given: iter(()))


def read(name):
    return Path("paper", name).read_text(encoding="utf-8")


def test_the_folder_has_what_the_other_commands_give(delib):
    delib("run dictator -m bot:random --repeats 3 --name r")
    said = delib("report r --paper")
    assert said.status == 0 and "methods.md" in said.err and "dictator-score" in said.err
    assert read("table.tex") == delib("stats r --format latex").out
    assert "over repeats of one game" in read("table.tex")
    assert read("moves.csv") == delib("export r --format moves").out
    assert read("study.toml") == delib("runs r --study").out
    assert "bot:random was a scripted bot, not a language model" in read("methods.md")
    pdf = Path("paper/dictator-score.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert "13,232 people" in read("dictator-given.svg")


def test_methods_give_what_was_sent_and_who_answered(delib, server, undrawn):
    def respond(body):
        if "temperature" in body:
            return failure(400, "Unsupported parameter: 'temperature'", param="temperature")
        reply = completion(answer(body))
        return replace(reply, body=reply.body | {"model": "m-2031-01-02"})

    server.respond = respond
    delib("run dictator -m m --name r")
    with Store(Path("runs.db")) as store:
        store.write("UPDATE calls SET answered_at = '2031-03-04T10:00:00+00:00'", ())
        add_episode(store, replace(list_episodes(store, ["r"])[0], id="x", status="error"))
    delibtui.load("r").report("paper", paper=True)
    methods = read("methods.md")
    assert "m (reported by its server as m-2031-01-02), queried on 4 March 2031." in methods
    assert "the server's default temperature" in methods and "temperature 0" not in methods
    assert "Of the two episodes begun, we excluded one episode that failed." in methods
    assert "Holm" not in methods and "bot" not in methods


def test_a_course_follows_each_player_beside_the_reference_that_fits(delib):
    delib("run dilemma -m bot:tit-for-tat -m bot:cooperator --seat player_2=bot:defect-once")
    with Store(Path("runs.db")) as store:
        (course,) = courses_of(store, Summary(store, list_episodes(store, [])).arms)
    curve = course.series["bot:tit-for-tat as player_1 with bot:defect-once"]
    assert [curve[number].mean for number in (1, 2, 3)] == [1, 0, 1]
    assert (course.measure.label, course.step) == ("share choosing cooperate", "round")
    assert [reference.value for reference in course.published] == [0.477]


def test_a_served_run_is_recorded_without_its_secrets(delib, lab, undrawn):  # noqa: F811
    for index in range(4):
        lab.group((SOFT, HARD)[index % 2], {0: index / 10, 1: 0.5})
    said = delib(f"report study --paper --against {SOFT}")
    assert said.status == 0 and "only records what is stored" in said.err
    study = tomllib.loads(read("study.toml"))
    assert study["people"]["places"] == 500 and len(study["arms"]) == 2
    assert "cluster-robust" in read("methods.md") and "4 completed" in read("methods.md")
    everything = "".join(read(path.name) for path in Path("paper").iterdir())
    assert "C0DE99" not in everything and "s3cret" not in everything


def test_an_open_games_settings_are_withheld(delib, undrawn):
    delib("run dictator -m bot:random --name r")
    delib("play dilemma -m bot:random --plain --set seed=987654", stdin='{"option": "J"}\n')
    delib("play dilemma -m bot:random --plain --set seed=1", stdin='{"option": "J"}\n')
    for flag, is_shown in (("", False), ("--reveal", True)):
        assert delib(f"report r play --paper {flag}").status == 0
        assert any("987654" in read(path.name) for path in Path("paper").iterdir()) == is_shown
    assert "two episodes that had not finished" in read("methods.md")


def test_ranks_are_ranges_where_the_tests_cannot_tell(delib, undrawn):
    delib("run dictator -m bot:random --name r")
    with Store(Path("runs.db")) as store:
        (played,) = list_episodes(store, ["r"])
        for name, shift in (("a", 0.3), ("b", 0), ("c", 0)):
            for game in range(10):
                score = 0.2 + shift + (0.01 if (game % 2 == 0) == (name == "b") else 0)
                seats = dict.fromkeys(played.players, f"bot:{name}")
                own = {f"payoff_{seat}": score for seat in seats} | {"score": score}
                place = {
                    "game": game,
                    "game_hash": store.put_text(" " * game + text(store, played)),
                }
                changes = {
                    "players": seats,
                    "lineup": seats,
                    "metrics": played.metrics | own,
                    **place,
                }
                add_episode(store, replace(played, id=f"{name}{game}", **changes))
        store.write("UPDATE episodes SET status = 'replaced' WHERE id = ?", (played.id,))
    rows = delib("stats r --by player --format json").json
    assert [(row["best_rank"], row["worst_rank"]) for row in rows] == [(1, 1), (2, 3), (2, 3)]
    delib("report r")
    assert Path("report.html").read_text(encoding="utf-8").count('"rank">2-3<') == 2


def text(store, episode):
    return json.dumps(json.loads(store.get_text(episode.game_hash)))


def test_only_its_own_unedited_files_are_replaced_or_removed(tmp_path):
    def write(**files):
        made = tmp_path / "-".join(files.values())
        made.mkdir(exist_ok=True)
        for name, content in files.items():
            (made / name).write_text(content)
        return save(made, Path("paper"))

    write(table="1", stale="1", touched="1")
    for name in ("touched", "study"):
        Path("paper", name).write_text("mine")
    with pytest.raises(InputError, match="paper: study"):
        write(table="2", study="2")
    assert (read("table"), read("stale")) == ("1", "1")
    assert write(table="3") == ["touched"]
    left = {path.name: read(path.name) for path in Path("paper").glob("[a-z]*")}
    assert left == {"table": "3", "touched": "mine", "study": "mine"}


def test_long_names_fit_and_stay_text():
    name = r"_$\nosuch$ " + "W" * 70
    for figure in (
        drawing.rows("Score", [(name, HALF)]),
        drawing.course("Round", "Gift", {name: {1: HALF, 2: HALF}}),
    ):
        figure.draw_without_rendering()
        (label,) = {t for t in figure.findobj(Text) if t.get_text().startswith(r"_$\nosuch$")}
        box = label.get_window_extent()
        assert label.get_text().count("W") == 70 and label.get_size() >= 7
        assert figure.bbox.contains(*box.p0) and figure.bbox.contains(*box.p1)


def test_a_cost_from_a_table_of_prices_is_called_an_estimate(delib):
    delib("run dictator -m bot:random --name r")
    for table, unit in ((None, "US dollars"), ("prices 1", "estimated US dollars")):
        with Store(Path("runs.db")) as store:
            (played,) = list_episodes(store, ["r"])
            (arm,) = Summary(store, [replace(played, cost_usd=0.5, price_table=table)]).arms
        assert costs_of({"arm": arm}) == (unit, {"arm": 0.5})


def test_no_line_crosses_a_round_that_was_not_measured():
    stages = {0: "poll", 1: "poll", 3: "ballot"}
    figure = drawing.course("Round", "Right", {"a": dict.fromkeys(stages, HALF)}, stages=stages)
    (axes,) = figure.axes
    assert [y == 0.5 for y in axes.lines[0].get_ydata()] == [True, True, False, True]
    assert [t.get_text() for t in axes.get_xticklabels()] == ["0\npoll", "1\npoll", "3\nballot"]


def test_a_committees_paper_says_what_was_varied_and_who_is_not_drawn(delib, monkeypatch):
    for name in ("course", "rows"):
        monkeypatch.setattr(drawing, name, lambda *given, **named: None)
    monkeypatch.setattr("delibtui.output.paper.folder.files_of", lambda figure: ({}, True))
    delib("data new committee case.toml")
    delib("data vary case.toml --count 3 --name cases")
    delib("run cases -m bot:honest -m bot:silent --name r")
    assert delib("report r --paper --against bot:silent").status == 0
    methods = read("methods.md")
    assert "made by varying case with random seed 0" in methods
    assert "differed in the order of the options" in methods
    assert "each other player with the baseline, bot:silent, using" in methods
    assert not any(words in methods for words in ("top quarter", "payoffs", "lineup"))
    assert "Not shown, for lack of this measure: bot:silent." in read("captions.md")


@pytest.mark.parametrize(
    ("part", "said"),
    [
        ("order", "the order of the options"),
        ("names", "which option bore which name"),
        ("holders", "which member held which private facts"),
        ("seats", "the members' speaking order"),
    ],
)
def test_only_what_differs_among_variants_is_said_to(part, said):
    case = Case(
        title="Site",
        story="Choose.",
        options=["Millfield", "Quayside"],
        answer="Quayside",
        members=[{"name": "Mayor"}, {"name": "Doctor"}],
        facts=[{"text": "Millfield floods.", "holders": ["Mayor"]}],
    )
    made, _ = variants.vary(case, 2, Random(0), {p: p == part for p in variants.PARTS}, {})
    # Names keep their places in the list, so the options behind them move.
    assert list(account.varied(made)) == ["the order of the options"] * (part == "names") + [said]


def test_a_tiny_p_is_printed_as_a_bound():
    table = TextTable("t", ["arm", "raw p"], [["e", p_text(6e-27)], ["f", p_text(0.02)]])
    assert _with_printed_p(table).rows == [["e", "< 0.001"], ["f", "0.020"]]
