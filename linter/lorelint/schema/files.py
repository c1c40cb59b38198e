"""Reads a file of a project's schema, in JSON or YAML."""

import json
from itertools import count
from typing import Any

from lorelint.documents.json import load_json
from lorelint.documents.scalars import resolve
from lorelint.documents.text import Malformed
from lorelint.model import LoreError

_MOST_VALUES = 200_000


def _with_aliases(path: str, text: str, refusal: Malformed) -> Any:
    """YAML with `&name`, `*name` and `<<`, which schemas use though a writer's files may not."""
    from ruamel.yaml import YAML, MappingNode, ScalarNode, YAMLError

    counter = count()

    def value(node: Any) -> Any:
        if next(counter) > _MOST_VALUES:
            raise LoreError(f"{path}: its aliases come to more than {_MOST_VALUES:,} values. Use `$ref`.")
        if isinstance(node, ScalarNode):
            return node.value if node.style or node.tag.endswith(":str") else resolve(node.value)
        if not isinstance(node, MappingNode):
            return [value(item) for item in node.value]
        fields = {key.value: value(item) for key, item in node.value}
        if len(fields) < len(node.value):
            raise refusal
        merged = fields.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            fields = other | fields
        return fields

    try:
        return value(YAML(typ="safe", pure=True).compose(text))
    except (YAMLError, TypeError):
        raise refusal from None


def _load_yaml(path: str, text: str) -> Any:
    from lorelint.documents.yaml import load

    try:
        return load(text)
    except Malformed as error:
        if error.span and text[error.span[0] :].startswith("&"):
            return _with_aliases(path, text, error)
        raise


def parse(path: str, text: str) -> Any:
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
