"""What a record's references and links may become: they follow a renaming, and a safe fix mends them."""

from collections.abc import Iterator

from lorelint.changes.change import Change
from lorelint.changes.versions import body
from lorelint.documents.links import Link, links_in
from lorelint.documents.text import spliced
from lorelint.model import KeyPath
from lorelint.records.links import names_for
from lorelint.records.record import Record
from lorelint.records.references import Reference, references, retargeted
from lorelint.sources.snapshot import base_name
from lorelint.wording import Names


def _values_now(change: Change, reference: Reference) -> list[str]:
    record, target, world = reference.record, reference.target, change.head_as_base
    found = change.values_now(target, reference.value, record.path)
    if record.kind.collection and not target.exists(found[0], record.path, world):
        names = target.values(record.path, world)
        alike = names.folded.get(found[0].casefold(), []) if isinstance(names, Names) else []
        found = [*alike, *found] if len(alike) == 1 else found
    return [value for value in found if value != reference.value]


def followed(change: Change, record: Record) -> dict[KeyPath, list[object]]:
    """What each field may hold instead, the likeliest first. A path that ends in `KEY` is a field's name."""
    by_field: dict[tuple[KeyPath, bool], list[tuple[Reference, list[str]]]] = {}
    for reference in references(record, invalid_too=bool(record.kind.collection)):
        if values := _values_now(change, reference):
            by_field.setdefault((reference.keys, reference.is_key), []).append((reference, values))
    found: dict[KeyPath, list[object]] = {}
    for parts in by_field.values():
        for choice in range(max(len(values) for _, values in parts)):
            chosen = [(reference, values[min(choice, len(values) - 1)]) for reference, values in parts]
            for keys, value in retargeted(chosen).items():
                found.setdefault(keys, []).append(value)
    return found


def _destinations(change: Change, link: Link, old: Record, new: Record) -> Iterator[str]:
    """Where a link may be made to lead. Nowhere, if it still leads where it did."""
    then, now = change.base.link_targets, change.head_as_base.link_targets
    was, reached = then.of(link, old.path), now.of(link, new.path)
    if was is not None and (moved := change.path_now(was)) != reached:
        yield moved
    if reached is None:
        name = base_name(link.name.rstrip("/"))
        yield from filter(None, (now.only(name), (only := then.only(name)) and change.path_now(only)))


def relinked(change: Change, old: Record, new: Record) -> str:
    """The old body, with the new one's name in each link that followed its file."""
    text, targets = body(old), change.head_as_base.link_targets
    olds, news = links_in(text), links_in(now := body(new))
    written = {(link.is_wiki, link.name): now[link.start : link.name_end] for link in news}
    edits = []
    for index, link in enumerate(olds):
        twin = news[index] if len(olds) == len(news) else None
        if not link.name or (twin and twin.name == link.name):
            continue
        for path in _destinations(change, link, old, new):
            if twin and targets.of(twin, new.path) == path:
                edits.append(((link.start, link.name_end), now[twin.start : twin.name_end]))
                break
            names = (name for name in names_for(path, new.path, link) if (link.is_wiki, name) in written)
            if name := next((n for n in names if targets.of(link._replace(name=n), new.path) == path), None):
                edits.append(((link.start, link.name_end), written[link.is_wiki, name]))
                break
    return spliced(text, edits)
