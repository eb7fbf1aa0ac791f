"""One record of HotpotQA or MASBench, as a game. A record that cannot be one is a ValueError."""

from collections.abc import Iterable
from random import Random
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, NonNegativeInt

from delibtui.families.split_qa.game import Hand, Line, SplitQuestion

Context = list[tuple[Line, list[Line]]]


class Record(BaseModel):
    """Other keys are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    id: Line | None = Field(None, validation_alias=AliasChoices("_id", "id"))
    question: Line
    answer: Line
    type: Line | None = None
    level: Line | None = None

    def as_game(self, source: Any, alice: Hand, bob: Hand) -> SplitQuestion:
        labels = self.model_dump(include=set(Record.model_fields), exclude_none=True)
        return SplitQuestion(**labels, source=source, alice=alice, bob=bob)


class HotpotRecord(Record):
    context: Context
    supporting_facts: list[tuple[Line, NonNegativeInt]]


class Contexts(BaseModel):
    agent_a: Context
    agent_b: Context


class Supports(BaseModel):
    agent_a: list[tuple[Line, int, Line]] = []
    agent_b: list[tuple[Line, int, Line]] = []


class MasbenchRecord(Record):
    context: Contexts
    supporting_facts: Supports


def read_record(record: Any, seed: int) -> SplitQuestion:
    if not isinstance(record, dict):
        raise ValueError("it is not an object")
    if record.get("answer") in (None, ""):
        raise ValueError("it has no answer")
    if not record.get("supporting_facts"):
        raise ValueError("it has no support in supporting_facts")
    context = record.get("context")
    if isinstance(context, dict) and "sentences" not in context:
        return _as_dealt(MasbenchRecord.model_validate(record))
    rows = {
        "context": _rows(context, "title", "sentences"),
        "supporting_facts": _rows(record["supporting_facts"], "title", "sent_id"),
    }
    return _deal(HotpotRecord.model_validate(record | rows), seed)


def _rows(table: Any, *columns: str) -> Any:
    """Hugging Face's copy of HotpotQA keeps each list of pairs as two columns."""
    if isinstance(table, dict) and all(isinstance(table.get(name), list) for name in columns):
        if len({len(table[name]) for name in columns}) > 1:
            raise ValueError(f"its columns {' and '.join(columns)} differ in length")
        return list(zip(*(table[name] for name in columns), strict=True))
    return table


def _articles(context: Context) -> dict[str, list[str]]:
    articles: dict[str, list[str]] = {}
    for title, sentences in context:
        if articles.setdefault(title, sentences) != sentences:
            raise ValueError(f"its context has two different articles called {title!r}")
    return articles


def _deal(record: HotpotRecord, seed: int) -> SplitQuestion:
    """The deal depends on the seed and the question alone, not on what else is imported."""
    articles = _articles(record.context)
    support: dict[str, list[int | str]] = {}
    for title, index in record.supporting_facts:
        if title in articles:
            support.setdefault(title, []).append(index)
    if len(support) < 2:
        raise ValueError("its context has fewer than two of its supporting articles")
    rng = Random(f"{seed}/{record.question}")

    def shuffled(titles: Iterable[str]) -> list[str]:
        listed = list(titles)
        return rng.sample(listed, len(listed))

    deck = [*shuffled(support), *shuffled(title for title in articles if title not in support)]
    alice, bob = (
        Hand(
            articles={title: articles[title] for title in titles},
            support={title: support[title] for title in titles if title in support},
        )
        for titles in (shuffled(deck[::2]), shuffled(deck[1::2]))
    )
    return record.as_game("hotpotqa", alice, bob)


def _as_dealt(record: MasbenchRecord) -> SplitQuestion:
    alice = _hand(record.context.agent_a, record.supporting_facts.agent_a)
    bob = _hand(record.context.agent_b, record.supporting_facts.agent_b)
    return record.as_game("masbench", alice, bob)


def _hand(context: Context, facts: list[tuple[str, int, str]]) -> Hand:
    """A fact's words are what its seat is shown, so they count and its index does not."""
    articles = _articles(context)
    support: dict[str, list[int | str]] = {}
    for title, _, sentence in facts:
        held = articles.get(title, [])
        support.setdefault(title, []).append(held.index(sentence) if sentence in held else sentence)
    return Hand(articles=articles, support=support)
