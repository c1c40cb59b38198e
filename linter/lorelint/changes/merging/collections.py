"""Merges a collection's file out of pieces of its three versions, or raises `Refused` to leave it to git.

Nothing is written anew but a comma or a blank line between two pieces, and the fields are read back.
"""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

from lorelint.changes.growth import only_grew
from lorelint.changes.merging.parts import Layout, Part, Source, layout_of, lines_layout
from lorelint.changes.merging.sequences import joined_items, merged_sequence, merged_text
from lorelint.changes.merging.sides import (
    Sides,
    changed_one,
    for_sides,
    matched_rows,
    merged_by_lines,
    whole_lines,
)
from lorelint.documents.text import Malformed, without_white_space
from lorelint.model import KeyPath, Refused
from lorelint.records.kinds import Kind
from lorelint.records.record import Record
from lorelint.wording import quoted, spelled

_NO_LAYOUT = Layout("", [], "")


class AddedTwice(Refused):
    """Both sides have added a record with one id, or a field with one name, and the two do not agree."""


class _Piece(NamedTuple):
    """A merged text, and the value that it should read as."""

    text: str
    value: Any


def _piece(part: Part | None) -> _Piece | None:
    if part is None:
        return None
    return _Piece(part.text, part.value)


def _is_alike(one: Part | None, other: Part | None) -> bool:
    """Return whether two parts differ at most in the white space around their values."""
    if one is None or other is None:
        return one is other
    return one.value == other.value and without_white_space(one.text) == without_white_space(other.text)


def _with_last_line_ended(texts: Sides[str], merge: Callable[[Sides[str]], str]) -> str:
    """Merge texts with a function that needs whole lines. A missing last line break stays missing."""
    is_open = for_sides(texts, lambda text: bool(text) and not text.endswith("\n"))
    ended = for_sides(texts, lambda text: text and text.removesuffix("\n") + "\n")
    merged = merge(ended)
    if changed_one(*is_open):
        return merged.removesuffix("\n")
    return merged


def _merged_frame(texts: Sides[str]) -> str:
    """Merge what stands before or after some members, such as a bracket, a key or a comment."""
    only_change = changed_one(*texts)
    if only_change is not None:
        return only_change
    if without_white_space(texts.ours) == without_white_space(texts.theirs):
        return texts.ours
    raise Refused("both sides changed the text around the same fields")


def _usual_gap(layouts: Sides[Layout]) -> str:
    """Return what to put between two members in brackets that are neighbours in no version."""
    for layout in (layouts.ours, layouts.theirs):
        if layout.gaps:
            return layout.gaps[-1]
    _, line_break, indent = layouts.ours.head.rpartition("\n")
    if line_break and not indent.strip():
        return f",\n{indent}"
    is_compact = re.search(r'":\S', layouts.ours.members[0].source.text)
    return "," if is_compact else ", "


def _assembled(layouts: Sides[Layout], labels: Sides[list[str]], members: list[tuple[str, _Piece]]) -> str:
    """Return the text of a list or a mapping, given its merged members with their labels."""
    texts = [_merged_frame(for_sides(layouts, lambda layout: layout.head))]
    if layouts.ours.gaps is None:
        texts += [piece.text for _, piece in members]
    elif members:
        usual_gap = _usual_gap(layouts)
        gaps: dict[tuple[str, str], str] = {}
        gaps.update(zip(pairwise(labels.theirs), layouts.theirs.gaps or (), strict=True))
        gaps.update(zip(pairwise(labels.ours), layouts.ours.gaps, strict=True))
        _, first = members[0]
        texts.append(first.text)
        for (previous_label, _), (label, piece) in pairwise(members):
            texts += [gaps.get((previous_label, label), usual_gap), piece.text]
    texts.append(_merged_frame(for_sides(layouts, lambda layout: layout.tail)))
    return "".join(texts)


def _field_names(layout: Layout) -> list[str]:
    return [str(member.keys[-1]) for member in layout.members]


def _place(keys: KeyPath) -> str:
    """Return what a message calls the value at a key path."""
    names = [key for key in keys if isinstance(key, str)]
    if not names:
        return "its records"
    return f"`{'.'.join(names)}`"


class CollectionMerge:
    """Merges the files of one kind of a collection."""

    def __init__(self, kind: Kind) -> None:
        self._kind = kind
        self._is_curated = kind.collection is not None and kind.collection.max_loss is not None

    def lines(self, texts: Sides[str]) -> str:
        """Return a merged JSONL file."""
        return _with_last_line_ended(texts, self._json_lines)

    def file(self, records: Sides[Record]) -> str:
        """Return a merged file of any other format. The base is empty if both sides have added the file."""
        if not self._kind.format.has_prose:
            return self._fields(records)
        header = changed_one(*for_sides(records, lambda record: record.text[: record.body_start]))
        if header is None:
            header = self._front_matter(records)
        bodies = for_sides(records, lambda record: record.text[record.body_start :])
        body = _with_last_line_ended(bodies, self._body)
        if header and body and not header.endswith("\n"):
            header += "\n"
        return header + body

    def _json_lines(self, texts: Sides[str]) -> str:
        layouts = for_sides(texts, lines_layout)
        # With `records`, a line only holds the records, and has no id of its own.
        return self._list(layouts, (), has_ids=bool(self._kind.id) and not self._kind.records).text

    def _front_matter(self, records: Sides[Record]) -> str:
        """Return the merged fields with the lines that fence them."""
        if not records.ours.regions or not records.theirs.regions:
            raise Refused("one side changed the front matter that the other removed")
        fences = for_sides(records, _fences)
        opening = _merged_frame(for_sides(fences, lambda pair: pair[0]))
        closing = _merged_frame(for_sides(fences, lambda pair: pair[1]))
        return opening + self._fields(records) + closing

    def _body(self, texts: Sides[str]) -> str:
        """Merge three bodies as git does. If additions are to be kept, try again where git cannot."""
        by_lines = merged_by_lines(texts)
        if by_lines.is_clean:
            return by_lines.text
        if not self._is_curated and not self._kind.is_growing(("body",)):
            raise Refused("both sides changed the same part of its text")
        merged = merged_text(for_sides(texts, whole_lines))
        for side, other in ((texts.ours, texts.theirs), (texts.theirs, texts.ours)):
            # An addition may hide the words below it, as a comment that is never closed does.
            if only_grew(texts.base, other) and not only_grew(side, merged):
                raise Refused("one side's additions would change the other's")
        return merged

    def _fields(self, records: Sides[Record]) -> str:
        """Merge the region of fields that each version has, and make sure that it reads as it should."""
        syntax = records.ours.regions[0].syntax

        def merge(texts: Sides[str]) -> str:
            base = None
            if texts.base.strip():
                base = Source(texts.base, syntax).whole()
            ours = Source(texts.ours, syntax).whole()
            theirs = Source(texts.theirs, syntax).whole()
            merged = self._member(Sides(base, ours, theirs))
            try:
                if merged and syntax.load(merged.text, may_be_list=True) == merged.value:
                    return merged.text
            except Malformed:
                pass
            raise Refused("the two sides lay their fields out differently")

        return _with_last_line_ended(for_sides(records, _fields_text), merge)

    def _member(self, parts: Sides[Part | None]) -> _Piece | None:
        """Merge one field, item or record. None stands for one that is absent."""
        base, ours, theirs = parts
        if _piece(base) == _piece(ours):
            return _piece(theirs)
        if _is_alike(base, theirs) or _is_alike(ours, theirs):
            return _piece(ours)
        if _is_alike(base, ours):
            return _piece(theirs)
        if ours is None or theirs is None:
            raise Refused("one side changed something that the other removed")
        return self._holder(base, ours, theirs)

    def _holder(self, base: Part | None, ours: Part, theirs: Part) -> _Piece:
        """Merge a value that both sides have changed. Only a list or a mapping can be."""
        keys = ours.keys
        is_divisible = isinstance(ours.value, dict) or (isinstance(ours.value, list) and self._gains(keys))
        filled = [part for part in (base, ours, theirs) if part and part.value not in (None, [], {})]
        is_one_type = all(type(part.value) is type(ours.value) for part in filled)
        if not (is_divisible and is_one_type and ours.value and theirs.value):
            raise Refused(f"both sides changed {_place(keys)}")
        base_layout = _NO_LAYOUT
        if base and base.value:
            base_layout = layout_of(base)
        layouts = Sides(base_layout, layout_of(ours), layout_of(theirs))
        if (layouts.ours.gaps is None) != (layouts.theirs.gaps is None):
            raise Refused(f"the two sides lay {_place(keys)} out differently")
        if isinstance(ours.value, list):
            return self._list(layouts, keys, has_ids=bool(self._kind.id) and self._holds_records(keys))
        labels = for_sides(layouts, _field_names)
        members = self._labelled_members(layouts, labels)
        return _Piece(_assembled(layouts, labels, members), {name: piece.value for name, piece in members})

    def _holds_records(self, keys: KeyPath) -> bool:
        return self._kind.records is not None and self._kind.records.names(keys)

    def _gains(self, keys: KeyPath) -> bool:
        """Return whether the list at a key path keeps the additions of both sides."""
        if self._is_curated or self._holds_records(keys):
            return True
        names = tuple(key for key in keys if isinstance(key, str))
        if self._kind.records:
            # `grows` names a field from its record, and not from the top of the file.
            steps = [step for step in self._kind.records.steps if step != "[]"]
            names = names[len(steps) :]
        return bool(names) and self._kind.is_growing(names)

    def _list(self, layouts: Sides[Layout], keys: KeyPath, has_ids: bool) -> _Piece:
        """Merge a list. Its items are known by their ids, or else by their text."""
        if has_ids:
            labels = for_sides(layouts, self._id_labels)
            members = self._labelled_members(layouts, labels)
        else:
            labels = for_sides(layouts, lambda layout: [item.text.strip("\n") for item in layout.members])
            members = _items_in_sequence(layouts, labels, _place(keys))
        return _Piece(_assembled(layouts, labels, members), [piece.value for _, piece in members])

    def _id_labels(self, layout: Layout) -> list[str]:
        """Return a label for each record, made from its id so that `9` sorts before `10`."""
        assert self._kind.id
        labels: dict[str, None] = {}
        for record in layout.members:
            _, value = next(self._kind.id.values(record.value), ((), None))
            if value is None:
                raise Refused("one of its records has no id")
            record_id = spelled(value)
            label = f"{len(record_id):09} {record_id}"
            if label in labels:
                raise Refused(f"two of its records have the id {quoted(record_id)}")
            labels[label] = None
        return list(labels)

    def _labelled_members(self, layouts: Sides[Layout], labels: Sides[list[str]]) -> list[tuple[str, _Piece]]:
        """Merge the members that have the same label, and return those that stay, in order."""
        versions: list[dict[str, Part | None]] = []
        for layout, side_labels in zip(layouts, labels, strict=True):
            versions.append(dict(zip(side_labels, layout.members, strict=True)))
        members = []
        for label, parts in matched_rows(Sides(*versions), absent=None):
            try:
                piece = self._member(parts)
            except Refused:
                if parts.base is None:
                    raise AddedTwice("both sides added the same record or field, and they differ") from None
                raise
            if piece:
                members.append((label, piece))
        return members


def _items_in_sequence(
    layouts: Sides[Layout], labels: Sides[list[str]], name: str
) -> list[tuple[str, _Piece]]:
    """Merge the items of a list, each of which is labelled with its own text."""
    pieces: dict[str, _Piece] = {}
    for layout, side_labels in zip(layouts, labels, strict=True):
        for label, item in zip(side_labels, layout.members, strict=True):
            pieces.setdefault(label, _Piece(item.text, item.value))
    return [(label, pieces[label]) for label in merged_sequence(labels, joined_items, name)]


def _fields_text(record: Record) -> str:
    if not record.regions:
        return ""
    [region] = record.regions
    return record.text[region.start : region.end]


def _fences(record: Record) -> tuple[str, str]:
    """Return the text above a record's fields, and that between them and its body."""
    if not record.regions:
        return "", ""
    [region] = record.regions
    return record.text[: region.start], record.text[region.end : record.body_start]
