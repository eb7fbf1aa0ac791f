"""What `delib run --dry-run` prints."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from delibtui.cli.output import print_tables
from delibtui.engine.player_names import is_function
from delibtui.episodes.arms import Arm, arm_labels, with_seat_settings
from delibtui.labels.annotating import Work
from delibtui.labels.forecast import forecast_labels, learn_labels
from delibtui.models.price_table import edition
from delibtui.models.room import LAST_CAP
from delibtui.models.spec import ModelSpec
from delibtui.output.brevity import without_asides
from delibtui.output.numbers import compact, dollars
from delibtui.output.spending import estimate_note
from delibtui.output.tables import Aside, TextTable
from delibtui.players.roster import Roster
from delibtui.store.database import Store
from delibtui.sweep.forecast import Expense, Forecast
from delibtui.sweep.learning import Basis, Learner, Learnt
from delibtui.sweep.plan import Plan
from delibtui.sweep.repeats import require_real_repeats
from delibtui.sweep.resume import remaining_work

METHOD = (
    "Low is the shortest game with brief replies and cached prompts; high is the longest with "
    "wordy ones and no cache. Bad replies cost more. A pilot of 10 episodes narrows this."
)
MOST_ARMS = 4  # with more, a brief forecast gives only their total
UNSENT = "Nothing was sent."
ON_TOP = "Hidden thinking and bad replies come on top."
MORE = "For more, add --all."
ENOUGH_EPISODES, WIDE_MARGIN = 10, 0.25
UNCOUNTED = "Calls that a function of your own makes are not counted, here or in a budget."
LABELS_METHOD = (
    "Low has brief replies and cached prompts; high has wordy ones and no cache. "
    "Bad replies cost more."
)
COLUMNS = ("episodes", "calls", Aside("prompt tokens"), Aside("completion tokens"), "cost")


def print_forecast(
    plan: Plan, roster: Roster, db: Path | None, overwrite: bool, everything: bool
) -> None:
    with Store(db, create=False) as store:
        remaining = remaining_work(store, plan, overwrite)
        require_real_repeats(remaining.jobs, remaining.kept, roster)
        arms = Learner(store, roster).forecast(remaining.jobs)
    total = Forecast(remaining.jobs)
    for arm in arms:
        total.add(arm)
    firsts = [arm.jobs[0].episode for arm in arms]
    labels = arm_labels(
        with_seat_settings([Arm(e.run, e.dataset, e.family, e.lineup, e.condition) for e in firsts])
    )
    rows = [
        [f"{first.dataset} {label}", *_figures(len(arm.jobs), arm.low, arm.high)]
        for first, label, arm in zip(firsts, labels, arms, strict=True)
    ]
    earlier = f", and {remaining.done} already done" if remaining.done else ""
    title = f"Run {plan.run}: {len(remaining.jobs)} episodes to play{earlier}"
    totals = ["total", *_figures(len(total.jobs), total.low, total.high)]
    own_code = any(is_function(name) for first in firsts for name in first.players.values())
    prices = _prices(roster.specs.values())
    if everything:
        notes = [UNSENT, *_bases([row[0] for row in rows], arms), *_unseen(arms)]
        notes += [*_thinking(total.high, total.full), *prices]
        rows.append(totals)
    else:
        is_cut = len(arms) > MOST_ARMS
        more = f"For each of the {len(arms)} arms, add --all." if is_cut else MORE
        notes = [" ".join([UNSENT, *_overall_basis(arms, bool(prices)), more])]
        rows = [totals] if is_cut else rows + [totals] * (len(rows) != 1)
    table = TextTable(title, ["arm", *COLUMNS], rows, notes=notes + [UNCOUNTED] * own_code)
    print_tables([table if everything else without_asides(table)])


def print_labels_forecast(work: Work, roster: Roster, everything: bool) -> None:
    judge, spec = work.judge, roster.specs[work.judge.name]
    if learnt := learn_labels(work, spec):
        episodes, labelled, low = learnt
        high, pilot = low, f"this judge's calls on {_episodes(labelled)}"
        notes = [f"It goes by {pilot}."]
    else:
        episodes, low, high, full = forecast_labels(work, spec)
        pilot, notes = "", [LABELS_METHOD, *_thinking(high, full)]
    row = [judge.name, *_figures(episodes, low, high)]
    title = f"Left to label with {judge.rubric.name}"
    prices = _prices([spec])
    brief = [UNSENT, *_rests_on(pilot, bool(prices), "" if pilot else ON_TOP), MORE]
    notes = [UNSENT, *notes, *prices] if everything else [" ".join(brief)]
    table = TextTable(title, ["judge", *COLUMNS], [row], notes=notes)
    print_tables([table if everything else without_asides(table)])


def _bases(labels: Sequence[str], arms: Sequence[Learnt]) -> Iterator[str]:
    for label, arm in zip(labels, arms, strict=False):
        if not arm.bases:
            continue
        said = [f"{label}: {'; '.join(map(_basis, arm.bases))}."]
        if doubts := dict.fromkeys(doubt for basis in arm.bases for doubt in _doubts(basis)):
            said.append(f"Less sure, since {' and '.join(doubts)}.")
            calls, _, _, cost = _figures(0, arm.shortest, arm.longest)[1:]
            if (arm.shortest.calls, arm.longest.calls) != (arm.low.calls, arm.high.calls):
                span = f"{calls} calls" if arm.longest.cost_usd is None else cost
                said.append(f"From the shortest games to the longest, it is {span}.")
        yield " ".join(said)


def _overall_basis(arms: Sequence[Learnt], has_list_prices: bool) -> Iterator[str]:
    bases = [basis for arm in arms for basis in arm.bases]
    runs = dict.fromkeys(episode.run for b in bases for episode in b.pilot.episodes)
    unseen = dict.fromkeys(name for arm in arms for name in arm.unseen)
    if runs:
        lacking = f"For {', '.join(unseen)}, with no pilot, {ON_TOP.lower()}" * bool(unseen)
        yield from _rests_on(f"the calls in {', '.join(runs)}", has_list_prices, lacking)
    elif unseen:
        yield from _rests_on("", has_list_prices, ON_TOP)
    if doubt := next((doubt for basis in bases for doubt in _doubts(basis)), None):
        yield f"Less sure, since {doubt}."


def _rests_on(pilot: str, has_list_prices: bool, caveat: str) -> Iterator[str]:
    prices = ", at list prices" * has_list_prices
    yield f"These are estimates {f'from {pilot}' if pilot else 'with no pilot'}{prices}."
    if caveat:
        yield caveat


def _unseen(arms: Sequence[Learnt]) -> Iterator[str]:
    if unseen := dict.fromkeys(name for arm in arms for name in arm.unseen):
        yield f"No calls of {', '.join(unseen)} on such games are stored. {METHOD}"


def _basis(basis: Basis) -> str:
    pilot = basis.pilot
    runs = ", ".join(dict.fromkeys(episode.run for episode in pilot.episodes))
    count = _episodes(len(pilot.episodes))
    cut = len(pilot.episodes) - pilot.finished
    remarks = [f"{cut} cut short"] * bool(cut)
    if pilot.margin is not None and not basis.differences:
        remarks.append(f"give or take {max(pilot.margin, 0.01):.0%} by their spread")
    return f"{basis.player} as in {count} of {runs}" + f" ({', '.join(remarks)})" * bool(remarks)


def _episodes(count: int) -> str:
    return f"{count} episode{'s' * (count > 1)}"


def _doubts(basis: Basis) -> Iterator[str]:
    if basis.differences:
        yield f"it is scaled from a pilot that differs in {', '.join(basis.differences)}"
    if basis.pilot.finished < ENOUGH_EPISODES:
        yield f"fewer than {ENOUGH_EPISODES} episodes have finished"
    elif (basis.pilot.margin or 0) > WIDE_MARGIN:
        yield "the episodes vary widely (a larger pilot would help)"
    if basis.pilot.open_ended:
        yield "the longest were cut short, and are taken to run to their limit"


def _prices(specs: Iterable[ModelSpec]) -> list[str]:
    return [estimate_note([edition()])] if any(spec.is_estimated() for spec in specs) else []


def _thinking(high: Expense, full: Expense) -> list[str]:
    if full.completion_tokens <= high.completion_tokens:
        return []
    cost = "" if full.cost_usd is None else f", and cost {dollars(full.cost_usd)}"
    return [
        f"Hidden thinking comes on top. If every reply ran to its cap ({LAST_CAP:,} tokens where "
        f"none is set), high would have {compact(full.completion_tokens)} completion tokens{cost}."
    ]


def _figures(episodes: int, low: Expense, high: Expense) -> list[str]:
    spans = [
        (f"{low.calls:.0f}", f"{high.calls:.0f}"),
        (compact(low.prompt_tokens), compact(high.prompt_tokens)),
        (compact(low.completion_tokens), compact(high.completion_tokens)),
        (dollars(low.cost_usd), dollars(high.cost_usd)),
    ]
    return [str(episodes), *(a if a == b else f"{a} to {b}" for a, b in spans)]
