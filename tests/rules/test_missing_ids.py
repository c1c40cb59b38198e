"""A collection's `id` is asked of every record, even where there is no schema."""

import pytest

from worlds import Scratch, rules


def project(folder, keys=""):
    scratch = Scratch(folder)
    scratch.write("lorelint.toml", f'[[collections]]\nfiles = "d/*"\nid = "id"\n{keys}\n')
    scratch.write("d/a.jsonl", '{"id": "egg"}\n')
    scratch.commit()
    return scratch


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("b.yaml", "n: 1", 1),
        ("b.yaml", "id:", 1),
        ("b.json", '{"id": " "}', 1),
        ("b.toml", "n = 1", 1),
        ("b.md", "---\nn: 1\n---\nText.\n", 1),
        ("b.jsonl", '{"id": 0}\n{"n": 1}\n', 2),
    ],
)
def test_a_record_without_its_id_is_an_error(tmp_path, name, text, line):
    scratch = project(tmp_path)
    path = scratch.write(f"d/{name}", text)
    for [found] in (scratch.check(), scratch.staged()):
        assert (found.rule, found.severity, found.path, found.line) == ("missing-id", "error", path, line)


@pytest.mark.parametrize(
    ("keys", "name", "text", "expected"),
    [
        ("", "b.json", "{", ["invalid-json"]),
        ('front_matter = "optional"', "b.md", "Only text.\n", []),
        ('records = "[]"', "b.json", "[]", []),
        ('records = "[]"', "b.json", '[7, {"n": 1}, {}]', ["invalid-field", "missing-id", "missing-id"]),
        ('schema = "optional.json"', "b.json", "{}", ["missing-id"]),
        ('schema = "required.json"', "b.json", "{}", ["missing-field"]),
    ],
)
def test_nothing_is_said_twice_or_against_the_settings(tmp_path, keys, name, text, expected):
    scratch = project(tmp_path, keys)
    scratch.write("optional.json", '{"properties": {"id": {}}}')
    scratch.write("required.json", '{"required": ["id"]}')
    scratch.write(f"d/{name}", text)
    assert rules(scratch.check()) == expected


def test_the_only_record_may_not_lose_its_id(tmp_path):
    scratch = project(tmp_path)
    scratch.write("d/a.jsonl", '{"name": "egg"}\n')
    assert "missing-id" in rules(scratch.check())
    assert "missing-id" in rules(scratch.staged())


@pytest.mark.parametrize("text", ["", "\n \n"])
def test_an_emptied_table_of_lines_is_an_error_but_an_empty_log_is_not(tmp_path, text):
    scratch = project(tmp_path)
    scratch.write("d/a.jsonl", text)
    for [found] in (scratch.check(), scratch.staged()):
        assert (found.message, found.severity) == ("this file is empty", "error")
    scratch.commit()
    scratch.write("d/a.jsonl", '{"id": "hen"}\n')
    assert scratch.staged() == ()
    scratch.write("d/a.jsonl", text)
    scratch.edit("lorelint.toml", 'id = "id"', "")
    assert scratch.check() == ()
