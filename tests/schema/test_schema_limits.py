"""Schemas and patterns that could reach the network, or take for ever."""

import http.server
import json
import random
import subprocess
import sys
import threading

import pytest
from pathspec import GitIgnoreSpec

from lorelint.records import globs
from lorelint.settings.exclude import matcher

CAPPED = """
import resource, sys
if sys.platform == "linux":
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from lorelint.cli import main
main()
"""
ALMOST = "a" * 60 + "!"


def capped_check(world):
    """The exit code and output of a check that is killed, rather than left to hang."""
    pytest.importorskip("resource")
    command = [sys.executable, "-c", CAPPED, "check", "--format", "concise"]
    done = subprocess.run(command, cwd=world.root, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done.returncode, done.stdout + done.stderr


def judged(world, schema, data):
    world.write("lorelint.toml", '[[collections]]\nfiles = "a.json"\nschema = "s.json"\n')
    world.write("s.json", json.dumps(schema))
    world.write("a.json", json.dumps(data))
    return capped_check(world)


@pytest.fixture
def server():
    """Its address, and the paths that were asked for. It serves a draft that checks nothing."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                b'{"$schema": "https://json-schema.org/draft/2020-12/schema", "$vocabulary": {}}'
            )

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}", asked
        running.shutdown()


@pytest.mark.parametrize(
    ("schema", "code"),
    [
        ('{"$schema": "URL/meta"}', 1),
        ('{"properties": {"b": {"$schema": "URL/meta"}}}', 1),
        ('{"contentSchema": {"$ref": "URL/a"}}', 1),
        ('{"contentSchema": {"$id": "URL/a", "$schema": "URL/meta"}}', 1),
        ('{"$recursiveRef": "URL/a"}', 2),
        ('{"$dynamicRef": "URL/a"}', 2),
        ('{"$ref": "#/other", "other": {"$ref": "URL/a"}}', 2),
        ('{"$id": "URL/s.json", "$ref": "URL/absent.json"}', 2),
        (
            '{"$schema": "http://json-schema.org/draft-04/schema#", "id": "URL/s", '
            '"properties": {"b": {"id": "URL/b", "allOf": [{"$ref": "#/definitions/c"}]}}, '
            '"definitions": {"c": {}}}',
            1,
        ),
    ],
)
def test_nothing_is_fetched(world, server, schema, code):
    address, asked = server
    document = json.loads(schema.replace("URL", address)) | {"required": ["a"]}
    assert judged(world, document, {"b": 1})[0] == code
    assert asked == []


def talk(last, depth=60):
    for _ in range(depth):
        last = {"next": last, "kind": "say"}
    return last


@pytest.mark.slow
@pytest.mark.parametrize("word", ["oneOf", "anyOf"])
@pytest.mark.parametrize("closed", [{}, {"unevaluatedProperties": False}])
def test_a_deep_tree_under_a_recursive_choice(world, word, closed):
    kinds = [{"properties": {"next": {"$ref": "#"}, "kind": {"const": k}}} for k in ("ask", "end", "say")]
    schema = {"type": "object", word: kinds, **closed}
    assert judged(world, schema, talk({"kind": "end"}))[0] == 0
    code, output = judged(world, schema, talk({"kind": "sing"}))
    assert code == 1
    assert output.count("is `sing`, but must be `ask`, `end` or `say`") == 1


@pytest.mark.slow
@pytest.mark.parametrize("word", ["allOf", "anyOf"])
@pytest.mark.parametrize("closed", [{}, {"unevaluatedProperties": False}])
def test_a_schema_that_doubles_at_each_step(world, word, closed):
    steps = {
        f"{n}": {word: [{"$ref": f"#/$defs/{n + 1}", "maxProperties": most} for most in (8, 9)]}
        for n in range(40)
    }
    last = {"properties": {"a": {"type": "integer"}}}
    schema = {"$ref": "#/$defs/0", "$defs": {**steps, "40": last}, **closed}
    assert judged(world, schema, {"a": 1})[0] == 0
    code, output = judged(world, schema, {"a": "x"})
    assert (code, output.count("must be a whole number")) == (1, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("schema", "code", "words"),
    [
        ({"patternProperties": {"^(a+)+$": False}}, 0, ""),
        ({"patternProperties": {"^(a+)+$": {}}, "additionalProperties": False}, 0, "unknown-field"),
        ({"patternProperties": {"^(a+)+$": {}}, "unevaluatedProperties": False}, 0, "unknown-field"),
        ({"propertyNames": {"pattern": "^(a+)+$"}}, 1, "is not a name"),
        ({"additionalProperties": {"pattern": "^(a+)+$"}}, 1, "must be text of the form"),
        ({"additionalProperties": {"pattern": r"^(a+)+\Z"}}, 1, "must be text of the form"),
        ({"additionalProperties": {"not": {"pattern": r"^(a+)+\1$"}}}, 2, "s.json: the pattern"),
        ({"patternProperties": {r"^(a+)+\1$": {"type": "integer"}}}, 2, "takes too long"),
    ],
)
def test_a_pattern_that_backtracks(world, schema, code, words):
    found, output = judged(world, schema, {ALMOST: ALMOST})
    assert found == code
    assert words in output


@pytest.mark.slow
def test_closed_schemas_within_one_another(world):
    schema = {"properties": {"a": {}}}
    for _ in range(30):
        schema = {"allOf": [schema], "unevaluatedProperties": False}
    assert "unknown-field" not in judged(world, schema, {"a": 1})[1]
    assert "unknown-field" in judged(world, schema, {"b": 1})[1]


@pytest.mark.slow
def test_a_long_list_of_unique_items(world):
    items = [{"n": number} for number in range(30_000)]
    schema = {"properties": {"a": {"uniqueItems": True}}, "not": {"type": "null"}}
    assert judged(world, schema, {"a": [*items, {"n": True}]})[0] == 0
    assert "has an item twice" in judged(world, schema, {"a": [*items, {"n": 1.0}]})[1]


@pytest.mark.slow
def test_aliases_that_double_are_refused(world):
    world.write("lorelint.toml", '[schemas]\nmemory = "s.yaml"\n')
    world.write(
        "s.yaml", "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
    )
    code, output = capped_check(world)
    assert (code, "its aliases come to more than" in output) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize("stars", ["*a" * 20 + "*b", "*" * 40 + "b", "**/a*/" * 20 + "b", "**/*/" * 20 + "b"])
def test_file_patterns_with_many_stars(world, stars):
    world.write("a/" * 40 + "a" * 60 + ".json", "{")
    collections = "".join(f'[[collections]]\nfiles = "{files}.json"\n' for files in (stars, "**/*"))
    world.write("lorelint.toml", f'exclude = ["{stars}"]\nledgers = ["{stars}.jsonl"]\n{collections}')
    code, output = capped_check(world)
    assert (code, "aaa.json" in output) == (1, True)
    assert not globs.matches(stars, "a/" * 40 + "a" * 60)


@pytest.mark.slow
def test_exclude_means_what_pathspec_means():
    chance = random.Random(1)

    def some(pieces, most, joiner=""):
        return joiner.join(chance.choices(pieces, k=chance.randint(1, most)))

    for _ in range(1500):
        steps = ["**", "**", "*", "a", *(some(["*", "*", "a", "b", "?", "[ab]", r"\*"], 5) for _ in range(3))]
        lines = [some(["", "", "!", "/"], 1) + some(steps, 5, "/") + some(["", "", "/"], 1) for _ in range(2)]
        ours, theirs = matcher(lines), GitIgnoreSpec.from_lines(lines).match_file
        for _ in range(20):
            path = some(["a", "b", some("ab*", 5), some("ab", 3)], 6, "/")
            assert ours(path) == theirs(path), (lines, path)


@pytest.mark.parametrize(
    ("pattern", "yes", "no"),
    [
        ("a/**", "a/b/c", "a"),
        ("**/b", "b", "b/c"),
        ("a/**/*.md", "a/b.md", "c/a/b.md"),
        ("*/b", "a/b", "a/a/b"),
    ],
)
def test_a_file_pattern(pattern, yes, no):
    assert globs.matches(pattern, yes)
    assert not globs.matches(pattern, no)
