"""The rules about a memory's fields."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from lorelint.documents.values import ABSENT, value_at
from lorelint.editing.steps import Fix, SetField, fix_fields
from lorelint.model import Finding, KeyPath, Severity
from lorelint.packs.world.fading.schedule import USUAL_WEIGHTS
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.memories.remedies import date_readings, from_settings
from lorelint.packs.world.references import is_known_subject
from lorelint.packs.world.timeline.rules import is_possible_date
from lorelint.records.record import Record
from lorelint.rules.collections.references import dangling_problems
from lorelint.rules.fields import FieldFaults
from lorelint.rules.rule import SAFE, UNSAFE, Masking, Problem, at, rule, silence
from lorelint.schema.validate import Schema
from lorelint.wording import quoted

if TYPE_CHECKING:
    from lorelint.changes.lineage import Lineage


class MemoryFieldFaults(FieldFaults):
    """Also fixes a memory's fields from its other fields, its file's name and the settings."""

    # History refuses a published file that gains this field.
    never_written = ("generated",)

    def __init__(self, record: Record, unit: Folder) -> None:
        super().__init__(record, unit)
        self._folder = unit

    def evident_values(self, keys: KeyPath) -> list[object]:
        """Return the value that the rest of a memory implies for `faded`, `fade_date` or `date`, if any."""
        memory = self.record
        if keys == ("faded",) and value_at(memory.data, ("fade_date",)) in (ABSENT, None):
            return [False]
        faded = value_at(memory.data, ("faded",))
        if keys == ("fade_date",) and (faded is ABSENT or faded is False):
            return [None]
        date_in_name = memory.name[:10]
        # The name starts with `YYYY-MM-DD`. With another digit straight after it, the day is in doubt.
        if keys == ("date",) and self.state.is_date(date_in_name) and not memory.name[10:11].isdigit():
            return [date_in_name]
        return []

    def dates_meant(self, keys: KeyPath) -> list[object]:
        return date_readings(str(value_at(self.record.data, keys)), self.record, keys)

    def fix_from_settings(self, keys: KeyPath, schema: Schema) -> Fix | None:
        """Return a fix that puts in the value which the settings give for a field, if that is valid."""

        def is_valid(value: object) -> bool:
            if keys == ("subject",) and not is_known_subject(value, self._folder):
                return False
            return schema.accepts(keys, value)

        corrections = from_settings(self.record, self._folder, keys, is_valid)
        if corrections is None:
            return None
        return fix_fields(corrections)


def _name_keeps_its_date(lineage: "Lineage", finding: Finding) -> bool | None:
    """Count a mismatch as new if the date in the file's name changed. If not, the values decide."""
    # The first ten characters are `YYYY-MM-DD`.
    if lineage.old.name[:10] == lineage.new.name[:10]:
        return None
    return False


_DATE_IN_NAME = Masking(is_inherited=_name_keeps_its_date)


@rule("date-mismatch", Severity.ERROR, "memory", reads=("date",), repair=UNSAFE, masking=_DATE_IN_NAME)
def date_mismatch(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A memory's `date` differs from the date in its file name.

    Engines sort by the name and reckon by the field, so the two must agree. Either may be the wrong one.

    Correct the `date`, or rename the file with `lorelint rename`. `lorelint fix --unsafe` trusts the
    name.
    """
    date = memory.fields["date"]
    if not memory.name.startswith(date) and memory.name in folder.name_dates:
        date_in_name = memory.name[:10]
        fix = None
        if is_possible_date(date_in_name, folder, memory.get("origin")):
            fix = Fix((SetField(("date",), date_in_name),), safe=False)
        yield Problem(
            at("date"),
            f"`date` is `{date}`, but the file's name says `{date_in_name}`",
            f'Write `date: "{date_in_name}"`, or rename the file to {quoted(date + memory.name[10:], 300)}.',
            fix,
        )


@rule("unknown-npc", Severity.ERROR, "memory", repair=SAFE)
def unknown_npc(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A memory's subject, witness or onlooker is nobody in this world.

    A `subject` is an NPC's id, a record of a collection with `as_subjects`, or one of the `subjects`
    in the settings: `player` and `town`, unless changed. A witness or an onlooker is always an NPC's id.
    What the memory is about in other ways belongs in `tags`.

    Correct the id. For someone new, run `lorelint new npc`, or add them to `subjects`. `lorelint fix`
    mends an id in the wrong letter case, an NPC's full name, and what `[aliases]` names.
    """
    # Most memories name only a subject who exists. Passing over them saves a tenth of a check's time.
    lists_others = "witnesses" in memory.fields or "onlookers" in memory.fields
    if lists_others or not is_known_subject(memory.fields.get("subject"), folder):
        yield from dangling_problems(memory, folder.state, "unknown-npc")


def check_added_references(record: Record, folder: Folder) -> Iterator[Problem]:
    """Return the problems in the fields that `[references]` names. Most projects have none."""
    if not folder.state.settings.references:
        return iter(())
    return dangling_problems(record, folder.state, "dangling-reference")


def _is_usual_weight(weight: float, memory_type: str) -> bool:
    lowest, highest = USUAL_WEIGHTS[memory_type]
    return lowest <= weight <= highest


@rule("unusual-weight", Severity.OFF, "memory", reads=("type", "weight", "source"))
def unusual_weight(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A memory's weight is outside the usual range for its type.

    The ranges are only a guide, so this rule is off until the settings turn it on. A memory with
    `source: rumor`, or an onlooker's, may also use the range of a rumor.

    Change the weight or the type. If both are what you mean, add the line
    `# lorelint: ignore[unusual-weight]` among the fields.
    """
    memory_type = memory.fields["type"]
    weight = memory.fields["weight"]
    if memory_type not in USUAL_WEIGHTS or _is_usual_weight(weight, memory_type):
        return
    is_onlookers = memory_type == "observation" and "origin" in memory.fields
    if (memory.fields["source"] == "rumor" or is_onlookers) and _is_usual_weight(weight, "rumor"):
        return
    lowest, highest = USUAL_WEIGHTS[memory_type]
    usual = f"{lowest} to {highest}"
    yield Problem(
        at("weight"),
        f"a memory of type `{memory_type}` usually weighs {usual}, and this one weighs {weight}",
        f"Change the weight or the type. {silence('unusual-weight')}",
    )


@rule("source-mismatch", Severity.WARNING, "memory", reads=("type", "source"))
def source_mismatch(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A memory's `type` and `source` contradict each other.

    A rumor is something heard, so its source is not `direct`. An interaction is something lived, so its
    source is not `rumor`. The source decides how fast a memory fades.

    Decide whether the NPC was there, and correct the `type` or the `source` to match.
    """
    memory_type = memory.fields["type"]
    source = memory.fields["source"]
    if memory_type == "rumor" and source == "direct":
        hint = f"Write `source: rumor`, or change the type. {silence('source-mismatch')}"
        yield Problem(at("source"), "a rumor is something heard, but `source` is `direct`", hint)
    elif memory_type == "interaction" and source == "rumor":
        hint = f"Write `source: direct`, or change the type. {silence('source-mismatch')}"
        yield Problem(at("source"), "the NPC took part in an interaction, but `source` is `rumor`", hint)


RULES = (date_mismatch, unknown_npc, unusual_weight, source_mismatch)
