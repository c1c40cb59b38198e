"""The pieces that a story's lines are made of. Each has a bounded length, and so has the story."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from lorelint.changes.story import TEXT, FieldEdit
from lorelint.documents.text import common_ends, common_start
from lorelint.wording import first_few, spelled

_T = TypeVar("_T")
_CONTEXT_WORDS = 3
"""How many unchanged words stand on each side of a changed one."""
_SHORT_TEXT = 40
"""Up to this length, two texts are shown whole."""
_VISIBLE_SPACES = str.maketrans(" \t\n\r\u00a0", "·⇥¶¶°")


class Line(NamedTuple):
    """Plain text: each format escapes all of it. An inner line belongs to the one above."""

    label: str
    text: str
    is_inner: bool = False


class Limits:
    """Decides how much of a list is shown, and remembers whether anything was left out."""

    def __init__(self, everything: bool) -> None:
        self.everything = everything
        self.has_cut = False

    def split(self, items: Sequence[_T], most: int) -> tuple[Sequence[_T], Sequence[_T]]:
        """Return the items to show, and the rest."""
        if self.everything or len(items) <= most:
            return items, []
        self.has_cut = True
        return items[:most], items[most:]

    def listed(self, items: Sequence[str], most: int) -> str:
        """Return some items as in `a, b and 7 more`."""
        shown, _ = self.split(items, most)
        return first_few(items, len(shown))

    def clauses(self, items: Sequence[str], most: int) -> str:
        """Return some items as in `a; b; 7 more`."""
        shown, rest = self.split(items, most)
        if rest:
            shown = [*shown, f"{len(rest):,} more"]
        return "; ".join(shown)


def brief(value: object, longest: int = 60) -> str:
    """Return a value on one line, cut at the end of a sentence, or else of a word."""
    if value is None:
        return "none"
    text = " ".join(spelled(value).split())
    if len(text) <= longest:
        return text
    sentence_end = max(text.rfind(mark, 0, longest) for mark in (". ", "! ", "? "))
    # A cut that would leave half of the room unused is passed over, here and for a word below.
    if sentence_end > longest // 2:
        return f"{text[: sentence_end + 1]} …"
    end = text.rfind(" ", 0, longest)
    if end <= longest // 2:
        end = longest
    return text[:end].rstrip(",;:") + "…"


def brief_path(path: str) -> str:
    return brief(path, 120)


def quote(value: object, longest: int = 90) -> str:
    """Return a value in brief, between quotation marks if it is a text."""
    if isinstance(value, str):
        return f"“{brief(value, longest)}”"
    return brief(value, longest)


def titled(name: str | None, text: object, longest: int) -> str:
    """Return a record's id, followed by its own words unless they only repeat the id."""
    name = name or ""
    repeats_name = text == name or str(text).casefold() == name.casefold().replace("-", " ")
    if not text or repeats_name:
        return brief(name)
    return f"{brief(name)} {quote(text, longest)}".strip()


def edit_phrase(edit: FieldEdit) -> str:
    """Return a field's name, and how its value changed."""
    if edit.field == TEXT:
        return f"text {contrast(edit.before or '', edit.after or '')}"
    return f"{brief(edit.field)} {contrast(edit.before, edit.after)}"


def contrast(old: object, new: object) -> str:
    """Return two values as in `a → b`, with long texts and lists cut down to where they differ."""
    if isinstance(old, list) and isinstance(new, list):
        return _list_contrast(old, new)
    if isinstance(old, str) and isinstance(new, str):
        old_words = old.split()
        new_words = new.split()
        if old != new and old_words == new_words:
            return _spacing_contrast(old, new)
        if max(len(old), len(new)) > _SHORT_TEXT:
            return _word_contrast(old_words, new_words)
        if len(old_words) == len(new_words) == 1:
            return f"{brief(old)} → {brief(new)}"
    return f"{quote(old)} → {quote(new)}"


def _list_contrast(old: list[object], new: list[object]) -> str:
    """Return the items that a list lost and gained."""
    old_items = dict.fromkeys(spelled(item) for item in old)
    new_items = dict.fromkeys(spelled(item) for item in new)
    lost = [item for item in old_items if item not in new_items]
    gained = [item for item in new_items if item not in old_items]
    parts = []
    if lost:
        parts.append(f"lost {quote(', '.join(lost))}")
    if gained:
        parts.append(f"gained {quote(', '.join(gained))}")
    return " and ".join(parts) or "reordered"


def _spacing_contrast(old: str, new: str) -> str:
    """Return two texts that differ only in spacing, from shortly before the first difference."""
    start = max(common_start(old, new) - 20, 0)
    lead = "…" if start else ""
    old_excerpt = quote(lead + old[start:].translate(_VISIBLE_SPACES), 50)
    new_excerpt = quote(lead + new[start:].translate(_VISIBLE_SPACES), 50)
    return f"{old_excerpt} → {new_excerpt} (only spacing)"


def _word_contrast(old: list[str], new: list[str]) -> str:
    """Return the stretch in which two texts' words differ."""
    same_at_start, same_at_end = common_ends(old, new)
    lost = old[same_at_start : len(old) - same_at_end]
    gained = new[same_at_start : len(new) - same_at_end]
    # A long run that only went or only came is clear without the words around it.
    if not gained and lost and (not new or len(lost) > _CONTEXT_WORDS):
        return f"lost {quote(' '.join(lost))}"
    if not lost and (not old or len(gained) > _CONTEXT_WORDS):
        return f"gained {quote(' '.join(gained))}"
    cut_at_start = max(same_at_start - _CONTEXT_WORDS, 0)
    cut_at_end = max(same_at_end - _CONTEXT_WORDS, 0)
    return f"{_excerpt(old, cut_at_start, cut_at_end)} → {_excerpt(new, cut_at_start, cut_at_end)}"


def _excerpt(words: list[str], cut_at_start: int, cut_at_end: int) -> str:
    """Quote some words, with `…` in the place of those that are cut."""
    text = " ".join(words[cut_at_start : len(words) - cut_at_end])
    if cut_at_start:
        text = "…" + text
    if cut_at_end:
        text += "…"
    return quote(text)
