"""What holds for any change, tried on random worlds."""

import os
from random import Random

import pytest

from gate_worlds import EDITS, MEMORY_DAMAGE, memories, wrecked
from gates import apply, in_memory, objections
from lorelint import describe, fix
from lorelint.engine.gating.judging import judge
from lorelint.sources.snapshot import parent
from worlds import Scratch, memory

SEEDS = int(os.environ.get("LORELINT_SEEDS", "40"))
WORDS = ("hauled", "burned", "slept", "nothing", "ferryman", "ladder")


def edited(seed):
    """A wrecked world before and after a few edits, or the other way round, which repairs it."""
    random = Random(seed)
    before = wrecked(random)
    after = dict(before)
    for _ in range(random.choice((1, 1, 2, 3))):
        random.choice(EDITS)(random, after)
    return (before, after) if random.random() < 0.6 else (after, before)


@pytest.mark.slow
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


@pytest.mark.slow
def test_no_text_leaves_a_folder_unnoticed_however_broken_its_file_was():
    tried = 0
    for seed in range(SEEDS * 2):
        random = Random(seed)
        before = wrecked(random)
        path = random.choice(memories(before))
        word = next((word for word in WORDS if word in before[path]), None)
        others = [text for other, text in before.items() if other != path and parent(other) == parent(path)]
        if word and word not in "".join(others):
            # Whatever else happens to the file, a repair or more damage, is no cover.
            edits = (lambda _, text: text, lambda *_: memory("I forget. So be it."), *MEMORY_DAMAGE)
            after = before | {path: random.choice(edits)(random, before[path]).replace(word, "")}
            assert objections(judge(in_memory(before, after, {path})).findings), seed
            tried += 1
    assert tried > SEEDS


def test_a_world_that_is_left_alone_has_no_finding():
    for seed in range(SEEDS // 3):
        files = wrecked(Random(seed))
        assert judge(in_memory(files, files)).findings == (), seed


@pytest.mark.slow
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
        failures += [f"{seed}: {note}" for note in describe(outcome) if "history would refuse" in note]
        findings = judge(in_memory(before, scratch.files())).findings
        failures += [f"{seed}: {each.rule} {each.path}: {each.message}" for each in findings]
    assert not failures, "\n".join(failures)
    assert written > SEEDS // 2
