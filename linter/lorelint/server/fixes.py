"""The fixes of `lorelint fix`, as edits for the editor to make. Nothing here writes to the disk."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from lsprotocol import types as lsp

from lorelint.documents.text import normalized
from lorelint.editing.steps import FileStep, Fix, RenameField, ReplaceText, SetField
from lorelint.editing.workspace import Workspace
from lorelint.engine.checking.lint import Hit, check_unit, findings
from lorelint.engine.fixing.applier import FixApplier
from lorelint.engine.fixing.loop import FixLoop
from lorelint.engine.gating.judging import breaches_in
from lorelint.model import Refused, dotted
from lorelint.report.plain import printable
from lorelint.rules.rule import Rule
from lorelint.rules.ruleset import rules_of
from lorelint.server.diagnostics import diagnostic
from lorelint.server.session import OpenFile
from lorelint.sources.git.deleted import DeletedFiles
from lorelint.sources.snapshot import entry_at
from lorelint.wording import quoted, spelled

_QUICK_FIX = lsp.CodeActionKind.QuickFix.value
_FIX_ALL = f"{lsp.CodeActionKind.SourceFixAll.value}.lorelint"
ACTION_KINDS = [_QUICK_FIX, _FIX_ALL]
_MAX_QUICK_FIXES = 20
_MAX_VALUE_IN_TITLE = 100


class EditCapabilities(NamedTuple):
    """Whether the editor takes a list of versioned changes, and what it can do to files."""

    has_document_changes: bool
    file_operations: tuple[str, ...]


class _ActionWorkspace(Workspace):
    """The changes of one code action, made in memory."""

    def __init__(self, document: OpenFile) -> None:
        super().__init__(document.state.snapshot, document.state.config)
        self.project = document.project
        self.deleted_files = DeletedFiles(self.project.root).in_folder

    def is_on_disk(self, path: str) -> bool:
        return os.path.lexists(self.project.root / path)

    def is_taken(self, path: str) -> bool:
        """Count a path as taken also if any file is there on disk, or is open in the editor."""
        return super().is_taken(path) or self.is_on_disk(path) or path in self.project.buffers

    def is_new(self, path: str) -> bool:
        return entry_at(self.held, path) is None

    def text_edits(self) -> dict[str, lsp.TextEdit]:
        """Return the edit of each changed file, by the path that it has before any move."""
        edits = {}
        for new_path, raw in self.written().items():
            path = self.overlay.origin(new_path)
            edits[path] = self.project.content(path).edit_to(normalized(raw.decode()))
        return edits


def _can_be_offered(draft: _ActionWorkspace) -> bool:
    """Return whether a draft changes something, passes the gate, and moves no unsaved file."""
    if not draft.log or any(breaches_in(draft)):
        return False
    return all(draft.is_on_disk(old_path) for old_path, _ in draft.moves)


def _workspace_edit(draft: _ActionWorkspace, capabilities: EditCapabilities) -> lsp.WorkspaceEdit | None:
    """Return a draft's changes, or None if they are not for this editor to make."""
    if not _can_be_offered(draft):
        return None
    project = draft.project
    edits = draft.text_edits()
    new_paths = [path for path in edits if draft.is_new(path)]
    old_paths = [path for path in edits if not draft.is_new(path)]
    if new_paths and "create" not in capabilities.file_operations:
        return None
    if draft.moves and "rename" not in capabilities.file_operations:
        return None
    # Neovim says only that it can make and rename files, which takes a list of changes too.
    if not capabilities.has_document_changes and not capabilities.file_operations:
        return lsp.WorkspaceEdit(changes={project.uri(path): [edit] for path, edit in edits.items()})
    changes: list[lsp.TextDocumentEdit | lsp.CreateFile | lsp.RenameFile | lsp.DeleteFile] = []
    for path in new_paths:
        changes.append(lsp.CreateFile(project.uri(path)))
    # New files are filled first, so that an editor that gives up halfway has lost no words.
    for path in new_paths + old_paths:
        identifier = lsp.OptionalVersionedTextDocumentIdentifier(project.uri(path), project.version(path))
        changes.append(lsp.TextDocumentEdit(identifier, [edits[path]]))
    for old_path, new_path in draft.moves:
        changes.append(lsp.RenameFile(project.uri(old_path), project.uri(new_path)))
    return lsp.WorkspaceEdit(document_changes=changes)


def _title(fix: Fix, rule: Rule, new_paths: list[str]) -> str:
    """Return what the editor's menu calls a fix."""
    match fix.steps:
        case [FileStep() as file_step]:
            return file_step.title(new_paths)
        case [RenameField(keys, name), *_]:
            return f"Rename {quoted(dotted(keys))} to {quoted(name)}"
        case [ReplaceText(_, text)]:
            return f"Change to {quoted(text, _MAX_VALUE_IN_TITLE)}"
        case [SetField(), *_]:
            settings = []
            for step in fix.steps:
                if isinstance(step, SetField):
                    value = quoted(spelled(step.value), _MAX_VALUE_IN_TITLE)
                    settings.append(f"{quoted(dotted(step.keys))} to {value}")
            return f"Set {', '.join(settings)}"
    return f"Mend this file ({rule.name})"


def _share_a_line(one: lsp.Range, other: lsp.Range) -> bool:
    return one.start.line <= other.end.line and other.start.line <= one.end.line


def _quick_fix(
    document: OpenFile, hit: Hit, shown_as: lsp.Diagnostic, capabilities: EditCapabilities
) -> lsp.CodeAction | None:
    """Return the action that fixes one finding, or None if the fix cannot be made in this editor."""
    fix = hit.problem.fix
    assert fix is not None
    draft = _ActionWorkspace(document)
    try:
        new_paths = FixApplier(draft).apply(hit.record, fix)
    except Refused:
        return None
    edit = _workspace_edit(draft, capabilities)
    if edit is None:
        return None
    title = printable(_title(fix, hit.rule, new_paths))
    if not fix.safe:
        title += " (unsafe: read the result)"
    return lsp.CodeAction(title, _QUICK_FIX, [shown_as], is_preferred=fix.safe, edit=edit)


def _quick_fixes(
    document: OpenFile, hits: list[Hit], selection: lsp.Range, capabilities: EditCapabilities
) -> list[lsp.CodeAction]:
    """Return a fix for each finding on the selected lines, so the cursor need not be on the very word."""
    selected = []
    for hit, finding in zip(hits, findings(hits, rules_of(document.state)), strict=True):
        shown_as = diagnostic(finding, document.content)
        if _share_a_line(shown_as.range, selection):
            selected.append((hit, shown_as))
    actions = []
    for hit, shown_as in selected[:_MAX_QUICK_FIXES]:
        action = _quick_fix(document, hit, shown_as, capabilities)
        if action:
            actions.append(action)
    return actions


def _stays_in_file(rule: Rule) -> bool:
    """Return whether a rule's fix touches only its own file.

    Editors fix a whole file as they save it. That must not move it, or leave words in unsaved files.
    """
    return not (rule.repair and rule.repair.leaves_file)


def _fix_all(document: OpenFile, hits: list[Hit], capabilities: EditCapabilities) -> list[lsp.CodeAction]:
    """Return the one action that makes every safe fix within a file, if there is any such fix."""
    if not any(_stays_in_file(hit.rule) and hit.problem.fix and hit.problem.fix.safe for hit in hits):
        return []
    draft = _ActionWorkspace(document)
    FixLoop(draft, [document.file.path], only=_stays_in_file).run()
    edit = _workspace_edit(draft, capabilities)
    if edit is None:
        return []
    return [lsp.CodeAction("Make every safe fix within this file", _FIX_ALL, edit=edit)]


def _fixable_hits(document: OpenFile) -> list[Hit]:
    """Check an open file, and return what was found in it that has a fix."""
    path = document.file.path
    hits = []
    for unit in document.state.units_at([path]):
        result = check_unit(document.state, unit, lambda other_path: other_path == path)
        hits += [hit for hit in result.hits if hit.problem.fix]
    return hits


def _is_wanted(kind: str, wanted_kinds: Sequence[str] | None) -> bool:
    """Return whether the editor wants a kind of action. To ask for `source` is to ask for `source.fixAll`."""
    if not wanted_kinds:
        return True
    return any(kind == wanted or kind.startswith(f"{wanted}.") for wanted in wanted_kinds)


def code_actions(
    document: OpenFile, selection: lsp.Range, kinds: Sequence[str] | None, capabilities: EditCapabilities
) -> list[lsp.CodeAction]:
    """Return a fix for each selected finding, and one for the whole file, as far as `kinds` asks for them."""
    if document.file.kind.format.is_lines:
        return []
    hits = _fixable_hits(document)
    actions = []
    if _is_wanted(_QUICK_FIX, kinds):
        actions += _quick_fixes(document, hits, selection, capabilities)
    if _is_wanted(_FIX_ALL, kinds):
        actions += _fix_all(document, hits, capabilities)
    return actions
