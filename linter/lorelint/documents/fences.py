"""The parts of a well-formed Markdown file: its front matter, and a soul's fenced blocks."""

import re
from typing import NamedTuple

from lorelint.model import Span
from lorelint.regex import regex

_OPENING = regex(r"---[ \t]*(?=\n)")
_CLOSING = regex(r"\n---[ \t]*(?:\n|\Z)")
FENCE_LINE = regex(r"^ {0,3}(`{3,}+|~{3,}+)([^`\n]*)$", re.MULTILINE)
BLOCKS = ("core", "lived")


def front_matter(text: str) -> tuple[int, int, int] | None:
    """Where the fields start and end and the body starts, if both `---` lines are in order."""
    opening = _OPENING.match(text)
    if not opening:
        return None
    start = opening.end()
    end = text.find("\n---", start)
    closing = _CLOSING.match(text, end) if end >= 0 else None
    return (start + 1, max(end, start + 1), closing.end()) if closing else None


class Block(NamedTuple):
    """A fenced `core` or `lived` block. One that is not `closed` ends where the next begins."""

    name: str
    opening: Span
    content: Span
    end: int
    closed: bool


def blocks(text: str, start: int = 0) -> list[Block]:
    found: list[Block] = []
    opened: re.Match[str] | None = None

    def finish(opening: re.Match[str], content_end: int, end: int, closed: bool) -> None:
        if (name := opening[2].strip()) in BLOCKS:
            first = min(opening.end() + 1, content_end)
            last = max(first, content_end - (text[content_end - 1] == "\n"))
            found.append(Block(name, opening.span(), (first, last), end, closed))

    for fence in FENCE_LINE.finditer(text, start):
        info = fence[2].strip()
        if opened is None:
            opened = fence
        elif fence[1].startswith(opened[1]) and not info:
            finish(opened, fence.start(), fence.end(), True)
            opened = None
        elif info in BLOCKS and (fence[1].startswith(opened[1]) or opened[2].strip() in BLOCKS):
            finish(opened, fence.start(), fence.start(), False)
            opened = fence
    if opened:
        finish(opened, len(text), len(text), False)
    return found
