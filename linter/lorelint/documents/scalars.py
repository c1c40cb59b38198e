"""What an unquoted YAML value means, by the 1.2 core schema."""

from functools import lru_cache

from lorelint.documents.values import NonFinite, parse_float, parse_int
from lorelint.regex import regex

_KEYWORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL"), None),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = regex(
    r"(?P<decimal>[-+]?[0-9]+)"
    r"|(?P<octal_or_hex>0o[0-7]+|0x[0-9a-fA-F]+)"
    r"|(?P<fraction>[-+]?(?:\.[0-9]+|[0-9]++(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?)"
    r"|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)"
)


def resolve(text: str) -> object:
    """Return the value of unquoted text: None, a boolean, a number, or the text itself."""
    if text in _KEYWORDS:
        return _KEYWORDS[text]
    if text[0] > "9":  # Digits, signs and the point all sort before any letter.
        return text
    return _number_or_text(text)


@lru_cache(maxsize=4096)
def _number_or_text(text: str) -> object:
    """Return the number that a text spells, `NonFinite` for `.inf` or `.nan`, or else the text itself."""
    number = _NUMBER.fullmatch(text)
    if not number:
        return text
    if number["decimal"]:
        return parse_int(text)
    if number["octal_or_hex"]:
        return parse_int(text, base=0)
    if number["fraction"]:
        return parse_float(text)
    return NonFinite(text)
