"""What holds for any change, tried on random worlds."""

import os
from random import Random

import pytest

from gate_worlds import EDITS, wrecked
from gates import apply, in_memory
from lorelint.actions.fix import fix
from lorelint.engine.judging import judge
from worlds import Scratch

SEEDS = int(os.environ.get("LORELINT_SEEDS", "40"))


def edited(seed):
    """A wrecked world before and after a few edits, or the other way round, which repairs it."""
    random = Random(seed)
    before = wrecked(random)
    after = dict(before)
    for _ in range(random.choice((1, 1, 2, 3))):
        random.choice(EDITS)(random, after)
    return (before, after) if random.random() < 0.6 else (after, before)


def test_looking_only_at_touched_folders_equals_checking_both_states_whole():
    shortened = found = 0
    for seed in range(SEEDS * 2):
        before, after = edited(seed)
        touched = {path for path in before | after if before.get(path) != after.get(path)}
        short, whole = (judge(in_memory(before, after, known)) for known in (touched, None))
        assert short.findings == whole.findings, seed
        shortened += short.files < whole.files
        found += bool(whole.findings)
    assert min(shortened, found) > SEEDS // 2


def test_a_world_that_is_left_alone_has_no_finding():
    for seed in range(SEEDS // 3):
        files = wrecked(Random(seed))
        assert judge(in_memory(files, files)).findings == (), seed


@pytest.mark.parametrize("unsafe", [False, True])
def test_whatever_fix_writes_adds_no_finding(tmp_path, unsafe):
    written, failures = 0, []
    for seed in range(SEEDS):
        scratch = Scratch(tmp_path / str(seed))
        apply(scratch, wrecked(Random(seed)))
        before = scratch.files()
        outcome, _ = fix(scratch.root, unsafe=unsafe)
        written += bool(outcome.paths)
        # `fix` holds back what history would refuse, which would hide a gate that is too strict.
        failures += [f"{seed}: {note}" for note in outcome.notes if "history would refuse" in note]
        findings = judge(in_memory(before, scratch.files())).findings
        failures += [f"{seed}: {each.rule} {each.path}: {each.message}" for each in findings]
    assert not failures, "\n".join(failures)
    assert written > SEEDS // 2
