"""Turns groups of files into collections, each with its page."""

import math
import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count

from lorelint.actions.infer import fields, identity, links
from lorelint.actions.infer.content import common_folder, ending, is_readme, is_vault, stem
from lorelint.actions.infer.grouping import LARGEST, Group
from lorelint.actions.infer.references import Finder, Target
from lorelint.documents.text import MAX_BYTES
from lorelint.packs.world.folders import World
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.settings import Collection
from lorelint.sources.snapshot import base_name, join, parent, walk

_SAYS_NOTHING = (
    "data", "records", "entries", "list", "results", "rows", "values", "index", "src", "content", "main",
    "body",
)  # fmt: skip
_PLAIN_PLACE = re.compile(r"[\w /-]*\{\}\.\w+")


@dataclass
class Draft:
    """A collection in the making. `remarks` are what its owner should know of it."""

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
        return any(each.is_markdown for each in self.group.samples)


def name_for(group: Group, taken: Container[str | None]) -> str:
    """After the key that holds the records, or their file, or its folder."""
    paths = group.paths
    steps = common_folder(paths).split("/")
    has_one_name = len(set(map(base_name, paths))) == 1
    if has_one_name and not group.samples[0].is_markdown and stem(paths[0]) != "index":
        steps.append(stem(paths[0]))
    steps += re.findall(r"[^.*\[\]]+", group.records or "")
    slugs = [slug for step in steps if (slug := "-".join(re.findall(r"[^\W_]+", step.lower()))[:50])]
    slugs = [re.sub(r"^\d{1,2}-(?=[^\W\d])", "", slug) for slug in slugs]  # It only puts folders in order.
    slugs = [slug for slug in slugs if slug not in _SAYS_NOTHING] or slugs
    if group.is_loose or not slugs:
        slugs = ["other", "notes"] if group.samples[0].is_markdown else ["records"]
    if group.is_loose and all(map(is_readme, paths)):
        slugs = ["other", "readmes"]
    names = [slugs[-1] + "s" * (slugs[-1] == "npc"), "-".join(slugs[-2:]), "-".join(slugs[-3:])]
    numbered = (f"{slugs[-1]}-{number}" for number in count(2))
    return next(name for name in chain(names, numbered) if name != "npc" and name not in taken)


def begin(group: Group, name: str, files: tuple[str, ...]) -> Draft:
    largest = max(each.size for each in group.samples) / MAX_BYTES
    # Twice what is needed leaves room to grow.
    size = 1 if largest <= 0.8 else min(LARGEST, math.ceil(largest * 2))
    return Draft(
        group, Collection(files, name, front_matter="optional", records=group.records, max_size=size)
    )


def _identify(draft: Draft) -> None:
    group, records = draft.group, draft.records
    are_files = group.is_of_files
    may_lack = draft.is_markdown and (group.is_loose or not all(each.regions for each in records))
    draft.collection = draft.collection._replace(front_matter="optional" if may_lack else "required")
    if not group.is_loose and not (group.records or "").endswith("*"):
        key = identity.id_field(records, draft.name, are_files)
        template = identity.file_name(records, key) if key and are_files else None
        draft.collection = draft.collection._replace(id=key, file_name=template)


def _identify_by_name(state: State, draft: Draft, drafts: Sequence[Draft]) -> None:
    """Files that others call by their `name`, as `tags: [File Transfer]` does, have that as their id."""
    if not draft.collection.id and draft.group.is_of_files and not draft.group.is_loose:
        others = (record for each in drafts if each is not draft for record in each.records)
        is_linked = (
            draft.is_markdown and not is_vault(state.snapshot) and links.are_linked_by("name", draft.records)
        )
        if is_linked or identity.is_called_by_name(draft.records, draft.name, others):
            draft.collection = draft.collection._replace(id="name")


def _targets(state: State, drafts: Sequence[Draft]) -> Iterator[Target]:
    if World.of(state).npc_ids():
        yield Target("npc", "npc", set(World.of(state).npc_ids()))
    for name, catalog in state.catalogs.items():
        if catalog.declared.name:
            yield Target(name, name, set(catalog.ids), next(iter(catalog.files), ""), catalog.is_by_file_name)
    for draft in drafts:
        key, paths = draft.collection.id, draft.group.paths
        are_files = draft.group.is_of_files
        if key:
            ids = {text for _, text in identity.texts_of(draft.records, key)}
        elif are_files:
            ids = set(map(stem, paths))
        else:
            ids = {each.id for each in draft.records if each.keys and each.id}
        yield Target(draft.name, draft.name, ids, paths[0], are_files and not key)
        places = {join(parent(path), "{}." + ending(path)) for path in paths}
        if key and are_files and len(places) == 1 and _PLAIN_PLACE.fullmatch(place := places.pop()):
            yield Target(place, draft.name, set(map(stem, paths)), paths[0])


def _describe(draft: Draft, finder: Finder) -> None:
    records = draft.records
    if draft.group.is_loose or not any(each.fields for each in records):
        return
    references = finder.references(draft.name, records, draft.collection.id)
    draft.collection = draft.collection._replace(references=references)
    # A few notes with fields among many without are no convention.
    described = sum(bool(each.fields) for each in records)
    if described * 3 >= len(records) and described >= min(2, len(records)):
        naming = {path.replace("[]", "") for path in (*references, draft.collection.id or "")}
        rows, odd = fields.describe(fields.Field(each.fields for each in records), naming)
        draft.page = fields.page(draft.name, rows) if rows else None
        draft.remarks += [f"{each}, which `check` will report." for each in odd]


def complete(state: State, drafts: Sequence[Draft]) -> None:
    """Reads the records as `check` will, and fills in all that they show."""
    reading = links.with_only(state, [draft.collection for draft in drafts])
    for draft in drafts:
        catalog = reading.catalogs[draft.name]
        read = (record for file in catalog.files.values() for record in catalog.records(file))
        draft.records = [
            each for each in read if each.data is not None and (each.keys or not draft.group.records)
        ]
        _identify(draft)
    for draft in drafts:
        _identify_by_name(state, draft, drafts)
    names = (
        base_name(path).casefold() for path, _ in walk(state.snapshot, "") if not path.startswith(".git/")
    )
    finder = Finder(list(_targets(state, drafts)), {name.removesuffix(".md") for name in names})
    for draft in drafts:
        _describe(draft, finder)
        if draft.is_markdown:
            draft.collection, remark = links.with_links(
                state, draft.collection, draft.records, draft.group.paths
            )
            draft.remarks += [remark] if remark else []
