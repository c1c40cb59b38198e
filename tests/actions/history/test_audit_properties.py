"""`audit` and `restore` on random histories."""

import os
from itertools import pairwise
from random import Random

import pytest

import gate_worlds
import lorelint
from gates import LEDGER, SETTINGS, apply, lesson
from lorelint import packs
from lorelint.rules.history import history_rules
from worlds import Scratch

pytestmark = pytest.mark.slow
SEEDS = range(int(os.environ.get("LORELINT_SEEDS", "12")))
GUARDING = {rule.name for rule in history_rules(packs.load_all()) if rule.is_guard}


def add_lessons(random, files):
    files[LEDGER] = files.get(LEDGER, "") + "".join(lesson(random.randrange(10, 7000)) for _ in range(3))


def drop_lessons(random, files):
    files[LEDGER] = "".join(each for each in files.get(LEDGER, "").splitlines(True) if random.random() < 0.5)


EDITS = (*gate_worlds.EDITS, add_lessons, add_lessons, drop_lessons, drop_lessons, gate_worlds.remove_file)


def played(seed, folder):
    """A repository with a random history, all under the same settings, and its commits."""
    random, scratch = Random(seed), Scratch(folder)
    files = gate_worlds.wrecked(random)
    apply(scratch, files)
    states, commits = [files], [scratch.commit()]
    for _ in range(6):
        files = dict(states[-1])
        for _ in range(random.randint(1, 3)):
            random.choice(EDITS)(random, files)
        if random.random() < 0.2:
            files = random.choice(states) | files
        files[SETTINGS] = states[0][SETTINGS]
        apply(scratch, dict.fromkeys(states[-1].keys() - files.keys()) | files)
        states.append(files)
        commits.append(scratch.commit())
    return scratch, commits


@pytest.mark.parametrize("seed", SEEDS)
def test_audit_agrees_with_the_gate_on_each_commit(tmp_path, seed):
    scratch, commits = played(seed, tmp_path)
    audited = {each.commit: each.findings for each in lorelint.audit(scratch.root).commits}
    for base, head in pairwise(commits):
        gate = lorelint.check_change(scratch.root, base=base, head=head, exact=True).findings
        expected = [each._replace(hint=None) for each in gate if each.rule in GUARDING]
        assert [each.finding._replace(hint=None) for each in audited.get(head, ())] == expected


def is_within(old, new):
    rest = iter(new.replace(b" []", b"").splitlines())
    return all(line in rest for line in old.replace(b" []", b"").splitlines())


@pytest.mark.parametrize("seed", SEEDS)
def test_restoring_only_adds_and_leaves_nothing_that_it_could_bring_back(tmp_path, seed):
    scratch, _ = played(seed, tmp_path)
    before, left, objections = scratch.files(), {}, set()
    commits = [each.commit for each in reversed(lorelint.audit(scratch.root).commits)]
    for commit in commits:
        events = lorelint.restore(scratch.root, commit).events
        objections |= {event.rule for event in events if event.kind == "objection"}
    after = scratch.files()
    assert [path for path in before if not is_within(before[path], after[path])] == []
    for commit in commits:
        again = lorelint.restore(scratch.root, commit)
        assert again.paths == ()
        left[commit] = any(event.kind == "not-restored" for event in again.events)
    assert {each.rule for each in scratch.staged() if each.severity == "error"} <= objections
    # An NPC who was since renamed, or who comes back as the witness of a later event, needs a person.
    assert objections <= {"missing-soul", "missing-rumor"}
    scratch.commit()
    for commit in lorelint.audit(scratch.root).commits:
        assert any(each.is_open for each in commit.findings) == left.get(commit.commit, False)
