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

_TOKEN = regex(r"\\[pPu]\{[^{}]*\}|\\.|\[\^?\]?(?:\\.|[^]\\])*+\]|\{(?:\d+,?\d*|,\d+)\}|[{}]", re.DOTALL)
_IN_CLASS = regex(r"\\[dswDSW]-|-\\[dswDSW]|\\.", re.DOTALL)
_STRICTLY = {"{": r"\{", "}": r"\}", r"\Z": "$"}


class Undecided(LoreError):
    """A value that cannot be judged. The message lacks the schema's name."""


def _strictly(match: re.Match[str]) -> str:
    """What browsers or Python let pass, such as a bare `{` or `[\\w-.]`, as the standard spells it."""
    token = match[0]
    if token[0] == "[":
        return _IN_CLASS.sub(_strictly, token)
    if len(token) == 3 and "-" in token:
        return token.replace("-", r"\-")
    if token[0] == "\\" and not token[1].isascii():
        return token[1]
    return _STRICTLY.get(token, token.replace("{,", "{0,"))


@cache
def _compiled(pattern: str) -> Any:
    from jsonschema_rs import FancyRegexOptions, validator_for

    strict = _TOKEN.sub(_strictly, pattern.removeprefix("(?a)"))
    # The engine's own syntax has most of what is Python's alone, such as `(?P=name)`.
    for text, options in ((pattern, None), (strict, None), (strict, FancyRegexOptions(syntax="engine"))):
        with suppress(ValueError):
            return validator_for({"pattern": text}, pattern_options=options)
    return None


def is_pattern(text: str) -> bool:
    return _compiled(text) is not None


def search(pattern: str, text: str) -> bool:
    error = next(_compiled(pattern).iter_errors(text.encode(errors="replace").decode()), None)
    if error and type(error.kind).__name__ != "Pattern":
        raise Undecided(
            f"the pattern {quoted(pattern)} takes too long to try on {quoted(text)}. "
            "Simplify it: the usual cause is a repeat within a repeat, such as `(a+)+`."
        )
    return error is None


def is_declared(name: str, schema: dict[str, Any]) -> bool:
    """Whether a schema's `properties` or `patternProperties` speak of a field."""
    patterns = schema.get("patternProperties", ())
    return name in schema.get("properties", ()) or any(search(pattern, name) for pattern in patterns)
