"""What a reader can narrow an owner's memories by."""

from collections import Counter
from typing import Any

from lorelint.packs.world.fading.schedule import tag_key
from lorelint.site.survey import Memory, Owner, Survey

_CHOICES = ("type", "subject", "tag", "fading")
_BY_FATE = {"will-fade": "will fade", "due-to-fade": "will fade", "defining": "stays", "kept": "stays"}


def marks(survey: Survey, memory: Memory) -> dict[str, Any]:
    """A memory's weight, and under each other filter's name the choices that show it."""
    fields, subject = memory.fields, survey.npc(memory.fields.get("subject"))
    fading = "faded" if fields.get("faded") else _BY_FATE.get(survey.fates[memory.file.path].state)
    found: dict[str, list[str | None]] = {
        "type": [fields.get("type")],
        "subject": [subject.name if subject else fields.get("subject")],
        "tag": [tag_key(tag) for tag in fields.get("tags", ()) if tag],
        "fading": [fading, None if fields.get("faded") else "not faded"],
    }
    chosen = {name: sorted({value for value in found[name] if value}) for name in _CHOICES}
    return {**chosen, "weight": fields.get("weight")}


def choices(survey: Survey, owner: Owner) -> dict[str, list[tuple[str, int]]]:
    """Each filter's choices, with how many memories each shows."""
    marked = [marks(survey, memory) for memory in owner.memories]
    counts = {name: Counter(value for each in marked for value in each[name]) for name in _CHOICES}
    return {
        name: sorted(counted.items(), key=lambda choice: choice[0].casefold())
        for name, counted in counts.items()
        if counted
    }
