"""Fixes as code actions, through a real client."""

import pytest
from lsprotocol import types as lsp

from editors import Editor, at
from lorelint import fix
from worlds import ADA, BRAM, FLOOD, MEMORY, NPCS, SOUL, Scratch, memory, soul

ALL = "Make every safe fix within this file"
RUMOR = f"{NPCS}/{BRAM}/memories/0002-03-10_heard-player-fought-the-flood.md"
MISNAMED = f"{NPCS}/{ADA}/memories/0002-03-10_The Mill.md"
SECOND = memory("Then I slept. I woke at noon.")


@pytest.fixture
def editor(running, world):
    return running.switch_to(world.root)


def titles(actions):
    return [action.title for action in actions]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_fix_changes_the_unsaved_text_and_nothing_else(editor, world, end):
    before = world.files()
    text = memory(tags='["😀"]', type="Interaction # 😀", weight='"0.6"').replace("\n", end)
    one, everything = editor.actions(MEMORY, at(text, "type"))
    assert (one.title, one.is_preferred, everything.title) == ("Set `type` to `interaction`", True, ALL)
    assert editor.under(MEMORY, one.diagnostics[0].range) == "Interaction"
    editor.apply(one)
    assert editor.text(MEMORY) == text.replace("Interaction", "interaction")
    assert world.files() == before


def test_the_whole_file_takes_its_safe_fixes_and_stays_one_file(editor):
    text = memory(type="Interaction", weight='"0.6"', witnesses=f"[{BRAM}]", tgas="[a]")
    [action] = editor.actions(MEMORY, at(text, "sandbags"))
    editor.apply(action)
    assert editor.texts == {MEMORY: memory(witnesses=f"[{BRAM}]", tgas="[a]")}


def test_only_the_kinds_asked_for_are_offered(editor):
    text = at(memory(type="Interaction"), "type")
    assert titles(editor.actions(MEMORY, text, ["source.fixAll"])) == [ALL]
    assert titles(editor.actions(MEMORY, text, ["quickfix"])) == ["Set `type` to `interaction`"]
    assert editor.actions(MEMORY, text, ["refactor", "source.fix"]) == []
    assert editor.actions(MEMORY, at(memory(weight="7"), "weight")) == []


def test_an_unsafe_fix_says_so(editor):
    [action] = editor.actions(MEMORY, at(memory(tgas="[a]"), "tgas"))
    assert (action.title, action.is_preferred) == ("Rename `tgas` to `tags` (unsafe: read the result)", False)
    editor.apply(action)
    assert editor.text(MEMORY) == memory(tags="[a]")


@pytest.mark.parametrize(
    ("files", "path", "cursor"),
    [
        ({MEMORY: memory(witnesses=f"[{BRAM}]")}, MEMORY, "witnesses"),
        ({MEMORY: memory().replace("\n", "")}, MEMORY, "date"),
        ({MEMORY: memory() + "\n" + SECOND.replace("---", "--- ", 1)}, MEMORY, "--- "),
        ({SOUL: soul(ADA, growth=FLOOD.removesuffix(".md"))}, SOUL, "event_ref"),
        (
            {
                MISNAMED: SECOND,
                SOUL: "\ufeff" + soul(ADA, growth="0002-03-10_The Mill.md").replace("\n", "\r\n"),
                RUMOR: memory("I heard so. I wonder.", origin=f'"{ADA}/0002-03-10_The Mill.md"'),
            },
            MISNAMED,
            "---",
        ),
    ],
    ids=["rumor", "line breaks", "split", "event_ref", "rename"],
)
def test_an_action_does_what_the_fix_command_does(running, world, tmp_path, files, path, cursor):
    twin = Scratch(tmp_path / "twin").populate()
    for name, text in files.items():
        world.write(name, text)
        twin.write(name, text)
    assert fix(twin.root).outcome.paths
    editor = running.switch_to(world.root)
    editor.apply(editor.actions(path, at(files[path], cursor))[0])
    editor.save_all()
    # This editor, as some do, saves without a BOM.
    assert world.files() == {name: raw.removeprefix(b"\xef\xbb\xbf") for name, raw in twin.files().items()}


def test_a_file_that_git_ignores_is_never_overwritten(running, world):
    world.write(".gitignore", "*heard*flood.md\n")
    world.commit()
    world.write(RUMOR, "mine")
    editor = running.switch_to(world.root)
    editor.apply(editor.actions(MEMORY, at(memory(witnesses=f"[{BRAM}]"), "witnesses"))[0])
    assert set(editor.texts) == {MEMORY, RUMOR.replace(".md", "-2.md")}


def test_a_file_that_was_never_saved_is_not_renamed_and_a_ledger_is_never_edited(editor):
    assert editor.actions(MISNAMED, at(SECOND, "---")) == []
    line = '{"timestamp": "2026-01-01T00:00:00Z", "outcome": "Success", "learning": "Plan."}\n'
    assert editor.actions("g/memory/ledger/a_memory.jsonl", at(line, "Success")) == []


@pytest.mark.slow
def test_neovim_gets_the_fixes_that_make_files(world):
    with Editor(world.root, "neovim") as editor:
        editor.apply(editor.actions(MEMORY, at(memory(witnesses=f"[{BRAM}]"), "witnesses"))[0])
        assert "generated: true" in editor.text(RUMOR)


@pytest.mark.slow
def test_an_editor_that_cannot_make_files_gets_only_edits(world):
    with Editor(world.root, capabilities=lsp.ClientCapabilities()) as editor:
        assert editor.actions(MEMORY, at(memory(witnesses=f"[{BRAM}]"), "witnesses")) == []
        editor.apply(editor.actions(MEMORY, at(memory(type="Interaction"), "type"))[0])
        assert editor.text(MEMORY) == memory()
