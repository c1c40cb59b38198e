"""Which packs a project uses, and where it keeps its amendments."""

import os
import subprocess
import sys

import pytest

from lorelint import check_change, packs
from lorelint.engine.project import Project
from lorelint.model import LoreError
from worlds import MEMORY, Scratch, rules

NOTES = '[[collections]]\nfiles = "notes/*.md"\nfront_matter = "optional"\nappend_only = true\n'
ROOT_LOG = "lorelint-amendments.jsonl"
WORLD_LOG = "world/amendments.jsonl"
OLD_LINE = '{"path": "notes/old.md", "reason": "A slip.", "timestamp": "2026-01-01T00:00:00Z"}\n'


def notes(folder, files=None, above="", below=""):
    project = Scratch(folder)
    project.write("lorelint.toml", above + NOTES + below)
    project.write("notes/a.md", "A.\n")
    for path, text in (files or {}).items():
        project.write(path, text)
    return project


def errors(findings):
    return [(finding.rule, finding.path) for finding in findings if finding.severity == "error"]


@pytest.mark.parametrize(
    ("path", "above", "below", "used", "log"),
    [
        ("README.md", "", "", [], ROOT_LOG),
        ("world/europe/news.md", "", "", [], ROOT_LOG),
        ("world/town/npcs/ada/soul.md", "", "", ["world"], WORLD_LOG),
        ("world/town/environment/town.md", "", "", ["world"], WORLD_LOG),
        ("world/anchors/a.md", "", "", ["agents"], WORLD_LOG),
        ("world/memory/ledger/a_memory.jsonl", "", "", ["agents"], WORLD_LOG),
        ("bot/memory/ledger/a_memory.jsonl", "", "", ["agents"], ROOT_LOG),
        ("logs/a.jsonl", 'ledgers = ["logs/*.jsonl"]\n', "", ["agents"], ROOT_LOG),
        ("README.md", "", 'references = { by = "npc" }\n', ["world"], ROOT_LOG),
        ("README.md", "", "[fade]\nsteps = 2\n", ["world"], ROOT_LOG),
        ("README.md", 'world = "game"\n', "", ["world", "agents"], "game/amendments.jsonl"),
        ("world/town/npcs/ada/soul.md", "world = false\n", "", [], ROOT_LOG),
        ("world/anchors/a.md", "world = false\n", "", [], ROOT_LOG),
        (WORLD_LOG, "", "", [], WORLD_LOG),
        (WORLD_LOG, "world = false\n", "", [], WORLD_LOG),
    ],
)
def test_files_and_settings_decide_the_packs_and_the_log(tmp_path, path, above, below, used, log):
    notes(tmp_path, {path: ""}, above, below)
    state = Project(tmp_path, sees_ignored=True).state()
    assert state.packs == tuple(map(packs.load, used))
    assert state.amendments_path == log


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
@pytest.mark.parametrize(("above", "found"), [("", ["unreadable-file"]), ("world = false\n", [])])
def test_a_linked_world_is_reported_unless_it_is_ordinary(tmp_path, above, found):
    project = notes(tmp_path, above=above)
    (tmp_path / "world").symlink_to("notes")
    assert rules(project.check()) == found


def test_a_project_that_gains_a_world_keeps_its_log(tmp_path):
    project = notes(tmp_path, {ROOT_LOG: OLD_LINE})
    project.commit()
    project.populate()
    project.write("notes/a.md", "B.\n")
    project.run("amend", "notes/a.md", "--reason", "A slip.")
    assert len(project.read(ROOT_LOG).splitlines()) == 2
    assert not (tmp_path / WORLD_LOG).exists()
    assert errors(project.staged()) == []


@pytest.mark.parametrize("log", [ROOT_LOG, WORLD_LOG])
def test_each_of_two_logs_is_guarded_and_read(tmp_path, log):
    project = notes(tmp_path, {ROOT_LOG: OLD_LINE, WORLD_LOG: OLD_LINE})
    project.commit()
    project.write("notes/a.md", "B.\n")
    project.write(log, OLD_LINE + OLD_LINE.replace("old.md", "a.md"))
    assert errors(project.staged()) == []
    project.write("notes/a.md", "A.\n")
    (tmp_path / log).unlink()
    assert [path for _, path in errors(project.staged())] == [log]


def test_a_first_amendment_that_is_not_staged_is_named(tmp_path):
    project = notes(tmp_path)
    project.commit()
    project.write("notes/a.md", "B.\n")
    project.run("amend", "notes/a.md", "--reason", "A slip.")
    project.git("add", "notes")
    [finding] = check_change(tmp_path, staged=True).findings
    assert f"git add {ROOT_LOG}" in finding.hint


def test_a_published_world_cannot_be_switched_off_or_deleted(tmp_path):
    project = notes(tmp_path).populate()
    project.commit()
    project.write("lorelint.toml", "world = false\n" + NOTES)
    assert errors(project.staged()) == [("gate-loosened", "lorelint.toml")]
    project.write("lorelint.toml", NOTES)
    project.git("rm", "-rq", "world")
    assert any(MEMORY.startswith(path) for _, path in errors(project.staged()))


@pytest.mark.parametrize("command", [("new", "npc", "ada"), ("recall", "ada"), ("fade",)])
def test_a_command_of_the_world_says_that_there_is_none(tmp_path, command):
    project = notes(tmp_path, above="world = false\n")
    assert "`world = false`" in project.run(*command, code=2).stderr
    assert not (tmp_path / "world").exists()


@pytest.mark.parametrize("settings", ["", NOTES, NOTES + '[defaults]\nstatus = "draft"\n'])
def test_a_project_without_a_world_hears_of_no_npc_or_memory(tmp_path, settings):
    project = Scratch(tmp_path)
    project.write("lorelint.toml", settings)
    with pytest.raises(LoreError) as refusal:
        project.check()
    assert "NPC" not in str(refusal.value)
    assert "memory" not in str(refusal.value).replace(str(tmp_path), "")


@pytest.mark.parametrize(("files", "log"), [({}, ROOT_LOG), ({WORLD_LOG: OLD_LINE}, WORLD_LOG)])
def test_a_log_is_in_no_collection_whose_pattern_matches_it(tmp_path, files, log):
    data = '[[collections]]\nfiles = "**/*.jsonl"\nid = "id"\nappend_only = true\n'
    project = notes(tmp_path, {"data.jsonl": '{"id": "a"}\n{"id": "b"}\n', **files}, below=data)
    project.commit()
    project.write("data.jsonl", '{"id": "b"}\n')
    project.run("amend", "data.jsonl", "--reason", "A slip.")
    assert '"data.jsonl"' in project.read(log)
    assert errors(project.staged()) == []
    assert rules(project.check()) == []


def test_a_history_rule_of_a_pack_that_is_not_in_use_cannot_be_lowered(tmp_path):
    project = notes(tmp_path)
    project.commit()
    project.write("lorelint.toml", NOTES + '[rules]\nmemory-deleted = "off"\n')
    assert errors(project.staged()) == [("gate-loosened", "lorelint.toml")]


def imported_packs(folder, statement):
    code = f"import lorelint, sys; {statement}; print(*sys.modules)"
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, capture_output=True, text=True, check=True
    )
    modules = result.stdout.split()
    assert "lorelint.packs" in modules
    return [name for name in modules if name.startswith("lorelint.packs.")]


def test_a_check_imports_no_pack_that_the_project_does_not_use(tmp_path):
    notes(tmp_path, below='[rules]\nbroken-link = "off"\nfade-due = "off"\n')
    assert imported_packs(tmp_path, "lorelint.check('.')") == []


def test_a_change_to_a_general_rule_imports_no_pack(tmp_path):
    project = notes(tmp_path)
    project.commit()
    project.write("lorelint.toml", NOTES + '[rules]\nbroken-link = "off"\n')
    project.git("add", "-A")
    assert imported_packs(tmp_path, "lorelint.check_change('.', staged=True)") == []


def test_the_reference_pages_of_an_atlas_import_no_pack(tmp_path):
    notes(tmp_path)
    statement = (
        "from pathlib import Path; from lorelint.engine.project import Project; "
        "from lorelint.site import reference; state = Project(Path.cwd(), sees_ignored=True).state(); "
        "reference.rule_files(state); reference.shipped_pages(state)"
    )
    assert imported_packs(tmp_path, statement) == []
