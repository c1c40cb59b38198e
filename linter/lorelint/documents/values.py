"""What YAML and JSON are read into: plain values, and where each one stands."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple
from unicodedata import normalize

from lorelint.documents.text import composed
from lorelint.model import KeyPath, Span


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

    def shifted(self, by: int) -> "Node":
        key = self.key and (self.key[0] + by, self.key[1] + by)
        return Node(key, (self.value[0] + by, self.value[1] + by), self.block)


Nodes = dict[KeyPath, Node]


def finite(text: str) -> float | NonFinite:
    number = float(text)
    return number if math.isfinite(number) else NonFinite(text)


def whole(text: str, base: int = 10) -> int | NonFinite:
    return int(text, base) if len(text) < 250 else NonFinite(text)


def in_form(value: Any, form: Literal["NFC", "NFD"]) -> Any:
    """A value with all its text in one Unicode normal form."""
    if isinstance(value, str):
        return composed(value) if form == "NFC" else normalize(form, composed(value))
    if isinstance(value, dict):
        return {in_form(key, form): in_form(item, form) for key, item in value.items()}
    return [in_form(item, form) for item in value] if isinstance(value, list) else value


WAS = "x-was-"
"""Starts the key that keeps what a field held before a stand-in replaced it."""


def is_own(key: object) -> bool:
    """Whether a key is the writer's own, and so never reported."""
    return isinstance(key, str) and key.startswith("x-")


class _Absent:
    def __repr__(self) -> str:
        return "ABSENT"


ABSENT = _Absent()
KEY = "\0key"
"""As the last step of a key path that is being edited, stands for the key before it, not for its value."""


def value_at(data: object, keys: KeyPath) -> object:
    """The value at a key path, or `ABSENT`."""
    for key in keys:
        if isinstance(data, dict) and key in data:
            data = data[key]
        elif isinstance(data, list) and isinstance(key, int) and key < len(data):
            data = data[int(key)]
        else:
            return ABSENT
    return data
