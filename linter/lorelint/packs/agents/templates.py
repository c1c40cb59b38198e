"""The templates for ledgers, anchors and personas."""

import json
from typing import Any

from lorelint.actions.templates import Template, blank_value, describe_field, inner_field_names
from lorelint.documents.values import ABSENT, value_at
from lorelint.engine.project import Project, StrPath
from lorelint.model import KeyPath
from lorelint.packs.agents.kinds import ANCHOR
from lorelint.schema.load import package_text
from lorelint.schema.validate import Schema


def _with_every_field(schema: Schema, keys: KeyPath, sample: object, notes: list[str]) -> Any:
    """Return a value with every field that the schema declares. Add a note for each that `sample` lacks."""
    if sample is ABSENT and isinstance(keys[-1], str):
        notes.append(f"{keys[-1]}: {describe_field(schema, keys)}.")
    fields = {}
    for name in inner_field_names(schema, keys):
        fields[name] = _with_every_field(schema, (*keys, name), value_at(sample, (name,)), notes)
    if fields:
        return fields
    # A list whose items have fields gets one item, to show them.
    if inner_field_names(schema, (*keys, 0)):
        return [_with_every_field(schema, (*keys, 0), ABSENT, notes)]
    return blank_value(schema, keys, sample)


def _with_required_fields(schema: Schema, entry: dict[str, Any], donor: dict[str, Any]) -> dict[str, Any]:
    """Return an entry with each required field that it lacks copied from `donor`."""
    completed = dict(entry)
    for fault in schema.faults(entry):
        if fault.rule == "missing-field":
            name = str(fault.place.keys[0])
            completed[name] = donor.get(name)
    return completed


def _ledger_template(schema: Schema) -> str:
    """Return a full entry, and a short one too if the schema has fields that only short entries use."""
    text = package_text("templates", "ledger.jsonl")
    # The project has no schema of its own, so the shipped template fits.
    if schema.source is None:
        return text
    full_sample, short_sample = map(json.loads, text.splitlines())
    notes = [f"An entry with every field of {schema.source}."]
    full_entry = _with_every_field(schema, (), short_sample | full_sample, notes)
    short_fields = {}
    for name in list(full_entry):
        if name in short_sample and name not in full_sample:
            short_fields[name] = full_entry.pop(name)
    entries = [full_entry]
    if short_fields:
        entries.append(_with_required_fields(schema, short_sample | short_fields, full_entry))
    full_entry["x-note"] = " ".join(notes)
    return "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)


def template(root: StrPath, name: str) -> str:
    """Return a blank ledger, anchor or persona."""
    if name == "persona":
        return package_text("templates", "persona.md")
    config = Project(root).config
    if name == "ledger":
        return _ledger_template(config.schemas["ledger"])
    return Template(config, ANCHOR, {}).blank_text()
