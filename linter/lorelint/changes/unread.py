"""Compares text that no parser can read with its mended version, field by field as they are written."""

import json
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from lorelint.changes.exact import exact_key, leaves
from lorelint.documents.syntax import JSON_SYNTAX, TOML_SYNTAX, YAML_SYNTAX, Syntax
from lorelint.documents.text import Malformed, composed
from lorelint.documents.values import is_own
from lorelint.model import Span
from lorelint.records.kinds import Kind
from lorelint.records.record import Record
from lorelint.regex import regex
from lorelint.schema.validate import Schema

_HEADER = regex(r"\s*+(---|\+\+\+)[ \t]*+\n(.*?)^\1[ \t]*+$", re.MULTILINE | re.DOTALL)
_WHOLE_LINE = regex(r'\s*+(?:\{[^:]*+:.*\}|\[.+\]|".+"|"[^"]*+"\s*+:.+)[\s,]*+')
_STRAY_LINE = regex(r"^(?:(?:<{7}|>{7}|\|{7}|```).*|={7}|---)$", re.MULTILINE)
_COMMENT = regex(r"^[ \t]*+#.*|(?<=[ \t])#[ \t][^\"'\n]*+$", re.MULTILINE)

# What follows a text tells a closing quotation mark from a stray one.
_JSON_TEXT = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')(?=[ \t]*+(?:[,:\]}/\#\n]|\Z)|\s++["'])"""
_JSON_COMMENT = regex(r'("(?:[^"\\\n]++|\\.)*+"?)|(?<![:\w])//.*|(?<!\S)\# .*|/\*[^*]*+\*/')
_JSON_PART = regex(
    rf"""(?P<name>{_JSON_TEXT}|“[^”\n]*+”|(?<![^\s{{,])[\w$-]++)\s*+:(?!//)|{_JSON_TEXT}|[{{}}]"""
)
_JSON_VALUE_PATTERN = rf"{_JSON_TEXT}|[^\s\[\]{{}},]++"
_JSON_VALUE = regex(_JSON_VALUE_PATTERN)
_JSON_PIECE = regex(rf"(?P<bracket>[\[\]{{}}])|{_JSON_VALUE_PATTERN}")
_YAML_NAME = regex(
    r"""^[ \t]*+((?:-[ \t]++)*+)("[^"\n]*+"|'[^'\n]*+'|[^\s#"'\[{:][^\n:：]*+)[ \t]*+[:：](?!//)""",
    re.MULTILINE,
)
_YAML_BLOCK = regex(r"^[^\s#-].*+(?:\n(?![^\s#-]).*+)*+", re.MULTILINE)
_TOML_NAME = regex(r"""^[ \t]*+(?:(\[\[?[\w."' -]++\]?\]?)[ \t]*+(?=#|$)|([\w."' -]++)[=:])""", re.MULTILINE)

_STRAY_QUOTES = regex(r'(?<=[\w"] )""(?=\s*+(?:[,\]}]|\Z))')
_QUOTES = "\"'“”‘’"
_QUOTING = regex(rf"[{_QUOTES}\\]")
_BREAK = regex(r"[ \t]*\n\s*+|\t|\\++[nt]")
_WORD = regex(r"[^\s\[\]{},:：=]++")
_MARKS = frozenset(("-", "|", "|-", ">", ">-"))
_CONSTANTS = {"True": "true", "False": "false", "None": "null"}
_CLOSERS = {"[": "]", "{": "}"}
_NOT_NUMBERS = (["NaN"], ["Infinity"], ["-Infinity"])


class WrittenField(NamedTuple):
    """A name, and the text after it up to the next name. `values` is None if that text cannot be read."""

    path: tuple[str, ...]
    """The names of the groups that it lies in, and its own."""
    holders: tuple[int, ...]
    """Where each of those groups starts."""
    start: int
    text: str
    value_text: str
    values: tuple[object, ...] | None
    nesting: Hashable = None
    """Its path and, in JSON, the brackets among its values. None if a typo may have changed those."""

    @property
    def name(self) -> str:
        return self.path[-1]


class _Name(NamedTuple):
    path: tuple[str, ...]
    holders: tuple[int, ...]
    start: int
    end: int


class Mismatch(NamedTuple):
    """The first field that a mending changed or dropped, or else the first that it brought in."""

    text: str
    has_arrived: bool


def header(text: str) -> Span | None:
    """Return where the fields stand between two fences."""
    found = _HEADER.match(text)
    return found.span(2) if found else None


def looks_whole(line: Record) -> bool:
    """Tell whether a line that gives no record was written to its end, as against cut short."""
    return line.data is None and _WHOLE_LINE.fullmatch(line.text) is not None


def _blank(found: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", found[0])


def _unquoted(text: str) -> str:
    return _QUOTING.sub("", _BREAK.sub(" ", composed(text))).strip()


def written_words(text: str) -> list[str]:
    """Return a text's words and numbers, without the quotes, brackets and separators of any syntax."""
    words = _WORD.findall(_unquoted(text))
    return [_CONSTANTS.get(word, word) for word in words if word not in _MARKS]


def _json_names(text: str) -> Iterator[_Name]:
    holders: list[int] = []
    names = [""]  # The latest name in each open group.
    for part in _JSON_PART.finditer(text):
        if part["name"]:
            names[-1] = _unquoted(part["name"])
            path = (*filter(None, names[:-1]), names[-1])
            yield _Name(path, tuple(holders), part.start(), part.end())
        elif part[0] == "{":
            holders.append(part.start())
            names.append("")
        elif part[0] == "}" and holders:
            holders.pop()
            names.pop()


def _yaml_names(text: str) -> Iterator[_Name]:
    groups: list[tuple[int, int, str]] = []  # The column, start and latest name of each open group.
    for found in _YAML_NAME.finditer(text):
        start = found.start(2)
        column = start - found.start()
        while groups and groups[-1][0] > column:
            groups.pop()
        group_start = start
        if groups and groups[-1][0] == column:
            _, sibling_start, _ = groups.pop()
            if not found[1]:
                group_start = sibling_start
        groups.append((column, group_start, _unquoted(found[2])))
        _, holders, path = zip(*groups, strict=True)
        yield _Name(path, holders, start, found.end())


def _toml_names(text: str) -> Iterator[_Name]:
    table: tuple[str, ...] = ()
    table_start = -1
    for found in _TOML_NAME.finditer(text):
        if found[1]:
            table = tuple(_unquoted(found[1].strip("[]")).split("."))
            table_start = found.start(1)
            yield _Name(table, (table_start,), table_start, found.end())
        else:
            yield _Name((*table, _unquoted(found[2])), (table_start,), found.start(2), found.end())


def _json_value(written: str) -> object:
    if written[0] == "'" == written[-1]:
        written = '"' + written[1:-1].replace("\\'", "'").replace('"', '\\"') + '"'
    value = json.loads(_CONSTANTS.get(written, written), parse_float=Decimal)
    return composed(value) if isinstance(value, str) else value


def _values(text: str, syntax: Syntax) -> tuple[object, ...] | None:
    """Read the text that follows one name. In JSON, its brackets may belong to the fields around it."""
    try:
        if syntax is JSON_SYNTAX:
            if _STRAY_QUOTES.search(text):
                return None
            return tuple(map(_json_value, _JSON_VALUE.findall(text)))
        lead = "name =" if syntax is TOML_SYNTAX else "name:"
        return tuple(syntax.load(lead + text.rstrip(), False).values())
    except (Malformed, ValueError, InvalidOperation):
        return None


def _json_outline(text: str) -> str:
    """Return a text's brackets, with a `v` for each name or value among them."""
    return "".join(piece["bracket"] or "v" for piece in _JSON_PIECE.finditer(text))


def _has_paired_brackets(text: str) -> bool:
    awaited = []
    for mark in _json_outline(text).replace("v", ""):
        if mark in _CLOSERS:
            awaited.append(_CLOSERS[mark])
        elif not awaited or awaited.pop() != mark:
            return False
    return not awaited


def _brackets_among_values(text: str) -> str:
    """Return the outline of what follows a name, less the last brackets, which may belong to others."""
    outline = _json_outline(text)
    return outline[: outline.rfind("v") + 1] or outline[:1]


def _sound_yaml_names(text: str, names: list[_Name]) -> set[_Name]:
    """Return the names in the top-level fields that are valid YAML, each taken with all that it holds."""
    sound: set[_Name] = set()
    if _COMMENT.sub("", text).lstrip().startswith("-"):
        return sound  # In a list, a name at the margin has lost its indentation.
    starts = [name.start for name in names]
    for block in _YAML_BLOCK.finditer(text):
        if _is_valid(block[0], YAML_SYNTAX):
            sound.update(names[bisect_left(starts, block.start()) : bisect_left(starts, block.end())])
    return sound


def written_fields(text: str, syntax: Syntax) -> list[WrittenField]:
    """Split a text, which need not be valid, at its names. What stands before the first has no name."""
    text = _STRAY_LINE.sub(_blank, text)
    if syntax is JSON_SYNTAX:
        text = _JSON_COMMENT.sub(lambda found: found[1] or _blank(found), text)
        uncommented = text
        names = list(_json_names(text))
    else:
        uncommented = _COMMENT.sub(_blank, text)
        names = list(_toml_names(text) if syntax is TOML_SYNTAX else _yaml_names(text))
    ends = [*(name.start for name in names), len(text)]
    if written_words(uncommented[: ends[0]]):
        names.insert(0, _Name(("",), (), 0, 0))
    else:
        del ends[0]
    is_paired = syntax is JSON_SYNTAX and _has_paired_brackets(text)
    sound = _sound_yaml_names(text, names) if syntax is YAML_SYNTAX else set()
    fields = []
    for name, end in zip(names, ends, strict=True):
        if syntax is YAML_SYNTAX and end < len(text):
            end = text.rfind("\n", 0, end)  # The dashes on the next line belong to its field.
        shown = uncommented[name.start : end].strip()
        value_text = uncommented[name.end : end].strip()
        if syntax is JSON_SYNTAX:
            shown = shown.rstrip("[]{}, \t\n")
            value_text = value_text.strip("[]{}, \t\n")
        values = _values(text[name.end : end], syntax)
        nesting: Hashable = None
        if name in sound and name.path[-1]:
            nesting = name.path
        elif is_paired and values is not None and name.path[-1]:
            nesting = name.path, _brackets_among_values(text[name.end : end])
        fields.append(WrittenField(name.path, name.holders, name.start, shown, value_text, values, nesting))
    return fields


def _keeps_value(old: WrittenField, new: WrittenField, syntax: Syntax) -> bool:
    if old.nesting and new.nesting and old.nesting != new.nesting:
        return False
    old_words = written_words(old.value_text)
    has_same_words = old_words == written_words(new.value_text)
    if syntax is JSON_SYNTAX and old_words in _NOT_NUMBERS and '"' not in old.value_text:
        return len(new.values or ()) == 1  # JSON has no way to write it.
    if old.values is not None and new.values is not None:
        is_equal = exact_key(list(old.values)) == exact_key(list(new.values))
        # The words hold what YAML's and TOML's values lack: leading zeros, last digits and ` #12`.
        return is_equal and (has_same_words or syntax is JSON_SYNTAX)
    if new.values and len(new.values) == 1 and isinstance(new.values[0], str):
        written = old.value_text
        if written.startswith(('"', "'")):
            written = written.rstrip(",]} ")  # Stray marks may follow a text's closing quote.
        spellings = {_unquoted(written), _unquoted(old.value_text)}
        return not spellings.isdisjoint({_unquoted(new.value_text), _unquoted(new.values[0])})
    return has_same_words and _has_texts_of(old, new)


def _has_texts_of(old: WrittenField, new: WrittenField) -> bool:
    """Tell whether each text of a mended field stands letter for letter in the unreadable one."""
    written = _unquoted(old.text)
    for text in leaves(list(new.values or ())):
        if isinstance(text, str) and _unquoted(text) not in written:
            return False
    return True


def _successors(old: WrittenField, news: Sequence[WrittenField], at: int, syntax: Syntax) -> int:
    """Count the fields, from the one `at` an index on, that an old field has become: 0 if it is not there."""
    if at >= len(news):
        return 0
    if old.name in ("", news[at].name) and _keeps_value(old, news[at], syntax):
        return 1
    if old.values is not None and old.name:
        return 0
    # Text that cannot be read may hide more fields, as when a colon is missing. Lone values may get names.
    wanted = written_words(old.text)
    words: list[str] = []
    for index in range(at, len(news)):
        is_lone = old.values is not None
        words += written_words(news[index].value_text if is_lone else news[index].text)
        if words != wanted[: len(words)] or not _has_texts_of(old, news[index]):
            break
        if words == wanted:
            return index - at + 1 if index > at else 0
    return 0


def mended_length(olds: Sequence[WrittenField], news: Sequence[WrittenField]) -> int:
    """Count the JSON fields at the start of `news` that `olds` have become: 0 if any is not there."""
    at = 0
    for old in olds:
        count = _successors(old, news, at, JSON_SYNTAX)
        if not count:
            return 0
        at += count
    return at


def _first_mismatch(
    olds: list[WrittenField], news: list[WrittenField], syntax: Syntax, extras: dict[int, int]
) -> Mismatch | None:
    """`extras` gives the length of each run of new fields that may arrive, by the index of its first."""
    at = 0
    for old in olds:
        count = _successors(old, news, at, syntax)
        while not count and at in extras:
            at += extras[at]
            count = _successors(old, news, at, syntax)
        if not count:
            if _successors(old, news, at + 1, syntax):
                return Mismatch(news[at].text, has_arrived=True)
            return Mismatch(old.text, has_arrived=False)
        at += count
    while at in extras:
        at += extras[at]
    return Mismatch(news[at].text, has_arrived=True) if at < len(news) else None


def _faulty_names(fields: list[WrittenField], schema: Schema) -> set[str]:
    """Return the top-level names whose plain values the schema refuses, which leaves them open to repair."""
    names = set()
    for field in fields:
        if len(field.path) > 1 or not field.name or len(field.values or ()) != 1 or "[" in field.text:
            continue
        [value] = field.values or ()
        if isinstance(value, str | int | float):
            faults = schema.faults({field.name: value})
            if any(fault.place.keys == field.path for fault in faults):
                names.add(field.name)
    return names


def _guarded(fields: list[WrittenField], kind: Kind, faulty: set[str]) -> list[WrittenField]:
    depth = 0
    if kind.records:
        depth = sum(step != "[]" for step in kind.records.steps)
    guarded = []
    for field in fields:
        path = field.path[depth:]
        is_free = bool(path) and (is_own(path[0]) or kind.is_mutable(path) or path[0] in faulty)
        if not is_free:
            guarded.append(field)
    return guarded


def _readings(fields: list[WrittenField], kind: Kind) -> Iterator[list[WrittenField]]:
    """Yield the fields. If a name is given twice, as by a merge, either value may stay, or be renamed."""
    yield fields
    times = Counter((field.holders, field.path) for field in fields)
    repeated = [place for place, count in times.items() if count > 1]
    # In a file of many, a run of repeated names is another record that has lost its start.
    if not repeated or (kind.records and len(repeated) > len({holders for holders, _ in repeated})):
        return
    for keeps_first in (True, False):
        seen = Counter[object]()
        kept = []
        dropped: tuple[str, ...] = ()
        for field in fields:
            if dropped and len(field.path) > len(dropped) and field.path[: len(dropped)] == dropped:
                continue
            place = (field.holders, field.path)
            seen[place] += 1
            if seen[place] == (1 if keeps_first else times[place]):
                kept.append(field)
                dropped = ()
            else:
                dropped = field.path
        yield kept
    renamed = []
    for field in fields:
        is_repeated = times[field.holders, field.path] > 1
        renamed.append(field._replace(path=("",) if is_repeated else field.path, nesting=None))
    yield renamed


def _records_among(fields: list[WrittenField], new: Record, offset: int) -> dict[int, int]:
    """Return how many fields each of a file's records has, by the index of its first."""
    starts = sorted(item.bounds()[0] - offset for item in new.items)
    ends = sorted(item.bounds()[1] - offset for item in new.items)
    lengths: dict[int, int] = {}
    index = 0
    for start, end in zip(starts, ends, strict=True):
        while index < len(fields) and fields[index].start < start:
            index += 1
        first = index
        while index < len(fields) and fields[index].start < end:
            index += 1
        if index > first:
            lengths[first] = index - first
    return lengths


def _fields_span(record: Record) -> Span:
    if record.kind.format.has_prose:
        return header(record.text) or (0, 0)
    return 0, len(record.text)


def _is_valid(text: str, syntax: Syntax) -> bool:
    try:
        if syntax is JSON_SYNTAX and not text.lstrip().startswith(("{", "[")):
            text = f"[{text}]"
        syntax.load(text, True)
    except Malformed:
        return False
    return True


def mending_mismatch(old: Record, new: Record, schema: Schema | None) -> Mismatch | None:
    """Find a value that changed, went or arrived when a file's fields were mended.

    Whole records may be added. So may anything, if only the file's shape was wrong and not its syntax.
    """
    kind = old.kind
    syntax = kind.format.syntax
    if kind.format.has_prose and old.text.lstrip().startswith("+++"):
        syntax = TOML_SYNTAX
    old_text = old.text[slice(*_fields_span(old))]
    start, end = _fields_span(new)
    olds = written_fields(old_text, syntax)
    faulty = _faulty_names(olds, schema) if schema and not kind.records else set()
    olds = _guarded(olds, kind, faulty)
    news = _guarded(written_fields(new.text[start:end], syntax), kind, faulty)
    is_misshapen = not kind.format.has_prose and _is_valid(old_text, syntax)
    extras = dict.fromkeys(range(len(news)), 1) if is_misshapen else _records_among(news, new, start)
    if is_misshapen:
        # Brackets and the names of groups are the shape.
        olds = [field._replace(nesting=None) for field in olds if field.value_text]
    for reading in _readings(olds, kind):
        if not _first_mismatch(reading, news, syntax, extras):
            return None
        if not kind.records and not _first_mismatch(_by_name(reading), _by_name(news), syntax, extras):
            return None
    return _first_mismatch(olds, news, syntax, extras)


def _by_name(fields: list[WrittenField]) -> list[WrittenField]:
    return sorted(fields, key=lambda field: field.path[0])
