"""Readers of single settings. Each takes the setting's full name and its value, and refuses a bad one."""

import math
import posixpath
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date
from typing import Any, TypeVar

from lorelint import packs
from lorelint.documents.text import composed
from lorelint.model import LoreError, Severity
from lorelint.regex import regex
from lorelint.wording import choices, quoted, suggestion

T = TypeVar("T")
Reader = Callable[[str, Any], T]

# A number, a flag or a list, as TOML has them without quotes.
_BARE = regex(r"[-+]?[0-9.,]*[0-9]|true|false|\[.*\]", re.IGNORECASE)
_TOP_LEVEL = (
    "world",
    "exclude",
    "language",
    "calendar",
    "branch",
    "rules",
    "schemas",
    "collections",
    "house_rules",
)


class BadSetting(LoreError):
    """An error that knows the full name of the setting that it is about."""

    def __init__(self, setting: str, message: str) -> None:
        super().__init__(message)
        self.setting = setting


def _read(read: Reader[T], name: str, value: Any) -> T:
    """Call a reader, and give its error the name of the innermost setting that is at fault."""
    try:
        return read(name, value)
    except BadSetting:
        raise
    except LoreError as error:
        raise BadSetting(name, str(error)) from None


def must(is_valid: object, name: str, wanted: str, value: object) -> None:
    """Refuse a setting's value unless `is_valid`. `wanted` says in words what it must be."""
    if not is_valid:
        raise LoreError(f"`{name}` must be {wanted}, not {quoted(value)}.")


def must_be_bare(is_valid: object, name: str, wanted: str, value: object) -> None:
    """Do as `must` for a number, a flag or a list, and say so if the mistake is the quotes around it."""
    if not is_valid and isinstance(value, str) and _BARE.fullmatch(value.strip()):
        raise LoreError(f"`{name}` is the text {quoted(value)}. Write {wanted}, with no quotes around it.")
    must(is_valid, name, wanted, value)


# Single values


def text(name: str, value: Any) -> str:
    """Read a text that is not blank and holds no NUL."""
    must(isinstance(value, str), name, "one piece of text in quotes", value)
    must(value.strip() and "\0" not in value, name, "some text", value)
    return str(value)


def name(name: str, value: Any) -> str:
    """Read a text that will be compared with others, and return its composed Unicode form."""
    return composed(text(name, value))


def flag(name: str, value: Any) -> bool:
    must_be_bare(isinstance(value, bool), name, "`true` or `false`", value)
    return bool(value)


def fraction(name: str, value: Any) -> float:
    must_be_bare(type(value) in (int, float) and 0 <= value <= 1, name, "a number from 0 to 1", value)
    return float(value)


def count(name: str, value: Any) -> int:
    must_be_bare(type(value) is int and value >= 1, name, "a whole number, 1 or more", value)
    return int(value)


def level(name: str, value: Any) -> Severity:
    read_word = choice(("error", "warning", "off"))
    return Severity(read_word(name, value))


def path(name: str, value: Any) -> str:
    """Read a path inside the project, and return it normalised. The root itself is the empty text."""
    normalised = posixpath.normpath(text(name, value).replace("\\", "/"))
    has_drive = normalised[1:2] == ":"
    first_name = normalised.split("/")[0]
    # The first name is empty in a path that starts with `/`.
    is_inside = not has_drive and first_name not in ("", "..", ".git")
    must(is_inside, name, "a path inside the project, from its root", value)
    if normalised == ".":
        return ""
    return normalised


def pattern(name: str, value: Any) -> str:
    """Read a pattern for paths inside the project, and refuse a `{a,b}` choice in it."""
    normalised = path(name, value)
    has_choice = re.search(r"\{[^{}]*,", normalised)
    must(not has_choice, name, "one pattern, with no `{a,b}` choice in it", value)
    return normalised


def _is_plain(value: object) -> bool:
    """Return whether a value is a text, a flag or a number other than NaN. To Python a flag is an `int`."""
    if isinstance(value, float):
        return not math.isnan(value)
    return isinstance(value, str | int)


def plain(name: str, value: Any) -> object:
    """Read a text, a number or a flag, or a list of those."""
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, date) for item in items):
        raise LoreError(f"`{name}` is a date, and needs double quotes around it.")
    wanted = "text in quotes, a number, `true`, `false` or a list of those"
    must(all(map(_is_plain, items)), name, wanted, value)
    return value


def choice(words: Sequence[str]) -> Reader[str]:
    """Return a reader of a value that must be one of some words."""

    def reader(name: str, value: Any) -> str:
        if value not in words:
            hint = suggestion(str(value), words)
            raise LoreError(f"`{name}` must be {choices(words)}, not {quoted(value)}. {hint}".strip())
        return str(value)

    return reader


# Lists and tables


def listing(read: Reader[T]) -> Reader[tuple[T, ...]]:
    """Return a reader of a list, whose items `read` reads."""

    def reader(name: str, value: Any) -> tuple[T, ...]:
        must_be_bare(isinstance(value, list), name, "a list, in `[ ]`", value)
        return tuple(_read(read, f"{name}[{index}]", item) for index, item in enumerate(value))

    return reader


def one_or_list(read: Reader[T]) -> Reader[tuple[T, ...]]:
    """Return a reader of a list, for which one item may also stand alone."""

    def reader(name: str, value: Any) -> tuple[T, ...]:
        if isinstance(value, list):
            return listing(read)(name, value)
        return (read(name, value),)

    return reader


def tables(read: Reader[T]) -> Reader[tuple[T, ...]]:
    """Return a reader of a list of tables, such as `[[collections]]`."""

    def reader(name: str, value: Any) -> tuple[T, ...]:
        if isinstance(value, dict):
            singular = name.replace("_", " ").removesuffix("s")
            raise LoreError(f"each {singular} starts with `[[{name}]]`, in double square brackets.")
        return listing(read)(name, value)

    return reader


def mapping(read: Reader[T], read_key: Reader[str] = lambda _, key: composed(key)) -> Reader[dict[str, T]]:
    """Return a reader of a table whose keys the user chooses."""

    def reader(name: str, value: Any) -> dict[str, T]:
        must(isinstance(value, dict), name, "a table, such as `{ name = value }`", value)
        return {read_key(name, key): _read(read, f"{name}.{key}", item) for key, item in value.items()}

    return reader


def _is_top_level(key: str) -> bool:
    return key in _TOP_LEVEL or any(key in entry.settings for entry in packs.ENTRIES)


def _unknown_key_hint(name: str, key: str, value: object, known: Collection[str], noun: str) -> str:
    """Return the advice for a key that the table `name` may not have. `known` are those that it may."""
    # In TOML, a line that is added at the end of the file falls into the last table.
    if name and _is_top_level(key) and not isinstance(value, dict):
        return "Move it above the first heading in square brackets, where it belongs to no table."
    if not name and key == "tool":
        return "`[tool.lorelint]` is only for pyproject.toml. Leave it out here."
    if noun == "rule":
        return suggestion(key, known, "`lorelint rules` lists them.")
    return suggestion(key, known, f"There are {choices(known, 'and')}.")


def table(name: str, value: Any, readers: Mapping[str, Reader[Any]], noun: str = "setting") -> dict[str, Any]:
    """Read a table in which each key has its own reader. The top-level table's `name` is empty."""
    must(isinstance(value, dict), name or "tool.lorelint", "a table", value)
    for key, item in value.items():
        if key not in readers:
            where = f" under `[{name}]`" if name else ""
            hint = _unknown_key_hint(name, key, item, readers, noun)
            raise BadSetting(f"{name}.{key}".lstrip("."), f"there is no {noun} {quoted(key)}{where}. {hint}")
    return {key: _read(readers[key], f"{name}.{key}".lstrip("."), item) for key, item in value.items()}
