"""`lorelint check` on the disk: its arguments, streams and exit codes."""

import json
import os
import subprocess
import sys

import pytest

import lorelint
from lorelint.model import LoreError
from worlds import ADA, BRAM, MEMORY, NPCS, SOUL, Scratch, memory, rules

UNSAVED = f"{NPCS}/{BRAM}/memories/0002-03-10_unsaved.md"


def paths_in(report):
    return [finding.path for finding in report.findings]


def test_exit_codes_and_streams(world):
    assert world.run("check", "--strict").stderr == ""
    world.write(MEMORY, memory("I left."))
    assert "body-length" in world.run("check").stdout
    world.run("check", "--strict", code=1)
    world.write(MEMORY, memory(weight="2"))
    done = world.run("check", "--format", "concise", code=1)
    assert done.stdout.startswith(f"{MEMORY}:6:9: error invalid-field ") and done.stderr == ""


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent"], "There is no file or folder absent"),
        ([".."], "outside this project"),
        (["--format", "xml"], "xml"),
        (["--stdin-path", UNSAVED, SOUL], "goes with no PATH"),
        (["--output", "absent/report.txt"], "absent/report.txt"),
    ],
)
def test_what_cannot_run_exits_2_and_prints_no_result(world, arguments, words):
    done = world.run("check", *arguments, code=2)
    assert words in done.stderr and done.stdout == ""


def test_finding_nothing_to_check_is_no_pass(tmp_path):
    scratch = Scratch(tmp_path)
    scratch.write("world/town/npcs/README.md", "Soon.")
    with pytest.raises(LoreError, match="nothing to check"):
        scratch.check()


def test_paths_narrow_the_report_while_references_see_everything(world):
    wrong = world.remember(BRAM, "0002-01-01", "frost", subject=ADA, weight="2")
    for asked, files, found in [
        ([SOUL], 1, []),
        ([wrong, wrong, f"{NPCS}/{BRAM}/"], 2, [wrong]),
        ([world.root / wrong], 1, [wrong]),
        ([f"{NPCS}/{ADA}/../{BRAM}/memories"], 1, [wrong]),
        (["."], 5, [wrong]),
    ]:
        report = lorelint.check(world.root, asked)
        assert (report.files, paths_in(report)) == (files, found)


def test_a_path_does_not_take_in_a_longer_name(world):
    world.remember(f"{ADA}-junior", "0002-01-01", "frost")
    assert lorelint.check(world.root, [f"{NPCS}/{ADA}"]).findings == ()
    assert rules(lorelint.check(world.root, [f"{NPCS}/{ADA}-junior"]).findings) == ["missing-soul"]


def test_paths_start_where_the_user_stands_and_findings_at_the_root(world):
    world.write("lorelint.toml", "")
    world.edit(SOUL, "age: 41", "age: -1")
    done = world.run("-C", f"npcs/{ADA}", "check", "soul.md", "--format", "json", cwd="world/town", code=1)
    assert [finding["path"] for finding in json.loads(done.stdout)["findings"]] == [SOUL]


def test_a_file_that_is_not_lorelints_may_be_named(world):
    report = lorelint.check(world.root, [world.write("notes.txt", "Buy eggs.")])
    assert (report.files, report.findings) == (0, ())


def test_standard_input_stands_in_for_the_file_and_nothing_is_written(world):
    world.write(MEMORY, "Broken on disk.")
    before = world.files()
    world.run("check", "--strict", "--stdin-path", MEMORY, stdin="\ufeff" + memory().replace("\n", "\r\n"))
    done = world.run("check", "--stdin-path", UNSAVED, stdin=memory(subject="ada-red"), code=1)
    assert f"Did you mean `{ADA}`?" in done.stdout and MEMORY not in done.stdout
    assert world.files() == before


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (UNSAVED, "", ["broken-front-matter"]),
        (UNSAVED, b"\xff", ["unreadable-file"]),
        (UNSAVED, "\ud800", ["unreadable-file"]),
        (UNSAVED.replace(".md", ".txt"), memory(), ["misplaced-file"]),
        (f"{NPCS}/{ADA}/memories/0002-03-10_unsaved.md", memory(), ["duplicate-memory"]),
        ("g/memory/ledger/new_memory.jsonl", "?\n", ["invalid-json"]),
    ],
)
def test_unsaved_text_gets_the_verdict_it_would_get_on_disk(world, path, text, expected):
    findings = lorelint.check_text(world.root, path, text).findings
    assert rules(findings) == expected
    world.write(path, text if isinstance(text, bytes) else text.encode(errors="surrogatepass"))
    assert findings == world.check()


@pytest.mark.parametrize(("path", "words"), [("notes.md", "was not checked"), (NPCS, "is a folder")])
def test_unsaved_text_never_passes_unread(world, path, words):
    with pytest.raises(LoreError, match=words):
        lorelint.check_text(world.root, path, "Anything.")


def test_a_ledger_on_standard_input_is_read_to_its_end(world):
    entry = {"timestamp": "2026-01-01T00:00:00Z", "outcome": "success"}
    lines = "".join(json.dumps(entry | {"learning": letter * 600_000}) + "\n" for letter in "ab")
    path = "g/memory/ledger/a_memory.jsonl"
    done = world.run("check", "--format", "concise", "--stdin-path", path, stdin=lines + "?\n", code=1)
    assert [line.split()[0] for line in done.stdout.splitlines()] == [f"{path}:3:1:"]


def test_the_report_can_go_to_a_file(world):
    world.write(MEMORY, memory(subject="Åsa"))
    assert world.run("check", "--format", "json", "--output", "report.json", code=1).stdout == ""
    assert "Åsa" in json.loads(world.read("report.json"))["findings"][0]["message"]


def test_any_text_can_be_printed_in_any_locale(world):
    world.write(MEMORY, memory(subject="村長"))
    assert "村長" in world.run("check", code=1, env={"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}).stdout


@pytest.mark.parametrize(("weight", "code"), [("0.6", 0), ("2", 1)])
def test_a_closed_pipe_leaves_the_verdict(world, weight, code):
    world.write(MEMORY, memory(weight=weight))
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [sys.executable, "-m", "lorelint", "check"], cwd=world.root, stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (code, b"")


def test_git_ignores_only_what_it_does_not_track(world):
    tracked = world.remember(BRAM, "0002-01-01", "draft", weight="2")
    world.commit()
    world.remember(BRAM, "0002-01-02", "draft", weight="2")
    world.write(".gitignore", "*_draft.md\n")
    assert paths_in(lorelint.check(world.root)) == [tracked]


def test_a_check_needs_no_git(world):
    world.commit()
    world.write(MEMORY, memory(weight="2"))
    assert "invalid-field" in world.run("check", code=1, env={"PATH": str(world.root)}).stdout
