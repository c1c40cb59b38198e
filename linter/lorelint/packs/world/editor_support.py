"""What the language server needs to know of souls and memories."""

from collections.abc import Sequence

from lorelint.documents.field_path import FieldPath
from lorelint.packs.world.folders import World
from lorelint.packs.world.kinds import MEMORY, SOUL
from lorelint.packs.world.references import NPC
from lorelint.records.kinds import Kind
from lorelint.records.record import File, Record
from lorelint.records.references import Target
from lorelint.records.state import State
from lorelint.server.editor_support import EditorSupport, KeyReference, fields_line

_AFFECTED_TRAITS = KeyReference(
    fields=(FieldPath.of("lived.wounds[].trait_affected"), FieldPath.of("lived.growth[].trait_affected")),
    mapping=("lived", "traits"),
)
_SOUL_SUMMARY = ("age", "occupation", "alive")
_MEMORY_SUMMARY = ("date", "type", "subject", "emotional_valence", "weight", "faded")


class WorldEditorSupport(EditorSupport):
    def key_reference(self, kind: Kind) -> KeyReference | None:
        if kind.name == SOUL.name:
            return _AFFECTED_TRAITS
        return None

    def file_to_open(self, path: str, state: State) -> str:
        """Return the soul for an NPC's folder."""
        folder = World.of(state).folder_of(path)
        if folder and folder.path == path:
            return folder.soul_path
        return path

    def names_to_offer(self, names: Sequence[str], target: Target, file: File, state: State) -> Sequence[str]:
        """Leave a memory's owner out of its witnesses and onlookers."""
        owner = World.of(state).folder_of(file.path)
        if owner is None or target is not NPC or file.kind.collection:
            return names
        return [name for name in names if name != owner.id]

    def summary(self, record: Record) -> Sequence[object] | None:
        if record.kind.name == SOUL.name:
            name = record.get("name") or record.path
            return [name, fields_line(record, _SOUL_SUMMARY), record.get("lived", "current_state")]
        if record.kind.name == MEMORY.name and record.prose is not None:
            return [fields_line(record, _MEMORY_SUMMARY) or record.path, record.prose]
        return None
