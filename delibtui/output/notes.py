"""Sentences that go with the figures: who answered, what is absent, what could not be shown."""

import shlex
from collections.abc import Iterable, Sequence

from delibtui.engine.player_names import is_bot
from delibtui.stats.arms import READ, MeasuredArm
from delibtui.stats.comparison import Comparison
from delibtui.stats.variants import CASE, VARIANT
from delibtui.store.model_names import clashes_among

MOST_NAMED = 3


def listed(names: Sequence[str]) -> str:
    if len(names) > MOST_NAMED:
        names = [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED} more"]
    return " and ".join(filter(None, ["; ".join(names[:-1]), names[-1]]))


def too_few(
    pairs: Iterable[int], comparisons: int, needed: int, *, by_repeat: bool, by_case: bool = False
) -> str:
    """What is said in place of "cannot be told apart", where nothing could have been."""
    least, most = min(counts := set(pairs)), max(counts)
    count = f"{least} to {most}" if least < most else str(most)
    unit = "independent repeat" if by_repeat else "shared case" if by_case else "shared game"
    unit += "s" * (most > 1)
    among = f"With {comparisons} comparisons, " if comparisons > 1 else ""
    return f"{among}{count} {unit} could show no difference at all; {needed} are the least."


def counts_cases(arms: Sequence[MeasuredArm]) -> bool:
    """Whether tests among these count a case and all its variants as one."""
    return any(arm.cases.unit == CASE for arm in arms)


def too_few_games(shown: Sequence[Comparison], among: Sequence[Comparison], metric: str) -> str:
    """A sentence on those of `shown` that could not have been significant, if there are any."""
    short = [(c, d) for c in shown if (d := c.metrics.get(metric)) and d.games_needed]
    if not short:
        return ""
    return too_few(
        (d.pairs for _, d in short),
        sum(metric in c.metrics for c in among),
        short[0][1].games_needed or 0,
        by_repeat=all(c.by_repeat for c, _ in short),
        by_case=all(c.cases and c.cases.unit == CASE for c, _ in short),
    )


def plural(unit: str) -> str:
    return "people" if unit == "person" else f"{unit}s"


def sampled(arms: Sequence[MeasuredArm]) -> str:
    """What the standard errors of these arms are over."""
    kinds = (plural(arm.unit or arm.cases.unit or "game") for arm in arms if arm.done)
    return " or ".join(dict.fromkeys(kinds)) or "games"


def unit_notes(arms: Sequence[MeasuredArm]) -> list[str]:
    """What the results generalise to, where that is not other games."""
    return _people_notes(arms) + variant_notes(arms)


def variant_notes(arms: Sequence[MeasuredArm]) -> list[str]:
    meanings = {
        VARIANT: "the games are variants of one case. They are the sample, so the results speak "
        "for that case alone.",
        CASE: "a case and all its variants count as one sample, so the results speak for other "
        "cases like these.",
    }
    played, notes = [arm for arm in arms if arm.done], []
    for unit, meaning in meanings.items():
        if own := [arm for arm in played if arm.cases.unit == unit]:
            where = f"In {listed(list(dict.fromkeys(arm.dataset for arm in own)))}"
            others = {arm.dataset for arm in played if arm.cases.unit != unit}
            if others & {arm.dataset for arm in own}:
                where += f", for arms that played {'several cases' if unit == CASE else 'one case'}"
            notes.append(f"{where}, {meaning}")
    return notes


def _people_notes(arms: Sequence[MeasuredArm]) -> list[str]:
    if not (units := " or ".join(dict.fromkeys(arm.unit for arm in arms if arm.unit))):
        return []
    where = "The" if all(arm.unit or not arm.done for arm in arms) else "Where people played, the"
    return [
        f"{where} unit is the {units}, whose games count as one sample. The results speak for "
        "these games, with other people like these."
    ]


def stopping_notes(arms: Iterable[MeasuredArm]) -> list[str]:
    if all(arm.level_share == 1 for arm in arms):
        return []
    return [
        "The run had planned looks, and intervals and p allow for them. A difference that stopped "
        "it early tends to be too large, so report its interval."
    ]


def answerer_notes(arms: Sequence[MeasuredArm]) -> list[str]:
    found = (pair for arm in arms for pair in arm.other_models.items())
    notes = [f"{player} was answered by {' and '.join(names)}." for player, names in found]
    notes += [
        f"Warning: {clash.cause}" + ("." if clash.changed else ", so they are not compared.")
        for clash in clashes_among(a for arm in arms for a in arm.answerers).values()
    ]
    return list(dict.fromkeys(notes))


def provenance_notes(labels: Sequence[str], arms: Sequence[MeasuredArm]) -> list[str]:
    """Who answered, in which reply mode, and what counts once."""
    labelled = list(zip(labels, arms, strict=True))
    notes = unit_notes(arms) + stopping_notes(arms) + answerer_notes(arms)
    if len({mode for arm in arms for mode in arm.by_reply_mode}) > 1:
        modes: dict[str, dict[str, None]] = {}
        for label, arm in labelled:
            if arm.by_reply_mode:
                modes.setdefault(" and ".join(arm.by_reply_mode), {})[label] = None
        notes += [f"Reply mode {mode}: {'; '.join(names)}." for mode, names in modes.items()]
    notes += [
        f"{label}: its {len(arm.done)} episodes count as {arm.n}, since the rest are copies."
        for label, arm in labelled
        if arm.n < len(arm.done)
    ]
    return notes


def unread_notes(
    arms: Sequence[MeasuredArm], metrics: Iterable[str], *, remedy: bool = True
) -> list[str]:
    """One line, if any of these figures is absent because talk went unread."""
    plain = (name for name in dict.fromkeys(metrics) if not name.startswith(READ))
    names = [name for name in plain if any(name in arm.untold for arm in arms)]
    if not names:
        return []
    unread = [arm for arm in arms if arm.untold.intersection(names)]
    line = f"Absent where talk went unread: {', '.join(names)}."
    # A script's talk is not worth paying a reader for.
    unread = [arm for arm in unread if remedy and (arm.is_read or not _is_scripted(arm))]
    return [f"{line} {_how_to_read(unread, names[0])}" if unread else line]


def _is_scripted(arm: MeasuredArm) -> bool:
    """A fork may put anybody's words in a bot's mouth."""
    return not arm.branch and all(map(is_bot, arm.players.values()))


def _how_to_read(arms: Sequence[MeasuredArm], name: str) -> str:
    if not (runs := dict.fromkeys(arm.run for arm in arms if not arm.is_read)):
        return f"For a reader's figures, see {READ}{name} and the like."
    return f"For {READ}{name} and the like: {_annotate(runs)}"


def _annotate(runs: Iterable[str]) -> str:
    # A player's row has no run of its own.
    return f"delib annotate {shlex.join(filter(None, runs)) or 'RUN'} --rubric claims -m READER"


def why_absent(name: str, arms: Sequence[MeasuredArm]) -> str:
    if name.startswith(READ) and any(arm.is_read and name in arm.untold for arm in arms):
        again = _annotate(dict.fromkeys(arm.run for arm in arms if name in arm.untold))
        return f"{name} is absent, since some messages have no labels. Run: {again} --retry-failed"
    if name.startswith(READ) and all(arm.is_read for arm in arms):
        return f"{name} is not defined in any of these episodes."
    how = _how_to_read(arms, name.removeprefix(READ))
    return f"{name} is absent, since it rests on what was claimed, and no code reads talk. {how}"
