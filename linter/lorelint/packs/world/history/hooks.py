"""What the world adds to `diff`, `audit`, `amend`, `restore` and the merge driver."""

from collections.abc import Mapping, Sequence, Set
from pathlib import Path
from typing import TYPE_CHECKING

from lorelint.changes.history_hooks import AdditionScreen, HistoryHooks
from lorelint.sources.snapshot import Entry, Snapshot, base_name, entry_at, join, parent

if TYPE_CHECKING:
    from lorelint.changes.change import Change
    from lorelint.changes.merging.values import MergeRules
    from lorelint.changes.restoring.restorer import Restorer
    from lorelint.changes.story.narrator import FileChanges, Narrator
    from lorelint.editing.events import Event
    from lorelint.records.kinds import Kind
    from lorelint.report.story.words import StoryWords
    from lorelint.settings import Settings


class _LateMemoryScreen(AdditionScreen):
    """Suspects each new memory of an NPC who may be dead, since nothing else is held against a new file."""

    def __init__(self) -> None:
        self._may_be_dead: dict[str, bool] = {}
        """By the path of a soul. It holds for earlier commits too, back to one that touches the soul."""

    def suspects(self, old_files: Snapshot, added: Set[str], touched: Set[str]) -> set[str]:
        """Return the added memories whose NPC may have been dead, for `memory-after-death` to judge."""
        # What is known of a soul ends at a commit that touches it.
        for path in touched:
            self._may_be_dead.pop(path, None)
        suspects = set()
        for path in added:
            if base_name(parent(path)) != "memories":
                continue
            soul = join(parent(parent(path)), "soul.md")
            if soul not in self._may_be_dead:
                # Looking for the word in `alive: false` is much quicker than parsing the soul.
                is_file = entry_at(old_files, soul) is Entry.FILE
                self._may_be_dead[soul] = is_file and b"false" in old_files.read(soul).lower()
            if self._may_be_dead[soul]:
                suspects.add(path)
        return suspects


class WorldHooks(HistoryHooks):
    def narrators(self, change: "Change", files: "FileChanges") -> "Sequence[Narrator]":
        from lorelint.packs.world.story.narrator import narrators

        return narrators(change, files)

    def highlight_ranks(self) -> Mapping[str, int]:
        return {"died": 40, "returned": 41, "arrived": 42, "written": 43, "identity": 60, "time": 61}

    def story_words(self) -> "type[StoryWords]":
        from lorelint.packs.world.story.words import WorldWords

        return WorldWords

    def addition_screen(self) -> AdditionScreen:
        return _LateMemoryScreen()

    def after_amending(self, change: "Change", paths: Set[str]) -> "Sequence[Event]":
        from lorelint.packs.world.retracting.descent import outdated_rumors

        return outdated_rumors(change, paths)

    def restorer(self, kind: "Kind", change: "Change") -> "Restorer | None":
        from lorelint.packs.world.history.restoring import RESTORERS

        if kind.name not in RESTORERS:
            return None
        return RESTORERS[kind.name](change)

    def merge_rules(self, path: Path, settings: "Settings") -> "MergeRules | None":
        from lorelint.packs.world.merging.values import merge_rules

        return merge_rules(path, settings)
