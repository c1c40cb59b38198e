"""Copies items of lists and mappings from an old text into a new one, as they were written if that can be."""

import copy
import json
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from typing import Any, NamedTuple

from lorelint.documents.syntax import Syntax
from lorelint.documents.text import Malformed, line_span, spliced
from lorelint.documents.values import ABSENT, Nodes, value_at
from lorelint.model import KeyPath, Refused, Span


class Insertion(NamedTuple):
    """The old text's item at `keys` goes into the new text's `holder`, `before` the one at an index."""

    keys: KeyPath
    holder: KeyPath
    before: int


class _Text:
    def __init__(self, syntax: Syntax, text: str) -> None:
        self.text, self.data = text, syntax.load(text, True)
        self.nodes: Nodes = syntax.nodes(text)
        self._items: dict[KeyPath, list[KeyPath]] = {}
        self._ends: dict[KeyPath, int] = {}
        # A table of TOML ends with the last table inside it.
        for keys, node in self.nodes.items():
            for length in range(1, len(keys) + 1):
                self._ends[keys[:length]] = max(self._ends.get(keys[:length], 0), node.value[1])

    def span(self, keys: KeyPath) -> Span:
        node = self.nodes[keys]
        return min((node.key or node.value)[0], node.value[0]), self._ends[keys]

    def _before_blanks(self, at: int) -> int:
        while at and self.text[at - 1].isspace():
            at -= 1
        return at

    def lines(self, keys: KeyPath) -> Span:
        start, end = self.span(keys)
        if isinstance(keys[-1], int) and self.text.endswith("-", 0, dash := self._before_blanks(start)):
            start = dash - 1
        return line_span(self.text, start)[0], line_span(self.text, max(start, self._before_blanks(end)))[1]

    def lead(self, keys: KeyPath) -> list[str]:
        """Return the blank lines and comments that stand right above an item."""
        lead: list[str] = []
        start = self.lines(keys)[0]
        while start:
            start, end = line_span(self.text, start - 1)
            line = self.text[start:end]
            if line.strip()[:1] not in ("", "#") or self._is_in_a_text(start):
                break
            lead.insert(0, line)
        return lead

    @cached_property
    def _texts(self) -> list[Span]:
        return sorted(
            node.value for keys, node in self.nodes.items() if isinstance(value_at(self.data, keys), str)
        )

    def _is_in_a_text(self, at: int) -> bool:
        index = bisect_left(self._texts, (at, 0))
        return bool(index) and at < self._before_blanks(self._texts[index - 1][1])

    @cached_property
    def line_counts(self) -> Counter[str]:
        return Counter(line.strip() for line in self.text.split("\n"))

    def is_bracketed(self, keys: KeyPath) -> bool:
        node = self.nodes.get(keys)
        return node is not None and not node.block and self.text.startswith(("[", "{"), node.value[0])

    def indent(self, at: int) -> str:
        line = self.text[slice(*line_span(self.text, at))]
        return line[: len(line) - len(line.lstrip())]

    def items(self, holder: KeyPath) -> list[KeyPath]:
        if holder not in self._items:
            held = value_at(self.data, holder)
            names = range(len(held)) if isinstance(held, list) else held if isinstance(held, dict) else ()
            self._items[holder] = [(*holder, name) for name in names]
        return self._items[holder]


def _spelled(old: _Text, keys: KeyPath) -> str:
    value = json.dumps(value_at(old.data, keys), ensure_ascii=False, default=str)
    return value if isinstance(keys[-1], int) else f"{json.dumps(keys[-1], ensure_ascii=False)}: {value}"


def _space_after_commas(old: _Text, holder: KeyPath) -> str:
    items = old.items(holder)
    is_packed = len(items) > 1 and old.text.endswith(",", 0, old.span(items[1])[0])
    return "" if is_packed else " "


def _in_brackets(
    old: _Text, new: _Text, holder: KeyPath, at: int, lost: list[KeyPath], plain: bool
) -> tuple[Span, str]:
    items = new.items(holder)
    texts = [_spelled(old, keys) if plain else old.text[slice(*old.span(keys))] for keys in lost]
    like, start = (new, new.span(items[min(at, len(items) - 1)])[0]) if items else (old, old.span(lost[0])[0])
    has_own_line = not like.text[line_span(like.text, start)[0] : start].strip()
    gap = f"\n{like.indent(start)}" if has_own_line else _space_after_commas(old, lost[0][:-1])
    if not items:
        start = new.nodes[holder].value[0] + 1
        after = f"\n{new.indent(start)}" if has_own_line else ""
        return (start, start), gap.lstrip(" ") + f",{gap}".join(texts) + after
    if at < len(items):
        return (start, start), "".join(f"{text},{gap}" for text in texts)
    end = new.span(items[-1])[1]
    return (end, end), "".join(f",{gap}{text}" for text in texts)


def _lost_lead(old: _Text, new: _Text, keys: KeyPath) -> list[str]:
    """Return the blank lines and comments above an item, but for those that stayed when it went."""
    lead = old.lead(keys)
    for index in reversed(range(len(lead))):
        comment = lead[index].strip()
        if comment and new.line_counts[comment] >= old.line_counts[comment]:
            return lead[index + 1 :]
    return lead


def _leading_blanks(lines: list[str]) -> int:
    return len(list(takewhile(lambda line: not line.strip(), lines)))


def _item_lines(old: _Text, new: _Text, holder: KeyPath, keys: KeyPath, plain: bool) -> list[str]:
    """Return an old item's lines, indented as the new text's items are."""
    start, end = old.lines(keys)
    old_indent = old.indent(start)
    items = new.items(holder)
    indent = new.indent(new.lines(items[0])[0]) if items else old_indent
    if plain:
        lines = ["- " * isinstance(keys[-1], int) + _spelled(old, keys)]
    else:
        lines = _lost_lead(old, new, keys) + old.text[start:end].split("\n")
    if indent == old_indent and not plain:
        return lines
    return [line and indent + line.removeprefix(old_indent) for line in lines]


def _above_first_item(
    old: _Text, new: _Text, holder: KeyPath, lost: list[KeyPath], lines: list[str]
) -> tuple[Span, str]:
    """Put lines at the top of a list: below the comments on the list, and above those on its first item."""
    first = new.items(holder)[0]
    start = new.lines(first)[0]
    old_items = old.items(lost[0][:-1])
    on_the_list = old.lead(old_items[0])
    lead = new.lead(first)
    while lead and lead[-1].strip() and lead[-1] not in on_the_list:
        start -= len(lead.pop()) + 1
    # The blank lines that stood between items stay between items.
    if lost[0] != old_items[0] or _leading_blanks(lead[::-1]):
        lines = lines[_leading_blanks(lines) :]
    follower = old_items[min(old_items.index(lost[-1]) + 1, len(old_items) - 1)]
    lines += [""] * _leading_blanks(old.lead(follower))
    return (start, start), "\n".join(lines) + "\n"


def _as_lines(
    old: _Text, new: _Text, holder: KeyPath, at: int, lost: list[KeyPath], plain: bool
) -> tuple[Span, str]:
    items = new.items(holder)
    lines: list[str] = []
    for keys in lost:
        lines += _item_lines(old, new, holder, keys, plain)
    if items and at == 0:
        return _above_first_item(old, new, holder, lost, lines)
    text = "\n".join(lines)
    if items:
        if lost[0] == old.items(lost[0][:-1])[0] and not old.is_bracketed(lost[0][:-1]):
            # It had no item above it then, so it takes the spacing that the others have.
            lead = new.lead(items[-1])
            text = "\n" * max(_leading_blanks(lead) - _leading_blanks(lines), 0) + text
        end = new.lines(items[at - 1])[1]
        return (end, end), f"\n{text}"
    if holder in new.nodes and any(line.startswith("[[") for line in lines):
        # TOML's tables cannot follow `name = []`, and would take in the fields below them.
        start, end = new.span(holder)
        return (start, len(new.text)), f"{new.text[end:].strip()}\n{text}\n".lstrip()
    if holder in new.nodes and new.text:
        start, end = new.nodes[holder].value
        return (len(new.text[:start].rstrip(" ")), end), "\n" * bool(holder) + text
    return (len(new.text), len(new.text)), "\n" * (new.text[-1:] not in "\n") + f"{text}\n"


def _meant(old: _Text, new: _Text, insertions: list[Insertion]) -> Any:
    top = {"": copy.deepcopy(new.data)}
    holders = []
    for keys, holder, _ in insertions:
        place: Any = top
        for depth, key in enumerate(("", *holder)):
            if (place.get(key) if isinstance(place, dict) else place[key]) is None:
                place[key] = [] if isinstance((*holder, keys[-1])[depth], int) else {}
            place = place[key]
        holders.append(place)
    for (keys, _, index), place in reversed(list(zip(insertions, holders, strict=True))):
        if isinstance(place, list):
            place.insert(index, value_at(old.data, keys))
        else:
            place.setdefault(keys[-1], value_at(old.data, keys))
    return top[""]


def _groups(new: _Text, insertions: list[Insertion]) -> dict[tuple[KeyPath, int], list[KeyPath]]:
    """What goes in at each place. A list or mapping that went with its items comes back whole."""
    groups: dict[tuple[KeyPath, int], dict[KeyPath, None]] = {}
    for keys, holder, index in insertions:
        while holder and value_at(new.data, holder) is ABSENT:
            keys, holder, index = keys[:-1], holder[:-1], len(new.items(holder[:-1]))
        groups.setdefault((holder, index), {})[keys] = None
    return {place: list(lost) for place, lost in groups.items()}


def _attempts(old: _Text, new: _Text, insertions: list[Insertion]) -> Iterator[str]:
    for plain in (False, True):
        edits = []
        for (holder, index), lost in _groups(new, insertions).items():
            was_bracketed = old.is_bracketed(lost[0][:-1])
            stays_so = new.is_bracketed(holder) and (plain or new.items(holder) or was_bracketed)
            edits.append((_in_brackets if stays_so else _as_lines)(old, new, holder, index, lost, plain))
        yield spliced(new.text, edits)


def with_items(syntax: Syntax, old: str, new: str, insertions: list[Insertion]) -> str:
    """The insertions are in their order. The result is read back, so an odd layout can only refuse them."""
    with suppress(Malformed, LookupError, TypeError, AttributeError):
        texts = _Text(syntax, old), _Text(syntax, new)
        meant = _meant(*texts, insertions)
        for text in _attempts(*texts, insertions):
            with suppress(Malformed):
                if syntax.load(text, True) == meant:
                    return text
    raise Refused("The file is laid out in a way that lorelint cannot add to safely. Add it by hand.")
