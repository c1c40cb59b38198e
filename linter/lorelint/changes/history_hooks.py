"""What a pack may add to `diff`, `audit`, `amend`, `restore` and the merge driver."""

from collections.abc import Mapping, Sequence, Set
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lorelint.changes.change import Change
    from lorelint.changes.merging.values import MergeRules
    from lorelint.changes.restoring.restorer import Restorer
    from lorelint.changes.story.narrator import FileChanges, Narrator
    from lorelint.editing.events import Event
    from lorelint.records.kinds import Kind
    from lorelint.report.story.words import StoryWords
    from lorelint.settings import Settings
    from lorelint.sources.snapshot import Snapshot


class AdditionScreen:
    """Tells `audit` which added files a pack's history rules could object to. It reads no other new file."""

    def suspects(self, old_files: "Snapshot", added: Set[str], touched: Set[str]) -> set[str]:
        """Return those of a commit's `added` paths that need judging. Each commit is given, newest first."""
        return set()


class HistoryHooks:
    """Makes a pack's subclasses of the classes that do these jobs. Each method imports its own."""

    def narrators(self, change: "Change", files: "FileChanges") -> "Sequence[Narrator]":
        """Return narrators for the pack's own among the files of a change."""
        return ()

    def highlight_ranks(self) -> Mapping[str, int]:
        """Return the pack's kinds of highlight, each with its rank among those of `HIGHLIGHT_RANKS`."""
        return {}

    def story_words(self) -> "type[StoryWords]":
        """Return the class that words the pack's `story_subjects`. A pack that lists any must have one."""
        raise NotImplementedError

    def addition_screen(self) -> AdditionScreen:
        return AdditionScreen()

    def after_amending(self, change: "Change", paths: Set[str]) -> "Sequence[Event]":
        """Return what a writer should know, now that a change to the files at some paths is amended."""
        return ()

    def restorer(self, kind: "Kind", change: "Change") -> "Restorer | None":
        """Return a restorer for a kind of the pack's files. `change` leads to today's state."""
        return None

    def merge_rules(self, path: Path, settings: "Settings") -> "MergeRules | None":
        """Return how the values of the file at a path merge, if it is one of the pack's."""
        return None


def hooks_of(change: "Change") -> list[HistoryHooks]:
    """Return the hooks of each pack that either state of a change uses."""
    return [pack.history_hooks() for pack in change.packs_in_use]
