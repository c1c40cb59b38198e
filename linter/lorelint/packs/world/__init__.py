"""A game's world: towns and NPCs, their souls and their memories."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from lorelint.pack import EventWording, Pack

if TYPE_CHECKING:
    from lorelint.changes.change import Change
    from lorelint.changes.history_hooks import HistoryHooks
    from lorelint.changes.pack_change import PackChange
    from lorelint.changes.policies.policy import Policy
    from lorelint.editing.moves import PlannedMove
    from lorelint.engine.project import StrPath
    from lorelint.engine.writing.write import ProjectWorkspace
    from lorelint.frontend import Frontend
    from lorelint.records.references import Target
    from lorelint.records.state import PackContent, State
    from lorelint.rules.rule import HistoryRule, PackRules
    from lorelint.settings import PackSettings


class WorldPack(Pack):
    def read_settings(self, table: dict[str, Any]) -> "PackSettings":
        from lorelint.packs.world import settings

        return settings.read(table)

    def composed_schema(self, root: "StrPath", **options: Any) -> dict[str, Any]:
        from lorelint.packs.world.turns.schema import turn_schema

        return turn_schema(root, **options)

    def content(self, state: "State") -> "PackContent":
        from lorelint.packs.world.folders import World

        return World.of(state)

    def outline(self, state: "State", listed: "State") -> "PackContent":
        from lorelint.packs.world.history.outline import OutlineWorld

        return OutlineWorld(state, listed)

    def change(self, change: "Change") -> "PackChange":
        from lorelint.packs.world.history.change import WorldChange

        return WorldChange.of(change)

    def history_rules(self) -> "Sequence[HistoryRule]":
        from lorelint.packs.world.history.rules import RULES

        return RULES

    def history_hooks(self) -> "HistoryHooks":
        from lorelint.packs.world.history.hooks import WorldHooks

        return WorldHooks()

    def policies(self) -> "Mapping[str, type[Policy]]":
        from lorelint.packs.world.history.policy import MisplacedPolicy
        from lorelint.packs.world.memories.policy import MemoryPolicy
        from lorelint.packs.world.souls.policy import SoulPolicy

        return {"memory": MemoryPolicy, "misplaced": MisplacedPolicy, "soul": SoulPolicy, "town": SoulPolicy}

    def event_wordings(self) -> Mapping[str, EventWording]:
        from lorelint.packs.world.events import WORDINGS

        return WORDINGS

    def reference_targets(self) -> "Mapping[str, Target]":
        from lorelint.packs.world.references import TARGETS

        return TARGETS

    def plan_rename(self, workspace: "ProjectWorkspace", old: str, new: str) -> "PlannedMove | None":
        from lorelint.packs.world.renaming import plan_rename

        return plan_rename(workspace, old, new)

    def frontend(self) -> "Frontend":
        from lorelint.packs.world.frontend import WorldFrontend

        return WorldFrontend()

    def rules(self) -> "PackRules":
        from lorelint.packs.world.rules import RULES

        return RULES


PACK = WorldPack()
