"""Readers of single settings. Each takes the setting's full name and its value, and refuses a bad one."""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any, TypeVar

from lorelint.documents.text import composed
from lorelint.model import LoreError, Severity
from lorelint.regex import regex
from lorelint.settings import Settings
from lorelint.wording import choices, quoted, suggestion

T = TypeVar("T")
Reader = Callable[[str, Any], T]
_BARE = regex(r"[-+]?[0-9.,]*[0-9]|true|false|\[.*\]", re.IGNORECASE)


class BadSetting(LoreError):
    def __init__(self, setting: str, message: str) -> None:
        super().__init__(message)
        self.setting = setting


def _read(read: Reader[T], name: str, value: Any) -> T:
    """A refusal learns the name of the innermost setting that it came from."""
    try:
        return read(name, value)
    except BadSetting:
        raise
    except LoreError as error:
        raise BadSetting(name, str(error)) from None


def must(holds: object, name: str, wanted: str, value: object) -> None:
    if not holds:
        raise LoreError(f"`{name}` must be {wanted}, not {quoted(value)}.")


def must_be_bare(holds: object, name: str, wanted: str, value: object) -> None:
    """For a number, a flag or a list, which look right in a message though they stand in quotes."""
    if not holds and isinstance(value, str) and _BARE.fullmatch(value.strip()):
        raise LoreError(f"`{name}` is the text {quoted(value)}. Write {wanted}, with no quotes around it.")
    must(holds, name, wanted, value)


def text(name: str, value: Any) -> str:
    must(isinstance(value, str), name, "one piece of text in quotes", value)
    must(value.strip() and "\0" not in value, name, "some text", value)
    return str(value)


def flag(name: str, value: Any) -> bool:
    must_be_bare(isinstance(value, bool), name, "`true` or `false`", value)
    return bool(value)


def path(name: str, value: Any) -> str:
    found = posixpath.normpath(text(name, value).replace("\\", "/"))
    inside = not found.startswith("/") and found.split("/")[0] not in ("..", ".git") and found[1:2] != ":"
    must(inside, name, "a path inside the project, from its root", value)
    return "" if found == "." else found


def pattern(name: str, value: Any) -> str:
    found = path(name, value)
    must(not re.search(r"\{[^{}]*,", found), name, "one pattern, with no `{a,b}` choice in it", value)
    return found


def name(name: str, value: Any) -> str:
    return composed(text(name, value))


def plain(name: str, value: Any) -> object:
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, date) for item in items):
        raise LoreError(f"`{name}` is a date, and needs double quotes around it.")
    is_plain = all(isinstance(item, str | int | float) and item == item for item in items)
    must(is_plain, name, "text in quotes, a number, `true`, `false` or a list of those", value)
    return value


def listing(read: Reader[T]) -> Reader[tuple[T, ...]]:
    def reader(name: str, value: Any) -> tuple[T, ...]:
        must_be_bare(isinstance(value, list), name, "a list, in `[ ]`", value)
        return tuple(_read(read, f"{name}[{index}]", item) for index, item in enumerate(value))

    return reader


def table(name: str, value: Any, readers: Mapping[str, Reader[Any]], noun: str = "setting") -> dict[str, Any]:
    must(isinstance(value, dict), name or "tool.lorelint", "a table", value)
    for key in value:
        if key not in readers:
            known = (
                "`lorelint rules` lists them." if noun == "rule" else f"There are {choices(readers, 'and')}."
            )
            where, hint = f" under `[{name}]`" if name else "", suggestion(key, readers, known)
            if (
                name
                and key not in ("file", "text")
                and key in vars(Settings())
                and not isinstance(value[key], dict)
            ):
                hint = "Move it above the first heading in square brackets, where it belongs to no table."
            elif key == "tool" and not name:
                hint = "`[tool.lorelint]` is only for pyproject.toml. Leave it out here."
            raise BadSetting(f"{name}.{key}".lstrip("."), f"there is no {noun} {quoted(key)}{where}. {hint}")
    return {key: _read(readers[key], f"{name}.{key}".lstrip("."), item) for key, item in value.items()}


def mapping(read: Reader[T], key_check: Reader[str] = lambda _, key: composed(key)) -> Reader[dict[str, T]]:
    def reader(name: str, value: Any) -> dict[str, T]:
        must(isinstance(value, dict), name, "a table, such as `{ name = value }`", value)
        return {key_check(name, key): _read(read, f"{name}.{key}", item) for key, item in value.items()}

    return reader


def choice(words: Sequence[str]) -> Reader[str]:
    def reader(name: str, value: Any) -> str:
        if value not in words:
            hint = suggestion(str(value), words)
            raise LoreError(f"`{name}` must be {choices(words)}, not {quoted(value)}. {hint}".strip())
        return str(value)

    return reader


def level(name: str, value: Any) -> Severity:
    return Severity(choice(("error", "warning", "off"))(name, value))


def one_or_list(read: Reader[T]) -> Reader[tuple[T, ...]]:
    return lambda name, value: listing(read)(name, value) if isinstance(value, list) else (read(name, value),)


def tables(read: Reader[T]) -> Reader[tuple[T, ...]]:
    def reader(name: str, value: Any) -> tuple[T, ...]:
        if isinstance(value, dict):
            one = name.replace("_", " ").removesuffix("s")
            raise LoreError(f"each {one} starts with `[[{name}]]`, in double square brackets.")
        return listing(read)(name, value)

    return reader
