"""Players in their order, and who can be told from whom."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from delibtui.episodes.arms import condition_labels
from delibtui.output.arm_tables import by_reply_mode
from delibtui.output.doubts import arm_warnings
from delibtui.output.headings import explained
from delibtui.output.label_tables import label_tables
from delibtui.output.notes import counts_cases, listed, provenance_notes, too_few, unread_notes
from delibtui.output.numbers import figure, interval, marked_mean, mean_and_error
from delibtui.output.participant_tables import unanswered_notes
from delibtui.output.partners import Varied
from delibtui.output.references import reference_notes
from delibtui.output.tables import Aside, TextTable, Verdict
from delibtui.stats.by_player import AGREEMENT, PAYOFF, Standing

USUAL_METRICS = (PAYOFF, "score", AGREEMENT, "partner_payoff", "invalid_replies")
UNEVEN = (
    "These players did not all meet the same games, seats and partners, so their means cannot be "
    "set side by side. Their order and tests rest on what each two shared."
)
ALONE = "Each played only itself. delib run --cross-play sets them against each other."
SEATED = "Each kept its own seat, so they are not compared with each other."
RANKS = Aside("The ranges of rank hold all together, with 95% confidence.")


def standings_labels(tables: Sequence[Sequence[Standing]]) -> list[str]:
    labelled = zip(tables, condition_labels([table[0] for table in tables]), strict=True)
    return [f"{table[0].dataset} {label}".strip() for table, label in labelled]


def standings_tables(
    tables: Sequence[Sequence[Standing]], metrics: Sequence[str] = ()
) -> Iterator[TextTable]:
    for label, table in zip(standings_labels(tables), tables, strict=True):
        yield standings_table(label, table, metrics)
        if not metrics:
            yield from label_tables(label, table, [row.player for row in table], "player")


def standings_table(label: str, table: Sequence[Standing], metrics: Sequence[str]) -> TextTable:
    lead, *others = dict.fromkeys(metrics or USUAL_METRICS)
    others = [name for name in others if any(name in row.metrics for row in table)]
    names = [f"{r.player} ({r.people} pooled)" if r.people else r.player for r in table]
    ranks = {id(row): rank_range(row) for row in table}
    is_ranked = lead == PAYOFF and any(row.ranks for row in table)
    rows = [
        [
            name,
            marked_mean(row.metrics.get(lead)),
            interval(row.metrics.get(lead)),
            *[ranks.get(id(row), "-")] * is_ranked,
            str(row.n),
            str(row.games),
            *((mean_and_error if metrics else marked_mean)(row.metrics.get(n)) for n in others),
        ]
        for name, row in by_reply_mode(names, table)
    ]
    sat_in = list({id(arm): arm for row in table for arm in row.sat_in}.values())
    notes = [
        *arm_warnings(sat_in),
        *provenance_notes(names, table),
        *_design_notes(table),
    ]
    notes += unanswered_notes(names, table, metrics)
    notes += unread_notes(sat_in, metrics) + reference_notes(sat_in, metrics or [PAYOFF])
    notes += [RANKS] * is_ranked
    shown = explained([lead, *others], table[0].rules)
    first, *rest = (short for short, _ in shown.values())
    return TextTable(
        f"{label}: by player",
        ["player", first, "95% interval", *["rank"] * is_ranked, "episodes", "games", *rest],
        rows,
        notes=notes,
        spare_columns=0 if metrics else len(others),
        metrics=shown,
    )


def rank_range(row: Standing) -> str:
    return "-".join(map(str, dict.fromkeys(row.ranks or ()))) or "-"


def _design_notes(table: Sequence[Standing]) -> Iterator[str]:
    """What the tests found, and how far the seating lets the means be compared."""
    lineups = {frozenset(e.contestants.items()) for row in table for e in row.episodes}
    if len(lineups) == 1 and len(table) > 1:
        yield Verdict(SEATED)
        return
    is_even = _even(table)
    if isinstance(first := table[0], Varied):
        partners = ", ".join(f"{seat}={player}" for seat, player in first.partners.items())
        yield Verdict(f"Each played with {partners}.")
        places = ({(game, at) for game, own in r.places.items() for at in own} for r in table)
        is_even = is_even or len(set(map(frozenset, places))) == 1
    yield from map(Verdict, _verdicts(table))
    if not is_even:
        met = any(len(set(e.contestants.values())) > 1 for row in table for e in row.done)
        yield Verdict(UNEVEN) if met else ALONE


def _verdicts(table: Sequence[Standing]) -> Iterator[str]:
    rows = [row for row in table if row.done]
    met = [(a, b, a.leads[b.player]) for a in rows for b in rows if b.player in a.leads]
    if against_means := [
        f"{a.player} is ahead of {b.player} by {figure(lead.gap)} on {lead.pairs}"
        for a, b, lead in met
        if lead.gap > 0 and a.metrics[PAYOFF].mean < b.metrics[PAYOFF].mean
    ]:
        yield f"On shared games, whatever the means: {listed(against_means)}."
    if short := [lead for *_, lead in met if lead.games_needed]:
        counts, by_repeat = (lead.pairs for lead in short), all(row.games == 1 for row in rows)
        needed, by_case = short[0].games_needed or 0, counts_cases(rows)
        yield too_few(counts, rows[0].comparisons, needed, by_repeat=by_repeat, by_case=by_case)
    tied = {(a.player, b.player) for a, b, d in met if not (d.is_significant or d.games_needed)}
    if tied:
        yield _tie_sentence([row.player for row in rows], tied)
    elif met and not short:
        which = " that shared a game" * (len(met) < len(table) * (len(table) - 1))
        who = "The two" if len(table) == 2 else f"Every two of these players{which}"
        yield f"{who} can be told apart by payoff (corrected p < 0.05)."
    if len(rows) > 1 and (alone := [row.player for row in rows if not row.leads]):
        yield f"Not ranked, as none can be compared in the same game and seat: {listed(alone)}."


def _tie_sentence(players: Sequence[str], tied: set[tuple[str, str]]) -> str:
    """Each pair once, with neighbours that all tie named together."""
    groups: list[list[str]] = []
    for pair in combinations(players, 2):
        if pair in tied and not any({*pair} <= {*group} for group in groups):
            group = list(pair)
            for third in players:
                if all((member, third) in tied for member in group):
                    group.append(third)
            groups.append(sorted(group, key=players.index))
    named = (f"{', '.join(names[:-1])} and {names[-1]}" for names in groups)
    return f"Cannot be told apart by payoff: {'; '.join(named)}."


def _even(table: Sequence[Standing]) -> bool:
    """Whether all met the same games in the same seats, and across from the same others."""
    met = {
        frozenset(
            (episode.game, seat, occupant)
            for episode in row.done
            for seat in row.seats_in(episode)
            for other, occupant in episode.contestants.items()
            if other != seat
        )
        for row in table
    }
    return len(met) == 1
