"""Findings as an editor shows them, and a record of what it has been sent."""

from collections.abc import Iterator
from typing import NamedTuple

from lsprotocol import types as lsp

from lorelint.model import Finding, Severity, Span
from lorelint.report.plain import printable
from lorelint.server.editor_text import EditorText
from lorelint.server.session import EditorProject, Session
from lorelint.settings import OWN_FILE, SHARED_FILE
from lorelint.sources.snapshot import entry_at
from lorelint.wording import counted

SOURCE = "lorelint"
_MAX_IN_A_FILE = 500
_SEVERITIES = {
    Severity.ERROR: lsp.DiagnosticSeverity.Error,
    Severity.WARNING: lsp.DiagnosticSeverity.Warning,
    Severity.NOTE: lsp.DiagnosticSeverity.Information,
}


def _offset(content: EditorText, line: int, column: int) -> int:
    """Return the offset of a line and a column that count from 1. It is never past that line's end."""
    line_start, line_end = content.line(line - 1)
    return min(line_start + column - 1, line_end)


def _span(finding: Finding, content: EditorText) -> Span:
    """Return the offsets to underline for a finding. An empty span becomes its whole line."""
    start = _offset(content, finding.line, finding.column)
    end = _offset(content, finding.end_line, finding.end_column)
    if start >= end:
        # An editor draws nothing under an empty range.
        return content.line(finding.line - 1)
    return start, end


def diagnostic(finding: Finding, content: EditorText) -> lsp.Diagnostic:
    """Return a finding in the protocol's form. `content` is the text of its file."""
    message = "\n".join(printable(line) for line in (finding.message, finding.hint) if line)
    return lsp.Diagnostic(
        content.range(_span(finding, content)),
        message,
        severity=_SEVERITIES[finding.severity],
        code=finding.rule,
        source=SOURCE,
    )


class _ConfigError(NamedTuple):
    """An error in the settings or in a schema, and where to show it. `line` counts from 1."""

    message: str
    path: str
    line: int


def _config_error(project: EditorProject) -> _ConfigError | None:
    """Return a project's configuration error, placed in the file that it names or else in the settings."""
    error = project.config_error
    if error is None:
        return None
    if error.path and entry_at(project.disk, error.path):
        return _ConfigError(str(error), error.path, error.line or 1)
    for path in (OWN_FILE, SHARED_FILE):
        if entry_at(project.disk, path):
            return _ConfigError(str(error), path, 1)
    return _ConfigError(str(error), OWN_FILE, 1)


def _diagnostics(project: EditorProject, path: str, error: _ConfigError | None) -> list[lsp.Diagnostic]:
    """Return all that is to be shown in a file: its findings, and the configuration error if it is there."""
    findings = project.findings(path)
    if error and error.path != path:
        error = None
    if not findings and not error:
        return []
    content = project.content(path)
    diagnostics = [diagnostic(finding, content) for finding in findings[:_MAX_IN_A_FILE]]
    # Beyond the limit, one more finding is shown, and it says how many are left.
    rest = findings[_MAX_IN_A_FILE:]
    if rest:
        last = diagnostic(rest[0], content)
        last.message += f"\n`lorelint check` lists the {counted(len(rest), 'finding')} from here on."
        diagnostics.append(last)
    if error:
        line = content.range(content.line(error.line - 1))
        severity = lsp.DiagnosticSeverity.Error
        diagnostics.append(lsp.Diagnostic(line, printable(error.message), severity, source=SOURCE))
    return diagnostics


def _config_message(project: EditorProject, error: _ConfigError | None) -> lsp.ShowMessageParams:
    """Return the message that a project's configuration has an error, or has one no more."""
    if error is None:
        return lsp.ShowMessageParams(lsp.MessageType.Info, "lorelint: the settings are in order again.")
    meanwhile = "nothing is checked"
    if project.state:
        meanwhile = "the last sound settings apply"
    message = f"lorelint: {printable(error.message)} Until that is mended and saved, {meanwhile}."
    return lsp.ShowMessageParams(lsp.MessageType.Error, message)


Update = lsp.PublishDiagnosticsParams | lsp.ShowMessageParams


class SentDiagnostics:
    """What the editor has been sent, so that it is sent only what is new."""

    def __init__(self) -> None:
        self._sent: dict[EditorProject, dict[str, lsp.PublishDiagnosticsParams]] = {}
        self._config_errors: dict[EditorProject, _ConfigError | None] = {}

    def updates(self, session: Session) -> Iterator[Update]:
        """Yield what the editor must be sent to be up to date, and note it as sent."""
        for closed_project in self._sent.keys() - session.projects.values():
            self._config_errors.pop(closed_project, None)
            for old in self._sent.pop(closed_project).values():
                yield lsp.PublishDiagnosticsParams(old.uri, [])
        for project in session.projects.values():
            self._sent.setdefault(project, {})
            yield from self._config_updates(project)
            while project.touched:
                yield from self._file_updates(project, project.touched.pop())

    def _config_updates(self, project: EditorProject) -> Iterator[Update]:
        """Yield a message if a configuration error has come, gone or changed, and touch its files."""
        old_error = self._config_errors.get(project)
        new_error = _config_error(project)
        if new_error == old_error:
            return
        self._config_errors[project] = new_error
        project.touched.update(error.path for error in (old_error, new_error) if error)
        yield _config_message(project, new_error)

    def _file_updates(self, project: EditorProject, path: str) -> Iterator[Update]:
        """Yield a file's diagnostics if they differ from what was sent."""
        sent = self._sent[project]
        diagnostics = _diagnostics(project, path, self._config_errors.get(project))
        new = lsp.PublishDiagnosticsParams(project.uri(path), diagnostics, project.version(path))
        old = sent.pop(path, None)
        if diagnostics or path in project.buffers:
            sent[path] = new
        elif old is None:
            # A closed file with no findings need not be mentioned.
            return
        if old and old.uri != new.uri:
            # The editor spells this file's address otherwise, and may take it for another file.
            yield lsp.PublishDiagnosticsParams(old.uri, [])
        if new != old:
            yield new
