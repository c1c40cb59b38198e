"""No failure while writing loses a word, and the next run finishes the job."""

import itertools
import os
import subprocess
import sys
import threading

import pytest

from interruptions import copy, interrupted
from lorelint import LoreError, Refused, fix
from lorelint.engine.project import Project
from lorelint.engine.writing.write import write
from systems import posix, symlink
from worlds import BODY, BRAM, CORA, FLOOD, MEMORY, NPCS, SOUL, Scratch, memory

PARTS = (BODY, "I found the ferry rope cut. Nobody will say who.", "I sold the last cask. My shop is bare.")


@pytest.fixture
def wreck(world):
    """A world whose fix moves, makes and edits files."""
    (world.root / MEMORY).unlink()
    text = memory(witnesses=f"[{CORA}]") + memory(PARTS[1], type="Observation") + memory(PARTS[2])
    world.write(MEMORY.replace("flood", "Flood"), text)
    world.edit(SOUL, "flood", "Flood")
    return world


@pytest.mark.slow
@pytest.mark.parametrize("how", ["kill", "full disk"])
def test_a_failure_at_any_write_loses_nothing(wreck, how):
    whole = copy(wreck, "whole")
    fix(whole.root)
    partial = 0
    for at in itertools.count():
        world = copy(wreck, str(at))
        if not interrupted(lambda root=world.root: fix(root), at, how):
            break
        assert all(part.encode() in b"".join(world.files().values()) for part in PARTS)
        partial += world.files() not in (wreck.files(), whole.files())
        fix(world.root)
        assert world.files() == whole.files()
    assert partial >= 3


@pytest.mark.slow
def test_a_command_that_must_not_happen_twice_is_only_finished(world):
    def plan(workspace):
        for name in ("a", "b"):
            workspace.append_line(f"world/{name}.txt", "once")

    write(Project(copy(world, "warm").root), plan)
    for at in itertools.count():
        trial = copy(world, str(at))
        if not interrupted(lambda root=trial.root: write(Project(root), plan, purpose="count"), at):
            break
        write(Project(trial.root), plan, purpose="count")
        assert trial.read("world/a.txt") == trial.read("world/b.txt") == "once\n"


def stopped_halfway(wreck):
    """A copy in which the parts are split off, but still in the file that they came from."""
    fix(copy(wreck, "warm").root)
    world, moments = wreck, itertools.count()
    while MEMORY.replace(".md", "-3.md") not in world.files():
        world = copy(wreck, str(at := next(moments)))
        assert interrupted(lambda root=world.root: fix(root), at, "kill")
    return world


@pytest.mark.slow
def test_an_edit_made_after_an_interruption_survives(wreck):
    world = stopped_halfway(wreck)
    world.edit(MEMORY, "My cellar", "My own cellar")
    fix(world.root)
    everything = b"".join(world.files().values()).decode()
    assert [everything.count(text) for text in ("My own cellar", *PARTS[1:])] == [1, 1, 1]


@pytest.mark.slow
def test_a_journal_that_came_from_elsewhere_is_void(wreck):
    world = copy(stopped_halfway(wreck), "clone")
    before = world.files()
    write(Project(world.root), lambda _: None)
    assert world.files() == before


def test_an_edit_made_while_a_command_works_survives(world):
    def plan(workspace):
        workspace.create("world/new.txt", "new")
        workspace.rewrite(MEMORY, memory(weight="0.7"))
        world.write(MEMORY, memory(PARTS[1]))

    with pytest.raises(LoreError, match="changed while"):
        write(Project(world.root), plan)
    assert world.read(MEMORY) == memory(PARTS[1])
    assert "world/new.txt" not in world.files()


@posix("folders that their mode makes read-only")
def test_a_read_only_folder_stops_it_before_any_write(wreck, tmp_path):
    def as_a_user():
        os.chdir(wreck.root)
        if os.geteuid() == 0:
            os.chroot(".")
            os.setuid(12345)
        with pytest.raises(LoreError, match=f"Nothing was written.*{CORA}"):
            fix(".")

    fix(copy(wreck, "warm").root)
    for path in (wreck.root, *wreck.root.rglob("*")):
        path.chmod(0o555 if path.name == CORA else 0o777)
    before = wreck.files()
    assert not interrupted(as_a_user, sys.maxsize, "kill")
    assert wreck.files() == before


def test_a_result_with_a_new_error_is_refused(world):
    before = world.files()
    with pytest.raises(Refused) as refusal:
        write(Project(world.root), lambda workspace: workspace.rewrite(MEMORY, memory(weight="7")))
    assert [found.field for found in refusal.value.findings] == ["weight"]
    assert world.files() == before


@pytest.mark.parametrize("path", ["../outside/a.md", f"{NPCS}/{BRAM}/memories/{FLOOD}", ".git/a", "link.md"])
def test_nothing_is_written_outside_the_root_or_through_a_link(world, path):
    outside = Scratch(world.root.parent / "outside")
    symlink(world.root / NPCS / BRAM / "memories", outside.root)
    symlink(world.root / "link.md", outside.root / "a.md")
    with pytest.raises(LoreError):
        write(Project(world.root), lambda workspace: workspace.put(path, b"text"))
    assert outside.files() == {}
    assert not (world.root / ".git").exists()


@pytest.mark.slow
def test_many_fixes_at_once_give_the_result_of_one(wreck):
    whole = copy(wreck, "whole")
    fix(whole.root)
    command = (sys.executable, "-m", "lorelint", "fix")
    runs = [subprocess.Popen(command, cwd=wreck.root, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [run.wait() for run in runs] == [0] * 4
    assert wreck.files() == whole.files()


def test_a_file_marked_read_only_is_never_rewritten(wreck):
    (wreck.root / SOUL).chmod(0o444)
    before = wreck.files()
    assert f"marked read-only ({SOUL})" in wreck.run("advance", "--steps", "1", code=2).stderr
    assert wreck.files() == before


def test_writing_many_files_needs_no_thread(world, monkeypatch):
    def plan(workspace):
        for number in range(450):
            workspace.create(f"world/notes/{number}.txt", "a note")

    monkeypatch.delattr(threading.Thread, "start")
    assert len(write(Project(world.root), plan).paths) == len(os.listdir(world.root / "world/notes")) == 450


SAVE = """ledger save liam --payload '{"outcome": {"result": "success", "confidence": 1}, "learnings": {}}'"""


@pytest.mark.slow
@pytest.mark.parametrize("command", ["advance --steps 1", "fix", SAVE])
@pytest.mark.parametrize("output", [">&-", "1</dev/null", "1</dev/null 2</dev/null"])
@posix("`/dev/null` to open for reading")
def test_a_write_succeeds_though_it_cannot_be_told(wreck, command, output):
    before = wreck.files()
    wreck.execute("sh", "-c", f"lorelint {command} {output}")
    assert wreck.files() != before


@posix("`/dev/null` to open for reading")
def test_a_report_that_cannot_be_printed_is_a_failure(world):
    assert "standard output" in world.execute("sh", "-c", "lorelint check 1</dev/null", code=2).stderr
