"""The kinds of file in a world."""

from collections.abc import Mapping
from dataclasses import replace

from lorelint.documents import formats
from lorelint.documents.field_path import FieldPath
from lorelint.records.kinds import EVENT, ORIGIN, SUBJECT, Kind
from lorelint.settings import ReferenceSpec


def _references(targets: Mapping[str, str]) -> dict[FieldPath, ReferenceSpec]:
    return {FieldPath.of(path): ReferenceSpec(target) for path, target in targets.items()}


_EVENTS = _references({"lived.wounds[].event_ref": EVENT, "lived.growth[].event_ref": EVENT})
MEMORY = Kind(
    "memory",
    formats.MARKDOWN,
    schema="memory",
    lenient=("gist",),
    references=_references({"subject": SUBJECT, "witnesses": "npc", "origin": ORIGIN}),
    append_only=True,
    mutable=tuple(map(FieldPath.of, ("faded", "fade_date", "recalled", "tags"))),
    policy="memory",
    may_run_together=True,
)
TOWN_MEMORY = replace(MEMORY, without=("witnesses",))
SOUL = Kind(
    "soul", formats.BLOCKS_UNDER_FIELDS, schema="soul", references=_EVENTS, append_only=True, policy="soul"
)
TOWN = Kind("town", formats.BLOCKS_ALONE, schema="town", references=_EVENTS, append_only=True, policy="soul")
MISPLACED = Kind("misplaced", formats.TEXT, append_only=True, is_read=False)
ABSENT_SOUL = Kind("absent soul", formats.TEXT, is_read=False)
