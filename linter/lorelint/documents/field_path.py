"""How settings and kinds name fields: `a.b` nests, `a[]` is each item, and `a.*` each value.

As the last step, `~` is each key.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple, Self

from lorelint.documents.values import is_own
from lorelint.model import KeyPath

_EVERY_ITEM = "[]"
_EVERY_VALUE = "*"
_EVERY_KEY = "~"
_WILDCARDS = (_EVERY_ITEM, _EVERY_VALUE, _EVERY_KEY)


def _values(data: object, steps: tuple[str, ...], keys: KeyPath) -> Iterator[tuple[KeyPath, object]]:
    """Yield each value that some steps lead to, with its key path. `keys` is the key path of `data`."""
    if isinstance(data, list):
        # A list is entered with or without `[]`: either way, skipping it would pass it unchecked.
        if steps and steps[0] == _EVERY_ITEM:
            steps = steps[1:]
        for index, item in enumerate(data):
            yield from _values(item, steps, (*keys, index))
    elif not steps:
        yield keys, data
    elif steps[0] == _EVERY_ITEM:
        # A lone value, where a list was expected, counts as that list's one item.
        yield from _values(data, steps[1:], keys)
    elif not isinstance(data, dict):
        return
    elif steps == (_EVERY_KEY,):
        for key in data:
            if not is_own(key):
                yield (*keys, key), key
    elif steps[0] == _EVERY_VALUE:
        for key, value in data.items():
            if not is_own(key):
                yield from _values(value, steps[1:], (*keys, key))
    elif steps[0] in data:
        yield from _values(data[steps[0]], steps[1:], (*keys, steps[0]))


def _step_matches(step: str, name: str) -> bool:
    return step in (name, _EVERY_VALUE, _EVERY_KEY)


def parse_key_path(field: str | None) -> KeyPath:
    """Return the key path that a finding's `field` names: `a[0].b` gives `("a", 0, "b")`."""
    keys: list[str | int] = []
    for index, name in re.findall(r"\[(\d{1,9})\]|([^.\[\]]+)", field or ""):
        if index:
            keys.append(int(index))
        else:
            keys.append(name)
    return tuple(keys)


class FieldPath(NamedTuple):
    """A pattern for key paths, such as `authors[].name`."""

    steps: tuple[str, ...]

    @classmethod
    def of(cls, text: str) -> Self:
        """Parse a field path as the settings write it."""
        return cls(tuple(re.findall(r"\[\]|[^.\[\]]+", text)))

    @property
    def names_keys(self) -> bool:
        """Return whether this names a mapping's keys, and not its values."""
        return self.steps[-1:] == (_EVERY_KEY,)

    def values(self, data: object) -> Iterator[tuple[KeyPath, object]]:
        """Yield each value that this names in some data, with its key path. A list gives its items."""
        steps = self.steps
        if steps and type(data) is dict and steps[1:] in ((), (_EVERY_ITEM,)) and steps[0] not in _WILDCARDS:
            # A shortcut: most paths name a field at the top, which holds a word or a list of them.
            name = steps[0]
            value = data.get(name)
            if type(value) in (str, int):
                return iter([((name,), value)])
            if type(value) is list and list not in map(type, value):
                return iter([((name, index), item) for index, item in enumerate(value)])
        return _values(data, steps, ())

    def own_values(self, data: object) -> Iterator[tuple[KeyPath, object]]:
        """Yield the values that a final `*` skips because their keys start with `x-`."""
        if self.steps[-1] != _EVERY_VALUE:
            return
        for keys, mapping in _values(data, self.steps[:-1], ()):
            if not isinstance(mapping, dict):
                continue
            for key, value in mapping.items():
                if is_own(key):
                    yield (*keys, key), value

    def is_in(self, data: object) -> bool:
        """Return whether some data has this field, though it may be an empty list or mapping."""
        for _ in self.values(data):
            return True
        # An empty list or mapping gives no values, so look for the last name in the path itself.
        steps = self._steps_without_lists()
        while steps and steps[-1] in _WILDCARDS:
            steps.pop()
        if not steps:
            return True
        name = steps.pop()
        parents = _values(data, tuple(steps), ())
        return any(isinstance(parent, dict) and name in parent for _, parent in parents)

    def _steps_without_lists(self) -> list[str]:
        return [step for step in self.steps if step != _EVERY_ITEM]

    def _extra_depth(self, keys: KeyPath) -> int | None:
        """Return how many more names a key path has than this, or None if they differ where both have one."""
        steps = self._steps_without_lists()
        names = [key for key in keys if isinstance(key, str)]
        if not all(map(_step_matches, steps, names)):
            return None
        return len(names) - len(steps)

    def names(self, keys: KeyPath) -> bool:
        """Return whether `values` would give the value at a key path."""
        return self._extra_depth(keys) == 0

    def lies_in(self, keys: KeyPath) -> bool:
        """Return whether this field lies inside the value at a key path."""
        extra_depth = self._extra_depth(keys)
        return extra_depth is not None and extra_depth < 0

    def holds(self, keys: KeyPath) -> bool:
        """Return whether a key path is this field, or lies inside it. `a[]` holds only a list's items."""
        remaining = iter(keys)
        for step in self.steps:
            key = next(remaining, None)
            if step == _EVERY_ITEM:
                if not isinstance(key, int):
                    return False
                continue
            while isinstance(key, int):  # A list is entered even without `[]`.
                key = next(remaining, None)
            if key is None or not _step_matches(step, key):
                return False
        return True

    def covers(self, other: "FieldPath") -> bool:
        """Return whether this holds all that another field path holds."""
        # Item 0 stands for every item, which makes the other path a key path that `holds` can test.
        example = tuple(0 if step == _EVERY_ITEM else step for step in other.steps)
        return self.holds(example)
