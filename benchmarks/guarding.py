"""`guard` on an agent's events among 10,000 notes, against starting Python."""

import json
from collections.abc import Iterator
from pathlib import Path

from bench import Bench, git
from measure import Job, Row
from notes import SETTINGS, make_notes

NOTE = "notes/50/note-5000.md"


def commit_notes(root: Path) -> None:
    make_notes(root, 10_000)
    (root / "lorelint.toml").write_text(SETTINGS + "max_loss = 0.33\n")
    for step in (("init", "-qb", "main"), ("add", "-A"), ("commit", "-qm", "Notes"), ("gc", "-q")):
        git(root, *step)


def rows(bench: Bench) -> Iterator[Row]:
    root = bench.made("guarded-notes", commit_notes)
    git(root, "reset", "-q", "--hard")
    text = (root / NOTE).read_text()
    longer = text + "\nIt hailed.\n"
    python = Job(root, [bench.rivals.bin / "python", "-c", "pass"])

    def job(name: str, tool: str, code: int = 0, **arguments: str) -> Job:
        event = {"hook_event_name": name, "session_id": "s", "tool_name": tool, "tool_input": arguments}
        return bench.ours(root, "guard", code=code, stdin=json.dumps(event).encode())

    def row(work: str, ours: Job, at_most: int = 12) -> Row:
        race = bench.race(ours, python)
        return race.row(f"`guard` {work}, against starting Python", at_most=at_most, cost="cpu")

    unguarded = job("PreToolUse", "Write", file_path="main.py", content="")
    yield row("on a file that is not guarded", unguarded, at_most=5)
    yield row(
        "passing a write, among 10,000 notes", job("PreToolUse", "Write", file_path=NOTE, content=longer)
    )
    yield row("refusing a write", job("PreToolUse", "Write", code=2, file_path=NOTE, content=""))
    (root / NOTE).write_text(longer)
    yield row("after a write", job("PostToolUse", "Write", file_path=NOTE, content=longer))
    before_command = job("PreToolUse", "Bash", command="ls")
    yield row("before a shell command", before_command)
    yield row(
        "after a shell command", job("PostToolUse", "Bash", command="ls")._replace(before=before_command)
    )
