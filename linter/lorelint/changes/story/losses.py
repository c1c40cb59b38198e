"""What a change deleted, and what it rewrote of published history."""

from collections.abc import Iterator

from lorelint.changes.losses import (
    BodyChanged,
    Changed,
    EntryLost,
    Fate,
    FieldChanged,
    ItemLost,
    TextChanged,
    Unreadable,
)
from lorelint.changes.story import Highlight
from lorelint.changes.story.fields import plain, text
from lorelint.changes.versions import body
from lorelint.model import dotted
from lorelint.records.record import Record
from lorelint.wording import spelled

_TITLES = ("learning", "summary", "title", "name", "reason")


def gist(record: Record) -> str | None:
    """What a record says, in its own words."""
    data = record.data if isinstance(record.data, dict) else {}
    if record.kind.name == "ledger" and isinstance(learnings := data.get("learnings"), dict):
        leads = {
            "MUST_DO": "Must: ",
            "MUST_NOT_DO": "Must not: ",
            "success_patterns": "",
            "failure_patterns": "",
        }
        lists = ((lead, learnings.get(name)) for name, lead in leads.items())
        lessons = [lead + spelled(each) for lead, items in lists if isinstance(items, list) for each in items]
        return text("; ".join(lessons) or spelled(learnings))
    title = next(filter(None, (text(data.get(name)) for name in _TITLES)), None)
    fields = ", ".join(f"{name}: {spelled(value)}" for name, value in data.items() if name != "id")
    return title or text(record.prose) or text(fields if data or record.keys else record.text)


def rewritings(file: Changed, about: Highlight) -> Iterator[Highlight]:
    """The losses of a guarded file, as `about` with what was there. `arcs` tells of a soul's life."""
    for loss in file.losses:
        match loss:
            case FieldChanged(difference=(("alive" | "last_simulated",), _, _)) if about.what == "soul":
                pass
            case FieldChanged(difference=(keys, was, now)):
                yield about._replace(field=dotted(keys), before=plain(was), after=plain(now))
            case BodyChanged(old, new):
                yield about._replace(before=text(body(old)), after=text(body(new)))
            case TextChanged(sentences=sentences, how="added"):
                yield about._replace(after=" ".join(sentences))
            case TextChanged(sentences=sentences):
                yield about._replace(before=" ".join(sentences))
            case Unreadable(old=old, keys=keys, held=held):
                was = plain(held) if keys else gist(old)
                yield about._replace(field=dotted(keys) or None, before=was, detail="unreadable")
            case ItemLost() if about.what == "soul":
                pass
            case ItemLost(keys=keys, item=item):
                yield about._replace(field=dotted(keys), before=plain(item), detail="item")
            case EntryLost(old, fate, new):
                yield about._replace(
                    kind="deleted" if fate is Fate.GONE else "rewritten",
                    what="entry",
                    before=gist(old),
                    after=new and gist(new),
                    detail=fate.name.lower() if fate in (Fate.MOVED, Fate.JOINED) else None,
                )
