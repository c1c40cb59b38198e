"""What a record's references and links may become: they follow a renaming, and a safe fix mends them."""

from collections.abc import Iterator
from copy import copy
from itertools import repeat
from typing import Any

from lorelint.changes.change import Change
from lorelint.changes.versions import body
from lorelint.documents.links import Link, links_in
from lorelint.documents.text import composed, spliced
from lorelint.documents.values import KEY, value_at
from lorelint.model import KeyPath
from lorelint.records.file_names import id_field
from lorelint.records.links import from_folder, has_links, is_relative, names_for, texts_with_links
from lorelint.records.record import Record
from lorelint.records.references import Reference, references, retargeted
from lorelint.sources.snapshot import base_name, parent, within
from lorelint.wording import Names


def _values_now(change: Change, reference: Reference) -> list[str]:
    record, target, state = reference.record, reference.target, change.head_as_base
    found = change.values_now(target, reference.value, record.path)
    if record.kind.collection and not target.exists(found[0], record.path, state):
        names = target.values(record.path, state)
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
    if record.kind.collection and (new_id := change.record_ids.get((record.kind.key, record.path))):
        found |= {keys: [value] for keys, value in id_field(record, new_id).items()}
    for keys, text in texts_with_links(record.data):
        for relinked_text in _texts_now(change, record, text):
            found.setdefault(keys, []).append(relinked_text)
    return found


def _texts_now(change: Change, record: Record, text: str) -> Iterator[str]:
    """Yield what a field's text may read as, once its links have followed their files."""
    path_now = change.path_now(record.path)
    choices = {link: list(_names_now(change, link, record, path_now)) for link in links_in(text)}
    for choice in range(max(map(len, choices.values()), default=0)):
        edits = []
        for link, names in choices.items():
            if names:
                name = names[min(choice, len(names) - 1)]
                edits.append(((link.start, link.name_end), link.spelled(name, text)))
        yield spliced(text, edits)


def is_deleted_by_amendment(reference: Reference, change: Change) -> bool:
    """Tell whether a reference of the base names something that the change deletes with an amendment."""
    path = reference.path_in(change.base)
    if path is None:
        return False
    amended = (amendment.path for amendment in change.amendments if not amendment.to)
    if not any(within(amended_path, composed(path)) for amended_path in amended):
        return False
    names_now = change.values_now(reference.target, reference.value, reference.record.path)
    source = change.path_now(reference.record.path)
    return not any(reference.target.exists(name, source, change.head_as_base) for name in names_now)


def caught_up(change: Change, old: Record, new: Record) -> Record:
    """The old record, with the new one's value in each field that only followed what it names."""
    instead = followed(change, old) if old.data != new.data else {}

    def now(value: object, keys: KeyPath) -> Any:
        if isinstance(value, list):
            return [now(item, (*keys, index)) for index, item in enumerate(value)]
        there = value_at(new.data, keys)
        if not isinstance(value, dict):
            return there if there in instead.get(keys, ()) else value
        spare = there.keys() - value.keys() if isinstance(there, dict) else set()
        names = (next(filter(spare.__contains__, instead.get((*keys, key, KEY), ())), key) for key in value)
        return {name: now(value[key], (*keys, key)) for name, key in zip(names, value, strict=True)}

    if not instead:
        return old
    record = copy(old)
    record.data = now(old.data, ())
    return record


def _destinations(change: Change, link: Link, source: Record, source_now: str) -> Iterator[str]:
    """Yield where a link may be made to lead. That is nowhere, if it still leads where it did."""
    then = change.base.link_targets
    now = change.head_as_base.link_targets
    was = then.of(link, source.path)
    reached = now.of(link, source_now)
    if was is not None and change.path_now(was) != reached:
        yield change.path_now(was)
    if reached is None and has_links(source.kind):
        name = base_name(link.name.rstrip("/"))
        namesake_now = now.only(name)
        if namesake_now:
            yield namesake_now
        namesake_then = then.only(name)
        if namesake_then:
            yield change.path_now(namesake_then)


def _names_now(change: Change, link: Link, source: Record, source_now: str) -> Iterator[str]:
    """Yield the names that a link may be given instead of its own."""
    if not link.name:
        return
    has_moved = parent(source_now) != parent(source.path)
    if has_moved and is_relative(link) and change.base.link_targets.of(link, source.path) is None:
        # A dead link goes on naming the same missing file from its page's new folder.
        yield next(names_for(from_folder(parent(source.path), link.name), source_now, link))
    targets = change.head_as_base.link_targets
    for path in _destinations(change, link, source, source_now):
        for name in names_for(path, source_now, link):
            if targets.of(link._replace(name=name), source_now) == path:
                yield name


def relinked(change: Change, old: Record, new: Record) -> str:
    """The old body, with the new one's name in each link that followed its file."""
    text, now, targets = body(old), body(new), change.head_as_base.link_targets
    olds, news, edits = links_in(text), links_in(now), []
    written = {(link.is_wiki, link.name): now[link.start : link.name_end] for link in news}
    # Links can be told by their order only if there are as many as before.
    for link, twin in zip(olds, news if len(olds) == len(news) else repeat(None), strict=False):
        if not link.name or (twin and twin.name == link.name):
            continue
        if twin and targets.of(twin, new.path) in set(_destinations(change, link, old, new.path)):
            edits.append(((link.start, link.name_end), now[twin.start : twin.name_end]))
            continue
        names = (written.get((link.is_wiki, name)) for name in _names_now(change, link, old, new.path))
        if name := next(filter(None, names), None):
            edits.append(((link.start, link.name_end), name))
    return spliced(text, edits)
