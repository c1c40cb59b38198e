"""Changes a record's fields. What cannot be edited safely raises `Refused`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from lorelint.documents import edits
from lorelint.documents.document import Region
from lorelint.documents.layout import Bare, BlockList
from lorelint.documents.values import KEY
from lorelint.model import KeyPath, Refused, dotted
from lorelint.records.read import Reader
from lorelint.records.record import Record
from lorelint.schema.expected import allowed_values
from lorelint.schema.validate import Schema


class UneditableFile(Refused):
    """A field cannot be changed because of the file that holds it, which the message names."""


def _region(record: Record, keys: KeyPath) -> Region:
    """Return the region of a record's text that holds a field."""
    region = record.region_of(keys)
    # Only a field inside a parsed region can be edited, and not the region as a whole.
    if region is None or region.keys == keys:
        message = f"`{dotted(keys)}` cannot be changed in {record.path} until that file can be read."
        raise UneditableFile(message)
    return region


def _edit_region(reader: Reader, record: Record, keys: KeyPath, edit: Callable[[str], str]) -> Record:
    """Return the record as it reads after `edit` has rewritten the region that holds a field.

    Refuse an edit after which that region cannot be read, or the body differs.
    """
    region = _region(record, keys)
    above = record.text[: region.start]
    below = record.text[max(region.start, region.end) :]
    text = edit(record.text[region.start : region.end])
    if below and not below.startswith("\n") and not text.endswith("\n"):
        # With nothing between two fences, there is no line break before the second to spare.
        text += "\n"
    edited = reader.text(record.path, record.name, above + text + below, record.line)
    if edited.region_of(keys) is None or edited.prose != record.prose:
        raise UneditableFile(f"That value of `{dotted(keys)}` would break {record.path}.")
    return edited


def as_written(schema: Schema | None, keys: KeyPath, value: object) -> object:
    """Mark a text to be written without quotes if it is a list's item, or one of its field's choices."""
    if not isinstance(value, str) or not schema:
        return value
    if isinstance(keys[-1], int) or allowed_values(schema.at(keys) or {}):
        return Bare(value)
    return value


def _set_values(reader: Reader, record: Record, values: Mapping[KeyPath, object]) -> Record:
    """Replace or add fields. Each region is parsed only a few times, however many of its values change."""
    schema = reader.schema
    # In a file of many records, the schema describes what lies this many keys down.
    record_depth = len(record.items[0].keys) if record.items else 0
    by_region: dict[Region, dict[KeyPath, object]] = {}
    for keys, value in values.items():
        region = _region(record, keys)
        written = as_written(schema, keys[record_depth:], value)
        # A region with keys is a named block inside a page, and not its front matter.
        if region.keys and isinstance(value, list | tuple):
            # What reads such a block is often no full YAML parser, so each item gets a line.
            written = BlockList(value)
        by_region.setdefault(region, {})[keys[len(region.keys) :]] = written

    def field_order(region: Region, keys: KeyPath) -> Sequence[str]:
        """Return the schema's order for the fields of a group, which says where a new one goes."""
        if not schema:
            return ()
        return schema.names_at((*region.keys, *keys)[record_depth:])

    for region, region_values in by_region.items():
        edit = partial(region.syntax.set_values, values=region_values, order=partial(field_order, region))
        # Any one of the fields serves to find the region again.
        first_keys = next(iter(region_values))
        record = _edit_region(reader, record, (*region.keys, *first_keys), edit)
    return record


def _rename_field(reader: Reader, record: Record, keys: KeyPath, name: str) -> Record:
    region = _region(record, keys)
    keys_in_region = keys[len(region.keys) :]
    return _edit_region(
        reader, record, keys, lambda text: region.syntax.rename_key(text, keys_in_region, name)
    )


def with_values(reader: Reader, record: Record, values: Mapping[KeyPath, object]) -> Record:
    """Return a record with fields replaced or added, by their key paths from the top of its file.

    A key path that ends in `KEY` gives the field before that a new name.
    """
    new_values = {keys: value for keys, value in values.items() if keys[-1] != KEY}
    new_names = {keys[:-1]: str(name) for keys, name in values.items() if keys[-1] == KEY}
    record = _set_values(reader, record, new_values)
    # The innermost go first, while the names on the way to them still hold.
    for keys in sorted(new_names, key=len, reverse=True):
        record = _rename_field(reader, record, keys, new_names[keys])
    return record


def with_entry(reader: Reader, record: Record, keys: KeyPath, entry: Mapping[str, object]) -> Record:
    """Return a record with a group of fields added to the end of a list in YAML."""
    region = _region(record, keys)
    keys_in_region = keys[len(region.keys) :]
    return _edit_region(reader, record, keys, lambda text: edits.append_entry(text, keys_in_region, entry))
