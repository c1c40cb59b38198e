"""Which memories a set of tags brings to mind, and the tags that a memory and a perception have."""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any, NamedTuple

from lorelint.documents.text import composed
from lorelint.packs.world.fading.schedule import Fields, is_defining, is_hearsay, tag_key
from lorelint.regex import regex
from lorelint.settings import Settings

LIMIT = 3
_IDLE = """
    a about after again an and are as at be been before but by did for from had has have he heard her him
    his i in into is it its me my not of off on or our out over s she that the their them they this to up
    us was we were when who with you your
"""
IDLE_WORDS = frozenset(_IDLE.split())
"""The words of a slug that say nothing of what a memory is about."""

_BETWEEN_WORDS = regex(r"[-_/,;:.!?()\"“”]+|['’]s\b")
_DATE = regex(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}")


@dataclass(frozen=True)
class Recalled:
    """A memory that came to mind. `id` is its file name, and `relevance` the number of tags shared.

    One that only a query's words found has a `relevance` of 1.
    `type`, `date` and `weight` are None only where a project's own schema does without them.
    """

    id: str
    type: str | None
    text: str
    relevance: int
    date: str | None
    weight: float | None
    hearsay: bool


class Memory(NamedTuple):
    name: str
    fields: Fields
    body: str


def _words(key: str) -> Set[str]:
    return set(_BETWEEN_WORDS.split(key)) - {""}


def memory_tags(name: str, fields: Fields) -> set[str]:
    """Its subject and its tags, or without any the words of its slug."""
    tags = {tag_key(tag) for tag in fields.get("tags", ()) if tag}
    tags = tags or {*_words(tag_key(_DATE.sub("", name.removesuffix(".md")))) - IDLE_WORDS}
    return tags | {tag_key(fields.get("subject", ""))}


def _listed(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _named(perception: Mapping[str, Any]) -> Iterator[object]:
    location = perception.get("location")
    yield location.get("map") if isinstance(location, Mapping) else location
    yield perception.get("time")
    for entity in _listed(perception.get("entities")):
        yield from map(entity.get, ("id", "name", "type")) if isinstance(entity, Mapping) else [entity]
    yield from _listed(perception.get("tags"))


def perception_tags(perception: Mapping[str, Any]) -> set[str]:
    """The place, the time, the entities and the tags, each whole and word by word."""
    keys = {tag_key(str(name)) for name in _named(perception) if type(name) in (str, int)}
    return keys.union(*map(_words, keys))


def brought_to_mind(
    memories: Iterable[Memory], tags: Set[str], scores: Mapping[str, float], settings: Settings, limit: int
) -> list[Recalled]:
    """The best `limit` of the memories that have not faded, and share a tag or score by their words."""
    tags = tags - {""}
    found = [
        (shared, memory)
        for memory in memories
        if not memory.fields.get("faded")
        and ((shared := len(tags & memory_tags(memory.name, memory.fields))) or memory.name in scores)
    ]

    def rank(match: tuple[int, Memory]) -> tuple[int, float, bool, str, float]:
        shared, (name, fields, _) = match
        defining = "weight" in fields and is_defining(fields, settings)
        return shared, scores.get(name, 0), defining, fields.get("date", ""), fields.get("weight", 0)

    found.sort(key=lambda match: match[1].name)
    found.sort(key=rank, reverse=True)
    return [
        Recalled(
            name,
            fields.get("type"),
            composed(body),
            max(shared, 1),
            fields.get("date"),
            fields.get("weight"),
            is_hearsay(fields) or fields.get("type") == "rumor",
        )
        for shared, (name, fields, body) in found[:limit]
    ]
