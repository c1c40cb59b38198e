"""A schema, ready to judge values."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NoReturn, cast

from lorelint.calendar import GREGORIAN, Calendar
from lorelint.documents.values import is_own
from lorelint.model import Fault, KeyPath, file_error
from lorelint.regex import regex
from lorelint.schema.outline import ALWAYS_REQUIRED, Outline, outline
from lorelint.schema.patterns import Undecided
from lorelint.schema.structure import subschemas

if TYPE_CHECKING:
    from lorelint.schema.explain import Explainer

DATE = "world-date"
"""The `format` of a date in the calendar that the settings give."""

# The keywords under which the quick validator may pass a value that the thorough one refuses.
_DOUBTFUL_KEYWORD = regex(r'"(?:not|if|oneOf|multipleOf|maxContains|minProperties|unevaluated\w+)":')
# A lookaround, an atomic group or a backreference. The quick validator may give up on such a pattern.
_MAY_BACKTRACK = regex(r"\(\?<?[=!>]|\\[1-9k]")


def _may_pass_wrongly(document: dict[str, Any], text: str) -> bool:
    """Return whether the quick validator cannot be trusted with a schema, given also as JSON text."""
    if _DOUBTFUL_KEYWORD.search(text):
        return True
    for _, schema in subschemas(document):
        has_other_draft = "$schema" in schema and schema is not document
        if has_other_draft:
            return True
        patterns = schema.get("patternProperties")
        if isinstance(patterns, dict) and any(_MAY_BACKTRACK.search(pattern) for pattern in patterns):
            return True
    return False


def _never_fetch(address: str) -> NoReturn:
    """Refuse the quick validator's request for a schema at an address, so that it never uses the network."""
    raise ValueError(address)


def _with_first_items(keys: KeyPath) -> KeyPath:
    """Return a key path with 0 for each index, since a schema says the same of all a list's items."""
    return tuple(0 if isinstance(key, int) else key for key in keys)


def _nested_at(keys: KeyPath, value: object) -> object:
    """Return the smallest data that has a value at a key path. Each list has one item."""
    for key in reversed(keys):
        value = [value] if isinstance(key, int) else {key: value}
    return value


class Schema:
    """A schema with two validators: a quick one that only passes valid data, and one that explains faults."""

    def __init__(
        self,
        document: dict[str, Any],
        calendar: Calendar,
        is_time: Callable[[str], bool],
        source: str | None = None,
    ) -> None:
        self.document = document
        self.calendar = calendar
        self.source = source
        """The path of the project's own file, or None for a shipped schema."""
        self.formats: dict[str, Callable[[str], bool]] = {
            DATE: lru_cache(maxsize=1 << 16)(calendar.is_date),
            "date": GREGORIAN.is_date,
            "date-time": is_time,
        }
        self._outlines: dict[KeyPath, Outline | None] = {}
        self._accepted: dict[tuple[KeyPath, str], bool] = {}
        self._per_thread = threading.local()

    @cached_property
    def text(self) -> str:
        """The document as JSON."""
        return json.dumps(self.document)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The top-level fields, in order."""
        return self.names_at(())

    def names_at(self, keys: KeyPath) -> tuple[str, ...]:
        """Return the fields that the schema declares in the group at a key path, in order."""
        group = self.at(keys) or {}
        return tuple(group.get("properties", ()))

    def required_at(self, keys: KeyPath) -> list[str]:
        """Return the fields that any branch of the schema requires in the group at a key path."""
        group = self.at(keys) or {}
        required: list[str] = group.get("required", [])
        return required

    def at(self, keys: KeyPath) -> Outline | None:
        """Return what the schema says of the field at a key path, or None if it does not declare it."""
        keys = _with_first_items(keys)
        if keys not in self._outlines:
            with self._errors_name_the_file():
                self._outlines[keys] = outline(self.document, keys)
        return self._outlines[keys]

    @contextmanager
    def _errors_name_the_file(self) -> Iterator[None]:
        """Turn a failure to apply the schema into an error that names the schema's file."""
        try:
            yield
        except Undecided as error:
            raise file_error(str(self.source), f"{error}") from None
        except RecursionError:
            raise file_error(str(self.source), "too many `$ref`s lie within one another to follow.") from None

    @cached_property
    def _quick_check(self) -> Callable[[Any], bool]:
        """The quick validator's test. It passes nothing if it cannot be trusted or built for this schema."""
        if self.source and _may_pass_wrongly(self.document, self.text):
            return lambda _: False
        import jsonschema_rs

        try:
            validator = jsonschema_rs.validator_for(
                self.document, formats=self.formats, validate_formats=True, retriever=_never_fetch
            )
        except (ValueError, jsonschema_rs.ReferencingError):
            return lambda _: False
        return validator.is_valid

    def surely_valid(self, data: object) -> bool:
        """Return whether the quick validator passes some data. False only means that `faults` must decide."""
        try:
            return self._quick_check(data)
        except ValueError:
            return False

    def _explainer(self) -> "Explainer":
        """Return this thread's explainer. One keeps notes while it works, so threads cannot share it."""
        if not hasattr(self._per_thread, "explainer"):
            from lorelint.schema.explain import Explainer

            self._per_thread.explainer = Explainer(
                self.document, self.formats, self.calendar, self.at, self.source
            )
        return cast("Explainer", self._per_thread.explainer)

    def faults(self, data: object) -> list[Fault]:
        """Return all that is wrong with some data, with at most one fault for a field."""
        with self._errors_name_the_file():
            return self._explainer().faults(self._without_own_fields(data, ()))

    def accepts(self, keys: KeyPath, value: object) -> bool:
        """Return whether a value would be valid at a key path, whatever stands around it."""
        keys = _with_first_items(keys)
        # By `repr`, because `True`, `1` and `1.0` are one key to a dictionary.
        question = (keys, repr(value))
        if question not in self._accepted:
            faults = self.faults(_nested_at(keys, value))
            self._accepted[question] = not any(fault.place.keys[: len(keys)] == keys for fault in faults)
        return self._accepted[question]

    def _without_own_fields(self, data: object, keys: KeyPath) -> object:
        """Return data without a writer's own `x-` fields, apart from those that the schema names."""
        if isinstance(data, list):
            return [self._without_own_fields(item, (*keys, 0)) for item in data]
        if not isinstance(data, dict):
            return data
        kept = {}
        for key, value in data.items():
            if not is_own(key) or key in self.names_at(keys) or key in self.required_at(keys):
                kept[key] = self._without_own_fields(value, (*keys, key))
        return kept

    def without_empty(self, data: Any, keys: KeyPath = ()) -> Any:
        """Return data without the optional fields that were left empty, which count as absent."""
        if isinstance(data, list):
            return [self.without_empty(item, (*keys, 0)) for item in data]
        if not isinstance(data, dict):
            return data
        kept = {}
        for key, value in data.items():
            if value is not None or not self._empty_means_absent(keys, key):
                kept[key] = self.without_empty(value, (*keys, key))
        return kept

    def _empty_means_absent(self, keys: KeyPath, name: str) -> bool:
        """Return whether a field of the group at a key path is optional, and has no use for `null`."""
        group = self.at(keys)
        if not group or name not in group["properties"] or name in group[ALWAYS_REQUIRED] or is_own(name):
            return False
        field = self.at((*keys, name)) or {}
        types = field.get("type")
        if types:
            return "null" not in types
        # Where some branch needs the field and names no type, `null` may be the very value that it wants.
        return name not in group["required"]
