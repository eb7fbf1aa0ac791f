"""The fixed phrases, and the names by which a participant knows the seats."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from delibtui.engine.escaping import for_terminal
from delibtui.engine.seats import Seat
from delibtui.people.procedure import Procedure, default_words

DEFAULTS = Procedure(places=1)


def as_title(name: str) -> str:
    words = name.replace("_", " ")
    return words[:1].upper() + words[1:]


class Wording:
    def __init__(self, procedure: Procedure, table: Sequence[Seat] = (), own: str = "") -> None:
        self.say, self.own, self._currency = procedure.say, own, procedure.currency
        roles = Counter(seat.role for seat in table)
        self.names: dict[str, str] = {}
        for seat in table:
            plain, role = self.known("name", seat) or as_title(seat), as_title(seat.role)
            is_shared = role and roles[seat.role] > 1
            self.names[seat.id] = f"{role} ({plain})" if is_shared else role or plain
        # An id that is an ordinary word, such as `buyer`, reads well as it is.
        self._ids = [seat for seat in table if re.search(r"[\d_]", seat)]
        self._mention = re.compile("|".join(map(_mention, self._ids)))

    def known(self, group: str, name: str) -> str | None:
        """The phrase for a game's own word, such as a field's name, if there is one."""
        key = "_".join([group, *re.findall(r"[^\W_]+", name.lower())])
        return self.say(key) if key in default_words() else None

    def name(self, seat: str) -> str:
        return self.say("you") if seat == self.own else self.names.get(seat, seat)

    def listed(self, seats: Iterable[str]) -> str:
        return self.say("and_also").join(map(self.name, seats))

    def option(self, option: str) -> str:
        if option in self.names:
            return self.name(option)
        return self.known("name", option) or self.text(option)

    def text(self, text: str) -> str:
        """With names for ids, and with no mark that would reorder the words around it."""
        if self._ids:
            text = self._mention.sub(lambda m: self.names[self._ids[(m.lastindex or 1) - 1]], text)
        return for_terminal(text)

    def money(self, amount: float) -> str:
        return self.say("money", currency=self._currency, amount=f"{amount:.2f}")


def _mention(seat: Seat) -> str:
    """One group. The role beside an id goes with it, or the name would come twice."""
    id, role = re.escape(seat), re.escape(seat.role)
    both = rf"{id} \({role}\)|{role} \({id}\)|{id}:? {role}(?!\w)|" if role else ""
    return rf"(?<!\w)({both}{id}(?!\w))"
