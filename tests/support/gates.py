"""What the tests of the history gate share."""

import json
import re
import shutil

from pathspec import GitIgnoreSpec

from lorelint.changes.change import Change, History
from lorelint.packs import load_all
from lorelint.packs.agents.ledger.entries import content_hash
from lorelint.records.config import Config
from lorelint.records.state import State
from lorelint.rules.registry import RULES, history_rules
from lorelint.sources.overlay import Overlay
from worlds import CHECKOUT, Scratch

HISTORY = {rule.name for rule in history_rules(load_all())}
LEDGER = "world/memory/ledger/scribe_memory.jsonl"
AMENDMENTS = "world/amendments.jsonl"
SETTINGS = "lorelint.toml"


def line(**entry):
    return json.dumps(entry, ensure_ascii=False) + "\n"


def lesson(number, **fields):
    """A short ledger entry, on a day of its own."""
    usual = {"timestamp": f"{2000 + number}-01-01T00:00:00Z", "outcome": "success"}
    return line(**usual | {"learning": f"Lesson {number}."} | fields)


def session(number, rule="Plan first", **fields):
    """A full ledger entry. Those with the same rule have the same outcome and learnings."""
    content = {"outcome": {"result": "success", "confidence": 0.9}, "learnings": {"MUST_DO": [rule]}}
    digest = content_hash(**content)
    usual = {"session_id": f"20250101_0000{number:02}_{digest[:8]}", "content_hash": digest}
    return line(**usual | {"timestamp": f"2025-01-01T00:00:{number:02}Z"} | content | fields)


def amendment(path, **fields):
    return line(
        **{"path": path, "reason": "A real name slipped in", "timestamp": "2026-03-01T09:00:00Z"} | fields
    )


def apply(scratch, files):
    """Writes files, and removes those whose text is None."""
    for path, text in files.items():
        if text is None:
            (scratch.root / path).unlink()
        else:
            scratch.write(path, text)


def change(scratch, before, after, **options):
    """The findings in committing `after` once `before` is published."""
    apply(scratch, before)
    scratch.commit()
    apply(scratch, after)
    return scratch.staged(**options)


def diverged(world, on_main, on_topic):
    """Leaves `topic` checked out, with a commit on each side."""
    world.commit()
    world.git("branch", "topic")
    for branch, files in (("main", on_main), ("topic", on_topic)):
        world.git("switch", "-q", branch)
        apply(world, files)
        world.commit()


_configs = {}


class _Nothing:
    def list(self, folder):
        return {}

    def identity(self, path):
        return None


class _Searchable(History):
    def __init__(self, files):
        self._files = files

    def search(self, pattern, tops):
        found = re.compile(pattern.replace("[[:space:]]", r"\s").encode(), re.IGNORECASE | re.MULTILINE)
        files = self._files
        return {path for path in files if tops & {"", path.partition("/")[0]} and found.search(files[path])}


def in_memory(before, after, touched=None):
    """The change between two mappings from path to content, with no disk and no git."""

    def state(files):
        snapshot = Overlay(_Nothing())
        for path, content in files.items():
            snapshot.write(path, content if isinstance(content, bytes) else content.encode())
        key = tuple(
            (path, content) for path, content in snapshot.written.items() if path.endswith((".toml", ".json"))
        )
        if key not in _configs:
            _configs[key] = Config.of(snapshot, RULES)
        return State(snapshot, _configs[key])

    base = state(before)
    head = state(after)
    head.base = base
    history = _Searchable(base.snapshot.written)
    return Change(base, head, touched, lambda verb, path: f"git {verb} {path}", history=history)


def objections(findings):
    """The history rules that object, each once. An amended finding is no objection."""
    return sorted({found.rule for found in findings if found.rule in HISTORY and found.severity != "note"})


def errors(findings):
    return [f"{found.rule} {found.path}: {found.message}" for found in findings if found.severity == "error"]


def copy_of_checkout(folder):
    """This project as it stands, uncommitted work included, in a repository of its own."""
    ignored = GitIgnoreSpec.from_lines([".git", *(CHECKOUT / ".gitignore").read_text("utf-8").splitlines()])

    def leave_out(parent, names):
        paths = {name: CHECKOUT.joinpath(parent, name) for name in names}
        return [
            name
            for name, path in paths.items()
            if ignored.match_file(path.relative_to(CHECKOUT).as_posix() + "/" * path.is_dir())
        ]

    shutil.copytree(CHECKOUT.absolute(), folder, ignore=leave_out)
    copy = Scratch(folder)
    copy.commit()
    return copy
