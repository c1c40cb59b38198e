"""The language server's findings, through a real client."""

import json
import shutil
import signal
import subprocess
import sys

import pytest
from lsprotocol import types as lsp

from editors import Editor
from systems import symlink
from worlds import ADA, BRAM, FLOOD, MEMORY, NPCS, SOUL, Scratch, memory, soul

RUMOR = f"{NPCS}/{BRAM}/memories/0002-03-10_heard-it.md"
HEAVY = memory(weight="7")
SERVER = [sys.executable, "-m", "lorelint", "server"]


@pytest.fixture
def editor(running, world):
    return running.switch_to(world.root)


def rumor(origin=f"{ADA}/{FLOOD}"):
    return memory("I heard of it. Maybe it is so.", type="rumor", source="rumor", origin=f'"{origin}"')


def test_findings_follow_unsaved_text_and_nothing_is_written(editor, world):
    before = world.files()
    editor.type(MEMORY, memory(type="rumour"))
    [found] = editor.expect({MEMORY: ["invalid-field"]})[MEMORY]
    assert editor.under(MEMORY, found.range) == "rumour"
    assert "Did you mean `rumor`?" in found.message
    assert (found.severity, found.source) == (lsp.DiagnosticSeverity.Error, "lorelint")
    editor.type(MEMORY, memory("I was there."))
    assert editor.expect({MEMORY: ["body-length"]})[MEMORY][0].severity == lsp.DiagnosticSeverity.Warning
    editor.close(MEMORY)
    editor.expect({})
    assert world.files() == before
    assert not (world.root / ".lorelint").exists()


def test_a_new_memory_settles_the_soul_that_cites_it_before_it_is_saved(running, world):
    (world.root / MEMORY).unlink()
    editor = running.switch_to(world.root)
    [found] = editor.expect({SOUL: ["dangling-event-ref"]})[SOUL]
    assert editor.under(SOUL, found.range) == f'"{FLOOD}"'
    editor.type(MEMORY, memory())
    editor.expect({})
    editor.close(MEMORY)
    editor.expect({SOUL: ["dangling-event-ref"]})


def test_edits_in_a_witness_s_folder_reach_the_teller_s_closed_memory(running, world):
    world.write(MEMORY, memory(witnesses=f"[{BRAM}]"))
    editor = running.switch_to(world.root)
    editor.expect({MEMORY: ["missing-rumor"]})
    editor.type(RUMOR, rumor())
    editor.expect({})
    editor.type(RUMOR, memory())
    editor.expect({MEMORY: ["missing-rumor"]})
    editor.type(f"{NPCS}/{BRAM}/soul.md", soul(BRAM, alive="false"))
    editor.expect({})


AWKWARD = memory(tags='["é😀\u2028日本\u2029", 7]', body="I saw\x0cit. We\x85all did.").replace("\n", "\r\n")


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_positions_are_in_the_negotiated_units(world, encoding):
    world.write(MEMORY, "\ufeff" + AWKWARD)
    with Editor(world.root, "neovim", encoding) as editor:
        assert editor.offers.position_encoding == encoding
        [found] = editor.expect({MEMORY: ["invalid-field"]})[MEMORY]
        assert editor.under(MEMORY, found.range) == "7"
        text = "\ufeff" + AWKWARD.replace("7]", 'x]\r\nx-a: {"😀": 1}\r\nwitnesses: ["😀\u2028", ‸]')
        offers = editor.complete(MEMORY, text)
        assert editor.edited(MEMORY, offers[BRAM].text_edit) == text.replace("‸", BRAM)


@pytest.mark.slow
def test_a_broken_file_is_reported_and_spares_the_others(editor):
    editor.type(SOUL, soul(ADA, growth="0002-03-10_nothing.md"))
    for text, rule in [
        (memory(tags="[a, "), "invalid-yaml"),
        ("", "broken-front-matter"),
        (memory("I\0 was."), "unreadable-file"),
        (memory().replace("\n", ""), "broken-front-matter"),
        (memory("I \ud83d was."), "unreadable-file"),
        (memory(tags="[" * 5000), "invalid-yaml"),
        (memory("I was. " * 200_000), "unreadable-file"),
    ]:
        editor.type(MEMORY, text)
        editor.expect({SOUL: ["dangling-event-ref"], MEMORY: [rule]})
    assert not editor.client.messages


def test_a_file_in_another_encoding_stays_reported_while_it_is_open(running, world):
    world.write(MEMORY, memory("I saw the café. We all did.").encode("latin-1"))
    editor = running.switch_to(world.root)
    editor.type(MEMORY, memory("I saw the café."))
    editor.expect({MEMORY: ["unreadable-file"]})
    editor.save_all()
    editor.expect({MEMORY: ["body-length"]})


def test_a_ledger_with_very_many_faults_shows_the_first(editor):
    path = "g/memory/ledger/a_memory.jsonl"
    editor.type(path, "oops\n" * 600)
    found = editor.expect({path: ["invalid-json"] * 501})[path]
    assert "the 100 findings from here on" in found[-1].message


def test_changed_and_broken_settings(editor, world):
    editor.type(MEMORY, memory(subject='"dragon"'))
    editor.expect({MEMORY: ["unknown-npc"]})
    editor.report_change(world.write("lorelint.toml", 'subjects = ["dragon"]\n'))
    editor.expect({})
    editor.report_change(world.write("lorelint.toml", 'subjects = ["dragon"]\nworld = \n'))
    [found] = editor.expect({"lorelint.toml": [None]})["lorelint.toml"]
    assert found.range.start.line == 1
    assert "cannot be read as TOML" in editor.client.messages[0].message
    editor.type(MEMORY, memory(subject='"dragon"', weight="7"))
    editor.expect({"lorelint.toml": [None], MEMORY: ["invalid-field"]})
    editor.report_change(world.write("lorelint.toml", 'exclude = ["memories/"]\n'))
    editor.expect({})
    assert [said.type for said in editor.client.messages] == [lsp.MessageType.Error, lsp.MessageType.Info]


def test_an_invalid_setting_is_shown_on_its_line(editor, world):
    editor.report_change(world.write("lorelint.toml", '\n\ncalendar = "line 2"\n'))
    [found] = editor.expect({"lorelint.toml": [None]})["lorelint.toml"]
    assert found.range.start.line == 2


@pytest.mark.parametrize("file", ["lorelint.toml", "pyproject.toml"])
def test_settings_that_are_broken_from_the_start(running, world, file):
    world.write(file, "[tool.lorelint\n")
    editor = running.switch_to(world.root)
    editor.type(MEMORY, HEAVY)
    editor.expect({file: [None]})
    # The server is shared, so its last word on the previous project may come first.
    assert any("nothing is checked" in shown.message for shown in editor.client.messages)
    assert editor.complete(MEMORY, memory(type="‸")) is None
    editor.type(MEMORY, HEAVY)
    editor.report_change(world.write(file, ""))
    editor.expect({MEMORY: ["invalid-field"]})


def test_changed_and_broken_schemas(running, world):
    world.write("lorelint.toml", '[[collections]]\nfiles = "quests/*.yaml"\nschema = "quest.json"\n')
    world.write("quest.json", json.dumps({"required": ["title"]}))
    world.write("quests/a.yaml", "name: A\n")
    editor = running.switch_to(world.root)
    editor.expect({"quests/a.yaml": ["missing-field"]})
    editor.report_change(world.write("quest.json", '{"required": '))
    editor.expect({"quests/a.yaml": ["missing-field"], "quest.json": [None]})
    editor.report_change(world.write("quest.json", json.dumps({"required": ["name"]})))
    editor.expect({})


def test_files_changed_on_disk_with_a_client_that_watches(editor, world):
    editor.report_change(world.write(MEMORY, HEAVY))
    editor.expect({MEMORY: ["invalid-field"]})
    assert [entry.method for entry in editor.registered] == [lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES]
    (world.root / MEMORY).unlink()
    editor.report_change(MEMORY)
    editor.expect({SOUL: ["dangling-event-ref"]})


@pytest.mark.slow
def test_files_changed_on_disk_with_a_client_that_can_do_nothing(world):
    world.write(MEMORY, HEAVY)
    with Editor(world.root, capabilities=lsp.ClientCapabilities()) as editor:
        editor.expect({MEMORY: ["invalid-field"]})
        world.write(MEMORY, memory(subject=f'"{BRAM}"'))
        editor.expect({})
        shutil.rmtree(world.root / NPCS / BRAM)
        editor.expect({MEMORY: ["unknown-npc"]})
        assert not editor.registered


def test_files_that_lorelint_does_not_read(running, world):
    world.write(".gitignore", "*draft*\n")
    world.commit()
    draft = world.write(f"{NPCS}/{ADA}/memories/draft.md", "broken")
    editor = running.switch_to(world.root)
    for path in ("README.md", f"{NPCS}/{ADA}/notes.md", draft):
        assert editor.complete(path, "---\n‸\n---\n") is None
        assert editor.hover(path, "---\nda‸te: 1\n---\n") is None
        assert editor.definition(path, "‸") == editor.references(path, "‸") == editor.actions(path, "‸") == []
    for uri in ("untitled:Untitled-1", "file:///a%00b.md", "file:///", "git:/a.md?{}"):
        item = lsp.TextDocumentItem(uri, "markdown", 1, "broken")
        editor.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
    editor.type(MEMORY, HEAVY)
    editor.expect({MEMORY: ["invalid-field"]})
    assert not editor.client.messages
    editor.report_change(world.write(".gitignore", ""))
    editor.until(lambda: draft in editor.shown())


def test_awkward_names_and_a_root_behind_a_link(running, tmp_path):
    world = Scratch(tmp_path / "real").populate()
    world.write("lorelint.toml", "")
    badly_named = world.write(f"{NPCS}/{ADA}/memories/café #1; 100%25?.md", memory("I ate. I left."))
    symlink(link := tmp_path / "мой мир 😀", world.root)
    editor = running.switch_to(link)
    editor.type(MEMORY, HEAVY)
    editor.expect({badly_named: ["bad-file-name"], MEMORY: ["invalid-field"]})


def test_an_open_file_keeps_the_client_s_spelling_of_its_address(running, world):
    world.write(MEMORY, HEAVY)
    editor = running.switch_to(world.root)
    editor.expect({MEMORY: ["invalid-field"]})
    uri = editor.uri(MEMORY).replace("_player", "%5fplayer")
    editor.client.text_document_did_open(
        lsp.DidOpenTextDocumentParams(lsp.TextDocumentItem(uri, "md", 1, HEAVY))
    )
    editor.until(lambda: len(editor.client.diagnostics.get(uri, ())), 1)
    assert not editor.client.diagnostics[editor.uri(MEMORY)]
    editor.client.text_document_did_close(lsp.DidCloseTextDocumentParams(lsp.TextDocumentIdentifier(uri)))


def test_a_root_above_the_workspace_folder(running, world):
    world.write("lorelint.toml", "")
    world.write(MEMORY, HEAVY)
    running.switch_to(world.root, world.root / NPCS / BRAM).expect({MEMORY: ["invalid-field"]})


@pytest.mark.parametrize("marked", [True, False])
def test_a_root_below_the_workspace_folder(running, world, marked):
    if marked:
        world.write("lorelint.toml", "")
    world.write(MEMORY, HEAVY)
    editor = running.switch_to(world.root, world.root.parent)
    editor.type(SOUL)
    editor.expect({MEMORY: ["invalid-field"]})


def test_several_workspace_folders_each_with_its_own_settings(running, tmp_path):
    for name in ("a", "b"):
        world = Scratch(tmp_path / name).populate()
        world.write(MEMORY, memory(subject='"dragon"', body="I was." if name == "b" else "I was. I am."))
    world.write("lorelint.toml", 'subjects = ["dragon"]\n')
    editor = running.switch_to(tmp_path, tmp_path / "a", tmp_path / "b")
    editor.expect({f"a/{MEMORY}": ["unknown-npc"], f"b/{MEMORY}": ["body-length"]})
    editor.switch_to(tmp_path, tmp_path / "b").expect({f"b/{MEMORY}": ["body-length"]})


def framed(*texts):
    return "".join(f"Content-Length: {len(text)}\r\n\r\n{text}" for text in texts).encode()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
@pytest.mark.parametrize(("how", "code"), [("exit", 0), ("Ctrl-C", -signal.SIGINT)])
def test_it_ends_quietly_while_its_input_is_open(how, code):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(SERVER, bufsize=0, **pipes) as server:

        def send(**body):
            server.stdin.write(framed(json.dumps({"jsonrpc": "2.0"} | body)))

        send(id=1, method="initialize", params={"capabilities": {}})
        assert server.stdout.readline().startswith(b"Content-Length")
        if how == "exit":
            send(id=2, method="shutdown")
            send(method="exit")
        else:
            server.send_signal(signal.SIGINT)
        assert (server.wait(30), server.stderr.read()) == (code, b"")


@pytest.mark.slow
def test_it_ends_when_the_editor_s_process_does():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], **pipes) as editor:
        command = [*SERVER, "--stdio", f"--clientProcessId={editor.pid}"]
        with subprocess.Popen(command, bufsize=0, **pipes) as server:
            hello = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}
            server.stdin.write(framed(json.dumps(hello)))
            assert server.stdout.readline().startswith(b"Content-Length")
            editor.communicate()
            assert (server.wait(30), server.stderr.read()) == (1, b"")


@pytest.mark.slow
def test_it_outlives_messages_that_make_no_sense_and_ends_with_its_input(world):
    hover = {
        "textDocument": {"uri": (world.root / MEMORY).as_uri()},
        "position": {"line": 2, "character": 999},
    }
    bodies = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}, "rootUri": world.root.as_uri()}},
        {"method": "initialized", "params": {}},
        {"method": "textDocument/didOpen", "params": {"textDocument": 7}},
        {"id": 2, "method": "no/such"},
        {"id": 3, "method": "textDocument/hover", "params": hover},
    ]
    texts = [json.dumps({"jsonrpc": "2.0"} | body) for body in bodies]
    texts.insert(2, "{not json")
    done = subprocess.run(SERVER, input=framed(*texts), capture_output=True, timeout=60)
    assert done.returncode == 0
    assert b"How close the NPC was" in done.stdout
