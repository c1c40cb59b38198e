"""A record with fields changed. What cannot be edited safely raises `Refused`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from lorelint.documents import edits
from lorelint.documents.document import Region
from lorelint.documents.layout import Bare, Block
from lorelint.documents.values import KEY
from lorelint.model import KeyPath, Refused, dotted
from lorelint.records.read import Reader
from lorelint.records.record import Record
from lorelint.schema.expected import allowed_values
from lorelint.schema.validate import Schema


def _region(record: Record, keys: KeyPath) -> Region:
    region = record.region_of(keys)
    if region is None or region.keys == keys:
        raise Refused(f"`{dotted(keys)}` cannot be changed in {record.path} until that file can be read.")
    return region


def _edited(reader: Reader, record: Record, keys: KeyPath, edit: Callable[[str], str]) -> Record:
    """The record with the text of the region that holds `keys` edited."""
    region = _region(record, keys)
    before, after = record.text[: region.start], record.text[max(region.start, region.end) :]
    text = edit(record.text[region.start : region.end])
    # With nothing between two fences, there is no line break before the second to spare.
    gap = "\n" if after and not after.startswith("\n") and not text.endswith("\n") else ""
    result = reader.text(record.path, record.name, before + text + gap + after, record.line)
    if result.region_of(keys) is None or result.prose != record.prose:
        raise Refused(f"That value of `{dotted(keys)}` would break {record.path}.")
    return result


def as_written(schema: Schema | None, keys: KeyPath, value: object) -> object:
    """A value marked for the one layout, in which an enum's and a list's item have no quotes."""
    if isinstance(value, str) and schema:
        return Bare(value) if isinstance(keys[-1], int) or allowed_values(schema.at(keys) or {}) else value
    return value


def with_values(reader: Reader, record: Record, values: Mapping[KeyPath, object]) -> Record:
    """Replaces or adds fields, by their key paths from the top of the file, and renames each `KEY`.

    Each region is parsed a few times, however many of its values change.
    """
    schema, by_region = reader.schema, dict[Region, dict[KeyPath, object]]()
    depth = len(record.items[0].keys) if record.items else 0
    for keys, value in values.items():
        if keys[-1] != KEY:
            region = _region(record, keys)
            written = as_written(schema, keys[depth:], value)
            if region.keys and isinstance(value, list | tuple):
                # What reads a named block in a page is often no full YAML parser.
                written = Block(value)
            by_region.setdefault(region, {})[keys[len(region.keys) :]] = written

    def order(prefix: KeyPath, keys: KeyPath) -> Sequence[str]:
        return schema.names_at((*prefix, *keys)[depth:]) if schema else ()

    for region, inner in by_region.items():
        edit = partial(region.syntax.set_values, values=inner, order=partial(order, region.keys))
        record = _edited(reader, record, (*region.keys, *next(iter(inner))), edit)
    for keys in sorted((keys for keys in values if keys[-1] == KEY), key=len, reverse=True):
        record = with_name(reader, record, keys[:-1], str(values[keys]))
    return record


def with_name(reader: Reader, record: Record, keys: KeyPath, name: str) -> Record:
    region = _region(record, keys)
    inner = keys[len(region.keys) :]
    return _edited(reader, record, keys, lambda text: region.syntax.rename_key(text, inner, name))


def with_entry(reader: Reader, record: Record, keys: KeyPath, entry: Mapping[str, object]) -> Record:
    """Adds a mapping to a list in YAML."""
    inner = keys[len(_region(record, keys).keys) :]
    return _edited(reader, record, keys, lambda text: edits.append_entry(text, inner, entry))
