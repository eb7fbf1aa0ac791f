"""Choosing another episode of the same game."""

from collections.abc import Sequence

from textual import on
from textual.app import ComposeResult
from textual.widgets import OptionList

from delibtui.episodes.arms import branch_label, condition_label, players_label
from delibtui.episodes.open_games import people_playing
from delibtui.output.numbers import figure
from delibtui.store.database import Store
from delibtui.store.episodes import Episode, select_episodes
from delibtui.tui.base import Dialog, label
from delibtui.tui.keys_line import KeysLine

MAX_CHOICES = 500


def same_game(store: Store, episode: Episode) -> list[Episode]:
    """Its parent and its forks come first. A person's open game is not on show."""
    found = select_episodes(
        store,
        "game_text = ? AND id != ? AND status != 'replaced'"
        " ORDER BY id IS ? DESC, parent IS ? DESC, run, lineup, condition, repeat LIMIT ?",
        [episode.game_hash, episode.id, episode.parent, episode.id, MAX_CHOICES],
    )
    return [e for e in found if not people_playing(e)]


class CompareDialog(Dialog[Episode]):
    def __init__(self, episode: Episode, others: Sequence[Episode]) -> None:
        super().__init__()
        self.episode, self.others = episode, others

    def _describe(self, other: Episode) -> str:
        differing = [k for k, v in other.condition.items() if self.episode.condition.get(k) != v]
        parts = (
            "dropout" if other.status == "dropout" else figure(other.score),
            players_label(other.players),
            condition_label(other.condition, differing),
            "its parent"
            if other.id == self.episode.parent
            else branch_label(other.parent, other.fork),
            f"run {other.run}",
        )
        return " · ".join(filter(None, parts))

    def compose(self) -> ComposeResult:
        choices = OptionList(*(label(self._describe(e)) for e in self.others), classes="dialog")
        choices.border_title = "Compare with"
        yield choices
        yield KeysLine(show_command_palette=False)

    @on(OptionList.OptionSelected)
    def _chosen(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self.others[event.option_index])
