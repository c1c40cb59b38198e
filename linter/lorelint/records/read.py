"""Reads files into records: bytes to text, text to fields, and fields against their schema."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any

from lorelint.documents import json
from lorelint.documents.fields import flat, load_fields, load_list
from lorelint.documents.markdown import BLOCKS, blocks, front_matter
from lorelint.documents.recovery import Mended, Names, further_memories, known_key, mend
from lorelint.documents.text import MAX_BYTES, Malformed, conflict_in, decode, line_span
from lorelint.documents.values import in_form, is_own
from lorelint.documents.wrapping import wrapper
from lorelint.lore.prose import visible
from lorelint.model import Fault, KeyPath, Place, Span
from lorelint.records.damage import block_fault, front_matter_fault, wrapper_fault
from lorelint.records.kinds import Kind
from lorelint.records.record import Record, Region
from lorelint.records.usable import usable
from lorelint.schema.load import Schemas
from lorelint.sources.snapshot import Entry, Snapshot, base_name, refusal


def _fault(rule: str, error: Malformed, offset: int = 0, otherwise: Span | None = None) -> Fault:
    span = (error.span[0] + offset, error.span[1] + offset) if error.span else otherwise
    return Fault(rule, Place(span=span), error.message, error.hint)


@lru_cache(maxsize=1024)
def _header_region(end: int) -> tuple[Region]:
    return (Region((), len("---\n"), end),)


def unreadable(path: str, kind: Kind, error: Malformed) -> Record:
    record = Record(path, base_name(path), kind)
    record.faults = (_fault("unreadable-file", error),)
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
        self._is_plain = kind.form == "front matter" and not self._retyped and not kind.without
        whole = (self.schema and self.schema.at(())) or {}
        self._may_be_list = kind.form in ("yaml", "json") and "array" in whole.get("type", ())
        self._needed_blocks = [name for name in BLOCKS if name in whole.get("required", ())]

    @cached_property
    def names(self) -> Names:
        """The fields by which mangled front matter is recognised."""
        schemas = [schema for schema in (self.schema, self.shipped) if schema]
        return tuple(dict.fromkeys(name for schema in schemas for name in schema.names))

    def file(self, snapshot: Snapshot, path: str, name: str, entry: Entry) -> Record:
        try:
            if entry is not Entry.FILE:
                snapshot.list(path)  # A folder that cannot be listed says why.
                raise refusal(entry)
            if self.kind.form == "none":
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
        record = Record(path, name, self.kind, line=number)
        try:
            record.text = json.decode_line(line)
        except Malformed as error:
            record.text = line[:1000].decode(errors="replace")
            rule = "unreadable-file" if len(line) > MAX_BYTES else "invalid-json"
            record.faults = (_fault(rule, error, otherwise=(0, len(record.text))),)
            return record
        self._json(record)
        return record

    def text(self, path: str, name: str, text: str) -> Record:
        record, form = Record(path, name, self.kind, text), self.kind.form
        if form == "text":
            record.prose = text
        elif ("<" in text or ">" in text) and form != "json" and (conflict := conflict_in(text)):
            record.faults = (_fault("invalid-yaml", conflict),)
        elif form == "front matter":
            if (data := self._front_matter(record)) is not None:
                self._validate(record, data)
                self._body(record)
        elif form == "yaml":
            if (data := self._yaml(record, (), 0, len(text))) is not None:
                self._validate(record, data)
        elif form == "json":
            self._json(record)
        else:
            self._soul(record)
        return record

    def mended(self, text: str) -> Mended | None:
        """The text with sound front matter, if it needs no guess and is an improvement."""
        mended = mend(text, self.names)
        return mended if mended and mended.text != text and front_matter(mended.text) else None

    def _front_matter(self, record: Record) -> dict[str, Any] | None:
        text = record.text
        if parts := front_matter(text):
            start, end, record.body_start = parts
            data = self._yaml(record, (), start, end)
            if data or (data is not None and not self._is_doubled(text)):
                return data
        mended = self.mended(text)
        if mended and parts and mended.cause == "unclosed" and self._is_closed(text, *parts):
            return None
        if mended or not parts:
            record.faults, record.regions = (front_matter_fault(text, mended, self.names),), ()
            record.body_start = 0
        return None

    def _is_doubled(self, text: str) -> bool:
        mended = self.mended(text)
        return mended is not None and mended.cause == "doubled"

    def _is_closed(self, text: str, start: int, end: int, body_start: int) -> bool:
        """Whether a second `---` ends the fields, and is no rule line in a body or another memory's start."""
        return "\n\n" not in text[start:end] and not known_key(self.names).match(text, body_start)

    def _yaml(self, record: Record, keys: KeyPath, start: int, end: int) -> dict[str, Any] | None:
        try:
            data = (load_list if self._may_be_list else load_fields)(record.text[start:end])
        except Malformed as error:
            record.faults += (_fault("invalid-yaml", error, start),)
            data = None
        if self.schema and isinstance(data, dict) and len(data) == 1:
            [name], required = data, (self.schema.at(keys) or {}).get("required", ())
            is_known = is_own(name) or name in (*required, *self.schema.names_at(keys))
            if span := not is_known and wrapper(record.text[start:end], data, required):
                # Read through, so that the fields are checked, and guarded, as if they stood in place.
                record.faults += (wrapper_fault((*keys, name), (start + span[0], start + span[1])),)
                data, start = data[name], start + span[1]
        record.regions += (Region(keys, start, end, data is not None),)
        return data

    def _json(self, record: Record) -> None:
        try:
            data = json.load_object(record.text, self._may_be_list)
        except Malformed as error:
            record.faults = (_fault("invalid-json", error, otherwise=line_span(record.text, 0)),)
            return
        record.regions = (Region((), 0, len(record.text)),)
        # A ledger's text stays as it was saved, because it is hashed.
        if self.kind.collection and (not record.text.isascii() or "\\u" in record.text):
            data = in_form(data, "NFC")
        self._validate(record, data)

    def _body(self, record: Record) -> None:
        body = record.text[record.body_start :]
        if "---" in body and self.kind.name == "memory" and (more := further_memories(body, self.names)):
            start = record.body_start + more[0]
            message = f"this file holds {len(more) + 1} memories, and each needs a file of its own"
            hint = "The second starts here. Move it, and any after it, into new files."
            record.faults += (Fault("multiple-memories", Place(span=(start, start + 3)), message, hint),)
        else:
            record.prose = visible(body)

    def _soul(self, record: Record) -> None:
        front = self._front_matter(record) if self.kind.form == "front matter and blocks" else {}
        if not record.text.strip() and front is None:
            return
        data = {key: value for key, value in (front or {}).items() if key not in BLOCKS}
        every = blocks(record.text, record.body_start)
        for name in BLOCKS:
            found = [block for block in every if block.name == name]
            if len(found) == 1 and found[0].closed:
                if (fields := self._yaml(record, (name,), *found[0].content)) is not None:
                    data[name] = fields
            elif found or (
                name in self._needed_blocks and ("\n" in record.text.strip() or front is not None)
            ):
                record.faults += (block_fault(name, found, record.text),)
        self._validate(record, data)
        # A part that could not be parsed has been reported once. Its fields are not missing as well.
        record.faults = tuple(
            fault
            for fault in record.faults
            if fault.rule != "missing-field"
            or len(fault.place.keys) > 1
            or (front is not None and fault.place.keys[0] not in BLOCKS)
        )
        for name in set(BLOCKS).intersection(front or ()):
            hint = f"Move what it holds into the ```{name} block below."
            message = f"`{name}` belongs in a block, not among the fields at the top"
            record.faults += (Fault("unknown-field", Place(span=(0, 3)), message, hint),)

    def _validate(self, record: Record, data: Any) -> None:
        schema, without = self.schema, self.kind.without
        if schema is None or (not self._retyped and not without and schema.surely_valid(data)):
            record.data = record.fields = data
            return
        faults: list[Fault] = []
        if self.kind.form not in ("json", "lines"):
            data = schema.without_empty(data)
        if not schema.surely_valid(data):
            faults = schema.faults(data)
        for name in without:
            faults = [fault for fault in faults if fault.place.keys[:1] != (name,)]
            if name in data:
                message = f"a town's memory has no `{name}`"
                hint = f"Name it `x-{name}` to keep it as a note of your own."
                faults.append(Fault("unknown-field", Place((name,), "key"), message, hint))
        record.data, record.fields = data, usable(data, faults, schema, self._retyped)
        record.faults += tuple(faults)
