"""Compares two versions of a value by what they mean."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Set
from decimal import Decimal
from typing import Any, NamedTuple

from lorelint.changes.exact import Misread, exact_key
from lorelint.changes.growth import only_grew
from lorelint.changes.tokens import inline_code
from lorelint.documents.prose import meaning
from lorelint.documents.rendering import fenced_code, is_nested_alike, rendering, without_comments
from lorelint.documents.text import composed
from lorelint.documents.values import ABSENT, KEY, is_own
from lorelint.model import KeyPath


def canonical(value: object) -> Hashable:
    """Return a key that ignores the order of fields, wrapping, Unicode form and a number's spelling."""
    if isinstance(value, Misread):
        return canonical(value.read)
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, str):
        return meaning(value)
    if isinstance(value, bool):
        return str(value).encode()  # To Python, True is 1.
    if isinstance(value, list):
        return tuple(map(canonical, value))
    if isinstance(value, dict):
        return frozenset((composed(name), canonical(item)) for name, item in value.items())
    return value


def is_same(old: object, new: object) -> bool:
    """Return whether two values mean the same."""
    return canonical(old) == canonical(new)


def digest(value: object) -> str:
    """Return a hash of a value's meaning in 16 hex digits. Amendments store it, so it must never change."""
    from hashlib import sha256

    return sha256(_key_as_text(canonical(value)).encode()).hexdigest()[:16]


def _key_as_text(key: object) -> str:
    """Spell a `canonical` key in a way that is the same in every process."""
    if isinstance(key, frozenset):
        return "{" + ",".join(sorted(map(_key_as_text, key))) + "}"
    if isinstance(key, tuple):
        return "[" + ",".join(map(_key_as_text, key)) + "]"
    if isinstance(key, float) and key.is_integer():
        # `1.0` equals `1`, so both must give the same digest.
        return ascii(int(key))
    return ascii(key)


def markdown_key(text: str) -> tuple[str, ...]:
    """Return a key that is equal for bodies which differ only in how their Markdown is spelled.

    Amendments store its digest, so it must never change. It ignores the spacing in inline code.
    """
    text = composed(without_comments(text))
    return meaning(rendering(text)), *fenced_code(text)


def is_same_markdown(old: str, new: str) -> bool:
    """Return whether two bodies differ only in comments, wrapping and how their Markdown is spelled."""
    old_text = composed(without_comments(old))
    new_text = composed(without_comments(new))
    if old_text == new_text:
        return True
    if meaning(old_text) == meaning(new_text):
        # Only white space differs, which matters in code and in how lists and quotes nest.
        is_alike = fenced_code(old_text) == fenced_code(new_text) and is_nested_alike(old_text, new_text)
    else:
        is_alike = markdown_key(old) == markdown_key(new)
    return is_alike and inline_code(old_text) == inline_code(new_text)


class Difference(NamedTuple):
    """A value before and after. Either may be `ABSENT`."""

    keys: KeyPath
    old: object
    new: object


class AllowedEdits(NamedTuple):
    """What may differ between two versions of a record. By default, only its `x-` fields may."""

    repairable: Set[KeyPath] = frozenset()
    """The places that are at fault in the old version, and so may take any value."""
    unknown: Set[KeyPath] = frozenset()
    """The old version's fields that the schema does not know, which may be renamed or removed."""
    new_faults: Set[KeyPath] = frozenset()
    """The places that are at fault in the new version."""
    alternatives: Mapping[KeyPath, list[object]] = {}
    """What each place may hold instead, such as a reference's value after a rename."""
    is_mutable: Callable[[KeyPath], bool] = lambda keys: False
    accepts: Callable[[KeyPath, object], bool] = lambda keys, value: True
    """Whether the schema accepts a value at a place."""
    grows: Callable[[KeyPath], bool] = lambda keys: False
    is_exact: bool = False
    """Whether texts and numbers are compared exactly, and only top-level `x-` fields are free."""

    def is_same(self, old: object, new: object) -> bool:
        if self.is_exact:
            return exact_key(old) == exact_key(new)
        return is_same(old, new)

    def is_own(self, keys: KeyPath) -> bool:
        """Return whether a field is the writer's own note, which may change freely."""
        # In an exact comparison, only top-level `x-` fields are free.
        if self.is_exact and len(keys) > 1:
            return False
        return is_own(keys[-1]) and not self.grows(keys)

    def becomes_invalid(self, keys: KeyPath) -> bool:
        """Return whether there is a fault at or below a place in the new version, and none in the old."""
        if not _any_within(self.new_faults, keys):
            return False
        return not _any_within(self.repairable | self.unknown, keys)


def _any_within(places: Set[KeyPath], keys: KeyPath) -> bool:
    """Return whether any of the places is at `keys` or below it."""
    return any(place[: len(keys)] == keys for place in places)


def differences(old: object, new: object, allowed: AllowedEdits, keys: KeyPath = ()) -> Iterator[Difference]:
    """Yield the edits to the value at `keys` that are not allowed. A list gives at most one."""
    if keys in allowed.repairable or new in allowed.alternatives.get(keys, ()):
        return
    if keys and allowed.is_mutable(keys):
        # A mutable field may take any value but one that makes it invalid.
        if old != new and allowed.becomes_invalid(keys):
            yield Difference(keys, old, new)
    elif isinstance(old, dict) and isinstance(new, dict):
        yield from _field_differences(old, new, allowed, keys)
    elif isinstance(old, list) and isinstance(new, list):
        if not _keeps_items(old, new, allowed, keys):
            yield Difference(keys, old, new)
    elif isinstance(new, Misread) and not isinstance(old, Misread) and old == new:
        yield Difference(keys, old, new.read)  # The text lost its quotes, and so a part of itself.
    elif not _keeps_value(old, new, allowed, keys):
        yield Difference(keys, old, new)


def _field_differences(
    old: dict[str, Any], new: dict[str, Any], allowed: AllowedEdits, keys: KeyPath
) -> Iterator[Difference]:
    """Yield the edits to a group of fields that are not allowed."""
    old = {composed(name): value for name, value in old.items()}
    new = {composed(name): value for name, value in new.items()}
    if allowed.alternatives:
        _undo_allowed_renames(old, new, allowed, keys)
    dropped_unknown = [name for name in old if name not in new and (*keys, name) in allowed.unknown]
    dropped_values = [old[name] for name in dropped_unknown]
    for name in old | new:
        old_value = old.get(name, ABSENT)
        new_value = new.get(name, ABSENT)
        is_equal = type(old_value) is type(new_value) and old_value == new_value
        # Equal lists and groups are still looked into, since to Python `[True]` is `[1]`.
        if is_equal and not isinstance(old_value, dict | list):
            continue
        field = (*keys, name)
        if allowed.is_own(field) or name in dropped_unknown:
            continue
        is_added = name not in old
        if is_added and (allowed.grows(keys) or _take_misnamed(dropped_values, new_value, allowed, field)):
            continue
        yield from differences(old_value, new_value, allowed, field)


def _undo_allowed_renames(
    old: dict[str, Any], new: dict[str, Any], allowed: AllowedEdits, keys: KeyPath
) -> None:
    """Give each field of `new` its old name back, where the name is a reference that followed a rename."""
    missing = [name for name in old if name not in new]
    for old_name in missing:
        for alternative in allowed.alternatives.get((*keys, old_name, KEY), ()):
            new_name = str(alternative)
            if new_name in new and new_name not in old:
                new[old_name] = new.pop(new_name)


def _take_misnamed(values: list[object], new_value: object, allowed: AllowedEdits, field: KeyPath) -> bool:
    """Return whether a new field is an unknown one under its corrected name, as `titel` to `title`.

    `values` are those of the unknown fields that are gone, and the one that matches is removed from them. It
    must be unchanged, unless it would be invalid under the new name and so needs repair.
    """
    for value in values:
        if allowed.is_same(value, new_value) or not allowed.accepts(field, value):
            values.remove(value)
            return True
    return False


def _keeps_items(old: list[Any], new: list[Any], allowed: AllowedEdits, keys: KeyPath) -> bool:
    """Return whether a list keeps its valid items in their order, and gains none unless it may grow."""

    def is_kept(index: int, new_item: object) -> bool:
        return not any(differences(old[index], new_item, allowed, (*keys, index)))

    if not allowed.grows(keys):
        if len(new) > len(old):
            return False
        if len(new) == len(old):
            return all(is_kept(index, item) for index, item in enumerate(new))
    # Each search uses up the iterator as far as the item, so the next one starts behind it.
    remaining = iter(new)
    for index in range(len(old)):
        if (*keys, index) in allowed.repairable:
            continue
        if not any(is_kept(index, item) for item in remaining):
            return False
    return True


def _keeps_value(old: object, new: object, allowed: AllowedEdits, keys: KeyPath) -> bool:
    """Return whether a plain value has only grown where it may, or means the same and is still valid."""
    if allowed.grows(keys) and _has_grown(old, new, allowed, keys):
        return True
    if not allowed.is_same(old, new):
        return False
    return old == new or not allowed.becomes_invalid(keys)


def _has_grown(old: object, new: object, allowed: AllowedEdits, keys: KeyPath) -> bool:
    """Return whether a text got longer, a value became an item of a list, or an empty field was filled."""
    old_values = [old, *allowed.alternatives.get(keys, ())]
    if isinstance(old, str) and isinstance(new, str):
        return any(only_grew(str(text), new) for text in old_values)
    if isinstance(new, list):
        for value in old_values:
            if any(allowed.is_same(value, item) for item in new):
                return True
    return old in (ABSENT, None, [])
