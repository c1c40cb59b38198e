"""One file of a project's schema, in JSON, YAML or field tables: its draft, and its parts' names."""

import json
from itertools import count
from typing import Any
from urllib.parse import urljoin

from lorelint.documents.json import load_json
from lorelint.documents.scalars import resolve
from lorelint.documents.text import Malformed
from lorelint.model import LoreError, Refused
from lorelint.schema.structure import draft_named, subschemas
from lorelint.wording import quoted

_MOST_VALUES = 200_000


def _with_aliases(path: str, text: str) -> Any:
    """YAML with `&name`, `*name` and `<<`, which schemas use though a writer's files may not."""
    from ruamel.yaml import YAML, MappingNode, ScalarNode
    from ruamel.yaml.error import YAMLError

    counter = count()

    def value(node: Any) -> Any:
        if next(counter) > _MOST_VALUES:
            raise LoreError(f"{path}: its aliases come to more than {_MOST_VALUES:,} values. Use `$ref`.")
        if isinstance(node, ScalarNode):
            return node.value if node.style or str(node.tag).endswith(":str") else resolve(node.value)
        if not isinstance(node, MappingNode):
            return [value(item) for item in node.value]
        fields: dict[str, Any] = {}
        for key, item in node.value:
            if key.value in fields:
                span = key.start_mark.index, key.end_mark.index
                raise Malformed(f"{quoted(key.value)} is given twice", "Keep one of them.", span)
            fields[key.value] = value(item)
        merged = fields.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            fields = other | fields
        return fields

    try:
        return value(YAML(typ="safe", pure=True).compose(text))
    except (YAMLError, TypeError) as error:
        start = getattr(getattr(error, "problem_mark", None), "index", 0)
        hint = "Check its brackets, indentation and aliases."
        raise Malformed("this cannot be read as YAML", hint, (start, start)) from None


def _load_yaml(path: str, text: str) -> Any:
    from lorelint.documents.yaml import load

    try:
        return load(text)
    except Malformed as error:
        if error.span and text[error.span[0] :].startswith("&"):
            return _with_aliases(path, text)
        raise


def _derived(path: str, text: str) -> Any:
    from lorelint.schema.derive import derive

    try:
        return derive(text, path)
    except Refused as refusal:
        raise LoreError(str(refusal)) from None


def parse(path: str, text: str) -> Any:
    if path.lower().endswith((".md", ".markdown")):
        return _derived(path, text)
    try:
        document = _load_yaml(path, text) if path.lower().endswith((".yaml", ".yml")) else load_json(text)
    except Malformed as error:
        line = text.count("\n", 0, error.span[0] if error.span else 0) + 1
        raise LoreError(f"{path}:{line}: {error.message}. {error.hint}") from None
    try:
        json.dumps(document)
    except TypeError:
        raise LoreError(f"{path}: a schema cannot hold an endless number, such as `.inf`.") from None
    return document


class SchemaFile:
    """Places in it are JSON pointers. A resource is the whole file, or a schema in it that has an id."""

    def __init__(self, path: str, document: Any, usual_draft: str) -> None:
        self.path, self.document = path, document
        declared = document.get("$schema", "") if isinstance(document, dict) else ""
        if not isinstance(declared, str):
            raise LoreError(f"{path}: `$schema` must be text.")
        self.draft = draft_named(declared) or usual_draft
        self.addresses = {"": ""}
        """By resource."""
        self.anchors: dict[tuple[str, str], str] = {}
        """By resource and name. A `$recursiveAnchor` has the empty name."""
        self.dynamic: set[tuple[str, str]] = set()
        for place, schema in subschemas(document):
            self._note_names(place, schema)

    def _note_names(self, place: str, schema: dict[str, Any]) -> None:
        own_id = schema.get("$id", schema.get("id"))
        address, _, anchor = own_id.partition("#") if isinstance(own_id, str) else ("", "", "")
        # Up to draft 7, whatever stands beside a `$ref` is ignored.
        if address and not (place and "$ref" in schema and "draft-" in self.draft):
            self.addresses[place] = self.absolute(place, address)
        dynamic = "" if schema.get("$recursiveAnchor") is True else schema.get("$dynamicAnchor")
        for name in (anchor or None, schema.get("$anchor"), dynamic):
            if isinstance(name, str):
                self.anchors.setdefault((self.resource(place), name), place)
        if isinstance(dynamic, str):
            self.dynamic.add((self.resource(place), dynamic))

    def resource(self, place: str) -> str:
        while place not in self.addresses:
            place = place.rpartition("/")[0]
        return place

    def absolute(self, place: str, address: str) -> str:
        try:
            return urljoin(self.addresses[self.resource(place)] or "file:///", address)
        except ValueError:
            raise LoreError(f"{self.path}: {quoted(address)} is not an address.") from None
