"""The notations in which fields are written. Each reads values, says where they stand, and edits them."""

import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from lorelint.documents import edits
from lorelint.documents.fields import as_fields, field_nodes, load_fields, load_list
from lorelint.documents.json import json_nodes, load_object
from lorelint.documents.layout import field_line, inline
from lorelint.documents.text import Malformed, line_span, spliced
from lorelint.documents.values import Node, Nodes
from lorelint.model import KeyPath, Refused, dotted

Order = Callable[[KeyPath], Sequence[str]]
"""The usual order of the fields in the mapping at a key path."""


class Syntax(ABC):
    """An edit leaves every other byte alone, or raises `Refused`."""

    fault: str
    """The rule that reports text which cannot be read."""
    is_strict = True
    """Whether text is always quoted, and no value can be left empty."""
    has_comments = True

    @abstractmethod
    def load(self, text: str, may_be_list: bool) -> Any:
        """Raises `Malformed`."""

    @abstractmethod
    def nodes(self, text: str) -> Nodes: ...

    def locator(self, text: str, depth: int) -> Callable[[KeyPath], Nodes]:
        """Gives the nodes of any one value at a depth, by their key paths from that value."""
        groups: dict[KeyPath, Nodes] = {}
        for keys, node in self.nodes(text).items():
            groups.setdefault(keys[:depth], {})[keys[depth:]] = node
        return lambda keys: groups.get(keys, {})

    def set_values(self, text: str, values: Mapping[KeyPath, object], order: Order) -> str:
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
        return spliced(text, [(self.nodes(text)[keys].key or (0, 0), self.spell(name))])

    def can_set(self, text: str, keys: KeyPath) -> bool:
        """Tell whether the notation lets `set_values` change the one value at a key path."""
        return True

    def can_rename(self, node: Node) -> bool:
        """Tell whether the notation lets `rename_key` change a node's key."""
        return True

    def spell(self, value: object, name: str | None = None) -> str:
        """What to type for a value, or for the field `name` that holds it."""
        return json.dumps(value, ensure_ascii=False)


class _Yaml(Syntax):
    fault, is_strict = "invalid-yaml", False

    def nodes(self, text: str) -> Nodes:
        return field_nodes(text)

    def set_values(self, text: str, values: Mapping[KeyPath, object], order: Order) -> str:
        return edits.set_values(text, values, order)

    def rename_key(self, text: str, keys: KeyPath, name: str) -> str:
        return edits.rename_key(text, keys, name)

    def load(self, text: str, may_be_list: bool) -> Any:
        return load_list(text) if may_be_list else load_fields(text)

    def spell(self, value: object, name: str | None = None) -> str:
        return inline(value) if name is None else field_line(name, value)

    def locator(self, text: str, depth: int) -> Callable[[KeyPath], Nodes]:
        """Keeps only the outer nodes, and parses a value's own text again when it is asked for."""
        from lorelint.documents import yaml

        class Outer(Nodes):
            def __setitem__(self, keys: KeyPath, node: Node) -> None:
                if len(keys) == depth:
                    super().__setitem__(keys, node)

        yaml.load(text + "\n", outer := Outer())

        def locate(keys: KeyPath) -> Nodes:
            start, end = outer[keys].value
            is_group = outer[keys].block or text.startswith(("{", "["), start)
            indent = start - text.rfind("\n", 0, start) - 1 if outer[keys].block else 0
            inner = field_nodes(" " * indent + text[start:end]) if is_group else {}
            return {at: node.shifted(start - indent) for at, node in inner.items()} | {(): outer[keys]}

        return locate


class _FullYaml(_Yaml):
    """For a collection's text that the plain YAML refuses."""

    locator = Syntax.locator

    def load(self, text: str, may_be_list: bool, nodes: Nodes | None = None) -> Any:
        from lorelint.documents import full_yaml, yaml

        return as_fields(yaml.load(text + "\n", nodes, full_yaml.FullBuilder), text, may_be_list)

    def nodes(self, text: str) -> Nodes:
        self.load(text, True, nodes := Nodes())
        return nodes

    def set_values(self, text: str, values: Mapping[KeyPath, object], order: Order) -> str:
        obstacles = _obstacles_in_full_yaml(text)
        for keys in values:
            if obstacles.get(keys):
                raise Refused(obstacles[keys])
        return Syntax.set_values(self, text, values, order)

    def can_set(self, text: str, keys: KeyPath) -> bool:
        obstacles = _obstacles_in_full_yaml(text)
        return keys in obstacles and not obstacles[keys]

    def can_rename(self, node: Node) -> bool:
        return False

    def rename_key(self, text: str, keys: KeyPath, name: str) -> str:
        raise Refused("lorelint renames no field among YAML's aliases or documents. Edit it by hand.")


@lru_cache(maxsize=1)  # Each finding in a file asks.
def _obstacles_in_full_yaml(text: str) -> dict[KeyPath, str]:
    """Return, for each value, why it cannot be edited. That is empty for one that can."""
    nodes = FULL_YAML_SYNTAX.nodes(text)
    uses = Counter(node.value for node in nodes.values())
    obstacles = dict.fromkeys(nodes, "")
    for keys, node in nodes.items():
        if uses[node.value] > 1:
            obstacles[keys] = (
                "An alias repeats this value, so it would change elsewhere too. Edit it by hand."
            )
        elif node.value[0] == node.value[1]:
            obstacles[keys] = "This value is empty. Fill it in by hand."
    return obstacles


class _Json(Syntax):
    fault, has_comments = "invalid-json", False

    def load(self, text: str, may_be_list: bool) -> Any:
        try:
            return load_object(text, may_be_list)
        except Malformed as error:
            raise Malformed(error.message, error.hint, error.span or line_span(text, 0)) from None

    def nodes(self, text: str) -> Nodes:
        return json_nodes(text)

    def locator(self, text: str, depth: int) -> Callable[[KeyPath], Nodes]:
        """Looks inside only the values that are asked for, since a database may hold millions."""
        outer = json_nodes(text, depth=depth)
        return lambda keys: json_nodes(text, outer[keys].value[0]) | {(): outer[keys]}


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
            raise Refused(
                f"`{dotted(keys)}` is a table's name, which lorelint does not change. Edit it by hand."
            )
        return spliced(text, [(node.key, spell_key(name))])

    def spell(self, value: object, name: str | None = None) -> str:
        from lorelint.documents.toml import spell_key

        written = super().spell(value)
        return written if name is None else f"{spell_key(name)} = {written}"


YAML_SYNTAX, JSON_SYNTAX, TOML_SYNTAX = _Yaml(), _Json(), _Toml()
FULL_YAML_SYNTAX = _FullYaml()
