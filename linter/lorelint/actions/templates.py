"""Blank files with a note on every field: the shipped templates, fitted to the schemas in force."""

import re
from collections.abc import Mapping

from lorelint import packs
from lorelint.actions.arguments import checked
from lorelint.actions.given import require_choice
from lorelint.calendar import FIRST_DAY
from lorelint.documents.layout import Bare, field_line, inline
from lorelint.documents.values import ABSENT, value_at
from lorelint.editing.fields import as_written
from lorelint.engine.project import StrPath
from lorelint.model import KeyPath
from lorelint.records.config import Config
from lorelint.records.kinds import Kind
from lorelint.schema.expected import allowed_values, expected
from lorelint.schema.load import package_text
from lorelint.schema.outline import Outline
from lorelint.schema.validate import DATE, Schema

# A template's note on a field: `# name - What it is for.`
_NOTE = re.compile(r"^ *# (\w+) - (.*)$", re.MULTILINE)
# What switches optional fields off: the `# ` before their lines, and the ` []` above sample items.
_SWITCHED_OFF = re.compile(r" \[\](?=\n#   - )|^# (?=\w+: |  )", re.MULTILINE)
_BLANK_BY_FORMAT = {DATE: FIRST_DAY, "date": "2026-01-01", "date-time": "2026-01-01T09:00:00Z"}
# The sample key in a mapping whose keys are the writer's own.
_SAMPLE_KEY = "name"
_MAX_DEPTH = 8
_MAX_ITEMS = 20


def inner_field_names(schema: Schema, keys: KeyPath) -> tuple[str, ...]:
    """Return the names of the fields inside a value. A schema that refers to itself is followed once."""
    references = []
    for depth in range(len(keys) + 1):
        outline = schema.at(keys[:depth]) or {}
        references.append(outline.get("$ref"))
    *outer_references, reference = references
    if len(keys) > _MAX_DEPTH or (reference and reference in outer_references):
        return ()
    names = schema.names_at(keys)
    if not names and schema.names_at((*keys, _SAMPLE_KEY)):
        return (_SAMPLE_KEY,)
    return names


def _is_required(schema: Schema, keys: KeyPath) -> bool:
    parent = schema.at(keys[:-1]) or {}
    return keys[-1] in parent.get("required", ())


def _blank_list(schema: Schema, keys: KeyPath, field: Outline) -> list[object]:
    """Return the shortest list that a field allows."""
    if len(keys) >= _MAX_DEPTH:
        return []
    length = min(field.get("minItems", 0), _MAX_ITEMS)
    return [blank_value(schema, (*keys, 0)) for _ in range(length)]


def _blank_mapping(schema: Schema, keys: KeyPath) -> dict[str, object]:
    """Return a mapping with only the required fields."""
    mapping = {}
    for name in inner_field_names(schema, keys):
        if _is_required(schema, (*keys, name)):
            mapping[name] = blank_value(schema, (*keys, name))
    return mapping


def _blanks_of_type(schema: Schema, keys: KeyPath, field: Outline, json_type: str) -> list[object]:
    """Return the values of one JSON type that could stand in a blank field, the plainest first."""
    if json_type == "string":
        if field.get("format") in _BLANK_BY_FORMAT:
            return [_BLANK_BY_FORMAT[field["format"]]]
        return ["", "unwritten"]
    if json_type in ("number", "integer"):
        return [0, field.get("minimum", 1), field.get("maximum", 0.5)]
    if json_type == "array":
        return [_blank_list(schema, keys, field)]
    if json_type == "object":
        return [_blank_mapping(schema, keys)]
    if json_type == "boolean":
        return [False]
    return [None]


def blank_value(schema: Schema, keys: KeyPath, *preferred: object) -> object:
    """Return the first value that a field accepts: a preferred one, one from its schema, or a blank."""
    field = schema.at(keys) or {}
    candidates = [value for value in preferred if value is not ABSENT]
    if "default" in field:
        candidates.append(field["default"])
    candidates += allowed_values(field)
    candidates += field.get("examples", ())
    for json_type in field.get("type") or ["string"]:
        candidates += _blanks_of_type(schema, keys, field, json_type)
    for value in candidates:
        if schema.accepts(keys, value):
            return value
    return candidates[0]


def describe_field(schema: Schema, keys: KeyPath) -> str:
    """Return a field's description and what it accepts, on one line and with no final full stop."""
    field = schema.at(keys) or {"properties": ()}
    sentences = [str(field.get("description", field.get("title", "")))]
    if not field["properties"]:
        accepted = expected(field).replace("`", "")
        sentences.append(accepted[:1].upper() + accepted[1:])
    one_liners = [" ".join(sentence.split()).rstrip(".") for sentence in sentences if sentence]
    return ". ".join(one_liners)


class Template:
    """The template of one Markdown kind. `given` has values to fill in, which switch optional fields on."""

    def __init__(self, config: Config, kind: Kind, given: Mapping[str, object]) -> None:
        self.kind = kind
        self._given = dict(given)
        self._shipped_text = package_text("templates", f"{kind.name}.md")
        self._reader = config.reader(kind)
        self._schema = config.schemas[kind.name]
        self._shipped_schema = config.schemas.shipped(kind.name)
        self._shipped_notes = dict(_NOTE.findall(self._shipped_text))
        self._samples = self._reader.text("", "", _SWITCHED_OFF.sub("", self._shipped_text)).data

    def blank_text(self) -> str:
        """Return the shipped template, fitted to the project's own schema if it has one."""
        if self._schema.source is None:
            return self._shipped_text
        return self.fitted_text()

    def fitted_text(self) -> str:
        """Return the shipped template, with each region of fields written anew from the schema in force."""
        text = self._shipped_text
        for _, start, end, keys, _ in reversed(self._reader.text("", "", text).regions):
            lines = []
            for name in self._schema.names_at(keys):
                has_own_region = not keys and name in self.kind.format.blocks
                if not has_own_region:
                    lines += self._field_lines((*keys, name), in_comment=False)
            text = text[:start] + "\n".join(lines) + text[end:]
        return text

    def blank_field_lines(self, name: str, value: object) -> list[str]:
        """Return the YAML for a field that holds a blank or a sample. A pack may spell it differently."""
        return [field_line(name, value)]

    def _note(self, keys: KeyPath) -> str:
        """Return the shipped note on a field, or a new one if the project's schema changes that field."""
        is_required = _is_required(self._schema, keys)
        is_same_field = self._schema.at(keys) == self._shipped_schema.at(keys)
        if is_same_field and is_required == _is_required(self._shipped_schema, keys):
            return str(self._shipped_notes.get(keys[-1], ""))
        note = describe_field(self._schema, keys)
        if not is_required:
            note = f"Optional. {note}"
        return note.strip()

    def _field_lines(self, keys: KeyPath, in_comment: bool) -> list[str]:
        """Return a field's note and value. An optional field is commented out, unless its parent is."""
        lines = []
        note = self._note(keys)
        if note:
            lines.append(f"# {inline(Bare(keys[-1]))} - {note}")
        is_wanted = _is_required(self._schema, keys) or value_at(self._given, keys) is not ABSENT
        if is_wanted or in_comment:
            lines += self._value_lines(keys, in_comment)
        else:
            lines += [f"# {line}" for line in self._value_lines(keys, in_comment=True)]
        return lines

    def _value_lines(self, keys: KeyPath, in_comment: bool) -> list[str]:
        schema = self._schema
        if inner_field_names(schema, keys):
            return self._mapping_lines(keys, in_comment)
        if inner_field_names(schema, (*keys, 0)):
            return self._list_lines(keys)
        name = str(keys[-1])
        given = value_at(self._given, keys)
        if given is not ABSENT:
            return [field_line(name, as_written(schema, keys, given))]
        blank = blank_value(schema, keys, value_at(self._samples, keys))
        return self.blank_field_lines(name, as_written(schema, keys, blank))

    def _mapping_lines(self, keys: KeyPath, in_comment: bool) -> list[str]:
        """Return a mapping's key, with its fields indented below."""
        inner_keys = [(*keys, name) for name in inner_field_names(self._schema, keys)]
        heading = f"{inline(Bare(str(keys[-1])))}:"
        if not in_comment and not any(_is_required(self._schema, inner) for inner in inner_keys):
            # With all its fields commented out, the mapping would be read as null.
            heading += " {}"
        lines = [heading]
        for inner in inner_keys:
            lines += [f"  {line}" for line in self._field_lines(inner, in_comment)]
        return lines

    def _list_lines(self, keys: KeyPath) -> list[str]:
        """Return a blank list of mappings, with a sample item in a comment below."""
        item_lines = []
        for name in inner_field_names(self._schema, (*keys, 0)):
            item_lines += self._field_lines((*keys, 0, name), in_comment=True)
        lines = [field_line(str(keys[-1]), blank_value(self._schema, keys, []))]
        has_dash = False
        for line in item_lines:
            if has_dash or line.startswith("#"):
                lines.append(f"#     {line}")
            else:
                lines.append(f"#   - {line}")
                has_dash = True
        return lines


@checked
def template(root: StrPath, kind: str) -> str:
    """Return a blank file of some kind, with a note on every field."""
    pack_names = packs.pack_names_by_template()
    require_choice("kind", kind, tuple(pack_names))
    return packs.load(pack_names[kind]).frontend().template(root, kind)
