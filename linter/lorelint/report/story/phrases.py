"""The pieces that a story's lines are made of. Each has a bounded length, and so has the story."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from lorelint.changes.growth import common_start
from lorelint.regex import regex
from lorelint.wording import first_few, spelled

_T = TypeVar("_T")
_CONTEXT = 3
"""How many unchanged words stand on each side of a changed one."""
_VISIBLE_SPACES = str.maketrans(" \t\n\r\u00a0", "·⇥¶¶°")
_SENTENCE_END = regex(r"(?<=[.!?]) ")


class Line(NamedTuple):
    """Plain text: each format escapes all of it. An inner line belongs to the one above."""

    label: str
    text: str
    is_inner: bool = False


class Room:
    """Decides how much of a list is told, and remembers whether anything was left out."""

    def __init__(self, everything: bool) -> None:
        self.everything, self.has_cut = everything, False

    def split(self, items: Sequence[_T], most: int) -> tuple[Sequence[_T], Sequence[_T]]:
        most = len(items) if self.everything else most
        self.has_cut |= len(items) > most
        return items[:most], items[most:]

    def some(self, items: Sequence[str], most: int, are_clauses: bool = False) -> str:
        """`a, b and 7 more`."""
        shown, rest = self.split(items, most)
        if are_clauses:
            return "; ".join([*shown, f"{len(rest):,} more"] if rest else shown)
        return first_few(items, len(shown))


def brief(value: object, longest: int = 60) -> str:
    """A value on one line, cut at a sentence's end or else a word's."""
    text = "none" if value is None else " ".join(spelled(value).split())
    if len(text) <= longest:
        return text
    if (end := max(text.rfind(mark, 0, longest) for mark in (". ", "! ", "? "))) > longest // 2:
        return f"{text[: end + 1]} …"
    end = text.rfind(" ", 0, longest)
    return text[: end if end > longest // 2 else longest].rstrip(",;:") + "…"


def said(value: object, longest: int = 90) -> str:
    return f"“{brief(value, longest)}”" if isinstance(value, str) else brief(value, longest)


def stem(path: str) -> str:
    return brief(path.rpartition("/")[2].removesuffix(".md"), 80)


def contrast(before: object, after: object) -> str:
    """Two values, with long texts and lists cut down to where they differ."""
    if isinstance(before, list) and isinstance(after, list):
        old, new = (dict.fromkeys(map(spelled, each)) for each in (before, after))
        moves = {"lost": [x for x in old if x not in new], "gained": [x for x in new if x not in old]}
        told = (f"{verb} {said(', '.join(items))}" for verb, items in moves.items() if items)
        return " and ".join(told) or "reordered"
    if isinstance(before, str) and isinstance(after, str):
        old_words = before.split()
        new_words = after.split()
        if before != after and old_words == new_words:
            return _spacing(before, after)
        if max(len(before), len(after)) <= 40 and len(old_words) == len(new_words) == 1:
            return f"{brief(before)} → {brief(after)}"
        if max(len(before), len(after)) > 40:
            return _difference(old_words, new_words)
    return f"{said(before)} → {said(after)}"


def _spacing(before: str, after: str) -> str:
    """Show two texts that differ only in spacing, from shortly before the first difference."""
    start = max(common_start(before, after) - 20, 0)
    lead = "…" if start else ""
    was = said(lead + before[start:].translate(_VISIBLE_SPACES), 50)
    now = said(lead + after[start:].translate(_VISIBLE_SPACES), 50)
    return f"{was} → {now} (only spacing)"


def _difference(old: list[str], new: list[str]) -> str:
    start = common_start(old, new)
    end = common_start(old[start:][::-1], new[start:][::-1])
    gone, come = (" ".join(words[start : len(words) - end]) for words in (old, new))
    if not (old and new) or (bool(gone) != bool(come) and len((gone or come).split()) > _CONTEXT):
        return f"lost {said(gone)}" if gone else f"gained {said(come)}"
    start, end = max(start - _CONTEXT, 0), max(end - _CONTEXT, 0)
    before, after = (
        "…" * bool(start) + " ".join(words[start : len(words) - end]) + "…" * bool(end)
        for words in (old, new)
    )
    return f"{said(before)} → {said(after)}"


def news(before: object, after: str) -> str:
    """The new sentences of a text, or else all of it."""
    old, new = (_SENTENCE_END.split(" ".join(str(each).split())) for each in (before, after))
    return " ".join(sentence for sentence in new if sentence not in old) or after


def titled(name: str | None, text: object, longest: int) -> str:
    """A record's id, and its own words unless they only repeat that."""
    adds_more = text and str(text).casefold() != (name or "").casefold().replace("-", " ") and text != name
    return f"{brief(name or '')} {said(text, longest) if adds_more else ''}".strip()
