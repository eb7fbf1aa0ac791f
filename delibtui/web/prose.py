"""A brief as paragraphs and lists, and the researcher's Markdown."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from string import Template
from typing import Any, Literal

from markdown_it import MarkdownIt
from markupsafe import Markup

from delibtui.engine.claims import CLAIMS, SEPARATOR
from delibtui.engine.panels import Aids
from delibtui.engine.prompts import CLAIM_TEMPLATES
from delibtui.web.wording import Wording

MIN_LISTED, MAX_LISTED_CHARS = 5, 48  # a run of so many short items is easier to read as a list


@dataclass
class Passage:
    shape: Literal["heading", "text", "list", "run", "picture"]
    text: str = ""
    items: list[str] = field(default_factory=list)


def is_picture(text: str) -> bool:
    """Lines that are lined up with spaces."""
    return len(re.findall(r"(?m)^.*\S {2,}\S", text)) > 1


def passages(text: str) -> list[Passage]:
    found: list[Passage] = []
    for paragraph in re.split(r"\n\s*\n", text):
        if is_picture(paragraph):
            found.append(Passage("picture", paragraph))
            continue
        for line in filter(str.strip, re.sub(r"`(\w+)`", r"“\1”", paragraph).splitlines()):
            if heading := re.match(r"#+ (.*)", line):
                found.append(Passage("heading", heading[1]))
            elif line.startswith("- "):
                if not found or found[-1].shape != "list":
                    found.append(Passage("list"))
                found[-1].items.append(line[2:].replace(" | ", " · "))
            else:
                found.append(_line(line))
    return found


def _line(line: str) -> Passage:
    first, *rest = line.removesuffix(".").split(SEPARATOR)
    lead, colon, first = first.rpartition(": ")
    items = [first, *rest]
    if len(items) >= MIN_LISTED and max(map(len, items)) <= MAX_LISTED_CHARS:
        return Passage("run", lead + colon, items)
    return Passage("text", line)


@lru_cache(maxsize=256)
def _filled(template: str) -> re.Pattern[str]:
    """Matches that template with anything in its blanks, and names each blank's first use."""
    template = template.strip()
    pattern, start, seen = "", 0, set()
    for found in Template.pattern.finditer(template):
        before, start = template[start : found.start()], found.end()
        if name := found["named"] or found["braced"]:
            # An empty blank at the very end takes the space before it along.
            pattern += re.escape(before if template[start:] else before.rstrip())
            pattern += ".*?" if name in seen else f"(?P<{name}>.*?)"
            seen.add(name)
        else:
            pattern += re.escape(f"{before}$")
    rest = template[start:]
    return re.compile(pattern + (re.escape(rest) if rest else r"(?=\n\n|\Z)"), re.DOTALL)


def brief(aids: Aids[Any], words: Wording) -> tuple[list[Passage], list[Passage]]:
    """The rules, and the seat's own part. The form explains claims, and can keep bots secret."""
    given = aids.view.brief
    parts = [given.rules, "\n\n".join([given.text, *aids.briefing()])]
    for template in filter(str.strip, [given.prompts.templates[CLAIMS], *aids.for_models()]):
        parts = [_filled(template).sub("", part) for part in parts]
    rules, own = (passages(words.text(part)) for part in parts)
    return rules, own


def meaning_of_facts(aids: Aids[Any]) -> str:
    """By the built-in template only: in another, it might run into the line that names bots."""
    found = _filled(CLAIM_TEMPLATES[CLAIMS]).search(aids.view.brief.text)
    return found["help"].strip() if found else ""


@lru_cache(maxsize=16)
def markdown(text: str) -> Markup:
    """No HTML and no images. Headings go under the page's own, and links keep the page open."""
    reader = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    tokens = reader.parse(text)
    top = min((int(t.tag[1]) for t in tokens if t.type == "heading_open"), default=1)
    for token in tokens:
        token.attrs.pop("style", None)
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) - top + 2, 6)}"
        for link in (child for child in token.children or () if child.type == "link_open"):
            link.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
    return Markup(reader.renderer.render(tokens, reader.options, {}))
