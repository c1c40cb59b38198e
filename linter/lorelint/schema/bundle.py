"""Joins a project's schema and the files that it refers to into one document.

Neither validator then resolves anything outside that document, so nothing can reach the network.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from lorelint.documents.json import load_json
from lorelint.documents.text import Malformed
from lorelint.model import LoreError
from lorelint.wording import quoted

_ONE = (
    *("additionalItems", "additionalProperties", "contains", "else", "if", "items", "not"),
    *("propertyNames", "then", "unevaluatedItems", "unevaluatedProperties"),
)
_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems", "items")
_MAPS = ("$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties")
_REFERENCES = ("$ref", "$dynamicRef")


def subschemas(schema: Any, pointer: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """A schema and each one within it, with its JSON pointer."""
    if not isinstance(schema, dict):
        return
    yield pointer, schema
    for word, value in list(schema.items()):
        if word in _LISTS and isinstance(value, list):
            for index, inner in enumerate(value):
                yield from subschemas(inner, f"{pointer}/{word}/{index}")
        elif word in _ONE:
            yield from subschemas(value, f"{pointer}/{word}")
        elif word in _MAPS and isinstance(value, dict):
            for name, inner in value.items():
                yield from subschemas(inner, f"{pointer}/{word}/{name.replace('~', '~0').replace('/', '~1')}")


def pointed_at(document: Any, pointer: str) -> Any:
    """What a JSON pointer names, or None."""
    for step in pointer.split("/")[1:]:
        step = step.replace("~1", "/").replace("~0", "~")
        if isinstance(document, list):
            document = {str(index): item for index, item in enumerate(document)}
        document = document.get(step) if isinstance(document, dict) else None
    return document


class _Bundle:
    def __init__(self, read: Callable[[str], str]) -> None:
        self.read = read
        self.documents: dict[str, Any] = {}
        self.pending: list[tuple[str, Any]] = []

    def document(self, path: str) -> Any:
        if path not in self.documents:
            text = self.read(path)
            try:
                self.documents[path] = load_json(text)
            except Malformed as error:
                line = text.count("\n", 0, error.span[0] if error.span else 0) + 1
                raise LoreError(f"{path}:{line}: {error.message}. {error.hint}") from None
            self.pending.append((path, self.documents[path]))
        return self.documents[path]

    def local(self, path: str, reference: str) -> str:
        """A reference in one of the files, as a pointer into the joined document."""
        address, _, fragment = reference.partition("#")
        target, fragment, start = path, unquote(fragment), ""
        named = [at for at, inner in subschemas(self.documents[path]) if inner.get("$id") == address]
        if named and (urlsplit(address).scheme or named[0]):
            start = named[0]
        elif address:
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(address)))
            if re.match(r"[A-Za-z][\w+.-]*:|/|\.\./", target) or ":" in address.split("/")[0]:
                raise LoreError(
                    f"{path}: the `$ref` {quoted(reference)} leads outside the project, and lorelint never "
                    "fetches a schema. Copy that schema into the project, and refer to it by a relative path."
                )
        document = self.document(target)
        pointer: str | None = start + fragment
        if fragment and not fragment.startswith("/"):
            anchors = (
                at
                for at, inner in subschemas(document)
                if fragment in (inner.get("$anchor"), inner.get("$dynamicAnchor"))
                or inner.get("$id") == f"#{fragment}"
            )
            pointer = next(anchors, None)
        if pointer is None or not isinstance(found := pointed_at(document, pointer), dict | bool):
            raise LoreError(f"{path}: the `$ref` {quoted(reference)} points at no schema.")
        self.pending.append((target, found))
        number = list(self.documents).index(target)
        return "#" + (f"/$defs/file:{number}" if number else "") + quote(pointer, safe="/$~:")


def bundle(path: str, read: Callable[[str], str]) -> dict[str, Any]:
    files = _Bundle(read)
    top = files.document(path)
    if not isinstance(top, dict) or not isinstance(top.get("$defs", {}), dict):
        raise LoreError(f"{path}: a schema is a JSON object, `{{…}}`, and so is its `$defs`.")
    visited: dict[int, dict[str, Any]] = {}
    while files.pending:
        file, schema = files.pending.pop()
        for _, inner in subschemas(schema):
            if id(inner) not in visited:
                visited[id(inner)] = inner
                for word in _REFERENCES:
                    if isinstance(inner.get(word), str):
                        inner["$ref"] = files.local(file, inner.pop(word))
    for inner in visited.values():
        for word in ("$id", "$anchor", "$dynamicAnchor", *(() if inner is top else ("$schema",))):
            inner.pop(word, None)
    for number, document in enumerate(files.documents.values()):
        if number:
            top.setdefault("$defs", {})[f"file:{number}"] = document
    return top
