"""How NPCs, anchors and memory files are named."""

import re
import unicodedata
from collections.abc import Callable

from lorelint.regex import regex

_ID = regex(r"[a-z0-9]+(?:[-_][a-z0-9]+)*")
_SLUG = regex(r"[a-z0-9]+(?:-[a-z0-9]+)*")
MEMORY_NAME = regex(rf"([0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}})_({_SLUG.pattern})\.md")
DATED = regex(r"[0-9]{4}-[0-9]{2}-[0-9]{2}_")
_LEADING_NUMBERS = regex(r"\s*(\d+)[-_./ ](\d+)[-_./ ](\d+)|\s*(\d{4})(\d\d)(\d\d)(?!\d)")
_UNACCENTED = str.maketrans(
    {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ð": "d", "þ": "th", "ł": "l", "đ": "d"}
)
_LONGEST_SLUG = 60
TITLES = frozenset(
    {"the", "old", "young", "little", "big", "mad", "lord", "lady", "sir", "dame", "king", "queen", "prince"}
    | {"princess", "captain", "brother", "sister", "father", "mother", "elder", "master", "mistress"}
    | {"doctor", "mayor", "aunt", "uncle", "mrs", "miss", "widow"}
)
"""Words at the start of a name that tell nobody apart."""
_CLUTTER = frozenset(("readme.md", "thumbs.db", "desktop.ini"))


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def is_slug(text: str) -> bool:
    return _SLUG.fullmatch(text) is not None


def is_left_alone(name: str) -> bool:
    """Whether a file is an editor's, the system's or a README."""
    return name.startswith((".", "~$")) or name.endswith("~") or name.lower() in _CLUTTER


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


def date_in(name: str) -> tuple[str | None, str]:
    """The date that a name starts with, however it is spelled, and the rest of the name."""
    numbers = _LEADING_NUMBERS.match(name)
    if not numbers:
        return None, name
    year, month, day = (int(part[:9]) for part in numbers.groups() if part)
    return f"{year:04}-{month:02}-{day:02}", name[numbers.end() :]


def slug_of(name: str) -> str:
    """A memory file's slug, or the nearest thing that a badly named one has."""
    return slugified(date_in(name.rpartition(".")[0])[1]) or "memory"


def free_name(stem: str, is_taken: Callable[[str], bool], first: int = 1) -> str:
    """`<stem>.md`, or with `-2`, `-3`… if that is taken."""
    number = first
    while is_taken(name := f"{stem}{f'-{number}' if number > 1 else ''}.md"):
        number += 1
    return name
