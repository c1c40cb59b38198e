"""Works out a memory's wrong or missing values from its file's name, `[aliases]` and `[defaults]`."""

from collections.abc import Callable

from lorelint.documents.values import ABSENT, WAS_PREFIX, value_at
from lorelint.model import KeyPath
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.names import date_in
from lorelint.packs.world.settings import WorldSettings
from lorelint.records.record import Record
from lorelint.rules.remedies import dates_meant, matches_pieces, sure_dates, without_typography
from lorelint.wording import spelled

Corrections = dict[KeyPath, object]
"""The new value of each field, by its key path."""


def date_readings(value: str, memory: Record, keys: KeyPath) -> list[object]:
    """Return what a date field's text certainly means. The file's name may settle the order of a `date`."""
    readings = sure_dates(value)
    if not readings and keys == ("date",):
        date_in_name, _ = date_in(memory.name)
        if date_in_name in dates_meant(without_typography(value)):
            return [date_in_name]
    return readings


def alias_key(text: str) -> str:
    """Return a text as it is compared with aliases: in lower case, and with single spaces."""
    return " ".join(text.casefold().split())


def _with_owner(value: object, folder: Folder) -> object:
    """Return a value from the settings, with the memory's owner for `{self}`."""
    if not isinstance(value, str):
        return value
    return value.replace("{self}", "town" if folder.is_town else folder.id)


def _stand_in(memory: Record, keys: KeyPath, value: object) -> Corrections | None:
    """Return the corrections that give a field a guessed value, and keep its old one in an `x-was-` field."""
    mark = (f"{WAS_PREFIX}{keys[0]}",)
    kept = value_at(memory.data, mark)
    if kept is ABSENT:
        original = value_at(memory.data, keys[:1])
        if original is ABSENT:
            original = None
        return {keys: value, mark: original}
    # A mark is never edited, so a second wrong value would have nowhere to be kept.
    if value_at(memory.data, keys) in (ABSENT, None, value_at(kept, keys[1:])):
        return {keys: value}
    return None


def _matching_alias(value: object, aliases: list[str]) -> str | None:
    """Return the first alias that matches a value. A `*` in one stands for any text."""
    text = "" if value is None else alias_key(spelled(value))
    for alias in aliases:
        pattern = alias_key(alias)
        if "*" in pattern:
            if matches_pieces(pattern.split("*"), text):
                return alias
        elif pattern in (text, without_typography(text)):
            return alias
    return None


def from_settings(
    memory: Record, folder: Folder, keys: KeyPath, is_valid: Callable[[object], bool]
) -> Corrections | None:
    """Return the corrections that `[aliases]` or `[defaults]` give for a field, if its new value is valid."""
    if any(isinstance(key, str) for key in keys[1:]):
        return None  # The settings name only fields at the top, and the items of their lists.
    settings = WorldSettings.of(folder.settings)
    name = str(keys[0])
    value = value_at(memory.data, keys)
    aliases = settings.aliases.get(name, {})
    alias = None
    if value is not ABSENT:
        alias = _matching_alias(value, list(aliases))
    if alias is not None:
        replacement = _with_owner(aliases[alias], folder)
    elif value in (ABSENT, None) and len(keys) == 1 and name in settings.defaults:
        replacement = _with_owner(settings.defaults[name], folder)
    else:
        return None
    if not is_valid(replacement):
        return None
    # An exact alias says what was meant. A `*` or a default only guesses, so the old value is kept.
    if alias is not None and "*" not in alias:
        return {keys: replacement}
    return _stand_in(memory, keys, replacement)
