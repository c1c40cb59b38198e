"""Findings as an editor shows them, and a note of what it shows now."""

import re
from collections.abc import Iterator

from lsprotocol import types as lsp

from lorelint.model import Finding, Severity, Span
from lorelint.report.plain import printable
from lorelint.server.session import Session, View
from lorelint.server.sheet import Sheet
from lorelint.settings import OWN_FILE, SHARED_FILE
from lorelint.sources.snapshot import entry_at
from lorelint.wording import counted

SOURCE = "lorelint"
_MOST_IN_A_FILE = 500
_LEVELS = {
    Severity.ERROR: lsp.DiagnosticSeverity.Error,
    Severity.WARNING: lsp.DiagnosticSeverity.Warning,
    Severity.NOTE: lsp.DiagnosticSeverity.Information,
}


def _span(found: Finding, sheet: Sheet) -> Span:
    first, last = sheet.line(found.line - 1), sheet.line(found.end_line - 1)
    start, end = min(first[0] + found.column - 1, first[1]), min(last[0] + found.end_column - 1, last[1])
    # An editor draws nothing under an empty range.
    return (start, end) if start < end else first


def diagnostic(found: Finding, sheet: Sheet) -> lsp.Diagnostic:
    message = "\n".join(printable(line) for line in (found.message, found.hint) if line)
    where = sheet.range(_span(found, sheet))
    return lsp.Diagnostic(where, message, severity=_LEVELS[found.severity], code=found.rule, source=SOURCE)


def _trouble_file(view: View) -> str | None:
    """The settings file or schema that the project's trouble is about."""
    if view.trouble is None:
        return None
    named = re.match(r"(.+?\.\w+)(?=[: ])", view.trouble)
    names = (*(named.groups() if named else ()), OWN_FILE, SHARED_FILE)
    return next((name for name in names if entry_at(view.disk, name)), OWN_FILE)


def _diagnostics(view: View, path: str) -> list[lsp.Diagnostic]:
    findings, trouble = view.findings(path), path == _trouble_file(view) and view.trouble
    if not findings and not trouble:
        return []
    sheet = view.sheet(path)
    shown = [diagnostic(found, sheet) for found in findings[:_MOST_IN_A_FILE]]
    if rest := findings[_MOST_IN_A_FILE:]:
        shown.append(diagnostic(rest[0], sheet))
        shown[-1].message += f"\n`lorelint check` lists the {counted(len(rest), 'finding')} from here on."
    if trouble:
        line = re.search(r"\bline ([1-9][0-9]{0,6})\b", trouble)
        where = sheet.range(sheet.line(int(line[1]) - 1 if line else 0))
        shown.append(lsp.Diagnostic(where, printable(trouble), _LEVELS[Severity.ERROR], source=SOURCE))
    return shown


class Board:
    """What the editor has been told, so that it hears only what is new."""

    def __init__(self) -> None:
        self._shown: dict[View, dict[str, lsp.PublishDiagnosticsParams]] = {}
        self._troubles: dict[View, tuple[str | None, str | None]] = {}

    def news(self, session: Session) -> Iterator[lsp.PublishDiagnosticsParams | lsp.ShowMessageParams]:
        for view in self._shown.keys() - session.views.values():
            self._troubles.pop(view, None)
            yield from (lsp.PublishDiagnosticsParams(old.uri, []) for old in self._shown.pop(view).values())
        for view in session.views.values():
            yield from self._trouble(view)
            shown = self._shown.setdefault(view, {})
            while view.touched:
                path = view.touched.pop()
                new = lsp.PublishDiagnosticsParams(
                    view.uri(path), _diagnostics(view, path), view.version(path)
                )
                old = shown.pop(path, None)
                if new.diagnostics or path in view.buffers:
                    shown[path] = new
                if old and old.uri != new.uri:
                    # The editor spells this file's address otherwise, and may take it for another file.
                    yield lsp.PublishDiagnosticsParams(old.uri, [])
                if new != old and (old or path in shown):
                    yield new

    def _trouble(self, view: View) -> Iterator[lsp.ShowMessageParams]:
        said, file = self._troubles.get(view, (None, None))
        if view.trouble == said:
            return
        self._troubles[view] = view.trouble, _trouble_file(view)
        view.touched.update(filter(None, (file, _trouble_file(view))))
        if view.trouble is None:
            yield lsp.ShowMessageParams(lsp.MessageType.Info, "lorelint: the settings are in order again.")
        else:
            meanwhile = "the last sound settings apply" if view.state else "nothing is checked"
            message = f"lorelint: {printable(view.trouble)} Until that is mended and saved, {meanwhile}."
            yield lsp.ShowMessageParams(lsp.MessageType.Error, message)
