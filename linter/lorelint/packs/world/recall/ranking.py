"""Rank an NPC's memories by the tags that they share with a scene."""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any, NamedTuple

from lorelint.documents.text import composed
from lorelint.packs.world.fading.schedule import Fields, is_defining, is_hearsay, tag_key
from lorelint.regex import regex
from lorelint.settings import Settings

DEFAULT_LIMIT = 3
_STOP_WORDS = """
    a about after again an and are as at be been before but by did for from had has have he heard her him
    his i in into is it its me my not of off on or our out over s she that the their them they this to up
    us was we were when who with you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
"""The words of a slug that say nothing of what a memory is about."""

_BETWEEN_WORDS = regex(r"[-_/,;:.!?()\"“”]+|['’]s\b")
_LEADING_DATE = regex(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}")


@dataclass(frozen=True)
class Recalled:
    """A memory that came to mind. `id` is its file name, and `relevance` the number of tags shared.

    One that only a query's words found has a `relevance` of 1.
    `type`, `date` and `weight` are None only where a project's own schema does without them.
    `town` is None for the NPC's own memory, and otherwise names the town whose memory it is.
    """

    id: str
    type: str | None
    text: str
    relevance: int
    date: str | None
    weight: float | None
    hearsay: bool
    town: str | None = None


class Memory(NamedTuple):
    """A valid memory: its file name, its fields, its body, and the town if it is a town's."""

    name: str
    fields: Fields
    body: str
    town: str | None = None

    @property
    def key(self) -> str:
        """What tells it from the others, since an NPC and their town may each have a file of one name."""
        if self.town:
            return f"{self.town}/{self.name}"
        return self.name


class _MemoryMatch(NamedTuple):
    memory: Memory
    shared_tags: int


def _words_of(key: str) -> set[str]:
    """Split a `tag_key` into its words."""
    return set(_BETWEEN_WORDS.split(key)) - {""}


def _memory_tags(memory: Memory) -> set[str]:
    """Return a memory's subject and tags. If it has no tags, the words of its slug serve."""
    tags = {tag_key(tag) for tag in memory.fields.get("tags", ()) if tag}
    if not tags:
        slug = _LEADING_DATE.sub("", memory.name.removesuffix(".md"))
        tags = _words_of(tag_key(slug)) - STOP_WORDS
    tags.add(tag_key(memory.fields.get("subject", "")))
    return tags


def perception_tags(perception: Mapping[str, Any]) -> set[str]:
    """Return a perception's place, time, entities and tags, each whole and word by word."""
    tags = set()
    for value in _perceived_values(perception):
        # `isinstance` would let true and false pass as numbers.
        if type(value) in (str, int):
            key = tag_key(str(value))
            tags.add(key)
            tags |= _words_of(key)
    return tags


def _perceived_values(perception: Mapping[str, Any]) -> Iterator[object]:
    """Yield the values of a perception that may name something. They can be of any type."""
    location = perception.get("location")
    if isinstance(location, Mapping):
        location = location.get("map")
    yield location
    yield perception.get("time")
    for entity in _as_list(perception.get("entities")):
        if isinstance(entity, Mapping):
            for field in ("id", "name", "type"):
                yield entity.get(field)
        else:
            yield entity
    yield from _as_list(perception.get("tags"))


def _as_list(value: object) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)
    return [value]


def rank_memories(
    memories: Iterable[Memory], tags: Set[str], scores: Mapping[str, float], settings: Settings, limit: int
) -> list[Recalled]:
    """Return the best `limit` of the unfaded memories that share a tag or have a score for their words.

    The order is by shared tags, then score. Then come the NPC's own, the defining, the newest, the heaviest.
    """
    tags = tags - {""}
    matches = []
    for memory in memories:
        if memory.fields.get("faded"):
            continue
        shared_tags = len(tags & _memory_tags(memory))
        if shared_tags or memory.key in scores:
            matches.append(_MemoryMatch(memory, shared_tags))

    def rank(match: _MemoryMatch) -> tuple[int, float, bool, bool, str, float]:
        fields = match.memory.fields
        score = scores.get(match.memory.key, 0)
        is_own = match.memory.town is None
        defining = "weight" in fields and is_defining(fields, settings)
        return match.shared_tags, score, is_own, defining, fields.get("date", ""), fields.get("weight", 0)

    # Sorting is stable, so ties stay in the order of their names.
    matches.sort(key=lambda match: match.memory.name)
    matches.sort(key=rank, reverse=True)
    return [_as_recalled(match) for match in matches[:limit]]


def _as_recalled(match: _MemoryMatch) -> Recalled:
    """Return a match as `recall` gives it. One that shares no tag still has a relevance of 1."""
    fields = match.memory.fields
    return Recalled(
        id=match.memory.name,
        type=fields.get("type"),
        text=composed(match.memory.body),
        relevance=max(match.shared_tags, 1),
        date=fields.get("date"),
        weight=fields.get("weight"),
        hearsay=is_hearsay(fields) or fields.get("type") == "rumor",
        town=match.memory.town,
    )
