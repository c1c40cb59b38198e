"""The fields that name something else: what each could name, where it leads, and what leads to a file."""

import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple

from lsprotocol import types as lsp

from lorelint.documents.text import Malformed
from lorelint.documents.values import is_own
from lorelint.model import KeyPath
from lorelint.records.references import Reference, field_steps
from lorelint.records.units import File, Folder
from lorelint.records.world import World
from lorelint.rules.collections import possible_values
from lorelint.rules.souls import DRIFT_LISTS
from lorelint.server.session import Page
from lorelint.server.words import Word, word_at, words
from lorelint.sources.snapshot import Entry, base_name

TRAITS = ("lived", "traits")


class Link(NamedTuple):
    """What a field names. For `file`, `pattern` is a path with `{}` in it."""

    to: Literal["subject", "npc", "origin", "event", "trait", "file"]
    pattern: str = ""


class Target(NamedTuple):
    """A file, or one trait in a soul."""

    path: str
    trait: str | None = None


def link_at(file: File, keys: KeyPath) -> Link | None:
    names = tuple(key for key in keys if isinstance(key, str))
    if file.kind.collection:
        for field, target in file.kind.collection.references.items():
            if names == tuple(step for step in field_steps(field) if step != "[]"):
                return Link("npc") if target == "npc" else Link("file", target)
    match file.kind.name, *names:
        case "memory", "subject":
            return Link("subject")
        case "memory", "witnesses":
            return Link("npc")
        case "memory", "origin":
            return Link("origin")
        case "soul" | "town", "lived", drifts, "event_ref" if drifts in DRIFT_LISTS:
            return Link("event")
        case "soul", "lived", drifts, "trait_affected" if drifts in DRIFT_LISTS:
            return Link("trait")
    return None


def _traits(found: list[Word]) -> list[Word]:
    return [word for word in found if word.role == "key" and word.keys == TRAITS and not is_own(word.text)]


def names_for(link: Link, page: Page, found: list[Word]) -> list[str]:
    """The values that a link could have, the likeliest first. `found` is the page's words."""
    world, folder = page.world, page.world.folder_of(page.file.path)
    match link.to:
        case "subject":
            return [*world.settings.subjects, *world.npc_ids]
        case "npc":
            owner = folder.id if folder and page.file.kind.name == "memory" else None
            return [npc for npc in world.npc_ids if npc != owner]
        case "event":
            return sorted(folder.memory_names if folder else (), reverse=True)
        case "trait":
            return [word.text for word in _traits(found)]
        case "origin":
            day, npcs = page.file.name[:10], (npc for npc in world.folders if not npc.is_town)
            told = [
                (name.startswith(day), name, npc.id)
                for npc in npcs
                for name in npc.memory_names
                if npc is not folder or name != page.file.name
            ]
            return [f"{npc}/{name}" for _, name, npc in sorted(told, reverse=True)]
        case "file":
            return sorted(possible_values(link.pattern, world))


def _memory(owner: Folder | None, name: str) -> Target | None:
    if owner is None or name not in owner.memory_names:
        return None
    return Target(f"{owner.memory_folder}/{owner.memory_names[name]}")


def follow(link: Link, value: str, world: World, file: File) -> Target | None:
    value, target = unicodedata.normalize("NFC", value), None
    match link.to:
        case "subject" | "npc":
            target = Target(npc.soul_path) if (npc := world.npc(value)) else None
        case "event":
            target = _memory(world.folder_of(file.path), value)
        case "origin":
            teller, _, name = value.partition("/")
            target = _memory(world.npc(teller), name)
        case "trait":
            target = Target(file.path, value)
        case "file":
            target = Target(Reference((), value, link.pattern).path)
    return target if target and world.entry(target.path) is Entry.FILE else None


def target_of(word: Word, world: World, file: File) -> Target | None:
    link = link_at(file, word.keys) if word.role != "key" else None
    return link and follow(link, word.text, world, file)


def _locations(page: Page, target: Target) -> list[lsp.Location]:
    sheet, uri = page.view.sheet(target.path), page.view.uri(target.path)
    if target.trait is None:
        return [lsp.Location(uri, sheet.range((0, 0)))]
    traits = _traits(words(sheet.text, page.file.kind.form))
    return [lsp.Location(uri, sheet.range(word.span)) for word in traits if word.text == target.trait]


def definition(page: Page, offset: int) -> list[lsp.Location]:
    word = word_at(page.sheet.text, page.file.kind.form, offset)
    target = word and target_of(word, page.world, page.file)
    return _locations(page, target) if target else []


def _might_name(world: World, target: Target) -> Iterator[File]:
    """The files worth reading word by word."""
    folder = world.folder_of(target.path)
    name = folder.id if folder and folder.soul_path == target.path else base_name(target.path)
    # A name outside ASCII may be written in another normal form, or with escapes.
    needle = name.encode() if name.isascii() and not target.trait else b""
    files = {file.path: file for unit in world.units for file in unit.files if file.entry is Entry.FILE}
    for path, file in sorted(files.items()):
        if target.trait and path != target.path:
            continue
        try:
            if (file.kind.collection and file.kind.collection.references) or (
                file.kind.name in ("memory", "soul", "town") and needle in world.snapshot.read(path)
            ):
                yield file
        except Malformed:
            continue


def references(page: Page, offset: int, with_declaration: bool) -> list[lsp.Location]:
    """What names the thing at the cursor, or else this file."""
    word = word_at(page.sheet.text, page.file.kind.form, offset)
    if word and word.role != "key" and link_at(page.file, word.keys) and word.keys != ("subject",):
        target = target_of(word, page.world, page.file)
    elif word and _traits([word]):
        target = Target(page.file.path, word.text)
    else:
        target = (word and target_of(word, page.world, page.file)) or Target(page.file.path)
    if target is None:
        return []
    found = _locations(page, target) if with_declaration else []
    for file in _might_name(page.world, target):
        sheet = page.view.sheet(file.path)
        found += [
            lsp.Location(page.view.uri(file.path), sheet.range(word.span))
            for word in words(sheet.text, file.kind.form)
            if target_of(word, page.world, file) == target
        ]
    return found
