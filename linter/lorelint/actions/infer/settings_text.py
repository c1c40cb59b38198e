"""Writes collections as TOML, and adds them to settings that exist."""

import tomllib
from collections.abc import Sequence
from typing import Any

import tomlkit

from lorelint.settings import SHARED_FILE, Collection, ReferenceSpec

_LINK_KEYS = ("links", "field_links", "loose_links")
_KEYS = ("name", "files", "front_matter", "records", "max_size", "schema", "id", "file_name", *_LINK_KEYS)


def _one_or_list(values: Sequence[str]) -> Any:
    return values[0] if len(values) == 1 else list(values)


def _naming(naming: ReferenceSpec) -> Any:
    if not (naming.split or naming.skip):
        return naming.to
    table = tomlkit.inline_table()
    given = {"to": naming.to, "split": naming.split, "skip": _one_or_list(naming.skip)}
    table.update({key: value for key, value in given.items() if value})
    return table


def _table(collection: Collection, is_inline: bool = False) -> Any:
    new = tomlkit.inline_table if is_inline else tomlkit.table
    table, default = new(), Collection(())
    for key in _KEYS:
        if (value := getattr(collection, key)) != getattr(default, key):
            table[key] = _one_or_list(value) if key == "files" else value
    if not is_inline and len(collection.files) > 3:
        table["files"].multiline(True)
    if collection.references:
        references = new()
        references.update({path: _naming(naming) for path, naming in collection.references.items()})
        table["references"] = references
    return table


def as_toml(collections: Sequence[Collection], file: str | None) -> str:
    texts = []
    for collection in collections:
        tables = tomlkit.aot()
        tables.append(_table(collection))
        own = {"collections": tables}
        texts.append(
            tomlkit.dumps({"tool": {"lorelint": own}} if file == SHARED_FILE else own).strip() + "\n"
        )
    return "\n".join(texts)


def with_collections(text: str, collections: Sequence[Collection], file: str | None) -> str:
    """The settings with more collections at their end, or in their list if that is written inline."""
    gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
    longer = text + gap + as_toml(collections, file)
    try:
        tomllib.loads(longer)
    except tomllib.TOMLDecodeError:
        document: Any = tomlkit.parse(text)
        own = document["tool"]["lorelint"] if file == SHARED_FILE else document
        if "collections" not in own:
            own["collections"] = tomlkit.array()
        own["collections"].extend(_table(each, is_inline=True) for each in collections)
        return tomlkit.dumps(document)
    return longer
