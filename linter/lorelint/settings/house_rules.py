"""Reads `[[house_rules]]`."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from lorelint.documents.formats import BY_ENDING, BY_NAME
from lorelint.model import LoreError
from lorelint.packs import SCHEMA_KINDS
from lorelint.regex import regex
from lorelint.settings import Collection, HouseRule, Settings, expressions, values
from lorelint.settings.collections import field
from lorelint.settings.values import BadSetting, Reader, must
from lorelint.wording import choices, quoted, suggestion

_NEEDED = {
    "name": 'name = "no-modern-words"',
    "on": 'on = "memory"',
    "message": 'message = "Nobody here knows this word."',
}
_FOUND_KIND = regex(r"""(?<![\w."'])find\(\s*(["'])([^"'\\]*)\1\s*,""")


def _name(name: str, value: Any) -> str:
    is_name = re.fullmatch(r"[^\W_][\w-]{0,63}", found := values.name(name, value))
    must(is_name and found.lower() != "index", name, "words with `-` between, as in `no-modern-words`", value)
    return found


def _sentence(name: str, value: Any) -> str:
    return " ".join(values.text(name, value).split())


def _expression(name: str, value: Any) -> str:
    from lorelint.sources.installation import has_extra

    # Without the extra the settings still hold, and it is asked for when the rules are needed.
    expression = values.text(name, value).strip()
    if has_extra("rules") and (fault := expressions.fault_in(expression)):
        raise LoreError(f"`require` cannot be understood: {fault}")
    return expression


def _house_rule(name: str, value: Any) -> HouseRule:
    readers: dict[str, Reader[Any]] = {
        "name": _name,
        "on": values.name,
        "forbid_words": values.one_or_list(values.text),
        "require": _expression,
        "field": field,
        "message": _sentence,
        "hint": _sentence,
        "severity": values.level,
    }
    table = values.table(name, value, readers)
    for key, example in _NEEDED.items():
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
    """The house rules' names in settings that are not yet checked, since `[rules]` may come first."""
    written = table.get("house_rules", [])
    entries = written if isinstance(written, list) else [written]
    return [each["name"] for each in entries if isinstance(each, dict) and isinstance(each.get("name"), str)]


def _may_have_body(collection: Collection) -> bool:
    if collection.format:
        return BY_NAME[collection.format].has_prose
    found = (BY_ENDING.get(pattern.rpartition(".")[2].lower()) for pattern in collection.patterns)
    return any(each is None or each.has_prose for each in found)


def _no_such(name: str, known: Sequence[str]) -> str:
    return suggestion(name, known, f"Write {choices(known)}, or give a collection that `name`.")


def check(settings: Settings, built_in: Iterable[str]) -> None:
    """Holds the house rules to the rest of the settings."""
    named = {each.name: each for each in settings.collections if each.name}
    taken = dict.fromkeys(built_in, "lorelint has a rule")
    for index, rule in enumerate(settings.house_rules):
        at = f"house_rules[{index}]"
        if owner := taken.get(rule.name.lower()):
            raise settings.refusal(f"{at}.name", f"{owner} named {quoted(rule.name)}. Choose another name.")
        taken[rule.name.lower()] = "there is already a house rule"
        if rule.on not in (*SCHEMA_KINDS, *named):
            hint = _no_such(rule.on, (*SCHEMA_KINDS, *named))
            raise settings.refusal(f"{at}.on", f"there is no kind of file named {quoted(rule.on)}. {hint}")
        if rule.forbid_words and not (
            _may_have_body(named[rule.on]) if rule.on in named else rule.on != "ledger"
        ):
            said = f"`forbid_words` reads the body, and {quoted(rule.on)} has none. Use `require` for fields."
            raise settings.refusal(f"{at}.forbid_words", said)
        for _, kind in _FOUND_KIND.findall(rule.require or ""):
            if kind not in ("npc", *named):
                hint = _no_such(kind, ("npc", *named))
                raise settings.refusal(f"{at}.require", f"`find` cannot look in {quoted(kind)}. {hint}")
