"""A schema, ready to judge values."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NoReturn

from lorelint.calendar import GREGORIAN, Calendar
from lorelint.documents.values import is_own
from lorelint.model import Fault, KeyPath, LoreError
from lorelint.regex import regex
from lorelint.schema.outline import ALWAYS_REQUIRED, Outline, outline
from lorelint.schema.patterns import Undecided
from lorelint.schema.structure import subschemas

DATE = "world-date"
# The two validators may part ways over these, in the direction of a wrong "valid".
_DOUBTFUL = regex(r'"(?:not|if|oneOf|multipleOf|maxContains|minProperties|unevaluated\w+)":')
_MAY_GIVE_UP = regex(r"\(\?<?[=!>]|\\[1-9k]")


def _is_doubtful(document: dict[str, Any], text: str) -> bool:
    inner = [schema for _, schema in subschemas(document)]
    maps = [each for schema in inner if isinstance(each := schema.get("patternProperties"), dict)]
    has_two_drafts = any("$schema" in schema for schema in inner[1:])
    return has_two_drafts or bool(_DOUBTFUL.search(text) or _MAY_GIVE_UP.search(" ".join(chain(*maps))))


def _never_fetch(address: str) -> NoReturn:
    raise ValueError(address)


class Schema:
    """`source` is the project's own file, or None for a shipped schema."""

    def __init__(
        self,
        document: dict[str, Any],
        calendar: Calendar,
        is_time: Callable[[str], bool],
        source: str | None = None,
    ) -> None:
        self.document, self.calendar, self.source = document, calendar, source
        self.formats: dict[str, Callable[[str], bool]] = {
            DATE: lru_cache(maxsize=1 << 16)(calendar.is_date),
            "date": GREGORIAN.is_date,
            "date-time": is_time,
        }
        self._outlines: dict[KeyPath, Outline | None] = {}
        self._accepted: dict[tuple[KeyPath, str], bool] = {}

    @cached_property
    def text(self) -> str:
        return json.dumps(self.document)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The top-level fields, in order."""
        return self.names_at(())

    def names_at(self, keys: KeyPath) -> tuple[str, ...]:
        return tuple((self.at(keys) or {}).get("properties", ()))

    def at(self, keys: KeyPath) -> Outline | None:
        """What the schema says of a field, or None if it does not declare it."""
        keys = tuple(0 if isinstance(key, int) else key for key in keys)
        if keys not in self._outlines:
            with self._naming_source():
                self._outlines[keys] = outline(self.document, keys)
        return self._outlines[keys]

    @cached_property
    def _quick(self) -> Callable[[Any], bool]:
        if self.source and _is_doubtful(self.document, self.text):
            return lambda _: False
        import jsonschema_rs

        try:
            return jsonschema_rs.validator_for(
                self.document, formats=self.formats, validate_formats=True, retriever=_never_fetch
            ).is_valid
        except (ValueError, jsonschema_rs.ReferencingError):
            return lambda _: False

    def surely_valid(self, data: object) -> bool:
        """The quick validator's word. False only means that `faults` must decide."""
        try:
            return self._quick(data)
        except ValueError:
            return False

    @cached_property
    def _explain(self) -> Callable[[Any], list[Fault]]:
        from lorelint.schema.explain import Explainer

        return Explainer(self.document, self.formats, self.calendar, self.at, self.source).faults

    def faults(self, data: object) -> list[Fault]:
        """What the validator of record finds, at most one fault for a field."""
        with self._naming_source():
            return self._explain(self._without_own_keys(data, ()))

    @contextmanager
    def _naming_source(self) -> Iterator[None]:
        try:
            yield
        except Undecided as error:
            raise LoreError(f"{self.source}: {error}") from None
        except RecursionError:
            raise LoreError(f"{self.source}: too many `$ref`s lie within one another to follow.") from None

    def accepts(self, keys: KeyPath, value: object) -> bool:
        """Whether a value would be valid at a place, whatever stands around it."""
        here = tuple(0 if isinstance(key, int) else key for key in keys)
        # By `repr`, because `True`, `1` and `1.0` are one key to a dictionary.
        question = here, repr(value)
        if question not in self._accepted:
            for key in reversed(keys):
                value = [value] if isinstance(key, int) else {key: value}
            self._accepted[question] = all(
                fault.place.keys[: len(here)] != here for fault in self.faults(value)
            )
        return self._accepted[question]

    def _without_own_keys(self, data: object, keys: KeyPath) -> object:
        if isinstance(data, list):
            return [self._without_own_keys(item, (*keys, 0)) for item in data]
        if not isinstance(data, dict):
            return data
        return {
            key: self._without_own_keys(value, (*keys, key))
            for key, value in data.items()
            if not is_own(key)
            or key in self.names_at(keys)
            or key in (self.at(keys) or {}).get("required", ())
        }

    def without_empty(self, data: Any, keys: KeyPath = ()) -> Any:
        """The data less its optional fields that were left empty, which count as absent."""
        if isinstance(data, list):
            return [self.without_empty(item, (*keys, 0)) for item in data]
        if not isinstance(data, dict):
            return data
        return {
            key: self.without_empty(value, (*keys, key))
            for key, value in data.items()
            if value is not None or not self._may_be_left_out(keys, key)
        }

    def _may_be_left_out(self, keys: KeyPath, key: str) -> bool:
        here = self.at(keys)
        if not here or key not in here["properties"] or key in here[ALWAYS_REQUIRED] or is_own(key):
            return False
        kinds = (self.at((*keys, key)) or {}).get("type", ())
        # Where some branch needs the field and names no type, `null` may be the very value that it wants.
        return "null" not in kinds and (bool(kinds) or key not in here["required"])
