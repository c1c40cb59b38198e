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
    """Applies fixes that were found in the workspace's world as it is when this is made."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.state = workspace, workspace.state
        self._renamer = Renamer(workspace)

    def apply(self, record: Record, fix: Fix) -> list[str]:
        """Takes all of a fix's steps, or raises `Refused`. Returns the paths of the files that it made."""
        match fix.steps[0]:
            case FileStep() as step:
                return step.take(self._renamer, record)
            case Rewrite(text):
                self.workspace.rewrite(self.workspace.path_now(record.path), text)
            case _:
                self.apply_together([(record, fix)])
        return []

    def apply_together(self, fixes: Iterable[tuple[Record, Fix]]) -> None:
        """Makes fixes of fields, or else of one body, all or none, with one editing of each file."""
        edits: dict[Record, dict[KeyPath, object]] = {}
        texts: dict[Span, str] = {}
        for record, fix in fixes:
            for step in fix.steps:
                if isinstance(step, SetField):
                    edits.setdefault(record, {})[step.keys] = step.value
                elif isinstance(step, RenameField):
                    edits.setdefault(record, {})[(*step.keys, KEY)] = step.name
                elif isinstance(step, ReplaceText):
                    texts[step.span] = step.text
        if texts:
            if edits or self.workspace.now(record).text != record.text:
                raise Refused(f"{record.path} has changed since it was checked.")
            self.workspace.rewrite(self.workspace.path_now(record.path), spliced(record.text, texts.items()))
        for path, content in self.workspace.edited(edits).items():
            self.workspace.put(path, content)
