"""Notes the calls that are under way, so that those of a killed process stay on the bill."""

import secrets
import sqlite3
import threading
import time
from collections.abc import Callable
from itertools import count

from delibtui.store.database import Store
from delibtui.store.ledger import Flight, add_flight, end_flight

# A call is written down once it has lasted from one look to the next. A quick one costs no commit.
LOOK_EVERY_S = 0.5


class InFlight:
    """Shared by all threads."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.sender = secrets.token_hex(6)
        self._numbers = count()
        self._unwritten: dict[int, Callable[[], Flight]] = {}
        self._rows: dict[int, int] = {}
        self._lock = threading.Lock()  # for `_is_watching`; the store's lock guards the rows
        self._is_watching = False

    def begin(self, describe: Callable[[], Flight]) -> int:
        """Returns the call's number."""
        with self._lock:
            self._unwritten[number := next(self._numbers)] = describe
            if not self._is_watching:
                self._is_watching = True
                threading.Thread(target=self._watch, name="in flight", daemon=True).start()
        return number

    def end(self, number: int) -> None:
        """Call it in the transaction that stores the attempt, so that it counts exactly once."""
        self._unwritten.pop(number, None)
        if row := self._rows.pop(number, None):
            end_flight(self.store, row, self.sender)

    def _watch(self) -> None:
        while True:
            with self._lock:
                if not (seen := list(self._unwritten)):
                    self._is_watching = False
                    return
            time.sleep(LOOK_EVERY_S)
            if any(number in self._unwritten for number in seen):
                self._write(seen)

    def _write(self, numbers: list[int]) -> None:
        try:
            with self.store.transaction():
                slow = {n: self._unwritten.pop(n)() for n in numbers if n in self._unwritten}
                self._rows |= {n: add_flight(self.store, flight) for n, flight in slow.items()}
        except sqlite3.Error:  # which storing the calls themselves will report
            for number in numbers:
                self._unwritten.pop(number, None)
                self._rows.pop(number, None)
