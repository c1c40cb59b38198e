"""Files of records, as their owners really write them."""

import pytest

from worlds import Scratch, rules

ITEMS = 'name = "items"\nrecords = "%s"\nid = "key"\nreferences = { needs = "items" }\n'


def database(folder, name, text, settings=""):
    scratch = Scratch(folder)
    scratch.write("lorelint.toml", f'[[collections]]\nfiles = "{name}"\n{settings}')
    scratch.write(name, text)
    return scratch


def places(scratch):
    return [(found.rule, found.line, found.column) for found in scratch.check()]


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.json", '[{"key": 1}]'), ("a.yaml", "- key: 1\n"), ("a.yaml", "key: 1\n---\nkey: 2\n")],
)
def test_a_list_with_no_records_setting_suggests_one(tmp_path, name, text):
    [found] = database(tmp_path, name, text).check()
    assert '`records = "[]"`' in found.hint


@pytest.mark.parametrize(
    ("records", "text", "meant"),
    [
        ("[]", '{"version": 1, "items": [{"key": 1}]}', "items[]"),
        ("[]", '{"1": {"key": 1}, "2": {"key": 2}}', "*"),
        ("items[]", '{"items": {"1": {"key": 1}}}', "items.*"),
        ("itmes[]", '{"items": [{"key": 1}], "shops": [{}]}', "items[]"),
        ("items[]", '[{"key": 1}]', "[]"),
    ],
)
def test_a_wrong_records_setting_is_told_where_they_are(tmp_path, records, text, meant):
    found = database(tmp_path, "a.json", text, ITEMS % records).check()
    assert rules(found) == ["missing-field", "unused-setting"]
    assert {each.hint for each in found} == {f"Did you mean `{meant}`?"}


def test_each_yaml_document_is_a_record(tmp_path):
    scratch = database(tmp_path, "a.yaml", "---\nkey: egg\n---\nkey: hen\nneeds: EGG\n---\n", ITEMS % "[]")
    assert places(scratch) == [("dangling-reference", 5, 8)]
    scratch.run("fix")
    assert scratch.check() == () and scratch.read("a.yaml").count("---") == 3


def test_aliases_are_read_and_what_they_share_is_left_to_the_writer(tmp_path):
    text = "- &egg\n  key: &one 1\n  needs: [*one, HEN]\n- <<: *egg\n  key: hen\n- <<: [*egg]\n  needs: 1\n"
    scratch = database(tmp_path, "a.yaml", text, ITEMS % "[]")
    assert places(scratch) == [("duplicate-value", 2, 13), *[("dangling-reference", 3, 17)] * 2]
    assert [finding.fix for finding in scratch.check()] == [None] * 3
    scratch.run("fix", code=1)
    assert scratch.read("a.yaml") == text


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("maker: &Sons of Mira\n", "cannot start with"),
        ("mood: *sad\n", "none above has that name"),
        ("a: &a [*a]\n", "none above has that name"),
        ("a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "too many"),
    ],
    ids=["text", "unknown", "circle", "bomb"],
)
def test_what_only_looks_like_an_alias_is_refused(tmp_path, text, said):
    [found] = database(tmp_path, "a.yaml", text).check()
    assert said in found.message


def test_numbers_as_keys_are_ids_and_a_fault_is_at_its_own_column(tmp_path):
    text = "1:\n  about: |\n    Round.\n  needs: 2\n2: {needs: [1,\n  3]}\n"
    scratch = database(
        tmp_path, "a.yaml", text, 'name = "items"\nrecords = "*"\nreferences.needs = "items"\n'
    )
    assert places(scratch) == [("dangling-reference", 6, 3)]


@pytest.mark.parametrize(
    ("name", "text", "line", "said"),
    [
        ("a.yaml", "```yaml\nkey: egg\n```\n", 1, "code fence"),
        ("a.toml", "```toml\nkey = 1\n```\n", 1, "code fence"),
        ("a.yaml", "items:\n  - key:\u00a0egg\n    price: 1\n", 2, "special space"),
        ("a.toml", "price = 1\nkey =\u00a01\n", 2, "special space"),
    ],
)
def test_what_pasting_leaves_behind_is_named(tmp_path, name, text, line, said):
    [found] = database(tmp_path, name, text).check()
    assert found.line == line and said in found.message
