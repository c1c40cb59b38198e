"""`audit` and `restore` on random histories of collections, held to a model of what each state has."""

import json
import os
import re
from itertools import count, pairwise
from random import Random

import pytest

import lorelint
from gates import SETTINGS, apply, errors
from worlds import Scratch

pytestmark = pytest.mark.slow
SEEDS = range(int(os.environ.get("LORELINT_SEEDS", "4")))


def record(name):
    """Every third one breaks the schema."""
    return {"id": name, "n": "many" if int(name[1:]) % 3 == 0 else 1}


def each(form, names):
    return "".join(form.format(**record(name), json=json.dumps(record(name)["n"])) for name in names)


FILES = {
    "list.json": ('records = "[]"', lambda names: json.dumps(list(map(record, names)), indent=2)),
    "ids.json": ('records = "x[]"\nid = "id"', lambda names: json.dumps({"x": list(map(record, names))})),
    "list.yaml": ('records = "x[]"', lambda names: "x:\n" + each("  - id: {id}\n    n: {n}\n", names)),
    "keys.yaml": ('records = "*"', lambda names: each("{id}:\n  n: {n}\n", names)),
    "ids.toml": ('records = "x[]"\nid = "id"', lambda names: each('[[x]]\nid = "{id}"\nn = {json}\n', names)),
    "log.jsonl": ("", lambda names: each('{{"id": "{id}", "n": {json}}}\n', names)),
    "ids.jsonl": ('id = "id"', lambda names: each('{{"id": "{id}", "n": {json}}}\n', names)),
    "seen.yaml": ('grows = ["seen"]', lambda names: f"seen: [{', '.join(names)}]\n"),
    "days.md": (
        'grows = ["body"]',
        lambda names: "---\nn: 1\n---\n" + each("\nWe met {id} at sea.\n", names),
    ),
    "notes.md": ('grows = ["body"]', lambda names: "---\nn: 1\n---\n# Notes\n" + each("- {id}\n", names)),
}


def played(random, scratch):
    """Each commit, with the names that each file then holds. A file may be missing."""
    rules = 'append_only = true\nschema = "item.json"'
    tables = (f'[[collections]]\nfiles = "{path}"\n{rules}\n{keys}\n' for path, (keys, _) in FILES.items())
    scratch.write(SETTINGS, "".join(tables))
    scratch.write("item.json", '{"properties": {"n": {"type": "number"}}}')
    numbers, state, history = count(), {path: [] for path in FILES}, []
    for _ in range(5):
        for path, (_, layout) in FILES.items():
            keeps = random.choice((1, 1, 0.6, 0.6, 0))
            names = [name for name in state[path] if random.random() < keeps]
            for _ in range(random.choice((0, 1, 3))):
                names.insert(random.choice((len(names), random.randint(0, len(names)))), f"k{next(numbers)}")
            state = state | {path: names}
            is_gone = not names and (scratch.root / path).exists() and random.random() < 0.3
            apply(scratch, {path: None if is_gone else layout(names)})
        history.append((scratch.commit(), state))
    return history


def is_in_order(some, names):
    return [name for name in names if name in some] == some


@pytest.mark.parametrize("seed", SEEDS)
def test_all_that_was_lost_comes_back_once(tmp_path, seed):
    random, scratch = Random(seed), Scratch(tmp_path)
    history = played(random, scratch)
    audited = {each.commit: each.findings for each in lorelint.audit(scratch.root).commits}
    for (base, before), (head, after) in pairwise(history):
        found = [each.finding for each in audited.get(head, ())]
        gate = lorelint.check_change(scratch.root, base=base, head=head, exact=True).findings
        expected = [each._replace(hint=None) for each in gate if each.rule == "record-rewritten"]
        assert [each._replace(hint=None) for each in found] == expected
        still_lost = {each.finding.path for each in audited.get(head, ()) if each.still_lost}
        assert {path for path in FILES if set(before[path]) - set(after[path])} <= still_lost
    # In any order, but that a part cannot come back while its file is gone.
    for commit in random.sample(list(audited), len(audited) // 2):
        lorelint.restore(scratch.root, commit)
    for commit in reversed(audited):
        events = lorelint.restore(scratch.root, commit).events
        assert [event for event in events if event.kind not in ("restored", "reinserted")] == []
    for path in FILES:
        names = re.findall(r"\bk\d+", scratch.read(path))
        assert sorted(names) == sorted({name for _, state in history for name in state[path]}), path
        assert is_in_order(history[-1][1][path], names), path
    assert all(lorelint.restore(scratch.root, commit) == lorelint.Outcome() for commit in audited)
    assert errors(scratch.staged()) == []
    scratch.commit()
    assert lorelint.audit(scratch.root).passed()
