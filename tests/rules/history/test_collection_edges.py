"""A collection's broken files, odd records and nested fields: nothing is lost, and nothing honest refused."""

import pytest

import lorelint
from gates import SETTINGS, apply, in_memory, objections
from lorelint.engine.gating.judging import history_findings
from worlds import Scratch

BY_ID, JOURNAL = 'records = "[]"\nid = "id"', 'grows = ["body"]\nfront_matter = "optional"'


def state(keys, files):
    return {SETTINGS: f'[[collections]]\nfiles = "d/*"\nappend_only = true\n{keys}\n'} | {
        f"d/{name}": text for name, text in files.items() if text is not None
    }


def passes(keys, name, before, after):
    return not history_findings(in_memory(state(keys, {name: before}), state(keys, {name: after})))


@pytest.mark.parametrize(
    ("name", "broken", "mended", "shortened"),
    [
        ("a.json", '{"l": [{"n": 1}, {"n": 2},]}', '{"l": [{"n": 1}, {"n": 2}]}', '{"l": [{"n": 1}]}'),
        ("a.json", '{"l": ["a", "b",], "n": NaN}', '{"n": 0, "l": ["a", "b"]}', '{"l": ["a"], "n": 0}'),
        ("a.json", "{'a': None, 'b': True}", '{"a": null, "b": true}', '{"a": null}'),
        ("a.json", '"just words"', '{"text": "just words"}', "{}"),
        ("a.yaml", "a: 1\n---\nb: 2\n", "a: 1\nb: 2\n", "a: 1\n"),
        ("a.yaml", "a: 1 # note\nb: x: y\n", "b: 'x: y'\na: 1\n", "a: 1\nb: x\n"),
        ("a.yaml", "a: 1\na: 2\nl: [x, y\n", "a: 1\na2: 2\nl: [x, y]\n", "a: 1\n"),
        ("a.md", "---\na: 1\nt: x: y\n---\nHi\n", "---\na: 1\nt: 'x: y'\n---\nHi\n", "---\na: 1\n---\nHi\n"),
        ("a.md", "+++\nt = x\n+++\nHi\n", "+++\nt = 'x'\n+++\nHi\n", "+++\nt = 'x'\n+++\nHi, not\n"),
        ("a.jsonl", '["a", 1]\n{"id": 2}\n', '{"id": "a", "n": 1}\n{"id": 2}\n', '{"id": 2}\n'),
        ("a.jsonl", '{"id": 1 "t": "hi"}\n', '{"id": 1, "t": "hi"}\n', '{"id": 1}\n'),
        ("a.jsonl", '{\n"id": 1\n"t": "hi"\n}\n', '{"id": 1, "t": "hi"}\n', '{"id": 1}\n'),
        ("a.jsonl", "{'id': 1}\n", '{"id": 1}\n', None),
    ],
)
@pytest.mark.parametrize("keys", ["", 'id = "id"'])
def test_what_cannot_be_read_may_be_mended_but_not_dropped(keys, name, broken, mended, shortened):
    assert passes(keys, name, broken, mended)
    assert not passes(keys, name, broken, shortened)


@pytest.mark.parametrize(
    ("keys", "name", "before", "after"),
    [
        ("", "a.yaml", "a: one\na: two\n", "a: two\n"),
        ("", "a.json", '{"a": [1], "a": [2]}', '{"a": [2]}'),
        ('mutable = ["t"]', "a.yaml", "t: x: y\nx-n: a: b\n", "t: z\n"),
        ('id = "id"', "a.jsonl", '{"id": 1}\n{"id": 2, "t": "cut sh', '{"id": 1}\n'),
        ('mutable = ["log.note"]', "a.yaml", "log: [{n: 1, note: a}]", "log: [{n: 1, note: b}]"),
        ('mutable = ["tags[]"]', "a.yaml", "tags: [a]", "tags: [b]"),
        ("", "a.yaml", "<<<<<<< HEAD\nn: 1\n=======\nn: 2\n>>>>>>> b\n", "n: 1\n"),
        ("", "a.json", '{ // one\n"a": [1], /* two */ "b": "http://c"}', '{"a": [1], "b": "http://c"}'),
        ('front_matter = "optional"', "a.md", "\n", "First text.\n"),
        ("", "a.yaml", "", "n: 1"),
        ("", "a.yaml", "t: Мы не ушли.".encode("cp1251"), "t: Мы не ушли."),
        ("", "a.yaml", "t: 水車は 回る".encode("cp932"), "t: 水車は 回る"),
        ('mutable = ["m.seen"]', "a.yaml", "n: 1", "n: 1\nm: {seen: 1}"),
        ('mutable = ["m.*"]', "a.jsonl", '{"n": 1, "m": {"a": 1}}', '{"n": 1}'),
        ('grows = ["m.log"]\nrecords = "[]"', "a.yaml", "- n: 1", "- n: 1\n  m: {log: [1]}"),
        ('grows = ["m.log"]', "a.yaml", "m: [{log: [1]}]", "m: [{log: [1, 2]}]"),
        (BY_ID, "a.json", '[{"id": 2}]', '[{"id": "2"}]'),
        ('records = "[]"', "a.json", '["caf\\u00e9"]', '["café"]'),
        ('records = "*[]"', "a.yaml", "g: [{n: 1}]\nh: [{n: 2}]", "h: [{n: 2}]\ng: [{n: 1}]"),
        ('records = "*"', "a.yaml", "x-note: hi\ntie: {n: 2}", "tie: {n: 2}"),
        (JOURNAL, "a.md", "We paid 500. Then left.\n", "We paid\n500. Then left.\nMore.\n"),
        (JOURNAL, "a.md", "é\n1. a\n   1. b\n2. c\n", "é\n1. z\n2. a\n   1. y\n   2. b\n3. c\n"),
    ],
)
def test_an_honest_change_passes(keys, name, before, after):
    assert passes(keys, name, before, after)


@pytest.mark.parametrize(
    ("keys", "name", "before", "after"),
    [
        ('mutable = ["log.note"]', "a.yaml", "log: [{n: 1, note: a}]", "log: []"),
        ('mutable = ["log[]"]', "a.yaml", "log: {n: 1, note: a}", "log: {n: 1, note: b}"),
        ('mutable = ["log[].note"]', "a.yaml", "log: {n: 1, note: a}", "log: {n: 1, note: b}"),
        ('mutable = ["m.seen"]', "a.yaml", "m: {seen: 1, by: Ada}", "{}"),
        ('grows = ["m.log"]', "a.yaml", "n: 1\nm: {log: [1]}", "n: 1"),
        ('grows = ["m.log"]\nrecords = "[]"', "a.yaml", "- n: 1\n  m: {log: [1]}", "- n: 1"),
        ('grows = ["l"]\nmutable = ["l[]"]', "a.yaml", "l: [a, b]", "l: [a]"),
        ('front_matter = "optional"', "a.md", "Мы не ушли.".encode("cp1251"), "Мы ушли."),
        ('id = "id"', "a.yaml", "id: 1.10", "id: 1.1"),
        ('id = "x-id"', "a.yaml", "x-id: 1", "x-id: 2"),
        (BY_ID, "a.yaml", "- id: a\n  t: room", "- id: a\n  t: room #5"),
        ('records = "*"', "a.yaml", "x-wing: {n: 1}\ntie: {n: 2}", "tie: {n: 2}"),
        ('records = "*"', "a.yaml", "a: A+", "a: A-"),
        ('records = "*[]"', "a.yaml", "g: [{n: 1}]\nh: [{n: 2}]", "g: [{n: 1}, {n: 2}]"),
        ('frozen_when = { s = ["accepted"] }', "a.yaml", "s: Accepted\nn: 1", "s: Accepted\nn: 2"),
        ('frozen_when = { s = ["accepted"] }', "a.yaml", "s: |\n  accepted\n", None),
        (JOURNAL, "a.md", "We paid\n500. Then left.\n", "We paid\n900. Then left.\n"),
    ],
)
def test_a_loss_is_refused(keys, name, before, after):
    assert not passes(keys, name, before, after)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('mutable = ["*"]', 'mutable = ["*", "body"]'),
        ('mutable = ["*"]', 'mutable = ["*"]\ngrows = ["body"]'),
        ('grows = ["x-log"]', ""),
    ],
)
def test_freeing_the_body_or_an_own_field_loosens_the_gate(old, new):
    files = {"a.md": "---\nx-log: [1]\n---\nHi\n"}
    assert objections(history_findings(in_memory(state(old, files), state(new, files)))) == ["gate-loosened"]


def test_a_title_above_the_fields_is_moved_below_them_and_never_dropped(tmp_path):
    scratch, fields = Scratch(tmp_path), "---\nby: Ada\n---\n"
    files = state('schema = "s.json"', {"a.md": f"# The mill\n\n{fields}It turns.\n"})
    apply(scratch, files | {"s.json": '{"properties": {"by": {}}}'})
    scratch.commit()
    lorelint.fix(scratch.root, unsafe=True)
    assert scratch.read("d/a.md") == f"{fields}\n# The mill\n\nIt turns.\n" and scratch.staged() == ()
    scratch.write("d/a.md", f"{fields}It turns.\n")
    assert objections(scratch.staged()) == ["record-rewritten"]


@pytest.mark.parametrize(
    ("limit", "mended", "shortened"),
    [
        ('"maxItems": 2', "[a, a]", None),
        ('"uniqueItems": true', "[a, b]", "[a]"),
        ('"minItems": 4', "[a, a, b, c]", "[w, x, y, z]"),
    ],
)
def test_a_list_that_is_wrong_as_a_whole_keeps_its_items(limit, mended, shortened):
    def saved(items):
        schema = {"s.json": f'{{"properties": {{"l": {{"type": "array", {limit}}}}}}}'}
        return state('schema = "s.json"', {"a.yaml": f"l: {items}"}) | schema

    assert not history_findings(in_memory(saved("[a, a, b]"), saved(mended)))
    assert shortened is None or history_findings(in_memory(saved("[a, a, b]"), saved(shortened)))


@pytest.mark.parametrize(("status", "is_allowed"), [("draft", True), ("final", False)])
def test_a_file_may_move_into_the_place_of_a_draft_and_no_other(status, is_allowed):
    keys, moved = 'id = "id"\nmutable = ["id"]\nfrozen_when = { s = ["final"] }', "id: 1\ns: final\n"
    before = state(keys, {"a.yaml": moved, "b.yaml": f"id: 2\ns: {status}\n"})
    assert (not history_findings(in_memory(before, state(keys, {"b.yaml": moved})))) == is_allowed


@pytest.mark.parametrize(("front_matter", "is_mending"), [("", False), ("---\na: 1\n---\n", True)])
def test_a_loss_is_blamed_on_mending_only_if_the_file_was_mended(front_matter, is_mending):
    before = state('grows = ["body"]', {"a.md": "One thing.\n\nTwo things.\n"})
    after = state('grows = ["body"]', {"a.md": front_matter + "One thing.\n"})
    [finding] = history_findings(in_memory(before, after))
    assert finding.message.startswith("in mending this file") == is_mending
