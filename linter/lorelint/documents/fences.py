"""The lines that fence off the parts of a Markdown file: front matter's `---`, and code fences."""

import re

from lorelint.regex import regex

_OPENING = regex(r"---[ \t]*(?=\n)")
_CLOSING = regex(r"\n---[ \t]*(?:\n|\Z)")
FENCE_LINE = regex(r"^ {0,3}(`{3,}+|~{3,}+)([^`\n]*)$", re.MULTILINE)
"""A line that opens or closes a code block. Its groups are the fence, and the language after it."""


def front_matter(text: str) -> tuple[int, int, int] | None:
    """Return where the fields start and end and the body starts, if both `---` lines are in order."""
    opening = _OPENING.match(text)
    if not opening:
        return None
    end = text.find("\n---", opening.end())
    if end < 0:
        return None
    closing = _CLOSING.match(text, end)
    if not closing:
        return None
    start = opening.end() + 1
    # With no fields, the two lines share one line break, and `end` would come before `start`.
    return start, max(end, start), closing.end()
