"""The memory protocol: the section of a persona that tells an agent to use its ledger."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from lorelint.documents.prose import visible
from lorelint.documents.rendering import character_events
from lorelint.regex import regex
from lorelint.schema.load import package_text

_STEPS = ("session start", "before every response", "session end")
# A byte order mark and front matter, where the text has them. It always matches.
_FRONT_MATTER = regex(r"\ufeff?(?:---[ \t]*\n(?:.*\n)*?(?:---|\.\.\.)[ \t]*(?:\n|\Z))?")
_TITLE_OR_SECTION = regex(r" {0,3}##?(?!\S)")


class _Landmark(NamedTuple):
    """The start of a line with a `#` title, a `##` section, or a block that is never closed."""

    offset: int
    kind: Literal["title", "section", "unclosed"]


def holds_protocol(persona: str) -> bool:
    """Return whether a persona's first `##` section is headed "protocol" and names the three steps."""
    section = _first_section(persona).casefold()
    heading = section.partition("\n")[0]
    words = " ".join(visible(section).split())
    return "protocol" in visible(heading) and all(step in words for step in _STEPS)


def with_protocol(persona: str, agent: str) -> str:
    """Return a persona with the protocol inserted as its first `##` section."""
    offset = protocol_offset(persona)
    above = persona[:offset]
    below = persona[offset:]
    while above and not above.endswith("\n\n"):
        above += "\n"
    if below:
        below = "\n" + below
    protocol = package_text("templates", "persona.md").replace("{agent}", agent)
    return above + protocol + below


def protocol_offset(persona: str) -> int:
    """Return where a section must go to become the first `##` section: a line's start, or the text's end."""
    for landmark in _landmarks(persona):
        if landmark.kind != "title":
            return landmark.offset
    return len(persona)


def _first_section(text: str) -> str:
    """Return the first `##` section with its heading, or an empty string if there is none."""
    start = None
    for landmark in _landmarks(text):
        if start is None:
            if landmark.kind == "section":
                start = landmark.offset
        elif landmark.kind != "unclosed":
            return text[start : landmark.offset]
    if start is None:
        return ""
    return text[start:]


def _landmarks(text: str) -> Iterator[_Landmark]:
    """Yield each `#` and `##` heading of a Markdown text, and then any block that is left unclosed."""
    front_matter = _FRONT_MATTER.match(text)
    assert front_matter is not None
    body_start = front_matter.end()
    body = text[body_start:]
    # A block that takes in this added heading was never closed.
    padded = body + "\n\n# End"
    for edge, name, detail, start, end in character_events(padded):
        if edge != "Start" or start >= len(body):
            continue
        line_start = body.rfind("\n", 0, start) + 1
        offset = body_start + line_start
        if end == len(padded):
            yield _Landmark(offset, "unclosed")
        elif name == "Heading" and _TITLE_OR_SECTION.match(body, line_start):
            yield _Landmark(offset, "title" if detail["level"] == "H1" else "section")
