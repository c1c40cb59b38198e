"""What the next command does, and says, after one was interrupted."""

import itertools
import sys

import pytest

from interruptions import copy, interrupted
from lorelint import LoreError, advance, describe, ledger_save, memory_from_reply
from lorelint.engine.project import Project
from lorelint.engine.writing import journal, receipts
from lorelint.engine.writing.write import write
from worlds import ADA, BRAM, CORA, MEMORY, NPCS, SOUL, Scratch, memory

SOULS = [f"{NPCS}/{npc}/soul.md" for npc in (ADA, BRAM, CORA)]
MAY, JUNE, JULY = "0002-05-01", "0002-06-01", "0002-07-01"
HEN = "I lost a hen last night. I blame the fox."
STOPS = r"""
import os, runpy, signal, sys
event, word, deed = (sys.argv.pop(1) for _ in range(3))
# A job that a shell runs in the background inherits an ignored Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Python 3.13 takes a Ctrl-C inside the `eval` of a text for one that nobody handled.
deed = compile(deed, "", "eval")
sys.addaudithook(lambda name, given: name == event and word in str(given).replace(r"\\", "/") and eval(deed))
runpy.run_module("lorelint", run_name="__main__")
"""
KILL, CTRL_C = "os._exit(9)", "signal.raise_signal(signal.SIGINT)"
ADVANCE = ("advance", "--steps", "1")


def stop(world, word, command=ADVANCE, deed=KILL, event="os.rename"):
    """Runs a command up to its first effect of a kind that names a word."""
    code = 9 if deed == KILL else 130
    return world.execute(sys.executable, "-c", STOPS, event, word, deed, *command, code=code)


def days(world):
    return [world.read(path).partition("last_simulated: ")[2][1:11] for path in SOULS]


def next_command(world):
    return " ".join(describe(write(Project(world.root), lambda _: None)))


@pytest.mark.slow
def test_ctrl_c_and_commands_that_only_read_tell_of_pending_work(world):
    assert "only part of its change" in stop(world, f"{CORA}/soul", deed=CTRL_C).stderr
    for command in (["check"], ["show", ADA], ["fade", "--diff"]):
        assert "only part of its change" in world.run(*command).stderr
    assert days(world) == [JUNE, JUNE, MAY]
    assert "only part" not in world.run(*ADVANCE).stderr + world.run("check").stderr
    assert days(world) == [JUNE] * 3


def test_a_command_that_still_runs_is_not_called_interrupted(world, monkeypatch):
    told, install = [], journal.install
    monkeypatch.setattr(
        journal, "install", lambda *it: (told.append(receipts.pending(world.root)), install(*it))
    )
    advance(world.root, steps=1)
    assert told == [None] * 3


@pytest.mark.parametrize("between", [(), ("new", "npc", "dan-roe")])
def test_a_kill_at_the_very_end_does_not_double_the_work(world, between):
    stop(world, "receipt", event="os.remove")
    world.edit(SOUL, "Busy", "Idle")
    if between:
        world.run(*between)
    assert world.run(*ADVANCE).stdout.split() == SOULS
    assert days(world) == [JUNE] * 3
    world.run(*ADVANCE)
    assert days(world) == [JULY] * 3


def test_the_receipt_of_a_command_that_still_runs_stops_no_other(world):
    with receipts.reporting():
        advance(world.root, steps=1)
        world.run(*ADVANCE)
    assert days(world) == [JULY] * 3


@pytest.mark.parametrize(
    ("old", "new"),
    [("alive: true", "alive: true  # so far"), (f'"{JUNE}"', f'"{JUNE}"  # summer'), ("\n", "\r\n")],
)
def test_an_edit_beside_the_change_survives_its_undoing(world, old, new):
    stop(world, f"{CORA}/soul")
    edited = world.read(world.write(SOUL, world.read(SOUL).replace(old, new)))
    assert "undone" in world.run(*ADVANCE).stderr
    assert (days(world), world.read(SOUL)) == ([JUNE] * 3, edited)


def test_an_edit_of_the_change_itself_is_kept_and_named(world):
    stop(world, f"{CORA}/soul")
    world.edit(SOUL, JUNE, JULY)
    assert f"may remain in {SOUL}" in next_command(world)
    assert days(world) == [JULY, MAY, MAY]


def test_an_edit_while_the_files_are_written_takes_all_of_it_back(world, monkeypatch):
    install = journal.install

    def meddling(*arguments):
        install(*arguments)
        world.write(SOULS[2], world.read(SOULS[2]).replace("Busy", "Idle"))

    with monkeypatch.context() as patch, pytest.raises(LoreError, match="changed while"):
        patch.setattr(journal, "install", meddling)
        advance(world.root, steps=1)
    assert days(world) == [MAY] * 3
    assert "Idle" in world.read(SOULS[2])


@pytest.mark.slow
def test_work_that_was_interrupted_in_another_folder_stops_its_command_once(world):
    stop(world, f"{CORA}/soul")
    moved = copy(world, "moved")
    assert "moved or copied" in moved.run(*ADVANCE, code=2).stderr
    assert (days(moved), next_command(moved)) == ([JUNE, JUNE, MAY], "")
    assert "moved or copied" in next_command(copy(world, "again"))


@pytest.mark.slow
@pytest.mark.parametrize("deed", ["stash", "stash -u", "reset --hard"])
def test_half_that_was_stashed_is_told_of(world, deed):
    world.commit()
    stop(world, f"{CORA}/soul")
    world.git(*deed.split())
    assert ("git stash" in next_command(world)) == deed.startswith("stash")


@pytest.mark.slow
def test_what_another_branch_has_committed_is_not_undone(world):
    world.commit()
    world.git("switch", "-c", "later")
    advance(world.root, steps=1)
    world.commit()
    world.git("switch", "main")
    stop(world, f"{CORA}/soul")
    world.git("switch", "-f", "later")
    next_command(world)
    assert world.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_moved_files_that_were_cleaned_away_come_back_on_a_branch_that_has_them(world):
    world.commit()
    before = world.files()
    stop(world, "soul.md", ("rename", ADA, "ada-tull"))
    world.git("clean", "-fd")
    world.git("switch", "-c", "other")
    assert "undone" in next_command(world)
    assert world.files() == before


@pytest.mark.slow
def test_half_that_was_committed_is_finished_on_a_branch_that_has_it(world):
    world.commit()
    stop(world, f"{CORA}/soul")
    world.commit()
    world.git("switch", "-c", "other")
    assert "Finished" in next_command(world)
    assert days(world) == [JUNE] * 3


@pytest.mark.slow
def test_no_rumor_lands_on_another_branch_and_the_memory_is_kept_as_a_copy(world):
    world.commit()
    world.write(".git/reply", memory(HEN, witnesses=f"[{BRAM}]"))
    stop(world, "heard-hen", ("new", "memory", ADA, "hen", "--from", ".git/reply"))
    world.git("switch", "-c", "other")
    refusal = world.run("new", "npc", ADA, code=None)
    assert refusal.returncode and "undone" in refusal.stderr
    assert world.git("status", "--porcelain") == ""
    assert [HEN in file.read_text("utf-8") for file in world.root.glob(".lorelint/undone/**/*.copy")] == [
        True
    ]
    assert len(memory_from_reply(world.root, ADA, "hen", world.read(".git/reply").encode()).paths) == 2


@pytest.mark.slow
def test_split_off_parts_stay_if_the_shortened_file_cannot_be_restored(world):
    world.write(MEMORY, memory() + memory(HEN))
    world.edit(SOULS[2], "modest", "Modest")
    stop(world, f"{CORA}/soul", ["fix"])
    world.write(MEMORY, "All new.")
    next_command(world)
    assert (world.read(MEMORY), HEN in world.read(MEMORY.replace(".md", "-2.md"))) == ("All new.", True)


@pytest.mark.slow
@pytest.mark.parametrize("word", [f"{CORA}/soul", "receipt"])
@pytest.mark.parametrize(
    "deeds",
    [
        ["clean -fdX"],
        ["stash --all", "stash pop"],
        ["stash", "WRITE", "stash pop"],
        ["stash", "WRITE", "stash apply", "commit -am Half", "WRITE"],
        ["stash", "WRITE"],
        ["WRITE", "stash", "WRITE", "stash pop"],
    ],
    ids=", ".join,
)
def test_no_npc_moves_twice_after_a_clean_or_a_stash(world, word, deeds):
    world.commit()
    stop(world, word)
    for deed in deeds:
        if deed == "WRITE":
            next_command(world)
        else:
            world.git(*deed.split())
    advance(world.root, steps=1)
    assert days(world) == [JUNE] * 3
    advance(world.root, steps=1)
    assert days(world) == [JULY] * 3


@pytest.mark.slow
def test_undone_work_that_another_command_has_done_since_is_left_alone(world):
    world.commit()
    stop(world, f"{CORA}/soul")
    world.git("stash")
    advance(world.root, to=JUNE)
    advance(world.root, steps=1)
    assert days(world) == [JULY] * 3


@pytest.mark.slow
def test_each_root_of_each_work_tree_has_its_own_journal(world):
    for name in ("one", "two"):
        Scratch(world.root / name).populate().write("lorelint.toml", "")
    world.commit()
    linked = Scratch(world.root.with_name("linked"))
    world.git("worktree", "add", "-q", str(linked.root))
    stopped = Scratch(linked.root / "one")
    stop(stopped, f"{CORA}/soul")
    linked.git("clean", "-fdX")
    for root in (world.root, world.root / "one", linked.root, linked.root / "two"):
        assert next_command(Scratch(root)) == ""
    assert len(list(world.root.glob(".git/worktrees/linked/lorelint/*/pending/journal"))) == 1
    assert "only part of its change" in stopped.run("check").stderr
    advance(stopped.root, steps=1)
    assert days(stopped) == [JUNE] * 3


@pytest.mark.slow
@pytest.mark.parametrize("word", [f"{CORA}/soul", "receipt"])
def test_a_journal_outside_gits_directory_is_recovered_too(world, word):
    stop(world, word)
    assert (world.root / ".lorelint/pending/journal").is_file()
    world.git("init", "-q")
    assert "only part of its change" in world.run("check").stderr
    advance(world.root, steps=1)
    assert days(world) == [JUNE] * 3


@pytest.mark.slow
def test_a_git_directory_that_cannot_take_the_journal_stops_no_write(world):
    world.commit()
    world.write(".git/lorelint", "In the way.")
    stop(world, f"{CORA}/soul")
    advance(world.root, steps=1)
    assert days(world) == [JUNE] * 3


@pytest.mark.slow
def test_a_killed_ledger_save_leaves_no_stray_file(world):
    def save(root):
        payload = {"outcome": {"result": "success", "confidence": 1}, "learnings": {}}
        ledger_save(root, "liam", payload, at="2026-03-02T12:00:00Z")

    save((whole := copy(world, "whole")).root)
    for at in itertools.count():
        trial = copy(world, str(at))
        if not interrupted(lambda root=trial.root: save(root), at):
            break
        assert trial.files().keys() <= whole.files().keys()
        save(trial.root)
        assert trial.files() == whole.files()
    assert at > 5


@pytest.mark.slow
def test_a_root_that_was_moved_within_its_repository_tells_of_its_journal(world):
    for name in ("one", "other"):
        Scratch(world.root / name).populate().write("lorelint.toml", "")
    world.commit()
    stop(Scratch(world.root / "one"), f"{CORA}/soul")
    world.git("mv", "one", "two")
    assert "moved" not in next_command(Scratch(world.root / "other"))
    with pytest.raises(LoreError, match="moved"):
        advance(world.root / "two", steps=1)
    assert days(Scratch(world.root / "two")) == [JUNE, JUNE, MAY]


@pytest.mark.slow
def test_another_advance_after_a_popped_stash_moves_everyone_alike(world):
    world.commit()
    stop(world, f"{CORA}/soul")
    world.git("stash")
    next_command(world)
    world.git("stash", "pop")
    advance(world.root, steps=2)
    assert days(world) == [JULY] * 3
