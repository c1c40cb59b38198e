"""What an append-only collection's records, lists and bodies may and may not do."""

import json

import pytest

import lorelint
from gates import SETTINGS, change, errors, in_memory, objections
from lorelint.engine.gating.judging import history_findings, judge
from worlds import Scratch


def settings(*keys, files="data/*"):
    return "\n".join(("[[collections]]", f'files = "{files}"', "append_only = true", *keys, ""))


def judged(keys, before, after):
    """The history findings between two sets of files in `data`."""
    sides = (
        {SETTINGS: settings(*keys)} | {f"data/{n}": t for n, t in each.items()} for each in (before, after)
    )
    return history_findings(in_memory(*sides))


def items(*records):
    return "items:\n" + "".join(f"  - {json.dumps(each)}\n" for each in records)


EGG, HEN, FOX = {"id": "egg", "price": 1}, {"id": "hen", "price": 5}, {"id": "fox", "price": 9}
MANY = ('name = "items"', 'records = "items[]"')
BY_ID = (*MANY, 'id = "id"')
FROZEN = ('frozen_when = { status = ["accepted", "superseded"] }', 'mutable = ["status"]')


@pytest.mark.parametrize(
    ("keys", "after", "passes"),
    [
        (BY_ID, {"a.yaml": items(HEN, FOX, EGG)}, True),
        (BY_ID, {"a.yaml": items(HEN), "b.yaml": items(EGG)}, True),
        (BY_ID, {"b.yaml": items(HEN, EGG)}, True),
        (BY_ID, {"b.yaml": items(HEN)}, False),
        (BY_ID, {"a.yaml": items(EGG | {"id": "Egg"}, HEN)}, False),
        (BY_ID, {"a.yaml": items(EGG | {"price": 5}, HEN | {"price": 1})}, False),
        ((*BY_ID, 'mutable = ["price"]'), {"a.yaml": items(HEN | {"price": 1}, EGG)}, True),
        ((*BY_ID, 'mutable = ["price"]'), {"a.yaml": items(FOX, EGG)}, False),
        (BY_ID, {"a.yaml": items(EGG, HEN).replace("items:", "things:")}, False),
        (BY_ID, {"a.yaml": items(EGG, HEN) + "  - [\n"}, False),
        (BY_ID, {"a.yaml": b"\0\xff"}, False),
        (BY_ID, {"a.yaml": ""}, False),
        (BY_ID, {}, False),
        (MANY, {"a.yaml": items(EGG, FOX, HEN)}, True),
        (MANY, {"a.yaml": items(HEN, EGG)}, False),
        (MANY, {"a.yaml": items(HEN), "b.yaml": items(EGG)}, False),
    ],
)
def test_records_in_a_file(keys, after, passes):
    assert objections(judged(keys, {"a.yaml": items(EGG, HEN)}, after)) == ["record-rewritten"] * (not passes)


LIST = 'records = "[]"'


@pytest.mark.parametrize(
    ("keys", "before", "after", "passes"),
    [
        ([LIST], '["we won", "b"]', '["we never won", "b"]', False),
        ([LIST], '["we won"]', '[{"text": "we won"}, "b"]', True),
        ([], '[{"a": 1}, {"a": 2}]', '[{"a": 1}]', False),
        ([], '[{"a": 1}]', '{"all": [{"a": 1}, {"a": 2}]}', True),
        (MANY, '{"things": [{"a": 1}]}', '{"things": []}', True),
        (MANY, '{"things": [{"a": 1}]}', None, True),
        (MANY, '{"items": {"a": {"n": 1}, "b": {"n": 2}}}', '{"items": {"a": {"n": 1}}}', False),
        (MANY, '{"items": [{"a": 1}, {"a": 2},]}', '{"items": [{"a": 1}]}', False),
        (MANY, '{"items": [{"a": 1}, {"a": 2},]}', '{"items": [{"a": 1}, {"a": 2}]}', True),
        ([LIST, 'id = "id"'], '[{"a": 1}]', '[{"id": "x", "a": 1}]', True),
        ([LIST, 'id = "id"'], '[{"a": 1}, {"a": 1}]', '[{"a": 1}]', False),
    ],
)
def test_a_file_of_the_wrong_shape_may_be_mended_but_lose_nothing(keys, before, after, passes):
    assert bool(judged(keys, {"a.json": before}, {"a.json": after} if after else {})) != passes


def test_an_entry_may_not_hide_on_a_spoilt_line():
    assert judged(['id = "id"'], {"a.jsonl": '{"id": 1}\n{"id": 2}\n'}, {"a.jsonl": '{"id": 1}{"id": 2}\n'})


def test_each_record_is_named_at_its_own_line():
    found = judged(BY_ID, {"a.yaml": items(EGG, HEN, FOX)}, {"a.yaml": items(FOX, EGG | {"price": 2})})
    lead, held = "this record is append-only, but", json.dumps(HEN)
    assert sorted((each.line, each.message) for each in found) == [
        (3, f'item "egg": {lead} `price` was `1`, and is now `2`'),
        (3, f'item "hen": {lead} it is gone. It was on line 3, and held `{held}`'),
    ]


def test_a_repeated_id_may_be_mended_but_neither_record_lost():
    twin, before = EGG | {"price": 2}, {"a.yaml": items(EGG, EGG | {"price": 2})}
    assert judged(BY_ID, before, {"a.yaml": items(EGG, twin | {"id": "big-egg"})}) == []
    assert judged(BY_ID, before, {"a.yaml": items(EGG)})
    assert judged(BY_ID, before, {"a.yaml": items(EGG | {"id": "a"}, twin | {"id": "b"})})


def test_of_two_files_with_one_id_either_may_take_another():
    def files(*numbers):
        return {f"{name}.md": f"---\nn: {n}\n---\n{name}\n" for name, n in zip("ab", numbers, strict=True)}

    assert judged(['id = "n"'], files(7, 7), files(7, 8)) == []
    assert judged(['id = "n"'], files(7, 7), files(8, 7)) == []
    assert judged(['id = "n"'], files(7, 7), files(8, 9))
    assert judged(['id = "n"'], files(6, 7), files(7, 8))


def test_a_file_that_is_one_record_may_move_if_it_has_an_id():
    page = "---\nid: egg\n---\nWhite.\n"
    assert judged(['id = "id"'], {"a.md": page}, {"b.md": page}) == []
    assert judged(['id = "id"'], {"a.md": page}, {"b.md": page.replace("White", "Brown")})
    assert judged([], {"a.md": page}, {"b.md": page})


@pytest.mark.parametrize("size", ["", "max_size = 2"])
def test_a_large_file_is_guarded_whether_or_not_it_is_within_the_limit(size):
    def file(*records):
        return {"a.json": json.dumps({"items": [{"id": "pad", "text": "x" * 1_100_000}, *records]})}

    assert judged((*BY_ID, size), file(EGG, HEN), file(HEN, FOX, EGG)) == []
    [found] = judged((*BY_ID, size), file(EGG, HEN), file(HEN))
    assert found.message.startswith('item "egg"') and "is gone" in found.message


@pytest.mark.parametrize("fences", ["", "---\nby: Ada\n---\n", "+++\nby = 'Ada'\n+++\n"])
@pytest.mark.parametrize("front_matter", ["", 'front_matter = "optional"'])
@pytest.mark.parametrize(
    ("key", "body", "passes"),
    [
        ("", "We paid $5\nin 1990.\n", True),
        ("", "We paid $5 in 1990. Twice.\n", False),
        ('mutable = ["body"]', "Nothing.\n", True),
        ('grows = ["body"]', "# New\n\nWe gladly paid\n$5 in\n1990. Twice.\n", True),
        ('grows = ["body"]', "We paid 5 in 1990.\n", False),
        ('grows = ["body"]', "We paid $5 in\n1991. Twice.\n", False),
        ('grows = ["body"]', "In 1990 we paid $5.\n", False),
        ('grows = ["body"]', "We <!-- paid --> $5 in 1990.\n", False),
        ('grows = ["body"]', "", False),
    ],
)
def test_a_body(fences, front_matter, key, body, passes):
    off = '[rules]\nbroken-front-matter = "off"'
    found = judged(
        (front_matter, key, off), {"a.md": f"{fences}We paid $5 in 1990.\n"}, {"a.md": fences + body}
    )
    assert bool(found) != passes


@pytest.mark.parametrize("key", ['mutable = ["body"]', 'grows = ["body"]'])
def test_a_free_body_frees_neither_the_fields_nor_the_file(key):
    before = {"a.md": "---\nby: Ada\n---\nText.\n"}
    assert judged([key], before, {"a.md": "---\nby: Bram\n---\nText.\n"})
    assert judged([key], before, {"a.md": "Text.\n"})
    assert judged([key], before, {})


def test_a_lost_passage_is_shown_with_its_line():
    before, after = "# Log\n\nWe failed twice.\n", "# Log\n\nIt worked.\n\nWe failed.\n"
    [found] = judged(('front_matter = "optional"', 'grows = ["body"]'), {"a.md": before}, {"a.md": after})
    assert found.line == 5
    assert found.message == "this text may only grow, but `twice` is gone from line 3: `We failed twice.`"


@pytest.mark.parametrize(
    ("now", "passes"),
    [("[x, a, y, b, a]", True), ("[b, a]", False), ("[a]", False), ("a", False), ("null", False)],
)
def test_a_list_that_grows(now, passes):
    assert (
        bool(judged(['grows = ["log"]'], {"a.yaml": "log: [a, b]\n"}, {"a.yaml": f"log: {now}\n"})) != passes
    )


@pytest.mark.parametrize(
    ("was", "now", "text", "passes"),
    [
        ("draft", "accepted", "dam", True),
        ("draft", None, None, True),
        ("accepted", "superseded", "mill", True),
        ("accepted", "superseded", "dam", False),
        ("accepted", "draft", "mill", False),
        ("accepted", "null", "mill", False),
        ("accepted", None, None, False),
    ],
)
@pytest.mark.parametrize(
    ("keys", "name", "form"),
    [
        ((), "a.md", "---\nstatus: {}\n---\n{}\n"),
        ((), "a.toml", "status = '{}'\ntext = '{}'\n"),
        ((), "a.jsonl", '{{"status": "{}", "text": "{}"}}\n'),
        (BY_ID, "a.yaml", "items:\n- id: a\n  status: {}\n  text: {}\n"),
    ],
)
def test_a_draft_is_free_until_it_freezes(keys, name, form, was, now, text, passes):
    after = {name: form.format(now, text)} if now else {}
    assert bool(judged((*keys, *FROZEN), {name: form.format(was, "mill")}, after)) != passes


@pytest.mark.parametrize("keys", [(), ('id = "id"',)])
@pytest.mark.parametrize(
    "entry", ['{\n  "id": "egg",\n  "n": 1\n}\n', '{"id": "egg", "n": 1},\n', '{"id": "egg", "n": 1,}\n']
)
def test_an_entry_that_is_spread_out_or_has_a_stray_comma_may_be_mended_but_not_dropped(keys, entry):
    first, last, mended = '{"id": "a"}\n', '{"id": "z"}\n', '{"id": "egg", "n": 1}\n'
    before = {"a.jsonl": first + entry + last}
    assert judged(keys, before, {"a.jsonl": first + mended + last}) == []
    assert judged(keys, before, {"a.jsonl": first + entry + last + '{"id": "new"}\n'}) == []
    assert judged(keys, before, {"a.jsonl": first + last})
    assert judged(keys, before, {"a.jsonl": first + entry.replace("1", "2") + last})


STRICT = ('id = "id"', 'grows = ["log"]', *FROZEN)


@pytest.mark.parametrize(
    ("old", "new", "is_weaker"),
    [
        ('["status"]', '["status", "body"]', True),
        ('["log"]', '["log", "body"]', True),
        ('"accepted", ', "", True),
        ("{ status", "{ state", True),
        (FROZEN[0], "", False),
        ('"accepted", ', '"accepted", "final", ', False),
        ('id = "id"', 'id = "status"', True),
        ('id = "id"', 'records = "log[]"', True),
        ('id = "id"', 'id = "id"\nformat = "json"', True),
        ('id = "id"', 'id = "id"\nmax_size = 2', False),
        ('grows = ["log"]', "", False),
        ('["log"]', '["log[]", "status"]', False),
    ],
)
def test_weakening_a_key_loosens_the_gate(old, new, is_weaker):
    files = {"data/a.md": "---\nid: a\nstatus: accepted\nlog: [{id: b}]\n---\nText.\n"}
    sides = (files | {SETTINGS: text} for text in (settings(*STRICT), settings(*STRICT).replace(old, new)))
    assert objections(history_findings(in_memory(*sides))) == ["gate-loosened"] * is_weaker


def test_making_drafts_of_guarded_records_loosens_the_gate():
    sides = ({"data/a.yaml": "status: open\n", SETTINGS: settings(*keys)} for keys in ((), FROZEN[:1]))
    assert objections(history_findings(in_memory(*sides))) == ["gate-loosened"]


def test_an_amendment_for_one_record_excuses_no_other(tmp_path):
    scratch, other = Scratch(tmp_path), HEN | {"price": 1}
    before = {SETTINGS: settings(*BY_ID), "data/a.yaml": items(EGG, other)}
    assert errors(change(scratch, before, {"data/a.yaml": items(EGG | {"price": 2}, other)}))
    lorelint.amend(scratch.root, ["data/a.yaml"], "A slip")
    scratch.write("data/a.yaml", items(FOX, other, EGG | {"price": 2}))
    assert errors(scratch.staged()) == []
    scratch.write("data/a.yaml", items(EGG | {"price": 2}, other | {"price": 2}))
    assert ['item "hen"' in each for each in errors(scratch.staged())] == [True]


@pytest.mark.parametrize("key", ["", 'grows = ["body"]'])
def test_the_fixes_of_references_and_links_are_repairs(tmp_path, key):
    scratch = Scratch(tmp_path)
    references = 'references = { needs = { to = "notes", split = "," }, "rates.~" = "notes" }'
    scratch.write(SETTINGS, settings('name = "notes"', "links = true", references, key, files="**/*.md"))
    scratch.write("places/Mire.md", "---\nn: 1\n---\nWet.\n")
    scratch.write(
        "log.md", "---\nneeds: log, mire\nrates: {MIRE: 2}\n---\nSee [it](mire.md) and [[old/Mire]].\n"
    )
    scratch.commit()
    lorelint.fix(scratch.root, unsafe=True)
    assert scratch.check() == () and scratch.staged() == ()
    scratch.edit("log.md", "(places/Mire.md)", "(log.md)")
    assert objections(scratch.staged()) == ["record-rewritten"]


@pytest.mark.parametrize(
    ("keys", "before", "after", "lines"),
    [
        (BY_ID, items(EGG, HEN), items(HEN, FOX, EGG | {"price": 2}), []),
        (BY_ID, items(EGG, HEN), items(EGG, FOX, HEN | {"price": 2}), [4]),
        (('name = "items"', 'id = "id"'), "id: egg\nprice: 2\n", "id: hen\nprice: 1\n", [1]),
    ],
)
def test_a_house_rule_sees_each_record_beside_its_own_past(keys, before, after, lines):
    rule = (
        '[[house_rules]]\nname = "dearer"\non = "items"\nrequire = "self.price >= old.price"\nmessage = "No."'
    )
    found = judged((*keys, 'mutable = ["price", "id"]', rule), {"a.yaml": before}, {"a.yaml": after})
    assert [each.line for each in found if each.rule == "dearer"] == lines


@pytest.mark.parametrize("naming", ["---\nat: İz\n---\n", "---\nn: 1\n---\n[[İz]]\n"])
def test_the_gate_finds_what_names_a_deleted_file_with_a_dotted_capital(naming):
    keys = 'name = "notes"\nfiles = "*.md"\nlinks = true\nreferences = { at = "notes" }'
    after = {SETTINGS: f"[[collections]]\n{keys}", "a.md": naming}
    found = judge(in_memory(after | {"İz.md": "---\nn: 1\n---\n"}, after, {"İz.md"})).findings
    assert [each.path for each in found] == ["a.md"]
