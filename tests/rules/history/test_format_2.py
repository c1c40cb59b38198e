"""Amendments without `format` keep excusing their change. The digests here are stored ones."""

import json

import pytest

import lorelint
from gates import AMENDMENTS, SETTINGS, amendment, change, errors, in_memory, objections
from lorelint.engine.gating.judging import history_findings
from worlds import Scratch

GROWS = 'front_matter = "optional"\ngrows = ["body"]'
NOTE = "Run `make test` first.\n\nSee [the map](maps/a.md).\n\nEnd.\n"
STORED = [
    (GROWS, "a.md", NOTE, "End.\n", "c385dbb245b3f6d9"),
    (GROWS, "a.md", "Hi.\n\n```\n1. a == b\n```\n\nEnd.\n", "Hi.\n\nEnd.\n", "d739e95d0a03f539"),
    (GROWS, "a.txt", "x 1.5 `a`\nb\n", "b\n", "fd90a8736905f426"),
    (GROWS, "a.md", "A <!-- b\n\nc\n\n--> d `e`.\n\nf\n", "f\n", "5e4ff5f5f6c04df6"),
    ('front_matter = "optional"', "a.md", "x\n", "A <!-- b\n\nc\n\n--> d\n", "020461708ade4538"),
    ("", "a.json", '{"a": 1, "b": 2,}', '{"a": 1}', "a5146abe044e6921"),
    ('records = "[]"', "a.json", '[{"a": 1, "b": 2},]', '[{"a": 1}]', "de087dc6c9fc9133"),
    ("", "a.yaml", "a: bug\n", "a: bug #12\n", "c5035668fd7c96bf"),
]


def settings(keys):
    return {SETTINGS: f'[[collections]]\nfiles = "d/*"\nappend_only = true\n{keys}\n'}


def objected(keys, name, before, after, **fields):
    path = f"d/{name}"
    head = settings(keys) | {AMENDMENTS: amendment(path, **fields)}
    if after is not None:
        head[path] = after
    return objections(history_findings(in_memory(settings(keys) | {path: before}, head)))


@pytest.mark.parametrize(("keys", "name", "before", "after", "digest"), STORED)
def test_it_excuses_its_change_and_no_deletion(keys, name, before, after, digest):
    assert not objected(keys, name, before, after, covers=[digest])
    assert objected(keys, name, before, None, covers=[digest])


def test_it_excuses_no_other_lost_words():
    assert objected(GROWS, "a.md", NOTE, "Fin.\n", covers=["c385dbb245b3f6d9"])
    assert objected(GROWS, "a.md", "if a == b\n", "if a != b\n", covers=["c385dbb245b3f6d9"])


def test_it_satisfies_the_gate_and_audit(tmp_path):
    scratch = Scratch(tmp_path)
    log = amendment("d/a.md", covers=["c385dbb245b3f6d9"])
    found = change(scratch, settings(GROWS) | {"d/a.md": NOTE}, {"d/a.md": "End.\n", AMENDMENTS: log})
    assert errors(found) == []
    scratch.commit()
    scratch.run("audit")


def test_a_new_amendment_is_matched_exactly(tmp_path):
    scratch = Scratch(tmp_path)
    change(scratch, settings("") | {"d/a.json": '{"a": 1, "b": 2,}'}, {"d/a.json": '{"a": 1}'})
    lorelint.amend(scratch.root, [scratch.root / "d/a.json"], "It was wrong")
    assert json.loads(scratch.read("lorelint-amendments.jsonl"))["format"] == 3
    assert errors(scratch.staged()) == []
    scratch.write("d/a.json", "{}")
    assert objections(scratch.staged()) == ["record-rewritten"]
