"""Reads `[[house_rules]]`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from lorelint import packs
from lorelint.documents.formats import BY_ENDING, BY_NAME
from lorelint.model import LoreError
from lorelint.settings import Collection, HouseRule, Settings, expressions, values
from lorelint.settings.collections import field
from lorelint.settings.values import BadSetting, Reader, must
from lorelint.wording import choices, quoted, suggestion

# Each key that a house rule must have, with an example.
_REQUIRED_KEYS = {
    "name": 'name = "no-modern-words"',
    "on": 'on = "quests"',
    "message": 'message = "Nobody here knows this word."',
}


def _rule_name(name: str, value: Any) -> str:
    """Read a house rule's name: up to 64 letters, digits, `-` and `_`, the first a letter or a digit."""
    rule_name = values.name(name, value)
    is_word = re.fullmatch(r"[^\W_][\w-]{0,63}", rule_name)
    # Each rule gets a page under its name, and `index` is the page that lists them.
    is_valid = is_word and rule_name.lower() != "index"
    must(is_valid, name, "words with `-` between, as in `no-modern-words`", value)
    return rule_name


def _one_line(name: str, value: Any) -> str:
    return " ".join(values.text(name, value).split())


def _expression(name: str, value: Any) -> str:
    """Read `require`, and refuse an expression that does not compile."""
    from lorelint.sources.installation import has_extra

    expression = values.text(name, value).strip()
    # Without the extra the settings still hold, and it is asked for when the rules are needed.
    if has_extra("rules"):
        fault = expressions.fault_in(expression)
        if fault:
            raise LoreError(f"`require` cannot be understood: {fault}")
    return expression


def _house_rule(name: str, value: Any) -> HouseRule:
    """Read one `[[house_rules]]` table, and refuse keys that do not go together."""
    readers: dict[str, Reader[Any]] = {
        "name": _rule_name,
        "on": values.name,
        "forbid_words": values.one_or_list(values.text),
        "require": _expression,
        "field": field,
        "message": _one_line,
        "hint": _one_line,
        "severity": values.level,
    }
    table = values.table(name, value, readers)
    for key, example in _REQUIRED_KEYS.items():
        if key not in table:
            raise LoreError(f"this house rule needs `{key}`, such as `{example}`.")
    if "forbid_words" in table and "require" in table:
        raise BadSetting(
            f"{name}.require", "a house rule has `forbid_words` or `require`. Make it two rules."
        )
    if not table.get("forbid_words") and "require" not in table:
        raise LoreError("this house rule checks nothing. Give it some `forbid_words`, or a `require`.")
    if "forbid_words" in table and "field" in table:
        raise BadSetting(f"{name}.field", "`forbid_words` reads the body, so it takes no `field`.")
    return HouseRule(**table)


house_rules = values.tables(_house_rule)


def written_names(table: Any) -> list[str]:
    """Return the house rules' names from settings that are not yet checked, as `[rules]` may come first."""
    written = table.get("house_rules", [])
    if not isinstance(written, list):
        written = [written]
    return [rule["name"] for rule in written if isinstance(rule, dict) and isinstance(rule.get("name"), str)]


def _may_have_body(kind: str, collections: Mapping[str, Collection]) -> bool:
    """Return whether any record of a collection, or of a pack's kind, may have a body."""
    if kind not in collections:
        return not any(kind in entry.kinds_without_body for entry in packs.ENTRIES)
    collection = collections[kind]
    if collection.format:
        return BY_NAME[collection.format].has_prose
    for pattern in collection.patterns:
        ending = pattern.rpartition(".")[2].lower()
        # An ending that is not known may be a wildcard.
        if ending not in BY_ENDING or BY_ENDING[ending].has_prose:
            return True
    return False


def _unknown_kind_hint(kind: str, known: Sequence[str]) -> str:
    return suggestion(kind, known, f"Write {choices(known)}, or give a collection that `name`.")


def _check_kinds(settings: Settings, setting: str, rule: HouseRule) -> None:
    """Refuse a house rule that is `on`, or searches, a kind of file that it cannot use."""
    collections = {collection.name: collection for collection in settings.collections if collection.name}
    kinds = (*packs.SCHEMA_KINDS, *collections)
    if rule.on not in kinds:
        hint = _unknown_kind_hint(rule.on, kinds)
        raise settings.refusal(f"{setting}.on", f"there is no kind of file named {quoted(rule.on)}. {hint}")
    if rule.forbid_words and not _may_have_body(rule.on, collections):
        message = f"`forbid_words` reads the body, and {quoted(rule.on)} has none. Use `require` for fields."
        raise settings.refusal(f"{setting}.forbid_words", message)
    searchable = (*packs.TARGETS, *collections)
    for kind in rule.searched_kinds:
        if kind not in searchable:
            hint = _unknown_kind_hint(kind, searchable)
            raise settings.refusal(f"{setting}.require", f"`find` cannot look in {quoted(kind)}. {hint}")


def check(settings: Settings, built_in: Iterable[str]) -> None:
    """Check the house rules against the rest of the settings, and against the built-in rules' names."""
    name_holders = dict.fromkeys(built_in, "lorelint has a rule")
    for index, rule in enumerate(settings.house_rules):
        setting = f"house_rules[{index}]"
        holder = name_holders.get(rule.name.lower())
        if holder:
            message = f"{holder} named {quoted(rule.name)}. Choose another name."
            raise settings.refusal(f"{setting}.name", message)
        name_holders[rule.name.lower()] = "there is already a house rule"
        _check_kinds(settings, setting, rule)
