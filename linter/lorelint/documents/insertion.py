"""Copies items of lists and mappings from an old text into a new one, as they were written if that can be.

An *item* is one value of a list, or one field of a mapping. Its *holder* is that list or mapping.
"""

import copy
import json
from bisect import bisect_left
from collections import Counter
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from lorelint.documents.syntax import Syntax
from lorelint.documents.text import Malformed, line_end, line_span, line_start, spliced
from lorelint.documents.values import ABSENT, Nodes, value_at
from lorelint.model import KeyPath, Refused, Span

_Edit = tuple[Span, str]


class Insertion(NamedTuple):
    """The old text's item at `keys` goes into the new text's `holder`, `before` the one at an index."""

    keys: KeyPath
    holder: KeyPath
    before: int


class _ParsedText:
    """A parsed text, and how its items are laid out."""

    def __init__(self, syntax: Syntax, text: str) -> None:
        self.text = text
        self.data = syntax.load(text, True)
        self.nodes: Nodes = syntax.nodes(text)
        self._items: dict[KeyPath, list[KeyPath]] = {}
        self._ends: dict[KeyPath, int] = {}
        # A table of TOML ends with the last table inside it.
        for keys, node in self.nodes.items():
            _, end = node.value
            for length in range(1, len(keys) + 1):
                outer = keys[:length]
                self._ends[outer] = max(self._ends.get(outer, 0), end)

    def items(self, holder: KeyPath) -> list[KeyPath]:
        """Return the key paths of a holder's items, in order."""
        if holder not in self._items:
            value = value_at(self.data, holder)
            if isinstance(value, list):
                self._items[holder] = [(*holder, index) for index in range(len(value))]
            elif isinstance(value, dict):
                self._items[holder] = [(*holder, key) for key in value]
            else:
                self._items[holder] = []
        return self._items[holder]

    def start(self, keys: KeyPath) -> int:
        """Return where an item starts, with its key."""
        start, _ = self.nodes[keys].span
        return start

    def end(self, keys: KeyPath) -> int:
        return self._ends[keys]

    def lines(self, keys: KeyPath) -> Span:
        """Return the span of the whole lines that an item stands on, from that of its dash."""
        start = self.start(keys)
        after_dash = self._skip_space_backwards(start)
        if isinstance(keys[-1], int) and self.text.endswith("-", 0, after_dash):
            start = after_dash - 1
        end = max(start, self._skip_space_backwards(self.end(keys)))
        return line_start(self.text, start), line_end(self.text, end)

    def _skip_space_backwards(self, offset: int) -> int:
        while offset and self.text[offset - 1].isspace():
            offset -= 1
        return offset

    def lines_above(self, keys: KeyPath) -> list[str]:
        """Return the blank lines and comments that stand right above an item."""
        lines: list[str] = []
        start, _ = self.lines(keys)
        while start:
            start, end = line_span(self.text, start - 1)
            line = self.text[start:end]
            is_blank_or_comment = not line.strip() or line.lstrip().startswith("#")
            if not is_blank_or_comment or self._is_in_a_string(start):
                break
            lines.insert(0, line)
        return lines

    @cached_property
    def _string_spans(self) -> list[Span]:
        """The spans of all the values that are text, in order."""
        spans = []
        for keys, node in self.nodes.items():
            if isinstance(value_at(self.data, keys), str):
                spans.append(node.value)
        return sorted(spans)

    def _is_in_a_string(self, offset: int) -> bool:
        """Return whether an offset lies inside a text value, where a blank line or a `#` is part of it."""
        index = bisect_left(self._string_spans, (offset, 0))
        if index == 0:
            return False
        _, end = self._string_spans[index - 1]
        return offset < self._skip_space_backwards(end)

    @cached_property
    def line_counts(self) -> Counter[str]:
        """Return how often each line occurs, without its indentation."""
        return Counter(line.strip() for line in self.text.split("\n"))

    def is_bracketed(self, holder: KeyPath) -> bool:
        """Return whether a list or mapping is written between `[ ]` or `{ }`."""
        node = self.nodes.get(holder)
        if node is None or node.block:
            return False
        start, _ = node.value
        return self.text.startswith(("[", "{"), start)

    def indent(self, offset: int) -> str:
        """Return the indentation of the line that holds an offset."""
        start, end = line_span(self.text, offset)
        line = self.text[start:end]
        return line.removesuffix(line.lstrip())

    def starts_line(self, offset: int) -> bool:
        """Return whether only white space stands before an offset on its line."""
        return not self.text[line_start(self.text, offset) : offset].strip()


def _insert_at(offset: int, text: str) -> _Edit:
    return (offset, offset), text


def _count_leading_blanks(lines: list[str]) -> int:
    for index, line in enumerate(lines):
        if line.strip():
            return index
    return len(lines)


class _Run(NamedTuple):
    """The `lost` items of the old text that go in together, `before` the item at an index of a new holder.

    With `as_json` they are spelled anew, as JSON, which YAML reads too. Otherwise their old text is copied.
    """

    old: _ParsedText
    new: _ParsedText
    holder: KeyPath
    before: int
    lost: list[KeyPath]
    as_json: bool

    @property
    def old_holder(self) -> KeyPath:
        return self.lost[0][:-1]

    @property
    def old_items(self) -> list[KeyPath]:
        return self.old.items(self.old_holder)

    @property
    def new_items(self) -> list[KeyPath]:
        return self.new.items(self.holder)

    def edit(self) -> _Edit:
        """Return the edit of the new text that puts the items in."""
        # An empty `[]` that was a block of items becomes one again.
        keeps_brackets = self.as_json or self.new_items or self.old.is_bracketed(self.old_holder)
        if self.new.is_bracketed(self.holder) and keeps_brackets:
            return self._edit_in_brackets()
        lines = []
        for keys in self.lost:
            lines.extend(self._item_lines(keys))
        if not self.new_items:
            return self._edit_as_only_items(lines)
        if self.before == 0:
            return self._edit_above_first_item(lines)
        return self._edit_below_an_item(lines)

    def _item_text(self, keys: KeyPath) -> str:
        """Return an old item's text, with its key but without a dash."""
        if not self.as_json:
            return self.old.text[self.old.start(keys) : self.old.end(keys)]
        value = json.dumps(value_at(self.old.data, keys), ensure_ascii=False, default=str)
        if isinstance(keys[-1], int):
            return value
        return f"{json.dumps(keys[-1], ensure_ascii=False)}: {value}"

    # Between brackets

    def _edit_in_brackets(self) -> _Edit:
        """Put the items into a bracketed list or mapping, with commas, spaced as their neighbour is."""
        texts = [self._item_text(keys) for keys in self.lost]
        if not self.new_items:
            return self._edit_in_empty_brackets(texts)
        if self.before < len(self.new_items):
            start = self.new.start(self.new_items[self.before])
            gap = self._gap_like(self.new, start)
            return _insert_at(start, "".join(f"{text},{gap}" for text in texts))
        last = self.new_items[-1]
        gap = self._gap_like(self.new, self.new.start(last))
        return _insert_at(self.new.end(last), "".join(f",{gap}{text}" for text in texts))

    def _edit_in_empty_brackets(self, texts: list[str]) -> _Edit:
        """Put the items into `[]` or `{}`, spaced as they were in the old text."""
        bracket, _ = self.new.nodes[self.holder].value
        old_start = self.old.start(self.lost[0])
        gap = self._gap_like(self.old, old_start)
        written = f",{gap}".join(texts)
        if self.old.starts_line(old_start):
            written = f"{gap}{written}\n{self.new.indent(bracket + 1)}"
        return _insert_at(bracket + 1, written)

    def _gap_like(self, example: _ParsedText, item_start: int) -> str:
        """Return the white space to put after a comma, going by the item at an offset in an example."""
        if example.starts_line(item_start):
            return f"\n{example.indent(item_start)}"
        # The old text had no space after its commas.
        if len(self.old_items) > 1 and self.old.text.endswith(",", 0, self.old.start(self.old_items[1])):
            return ""
        return " "

    # On lines of their own

    def _item_lines(self, keys: KeyPath) -> list[str]:
        """Return an old item's lines, indented as the new text's items are."""
        start, end = self.old.lines(keys)
        old_indent = self.old.indent(start)
        indent = old_indent
        if self.new_items:
            first_line, _ = self.new.lines(self.new_items[0])
            indent = self.new.indent(first_line)
        if self.as_json:
            dash = "- " if isinstance(keys[-1], int) else ""
            return [indent + dash + self._item_text(keys)]
        lines = []
        for line in self._lost_lines_above(keys) + self.old.text[start:end].split("\n"):
            if line and indent != old_indent:
                line = indent + line.removeprefix(old_indent)
            lines.append(line)
        return lines

    def _lost_lines_above(self, keys: KeyPath) -> list[str]:
        """Return the blank lines and comments above an old item, but for those that stayed when it went."""
        lines = self.old.lines_above(keys)
        for index in reversed(range(len(lines))):
            comment = lines[index].strip()
            if comment and self.new.line_counts[comment] >= self.old.line_counts[comment]:
                return lines[index + 1 :]
        return lines

    def _edit_above_first_item(self, lines: list[str]) -> _Edit:
        """Put lines at a holder's top: below the holder's comments, and above its first item's."""
        start, _ = self.new.lines(self.new_items[0])
        on_the_holder = self.old.lines_above(self.old_items[0])
        above = self.new.lines_above(self.new_items[0])
        # Move up past the comments that belong to the present first item.
        while above and above[-1].strip() and above[-1] not in on_the_holder:
            start -= len(above.pop()) + 1

        # The blank lines that stood between items stay between items.
        is_below_blank_line = bool(above) and not above[-1].strip()
        if self.lost[0] != self.old_items[0] or is_below_blank_line:
            lines = lines[_count_leading_blanks(lines) :]
        next_index = min(self.old_items.index(self.lost[-1]) + 1, len(self.old_items) - 1)
        blank_lines = _count_leading_blanks(self.old.lines_above(self.old_items[next_index]))
        return _insert_at(start, "\n".join(lines) + "\n" + "\n" * blank_lines)

    def _edit_below_an_item(self, lines: list[str]) -> _Edit:
        """Put lines below the item that is to come before them."""
        text = "\n".join(lines)
        if self.lost[0] == self.old_items[0] and not self.old.is_bracketed(self.old_holder):
            # It had no item above it then, so it takes the spacing that the others have.
            usual_spacing = _count_leading_blanks(self.new.lines_above(self.new_items[-1]))
            text = "\n" * max(usual_spacing - _count_leading_blanks(lines), 0) + text
        _, end = self.new.lines(self.new_items[self.before - 1])
        return _insert_at(end, f"\n{text}")

    def _edit_as_only_items(self, lines: list[str]) -> _Edit:
        """Put lines in place of an empty holder, or at the end of a text that has none."""
        new_text = self.new.text
        text = "\n".join(lines)
        node = self.new.nodes.get(self.holder)
        if node and any(line.startswith("[[") for line in lines):
            # TOML's tables cannot follow `name = []`, and would take in the fields below them.
            fields_below = new_text[self.new.end(self.holder) :].strip()
            return (self.new.start(self.holder), len(new_text)), f"{fields_below}\n{text}\n".lstrip()
        if node and new_text:
            start, end = node.value
            start = len(new_text[:start].rstrip(" "))
            if self.holder:
                text = f"\n{text}"  # The items go below the holder's key.
            return (start, end), text
        if new_text and not new_text.endswith("\n"):
            text = f"\n{text}"
        return _insert_at(len(new_text), f"{text}\n")


def _ensure_holder(root: dict[str, Any], insertion: Insertion) -> Any:
    """Return the list or mapping that an item goes into. Make it, and what holds it, if absent or null.

    The data is in `root[""]`, so that even the whole of it can be replaced.
    """
    keys = ("", *insertion.holder)
    inner_keys = (*insertion.holder, insertion.keys[-1])
    holder: Any = root
    for key, inner_key in zip(keys, inner_keys, strict=True):
        is_absent = isinstance(holder, dict) and key not in holder
        if is_absent or holder[key] is None:
            holder[key] = [] if isinstance(inner_key, int) else {}
        holder = holder[key]
    return holder


def _expected_data(old: _ParsedText, new: _ParsedText, insertions: list[Insertion]) -> Any:
    """Return what the new text should read as, once the items are in it."""
    root = {"": copy.deepcopy(new.data)}
    holders = [_ensure_holder(root, insertion) for insertion in insertions]
    # The last goes in first, so that the indexes of the others stay right.
    for insertion, holder in zip(reversed(insertions), reversed(holders), strict=True):
        value = value_at(old.data, insertion.keys)
        if isinstance(holder, list):
            holder.insert(insertion.before, value)
        else:
            holder.setdefault(insertion.keys[-1], value)
    return root[""]


def _runs(old: _ParsedText, new: _ParsedText, insertions: list[Insertion], as_json: bool) -> list[_Run]:
    """Group the items by where they go in. A holder that went with its items comes back whole."""
    lost_by_place: dict[tuple[KeyPath, int], list[KeyPath]] = {}
    for keys, holder, before in insertions:
        while holder and value_at(new.data, holder) is ABSENT:
            keys = keys[:-1]
            holder = holder[:-1]
            before = len(new.items(holder))
        lost_by_place.setdefault((holder, before), []).append(keys)
    runs = []
    for (holder, before), lost in lost_by_place.items():
        runs.append(_Run(old, new, holder, before, list(dict.fromkeys(lost)), as_json))
    return runs


def with_items(syntax: Syntax, old: str, new: str, insertions: list[Insertion]) -> str:
    """Return the new text with some items of the old text put in. The insertions are in their order.

    The result is read back, so an odd layout can only refuse them.
    """
    # Where the new text has another shape than the old one, a key path may fail in any of these ways.
    with suppress(Malformed, LookupError, TypeError, AttributeError):
        old_text = _ParsedText(syntax, old)
        new_text = _ParsedText(syntax, new)
        expected = _expected_data(old_text, new_text, insertions)
        # First copy the items as they were written. If that reads back wrongly, spell them as JSON.
        for as_json in (False, True):
            edits = [run.edit() for run in _runs(old_text, new_text, insertions, as_json)]
            edited = spliced(new, edits)
            with suppress(Malformed):
                if syntax.load(edited, True) == expected:
                    return edited
    raise Refused("The file is laid out in a way that lorelint cannot add to safely. Add it by hand.")
