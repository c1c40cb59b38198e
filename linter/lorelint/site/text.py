"""Writers' text, made fit for a page. None of it is ever read as HTML."""

import re

from markupsafe import Markup, escape

from lorelint.report.plain import printable
from lorelint.wording import spelled

# Unlike a terminal, a browser is not harmed by the marks that right-to-left text needs.
_NO_TEXT = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n|\n(?=#{1,6} )")
# A long line that stops in mid-sentence was wrapped to fit an editor, and would be ragged on a phone.
_WRAP = re.compile(r"(?<=[^\n]{59}[\w,;])\n(?=[^\W\d])")
_MID_SENTENCE_CAPITAL = re.compile(r"(?<=[a-z,] )[A-Z][a-z]*\b")
_LOWER_CASE_WORD = re.compile(r"\b[a-z]+\b")
_CODE = re.compile(r"`([^`]+)`")


def as_html(value: object) -> Markup:
    """What every value in a template goes through."""
    if isinstance(value, Markup):
        return value
    text = "" if value is None else str(value)
    return escape(_NO_TEXT.sub(lambda match: printable(match[0]), text))


def label(name: object) -> str:
    """A field's, file's or folder's name as words: `moral_grain` is `Moral grain`."""
    words = " ".join(str(name).replace("_", " ").replace("-", " ").split())
    return words[:1].upper() + words[1:]


def title(slug: str, body: str) -> str:
    """A slug as words. A slug has no capitals, so names get theirs back from the body."""
    names = {name.lower(): name for name in _MID_SENTENCE_CAPITAL.findall(body)}
    plain = set(_LOWER_CASE_WORD.findall(body))
    return " ".join(word if word in plain else names.get(word, word) for word in label(slug).split())


def unwrapped(text: str) -> str:
    """The text, at the same length, with only the line breaks that its writer meant."""
    return _WRAP.sub(" ", text)


def paragraphs(text: str | None) -> list[str]:
    """Paragraphs, with their line breaks."""
    return [part.strip() for part in _PARAGRAPH_BREAK.split(unwrapped(text or "")) if part.strip()]


def in_words(value: object) -> str:
    """Any field's value, for reading."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return "; ".join(map(in_words, value)) or "none"
    if isinstance(value, dict):
        return ", ".join(f"{key}: {in_words(item)}" for key, item in value.items()) or "none"
    return "none" if value is None else spelled(value)


def with_code(message: str) -> Markup:
    """One of lorelint's messages, with what it quotes set as code."""
    return Markup(_CODE.sub(r"<code>\1</code>", str(as_html(printable(message)))))
