"""A record with one field changed. What cannot be edited safely raises `Refused`."""

import json
from collections.abc import Callable, Mapping

from lorelint.documents import edits
from lorelint.documents.layout import Bare
from lorelint.model import KeyPath, Place, Refused, dotted
from lorelint.records.read import Reader
from lorelint.records.record import Record
from lorelint.schema.expected import allowed_values


def _edited(reader: Reader, record: Record, keys: KeyPath, edit: Callable[[str, KeyPath], str]) -> Record:
    region = record.region_of(keys)
    if region is None or region.keys == keys:
        raise Refused(f"`{dotted(keys)}` cannot be changed in {record.path} until that file can be read.")
    before, after = record.text[: region.start], record.text[max(region.start, region.end) :]
    text = edit(record.text[region.start : region.end], keys[len(region.keys) :])
    # With nothing between two fences, there is no line break before the second to spare.
    gap = "\n" if after and not after.startswith("\n") and not text.endswith("\n") else ""
    result = reader.text(record.path, record.name, before + text + gap + after)
    if result.region_of(keys) is None or result.prose != record.prose:
        raise Refused(f"That value of `{dotted(keys)}` would break {record.path}.")
    return result


def _with_json_value(reader: Reader, record: Record, keys: KeyPath, value: object) -> Record:
    span = record.span(Place(keys)) if keys in record.nodes() else None
    if span is None:
        raise Refused(f"There is no `{dotted(keys)}` in {record.path}.")
    text = record.text[: span[0]] + json.dumps(value, ensure_ascii=False) + record.text[span[1] :]
    if record.kind.form == "lines":
        return reader.line(record.path, record.name, record.line, text.encode())
    return reader.text(record.path, record.name, text)


def with_value(reader: Reader, record: Record, keys: KeyPath, value: object) -> Record:
    if record.kind.form in ("json", "lines"):
        return _with_json_value(reader, record, keys, value)
    schema = reader.schema
    if isinstance(value, str) and schema:
        is_word = isinstance(keys[-1], int) or allowed_values(schema.at(keys) or {})
        value = Bare(value) if is_word else value
    order = schema.names_at(keys[:-1]) if schema else ()
    return _edited(reader, record, keys, lambda text, inner: edits.set_value(text, inner, value, order))


def with_name(reader: Reader, record: Record, keys: KeyPath, name: str) -> Record:
    if record.kind.form == "json" and (key := record.nodes()[keys].key):
        text = record.text[: key[0]] + json.dumps(name, ensure_ascii=False) + record.text[key[1] :]
        return reader.text(record.path, record.name, text)
    return _edited(reader, record, keys, lambda text, inner: edits.rename_key(text, inner, name))


def with_entry(reader: Reader, record: Record, keys: KeyPath, entry: Mapping[str, object]) -> Record:
    return _edited(reader, record, keys, lambda text, inner: edits.append_entry(text, inner, entry))
