"""Matches paths against `exclude`, in a time that no number of stars can blow up.

pathspec turns a pattern into a regular expression that backtracks at each star. But the text between two
stars may as well match at its first chance, so here it is put in an atomic group, which tries no later one.
"""

import re
from collections.abc import Callable, Iterable

from pathspec import GitIgnoreSpec, RegexPattern

# `[^/]*`, which pathspec makes of `*`, and the text from there to the next one in the same name.
_STAR = re.compile(r"\[\^/\]\*(?P<between>(?:\[\^/\](?!\*)|[^/])*?)(?=\[\^/\]\*)")
# `(?:.+/)?` or `(?:/.+)?`, which pathspec makes of `**`, and the text from there to the next one.
_DOUBLE_STAR = re.compile(r"\(\?:(?P<folders>\.\+/|/\.\+)\)\?(?P<between>.*?)(?=\(\?:/\.\+\)\?)", re.DOTALL)


def _atomic_double_star(match: re.Match[str]) -> str:
    """Respell a `**` and the text after it, so that it takes the fewest folders and never tries more."""
    fewest_folders = match["folders"].replace("+", "+?")
    return f"(?>(?:{fewest_folders})??{match['between']}(?=/))"


def _without_backtracking(expression: str) -> str:
    """Return a regular expression that matches the same paths as one of pathspec's."""
    expression = _STAR.sub(r"(?>[^/]*?\g<between>)", expression)
    return _DOUBLE_STAR.sub(_atomic_double_star, expression)


def matcher(lines: Iterable[str]) -> Callable[[str], bool]:
    """Return a test of whether .gitignore lines match a path. A bad line raises ValueError or re.error."""
    patterns = []
    for pattern in GitIgnoreSpec.from_lines(lines, backend="simple").patterns:
        # A blank line or a comment has no expression.
        if pattern.regex:
            expression = _without_backtracking(pattern.regex.pattern)
            patterns.append(RegexPattern(re.compile(expression), pattern.include))
    return GitIgnoreSpec(patterns, backend="simple").match_file  # type: ignore[arg-type]
