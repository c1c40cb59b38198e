"""Matches paths against `exclude`, in a time that no number of stars can blow up."""

import re
from collections.abc import Callable, Iterable

from pathspec import GitIgnoreSpec, RegexPattern

# What pathspec makes of `*` and of `**`, each with the text from there to the next of its kind.
_STAR = re.compile(r"\[\^/\]\*((?:\[\^/\](?!\*)|[^/])*?)(?=\[\^/\]\*)")
_STARS = re.compile(r"\(\?:(\.\+/|/\.\+)\)\?(.*?)(?=\(\?:/\.\+\)\?)", re.DOTALL)


def _settled(regex: str) -> str:
    """The text between two stars may as well match at its first chance, so no later one is tried."""
    regex = _STAR.sub(r"(?>[^/]*?\1)", regex)
    return _STARS.sub(lambda found: f"(?>(?:{found[1].replace('+', '+?')})??{found[2]}(?=/))", regex)


def matcher(lines: Iterable[str]) -> Callable[[str], bool]:
    """Raises ValueError or re.error for a line that is no pattern."""
    patterns = [
        RegexPattern(re.compile(_settled(pattern.regex.pattern)), pattern.include)
        for pattern in GitIgnoreSpec.from_lines(lines, backend="simple").patterns
        if pattern.regex
    ]
    return GitIgnoreSpec(patterns, backend="simple").match_file  # type: ignore[arg-type]
