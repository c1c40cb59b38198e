"""Joins a project's schema and the files that it refers to into one document.

Each `$ref` becomes a pointer into that document. A file whose draft is not the first's keeps its `$schema`.
"""

import posixpath
import re
from collections.abc import Callable
from copy import deepcopy
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from lorelint.model import LoreError
from lorelint.schema.dialects import DIALECTS, check_schema
from lorelint.schema.files import SchemaFile, parse
from lorelint.schema.structure import LATEST_DRAFT, pointed_at, subschemas
from lorelint.wording import quoted

_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_NAMES = ("$id", "id", "$anchor", "$dynamicAnchor", "$recursiveAnchor")
# A slip in one of these decides nothing, so it is dropped and the schema is used all the same.
_NOTES = {"title": str, "description": str, "$comment": str, "examples": list, "deprecated": bool}
_ABSOLUTE = re.compile(r"[A-Za-z][\w+.-]*:|/")


def _from_beside(own_id: str, address: str) -> str:
    """An address on the same site as a file's id, as a path from that file."""
    own, other = urlsplit(own_id), urlsplit(address)
    if not other.netloc or other.netloc != own.netloc:
        return address
    return posixpath.relpath(other.path or "/", posixpath.dirname(own.path) or "/")


class _Bundle:
    def __init__(self, path: str, read: Callable[[str], str]) -> None:
        self.read = read
        self.top = SchemaFile(path, parse(path, read(path)), LATEST_DRAFT)
        self.files = {path: self.top}
        self.pending = [(self.top, "")]
        self.used = dict.fromkeys(self.pending)
        """Each schema that a value may be held to, by file and place."""
        self.presumed: set[str] = set()
        """The dynamic anchors that were taken to have only one holder."""

    def add(self, path: str, document: Callable[[], Any]) -> SchemaFile:
        if path not in self.files:
            self.files[path] = SchemaFile(path, document(), self.top.draft)
            self.pending.append((self.files[path], ""))
        return self.files[path]

    def locate(self, file: SchemaFile, at: str, reference: str) -> tuple[SchemaFile, str]:
        """The file and the resource that a reference's address names."""
        address = reference.partition("#")[0]
        if not address:
            return file, file.resource(at)
        full, is_absolute = file.absolute(at, address), _ABSOLUTE.match(address)
        for known in (file, *self.files.values()) if is_absolute else (file,):
            for place, name in known.addresses.items():
                # A path means the file beside this one, even if this one's id was copied from it.
                if name == full and (is_absolute or place or file.resource(at)):
                    return known, place
        # The older drafts' own schemas are one file each, and come with jsonschema.
        if (draft := f"{full.replace('https:', 'http:')}#") in DIALECTS:
            return self.add(draft, lambda: deepcopy(DIALECTS[draft].META_SCHEMA)), ""
        relative = _from_beside(file.addresses[""], full) if is_absolute else address
        path = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), unquote(relative)))
        if _ABSOLUTE.match(path) or path.startswith("../") or ":" in relative.split("/")[0]:
            raise LoreError(
                f"{file.path}: the `$ref` {quoted(reference)} leads outside the project, and lorelint never "
                "fetches a schema. Copy that schema into the project, and refer to it by a relative path."
            )
        return self.add(path, lambda: parse(path, self.read(path))), ""

    def local(self, file: SchemaFile, at: str, word: str, reference: str) -> str:
        """A reference that stands at a place in a file, as a pointer into the joined document."""
        target, resource = self.locate(file, at, reference)
        fragment = unquote(reference.partition("#")[2])
        if word != "$ref" and (resource, fragment) in target.dynamic:
            if ("", fragment) in self.top.dynamic:
                target, resource = self.top, ""
            else:
                self.presumed.add(fragment)
        # Generated schemas give every part an id, and still mean `#` as the whole file.
        for start in (resource, "") if reference.startswith("#") else (resource,):
            place = start + fragment if fragment[:1] in ("", "/") else target.anchors.get((start, fragment))
            if place is not None and isinstance(pointed_at(target.document, place), dict | bool):
                self.pending.append((target, place))
                self.used[target, place] = None
                number = list(self.files).index(target.path)
                return "#" + (f"/$defs/file:{number}" if number else "") + quote(place, safe="/$~:")
        raise LoreError(f"{file.path}: the `$ref` {quoted(reference)} points at no schema.")

    def check_presumed(self) -> None:
        holders = [name for file in self.files.values() for _, name in file.dynamic]
        if any(holders.count(name) > 1 for name in self.presumed):
            raise LoreError(
                f"{self.top.path}: a `$dynamicRef` or `$recursiveRef` could mean several schemas, depending "
                "on the way to it. Use `$ref`, or give its anchor in this file too."
            )


def bundle(path: str, read: Callable[[str], str]) -> dict[str, Any]:
    """Refuses whatever is no JSON Schema, in the name of the file that holds it."""
    joined = _Bundle(path, read)
    top = joined.top.document
    if not isinstance(top, dict) or not isinstance(top.get("$defs", {}), dict):
        raise LoreError(f"{path}: a schema is a JSON object, `{{…}}`, and so is its `$defs`.")
    visited: dict[int, dict[str, Any]] = {}
    while joined.pending:
        file, start = joined.pending.pop()
        schema = pointed_at(file.document, start)
        for at, inner in subschemas(schema, start) if id(schema) not in visited else ():
            if id(inner) not in visited:
                visited[id(inner)] = inner
                for word in [word for word in _REFERENCES if isinstance(inner.get(word), str)]:
                    pointer = joined.local(file, at, word, inner.pop(word))
                    # `$ref` comes first, so one that is there now stands beside a dynamic one.
                    if "$ref" in inner and isinstance(inner.setdefault("allOf", []), list):
                        inner["allOf"].append(extra := {"$ref": pointer})
                        visited[id(extra)] = extra
                    else:
                        inner["$ref"] = pointer
    joined.check_presumed()
    for inner in visited.values():
        slips = [word for word, kind in _NOTES.items() if not isinstance(inner.get(word), kind)]
        for word in (*_NAMES, *slips, *(() if inner is top else ("$schema",))):
            # A file may be a bare map of schemas, with one called `id` or `title`.
            if not isinstance(inner.get(word), dict):
                inner.pop(word, None)
    if "$schema" in top:
        top["$schema"] = joined.top.draft
    for file, place in joined.used:
        # Checking a file takes in its definitions, except for `$defs` before that word was known.
        words = "definitions" if "draft-" in file.draft else r"definitions|\$defs"
        if (file, "") not in joined.used or not re.fullmatch(f"/({words})/[^/]+", place):
            check_schema(pointed_at(file.document, place), file.path, file.draft, place)
    for number, file in enumerate(joined.files.values()):
        if file.draft != joined.top.draft:
            file.document["$schema"] = file.draft
        if number:
            top.setdefault("$defs", {})[f"file:{number}"] = file.document
    return top
