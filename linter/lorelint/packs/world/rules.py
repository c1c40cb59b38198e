"""Lists the rules about a world, and says how the core's rules apply to its kinds of file."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from lorelint.editing.events import Event
from lorelint.packs.file_names import bad_file_name
from lorelint.packs.world.fading import rules as fades
from lorelint.packs.world.memories import body_rules, field_rules, file_rules
from lorelint.packs.world.memories.field_rules import MemoryFieldFaults
from lorelint.packs.world.model_output import rules as debris
from lorelint.packs.world.rumors import rules as rumors
from lorelint.packs.world.souls import rules as souls
from lorelint.packs.world.timeline import rules as timeline
from lorelint.rules import fields, files
from lorelint.rules.collections.references import dangling_reference
from lorelint.rules.rule import Extension, PackRules

if TYPE_CHECKING:
    from lorelint.engine.fixing.loop import FixLoop

_NPC_KINDS = ("soul", "absent soul")
_MISSING_FIELD_NOTE = (
    "`lorelint fix` also adds a memory's `faded` and `fade_date` when neither shows a fade, its `date`\n"
    "from the file's name, and any field that `[defaults]` gives a value for."
)
_INVALID_FIELD_NOTE = (
    "In a memory, `lorelint fix` mends a decimal comma too. For other values there, say what was meant\n"
    "under `[aliases]`."
)
_INVALID_DATE_NOTE = (
    "It also respells a memory's date that the file's name confirms. Unless `calendar` is set, a world's\n"
    "year has twelve months of 30 days, and a project with no world has real dates."
)


def _events_after_fix(loop: "FixLoop") -> Iterator[Event]:
    from lorelint.packs.world.memories.suggested_settings import events_after_fix

    return events_after_fix(loop)


RULES = PackRules(
    topics={
        "Files and fields": (bad_file_name, *file_rules.RULES),
        "Memories": (*field_rules.RULES, *rumors.RULES, *body_rules.RULES, *fades.RULES),
        "The timeline": timeline.RULES,
        "Debris": debris.RULES,
        "Souls": souls.RULES,
    },
    extensions=(
        Extension(bad_file_name, ("memory",), file_rules.check_memory_name),
        Extension(bad_file_name, _NPC_KINDS, souls.check_folder_name),
        Extension(files.unportable_name, _NPC_KINDS, souls.check_portable_name),
        Extension(files.unportable_name, ("town",)),
        Extension(fields.cut_value, ("memory", "soul", "town")),
        Extension(dangling_reference, ("memory", "soul", "town"), field_rules.check_added_references),
        Extension(fields.missing_field, ("memory",), MemoryFieldFaults.check, _MISSING_FIELD_NOTE),
        Extension(fields.invalid_field, ("memory",), MemoryFieldFaults.check, _INVALID_FIELD_NOTE),
        Extension(fields.invalid_date, ("memory",), MemoryFieldFaults.check, _INVALID_DATE_NOTE),
        Extension(fields.unknown_field, ("memory",), MemoryFieldFaults.check),
        *(Extension(rule, ("soul",), souls.SoulFieldFaults.check) for rule in fields.SCHEMA_RULES),
    ),
    events_after_fix=_events_after_fix,
)
