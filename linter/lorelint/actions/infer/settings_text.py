"""Writes collections as TOML, and adds them to settings that exist."""

import tomllib
from collections.abc import Sequence
from typing import Any

import tomlkit

from lorelint.settings import SHARED_FILE, Collection, ReferenceSpec

_LINK_KEYS = ("links", "field_links", "loose_links")
_KEYS = ("name", "files", "front_matter", "records", "max_size", "schema", "id", "file_name", *_LINK_KEYS)


def _one_or_list(values: Sequence[str]) -> Any:
    if len(values) == 1:
        return values[0]
    return list(values)


def _reference_value(spec: ReferenceSpec) -> Any:
    """Return a reference as the settings write it: its target alone, or a table if it has options."""
    if not spec.split and not spec.skip:
        return spec.to
    table = tomlkit.inline_table()
    table["to"] = spec.to
    if spec.split:
        table["split"] = spec.split
    if spec.skip:
        table["skip"] = _one_or_list(spec.skip)
    return table


def _table(collection: Collection, is_inline: bool = False) -> Any:
    """Return a collection as a TOML table, without the keys that have their default."""
    new_table = tomlkit.inline_table if is_inline else tomlkit.table
    defaults = Collection(())
    table = new_table()
    for key in _KEYS:
        value = getattr(collection, key)
        if value == getattr(defaults, key):
            continue
        if key == "files":
            value = _one_or_list(value)
        table[key] = value
    if not is_inline and len(collection.files) > 3:
        table["files"].multiline(True)
    if collection.references:
        references = new_table()
        for path, spec in collection.references.items():
            references[path] = _reference_value(spec)
        table["references"] = references
    return table


def as_toml(collections: Sequence[Collection], file: str | None) -> str:
    """Return collections as the text to add to a settings file of some name."""
    texts = []
    for collection in collections:
        tables = tomlkit.aot()
        tables.append(_table(collection))
        document: dict[str, Any] = {"collections": tables}
        if file == SHARED_FILE:
            document = {"tool": {"lorelint": document}}
        texts.append(tomlkit.dumps(document).strip() + "\n")
    return "\n".join(texts)


def with_collections(text: str, collections: Sequence[Collection], file: str | None) -> str:
    """Return the settings with more collections at their end, or in their list if that is written inline."""
    appended = text
    while appended and not appended.endswith("\n\n"):
        appended += "\n"
    appended += as_toml(collections, file)
    try:
        tomllib.loads(appended)
    except tomllib.TOMLDecodeError:
        # TOML lets no `[[table]]` add to a list, or a table, that is written inline.
        return _with_inline_collections(text, collections, file)
    return appended


def _with_inline_collections(text: str, collections: Sequence[Collection], file: str | None) -> str:
    document: Any = tomlkit.parse(text)
    settings = document
    if file == SHARED_FILE:
        settings = document["tool"]["lorelint"]
    if "collections" not in settings:
        settings["collections"] = tomlkit.array()
    for collection in collections:
        settings["collections"].append(_table(collection, is_inline=True))
    return tomlkit.dumps(document)
