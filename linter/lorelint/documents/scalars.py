"""What an unquoted YAML value means, by the 1.2 core schema."""

from functools import lru_cache

from lorelint.documents.values import NonFinite, finite, whole
from lorelint.regex import regex

_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = regex(
    r"(?P<whole>[-+]?[0-9]+)|(?P<based>0o[0-7]+|0x[0-9a-fA-F]+)"
    r"|(?P<fraction>[-+]?(?:\.[0-9]+|[0-9]++(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?)"
    r"|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)"
)


def resolve(text: str) -> object:
    if text in _WORDS:
        return _WORDS[text]
    return text if text[0] > "9" else _number_or_text(text)


@lru_cache(maxsize=4096)
def _number_or_text(text: str) -> object:
    number = _NUMBER.fullmatch(text)
    if not number:
        return text
    if number["whole"] or number["based"]:
        return whole(text, 10 if number["whole"] else 0)
    return finite(text) if number["fraction"] else NonFinite(text)
