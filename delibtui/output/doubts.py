"""Warnings that bear on whether a figure is true, in as few lines as say them."""

from collections.abc import Sequence

from delibtui.engine.events import FORFEIT
from delibtui.episodes.arms import FORFEITED, MOST_FORFEITED, condition_labels
from delibtui.episodes.forfeits import KINDS, Turns, count_turns
from delibtui.output.tables import gathered
from delibtui.stats.arms import MeasuredArm, labelled_warnings
from delibtui.store.database import Store
from delibtui.store.events import count_by_seat, steps_of_kinds


def arm_warnings(arms: Sequence[MeasuredArm]) -> list[str]:
    """All but those of forfeits, which are told by player."""
    found = [f"Warning: {w}" for w in labelled_warnings(arms) if not w.endswith(FORFEITED)]
    errors = [e.error for arm in arms for e in arm.episodes if e.status == "error"]
    failures = [w for w in found if any(w.endswith(f"The first: {e}") for e in {*errors})]
    in_all = (
        f"Warning: {len(errors)} episodes of {len(failures)} arms failed, and are in no mean. "
        f"The first: {next(iter(errors), '')}"
    )
    return [*(w for w in found if w not in failures), *gathered(failures, in_all)]


def forfeit_warnings(store: Store, arms: Sequence[MeasuredArm]) -> list[str]:
    """A line for each player that forfeited, in episodes with a score or without."""
    # After a dropout, a stand-in's turns are in the participant's seat.
    played = {e.id: e for arm in arms for e in arm.episodes if e.status != "dropout"}
    suspect = [i for i, e in played.items() if e.status != "done" or e.metrics.get("forfeits")]
    players = {played[i].players.get(s) for i, s, _ in count_by_seat(store, suspect, [FORFEIT])}
    theirs = [i for i, episode in played.items() if players & {*episode.players.values()}]
    steps = steps_of_kinds(store, theirs, KINDS)
    places: dict[str, dict[str, Turns]] = {}
    for arm, condition in zip(arms, condition_labels(arms), strict=True):
        counted = places.setdefault(f"{arm.dataset} {condition}".strip(), {})
        for episode in arm.episodes:
            count_turns(episode, steps.get(episode.id, ()), counted)
    lines = []
    for player in sorted({player for counted in places.values() for player in counted}):
        own = {place: counted[player] for place, counted in places.items() if player in counted}
        if (turns := sum(own.values(), Turns())).causes:
            worst = max(own, key=lambda place: own[place].share_forfeited)
            share = own[worst].share_forfeited
            stands_out = share > max(MOST_FORFEITED, 1.5 * turns.share_forfeited)
            where = f" In {worst} it was {share:.0%}." * stands_out
            lines.append(f"Warning: {turns.line(player)}{where}")
    return lines
