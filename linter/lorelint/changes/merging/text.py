"""Puts a merged file together from the lines of its three versions, so that comments and layout survive.

A member is a field of a mapping or an item of a list. Its lines are YAML by themselves, so each is merged
alone, and is read back before it is accepted. A note is a comment on a line of its own, or a blank line.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from lorelint.changes.differences import is_same
from lorelint.changes.merging.sides import (
    NOTE_MARK,
    Sides,
    changed_one,
    for_sides,
    is_note,
    matched_rows,
    merged_by_lines,
    whole_lines,
)
from lorelint.changes.merging.values import CONFLICT, MergeRules, agrees
from lorelint.documents.edits import comments
from lorelint.documents.fields import field_nodes, load_fields_or_list
from lorelint.documents.layout import inline
from lorelint.documents.text import Malformed, line_span
from lorelint.documents.values import ABSENT, Node
from lorelint.model import KeyPath
from lorelint.records.record import Record

_NOTE_LINES = re.compile(r"(?:[ \t]*(?:#.*)?\n)*")


class _Row(NamedTuple):
    """The lines of one member or one note, and its label."""

    label: str
    text: str


class _Member(NamedTuple):
    """One member's text: its name or dash, its value, and the rest of that line. A block stands below."""

    name: str = ""
    value: str = ""
    rest: str = "\n"
    block: str = ""


class TextMerge:
    """Merges the texts of a file, with conflict marks of `marker_size` around each member in dispute.

    Throughout, `wanted` is the keyed value that a text should have, and `keys` is where it stands.
    """

    def __init__(self, rules: MergeRules, marker_size: int) -> None:
        self._rules = rules
        self._marker_size = marker_size
        self._conflict_mark = "<" * marker_size + " ours"

    def has_conflict(self, text: str) -> bool:
        """Return whether git has marked a conflict in a text."""
        return self._conflict_mark in text.split("\n")

    def file(self, records: Sides[Record], wanted: dict[str, Any]) -> str:
        """Return the merged file. The records have the same regions of fields, but the base may be empty."""
        regions = records.ours.regions
        pieces = for_sides(records, lambda record: _split_prose_and_fields(record, len(regions)))
        prose_and_fields = [Sides(*texts) for texts in zip(*pieces, strict=True)]
        # Prose and fields alternate, starting with prose.
        proses = prose_and_fields[0::2]
        fields = prose_and_fields[1::2]
        merged = [self._lines(proses[0])]
        for region, field_texts, prose_below in zip(regions, fields, proses[1:], strict=True):
            merged.append(self._region(field_texts, wanted, region.keys))
            merged.append(self._lines(prose_below))
        return "".join(merged)

    def _region(self, texts: Sides[str], all_wanted: dict[str, Any], keys: KeyPath) -> str:
        """Merge one region of fields, such as front matter, given the wanted values of the whole file."""
        # A region with a key holds just that top-level field. One without holds them all.
        wanted = all_wanted[str(keys[0])] if keys else all_wanted
        # At least one side writes the region in brackets, as `{a: 1}`.
        if any(_as_block(text) for text in texts):
            return self._bracketed(texts, wanted, keys) or self._lines(texts)
        return self._block(texts, wanted, keys)

    def _lines(self, texts: Sides[str]) -> str:
        """Merge three texts line by line, with any conflicts marked."""
        return merged_by_lines(texts, self._marker_size).text

    def _block(self, texts: Sides[str], wanted: dict[str, Any], keys: KeyPath) -> str:
        """Merge a list or a mapping that has each member on lines of its own."""
        column = _merged_column(texts)
        rows = for_sides(texts, lambda text: self._rows(_indented(text, column)))
        versions = for_sides(rows, lambda side_rows: _by_label(side_rows, rows.base))
        merged = []
        for label, row_texts in matched_rows(versions, absent=""):
            if is_note(label):
                merged.append(_merged_note(row_texts))
            else:
                merged.append(self._member(row_texts, wanted.get(label, ABSENT), (*keys, label)))
        return "".join(merged)

    def _rows(self, block: str) -> list[_Row]:
        """Split a block into its members and the notes around them."""
        rows = []
        end = 0
        for label, node in zip(
            self._rules.labels(load_fields_or_list(block)), _member_nodes(block), strict=True
        ):
            notes = _notes_at(block, end)
            start = end + len(notes)
            _, member_end = node.span
            end = _next_line_start(block, member_end)
            rows += _note_rows(notes)
            rows.append(_Row(label, block[start:end]))
        return rows + _note_rows(block[end:])

    def _bracketed(self, texts: Sides[str], wanted: dict[str, Any], keys: KeyPath) -> str | None:
        """Merge a list or a mapping in brackets, or return None if that gives a conflict or drops a comment.

        It is merged as a block, and put back between the brackets of the side that has more members.
        """
        block = self._block(for_sides(texts, _as_block), wanted, keys)
        model = max(texts.ours, texts.theirs, key=lambda text: _as_block(text).count("\n"))
        if self.has_conflict(block) or not _as_block(model):
            return None
        merged = _in_brackets_of(model, block)
        bracketed_texts = for_sides(texts, lambda text: text if _as_block(text) else "")
        if not _keeps_comments(bracketed_texts, merged):
            return None
        return merged

    def _member(self, texts: Sides[str], wanted: Any, keys: KeyPath) -> str:
        """Merge one member, or return it as a marked conflict."""
        for text in self._attempts(texts, wanted, keys):
            if self.has_conflict(text):
                return text
            if self._has_wanted_value(text, texts, wanted, keys) and _keeps_comments(texts, text):
                return text
        # With a base that neither side has, git marks the two sides as one conflict.
        unrelated_base = "" if texts.ours and texts.theirs else "…\n"
        return self._lines(texts._replace(base=unrelated_base))

    def _has_wanted_value(self, attempt: str, texts: Sides[str], wanted: Any, keys: KeyPath) -> bool:
        """Return whether an attempt to merge a member reads back as it should."""
        value = self._value(attempt, keys)
        if is_same(wanted, value):
            return True
        if wanted is ABSENT and value is None:
            return True  # An optional field that is left empty counts as absent.
        # Where git can merge the lines of one long value, that settles it. One side's value does not.
        if value is CONFLICT or any(is_same(value, self._value(text, keys)) for text in texts):
            return False
        return agrees(wanted, value)

    def _value(self, text: str, keys: KeyPath) -> Any:
        """Return the keyed value of one member's text, or `CONFLICT` if the text is not one member."""
        try:
            holder = load_fields_or_list(text)
        except Malformed:
            return CONFLICT
        values = list(holder.values()) if isinstance(holder, dict) else holder
        if not values:
            return ABSENT
        if len(values) > 1:
            return CONFLICT
        return self._rules.keyed(values[0], keys)

    def _attempts(self, texts: Sides[str], wanted: Any, keys: KeyPath) -> Iterator[str]:
        """Yield the ways to write a member, the most faithful first."""
        only_change = changed_one(*texts)
        if only_change is not None:
            yield only_change
        if wanted is ABSENT:
            yield ""
        elif wanted is not CONFLICT and texts.ours and texts.theirs:
            yield from self._rebuilt(texts, wanted, keys)
            lines = for_sides(texts, whole_lines)
            if len(lines.base) == len(lines.ours) == len(lines.theirs):
                # Git takes changes to neighbouring lines for a conflict, so each line is merged by itself.
                yield "".join(self._lines(Sides(*row)) for row in zip(*lines, strict=True))
        yield self._lines(texts)

    def _rebuilt(self, texts: Sides[str], wanted: Any, keys: KeyPath) -> Iterator[str]:
        """Yield the ways to write a member by merging its value and its trailing comment separately."""
        members = for_sides(texts, _split_member)
        ours = members.ours
        if isinstance(wanted, dict) and (ours.block or members.theirs.block):
            yield self._with_merged_block(members, wanted, keys)
            return
        sides = [(ours, texts.ours), (members.theirs, texts.theirs)]
        if ours.value == members.base.value != members.theirs.value:
            sides.reverse()  # The side that has written the value anew decides its spelling.
        for member, text in sides:
            if is_same(wanted, self._value(text, keys)):
                yield self._first_line(member.name + member.value, members) + member.block
        # A pack's rules may work out a number that neither side has written.
        if isinstance(wanted, float):
            yield self._first_line(ours.name + inline(wanted), members)
        elif isinstance(wanted, dict):
            value = self._bracketed(for_sides(members, lambda member: member.value), wanted, keys)
            if value:
                yield self._first_line(ours.name + value, members)

    def _with_merged_block(self, members: Sides[_Member], wanted: dict[str, Any], keys: KeyPath) -> str:
        """Return a member whose value is a block on at least one side, with that block merged."""
        model = members.ours if members.ours.block else members.theirs
        column = _column(model.block)
        blocks = for_sides(members, lambda member: member.block or _indented(_as_block(member.value), column))
        block = self._block(blocks, wanted, keys)
        if not block:
            return self._first_line(f"{model.name} []", members)
        return self._first_line(model.name, members) + block

    def _first_line(self, start: str, members: Sides[_Member]) -> str:
        """Return a member's first line, given its start. What follows that, such as a comment, is merged."""
        return self._lines(for_sides(members, lambda member: start + member.rest))


def _split_prose_and_fields(record: Record, region_count: int) -> list[str]:
    """Split a file into prose and fields by turns, in whole lines. It starts and ends with prose."""
    if not record.text:
        # Each region has prose above it, and the last has prose below it too.
        return [""] * (2 * region_count + 1)
    pieces = []
    start = 0
    for region in record.regions:
        end = region.end
        if region.end > region.start:
            end += 1  # A region stops short of its last line's end.
        pieces.append(record.text[start : region.start])
        pieces.append(record.text[region.start : end])
        start = end
    pieces.append(record.text[start:])
    return pieces


# Members


def _member_nodes(text: str) -> list[Node]:
    """Return the nodes of a YAML text's top-level fields or items."""
    return [node for keys, node in field_nodes(text).items() if len(keys) == 1]


def _next_line_start(text: str, offset: int) -> int:
    _, line_end = line_span(text, offset)
    return line_end + 1


def _split_member(text: str) -> _Member:
    """Split the text of one member into its parts. A side that lacks the member gives empty ones."""
    if not text:
        return _Member()
    [node] = _member_nodes(text)
    if not (node.block and node.key):
        start, end = node.value
        return _Member(name=text[:start], value=text[start:end], rest=text[end:])
    _, key_end = node.key
    after_colon = text.index(":", key_end) + 1
    below = _next_line_start(text, after_colon)
    return _Member(name=text[:after_colon], rest=text[after_colon:below], block=text[below:])


def _as_block(text: str) -> str:
    """Rewrite a list or a mapping in brackets with a line for each member: `[a]` becomes `- a`.

    Any other value gives an empty text.
    """
    if not text.lstrip().startswith(("[", "{")):
        return ""
    lines = []
    for node in _member_nodes(text):
        start, end = node.span
        dash = "" if node.key else "- "
        lines.append(f"{dash}{text[start:end]}\n")
    return "".join(lines)


def _in_brackets_of(model: str, block: str) -> str:
    """Return a block's members between the brackets of a `model`, and as far apart as its own members are."""
    starts, ends = zip(*(node.span for node in _member_nodes(model)), strict=True)
    separator = ", "
    if len(starts) > 1:
        between_first_two = model[ends[0] : starts[1]]
        # A comment between those two must not be repeated between all the others.
        separator = re.sub(r" *#.*", "", between_first_two)
    members = [block[slice(*node.span)] for node in _member_nodes(block)]
    return model[: starts[0]] + separator.join(members) + model[ends[-1] :]


# Notes


def _notes_at(text: str, start: int) -> str:
    """Return the comments and blank lines from the start of a line on."""
    notes = _NOTE_LINES.match(text, start)
    assert notes is not None
    return notes.group()


def _note_rows(notes: str) -> list[_Row]:
    """Return a row for each comment or blank line, labelled with its own text."""
    return [_Row(NOTE_MARK + line.strip(), line) for line in whole_lines(notes)]


def _by_label(rows: Sequence[_Row], base_rows: Sequence[_Row]) -> dict[str, str]:
    """Return each row's text by a label that no other has, in order.

    Notes recur, so each is known by its place in the base, or else by the member below it.
    """
    base_indexes = _base_indexes(rows, base_rows)
    counts: Counter[tuple[str, str]] = Counter()
    member_below = ""
    bottom_up = []
    for index in reversed(range(len(rows))):
        label, text = rows[index]
        if not is_note(label):
            member_below = label
        elif index in base_indexes:
            label = f"{label} {base_indexes[index]}"
        else:
            counts[label, member_below] += 1
            label = f"{label} {counts[label, member_below]} above {member_below}"
        bottom_up.append((label, text))
    return dict(reversed(bottom_up))


def _base_indexes(rows: Sequence[_Row], base_rows: Sequence[_Row]) -> dict[int, int]:
    """Return the base's index for each of a side's rows that the base has in the same order."""
    sequences = SequenceMatcher(None, [row.label for row in base_rows], [row.label for row in rows])
    base_indexes = {}
    for base_start, start, size in sequences.get_matching_blocks():
        for offset in range(size):
            base_indexes[start + offset] = base_start + offset
    return base_indexes


def _merged_note(texts: Sides[str]) -> str:
    """Merge one note. If the sides disagree, a removal wins, and else our spacing."""
    only_change = changed_one(*texts)
    if only_change:
        return only_change
    if texts.base and not (texts.ours and texts.theirs):
        return ""
    return texts.ours


def _comments_in(text: str) -> set[str]:
    return {comment.rstrip() for _, comment in comments(text)}


def _keeps_comments(texts: Sides[str], merged: str) -> bool:
    """Return whether a merged text has each comment that both sides have kept, or that either has added."""
    base, ours, theirs = for_sides(texts, _comments_in)
    required = (ours & theirs) | ((ours | theirs) - base)
    return required <= _comments_in(merged)


# Indentation


def _column(block: str) -> int:
    """Return how far a block's first member is indented."""
    from_first_member = block.removeprefix(_notes_at(block, 0))
    return len(from_first_member) - len(from_first_member.lstrip(" "))


def _merged_column(blocks: Sides[str]) -> int:
    """Return how far to indent a merged block: as the one side that has changed that, or else as ours."""
    if all(blocks):
        column = changed_one(*for_sides(blocks, _column))
        if column is not None:
            return column
    return _column(blocks.ours or blocks.theirs)


def _indented(block: str, column: int) -> str:
    """Return a block with all its lines shifted, so that its first member starts in a column."""
    shift = column - _column(block)
    if shift >= 0:
        return re.sub(r"(?m)^(?=.)", " " * shift, block)
    # A line that is indented by less, such as a comment, loses what spaces it has.
    return re.sub(rf"(?m)^ {{0,{-shift}}}(?=.)", "", block)
