"""The fields and links that name something: what each could name, where it leads, and what leads here."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lsprotocol import types as lsp

from lorelint.documents.field_path import FieldPath
from lorelint.documents.links import Link
from lorelint.documents.text import composed
from lorelint.documents.values import is_own
from lorelint.model import KeyPath, Place, Span
from lorelint.packs.world.folders import World
from lorelint.packs.world.kinds import SOUL
from lorelint.packs.world.references import NPC, SUBJECT
from lorelint.records.index import linking_files, referrers
from lorelint.records.record import File, Record
from lorelint.records.references import Records, names_in, naming_at, target_at, target_of
from lorelint.records.state import State
from lorelint.server.body_links import link_under, links_of
from lorelint.server.session import Page
from lorelint.server.words import Word, word_at, words
from lorelint.settings import ReferenceSpec
from lorelint.sources.snapshot import Entry

TRAITS = ("lived", "traits")
_TRAIT_FIELDS = (FieldPath.of("lived.wounds[].trait_affected"), FieldPath.of("lived.growth[].trait_affected"))


class Destination(NamedTuple):
    """A file, or in it one trait of a soul, one record of many, or the `offset` of a heading."""

    path: str
    trait: str | None = None
    record: Record | None = None
    offset: int = 0


def names_a_trait(file: File, keys: KeyPath) -> bool:
    return file.kind is SOUL and any(field.names(keys) for field in _TRAIT_FIELDS)


def _traits(found: list[Word]) -> list[Word]:
    return [word for word in found if word.role == "key" and word.keys == TRAITS and not is_own(word.text)]


def naming_of(word: Word, file: File) -> ReferenceSpec | None:
    if word.role == "key":
        return naming_at(file.kind, (*word.keys, word.text), is_key=True)
    return naming_at(file.kind, word.keys)


def names_for(page: Page, word: Word, found: list[Word]) -> Sequence[str]:
    """What a word could name, the likeliest first. `found` is the page's words."""
    file, naming = page.file, naming_of(word, page.file)
    if naming is None:
        is_trait = word.role != "key" and names_a_trait(file, word.keys)
        return [trait.text for trait in _traits(found)] if is_trait else []
    target = target_of(naming)
    names, owner = target.values(file.path, page.state), World.of(page.state).folder_of(file.path)
    is_witness = target is NPC and not file.kind.collection
    return [name for name in names if name != owner.id] if is_witness and owner else names


def _of_record(record: Record) -> Destination:
    return Destination(record.path, record=record if record.keys or record.kind.format.is_lines else None)


def follow(state: State, file: File, word: Word, value: str) -> Destination | None:
    """Where a value leads, if it stands in a word's place."""
    if word.role != "key" and names_a_trait(file, word.keys):
        return Destination(file.path, composed(value))
    target = target_of(naming) if (naming := naming_of(word, file)) else None
    if isinstance(target, Records):
        record = state.record(target.collection, composed(value))
        return _of_record(record) if record else None
    path = target.path_of(composed(value), file.path, state) if target else None
    if path and (npc := World.of(state).folder_of(path)) and npc.path == path:
        path = npc.soul_path
    return Destination(path) if path and state.entry(path) is Entry.FILE else None


def _named_in(word: Word, state: State, file: File) -> Iterator[tuple[Span, Destination | None]]:
    naming, text, at = naming_of(word, file), word.text, word.span[0] + len(word.quote)
    for start, end in names_in(text, naming) if naming else [(0, len(text))]:
        is_part = end - start < len(text) and word.typed.startswith(word.quote + text)
        yield (at + start, at + end) if is_part else word.span, follow(state, file, word, text[start:end])


def _of_link(link: Link, state: State, source: str) -> Destination | None:
    path = state.link_targets.of(link, source)
    if not path or state.entry(path) is not Entry.FILE:
        return None
    headings = state.link_targets.headings(path) if link.fragment else None
    return Destination(path, offset=(headings and headings.find(link.fragment, link.is_wiki)) or 0)


def target_under(page: Page, offset: int) -> tuple[Span, Destination] | None:
    """The link or the name at the cursor, and where it leads."""
    if link := link_under(page, offset):
        target = _of_link(link, page.state, page.file.path)
        return target and (link.span, target)
    word = word_at(page.sheet.text, page.file.kind.format, offset)
    named = list(_named_in(word, page.state, page.file)) if word else []
    under = [each for each in named if len(named) == 1 or each[0][0] <= offset <= each[0][1]]
    return next(((span, target) for span, target in under if target), None)


def _locations(page: Page, target: Destination) -> list[lsp.Location]:
    sheet, uri = page.view.sheet(target.path), page.view.uri(target.path)
    if record := target.record:
        keys = next(record.kind.id.values(record.data), ((), None))[0] if record.kind.id else ()
        start, end = record.span(Place(keys)) or (0, 0)
        line = sheet.line(record.line - 1)[0]
        return [lsp.Location(uri, sheet.range((line + start, line + end)))]
    if target.trait is None:
        return [lsp.Location(uri, sheet.range((target.offset, target.offset)))]
    traits = _traits(words(sheet.text, page.file.kind.format))
    return [lsp.Location(uri, sheet.range(word.span)) for word in traits if word.text == target.trait]


def definition(page: Page, offset: int) -> list[lsp.Location]:
    found = target_under(page, offset)
    return _locations(page, found[1]) if found else []


def _around(page: Page, offset: int, word: Word | None) -> Destination:
    """The heading on the cursor's line, or the record that it is in, or else the file."""
    file, row = page.file, page.sheet.position(offset).line
    if file.kind.collection:
        for record in page.state.records(file):
            keys = (*word.keys, word.text) if word else ()
            is_item = record.keys and keys[: len(record.keys)] == record.keys
            if is_item or (file.kind.format.is_lines and not record.items and record.line == row + 1):
                return _of_record(record)
    headings, (start, end) = page.state.link_targets.headings(file.path), page.sheet.line(row)
    offsets = (each.offset for each in (headings.all if headings else ()) if each.level > 1)
    return Destination(file.path, offset=next((at for at in offsets if start <= at <= end), 0))


def _asked_about(page: Page, offset: int) -> Destination | None:
    if found := target_under(page, offset):
        return found[1]
    word = word_at(page.sheet.text, page.file.kind.format, offset)
    keys = word.keys if word and word.role != "key" else ()
    if word and target_at(page.file.kind, keys) not in (None, SUBJECT):
        return None
    return Destination(page.file.path, word.text) if word and _traits([word]) else _around(page, offset, word)


def _identity(target: Destination | None) -> object:
    return target and (target.path, target.trait, target.record and target.record.position, target.offset)


def references(page: Page, offset: int, with_declaration: bool) -> list[lsp.Location]:
    """What names the thing at the cursor, or else this file. A link to a heading names its file too."""
    state, target = page.state, _asked_about(page, offset)
    if target is None:
        return []
    found = _locations(page, target) if with_declaration else []
    files = [page.file] if target.trait else referrers(state, World.of(state).folder_of(target.path))
    naming = {file.path: file for file in files if file.entry is Entry.FILE}
    linking = {} if target.trait or target.record else linking_files(state)
    for path in sorted(naming.keys() | linking.keys()):
        sheet = page.view.sheet(path)
        spans = [
            span
            for word in (words(sheet.text, naming[path].kind.format) if path in naming else ())
            for span, named in _named_in(word, state, naming[path])
            if _identity(named) == _identity(target)
        ]
        spans += [
            link.span
            for link in (links_of(sheet.text, linking[path].kind) if path in linking else ())
            if state.link_targets.of(link, path) == target.path
            and (not target.offset or _of_link(link, state, path) == target)
        ]
        found += [lsp.Location(page.view.uri(path), sheet.range(span)) for span in spans]
    return found
