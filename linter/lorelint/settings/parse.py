"""Turns a table of settings into `Settings`, and says what is wrong with a bad one."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from lorelint import packs
from lorelint.calendar import GREGORIAN, Calendar
from lorelint.model import LoreError, Severity
from lorelint.settings import PackSettings, Settings, house_rules, values
from lorelint.settings.collections import collections, references_by_kind
from lorelint.settings.values import BadSetting, Reader, must, must_be_bare
from lorelint.wording import quoted, suggestion


def _world(name: str, value: Any) -> str | None:
    """Return the world's folder, or None for `false`."""
    if value is False:
        return None
    must(isinstance(value, str), name, "a folder's path in quotes, or `false`", value)
    return values.path(name, value)


def _branch(name: str, value: Any) -> str:
    """Read a branch's name. It has no spaces, and no `-` at its start, which git would take for an option."""
    branch = values.text(name, value)
    must(re.fullmatch(r"[^-\s]\S*", branch), name, "the name of a branch", value)
    return branch


def _calendar(name: str, value: Any) -> Calendar:
    """Read `calendar`, which is "gregorian" or a list of the months' lengths."""
    if value == "gregorian":
        return GREGORIAN
    if isinstance(value, str):
        hint = suggestion(value, ["gregorian"])
        if hint:
            raise LoreError(f"there is no calendar {quoted(value)}. {hint}")
    # A date has two digits for its month, and two for its day.
    is_list_of_months = isinstance(value, list) and 0 < len(value) < 100
    must_be_bare(
        is_list_of_months, name, '"gregorian", or a list of up to 99 month lengths from 1 to 99', value
    )
    for index, days in enumerate(value):
        is_length = type(days) is int and 0 < days < 100
        must_be_bare(is_length, f"{name}[{index}]", "a month length from 1 to 99", days)
    return Calendar(tuple(value))


def _schemas(name: str, value: Any) -> dict[str, str]:
    """Read `[schemas]`, which gives the path of a project's own schema for a pack's kind of file."""
    return values.table(name, value, dict.fromkeys(packs.SCHEMA_KINDS, values.path))


def _read_later(name: str, value: Any) -> Any:
    """Accept a setting as it is. `_read_fields` has it checked once the others have been read."""
    return value


def _read_pack_settings(table: dict[str, Any]) -> dict[str, PackSettings]:
    """Take each pack's settings out of a table, and return those that differ from the pack's defaults."""
    pack_settings = {}
    for entry in packs.ENTRIES:
        written = {name: table.pop(name) for name in entry.settings if name in table}
        if not written:
            continue
        pack = packs.load(entry.name)
        settings = pack.read_settings(written)
        if settings != pack.read_settings({}):
            pack_settings[entry.name] = settings
    return pack_settings


def _read_fields(table: object, built_in_rules: Callable[[], list[str]]) -> dict[str, Any]:
    """Return the fields of `Settings` that a table gives."""

    def severities(name: str, value: Any) -> dict[str, Severity]:
        rule_names = (*built_in_rules(), *house_rules.written_names(table))
        return values.table(name, value, dict.fromkeys(rule_names, values.level), "rule")

    readers: dict[str, Reader[Any]] = {
        "world": _world,
        "exclude": values.listing(values.text),
        "language": values.text,
        "calendar": _calendar,
        "branch": _branch,
        "rules": severities,
        "schemas": _schemas,
        "references": _read_later,
        "collections": collections,
        "house_rules": house_rules.house_rules,
    }
    for entry in packs.ENTRIES:
        readers |= dict.fromkeys(entry.settings, _read_later)
    fields = values.table("", table, readers)
    if "references" in fields:
        fields["references"] = references_by_kind(fields["references"], fields.get("collections", ()))
    fields["pack_settings"] = _read_pack_settings(fields)
    fields["names_calendar"] = "calendar" in fields
    # After `world = false` the folder's name keeps its default, and only the flag changes.
    if "world" in fields and fields["world"] is None:
        del fields["world"]
        fields["allows_world"] = False
    return fields


def parse(table: object, file: str, rule_names: Iterable[str], text: str = "") -> Settings:
    """Return the settings in a TOML table. `file` and its `text` place an error at its line."""
    # Listing the rules loads them, so that waits until a setting needs their names.
    built_in_rules = cache(lambda: list(rule_names))
    try:
        fields = _read_fields(table, built_in_rules)
    except BadSetting as error:
        raise Settings(file, text).refusal(error.setting, str(error)) from None
    except LoreError as error:
        raise Settings(file, text).refusal("", str(error)) from None
    settings = Settings(file, text, **fields)
    if settings.house_rules:
        house_rules.check(settings, built_in_rules())
    return settings
