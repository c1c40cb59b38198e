"""Talks to the editor. All work is on one thread, in pieces short enough to let a keystroke in between."""

import asyncio
import gc
import logging
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from operator import attrgetter
from typing import Any

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from lorelint.documents.formats import BY_ENDING
from lorelint.model import VERSION
from lorelint.server import links
from lorelint.server.completion import complete
from lorelint.server.diagnostics import Board
from lorelint.server.fixes import KINDS, Abilities, code_actions
from lorelint.server.hover import hover
from lorelint.server.session import Buffer, Page, Session

_PIECE, _PAUSE, _LONG_CHECK = 0.01, 0.001, 0.5
_LOOK_EVERY, _REST_FOR_EACH_SECOND = 1.0, 30
_WATCHED = "**/*.{" + ",".join(BY_ENDING) + "}"


def _settle() -> None:
    """Keeps what is loaded out of later collections, which would walk all of it in mid-keystroke."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("lorelint", VERSION, text_document_sync_kind=lsp.TextDocumentSyncKind.Full)
        self.session, self._board = Session(), Board()
        self.edited, self.saved = asyncio.Event(), asyncio.Event()
        self._failures: set[str] = set()
        self.tasks: list[asyncio.Task[None]] = []

    def can(self, capability: str) -> Any:
        try:
            return attrgetter(capability)(self.client_capabilities)
        except AttributeError:
            return None

    def _checking(self) -> Iterator[None]:
        busy = True
        while busy:
            steps = [view.step() for view in self.session.views.values()]
            busy = any(steps)
            for news in self._board.news(self.session):
                if isinstance(news, lsp.ShowMessageParams):
                    self.window_show_message(news)
                else:
                    self.text_document_publish_diagnostics(news)
            yield

    def _looking(self) -> Iterator[None]:
        self.session.arrange()
        for view in tuple(self.session.views.values()):
            changed: set[str] = set()
            for paths in view.disk.changes():
                changed |= paths
                yield
            view.changed_on_disk(changed)
        self.edited.set()

    async def _in_pieces(self, work: Iterator[None]) -> float:
        """Does some work, with pauses for the editor's messages. Gives the processor time that it took."""
        began, piece = time.process_time(), time.monotonic()
        try:
            for _ in work:
                if time.monotonic() - piece > _PIECE:
                    await asyncio.sleep(_PAUSE)
                    piece = time.monotonic()
        except Exception as error:
            message = f"lorelint could not check everything ({error!r}). `lorelint check` may say more."
            if message not in self._failures:
                self._failures.add(message)
                logging.getLogger(__name__).exception(message)
                self.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Error, message))
        return time.process_time() - began

    async def keep_checking(self) -> None:
        while await self.edited.wait():
            # Keystrokes that have piled up are read first, so that only the last text is checked.
            while self.edited.is_set():
                self.edited.clear()
                await asyncio.sleep(2 * _PAUSE)
            if await self._in_pieces(self._checking()) > _LONG_CHECK:
                _settle()

    async def keep_looking(self) -> None:
        """Looks for changes on disk, even if the editor watches files: some report only their own."""
        while True:
            self.saved.clear()
            took = await self._in_pieces(self._looking())
            with suppress(TimeoutError):
                await asyncio.wait_for(
                    self.saved.wait(), max(_LOOK_EVERY, min(took, 1) * _REST_FOR_EACH_SECOND)
                )


def _follow_the_editor(server: Server) -> None:
    @server.feature(lsp.INITIALIZE)
    def initialize(params: lsp.InitializeParams) -> None:
        folders = [folder.uri for folder in params.workspace_folders or ()] or [
            server.workspace.root_uri or ""
        ]
        server.session = Session(server.workspace.position_encoding or "utf-16", folders)

    @server.feature(lsp.INITIALIZED)
    def initialized(_: lsp.InitializedParams) -> None:
        server.tasks += map(asyncio.create_task, (server.keep_looking(), server.keep_checking()))
        if server.can("workspace.did_change_watched_files.dynamic_registration"):
            options = lsp.DidChangeWatchedFilesRegistrationOptions([lsp.FileSystemWatcher(_WATCHED)])
            watch = lsp.Registration("files", lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(lsp.RegistrationParams([watch]))

    @server.feature(lsp.SHUTDOWN)
    def shutdown(_: None) -> None:
        for task in server.tasks:
            task.cancel()

    @server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: lsp.DidOpenTextDocumentParams) -> None:
        document = params.text_document
        server.session.put(Buffer(document.uri, document.text, document.version))
        server.edited.set()

    @server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: lsp.DidChangeTextDocumentParams) -> None:
        for change in params.content_changes[-1:]:
            server.session.put(Buffer(params.text_document.uri, change.text, params.text_document.version))
        server.edited.set()

    @server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: lsp.DidCloseTextDocumentParams) -> None:
        server.session.close(params.text_document.uri)
        server.edited.set()

    @server.feature(lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def folders_changed(params: lsp.DidChangeWorkspaceFoldersParams) -> None:
        removed = {folder.uri for folder in params.event.removed}
        kept = [uri for uri in server.session.folders if uri not in removed]
        server.session.folders = kept + [folder.uri for folder in params.event.added]
        server.saved.set()

    for method in (lsp.TEXT_DOCUMENT_DID_SAVE, lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES):
        server.feature(method)(lambda _: server.saved.set())
    # Editors send this unasked. The settings are the project's, never the editor's.
    server.feature(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION)(lambda _: None)


def _answer_questions(server: Server) -> None:
    def answer(method: str, reply: Callable[[Page, Any], object], options: object = None) -> None:
        @server.feature(method, options)
        def handler(params: Any) -> object:
            page = server.session.page(params.text_document.uri)
            return reply(page, params) if page else None

    def references(page: Page, params: lsp.ReferenceParams) -> object:
        return links.references(page, page.sheet.offset(params.position), params.context.include_declaration)

    def fixes(page: Page, params: lsp.CodeActionParams) -> object:
        abilities = Abilities(
            bool(server.can("workspace.workspace_edit.document_changes")),
            tuple(server.can("workspace.workspace_edit.resource_operations") or ()),
        )
        return code_actions(page, params.range, params.context.only, abilities)

    triggers = lsp.CompletionOptions(trigger_characters=[" ", '"', "[", "/", "(", "#"])
    answer(
        lsp.TEXT_DOCUMENT_COMPLETION,
        lambda page, at: complete(page, page.sheet.offset(at.position)),
        triggers,
    )
    answer(lsp.TEXT_DOCUMENT_HOVER, lambda page, at: hover(page, page.sheet.offset(at.position)))
    answer(
        lsp.TEXT_DOCUMENT_DEFINITION, lambda page, at: links.definition(page, page.sheet.offset(at.position))
    )
    answer(lsp.TEXT_DOCUMENT_REFERENCES, references)
    answer(lsp.TEXT_DOCUMENT_CODE_ACTION, fixes, lsp.CodeActionOptions(code_action_kinds=KINDS))


def serve() -> None:
    """Serves one editor on standard input and output, until it leaves."""
    # Nothing needs tidying, and Python cannot end in good order while a thread waits for input.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    server = Server()
    _follow_the_editor(server)
    _answer_questions(server)
    # These load with the first finding, which would make a sound world's first typo slow to show.
    for module in ("lorelint.schema.explain", "lorelint.documents.yaml", "rapidfuzz"):
        import_module(module)
    _settle()
    server.start_io()
