"""A methods paragraph. Every sentence rests on what is stored, and what is not stored is absent."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from math import isinf
from statistics import fmean
from typing import Any

from delibtui.engine.escaping import for_markdown
from delibtui.episodes.arms import setting_label
from delibtui.labels.agreement import Agreement, agreements
from delibtui.labels.judged import markings
from delibtui.labels.label_sets import LabelSet, is_judge, label_sets
from delibtui.output.headings import heading, meaning
from delibtui.output.leaderboards import Leaderboard
from delibtui.output.notes import stopping_notes, too_few_games, unit_notes
from delibtui.output.overview import units_of
from delibtui.output.paper.origins import game_sentences
from delibtui.output.paper.prose import counted, dated, series, spanned
from delibtui.output.paper.who_played import player_sentences
from delibtui.output.summaries import Summary
from delibtui.stats.arms import MeasuredArm
from delibtui.stats.comparison import Comparison
from delibtui.stats.conditions import WITH_THE_PLAYER, table_conditions
from delibtui.stats.differences import NEAR_CEILING, Pairs
from delibtui.stats.estimates import LEVEL
from delibtui.stats.grouping import grouped
from delibtui.stats.pairing import shared_by
from delibtui.store.answerers import judges_of_runs
from delibtui.store.database import Store, to_json
from delibtui.store.episodes import Episode, require_runs
from delibtui.store.stopping_rules import stopping_rule

UNSAID = ("schemas", "temperature", "max_tokens")  # the requests say how these came out
LEFT_OUT = {
    "error": "that failed",
    "unfinished": "that had not finished",
    "dropout": "that a participant left",
}
AGREEMENT = {  # the first that is defined is given
    "weighted_kappa": "weighted kappa",
    "kappa": "Cohen's kappa",
    "accuracy": "kappa undefined and raw agreement",
}
JUDGED_AT = """SELECT min(answered_at), max(answered_at) FROM judge_calls
    WHERE error IS NULL AND version = ? AND episode IN (SELECT value FROM json_each(?))"""


def methods_text(
    summary: Summary,
    metrics: Sequence[str],
    compared: Sequence[Comparison],
    boards: Sequence[Leaderboard],
    withheld: Sequence[Episode],
) -> str:
    """`withheld` are the open games that the summary leaves out."""
    store, arms = summary.store, summary.arms
    played = [arm for arm in arms if arm.done]
    datasets = grouped(played, lambda arm: arm.dataset)
    sentences = [
        s for own in datasets.values() for s in (*game_sentences(store, own), *_design(own))
    ]
    sentences += player_sentences(store, played)
    sentences += _exclusions(arms, [*summary.episodes, *withheld])
    sentences += _stopping(store, played)
    sentences += _estimates(summary, played, metrics)
    sentences += _tests(summary.against or "", metrics, compared, boards)
    sentences += _judges(summary)
    sentences.append(f"The analysis was made with delib {version('delibtui')}.")
    text = " ".join(sentences).replace("Holm's correction", "Holm's (1979) correction", 1)
    return for_markdown(text)


def _design(arms: Sequence[MeasuredArm]) -> Iterator[str]:
    done = [episode for arm in arms for episode in arm.done]
    games = {(episode.game, episode.game_hash) for episode in done}
    seats = spanned((len(episode.contestants) for episode in done), "seat")
    lineups = {json.dumps(arm.players, sort_keys=True) for arm in arms}
    mixed = {len(set(episode.contestants.values())) > 1 for episode in done}
    seating = {
        (False,): ", with the same player in every seat" * (seats != "one seat"),
        (True,): f", filled by different players in {counted(len(lineups), 'lineup')}",
        (False, True): ", filled by one player or by different ones, in "
        + counted(len(lineups), "lineup"),
    }[tuple(sorted(mixed))]
    who = f"{'each' if len(lineups) > 1 else 'the'} {'lineup' if True in mixed else 'player'}"
    if all(arm.is_people for arm in arms):
        seating, who = ", taken by people", "people"
    elif True in mixed:
        seating += " (a lineup is an assignment of players to seats)"
    yield f"An episode had {seats}{seating}."
    if not all(episode.source for episode in done):  # a log does not say what was left alone
        yield from _conditions(arms)
    plays = [n for arm in arms for n in Counter(e.game_hash for e in arm.done).values()]
    times = spanned(plays, "time")
    times = {"one time": "once", "two times": "twice"}.get(times, times)
    who = ("in each condition, " * (len(arms) > len(lineups)) + who).capitalize()
    own = spanned((arm.games for arm in arms), "game")
    what = f"{own}, {times} each," if len(games) > 1 else f"the game {times},"
    yield f"{who} played {what} which gave {counted(len(done), 'finished episode')}."
    if forks := sum(bool(episode.parent) for episode in done):
        yield f"Of these, {counted(forks, 'episode')} went on from a turn of an earlier episode."
    if imported := sum(bool(episode.source) for episode in done):
        yield f"Of these, {counted(imported, 'episode')} came from imported logs."


def _conditions(arms: Sequence[MeasuredArm]) -> Iterator[str]:
    kind = arms[0].rules.settings_type
    usual, values = kind.defaults(), dict[str, dict[str, Any]]()
    for condition in table_conditions(arms):
        for key, value in condition.items():
            values.setdefault(key, {})[setting_label(key, value)] = value
    differing = {
        key: f"{key} ({series((label.removeprefix(f'{key}=') for label in labels), 'or')})"
        for key, labels in values.items()
        if len(labels) > 1
    }
    # Between runs, such a setting may only have followed the default of the day.
    runs = grouped(arms, lambda arm: arm.run).values()
    swept = {key for run in runs for condition in table_conditions(run) for key in condition}
    incidental = [differing.pop(k) for k in WITH_THE_PLAYER if k in differing and k not in swept]
    if differing:
        yield f"We varied {series(differing.values())}."
    if incidental:
        yield f"The runs {'also ' * bool(differing)}differed in {series(incidental)}."
    if fixed := [
        label.replace("=", " = ", 1)
        for key, labels in values.items()
        for label, value in labels.items()
        if len(labels) == 1 and key not in UNSAID and (key not in usual or value != usual[key])
    ]:
        yield f"We fixed {series(fixed)}, and left other settings at their defaults."


def _exclusions(arms: Sequence[MeasuredArm], begun: Sequence[Episode]) -> Iterator[str]:
    counts = Counter[str](episode.status for episode in begun)
    if lost := [
        f"{counted(counts[s], 'episode')} {why}" for s, why in LEFT_OUT.items() if counts[s]
    ]:
        yield f"Of the {counted(len(begun), 'episode')} begun, we excluded {series(lost)}."
    else:
        yield "No episode failed or was left unfinished."
    if copies := sum(len(arm.done) - arm.n for arm in arms):
        yield (
            f"Identical repeats count once, which set aside {counted(copies, 'episode')} as "
            f"{'a copy' if copies == 1 else 'copies'}."
        )
    if forfeits := sum(arm.summed("forfeits") for arm in arms):
        turns = sum(episode.turns_taken or 0 for arm in arms for episode in arm.done)
        yield (
            f"Players forfeited {forfeits:,.0f}{f' of {turns:,}' * bool(turns)} turns for want of "
            "a usable reply, and those episodes were kept."
        )
    if any(arm.attrition for arm in arms):
        yield "More participants broke off in some conditions, which may bias their comparison."


def _stopping(store: Store, arms: Sequence[MeasuredArm]) -> Iterator[str]:
    for run, own in grouped(arms, lambda arm: arm.run).items():
        if not (rule := stopping_rule(store, run)):
            continue
        for dataset, group in grouped(own, lambda arm: arm.dataset).items():
            if (looks := rule.looks.get(dataset)) and len(looks.sizes) > 1:
                levels = ", ".join(f"{LEVEL * share:.3g}" for share in looks.shares)
                ends = sorted(
                    arm.games if looks.unit == "games" else len({e.repeat for e in arm.done})
                    for arm in group
                )
                yield (
                    f"For {dataset}, a rule fixed in advance let play stop once the difference in "
                    f"{heading(rule.metric, group[0].rules)} from {rule.against} was significant, "
                    f"with looks after {series(f'{size:,}' for size in looks.sizes)} {looks.unit} "
                    f"that shared the 5% level ({levels}); the results rest on "
                    f"{series((f'{end:,}' for end in ends), 'or')} {looks.unit}."
                )
    if stopping_notes(arms):
        yield (
            "Intervals and p-values allow for these looks, but a difference that stops a run "
            "early tends to be overestimated."
        )


def _estimates(
    summary: Summary, arms: Sequence[MeasuredArm], metrics: Sequence[str]
) -> Iterator[str]:
    having = [(name, row) for row in summary.rows for name in metrics if name in row.metrics]
    if not summary.metrics:
        having = [(arm.rules.display.headline[0], arm) for arm in arms]
    outcomes = []
    for name, arm in having:
        if name == "score" and meaning(name, arm.rules) == meaning(name):
            outcomes.append("the score that the game's rules define")
            continue
        short, said = heading(name, arm.rules), meaning(name, arm.rules).rstrip(".")
        form = "{}, that is, {}" if "(" in short + said else "{} ({})"
        outcomes.append(form.format(short, said[0].lower() + said[1:]) if said else short)
    if outcomes:
        yield f"The outcome{'s were' if len(set(outcomes)) > 1 else ' was'} {series(outcomes)}."
    kinds = grouped(arms, lambda arm: "" if arm.unit else units_of([arm]))
    over = series((units_of(own) for own in kinds.values()), "or")
    yield (
        f"Standard errors and 95% intervals are over {over}, and the intervals are quantiles of a "
        "Bayesian bootstrap of the mean (Rubin, 1981), in a beta approximation, with one added "
        "observation at the ends of the scale."
    )
    if "games" in kinds and any(len(arm.done) > arm.games for arm in kinds["games"]):
        yield "Repeats of a game were averaged first, so that each game counts once."
    if alone := kinds.get("repeats of one game"):
        where = f"In {series(a.dataset for a in alone)}, results" if len(kinds) > 1 else "Results"
        yield f"{where} from a single game speak for that game alone."
    yield from unit_notes(arms)


def _tests(
    against: str,
    metrics: Sequence[str],
    compared: Sequence[Comparison],
    boards: Sequence[Leaderboard],
) -> Iterator[str]:
    tested = [c for c in compared if any(d.p is not None for d in c.metrics.values())]
    tests = [
        "a two-sided cluster-robust t-test within games, clustered by " + c.unit
        if c.unit
        else f"an exact two-sided sign-flip test, paired by {_pair(c)}"
        for c in tested
    ]
    if tested:
        sizes = [sum(c.metrics[m].p is not None for c in tested if m in c.metrics) for m in metrics]
        correction = f" and Holm's correction over {spanned(filter(None, sizes), 'comparison')}"
        correction += " for each outcome" * (len(metrics) > 1)
        yield (
            f"We compared {_contrast(against, tested)}, using "
            f"{series(tests, 'or')}, with a 5% level{correction * (max(sizes) > 1)}."
        )
    if any(not c.unit for c in tested):
        yield (
            "The interval of a paired difference is from the same bootstrap of the pairs' "
            "differences, uncorrected for multiple comparisons; where it and the test disagreed, "
            "its end nearest zero was moved to agree with the test."
        )
    if any(_leads_near_ceiling(c, m) for c in tested for m in metrics if m in c.metrics):
        yield (
            "The exception is where the side that led averaged in the top quarter of the scale. "
            "A failure too rare to have been seen could reverse such a lead, so if the interval "
            "included zero, we raised p to the level at which it would not."
        )
    if any(c.unit for c in tested):
        yield "A difference that was tested by t has the t interval of that test."
    if unpaired := sum(c.unpaired for c in tested):
        yield f"The comparisons leave out {counted(unpaired, 'episode')} with no counterpart."
    if any(c.is_between_studies for c in tested):
        yield "People in different runs were not assigned to them at random."
    if any(too_few_games(compared, compared, metric) for metric in metrics):
        yield "Some comparisons had too few pairs for any difference to be significant."
    if boards:
        yield (
            f"Players were ranked by {series((b.measure for b in boards), 'or')}, testing every "
            "two on the games that they shared; each range of ranks is what those tests leave open "
            "after Holm's correction, so that a leaderboard's ranges hold jointly at 95%."
        )


def _contrast(against: str, tested: Sequence[Comparison]) -> str:
    arms = [arm for c in tested for arm in (c.arm, c.baseline)]
    who = "lineup" if any(len(set(arm.players.values())) > 1 for arm in arms) else "player"
    if any(against in c.baseline.players.values() for c in tested):
        what, within = who, "condition"
        kinds = {(c.arm.dataset, id(c.baseline)) for c in tested if not c.against_people}
    else:
        what, within = "condition", who
        kinds = {(c.arm.dataset, hash(frozenset(c.arm.players.items()))) for c in tested}
    has_several = len(kinds) > len({dataset for dataset, _ in kinds})
    return (
        f"each other {what} with the baseline, {against}" + f", within each {within}" * has_several
    )


def _leads_near_ceiling(comparison: Comparison, metric: str) -> bool:
    low, high = bounds = comparison.arm.bounds(metric)
    pairs = shared_by(comparison.arm, comparison.baseline).evidence(metric, bounds)
    if not isinstance(pairs, Pairs) or pairs.yes_no_repeats or isinf(high - low):
        return False
    return max(fmean(pairs.ours), fmean(pairs.theirs)) >= low + NEAR_CEILING * (high - low)


def _pair(comparison: Comparison) -> str:
    return (
        "repeat" if comparison.by_repeat else (comparison.cases and comparison.cases.unit) or "game"
    )


def _judges(summary: Summary) -> Iterator[str]:
    store, episodes = summary.store, summary.episodes
    for metric, whose in markings(episodes).items():
        yield f"The measure {metric} was {whose} during play, and was not checked against people."
    answerers = judges_of_runs(store, list({episode.run for episode in episodes}))
    for name, chosen in summary.labels.chosen.items():
        what, key = f"{chosen.rubric.unit.capitalize()}s", chosen.key
        if not is_judge(key.rater):
            yield f"The labels of the {name} rubric are {chosen.marking.rstrip('.')}."
            continue
        names = [a.name for v, a in answerers if v == key.version and a.name != key.rater]
        judge = key.rater + (f" (reported by its server as {series(names)})" if names else "")
        ids = to_json([episode.id for episode in episodes])
        times = list(filter(None, store.rows(JUDGED_AT, (key.version, ids))[0]))
        labelled = sum(_labelled(arm, name) for arm in summary.arms)
        yield (
            f"{what} in {counted(labelled, 'episode')} were labelled under the {name} rubric by a "
            f"language model, {judge}{f', {dated(times)}' if times else ''}."
        )
        if failed := sum(arm.summed(f"{name}.unlabelled") for arm in summary.arms):
            yield f"It gave no usable answer for {counted(failed, chosen.rubric.unit)}."
        yield from _agreement(store, chosen)


def _labelled(arm: MeasuredArm, rubric: str) -> int:
    return sum(any(name.startswith(f"{rubric}.") for name in e.metrics) for e in arm.done)


def _agreement(store: Store, judged: LabelSet) -> Iterator[str]:
    """Over every run in the database, as in the report."""
    runs = require_runs(store, ())
    sets = [s for s in label_sets(store, runs) if s.key.rubric == judged.key.rubric]
    found = grouped(
        agreements(store, runs, sets, judged),
        lambda agreement: next(r for r in agreement.raters if r.key != judged.key),
    )
    for other, own in found.items():
        who = f"another model, {other.name}," if is_judge(other.key.rater) else other.name
        who = who if is_judge(other.key.rater) else f"the labels of {who}"
        units = counted(max(agreement.n for agreement in own), judged.rubric.unit)
        yield f"Comparison with {who} on {units} gave {series(map(_figure, own))}."
    if all(is_judge(other.key.rater) for other in found):
        yield f"The {judged.key.rubric} labels were not checked against people's."


def _figure(agreement: Agreement) -> str:
    for key, words in AGREEMENT.items():
        if (figure := agreement.figures.get(key)) and figure.value is not None:
            span = (
                ""
                if figure.low is None
                else f" (95% interval {figure.low:.2f} to {figure.high:.2f})"
            )
            return f"{words} {figure.value:.2f}{span} for {agreement.question.replace('_', ' ')}"
    return f"no measure of agreement for {agreement.question}"
