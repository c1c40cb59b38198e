"""A schema's regular expressions, on an engine whose work is bounded.

Python's `re` can backtrack without end, and its dialect is not JSON Schema's: there `$` allows a final
line break, `\\d` is any digit, and `\\p{L}` is unknown.
"""

import re
from contextlib import suppress
from functools import cache
from typing import Any

from lorelint.model import LoreError
from lorelint.regex import regex
from lorelint.wording import quoted

# The pieces of a pattern that may need another spelling.
_TOKEN = regex(
    r"\\[pPu]\{[^{}]*\}"  # `\p{L}` or `\u{1F600}`
    r"|\\."  # any other escape
    r"|\[\^?\]?(?:\\.|[^]\\])*+\]"  # a character class
    r"|\{(?:\d+,?\d*|,\d+)\}"  # a count of repeats
    r"|[{}]",  # a bare brace
    re.DOTALL,
)
# Within a character class: a shorthand such as `\w` next to a dash, or any other escape.
_TOKEN_IN_CLASS = regex(r"\\[dswDSW]-|-\\[dswDSW]|\\.", re.DOTALL)
_STANDARD_SPELLINGS = {"{": r"\{", "}": r"\}", r"\Z": "$"}


class Undecided(LoreError):
    """A value cannot be judged. The message does not name the schema's file, so the catcher adds that."""


def _standard_spelling(match: re.Match[str]) -> str:
    """Respell what browsers or Python let pass, such as a bare `{` or `[\\w-.]`, as the standard has it."""
    token = match[0]
    if token.startswith("["):
        return _TOKEN_IN_CLASS.sub(_standard_spelling, token)
    is_shorthand_with_dash = len(token) == 3 and "-" in token
    if is_shorthand_with_dash:
        return token.replace("-", r"\-")
    # A character beyond ASCII needs no backslash, and the standard allows it none.
    if token.startswith("\\") and not token[1].isascii():
        return token[1]
    if token in _STANDARD_SPELLINGS:
        return _STANDARD_SPELLINGS[token]
    return token.replace("{,", "{0,")


@cache
def _compiled(pattern: str) -> Any:
    """Return a validator that holds texts to a pattern, or None if the pattern cannot be understood."""
    from jsonschema_rs import FancyRegexOptions, validator_for

    respelled = _TOKEN.sub(_standard_spelling, pattern.removeprefix("(?a)"))
    # The engine's own syntax has most of what is Python's alone, such as `(?P=name)`.
    attempts = ((pattern, None), (respelled, None), (respelled, FancyRegexOptions(syntax="engine")))
    for text, options in attempts:
        with suppress(ValueError):
            return validator_for({"pattern": text}, pattern_options=options)
    return None


def is_pattern(text: str) -> bool:
    """Return whether a text is a regular expression that `search` can use."""
    return _compiled(text) is not None


def search(pattern: str, text: str) -> bool:
    """Return whether a pattern matches anywhere in a text. Raise `Undecided` if that takes too long."""
    # The engine takes no lone surrogate.
    encodable = text.encode(errors="replace").decode()
    error = next(_compiled(pattern).iter_errors(encodable), None)
    if error is None:
        return True
    # This kind of error is a plain mismatch. Any other means that the engine gave up.
    if type(error.kind).__name__ == "Pattern":
        return False
    raise Undecided(
        f"the pattern {quoted(pattern)} takes too long to try on {quoted(text)}. "
        "Simplify it: the usual cause is a repeat within a repeat, such as `(a+)+`."
    )


def is_declared(name: str, schema: dict[str, Any]) -> bool:
    """Return whether a schema's `properties` or `patternProperties` cover a field's name."""
    if name in schema.get("properties", ()):
        return True
    return any(search(pattern, name) for pattern in schema.get("patternProperties", ()))
