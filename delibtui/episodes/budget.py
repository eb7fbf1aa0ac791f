"""A cap on what a run may spend, over every command and process that has added to it."""

import math
import threading
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from delibtui.errors import InputError
from delibtui.models.exchange import Usage
from delibtui.models.flex import STANDARD
from delibtui.models.spec import ModelSpec, cost_at
from delibtui.players.roster import Roster
from delibtui.store.database import Store
from delibtui.store.ledger import Account, Charge, charges_after

STANDARD_OVER_FLEX = 2  # where only a flex price is known


def require_prices(specs: Mapping[str, ModelSpec]) -> None:
    for player, spec in specs.items():
        # OpenRouter's replies say what they cost, on any tier.
        if not (spec.prices_at() or (spec.provider == "openrouter" and spec.prices_at(STANDARD))):
            raise _unpriced(player, spec)


def _unpriced(player: str, spec: ModelSpec) -> InputError:
    if spec.is_flex and spec.prices_at(STANDARD):
        return InputError(
            f"--budget-usd needs a flex price for {player}, and the price table has none, so this "
            "model may have no flex tier. In config.toml, turn flex off for it, or set its "
            "usd_per_million_tokens."
        )
    return InputError(
        f"--budget-usd needs a price for {player}, which this run calls, and its price is "
        f'unknown. In config.toml, under [models."{player}"], set usd_per_million_tokens = '
        "{ prompt = ..., completion = ... }. Or use --budget-tokens."
    )


class Spent(NamedTuple):
    tokens: int = 0
    usd: float = 0

    def plus(self, other: "Spent") -> "Spent":
        return Spent(self.tokens + other.tokens, self.usd + other.usd)


class Budget:
    def __init__(
        self,
        store: Store,
        account: Account,
        roster: Roster,
        sender: str,
        usd: float | None,
        tokens: int | None,
    ) -> None:
        """An earlier call that cannot be priced refuses a budget in dollars.

        The calls that `sender`, this process, has in flight count once they end.
        """
        self._store, self._account, self._sender = store, account, sender
        self._roster = roster
        self._usd = math.inf if usd is None else usd
        self._tokens = math.inf if tokens is None else tokens
        self.confirmed = self.unconfirmed = self._unconfirmed_and_ended = Spent()
        self.reached = False
        self._last_row = 0
        self._lock = threading.Lock()
        self.count_new_calls()

    def allows_a_call(self) -> bool:
        with self._lock:
            self.count_new_calls()
            spent = self.confirmed.plus(self.unconfirmed)
            allowed = spent.usd < self._usd and spent.tokens < self._tokens
            self.reached |= not allowed
            return allowed

    def covers(self, more: Spent) -> bool:
        with self._lock:
            self.count_new_calls()
            spent = self.confirmed.plus(self.unconfirmed).plus(more)
            return spent.usd <= self._usd and spent.tokens <= self._tokens

    def count_new_calls(self) -> None:
        """Read from the database, so that another process's calls count too."""
        self._last_row, ended, in_flight = charges_after(
            self._store, self._account, self._last_row, self._sender
        )
        for player, bill, written, _, length in ended:
            prompt, completion = bill.prompt_tokens or 0, bill.completion_tokens or 0
            usage = Usage(prompt, completion, bill.cached_tokens, None, bill.cost_usd, written)
            self.confirmed = self.confirmed.plus(self._priced(player, usage, length))
        self._unconfirmed_and_ended = self._with_unconfirmed(self._unconfirmed_and_ended, ended)
        self.unconfirmed = self._with_unconfirmed(self._unconfirmed_and_ended, in_flight)

    def _with_unconfirmed(self, spent: Spent, charges: Iterable[Charge]) -> Spent:
        for player, bill, _, prompt, length in charges:
            completion = bill.unconfirmed_tokens - prompt
            usage = Usage(prompt, completion, cost_usd=bill.unconfirmed_cost_usd)
            spent = spent.plus(self._priced(player, usage, length))
        return spent

    def _priced(self, player: str, usage: Usage, prompt_length: int) -> Spent:
        """At today's prices, if none was known when the calls were made."""
        if (cost_usd := usage.cost_usd) is None:
            spec = self._roster.priced(player)
            # Nothing shows that they were served as flex.
            dearer = spec.prices_at(STANDARD, prompt_length) if spec.is_flex else None
            if prices := dearer or spec.prices_at(None, prompt_length):
                cost_usd = cost_at(prices, usage)
                cost_usd *= STANDARD_OVER_FLEX if spec.is_flex and not dearer else 1
            elif self._usd < math.inf:
                raise _unpriced(player, spec)
        return Spent((usage.prompt_tokens or 0) + (usage.completion_tokens or 0), cost_usd or 0)
