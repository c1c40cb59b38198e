"""Checks a table of settings, and says what is wrong with a bad one."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import Any, TypeVar

from lorelint.calendar import GREGORIAN, Calendar
from lorelint.documents.text import composed
from lorelint.model import LoreError, Severity
from lorelint.settings import SCHEMA_KINDS, Collection, Fade, Settings
from lorelint.wording import choices, quoted, suggestion

T = TypeVar("T")
Reader = Callable[[str, Any], T]
_LEVELS = ("error", "warning", "off")
_BARE = re.compile(r"[-+]?[0-9.,]*[0-9]|true|false|\[.*\]", re.IGNORECASE)
_FIELD = re.compile(r"(?:\[\]\.)?[^.\[\]]+(?:\[\])*(?:\.[^.\[\]]+(?:\[\])*)*")


def _must(holds: object, name: str, wanted: str, value: object) -> None:
    if not holds:
        raise LoreError(f"`{name}` must be {wanted}, not {quoted(value)}.")


def _must_be_bare(holds: object, name: str, wanted: str, value: object) -> None:
    """For a number, a flag or a list, which look right in a message though they stand in quotes."""
    if not holds and isinstance(value, str) and _BARE.fullmatch(value.strip()):
        raise LoreError(f"`{name}` is the text {quoted(value)}. Write {wanted}, with no quotes around it.")
    _must(holds, name, wanted, value)


def _text(name: str, value: Any) -> str:
    _must(isinstance(value, str), name, "one piece of text in quotes", value)
    _must(value.strip() and "\0" not in value, name, "some text", value)
    return str(value)


def _flag(name: str, value: Any) -> bool:
    _must_be_bare(isinstance(value, bool), name, "`true` or `false`", value)
    return bool(value)


def _share(name: str, value: Any) -> float:
    _must_be_bare(type(value) in (int, float) and 0 <= value <= 1, name, "a number from 0 to 1", value)
    return float(value)


def _steps(name: str, value: Any) -> int:
    _must_be_bare(type(value) is int and value >= 1, name, "a whole number, 1 or more", value)
    return int(value)


def _path(name: str, value: Any) -> str:
    path = posixpath.normpath(_text(name, value).replace("\\", "/"))
    inside = not path.startswith("/") and path.split("/")[0] not in ("..", ".git") and path[1:2] != ":"
    _must(inside, name, "a path inside the project, from its root", value)
    return "" if path == "." else path


def _pattern(name: str, value: Any) -> str:
    path = _path(name, value)
    _must(not re.search(r"\{[^{}]*,", path), name, "one pattern, with no `{a,b}` choice in it", value)
    return path


def _name(name: str, value: Any) -> str:
    return composed(_text(name, value))


def _branch(name: str, value: Any) -> str:
    _must(re.fullmatch(r"[^-\s]\S*", _text(name, value)), name, "the name of a branch", value)
    return str(value)


def _field(name: str, value: Any) -> str:
    _must(_FIELD.fullmatch(_text(name, value)), name, "a field, such as `status` or `steps[].done`", value)
    return str(value)


def _target(name: str, value: Any) -> str:
    _must(value == "npc" or "{}" in _text(name, value), name, '"npc" or a path with `{}` in it', value)
    return _path(name, value)


def _plain(name: str, value: Any) -> object:
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, date) for item in items):
        raise LoreError(f"`{name}` is a date, and needs double quotes around it.")
    plain = all(isinstance(item, str | int | float) and item == item for item in items)
    _must(plain, name, "text in quotes, a number, `true`, `false` or a list of those", value)
    return value


def _level(name: str, value: Any) -> Severity:
    if value not in _LEVELS:
        hint = suggestion(str(value), _LEVELS)
        raise LoreError(f"`{name}` must be {choices(_LEVELS)}, not {quoted(value)}. {hint}".strip())
    return Severity(value)


def _calendar(name: str, value: Any) -> Calendar:
    if value == "gregorian":
        return GREGORIAN
    if isinstance(value, str) and (hint := suggestion(value, ["gregorian"])):
        raise LoreError(f"there is no calendar {quoted(value)}. {hint}")
    months = isinstance(value, list) and 0 < len(value) < 100
    wanted = '"gregorian", or a list of up to 99 month lengths from 1 to 99'
    for index, days in enumerate(value if months else ()):
        _must_be_bare(
            type(days) is int and 0 < days < 100, f"{name}[{index}]", "a month length from 1 to 99", days
        )
    _must_be_bare(months, name, wanted, value)
    return Calendar(tuple(value))


def _list(read: Reader[T]) -> Reader[tuple[T, ...]]:
    def reader(name: str, value: Any) -> tuple[T, ...]:
        _must_be_bare(isinstance(value, list), name, "a list, in `[ ]`", value)
        return tuple(read(f"{name}[{index}]", item) for index, item in enumerate(value))

    return reader


def _table(
    name: str, value: Any, readers: Mapping[str, Reader[Any]], noun: str = "setting"
) -> dict[str, Any]:
    _must(isinstance(value, dict), name or "tool.lorelint", "a table", value)
    for key in value:
        if key not in readers:
            known = (
                "`lorelint rules` lists them." if noun == "rule" else f"There are {choices(readers, 'and')}."
            )
            where, hint = f" under `[{name}]`" if name else "", suggestion(key, readers, known)
            if name and key != "file" and key in vars(Settings()) and not isinstance(value[key], dict):
                hint = "Move it above the first heading in square brackets, where it belongs to no table."
            elif key == "tool" and not name:
                hint = "`[tool.lorelint]` is only for pyproject.toml. Leave it out here."
            raise LoreError(f"there is no {noun} {quoted(key)}{where}. {hint}")
    return {key: readers[key](f"{name}.{key}".lstrip("."), item) for key, item in value.items()}


def _map(read: Reader[T], key_check: Reader[str] = lambda _, key: composed(key)) -> Reader[dict[str, T]]:
    def reader(name: str, value: Any) -> dict[str, T]:
        _must(isinstance(value, dict), name, "a table, such as `{ name = value }`", value)
        return {key_check(name, key): read(f"{name}.{key}", item) for key, item in value.items()}

    return reader


def _fade(name: str, value: Any) -> Fade:
    return Fade(**_table(name, value, {key: _steps if "steps" in key else _share for key in vars(Fade())}))


def _undotted(value: Any) -> Any:
    """TOML reads `a.b = 1` as a table within a table. Here it is one name."""
    if not isinstance(value, dict):
        return value
    flat: dict[str, Any] = {}
    for key, item in value.items():
        nested = isinstance(item, dict) and item
        flat |= {f"{key}.{inner}": end for inner, end in _undotted(item).items()} if nested else {key: item}
    return flat


def _collections(name: str, value: Any) -> tuple[Collection, ...]:
    if isinstance(value, dict):
        raise LoreError("each collection starts with `[[collections]]`, in double square brackets.")
    return _list(_collection)(name, value)


def _collection(name: str, value: Any) -> Collection:
    readers: dict[str, Reader[Any]] = {
        "files": _pattern,
        "schema": _path,
        "append_only": _flag,
        "mutable": _list(_field),
        "references": lambda name, value: _map(_target, _field)(name, _undotted(value)),
    }
    table = _table(name, value, readers)
    if not table.get("files"):
        raise LoreError(f'`{name}` needs `files`, such as `files = "quests/*.md"`.')
    return Collection(**table)


def parse(table: object, file: str, rule_names: Iterable[str]) -> Settings:
    readers: dict[str, Reader[Any]] = {
        "world": _path,
        "ledgers": _list(_pattern),
        "exclude": _list(_text),
        "subjects": _list(_name),
        "language": _text,
        "calendar": _calendar,
        "branch": _branch,
        "fade": _fade,
        "rumor": lambda name, value: _table(name, value, {"factor": _share}),
        "rules": lambda name, value: _table(name, value, dict.fromkeys(rule_names, _level), "rule"),
        "schemas": lambda name, value: _table(name, value, dict.fromkeys(SCHEMA_KINDS, _path)),
        "aliases": _map(_map(_plain)),
        "defaults": _map(_plain),
        "collections": _collections,
    }
    try:
        values = _table("", table, readers)
    except LoreError as error:
        raise LoreError(f"{file}: {error}") from None
    factor = values.pop("rumor", {}).get("factor", Settings.rumor_factor)
    return Settings(file=file, rumor_factor=factor, **values)
