"""What a reader can narrow an owner's memories by. `assets/filters.js` does the narrowing."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from lorelint.packs.world.atlas.views import MemoryView, OwnerView, WorldView
from lorelint.packs.world.fading.schedule import tag_key

_MENUS = ("type", "subject", "tag", "fading")
_CHOICE_BY_FATE = {"will-fade": "will fade", "due-to-fade": "will fade", "defining": "stays", "kept": "stays"}


def _sorted_choices(values: Iterable[str | None]) -> list[str]:
    return sorted({value for value in values if value})


def filter_values(world: WorldView, memory: MemoryView) -> dict[str, Any]:
    """Return a memory's weight, and under each menu's name the choices that show the memory."""
    fields = memory.fields
    subject = fields.get("subject")
    npc = world.npc(subject)
    if npc:
        subject = npc.name
    fading: list[str | None] = ["faded"]
    if not fields.get("faded"):
        fate = world.fates[memory.file.path]
        fading = ["not faded", _CHOICE_BY_FATE.get(fate.state)]
    return {
        "type": _sorted_choices([fields.get("type")]),
        "subject": _sorted_choices([subject]),
        "tag": _sorted_choices(tag_key(tag) for tag in fields.get("tags", ()) if tag),
        "fading": _sorted_choices(fading),
        "weight": fields.get("weight"),
    }


def filter_choices(world: WorldView, owner: OwnerView) -> dict[str, list[tuple[str, int]]]:
    """Return each menu's choices, with how many memories each shows. A menu with none is left out."""
    all_values = [filter_values(world, memory) for memory in owner.memories]
    menus = {}
    for menu in _MENUS:
        counts: Counter[str] = Counter()
        for values in all_values:
            counts.update(values[menu])
        if counts:
            menus[menu] = [(choice, counts[choice]) for choice in sorted(counts, key=str.casefold)]
    return menus
