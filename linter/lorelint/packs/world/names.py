"""How NPCs and memory files are named."""

from typing import TYPE_CHECKING

from lorelint.regex import regex
from lorelint.slugs import SLUG, slugified

if TYPE_CHECKING:
    from lorelint.records.record import Record
    from lorelint.records.units import Unit

MEMORY_NAME = regex(rf"([0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}})_({SLUG.pattern})\.md")
DATED = regex(r"[0-9]{4}-[0-9]{2}-[0-9]{2}_")
# Three numbers with one separator between each two, or else exactly eight digits.
_LEADING_DATE = regex(r"\s*(\d+)[-_./ ](\d+)[-_./ ](\d+)|\s*(\d{4})(\d\d)(\d\d)(?!\d)")
TITLES = frozenset(
    {"the", "old", "young", "little", "big", "mad", "lord", "lady", "sir", "dame", "king", "queen", "prince"}
    | {"princess", "captain", "brother", "sister", "father", "mother", "elder", "master", "mistress"}
    | {"doctor", "mayor", "aunt", "uncle", "mrs", "miss", "widow"}
)
"""Words at the start of a name that tell nobody apart."""


def date_in(name: str) -> tuple[str | None, str]:
    """Return the date that a name starts with, however it is spelled, and the rest of the name."""
    match = _LEADING_DATE.match(name)
    if match is None:
        return None, name
    # No date has more digits than these, and `int` refuses a very long number.
    year, month, day = [int(number[:9]) for number in match.groups() if number]
    return f"{year:04}-{month:02}-{day:02}", name[match.end() :]


def slug_of(name: str) -> str:
    """Return a memory file's slug, or the nearest thing that a badly named one has."""
    stem = name.rpartition(".")[0]
    _, after_date = date_in(stem)
    return slugified(after_date) or "memory"


def is_misdated(memory: "Record", unit: "Unit") -> bool:
    """Return whether a memory's `date` contradicts the date that its file's name starts with."""
    if not DATED.match(memory.name):
        return False
    # The first ten characters are `YYYY-MM-DD`.
    date_in_name = memory.name[:10]
    return unit.state.is_date(date_in_name) and memory.get("date") not in (None, date_in_name)
