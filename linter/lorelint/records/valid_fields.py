"""The part of a record's data that rules may rely on."""

from typing import Any

from lorelint.documents.values import ABSENT, is_own
from lorelint.model import Fault, KeyPath
from lorelint.schema.validate import Schema

_JSON_TYPES: dict[type, tuple[str, ...]] = {
    str: ("string",),
    bool: ("boolean",),
    int: ("integer", "number"),
    float: ("number",),
    list: ("array",),
    dict: ("object",),
    type(None): ("null",),
}


def _is_as_shipped(value: object, keys: KeyPath, own: Schema, shipped: Schema) -> bool:
    """Whether a project's own schema has kept a field, with the type that the rules expect."""
    usual = shipped.at(keys)
    if not usual or not usual["type"] or is_own(keys[-1]):
        return True
    if own.at(keys) is None or not set(usual["type"]).intersection(_JSON_TYPES.get(type(value), ())):
        return False
    check = shipped.formats.get(usual.get("format", ""))
    return check is None or not isinstance(value, str) or check(value)


def valid_fields(data: Any, faults: list[Fault], schema: Schema, shipped: Schema | None) -> Any:
    """The data without what is at fault, nor what `schema` drops or retypes from `shipped`."""
    if not faults and not shipped:
        return data
    spoiled = {fault.place.keys for fault in faults}

    def kept(value: object, keys: KeyPath) -> object:
        if keys and (keys in spoiled or (shipped and not _is_as_shipped(value, keys, schema, shipped))):
            return ABSENT
        if isinstance(value, list):
            items = (kept(item, (*keys, index)) for index, item in enumerate(value))
            return [None if item is ABSENT else item for item in items]
        if isinstance(value, dict):
            pairs = ((key, kept(item, (*keys, key))) for key, item in value.items())
            return {key: item for key, item in pairs if item is not ABSENT}
        return value

    return kept(data, ())
