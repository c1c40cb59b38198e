"""What a wrong or missing value was surely meant to be, and what the settings say to make of it."""

import re
from collections.abc import Callable, Iterator, Sequence

from lorelint.documents.scalars import resolve
from lorelint.documents.values import ABSENT, WAS, value_at
from lorelint.editing.steps import Fix, SetField
from lorelint.model import KeyPath
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.names import date_in
from lorelint.packs.world.settings import WorldSettings
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.regex import regex
from lorelint.schema.expected import allowed_values
from lorelint.schema.outline import Outline
from lorelint.settings import Settings
from lorelint.wording import numbers_differ, spelled

_TYPOGRAPHY = str.maketrans({**dict.fromkeys("−–—‐‑", "-"), **dict.fromkeys("\u200b\ufeff\u2060")})
_ANY_KIND = ("boolean", "number", "null")
_QUOTES = "\"'“”„‘’‚«»"
_WORDS = {"true": True, "yes": True, "false": False, "no": False, "null": None}
# Three digits after the comma may as well be thousands.
_DECIMAL_COMMA = regex(r"[-+]?(?:0?,[0-9]+|[0-9]+,(?![0-9]{3}\Z)[0-9]+)")
_SHORT_DECIMAL = regex(r"[-+]?[0-9]*\.[0-9]{1,2}")
_THREE_NUMBERS = regex(r"([0-9]{1,4}) ?[-/._ ] ?([0-9]{1,2}) ?[-/._ ] ?([0-9]{1,4})")


def untyped(text: str) -> str:
    """Text less what a word processor does to it."""
    return " ".join(text.translate(_TYPOGRAPHY).split()).strip(_QUOTES + " ")


def _squeezed(text: str) -> str:
    return "".join(text.lower().split())


def _choice_meant(text: str, field: Outline) -> object:
    """Return the one choice that a text spells but for letter case and spaces, or `ABSENT`."""
    alike = []
    for choice in allowed_values(field):
        spelling = spelled(choice)
        if _squeezed(spelling) == _squeezed(text) and not numbers_differ(spelling, text):
            alike.append(choice)
    return alike[0] if len(alike) == 1 else ABSENT


def _with_point(text: str) -> str:
    """Return a number's text with its sign joined on, and a point for a decimal comma."""
    joined = re.sub(r"^([-+]) ", r"\1", text)
    if _DECIMAL_COMMA.fullmatch(joined):
        return joined.replace(",", ".")
    return joined


def readings(value: object, field: Outline) -> Iterator[object]:
    """Yield what a value might be if only its spelling is wrong. `is_sure` tells which are no guess."""
    if not isinstance(value, str):
        return
    text = untyped(value)
    choice = _choice_meant(text, field)
    if choice is not ABSENT:
        yield choice
    # Where the schema names no type, a number would pass only by escaping what it asks of text.
    kinds = field.get("type") or (_ANY_KIND if allowed_values(field) else ())
    word = text.lower()
    if word in _WORDS and ("null" if word == "null" else "boolean") in kinds:
        yield _WORDS[word]
    number = resolve(_with_point(text))
    if type(number) in (int, float) and ("number" in kinds or "integer" in kinds):
        yield number
    # Text of a set form is a name or a code. In any other, quotes and dashes are the writer's.
    if text and text != value and ("pattern" in field or "format" in field) and " " not in text:
        yield text


def is_sure(value: str, reading: object, field: Outline, is_data: bool) -> bool:
    """Tell whether one of a text's `readings` cannot mean anything else than the text did.

    `is_data` says that the field is a project's own, so that a number in it may be a version or a code.
    """
    text = untyped(value)
    if _choice_meant(text, field) is not ABSENT and not _has_unit_mark(value):
        return True
    if isinstance(reading, str):
        return not is_data
    if "string" in field.get("type", ()):
        return False  # Text is allowed here, so `No` may be a name that is too short.
    if reading is None or isinstance(reading, bool):
        return True
    if _has_unit_mark(value):
        return False
    if is_data:
        return text == spelled(reading)
    digits = _with_point(text)
    return digits == spelled(reading) or bool(_SHORT_DECIMAL.fullmatch(digits))


def _has_unit_mark(value: str) -> bool:
    """Tell whether a quotation mark follows a number and closes no quotation, as in `5'` for five feet."""
    text = value.strip()
    return text.endswith(tuple(_QUOTES)) and text[0] not in _QUOTES and untyped(text)[-1:].isdigit()


def dates_meant(text: str) -> list[str]:
    """The dates that three numbers may stand for: just one, if a year of four digits comes first."""
    numbers = _THREE_NUMBERS.fullmatch(text)
    if not numbers:
        return []
    first, second, third = map(int, numbers.groups())
    orders = ((first, second, third), (third, second, first), (third, first, second))
    dates = [f"{year:04}-{month:02}-{day:02}" for year, month, day in orders]
    return dates[:1] if len(numbers[1]) == 4 else dates


def date_readings(value: str, record: Record, keys: KeyPath) -> Iterator[object]:
    text = untyped(value)
    if text.casefold() == "null":
        yield None
    named = date_in(record.name)[0] if keys == ("date",) and record.kind.name == "memory" else None
    dates = dates_meant(text)
    if len(dates) == 1:
        yield dates[0]
    elif named in dates:
        yield named


def respellings(value: str, record: Record, keys: KeyPath, state: State) -> Iterator[object]:
    """All that a fix could make of a field's text."""
    schema = state.config.reader(record.kind).schema
    yield from readings(value, (schema and schema.at(keys)) or {})
    yield from date_readings(value, record, keys)
    yield from World.of(state).npcs_called(untyped(value)) if keys[0] in ("subject", "witnesses") else ()


def stand_ins(record: Record, keys: KeyPath, settings: Settings) -> Iterator[object]:
    """What `from_settings` may have put in a field, whatever it held."""
    if record.kind.name == "memory":
        yield from WorldSettings.of(settings).aliases.get(str(keys[0]), {}).values()
        if f"{WAS}{keys[0]}" in (record.data or {}):
            yield value_at(record.data, keys)


def fits(pieces: Sequence[str], text: str) -> bool:
    """Whether a text is these pieces in their order, with anything between them."""
    if len(pieces) == 1:
        return pieces[0] == text
    first, *middle, last = pieces
    at = len(first)
    for piece in middle:
        at = text.find(piece, at)
        if at < 0:
            return False
        at += len(piece)
    return text.startswith(first) and text[at:].endswith(last)


def _for_owner(value: object, folder: Folder) -> object:
    return (
        value.replace("{self}", "town" if folder.is_town else folder.id) if isinstance(value, str) else value
    )


def _stand_in(memory: Record, keys: KeyPath, value: object) -> Fix | None:
    mark, original = f"{WAS}{keys[0]}", value_at(memory.data, keys[:1])
    if (kept := value_at(memory.data, (mark,))) is not ABSENT:
        # A mark is never edited, so a second wrong value would have nowhere to be kept.
        loses_nothing = value_at(memory.data, keys) in (ABSENT, None, value_at(kept, keys[1:]))
        return Fix((SetField(keys, value),)) if loses_nothing else None
    return Fix((SetField(keys, value), SetField((mark,), None if original is ABSENT else original)))


def from_settings(
    memory: Record, folder: Folder, keys: KeyPath, is_valid: Callable[[object], bool]
) -> Fix | None:
    """The fix that `[aliases]` or `[defaults]` gives for a memory's field."""
    name, value = str(keys[0]), value_at(memory.data, keys)
    if any(isinstance(key, str) for key in keys[1:]):
        return None
    if value is not ABSENT:
        text = "" if value is None else " ".join(spelled(value).casefold().split())
        for alias, meant in WorldSettings.of(folder.settings).aliases.get(name, {}).items():
            pattern, meant = " ".join(alias.casefold().split()), _for_owner(meant, folder)
            if "*" not in pattern and pattern in (text, untyped(text)):
                return Fix((SetField(keys, meant),)) if is_valid(meant) else None
            if "*" in pattern and fits(pattern.split("*"), text):
                return _stand_in(memory, keys, meant) if is_valid(meant) else None
    if value in (ABSENT, None) and len(keys) == 1 and name in WorldSettings.of(folder.settings).defaults:
        default = _for_owner(WorldSettings.of(folder.settings).defaults[name], folder)
        return _stand_in(memory, keys, default) if is_valid(default) else None
    return None
