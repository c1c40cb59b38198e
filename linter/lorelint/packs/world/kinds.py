"""The kinds of file in a world."""

from dataclasses import replace

from lorelint.documents import formats
from lorelint.documents.field_path import FieldPath
from lorelint.packs.world.memories.format import MEMORY_FORMAT
from lorelint.packs.world.souls.blocks import BLOCKS_ALONE, BLOCKS_UNDER_FIELDS
from lorelint.records.kinds import Kind
from lorelint.settings import ReferenceSpec

# The reference targets that only the world's own fields have. No collection can have such a name.
SUBJECT = "<subject>"
ORIGIN = "<origin>"
EVENT = "<event>"

AUDIENCE_FIELDS = ("witnesses", "onlookers")
"""A memory's lists of the NPCs who are owed one of their own: those who hear of it, and those who saw it."""

_EVENT = ReferenceSpec(EVENT, rule="dangling-event-ref")
_SOUL_REFERENCES = {
    FieldPath.of("lived.wounds[].event_ref"): _EVENT,
    FieldPath.of("lived.growth[].event_ref"): _EVENT,
}
_MEMORY_REFERENCES = {
    FieldPath.of("subject"): ReferenceSpec(SUBJECT, rule="unknown-npc"),
    FieldPath.of("witnesses"): ReferenceSpec("npc", rule="unknown-npc"),
    FieldPath.of("onlookers"): ReferenceSpec("npc", rule="unknown-npc"),
    FieldPath.of("origin"): ReferenceSpec(ORIGIN, rule="dangling-origin"),
}

MEMORY = Kind(
    "memory",
    MEMORY_FORMAT,
    schema="memory",
    references=_MEMORY_REFERENCES,
    append_only=True,
    mutable=tuple(map(FieldPath.of, ("faded", "fade_date", "recalled", "tags"))),
)
TOWN_MEMORY = replace(MEMORY, without={name: f"a town's memory has no `{name}`" for name in AUDIENCE_FIELDS})
SOUL = Kind(
    "soul",
    BLOCKS_UNDER_FIELDS,
    schema="soul",
    references=_SOUL_REFERENCES,
    append_only=True,
)
TOWN = Kind("town", BLOCKS_ALONE, schema="town", references=_SOUL_REFERENCES, append_only=True)
MISPLACED = Kind("misplaced", formats.TEXT, append_only=True, is_read=False)
ABSENT_SOUL = Kind("absent soul", formats.TEXT, is_read=False)
