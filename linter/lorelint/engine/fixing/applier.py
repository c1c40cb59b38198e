"""Takes the steps of a fix in a workspace."""

from collections.abc import Iterable

from lorelint.documents.text import spliced
from lorelint.documents.values import KEY
from lorelint.editing.renaming import Renamer
from lorelint.editing.steps import FileStep, Fix, RenameField, ReplaceText, Rewrite, SetField
from lorelint.editing.workspace import Workspace
from lorelint.model import KeyPath, Refused, Span
from lorelint.records.record import Record


class FixApplier:
    """Applies fixes that were found in the state which the workspace has when this is made."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.state = workspace.state
        self._renamer = Renamer(workspace)

    def apply(self, record: Record, fix: Fix) -> list[str]:
        """Take all of a fix's steps, or raise `Refused`. Return the paths of the files that it made."""
        first_step = fix.steps[0]
        if isinstance(first_step, FileStep):
            return first_step.take(self._renamer, record)
        if isinstance(first_step, Rewrite):
            self.workspace.rewrite(self.workspace.current_path(record.path), first_step.text)
        else:
            self.apply_together([(record, fix)])
        return []

    def apply_together(self, fixes: Iterable[tuple[Record, Fix]]) -> None:
        """Make fixes of one file's fields, or else of its text, in one edit. Make all or none."""
        field_edits: dict[Record, dict[KeyPath, object]] = {}
        text_edits: dict[Span, str] = {}
        for record, fix in fixes:
            for step in fix.steps:
                if isinstance(step, SetField):
                    field_edits.setdefault(record, {})[step.keys] = step.value
                elif isinstance(step, RenameField):
                    field_edits.setdefault(record, {})[(*step.keys, KEY)] = step.name
                elif isinstance(step, ReplaceText):
                    text_edits[step.span] = step.text
        if text_edits:
            # The spans hold only for the very text that was checked.
            if field_edits or self.workspace.now(record).text != record.text:
                raise Refused(f"{record.path} has changed since it was checked.")
            text = spliced(record.text, text_edits.items())
            self.workspace.rewrite(self.workspace.current_path(record.path), text)
        for path, content in self.workspace.edited(field_edits).items():
            self.workspace.put(path, content)
