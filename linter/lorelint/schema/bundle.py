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
from lorelint.schema.files import parse
from lorelint.schema.structure import LATEST_DRAFT, draft_named, pointed_at, subschemas
from lorelint.wording import quoted

_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_IDS = ("$id", "id")
_ANCHORS = ("$anchor", "$dynamicAnchor")
_ABSOLUTE = re.compile(r"[A-Za-z][\w+.-]*:")


class _File:
    def __init__(self, path: str, document: Any, usual_draft: str) -> None:
        self.path, self.document = path, document
        declared = document.get("$schema", "") if isinstance(document, dict) else ""
        if not isinstance(declared, str):
            raise LoreError(f"{path}: `$schema` must be text.")
        self.draft = draft_named(declared) or usual_draft
        self.ids: dict[str, str] = {}
        """The pointer of each schema that has a name, which for an anchor starts with `#`."""
        for pointer, inner in subschemas(document):
            names = [inner.get(word) for word in _IDS] + [f"#{inner[w]}" for w in _ANCHORS if w in inner]
            for name in names:
                if isinstance(name, str) and name.rstrip("#"):
                    self.ids.setdefault(name.rstrip("#"), pointer)

    def bases(self, pointer: str) -> list[str]:
        """Where a `#/…` at a pointer may start: the schemas around it that have an id, then the file."""
        around = (
            at for name, at in self.ids.items() if name[0] != "#" and f"{pointer}/".startswith(f"{at}/")
        )
        return [*sorted(around, reverse=True), ""]

    def relative(self, address: str) -> str:
        """An address on the same site as this file's `$id`, as a path from this file."""
        own = urlsplit(next((name for name, at in self.ids.items() if not at), ""))
        other = urlsplit(address)
        if not other.netloc or other.netloc != own.netloc:
            return address
        return posixpath.relpath(other.path or "/", posixpath.dirname(own.path) or "/")


class _Bundle:
    def __init__(self, path: str, read: Callable[[str], str]) -> None:
        self.read = read
        self.top = _File(path, parse(path, read(path)), LATEST_DRAFT)
        self.files = {path: self.top}
        self.pending = [(self.top, "")]

    def add(self, path: str, document: Callable[[], Any]) -> _File:
        if path not in self.files:
            self.files[path] = _File(path, document(), self.top.draft)
            self.pending.append((self.files[path], ""))
        return self.files[path]

    def locate(self, file: _File, reference: str) -> tuple[_File, str]:
        """The file that a reference's address names, and the place in it."""
        address = reference.partition("#")[0]
        is_absolute = _ABSOLUTE.match(address)
        for known in (file, *self.files.values()) if is_absolute else (file,):
            if address in known.ids and (is_absolute or known.ids[address]):
                return known, known.ids[address]
        # The older drafts' own schemas are one file each, and come with jsonschema.
        if (draft := f"{address.replace('https:', 'http:')}#") in DIALECTS:
            return self.add(draft, lambda: deepcopy(DIALECTS[draft].META_SCHEMA)), ""
        relative = file.relative(address)
        path = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), unquote(relative)))
        if _ABSOLUTE.match(path) or path.startswith(("/", "../")) or ":" in relative.split("/")[0]:
            raise LoreError(
                f"{file.path}: the `$ref` {quoted(reference)} leads outside the project, and lorelint never "
                "fetches a schema. Copy that schema into the project, and refer to it by a relative path."
            )
        return self.add(path, lambda: parse(path, self.read(path))), ""

    def local(self, file: _File, at: str, word: str, reference: str) -> str:
        """A reference that stands at a pointer in a file, as a pointer into the joined document."""
        address, _, fragment = reference.partition("#")
        target, starts, fragment = file, file.bases(at), unquote(fragment)
        if address:
            target, start = self.locate(file, reference)
            starts = [start]
        elif word == "$recursiveRef" and self.top.document.get("$recursiveAnchor"):
            target, starts = self.top, [""]
        if word == "$dynamicRef" and f"#{fragment}" in self.top.ids:
            target = self.top
        pointers = [start + fragment for start in starts]
        if fragment and not fragment.startswith("/"):
            pointers = [target.ids[f"#{fragment}"]] if f"#{fragment}" in target.ids else []
        for pointer in pointers:
            if isinstance(pointed_at(target.document, pointer), dict | bool):
                self.pending.append((target, pointer))
                number = list(self.files).index(target.path)
                return "#" + (f"/$defs/file:{number}" if number else "") + quote(pointer, safe="/$~:")
        raise LoreError(f"{file.path}: the `$ref` {quoted(reference)} points at no schema.")


def bundle(path: str, read: Callable[[str], str]) -> dict[str, Any]:
    """Refuses whatever is no JSON Schema, in the name of the file that holds it."""
    joined = _Bundle(path, read)
    top = joined.top.document
    if not isinstance(top, dict) or not isinstance(top.get("$defs", {}), dict):
        raise LoreError(f"{path}: a schema is a JSON object, `{{…}}`, and so is its `$defs`.")
    visited: dict[int, dict[str, Any]] = {}
    parts: dict[tuple[_File, str], Any] = {}
    while joined.pending:
        file, start = joined.pending.pop()
        schema = pointed_at(file.document, start)
        # A draft's check of a file passes over what that draft does not know, such as `$defs` in draft 7.
        if id(schema) not in visited or ("draft-" in file.draft and "$defs" in start):
            parts[file, start] = schema
        for at, inner in subschemas(schema, start) if id(schema) not in visited else ():
            if id(inner) not in visited:
                visited[id(inner)] = inner
                for word in [word for word in _REFERENCES if isinstance(inner.get(word), str)]:
                    inner["$ref"] = joined.local(file, at, word, inner.pop(word))
    for inner in visited.values():
        for word in (*_IDS, *_ANCHORS, *(() if inner is top else ("$schema",))):
            inner.pop(word, None)
    if "$schema" in top:
        top["$schema"] = joined.top.draft
    for (file, start), schema in parts.items():
        check_schema(schema, file.path, file.draft, start)
    for number, file in enumerate(joined.files.values()):
        if file.draft != joined.top.draft:
            file.document["$schema"] = file.draft
        if number:
            top.setdefault("$defs", {})[f"file:{number}"] = file.document
    return top
