"""Reads a project's schema and the files that it refers to, and joins them into one document.

A file is JSON, YAML or a page of field tables. Each `$ref` becomes a pointer into the joined document. A file
whose draft is not the first file's keeps its `$schema`.
"""

import json
import posixpath
import re
from collections.abc import Callable
from copy import deepcopy
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit

from lorelint.documents.json import load_json
from lorelint.documents.scalars import resolve
from lorelint.documents.text import Malformed
from lorelint.model import LoreError, Refused, file_error
from lorelint.schema.dialects import DIALECTS, check_schema
from lorelint.schema.structure import LATEST_DRAFT, draft_named, pointed_at, subschemas
from lorelint.wording import quoted

_MOST_VALUES = 200_000
_REFERENCE_KEYWORDS = ("$ref", "$dynamicRef", "$recursiveRef")
_NAMING_KEYWORDS = ("$id", "id", "$anchor", "$dynamicAnchor", "$recursiveAnchor")
# A mistake in one of these decides nothing, so it is dropped and the schema is used all the same.
_ANNOTATION_TYPES = {"title": str, "description": str, "$comment": str, "examples": list, "deprecated": bool}
# An address that starts with a scheme, such as `https:`, or with a slash.
_ABSOLUTE = re.compile(r"[A-Za-z][\w+.-]*:|/")


# Reading one file


class _AliasExpander:
    """Reads YAML with `&name`, `*name` and `<<`, which schemas use though a writer's files may not."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._count = 0

    def load(self, text: str) -> Any:
        """Return a text's value with each alias written out, or raise `Malformed`."""
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        try:
            return self._value(YAML(typ="safe", pure=True).compose(text))
        except (YAMLError, TypeError) as error:
            mark = getattr(error, "problem_mark", None)
            start = getattr(mark, "index", 0)
            hint = "Check its brackets, indentation and aliases."
            raise Malformed("this cannot be read as YAML", hint, (start, start)) from None

    def _value(self, node: Any) -> Any:
        """Return the plain value of one of the parser's nodes, and count it against the limit."""
        # Aliases within aliases can make a few lines stand for billions of values.
        if self._count > _MOST_VALUES:
            raise file_error(
                self._path, f"its aliases come to more than {_MOST_VALUES:,} values. Use `$ref`."
            )
        self._count += 1
        if node.id == "mapping":
            return self._mapping(node)
        if node.id == "sequence":
            return [self._value(item) for item in node.value]
        if node.style or str(node.tag).endswith(":str"):
            return node.value
        return resolve(node.value)

    def _mapping(self, node: Any) -> dict[str, Any]:
        """Return a mapping's fields with those that its `<<` brings in. Its own win, and then the earlier."""
        fields: dict[str, Any] = {}
        for key, item in node.value:
            if key.value in fields:
                span = (key.start_mark.index, key.end_mark.index)
                raise Malformed(f"{quoted(key.value)} is given twice", "Keep one of them.", span)
            fields[key.value] = self._value(item)
        merged = fields.pop("<<", [])
        if not isinstance(merged, list):
            merged = [merged]
        for other in merged:
            fields = other | fields
        return fields


def _load_yaml(path: str, text: str) -> Any:
    """Return the value of a schema in YAML. Only one that has an `&name` goes to the reader of aliases."""
    from lorelint.documents.yaml import load

    try:
        return load(text)
    except Malformed as error:
        if error.span and text.startswith("&", error.span[0]):
            return _AliasExpander(path).load(text)
        raise


def _load_page(path: str, text: str) -> Any:
    """Return the schema that a page's field tables give."""
    from lorelint.schema.derive import derive

    try:
        return derive(text, path)
    except Refused as refusal:
        # For `schema derive` a bad page is a refusal, but here it keeps lorelint from running at all.
        error = LoreError(str(refusal))
        error.path = path
        error.line = refusal.line
        raise error from None


def _parse(path: str, text: str) -> Any:
    """Return the document in a schema's file, whose format its name's ending gives."""
    if path.lower().endswith((".md", ".markdown")):
        return _load_page(path, text)
    try:
        is_yaml = path.lower().endswith((".yaml", ".yml"))
        document = _load_yaml(path, text) if is_yaml else load_json(text)
    except Malformed as error:
        start, _ = error.span or (0, 0)
        line = text.count("\n", 0, start) + 1
        raise file_error(path, f"{error.message}. {error.hint}", line) from None
    try:
        # `.inf` and `.nan` are read as `NonFinite`, which JSON cannot write.
        json.dumps(document)
    except TypeError:
        raise file_error(path, "a schema cannot hold an endless number, such as `.inf`.") from None
    return document


class _SchemaFile:
    """One file, with the names that it gives to its parts.

    A resource is the whole file, or a schema in it that has an id. It is known by its JSON pointer.
    """

    def __init__(self, path: str, document: Any, default_draft: str) -> None:
        self.path = path
        self.document = document
        declared_draft = ""
        if isinstance(document, dict):
            declared_draft = document.get("$schema", "")
        if not isinstance(declared_draft, str):
            raise file_error(path, "`$schema` must be text.")
        self.draft = draft_named(declared_draft) or default_draft
        self.addresses = {"": ""}
        """Each resource's absolute address."""
        self.anchors: dict[tuple[str, str], str] = {}
        """By resource and name, each anchor's pointer. A `$recursiveAnchor` has the empty name."""
        self.dynamic_anchors: set[tuple[str, str]] = set()
        """The keys of those `anchors` that are dynamic or recursive."""
        for pointer, schema in subschemas(document):
            self._note_names(pointer, schema)

    @property
    def is_draft_7_or_older(self) -> bool:
        # Their addresses have `draft-07` or the like, and the later ones `draft/2019-09`.
        return "draft-" in self.draft

    def _note_names(self, pointer: str, schema: dict[str, Any]) -> None:
        """Note the address and the anchors by which a `$ref` can name the schema at a pointer."""
        own_id = schema.get("$id", schema.get("id"))
        if not isinstance(own_id, str):
            own_id = ""
        address, _, anchor_in_id = own_id.partition("#")
        # Up to draft 7, whatever stands beside a `$ref` is ignored.
        is_ignored = pointer and "$ref" in schema and self.is_draft_7_or_older
        if address and not is_ignored:
            self.addresses[pointer] = self.absolute(pointer, address)
        dynamic_anchor = schema.get("$dynamicAnchor")
        if schema.get("$recursiveAnchor") is True:
            dynamic_anchor = ""
        resource = self.resource_around(pointer)
        for name in (anchor_in_id or None, schema.get("$anchor"), dynamic_anchor):
            if isinstance(name, str):
                self.anchors.setdefault((resource, name), pointer)
        if isinstance(dynamic_anchor, str):
            self.dynamic_anchors.add((resource, dynamic_anchor))

    def resource_around(self, pointer: str) -> str:
        """Return the innermost resource that a pointer leads into."""
        while pointer not in self.addresses:
            pointer = pointer.rpartition("/")[0]
        return pointer

    def absolute(self, pointer: str, address: str) -> str:
        """Return the absolute form of an address that is written at a pointer."""
        base = self.addresses[self.resource_around(pointer)] or "file:///"
        try:
            return urljoin(base, address)
        except ValueError:
            raise file_error(self.path, f"{quoted(address)} is not an address.") from None

    def find(self, resource: str, fragment: str) -> str | None:
        """Return the pointer to the schema that a reference's part after `#` names in a resource."""
        if not fragment or fragment.startswith("/"):
            pointer = resource + fragment
        elif (resource, fragment) in self.anchors:
            pointer = self.anchors[resource, fragment]
        else:
            return None
        if isinstance(pointed_at(self.document, pointer), dict | bool):
            return pointer
        return None


# Joining the files


class _Location(NamedTuple):
    """A place in a schema's file."""

    file: _SchemaFile
    pointer: str


def _relative_to_id(file_id: str, address: str) -> str:
    """Return an address as a path from a file, if it is on the same site as that file's id."""
    own = urlsplit(file_id)
    other = urlsplit(address)
    if not other.netloc or other.netloc != own.netloc:
        return address
    return posixpath.relpath(other.path or "/", posixpath.dirname(own.path) or "/")


def _drop_keywords(schema: dict[str, Any], is_top: bool) -> None:
    """Take out the keywords that name a schema, since every `$ref` is resolved, and invalid annotations."""
    dropped = list(_NAMING_KEYWORDS)
    for keyword, wanted_type in _ANNOTATION_TYPES.items():
        if not isinstance(schema.get(keyword), wanted_type):
            dropped.append(keyword)
    if not is_top:
        dropped.append("$schema")
    for keyword in dropped:
        # A file may be a bare map of schemas, with one called `id` or `title`.
        if not isinstance(schema.get(keyword), dict):
            schema.pop(keyword, None)


class _Bundle:
    """The files that have been read so far, and the schemas whose references are yet to be followed."""

    def __init__(self, path: str, read: Callable[[str], str]) -> None:
        self._read = read
        self.top = _SchemaFile(path, _parse(path, read(path)), LATEST_DRAFT)
        self._files = {path: self.top}
        self._pending = [_Location(self.top, "")]
        self._used = dict.fromkeys(self._pending)
        """In order, each schema that a value may be held to."""
        self._visited: dict[int, dict[str, Any]] = {}
        """By its id, each schema whose references have become pointers."""
        self._presumed_anchors: set[str] = set()
        """The dynamic anchors that were resolved as if only one schema had that name."""

    def _add_file(self, path: str, load: Callable[[], Any]) -> _SchemaFile:
        """Return the file at a path. The first time, load it and queue its references to be followed."""
        if path not in self._files:
            self._files[path] = _SchemaFile(path, load(), self.top.draft)
            self._pending.append(_Location(self._files[path], ""))
        return self._files[path]

    def _resource_with_id(self, source: _Location, address: str) -> _Location | None:
        """Return the resource whose id an address names, among the files that have been read."""
        absolute = source.file.absolute(source.pointer, address)
        is_absolute = _ABSOLUTE.match(address)
        files = [source.file]
        if is_absolute:
            files += self._files.values()
        is_in_inner_resource = source.file.resource_around(source.pointer)
        for file in files:
            for resource, its_address in file.addresses.items():
                # A path means the file beside this one, even if this one's id was copied from it.
                if its_address == absolute and (is_absolute or resource or is_in_inner_resource):
                    return _Location(file, resource)
        return None

    def _file_at(self, source: _Location, address: str, reference: str) -> _SchemaFile:
        """Read and return the file that a reference's address names."""
        file = source.file
        absolute = file.absolute(source.pointer, address)
        # The older drafts' own schemas are one file each, and come with jsonschema.
        draft = absolute.replace("https:", "http:") + "#"
        if draft in DIALECTS:
            return self._add_file(draft, lambda: deepcopy(DIALECTS[draft].META_SCHEMA))
        relative = address
        if _ABSOLUTE.match(address):
            relative = _relative_to_id(file.addresses[""], absolute)
        path = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), unquote(relative)))
        has_scheme = ":" in relative.split("/")[0]
        if has_scheme or _ABSOLUTE.match(path) or path.startswith("../"):
            raise file_error(
                file.path,
                f"the `$ref` {quoted(reference)} leads outside the project, and lorelint never "
                "fetches a schema. Copy that schema into the project, and refer to it by a relative path.",
            )
        return self._add_file(path, lambda: _parse(path, self._read(path)))

    def _resource_named(self, source: _Location, reference: str) -> _Location:
        """Return the resource that a reference's part before `#` names."""
        address = reference.partition("#")[0]
        if not address:
            return _Location(source.file, source.file.resource_around(source.pointer))
        resource = self._resource_with_id(source, address)
        return resource or _Location(self._file_at(source, address, reference), "")

    def _resolve(self, source: _Location, keyword: str, reference: str) -> _Location:
        """Return the schema that a reference names."""
        file, resource = self._resource_named(source, reference)
        fragment = unquote(reference.partition("#")[2])
        if keyword != "$ref" and (resource, fragment) in file.dynamic_anchors:
            # A dynamic reference means the outermost holder of its anchor, and none is outside the top file.
            if ("", fragment) in self.top.dynamic_anchors:
                file = self.top
                resource = ""
            else:
                self._presumed_anchors.add(fragment)
        pointer = file.find(resource, fragment)
        if pointer is None and reference.startswith("#"):
            # Generated schemas give every part an id, and still mean `#` as the whole file.
            pointer = file.find("", fragment)
        if pointer is None:
            raise file_error(source.file.path, f"the `$ref` {quoted(reference)} points at no schema.")
        return _Location(file, pointer)

    def _joined_reference(self, target: _Location) -> str:
        """Return the `$ref` that names a place in the joined document."""
        pointer = quote(target.pointer, safe="/$~:")
        if target.file is self.top:
            return f"#{pointer}"
        number = list(self._files).index(target.file.path)
        return f"#/$defs/file:{number}{pointer}"

    def _rewrite_references(self, source: _Location, schema: dict[str, Any]) -> None:
        """Turn each of one schema's references into a plain `$ref` within the joined document."""
        for keyword in _REFERENCE_KEYWORDS:
            if not isinstance(schema.get(keyword), str):
                continue
            target = self._resolve(source, keyword, schema.pop(keyword))
            self._pending.append(target)
            self._used[target] = None
            reference = self._joined_reference(target)
            # `$ref` is rewritten first, so one that is there by now stood beside a dynamic reference.
            if "$ref" in schema and isinstance(schema.setdefault("allOf", []), list):
                added = {"$ref": reference}
                schema["allOf"].append(added)
                self._visited[id(added)] = added
            else:
                schema["$ref"] = reference

    def _follow_references(self) -> None:
        """Rewrite the references in every queued schema, which queues the schemas that they lead to."""
        while self._pending:
            file, start = self._pending.pop()
            outermost = pointed_at(file.document, start)
            if id(outermost) in self._visited:
                continue
            for pointer, schema in subschemas(outermost, start):
                if id(schema) not in self._visited:
                    self._visited[id(schema)] = schema
                    self._rewrite_references(_Location(file, pointer), schema)

    def _refuse_ambiguous_anchors(self) -> None:
        """Refuse a dynamic reference that was resolved to one schema, if several have its anchor's name."""
        names = []
        for file in self._files.values():
            names += [name for _, name in file.dynamic_anchors]
        if any(names.count(name) > 1 for name in self._presumed_anchors):
            raise file_error(
                self.top.path,
                "a `$dynamicRef` or `$recursiveRef` could mean several schemas, depending "
                "on the way to it. Use `$ref`, or give its anchor in this file too.",
            )

    def _check_used_schemas(self) -> None:
        """Check the top schema, and each that a reference leads to, against its own file's draft."""
        for file, pointer in self._used:
            # Checking a whole file checks its definitions, but older drafts know no `$defs`.
            keywords = "definitions" if file.is_draft_7_or_older else r"definitions|\$defs"
            is_definition = re.fullmatch(f"/({keywords})/[^/]+", pointer)
            if is_definition and _Location(file, "") in self._used:
                continue
            check_schema(pointed_at(file.document, pointer), file.path, file.draft, pointer)

    def join(self) -> dict[str, Any]:
        """Return the top file's document, with each other file under its `$defs`."""
        document: dict[str, Any] = self.top.document
        self._follow_references()
        self._refuse_ambiguous_anchors()
        for schema in self._visited.values():
            _drop_keywords(schema, is_top=schema is document)
        if "$schema" in document:
            document["$schema"] = self.top.draft
        self._check_used_schemas()
        for number, file in enumerate(self._files.values()):
            if file.draft != self.top.draft:
                file.document["$schema"] = file.draft
            if file is not self.top:
                document.setdefault("$defs", {})[f"file:{number}"] = file.document
        return document


def bundle(path: str, read: Callable[[str], str]) -> dict[str, Any]:
    """Return the schema at a path as one document. `read` gives a file's text.

    Whatever is no JSON Schema is refused, in the name of the file that holds it.
    """
    files = _Bundle(path, read)
    document = files.top.document
    if not isinstance(document, dict) or not isinstance(document.get("$defs", {}), dict):
        raise file_error(path, "a schema is a JSON object, `{…}`, and so is its `$defs`.")
    return files.join()
