"""The notations in which fields are written. Each reads values, says where they stand, and edits them."""

import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from lorelint.documents import edits
from lorelint.documents.fields import as_fields, field_nodes, load_fields
from lorelint.documents.json import json_nodes, load_object
from lorelint.documents.layout import field_line, inline
from lorelint.documents.text import Malformed, line_span, line_start, spliced
from lorelint.documents.values import Node, Nodes
from lorelint.model import KeyPath, Refused, dotted

Order = Callable[[KeyPath], Sequence[str]]
"""Returns the usual order of the fields in the mapping at a key path."""
Locator = Callable[[KeyPath], Nodes]
"""Returns the nodes of the value at a key path, by their key paths from that value."""


class Syntax(ABC):
    """A notation such as YAML. An edit leaves every other byte alone, or raises `Refused`."""

    fault: str
    """The rule that reports unreadable text."""
    is_strict = True
    """Whether text is always quoted, and no value can be left empty."""
    has_comments = True

    @abstractmethod
    def load(self, text: str, may_be_list: bool) -> Any:
        """Return the fields in a text, or the list if one is allowed. Raise `Malformed` for all else."""

    @abstractmethod
    def nodes(self, text: str) -> Nodes:
        """Return where each value stands, in a text that `load` reads."""

    def locator(self, text: str, depth: int) -> Locator:
        """Return a locator for the values whose key paths have `depth` steps, such as a file's records."""
        nodes_by_value: dict[KeyPath, Nodes] = {}
        for keys, node in self.nodes(text).items():
            inner_nodes = nodes_by_value.setdefault(keys[:depth], {})
            inner_nodes[keys[depth:]] = node
        return lambda keys: nodes_by_value.get(keys, {})

    def set_values(self, text: str, values: Mapping[KeyPath, object], order: Order) -> str:
        """Return a text with new values at some key paths. A syntax that can add fields follows `order`."""
        nodes = self.nodes(text)
        replacements = []
        for keys, value in values.items():
            if keys not in nodes or nodes[keys].block:
                raise Refused(f"There is no `{dotted(keys)}` that lorelint can change. Edit it by hand.")
            written = None
            if isinstance(value, list | tuple):
                written = edits.one_item_a_line(text, nodes, keys, [self.spell(item) for item in value])
            replacements.append((nodes[keys].value, written or self.spell(value)))
        return spliced(text, replacements)

    def rename_key(self, text: str, keys: KeyPath, name: str) -> str:
        """Return a text in which the field at a key path has another name."""
        key_span = self.nodes(text)[keys].key or (0, 0)
        return spliced(text, [(key_span, self.spell(name))])

    def can_set(self, text: str, keys: KeyPath) -> bool:
        """Return whether the notation lets `set_values` change the one value at a key path."""
        return True

    def can_rename(self, node: Node) -> bool:
        """Return whether the notation lets `rename_key` change a node's key."""
        return True

    def spell(self, value: object, name: str | None = None) -> str:
        """Return what to type for a value, or for the field `name` that holds it."""
        return json.dumps(value, ensure_ascii=False)


class _NodesAtDepth(Nodes):
    """Keeps only the nodes whose key paths have one length, since a database may hold millions."""

    def __init__(self, depth: int) -> None:
        super().__init__()
        self._depth = depth

    def __setitem__(self, keys: KeyPath, node: Node) -> None:
        if len(keys) == self._depth:
            super().__setitem__(keys, node)


def _yaml_nodes_within(text: str, node: Node) -> Nodes:
    """Parse one value's own text again, and return its nodes by their key paths from that value."""
    start, end = node.value
    if not node.block and not text.startswith(("{", "["), start):
        return {(): node}
    indent = 0
    if node.block:
        # Its first line must line up with the others.
        indent = start - line_start(text, start)
    inner_nodes = field_nodes(" " * indent + text[start:end])
    nodes = {keys: inner.shifted(start - indent) for keys, inner in inner_nodes.items()}
    nodes[()] = node
    return nodes


class _Yaml(Syntax):
    fault = "invalid-yaml"
    is_strict = False

    def load(self, text: str, may_be_list: bool) -> Any:
        return load_fields(text, may_be_list)

    def nodes(self, text: str) -> Nodes:
        return field_nodes(text)

    def locator(self, text: str, depth: int) -> Locator:
        from lorelint.documents import yaml

        outer_nodes = _NodesAtDepth(depth)
        yaml.load(text + "\n", outer_nodes)
        return lambda keys: _yaml_nodes_within(text, outer_nodes[keys])

    def set_values(self, text: str, values: Mapping[KeyPath, object], order: Order) -> str:
        return edits.set_values(text, values, order)

    def rename_key(self, text: str, keys: KeyPath, name: str) -> str:
        return edits.rename_key(text, keys, name)

    def spell(self, value: object, name: str | None = None) -> str:
        if name is None:
            return inline(value)
        return field_line(name, value)


class _FullYaml(Syntax):
    """YAML with anchors, aliases or several documents, which only a collection may have."""

    fault = "invalid-yaml"
    is_strict = False

    def load(self, text: str, may_be_list: bool, nodes: Nodes | None = None) -> Any:
        from lorelint.documents import full_yaml, yaml

        value = yaml.load(text + "\n", nodes, full_yaml.FullBuilder)
        return as_fields(value, text, may_be_list)

    def nodes(self, text: str) -> Nodes:
        nodes: Nodes = {}
        self.load(text, may_be_list=True, nodes=nodes)
        return nodes

    def set_values(self, text: str, values: Mapping[KeyPath, object], order: Order) -> str:
        """Replace values where they stand, but refuse one that is empty or that an alias repeats."""
        obstacles = _obstacles_in_full_yaml(text)
        for keys in values:
            if obstacles.get(keys):
                raise Refused(obstacles[keys])
        return super().set_values(text, values, order)

    def can_set(self, text: str, keys: KeyPath) -> bool:
        obstacles = _obstacles_in_full_yaml(text)
        return keys in obstacles and not obstacles[keys]

    def can_rename(self, node: Node) -> bool:
        return False

    def rename_key(self, text: str, keys: KeyPath, name: str) -> str:
        raise Refused("lorelint renames no field among YAML's aliases or documents. Edit it by hand.")

    def spell(self, value: object, name: str | None = None) -> str:
        return YAML_SYNTAX.spell(value, name)


@lru_cache(maxsize=1)  # Each finding in a file asks.
def _obstacles_in_full_yaml(text: str) -> dict[KeyPath, str]:
    """Return, for each value, why it cannot be edited. That is empty for one that can."""
    nodes = FULL_YAML_SYNTAX.nodes(text)
    uses = Counter(node.value for node in nodes.values())
    obstacles = {}
    for keys, node in nodes.items():
        start, end = node.value
        obstacle = ""
        if uses[node.value] > 1:
            obstacle = "An alias repeats this value, so it would change elsewhere too. Edit it by hand."
        elif start == end:
            obstacle = "This value is empty. Fill it in by hand."
        obstacles[keys] = obstacle
    return obstacles


class _Json(Syntax):
    fault = "invalid-json"
    has_comments = False

    def load(self, text: str, may_be_list: bool) -> Any:
        try:
            return load_object(text, may_be_list)
        except Malformed as error:
            if error.span is None:
                error.span = line_span(text, 0)
            raise

    def nodes(self, text: str) -> Nodes:
        return json_nodes(text)

    def locator(self, text: str, depth: int) -> Locator:
        # Look inside only the values that are asked for, since a database may hold millions.
        outer_nodes = json_nodes(text, depth=depth)

        def locate(keys: KeyPath) -> Nodes:
            start, _ = outer_nodes[keys].value
            nodes = json_nodes(text, start)
            nodes[()] = outer_nodes[keys]
            return nodes

        return locate


class _Toml(Syntax):
    fault = "invalid-toml"

    def load(self, text: str, may_be_list: bool) -> Any:
        from lorelint.documents import toml

        return toml.load(text)

    def nodes(self, text: str) -> Nodes:
        from lorelint.documents.toml import toml_nodes

        return toml_nodes(text)

    def can_rename(self, node: Node) -> bool:
        # A table's name may stand in several headings, of which only one would change.
        return not node.block and node.key is not None

    def rename_key(self, text: str, keys: KeyPath, name: str) -> str:
        from lorelint.documents.toml import spell_key

        node = self.nodes(text)[keys]
        if node.key is None or not self.can_rename(node):
            message = f"`{dotted(keys)}` is a table's name, which lorelint does not change. Edit it by hand."
            raise Refused(message)
        return spliced(text, [(node.key, spell_key(name))])

    def spell(self, value: object, name: str | None = None) -> str:
        from lorelint.documents.toml import spell_key

        written = super().spell(value)
        if name is None:
            return written
        return f"{spell_key(name)} = {written}"


YAML_SYNTAX = _Yaml()
FULL_YAML_SYNTAX = _FullYaml()
JSON_SYNTAX = _Json()
TOML_SYNTAX = _Toml()
