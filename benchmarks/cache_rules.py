"""Models of the providers' documented cache rules, with approximate token counts.

    cache = RULES["GPT-5.6"]()
    cache.serve(body)  # Counter(sent=..., read=..., written=...), for a chat request's body

`cache.hints` is the `cache_hints` that such a provider is sent. Nothing expires, and a cache is
not safe for threads.
"""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

READ_PRICE, WRITE_PRICE = 0.1, 1.25  # of the price of a plain prompt token
# As OpenAI's tokeniser splits text before it merges, so a common word is one token.
TOKEN = re.compile(r"[^\r\n\w]?[^\W\d_]+|_[^\W\d_]*|\d{1,3}| ?[^\s\w]+[\r\n]*|\s*[\r\n]+|\s+")


@lru_cache(maxsize=4096)
def tokens_of(text):
    return TOKEN.findall(text)


def blocks_of(body, with_schema):
    """The tokens of each content part, and whether it is marked."""
    blocks = [(json.dumps(body.get("response_format", ""), separators=(",", ":")), False)]
    for message in body["messages"]:
        content = message["content"]
        parts = [{"text": content}] if isinstance(content, str) else content
        # A line break at a cut belongs to the token before it.
        blocks += [(part["text"].lstrip("\n"), len(part) > 2) for part in parts]
    return [(tokens_of(text), marked) for text, marked in blocks[not with_schema :]]


@dataclass
class Prefixes:
    """Any start that was sent before is read, in whole steps, and writing is free."""

    least: int
    step: int
    with_schema: bool
    hints: str = "none"
    seen: set = field(default_factory=set)

    def serve(self, body):
        tokens = [token for block, _ in blocks_of(body, self.with_schema) for token in block]
        shared, prefix = 0, body.get("prompt_cache_key")
        for end in range(self.step, len(tokens) + 1, self.step):
            prefix = hash((prefix, *tokens[end - self.step : end]))
            shared = end if prefix in self.seen else shared
            self.seen.add(prefix)
        return Counter(sent=len(tokens), read=shared * (shared >= self.least))


@dataclass
class Breakpoints:
    """Only what was written at a mark is read, at a mark or up to `look_back` parts before one."""

    hints: str
    implicit: bool  # whether the provider marks the end itself, unless told not to
    look_back: int = 0
    least: int = 1024
    seen: set = field(default_factory=set)

    def serve(self, body):
        ends, marks, size, prefix = [], [], 0, body.get("prompt_cache_key")
        for tokens, marked in blocks_of(body, True):
            size, prefix = size + len(tokens), hash((prefix, *tokens))
            marks += [len(ends)] * marked
            ends.append((size, prefix))
        if self.implicit and "prompt_cache_options" not in body:
            marks.append(len(ends) - 1)
        tried = (end for m in marks[-50:] for end in ends[max(0, m - self.look_back) : m + 1])
        read = max((end[0] for end in tried if end in self.seen), default=0)
        written = [ends[mark] for mark in marks[-4:] if ends[mark][0] >= self.least]
        self.seen.update(written)
        return Counter(sent=size, read=read, written=max(read, *(n for n, _ in written), 0) - read)


RULES = {
    "16-token blocks": lambda: Prefixes(16, 16, with_schema=False),
    "64-token blocks": lambda: Prefixes(64, 64, with_schema=False),
    "from 256": lambda: Prefixes(256, 16, with_schema=False),
    "from 2,048": lambda: Prefixes(2048, 16, with_schema=True),
    "from 4,096": lambda: Prefixes(4096, 16, with_schema=True),
    "OpenAI, older, no hints": lambda: Prefixes(1024, 128, with_schema=True),
    "OpenAI, older": lambda: Prefixes(1024, 128, with_schema=True, hints="key"),
    "GPT-5.6, no hints": lambda: Breakpoints("none", implicit=True),
    "GPT-5.6": lambda: Breakpoints("breakpoints", implicit=True),
    "Claude, no hints": lambda: Breakpoints("none", implicit=False),
    "Claude": lambda: Breakpoints("cache_control", implicit=False, look_back=20),
}


def billed(total, read_price=READ_PRICE):
    """What these prompts cost, in plain prompt tokens."""
    sent, read, written = total["sent"], total["read"], total["written"]
    return sent - read - written + read_price * read + WRITE_PRICE * written
