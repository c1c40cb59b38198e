"""What the commands that programs call have in common: JSON in, JSON out, and warnings on the side."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from lorelint.cli.console import emit, read_text, warn
from lorelint.model import LoreError
from lorelint.regex import regex

if TYPE_CHECKING:
    from lorelint.actions.skipped import OnSkip, Skipped

_MOST_WARNINGS = 100
# JSON allows these unescaped, but a terminal, a CI runner or a reader of lines would obey them.
_ACTIVE = regex(r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069]|(?<=##)\[")


def emit_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2, default=str)
    emit(_ACTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n")


def read_json(source: str) -> Any:
    """The JSON in a file, or on standard input for `-`."""
    from lorelint.documents.json import load_json
    from lorelint.documents.text import Malformed

    name, text = "standard input" if source == "-" else source, read_text(source)
    if not text.strip():
        raise LoreError(f"{name} is empty, but should hold JSON.")
    try:
        return load_json(text)
    except Malformed as error:
        line = text.count("\n", 0, error.span[0]) + 1 if error.span else None
        raise LoreError(f"{name}{f':{line}' if line else ''}: {error.message}. {error.hint}") from None


@contextmanager
def warnings() -> Iterator["OnSkip"]:
    """Something to tell of what was skipped, which writes it to standard error."""
    count = 0

    def tell(skipped: "Skipped") -> None:
        nonlocal count
        count += 1
        if count <= _MOST_WARNINGS:
            warn(f"warning: {skipped}")

    yield tell
    if count > _MOST_WARNINGS:
        warn(f"warning: {count - _MOST_WARNINGS:,} more were skipped. `lorelint check` lists them all.")
