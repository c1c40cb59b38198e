"""Works out what a record's references and links may become: they follow a rename, or get a safe fix."""

from collections.abc import Iterator, Mapping
from copy import copy
from typing import Any, TypeVar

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

_Part = TypeVar("_Part", Reference, Link)


def alternative_values(change: Change, record: Record) -> dict[KeyPath, list[object]]:
    """Return what each field of a base's record may hold instead, the likeliest first.

    A key path that ends in `KEY` stands for the field's name.
    """
    alternatives = _reference_alternatives(change, record)
    if record.kind.collection:
        new_id = change.record_ids.get((record.kind.key, record.path))
        if new_id:
            for keys, value in id_field(record, new_id).items():
                alternatives[keys] = [value]
    for keys, text in texts_with_links(record.data):
        for new_text in _relinked_texts(change, record, text):
            alternatives.setdefault(keys, []).append(new_text)
    return alternatives


def _combinations(options: list[tuple[_Part, list[str]]]) -> Iterator[list[tuple[_Part, str]]]:
    """Yield every part with its first option, then every part with its second, and so on.

    A part that has run out of options keeps its last: `a: [1, 2], b: [3]` gives `a=1, b=3`, then `a=2, b=3`.
    """
    most = max((len(values) for _, values in options), default=0)
    for index in range(most):
        yield [(part, values[min(index, len(values) - 1)]) for part, values in options]


# References


def _reference_alternatives(change: Change, record: Record) -> dict[KeyPath, list[object]]:
    """Return what each field that holds references may hold instead. One field can hold several."""
    options_by_field: dict[tuple[KeyPath, bool], list[tuple[Reference, list[str]]]] = {}
    for reference in references(record, invalid_too=bool(record.kind.collection)):
        values = _new_values(change, reference)
        if values:
            field = (reference.keys, reference.is_key)
            options_by_field.setdefault(field, []).append((reference, values))
    alternatives: dict[KeyPath, list[object]] = {}
    for options in options_by_field.values():
        for combination in _combinations(options):
            for keys, value in retargeted(combination).items():
                alternatives.setdefault(keys, []).append(value)
    return alternatives


def _new_values(change: Change, reference: Reference) -> list[str]:
    """Return the values that a reference may be given instead of its own."""
    source = reference.record.path
    target = reference.target
    values = change.values_after_renames(target, reference.value, source)
    if reference.record.kind.collection and not target.exists(
        values[0], source, change.head_under_base_settings
    ):
        # A safe fix corrects the letter case, if only one name differs in that alone.
        names = target.values(source, change.head_under_base_settings)
        if isinstance(names, Names):
            case_variants = names.folded.get(values[0].casefold(), [])
            if len(case_variants) == 1:
                values = [*case_variants, *values]
    return [value for value in values if value != reference.value]


def is_deleted_by_amendment(reference: Reference, change: Change) -> bool:
    """Return whether a reference of the base names something that the change deletes with an amendment."""
    path = reference.path_in(change.base)
    if path is None:
        return False
    amended_paths = [amendment.path for amendment in change.amendments if not amendment.to]
    if not any(within(amended_path, composed(path)) for amended_path in amended_paths):
        return False
    new_values = change.values_after_renames(reference.target, reference.value, reference.record.path)
    new_source = change.path_in_head(reference.record.path)
    return not any(
        reference.target.exists(value, new_source, change.head_under_base_settings) for value in new_values
    )


def with_followed_renames(change: Change, old: Record, new: Record) -> Record:
    """Return the old record, with the new one's value in each field that only followed a rename."""
    if old.data == new.data:
        return old
    alternatives = alternative_values(change, old)
    if not alternatives:
        return old
    record = copy(old)
    record.data = _value_with_followed_renames(old.data, (), new.data, alternatives)
    return record


def _value_with_followed_renames(
    old_value: object, keys: KeyPath, new_data: object, alternatives: Mapping[KeyPath, list[object]]
) -> Any:
    """Return the old value at `keys`, updated wherever the new data has one of its `alternatives`."""
    if isinstance(old_value, list):
        items = []
        for index, item in enumerate(old_value):
            items.append(_value_with_followed_renames(item, (*keys, index), new_data, alternatives))
        return items
    new_value = value_at(new_data, keys)
    if not isinstance(old_value, dict):
        if new_value in alternatives.get(keys, ()):
            return new_value
        return old_value
    added_names = set()
    if isinstance(new_value, dict):
        added_names = new_value.keys() - old_value.keys()
    fields = {}
    for old_name, item in old_value.items():
        new_name = old_name
        for alternative in alternatives.get((*keys, old_name, KEY), ()):
            if alternative in added_names:
                new_name = alternative
                break
        fields[new_name] = _value_with_followed_renames(item, (*keys, old_name), new_data, alternatives)
    return fields


# Links


def relinked_body(change: Change, old: Record, new: Record) -> str:
    """Return the old body, with each link that only followed a moved file spelled as in the new body.

    Comparing the result with the new body then shows only the other edits.
    """
    old_body = body(old)
    new_body = body(new)
    old_links = links_in(old_body)
    new_links = links_in(new_body)
    spellings = {(link.is_wiki, link.name): new_body[link.start : link.name_end] for link in new_links}
    # Links can be paired by their order only if there are as many as before.
    are_paired = len(old_links) == len(new_links)
    edits = []
    for index, link in enumerate(old_links):
        if not link.name:
            continue
        span = (link.start, link.name_end)
        if are_paired:
            new_link = new_links[index]
            if new_link.name == link.name:
                continue
            destination = change.head_under_base_settings.link_targets.of(new_link, new.path)
            if destination and destination in _new_destinations(change, link, old, new.path):
                edits.append((span, new_body[new_link.start : new_link.name_end]))
                continue
        for name in _new_link_names(change, link, old, new.path):
            spelling = spellings.get((link.is_wiki, name))
            if spelling:
                edits.append((span, spelling))
                break
    return spliced(old_body, edits)


def _relinked_texts(change: Change, record: Record, text: str) -> Iterator[str]:
    """Yield what a field's text may read as, once its links have followed their files."""
    new_path = change.path_in_head(record.path)
    options = []
    for link in links_in(text):
        names = list(_new_link_names(change, link, record, new_path))
        if names:
            options.append((link, names))
    for combination in _combinations(options):
        edits = [((link.start, link.name_end), link.spelled(name, text)) for link, name in combination]
        yield spliced(text, edits)


def _new_link_names(change: Change, link: Link, source: Record, new_source_path: str) -> Iterator[str]:
    """Yield the names that a link may be given instead of its own."""
    if not link.name:
        return
    has_moved = parent(new_source_path) != parent(source.path)
    if has_moved and is_relative(link) and change.base.link_targets.of(link, source.path) is None:
        # A dead link goes on naming the same missing file from its page's new folder.
        missing_path = from_folder(parent(source.path), link.name)
        yield next(names_for(missing_path, new_source_path, link))
    new_targets = change.head_under_base_settings.link_targets
    for path in _new_destinations(change, link, source, new_source_path):
        for name in names_for(path, new_source_path, link):
            if new_targets.of(link._replace(name=name), new_source_path) == path:
                yield name


def _new_destinations(change: Change, link: Link, source: Record, new_source_path: str) -> Iterator[str]:
    """Yield the paths that a link may be made to lead to. There are none if it still leads where it did."""
    old_targets = change.base.link_targets
    new_targets = change.head_under_base_settings.link_targets
    old_destination = old_targets.of(link, source.path)
    unedited_destination = new_targets.of(link, new_source_path)
    if old_destination is not None and change.path_in_head(old_destination) != unedited_destination:
        yield change.path_in_head(old_destination)
    if unedited_destination is None and has_links(source.kind):
        # A safe fix leads a dead link to the only file of that name.
        name = base_name(link.name.rstrip("/"))
        new_namesake = new_targets.only(name)
        if new_namesake:
            yield new_namesake
        old_namesake = old_targets.only(name)
        if old_namesake:
            yield change.path_in_head(old_namesake)
