"""Compares two versions of a value by what they mean."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence, Set
from decimal import Decimal
from typing import Any, NamedTuple

from lorelint.changes.exact import Misread, exact_key
from lorelint.changes.growth import only_grew
from lorelint.documents.prose import meaning
from lorelint.documents.rendering import fenced_code, is_nested_alike, rendering, without_comments
from lorelint.documents.text import composed
from lorelint.documents.values import ABSENT, KEY, is_own
from lorelint.model import KeyPath


def canonical(value: object) -> Hashable:
    """Equal for values that differ only in key order, wrapping, Unicode form or a number's spelling."""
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
        return frozenset((composed(key), canonical(item)) for key, item in value.items())
    return value


def is_same(old: object, new: object) -> bool:
    return canonical(old) == canonical(new)


def digest(value: object) -> str:
    """A short name for what a value means. Amendments store these, so it must never change."""

    def spelled(part: object) -> str:
        if isinstance(part, frozenset):
            return "{" + ",".join(sorted(map(spelled, part))) + "}"
        if isinstance(part, tuple):
            return "[" + ",".join(map(spelled, part)) + "]"
        return ascii(int(part) if isinstance(part, float) and part.is_integer() else part)

    from hashlib import sha256

    return sha256(spelled(canonical(value)).encode()).hexdigest()[:16]


def markdown_key(text: str) -> tuple[str, ...]:
    """Equal for bodies that differ only in how their Markdown is spelled."""
    text = composed(without_comments(text))
    return meaning(rendering(text)), *fenced_code(text)


def is_same_markdown(old: str, new: str) -> bool:
    """Whether two bodies differ only in comments, wrapping and how their Markdown is spelled."""
    was, now = (composed(without_comments(text)) for text in (old, new))
    if meaning(was) == meaning(now):
        return was == now or (fenced_code(was) == fenced_code(now) and is_nested_alike(was, now))
    return markdown_key(old) == markdown_key(new)


def common_start(one: Sequence[str], other: Sequence[str]) -> int:
    """How many characters two texts, or words two lists, start with in common."""
    unequal = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(unequal, min(len(one), len(other)))


class Difference(NamedTuple):
    """A value before and after. Either may be `ABSENT`."""

    keys: KeyPath
    old: object
    new: object


class AllowedEdits(NamedTuple):
    """What may differ between two versions of a record.

    `faulty` and `unknown` are places in the old version, which are open to repair, and `spoiled` the
    places at fault in the new one. `followed` is what references may become after a renaming.
    With `is_exact`, texts and numbers are compared exactly, and only top-level `x-` fields are free.
    """

    faulty: Set[KeyPath]
    unknown: Set[KeyPath]
    spoiled: Set[KeyPath]
    followed: Mapping[KeyPath, list[object]]
    is_mutable: Callable[[KeyPath], bool]
    accepts: Callable[[KeyPath, object], bool]
    grows: Callable[[KeyPath], bool] = lambda _: False
    is_exact: bool = False

    def is_same(self, old: object, new: object) -> bool:
        if self.is_exact:
            return exact_key(old) == exact_key(new)
        return is_same(old, new)

    def is_own(self, keys: KeyPath) -> bool:
        """Tell whether a field is the writer's own note, which may change freely."""
        if self.is_exact and len(keys) > 1:
            return False
        return is_own(keys[-1]) and not self.grows(keys)

    def is_newly_spoiled(self, keys: KeyPath) -> bool:
        def holds(places: Set[KeyPath]) -> bool:
            return any(place[: len(keys)] == keys for place in places)

        return holds(self.spoiled) and not holds(self.faulty | self.unknown)


def _fields(
    old: dict[str, Any], new: dict[str, Any], keys: KeyPath, allowed_edits: AllowedEdits
) -> Iterator[Difference]:
    old, new = ({composed(key): value for key, value in fields.items()} for fields in (old, new))
    for key in [key for key in old if key not in new] if allowed_edits.followed else ():
        for name in map(str, allowed_edits.followed.get((*keys, key, KEY), ())):
            if name in new and name not in old:
                new[key] = new.pop(name)
    dropped = [key for key in old if key not in new and (*keys, key) in allowed_edits.unknown]
    spare = [old[key] for key in dropped]
    for key in old | new:
        was, now = old.get(key, ABSENT), new.get(key, ABSENT)
        if type(was) is type(now) and was == now and not isinstance(was, dict | list):
            continue
        here = (*keys, key)
        if allowed_edits.is_own(here) or key in dropped:
            continue
        if key not in old:
            if allowed_edits.grows(keys):
                continue
            # An unknown field may take an absent one's name, and its value be mended if it is then wrong.
            renamed = [
                v for v in spare if allowed_edits.is_same(v, new[key]) or not allowed_edits.accepts(here, v)
            ]
            if renamed:
                spare.remove(renamed[0])
                continue
        yield from differences(was, now, allowed_edits, here)


def _keeps_its_items(old: list[Any], new: list[Any], keys: KeyPath, allowed_edits: AllowedEdits) -> bool:
    def is_kept(index: int, item: object) -> bool:
        return not any(differences(old[index], item, allowed_edits, (*keys, index)))

    if len(old) == len(new) and not allowed_edits.grows(keys):
        return all(is_kept(index, item) for index, item in enumerate(new))
    rest = iter(new)
    sound = (index for index in range(len(old)) if (*keys, index) not in allowed_edits.faulty)
    is_allowed = len(new) < len(old) or allowed_edits.grows(keys)
    return is_allowed and all(any(is_kept(index, item) for item in rest) for index in sound)


def _has_grown(old: object, new: object, keys: KeyPath, allowed_edits: AllowedEdits) -> bool:
    """For what is not a list both times: nothing may become anything, a text longer, a value a list."""
    texts = [old, *allowed_edits.followed.get(keys, ())]
    if isinstance(old, str) and isinstance(new, str):
        return any(only_grew(str(text), new) for text in texts)
    is_listed = isinstance(new, list) and any(
        allowed_edits.is_same(text, item) for text in texts for item in new
    )
    return is_listed or old in (ABSENT, None, [])


def differences(
    old: object, new: object, allowed_edits: AllowedEdits, keys: KeyPath = ()
) -> Iterator[Difference]:
    """The changes that the leeway does not allow. A list is one difference, however it changed."""
    if keys in allowed_edits.faulty or new in allowed_edits.followed.get(keys, ()):
        return
    if keys and allowed_edits.is_mutable(keys):
        if old != new and allowed_edits.is_newly_spoiled(keys):
            yield Difference(keys, old, new)
    elif isinstance(old, dict) and isinstance(new, dict):
        yield from _fields(old, new, keys, allowed_edits)
    elif isinstance(old, list) and isinstance(new, list):
        if not _keeps_its_items(old, new, keys, allowed_edits):
            yield Difference(keys, old, new)
    elif isinstance(new, Misread) and not isinstance(old, Misread) and old == new:
        yield Difference(keys, old, new.read)  # The text lost its quotes, and so a part of itself.
    elif allowed_edits.grows(keys) and _has_grown(old, new, keys, allowed_edits):
        return
    elif not allowed_edits.is_same(old, new) or (old != new and allowed_edits.is_newly_spoiled(keys)):
        yield Difference(keys, old, new)
