"""A run as a study that plays it again, or else as a record of what is stored."""

from typing import Any

import tomli_w

from delibtui.engine.escaping import one_line
from delibtui.episodes.open_games import people_playing
from delibtui.errors import InputError
from delibtui.models.config import Config
from delibtui.output.report.commands import procedure_text, without_nulls
from delibtui.store.database import Store
from delibtui.store.participants import served_run
from delibtui.sweep.recorded import RecordedRun, study_text


def study_file(store: Store, name: str, config: Config) -> tuple[str, str]:
    """Its text, and the reason if `delib run` cannot play it."""
    run = RecordedRun(store, name)
    try:
        return study_text(run, config), ""
    except InputError as error:
        reason = one_line(str(error))
    arms: list[dict[str, Any]] = []
    for arm in run.arms:
        # The settings of a game that is still open hold its seed.
        known = [episode for episode in arm.episodes if not people_playing(episode)]
        played: dict[str, Any] = {
            "dataset": arm.dataset,
            "family": arm.family,
            "players": dict(arm.players),
        }
        if known:
            played |= {
                "fork": arm.branch or None,
                "games": sorted({episode.game for episode in known}),
                "episodes": len(known),
                "rules_version": known[0].rules_version,
                "settings": dict(arm.condition),
                "models": {n: m for episode in known for n, m in episode.models.items()} or None,
            }
        arms.append(without_nulls(played))
    head = f"# A record of what is stored. `delib run` cannot play it.\n# {reason}\n"
    parts = [head + tomli_w.dumps({"name": name, "arms": arms}, multiline_strings=True)]
    if served := served_run(store, name):
        parts.append(procedure_text(served))
    return "\n".join(parts), reason
