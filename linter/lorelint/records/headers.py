"""Front matter that is simple and valid, known for that in few steps."""

from typing import Any

from lorelint.documents.simple_yaml import load_simple
from lorelint.schema.validate import Schema

_OF_EACH_FIELD_ALONE = {"properties", "patternProperties", "additionalProperties"}
_HARMLESS = {"$schema", "$id", "$comment", "title", "description", "type", "required"}
_MOST_LINES, _LONGEST_HEADER = 1 << 15, 1000


class Headers:
    """Most lines of a world recur thousands of times. Each that stood in a valid header is remembered.

    If the schema judges each field alone, a header that has only such lines, and lacks no field, is valid.
    """

    def __init__(self, schema: Schema | None) -> None:
        self._schema, document = schema, schema.document if schema else {}
        self._learns = bool(
            schema and not schema.source and document.keys() <= _OF_EACH_FIELD_ALONE | _HARMLESS
        )
        self._required = frozenset(document.get("required", ()) if self._learns else ())
        self._sound: dict[str, tuple[str, Any]] = {}

    def fields(self, header: str) -> dict[str, Any] | None:
        """None only means that the parser or the validator of record must decide."""
        if self._learns:
            lines = header.split("\n")
            try:
                fields = dict(map(self._sound.__getitem__, lines))
                return fields if len(fields) == len(lines) and fields.keys() >= self._required else None
            except KeyError:
                pass
        fields = load_simple(header)
        # A lone field may be a wrapper around the others.
        if (
            type(fields) is not dict
            or len(fields) < 2
            or (self._schema and not self._schema.surely_valid(fields))
        ):
            return None
        if self._learns and len(fields) == len(lines) and header[0] != " " and len(header) < _LONGEST_HEADER:
            if len(self._sound) > _MOST_LINES:
                self._sound.clear()
            self._sound.update(zip(lines, fields.items(), strict=True))
        return fields
