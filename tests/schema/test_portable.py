"""The published schemas suit other tools, and mean to lorelint what their pages say."""

import json

import frontmatter
import pytest

from lorelint import schema_derive
from lorelint.schema.derive import derive, render
from lorelint.schema.portable import native, portable
from lorelint.schema.vocabulary import TYPES
from programs import required
from worlds import ADA, CHECKOUT, MEMORY, Scratch, memory, rules

HEADER = "| Field | Type | Required | Values | Description |\n|---|---|---|---|---|\n"
KINDS = [*TYPES, "date or null", "real date or integer", "list of timestamps", "url or list of dates or null"]
EVERYTHING = HEADER + "".join(
    [
        *(f"| `a{number}` | {kind} | no | | A. |\n" for number, kind in enumerate(KINDS)),
        "| `mood` | string | no | `calm`, `wild` | A. |\n",
        "| `at` | timestamp | no | in `UTC; always`, matching `Z$` | A. |\n",
        "| `debts[].due` | date | no | | A. |\n",
    ]
)
PAGES = {page.name: page.read_text(encoding="utf-8") for page in CHECKOUT.glob("docs/*-schema.md")}
AJV = """
const Ajv = require("ajv/dist/2020");
const asked = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(asked.map(([schema, values]) => {
  const accepts = new Ajv().compile(schema);
  return values.map((value) => accepts(value));
})));
"""


@pytest.mark.parametrize("page", [*sorted(PAGES), "everything"])
def test_the_portable_form_loses_nothing(page):
    derived = derive(PAGES.get(page, EVERYTHING), page)
    assert native(json.loads(render(portable(derived)))) == derived


def test_a_schema_from_an_older_release_is_still_read_and_can_be_derived_again(tmp_path):
    scratch = Scratch(tmp_path).populate()
    page = tmp_path / scratch.write("memory-schema.md", PAGES["memory-schema.md"])
    older = render(derive(PAGES["memory-schema.md"], page.name))
    assert '"format": "world-date"' in older
    scratch.write("own/memory.schema.json", older)
    scratch.write("lorelint.toml", '[schemas]\nmemory = "own/memory.schema.json"\n')
    scratch.commit()
    assert not scratch.check()
    late = scratch.remember(ADA, "0002-03-11", "late", tags="", faded="true", fade_date='"0002-03-31"')
    assert rules(scratch.check()) == ["invalid-date"]
    (tmp_path / late).unlink()
    assert schema_derive([page], tmp_path / "own", check=True)

    assert schema_derive([page], tmp_path / "own")
    assert scratch.read("own/memory.schema.json") == scratch.run("schema", "show", "memory").stdout != older
    assert schema_derive([page], tmp_path / "own", check=True) == []
    scratch.git("add", "--all")
    assert not scratch.staged()
    scratch.remember(ADA, "0002-03-11", "late", tags="", faded="true", fade_date='"0002-03-31"')
    assert rules(scratch.check()) == ["invalid-date"]


@pytest.mark.slow
def test_ajv_takes_every_schema_as_it_is_and_agrees_on_empty_fields(tmp_path):
    scratch = Scratch(tmp_path).populate()
    scratch.execute(required("npm"), "install", "--prefix", ".", "--no-audit", "--no-fund", "ajv@8")
    shipped = {file.name: json.loads(file.read_bytes()) for file in CHECKOUT.glob("schemas/*.json")}
    texts = [memory(**{name: ""}) for name in shipped["memory.schema.json"]["properties"]]
    lesson = {"timestamp": "2026-01-01T00:00:00Z", "outcome": "success", "learning": "Ask first."}
    changes = ({}, {"timestamp": "Monday"}, {"timestamp": "2026-01-01t00:00:00.5+05:30"}, {"learning": None})
    lessons = [lesson | change for change in changes]
    asked = [
        (shipped["memory.schema.json"], [frontmatter.loads(text).metadata for text in texts]),
        (shipped["ledger.schema.json"], lessons),
        *((schema, []) for schema in shipped.values()),
        (json.loads(scratch.run("schema", "show", "turn").stdout), []),
    ]
    done = scratch.execute(required("node"), "-e", AJV, stdin=json.dumps(asked))
    assert done.stderr == ""

    def passes(path, text):
        scratch.write(path, text)
        return not any(found.path == path and found.severity == "error" for found in scratch.check())

    of_memories, of_lessons, *_ = json.loads(done.stdout)
    assert set(of_memories) == set(of_lessons) == {True, False}
    assert of_memories == [passes(MEMORY, text) for text in texts]
    assert of_lessons == [passes("world/memory/ledger/a_memory.jsonl", json.dumps(each)) for each in lessons]
