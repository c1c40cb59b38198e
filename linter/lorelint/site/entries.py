"""What search can find in the atlas."""

from collections.abc import Iterator

from lorelint.packs.agents.pages import Agent
from lorelint.site import facts
from lorelint.site.collections import RecordView
from lorelint.site.search import Entry
from lorelint.site.survey import Owner
from lorelint.site.text import in_words

_OWNER_BOOST = 2


def _values(data: object) -> Iterator[str]:
    if isinstance(data, dict | list | tuple):
        for value in data.values() if isinstance(data, dict) else data:
            yield from _values(value)
    elif data not in (None, "") and not isinstance(data, bool | float):
        yield in_words(data)


def _joined(*data: object) -> str:
    return " · ".join(_values(data))


def of_owner(owner: Owner) -> Iterator[Entry]:
    """An NPC or a town, and each of its memories."""
    soul = [fact.value for fact in facts.facts(owner.soul, (), ("id", "name"))]
    text = _joined(owner.get("lived", "current_state"), facts.notes(owner), soul)
    place = "Town" if owner.folder.is_town else "NPC"
    yield Entry(owner.url, owner.name, place, text, owner.folder.id, boost=_OWNER_BOOST)
    for memory in owner.memories:
        keywords, name = _joined(owner.name, memory.record.data), f"{owner.folder.id}/{memory.file.name}"
        place = _joined(owner.name, memory.date)
        yield Entry(memory.url, memory.title, place, memory.record.prose or "", name, keywords)


def of_agent(agent: Agent, number: int) -> Entry:
    known = agent.loaded
    text = known and _joined(
        known.must_do, known.must_not_do, known.failure_patterns, known.learnings, {**known.boss_preferences}
    )
    return Entry(f"agents.html#agent-{number}", agent.name, "Agent", text or "")


def of_record(view: RecordView, body: str) -> Entry:
    record = view.record
    text = _joined(body, record.data)
    return Entry(view.url, view.title, view.collection, text, record.id or "", record.path)
