"""The references that a project's own files make, as its settings declare them."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from lorelint.model import KeyPath, Place
from lorelint.records.record import Record
from lorelint.wording import spelled


class Reference(NamedTuple):
    """A value that names an NPC (`target` is `npc`), or a file by a path with `{}` in it."""

    keys: KeyPath
    value: str
    target: str

    @property
    def path(self) -> str:
        path = self.target.replace("{}", self.value)
        # With `..` a value could name any file at all, and not only one of its kind.
        return path if ".." in path.split("/") else posixpath.normpath(path)


def field_steps(field: str) -> tuple[str, ...]:
    """`steps[].giver` as `("steps", "[]", "giver")`."""
    return tuple(re.findall(r"\[\]|[^.\[\]]+", field))


def is_within(keys: KeyPath, field: str) -> bool:
    """Whether a key path is a declared field, or lies inside it."""
    steps = field_steps(field)
    return tuple("[]" if isinstance(key, int) else key for key in keys[: len(steps)]) == steps


def _values(data: object, steps: tuple[str, ...], keys: KeyPath) -> Iterator[tuple[KeyPath, object]]:
    if isinstance(data, list):
        # A list is entered with or without `[]`: either way, skipping it would pass it unchecked.
        for index, item in enumerate(data):
            yield from _values(item, steps[1:] if steps[:1] == ("[]",) else steps, (*keys, index))
    elif not steps:
        yield keys, data
    elif steps[0] == "[]":
        yield from _values(data, steps[1:], keys)
    elif isinstance(data, dict) and steps[0] in data:
        yield from _values(data[steps[0]], steps[1:], (*keys, steps[0]))


def references(record: Record) -> Iterator[Reference]:
    for field, target in record.kind.collection.references.items() if record.kind.collection else ():
        for keys, value in _values(record.fields, field_steps(field), ()):
            if value is not None:
                # An unquoted `007` is read as a number, but names a file by the way that it is written.
                span = record.span(Place(keys)) if isinstance(value, int | float) else None
                yield Reference(keys, record.text[slice(*span)] if span else spelled(value), target)
