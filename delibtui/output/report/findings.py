"""What a report found, in a few plain sentences. Each rests on a figure in its tables."""

from collections.abc import Iterator, Mapping, Sequence

from delibtui.episodes.arms import arm_labels
from delibtui.output.headings import heading
from delibtui.output.leaderboards import MOST_RANKED
from delibtui.output.notes import (
    MOST_NAMED,
    counts_cases,
    listed,
    plural,
    stopping_notes,
    too_few,
    too_few_games,
    unit_notes,
)
from delibtui.output.numbers import figure, interval, marked_mean, marks, p_text
from delibtui.output.participant_tables import participant_metrics
from delibtui.output.player_tables import standings_labels
from delibtui.output.tables import footnotes_for
from delibtui.stats.arms import MeasuredArm
from delibtui.stats.by_player import PAYOFF, Standing
from delibtui.stats.comparison import Comparison
from delibtui.stats.differences import Difference, GroupDifference
from delibtui.stats.ranking import Lead, Ranking

LEAST_NOTABLE_RATE = 0.1


def findings(
    arms: Sequence[MeasuredArm],
    contested: Sequence[Sequence[Standing]],
    compared: Sequence[Comparison],
    metric: str = "score",
) -> Iterator[str]:
    tables = list(zip(standings_labels(contested), contested, strict=True))
    for dataset in dict.fromkeys(arm.dataset for arm in arms if arm.done):
        own = [arm for arm in arms if arm.dataset == dataset and not arm.branch]
        rivals = [(label, t) for label, t in tables if t[0].dataset == dataset and t[0].done]
        # Participants who always had one seat have no rival, and their arm's level is the finding.
        rivals = [(label, t) for label, t in rivals if t[0].leads or not t[0].attendance]
        sentences = [_best_paid(label, table) for label, table in rivals[:MOST_NAMED]]
        sentences = sentences or ([_best_arm(own)] if any(arm.done for arm in own) else [])
        shown = [c for c in compared if c.arm.dataset == dataset]
        sentences += [*_against(shown, compared, metric), *_participants_against(shown)]
        sentences += [*_commonest_fault(own), *unit_notes(own), *stopping_notes(own)]
        if sentences:
            yield " ".join([*sentences, *footnotes_for("".join(sentences))])


def _level(arm: MeasuredArm, metric: str) -> str:
    value = arm.metrics[metric]
    span = f" {interval(value)}" if value.low is not None else ""
    over = f"{arm.games} game{'s' * (arm.games != 1)}"
    if arm.unit:
        count = len(arm.samples)
        over = f"{count} {plural(arm.unit) if count > 1 else arm.unit} on {over}"
    return f"{marked_mean(value)}{span} over {over}"


def _best_paid(where: str, table: Sequence[Standing]) -> str:
    best = table[0]
    claim = f"{best.player} did best for itself"
    others = {row.player: row for row in table[1:]}
    return _leader(where, claim, best, PAYOFF, others, best.leads, best.comparisons)


def _best_arm(arms: Sequence[MeasuredArm]) -> str:
    labels = dict(zip(map(id, arms), arm_labels(arms, runs=True), strict=True))
    where = arms[0].dataset
    if len(arms) == 1:
        return f"In {where}, {labels[id(arms[0])]} scored {_level(arms[0], 'score')}."
    scores = [arm.metrics.get("score") for arm in arms]
    if len({score and (round(score.mean, 12), marks(score)) for score in scores}) == 1:
        return f"In {where}, every arm scored {marked_mean(scores[0])}."
    if len(arms) > MOST_RANKED:
        return f"In {where}, {len(arms)} arms are too many to rank."
    ranking = Ranking(arms, "score")
    best, *rest = ranking.order
    leads = {labels[id(other)]: lead for other, lead in ranking.leads(best)}
    claim, others = f"{labels[id(best)]} scored highest", {labels[id(a)]: a for a in rest}
    return _leader(where, claim, best, "score", others, leads, ranking.comparisons)


def _leader(
    where: str,
    claim: str,
    best: MeasuredArm,
    metric: str,
    others: Mapping[str, MeasuredArm],
    leads: Mapping[str, Lead],
    comparisons: int,
) -> str:
    """`claim` is made only if `best` is ahead on shared games, and behind nobody."""
    if not leads and not any(other.done for other in others.values()):
        return f"In {where}, only one of these finished a game: {_level(best, metric)}."
    if not leads:
        return f"In {where}, no two can be compared on the same games, so none can be called ahead."
    if any(lead.gap < 0 for lead in leads.values()) or not any(d.gap for d in leads.values()):
        return f"In {where}, none is ahead of all the others on the games that they shared."
    mean = best.metrics[metric].mean
    if level := [name for name, lead in leads.items() if not lead.gap]:
        claim += f", level with {listed(level)}"
    if all(abs(mean - others[n].metrics[metric].mean - d.gap) < 1e-9 for n, d in leads.items()):
        parts = [f"In {where}, {claim}, with a {metric} of {_level(best, metric)}."]
    else:
        gaps = [f"{figure(d.gap)} ahead of {n} on {d.pairs}" for n, d in leads.items() if d.gap]
        parts = [f"In {where}, {claim} on shared games: {listed(gaps)}."]
    ahead = [name for name, lead in leads.items() if lead.is_significant]
    if ahead:
        beaten = "all the others" if len(ahead) == len(others) else listed(ahead)
        parts.append(f"It is ahead of {beaten} by more than chance.")
    if tied := [n for n, d in leads.items() if not (d.is_significant or d.games_needed)]:
        parts.append(f"It cannot be told apart from {listed(tied)}.")
    if short := [lead for lead in leads.values() if lead.games_needed]:
        counts, needed = (lead.pairs for lead in short), short[0].games_needed or 0
        by_repeat, by_case = best.games == 1, counts_cases([best])
        parts.append(too_few(counts, comparisons, needed, by_repeat=by_repeat, by_case=by_case))
    if unmet := [name for name in others if name not in leads]:
        parts.append(f"It was not compared with {listed(unmet)}, for want of a game in common.")
    return " ".join(parts)


def _against(
    shown: Sequence[Comparison], among: Sequence[Comparison], metric: str
) -> Iterator[str]:
    tested = [(c, c.metrics[metric]) for c in shown if metric in c.metrics]
    labels = arm_labels([c.arm for c, _ in tested] + [c.baseline for c, _ in tested], runs=True)
    labelled = [(label, d) for label, (_, d) in zip(labels, tested, strict=False)]
    clear = [f"{label} {_gap(d)}" for label, d in labelled if d.is_significant]
    name = heading(metric, shown[0].arm.rules if shown else None)
    if clear:
        yield f"The {name} differs from the baseline's for {listed(clear)}."
    elif possible := [label for label, d in labelled if not d.games_needed]:
        yield f"The baseline's {name} cannot be told apart from that of {listed(possible)}."
    if short := too_few_games(shown, among, metric):
        yield f"Against the baseline: {short[0].lower()}{short[1:]}"


def _gap(d: Difference) -> str:
    games = f"game{'s' * (d.pairs > 1)}" if isinstance(d, GroupDifference) else "pairs"
    return f"({d.difference:+.3f} on {d.pairs} {games}, corrected p {p_text(d.p_holm)})"


def _participants_against(shown: Sequence[Comparison]) -> Iterator[str]:
    """It says how many metrics were looked through, since one in twenty differs by chance."""
    arms = [c.arm for c in shown] + [c.baseline for c in shown]
    tested = [
        (name, label, d)
        for name in participant_metrics(arms)
        for label, c in zip(arm_labels(arms, runs=True), shown, strict=False)
        if (d := c.metrics.get(name)) and d.p is not None
    ]
    if count := len({name for name, *_ in tested}):
        clear = [f"{name} for {label} {_gap(d)}" for name, label, d in tested if d.is_significant]
        verdict = listed(clear) if clear else "none"
        yield (
            f"Of participants' payoffs and answers ({count} tested, each on its own), these differ "
            f"from the baseline's: {verdict}."
        )


def _commonest_fault(arms: Sequence[MeasuredArm]) -> Iterator[str]:
    rates = [
        (arm.metrics[name].mean, name, label, marks(arm.metrics[name]))
        for arm, label in zip(arms, arm_labels(arms, runs=True), strict=True)
        for name in arm.diagnoses
        if name in arm.metrics
    ]
    if rates and (worst := max(rates))[0] >= LEAST_NOTABLE_RATE:
        rate, name, label, marked = worst
        share = f"{rate:.0%}{marked}"
        yield f"The commonest diagnosis was {name}, in {share} of the episodes of {label}."
