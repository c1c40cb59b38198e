"""`lorelint hook` under git alone, in the environment that each git command gives it."""

import json
import sys

import pytest

from gates import LEDGER, SETTINGS, apply, diverged
from worlds import ADA, BODY, MEMORY, SOUL, Scratch, memory

WET = memory(BODY.replace("stayed dry", "filled up"))


@pytest.fixture
def published(world):
    world.commit()
    return world


def hooked(scratch):
    """Installs the hook without pre-commit, to see git's own environment."""
    for name in ("pre-commit", "pre-merge-commit"):
        path = scratch.write(f".git/hooks/{name}", f'#!/bin/sh\nexec "{sys.executable}" -m lorelint hook\n')
        (scratch.root / path).chmod(0o755)
    return scratch


def refusal(scratch, *arguments, **options):
    return scratch.execute("git", "commit", "-m", "Change", *arguments, code=1, **options).stderr


@pytest.mark.slow
def test_commit_all_and_commit_path_use_an_index_of_their_own(published):
    hooked(published).write(MEMORY, WET)
    assert "memory-rewritten" in refusal(published, "-a", cwd="world")
    assert "memory-rewritten" in refusal(published, MEMORY)
    published.git("add", MEMORY)
    published.git("commit", "-m", "Age", published.edit(SOUL, "41", "42"))
    assert "memory-rewritten" in refusal(published)


@pytest.mark.slow
def test_a_linked_work_tree_with_the_root_in_a_subfolder(tmp_path):
    top = Scratch(tmp_path / "top")
    Scratch(top.root / "game").populate().write(SETTINGS, "")
    top.commit()
    hooked(top).edit(".git/hooks/pre-commit", "lorelint hook", "lorelint hook -C game")
    top.git("worktree", "add", "-q", tmp_path / "linked")
    linked = Scratch(tmp_path / "linked/game")
    linked.edit(SOUL, "41", "42")
    linked.git("commit", "-am", "Age")
    linked.write(MEMORY, WET)
    assert "memory-rewritten" in refusal(linked, "-a")
    assert top.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_amending_a_commit_may_rewrite_a_draft_and_nothing_published(published):
    hooked(published).git("switch", "-qc", "topic")
    draft = published.remember(ADA, "0002-04-01", "rain")
    published.commit()
    published.edit(draft, "mattered", "did not")
    published.git("commit", "-a", "--amend", "--no-edit")
    published.write(MEMORY, WET)
    assert "memory-rewritten" in refusal(published, "-a", "--amend")


@pytest.mark.slow
def test_a_clean_merge_of_main_is_not_blamed_for_main_s_faults(world):
    diverged(world, {MEMORY: WET, LEDGER: "torn\n"}, {"notes": ""})
    hooked(world).git("merge", "--no-edit", "main")
    assert world.read(MEMORY) == WET


@pytest.mark.parametrize(
    "command", [("revert", "--no-edit", "main"), ("cherry-pick", "bad"), ("rebase", "bad")]
)
def test_what_runs_no_hook_is_caught_by_the_range(published, command):
    path = published.remember(ADA, "0002-04-01", "rain")
    published.commit()
    published.git("switch", "-qc", "bad")
    apply(published, {path: None})
    published.commit()
    hooked(published).git("switch", "-qc", "topic", "main")
    published.git(*command)
    report = published.run("check", "--base", "main", "--head", "HEAD", "--format", "json", code=1)
    assert [found["rule"] for found in json.loads(report.stdout)["findings"]] == ["memory-deleted"]


def test_a_world_on_a_branch_with_no_history_in_common_is_judged(published):
    published.git("checkout", "-q", "--orphan", "fresh")
    published.write("notes", "")
    start = published.commit()
    published.remember(ADA, "0002-04-01", "rain", type="dream")
    push = {"FROM_REF": start, "TO_REF": published.commit(), "REMOTE_BRANCH": "refs/heads/fresh"}
    env = {f"PRE_COMMIT_{name}": value for name, value in push.items()}
    assert "invalid-field" in published.run("hook", env=env, code=1).stdout


def test_a_branch_with_no_history_in_common_may_be_pushed_but_not_over_main(published):
    empty = published.git("mktree")
    first = published.git("commit-tree", "-m", "Site", empty)
    second = published.git("commit-tree", "-m", "Site", "-p", first, empty)
    for start, branch, code in ((first, "gh-pages", 0), ("main", "main", 1)):
        push = {"FROM_REF": start, "TO_REF": second, "REMOTE_BRANCH": f"refs/heads/{branch}"}
        published.run("hook", env={f"PRE_COMMIT_{name}": value for name, value in push.items()}, code=code)
    assert "no history in common" in published.run("check", "--base", second, code=2).stderr
