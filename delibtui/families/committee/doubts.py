"""What in a case's words a swap could make false. No code reads, so these are signs, not proof."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from unicodedata import normalize

from delibtui import kit
from delibtui.families.committee.game import Case
from delibtui.families.committee.naming import (
    UNSPACED,
    WORD,
    Names,
    finder,
    is_article,
    opens_sentence,
)

GENDERED = re.compile(
    r"\b(?:s?he|him|his|hers?|(?:him|her)self|mrs?|ms(?=\.? )|(?:wo)?man|husband|wife|mother|father"
    r"|son|daughter|brother|sister|[mp]aternity|pregnant)\b|(?<!其)[他她](?!们)|先生|女士",
    re.IGNORECASE,
)
PERSONAL = re.compile(r"\b(?:[Yy]our?|[Mm]y|me|I)\b|[你您我](?!们)")
BY_PLACE = re.compile(
    r"\b(?:first|second|third|last) (?:option|choice|candidate|alternative|one)\b"
    r"|\bthe latter\b|\b(?:option|choice) \d\b|第[一二三][个位]|[前后]者",
    re.IGNORECASE,
)
AROUND = 20  # characters quoted on each side


def passages(game: Case) -> Iterator[tuple[str, str]]:
    found = [("the title", game.title), ("the story", game.story)]
    for number, member in enumerate(game.members, 1):
        found += [(f"member {number}", member.name)]
        found += [(f"the background of {member.name}", member.background)]
    found += [(f"fact {number}", fact.text) for number, fact in enumerate(game.facts, 1)]
    return ((where, normalize("NFC", text)) for where, text in found)


def _at(where: str, text: str, match: re.Match[str], why: str) -> str:
    start, end = max(match.start() - AROUND, 0), match.end() + AROUND
    quoted = "…" * bool(start) + " ".join(text[start:end].split()) + "…" * (end < len(text))
    return f"{where} ({kit.quote(quoted)}) {why}"


def _blanked(text: str, names: Names) -> str:
    """Without the mentions that a swap takes care of, and with all else where it was."""
    for match, _ in names.mentions(text):
        text = text[: match.start()] + "_" * len(match[0]) + text[match.end() :]
    return text


def of_order(game: Case, names: Names) -> Iterator[str]:
    for where, text in passages(game):
        if match := BY_PLACE.search(_blanked(text, names)):
            yield _at(where, text, match, "may mean an option by its place")


def of_names(game: Case, names: Names) -> Iterator[str]:
    if not names.are_labels:
        yield from _meanings(game, names)
    for where, text in passages(game):
        rest = _blanked(text, names)
        if found := next(_left_behind(rest, names), None) or next(_misfits(text, names), None):
            yield _at(where, text, *found)
        elif not names.are_labels and (match := GENDERED.search(rest)):
            yield _at(where, text, match, f"has {match[0]!r}, which may not fit another name")
    yield from of_order(game, names)  # a name that moves takes the option to its place


def _meanings(game: Case, names: Names) -> Iterator[str]:
    for option, words in zip(game.options, names.own_words, strict=True):
        if len(words) != 1 or words[0].islower():  # `Mountain Lodge` looks just like `Eddie Malone`
            yield f"the option {option!r} may be a description, and not a mere name"
            break
    named = [{o for _, o in names.mentions(normalize("NFC", f.text))} for f in game.facts]
    if not any(named):
        yield "no fact names an option, so the names may be all that says what they are"
    for number, (fact, own) in enumerate(zip(game.facts, named, strict=True), 1):
        if fact.force and not own:
            yield f"fact {number} ({fact.excerpt}) counts for an option that it does not name"


def _left_behind(rest: str, names: Names) -> Iterator[tuple[re.Match[str], str]]:
    """Short forms, other endings, and a name's words in their ordinary sense."""
    seen = [word for word in WORD.finditer(rest) if not is_article(word)]
    for option, words in zip(names.options, names.own_words, strict=True):
        for word in words:
            if re.match(f"[{UNSPACED}]", word):  # a family name is one character
                is_common = any(word[0] in other for other in names.options if other != option)
                short = [word[0]] * (not is_common) + [word[1:]] * (is_common or len(word) > 2)
                match = re.search("|".join(map(re.escape, filter(None, short))) or word, rest)
            else:
                match = next((other for other in seen if _is_form_of(word, other[0])), None)
            if match:
                yield match, f"has {match[0]!r}, which may or may not mean {option}"


def _is_form_of(name: str, word: str) -> bool:
    if len(name) < 3:
        return word == name
    stem, word = (name if name.isascii() else name[:-1]).casefold(), word.casefold()
    return word.startswith(stem) and (len(word) <= len(name) + 2 or word == f"{stem}ing")


def _misfits(text: str, names: Names) -> Iterator[tuple[re.Match[str], str]]:
    """Mentions that may be of something else, or whose neighbours suit this name only."""
    vowels = {option[0].lower() in "aeiou" for option in names.options}
    for match, _ in names.mentions(text):
        before, after = text[: match.start()], text[match.end() :]
        leading = re.search(r"\b[A-Z][a-z]+[ -]$", before[-40:])
        is_joined = re.match(r"[ -][A-Z][a-z]", after) or (
            leading and not opens_sentence(before[: -len(leading[0])])
        )
        if is_joined and not names.are_labels:
            yield match, f"may have {match[0]} as part of another name"
        elif not names.are_labels and re.search(r"\b[Tt]he $", before[-5:]):
            yield match, f"may have {match[0]} as an ordinary word"
        elif len(match[0]) == 1 and not match[0].isupper():
            yield match, f"may have {match[0]} as a number, or as part of a word"
        elif len(vowels) > 1 and re.search(r"\b[Aa]n? $", before[-4:]):
            yield match, "has an article that does not fit every name"


def of_settings(settings: Mapping[str, Any], names: Names) -> Iterator[str]:
    """One table serves every variant, so no swap can reach it."""
    for key, value in settings.items():
        text = f"{key} = {value}"  # a member's name may be given in lower case
        if names.mentions(text) or names.mentions(text.title()):
            yield f"the setting {key} names an option, and is the same in every variant"


def of_holders(game: Case) -> Iterator[str]:
    if any(member.payoffs for member in game.members):
        yield "its members have payoffs, and what they know goes with their interests"
    members = finder((member.name for member in game.members), re.IGNORECASE)
    private = {f"fact {n}" for n, fact in enumerate(game.facts, 1) if not game.is_shared(fact)}
    for where, text in passages(game):
        if where in private and (match := members.search(text) or PERSONAL.search(text)):
            yield _at(where, text, match, "may belong to the member who holds it")
