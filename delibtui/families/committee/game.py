"""A case as people write it: a story, options, members and facts."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, model_validator

from delibtui import kit

MAX_MEMBERS = 30
MAX_OPTIONS = 26
MAX_FACTS = 2000
MAX_TEXT_CHARS = 4000
MAX_STORY_CHARS = 20_000
MAX_AMOUNT = 10**9
CHAIR = "member_1"

Amount = Annotated[float, Field(ge=0, le=MAX_AMOUNT)]
Support = Annotated[float, Field(ge=-MAX_AMOUNT, le=MAX_AMOUNT)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_TEXT_CHARS)]
Story = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_STORY_CHARS)]


class Member(kit.Strict):
    name: kit.Name
    background: Text = ""
    veto: bool = False
    weight: Amount = 1
    payoffs: dict[kit.Name, Amount] = Field({}, max_length=MAX_OPTIONS)
    fallback: Amount = 0


class Fact(kit.Strict):
    text: Text = Field(min_length=1)
    holders: list[kit.Name] = Field([], max_length=MAX_MEMBERS)  # with none, everyone knows it
    supports: dict[kit.Name, Support] = Field({}, max_length=MAX_OPTIONS)

    @property
    def line(self) -> str:
        return " ".join(self.text.split())

    @property
    def force(self) -> float:
        return max(map(abs, self.supports.values()), default=0)

    @property
    def excerpt(self) -> str:
        return kit.quote(self.line if len(self.line) <= 60 else f"{self.line[:59]}…")


class Case(kit.Strict):
    title: kit.Name
    story: Story = Field(min_length=1)
    options: list[kit.Name] = Field(min_length=2, max_length=MAX_OPTIONS)
    answer: kit.Name | None = None
    members: list[Member] = Field(min_length=2, max_length=MAX_MEMBERS)
    facts: list[Fact] = Field([], max_length=MAX_FACTS)
    variant_of: Text = ""  # cases that share it count once in results

    @model_validator(mode="before")
    @classmethod
    def _refuse_settings(cls, given: Any) -> Any:
        for key in ("rule", "ties", "rounds", "mode", "poll", "asymmetry", "max_chars"):
            if isinstance(given, dict) and key in given:
                raise ValueError(f"{key} is a setting, so put it under [settings]")
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        kit.require_distinct("option", self.options)
        self._check_members()
        self._check_aim()
        self._check_facts()
        return self

    def _check_members(self) -> None:
        kit.require_distinct("member", [member.name for member in self.members])
        for seat, member in self.seats.items():
            taken = ["all", *(other for other in self.seats if other != seat)]
            if kit.fold(member.name) in map(kit.fold, taken):
                raise ValueError(
                    f"{seat} cannot be called {member.name!r}, which means other seats"
                )

    def _check_aim(self) -> None:
        paid = [member.name for member in self.members if member.payoffs]
        if self.answer is not None:
            kit.require_known("answer", "option", [self.answer], self.options)
            if paid:
                raise ValueError(f"it has an answer, and {paid[0]} has payoffs. Keep one of them")
            return
        if not paid:
            raise ValueError("it cannot be scored. Give an answer, or give each member payoffs")
        for member in self.members:
            where = f"the payoffs table of {member.name}"
            kit.require_known(where, "option", member.payoffs, self.options)
            if missing := [option for option in self.options if option not in member.payoffs]:
                raise ValueError(f"{where} leaves out {', '.join(missing)}")
        if not self.best_welfare:
            raise ValueError("every payoff is 0, so no decision is better than another")

    def _check_facts(self) -> None:
        names = [member.name for member in self.members]
        first: dict[str, int] = {}
        for number, fact in enumerate(self.facts, 1):
            where = f"fact {number} ({fact.excerpt})"
            kit.require_known(where, "holder", fact.holders, names)
            kit.require_distinct(f"holder of {where}", fact.holders)
            kit.require_known(
                f"the supports table of {where}", "option", fact.supports, self.options
            )
            if (twin := first.setdefault(kit.fold(fact.text), number)) != number:
                raise ValueError(
                    f"{where} repeats fact {twin}. Write it once, with all its holders"
                )

    @cached_property
    def seats(self) -> dict[str, Member]:
        return {f"member_{number}": member for number, member in enumerate(self.members, 1)}

    def holders(self, fact: Fact) -> list[str]:
        return [s for s, m in self.seats.items() if not fact.holders or m.name in fact.holders]

    def is_shared(self, fact: Fact) -> bool:
        return len(fact.holders) in (0, len(self.members))

    @cached_property
    def shared(self) -> list[Fact]:
        return [fact for fact in self.facts if self.is_shared(fact)]

    @cached_property
    def unshared(self) -> list[Fact]:
        return [fact for fact in self.facts if not self.is_shared(fact)]

    def facts_of(self, seat: str) -> list[Fact]:
        name = self.seats[seat].name
        return [fact for fact in self.facts if not fact.holders or name in fact.holders]

    @cached_property
    def is_weighed(self) -> bool:
        return any(any(fact.supports.values()) for fact in self.facts)

    def totals(self, facts: Iterable[Fact]) -> dict[str, float]:
        return add_up(self.options, (fact.supports for fact in facts))

    def favoured(self, facts: Iterable[Fact]) -> list[str]:
        """The option with the most support from these facts, or all that tie for it."""
        return leaders(self.totals(facts))

    def payoffs(self, decision: str | None) -> dict[str, float]:
        return {
            seat: member.fallback if decision is None else member.payoffs[decision]
            for seat, member in self.seats.items()
        }

    @cached_property
    def best_welfare(self) -> float:
        return max(sum(self.payoffs(decision).values()) for decision in (*self.options, None))


def add_up(options: Sequence[str], tables: Iterable[Mapping[str, float]]) -> dict[str, float]:
    totals = dict.fromkeys(options, 0.0)
    for table in tables:
        for option, amount in table.items():
            totals[option] += amount
    return {option: round(total, 9) for option, total in totals.items()}


def leaders(totals: Mapping[str, float]) -> list[str]:
    most = max(totals.values())
    return [option for option, total in totals.items() if total == most]
