"""The fields that name something else: what each could name, where it leads, and what leads to a file."""

from collections.abc import Sequence
from typing import NamedTuple

from lsprotocol import types as lsp

from lorelint.documents.field_path import FieldPath
from lorelint.documents.text import composed
from lorelint.documents.values import is_own
from lorelint.model import KeyPath
from lorelint.records import kinds
from lorelint.records.index import referrers
from lorelint.records.record import File
from lorelint.records.references import NPC, SUBJECT, target_at
from lorelint.records.world import World
from lorelint.server.session import Page
from lorelint.server.words import Word, word_at, words
from lorelint.sources.snapshot import Entry

TRAITS = ("lived", "traits")
_TRAIT_FIELDS = (FieldPath.of("lived.wounds[].trait_affected"), FieldPath.of("lived.growth[].trait_affected"))


class Destination(NamedTuple):
    """A file, or one trait in a soul."""

    path: str
    trait: str | None = None


def names_a_trait(file: File, keys: KeyPath) -> bool:
    return file.kind is kinds.SOUL and any(field.names(keys) for field in _TRAIT_FIELDS)


def _traits(found: list[Word]) -> list[Word]:
    return [word for word in found if word.role == "key" and word.keys == TRAITS and not is_own(word.text)]


def names_for(page: Page, keys: KeyPath, found: list[Word]) -> Sequence[str]:
    """What the field at `keys` could name, the likeliest first. `found` is the page's words."""
    file, target = page.file, target_at(page.file.kind, keys)
    if target is None:
        return [word.text for word in _traits(found)] if names_a_trait(file, keys) else []
    names, owner = target.values(file.path, page.world), page.world.folder_of(file.path)
    is_witness = target is NPC and not file.kind.collection
    return [name for name in names if name != owner.id] if is_witness and owner else names


def follow(world: World, file: File, keys: KeyPath, value: str) -> Destination | None:
    if names_a_trait(file, keys):
        return Destination(file.path, composed(value))
    target = target_at(file.kind, keys)
    path = target.path_of(composed(value), file.path, world) if target else None
    if path and (npc := world.folder_of(path)) and npc.path == path:
        path = npc.soul_path
    return Destination(path) if path and world.entry(path) is Entry.FILE else None


def target_of(word: Word, world: World, file: File) -> Destination | None:
    return follow(world, file, word.keys, word.text) if word.role != "key" else None


def _locations(page: Page, target: Destination) -> list[lsp.Location]:
    sheet, uri = page.view.sheet(target.path), page.view.uri(target.path)
    if target.trait is None:
        return [lsp.Location(uri, sheet.range((0, 0)))]
    traits = _traits(words(sheet.text, page.file.kind.format))
    return [lsp.Location(uri, sheet.range(word.span)) for word in traits if word.text == target.trait]


def definition(page: Page, offset: int) -> list[lsp.Location]:
    word = word_at(page.sheet.text, page.file.kind.format, offset)
    target = word and target_of(word, page.world, page.file)
    return _locations(page, target) if target else []


def references(page: Page, offset: int, with_declaration: bool) -> list[lsp.Location]:
    """What names the thing at the cursor, or else this file."""
    word = word_at(page.sheet.text, page.file.kind.format, offset)
    keys = word.keys if word and word.role != "key" else ()
    if word and (names_a_trait(page.file, keys) or target_at(page.file.kind, keys) not in (None, SUBJECT)):
        target = target_of(word, page.world, page.file)
    elif word and _traits([word]):
        target = Destination(page.file.path, word.text)
    else:
        target = (word and target_of(word, page.world, page.file)) or Destination(page.file.path)
    if target is None:
        return []
    found = _locations(page, target) if with_declaration else []
    files = [page.file] if target.trait else referrers(page.world, page.world.folder_of(target.path))
    for _, file in sorted({file.path: file for file in files if file.entry is Entry.FILE}.items()):
        sheet = page.view.sheet(file.path)
        found += [
            lsp.Location(page.view.uri(file.path), sheet.range(word.span))
            for word in words(sheet.text, file.kind.format)
            if target_of(word, page.world, file) == target
        ]
    return found
