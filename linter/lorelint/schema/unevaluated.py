"""`unevaluatedProperties` and `unevaluatedItems`, without trying a value against one schema twice."""

from collections.abc import Callable, Iterator
from typing import Any

from jsonschema import ValidationError

from lorelint.schema.patterns import is_declared


class Unevaluated:
    """`follow` leads from a `$ref` to its validator and its schema."""

    def __init__(self, follow: Callable[[str], tuple[Any, Any]]) -> None:
        self._follow = follow
        self.verdicts: dict[tuple[int, int], bool] = {}
        """By the ids of a value and a schema, so to be cleared before the value goes."""

    def properties(self, validator: Any, _: Any, instance: object, schema: Any) -> Iterator[ValidationError]:
        if isinstance(instance, dict):
            yield from self._errors(validator, schema, instance, instance)

    def items(self, validator: Any, _: Any, instance: object, schema: Any) -> Iterator[ValidationError]:
        if isinstance(instance, list):
            yield from self._errors(validator, schema, instance, dict(enumerate(instance)))

    def _errors(self, validator: Any, schema: Any, whole: object, parts: Any) -> Iterator[ValidationError]:
        schemas = list(self._in_force(validator, schema, whole))
        if not all(any(self._evaluates(*each, key, parts[key]) for each in schemas) for key in parts):
            yield ValidationError("unevaluated")

    def _passes(self, validator: Any, value: object, schema: Any) -> bool:
        if (key := (id(value), id(schema))) not in self.verdicts:
            self.verdicts[key] = next(validator.descend(value, schema), None) is None
        return self.verdicts[key]

    def _in_force(self, validator: Any, schema: Any, instance: Any) -> Iterator[tuple[Any, Any]]:
        """A schema, and each that it brings to bear on the same value, once, with its validator."""
        pending, seen = [(validator, schema)], set()
        while pending:
            validator, schema = pending.pop()
            if not isinstance(schema, dict) or id(schema) in seen:
                continue
            seen.add(id(schema))
            yield validator, schema
            branches = [inner for word in ("allOf", "anyOf", "oneOf") for inner in schema.get(word, ())]
            inner = [branch for branch in branches if self._passes(validator, instance, branch)]
            if "if" in schema:
                holds = self._passes(validator, instance, schema["if"])
                inner += [schema["if"], schema.get("then")] if holds else [schema.get("else")]
            if isinstance(instance, dict):
                inner += [
                    each for name, each in schema.get("dependentSchemas", {}).items() if name in instance
                ]
            pending += [(validator, each) for each in inner]
            if "$ref" in schema:
                pending.append(self._follow(schema["$ref"]))

    def _evaluates(self, validator: Any, schema: Any, key: str | int, value: object) -> bool:
        if isinstance(key, str):
            if is_declared(key, schema):
                return True
            rest = ("additionalProperties", "unevaluatedProperties")
        else:
            items = schema.get("items", [])
            if not isinstance(items, list) or key < len(schema.get("prefixItems", items)):
                return True
            rest = ("additionalItems" if items else "contains", "unevaluatedItems")
        return any(word in schema and self._passes(validator, value, schema[word]) for word in rest)
