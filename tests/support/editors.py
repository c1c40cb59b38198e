"""An editor for tests: pytest-lsp's client, talking to a real `lorelint server`."""

import asyncio
import re
import sys
import time
from pathlib import Path

import pytest_lsp
from lsprotocol import types as lsp
from pygls.uris import to_fs_path

CURSOR = "‸"
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_LINE_END = re.compile(r"\r\n|\r|\n")


class Editor:
    """Paths are from `root`. Texts are held as a real editor holds them, and edits are applied to them."""

    def __init__(self, root, like="visual-studio-code", encoding=None, capabilities=None, folders=None):
        self.root, self.texts, self.versions, self.registered = Path(root), {}, {}, []
        self._loop = asyncio.new_event_loop()
        self._wait = self._loop.run_until_complete
        command = [sys.executable, "-m", "lorelint", "server", "--stdio"]
        self.client = self._wait(pytest_lsp.ClientServerConfig(command).start())
        self.client.feature(lsp.CLIENT_REGISTER_CAPABILITY)(
            lambda params: self.registered.extend(params.registrations)
        )
        capabilities = capabilities or pytest_lsp.client_capabilities(like)
        if encoding:
            capabilities.general = lsp.GeneralClientCapabilities(position_encodings=[encoding])
        self.folders = [_folder(path) for path in ([root] if folders is None else folders)]
        params = lsp.InitializeParams(capabilities, workspace_folders=self.folders)
        self.offers = self._wait(self.client.initialize_session(params)).capabilities
        self._codec, self._unit = _CODECS[self.offers.position_encoding]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._wait(asyncio.wait_for(self.client.shutdown_session(), 30))
        self._wait(self.client.stop())
        self._loop.close()

    def switch_to(self, root, *folders):
        """Closes everything and opens other folders, which is quicker than another server."""
        for path in list(self.texts):
            self.close(path)
        old, self.folders, self.root = self.folders, [_folder(path) for path in folders or [root]], Path(root)
        event = lsp.WorkspaceFoldersChangeEvent(added=self.folders, removed=old)
        self.client.workspace_did_change_workspace_folders(lsp.DidChangeWorkspaceFoldersParams(event))
        self.client.messages.clear()
        return self

    def uri(self, path):
        return (self.root / path).as_uri()

    def path(self, uri):
        return Path(to_fs_path(uri)).relative_to(self.root).as_posix()

    def text(self, path):
        return self.texts[path] if path in self.texts else (self.root / path).read_bytes().decode("utf-8-sig")

    def type(self, path, text=None):
        """Opens a file or changes its text, unsaved. Gives the place of the cursor mark, if there is one."""
        text = self.text(path) if text is None else text
        is_open, clean = path in self.texts, text.replace(CURSOR, "")
        self.texts[path], self.versions[path] = clean, self.versions.get(path, 0) + 1
        if is_open:
            document = lsp.VersionedTextDocumentIdentifier(self.versions[path], self.uri(path))
            change = lsp.TextDocumentContentChangeWholeDocument(clean)
            self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))
        else:
            item = lsp.TextDocumentItem(self.uri(path), "markdown", self.versions[path], clean)
            self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        *above, line = _LINE_END.split(text.partition(CURSOR)[0])
        return lsp.Position(len(above), len(line.encode(self._codec, "surrogatepass")) // self._unit)

    def close(self, path):
        del self.texts[path]
        self.client.text_document_did_close(lsp.DidCloseTextDocumentParams(self._named(path)))

    def _named(self, path):
        return lsp.TextDocumentIdentifier(self.uri(path))

    def _offset(self, text, position):
        start = [0, *(end.end() for end in _LINE_END.finditer(text))][position.line]
        before = text[start:].encode(self._codec)[: position.character * self._unit].decode(self._codec)
        assert not _LINE_END.search(before)
        return start + len(before)

    def under(self, path, span):
        """The text in a range."""
        text = self.text(path)
        return text[self._offset(text, span.start) : self._offset(text, span.end)]

    def edited(self, path, edit):
        text = self.text(path)
        return (
            text[: self._offset(text, edit.range.start)]
            + edit.new_text
            + text[self._offset(text, edit.range.end) :]
        )

    def shown(self):
        """The diagnostics under the root, by path."""
        return {
            self.path(uri): found
            for uri, found in self.client.diagnostics.items()
            if found and Path(to_fs_path(uri)).is_relative_to(self.root)
        }

    def until(self, look, wanted=True):
        deadline = time.monotonic() + 30
        while look() != wanted and time.monotonic() < deadline:
            self._wait(asyncio.sleep(0.005))
        assert look() == wanted, (look(), wanted, self.client.messages)

    def expect(self, wanted):
        """Waits until exactly these rules are shown, by path."""
        self.until(
            lambda: {path: [one.code for one in found] for path, found in self.shown().items()}, wanted
        )
        return self.shown()

    def complete(self, path, text):
        params = lsp.CompletionParams(self._named(path), self.type(path, text))
        answer = self._wait(self.client.text_document_completion_async(params))
        return answer and {item.label: item for item in answer.items}

    def hover(self, path, text):
        answer = self._wait(
            self.client.text_document_hover_async(lsp.HoverParams(self._named(path), self.type(path, text)))
        )
        return answer and answer.contents

    def _places(self, locations):
        return [(self.path(at.uri), self.under(self.path(at.uri), at.range)) for at in locations or ()]

    def definition(self, path, text):
        params = lsp.DefinitionParams(self._named(path), self.type(path, text))
        return self._places(self._wait(self.client.text_document_definition_async(params)))

    def references(self, path, text, declaration=False):
        params = lsp.ReferenceParams(
            lsp.ReferenceContext(declaration), self._named(path), self.type(path, text)
        )
        return self._places(self._wait(self.client.text_document_references_async(params)))

    def actions(self, path, text, only=None):
        at = self.type(path, text)
        params = lsp.CodeActionParams(self._named(path), lsp.Range(at, at), lsp.CodeActionContext([], only))
        return list(self._wait(self.client.text_document_code_action_async(params)) or ())

    def apply(self, action):
        """Carries out an action: on disk for files made or renamed, and unsaved for all text."""
        for uri, edits in (action.edit.changes or {}).items():
            self._change(self.path(uri), edits)
        for change in action.edit.document_changes or ():
            if isinstance(change, lsp.CreateFile):
                file = self.root / self.path(change.uri)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch(exist_ok=False)
            elif isinstance(change, lsp.RenameFile):
                old, new = self.path(change.old_uri), self.path(change.new_uri)
                text = self.text(old)
                assert not (self.root / new).exists()
                (self.root / old).rename(self.root / new)
                if old in self.texts:
                    self.close(old)
                self.type(new, text)
            else:
                path = self.path(change.text_document.uri)
                assert change.text_document.version in (None, self.versions.get(path))
                self._change(path, change.edits)

    def _change(self, path, edits):
        for edit in reversed(edits):
            self.type(path, self.edited(path, edit))

    def save_all(self):
        for path, text in self.texts.items():
            (self.root / path).write_bytes(text.encode())
            self.client.text_document_did_save(lsp.DidSaveTextDocumentParams(self._named(path)))

    def report_change(self, path):
        event = lsp.FileEvent(self.uri(path), lsp.FileChangeType.Changed)
        self.client.workspace_did_change_watched_files(lsp.DidChangeWatchedFilesParams([event]))


def _folder(path):
    return lsp.WorkspaceFolder(Path(path).as_uri(), Path(path).name)


def at(text, before):
    """A text with the cursor just inside the first `before`."""
    assert before in text
    return text.replace(before, before[0] + CURSOR + before[1:], 1)
