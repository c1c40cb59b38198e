"""What a body says, whatever its layout."""

from lorelint.documents.rendering import without_comments
from lorelint.documents.text import composed
from lorelint.regex import regex

_INVISIBLE = " \n\u00ad\u200b\u200c\u200d\u2060\ufeff"
# Scripts written without spaces between words. Korean has them, and they tell its words apart.
UNSPACED = (
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u2e80-\u312f\u31a0-\u9fff\uf900-\ufaff\ufe30-\ufe4f"
    "\uff00-\uff9f\U00020000-\U0003ffff"
)
# A space before or after a character of such a script. It can only come from wrapping.
_MEANINGLESS_SPACE = regex(rf" (?:(?=[{UNSPACED}])|(?<=[{UNSPACED}] ))")
_PLAIN_ASCII = bytes(range(32, 127)).translate(None, b"!?")
# In UTF-8: U+00C0 to U+02BF, which are Latin letters, and U+2010 to U+201F, dashes and quotation marks.
_PLAIN_BEYOND_ASCII = regex(rb"(?:[\xc3-\xca].|\xe2\x80[\x90-\x9f])*+")


def visible(body: str) -> str:
    """Return the body without its HTML comments, stripped. It is empty if nothing in it can be seen."""
    if "<" in body:
        body = without_comments(body)
    text = body.strip()
    if not text.strip(_INVISIBLE):
        return ""
    return text


def meaning(text: str) -> str:
    """Return a key that is equal for texts that differ only in white space and Unicode normal form."""
    if "  " not in text and is_plain_latin(text):
        return text.strip()
    spaced = " ".join(text.split())
    if spaced.isascii():
        return spaced
    # Closing a gap can bring a letter and its mark together, so the form is settled again.
    return composed(_MEANINGLESS_SPACE.sub("", composed(spaced)))


def is_plain_latin(text: str) -> bool:
    """Return whether a text is one line of Latin script, in normal form, with no `!` or `?`."""
    # Deleting bytes is several times quicker than a search for a class of characters.
    rest = text.encode("utf-8", "surrogatepass").translate(None, _PLAIN_ASCII)
    return not rest or _PLAIN_BEYOND_ASCII.fullmatch(rest) is not None
