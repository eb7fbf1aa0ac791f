"""With a fixed partner, the players that were varied are compared with each other."""

from statistics import fmean

import pytest

from delibtui.output.leaderboards import leaderboards
from delibtui.output.summaries import Summary
from delibtui.store.database import Store
from delibtui.store.episodes import episodes_of_run


def words(result):
    return " ".join(result.out.split())


def board():
    with Store(None, create=False) as store:
        (found,) = leaderboards(store, Summary(store, episodes_of_run(store, "r")).arms)
    return found


@pytest.mark.parametrize("partner", ["bot:tit-for-tat", "bot:random"])
def test_a_partner_is_not_ranked_nor_mixed_with_its_own_varied_seat(delib, partner):
    run = f"run dilemma -m bot:random -m bot:grudger --seat player_2={partner} --repeats 20"
    said = words(delib(f"{run} --name r"))
    assert f"Each played with player_2={partner}." in said
    assert not any(words in said for words in ("Not ranked", "side by side", "p_holm"))
    entries = {entry.player: entry for entry in board().entries}
    assert entries.keys() == {"bot:random", "bot:grudger"}
    assert all(entry.ranks for entry in entries.values())
    own = [e for e in delib("export r").lines if e["players"]["player_1"] == "bot:random"]
    earned = fmean(episode["metrics"]["payoff_player_1"] for episode in own)
    assert entries["bot:random"].value.mean == pytest.approx(earned)
    assert f"bot:random {earned:.3f}" in said


def test_players_that_fill_several_seats_beside_a_partner_are_compared(delib):
    delib("run committee -m bot:honest -m bot:random --seat member_1=bot:silent -e 3 --name r")
    assert [(len(e.leads), e.leads[0].pairs) for e in board().entries] == [(1, 3), (1, 3)]


def test_a_partner_leaves_no_caveat_and_no_empty_row(delib):
    players = "-m bot:honest -m bot:random -e 1"
    assert "side by side" not in words(delib(f"run stakeholders {players} --seat p1=bot:doormat"))
    said = words(delib(f"run committee {players} --seat member_1=bot:silent --cross-play"))
    assert said.count("bot:silent") == 1 and "- -" not in said


def test_variants_of_a_case_are_not_called_shared_games(delib):
    delib("data generate committee --name few --count 2 --members 3 --rounds 1")
    delib("data vary few --count 2 --name varied")
    delib("run varied -m bot:honest -m bot:silent --name r")
    assert "2 shared cases" in words(delib("stats r --by player"))
    assert "2 shared cases" in " ".join(board().notes)
