"""The fixes of `lorelint fix`, as edits for the editor to make. Nothing here writes to the disk."""

import os
from collections.abc import Iterator, Sequence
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
from lorelint.server.session import Page
from lorelint.sources.git.deleted import DeletedFiles
from lorelint.sources.snapshot import entry_at
from lorelint.wording import quoted, spelled

_ONE, _ALL = lsp.CodeActionKind.QuickFix.value, f"{lsp.CodeActionKind.SourceFixAll.value}.lorelint"
KINDS = [_ONE, _ALL]
_MOST_AT_ONCE = 20


class Abilities(NamedTuple):
    """Whether the editor takes a list of versioned changes, and what it can do to files."""

    lists_changes: bool
    operations: tuple[str, ...]


class _Draft(Workspace):
    def __init__(self, page: Page) -> None:
        super().__init__(page.state.snapshot, page.state.config)
        self.view = page.view
        self.deleted_files = DeletedFiles(page.view.root, self.config.settings.world).in_folder

    def is_on_disk(self, path: str) -> bool:
        return os.path.lexists(self.view.root / path)

    def is_taken(self, path: str) -> bool:
        return super().is_taken(path) or self.is_on_disk(path) or path in self.view.buffers

    def is_sound(self) -> bool:
        return bool(self.log) and not any(breaches_in(self))


def _edit(draft: _Draft, abilities: Abilities) -> lsp.WorkspaceEdit | None:
    """The draft's changes, or None if they are not for this editor to make."""
    if not draft.is_sound() or not all(draft.is_on_disk(old) for old, _ in draft.moves):
        return None
    view = draft.view
    texts = {draft.overlay.origin(path): normalized(raw.decode()) for path, raw in draft.written().items()}
    edits = {path: view.sheet(path).edit_to(text) for path, text in texts.items()}
    made = [lsp.CreateFile(view.uri(path)) for path in texts if entry_at(draft.held, path) is None]
    moved = [lsp.RenameFile(view.uri(old), view.uri(new)) for old, new in draft.moves]
    if (made and "create" not in abilities.operations) or (moved and "rename" not in abilities.operations):
        return None
    # Neovim says only that it can make and rename files, which takes such a list too.
    if not abilities.lists_changes and not abilities.operations:
        return lsp.WorkspaceEdit(changes={view.uri(path): [edit] for path, edit in edits.items()})
    # New files are filled first, so that an editor that gives up halfway has lost no words.
    changed = [
        lsp.TextDocumentEdit(
            lsp.OptionalVersionedTextDocumentIdentifier(view.uri(path), view.version(path)), [edits[path]]
        )
        for path in sorted(edits, key=lambda path: entry_at(draft.held, path) is not None)
    ]
    return lsp.WorkspaceEdit(document_changes=[*made, *changed, *moved])


def _title(hit: Hit, fix: Fix, made: list[str]) -> str:
    match fix.steps:
        case [FileStep() as step]:
            return step.title(made)
        case [RenameField(keys, name), *_]:
            return f"Rename {quoted(dotted(keys))} to {quoted(name)}"
        case [ReplaceText(_, text)]:
            return f"Change to {quoted(text, 100)}"
        case [SetField(), *_]:
            steps = (step for step in fix.steps if isinstance(step, SetField))
            pairs = (f"{quoted(dotted(keys))} to {quoted(spelled(value), 100)}" for keys, value in steps)
            return f"Set {', '.join(pairs)}"
    return f"Mend this file ({hit.rule.name})"


def _overlap(one: lsp.Range, other: lsp.Range) -> bool:
    """Lines decide, so that the cursor need not be on the very word."""
    return one.start.line <= other.end.line and other.start.line <= one.end.line


def _quick_fixes(page: Page, found: list[Hit], where: lsp.Range, can: Abilities) -> Iterator[lsp.CodeAction]:
    shown = (diagnostic(each, page.sheet) for each in findings(found, rules_of(page.state)))
    near = [(hit, seen) for hit, seen in zip(found, shown, strict=True) if _overlap(seen.range, where)]
    for hit, seen in near[:_MOST_AT_ONCE]:
        fix, draft = hit.problem.fix, _Draft(page)
        assert fix is not None
        try:
            made = FixApplier(draft).apply(hit.record, fix)
        except Refused:
            continue
        if edit := _edit(draft, can):
            title = printable(_title(hit, fix, made)) + ("" if fix.safe else " (unsafe: read the result)")
            yield lsp.CodeAction(title, _ONE, [seen], is_preferred=fix.safe, edit=edit)


def _stays_in_file(rule: Rule) -> bool:
    """Editors fix a whole file as they save it. That must not move it, or leave words in unsaved files."""
    return not (rule.repair and rule.repair.leaves_file)


def _fix_all(page: Page, found: list[Hit], can: Abilities) -> Iterator[lsp.CodeAction]:
    if any(_stays_in_file(hit.rule) and hit.problem.fix and hit.problem.fix.safe for hit in found):
        FixLoop(draft := _Draft(page), [page.file.path], only=_stays_in_file).run()
        if edit := _edit(draft, can):
            yield lsp.CodeAction("Make every safe fix within this file", _ALL, edit=edit)


def code_actions(
    page: Page, where: lsp.Range, only: Sequence[str] | None, abilities: Abilities
) -> list[lsp.CodeAction]:
    """A fix for each finding on these lines, and one for the whole file. `only` names the kinds wanted."""

    def is_wanted(kind: str) -> bool:
        return not only or any(f"{kind}.".startswith(f"{asked}.") for asked in only)

    path = page.file.path
    if page.file.kind.format.is_lines:
        return []
    found = [
        hit
        for unit in page.state.units_at([path])
        for hit in check_unit(page.state, unit, lambda other: other == path).hits
        if hit.problem.fix
    ]
    return [
        *(_quick_fixes(page, found, where, abilities) if is_wanted(_ONE) else ()),
        *(_fix_all(page, found, abilities) if is_wanted(_ALL) else ()),
    ]
