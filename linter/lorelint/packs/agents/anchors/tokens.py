"""An anchor's lexicon, and the cutting of a dense string into words, symbols and operators."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, Self
from unicodedata import category

from lorelint.documents.text import composed
from lorelint.model import Span
from lorelint.regex import regex

OPERATORS = {
    "α": "is",
    "Ω": "together with",
    "Ψ": "connected to",
    "Θ": "containing",
    "Δ": "note",
    "Ξ": "in a network of",
    "∇": "not",
}
WATCHERS = ("time", "mood", "location")

Kind = Literal["word", "symbol", "unknown", "operator", "separator", "open", "close"]

_GRAMMAR: dict[str, Kind] = {"{": "open", "}": "close", "/": "separator", "|": "separator", ";": "separator"}
_GRAMMAR.update(dict.fromkeys(OPERATORS, "operator"))
_SELECTORS = regex("[\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_JOINER = "\u200d"
_SKIN_TONES_AND_TAGS = regex("[\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")
_FLAG = regex("[\U0001f1e6-\U0001f1ff]{2}")


@dataclass(frozen=True)
class Lexicon:
    """What symbols mean. `watchers` maps `time`, `mood` or `location` to symbols of its own."""

    symbols: Mapping[str, str] = field(default_factory=dict)
    watchers: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Mapping[str, object]) -> Self:
        """The lexicon in a parsed `lexicon.yaml`, without whatever has the wrong type."""
        watchers = data.get("watchers")
        kinds = watchers if isinstance(watchers, Mapping) else {}
        tables = {kind: _table(kinds[kind]) for kind in WATCHERS if kind in kinds}
        return cls(_table(data.get("symbols")), tables)

    @cached_property
    def meanings(self) -> Mapping[str, str]:
        """Every symbol's meaning, the watchers' too."""
        tables = (*self.watchers.values(), self.symbols)
        return {symbol: meaning for table in tables for symbol, meaning in table.items()}

    @cached_property
    def watches(self) -> Mapping[str, str]:
        """For each symbol that means only a time, mood or location, which of those."""
        pairs = ((symbol, kind) for kind, table in self.watchers.items() for symbol in table)
        return {symbol: kind for symbol, kind in pairs if symbol not in self.symbols}

    @cached_property
    def lengths(self) -> Mapping[str, Sequence[int]]:
        """The lengths of the symbols that start with each character, longest first."""
        found: dict[str, set[int]] = {}
        for symbol in self.meanings:
            found.setdefault(symbol[0], set()).add(len(symbol))
        return {first: sorted(sizes, reverse=True) for first, sizes in found.items()}


class Token(NamedTuple):
    """One piece of a dense string: its `text` in plain form, how it reads, and what it `watches`."""

    kind: Kind
    text: str
    reading: str
    span: Span
    watches: str | None = None


def tokenize(dense: str, lexicon: Lexicon) -> Iterator[Token]:
    """The string's tokens, with spans in the string as it was given."""
    text, offsets = _plain_with_offsets(dense)
    start = 0
    while start < len(text):
        if text[start].isspace():
            start += 1
            continue
        kind, end = _token_at(text, start, lexicon)
        piece = text[start:end]
        span = offsets[start], offsets[end]
        yield Token(kind, piece, _reading(kind, piece, lexicon), span, lexicon.watches.get(piece))
        start = end


def _table(data: object) -> dict[str, str]:
    pairs = data.items() if isinstance(data, Mapping) else ()
    table = {
        _plain(symbol).strip(): " ".join(meaning.split())
        for symbol, meaning in pairs
        if isinstance(symbol, str) and isinstance(meaning, str)
    }
    return {symbol: meaning for symbol, meaning in table.items() if symbol and meaning}


def _plain(text: str) -> str:
    return composed(_SELECTORS.sub("", text))


def _plain_with_offsets(dense: str) -> tuple[str, Sequence[int]]:
    """The plain form, and for each offset in it the offset in `dense`."""
    if _plain(dense) == dense:
        return dense, range(len(dense) + 1)
    # Only marks, and the vowels and finals of a Korean syllable, combine with what is before them.
    starts = [
        index
        for index, char in enumerate(dense)
        if index == 0 or not (_is_mark(char) or "\u1160" <= char <= "\u11ff")
    ]
    pieces = [_plain(dense[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=True)]
    offsets = [
        start + step for start, piece in zip(starts, pieces, strict=True) for step in range(len(piece))
    ]
    return "".join(pieces), [*(min(offset, len(dense)) for offset in offsets), len(dense)]


def _is_mark(char: str) -> bool:
    return category(char)[0] == "M"


def _is_word_character(char: str) -> bool:
    # Unicode counts the emoji ℹ as a letter, as it does the Greek operators.
    letter = char.isalpha() and char not in OPERATORS and char != "ℹ"
    return letter or char.isdecimal() or char in "_-'’.,"


def _token_at(text: str, start: int, lexicon: Lexicon) -> tuple[Kind, int]:
    symbol_end = _symbol_end(text, start, lexicon)
    if text[start] in _GRAMMAR and symbol_end <= start + 1:
        return _GRAMMAR[text[start]], start + 1
    word_end = _word_end(text, start, lexicon)
    if symbol_end > start and symbol_end >= word_end:
        return "symbol", symbol_end
    return ("word", word_end) if word_end > start else ("unknown", _picture_end(text, start))


def _symbol_end(text: str, start: int, lexicon: Lexicon) -> int:
    """The end of the longest symbol here that is not just part of a larger emoji, or else `start`."""
    for length in lexicon.lengths.get(text[start], ()):
        end = start + length
        known = end <= len(text) and text[start:end] in lexicon.meanings
        if known and (end == len(text) or not _modifies(text[end]) or text[end] in lexicon.meanings):
            return end
    return start


def _word_end(text: str, start: int, lexicon: Lexicon) -> int:
    end = start
    while end < len(text):
        char = text[end]
        if not _is_word_character(char):
            if end == start or not (_is_mark(char) or char in "\u200c\u200d"):
                break
        elif end > start and not char.isalpha():
            # A symbol such as "->" starts with a word's character, but is no part of the word.
            symbol = text[end : _symbol_end(text, end, lexicon)]
            if not all(map(_is_word_character, symbol)):
                break
        end += 1
    return end


def _modifies(char: str) -> bool:
    return char == _JOINER or _is_mark(char) or _SKIN_TONES_AND_TAGS.match(char) is not None


def _picture_end(text: str, start: int) -> int:
    """The end of what a reader sees as one sign: a flag, or an emoji with its tone and joined parts."""
    end = start + (2 if _FLAG.match(text, start) else 1)
    while end < len(text):
        joined = text[end - 1] == _JOINER and category(text[end]) == "So"
        if not (joined or _modifies(text[end])):
            break
        end += 1
    return end


def _reading(kind: Kind, text: str, lexicon: Lexicon) -> str:
    if kind == "operator":
        return OPERATORS[text]
    if kind == "symbol":
        return lexicon.meanings[text]
    bare = text.rstrip(".,")
    return lexicon.meanings.get(bare, bare) + text[len(bare) :] if kind == "word" else text
