"""What a change deleted, and what it rewrote of published history."""

from collections.abc import Iterator

from lorelint.changes.items import held
from lorelint.changes.losses import (
    BodyChanged,
    BytesChanged,
    EntryLost,
    Fate,
    FieldChanged,
    ItemLost,
    Loss,
    PassageLost,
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
_LESSONS = {"MUST_DO": "Must: ", "MUST_NOT_DO": "Must not: ", "success_patterns": "", "failure_patterns": ""}


def summary_of(record: Record) -> str | None:
    """What a record says, in its own words."""
    data = record.data if isinstance(record.data, dict) else {}
    if record.kind.name == "ledger" and isinstance(learnings := data.get("learnings"), dict):
        lists = ((lead, learnings.get(name)) for name, lead in _LESSONS.items())
        lessons = [lead + spelled(each) for lead, items in lists if isinstance(items, list) for each in items]
        return text("; ".join(lessons) or spelled(learnings))
    title = next(filter(None, (text(data.get(name)) for name in _TITLES)), None)
    fields = ", ".join(f"{name}: {spelled(value)}" for name, value in data.items() if name != "id")
    rest = fields if data else spelled(held(record)) if record.keys else record.text
    return title or text(record.prose) or text(rest)


def entry_id(record: Record) -> str | None:
    """What one of a file's many records is called, if anything."""
    return record.id if record.keys or (record.kind.format.is_lines and record.kind.id) else None


def _rewriting(loss: Loss, about: Highlight) -> Highlight:
    match loss:
        case FieldChanged(difference=(keys, was, now)):
            return about._replace(field=dotted(keys), before=plain(was), after=plain(now))
        case BodyChanged(old, new):
            return about._replace(before=text(body(old)), after=text(body(new)))
        case BytesChanged():
            return about._replace(before="its published bytes", after="other bytes")
        case TextChanged(sentences=sentences, how="added"):
            return about._replace(after=" ".join(sentences))
        case TextChanged(sentences=sentences):
            return about._replace(before=" ".join(sentences))
        case PassageLost(text=passage, instead=instead):
            return about._replace(before=text(passage), after=instead or None)
        case Unreadable(old=old, keys=keys, held=values):
            was = plain(values) if keys else summary_of(old)
            return about._replace(field=dotted(keys) or None, before=was, detail="unreadable")
        case ItemLost(keys=keys, item=item):
            return about._replace(field=dotted(keys), before=plain(item), detail="item")
        case EntryLost(old, fate, new):
            return about._replace(
                kind="deleted" if fate is Fate.GONE else "rewritten",
                what="entry",
                field=entry_id(old),
                before=summary_of(old),
                after=new and summary_of(new),
                detail=fate.name.lower() if fate in (Fate.MOVED, Fate.JOINED) else None,
            )


def rewritings(losses: list[Loss], about: Highlight) -> Iterator[Highlight]:
    """The losses of a guarded file, as `about` with what was there. `arcs` tells of a soul's life."""
    for loss in losses:
        told = _rewriting(loss, about)
        if about.what == "soul" and (isinstance(loss, ItemLost) or told.field in ("alive", "last_simulated")):
            continue
        if isinstance(loss, FieldChanged | ItemLost) and (name := entry_id(loss.old)):
            told = told._replace(what="entry", field=f"{name}: {told.field}")
        yield told
