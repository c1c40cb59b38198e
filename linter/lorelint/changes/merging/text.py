"""Puts a merged file together from the lines of its three versions, so that comments and layout survive.

A field's lines are YAML by themselves. So each is merged alone, and is read back before it is accepted.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

from lorelint.changes.differences import is_same
from lorelint.documents.edits import comments
from lorelint.documents.fields import field_nodes, load_list
from lorelint.documents.layout import inline
from lorelint.documents.text import Malformed, line_span
from lorelint.documents.values import ABSENT, Node
from lorelint.model import KeyPath
from lorelint.packs.world.merging.values import CONFLICT, agrees, keyed, labels
from lorelint.records.record import Record

_T = TypeVar("_T")
_LINE = re.compile(r".*\n")
_NOTES = re.compile(r"(?:[ \t]*(?:#.*)?\n)*")
_NOTE = "\0"
"""Starts the label of a comment or a blank line."""


def changed_one(base: _T, ours: _T, theirs: _T) -> _T | None:
    """What a side has changed something to. None if both have, and differently."""
    return theirs if ours == base else ours if theirs in (base, ours) else None


def _members(text: str) -> list[tuple[str, Node]]:
    nodes = (node for keys, node in field_nodes(text).items() if len(keys) == 1)
    return list(zip(labels(load_list(text)), nodes, strict=True))


def _notes(text: str, at: int = 0) -> str:
    """The comments and blank lines from some place on."""
    return next(_NOTES.finditer(text, at))[0]


def _rows(text: str) -> list[tuple[str, str]]:
    """The label and the lines of each member of a block, and of each line between them."""
    rows, at = list[tuple[str, str]](), 0
    for label, node in _members(text):
        notes = _notes(text, at)
        start, at = at + len(notes), line_span(text, node.value[1])[1] + 1
        rows += [*((_NOTE + line.strip(), line) for line in _LINE.findall(notes)), (label, text[start:at])]
    return rows + [(_NOTE + line.strip(), line) for line in _LINE.findall(text, at)]


def _numbered(rows: list[tuple[str, str]], base: list[tuple[str, str]]) -> dict[str, str]:
    """Comments and blank lines recur, so each is known by its place in the base, or else by what follows."""
    matcher = SequenceMatcher(None, [label for label, _ in base], [label for label, _ in rows])
    places = {new + n: old + n for old, new, size in matcher.get_matching_blocks() for n in range(size)}
    seen, below, found = Counter[tuple[str, str]](), "", []
    for index, (label, lines) in reversed(list(enumerate(rows))):
        if label[:1] != _NOTE:
            below = name = label
        elif index in places:
            name = f"{label} {places[index]}"
        else:
            seen[label, below] += 1
            name = f"{label} {seen[label, below]} above {below}"
        found.append((name, lines))
    return dict(reversed(found))


def _order(base: Sequence[str], ours: Sequence[str], theirs: Sequence[str]) -> Iterator[str]:
    """What only one side has stays behind what it followed. It comes to the same with the sides swapped."""
    shared, old = set(ours) & set(theirs), set(base)
    was, *orders = ([label for label in each if label in shared] for each in (base, ours, theirs))
    moved = [order for order in orders if [label for label in order if label in old] != was]
    runs: dict[str | None, tuple[list[str], list[str]]] = {
        label: ([], []) for label in (None, *min(moved or orders))
    }
    for index, side in enumerate((ours, theirs)):
        last = None
        for label in side:
            if label in shared:
                last = label
            else:
                runs[last][index].append(label)
    for last, both in runs.items():
        yield from () if last is None else (last,)
        # By the names of what is new, which for a wound is by day.
        for run in sorted(both, key=lambda run: [x for x in run if x[:1] != _NOTE and x not in old]):
            yield from run


def _column(block: str) -> int:
    first = block[len(_notes(block)) :]
    return len(first) - len(first.lstrip(" "))


def _indented(block: str, column: int) -> str:
    by = column - _column(block)
    return re.sub(rf"(?m)^ {{0,{max(-by, 0)}}}(?=.)", " " * by, block)


def _as_block(flow: str) -> str:
    """A list or mapping in brackets, with a line for each member. Any other value has none."""
    if not flow.lstrip().startswith(("[", "{")):
        return ""
    members = (node for _, node in _members(flow))
    return "".join(
        f"{flow[key[0] : end]}\n" if key else f"- {flow[start:end]}\n" for key, (start, end), _ in members
    )


class _Field(NamedTuple):
    """One member's text: its name or dash, its value, and the rest of that line. A block stands below."""

    name: str = ""
    value: str = ""
    rest: str = "\n"
    block: str = ""

    @classmethod
    def of(cls, text: str) -> "_Field":
        if not text:
            return cls()
        [(_, (key, (start, end), is_block))] = _members(text)
        if not (is_block and key):
            return cls(text[:start], text[start:end], text[end:])
        colon = text.index(":", key[1]) + 1
        below = line_span(text, colon)[1] + 1
        return cls(text[:colon], "", text[colon:below], text[below:])


def _value(text: str, keys: KeyPath) -> Any:
    """The keyed value of one member's text. `CONFLICT` if that is not what it holds."""
    try:
        holder = load_list(text)
    except Malformed:
        return CONFLICT
    values = [*holder.values()] if isinstance(holder, dict) else holder
    return CONFLICT if values[1:] else keyed(values[0], keys) if values else ABSENT


def _keeps_comments(texts: Sequence[str], merged: str) -> bool:
    base, ours, theirs, kept = ({text.rstrip() for _, text in comments(each)} for each in (*texts, merged))
    return (ours & theirs) | ((ours | theirs) - base) <= kept


class TextMerge:
    """Each `texts` is the base's, ours and theirs. `by_lines` merges three such, and marks conflicts."""

    def __init__(self, by_lines: Callable[[str, str, str], str], marker_size: int) -> None:
        self._by_lines = by_lines
        self._opening = "<" * marker_size + " ours"

    def has_conflict(self, text: str) -> bool:
        """Tell whether `by_lines` has marked a conflict in a text."""
        return self._opening in text.split("\n")

    def file(self, records: Sequence[Record], wanted: dict[str, Any]) -> str:
        """The records have the same regions in the same order, except that the base may be empty."""
        regions = records[1].regions
        cuts = [self._cut(record) if record.text else [""] * (2 * len(regions) + 1) for record in records]
        pieces = []
        for index, texts in enumerate(zip(*cuts, strict=True)):
            if index % 2 == 0:
                pieces.append(self._lines(texts))
                continue
            keys = regions[index // 2].keys
            values = wanted[str(keys[0])] if keys else wanted
            if any(map(_as_block, texts)):
                pieces.append(self._flow(texts, values, keys) or self._lines(texts))
            else:
                pieces.append(self._block(texts, values, keys))
        return "".join(pieces)

    @staticmethod
    def _cut(record: Record) -> list[str]:
        """Prose and fields by turns, in whole lines."""
        ends = (at for _, start, end, *_ in record.regions for at in (start, end + (end > start)))
        return [record.text[start:end] for start, end in pairwise((0, *ends, len(record.text)))]

    def _lines(self, texts: Sequence[str]) -> str:
        return self._by_lines(*texts) if (text := changed_one(*texts)) is None else text

    def _block(self, texts: Sequence[str], wanted: dict[str, Any], keys: KeyPath) -> str:
        columns = [_column(text) for text in texts]
        column = changed_one(*columns) if all(texts) else None
        column = _column(texts[1] or texts[2]) if column is None else column
        rows = [_rows(_indented(text, column)) for text in texts]
        versions, merged = [_numbered(each, rows[0]) for each in rows], []
        for label in _order(*map(list, versions)):
            lines = [version.get(label, "") for version in versions]
            if label[:1] == _NOTE:
                merged.append(changed_one(*lines) or ("" if lines[0] and not all(lines) else lines[1]))
            else:
                merged.append(self._member(lines, wanted.get(label, ABSENT), (*keys, label)))
        return "".join(merged)

    def _flow(self, texts: Sequence[str], wanted: dict[str, Any], keys: KeyPath) -> str | None:
        """Merged as a block, and put back between the brackets of the side that has more members."""
        block = self._block([*map(_as_block, texts)], wanted, keys)
        model = max(texts[1:], key=lambda text: _as_block(text).count("\n"))
        if self.has_conflict(block) or not _as_block(model):
            return None
        spans = [((key or value)[0], value[1]) for _, (key, value, _) in _members(model)]
        gap = model[spans[0][1] : spans[1][0]] if spans[1:] else ", "
        members = (block[(key or value)[0] : value[1]] for _, (key, value, _) in _members(block))
        flow = model[: spans[0][0]] + re.sub(r" *#.*", "", gap).join(members) + model[spans[-1][1] :]
        return flow if _keeps_comments([text if _as_block(text) else "" for text in texts], flow) else None

    def _member(self, texts: Sequence[str], wanted: Any, keys: KeyPath) -> str:
        base, *sides = (_value(text, keys) for text in texts)
        for text in self._attempts(texts, wanted, keys):
            if self.has_conflict(text):
                return text
            value = _value(text, keys)
            is_left_empty = wanted is ABSENT and value is None  # An optional field, which counts as absent.
            if (is_left_empty or is_same(wanted, value)) and _keeps_comments(texts, text):
                return text
            # Lines of one long value that git would merge are merged.
            is_open = value is not CONFLICT and not any(is_same(value, each) for each in (base, *sides))
            if is_open and agrees(wanted, value) and _keeps_comments(texts, text):
                return text
        return self._by_lines("", *texts[1:]) if all(texts[1:]) else self._by_lines("…\n", *texts[1:])

    def _attempts(self, texts: Sequence[str], wanted: Any, keys: KeyPath) -> Iterator[str]:
        """Ways to write a member, the most faithful first."""
        if (text := changed_one(*texts)) is not None:
            yield text
        if wanted is ABSENT:
            yield ""
        elif wanted is not CONFLICT and all(texts[1:]):
            yield from self._rebuilt(texts, wanted, keys)
            lines = [_LINE.findall(text) for text in texts]
            if len(set(map(len, lines))) == 1:
                yield "".join(map(self._lines, zip(*lines, strict=True)))
        yield self._lines(texts)

    def _rebuilt(self, texts: Sequence[str], wanted: Any, keys: KeyPath) -> Iterator[str]:
        base, ours, theirs = fields = [_Field.of(text) for text in texts]

        def line(start: str) -> str:
            rests = [base.rest, ours.rest, theirs.rest]
            return self._lines([start + rest for rest in rests])

        if isinstance(wanted, dict) and (model := next((x for x in (ours, theirs) if x.block), None)):
            column = _column(model.block)
            blocks = [each.block or _indented(_as_block(each.value), column) for each in fields]
            block = self._block(blocks, wanted, keys)
            yield line(model.name if block else f"{model.name} []") + block
            return
        for side in sorted((1, 2), key=lambda side: fields[side].value == base.value):
            if is_same(wanted, _value(texts[side], keys)):
                yield line(fields[side].name + fields[side].value) + fields[side].block
        if isinstance(wanted, float):
            yield line(ours.name + inline(wanted))
        elif isinstance(wanted, dict) and (flow := self._flow([x.value for x in fields], wanted, keys)):
            yield line(ours.name + flow)
