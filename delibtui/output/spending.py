"""Tables of calls, tokens and cost."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from delibtui.engine.events import INVALID, REFUSED, TRUNCATED
from delibtui.episodes.arms import arm_labels
from delibtui.output.numbers import compact, dollars, unconfirmed
from delibtui.output.tables import TextTable
from delibtui.stats.arms import MeasuredArm
from delibtui.store.database import Store
from delibtui.store.events import count_by_seat
from delibtui.store.ledger import LABELS, SET_ASIDE, Bill

BAD_REPLIES = {
    "unusable": ("invalid_replies", INVALID),
    "cut off": ("truncated_replies", TRUNCATED),
    "refused": ("refused_replies", REFUSED),
}
PURPOSES = {SET_ASIDE: "plays set aside, by", LABELS: "labels by"}
UNCONFIRMED_NOTE = (
    "Unconfirmed comes on top: the most that timeouts and other lost calls may have cost, and an "
    "estimate for replies with no token counts."
)


def usage_tables(arms: Sequence[MeasuredArm], store: Store | None) -> Iterator[TextTable]:
    labelled, dataset = list(zip(arm_labels(arms), arms, strict=True)), arms[0].dataset
    if billed := {label: arm for label, arm in labelled if not arm.bill.is_empty}:
        bad = {
            heading: [str(_bad_replies(arm, store, *names)) for arm in billed.values()]
            for heading, names in BAD_REPLIES.items()
        }
        bills = {label: arm.bill for label, arm in billed.items()}
        yield spending_table(f"{dataset}: replies and tokens", "arm", bills, bad)
    if others := {
        f"{label}: {PURPOSES[purpose]} {player}": bill
        for label, arm in labelled
        for (purpose, player), bill in arm.other_bills.items()
    }:
        yield spending_table(f"{dataset}: other spending", "arm", others)


def _bad_replies(arm: MeasuredArm, store: Store | None, metric: str, kind: str) -> float:
    """Of all its episodes, as the calls beside them are. Only those that are done have metrics."""
    others = [episode.id for episode in arm.episodes if episode.status != "done"]
    counts = count_by_seat(store, others, [kind]) if store and others else {}
    return arm.summed(metric) + sum(counts.values())


def spending_table(
    title: str,
    heading: str,
    bills: Mapping[str, Bill],
    counts: Mapping[str, Sequence[str]] | None = None,
) -> TextTable:
    """`counts` are more columns, to follow that of the calls."""
    shown = bills.values()
    columns = {
        heading: list(bills),
        "calls": [str(bill.calls) for bill in shown],
        **(counts or {}),
        "prompt": [compact(bill.prompt_tokens) for bill in shown],
        "cached": [compact(bill.cached_tokens) for bill in shown],
        "completion": [compact(bill.completion_tokens) for bill in shown],
        "cost": [dollars(bill.cost_usd) for bill in shown],
    }
    notes = [
        f"{label}: {bill.calls_without_usage} calls came with no token counts."
        for label, bill in bills.items()
        if bill.calls_without_usage
    ]
    if any(bill.unconfirmed_calls for bill in shown):
        columns["unconfirmed"] = list(map(_unconfirmed_cell, shown))
        notes.append(UNCONFIRMED_NOTE)
    if editions := [bill.price_table for bill in shown if bill.price_table]:
        notes.append(estimate_note(editions))
    return TextTable(title, list(columns), list(zip(*columns.values(), strict=True)), notes=notes)


def cost_line(bill: Bill) -> str:
    """Empty if nothing was spent."""
    if bill.is_empty:
        return ""
    tokens = compact(None if bill.calls and not bill.tokens else bill.tokens)
    calls = f"{bill.calls:,} call{'s' * (bill.calls != 1)}"
    line = f"Cost: {dollars(bill.cost_usd)}, for {calls} and {tokens} tokens"
    if bill.unconfirmed_calls:
        line += f", and {unconfirmed(bill.unconfirmed_tokens, bill.unconfirmed_cost_usd)}"
    is_estimate = bill.price_table and bill.cost_usd is not None
    return f"{line}." + " Costs are estimates, from list prices." * bool(is_estimate)


def estimate_note(editions: Iterable[str]) -> str:
    tables = " and ".join(sorted(set(editions)))
    return f"Costs are estimates, from the list prices in {tables}."


def _unconfirmed_cell(bill: Bill) -> str:
    cost = f", {dollars(bill.unconfirmed_cost_usd)}" if bill.unconfirmed_cost_usd else ""
    return f"{compact(bill.unconfirmed_tokens)} tokens{cost}" if bill.unconfirmed_calls else "-"
