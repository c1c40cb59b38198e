"""Blank files with a note on every field: the shipped templates, fitted to the schemas in force."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from lorelint.actions.arguments import checked
from lorelint.actions.given import require_choice
from lorelint.calendar import FIRST_DAY
from lorelint.documents.layout import Bare, field_line, inline, item_lines
from lorelint.documents.values import ABSENT, value_at
from lorelint.editing.fields import as_written
from lorelint.engine.project import Project, StrPath
from lorelint.model import KeyPath
from lorelint.packs import SCHEMA_KINDS
from lorelint.packs.agents.kinds import ANCHOR
from lorelint.packs.world.kinds import MEMORY, SOUL, TOWN
from lorelint.records.config import Config
from lorelint.schema.expected import allowed_values, expected
from lorelint.schema.load import package_text
from lorelint.schema.outline import Outline
from lorelint.schema.validate import DATE, Schema

_KINDS = {kind.name: kind for kind in (MEMORY, SOUL, TOWN, ANCHOR)}
_NOTE = re.compile(r"^ *# (\w+) - (.*)$", re.MULTILINE)
_SWITCHED_OFF = re.compile(r" \[\](?=\n#   - )|^# (?=\w+: |  )", re.MULTILINE)
_MOMENTS = {DATE: FIRST_DAY, "date": "2026-01-01", "date-time": "2026-01-01T09:00:00Z"}
_ANY_KEY = "name"
_DEEPEST = 8


def _inner_names(schema: Schema, keys: KeyPath) -> tuple[str, ...]:
    """The fields inside a value. A schema that refers to itself is followed once."""
    references = [(schema.at(keys[:depth]) or {}).get("$ref") for depth in range(len(keys) + 1)]
    if len(keys) > _DEEPEST or (references[-1] and references[-1] in references[:-1]):
        return ()
    return schema.names_at(keys) or ((_ANY_KEY,) if schema.names_at((*keys, _ANY_KEY)) else ())


def _is_required(schema: Schema, keys: KeyPath) -> bool:
    return keys[-1] in (schema.at(keys[:-1]) or {}).get("required", ())


def _blanks(schema: Schema, keys: KeyPath, field: Outline) -> Iterator[object]:
    if "default" in field:
        yield field["default"]
    yield from (*allowed_values(field), *field.get("examples", ()))
    for kind in field.get("type") or ["string"]:
        if kind == "string":
            yield from [_MOMENTS[field["format"]]] if field.get("format") in _MOMENTS else ("", "unwritten")
        elif kind in ("number", "integer"):
            yield from (0, field.get("minimum", 1), field.get("maximum", 0.5))
        elif kind == "array":
            least = min(field.get("minItems", 0), 20) if len(keys) < _DEEPEST else 0
            yield [blank_value(schema, (*keys, 0)) for _ in range(least)]
        elif kind == "object":
            inner = ((*keys, name) for name in _inner_names(schema, keys))
            yield {at[-1]: blank_value(schema, at) for at in inner if _is_required(schema, at)}
        else:
            yield False if kind == "boolean" else None


def blank_value(schema: Schema, keys: KeyPath, *preferred: object) -> object:
    """The first value that a field accepts, among those preferred and then the blanks of its type."""
    tried = [value for value in preferred if value is not ABSENT]
    tried += _blanks(schema, keys, schema.at(keys) or {})
    return next((value for value in tried if schema.accepts(keys, value)), tried[0])


def _explained(field: Outline) -> str:
    wanted = expected(field).replace("`", "") if not field["properties"] else ""
    words = (str(field.get("description", field.get("title", ""))), wanted[:1].upper() + wanted[1:])
    return ". ".join(" ".join(part.split()).rstrip(".") for part in words if part)


class _Form:
    """One kind's template. `given` holds values to fill in, and those of optional fields switch them on."""

    def __init__(self, config: Config, kind: str, given: Mapping[str, object]) -> None:
        self.text, self.given = package_text("templates", f"{kind}.md"), dict(given)
        self.reader = config.reader(_KINDS[kind])
        self.schema, self.shipped = config.schemas[kind], config.schemas.shipped(kind)
        self.notes = dict(_NOTE.findall(self.text))
        self.samples = self.reader.text("", "", _SWITCHED_OFF.sub("", self.text)).data

    def filled(self) -> str:
        text = self.text
        for _, start, end, keys, _ in reversed(self.reader.text("", "", text).regions):
            blocks = () if keys else self.reader.kind.format.blocks
            names = [name for name in self.schema.names_at(keys) if name not in blocks]
            lines = (line for name in names for line in self._lines((*keys, name)))
            text = text[:start] + "\n".join(lines) + text[end:]
        return text

    def _note(self, keys: KeyPath, is_optional: bool) -> str:
        field, usual = self.schema.at(keys), self.shipped.at(keys)
        if field == usual and _is_required(self.schema, keys) == _is_required(self.shipped, keys):
            return str(self.notes.get(keys[-1], ""))
        return f"{'Optional. ' * is_optional}{_explained(field or {'properties': ()})}".strip()

    def _lines(self, keys: KeyPath, inside_optional: bool = False) -> Iterator[str]:
        is_optional = not _is_required(self.schema, keys)
        is_off = is_optional and not inside_optional and value_at(self.given, keys) is ABSENT
        if note := self._note(keys, is_optional):
            yield f"# {inline(Bare(keys[-1]))} - {note}"
        for line in self._value_lines(keys, inside_optional or is_off):
            yield f"# {line}" if is_off else line

    def _value_lines(self, keys: KeyPath, is_off: bool) -> Iterator[str]:
        schema, name = self.schema, str(keys[-1])
        inner, of_items = _inner_names(schema, keys), _inner_names(schema, (*keys, 0))
        if inner:
            lines = [f"  {line}" for key in inner for line in self._lines((*keys, key), is_off)]
            is_empty = not is_off and not any(_is_required(schema, (*keys, key)) for key in inner)
            yield from (f"{inline(Bare(name))}:{' {}' * is_empty}", *lines)
        elif of_items:
            yield field_line(name, blank_value(schema, keys, []))
            marker = "- "
            for line in (line for key in of_items for line in self._lines((*keys, 0, key), True)):
                yield f"#   {'  ' if line[0] == '#' else marker}{line}"
                marker = marker if line[0] == "#" else "  "
        elif (value := value_at(self.given, keys)) is not ABSENT:
            yield field_line(name, as_written(schema, keys, value))
        else:
            value = as_written(schema, keys, blank_value(schema, keys, value_at(self.samples, keys)))
            if isinstance(value, list) and value and self.reader.kind is SOUL:
                # A game's own loader of souls may read no list in brackets but the empty one.
                yield f"{inline(Bare(name))}:"
                for item in value:
                    yield from (f"  {line}" for line in item_lines(item))
            else:
                yield field_line(name, Bare(value) if keys[-1] == "trait_affected" else value)


def filled_template(config: Config, kind: str, given: Mapping[str, object]) -> str:
    """A kind's template under the schema in force, with some of its top fields filled in."""
    return _Form(config, kind, given).filled()


def _whole(schema: Schema, keys: KeyPath, sample: object, notes: list[str]) -> Any:
    """A value with every field that the schema declares. Those new to the sample get a note."""
    if sample is ABSENT and isinstance(keys[-1], str):
        notes.append(f"{keys[-1]}: {_explained(schema.at(keys) or {'properties': ()})}.")
    if names := _inner_names(schema, keys):
        return {name: _whole(schema, (*keys, name), value_at(sample, (name,)), notes) for name in names}
    if _inner_names(schema, (*keys, 0)):
        return [_whole(schema, (*keys, 0), ABSENT, notes)]
    return blank_value(schema, keys, sample)


def _ledger(schema: Schema) -> str:
    text = package_text("templates", "ledger.jsonl")
    if schema.source is None:
        return text
    full, short = map(json.loads, text.splitlines())
    notes = [f"An entry with every field of {schema.source}."]
    entry = _whole(schema, (), short | full, notes)
    entries = [entry]
    if only_short := {name: entry.pop(name) for name in list(entry) if name in short and name not in full}:
        short |= only_short
        missing = (fault.place.keys for fault in schema.faults(short) if fault.rule == "missing-field")
        entries.append(short | {keys[0]: entry.get(keys[0]) for keys in missing})
    entry["x-note"] = " ".join(notes)
    return "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)


@checked
def template(root: StrPath, kind: str) -> str:
    """A blank file of some kind, with a note on every field."""
    require_choice("kind", kind, (*SCHEMA_KINDS, "persona", "rumors"))
    if kind == "rumors":
        return package_text("templates", "rumors.toml")
    if kind == "persona":
        return package_text("templates", "persona.md")
    config = Project(root).config
    if kind == "ledger":
        return _ledger(config.schemas[kind])
    is_own = config.schemas[kind].source is not None
    return filled_template(config, kind, {}) if is_own else package_text("templates", f"{kind}.md")
