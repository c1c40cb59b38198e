"""What a pack may add to the core. A pack holds all that lorelint knows of one sort of content."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lorelint.changes.change import Change
    from lorelint.changes.history_hooks import HistoryHooks
    from lorelint.changes.pack_change import PackChange
    from lorelint.changes.policies.policy import Policy
    from lorelint.editing.events import Event
    from lorelint.editing.moves import PlannedMove
    from lorelint.engine.project import StrPath
    from lorelint.engine.writing.write import ProjectWorkspace
    from lorelint.frontend import Frontend
    from lorelint.records.references import Target
    from lorelint.records.state import PackContent, State
    from lorelint.rules.rule import HistoryRule, PackRules
    from lorelint.settings import PackSettings

EventWording = str | Callable[[list["Event"]], Iterable[str]] | None
"""The words for a kind of event: a template that each event's fields fill, a function that gives the lines
for a run of events, or None if their paths say it all."""


class Pack:
    """The base of every pack. A method imports what it returns when it is called, so a pack loads quickly."""

    def read_settings(self, table: dict[str, Any]) -> "PackSettings":
        """Return the pack's settings, given the part of a project's that its `PackEntry` lists."""
        raise NotImplementedError

    def composed_schema(self, root: "StrPath", **options: Any) -> dict[str, Any]:
        """Return a schema that the pack builds from a project's others, for the options of `schema_show`."""
        raise NotImplementedError

    def content(self, state: "State") -> "PackContent":
        """Return the pack's files in one state of a project."""
        raise NotImplementedError

    def outline(self, state: "State", listed: "State") -> "PackContent":
        """Return the `content` of a state, with no files in its folder units but those that `listed` has."""
        return self.content(state)

    def change(self, change: "Change") -> "PackChange | None":
        """Return the pack's view of a change, if its files need more than to be paired by their paths."""
        return None

    def history_hooks(self) -> "HistoryHooks":
        """Return what the pack adds to `diff`, `audit`, `restore` and the merge driver."""
        raise NotImplementedError

    def policies(self) -> "Mapping[str, type[Policy]]":
        """Return what may happen to a published file, by the name of its kind."""
        return {}

    def event_wordings(self) -> Mapping[str, EventWording]:
        """Return the words for each kind of event that the pack's commands report."""
        return {}

    def reference_targets(self) -> "Mapping[str, Target]":
        """Return what a reference may name, by the word that stands for that in its declaration."""
        return {}

    def history_rules(self) -> "Sequence[HistoryRule]":
        """Return the rules that compare two states."""
        return ()

    def rules(self) -> "PackRules":
        """Return the pack's rules about one state."""
        raise NotImplementedError

    def plan_rename(self, workspace: "ProjectWorkspace", old: str, new: str) -> "PlannedMove | None":
        """Return the move that `rename` makes, if its argument `old` names one of the pack's things."""
        return None

    def frontend(self) -> "Frontend":
        """Return what the pack adds to `init`, `template`, MCP, the atlas and editors."""
        raise NotImplementedError
