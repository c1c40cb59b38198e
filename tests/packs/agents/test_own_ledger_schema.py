"""The rules on repeats and contradictions hold under a project's own ledger schema."""

import json

import pytest

from worlds import rules

LEDGER = "world/memory/ledger/a_memory.jsonl"
SCHEMAS = [{"type": "object"}, {"required": ["timestamp"], "properties": {"learnings": {"type": "object"}}}]


def checked(world, schema, *entries):
    world.write("own.json", json.dumps(schema))
    world.write("lorelint.toml", '[schemas]\nledger = "own.json"\n')
    lines = [json.dumps({"timestamp": "2026-03-02T09:15:00Z"} | entry) for entry in entries]
    world.write(LEDGER, "\n".join(lines))
    return rules(world.check())


@pytest.mark.parametrize("schema", SCHEMAS)
@pytest.mark.parametrize("entry", [{"session_id": "a"}, {"session_id": 7}, {"learning": "Plan first."}])
def test_a_repeat_is_found(world, schema, entry):
    assert checked(world, schema, entry, entry) == ["duplicate-entry"]


@pytest.mark.parametrize("schema", SCHEMAS)
def test_a_contradiction_is_found(world, schema):
    entry = {"learnings": {"MUST_DO": [3, "Plan"], "MUST_NOT_DO": [3, "plan."]}}
    assert checked(world, schema, entry) == ["conflicting-constraints"]


def test_entries_of_another_shape_are_not_taken_for_repeats(world):
    entries = [{"note": "One", "learnings": []}, {"note": "Two", "learnings": []}, {"note": "Three"}]
    assert checked(world, SCHEMAS[0], *entries, {"timestamp": 5, "learning": "Four"}) == []
