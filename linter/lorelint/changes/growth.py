"""Finds what a text or a list that may only grow has lost."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from lorelint.changes.tokens import UNSPACED_SCRIPTS, Token, tokens
from lorelint.documents.text import common_ends, composed
from lorelint.model import Span
from lorelint.regex import regex

_WORD = regex(
    rf"""
    ^[ \t>]*+ \d{{1,3}} [.)] (?=\s)    # A list's number is skipped, since it moves when an item is added.
    | (
        (?: (?<![\w-]) - (?=\d) )? [^\W_{UNSPACED_SCRIPTS}]++       # a word, or a number with its minus
        | [$%¢£¥§°±] | (?<=\w[ ]) [<>] (?=\s)                        # a symbol
        | [^\x00-\xbf\s\u2000-\u206f\u3000-\u303f\ufe0f-\uff20]      # an emoji, or a Chinese character
    )
    """,
    re.MULTILINE | re.VERBOSE,
)
# One dash, amid nothing but spaces, brackets and Markdown's inline marks.
_LONE_DASH = regex(r"[\s*_`\\)\]]*+([-–—])[\s*_`(\[]*+")
_OPERATORS = frozenset("+*/×÷±^")
# Aligning two stretches takes time in proportion to the product of their lengths.
_MOST_PAIRS = 400_000_000

Splitter = Callable[[str], list[Token]]


class LostStretch(NamedTuple):
    """A stretch of the old sequence that is lost, and the stretch of the new one in its place."""

    lost: slice
    replacement: slice


class Passage(NamedTuple):
    """Text that is lost. Lines count from 0, and `new_line` is where it would stand in the new text."""

    text: str
    old_line: int
    tokens_before: int
    replacement: str
    new_line: int


def word_tokens(text: str) -> list[Token]:
    """Split data into words alone, since a repair of its syntax may change any punctuation."""
    return [Token(match[1], *match.span()) for match in _WORD.finditer(text) if match[1]]


def words(text: str) -> list[str]:
    """Return a text's words, numbers and symbols."""
    return [word for word in _WORD.findall(composed(text)) if word]


def survives(old: Iterable[Hashable], new: Iterable[Hashable]) -> bool:
    """Return whether all of `old` is in `new`, in its order."""
    # Each search uses up the iterator as far as the item, so the next one starts behind it.
    remaining = iter(new)
    return all(item in remaining for item in old)


def gaps(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[LostStretch]:
    """Return the stretches of `old` that `new` lacks. Losses that lie very far apart come as one."""
    if survives(old, new):
        return []
    start, same_at_end = common_ends(old, new)
    old_middle = old[start : len(old) - same_at_end]
    new_middle = new[start : len(new) - same_at_end]
    all_gaps = []
    old_index = start
    new_index = start
    for old_offset, new_offset, length in _matching_blocks(old_middle, new_middle):
        old_block = start + old_offset
        new_block = start + new_offset
        if old_block > old_index:
            all_gaps.append(LostStretch(slice(old_index, old_block), slice(new_index, new_block)))
        old_index = old_block + length
        new_index = new_block + length
    return all_gaps


def _matching_blocks(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int, int]]:
    """Return the old start, new start and length of each common stretch. An empty one ends the list."""
    from rapidfuzz.distance import Indel

    # Too slow to align, so report nothing in common, which makes it all one loss.
    if len(old) * len(new) > _MOST_PAIRS:
        return [(len(old), len(new), 0)]
    # The library compares items by their hashes, which can collide, so each is given a number.
    numbers: dict[Hashable, int] = {}
    old_numbers = [numbers.setdefault(item, len(numbers)) for item in old]
    new_numbers = [numbers.setdefault(item, len(numbers)) for item in new]
    blocks = Indel.editops(old_numbers, new_numbers).as_matching_blocks()
    return [(block.a, block.b, block.size) for block in blocks]


def only_grew(old: str, new: str) -> bool:
    """Return whether every token of the old Markdown is in the new, in its order."""
    if _only_gained_lines(old, new):
        return True
    old_tokens, new_tokens = _comparable_tokens(composed(old), composed(new), tokens)
    return survives(_keys(old_tokens), _keys(new_tokens))


def _only_gained_lines(old: str, new: str) -> bool:
    """Return whether lines were only appended, which is quick to tell without parsing.

    Lines with `%%`, `~` or `-->` do not count: they could close a comment or a strikethrough around old text.
    """
    if not (old.endswith("\n") and new.startswith(old)):
        return False
    appended = new[len(old) :]
    return not any(mark in appended for mark in ("%%", "~", "-->"))


def _keys(text_tokens: list[Token]) -> list[str]:
    return [token.key for token in text_tokens]


def _comparable_tokens(old: str, new: str, split: Splitter) -> tuple[list[Token], list[Token]]:
    """Split two texts into tokens that can be compared.

    A dash is usually punctuation, and so no token. But if `a - b` may have become `a + b`, it counts as a
    minus, so that the edit is seen.
    """
    old_tokens = split(old)
    new_tokens = split(new)
    operands = _operand_pairs(new_tokens) - _operand_pairs(old_tokens)
    if not operands:
        return old_tokens, new_tokens
    return _with_minus_signs(old, old_tokens, operands), _with_minus_signs(new, new_tokens, operands)


def _operand_pairs(text_tokens: list[Token]) -> Counter[tuple[str, str]]:
    """Count the pairs of keys that stand on both sides of an arithmetic operator."""
    pairs: Counter[tuple[str, str]] = Counter()
    for index in range(1, len(text_tokens) - 1):
        if text_tokens[index].key in _OPERATORS:
            pairs[text_tokens[index - 1].key, text_tokens[index + 1].key] += 1
    return pairs


def _with_minus_signs(text: str, text_tokens: list[Token], operands: Counter[tuple[str, str]]) -> list[Token]:
    """Return the tokens, with each dash between two of the `operands` made a part of the second."""
    signed = list(text_tokens)
    for index in range(1, len(text_tokens)):
        left = text_tokens[index - 1]
        right = text_tokens[index]
        if (left.key, right.key) in operands:
            dash = _LONE_DASH.fullmatch(text, left.end, right.start)
            if dash:
                signed[index] = Token("- " + right.key, dash.start(1), right.end)
    return signed


def _span(text_tokens: list[Token]) -> Span:
    """Return the stretch of text that some tokens cover."""
    # The last token need not end last: code comes whole, and then word by word.
    return text_tokens[0].start, max(token.end for token in text_tokens)


def _separate_gaps(old: list[Token], new: list[Token]) -> list[LostStretch]:
    """Return the lost stretches, joining those in one piece of code or one link's target into one."""
    separate: list[LostStretch] = []
    covered_until = 0
    for gap in gaps(_keys(old), _keys(new)):
        start, end = _span(old[gap.lost])
        if start < covered_until:
            earlier = separate[-1]
            lost = slice(earlier.lost.start, gap.lost.stop)
            replacement = slice(earlier.replacement.start, gap.replacement.stop)
            separate[-1] = LostStretch(lost, replacement)
        else:
            separate.append(gap)
        covered_until = max(covered_until, end)
    return separate


def lost_passages(old: str, new: str, split: Splitter = tokens) -> Iterator[Passage]:
    """Yield each passage of the old text that the new one lacks."""
    old = composed(old)
    new = composed(new)
    old_tokens, new_tokens = _comparable_tokens(old, new, split)
    old_breaks = [match.start() for match in re.finditer("\n", old)]
    new_breaks = [match.start() for match in re.finditer("\n", new)]
    for gap in _separate_gaps(old_tokens, new_tokens):
        start, end = _span(old_tokens[gap.lost])
        replacement = ""
        if new_tokens[gap.replacement]:
            new_start, new_end = _span(new_tokens[gap.replacement])
            replacement = " ".join(new[new_start:new_end].split())
        new_offset = _offset_in_new(gap, old, old_tokens, new_tokens)
        yield Passage(
            text=old[start:end],
            old_line=bisect_left(old_breaks, start),
            tokens_before=gap.lost.start,
            replacement=replacement,
            new_line=bisect_left(new_breaks, new_offset),
        )


def _offset_in_new(gap: LostStretch, old: str, old_tokens: list[Token], new_tokens: list[Token]) -> int:
    """Return the offset of the new text's token that is nearest to a gap."""
    if not new_tokens:
        return 0
    index = gap.replacement.start
    if gap.lost.start > 0 and index > 0:
        previous = old_tokens[gap.lost.start - 1]
        first_lost = old_tokens[gap.lost.start]
        # Within a line, the gap is beside the token before it.
        if "\n" not in old[previous.start : first_lost.start]:
            index -= 1
    return new_tokens[min(index, len(new_tokens) - 1)].start
