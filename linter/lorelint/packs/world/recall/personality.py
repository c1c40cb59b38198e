"""Who an NPC is, as data for a prompt, and in words."""

from collections.abc import Iterator, Mapping
from typing import Any

from lorelint.documents.phrases import cut, one_line
from lorelint.documents.rendering import without_comments
from lorelint.documents.text import composed
from lorelint.documents.values import WAS_PREFIX
from lorelint.packs.world.fading.schedule import Fields
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.souls.fields import DRIFT_LISTS, traits
from lorelint.records.record import Record

Personality = dict[str, Any]

_BLOCKS = ("core", "lived")
# These are bookkeeping, or are told in another form.
_NOT_COPIED = {
    "": ("id", "last_simulated", "generated", *_BLOCKS),
    "core": (),
    "lived": ("traits", *DRIFT_LISTS),
}
_LABELS = {"relationship_status": "family", "current_state": "present state", "today": "today's date"}

_MIDDLE = 0.5
_FAR_FROM_MIDDLE = 0.2
_VERY_FAR_FROM_MIDDLE = 0.35
# Years of play leave more wounds than a prompt has room for.
_MAX_DRIFTS = 12
_LONGEST_CAUSE = 200


def personality_of(folder: Folder) -> Personality:
    """Return the valid fields of an NPC's soul in one flat mapping, with the project's own among them."""
    soul = folder.soul
    if soul is None:
        return {}
    summaries = {
        "today": folder.today or folder.fact("last_simulated"),
        "traits": list(_notable_traits(soul)),
    }
    for list_name in DRIFT_LISTS:
        summaries[list_name] = _deepest_drifts(folder, soul, list_name)

    personality: Personality = {}
    for block, name, value in _copied_fields(soul):
        # A project's own field may have a name that is taken.
        if name in personality or name in summaries:
            personality[f"{block or 'soul'}.{name}"] = value
        else:
            personality[name] = value
    return personality | summaries


def _copied_fields(soul: Record) -> Iterator[tuple[str, str, object]]:
    """Yield the block, name and value of each field that is told as it is. Front matter has no block."""
    blocks = {"": soul.fields}
    for block in _BLOCKS:
        blocks[block] = soul.get(block) or {}
    for block, fields in blocks.items():
        for name, value in fields.items():
            if name not in _NOT_COPIED[block] and not str(name).startswith(WAS_PREFIX):
                yield block, str(name), _without_notes(value)


def _without_notes(value: object) -> object:
    """Return a value without the HTML comments in its texts, which are a writer's private notes."""
    if isinstance(value, str):
        return without_comments(value)
    if isinstance(value, list):
        return [_without_notes(item) for item in value]
    if isinstance(value, dict):
        return {name: _without_notes(item) for name, item in value.items()}
    return value


def _distance_from_middle(value: float) -> float:
    # Without rounding, 0.7 would be a hair nearer than 0.3.
    return round(abs(value - _MIDDLE), 6)


def _notable_traits(soul: Record) -> Iterator[dict[str, Any]]:
    """Yield each trait that is far from the middle, or has moved from its seed."""
    for name, trait in traits(soul).items():
        if not isinstance(trait, dict) or not isinstance(trait.get("current"), int | float):
            continue
        current = trait["current"]
        seed = trait.get("seed", current)
        if seed != current or _distance_from_middle(current) >= _FAR_FROM_MIDDLE:
            yield {"name": name, "seed": seed, "current": current}


def _deepest_drifts(folder: Folder, soul: Record, list_name: str) -> list[dict[str, Any]]:
    """Return the wounds or the growth that moved a trait most, in the soul's order. The later win a tie."""
    entries = [entry for entry in soul.get("lived", list_name) or () if entry]

    def depth(index: int) -> tuple[float, int]:
        return abs(entries[index].get("drift_amount", 0)), index

    deepest = sorted(range(len(entries)), key=depth, reverse=True)[:_MAX_DRIFTS]
    return [_drift_data(folder, entries[index]) for index in sorted(deepest)]


def _drift_data(folder: Folder, entry: Fields) -> dict[str, Any]:
    """Return a wound or a growth as a prompt gives it, with its cause in words in place of a file's name."""
    return {
        "cause": _cause(folder, entry.get("event_ref", "")),
        "trait": entry.get("trait_affected"),
        "drift": entry.get("drift_amount"),
        "since": entry.get("since_date"),
    }


def _cause(folder: Folder, memory_name: str) -> str | None:
    """Return a memory's gist, or else its first words, or None if it is missing or unreadable."""
    memory = folder.memory(composed(memory_name))
    if memory is None:
        return None
    words = one_line(composed(memory.fields.get("gist") or memory.prose or ""))
    return cut(words, _LONGEST_CAUSE) or words[:_LONGEST_CAUSE] or None


def personality_in_words(personality: Mapping[str, Any]) -> dict[str, Any]:
    """Return a personality under labels that a model can read, with its numbers put in sentences."""
    worded: dict[str, Any] = {}
    for name, value in personality.items():
        if name == "alive":
            worded["death"] = _describe_death(personality)
        elif name == "traits":
            worded["traits, from 0 to 1"] = [_describe_trait(trait) for trait in value]
        elif name in DRIFT_LISTS:
            worded[name] = [_describe_drift(drift) for drift in value]
        elif name != "died":
            label = _LABELS.get(name, name.removeprefix("x-"))
            # Where the label is taken, the field keeps its own name.
            if label in personality or label in worded:
                label = name
            worded[label] = value
    return worded


def _describe_death(personality: Mapping[str, Any]) -> str:
    """Say that an NPC is dead, and since when if that is known. Return the empty text for the living."""
    if personality["alive"]:
        return ""
    if personality.get("died"):
        return f"is dead, and died on {personality['died']}"
    return "is dead"


def _describe_trait(trait: Mapping[str, Any]) -> str:
    """Return words such as `greed is very high (0.9)` or `trust has risen from 0.5 to 0.55`."""
    name = trait["name"]
    seed = trait["seed"]
    current = trait["current"]
    level = _level(current)
    if seed == current:
        return f"{name} is {level} ({current:g})"
    direction = "risen" if current > seed else "fallen"
    movement = f"{name} has {direction} from {seed:g} to {current:g}"
    if level:
        return f"{movement}, which is {level}"
    return movement


def _level(value: float) -> str:
    """Return how high or low a trait's value is, or the empty text if it is near the middle."""
    distance = _distance_from_middle(value)
    if distance < _FAR_FROM_MIDDLE:
        return ""
    side = "high" if value > _MIDDLE else "low"
    if distance >= _VERY_FAR_FROM_MIDDLE:
        return f"very {side}"
    return side


def _describe_drift(drift: Mapping[str, Any]) -> str:
    """Return words such as `the barn burned (trust -0.05 since 0003-04-12)`, or only the cause."""
    cause = drift["cause"] or "something that is not remembered"
    if None in (drift["trait"], drift["drift"], drift["since"]):
        return cause
    return f"{cause} ({drift['trait']} {drift['drift']:+g} since {drift['since']})"
