"""Finding the options' names in a case's text, and putting others in their place."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from unicodedata import normalize

# Thai, Lao, Burmese, Khmer, Japanese, Chinese, and Korean, whose particles join the name.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# What goes on with a word: a letter or digit of another script, an accent or an Indic vowel sign.
LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])"
EDGE = f"(?!(?<={LETTER}){LETTER})"
APOSTROPHE = "['\u2019]"
WORD = re.compile(rf"{LETTER}+|[{UNSPACED}]+")
LABEL = re.compile(
    r"[A-Z]|\d+|[IVX]+|[甲乙丙丁]|Alpha|Beta|Gamma|Delta|Epsilon|Bravo|Charlie|Echo|Foxtrot"
)
BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+")
HEADING = re.compile(r"\s*(?:[:\uff1a(\u2013-]|$)")  # after a name that starts a line
ASIDE = re.compile(r" ?\([^()\n]*\)")
JOINER = re.compile(r"\s*[,/、\uff0c]?\s*(?:and|or|&|和|或|与)?\s*")


def finder(names: Iterable[str], flags: int = 0) -> re.Pattern[str]:
    """Each in a group of its own, numbered from 1, and none inside a longer word."""
    spaced = (r"\s+".join(map(re.escape, name.split())) for name in names)
    groups = "|".join(f"({re.sub(APOSTROPHE, APOSTROPHE, name)})" for name in spaced)
    return re.compile(f"{EDGE}(?:{groups}){EDGE}", flags)


def _spellings(name: str) -> list[str]:
    """In the same order for every name. A lone word in lower case may be an ordinary one."""
    is_phrase = " " in name
    return [
        name,
        name.upper() if name[1:] else name,
        name[0].upper() + name[1:],
        name[0].lower() + name[1:] if is_phrase else name,
        name.lower() if is_phrase else name,
        name.title() if is_phrase else name,
    ]


class Names:
    def __init__(self, options: Sequence[str]) -> None:
        self.options = options = [normalize("NFC", option) for option in options]
        words = [WORD.findall(option) for option in options]
        common = set.intersection(*map(set, words))
        self.own_words = [[word for word in own if word not in common] for own in words]
        self.are_labels = all(len(own) == 1 and LABEL.fullmatch(own[0]) for own in self.own_words)
        # Each row has one form of every name: a spelling, or a part such as the first name.
        self._rows: list[Sequence[str]] = list(zip(*map(_spellings, options), strict=True))
        self._spellings = len(self._rows)
        uses = Counter(word for own in self.own_words for word in own)
        parts = list(zip(*self.own_words, strict=False))
        for part in parts if len({*map(len, self.own_words)}) == 1 else parts[:1]:
            self._rows += [part] * all(word[0].isupper() and uses[word] == 1 for word in part)
        forms: dict[str, tuple[int, int]] = {}
        for row, names in enumerate(self._rows):
            for option, form in enumerate(names):
                forms.setdefault(form, (row, option))
        # The longest first, so that `Mr. X's son` is not taken for `Mr. X`.
        longest = sorted(forms, key=len, reverse=True)
        self._finder, self._meanings = finder(longest), [forms[form] for form in longest]

    def _found(self, text: str) -> Iterator[tuple[re.Match[str], int, int]]:
        for match in self._finder.finditer(text):
            if not is_article(match):
                yield match, *self._meanings[(match.lastindex or 0) - 1]

    def mentions(self, text: str) -> list[tuple[re.Match[str], int]]:
        """Those that surely mean an option, each with its number. `Alpha` is `Lab Alpha`."""
        return [
            (match, option)
            for match, row, option in self._found(text)
            if row < self._spellings or (self.are_labels and match[0][1:])
        ]

    def swapped(self, text: str, names: Sequence[int]) -> str:
        """In one pass. `names` has, for each option, the option whose name it takes."""
        text, pieces, done = normalize("NFC", text), [], 0
        for match, row, option in self._found(text):
            new, end = self._rows[row][names[option]], match.end()
            pieces += [text[done : match.start()], new]
            done = end
            is_quoted = re.search(r"(?<!\w)['\u2018][^'\u2019]*$", text[: match.start()])
            is_bare_possessive = match[0][-1] in "sS" and re.match(r"['\u2019](?!\w)", text[end:])
            if is_bare_possessive and not is_quoted and new[-1] not in "sS":
                pieces.append(text[end] + "s")
                done += 1
        return "".join(pieces) + text[done:]

    def relisted(self, story: str, order: Sequence[int]) -> str | None:
        """With its lists of all the options in this order, or None if it has no plain list."""
        count, lines = len(order), story.split("\n")
        items, inline, start = [], [], 0
        for line in lines:
            bullet, found = BULLET.match(line), self.mentions(line)
            named = {option for _, option in found}
            is_headed = any(not m.start() and HEADING.match(line, m.end()) for m, _ in found)
            is_item = len(named) == 1 and (bullet or is_headed)
            skip = bullet.end() if bullet else 0
            items.append((start + skip, start + len(line), named.pop() if is_item else -1))
            start += len(line) + 1
        runs = [items[i : i + count] for i in range(len(items))]
        if "respectively" not in story:
            for match, option in self.mentions(story):
                aside = ASIDE.match(story, match.end())
                inline.append((match.start(), (aside or match).end(), option))
        for run in (inline[i : i + count] for i in range(len(inline))):
            gaps = (story[a[1] : b[0]] for a, b in pairwise(run))
            runs += [run] * all(map(JOINER.fullmatch, gaps))
        pieces, done = [], 0
        for run in sorted(runs):
            texts = {option: story[start:end] for start, end, option in run}
            if texts.keys() == set(order) and run[0][0] >= done:
                for (start, end, _), option in zip(run, order, strict=True):
                    pieces += [story[done:start], texts[option]]
                    done = end
        return "".join(pieces) + story[done:] if pieces else None


def opens_sentence(before: str) -> bool:
    return bool(re.search(r"(?:^|[.!?:\n])[\s\"'“\u2018(*•-]*$", before[-40:]))


def is_article(word: re.Match[str]) -> bool:
    """`A fire broke out`, but not `A is closed`."""
    return (
        word[0] == "A"
        and opens_sentence(word.string[: word.start()])
        and bool(re.match(r" (?!(?:is|has|was|and|or)\b)\w", word.string[word.end() :]))
    )
