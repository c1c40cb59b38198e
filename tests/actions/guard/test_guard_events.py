"""`guard` reads each agent's events, works out what they write, and answers in that agent's form."""

import json
import re
import sys

import pytest

import lorelint
from lorelint.actions.guard.events import read_call
from lorelint.actions.guard.patches import Unpredictable
from lorelint.actions.guard.predicting import predict_writes
from lorelint.actions.guard.screening import possibly_guarded
from worlds import Scratch

SETTINGS = (
    '[[collections]]\nfiles = ["MEMORY.md", "topics/*.md"]\nfront_matter = "optional"\nmax_loss = 0.33\n'
)
NOTES = "- The mill opens on Monday at dawn\n- Ann owes us nine sacks of flour\n- Never cross the ford\n"
IMPORTS = """
import atexit, sys
atexit.register(lambda: print(*sys.modules))
from lorelint.__main__ import main
main()
"""


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes").mkdir()
    scratch = Scratch(tmp_path / "notes")
    scratch.write("lorelint.toml", SETTINGS)
    scratch.write("MEMORY.md", NOTES)
    scratch.write("topics/farm.md", "# Farm\n")
    scratch.commit()
    return scratch


def event(tool, name="PreToolUse", **arguments):
    return {"hook_event_name": name, "session_id": "s", "tool_name": tool, "tool_input": arguments}


def patch(*lines):
    return event("apply_patch", command="\n".join(["*** Begin Patch", *lines, "*** End Patch"]))


def update(*lines):
    return patch("*** Update File: a.md", *lines)


def edit(tool, old, new, **options):
    return event(tool, file_path="a.md", old_string=old, new_string=new, **options)


def predicted(folder, sent, before=b"one\ntwo\none\n"):
    (folder / "a.md").write_bytes(before)
    writes = predict_writes(read_call(sent), str(folder))
    return {path[len(str(folder.resolve())) + 1 :]: raw for path, raw in writes.items()}


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        (edit("Edit", "two", "2"), b"one\n2\none\n"),
        (edit("Edit", "one", "1", replace_all=True), b"1\ntwo\n1\n"),
        (edit("replace", "one", "1", allow_multiple=True), b"1\ntwo\n1\n"),
        (event("edit", path="a.md", old_str="two\n", new_str=""), b"one\none\n"),
        (event("str_replace_editor", command="create", path="a.md", file_text="new"), b"new"),
        (
            event("MultiEdit", file_path="a.md", edits=[{"old_string": "two", "new_string": ""}]),
            b"one\n\none\n",
        ),
        (event("Delete", path="a.md"), None),
        (update("@@", "-one", "+1"), b"1\ntwo\none\n"),
        (update("@@ two", "-one", "+1"), b"one\ntwo\n1\n"),
        (update("@@", "-one", "+1", "*** End of File"), b"one\ntwo\n1\n"),
        (update("@@", "+three"), b"one\ntwo\none\nthree\n"),
        (update("@@", "-one", "", "@@", "-one  ", "+last"), b"two\nlast\n"),
        (patch("*** Delete File: a.md", "*** Add File: a.md", "+new"), b"new\n"),
    ],
)
def test_the_new_text_is_worked_out(tmp_path, sent, expected):
    assert predicted(tmp_path, sent) == {"a.md": expected}


def test_a_patch_may_move_a_file(tmp_path):
    sent = update("*** Move to: b.md", "@@", "-two")
    assert predicted(tmp_path, sent) == {"a.md": None, "b.md": b"one\none\n"}


def test_an_edit_keeps_the_bom_and_the_line_ends(tmp_path):
    writes = predicted(tmp_path, edit("Edit", "a\nb", "a\nc"), b"\xef\xbb\xbfa\r\nb\r\n")
    assert writes == {"a.md": b"\xef\xbb\xbfa\r\nc\r\n"}


@pytest.mark.parametrize(
    "sent",
    [edit("replace", " two", ""), edit("Edit", "one", ""), update("@@", "-six"), event("Write", path="a.md")],
)
def test_a_result_in_doubt_is_not_guessed(tmp_path, sent):
    with pytest.raises(Unpredictable):
        predicted(tmp_path, sent)


def test_a_loose_edit_is_judged_after_it_is_made(notes):
    arguments = {"file_path": "MEMORY.md", "old_string": NOTES.replace(" ", "  "), "new_string": ""}
    assert lorelint.guard(notes.root, event("replace", "BeforeTool", **arguments)) == (None, None)
    notes.write("MEMORY.md", "")
    output = lorelint.guard(notes.root, event("replace", "AfterTool", **arguments)).reply[
        "hookSpecificOutput"
    ]
    assert output["hookEventName"] == "AfterTool"
    assert "lorelint restore" in output["additionalContext"]


def test_copilot_is_answered_in_its_own_form(notes):
    sent = {"toolName": "create", "toolArgs": json.dumps({"path": "MEMORY.md", "file_text": ""})}
    answer = lorelint.guard(notes.root, sent)
    assert answer.reply == {"permissionDecision": "deny", "permissionDecisionReason": answer.refusal}
    shell = {"toolName": "bash", "toolArgs": '{"command": "./tidy"}'}
    lorelint.guard(notes.root, shell)
    notes.write("MEMORY.md", "")
    assert list(lorelint.guard(notes.root, shell | {"toolResult": {}}).reply) == ["additionalContext"]


def test_cursor_is_answered_in_its_own_form(notes):
    sent = event("Write", "preToolUse", file_path="../MEMORY.md", content="")
    sent |= {"cursor_version": "2", "cwd": "", "workspace_roots": [str(notes.root / "topics")]}
    done = notes.run("guard", stdin="\ufeff" + json.dumps(sent), code=2)
    assert json.loads(done.stdout)["agent_message"] == done.stderr.strip()
    assert "MEMORY.md" in done.stderr


def test_another_project_is_not_judged(notes, tmp_path):
    (tmp_path / "other").mkdir()
    other = Scratch(tmp_path / "other")
    other.commit()
    sent = event("Write", file_path=str(notes.root / "MEMORY.md"), content="")
    assert lorelint.guard(other.root, sent) == (None, None)


@pytest.mark.parametrize("settings", ["", "[[collections", "collections = 3\nbranch = [4]"])
def test_the_quick_pass_heeds_the_committed_settings(notes, settings):
    notes.write("lorelint.toml", settings)
    guarded = ["MEMORY.md", "topics/new.md", "lorelint.toml", "lorelint-amendments.jsonl", "world/a/b.md"]
    assert possibly_guarded(str(notes.root), ["main.py", "topics/a/b.md", *guarded]) == guarded


@pytest.mark.slow
def test_a_file_that_is_not_guarded_loads_little(notes):
    sent = json.dumps(event("Write", file_path="main.py", content=""))
    loaded = notes.execute(sys.executable, "-c", IMPORTS, "guard", stdin=sent).stdout.split()
    assert "lorelint.agent_hook" in loaded
    assert {"click", "dataclasses", "lorelint.rules", "lorelint.settings"} & set(loaded) == set()


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        (["guard"], ""),
        (["guard"], "[]"),
        (["guard"], "{}"),
        (["guard", "--agent"], "{}"),
        (["--quiet", "guard"], "{}"),
        (["-C", "nowhere", "guard"], "{}"),
    ],
)
def test_no_failure_looks_like_a_refusal(tmp_path, arguments, stdin):
    done = Scratch(tmp_path).run(*arguments, stdin=stdin, code=1)
    assert done.stderr and "Traceback" not in done.stderr and not done.stdout


@pytest.mark.parametrize("sent", [event("Read", file_path="MEMORY.md"), {"hook_event_name": "Stop"}])
def test_what_changes_no_file_passes(tmp_path, sent):
    assert lorelint.guard(tmp_path, sent) == (None, None)


@pytest.mark.parametrize(
    ("agent", "path", "name"),
    [
        ("claude", ".claude/settings.json", "PreToolUse"),
        ("codex", ".codex/hooks.json", "PostToolUse"),
        ("gemini", ".gemini/settings.json", "AfterTool"),
    ],
)
def test_init_adds_the_hooks_once_and_keeps_the_rest(notes, agent, path, name):
    own = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./guard-secrets"}]}
    notes.write(path, json.dumps({"note": "é", "hooks": {name: [own]}}, indent=4))
    lorelint.init(notes.root, agent=agent)
    assert not lorelint.init(notes.root, agent=agent).paths
    first, second = json.loads(notes.read(path))["hooks"][name]
    assert first == own and second["hooks"] == [{"type": "command", "command": "lorelint guard"}]
    assert '\n    "note": "é"' in notes.read(path)


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"hooks": []}', '{"hooks": {"PreToolUse": {}}}', '{"a": 1, "a": 2}', "// Mine\n{}"]
)
def test_init_writes_nothing_over_settings_that_it_cannot_keep(notes, text):
    notes.write(".claude/settings.json", text)
    before = notes.files()
    with pytest.raises(lorelint.Refused, match=r"\.claude/settings\.json"):
        lorelint.init(notes.root, agent="claude")
    assert notes.files() == before


def test_init_names_the_guarded_files_that_git_ignores(notes):
    notes.write(".gitignore", "private.md\n*.log\n")
    notes.write("topics/private.md", "Mine\n")
    notes.write("run.log", "Started\n")
    said = "\n".join(lorelint.describe(lorelint.init(notes.root, agent="codex")))
    assert "not guarded: topics/private.md." in said


@pytest.mark.slow
@pytest.mark.parametrize("folder", [".", "agent"])
def test_a_command_is_watched_in_a_project_below_the_top(tmp_path, folder):
    scratch = Scratch(tmp_path)
    scratch.write("agent/lorelint.toml", SETTINGS)
    scratch.commit()
    scratch.write("agent/MEMORY.md", NOTES)
    lorelint.guard(tmp_path / folder, event("Bash", command="./tidy"))
    scratch.write("agent/MEMORY.md", "")
    reply = lorelint.guard(tmp_path / folder, event("Bash", "PostToolUseFailure", command="./tidy")).reply
    report = reply["hookSpecificOutput"]["additionalContext"]
    assert ("These paths are from" in report) == (folder == ".")
    scratch.run("restore", re.search(r"lorelint restore (\w+)", report)[1], cwd="agent")
    assert scratch.read("agent/MEMORY.md") == NOTES
