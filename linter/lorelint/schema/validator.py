"""The validator of record: jsonschema, with each `$ref` followed here.

So nothing is ever fetched, each file keeps its own draft, and a value meets a referenced schema only once.
Without that, the work under a recursive `oneOf` multiplies at each level of the value.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from jsonschema import ValidationError, validators

from lorelint.schema.dialects import DIALECTS, format_checker
from lorelint.schema.keywords import corrected_keywords
from lorelint.schema.patterns import Undecided
from lorelint.schema.structure import LATEST_DRAFT, referred_to
from lorelint.schema.unevaluated import Unevaluated


def _copy(error: ValidationError) -> ValidationError:
    """jsonschema adds to an error's paths on its way up. The `context` is shared, so has no one parent."""
    twin = ValidationError(error.message)
    vars(twin).update(vars(error))
    twin.path = twin.relative_path = error.path.copy()
    twin.schema_path = twin.relative_schema_path = error.schema_path.copy()
    return twin


class Validator:
    """For a shipped or bundled schema. Of an error's paths, only the relative ones can be trusted."""

    def __init__(self, document: dict[str, Any], formats: Mapping[str, Callable[[str], bool]]) -> None:
        self._document, self._checker = document, format_checker(formats)
        self._targets: dict[str, tuple[Any, Any]] = {}
        self._validators: dict[str, Any] = {}
        self._unevaluated = Unevaluated(self._target)
        # By reference and the value's id. None while it is being worked out.
        self._found: dict[tuple[str, int], list[ValidationError] | None] = {}

    def errors(self, data: object) -> list[ValidationError]:
        validator, schema = self._target("#")
        try:
            return list(validator.descend(data, schema))
        finally:
            self._found.clear()
            self._unevaluated.verdicts.clear()

    def _target(self, reference: str) -> tuple[Any, Any]:
        """The validator for the draft of the file that a reference leads into, and the schema there."""
        if reference not in self._targets:
            schema, draft = referred_to(self._document, reference), self._document.get("$schema")
            if reference.startswith("#/$defs/file:"):
                file = referred_to(self._document, "/".join(reference.split("/")[:3]))
                draft = file.get("$schema", draft) if isinstance(file, dict) else draft
            if isinstance(schema, dict):
                # At a `$schema`, jsonschema would swap our keywords for its own.
                schema = {word: value for word, value in schema.items() if word != "$schema"}
            self._targets[reference] = self._validator(draft or LATEST_DRAFT), schema
        return self._targets[reference]

    def _validator(self, draft: str) -> Any:
        if draft not in self._validators:
            # A file that is one long list has nothing else to report, so all its faults are shown.
            limits_items = self._document.get("type") == "object"
            keywords = corrected_keywords(DIALECTS[draft].VALIDATORS, self._unevaluated, limits_items)
            extended = validators.extend(DIALECTS[draft], keywords | {"$ref": self._ref})  # type: ignore[no-untyped-call]
            self._validators[draft] = extended({}, format_checker=self._checker)
        return self._validators[draft]

    def _ref(self, _: Any, reference: str, instance: object, schema: Any) -> Iterator[ValidationError]:
        key = reference, id(instance)
        if key not in self._found:
            self._found[key] = None
            validator, target = self._target(reference)
            distinct = {}
            for error in validator.descend(instance, target):
                distinct[
                    *error.path, id(error.schema), id(error.instance), error.validator, error.message
                ] = error
            self._found[key] = list(distinct.values())
        if (errors := self._found[key]) is None:
            raise Undecided("a `$ref` leads back to itself without end.")
        return map(_copy, errors)
