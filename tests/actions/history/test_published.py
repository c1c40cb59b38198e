"""What counts as published, whatever the remotes, tags and resets; and git's own complaints."""

import pytest

from gates import LEDGER, apply, lesson
from lorelint import check_change
from lorelint.model import LoreError
from programs import needs_git
from worlds import ADA, MEMORY, rules


@pytest.fixture
def rain(world):
    """A memory that the second commit adds."""
    world.write(LEDGER, lesson(1))
    world.commit()
    path = world.remember(ADA, "0002-04-01", "rain")
    world.commit()
    return path


def push(world, remote, revision="main"):
    folder = world.root.parent / remote
    world.git("init", "-q", "--bare", folder)
    world.git("remote", "add", remote, folder)
    world.git("push", "-q", remote, f"{revision}:refs/heads/main")


def test_winding_main_back_unpublishes_nothing(world, rain):
    push(world, "origin")
    world.git("reset", "--soft", "HEAD~")
    assert world.staged() == ()
    world.edit(rain, "mattered", "did not")
    assert rules(world.staged()) == ["memory-rewritten"]
    world.commit()
    assert rules(world.staged()) == ["memory-rewritten"]
    world.run("amend", rain, "--reason", "A slip")
    world.git("add", "-A")
    world.run("check", "--staged")


@pytest.mark.parametrize(
    "deeds",
    [
        ["switch -c topic", "reset --soft HEAD~"],
        ["switch -c topic", "reset HEAD~"],
        ["switch --detach", "reset --soft HEAD~"],
        ["reset --soft HEAD~", "switch -c topic"],
        ["switch -c topic", "commit --amend -m Again", "switch main", "switch topic"],
    ],
)
def test_winding_another_branch_back_unpublishes_nothing_that_it_keeps(world, rain, deeds):
    push(world, "origin")
    for deed in deeds:
        world.git(*deed.split())
    assert world.staged() == ()
    world.edit(rain, "mattered", "did not")
    assert rules(world.staged()) == ["memory-rewritten"]


def test_another_branch_may_begin_again_from_an_older_commit(world, rain):
    push(world, "origin")
    world.git("switch", "-c", "topic")
    world.git("reset", "--hard", "HEAD~")
    world.remember(ADA, "0002-04-02", "hail")
    assert world.staged() == ()


def test_an_old_branch_may_pick_one_of_the_newer_commits(world, rain):
    world.remember(ADA, "0002-04-02", "hail")
    push(world, "origin", world.commit())
    world.git("switch", "-c", "topic", "HEAD~2")
    world.git("cherry-pick", "-n", "main")
    assert world.staged() == ()


def test_a_local_branch_does_not_stand_in_for_the_remote_one_of_its_name(world, rain):
    push(world, "origin")
    world.edit(rain, "mattered", "did not")
    world.git("branch", "origin/main", world.commit())
    assert rules(check_change(world.root, base="origin/main").findings) == ["memory-rewritten"]


def test_winding_back_over_a_draft_frees_it(world, rain):
    push(world, "origin", "HEAD~")
    world.git("reset", "--soft", "HEAD~")
    world.edit(rain, "mattered", "did not")
    assert world.staged() == ()


def test_what_is_fetched_and_not_yet_pulled_is_not_deleted(world, rain):
    world.git("switch", "-qc", "theirs")
    world.write(LEDGER, lesson(1) + lesson(2))
    world.remember(ADA, "0002-04-02", "hail")
    push(world, "origin", world.commit())
    world.git("switch", "-q", "main")
    world.write(LEDGER, lesson(1) + lesson(3))
    assert world.staged() == ()


@pytest.mark.parametrize(("remote", "has_fork"), [("upstream", False), ("upstream", True), ("studio", False)])
def test_a_remote_by_another_name_publishes(world, rain, remote, has_fork):
    push(world, remote)
    if has_fork:
        push(world, "origin", "HEAD~")
    world.git("switch", "-qc", "topic")
    world.git("branch", "-f", "main", "HEAD~")
    draft = world.remember(ADA, "0002-04-02", "hail")
    world.commit()
    apply(world, {rain: None, draft: None})
    assert [(each.rule, each.path) for each in world.staged()] == [("memory-deleted", rain)]
    with pytest.raises(LoreError, match=f"git fetch {remote} next:"):
        check_change(world.root, base=f"{remote}/next")


def test_a_backup_beside_origin_publishes_nothing(world, rain):
    push(world, "origin", "HEAD~")
    push(world, "backup")
    apply(world, {rain: None})
    assert world.staged() == ()


@pytest.mark.parametrize("name", ["main", "origin/main"])
def test_a_branch_wins_over_a_tag_of_its_name(world, rain, name):
    push(world, "origin")
    world.git("switch", "-qc", "topic")
    world.git("tag", name, "HEAD~")
    apply(world, {rain: None})
    for revision in (name, f"{name}~0"):
        assert rules(check_change(world.root, base=revision).findings) == ["memory-deleted"]
    assert check_change(world.root, base=f"refs/tags/{name}").findings == ()


def test_a_tag_does_not_stand_in_for_a_branch_that_only_the_remote_has(world, rain):
    push(world, "origin")
    world.git("branch", "-m", "topic")
    world.git("tag", "main", "HEAD~")
    with pytest.raises(LoreError, match="both a tag and a branch"):
        check_change(world.root, base="main")


@needs_git(2, 36)
@pytest.mark.parametrize("command", [("check", "--staged"), ("check", "--base", "main"), ("hook",)])
def test_a_trace_is_no_failure_and_an_unsafe_folder_is_named(world, rain, command):
    noisy = {"GIT_TRACE": "1", "GIT_TRACE2": "1", "GIT_TRACE_PACK_ACCESS": "1"}
    world.git("gc", "-q")
    world.run(*command, env=noisy)
    world.git("add", world.edit(MEMORY, "dry", "wet"))
    assert "memory-rewritten" in world.run(*command, env=noisy, code=1).stdout
    said = world.run(*command, env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}, code=2).stderr
    assert "belongs to another user" in said
    assert f"safe.directory {world.root}" in said
