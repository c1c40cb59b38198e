"""Talks to the editor. All work is on one thread, in slices short enough to let a keystroke in between."""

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
from lorelint.server.diagnostics import SentDiagnostics
from lorelint.server.fixes import ACTION_KINDS, EditCapabilities, code_actions
from lorelint.server.hover import hover
from lorelint.server.session import Buffer, OpenFile, Session

_SLICE_SECONDS = 0.01
_PAUSE_SECONDS = 0.001
_LONG_CHECK_SECONDS = 0.5
# Between two looks at the disk, the server rests for this many times as long as a look takes, within limits.
_REST_FACTOR = 30
_MIN_REST_SECONDS = 1.0
_MAX_REST_SECONDS = 30.0
_WATCHED_FILES = "**/*.{" + ",".join(BY_ENDING) + "}"


def _freeze_loaded_objects() -> None:
    """Keep what is loaded out of later garbage collections, which would walk all of it in mid-keystroke."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()


class Server(LanguageServer):
    """The server. Setting `needs_check` or `needs_disk_scan` wakes the background task that does that."""

    def __init__(self) -> None:
        super().__init__("lorelint", VERSION, text_document_sync_kind=lsp.TextDocumentSyncKind.Full)
        self.session = Session()
        self.needs_check = asyncio.Event()
        self.needs_disk_scan = asyncio.Event()
        self.tasks: list[asyncio.Task[None]] = []
        self._sent = SentDiagnostics()
        self._reported_failures: set[str] = set()

    def capability(self, dotted_name: str) -> Any:
        """Return one of the editor's capabilities, or None if it left that or its parent out."""
        try:
            return attrgetter(dotted_name)(self.client_capabilities)
        except AttributeError:
            return None

    def _check_steps(self) -> Iterator[None]:
        """Check all that is due, and send the editor the news. Yield after each unit."""
        is_busy = True
        while is_busy:
            is_busy = False
            for project in self.session.projects.values():
                if project.step():
                    is_busy = True
            for update in self._sent.updates(self.session):
                if isinstance(update, lsp.ShowMessageParams):
                    self.window_show_message(update)
                else:
                    self.text_document_publish_diagnostics(update)
            yield

    def _disk_scan_steps(self) -> Iterator[None]:
        """Find what has changed on disk, and ask for a check. Yield after each file and folder."""
        self.session.find_projects()
        for project in tuple(self.session.projects.values()):
            changed: set[str] = set()
            for paths in project.disk.changes():
                changed |= paths
                yield
            project.changed_on_disk(changed)
        self.needs_check.set()

    def _report_failure(self, error: Exception) -> None:
        """Log an unexpected error and tell the user, but only once, since each keystroke may repeat it."""
        message = f"lorelint could not check everything ({error!r}). `lorelint check` may say more."
        if message not in self._reported_failures:
            self._reported_failures.add(message)
            logging.getLogger(__name__).exception(message)
            self.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Error, message))

    async def _run_in_slices(self, steps: Iterator[None]) -> float:
        """Run some steps, with pauses for the editor's messages. Return the processor time that they took."""
        start = time.process_time()
        slice_start = time.monotonic()
        try:
            for _ in steps:
                if time.monotonic() - slice_start > _SLICE_SECONDS:
                    await asyncio.sleep(_PAUSE_SECONDS)
                    slice_start = time.monotonic()
        except Exception as error:
            self._report_failure(error)
        return time.process_time() - start

    async def keep_checking(self) -> None:
        """Check what is due whenever something has changed."""
        while True:
            await self.needs_check.wait()
            # Keystrokes that have piled up are read first, so that only the last text is checked.
            while self.needs_check.is_set():
                self.needs_check.clear()
                await asyncio.sleep(2 * _PAUSE_SECONDS)
            seconds = await self._run_in_slices(self._check_steps())
            if seconds > _LONG_CHECK_SECONDS:
                _freeze_loaded_objects()

    async def keep_scanning_disk(self) -> None:
        """Look for changes on disk, even if the editor watches files: some report only their own."""
        while True:
            self.needs_disk_scan.clear()
            seconds = await self._run_in_slices(self._disk_scan_steps())
            rest = min(max(seconds * _REST_FACTOR, _MIN_REST_SECONDS), _MAX_REST_SECONDS)
            with suppress(TimeoutError):
                await asyncio.wait_for(self.needs_disk_scan.wait(), rest)


def _register_lifecycle(server: Server) -> None:
    """Handle the editor's starting and stopping of the server."""

    @server.feature(lsp.INITIALIZE)
    def initialize(params: lsp.InitializeParams) -> None:
        if params.workspace_folders:
            folders = [folder.uri for folder in params.workspace_folders]
        else:
            folders = [server.workspace.root_uri or ""]
        server.session = Session(server.workspace.position_encoding or "utf-16", folders)

    @server.feature(lsp.INITIALIZED)
    def initialized(_: lsp.InitializedParams) -> None:
        server.tasks.append(asyncio.create_task(server.keep_scanning_disk()))
        server.tasks.append(asyncio.create_task(server.keep_checking()))
        if server.capability("workspace.did_change_watched_files.dynamic_registration"):
            options = lsp.DidChangeWatchedFilesRegistrationOptions([lsp.FileSystemWatcher(_WATCHED_FILES)])
            registration = lsp.Registration("files", lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(lsp.RegistrationParams([registration]))

    @server.feature(lsp.SHUTDOWN)
    def shutdown(_: None) -> None:
        for task in server.tasks:
            task.cancel()


def _register_notifications(server: Server) -> None:
    """Follow what the editor opens, changes and saves."""

    @server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: lsp.DidOpenTextDocumentParams) -> None:
        document = params.text_document
        server.session.put(Buffer(document.uri, document.text, document.version))
        server.needs_check.set()

    @server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: lsp.DidChangeTextDocumentParams) -> None:
        if params.content_changes:
            # Each change holds the whole text, so only the last one counts.
            text = params.content_changes[-1].text
            server.session.put(Buffer(params.text_document.uri, text, params.text_document.version))
        server.needs_check.set()

    @server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: lsp.DidCloseTextDocumentParams) -> None:
        server.session.close(params.text_document.uri)
        server.needs_check.set()

    @server.feature(lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def folders_changed(params: lsp.DidChangeWorkspaceFoldersParams) -> None:
        removed = {folder.uri for folder in params.event.removed}
        kept = [uri for uri in server.session.folders if uri not in removed]
        added = [folder.uri for folder in params.event.added]
        server.session.folders = kept + added
        server.needs_disk_scan.set()

    for method in (lsp.TEXT_DOCUMENT_DID_SAVE, lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES):
        server.feature(method)(lambda _: server.needs_disk_scan.set())
    # Editors send this unasked. The settings are the project's, never the editor's.
    server.feature(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION)(lambda _: None)


def _register_requests(server: Server) -> None:
    """Answer the editor's questions about the files that lorelint reads."""

    def register(method: str, answer: Callable[[OpenFile, Any], object], options: object = None) -> None:
        @server.feature(method, options)
        def handler(params: Any) -> object:
            document = server.session.open_file(params.text_document.uri)
            if document is None:
                return None
            return answer(document, params)

    def answer_completion(document: OpenFile, params: lsp.CompletionParams) -> object:
        return complete(document, document.content.offset(params.position))

    def answer_hover(document: OpenFile, params: lsp.HoverParams) -> object:
        return hover(document, document.content.offset(params.position))

    def answer_definition(document: OpenFile, params: lsp.DefinitionParams) -> object:
        return links.definition(document, document.content.offset(params.position))

    def answer_references(document: OpenFile, params: lsp.ReferenceParams) -> object:
        offset = document.content.offset(params.position)
        return links.references(document, offset, params.context.include_declaration)

    def answer_code_action(document: OpenFile, params: lsp.CodeActionParams) -> object:
        capabilities = EditCapabilities(
            has_document_changes=bool(server.capability("workspace.workspace_edit.document_changes")),
            file_operations=tuple(server.capability("workspace.workspace_edit.resource_operations") or ()),
        )
        return code_actions(document, params.range, params.context.only, capabilities)

    triggers = lsp.CompletionOptions(trigger_characters=[" ", '"', "[", "/", "(", "#"])
    register(lsp.TEXT_DOCUMENT_COMPLETION, answer_completion, triggers)
    register(lsp.TEXT_DOCUMENT_HOVER, answer_hover)
    register(lsp.TEXT_DOCUMENT_DEFINITION, answer_definition)
    register(lsp.TEXT_DOCUMENT_REFERENCES, answer_references)
    action_kinds = lsp.CodeActionOptions(code_action_kinds=ACTION_KINDS)
    register(lsp.TEXT_DOCUMENT_CODE_ACTION, answer_code_action, action_kinds)


def serve() -> None:
    """Serve one editor on standard input and output, until it leaves."""
    # Nothing needs tidying, and Python cannot end in good order while a thread waits for input.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    server = Server()
    _register_lifecycle(server)
    _register_notifications(server)
    _register_requests(server)
    # These load with the first finding, which would make a clean project's first typo slow to show.
    for module in ("lorelint.schema.explain", "lorelint.documents.yaml", "rapidfuzz"):
        import_module(module)
    _freeze_loaded_objects()
    server.start_io()
