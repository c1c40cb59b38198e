"""Compares text that no parser can read with its repaired version, field by field as they are written."""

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

# Front matter between two fences of the same sort.
_HEADER = regex(
    r"\s*+(?P<fence>---|\+\+\+)[ \t]*+\n(?P<fields>.*?)^(?P=fence)[ \t]*+$", re.MULTILINE | re.DOTALL
)
# A line that holds a group, a list or a text from its opening mark to its closing one, or a name and a value.
_WHOLE_LINE = regex(r'\s*+(?:\{[^:]*+:.*\}|\[.+\]|".+"|"[^"]*+"\s*+:.+)[\s,]*+')
# A merge conflict's marker, a code fence or a ruler.
_STRAY_LINE = regex(r"^(?:(?:<{7}|>{7}|\|{7}|```).*|={7}|---)$", re.MULTILINE)
# In YAML and TOML: a line that starts with `#`, or a `# ` at a line's end that cannot be inside quotes.
_COMMENT = regex(r"^[ \t]*+#.*|(?<=[ \t])#[ \t][^\"'\n]*+$", re.MULTILINE)

# A text in double or single quotes. What follows it tells a closing quotation mark from a stray one.
_JSON_TEXT = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')(?=[ \t]*+(?:[,:\]}/\#\n]|\Z)|\s++["'])"""
# A comment with `//`, `#` or `/* */`. Texts are matched too, so that those marks in them are passed over.
_JSON_COMMENT = regex(r'(?P<text>"(?:[^"\\\n]++|\\.)*+"?)|(?<![:\w])//.*|(?<!\S)\# .*|/\*[^*]*+\*/')
# A name, in any quotes or none, with its colon; or a text, to pass over it; or a brace.
_JSON_PART = regex(
    rf"""(?P<name>{_JSON_TEXT}|“[^”\n]*+”|(?<![^\s{{,])[\w$-]++)\s*+:(?!//)|{_JSON_TEXT}|[{{}}]"""
)
# A text, or a run of anything but spaces, brackets and commas.
_JSON_VALUE_PATTERN = rf"{_JSON_TEXT}|[^\s\[\]{{}},]++"
_JSON_VALUE = regex(_JSON_VALUE_PATTERN)
_JSON_BRACKET_OR_VALUE = regex(rf"(?P<bracket>[\[\]{{}}])|{_JSON_VALUE_PATTERN}")
# A name at the start of a line or after a list's dashes, with its colon. `https://` is no name.
_YAML_NAME = regex(
    r"^[ \t]*+(?P<dashes>(?:-[ \t]++)*+)"
    r"""(?P<name>"[^"\n]*+"|'[^'\n]*+'|[^\s#"'\[{:][^\n:：]*+)[ \t]*+[:：](?!//)""",
    re.MULTILINE,
)
# A line that starts at the margin, with the indented lines, list items and comments under it.
_YAML_BLOCK = regex(r"^[^\s#-].*+(?:\n(?![^\s#-]).*+)*+", re.MULTILINE)
# A table's heading, even without its closing brackets; or a name with `=`, or with `:` by mistake.
_TOML_NAME = regex(
    r"""^[ \t]*+(?:(?P<table>\[\[?[\w."' -]++\]?\]?)[ \t]*+(?=#|$)|(?P<name>[\w."' -]++)[=:])""", re.MULTILINE
)

# An empty text after another value, as in `"a" ""`, which is doubled quotes and no value.
_STRAY_QUOTES = regex(r'(?<=[\w"] )""(?=\s*+(?:[,\]}]|\Z))')
_QUOTING = regex(r"""["'“”‘’\\]""")
# A line break with the spaces around it, a tab, or either as an escape.
_BREAK = regex(r"[ \t]*\n\s*+|\t|\\++[nt]")
_WORD = regex(r"[^\s\[\]{},:：=]++")
_YAML_MARKS = frozenset(("-", "|", "|-", ">", ">-"))
_PYTHON_CONSTANTS = {"True": "true", "False": "false", "None": "null"}
_CLOSING_BRACKETS = {"[": "]", "{": "}"}
_NON_FINITE_NUMBERS = (["NaN"], ["Infinity"], ["-Infinity"])


class WrittenField(NamedTuple):
    """A name, and the text after it up to the next name."""

    path: tuple[str, ...]
    """The names of the groups that it lies in, and its own."""
    group_starts: tuple[int, ...]
    """Where each of those groups starts."""
    start: int
    text: str
    value_text: str
    values: tuple[object, ...] | None
    """What `value_text` is read as, or None if it is unreadable."""
    nesting: Hashable = None
    """Its path and, in JSON, the brackets among its values. None if a typo may have changed those."""

    @property
    def name(self) -> str:
        return self.path[-1]


class _Name(NamedTuple):
    """A field's name in a text. `end` is after its colon or equals sign."""

    path: tuple[str, ...]
    group_starts: tuple[int, ...]
    start: int
    end: int


class _YamlGroup(NamedTuple):
    column: int
    start: int
    latest_name: str


class Mismatch(NamedTuple):
    """The first field that a repair changed or dropped, or else the first that it added."""

    text: str
    is_added: bool


def header(text: str) -> Span | None:
    """Return the span of the front matter between its two fences, or None if there is none."""
    match = _HEADER.match(text)
    if match is None:
        return None
    return match.span("fields")


def looks_whole(line: Record) -> bool:
    """Return whether a line that cannot be parsed was written to its end, rather than cut short."""
    return line.data is None and _WHOLE_LINE.fullmatch(line.text) is not None


def written_words(text: str) -> list[str]:
    """Return a text's words and numbers, without the quotes, brackets and separators of any syntax."""
    words = _WORD.findall(_unquoted(text))
    return [_PYTHON_CONSTANTS.get(word, word) for word in words if word not in _YAML_MARKS]


def _unquoted(text: str) -> str:
    """Return a text on one line, without quotation marks and backslashes."""
    one_line = _BREAK.sub(" ", composed(text))
    return _QUOTING.sub("", one_line).strip()


def _blank(match: re.Match[str]) -> str:
    """Return spaces in place of a match, so that offsets and lines stay as they are."""
    return re.sub(r"[^\n]", " ", match[0])


# Splitting a text into fields


def written_fields(text: str, syntax: Syntax) -> list[WrittenField]:
    """Split a text, which need not be valid, at its names. What stands before the first has no name."""
    text = _STRAY_LINE.sub(_blank, text)
    if syntax is JSON_SYNTAX:
        return _json_fields(text)
    if syntax is TOML_SYNTAX:
        return _toml_fields(text)
    return _yaml_fields(text)


def _with_field_ends(names: list[_Name], uncommented: str) -> list[tuple[_Name, int]]:
    """Pair each name with the end of its field. Words before the first name get an empty one."""
    starts = [name.start for name in names]
    ends = [*starts, len(uncommented)]
    if written_words(uncommented[: ends[0]]):
        nameless = _Name(("",), (), 0, 0)
        return list(zip([nameless, *names], ends, strict=True))
    return list(zip(names, ends[1:], strict=True))


def _field(name: _Name, end: int, uncommented: str, values: tuple[object, ...] | None) -> WrittenField:
    """Return the field from a name up to the offset `end`, in a text whose comments are blanked out."""
    text = uncommented[name.start : end].strip()
    value_text = uncommented[name.end : end].strip()
    return WrittenField(name.path, name.group_starts, name.start, text, value_text, values)


def _parsed_values(field_text: str, syntax: Syntax) -> tuple[object, ...] | None:
    """Return the values in one field of YAML or TOML, or None if it is unreadable."""
    try:
        return tuple(syntax.load(field_text.rstrip(), False).values())
    except (Malformed, ValueError, InvalidOperation):
        return None


def _is_readable(text: str, syntax: Syntax) -> bool:
    """Return whether a text can be parsed."""
    if syntax is JSON_SYNTAX and not text.lstrip().startswith(("{", "[")):
        # Bare JSON values are tried as the items of a list.
        text = f"[{text}]"
    try:
        syntax.load(text, True)
    except Malformed:
        return False
    return True


def _json_fields(text: str) -> list[WrittenField]:
    """Return the fields written in a JSON text, which need not be readable."""
    text = _JSON_COMMENT.sub(lambda match: match["text"] or _blank(match), text)
    has_paired_brackets = _has_paired_brackets(text)
    fields = []
    for name, end in _with_field_ends(list(_json_names(text)), text):
        after_name = text[name.end : end]
        values = _json_values(after_name)
        nesting = None
        if has_paired_brackets and values is not None and name.path[-1]:
            nesting = (name.path, _brackets_among_values(after_name))
        # The brackets and commas at a field's ends may belong to the fields around it.
        field_text = text[name.start : end].strip().rstrip("[]{}, \t\n")
        value_text = after_name.strip().strip("[]{}, \t\n")
        fields.append(
            WrittenField(name.path, name.group_starts, name.start, field_text, value_text, values, nesting)
        )
    return fields


def _json_names(text: str) -> Iterator[_Name]:
    """Yield each field's name in a JSON text, nested as its braces say."""
    group_starts: list[int] = []
    latest_names = [""]  # One for the top level, and one for each open group.
    for part in _JSON_PART.finditer(text):
        if part["name"]:
            latest_names[-1] = _unquoted(part["name"])
            outer_names = [name for name in latest_names[:-1] if name]
            yield _Name((*outer_names, latest_names[-1]), tuple(group_starts), part.start(), part.end())
        elif part[0] == "{":
            group_starts.append(part.start())
            latest_names.append("")
        elif part[0] == "}" and group_starts:
            group_starts.pop()
            latest_names.pop()


def _json_values(text: str) -> tuple[object, ...] | None:
    """Return the plain values in what follows a name, or None if one of them is unreadable."""
    if _STRAY_QUOTES.search(text):
        return None
    try:
        return tuple(map(_json_value, _JSON_VALUE.findall(text)))
    except (ValueError, InvalidOperation):
        return None


def _json_value(written: str) -> object:
    """Read one plain value, which may be spelled as Python prints it."""
    if written.startswith("'") and written.endswith("'"):
        # Respell a text in single quotes with the double quotes that JSON needs.
        content = written[1:-1].replace("\\'", "'").replace('"', '\\"')
        written = f'"{content}"'
    value = json.loads(_PYTHON_CONSTANTS.get(written, written), parse_float=Decimal)
    if isinstance(value, str):
        return composed(value)
    return value


def _json_outline(text: str) -> str:
    """Return a text's brackets, with a `v` for each name or value: `[1, [2]]` gives `[v[v]]`."""
    return "".join(match["bracket"] or "v" for match in _JSON_BRACKET_OR_VALUE.finditer(text))


def _has_paired_brackets(text: str) -> bool:
    """Return whether every bracket outside a JSON text's strings is closed by one of its own sort."""
    awaited = []
    for bracket in _json_outline(text).replace("v", ""):
        if bracket in _CLOSING_BRACKETS:
            awaited.append(_CLOSING_BRACKETS[bracket])
        elif not awaited or awaited.pop() != bracket:
            return False
    return not awaited


def _brackets_among_values(text: str) -> str:
    """Return the outline of what follows a name, less the last brackets, which may belong to others."""
    outline = _json_outline(text)
    if "v" not in outline:
        return outline[:1]  # The bracket that opens a group or a list.
    return outline[: outline.rindex("v") + 1]


def _yaml_fields(text: str) -> list[WrittenField]:
    """Return the fields written in a YAML text, which need not be readable."""
    uncommented = _COMMENT.sub(_blank, text)
    names = list(_yaml_names(text))
    surely_nested = set()
    # In a list, a name at the margin has lost its indentation.
    if not uncommented.lstrip().startswith("-"):
        surely_nested = _names_in_readable_blocks(text, names)
    fields = []
    for name, end in _with_field_ends(names, uncommented):
        if end < len(text):
            end = text.rfind("\n", 0, end)  # The dashes on the next line belong to its field.
        # The value is parsed alone, under a dummy name, so that a mistake elsewhere does not hide it.
        values = _parsed_values("name:" + text[name.end : end], YAML_SYNTAX)
        field = _field(name, end, uncommented, values)
        if field.name and name in surely_nested:
            field = field._replace(nesting=name.path)
        fields.append(field)
    return fields


def _yaml_names(text: str) -> Iterator[_Name]:
    """Yield each field's name in a YAML text, nested as its indentation says."""
    open_groups: list[_YamlGroup] = []
    for match in _YAML_NAME.finditer(text):
        start = match.start("name")
        column = start - match.start()
        while open_groups and open_groups[-1].column > column:
            open_groups.pop()
        group_start = start
        if open_groups and open_groups[-1].column == column:
            sibling = open_groups.pop()
            if not match["dashes"]:  # A dash starts the next item, which is a group of its own.
                group_start = sibling.start
        open_groups.append(_YamlGroup(column, group_start, _unquoted(match["name"])))
        path = tuple(group.latest_name for group in open_groups)
        group_starts = tuple(group.start for group in open_groups)
        yield _Name(path, group_starts, start, match.end())


def _names_in_readable_blocks(text: str, names: list[_Name]) -> set[_Name]:
    """Return the names in the top-level fields that are readable YAML, each taken with all that it holds."""
    starts = [name.start for name in names]
    readable: set[_Name] = set()
    for block in _YAML_BLOCK.finditer(text):
        if _is_readable(block[0], YAML_SYNTAX):
            first = bisect_left(starts, block.start())
            after_last = bisect_left(starts, block.end())
            readable.update(names[first:after_last])
    return readable


def _toml_fields(text: str) -> list[WrittenField]:
    """Return the fields written in a TOML text, which need not be readable."""
    uncommented = _COMMENT.sub(_blank, text)
    fields = []
    for name, end in _with_field_ends(list(_toml_names(text)), uncommented):
        # The value is parsed alone, under a dummy name, so that a mistake elsewhere does not hide it.
        values = _parsed_values("name =" + text[name.end : end], TOML_SYNTAX)
        fields.append(_field(name, end, uncommented, values))
    return fields


def _toml_names(text: str) -> Iterator[_Name]:
    """Yield each table's heading and each field's name in a TOML text, under the table that it is in."""
    table: tuple[str, ...] = ()
    # The fields above the first heading are in no table.
    table_start = -1
    for match in _TOML_NAME.finditer(text):
        if match["table"]:
            table = tuple(_unquoted(match["table"].strip("[]")).split("."))
            table_start = match.start("table")
            yield _Name(table, (table_start,), table_start, match.end())
        else:
            path = (*table, _unquoted(match["name"]))
            yield _Name(path, (table_start,), match.start("name"), match.end())


# Comparing old fields with new


def repair_mismatch(old: Record, new: Record, schema: Schema | None) -> Mismatch | None:
    """Find a value that was changed, dropped or added when a file's fields were made readable.

    Whole records may be added. So may anything, if only the file's shape was wrong and not its syntax.
    """
    kind = old.kind
    syntax = kind.format.syntax
    if kind.format.has_prose and old.text.lstrip().startswith("+++"):
        # Front matter between `+++` fences is TOML.
        syntax = TOML_SYNTAX
    old_start, old_end = _fields_span(old)
    new_start, new_end = _fields_span(new)
    old_text = old.text[old_start:old_end]
    old_fields = written_fields(old_text, syntax)
    new_fields = written_fields(new.text[new_start:new_end], syntax)
    invalid_names: set[str] = set()
    if schema and not kind.records:
        invalid_names = _invalid_names(old_fields, schema)
    old_fields = _guarded_fields(old_fields, kind, invalid_names)
    new_fields = _guarded_fields(new_fields, kind, invalid_names)
    if not kind.format.has_prose and _is_readable(old_text, syntax):
        # Only the shape was wrong, which is the brackets and the names of groups.
        old_fields = [field._replace(nesting=None) for field in old_fields if field.value_text]
        # Each new field may be an addition, as a run of one.
        addable = dict.fromkeys(range(len(new_fields)), 1)
    else:
        addable = _record_lengths(new_fields, new, new_start)
    for reading in _acceptable_versions(old_fields, kind):
        if not _first_mismatch(reading, new_fields, syntax, addable):
            return None
        # The fields of one record may also be put in another order.
        if not kind.records and not _first_mismatch(
            _sorted_by_name(reading), _sorted_by_name(new_fields), syntax, addable
        ):
            return None
    return _first_mismatch(old_fields, new_fields, syntax, addable)


def repaired_field_count(old_fields: Sequence[WrittenField], new_fields: Sequence[WrittenField]) -> int:
    """Return how many new JSON fields, from the first on, are the repair of the old ones.

    Return 0 if any old field is missing.
    """
    length = 0
    for old in old_fields:
        count = _count_successors(old, new_fields, length, JSON_SYNTAX)
        if count == 0:
            return 0
        length += count
    return length


def _fields_span(record: Record) -> Span:
    """Return where a file's fields stand: in its front matter if it has prose, or else in all of it."""
    if record.kind.format.has_prose:
        return header(record.text) or (0, 0)
    return 0, len(record.text)


def _sorted_by_name(fields: list[WrittenField]) -> list[WrittenField]:
    """Sort fields by their top-level names. Those within one group keep their order."""
    return sorted(fields, key=lambda field: field.path[0])


def _invalid_names(fields: list[WrittenField], schema: Schema) -> set[str]:
    """Return the top-level names whose plain values the schema refuses, which leaves them open to repair."""
    names = set()
    for field in fields:
        is_top_level = len(field.path) == 1 and field.name
        # Only a top-level field with one readable value, in no list, can be validated by itself.
        if not is_top_level or not field.values or len(field.values) > 1 or "[" in field.text:
            continue
        value = field.values[0]
        if isinstance(value, str | int | float):
            faults = schema.faults({field.name: value})
            if any(fault.place.keys == field.path for fault in faults):
                names.add(field.name)
    return names


def _guarded_fields(fields: list[WrittenField], kind: Kind, invalid_names: set[str]) -> list[WrittenField]:
    """Return the fields that must stay: all but the writer's own, the mutable and the invalid."""
    names_above_records = 0
    if kind.records:
        names_above_records = sum(step != "[]" for step in kind.records.steps)
    guarded = []
    for field in fields:
        # Settings name a field from its record, so drop the names of the groups above the records.
        path = field.path[names_above_records:]
        if path and (is_own(path[0]) or kind.is_mutable(path) or path[0] in invalid_names):
            continue
        guarded.append(field)
    return guarded


def _record_lengths(fields: list[WrittenField], file_record: Record, offset: int) -> dict[int, int]:
    """Return how many fields each of a file's records has, by the index of its first.

    `offset` is where the text that was split into the fields starts in the file.
    """
    field_starts = [offset + field.start for field in fields]
    lengths = {}
    for record in file_record.items:
        start, end = record.bounds()
        first = bisect_left(field_starts, start)
        after_last = bisect_left(field_starts, end)
        if after_last > first:
            lengths[first] = after_last - first
    return lengths


def _acceptable_versions(fields: list[WrittenField], kind: Kind) -> Iterator[list[WrittenField]]:
    """Yield each list of fields that a repair may keep.

    If a name is given twice, as by a merge, then either value may stay, or both may under new names.
    """
    yield fields
    counts = Counter((field.group_starts, field.path) for field in fields)
    repeated = [field for field in fields if counts[field.group_starts, field.path] > 1]
    if not repeated:
        return
    repeated_names = {(field.group_starts, field.path) for field in repeated}
    groups_with_repeats = {field.group_starts for field in repeated}
    # In a file of many, several repeated names in one group are another record that has lost its start.
    if kind.records and len(repeated_names) > len(groups_with_repeats):
        return
    yield _without_repeats(fields, keep_last=False)
    yield _without_repeats(fields, keep_last=True)
    renamable = []
    for field in fields:
        if (field.group_starts, field.path) in repeated_names:
            # A field with the empty name matches a new field of any name.
            field = field._replace(path=("",))
        renamable.append(field._replace(nesting=None))
    yield renamable


def _without_repeats(fields: list[WrittenField], keep_last: bool) -> list[WrittenField]:
    """Return the fields with only the first or the last of each repeated name, and what lies in that."""
    totals = Counter((field.group_starts, field.path) for field in fields)
    seen: Counter[object] = Counter()
    kept = []
    dropped_path: tuple[str, ...] = ()
    for field in fields:
        depth = len(dropped_path)
        # Skip the fields nested in one that was dropped.
        if dropped_path and len(field.path) > depth and field.path[:depth] == dropped_path:
            continue
        name = (field.group_starts, field.path)
        seen[name] += 1
        wanted_occurrence = totals[name] if keep_last else 1
        if seen[name] == wanted_occurrence:
            kept.append(field)
            dropped_path = ()
        else:
            dropped_path = field.path
    return kept


def _first_mismatch(
    old_fields: list[WrittenField], new_fields: list[WrittenField], syntax: Syntax, addable: dict[int, int]
) -> Mismatch | None:
    """Go through the old and the new fields in step, and return where they first differ.

    `addable` gives the length of each run of new fields that may be an addition, by the index of its first.
    """
    index = 0
    for old in old_fields:
        count = _count_successors(old, new_fields, index, syntax)
        while count == 0 and index in addable:
            index += addable[index]
            count = _count_successors(old, new_fields, index, syntax)
        if count == 0:
            # If the old field comes one place later, the field before it was inserted.
            if _count_successors(old, new_fields, index + 1, syntax):
                return Mismatch(new_fields[index].text, is_added=True)
            return Mismatch(old.text, is_added=False)
        index += count
    while index in addable:
        index += addable[index]
    if index < len(new_fields):
        return Mismatch(new_fields[index].text, is_added=True)
    return None


def _count_successors(
    old: WrittenField, new_fields: Sequence[WrittenField], first: int, syntax: Syntax
) -> int:
    """Count the new fields, from the index `first` on, that an old field has become. Return 0 for none."""
    if first >= len(new_fields):
        return 0
    if old.name in ("", new_fields[first].name) and _keeps_value(old, new_fields[first], syntax):
        return 1
    is_readable = old.values is not None
    if is_readable and old.name:
        return 0
    # Unreadable text may hide more fields, as when a colon is missing. Values without a name may get names.
    old_words = written_words(old.text)
    new_words: list[str] = []
    for index in range(first, len(new_fields)):
        new = new_fields[index]
        new_words += written_words(new.value_text if is_readable else new.text)
        if new_words != old_words[: len(new_words)] or not _has_texts_of(old, new):
            return 0
        if new_words == old_words:
            # If it is only one field, then it was refused above.
            return 0 if index == first else index - first + 1
    return 0


def _keeps_value(old: WrittenField, new: WrittenField, syntax: Syntax) -> bool:
    """Return whether a repaired field says what the old one did."""
    if old.nesting and new.nesting and old.nesting != new.nesting:
        return False
    old_words = written_words(old.value_text)
    has_same_words = old_words == written_words(new.value_text)
    if syntax is JSON_SYNTAX and old_words in _NON_FINITE_NUMBERS and '"' not in old.value_text:
        return len(new.values or ()) == 1  # JSON has no way to write it, so any one value will do.
    if old.values is not None and new.values is not None:
        is_equal = exact_key(list(old.values)) == exact_key(list(new.values))
        # The words hold what YAML's and TOML's values lack: leading zeros, last digits and ` #12`.
        return is_equal and (has_same_words or syntax is JSON_SYNTAX)
    if new.values and len(new.values) == 1 and isinstance(new.values[0], str):
        return not _spellings(old.value_text).isdisjoint(
            {_unquoted(new.value_text), _unquoted(new.values[0])}
        )
    return has_same_words and _has_texts_of(old, new)


def _spellings(unreadable_value: str) -> set[str]:
    """Return the texts, without their quotes, that an unreadable value may stand for."""
    spellings = {_unquoted(unreadable_value)}
    if unreadable_value.startswith(('"', "'")):
        # Stray marks may follow a text's closing quote.
        spellings.add(_unquoted(unreadable_value.rstrip(",]} ")))
    return spellings


def _has_texts_of(old: WrittenField, new: WrittenField) -> bool:
    """Return whether each text of a repaired field stands letter for letter in the unreadable one."""
    written = _unquoted(old.text)
    for value in leaves(list(new.values or ())):
        if isinstance(value, str) and _unquoted(value) not in written:
            return False
    return True
