"""What the world adds to `diff`, `restore` and the merge driver."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from lorelint.changes.history_hooks import HistoryHooks

if TYPE_CHECKING:
    from lorelint.changes.change import Change
    from lorelint.changes.merging.values import MergeRules
    from lorelint.changes.restoring.restorer import Restorer
    from lorelint.changes.story.narrator import FileChanges, Narrator
    from lorelint.records.kinds import Kind
    from lorelint.report.story.words import Words
    from lorelint.settings import Settings


class WorldHooks(HistoryHooks):
    def narrators(self, change: "Change", files: "FileChanges") -> "Sequence[Narrator]":
        from lorelint.packs.world.story.narrator import narrators

        return narrators(change, files)

    def highlight_ranks(self) -> Mapping[str, int]:
        return {"died": 40, "returned": 41, "arrived": 42, "written": 43, "identity": 60, "time": 61}

    def story_words(self) -> "Words":
        from lorelint.packs.world.story.words import WorldWords

        return WorldWords()

    def restorer(self, kind: "Kind", change: "Change") -> "Restorer | None":
        from lorelint.packs.world.history.restoring import RESTORERS

        if kind.name not in RESTORERS:
            return None
        return RESTORERS[kind.name](change)

    def merge_rules(self, path: Path, settings: "Settings") -> "MergeRules | None":
        from lorelint.packs.world.merging.values import merge_rules

        return merge_rules(path, settings)
