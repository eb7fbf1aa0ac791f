"""Games that people have yet to finish, whose secrets are withheld unless they are asked for."""

import shlex
from collections.abc import Iterable, Mapping

from delibtui.engine.player_names import is_human
from delibtui.families import is_game_file, source_of
from delibtui.store.database import Store, to_json
from delibtui.store.episodes import Episode, select_episodes

OPEN = ("unfinished", "error")  # either can be resumed
HAS_PEOPLE = "EXISTS (SELECT 1 FROM json_each(players) WHERE value || ':' GLOB 'human:*')"
# Participants play from their browsers, so whoever reads the database is not one of them.
IS_OPEN = f"status IN {OPEN} AND participants IS NULL AND {HAS_PEOPLE}"


def code_option(episode: Episode) -> str:
    """What a command needs to find the rules of a game in a loose file."""
    file = source_of(episode.family)
    return f" --code {shlex.quote(file)}" if is_game_file(file) else ""


def resume_command(episode: Episode) -> str:
    return f"delib play --resume {episode.id}{code_option(episode)}"


def people_playing(episode: Episode) -> list[str]:
    """The seats of people in an episode that is not over."""
    if episode.status not in OPEN or episode.participants:
        return []
    return [seat for seat, player in episode.players.items() if is_human(player)]


def games_in_play(store: Store) -> dict[str, Episode]:
    """By the game's hash. One is left out once its people have learnt the truth in another play."""
    if not (episodes := select_episodes(store, IS_OPEN, [])):
        return {}
    finished = select_episodes(
        store,
        f"status = 'done' AND source IS NULL AND participants IS NULL AND {HAS_PEOPLE}"
        " AND game_text IN (SELECT value FROM json_each(?)) ORDER BY finished_at",
        [to_json([episode.game_hash for episode in episodes])],
    )
    told_at = {
        (play.game_hash, player): play.finished_at or ""
        for play in finished
        for player in play.players.values()
    }
    return {
        episode.game_hash: episode
        for episode in episodes
        for seat in people_playing(episode)
        if told_at.get((episode.game_hash, episode.players[seat]), "") < episode.started_at
    }


def spoils(episode: Episode, in_play: Mapping[str, Episode]) -> bool:
    """Any other episode of an open game shows the same secrets."""
    return episode.game_hash in in_play and not people_playing(episode)


def withheld_notice(episodes: Iterable[Episode]) -> str:
    """Empty if none of them is open."""
    if not (count := sum(bool(people_playing(episode)) for episode in episodes)):
        return ""
    games = "1 game" if count == 1 else f"{count:,} games"
    return (
        f"Left out: the secrets of {games} that a person is still playing. --reveal includes them."
    )
