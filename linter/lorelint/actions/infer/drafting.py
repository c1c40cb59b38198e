"""Turns groups of files into collections, each with its page."""

import math
import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field

from lorelint.actions.infer import fields, identity, links
from lorelint.actions.infer.content import common_folder, ending, is_readme, is_vault, stem
from lorelint.actions.infer.grouping import LARGEST_MIB, Group
from lorelint.actions.infer.references import PossibleTarget, ReferenceFinder
from lorelint.documents.text import MAX_BYTES
from lorelint.packs import TARGETS
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.settings import Collection
from lorelint.sources.snapshot import base_name, join, parent, walk

# These make poor names for a collection.
_VAGUE_NAMES = (
    "data", "records", "entries", "list", "results", "rows", "values", "index", "src", "content", "main",
    "body",
)  # fmt: skip
_PLAIN_PATH_TEMPLATE = re.compile(r"[\w /-]*\{\}\.\w+")


@dataclass
class Draft:
    """A collection in the making. `page` is its field table, and `remarks` what its owner should know."""

    group: Group
    collection: Collection
    records: list[Record] = field(default_factory=list)
    page: str | None = None
    remarks: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.collection.name or ""

    @property
    def is_markdown(self) -> bool:
        return any(sample.is_markdown for sample in self.group.samples)


def _slug(step: str) -> str:
    """Return a folder's or a key's name as a slug, without a leading number that only sets an order."""
    slug = "-".join(re.findall(r"[^\W_]+", step.lower()))[:50]
    return re.sub(r"^\d{1,2}-(?=[^\W\d])", "", slug)


def _name_parts(group: Group) -> list[str]:
    """Return the slugs that a group could be named after: its folders, its file, and its records' keys."""
    paths = group.paths
    is_markdown = group.samples[0].is_markdown
    if group.is_loose and all(map(is_readme, paths)):
        return ["other", "readmes"]
    steps = common_folder(paths).split("/")
    has_one_name = len(set(map(base_name, paths))) == 1
    if has_one_name and not is_markdown and stem(paths[0]) != "index":
        steps.append(stem(paths[0]))
    steps.extend(re.findall(r"[^.*\[\]]+", group.records or ""))
    slugs = [slug for slug in map(_slug, steps) if slug]
    if slugs and not group.is_loose:
        return [slug for slug in slugs if slug not in _VAGUE_NAMES] or slugs
    if is_markdown:
        return ["other", "notes"]
    return ["records"]


def name_for(group: Group, taken: Container[str | None]) -> str:
    """Return a free name for a group: its last name part, with more parts or a number if that is taken."""
    parts = _name_parts(group)
    shortest = parts[-1]
    if shortest in TARGETS:
        shortest += "s"  # In a reference, the word itself means a pack's records.
    for name in (shortest, "-".join(parts[-2:]), "-".join(parts[-3:])):
        if name not in TARGETS and name not in taken:
            return name
    number = 2
    while f"{parts[-1]}-{number}" in taken:
        number += 1
    return f"{parts[-1]}-{number}"


def begin(group: Group, name: str, files: tuple[str, ...]) -> Draft:
    """Return a draft with just enough settings to read a group's records."""
    largest_mib = max(sample.size for sample in group.samples) / MAX_BYTES
    max_size = 1
    if largest_mib > 0.8:
        max_size = min(LARGEST_MIB, math.ceil(largest_mib * 2))  # That leaves room to grow.
    collection = Collection(files, name, front_matter="optional", records=group.records, max_size=max_size)
    return Draft(group, collection)


def _read_records(state: State, draft: Draft) -> list[Record]:
    """Return a draft's readable records, from a state that has its collection."""
    catalog = state.catalogs[draft.name]
    records = []
    for file in catalog.files.values():
        for record in catalog.records(file):
            is_file_of_records = draft.group.records and not record.keys
            if record.data is not None and not is_file_of_records:
                records.append(record)
    return records


def _settle_front_matter(draft: Draft) -> None:
    """Require front matter, unless the files are loose notes or some of them have none."""
    may_lack = draft.group.is_loose or not all(record.regions for record in draft.records)
    if not (draft.is_markdown and may_lack):
        draft.collection = draft.collection._replace(front_matter="required")


def _settle_id(draft: Draft) -> None:
    """Set a draft's `id` and `file_name`, if its own records show them."""
    group = draft.group
    if group.is_loose or group.has_keyed_records:
        return
    id_field = identity.id_field(draft.records, draft.name, group.is_of_files)
    draft.collection = draft.collection._replace(id=id_field)
    if id_field and group.is_of_files:
        draft.collection = draft.collection._replace(file_name=identity.file_name(draft.records, id_field))


def _settle_name_as_id(state: State, draft: Draft, drafts: Sequence[Draft]) -> None:
    """Make `name` the id of files that others call by it, as `tags: [File Transfer]` does."""
    if draft.collection.id or not draft.group.is_of_files or draft.group.is_loose:
        return
    other_records = []
    for other in drafts:
        if other is not draft:
            other_records.extend(other.records)
    may_link_by_name = draft.is_markdown and not is_vault(state.snapshot)
    is_linked = may_link_by_name and links.are_linked_by("name", draft.records)
    if is_linked or identity.is_called_by_name(draft.records, draft.name, other_records):
        draft.collection = draft.collection._replace(id="name")


def _existing_targets(state: State) -> Iterator[PossibleTarget]:
    """Yield what references can lead to already: the packs' records, and the named collections."""
    for content in state.contents:
        for target, ids in content.ids_by_target().items():
            if ids:
                yield PossibleTarget(target, target, set(ids))
    for name, catalog in state.catalogs.items():
        if catalog.declared.name:
            first_path = next(iter(catalog.files), "")
            yield PossibleTarget(name, name, set(catalog.ids), first_path, catalog.is_by_file_name)


def _targets_in(draft: Draft) -> Iterator[PossibleTarget]:
    """Yield the ways to name a draft's records: by their ids and, where those differ, by their files."""
    id_field = draft.collection.id
    paths = draft.group.paths
    file_names = {stem(path) for path in paths}
    if id_field:
        ids = {text for _, text in identity.texts_of(draft.records, id_field)}
        yield PossibleTarget(draft.name, draft.name, ids, paths[0])
        templates = {join(parent(path), "{}." + ending(path)) for path in paths}
        if draft.group.is_of_files and len(templates) == 1:
            [template] = templates
            if _PLAIN_PATH_TEMPLATE.fullmatch(template):
                yield PossibleTarget(template, draft.name, file_names, paths[0])
    elif draft.group.is_of_files:
        yield PossibleTarget(draft.name, draft.name, file_names, paths[0], by_file_name=True)
    else:
        keys = {record.id for record in draft.records if record.keys and record.id}
        yield PossibleTarget(draft.name, draft.name, keys, paths[0])


def _reference_finder(state: State, drafts: Sequence[Draft]) -> ReferenceFinder:
    targets = list(_existing_targets(state))
    for draft in drafts:
        targets.extend(_targets_in(draft))
    note_names = set()
    for path, _ in walk(state.snapshot, ""):
        if not path.startswith(".git/"):
            note_names.add(base_name(path).casefold().removesuffix(".md"))
    return ReferenceFinder(targets, note_names)


def _settle_fields(draft: Draft, finder: ReferenceFinder) -> None:
    """Set a draft's references, and make its field table."""
    records = draft.records
    with_fields = sum(bool(record.fields) for record in records)
    if draft.group.is_loose or not with_fields:
        return
    references = finder.references(draft.name, records, draft.collection.id)
    draft.collection = draft.collection._replace(references=references)
    if with_fields * 3 < len(records) or with_fields < min(2, len(records)):
        return  # A few notes with fields among many without are no convention.
    name_paths = {path.replace("[]", "") for path in references}
    if draft.collection.id:
        name_paths.add(draft.collection.id)
    rows, oddities = fields.describe(fields.Field(record.fields for record in records), name_paths)
    if rows:
        draft.page = fields.page(draft.name, rows)
    draft.remarks.extend(f"{oddity}, which `check` will report." for oddity in oddities)


def _settle_links(state: State, draft: Draft) -> None:
    draft.collection, remark = links.with_links(state, draft.collection, draft.records, draft.group.paths)
    if remark:
        draft.remarks.append(remark)


def complete(state: State, drafts: Sequence[Draft]) -> None:
    """Read the drafts' records as `check` will, and fill in all that they show."""
    drafted_state = links.with_only(state, [draft.collection for draft in drafts])
    # Each loop needs what the one before it has found of all the drafts.
    for draft in drafts:
        draft.records = _read_records(drafted_state, draft)
        _settle_front_matter(draft)
        _settle_id(draft)
    for draft in drafts:
        _settle_name_as_id(state, draft, drafts)
    finder = _reference_finder(state, drafts)
    for draft in drafts:
        _settle_fields(draft, finder)
        if draft.is_markdown:
            _settle_links(state, draft)
