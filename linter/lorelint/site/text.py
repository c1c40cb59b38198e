"""Writers' text, made fit for a page. None of it is ever read as HTML."""

import re
from collections.abc import Iterator

from markupsafe import Markup, escape

from lorelint.report.plain import printable
from lorelint.wording import spelled

# Control characters and non-characters. The marks of right-to-left text harm no browser, so they stay.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# A blank line, or the line break before a heading.
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n|\n(?=#{1,6} )")
# A long line that stops in mid-sentence was wrapped to fit an editor, and would be ragged on a phone.
_WRAP = re.compile(r"(?<=[^\n]{59}[\w,;])\n(?=[^\W\d])")
_CODE = re.compile(r"`([^`]+)`")


def as_html(value: object) -> Markup:
    """Escape a value, and spell out its control characters. Every value in a template passes through here."""
    if isinstance(value, Markup):
        return value
    if value is None:
        return Markup()
    return escape(_UNPRINTABLE.sub(lambda match: printable(match[0]), str(value)))


def label(name: object) -> str:
    """Return a field's, file's or folder's name as words: `due_date` gives `Due date`."""
    spaced = str(name).replace("_", " ").replace("-", " ")
    words = " ".join(spaced.split())
    return words[:1].upper() + words[1:]


def unwrapped(text: str) -> str:
    """Return a text of the same length, with only the line breaks that its writer meant."""
    return _WRAP.sub(" ", text)


def paragraphs(text: str | None) -> list[str]:
    """Split a text into paragraphs, which keep the line breaks that the writer meant."""
    parts = _PARAGRAPH_BREAK.split(unwrapped(text or ""))
    return [part.strip() for part in parts if part.strip()]


def in_words(value: object) -> str:
    """Return any field's value as a reader would say it."""
    if value is True:
        return "yes"
    if value is False:
        return "no"
    if value is None:
        return "none"
    if isinstance(value, list):
        return "; ".join(in_words(item) for item in value) or "none"
    if isinstance(value, dict):
        return ", ".join(f"{key}: {in_words(item)}" for key, item in value.items()) or "none"
    return spelled(value)


def _searchable_values(data: object) -> Iterator[str]:
    """Yield each text and whole number in some data, but no key, fraction, true or false."""
    if isinstance(data, dict):
        yield from _searchable_values(list(data.values()))
    elif isinstance(data, list | tuple):
        for item in data:
            yield from _searchable_values(item)
    elif data not in (None, "") and not isinstance(data, bool | float):
        yield in_words(data)


def searchable(*data: object) -> str:
    """Join all the texts and whole numbers in some data, however deep they lie, for the search index."""
    return " · ".join(_searchable_values(data))


def with_code(message: str) -> Markup:
    """Return one of lorelint's messages as HTML, with what it has in backticks set as code."""
    escaped = str(as_html(printable(message)))
    return Markup(_CODE.sub(r"<code>\1</code>", escaped))
