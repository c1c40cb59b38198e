"""The turn's schema, against what OpenAI, Anthropic and Gemini document for structured output."""

import json
import re
import shutil

import jsonschema
import pytest

import lorelint
from turns import refused, turn
from worlds import ADA, BRAM, CORA, MEMORY, NPCS, SOUL, TRAITS, soul

# Anthropic has no `minimum`, `maxItems` or `maxLength`, Gemini no `pattern` or `const`, OpenAI no `allOf`.
KEYWORDS = {"type", "description", "enum", "items", "minItems", "anyOf"}
KEYWORDS |= {"properties", "required", "additionalProperties"}


def nodes(node, depth=1):
    yield node, depth
    for inner in (*node.get("properties", {}).values(), *node.get("anyOf", ()), node.get("items")):
        if inner is not None:
            yield from nodes(inner, depth + ("anyOf" not in node))


def accepted(schema):
    """Gives a memory's fields, if all three providers would take the schema."""
    jsonschema.Draft202012Validator.check_schema(schema)
    every = [node for node, _ in nodes(schema)]
    enums = [node["enum"] for node in every if "enum" in node]
    names = [name for node in every for name in node.get("properties", ())]
    for node in every:
        assert set(node) <= KEYWORDS and node.get("minItems", 0) <= 1
        assert set(node) <= {"anyOf", "description"} if "anyOf" in node else isinstance(node["type"], str)
        if node.get("type") == "object":
            assert node["additionalProperties"] is False and node["required"] == list(node["properties"])
    # OpenAI
    assert schema["type"] == "object" and max(depth for _, depth in nodes(schema)) <= 10
    assert len(names) <= 5000 and sum(map(len, enums)) <= 1000
    assert sum(len(str(value)) for values in (names, *enums) for value in values) <= 120_000
    assert all(len(values) <= 250 or len("".join(values)) <= 15_000 for values in enums)
    # Anthropic
    assert sum("anyOf" in node for node in every) <= 16
    # Gemini
    assert all(values and {type(value) for value in values} <= {str, int, float} for values in enums)
    return schema["properties"]["memories"]["items"]["properties"]


def own_schema(world, required=(), without=(), **more):
    schema = json.loads(lorelint.schema_show(world.root, "memory"))
    schema["properties"] = {k: v for k, v in (schema["properties"] | more).items() if k not in without}
    schema["required"] += required
    world.write("memory.json", json.dumps(schema))
    world.write("lorelint.toml", '[schemas]\nmemory = "memory.json"\n')


def test_the_choices_are_this_worlds(world):
    world.write(f"{NPCS}/{CORA}/soul.md", soul(CORA, alive="false"))
    world.edit(SOUL, "traits:\n", "traits:\n  piety: {seed: 0.5, current: 0.5}\n")
    schema = json.loads(world.run("schema", "show", "turn", "--npc", ADA).stdout)
    memory = accepted(schema)
    jsonschema.validate(turn(), schema)
    assert memory["subject"]["enum"] == ["player", "town", ADA, BRAM, CORA]
    assert memory["witnesses"]["items"]["enum"] == [BRAM]
    assert memory["wounds"]["items"]["properties"]["trait"]["enum"] == ["piety", *TRAITS.split()]
    anyone = accepted(lorelint.turn_schema(world.root))
    assert anyone["growth"]["items"]["properties"]["trait"]["enum"] == TRAITS.split()


@pytest.mark.parametrize("slip", [{"weight": 8}, {"wounds": [{"trait": "trust", "drift": -0.5}]}])
def test_a_decoder_cannot_leave_a_range(world, slip):
    assert not jsonschema.Draft202012Validator(lorelint.turn_schema(world.root)).is_valid(turn(**slip))


def test_with_nobody_to_tell_there_are_no_witnesses(world):
    for npc in (BRAM, CORA):
        shutil.rmtree(world.root / NPCS / npc)
    assert "witnesses" not in accepted(lorelint.turn_schema(world.root, ADA))
    assert not {"witnesses", "wounds"} & set(accepted(lorelint.turn_schema(world.root, "town")))


def test_a_broken_soul_is_offered_only_memories(world):
    world.edit(SOUL, "```lived", "```lively")
    schema = lorelint.turn_schema(world.root, ADA)
    assert list(schema["properties"]) == ["memories"] and "wounds" not in accepted(schema)


@pytest.mark.slow
@pytest.mark.parametrize("count", [115, pytest.param(5000, marks=pytest.mark.slow)])
def test_a_crowded_world(world, count):
    for number in range(count):
        world.write(f"world/city/npcs/{'a' * 200}-{number}/soul.md", "")
    assert ("enum" in accepted(lorelint.turn_schema(world.root))["subject"]) == (count == 115)
    assert {BRAM, CORA} <= set(accepted(lorelint.turn_schema(world.root, ADA))["witnesses"]["items"]["enum"])


def test_a_projects_own_fields(world):
    place = {"type": "object", "properties": {"name": {"type": "string", "pattern": "^[A-Z]"}}}
    own_schema(
        world,
        required=["mood"],
        without=["gist"],
        mood={"enum": ["dark", "light"]},
        place=place,
        danger={"type": "integer", "minimum": 1, "maximum": 3},
    )
    memory = accepted(lorelint.turn_schema(world.root, ADA))
    assert "gist" not in memory and memory["mood"]["enum"] == ["dark", "light"]
    assert memory["danger"]["anyOf"][0]["enum"] == [1, 2, 3] and "^[A-Z]" in json.dumps(memory["place"])
    assert refused(world, turn())[0][:2] == ("memories[0].mood", "missing-field")
    own, *_ = lorelint.apply(world.root, ADA, turn(mood="Dark", place={"name": None}, danger=2)).written
    assert "mood: dark" in world.read(own) and "gist" not in world.read(own) and "burned" in own
    assert {each.path for each in world.check()} == {MEMORY}


def test_a_sprawling_own_schema(world):
    deep = {"type": "string"}
    for _ in range(12):
        deep = {"type": "object", "properties": {"a": deep, "b": {"type": "number"}}, "required": ["a", "b"]}
    many = {f"f{number}": {"enum": [f"{'v' * 150}{each}" for each in range(100)]} for number in range(40)}
    own_schema(world, required=["deep", *list(many)[:20]], deep=deep, **many)
    accepted(lorelint.turn_schema(world.root, ADA))


def test_a_bounded_schema_lets_no_list_run_on(world):
    schema = json.loads(world.run("schema", "show", "turn", "--npc", ADA, "--bounded").stdout)
    jsonschema.validate(turn(), schema)
    bounds = [node.pop("maxItems") for node, _ in nodes(schema) if "items" in node]
    patterns = [node.pop("pattern") for node, _ in nodes(schema) if "pattern" in node]
    assert bounds == [2, 5, 2, 2, 1, 1, 5] and schema == lorelint.turn_schema(world.root, ADA)
    samples = (
        "It fell",
        "It fell.",
        "It fell. I ran!",
        "雨だ。" * 5,
        "No. " * 5 + "No.",
        'A "b".',
        "A\\b.",
        "A\nb.",
        ", ",
        "0.5.",
    )
    taken = [[text for text in samples if re.search(pattern, text)] for pattern in patterns]
    assert taken == [list(samples[1:4]), list(samples[:2]), list(samples[:3]), list(samples[:2])]


def test_a_model_can_keep_every_tendency(world):
    habits = [f"hums tune {number}" for number in range(7)]
    lorelint.apply(world.root, ADA, {"tendencies": habits})
    schema = lorelint.turn_schema(world.root, ADA, bounded=True)
    jsonschema.validate(turn() | {"tendencies": [*habits, "weeps"]}, schema)
    assert json.dumps(habits) in schema["properties"]["tendencies"]["description"]


def test_a_trait_that_cannot_be_read_is_not_offered(world):
    world.edit(SOUL, "trust: {seed: 0.5, current: 0.5}", "trust: {seed: 0.5, current: high}")
    assert '"trust"' not in json.dumps(lorelint.turn_schema(world.root, ADA))
    assert refused(world, turn())[0][:2] == ("memories[0].wounds[0].trait", "invalid-field")


def test_options_that_do_not_go_together(world):
    world.run("schema", "show", "turn", "--page", code=2)
    world.run("schema", "show", "memory", "--npc", ADA, code=2)
    world.run("schema", "show", "memory", "--bounded", code=2)
