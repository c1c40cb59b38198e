"""The gate on real repositories: which two states it compares, and that it never passes unseeing."""

import shutil
import subprocess
import sys

import pytest

from gates import LEDGER, SETTINGS, apply, change, diverged, errors, lesson, objections
from lorelint import check_change
from lorelint.model import LoreError
from programs import needs_git
from systems import symlink
from worlds import ADA, BODY, BRAM, MEMORY, NPCS, SOUL, Scratch, memory, rules, soul

WET = memory(BODY.replace("stayed dry", "filled up"))
OTHER = f"{NPCS}/{BRAM}/soul.md"


def judged(scratch, **options):
    return check_change(scratch.root, **options).findings


def cloned(world, folder, *options):
    world.git("clone", "-q", *options, world.root.as_uri(), folder)
    return Scratch(folder)


@pytest.fixture
def published(world):
    world.commit()
    return world


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_the_first_commit_and_the_next(world, hashes):
    world.git("init", "-q", "-b", "main", f"--object-format={hashes}")
    world.write(MEMORY, memory(type="dream"))
    assert rules(world.staged()) == ["invalid-field"]
    zeros = "0" * len(world.commit())
    assert rules(judged(world, base=zeros, head="HEAD", exact=True)) == ["invalid-field"]
    world.write(MEMORY, WET)
    assert rules(world.staged()) == ["memory-rewritten"]


def test_the_index_is_judged_and_never_the_disk(published):
    published.write(MEMORY, WET)
    assert judged(published, staged=True) == ()
    assert rules(judged(published, base="HEAD")) == ["memory-rewritten"]
    published.git("add", "-A")
    published.write(MEMORY, memory())
    published.write(SETTINGS, "not even TOML")
    assert rules(judged(published, staged=True)) == ["memory-rewritten"]


@pytest.mark.parametrize("is_announced", [False, True])
def test_a_file_that_is_not_staged_resolves_no_reference(published, is_announced):
    path = published.remember(BRAM, "0002-04-01", "rain")
    published.git("add", published.write(OTHER, soul(BRAM, "suspicious", path.rpartition("/")[2])))
    if is_announced:
        published.git("add", "-N", path)
    assert rules(judged(published, staged=True)) == ["dangling-event-ref"]


def test_a_file_taken_out_of_the_index_is_gone_even_if_announced_again(published):
    published.git("rm", "-q", "--cached", MEMORY)
    published.git("add", "-N", MEMORY)
    assert objections(judged(published, staged=True)) == ["memory-deleted"]


@pytest.mark.parametrize("name", ['a "b" c', "it's [1]*", "Ünï 洪水", "a\nb", ":(glob)x", "-x"])
def test_any_name_is_guarded_and_its_hint_puts_it_back(world, name):
    path = f"{NPCS}/{BRAM}/memories/{name}.md"
    (found,) = change(world, {path: memory()}, {path: None})
    assert (found.rule, found.path) == ("memory-deleted", path)
    world.execute("sh", "-c", found.hint.split("`")[1])
    assert world.git("status", "--porcelain") == ""


def test_the_settings_of_git_s_diff_hide_nothing(published):
    published.git("config", "diff.renames", "copies")
    published.git("config", "diff.blind.textconv", "true")
    published.write(".gitattributes", "*.md diff=blind\n")
    published.write(MEMORY, WET)
    published.git("mv", OTHER, OTHER.replace("soul", "old"))
    assert objections(published.staged()) == ["memory-rewritten", "soul-deleted"]


def test_autocrlf(world, tmp_path):
    change(world, {LEDGER: lesson(1)}, {})
    clone = cloned(world, tmp_path / "clone", "-c", "core.autocrlf=true")
    assert "\r\n" in clone.read(MEMORY)
    assert judged(clone, base="HEAD") == clone.staged() == ()
    clone.edit(MEMORY, "dry", "wet")
    assert rules(judged(clone, base="HEAD")) == rules(clone.staged()) == ["memory-rewritten"]


@pytest.mark.parametrize("path", [MEMORY, f"{NPCS}/{ADA}/memories", f"{NPCS}/{ADA}", "world/town", "world"])
def test_a_link_in_the_place_of_a_file_or_of_a_folder_above_it(published, path):
    (published.root / path).rename(published.root / "attic")
    symlink(published.root / path, published.root / "attic")
    for found in (judged(published, base="HEAD"), published.staged()):
        assert {"memory-deleted", "unreadable-file"} <= set(rules(found))


def test_a_mode_is_no_change(published):
    (published.root / MEMORY).chmod(0o755)
    assert published.staged() == ()


def test_what_main_gained_since_the_branch_left_is_not_deleted(published):
    published.git("branch", "topic")
    published.remember(ADA, "0002-04-01", "rain")
    published.commit()
    published.git("switch", "-q", "topic")
    assert judged(published, base="main") == judged(published, base="main", head="topic") == ()
    assert rules(judged(published, base="main", exact=True)) == ["memory-deleted"]


def test_a_memory_is_a_draft_until_origin_has_it(published, tmp_path):
    clone = cloned(published, tmp_path / "clone")
    draft = clone.remember(ADA, "0002-04-01", "rain")
    clone.commit()
    apply(clone, {draft: None})
    assert clone.staged() == ()
    clone.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert rules(clone.staged()) == ["memory-deleted"]


def test_the_branch_is_the_committed_one(world):
    change(world, {SETTINGS: 'branch = "canon"\n'}, {})
    world.git("branch", "canon")
    world.git("branch", "old")
    draft = world.remember(ADA, "0002-04-01", "rain")
    assert change(world, {}, {draft: None}) == ()
    world.git("branch", "-f", "canon")
    world.write(SETTINGS, 'branch = "old"\n')
    assert rules(world.staged()) == ["memory-deleted"]


def test_a_tag_or_a_replacement_cannot_pose_as_what_is_published(published):
    early = published.git("rev-parse", "HEAD")
    path = published.remember(ADA, "0002-04-01", "rain")
    late = published.commit()
    published.git("switch", "-qc", "topic")
    for name in ("main", "origin/main"):
        published.git("tag", name, early)
    published.git("replace", late, early)
    apply(published, {path: None})
    assert rules(published.staged()) == ["memory-deleted"]


def test_in_a_merge_what_main_brings_is_published_and_its_faults_are_old(world):
    new = MEMORY.replace(ADA, BRAM)
    diverged(world, {new: memory(type="dream")}, {"notes": ""})
    world.git("merge", "-q", "--no-commit", "main")
    assert world.staged() == ()
    apply(world, {new: None})
    assert rules(world.staged()) == ["memory-deleted"]


def test_an_open_conflict_is_named(world):
    diverged(world, {SOUL: soul(ADA, age="42")}, {SOUL: soul(ADA, age="43")})
    world.git("merge", "-q", "main", code=1)
    with pytest.raises(LoreError, match=f"{SOUL} has a merge conflict"):
        judged(world, staged=True)
    assert "invalid-yaml" in rules(world.staged())


def test_a_union_merge_passes_though_main_s_ledger_is_no_longer_its_start(world):
    apply(world, {".gitattributes": "*.jsonl merge=union\n", LEDGER: lesson(1)})
    diverged(world, {LEDGER: lesson(1) + lesson(2)}, {LEDGER: lesson(1) + lesson(3)})
    world.git("merge", "-q", "--no-edit", "main")
    assert world.read(LEDGER) == lesson(1) + lesson(3) + lesson(2)
    assert judged(world, base="main", head="HEAD") == ()


def test_a_line_that_a_union_merge_doubles_is_reported_and_may_go(world):
    one, two, three, four, five = map(lesson, range(5))
    apply(world, {".gitattributes": "*.jsonl merge=union\n", LEDGER: one})
    diverged(world, {LEDGER: one + two + three}, {LEDGER: one + four + two + five})
    world.git("merge", "-q", "--no-edit", "main")
    assert world.read(LEDGER).count(two) == 2
    assert rules(judged(world, base="main")) == ["duplicate-entry"]
    world.edit(LEDGER, two, "")
    assert world.staged() == ()


def test_a_root_in_a_subfolder(tmp_path):
    top, game = Scratch(tmp_path), Scratch(tmp_path / "my game").populate()
    game.write(SETTINGS, "")
    spare = game.remember(BRAM, "0002-04-01", "rain")
    top.write(MEMORY, "Not this project's.")
    top.commit()
    apply(game, {spare: None})
    apply(top, {MEMORY: None})
    (found,) = game.staged()
    assert found.path == spare
    annotation = top.run("-C", "my game", "check", "--staged", "--format", "github", code=1).stdout
    assert f"file=my game/{spare}," in annotation
    game.execute("sh", "-c", found.hint.split("`")[1], cwd="world")
    assert game.staged() == ()


@needs_git(2, 35)
@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_checkout(published, index):
    published.git("sparse-checkout", "set", index, f"{NPCS}/{BRAM}")
    assert not (published.root / MEMORY).exists()
    published.remember(BRAM, "0002-04-01", "rain", subject=ADA)
    assert judged(published, base="HEAD") == published.staged() == ()
    published.git("rm", "-q", "--sparse", "--cached", MEMORY)
    for found in (judged(published, base="HEAD"), judged(published, staged=True)):
        assert objections(found) == ["memory-deleted"]


@needs_git(2, 35)
def test_a_sparse_index_that_differs_from_the_base_where_it_is_folded(published):
    published.git("switch", "-qc", "topic")
    published.write(MEMORY, WET)
    published.commit()
    published.git("sparse-checkout", "set", "--sparse-index", f"{NPCS}/{BRAM}")
    assert (
        rules(judged(published, staged=True)) == rules(judged(published, base="main")) == ["memory-rewritten"]
    )


def test_paths_narrow_a_change_s_report_and_may_be_gone(published):
    apply(published, {MEMORY: WET, OTHER: None})
    assert rules(published.staged(paths=[OTHER])) == ["soul-deleted"]
    with pytest.raises(LoreError, match="no file or folder"):
        published.staged(paths=["world/nowhere"])


@pytest.mark.parametrize(
    "revision", ["nowhere", "f" * 40, "HEAD~9", "--all", "HEAD:world", "main..main", "^main"]
)
@pytest.mark.parametrize("exact", [False, True])
def test_an_unknown_revision(published, revision, exact):
    with pytest.raises(LoreError, match="git fetch"):
        judged(published, base=revision, exact=exact)


def test_a_shallow_clone_says_what_to_fetch(world, tmp_path):
    diverged(world, {"a": ""}, {MEMORY: WET})
    clone = cloned(world, tmp_path / "clone", "--depth=1", "--no-single-branch")
    for arguments in (("--base", "origin/main"), ("--base", "HEAD~1"), ("--staged",)):
        assert "git fetch --unshallow" in clone.run("check", *arguments, code=2).stderr
    clone.git("fetch", "-q", "--unshallow")
    assert rules(judged(clone, base="origin/main")) == ["memory-rewritten"]


@pytest.mark.parametrize("name", [f"HEAD:{MEMORY}", f"HEAD:{NPCS}/{ADA}", "HEAD^{tree}", "HEAD"])
def test_a_missing_object(published, name):
    oid = published.git("rev-parse", name)
    published.write(MEMORY, WET)
    published.git("add", "-A")
    (published.root / ".git/objects" / oid[:2] / oid[2:]).unlink()
    for options in ({"staged": True}, {"base": "HEAD"}):
        with pytest.raises(LoreError, match="git fetch"):
            judged(published, **options)


@pytest.mark.parametrize(("branch", "text"), [("topic", ""), ("topic", "1" * 40), ("main", "1" * 40)])
def test_a_damaged_branch_is_not_taken_for_an_absent_one(world, branch, text):
    diverged(world, {}, {MEMORY: WET})
    world.write(f".git/refs/heads/{branch}", text)
    with pytest.raises(LoreError, match="nothing was judged"):
        judged(world, staged=True)


def test_no_repository_and_no_git(world):
    assert "git init" in world.run("check", "--staged", code=2).stderr
    world.commit()
    assert "Install it" in world.run("check", "--staged", code=2, env={"PATH": ""}).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for git is a shell script")
def test_a_git_that_is_too_old_is_named(published, tmp_path):
    stand_in = Scratch(tmp_path / "bin")
    stand_in.write("git", '#!/bin/sh\n[ "$1" = --version ] && echo "git version 2.9.5" || exit 129\n')
    (stand_in.root / "git").chmod(0o755)
    said = published.run("check", "--staged", code=2, env={"PATH": str(stand_in.root)}).stderr
    assert "needs git 2.31 or later, and this is git 2.9," in said


def test_checking_changes_nothing_in_the_repository(published):
    def everything():
        files = (file for file in published.root.rglob("*") if file.is_file())
        return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in files}

    published.write(MEMORY, WET)
    published.git("add", "-A")
    (published.root / SOUL).touch()
    before = everything()
    published.run("hook", code=1)
    assert errors(judged(published, base="HEAD"))
    assert everything() == before


@pytest.mark.slow
def test_the_number_of_git_processes_does_not_grow_with_the_files(published, monkeypatch):
    started, start = [], subprocess.Popen.__init__

    def counting(self, command, *arguments, **options):
        started.append(command)
        start(self, command, *arguments, **options)

    def count(number):
        paths = [published.remember(f"npc-{i}", "0002-04-01", f"rain-{number}") for i in range(number)]
        base = published.commit()
        for path in paths:
            published.edit(path, "mattered", "did not")
        head, counts = published.commit(), []
        for options in ({"staged": True}, {"head": head}, {}):
            started.clear()
            assert rules(judged(published, base=base, **options)) == ["memory-rewritten"] * number
            counts.append(len(started))
        return counts

    monkeypatch.setattr(subprocess.Popen, "__init__", counting)
    few = count(1)
    assert count(60) == few
    assert 0 < max(few) <= 10


def test_the_whole_world_deleted(published):
    shutil.rmtree(published.root / "world")
    assert rules(published.staged()) == ["memory-deleted", *["soul-deleted"] * 3]


def test_no_hint_restores_over_a_file_that_is_still_on_disk(published):
    path = published.remember(BRAM, "0002-04-01", "rain")
    published.commit()
    published.git("rm", "-q", "--cached", published.edit(path, "mattered", "mattered more than I said"))
    (found,) = judged(published, staged=True)
    assert "mattered." in published.execute("sh", "-c", found.hint.split("`")[1]).stdout
    assert "more than I said" in published.read(path)
