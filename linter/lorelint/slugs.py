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
    """Return a short slug from the first words of a text in any script. It is empty if there are none."""
    # A full stop after a short word, as in `Mr.`, may not end the sentence.
    first_sentence = re.split(r"(?<=\w{4})[.!?]\s|(?<=\w)[。！？।]", text[:300], maxsplit=1)[0]
    slug = slugified(_romanized(first_sentence)) or ""
    if len(slug) <= _LONGEST_SLUG:
        return slug
    whole_words, _, _ = slug[: _LONGEST_SLUG + 1].rpartition("-")
    return whole_words or slug[:_LONGEST_SLUG]


def _romanized(text: str) -> str:
    """Spell a text's letters and digits in ASCII. Apostrophes go, and other signs become spaces."""
    from anyascii import anyascii

    pieces = []
    for character in unicodedata.normalize("NFKC", text):
        category = unicodedata.category(character)
        # An apostrophe or an invisible joiner stands inside a word.
        if character in "'’" or category == "Cf":
            continue
        if category[0] not in "LMN":
            pieces.append(" ")
            continue
        letters = re.sub("[^A-Za-z0-9]", "", anyascii(character))
        # Chinese has no spaces, and its syllables would run together.
        if unicodedata.name(character, "").startswith("CJK"):
            letters = f" {letters} "
        pieces.append(letters)
    return "".join(pieces)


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
