"""Schemas that a project names in its settings."""

import json
import re

import pytest

from lorelint.model import LoreError
from worlds import CHECKOUT, MEMORY, SOUL, memory, rules

DRAFT = "http://json-schema.org/draft-0{}/schema#"
FADED = {"faded": "true", "fade_date": "0002-04-01"}


def shipped(kind):
    return json.loads((CHECKOUT / f"schemas/{kind}.schema.json").read_text(encoding="utf-8"))


def adopt(world, schema, kind="memory"):
    world.write("own/schema.json", schema if isinstance(schema, str) else json.dumps(schema))
    world.write("lorelint.toml", f'[schemas]\n{kind} = "own/schema.json"\n')


def judged(world, schema, fields):
    world.write("own/schema.json", json.dumps(schema))
    world.write("lorelint.toml", '[[collections]]\nfiles = "a.yaml"\nschema = "own/schema.json"\n')
    world.write("a.yaml", fields)
    return world.check()


def having(required=(), **fields):
    return {"type": "object", "properties": fields, **({"required": list(required)} if required else {})}


def test_a_field_can_be_added_and_required(world):
    schema = shipped("memory")
    schema["properties"]["mood"] = {"enum": ["calm", "wild"]}
    schema["required"].append("mood")
    adopt(world, schema)
    assert [(f.rule, f.hint) for f in world.check()] == [
        ("missing-field", "Add `mood`, with `calm` or `wild`.")
    ]
    world.write(MEMORY, memory(mood="calm", subject="nobody"))
    assert rules(world.check()) == ["unknown-npc"]


@pytest.mark.parametrize(
    ("name", "retyped", "fields"),
    [
        ("weight", {"type": "string"}, {"weight": "heavy", **FADED}),
        ("date", {"type": "string"}, {"date": "the thaw"}),
        ("subject", {"type": "array"}, {"subject": "[nobody]"}),
        ("witnesses", {"type": "array", "items": {"type": "object"}}, {"witnesses": "[{id: nobody}]"}),
        ("tags", {}, {"tags": "[[1], null]", "weight": "0.1"}),
        ("origin", {"type": "integer"}, {"origin": "7"}),
    ],
)
def test_a_rule_is_silent_about_a_retyped_field(world, name, retyped, fields):
    schema = shipped("memory")
    schema["properties"][name] = retyped
    adopt(world, schema)
    world.write(MEMORY, memory(**fields))
    assert world.check() == ()


def test_a_rule_is_silent_about_a_dropped_field_but_the_others_speak(world):
    adopt(world, having(type={"type": "string"}))
    world.write(MEMORY, memory("I left.", subject="nobody", weight="0.9", **FADED))
    assert rules(world.check()) == ["body-length"]


def test_traits_may_be_plain_numbers(world):
    schema = shipped("soul")
    schema["properties"]["lived"]["properties"]["traits"] = {"additionalProperties": {"type": "number"}}
    adopt(world, schema, "soul")
    for path in world.root.glob("world/town/npcs/*/soul.md"):
        path.write_text(path.read_text("utf-8").replace("{seed: 0.5, current: 0.5}", "0.5"))
    assert world.check() == ()
    world.edit(SOUL, "trait_affected: trust", "trait_affected: trsut")
    assert [(f.rule, f.hint) for f in world.check()] == [("unknown-trait", "Did you mean `trust`?")]


def test_a_ref_resolves_beside_its_file_whatever_the_id(world):
    world.write("own/parts/a.json", json.dumps({"$defs": {"n": {"$ref": "../../b c.json#word"}}}))
    world.write("b c.json", json.dumps({"$defs": {"w": {"$anchor": "word", "enum": ["yes"]}}}))
    schema = {"$id": "https://example.invalid/s.json", **having(a={"$ref": "parts/a.json#/$defs/n"})}
    assert judged(world, schema, "a: yes") == ()
    assert [f.message for f in judged(world, schema, "a: no")] == ["`a` is `no`, but must be `yes`"]


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"$ref": "https://example.invalid/a.json"}, "never fetches"),
        ({"$ref": "../../outside.json"}, "leads outside the project"),
        ({"$ref": "absent.json"}, "own/absent.json: there is no such file"),
        ({"$ref": "#/$defs/absent"}, "points at no schema"),
        ({"$ref": "#", "required": ["absent"]}, "leads back to itself"),
        ({"type": "strng"}, "`type` cannot be `strng`"),
        (having(a={"pattern": "("}), "`properties.a.pattern` cannot be `(`"),
        ({"$schema": DRAFT.format(3)}, "too old"),
        ("[]", "a JSON object"),
        ('{\n"type": "object",\n}', "own/schema.json:2: this comma"),
    ],
)
def test_a_schema_that_cannot_be_used_stops_the_check(world, schema, words):
    adopt(world, schema)
    with pytest.raises(LoreError, match=re.escape(words)):
        world.check()


def test_a_bad_schema_is_refused_though_no_file_needs_it(world):
    adopt(world, {"type": 3}, "anchor")
    assert "own/schema.json" in world.run("check", code=2).stderr


SHAPES = [
    having(["kind", "count"], kind={"const": "fetch"}, count={"type": "integer"}),
    having(["kind", "foe"], kind={"const": "slay"}, foe={"type": "string"}),
]
WHEN_DONE = having(by={"type": "string"}) | {"if": having(s={"const": "done"}), "then": {"required": ["by"]}}


@pytest.mark.parametrize(
    ("schema", "fields", "message"),
    [
        ({"oneOf": SHAPES}, "kind: fetch\ncount: x", "`count` is the text `x`, but must be a whole number"),
        ({"oneOf": SHAPES}, "kind: slay", "`foe` is missing"),
        ({"anyOf": SHAPES}, "kind: talk", "`kind` is `talk`, but must be `fetch` or `slay`"),
        (
            having(a={"anyOf": [{"type": "null"}, having(b={"maximum": 2})]}),
            "a: {b: 3}",
            "`a.b` is `3`, but must be a number that is at most 2",
        ),
        ({"oneOf": [{}, {}]}, "a: 1", "this file fits more than one of the forms that it may take"),
        (WHEN_DONE, "s: done\nby:", "`by` is missing"),
        (WHEN_DONE, "s: open\nby:", None),
        (having(a={"uniqueItems": True}), "a: [1, 1]", "`a` has an item twice"),
        (having(a=False), "a: 1", "`a` is `1`, which the schema does not allow here"),
        (having(a={"multipleOf": 0.01}), "a: 0.07", None),
        (having(a={"maximum": 1}), "a: .nan", "`a` is `.nan`, but must be a number that is at most 1"),
        (having(a={"pattern": "^a$"}), 'a: "a\\n"', "`a` is `a\n`, but must be text of the form `^a$`"),
        (having(a={"enum": ["\xe9"]}), "a: e\u0301", None),
        (having(a={"format": "world-date"}), "a: 0003-02-30", None),
        (
            having(a={"format": "date"}),
            "a: 2025-02-30",
            "`a` is `2025-02-30`, but must be a date such as `2025-04-12`",
        ),
        (having(a={"format": "email"}), "a: nobody", None),
        ({"additionalProperties": False}, "x-a: 1", None),
        ({"unevaluatedProperties": False}, "a: 1\nx-a: 1", "`a` is not a field that lorelint knows here"),
        (
            {"$schema": DRAFT.format(4), **having(a={"minimum": 0, "exclusiveMinimum": True})},
            "a: 0",
            "`a` is `0`, but must be a number that is above 0",
        ),
        ({"$schema": DRAFT.format(7), "dependencies": {"a": ["b"]}}, "a: 1", "`b` is missing"),
    ],
)
def test_one_mistake_gives_one_plain_message(world, schema, fields, message):
    assert [finding.message for finding in judged(world, schema, fields)] == ([message] if message else [])


def test_no_fix_escapes_a_pattern_by_making_text_a_number(world):
    [finding] = judged(world, having(a={"pattern": "^[a-z]+$"}), 'a: "12"')
    assert finding.fix is None
