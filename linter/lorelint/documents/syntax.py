"""The notations in which fields are written. Each reads values, says where they stand, and edits them."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from lorelint.documents import edits
from lorelint.documents.fields import field_nodes, load_fields, load_list
from lorelint.documents.json import json_nodes, load_object
from lorelint.documents.layout import field_line, inline
from lorelint.documents.text import Malformed, line_span, spliced
from lorelint.documents.values import Nodes
from lorelint.model import KeyPath, Refused, dotted

Order = Callable[[KeyPath], Sequence[str]]
"""The usual order of the fields in the mapping at a key path."""


class Syntax(Protocol):
    """An edit leaves every other byte alone, or raises `Refused`."""

    fault: str
    """The rule that reports text which cannot be read."""
    is_strict: bool
    """Whether text is always quoted, no value can be left empty, and there are no comments."""

    def load(self, text: str, may_be_list: bool) -> Any:
        """Raises `Malformed`."""

    def nodes(self, text: str) -> Nodes: ...

    def set_values(self, text: str, values: Mapping[KeyPath, object], order: Order) -> str: ...

    def rename_key(self, text: str, keys: KeyPath, name: str) -> str: ...

    def spell(self, value: object, name: str | None = None) -> str:
        """What to type for a value, or for the field `name` that holds it."""


class _Yaml:
    fault, is_strict = "invalid-yaml", False
    nodes = staticmethod(field_nodes)
    set_values = staticmethod(edits.set_values)
    rename_key = staticmethod(edits.rename_key)

    def load(self, text: str, may_be_list: bool) -> Any:
        return load_list(text) if may_be_list else load_fields(text)

    def spell(self, value: object, name: str | None = None) -> str:
        return inline(value) if name is None else field_line(name, value)


class _Json:
    fault, is_strict = "invalid-json", True
    nodes = staticmethod(json_nodes)

    def load(self, text: str, may_be_list: bool) -> Any:
        try:
            return load_object(text, may_be_list)
        except Malformed as error:
            raise Malformed(error.message, error.hint, error.span or line_span(text, 0)) from None

    def set_values(self, text: str, values: Mapping[KeyPath, object], order: Order) -> str:
        nodes = json_nodes(text)
        for keys in values.keys() - nodes.keys():
            raise Refused(f"There is no `{dotted(keys)}` to change. Add it by hand.")
        return spliced(text, [(nodes[keys].value, self.spell(value)) for keys, value in values.items()])

    def rename_key(self, text: str, keys: KeyPath, name: str) -> str:
        return spliced(text, [(json_nodes(text)[keys].key or (0, 0), self.spell(name))])

    def spell(self, value: object, name: str | None = None) -> str:
        return json.dumps(value, ensure_ascii=False)


YAML_SYNTAX: Syntax = _Yaml()
JSON_SYNTAX: Syntax = _Json()
