"""What differs on Windows and macOS. Each test runs everywhere, unless it is marked."""

import itertools
import subprocess
import sys
import threading

import pytest

import lorelint
from interruptions import copy
from lorelint import LoreError, Refused
from lorelint.engine.local_files import locked
from lorelint.engine.writing import receipts
from lorelint.sources.portability import objection
from lorelint.wording import command_line
from repositories import note
from systems import WINDOWS, case_blind, case_sensitive, posix, respells
from worlds import ADA, BRAM, MEMORY, NPCS, SOUL, environment, memory, rules, soul

windows = pytest.mark.skipif(not WINDOWS, reason="only Windows does this")
NOTES = '[[collections]]\nfiles = "notes/**/*.md"\n'
KILLED = """
import itertools, os, sys
from lorelint.cli import main
at, count = int(sys.argv.pop(1)), itertools.count()
sys.addaudithook(lambda event, _: event in ("os.rename", "os.remove") and next(count) == at and os._exit(9))
main()
"""


@pytest.fixture
def notes(world):
    world.write("lorelint.toml", NOTES)
    world.write("notes/Mill.md", note("Wheels.", a=1))
    world.write("notes/pond.md", note("Water.", a=1))
    return world


@pytest.mark.slow
@pytest.mark.parametrize("body", ["I paid $$ of %PATH% and $PATH.", "~", "*", "Ёж 🐔 saw 5 €."])
def test_an_argument_is_saved_as_typed(world, body):
    path = world.spawn("new", "memory", ADA, "paid", "--body", body).stdout.strip()
    assert world.read(path).endswith(f"\n{body}\n")


@pytest.mark.slow
def test_what_is_piped_out_is_utf8_with_plain_line_ends(world):
    world.edit(MEMORY, '"player"', '"Ёж"')
    command = [sys.executable, "-m", "lorelint", "check"]
    printed = subprocess.run(command, cwd=world.root, env=environment(), capture_output=True).stdout
    assert "Ёж".encode() in printed and b"\r" not in printed


@windows
def test_a_path_may_have_wildcards_and_backslashes(world):
    for npc in (ADA, BRAM):
        world.edit(f"{NPCS}/{npc}/soul.md", "41", "old")
    printed = world.run("check", r"world\*\npcs\a*\soul.m?", "--format", "concise", code=1).stdout
    assert SOUL in printed and BRAM not in printed
    assert "no file or folder z*" in world.run("check", "z*", code=2).stderr


def test_windows_gets_the_quotes_that_all_its_shells_know(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert command_line("git", "add", "a b.md", "it's", "$x y") == """git add "a b.md" "it's" '$x y'"""


def test_a_merge_is_known_by_a_variable_in_capitals(world, monkeypatch):
    from lorelint.sources.git.repository import repository
    from lorelint.sources.git.revisions import current_heads

    head, other = world.commit(), "ab" * 20
    monkeypatch.setenv(f"GITHEAD_{other.upper()}", "branch")
    assert current_heads(repository(world.root)) == [head, other]


def test_the_names_that_windows_refuses():
    refused = ["con", "AUX.md", "nul.tar.gz", "com1", "Lpt9 .md", "com²", "conin$", "a.", "a ", "a:b", "a\tb"]
    allowed = ["conrad", "con-2.md", "com10", "com0", "a.con", ".aux", "a b.md", "aux_memory.jsonl"]
    assert [name for name in refused + allowed if objection(name)] == refused


@pytest.mark.parametrize(
    "command",
    [
        ("new", "npc", "con"),
        ("new", "npc", "dov", "--town", "nul"),
        ("rename", ADA, "aux"),
        ("rename", "notes/pond.md", "Prn"),
        ("rename", "notes/pond.md", "com1.old"),
        ("rename", "notes/pond.md", "mill"),
    ],
    ids=" ".join,
)
def test_no_command_makes_a_name_that_cannot_be_checked_out(notes, command):
    before = notes.files()
    assert "Windows" in notes.run(*command, code=1).stderr
    assert notes.files() == before


def test_nor_is_an_anchor_or_a_ledger_named_after_a_device(world):
    before = world.files()
    with pytest.raises(Refused, match="device"):
        lorelint.anchor_ingest(
            world.root, "aux", type="fact", subject="a", summary="b", text="c", date="0002-01-01"
        )
    with pytest.raises(Refused, match="device"):
        lorelint.ledger_save(world.root, "con.1", {"outcome": "It ran.", "learnings": ["Run it."]})
    assert world.files() == before


@respells
def test_a_file_can_be_renamed_to_another_letter_case(notes):
    lorelint.rename(notes.root, "notes/Mill.md", "mill")
    assert {path for path in notes.files() if path.startswith("notes")} == {"notes/mill.md", "notes/pond.md"}


@respells
def test_a_fix_avoids_a_name_that_is_taken_in_another_letter_case(world):
    world.remember(BRAM, "0002-03-11", "Fair")
    world.remember(BRAM, "0002-03-11", "fair!")
    lorelint.fix(world.root)
    names = sorted(file.name for file in (world.root / NPCS / BRAM / "memories").iterdir())
    assert names == ["0002-03-11_fair-2.md", "0002-03-11_fair.md"]


@case_blind
def test_a_path_typed_in_another_letter_case_is_checked_all_the_same(world):
    world.edit(SOUL, "41", "old")
    for path in (SOUL.upper(), "State"):
        assert [found.path for found in lorelint.check(world.root, [path]).findings] == [SOUL]


@posix("folder named `con`")
def test_an_npc_named_after_a_device_lives_on_until_renamed(world):
    world.write(f"{NPCS}/con/soul.md", soul("con"))
    world.write(f"{NPCS}/con/memories/0002-03-10_flood.md", memory())
    world.commit()
    (found,) = world.check()
    assert (found.rule, found.severity) == ("unportable-name", "warning")
    assert "`lorelint rename con new-id`" in found.hint
    world.run("new", "memory", "con", "fair", "--body", "I sold every egg. It was a good fair.")
    assert world.staged() == ()
    lorelint.rename(world.root, "con", "conrad", reason="Windows")
    assert world.check() == ()


@case_sensitive
@pytest.mark.parametrize("twin", ["notes/mill.md", "Notes/weir.md"])
def test_twins_in_letter_case_are_reported_by_the_cache_and_the_gate_too(notes, twin):
    notes.write("lorelint.toml", NOTES.replace("notes/", "[nN]otes/"))
    notes.commit()
    assert lorelint.check(notes.root, cache=True).findings == ()
    notes.write(twin, note("Water.", a=1))
    found = notes.check()
    assert set(rules(found)) == {"unportable-name"} and {twin, "notes/Mill.md"} <= {f.path for f in found}
    assert lorelint.check(notes.root, cache=True).findings == notes.staged() == found


@windows
def test_a_file_that_is_open_for_a_moment_is_waited_for(world):
    with open(world.root / SOUL, "rb") as stream:

        def close_once_refused(event, arguments):
            if event == "os.rename" and str(arguments[1]).endswith("soul.md") and not stream.closed:
                threading.Timer(0.05, stream.close).start()

        sys.addaudithook(close_once_refused)
        lorelint.new_growth(world.root, ADA, "flood", "hope", 0.05)
    assert "trait_affected: hope" in world.read(SOUL)


@windows
def test_a_file_that_stays_open_is_named_and_a_repeat_finishes(world):
    with open(world.root / SOUL, "rb"), pytest.raises(LoreError, match=r"open in another program.*soul.md"):
        lorelint.new_growth(world.root, ADA, "flood", "hope", 0.05)
    lorelint.new_growth(world.root, ADA, "flood", "hope", 0.05)
    assert world.read(SOUL).count("trait_affected: hope") == 1


@windows
def test_a_journal_is_pending_only_once_its_command_has_gone(world):
    with locked(world.root, "write"):
        world.write(f".lorelint/{receipts.JOURNAL}", "")
        assert receipts.pending(world.root) is None
    assert "interrupted" in receipts.pending(world.root)


def test_a_receipt_is_held_until_its_command_has_reported(world):
    with receipts.reporting():
        lorelint.advance(world.root, steps=1)
        assert receipts.has_written() and receipts.abandoned(world.root / ".lorelint") == []
        assert len(list(world.root.glob(".lorelint/receipt-*"))) == 1
    assert list(world.root.glob(".lorelint/receipt-*")) == []


@windows
@pytest.mark.slow
def test_a_command_that_is_killed_anywhere_and_repeated_has_its_effect_once(world):
    lorelint.advance((whole := copy(world, "whole")).root, steps=1)
    for at in itertools.count():
        killed = copy(world, str(at))
        done = killed.execute(sys.executable, "-c", KILLED, at, "advance", "--steps", "1", code=None)
        if done.returncode == 0:
            break
        killed.run("advance", "--steps", "1")
        assert killed.files() == whole.files()
    assert at > 5
