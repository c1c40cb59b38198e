"""YAML as databases write it: with `&name`, `*name` and `<<`, or as several documents."""

from collections.abc import Iterator
from typing import Any

from yaml import events as event_types

from lorelint.documents.text import MAX_DEPTH, Malformed, too_deep
from lorelint.documents.values import Nodes
from lorelint.documents.yaml import Builder, key_span, span_of
from lorelint.model import KeyPath, Span
from lorelint.wording import quoted

_MERGE_KEY = "<<"
_FREE_COPIES = 200_000
"""How many values the aliases of even a short text may repeat. A few nested ones could fill all memory."""


class FullBuilder(Builder):
    """Reads several documents as a list. A value that an alias repeats stands where it is written out."""

    def __init__(self, text: str, events: Iterator[Any], nodes: Nodes | None) -> None:
        super().__init__(text, events, nodes)
        self._anchors: dict[str, tuple[Any, KeyPath]] = {}
        # A longer text may repeat more: one more value for every four characters.
        self._copies_left = _FREE_COPIES + len(text) // 4
        self._first_anchor: Span | None = None
        self._has_aliases = False

    def document(self) -> Any:
        """Return the value of the only document that is not empty, or else a list of them all."""
        next(self.events)  # The start of the stream.
        documents: list[Any] = []
        while type(next(self.events)) is not event_types.StreamEndEvent:
            value = self.value(next(self.events), (len(documents),), None)
            if value is not None:
                documents.append(value)
            next(self.events)  # The end of the document.
        if self._first_anchor and not self._has_aliases:
            # With no alias in sight, it is likelier to be text, whose first word would be lost.
            hint = "Put the whole value in double quotes."
            raise Malformed("a value cannot start with `&` or `*`", hint, self._first_anchor)
        if len(documents) != 1:
            return documents
        if self.nodes is not None:
            # Each key path starts with its document's index, which a lone document does not have.
            inner_nodes = {keys[1:]: node for keys, node in self.nodes.items() if keys[0] == 0}
            self.nodes.clear()
            self.nodes.update(inner_nodes)
        return documents[0]

    def value(self, event: Any, keys: KeyPath, key_event: Any) -> Any:
        """Read a value as the plain builder does, but follow `*name`, merge `<<` and remember `&name`."""
        if type(event) is event_types.AliasEvent:
            return self._alias(event, keys, key_event)
        anchor = event.anchor
        event.anchor = None  # The plain builder would refuse it.
        value = super().value(event, keys, key_event)
        if isinstance(value, dict) and isinstance(value.get(_MERGE_KEY), dict | list):
            self._merge(value, keys, span_of(event))
        if anchor is not None:
            self._anchors[anchor] = (value, keys)
            if self._first_anchor is None:
                self._first_anchor = span_of(event)
            self._take_anchor_out_of_node(anchor, keys)
        return value

    def _take_anchor_out_of_node(self, anchor: str, keys: KeyPath) -> None:
        """Make a value's span start after its `&name`, so that an edit keeps that."""
        if self.nodes is None:
            return
        start, end = self.nodes[keys].value
        written = self.text[start:end]
        if written.startswith(f"&{anchor}"):
            start = end - len(written.removeprefix(f"&{anchor}").lstrip())
            self.nodes[keys] = self.nodes[keys]._replace(value=(start, end))

    def _alias(self, event: Any, keys: KeyPath, key_event: Any) -> Any:
        """Return a copy of the value that a `*name` repeats."""
        span = span_of(event)
        if event.anchor not in self._anchors:
            message = f"{quoted('*' + event.anchor)} repeats a value, but none above has that name"
            raise Malformed(message, "Correct the name. If it is text, put it in double quotes.", span)
        self._has_aliases = True
        self.last_value_end = event.end_mark.index
        original, source = self._anchors[event.anchor]
        value = self._copy(original, source, keys, span)
        if self.nodes is not None:
            self.nodes[keys] = self.nodes[keys]._replace(key=key_span(key_event))
        return value

    def _merge(self, fields: dict[str, Any], keys: KeyPath, span: Span) -> None:
        """Replace a mapping's `<<` with the fields that it brings in. The first to give a field wins."""
        merged = fields.pop(_MERGE_KEY)
        merge_keys = (*keys, _MERGE_KEY)
        mappings = {merge_keys: merged}
        if isinstance(merged, list):
            mappings = {(*merge_keys, index): item for index, item in enumerate(merged)}
        for source, mapping in mappings.items():
            if not isinstance(mapping, dict):
                raise Malformed("`<<` can only bring in groups of fields", "Write `<<: *name`.", span)
            for name, value in mapping.items():
                if name not in fields:
                    fields[name] = self._copy(value, (*source, name), (*keys, name), span)

    def _copy(self, value: Any, source: KeyPath, keys: KeyPath, span: Span) -> Any:
        """Copy the value at `source`, and its nodes, to `keys`. An error points at `span`."""
        self._copies_left -= 1
        if self._copies_left < 0:
            raise Malformed("the aliases repeat too many values to read", "Nest fewer in one another.", span)
        if len(keys) > MAX_DEPTH:
            raise too_deep(span)
        if self.nodes is not None:
            self.nodes[keys] = self.nodes[source]

        def copy_inner(key: str | int) -> Any:
            return self._copy(value[key], (*source, key), (*keys, key), span)

        if isinstance(value, dict):
            return {key: copy_inner(key) for key in value}
        if isinstance(value, list):
            return [copy_inner(index) for index in range(len(value))]
        return value
