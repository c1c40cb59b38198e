"""How a project's schema is read: its formats, drafts, ids and patterns."""

import json
import re

import pytest

from lorelint.model import LoreError
from worlds import rules

DRAFT_4, DRAFT_7 = (f"http://json-schema.org/draft-0{number}/schema#" for number in (4, 7))
NUMBER, TEXT = {"type": "number"}, {"type": "string"}


def judged(world, data, schema, name="s.json", **others):
    world.write("lorelint.toml", f'[[collections]]\nfiles = "a.json"\nschema = "{name}"\n')
    world.write(name, schema if isinstance(schema, str) else json.dumps(schema))
    for stem, other in others.items():
        world.write(f"{stem}.json", json.dumps(other))
    world.write("a.json", json.dumps(data))
    return world.check()


def field(schema, **beside):
    return {"properties": {"a": schema}, **beside}


def test_yaml_with_aliases_and_a_reference_to_json(world):
    schema = """\
properties:
  a: &count {type: integer, minimum: 1}
  b: {<<: *count, minimum: 5}
  c: {$ref: other.json}
  on: {enum: [no, 2025-01-01, "1"]}
"""
    good = {"a": 1, "b": 5, "c": "x", "on": "2025-01-01"}
    assert judged(world, good, schema, "s.yml", other=TEXT) == ()
    assert rules(judged(world, {"a": 0, "b": 5.5, "c": 1, "on": 1}, schema, "s.yml")) == ["invalid-field"] * 4


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("type: object\nrequired: [a\n", "s.yaml:2: this `[` list cannot be read"),
        ("type: object\ntype: array\n", "s.yaml:2: `type` is given twice"),
        ("a: &a 1\ntype: object\ntype: array\n", "s.yaml:3: `type` is given twice"),
        ("a: &a 1\nrequired: [a\n", "s.yaml:3: this cannot be read as YAML"),
        ("maximum: .inf", "an endless number"),
        ("$ref: #/$defs/a", "put it in double quotes"),
        ("not: &a {not: *a}", "nested too deeply"),
        ("$id: 'http://['", "is not an address"),
        ("$ref: '#/other'\nother: {type: 3}", "`other.type` cannot be `3`"),
    ],
)
def test_a_faulty_schema_is_named(world, text, words):
    with pytest.raises(LoreError, match=re.escape(words)):
        judged(world, {}, text, "s.yaml")


def nested(word, reference):
    inner = {word: "http://example.invalid/inner.json", "allOf": [{"$ref": reference}]}
    return inner | {"definitions": {"mine": NUMBER}}


@pytest.mark.parametrize(
    ("schema", "other", "good", "bad"),
    [
        (field(nested("id", "#/definitions/mine"), **{"$schema": DRAFT_4}), {}, 1, "x"),
        (
            field(nested("id", "#/definitions/n"), definitions={"n": NUMBER}, **{"$schema": DRAFT_4}),
            {},
            1,
            "x",
        ),
        (field(nested("$id", "#/definitions/mine"), definitions={"mine": TEXT}), {}, 1, "x"),
        (
            field({"$ref": "#n"}, definitions={"n": {"id": "#n", **NUMBER}}, **{"$schema": DRAFT_4}),
            {},
            1,
            "x",
        ),
        (field({"properties": {"id": NUMBER}}, **{"$schema": DRAFT_4}), {}, {"id": 1}, {"id": "x"}),
        (field({"$ref": "other.json"}), {"$schema": DRAFT_4, "minimum": 0, "exclusiveMinimum": True}, 1, 0),
        (field({"$ref": "other.json"}), {"$schema": DRAFT_7, "items": [NUMBER]}, [1, "x"], ["x"]),
        (
            field({"$ref": "other.json#/definitions/n"}),
            {"$schema": DRAFT_7, "definitions": {"n": {"dependencies": {"b": ["c"]}}}},
            {},
            {"b": 1},
        ),
        (
            field({"$ref": "other.json"}, **{"$schema": DRAFT_7}),
            {"$schema": "https://json-schema.org/draft/2020-12/schema", "prefixItems": [NUMBER]},
            [1],
            ["x"],
        ),
        (
            field({"items": [NUMBER]}, **{"$schema": "https://json-schema.org/draft-07/schema"}),
            {},
            [1],
            ["x"],
        ),
        (
            field({"$ref": "https://a.invalid/b/other.json"}, **{"$id": "https://a.invalid/b/s"}),
            NUMBER,
            1,
            "x",
        ),
        (field({"$ref": "other.json"}, **{"$id": "other.json"}), NUMBER, 1, "x"),
        (field({"$ref": "other.json#/id"}), {"id": NUMBER, "title": TEXT, "type": TEXT}, 1, "x"),
        (field({"$ref": DRAFT_7}), {}, NUMBER, {"minimum": "x"}),
        (field({**NUMBER, "examples": 1, "description": None}), {}, 1, "x"),
        (
            field({"$ref": "other.json"}, **{"$defs": {"n": {"$dynamicAnchor": "item", **NUMBER}}}),
            {"items": {"$dynamicRef": "#item"}, "$defs": {"any": {"$dynamicAnchor": "item"}}},
            [1],
            ["x"],
        ),
        (field({"patternProperties": {r"^\p{L}+$": NUMBER}}), {}, {"é": 1, "1": "x"}, {"é": "x"}),
        (
            field({"patternProperties": {r"^\p{L}+$": {}}, "additionalProperties": False}),
            {},
            {"é": 1},
            {"1": 1},
        ),
        (field({"pattern": r"^[\w-.]+$"}), {}, "a-b.c", "a/b"),
        (field({"pattern": r"^\$\{{.{,3}}}$"}), {}, "${{abc}}", "${{abcd}}"),
        (field({"pattern": r"^(?P<x>.)(?P=x)\Z"}), {}, "aa", "ab"),
        (
            field({"prefixItems": [{}], "contains": TEXT, "unevaluatedItems": False}),
            {},
            [1, "x"],
            [1, "x", 1],
        ),
    ],
)
def test_a_schema_means_what_its_draft_says(world, schema, other, good, bad):
    assert judged(world, {"a": good}, schema, other=other) == ()
    assert len(judged(world, {"a": bad}, schema)) == 1


def test_a_fault_is_named_in_the_file_that_holds_it(world):
    with pytest.raises(LoreError, match=r"^other\.json: .*`type` cannot be `text`"):
        judged(world, {}, {"$ref": "other.json"}, other={"type": "text"})


def test_a_dynamic_reference_is_never_guessed_at(world):
    lists = {"items": {"$dynamicRef": "#item"}, "$defs": {"any": {"$dynamicAnchor": "item"}}}
    numbers = {"$ref": "lists.json", "$defs": {"n": {"$dynamicAnchor": "item", **NUMBER}}}
    with pytest.raises(LoreError, match="could mean several schemas"):
        judged(world, {"a": ["x"]}, field({"$ref": "numbers.json"}), lists=lists, numbers=numbers)


@pytest.mark.parametrize(
    ("time", "hint"),
    [
        ("2025-11-21 02:40:45+07:00", "Write `2025-11-21T02:40:45+07:00`."),
        ("2025-11-21T02:40:45 UTC", "Write `2025-11-21T02:40:45Z`."),
        ("2025-11-21 02:40:45", "Put `T` between the date and the time, and end with the zone"),
    ],
)
def test_a_space_in_a_time_is_named(world, time, hint):
    [finding] = judged(world, {"a": time}, field({"format": "date-time"}))
    assert finding.message == f"`a` is `{time}`, but a time may have no space in it"
    assert finding.hint.startswith(hint)
