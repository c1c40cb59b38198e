"""Tries a turn's memories out as files, so that the rules' own repairs and aliases mend them."""

from collections.abc import Mapping
from typing import Any

from lorelint.documents.layout import document
from lorelint.documents.values import WAS
from lorelint.editing.workspace import Workspace
from lorelint.engine.fixing.loop import FixLoop
from lorelint.model import Finding, Severity
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.memories.actions import usual_fields
from lorelint.packs.world.turns.errors import TurnError, of_memory
from lorelint.packs.world.turns.schema import memory_fields
from lorelint.wording import choices

_REPAIRS = ("invalid-field", "invalid-date", "unknown-npc")
# What the rest of the turn may yet change, such as a house rule's verdict, is judged at its end.
_SETTLED = (*_REPAIRS, "missing-field", "multiple-memories")
_MOST_NAMED = 12


def _has_default(workspace: Workspace, finding: Finding) -> bool:
    name = finding.field or ""
    field = workspace.config.schemas["memory"].at((name,)) or {}
    return finding.rule == "missing-field" and (
        "default" in field or name in workspace.config.settings.defaults
    )


def _error(folder: Folder, index: int, finding: Finding) -> TurnError:
    error = of_memory(index, finding)
    if finding.rule != "unknown-npc" or str(finding.hint).startswith("Did you mean"):
        return error
    is_subject = finding.field == "subject"
    ids = [npc for npc in folder.world.npc_ids() if is_subject or npc != folder.id]
    names = [*(folder.settings.subjects if is_subject else ()), *ids]
    if not names:
        return error._replace(hint="Leave `witnesses` empty.")
    return error._replace(
        hint=f"Write {'an id such as ' * (len(names) > _MOST_NAMED)}{choices(names[:_MOST_NAMED])}."
    )


def repaired(
    workspace: Workspace, folder: Folder, date: str, memories: Mapping[int, dict[str, Any]], mended: set[str]
) -> tuple[dict[int, dict[str, Any]], list[TurnError]]:
    """The fields that each memory gives and the errors left, after repairs that `mended` is told of."""
    if not memories:
        return {}, []
    config, names = workspace.config, memory_fields(workspace.config, folder)
    scratch, indexes = Workspace(workspace.overlay, config), {}
    for index, memory in memories.items():
        given = {"date": date} | {name: memory[name] for name in names if name in memory}
        name = scratch.free_name(folder.memory_folder, f"{date}_draft")
        indexes[path := f"{folder.memory_folder}/{name}"] = index
        scratch.create(
            path, document(usual_fields(config.schemas["memory"], given) | given, memory.get("body", ""))
        )
    loop = FixLoop(scratch, list(indexes), only=lambda rule: rule.name in _REPAIRS).run()
    mended.update(*loop.done.values())
    errors = [
        _error(folder, indexes[each.path], each)
        for each in loop.report().findings
        if each.severity is Severity.ERROR and each.rule in _SETTLED and not _has_default(workspace, each)
    ]
    reader, found = config.reader(folder.memory_kind), {}
    for path, index in indexes.items():
        fields = reader.content(path, "", scratch.content(path)).data or {}
        found[index] = {"date": date} | {
            name: value for name, value in fields.items() if name.removeprefix(WAS) in memories[index]
        }
    return found, errors
