"""Reading natural text by word overlap. It is a floor for models to beat, not a rival to them."""

import re
from collections.abc import Sequence

from delibtui.families.split_qa.game import Articles

COMMON_WORDS = """a also an and are as at be been both but by did do does for from had has have he
her his how in is it its of on or she that the their they this to was were what when where which
who whom whose with"""
COMMON = frozenset(COMMON_WORDS.split())
STEM_LETTERS = 5
NAME = re.compile(r"\b[A-Z][\w'-]+(?: (?:of |de |van |von )?[A-Z][\w'-]+)*")
YEAR = re.compile(r"\b(?:1\d|20)\d\d\b")
NUMBER = re.compile(r"\b\d+(?:[,.]\d+)*\b")
YES_OR_NO = re.compile(r"(?:is|are|was|were|do|does|did|has|have|can)\b", re.IGNORECASE)
EARLIER = re.compile(r"\b(?:first|older|earlier|oldest|earliest)\b")
LATER = re.compile(r"\b(?:last|younger|later|newer|recently)\b")


def stems(text: str) -> set[str]:
    return {w[:STEM_LETTERS] for w in re.findall(r"\w+", text.lower()) if w not in COMMON}


def mentions(text: str, title: str) -> bool:
    name = re.sub(r" \(.*\)$", "", title)  # as in "Mercury (planet)"
    return bool(name and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.IGNORECASE))


def statements(articles: Articles) -> list[tuple[str, str]]:
    """Titles and sentences. One that does not name its subject gains it, so as to stand alone."""
    return [
        (title, sentence if mentions(sentence, title) else f"{title}: {sentence}")
        for title, sentences in articles.items()
        for sentence in sentences
        if sentence
    ]


def most_relevant(question: str, heard: str, articles: Articles) -> list[str]:
    """Statements that bear on the question, those of articles that were named first."""
    asked, context = stems(question), f"{question}\n{heard}"
    weights = {
        statement: len(asked & stems(statement)) + 3 * mentions(context, title)
        for title, statement in statements(articles)
    }
    return sorted((s for s in weights if weights[s]), key=lambda s: -weights[s])


def guess(question: str, lines: Sequence[str]) -> str:
    """The first thing of the right shape in the line that best matches the question."""
    if chosen := _one_of_two(question, lines):
        return chosen
    if YES_OR_NO.match(question):
        return "yes"
    shape = NAME
    if re.search(r"\b(?:(?:what|which) year|^when)\b", question, re.IGNORECASE):
        shape = YEAR
    elif re.search(r"\b(?:how (?:many|much)|population)\b", question, re.IGNORECASE):
        shape = NUMBER
    asked = stems(question)
    named = stems(" ".join(NAME.findall(question)))
    # A line about what the question names is the first hop, and the answer lies past it.
    for line in sorted(lines, key=lambda line: -len((asked - named) & stems(line))):
        for found in reversed(shape.findall(line)) if shape is NAME else shape.findall(line):
            if stems(found) - asked:
                return str(found).removeprefix("The ")
    return ""


def _one_of_two(question: str, lines: Sequence[str]) -> str:
    before, _, after = question.rpartition(" or ")
    names: list[str] = [*NAME.findall(before)[-1:], *NAME.findall(after)[:1]]
    if len(names) < 2:
        return ""
    years = {
        name: min(found)
        for name in names
        if (found := YEAR.findall(" ".join(line for line in lines if mentions(line, name))))
    }
    if len(years) == 2 and (EARLIER.search(question) or LATER.search(question)):
        return (min if EARLIER.search(question) else max)(years, key=years.__getitem__)
    return names[0]
