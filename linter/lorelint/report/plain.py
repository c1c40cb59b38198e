"""Makes anyone's text harmless to show."""

import re

from lorelint.regex import regex

# The joiners U+200C and U+200D are left alone: Persian, Indic scripts and emoji are spelled with them.
_UNSAFE = regex(
    r"""
      [\x00-\x1f\x7f-\x9f\u2028\u2029]                # controls and line separators
    | [\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]  # reorder the text around them
    | [\u200b\u2060\ufeff\ufff9-\ufffb]               # invisible, so a wrong value would look right
    | [\ud800-\udfff\ufffe\uffff]                     # UTF-8 or XML cannot hold them
    | (?<=\#\#)\[                                     # CI runners obey ##[command] even in mid-line
    """,
    re.VERBOSE,
)


def printable(text: str) -> str:
    """Return a text on one line, with an escape for whatever a terminal or CI would obey or hide."""
    if not text.isprintable() or "##[" in text:
        text = _UNSAFE.sub(_escape, text)
    # GitHub's runner obeys a line that starts with `::`, however far it is indented.
    if text.lstrip().startswith("::"):
        text = text.replace(":", r"\x3a", 1)
    return text


def _escape(match: re.Match[str]) -> str:
    """Return the escape for an unsafe character. `unicode_escape` would leave a `[` as it is."""
    if match[0] == "[":
        return r"\x5b"
    return match[0].encode("unicode_escape").decode()


def encodable(text: str) -> str:
    """Spell out a text's lone surrogates, which strict JSON readers refuse even when escaped."""
    return text.encode(errors="backslashreplace").decode()


def shortened(text: str, limit: int) -> str:
    """Return at most `limit` characters of a text, from its start and its end."""
    if len(text) <= limit:
        return text
    tail = limit // 3
    return f"{text[: limit - tail - 1]}…{text[len(text) - tail :]}"
