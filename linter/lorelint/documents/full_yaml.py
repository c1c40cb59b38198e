"""YAML as databases write it: with `&name`, `*name` and `<<`, or as several documents."""

from collections.abc import Iterator
from typing import Any

from yaml import events as event_types

from lorelint.documents.text import MAX_DEPTH, Malformed, too_deep
from lorelint.documents.values import Nodes
from lorelint.documents.yaml import Builder, span_of
from lorelint.model import KeyPath, Span
from lorelint.wording import quoted

_MERGE = "<<"
_SPARE_VALUES = 200_000


class FullBuilder(Builder):
    """Several documents are a list. A value that an alias repeats stands where it is written out."""

    def __init__(self, text: str, events: Iterator[Any], nodes: Nodes | None) -> None:
        super().__init__(text, events, nodes)
        self._anchors = dict[str, tuple[Any, KeyPath]]()
        self._allowance, self._unused = _SPARE_VALUES + len(text) // 4, list[Span]()
        self._has_aliases = False

    def document(self) -> Any:
        self.next()
        found: list[Any] = []
        while type(self.next()) is not event_types.StreamEndEvent:
            if (value := self.value(self.next(), (len(found),), None)) is not None:
                found.append(value)
            self.next()
        if self._unused and not self._has_aliases:
            # With no alias in sight, it is likelier to be text, whose first word would be lost.
            hint = "Put the whole value in double quotes."
            raise Malformed("a value cannot start with `&` or `*`", hint, self._unused[0])
        if len(found) != 1:
            return found
        if self.nodes is not None:
            inner = {keys[1:]: node for keys, node in self.nodes.items() if keys[0] == 0}
            self.nodes.clear()
            self.nodes.update(inner)
        return found[0]

    def value(self, event: Any, keys: KeyPath, key: Any) -> Any:
        name = event.anchor
        if type(event) is event_types.AliasEvent:
            return self._alias(event, keys, key)
        event.anchor = None
        value = super().value(event, keys, key)
        if isinstance(value, dict) and isinstance(value.get(_MERGE), dict | list):
            self._merge(value, keys, span_of(event))
        if name is not None:
            self._anchors[name] = value, keys
            self._unused = self._unused or [span_of(event)]
            if self.nodes is not None:
                start, end = self.nodes[keys].value
                if self.text.startswith(f"&{name}", start):
                    start = end - len(self.text[start + 1 + len(name) : end].lstrip())
                self.nodes[keys] = self.nodes[keys]._replace(value=(start, end))
        return value

    def _alias(self, event: Any, keys: KeyPath, key: Any) -> Any:
        span = span_of(event)
        if event.anchor not in self._anchors:
            message = f"{quoted('*' + event.anchor)} repeats a value, but none above has that name"
            raise Malformed(message, "Correct the name. If it is text, put it in double quotes.", span)
        self._has_aliases, self.end = True, span[1]
        value = self._copy(*self._anchors[event.anchor], keys, span)
        if self.nodes is not None:
            self.nodes[keys] = self.nodes[keys]._replace(key=key and span_of(key))
        return value

    def _merge(self, fields: dict[str, Any], keys: KeyPath, span: Span) -> None:
        merged, at = fields.pop(_MERGE), (*keys, _MERGE)
        for index, group in enumerate(merged) if isinstance(merged, list) else [(None, merged)]:
            if not isinstance(group, dict):
                raise Malformed("`<<` can only bring in groups of fields", "Write `<<: *name`.", span)
            source = at if index is None else (*at, index)
            for name in [name for name in group if name not in fields]:
                fields[name] = self._copy(group[name], (*source, name), (*keys, name), span)

    def _copy(self, value: Any, source: KeyPath, keys: KeyPath, span: Span) -> Any:
        self._allowance -= 1
        if self._allowance < 0:
            raise Malformed("the aliases repeat too many values to read", "Nest fewer in one another.", span)
        if len(keys) > MAX_DEPTH:
            raise too_deep(span)
        if self.nodes is not None:
            self.nodes[keys] = self.nodes[source]
        if isinstance(value, dict):
            return {key: self._copy(item, (*source, key), (*keys, key), span) for key, item in value.items()}
        if isinstance(value, list):
            return [self._copy(item, (*source, at), (*keys, at), span) for at, item in enumerate(value)]
        return value
