"""Each shortcut agrees with the thing that it spares, and no input breaks a check."""

import json
import tomllib
from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import lorelint
from lorelint.calendar import Calendar
from lorelint.documents import yaml
from lorelint.documents.fields import field_nodes
from lorelint.documents.json import json_nodes, load_json
from lorelint.documents.text import Malformed, normalized
from lorelint.documents.timestamps import instant
from lorelint.documents.values import NonFinite, in_normal_form, value_at
from lorelint.engine.checking.run import check_state
from lorelint.model import LoreError
from lorelint.records.config import Config
from lorelint.records.state import State
from lorelint.report import FORMATS, Context, render
from lorelint.rules.registry import RULES
from lorelint.schema.dialects import check_schema
from lorelint.schema.validate import Schema
from lorelint.settings.parse import parse
from lorelint.sources.disk import Disk
from lorelint.sources.overlay import Overlay
from worlds import ADA, BRAM, CHECKOUT, FLOOD, MEMORY, SOUL, Scratch, memory, rules, soul


def joined(*pieces, most=4):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


def template(name):
    return (CHECKOUT / "templates" / name).read_text(encoding="utf-8")


TEXT = st.text(st.characters(codec="utf-8"), max_size=6)
SCALAR = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT
TREE = st.recursive(
    SCALAR, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3), max_leaves=6
)


@given(TREE, st.sampled_from([None, 2]), st.booleans())
def test_json_is_read_as_it_was_written_and_each_value_is_found(tree, indent, escaped):
    text = json.dumps(tree, indent=indent, ensure_ascii=escaped)
    assert load_json(text) == tree
    for keys, node in json_nodes(text).items():
        assert json.loads(text[slice(*node.value)]) == value_at(tree, keys)


@given(TREE)
def test_yaml_reads_json_and_finds_each_value_after_wide_characters(tree):
    tree = in_normal_form(tree, "NFC")
    text = f"🐔é: {json.dumps(tree)}"
    assert yaml.load(text) == {"🐔é": tree}
    for keys, node in field_nodes(text).items():
        assert not keys or json.loads(text[slice(*node.value)]) == value_at(tree, keys[1:])


@pytest.mark.slow
@settings(max_examples=400)
@given(
    joined(*"a1 \t\n:#,\"'\\[]{}&*!|>%?-\ufeff", ": ", "- ", "---", "...", "\\U", "\\ud800", "%YAML ", most=9)
)
def test_the_parsers_give_a_value_or_a_message(text):
    for load in (yaml.load, load_json):
        try:
            load(text)
        except Malformed as error:
            assert error.message and error.hint


def test_valid_yaml_reads_the_same_by_either_parser(monkeypatch):
    def read():
        nodes = {}
        return yaml.load(text, nodes), nodes

    text = "a: [place:mill, who?, {é: 'it''s'}]\nb:\n  - 🐔: |\n      x\n    y:\nc: \"\\t\" # note\n"
    fast = read()
    monkeypatch.setattr("yaml.__with_libyaml__", False)
    assert read() == fast
    assert fast[0]["a"] == ["place:mill", "who?", {"é": "it's"}]


ODD = st.sampled_from(
    [
        *(None, True, False, 0, 1, 2, -1, 1.0, 0.07, 1.0000000000000002, -5e-324, 1e308, 2**64 + 1),
        *(NonFinite(".nan"), "", " ", "\xa0", "\ufeff", "\x1c", "\x85", "a", "a\n", "é", "🐔", "١", "\ud800"),
        *("0003-02-30", "0003-01-31", "0000-01-01", "2024-02-29", "0003-01-01\n", "rumor", "0" * 32 + "\n"),
        *("2026-01-01T00:00:00Z", "2026-01-01T00:00:00", [], ["a"], [1, 1.0], [1, True], [None]),
        *([NonFinite(".inf")], {}, {"a": 1}, {"x-a": 1}, {"a": "", "b": []}, {"seed": 1, "current": 1}),
    ]
)
LIVED, CORE = (
    yaml.load(soul(ADA, growth=FLOOD).split(f"```{n}")[1].split("```")[0]) for n in ("lived", "core")
)
VALID = [
    (
        "memory",
        yaml.load(memory(tags="[a]", witnesses=f"[{BRAM}]", origin="a/b", weight="0.1").split("---")[1]),
    ),
    ("soul", {**yaml.load(soul(ADA).split("---")[1]), "core": CORE, "lived": LIVED}),
    *(("ledger", json.loads(line)) for line in template("ledger.jsonl").splitlines()),
    ("anchor", {"type": "fact", "subject": "a", "summary": "b", "updated": "0001-01-01", "watchers": {}}),
    ("amendment", {"path": "a", "reason": "b", "timestamp": "2026-01-01T00:00:00Z"}),
]


def schema_of(document, source=None):
    return Schema(document, Calendar(), lambda text: instant(text) is not None, source)


def spoilings(value, odd):
    """The value with each part of it in turn replaced by `odd`, left out, or added."""
    yield odd
    if isinstance(value, dict):
        yield from ({**value, name: odd} for name in ("stranger", "x-own"))
        for key in value:
            yield {name: item for name, item in value.items() if name != key}
            yield from ({**value, key: inner} for inner in spoilings(value[key], odd))
    elif isinstance(value, list) and value:
        yield from ([inner] for inner in spoilings(value[0], odd))


@pytest.mark.parametrize(("kind", "valid"), VALID)
def test_the_quick_validator_passes_nothing_that_jsonschema_refuses(kind, valid):
    schema = schema_of(json.loads((CHECKOUT / f"schemas/{kind}.schema.json").read_text(encoding="utf-8")))
    assert schema.surely_valid(valid)
    passed = {repr(d): d for odd in ODD.elements for d in spoilings(valid, odd) if schema.surely_valid(d)}
    assert [data for data in passed.values() if schema.faults(data)] == []


def loosened(schema):
    """A schema that declares the same fields, and asks nothing of them."""
    kept = {word: loosened(schema[word]) for word in ("items", "then", "else") if word in schema}
    if isinstance(schema.get("additionalProperties"), dict):
        kept["additionalProperties"] = loosened(schema["additionalProperties"])
    return kept | {
        "properties": {name: loosened(inner) for name, inner in schema.get("properties", {}).items()}
    }


def saved(kind, data):
    if kind == "ledger":
        return "world/memory/ledger/a_memory.jsonl", f"{json.dumps(data)}\n" * 2
    fenced = "".join(
        f"```{name}\n{json.dumps(data[name])}\n```\n" for name in ("core", "lived") if name in data
    )
    front = json.dumps({name: value for name, value in data.items() if name not in ("core", "lived")})
    path = {"memory": MEMORY, "soul": SOUL, "anchor": "world/anchors/a.md"}[kind]
    return path, f"---\n{front}\n---\n{fenced or 'I left.'}"


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "valid"), VALID[:-1])
def test_no_rule_trips_over_what_a_projects_schema_lets_through(world, kind, valid):
    shipped = json.loads((CHECKOUT / f"schemas/{kind}.schema.json").read_text(encoding="utf-8"))
    world.write("own.json", json.dumps(loosened(shipped)))
    world.write("lorelint.toml", f'schemas.{kind} = "own.json"\nrules.unusual-weight = "warning"')
    disk = Disk(world.root)
    config = Config.of(disk, RULES)
    for odd in (None, True, -7.5, "", "a", [None, [1]], {"a": None}):
        for data in spoilings(valid, odd):
            if isinstance(data, dict):
                path, text = saved(kind, data)
                unsaved = Overlay(disk)
                unsaved.write(path, text.encode())
                report = check_state(State(unsaved, config), [path])
                assert report.files == 1 and "invalid-field" not in rules(report.findings)


LEAF = st.sampled_from(
    [
        *({"type": kind} for kind in ("string", "integer", "number", "array", "object", "null")),
        *({"format": name} for name in ("date", "date-time", "world-date", "email")),
        *({"pattern": pattern} for pattern in ("^a$", r"\S", r"^\d+$", r"^\w$", "^.$")),
        *({"enum": [1, "a", None]}, {"const": True}, {"const": [1, 1]}, {"maximum": 1}, {"maximum": 2**64}),
        *({"exclusiveMinimum": 0}, {"multipleOf": 0.01}, {"maxLength": 1}, {"minLength": 2}),
        *({"uniqueItems": True}, {"minProperties": 1}, {"required": ["a"]}, {"additionalProperties": False}),
        *({"dependentRequired": {"a": ["b"]}}, {"unevaluatedProperties": False}, {}),
    ]
)
OWN = st.recursive(
    LEAF,
    lambda inner: st.one_of(
        st.builds(dict.__or__, inner, inner),
        st.dictionaries(
            st.sampled_from(["anyOf", "oneOf", "allOf"]), st.lists(inner, min_size=1, max_size=2)
        ),
        st.fixed_dictionaries({"if": inner, "then": inner, "else": inner}),
        st.dictionaries(st.sampled_from(["not", "items", "contains", "propertyNames"]), inner, max_size=1),
        inner.map(lambda schema: {"properties": {"a": schema}}),
        inner.map(lambda schema: {"patternProperties": {r"^\w$": schema}}),
    ),
    max_leaves=4,
)


@pytest.mark.slow
@settings(max_examples=200)
@given(OWN)
@example({"if": {"format": "email"}, "then": {"type": "null"}})
@example({"format": "date"})
@example({"minProperties": 1})
def test_nor_under_a_projects_own_schema(field):
    document = {"properties": {"field": field}}
    check_schema(document, "own.json")
    schema = schema_of(document, "own.json")
    for odd in ODD.elements:
        faults = schema.faults({"field": odd})
        assert not (faults and schema.surely_valid({"field": odd})), odd
        assert all(fault.message and fault.hint for fault in faults)


SAMPLES = {
    MEMORY: memory(tags="[mill]", witnesses=f"[{BRAM}]", origin=f"{BRAM}/{FLOOD}"),
    SOUL: soul(ADA, growth=FLOOD),
    "world/town/environment/town.md": template("town.md"),
    "world/anchors/self.md": template("anchor.md"),
    "world/anchors/lexicon.yaml": "symbols:\n  🔥: fire\nwatchers:\n  time: {🌙: night}\n",
    "world/memory/ledger/scribe_memory.jsonl": template("ledger.jsonl"),
    "quests/a.yaml": f"giver: {ADA}\nrewards: [egg, 7]\n",
    "quests/a.json": f'{{"giver": "{ADA}",\n "rewards": ["egg", 7]}}',
}
DEBRIS = joined(
    *"\n\r\t :#,\"'\\[]{}&*!|>-0é🐔\0\x1b\u2028\ufeff",
    *("---", "\n---\n", "```", "\n```lived\n", "<!--", "null", "1e999", "date: ", "\\ud800", "<<<<<<< a\n"),
    most=3,
)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    scratch = Scratch(tmp_path_factory.mktemp("world")).populate()
    references = 'references = { giver = "npc", "rewards[]" = "items/{}.md" }'
    scratch.write("lorelint.toml", f'[[collections]]\nfiles = "quests/*"\n{references}\n')
    return scratch.root


@pytest.mark.slow
@pytest.mark.parametrize("path", SAMPLES)
@settings(max_examples=60)
@given(data=st.data())
def test_any_damage_gives_findings_that_lie_in_the_file(root, path, data):
    text = SAMPLES[path]
    cuts = st.tuples(st.integers(0, len(text)), st.sampled_from([0, 1, 4, 30, 9999]), DEBRIS)
    for start, length, debris in data.draw(st.lists(cuts, min_size=1, max_size=3)):
        text = text[:start] + debris + text[start + length :]
    report = lorelint.check_text(root, path, text)
    lines = (text if path.endswith(".jsonl") else normalized(text)).split("\n")
    for finding in report.findings:
        assert (1, 1) <= (finding.line, finding.column) <= (finding.end_line, finding.end_column)
        assert finding.column <= len(lines[finding.line - 1]) + 1 and finding.end_line <= len(lines)
        assert finding.message and finding.hint
    for name in FORMATS:
        assert "\x1b" not in render(report, name, Context({n: rule.doc for n, rule in RULES.items()}))


@pytest.mark.slow
@given(st.sampled_from(list(SAMPLES)), st.binary(min_size=1, max_size=40))
def test_stray_bytes_never_pass(root, path, raw):
    assert not lorelint.check_text(root, path, b"\xff" + raw).passed()


SETTING = st.sampled_from(
    [
        *("world", "ledgers", "exclude", "subjects", "language", "calendar", "branch", "fade", "fade.steps"),
        *("rumor.factor", "rules", "rules.fade-due", "schemas.soul", "aliases", "aliases.tags.a"),
        *("defaults.weight", "defaults.tags", "collections"),
        *(f"[[collections]]\n{name}" for name in ("files", "files = '*.md'\nreferences.a")),
    ]
)
TOML_VALUE = st.recursive(
    st.sampled_from(["0", "0.5", "inf", "true", "0003-04-12", "07:00:00"])
    | joined(*"a/\\*[]!{}.-", "z-a", ".md").map("'{}'".format),
    lambda inner: inner.map("[{}]".format) | inner.map("{{ a = {} }}".format),
    max_leaves=2,
)


@pytest.mark.slow
@settings(max_examples=300)
@given(SETTING, TOML_VALUE)
def test_any_setting_is_taken_or_refused_in_words(root, name, value):
    with suppress(LoreError):
        config = Config(Disk(root), parse(tomllib.loads(f"{name} = {value}"), "lorelint.toml", RULES))
        assert config.excludes(MEMORY) in (True, False)
