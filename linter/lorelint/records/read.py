"""Reads files into records: bytes to text, text to fields, and fields against their schema."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from lorelint.documents import formats, json
from lorelint.documents.document import Region, unparsed
from lorelint.documents.fences import front_matter
from lorelint.documents.field_path import FieldPath
from lorelint.documents.formats import Shape
from lorelint.documents.prose import visible
from lorelint.documents.recovery import FieldNames, Mended, mend
from lorelint.documents.simple_yaml import load_simple
from lorelint.documents.text import MAX_BYTES, Malformed, decode
from lorelint.documents.values import ABSENT, Nodes, in_normal_form, is_own
from lorelint.model import Fault, KeyPath, Place
from lorelint.records.kinds import Kind
from lorelint.records.record import File, ItemRecord, Record
from lorelint.schema.load import Schemas
from lorelint.schema.validate import Schema
from lorelint.sources.snapshot import Entry, Snapshot, base_name, refusal
from lorelint.wording import nearest, quoted

EMPTY_FILE = Fault(
    "missing-field",
    Place(),
    "this file is empty",
    "If it has lost its records, put them back. If it has none yet, delete the file until it has one.",
)
_OPENING_FENCE = "---\n"
_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_JSON_TYPES: dict[type, tuple[str, ...]] = {
    str: ("string",),
    bool: ("boolean",),
    int: ("integer", "number"),
    float: ("number",),
    list: ("array",),
    dict: ("object",),
    type(None): ("null",),
}


def unreadable(path: str, kind: Kind, error: Malformed) -> Record:
    """Return a record that stands for a file whose bytes cannot be read, so that it can be reported."""
    record = Record(path, base_name(path), kind)
    record.faults = (unparsed("unreadable-file", error),)
    return record


def empty_file_record(file: File) -> Record:
    """Return a record that stands for a file of lines that has none, so that it can be reported."""
    record = Record(file.path, file.name, file.kind)
    record.faults = (EMPTY_FILE,)
    return record


@lru_cache(maxsize=1024)
def _front_matter_regions(end: int) -> tuple[Region]:
    """Return the regions of a file whose front matter ends at an offset. Many files share the result."""
    return (Region(formats.MARKDOWN.syntax, len(_OPENING_FENCE), end),)


# The fields that rules may rely on


def _is_as_shipped(value: object, keys: KeyPath, own: Schema, shipped: Schema) -> bool:
    """Return whether a value has the type and format that the built-in rules expect of its field.

    They were written for lorelint's `shipped` schema, and a project's `own` may drop or retype a field.
    """
    shipped_field = shipped.at(keys)
    # No built-in rule expects anything of these.
    if not shipped_field or not shipped_field["type"] or is_own(keys[-1]):
        return True
    if own.at(keys) is None:
        return False
    value_types = _JSON_TYPES.get(type(value), ())
    if not any(json_type in shipped_field["type"] for json_type in value_types):
        return False
    has_format = shipped.formats.get(shipped_field.get("format", ""))
    if has_format and isinstance(value, str):
        return has_format(value)
    return True


def _filtered(value: object, keys: KeyPath, is_kept: Callable[[object, KeyPath], bool]) -> object:
    """Return a value without the fields that `is_kept` refuses.

    A refused list item becomes None, so that the items after it keep their indexes.
    """
    if keys and not is_kept(value, keys):
        return ABSENT
    if isinstance(value, list):
        items = [_filtered(item, (*keys, index), is_kept) for index, item in enumerate(value)]
        return [None if item is ABSENT else item for item in items]
    if isinstance(value, dict):
        fields = {name: _filtered(field, (*keys, name), is_kept) for name, field in value.items()}
        return {name: field for name, field in fields.items() if field is not ABSENT}
    return value


def valid_fields(data: Any, faults: list[Fault], schema: Schema, shipped: Schema | None) -> Any:
    """Return data without its invalid fields, nor those that `schema` drops or retypes from `shipped`."""
    if not faults and not shipped:
        return data
    invalid = {fault.place.keys for fault in faults}

    def is_kept(value: object, keys: KeyPath) -> bool:
        if keys in invalid:
            return False
        return shipped is None or _is_as_shipped(value, keys, schema, shipped)

    return _filtered(data, (), is_kept)


# Files that hold many records


class _ReachedValue(NamedTuple):
    """A value that a collection's `records` path leads to."""

    keys: KeyPath
    value: object

    @property
    def is_list_item(self) -> bool:
        return bool(self.keys) and isinstance(self.keys[-1], int)


def _has_mapping_for_list(matches: list[_ReachedValue], path: FieldPath, file_record: Record) -> bool:
    """Return whether `records` expects a list, as `items[]` does, where the file has records by name.

    Such a mapping would otherwise be taken for one record.
    """
    if len(matches) != 1 or path.steps[-1] != "[]" or file_record.kind.format.is_lines:
        return False
    [match] = matches
    if not isinstance(match.value, dict) or match.is_list_item:
        return False
    # In JSON or TOML, a mapping at the very top is never taken for a lone record.
    if file_record.is_strict and not match.keys:
        return True
    # A single record would have some plain value, such as a name.
    return all(isinstance(value, dict | list) for value in match.value.values())


def _possible_records_paths(data: object, path: str = "") -> Iterator[str]:
    """Yield each value of `records` that would find groups of fields near the top of some data."""
    if isinstance(data, list):
        if any(isinstance(item, dict) for item in data):
            yield f"{path}[]"
        return
    if not isinstance(data, dict) or not data:
        return
    # A lone group at the top is more likely a wrapper than a record.
    is_wrapper = not path and len(data) == 1
    if all(isinstance(value, dict) for value in data.values()) and not is_wrapper:
        yield f"{path}.*".lstrip(".")
    elif "." not in path:
        # Look no more than two names deep.
        for name, value in data.items():
            yield from _possible_records_paths(value, f"{path}.{name}".lstrip("."))


def _no_records_fault(data: object, kind: Kind) -> Fault:
    """Return the fault for a file in which `records` finds nothing, with the path that may be meant."""
    written = kind.collection.records if kind.collection else None
    possible = list(_possible_records_paths(data))
    meant = possible[0] if len(possible) == 1 else nearest(written or "", possible)
    hint = "Check `records` in the settings."
    if meant:
        hint = f"Did you mean {quoted(meant)}?"
    return Fault("missing-field", Place(), f"this file holds no records at {quoted(written)}", hint)


def _item_locator(file_record: Record) -> Callable[[KeyPath], Nodes]:
    """Return a function that finds the nodes of one record in a file. It parses when it is first called."""
    region = file_record.regions[0]
    text = file_record.text

    @cache
    def locator_for(depth: int) -> Callable[[KeyPath], Nodes]:
        return region.syntax.locator(text[region.start : region.end], depth)

    def locate(keys: KeyPath) -> Nodes:
        locator = locator_for(len(keys))
        return locator(keys)

    return locate


def _schema_in_force(kind: Kind, schemas: Schemas) -> Schema | None:
    """Return the schema that a kind's records are checked against, or None if it has none."""
    if kind.collection and kind.collection.schema:
        return schemas.own[kind.collection.schema]
    if kind.schema:
        return schemas[kind.schema]
    return None


class Reader:
    """Reads files of one kind."""

    def __init__(self, kind: Kind, schemas: Schemas) -> None:
        self.kind = kind
        self.schema = _schema_in_force(kind, schemas)
        self.shipped = schemas.shipped(kind.schema) if kind.schema else None
        self._replaced: Schema | None = None
        """The shipped schema, if the project replaces it. Rules get only the data that suits both."""
        if self.shipped is not self.schema:
            self._replaced = self.shipped
        self._keeps_valid_data_whole = not self._replaced and not kind.without
        self._may_read_quickly = (
            isinstance(kind.format, formats.FrontMatter) and self._keeps_valid_data_whole and not kind.records
        )
        self._advice_if_too_large = "move it elsewhere"
        if kind.collection:
            self._advice_if_too_large = "raise the collection's `max_size`"

    @cached_property
    def names(self) -> FieldNames:
        """The fields by which mangled front matter is recognised."""
        names: list[str] = []
        for schema in (self.schema, self.shipped):
            if schema:
                names += schema.names
        return FieldNames(tuple(dict.fromkeys(names)), self.kind.format.wordless_fields)

    @cached_property
    def _shape(self) -> Shape:
        """What the parser may expect of this kind's files."""
        kind = self.kind
        shape = Shape(
            self.names,
            may_be_list=kind.records is not None,
            is_collection=kind.collection is not None,
            may_lack_fields=kind.collection is not None and kind.collection.front_matter == "optional",
        )
        # With `records`, the schema describes each record and not the file.
        if self.schema is None or kind.records:
            return shape
        top = self.schema.at(()) or {}
        return shape._replace(
            may_be_list=not kind.format.is_lines and "array" in top.get("type", ()),
            known=self.schema.names_at,
            required=cache(self.schema.required_at),
        )

    # Whole files

    def raw(self, snapshot: Snapshot, path: str) -> bytes:
        """Return a file's bytes. Of one past this kind's limit, return only enough to refuse it."""
        raw = snapshot.read(path)
        # `read` stops just past the usual limit, which a collection may have raised.
        if MAX_BYTES < len(raw) <= self.kind.max_bytes:
            with snapshot.open(path) as stream:
                return stream.read(self.kind.max_bytes + 1)
        return raw

    def file(self, snapshot: Snapshot, path: str, name: str, entry: Entry) -> Record:
        """Return the record of a file in a snapshot."""
        try:
            if entry is not Entry.FILE:
                snapshot.list(path)  # A folder that cannot be listed says why.
                raise refusal(entry)
            if not self.kind.is_read:
                return Record(path, name, self.kind)
            return self.content(path, name, self.raw(snapshot, path))
        except Malformed as error:
            return unreadable(path, self.kind, error)

    def content(self, path: str, name: str, raw: bytes) -> Record:
        """Return the record of a file with these bytes."""
        try:
            text = decode(raw, self.kind.max_bytes, self._advice_if_too_large)
            return self._read_quickly(path, name, text) or self.text(path, name, text)
        except Malformed as error:
            return unreadable(path, self.kind, error)

    def _read_quickly(self, path: str, name: str, text: str) -> Record | None:
        """Return the record that `Reader.text` would, by a shortcut for the usual valid page.

        Return None for a file that needs the full parser.
        """
        if not self._may_read_quickly or not text.startswith(_OPENING_FENCE):
            return None
        header, fence, body = text.partition("\n---\n")
        # Such a body may hold more front matter, a comment or the marks of a merge conflict.
        if not fence or "---" in body or "<" in body or ">" in body:
            return None
        fields = load_simple(header.removeprefix(_OPENING_FENCE))
        # A lone field may be a wrapper around the others.
        if type(fields) is not dict or len(fields) < 2:
            return None
        if self.schema and not self.schema.surely_valid(fields):
            return None
        record = Record(path, name, self.kind, text)
        record.data = fields
        record.fields = fields
        record.regions = _front_matter_regions(len(header))
        record.body_start = len(header) + len(fence)
        record.prose = visible(body)
        return record

    def text(self, path: str, name: str, text: str, line: int = 1) -> Record:
        """Return the record of a text, which starts on a line of its file."""
        kind = self.kind
        record = Record(path, name, kind, text, line)
        kind.format.parse(record, self._shape)
        if kind.format.has_prose and not (record.faults and record.has_unreadable_part):
            record.prose = visible(text[record.body_start :])
        data = record.data
        if data is None:
            return record
        # Only a collection's values are composed. A pack's stay as they were saved, since it may hash them.
        # In JSON and TOML, an ASCII text can still spell an accent as `\u0301`.
        if kind.collection and record.is_strict and (not text.isascii() or "\\u" in text):
            data = in_normal_form(data, "NFC")
        if kind.records:
            self._read_items(record, data, kind.records)
        else:
            self._validate(record, data)
        return record

    def mended(self, text: str) -> Mended | None:
        """Return a text with one mistake in its front matter mended, or None if there is no mend for it."""
        mended = mend(text, self.names)
        if mended is None or not mended.chatter or not self.kind.collection:
            return mended
        offsets = front_matter(mended.text)
        if offsets is None:
            return mended
        # In a collection, what stood above the fields may be a title, so it goes to the top of the body.
        _, _, body_start = offsets
        header = mended.text[:body_start].rstrip()
        title = mended.chatter.strip("\n").rstrip()
        body = mended.text[body_start:].lstrip("\n")
        if body:
            return mended._replace(text=f"{header}\n\n{title}\n\n{body}")
        return mended._replace(text=f"{header}\n\n{title}\n")

    # Files of lines

    def lines(self, snapshot: Snapshot, path: str, entry: Entry) -> Iterator[Record]:
        """Yield a record for each line that is not blank. The file is never in memory whole."""
        name = base_name(path)
        try:
            if entry is not Entry.FILE:
                raise refusal(entry)
            with snapshot.open(path) as stream:
                for number, line in json.lines(stream):
                    if number == 1 and line.startswith(_UTF_16_MARKS):
                        decode(line[:2])  # This refuses the whole file, rather than each of its lines.
                    yield self.line(path, name, number, line)
        except Malformed as error:
            yield unreadable(path, self.kind, error)

    def line(self, path: str, name: str, number: int, line: bytes) -> Record:
        """Return the record of one line of a file."""
        try:
            return self.text(path, name, json.decode_line(line), number)
        except Malformed as error:
            # The line may be huge, and a report shows only its start.
            excerpt = line[:1000].decode(errors="replace")
            rule = self.kind.format.syntax.fault
            # A line that is too long was never parsed, so its syntax is not what is wrong.
            if len(line) > MAX_BYTES:
                rule = "unreadable-file"
            record = Record(path, name, self.kind, excerpt, number)
            record.faults = (unparsed(rule, Malformed(error.message, error.hint, (0, len(excerpt)))),)
            return record

    # Files that hold many records

    def _find_records(self, data: Any, path: FieldPath) -> list[_ReachedValue]:
        """Return the values in a file's data that are meant as its records."""
        matches = []
        if data:
            matches = [_ReachedValue(keys, value) for keys, value in path.values(data)]
        # `x-wing` is a record, and `x-notes` is not: what it holds tells them apart.
        for keys, value in path.own_values(data):
            if value and isinstance(value, dict) and not (self.schema and self.schema.faults(value)):
                matches.append(_ReachedValue(keys, value))
        if path.steps[-1] == "[]":
            # In YAML, a list whose last item is taken out is left as null.
            matches = [match for match in matches if match.value is not None or match.is_list_item]
        # RPG Maker starts each list with a null, to make a record's index its id.
        if (
            len(matches) > 1
            and matches[0] == _ReachedValue((0,), None)
            and isinstance(matches[1].value, dict)
        ):
            del matches[0]
        return matches

    def _read_items(self, file_record: Record, data: Any, path: FieldPath) -> None:
        """Give the record of a whole file its `items`, in place of data of its own."""
        file_record.data = {}
        file_record.items = []
        matches = self._find_records(data, path)
        lacks_path = not matches and data and not path.is_in(data)
        if lacks_path or _has_mapping_for_list(matches, path, file_record):
            file_record.faults += (_no_records_fault(data, self.kind),)
            return
        if not file_record.text.strip():
            file_record.faults += (EMPTY_FILE,)
        if matches and file_record.regions:
            locate = _item_locator(file_record)
            file_record.items = [self._item(file_record, match, locate) for match in matches]

    def _item(
        self, file_record: Record, match: _ReachedValue, locate: Callable[[KeyPath], Nodes]
    ) -> ItemRecord:
        """Return one record of a file that holds many. A value that is no mapping gets a fault."""
        item = ItemRecord(file_record, match.keys, locate)
        if isinstance(match.value, dict):
            self._validate(item, match.value)
            return item
        message = f"this is {quoted(match.value)}, where a record with fields should be"
        item.data = {}
        item.lone = match.value
        item.faults = (Fault("invalid-field", Place(), message, "Give it its fields."),)
        return item

    # Validation

    def _validate(self, record: Record, data: Any) -> None:
        """Set a record's `data` and `fields`, and add the faults that the schema finds."""
        schema = self.schema
        if schema is None or (self._keeps_valid_data_whole and schema.surely_valid(data)):
            record.data = data
            record.fields = data
            return
        # Only in YAML can a field be left empty.
        if not record.is_strict:
            data = schema.without_empty(data)
        faults = self._faults(schema, data)
        record.data = data
        record.fields = valid_fields(data, faults, schema, self._replaced)
        record.faults += tuple(fault for fault in faults if not self.kind.format.has_reported(record, fault))

    def _faults(self, schema: Schema, data: Any) -> list[Fault]:
        """Return data's faults against a schema, in which the fields that this kind lacks are unknown."""
        faults = []
        if not schema.surely_valid(data):
            faults = schema.faults(data)
        for name, message in self.kind.without.items():
            faults = [fault for fault in faults if fault.place.keys[:1] != (name,)]
            if name in data:
                hint = f"Name it `x-{name}` to keep it as a note of your own."
                faults.append(Fault("unknown-field", Place((name,), "key"), message, hint))
        return faults
