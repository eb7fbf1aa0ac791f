"""A cap on what a run may spend, over every command and process that has added to it."""

import math
import threading
from collections.abc import Mapping

from delibtui.errors import InputError
from delibtui.players.exchange import Usage
from delibtui.players.models import ModelSpec
from delibtui.store.calls import spending_after
from delibtui.store.database import Store


def require_prices(specs: Mapping[str, ModelSpec]) -> None:
    for player, spec in specs.items():
        if spec.prices is None:
            raise InputError(
                f"--budget-usd needs a price for {player}, and its price is unknown. In "
                f'config.toml, under [models."{player}"], set usd_per_million_tokens = '
                "{ prompt = ..., completion = ... }. Or use --budget-tokens."
            )


class Budget:
    def __init__(
        self,
        store: Store,
        run: str,
        specs: Mapping[str, ModelSpec],
        usd: float | None,
        tokens: int | None,
    ) -> None:
        self._store, self._run, self._specs = store, run, specs
        self._usd = math.inf if usd is None else usd
        self._tokens = math.inf if tokens is None else tokens
        self.spent_usd, self.spent_tokens = 0.0, 0
        self.reached = False
        self._last_row = 0
        self._lock = threading.Lock()

    def allows_a_call(self) -> bool:
        """Read from the database, so that another process's calls count too."""
        with self._lock:
            self._last_row, calls = spending_after(self._store, self._run, self._last_row)
            for player, prompt_tokens, completion_tokens, cost_usd in calls:
                if cost_usd is None and player in self._specs:
                    cost_usd = self._specs[player].cost_usd(Usage(prompt_tokens, completion_tokens))
                self.spent_tokens += prompt_tokens + completion_tokens
                self.spent_usd += cost_usd or 0
            self.reached = self.spent_usd >= self._usd or self.spent_tokens >= self._tokens
            return not self.reached
