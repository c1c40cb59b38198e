"""How settings and kinds name fields: `a.b` nests, `a[]` is each item, and `a.*` each value.

As the last step, `~` is each key.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple, Self

from lorelint.documents.values import is_own
from lorelint.model import KeyPath

_SIGNS = _ITEM, _ANY, _KEY = "[]", "*", "~"
_SIMPLE = (str, int)


def _values(data: object, steps: tuple[str, ...], keys: KeyPath) -> Iterator[tuple[KeyPath, object]]:
    if isinstance(data, list):
        # A list is entered with or without `[]`: either way, skipping it would pass it unchecked.
        for index, item in enumerate(data):
            yield from _values(item, steps[1:] if steps[:1] == (_ITEM,) else steps, (*keys, index))
    elif not steps:
        yield keys, data
    elif steps[0] == _ITEM:
        yield from _values(data, steps[1:], keys)
    elif isinstance(data, dict) and steps == (_KEY,):
        yield from (((*keys, key), key) for key in data if not is_own(key))
    elif isinstance(data, dict):
        for key in (key for key in data if not is_own(key)) if steps[0] == _ANY else data.keys() & steps[:1]:
            yield from _values(data[key], steps[1:], (*keys, key))


def undotted(field: str | None) -> KeyPath:
    """The key path of a finding's `field`."""
    steps = re.findall(r"\[(\d{1,9})\]|([^.\[\]]+)", field or "")
    return tuple(int(index) if index else name for index, name in steps)


class FieldPath(NamedTuple):
    steps: tuple[str, ...]

    @classmethod
    def of(cls, text: str) -> Self:
        return cls(tuple(re.findall(r"\[\]|[^.\[\]]+", text)))

    @property
    def is_of_keys(self) -> bool:
        return self.steps[-1:] == (_KEY,)

    def values(self, data: object) -> Iterator[tuple[KeyPath, object]]:
        """Each value that this names, and where it is. A list is its items."""
        steps = self.steps
        if steps and type(data) is dict and steps[1:] in ((), (_ITEM,)) and steps[0] not in _SIGNS:
            # Most paths name a field at the top, which holds a word or a list of them.
            if type(value := data.get(name := steps[0])) in _SIMPLE:
                return iter([((name,), value)])
            if type(value) is list and list not in map(type, value):
                return iter([((name, index), item) for index, item in enumerate(value)])
        return _values(data, steps, ())

    def own_values(self, data: object) -> Iterator[tuple[KeyPath, object]]:
        """Those that a last `*` passes over, since their names start with `x-`."""
        for keys, group in _values(data, self.steps[:-1], ()) if self.steps[-1] == _ANY else ():
            if isinstance(group, dict):
                yield from (((*keys, key), value) for key, value in group.items() if is_own(key))

    def is_in(self, data: object) -> bool:
        """Whether the data has this field, though it may be an empty list or group."""
        if any(True for _ in self.values(data)):
            return True
        steps = [step for step in self.steps if step != _ITEM]
        while steps and steps[-1] in (_ANY, _KEY):
            steps.pop()
        holders = (holder for _, holder in _values(data, tuple(steps[:-1]), ()))
        return not steps or any(isinstance(holder, dict) and steps[-1] in holder for holder in holders)

    def _excess(self, keys: KeyPath) -> int | None:
        """How much deeper a key path goes, if the two agree as far as both reach. Lists do not count."""
        steps = [step for step in self.steps if step != _ITEM]
        names = [key for key in keys if isinstance(key, str)]
        fits = all(step in (name, _ANY, _KEY) for step, name in zip(steps, names, strict=False))
        return len(names) - len(steps) if fits else None

    def names(self, keys: KeyPath) -> bool:
        """Whether `values` would give the value at a key path."""
        return self._excess(keys) == 0

    def holds(self, keys: KeyPath) -> bool:
        """Whether a key path is this field, or lies inside it. `a[]` holds only the items of a list."""
        rest = iter(keys)
        for step in self.steps:
            if step == _ITEM:
                if not isinstance(next(rest, None), int):
                    return False
                continue
            name = next((key for key in rest if isinstance(key, str)), None)
            if name is None or step not in (name, _ANY, _KEY):
                return False
        return True

    def lies_in(self, keys: KeyPath) -> bool:
        return (self._excess(keys) or 0) < 0

    def covers(self, other: "FieldPath") -> bool:
        """Whether this holds all that another does."""
        return self.holds(tuple(0 if step == _ITEM else step for step in other.steps))
