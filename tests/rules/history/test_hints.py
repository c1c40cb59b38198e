"""The gate's advice works when it is pasted, wherever the writer stands."""

import re

import pytest

from gates import AMENDMENTS, SETTINGS, change, diverged, objections
from lorelint import amend, check_change
from lorelint.model import LoreError, Refused
from worlds import BODY, BRAM, MEMORY, NPCS, Scratch, memory

WET = memory(BODY.replace("stayed dry", "filled up"))


def paste(scratch, text, start, cwd="."):
    scratch.execute("sh", "-c", re.search(rf"`({start}[^`]*)`", text)[1], cwd=cwd)


@pytest.mark.slow
def test_amending_from_a_subfolder(world):
    change(world, {}, {MEMORY: WET})
    (found,) = check_change(world.root / NPCS, staged=True).findings
    paste(world, found.hint, "lorelint", cwd=NPCS)
    assert objections(world.staged()) == []


@pytest.mark.slow
@pytest.mark.parametrize("cwd", [".", "art", "game", "game/world"])
def test_a_refused_commit_with_the_root_in_a_subfolder(tmp_path, cwd):
    top, game = Scratch(tmp_path), Scratch(tmp_path / "game").populate()
    game.write(SETTINGS, "")
    top.write("art/map.txt", "")
    top.commit()
    hook = top.write(".git/hooks/pre-commit", "#!/bin/sh\nexec lorelint hook -C game\n")
    (top.root / hook).chmod(0o755)
    rain = game.write(f"{NPCS}/{BRAM}/memories/0002-03-10_rain.md", WET)
    top.git("add", "-A")
    top.git("commit", "-qnm", "Rain")
    (game.root / rain).unlink()
    refusal = top.execute("git", "commit", "-am", "Change", code=1, cwd=cwd).stderr
    paste(top, refusal, "lorelint [^`]*amend", cwd)
    assert objections(game.staged()) == []
    paste(top, refusal, "git restore", cwd)
    assert game.read(rain) == WET


def test_restoring_a_name_with_a_star_leaves_other_files_alone(world):
    starred, other = (f"{NPCS}/{BRAM}/memories/{name}.md" for name in ("*", "0002-03-10_rain"))
    tagged = memory("I got wet. I dried.", tags="[rain]")
    before = {starred: memory(), other: memory("I got wet. I dried.")}
    (found,) = change(world, before, {starred: None, other: tagged})
    paste(world, found.hint, "git restore")
    assert (world.read(starred), world.read(other)) == (memory(), tagged)


def test_a_memory_renamed_by_hand_is_pointed_to_rename(world):
    old, new = (f"{NPCS}/{BRAM}/memories/0002-03-10_{slug}.md" for slug in ("rian", "rain"))
    (found,) = change(world, {old: memory()}, {old: None, new: memory()})
    assert "give `0002-03-10_rain.md` its old name back, and use `lorelint rename`" in found.hint


@pytest.mark.parametrize(
    "work", ["an edit", "a file out of the index", "a staged edit", "a folder", "a file above"]
)
def test_no_hint_restores_over_other_work(world, work):
    world.commit()
    world.write(MEMORY, WET)
    if work == "a staged edit":
        world.git("add", MEMORY)
    if work == "a file out of the index":
        world.git("rm", "-q", "--cached", MEMORY)
    elif work != "an edit":
        (world.root / MEMORY).unlink()
    if work == "a folder":
        world.write(f"{MEMORY}/notes.txt", "Mine")
    if work == "a file above":
        (world.root / MEMORY).parent.rmdir()
        (world.root / MEMORY).parent.write_text("Mine")
    found = check_change(world.root, staged=work == "a file out of the index").findings
    (hint,) = (one.hint for one in found if objections([one]))
    assert "git show" in hint
    assert "git restore" not in hint


@pytest.mark.parametrize("depth", [(), ("--depth=1",)])
@pytest.mark.parametrize("base", ["main", "origin/main"])
def test_fetching_a_base_into_a_clone_of_one_branch(world, tmp_path, base, depth):
    diverged(world, {"notes": ""}, {MEMORY: WET})
    world.git("clone", "-q", "--single-branch", *depth, world.root.as_uri(), tmp_path / "clone")
    clone = Scratch(tmp_path / "clone")
    with pytest.raises(LoreError, match="`origin/main`") as refusal:
        check_change(clone.root, base=base)
    for command in re.findall(r"`(git [^`]*)`", str(refusal.value)):
        clone.execute("sh", "-c", command)
    assert objections(check_change(clone.root, base="origin/main").findings) == ["memory-rewritten"]
    with pytest.raises(LoreError, match="Did you mean `origin/main`"):
        check_change(clone.root, base="main")


def test_an_empty_base(world):
    world.commit()
    with pytest.raises(LoreError, match="empty name"):
        check_change(world.root, base="")


def test_a_log_that_git_ignores(world):
    change(world, {".gitignore": "*.jsonl\n"}, {MEMORY: WET})
    with pytest.raises(Refused, match="ignore") as refusal:
        amend(world.root, [MEMORY], "It did flood")
    assert not (world.root / AMENDMENTS).exists()
    world.write(".gitignore", "*.jsonl\n" + str(refusal.value).split("`")[1])
    amend(world.root, [MEMORY], "It did flood")
    assert objections(world.staged()) == []


def test_changed_spacing_in_inline_code_is_named_as_that(world):
    change(world, {MEMORY: memory(BODY + " I said `a  b`.")}, {MEMORY: memory(BODY + " I said `a b`.")})
    (finding,) = [finding for finding in world.staged() if finding.rule == "memory-rewritten"]
    assert finding.message.endswith("the spacing in its inline code changed")
