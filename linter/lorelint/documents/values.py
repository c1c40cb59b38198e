"""What YAML, JSON and TOML are read into: plain values, and where each one stands."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple
from unicodedata import normalize

from lorelint.documents.text import composed, shift_span
from lorelint.model import KeyPath, Span

_MOST_DIGITS = 250


@dataclass(frozen=True)
class NonFinite:
    """NaN, infinity or an absurdly long number. As a float it would slip through every range check."""

    text: str

    def __str__(self) -> str:
        return self.text


class Node(NamedTuple):
    """Where a value and its key stand. `block` is a list or mapping written without brackets."""

    key: Span | None
    value: Span
    block: bool = False

    @property
    def span(self) -> Span:
        """The value together with its key, if it has one."""
        start, _ = min(self.key or self.value, self.value)
        _, end = self.value
        return start, end

    def shifted(self, distance: int) -> "Node":
        """Return this node as it stands in a text that has `distance` more characters before it."""
        key = self.key
        if key:
            key = shift_span(key, distance)
        return Node(key, shift_span(self.value, distance), self.block)


Nodes = dict[KeyPath, Node]


def parse_float(text: str) -> float | NonFinite:
    """Return the number that a text spells, or `NonFinite` if it is infinite, NaN or too large."""
    number = float(text)
    if not math.isfinite(number):
        return NonFinite(text)
    return number


def parse_int(text: str, base: int = 10) -> int | NonFinite:
    """Return the whole number that a text spells, or `NonFinite` if it is absurdly long."""
    if len(text) >= _MOST_DIGITS:
        return NonFinite(text)
    return int(text, base)


def in_normal_form(value: Any, form: Literal["NFC", "NFD"]) -> Any:
    """Return a value with all its text, and all its keys, in one Unicode normal form."""
    if isinstance(value, str):
        if form == "NFC":
            return composed(value)
        return normalize(form, composed(value))  # `composed` puts long runs of marks in order quickly.
    if isinstance(value, dict):
        return {in_normal_form(key, form): in_normal_form(item, form) for key, item in value.items()}
    if isinstance(value, list):
        return [in_normal_form(item, form) for item in value]
    return value


WAS_PREFIX = "x-was-"
"""Starts the key that keeps what a field held before a fix replaced it with a guess."""


def is_own(key: object) -> bool:
    """Return whether a key starts with `x-`. Such a key is the writer's own, and is never reported."""
    return isinstance(key, str) and key.startswith("x-")


class _Absent:
    def __repr__(self) -> str:
        return "ABSENT"


ABSENT = _Absent()
"""Stands for the value of a field that is not there, since None is a value."""
KEY = "\0key"
"""As the last step of a key path that is being edited, stands for the key before it, not for its value."""


def value_at(data: object, keys: KeyPath) -> object:
    """Return the value at a key path, or `ABSENT`."""
    for key in keys:
        if isinstance(data, dict) and key in data:
            data = data[key]
        elif isinstance(data, list) and isinstance(key, int) and key < len(data):
            data = data[int(key)]
        else:
            return ABSENT
    return data
