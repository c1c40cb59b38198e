"""Takes the steps of a fix in a workspace."""

from lorelint.editing import fields as editing
from lorelint.editing.renaming import Renamer
from lorelint.editing.steps import FileStep, Fix, RenameField, SetField
from lorelint.editing.workspace import Workspace
from lorelint.records.record import Record


class FixApplier:
    """Applies fixes that were found in the workspace's world as it is when this is made."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.world = workspace, workspace.world
        self._renamer = Renamer(workspace)

    def apply(self, record: Record, fix: Fix) -> list[str]:
        """Takes all of a fix's steps, or raises `Refused`. Returns the paths of the files that it made."""
        reader, edited = self.workspace.config.reader(record.kind), self.workspace.now(record)
        for step in fix.steps:
            if isinstance(step, FileStep):
                return step.take(self._renamer, record)
            if isinstance(step, SetField):
                edited = editing.with_values(reader, edited, {step.keys: step.value})
            elif isinstance(step, RenameField):
                edited = editing.with_name(reader, edited, *step)
            else:
                edited = reader.text(edited.path, edited.name, step.text)
        self.workspace.rewrite(edited.path, edited.text)
        return []
