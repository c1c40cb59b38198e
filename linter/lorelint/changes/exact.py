"""A collection's values exactly as they are written, where a parser would round them or cut them short."""

from collections.abc import Callable, Hashable, Iterator
from copy import deepcopy
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import Any

from lorelint.documents.text import composed
from lorelint.documents.values import ABSENT, value_at
from lorelint.model import KeyPath
from lorelint.records.cuts import cut_off_ends
from lorelint.records.record import ItemRecord, Record
from lorelint.regex import regex

# A number with a leading zero, which a parser drops.
_PADDED = regex(r"[-+]?0[0-9]")
# A float holds any 15 digits, so only a longer number, or a very small one, can have been rounded.
_DOUBTFUL_NUMBER = regex(
    r"[0-9.](?<![\w./].)(?<![0-9][-:].)"  # Its first character, which is not inside a word, a date or a time.
    # The rest of a number that has a leading zero, many digits, or an exponent such as `e-400`.
    r"(?:(?<=0)[0-9]++(?:\.[0-9]*+)?|[0-9._]{15,}+|[0-9._]*+(?=[eE]-[0-9]{3}))"
    r"(?:[eE][-+]?[0-9]++)?(?![\w:/-])"
)


class Misread(str):
    """Unquoted YAML of which a program sees only a part: `01234`, or `bug #12`. It sees the value `read`."""

    read: object

    def __repr__(self) -> str:
        return f"Misread({str(self)!r})"


def _misread(written: str, read: object) -> Misread:
    """Return the text that is written, marked with the value that a program reads there."""
    text = Misread(written)
    text.read = read
    return text


def _unrounded(written: str) -> Decimal | None:
    """Return a written number as a `Decimal` if reading it as a float would round it, or else None."""
    try:
        number = Decimal(written)
        if number == Decimal(repr(float(written))):
            return None
    except (InvalidOperation, ValueError):
        return None
    return number


@lru_cache(maxsize=4)  # The records of one file share its text.
def _has_inexact_number(text: str) -> bool:
    """Tell, without parsing, whether a text may hold a number that a parser would not read whole."""
    for number in _DOUBTFUL_NUMBER.findall(text):
        if _PADDED.match(number):
            return True
        # A whole number is read exactly, however long it is.
        if not number.isdigit() and _unrounded(number) is not None:
            return True
    return False


def _inexact_numbers(record: Record, data: object) -> dict[KeyPath, object]:
    """Return the exact value of each number in a record that was rounded or lost its leading zeros."""
    numbers: dict[KeyPath, object] = {}
    if not _has_inexact_number(record.text):
        return numbers
    for keys, node in record.nodes().items():
        value = value_at(data, keys)
        if type(value) not in (int, float):
            continue
        start, end = node.value
        written = record.text[start:end]
        if _PADDED.match(written):
            numbers[keys] = _misread(written, value)
        elif isinstance(value, float):
            number = _unrounded(written)
            if number is not None:
                numbers[keys] = number
    return numbers


def exact_data(record: Record, may_hold: Callable[[KeyPath, str], bool]) -> Any:
    """Return a record's fields, or its lone value, with each inexact one as a `Decimal` or a `Misread`.

    What follows ` #` belongs to a value if its field `may_hold` the whole text. If not, it is a comment.
    """
    data: Any = record.data
    if isinstance(record, ItemRecord) and record.lone is not ABSENT:
        data = record.lone
    elif data is None or (record.kind.records and not record.keys):
        return data
    replacements = _inexact_numbers(record, data)
    for keys, cut in cut_off_ends(record, data).items():
        if may_hold(keys, cut.whole):
            read = value_at(data, keys)
            if read is ABSENT:
                read = None
            replacements[keys] = _misread(cut.whole, read)
    return _with_replacements(data, replacements)


def _with_replacements(data: object, replacements: dict[KeyPath, object]) -> object:
    """Return some data with other values at some places. The data itself is left as it is."""
    if not replacements:
        return data
    # The empty key path is the data as a whole.
    if () in replacements:
        return replacements[()]
    data = deepcopy(data)
    for keys, value in replacements.items():
        container = value_at(data, keys[:-1])
        last_key = keys[-1]
        if isinstance(container, dict):
            container[last_key] = value
        elif isinstance(container, list) and int(last_key) < len(container):
            container[int(last_key)] = value
    return data


def leaves(value: object) -> Iterator[object]:
    """Yield the plain values in a value, however deep they lie."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def exact_key(value: object) -> Hashable:
    """Return a key that is equal only for exactly equal texts and numbers, in any order of fields."""
    if isinstance(value, bool):
        return str(value).encode()  # To Python, True is 1.
    if isinstance(value, float):
        return Decimal(repr(value))
    if isinstance(value, list):
        return tuple(map(exact_key, value))
    if isinstance(value, dict):
        return frozenset((composed(name), exact_key(item)) for name, item in value.items())
    return value
