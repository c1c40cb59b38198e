"""A page of field tables as a collection's schema, and which calendar its dates follow."""

import json
import time

import pytest

from worlds import Scratch, rules

SETTINGS = '[[collections]]\nfiles = "notes/*.json"\nschema = "note.md"\n'
HEADER = "| Field | Type | Required | Values | Description |\n|---|---|---|---|---|\n"
ANCHOR = "world/anchors/lexicon.yaml"


def project(folder, kind, value, values="", more=""):
    scratch = Scratch(folder)
    scratch.write("lorelint.toml", SETTINGS)
    scratch.write("note.md", f"{HEADER}| `a` | {kind} | yes | {values} | |\n{more}")
    scratch.write("notes/one.json", json.dumps({"a": value}))
    return scratch


@pytest.mark.parametrize(
    ("kind", "values", "good", "bad"),
    [
        ("url", "", ["https://example.org/é?a=1", "mailto:a@example.org"], ["example.org", "https://", 1]),
        ("real date", "", ["2024-01-31", "2024-02-29"], ["2023-02-29", "2024-1-3"]),
        ("string or integer", "", ["a", 1], [1.5, None, []]),
        ("date or url or null", "", ["2024-01-31", "https://example.org", None], ["soon"]),
        ("string or list of strings", "`a`, `b`; at most 1 item", ["a", ["b"]], ["c", ["c"], ["a", "b"]]),
        ("list of strings or integers", "", [["a", 1]], [1, [True]]),
        ("integer or string", "1 to 9; `auto`", [3, "auto"], [0, "other"]),
        ("date or string", "`never`", ["2024-01-31", "never"], ["soon"]),
    ],
)
def test_types(tmp_path, kind, values, good, bad):
    for value in good + bad:
        assert len(project(tmp_path, kind, value, values).check()) == (value in bad), value


def test_rows_beneath_a_choice_of_types_describe_the_one_that_has_parts(tmp_path):
    more = "| `a.full name` | string | yes | | |\n"
    assert project(tmp_path, "string or object", "Mira", more=more).check() == ()
    assert project(tmp_path, "string or object", {"full name": "Mira"}, more=more).check() == ()
    assert rules(project(tmp_path, "string or object", {}, more=more).check()) == ["missing-field"]


def test_a_bad_page_stops_the_check_at_its_line(tmp_path):
    said = project(tmp_path, "string or integr", 1).run("check", code=2).stderr
    assert "note.md:3" in said and "Did you mean `integer`?" in said


@pytest.mark.parametrize("is_derived", [False, True])
def test_with_no_world_a_date_is_real_until_a_calendar_is_named(tmp_path, is_derived):
    scratch, settings = project(tmp_path, "date", "2023-02-30"), SETTINGS
    if is_derived:
        scratch.write("note.json", '{"properties": {"a": {"type": "string", "format": "world-date"}}}')
        scratch.write("lorelint.toml", settings := SETTINGS.replace("note.md", "note.json"))
    [found] = scratch.check()
    assert found.rule == "invalid-date" and found.message.endswith("February 2023 has the days 01 to 28")
    assert "`calendar`" in found.hint and found.severity == "error"
    scratch.write("lorelint.toml", f"calendar = {[30] * 12}\n{settings}")
    assert scratch.check() == ()


def test_fix_respells_a_real_date(tmp_path):
    scratch = project(tmp_path, "date", "2024/1/31")
    scratch.run("fix", code=0)
    assert json.loads(scratch.read("notes/one.json")) == {"a": "2024-01-31"}


def test_the_cache_and_the_gate_see_a_world_arrive(tmp_path):
    scratch = project(tmp_path, "date", "2024-01-31")
    scratch.commit()
    (scratch.root / "world/town/npcs/nobody").mkdir(parents=True)
    time.sleep(0.15)  # The cache does not trust a file that has only just changed.
    scratch.run("check", code=0)
    scratch.write(ANCHOR, "{}\n")
    assert "invalid-date" in scratch.run("check", code=1).stdout
    assert "invalid-date" in rules(scratch.staged())
