"""An anchor's lexicon, and the splitting of a dense string into words, symbols and operators."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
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
"""The circumstances that an anchor can watch for. A match ranks it higher in a recall."""

TokenKind = Literal["word", "symbol", "unknown", "operator", "separator", "open", "close"]

_SYNTAX: dict[str, TokenKind] = {
    "{": "open",
    "}": "close",
    "/": "separator",
    "|": "separator",
    ";": "separator",
    **dict.fromkeys(OPERATORS, "operator"),
}
_JOINER = "\u200d"
_NON_JOINER = "\u200c"
_VARIATION_SELECTORS = regex("[\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_SKIN_TONES_AND_TAGS = regex("[\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")
_FLAG = regex("[\U0001f1e6-\U0001f1ff]{2}")


@dataclass(frozen=True)
class Lexicon:
    """What symbols mean. `watchers` maps `time`, `mood` or `location` to symbols of its own."""

    symbols: Mapping[str, str] = field(default_factory=dict)
    watchers: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Mapping[str, object]) -> Self:
        """Build the lexicon from a parsed `lexicon.yaml`, leaving out values of the wrong type."""
        watchers = {}
        declared = data.get("watchers")
        if isinstance(declared, Mapping):
            for watcher in WATCHERS:
                if watcher in declared:
                    watchers[watcher] = _symbol_table(declared[watcher])
        return cls(_symbol_table(data.get("symbols")), watchers)

    @cached_property
    def meanings(self) -> Mapping[str, str]:
        """Map every symbol to its meaning. An entry in `symbols` wins over one in `watchers`."""
        meanings: dict[str, str] = {}
        for table in self.watchers.values():
            meanings.update(table)
        meanings.update(self.symbols)
        return meanings

    @cached_property
    def watcher_by_symbol(self) -> Mapping[str, str]:
        """Map each symbol that means only a time, mood or location to which of those it is."""
        watcher_by_symbol = {}
        for watcher, table in self.watchers.items():
            for symbol in table:
                if symbol not in self.symbols:
                    watcher_by_symbol[symbol] = watcher
        return watcher_by_symbol

    @cached_property
    def symbol_lengths(self) -> Mapping[str, Sequence[int]]:
        """Map each character to the lengths of the symbols that start with it, longest first."""
        lengths: dict[str, set[int]] = {}
        for symbol in self.meanings:
            lengths.setdefault(symbol[0], set()).add(len(symbol))
        return {first: sorted(sizes, reverse=True) for first, sizes in lengths.items()}


def _symbol_table(data: object) -> dict[str, str]:
    """Return the entries of a mapping whose symbol and meaning are both text and not blank."""
    if not isinstance(data, Mapping):
        return {}
    table = {}
    for symbol, meaning in data.items():
        if isinstance(symbol, str) and isinstance(meaning, str):
            table[_normalize(symbol).strip()] = " ".join(meaning.split())
    return {symbol: meaning for symbol, meaning in table.items() if symbol and meaning}


class DenseToken(NamedTuple):
    """One piece of a dense string.

    `text` is normalized, and `reading` is its meaning in words. `watcher` is set for a symbol that
    means only a time, mood or location.
    """

    kind: TokenKind
    text: str
    reading: str
    span: Span
    watcher: str | None = None


def tokenize(dense: str, lexicon: Lexicon) -> Iterator[DenseToken]:
    """Yield a dense string's tokens. Their spans refer to the string as it was given."""
    text, offsets = _normalize_with_offsets(dense)
    start = 0
    while start < len(text):
        if text[start].isspace():
            start += 1
            continue
        kind, end = _token_at(text, start, lexicon)
        piece = text[start:end]
        span = (offsets[start], offsets[end])
        yield DenseToken(
            kind, piece, _reading(kind, piece, lexicon), span, lexicon.watcher_by_symbol.get(piece)
        )
        start = end


def _normalize(text: str) -> str:
    """Compose accents and drop variation selectors, so that each symbol has one spelling."""
    return composed(_VARIATION_SELECTORS.sub("", text))


def _normalize_with_offsets(dense: str) -> tuple[str, Sequence[int]]:
    """Return the normalized string, and for each offset in it the matching offset in `dense`."""
    if _normalize(dense) == dense:
        return dense, range(len(dense) + 1)
    # Each character is normalized together with those that join it, so that its offset stays known.
    starts = [index for index, char in enumerate(dense) if index == 0 or not _combines_backwards(char)]
    pieces = []
    offsets = []
    for start, end in pairwise([*starts, len(dense)]):
        piece = _normalize(dense[start:end])
        pieces.append(piece)
        for step in range(len(piece)):
            # Normalizing makes a few characters longer.
            offsets.append(min(start + step, len(dense)))
    offsets.append(len(dense))
    return "".join(pieces), offsets


def _is_mark(char: str) -> bool:
    """Return whether a character is a combining mark, such as an accent."""
    return category(char).startswith("M")


def _combines_backwards(char: str) -> bool:
    """Return whether a character joins the one before it: a mark, or a Korean vowel or final."""
    return _is_mark(char) or "\u1160" <= char <= "\u11ff"


def _is_word_character(char: str) -> bool:
    # Unicode counts the emoji ℹ as a letter, as it does the Greek operators.
    is_letter = char.isalpha() and char not in OPERATORS and char != "ℹ"
    return is_letter or char.isdecimal() or char in "_-'’.,"


def _is_modifier(char: str) -> bool:
    """Return whether a character changes the emoji before it, as a skin tone does."""
    return char == _JOINER or _is_mark(char) or _SKIN_TONES_AND_TAGS.match(char) is not None


def _token_at(text: str, start: int, lexicon: Lexicon) -> tuple[TokenKind, int]:
    """Return the kind and the end of the token at `start`. The longest reading wins."""
    symbol_end = _symbol_end(text, start, lexicon)
    # A brace, separator or operator gives way only to a longer symbol that starts with it.
    if text[start] in _SYNTAX and symbol_end <= start + 1:
        return _SYNTAX[text[start]], start + 1
    word_end = _word_end(text, start, lexicon)
    if symbol_end > start and symbol_end >= word_end:
        return "symbol", symbol_end
    if word_end > start:
        return "word", word_end
    return "unknown", _emoji_end(text, start)


def _symbol_end(text: str, start: int, lexicon: Lexicon) -> int:
    """Return the end of the longest known symbol at `start`, or `start` if there is none."""
    for length in lexicon.symbol_lengths.get(text[start], ()):
        end = start + length
        if end > len(text) or text[start:end] not in lexicon.meanings:
            continue
        # A known emoji with a skin tone or a joiner after it is the start of another emoji.
        is_part_of_emoji = end < len(text) and _is_modifier(text[end]) and text[end] not in lexicon.meanings
        if not is_part_of_emoji:
            return end
    return start


def _word_end(text: str, start: int, lexicon: Lexicon) -> int:
    """Return the end of the word at `start`, or `start` if there is none."""
    if not _is_word_character(text[start]):
        return start
    end = start + 1
    while end < len(text) and _continues_word(text, end, lexicon):
        end += 1
    return end


def _continues_word(text: str, index: int, lexicon: Lexicon) -> bool:
    """Return whether the character at `index` belongs to the word before it."""
    char = text[index]
    if not _is_word_character(char):
        return _is_mark(char) or char in (_JOINER, _NON_JOINER)
    if char.isalpha():
        return True
    # A symbol such as "->" starts with a word's character, but is no part of the word.
    symbol = text[index : _symbol_end(text, index, lexicon)]
    return all(_is_word_character(part) for part in symbol)


def _emoji_end(text: str, start: int) -> int:
    """Return the end of what a reader sees as one sign: a flag, or an emoji with its joined parts."""
    end = start + 1
    # A flag is written as two characters.
    if _FLAG.match(text, start):
        end += 1
    while end < len(text):
        # "So" is Unicode's category of other symbols, which has the emoji.
        is_joined = text[end - 1] == _JOINER and category(text[end]) == "So"
        if not is_joined and not _is_modifier(text[end]):
            break
        end += 1
    return end


def _reading(kind: TokenKind, text: str, lexicon: Lexicon) -> str:
    """Return what a token means, in words."""
    if kind == "operator":
        return OPERATORS[text]
    if kind == "symbol":
        return lexicon.meanings[text]
    if kind == "word":
        word = text.rstrip(".,")
        punctuation = text[len(word) :]
        return lexicon.meanings.get(word, word) + punctuation
    return text
