"""Checks a table of settings, and says what is wrong with a bad one."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from lorelint.calendar import GREGORIAN, Calendar
from lorelint.model import LoreError
from lorelint.settings import SCHEMA_KINDS, Fade, Settings, house_rules, values
from lorelint.settings.collections import collections
from lorelint.settings.values import BadSetting, Reader, must, must_be_bare
from lorelint.wording import quoted, suggestion


def _share(name: str, value: Any) -> float:
    must_be_bare(type(value) in (int, float) and 0 <= value <= 1, name, "a number from 0 to 1", value)
    return float(value)


def _steps(name: str, value: Any) -> int:
    must_be_bare(type(value) is int and value >= 1, name, "a whole number, 1 or more", value)
    return int(value)


def _branch(name: str, value: Any) -> str:
    must(re.fullmatch(r"[^-\s]\S*", values.text(name, value)), name, "the name of a branch", value)
    return str(value)


def _calendar(name: str, value: Any) -> Calendar:
    if value == "gregorian":
        return GREGORIAN
    if isinstance(value, str) and (hint := suggestion(value, ["gregorian"])):
        raise LoreError(f"there is no calendar {quoted(value)}. {hint}")
    months = isinstance(value, list) and 0 < len(value) < 100
    wanted = '"gregorian", or a list of up to 99 month lengths from 1 to 99'
    for index, days in enumerate(value if months else ()):
        must_be_bare(
            type(days) is int and 0 < days < 100, f"{name}[{index}]", "a month length from 1 to 99", days
        )
    must_be_bare(months, name, wanted, value)
    return Calendar(tuple(value))


def _fade(name: str, value: Any) -> Fade:
    return Fade(
        **values.table(name, value, {key: _steps if "steps" in key else _share for key in Fade._fields})
    )


def parse(table: object, file: str, rule_names: Iterable[str], text: str = "") -> Settings:
    built_in = cache(lambda: list(rule_names))

    def levels(name: str, value: Any) -> dict[str, Any]:
        names = (*built_in(), *house_rules.written_names(table))
        return values.table(name, value, dict.fromkeys(names, values.level), "rule")

    readers: dict[str, Reader[Any]] = {
        "world": values.path,
        "ledgers": values.listing(values.pattern),
        "exclude": values.listing(values.text),
        "subjects": values.listing(values.name),
        "language": values.text,
        "calendar": _calendar,
        "branch": _branch,
        "fade": _fade,
        "rumor": lambda name, value: values.table(name, value, {"factor": _share, "wordings": values.path}),
        "rules": levels,
        "schemas": lambda name, value: values.table(name, value, dict.fromkeys(SCHEMA_KINDS, values.path)),
        "aliases": values.mapping(values.mapping(values.plain)),
        "defaults": values.mapping(values.plain),
        "collections": collections,
        "house_rules": house_rules.house_rules,
    }
    try:
        found = values.table("", table, readers)
    except LoreError as error:
        setting = error.setting if isinstance(error, BadSetting) else ""
        raise Settings(file, text).refusal(setting, str(error)) from None
    found |= {f"rumor_{name}": value for name, value in found.pop("rumor", {}).items()}
    settings = Settings(file, text, names_calendar="calendar" in found, **found)
    if settings.house_rules:
        house_rules.check(settings, built_in())
    return settings
