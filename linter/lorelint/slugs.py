"""Names that are fit for a file or an id."""

import re
import unicodedata
from collections.abc import Callable

from lorelint.regex import regex

_ID = regex(r"[a-z0-9]+(?:[-_][a-z0-9]+)*")
SLUG = regex(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_UNACCENTED = str.maketrans(
    {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ð": "d", "þ": "th", "ł": "l", "đ": "d"}
)
_LONGEST_SLUG = 60


def is_id(text: str) -> bool:
    """Return whether a text is lower-case ASCII letters and digits, joined by `-` or `_`."""
    return _ID.fullmatch(text) is not None


def is_slug(text: str) -> bool:
    """Return whether a text is lower-case ASCII letters and digits, joined by `-`."""
    return SLUG.fullmatch(text) is not None


def slugified(text: str) -> str | None:
    """Return a text as a slug, without accents or apostrophes, or None if that would lose a letter."""
    decomposed = unicodedata.normalize("NFKD", text.lower().translate(_UNACCENTED))
    kept = [character for character in decomposed if not unicodedata.combining(character)]
    without_apostrophes = re.sub("['’]", "", "".join(kept))
    slug = "-".join(re.findall(r"[^\W_]+", without_apostrophes))
    if not is_slug(slug):
        return None
    return slug


def slug_from(text: str) -> str:
    """Return a short slug from the first words of any text. It is empty if none is in Latin letters."""
    # A full stop after a short word, as in `Mr.`, may not end the sentence.
    first_sentence = re.split(r"(?<=\w{4})[.!?]\s", text[:300], maxsplit=1)[0]
    words = re.findall(r"[\w'’]+", unicodedata.normalize("NFC", first_sentence))
    word_slugs = [slugified(word) for word in words]
    slug = "-".join(word for word in word_slugs if word)
    if len(slug) <= _LONGEST_SLUG:
        return slug
    whole_words, _, _ = slug[: _LONGEST_SLUG + 1].rpartition("-")
    return whole_words or slug[:_LONGEST_SLUG]


def numbered(name: str, number: int) -> str:
    """Return a name with `-2`, `-3` and so on after it. The first has no number."""
    if number <= 1:
        return name
    return f"{name}-{number}"


def free_name(stem: str, is_taken: Callable[[str], bool], first: int = 1) -> str:
    """Return the first of `stem.md`, `stem-2.md` and so on that is not taken, counting from `first`."""
    number = first
    while is_taken(f"{numbered(stem, number)}.md"):
        number += 1
    return f"{numbered(stem, number)}.md"
