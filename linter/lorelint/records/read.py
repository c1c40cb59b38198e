"""Reads files into records: bytes to text, text to fields, and fields against their schema."""

from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from typing import Any

from lorelint.documents import formats, json
from lorelint.documents.document import Region, unparsed
from lorelint.documents.fences import front_matter
from lorelint.documents.field_path import FieldPath
from lorelint.documents.formats import Shape
from lorelint.documents.prose import visible
from lorelint.documents.recovery import FieldNames, Mended, mend
from lorelint.documents.simple_yaml import load_simple
from lorelint.documents.text import MAX_BYTES, Malformed, decode
from lorelint.documents.values import Nodes, in_form
from lorelint.model import Fault, KeyPath, Place
from lorelint.records.kinds import Kind
from lorelint.records.record import File, Item, Record
from lorelint.records.valid_fields import valid_fields
from lorelint.schema.load import Schemas
from lorelint.sources.snapshot import Entry, Snapshot, base_name, refusal
from lorelint.wording import nearest, quoted

EMPTY_FILE = Fault(
    "missing-field",
    Place(),
    "this file is empty",
    "If it has lost its records, put them back. If it has none yet, delete the file until it has one.",
)


@lru_cache(maxsize=1024)
def _header_region(end: int) -> tuple[Region]:
    return (Region(formats.MARKDOWN.syntax, len("---\n"), end),)


def unreadable(path: str, kind: Kind, error: Malformed) -> Record:
    record = Record(path, base_name(path), kind)
    record.faults = (unparsed("unreadable-file", error),)
    return record


def emptied(file: File) -> Record:
    """Return a record that stands for a file of lines that has none, so that it can be reported."""
    record = Record(file.path, file.name, file.kind)
    record.faults = (EMPTY_FILE,)
    return record


def _is_no_list(found: list[tuple[KeyPath, object]], path: FieldPath, whole: Record) -> bool:
    """Whether `[]` met a group that holds the records. A group may also be a lone record."""
    if len(found) != 1 or path.steps[-1] != "[]":
        return False
    [(keys, group)] = found
    if not isinstance(group, dict) or (keys and isinstance(keys[-1], int)) or whole.kind.format.is_lines:
        return False
    return (whole.is_strict and not keys) or all(isinstance(each, dict | list) for each in group.values())


def _places_of_records(data: object, path: str = "") -> Iterator[str]:
    if isinstance(data, list) and any(isinstance(each, dict) for each in data):
        yield f"{path}[]"
    elif isinstance(data, dict) and data:
        if all(isinstance(each, dict) for each in data.values()) and (path or len(data) > 1):
            yield f"{path}.*".lstrip(".")
        elif "." not in path:
            for name, inner in data.items():
                yield from _places_of_records(inner, f"{path}.{name}".lstrip("."))


def _records_hint(data: object, path: FieldPath) -> str:
    places = list(_places_of_records(data))
    meant = places[0] if len(places) == 1 else nearest(".".join(path.steps).replace(".[]", "[]"), places)
    return f"Did you mean {quoted(meant)}?" if meant else "Check `records` in the settings."


class Reader:
    """Reads files of one kind."""

    def __init__(self, kind: Kind, schemas: Schemas) -> None:
        self.kind = kind
        own = kind.collection and kind.collection.schema
        self.schema = schemas.own[own] if own else schemas[kind.schema] if kind.schema else None
        self.shipped = schemas.shipped(kind.schema) if kind.schema else None
        # Rules were written for the shipped schema, so under another only part of the data suits them.
        self._retyped = self.shipped if self.shipped is not self.schema else None
        self._is_plain = isinstance(kind.format, formats.FrontMatter) and not (
            self._retyped or kind.without or kind.records
        )
        self._if_too_large = "raise the collection's `max_size`" if kind.collection else "move it elsewhere"

    @cached_property
    def names(self) -> FieldNames:
        """The fields by which mangled front matter is recognised."""
        schemas = [schema for schema in (self.schema, self.shipped) if schema]
        known = tuple(dict.fromkeys(name for schema in schemas for name in schema.names))
        return FieldNames(known, self.kind.format.wordless_fields)

    @cached_property
    def _shape(self) -> Shape:
        schema, kind = self.schema, self.kind
        shape = Shape(
            self.names,
            may_be_list=kind.records is not None,
            is_collection=kind.collection is not None,
            may_lack_fields=kind.collection is not None and kind.collection.front_matter == "optional",
        )
        if schema is None or kind.records:
            return shape
        return shape._replace(
            may_be_list=not kind.format.is_lines and "array" in (schema.at(()) or {}).get("type", ()),
            known=schema.names_at,
            required=cache(lambda keys: (schema.at(keys) or {}).get("required", ())),
        )

    def raw(self, snapshot: Snapshot, path: str) -> bytes:
        """A file's bytes. Of one past this kind's limit, only enough to refuse it."""
        raw = snapshot.read(path)
        if MAX_BYTES < len(raw) <= self.kind.max_bytes:
            with snapshot.open(path) as stream:
                return stream.read(self.kind.max_bytes + 1)
        return raw

    def file(self, snapshot: Snapshot, path: str, name: str, entry: Entry) -> Record:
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
        try:
            text = decode(raw, self.kind.max_bytes, self._if_too_large)
            return self._usual(path, name, text) or self.text(path, name, text)
        except Malformed as error:
            return unreadable(path, self.kind, error)

    def _usual(self, path: str, name: str, text: str) -> Record | None:
        """What `text` gives for a valid file with plain fields and plain prose, in fewer steps."""
        if not (self._is_plain and text.startswith("---\n")):
            return None
        header, fence, body = text.partition("\n---\n")
        if not fence or "---" in body or "<" in body or ">" in body:
            return None
        fields = load_simple(header[4:])
        if (
            type(fields) is not dict
            or len(fields) < 2
            or (self.schema and not self.schema.surely_valid(fields))
        ):
            return None
        record = Record(path, name, self.kind, text)
        record.data = record.fields = fields
        record.regions, record.body_start = _header_region(len(header)), len(header) + len(fence)
        record.prose = visible(body)
        return record

    def lines(self, snapshot: Snapshot, path: str, entry: Entry) -> Iterator[Record]:
        """A record for each line that is not blank. The file is never in memory whole."""
        name = base_name(path)
        try:
            if entry is not Entry.FILE:
                raise refusal(entry)
            with snapshot.open(path) as stream:
                for number, line in json.lines(stream):
                    if number == 1 and line.startswith((b"\xff\xfe", b"\xfe\xff")):
                        decode(line[:2])
                    yield self.line(path, name, number, line)
        except Malformed as error:
            yield unreadable(path, self.kind, error)

    def line(self, path: str, name: str, number: int, line: bytes) -> Record:
        try:
            return self.text(path, name, json.decode_line(line), number)
        except Malformed as error:
            record = Record(path, name, self.kind, line[:1000].decode(errors="replace"), number)
            rule = "unreadable-file" if len(line) > MAX_BYTES else self.kind.format.syntax.fault
            record.faults = (unparsed(rule, Malformed(error.message, error.hint, (0, len(record.text)))),)
            return record

    def text(self, path: str, name: str, text: str, line: int = 1) -> Record:
        record, format = Record(path, name, self.kind, text, line), self.kind.format
        format.parse(record, self._shape)
        if format.has_prose and not (record.faults and record.is_damaged):
            record.prose = visible(text[record.body_start :])
        if (data := record.data) is not None:
            # A ledger's text stays as it was saved, because it is hashed.
            if self.kind.collection and record.is_strict and (not text.isascii() or "\\u" in text):
                data = in_form(data, "NFC")
            if self.kind.records:
                record.data, record.items = {}, list(self._items(record, data, self.kind.records))
            else:
                self._validate(record, data)
        return record

    def _items(self, whole: Record, data: Any, path: FieldPath) -> Iterator[Item]:
        found = list(path.values(data)) if data else []
        # `x-wing` is a record, and `x-notes` is not: what it holds tells them apart.
        found += (
            (keys, value)
            for keys, value in path.own_values(data)
            if value and isinstance(value, dict) and not (self.schema and self.schema.faults(value))
        )
        if path.steps[-1] == "[]":  # In YAML, a list whose last item is taken out is left as null.
            found = [(keys, value) for keys, value in found if value is not None or isinstance(keys[-1], int)]
        if found[1:] and found[0] == ((0,), None) and isinstance(found[1][1], dict):
            del found[0]  # RPG Maker starts each list so, to make a record's place its id.
        if (not found and data and not path.is_in(data)) or _is_no_list(found, path, whole):
            said, found = quoted(self.kind.collection and self.kind.collection.records), []
            message = f"this file holds no records at {said}"
            whole.faults += (Fault("missing-field", Place(), message, _records_hint(data, path)),)
        elif not whole.text.strip():
            whole.faults += (EMPTY_FILE,)
        if not found or not whole.regions:
            return
        syntax, start, end, *_ = whole.regions[0]
        text = whole.text
        locator = cache(lambda depth: syntax.locator(text[start:end], depth))

        def locate(keys: KeyPath) -> Nodes:
            return locator(len(keys))(keys)

        for keys, value in found:
            item = Item(whole, keys, locate)
            if isinstance(value, dict):
                self._validate(item, value)
            else:
                message = f"this is {quoted(value)}, where a record with fields should be"
                item.data, item.lone = {}, value
                item.faults = (Fault("invalid-field", Place(), message, "Give it its fields."),)
            yield item

    def mended(self, text: str) -> Mended | None:
        """In a collection, what stood above the fields may be a title, so it goes to the top of the body."""
        found = mend(text, self.names)
        if not (found and found.chatter and self.kind.collection and (parts := front_matter(found.text))):
            return found
        fields, body = found.text[: parts[2]].rstrip(), found.text[parts[2] :].lstrip("\n")
        lead = found.chatter.strip("\n").rstrip()
        return found._replace(text=f"{fields}\n\n{lead}\n" + (body and f"\n{body}"))

    def _validate(self, record: Record, data: Any) -> None:
        schema, without, format = self.schema, self.kind.without, self.kind.format
        if schema is None or (not self._retyped and not without and schema.surely_valid(data)):
            record.data = record.fields = data
            return
        faults: list[Fault] = []
        if not record.is_strict:
            data = schema.without_empty(data)
        if not schema.surely_valid(data):
            faults = schema.faults(data)
        for name, message in without.items():
            faults = [fault for fault in faults if fault.place.keys[:1] != (name,)]
            if name in data:
                hint = f"Name it `x-{name}` to keep it as a note of your own."
                faults.append(Fault("unknown-field", Place((name,), "key"), message, hint))
        record.data, record.fields = data, valid_fields(data, faults, schema, self._retyped)
        record.faults += tuple(fault for fault in faults if not format.has_reported(record, fault))
