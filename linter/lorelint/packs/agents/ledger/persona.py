"""Find the memory protocol in an agent's persona."""

from collections.abc import Iterator

from lorelint.documents.prose import visible
from lorelint.documents.rendering import character_events
from lorelint.regex import regex

_STEPS = ("session start", "before every response", "session end")
_FRONT_MATTER = regex(r"\ufeff?(?:---[ \t]*\n(?:.*\n)*?(?:---|\.\.\.)[ \t]*(?:\n|\Z))?")
_TOP_HEADING = regex(r" {0,3}##?(?!\S)")


def holds_protocol(persona_text: str) -> bool:
    """Whether the first `##` section is headed "protocol" and names the three steps."""
    marks = _outline(persona_text)
    start = next((offset for offset, mark in marks if mark == "##"), None)
    if start is None:
        return False
    end = next((offset for offset, mark in marks if mark in ("#", "##")), len(persona_text))
    section = persona_text[start:end].casefold()
    words = " ".join(visible(section).split())
    return "protocol" in visible(section.partition("\n")[0]) and all(step in words for step in _STEPS)


def protocol_offset(persona_text: str) -> int:
    """Where a section must go to become the first `##` section.

    That is the start of a line, or the end of the text, which may lack its line break.
    """
    return next((offset for offset, mark in _outline(persona_text) if mark != "#"), len(persona_text))


def _outline(text: str) -> Iterator[tuple[int, str]]:
    """Yield the offset and mark of each `#` and `##` heading, then of any block that is left unclosed."""
    front_matter = _FRONT_MATTER.match(text)
    body_start = front_matter.end() if front_matter else 0
    body = text[body_start:]
    # A block that takes in this added heading was never closed.
    probed = body + "\n\n# End"
    for edge, name, detail, start, end in character_events(probed):
        if edge != "Start" or start >= len(body):
            continue
        line_start = body.rfind("\n", 0, start) + 1
        if end == len(probed):
            yield body_start + line_start, "unclosed"
        elif name == "Heading" and _TOP_HEADING.match(body, line_start):
            yield body_start + line_start, "#" * int(detail["level"][1])
