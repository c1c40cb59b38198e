"""Works out what a misspelt value was meant to be, and whether that is certain."""

import re
from collections.abc import Iterator, Sequence

from lorelint.documents.scalars import resolve
from lorelint.documents.values import ABSENT
from lorelint.model import KeyPath
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.regex import regex
from lorelint.schema.expected import allowed_values
from lorelint.schema.outline import Outline
from lorelint.wording import numbers_differ, spelled

# Every dash becomes a hyphen, and invisible characters go.
_TYPOGRAPHY = str.maketrans({**dict.fromkeys("−–—‐‑", "-"), **dict.fromkeys("\u200b\ufeff\u2060")})
_QUOTE_FAMILIES = ('"“”„', "'‘’‚", "«»")
_QUOTES = "".join(_QUOTE_FAMILIES)
_TYPES_BUT_TEXT = ("boolean", "number", "null")
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}
# `,5`, `0,125` or `1,5`, but not `1,500`: three digits after the comma may as well be thousands.
_DECIMAL_COMMA = regex(r"[-+]?(?:0?,[0-9]+|[0-9]+,(?![0-9]{3}\Z)[0-9]+)")
_SHORT_DECIMAL = regex(r"[-+]?[0-9]*\.[0-9]{1,2}")
# A date in any order, with `-`, `/`, `.`, `_` or a space between its numbers.
_THREE_NUMBERS = regex(r"([0-9]{1,4}) ?[-/._ ] ?([0-9]{1,2}) ?[-/._ ] ?([0-9]{1,4})")


def without_typography(text: str) -> str:
    """Return a text with plain hyphens and single spaces, and with no quotes or spaces at its ends."""
    words = text.translate(_TYPOGRAPHY).split()
    return " ".join(words).strip(_QUOTES + " ")


def _unquoted(text: str) -> str:
    """Return a text with plain hyphens, and with no spaces or pairs of quotes around it."""
    text = text.translate(_TYPOGRAPHY).strip()
    while len(text) > 1 and any(text[0] in family and text[-1] in family for family in _QUOTE_FAMILIES):
        text = text[1:-1].strip()
    return text


def _without_spaces(text: str) -> str:
    return "".join(text.lower().split())


def _choice_meant(value: str, field: Outline) -> object:
    """Return the one choice that a text spells but for letter case, spaces and quotes, or `ABSENT`."""
    # A lone quote may be part of a choice, as in `A'`, so that reading is tried first.
    for text in (_unquoted(value), without_typography(value)):
        alike = []
        for choice in allowed_values(field):
            spelling = spelled(choice)
            if _without_spaces(spelling) == _without_spaces(text) and not numbers_differ(spelling, text):
                alike.append(choice)
        if len(alike) == 1:
            return alike[0]
        # Several choices fit, so the looser reading could only be a guess.
        if alike:
            break
    return ABSENT


def _with_point(text: str) -> str:
    """Return a number's text with its sign joined on, and a point for a decimal comma."""
    joined = re.sub(r"^([-+]) ", r"\1", text)
    if _DECIMAL_COMMA.fullmatch(joined):
        return joined.replace(",", ".")
    return joined


def possible_meanings(value: object, field: Outline) -> Iterator[object]:
    """Yield what a value might be if only its spelling is wrong. `is_sure` tells which are no guess."""
    if not isinstance(value, str):
        return
    choice = _choice_meant(value, field)
    if choice is not ABSENT:
        yield choice
    types = field.get("type") or ()
    # Where the schema names neither a type nor choices, a number would pass only by not being text.
    if not types and allowed_values(field):
        types = _TYPES_BUT_TEXT
    text = without_typography(value)
    word = text.lower()
    if word in _BOOLEANS and "boolean" in types:
        yield _BOOLEANS[word]
    if word == "null" and "null" in types:
        yield None
    number = resolve(_with_point(text))
    if type(number) in (int, float) and ("number" in types or "integer" in types):
        yield number
    # Text of a set form is a name or a code. In any other, quotes and dashes are the writer's.
    has_set_form = "pattern" in field or "format" in field
    if has_set_form and text and text != value and " " not in text:
        yield text


def is_sure(value: str, reading: object, field: Outline, is_data: bool) -> bool:
    """Return whether `reading`, one of the `possible_meanings` of a text, is certainly what it means.

    `is_data` says that the field is a project's own. There a number may be a version or a code, and a space
    or a lone quote may make another word.
    """
    choice = _choice_meant(value, field)
    if is_data and choice is not ABSENT:
        return _unquoted(value).lower() == spelled(choice).lower()
    # More would go than the quotes around it: a lone quote, or a space inside.
    if is_data and _unquoted(value) != without_typography(value):
        return False
    if choice is not ABSENT and not _has_unit_mark(value):
        return True
    if isinstance(reading, str):
        return not is_data
    if "string" in field.get("type", ()):
        return False  # Text is allowed here, so `No` may be a name that is too short.
    if reading is None or isinstance(reading, bool):
        return True
    if _has_unit_mark(value):
        return False
    text = without_typography(value)
    if is_data:
        # The number must keep its digits: `"1.10"` and `"007"` would not.
        return text == spelled(reading)
    digits = _with_point(text)
    # A decimal such as `.5` or `0.50` is the same number, though it is written back otherwise.
    return digits == spelled(reading) or bool(_SHORT_DECIMAL.fullmatch(digits))


def _has_unit_mark(value: str) -> bool:
    """Return whether a quotation mark follows a number and closes no quotation, as in `5'` for five feet."""
    text = value.strip()
    return (
        text.endswith(tuple(_QUOTES)) and text[0] not in _QUOTES and without_typography(text)[-1:].isdigit()
    )


def dates_meant(text: str) -> list[str]:
    """Return the dates that three numbers may stand for: just one, if a year of four digits comes first."""
    numbers = _THREE_NUMBERS.fullmatch(text)
    if not numbers:
        return []
    first, second, third = map(int, numbers.groups())
    orders = [(first, second, third)]
    if len(numbers[1]) < 4:
        # The year may come last, after the day and the month in either order.
        orders += [(third, second, first), (third, first, second)]
    return [f"{year:04}-{month:02}-{day:02}" for year, month, day in orders]


def sure_dates(value: str) -> list[object]:
    """Return what a date field's text certainly means: one date, or None for `null`. It may mean neither."""
    text = without_typography(value)
    if text.casefold() == "null":
        return [None]
    dates = dates_meant(text)
    if len(dates) == 1:
        return [dates[0]]
    return []


def respellings(value: str, record: Record, keys: KeyPath, state: State) -> Iterator[object]:
    """Yield all that a fix could make of a field's text, in a record of any kind."""
    schema = state.config.reader(record.kind).schema
    field = schema.at(keys) if schema else None
    yield from possible_meanings(value, field or {})
    yield from sure_dates(value)


def matches_pieces(pieces: Sequence[str], text: str) -> bool:
    """Return whether a text consists of these pieces in their order, with anything between them."""
    if len(pieces) == 1:
        return pieces[0] == text
    first, *middle, last = pieces
    if not text.startswith(first):
        return False
    offset = len(first)
    for piece in middle:
        offset = text.find(piece, offset)
        if offset < 0:
            return False
        offset += len(piece)
    return text[offset:].endswith(last)
