"""Checking a collection's files together, and keeping little of them, changes no finding."""

import random
import time

import pytest

from lorelint.documents import field_path
from lorelint.documents.field_path import FieldPath
from lorelint.engine.checking import cache, run
from lorelint.engine.checking.lint import lint
from lorelint.engine.project import Project
from lorelint.model import in_order
from lorelint.records import catalog
from lorelint.records.links import LinkTargets

SETTINGS = """
exclude = ["*7.md"]
[[collections]]
name = "notes"
files = "notes/**"
id = "id"
unique = ["see", ["title", "id"]]
links = true
references = { "see[]" = { to = "notes", back = "see"SKIP } }
[[collections]]
files = "notes/a/*.md"
links = true
"""
NAMES = ("n1", "n2", "n3", "N3", "7", "007", "é", '""', '"[[n1]]"', "null", "[n2]")


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(run, "_FEW_UNITS", 0)
    monkeypatch.setattr(run, "_UNITS_JOINED", 4)


def any_note(dice):
    name, one, other = dice.choices(NAMES, k=3)
    fields = f"id: {name}\ntitle: {dice.choice(('A', 'A', 'B', '['))}\nsee: [{one}, {other}]\n"
    top = dice.choice((*[f"---\n{fields}---\n"] * 5, f"---\n{fields}", "", "---\n# Later\nid: n9\n---\n"))
    target, place = dice.randrange(9), dice.choice(("later", "Later", "first", "later-1"))
    lines = ("## Later", "# First", "Later\n---", f"[it](../a/{target}.md#{place})", f"[[{target}#{place}]]")
    return top + "\n\n".join(dice.choices(lines, k=4))


@pytest.mark.parametrize("seed", range(6))
def test_it_equals_checking_each_file_alone(world, monkeypatch, seed):
    dice = random.Random(seed)
    for number in range(9):
        world.write(f"notes/{dice.choice('aab')}/{number}.md", any_note(dice))
    world.write("notes/a/more.jsonl", '{"id": "n1"}\n{"id": "n4", "see": ["n2", "n5"]}\n')
    world.write("notes/a/odd.text", "Words.")
    with monkeypatch.context() as patch:
        patch.setattr(LinkTargets, "note", lambda *_: None)
        # A pattern that matches nothing takes each reference the long way.
        world.write("lorelint.toml", SETTINGS.replace("SKIP", ', skip = ["none"]'))
        plain = Project(world.root).state_with_ignored()
        results = [lint(plain, unit) for unit in plain.units]
    world.write("lorelint.toml", SETTINGS.replace("SKIP", ""))
    monkeypatch.setattr(catalog, "_MOST_KEPT", dice.choice((0, 4000)))

    report = run.check_state(Project(world.root).state_with_ignored(), jobs=1 + seed % 2)

    assert report.files == sum(each.files for each in results)
    assert report.findings == in_order(list(dict.fromkeys(it for each in results for it in each.findings)))
    assert len({each.rule for each in report.findings}) > 4


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_batches_in_the_cache_equal_a_plain_check_over_random_edits(world, monkeypatch, seed):
    monkeypatch.setattr(cache, "_FINE_TICK_NS", 11_000_000)
    dice, seen = random.Random(seed), set()
    world.write("lorelint.toml", SETTINGS.replace("SKIP", ""))
    for step in range(25):
        path = f"notes/{dice.choice('aab')}/{dice.randrange(9)}.md"
        world.write(path, any_note(dice))
        if step % 5 == 4:
            (world.root / path).unlink()
        time.sleep(0.012)
        report = run.check_state(Project(world.root).state_with_ignored())
        assert run.check_state(Project(world.root).state_with_ignored(), cache=True) == report
        seen.add(report.findings)
    assert len(seen) > 10


def test_a_field_at_the_top_is_found_as_any_other():
    dice = random.Random(1)

    def value(depth):
        inner = [value(depth - 1) for _ in range(dice.randint(0, 2) if depth else 0)]
        group = dict(zip(dice.sample(("a", "*", "~", "[]"), 2), inner, strict=False))
        return dice.choice(("a", 1, None, inner, inner, group, group))

    for _ in range(3000):
        path, data = FieldPath.of(dice.choice(("a", "a[]", "a[][]", "a.a", "*", "*[]", "~", "[]"))), value(3)
        assert list(path.values(data)) == list(field_path._values(data, path.steps, ()))
