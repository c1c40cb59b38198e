"""What the commands that programs call have in common: JSON in, JSON out, and warnings on the side."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from lorelint.cli.console import emit, read_text, source_name, warn
from lorelint.model import LoreError
from lorelint.regex import regex

if TYPE_CHECKING:
    from lorelint.actions.skipped import OnSkip, Skipped

_MAX_WARNINGS = 100
# JSON allows these unescaped, but a terminal, a CI runner or a reader of lines would obey them.
_UNSAFE_CHARACTER = regex(r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069]|(?<=##)\[")


def emit_json(value: object) -> None:
    """Write a value to standard output as indented JSON."""
    text = json.dumps(value, ensure_ascii=False, indent=2, default=str)
    emit(_UNSAFE_CHARACTER.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + "\n")


def read_json(source: str) -> Any:
    """Read the JSON in a file, or on standard input for `-`."""
    from lorelint.documents.json import load_json
    from lorelint.documents.text import Malformed

    name = source_name(source)
    text = read_text(source)
    if not text.strip():
        raise LoreError(f"{name} is empty, but should hold JSON.")
    try:
        return load_json(text)
    except Malformed as error:
        place = name
        if error.span:
            start, _ = error.span
            line = text.count("\n", 0, start) + 1
            place = f"{name}:{line}"
        raise LoreError(f"{place}: {error.message}. {error.hint}") from None


@contextmanager
def warnings() -> Iterator["OnSkip"]:
    """Give a function that warns of a skipped file or line. Past a limit, the rest are only counted."""
    count = 0

    def on_skip(skipped: "Skipped") -> None:
        nonlocal count
        count += 1
        if count <= _MAX_WARNINGS:
            warn(f"warning: {skipped}")

    yield on_skip
    if count > _MAX_WARNINGS:
        warn(f"warning: {count - _MAX_WARNINGS:,} more were skipped. `lorelint check` lists them all.")
