"""A transaction that deletes files is finished or undone, wherever it is killed."""

import itertools

import pytest

from interruptions import copy, interrupted
from lorelint.engine.project import Project
from lorelint.engine.writing.write import write


def tidy(workspace):
    workspace.delete("a.txt")
    workspace.delete("b.txt")
    workspace.put("log.txt", b"Tidied.\n")


@pytest.mark.slow
@pytest.mark.parametrize("is_edited", [False, True])
def test_a_kill_at_every_step(world, is_edited):
    world.write("a.txt", "A\n")
    world.write("b.txt", "B\n")
    before = world.files()
    after = {path: raw for path, raw in before.items() if not path.endswith(".txt")} | {
        "log.txt": b"Tidied.\n"
    }
    halves = 0
    for at in itertools.count():
        trial = copy(world, str(at))
        if not interrupted(lambda root=trial.root: write(Project(root), tidy, purpose="tidy"), at):
            break
        is_half = trial.files() not in (before, after)
        halves += is_half
        if is_half and is_edited:
            trial.write("b.txt", "B, and more.\n")
            write(Project(trial.root), lambda _: None)
            assert trial.files() == before | {"b.txt": b"B, and more.\n"}, at
        else:
            write(Project(trial.root), tidy, purpose="tidy")
            assert trial.files() == after, at
    assert halves >= 2
