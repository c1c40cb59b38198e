"""Reads files into records: bytes to text, text to fields, and fields against their schema."""

from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from typing import Any

from lorelint.documents import formats, json
from lorelint.documents.document import Region, unparsed
from lorelint.documents.fields import flat
from lorelint.documents.formats.format import Shape
from lorelint.documents.formats.front_matter import mended
from lorelint.documents.recovery.mending import Mended, Names
from lorelint.documents.text import MAX_BYTES, Malformed, decode
from lorelint.documents.values import in_form
from lorelint.lore.prose import visible
from lorelint.model import Fault, Place
from lorelint.records.kinds import Kind
from lorelint.records.record import Record
from lorelint.records.valid_fields import valid_fields
from lorelint.schema.load import Schemas
from lorelint.sources.snapshot import Entry, Snapshot, base_name, refusal


@lru_cache(maxsize=1024)
def _header_region(end: int) -> tuple[Region]:
    return (Region(formats.MARKDOWN.syntax, len("---\n"), end),)


def unreadable(path: str, kind: Kind, error: Malformed) -> Record:
    record = Record(path, base_name(path), kind)
    record.faults = (unparsed("unreadable-file", error),)
    return record


class Reader:
    """Reads files of one kind."""

    def __init__(self, kind: Kind, schemas: Schemas) -> None:
        self.kind = kind
        own = kind.collection and kind.collection.schema
        self.schema = schemas.own[own] if own else schemas[kind.schema] if kind.schema else None
        self.shipped = schemas.shipped(kind.schema) if kind.schema else None
        # Rules were written for the shipped schema, so under another only part of the data suits them.
        self._retyped = self.shipped if self.shipped is not self.schema else None
        self._is_plain = kind.format is formats.MARKDOWN and not self._retyped and not kind.without

    @cached_property
    def names(self) -> Names:
        """The fields by which mangled front matter is recognised."""
        schemas = [schema for schema in (self.schema, self.shipped) if schema]
        return tuple(dict.fromkeys(name for schema in schemas for name in schema.names))

    @cached_property
    def _shape(self) -> Shape:
        schema = self.schema
        if schema is None:
            return Shape()
        return Shape(
            self.names,
            may_be_list="array" in (schema.at(()) or {}).get("type", ()),
            may_run_together=self.kind.may_run_together,
            known=schema.names_at,
            required=cache(lambda keys: (schema.at(keys) or {}).get("required", ())),
        )

    def file(self, snapshot: Snapshot, path: str, name: str, entry: Entry) -> Record:
        try:
            if entry is not Entry.FILE:
                snapshot.list(path)  # A folder that cannot be listed says why.
                raise refusal(entry)
            if not self.kind.is_read:
                return Record(path, name, self.kind)
            return self.content(path, name, snapshot.read(path))
        except Malformed as error:
            return unreadable(path, self.kind, error)

    def content(self, path: str, name: str, raw: bytes) -> Record:
        try:
            text = decode(raw)
            return self._usual(path, name, text) or self.text(path, name, text)
        except Malformed as error:
            return unreadable(path, self.kind, error)

    def _usual(self, path: str, name: str, text: str) -> Record | None:
        """What `text` gives for a valid file with plain fields and plain prose, in fewer steps."""
        header, fence, body = text.partition("\n---\n")
        if not (self._is_plain and fence and header.startswith("---\n")):
            return None
        if "---" in body or "<" in body or ">" in body:
            return None
        fields = flat(header[4:])
        if not (fields and self.schema and self.schema.surely_valid(fields)):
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
            if self.kind.collection and format.syntax.is_strict and (not text.isascii() or "\\u" in text):
                data = in_form(data, "NFC")
            self._validate(record, data)
        return record

    def mended(self, text: str) -> Mended | None:
        return mended(text, self.names)

    def _validate(self, record: Record, data: Any) -> None:
        schema, without, format = self.schema, self.kind.without, self.kind.format
        if schema is None or (not self._retyped and not without and schema.surely_valid(data)):
            record.data = record.fields = data
            return
        faults: list[Fault] = []
        if not format.syntax.is_strict:
            data = schema.without_empty(data)
        if not schema.surely_valid(data):
            faults = schema.faults(data)
        for name in without:
            faults = [fault for fault in faults if fault.place.keys[:1] != (name,)]
            if name in data:
                message = f"a town's memory has no `{name}`"
                hint = f"Name it `x-{name}` to keep it as a note of your own."
                faults.append(Fault("unknown-field", Place((name,), "key"), message, hint))
        record.data, record.fields = data, valid_fields(data, faults, schema, self._retyped)
        record.faults += tuple(fault for fault in faults if not format.has_reported(record, fault))
