"""Names that are fit for a file or an id."""

import re
import unicodedata
from collections.abc import Callable

from lorelint.regex import regex

_ID = regex(r"[a-z0-9]+(?:[-_][a-z0-9]+)*")
_SLUG = regex(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_UNACCENTED = str.maketrans(
    {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ð": "d", "þ": "th", "ł": "l", "đ": "d"}
)
_LONGEST_SLUG = 60


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def is_slug(text: str) -> bool:
    return _SLUG.fullmatch(text) is not None


def slugified(text: str) -> str | None:
    """Text as a slug, or None if that would lose a letter."""
    letters = unicodedata.normalize("NFKD", text.lower().translate(_UNACCENTED))
    plain = "".join(char for char in letters if not unicodedata.combining(char) and char not in "'’")
    slug = "-".join(re.findall(r"[^\W_]+", plain))
    return slug if is_slug(slug) else None


def slug_from(text: str) -> str:
    """A short slug from the first words of any text. It is empty if none is in Latin letters."""
    sentence = re.split(r"(?<=\w{4})[.!?]\s", text[:300], maxsplit=1)[0]
    words = re.findall(r"[\w'’]+", unicodedata.normalize("NFC", sentence))
    slug = "-".join(filter(None, map(slugified, words)))
    if len(slug) > _LONGEST_SLUG:
        slug = slug[: _LONGEST_SLUG + 1].rpartition("-")[0] or slug[:_LONGEST_SLUG]
    return slug


def free_name(stem: str, is_taken: Callable[[str], bool], first: int = 1) -> str:
    """`<stem>.md`, or with `-2`, `-3`… if that is taken."""
    number = first
    while is_taken(name := f"{stem}{f'-{number}' if number > 1 else ''}.md"):
        number += 1
    return name
