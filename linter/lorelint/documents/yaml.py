"""YAML 1.2 core, built from parser events: no timestamps, anchors, aliases, tags or repeated keys."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import yaml
from yaml import events as event_types

from lorelint.documents.scalars import resolve
from lorelint.documents.text import MAX_DEPTH, Malformed, RepeatedKey, composed, line_span, too_deep
from lorelint.documents.values import Node, Nodes
from lorelint.model import KeyPath, Span
from lorelint.regex import regex
from lorelint.wording import quoted

_QUOTE_IT = "Put the whole value in double quotes."
_SURROGATE = regex("[\ud800-\udfff]")
# A key with a full-width colon, or with a special space beside its colon.
_ODD_COLON = regex(r" *+(?:- ++)?[\w-]++(?:：|:[^\S \t\n]|[^\S \t\n]:)")
_INDENTED_NAME = regex(r" ++[\w-]++")
# White space with a tab in it, on a line that holds nothing else but perhaps a comment.
_BLANK_WITH_TAB = regex(r"^ *+\t[ \t]*+(?=#|$)", re.MULTILINE)
# YAML 1.1, and so both parsers, break lines at these. While parsing, noncharacters stand in for them.
_OLD_BREAKS = "\x85\u2028\u2029"
_STAND_INS = "\ufdd0\ufdd1\ufdd2"
_HIDE_OLD_BREAKS = str.maketrans(_OLD_BREAKS, _STAND_INS)
_RESTORE_OLD_BREAKS = str.maketrans(_STAND_INS, _OLD_BREAKS)
_BLOCK_STYLES = ("|", ">")


class _Explanation(NamedTuple):
    """Our words for one of the parser's complaints."""

    message: str
    hint: str
    is_at_start: bool = False
    """Whether the fault is where the construct began, and not where the parser gave up."""


_MISPLACED_COLON = _Explanation(
    "this colon starts a field where none can start",
    "If it belongs to the value, put the whole value in double quotes. If not, start a new line.",
)
_UNKNOWN_ERROR = _Explanation(
    "this cannot be read as part of the fields around it",
    "Check the spaces at the start of the line. If text follows a closing quotation mark or bracket, "
    "put the whole value in quotes.",
)
# The parser's errors have no codes, so they are told apart by some of their words.
_EXPLANATIONS = {
    "unknown escape": _Explanation("a backslash here has no meaning", "Write `\\\\` for a backslash."),
    "quoted scalar": _Explanation(
        "this quotation mark is never closed", "Add the closing quotation mark.", is_at_start=True
    ),
    "flow sequence": _Explanation(
        "this `[` list cannot be read", "Put commas between its items, and end it with `]`.", is_at_start=True
    ),
    "flow mapping": _Explanation(
        "this `{` group cannot be read",
        "Put commas between its items, and end it with `}`.",
        is_at_start=True,
    ),
    "flow node": _Explanation(
        "a list or group in brackets breaks off here", "Finish it, and close its bracket."
    ),
    "'\\t'": _Explanation(
        "this line holds a tab, where only spaces may stand", "Replace the tab with spaces."
    ),
    "cannot start any token": _Explanation("a value cannot start with this character", _QUOTE_IT),
    "special characters": _Explanation(
        "this line holds an invisible control character", "Type the line again."
    ),
    "simple key": _Explanation(
        "this line is not a field",
        "Write each field on a line of its own, as `name: value`, with a space after the colon.",
        is_at_start=True,
    ),
    "alias": _Explanation("a value cannot start with `*`", _QUOTE_IT, is_at_start=True),
    "mapping values": _MISPLACED_COLON,
}


def _fast_events(source: str) -> Iterator[Any]:
    """Return libyaml's events. PyYAML's wheels hold it, and come out sooner than ruamel.yaml.clib's."""
    if not yaml.__with_libyaml__:
        raise yaml.YAMLError("PyYAML was built without libyaml")
    return iter(yaml.cyaml.CParser(source).get_event, None)


def _slow_events(source: str) -> Iterator[Any]:
    """Yield the events of ruamel.yaml, which knows YAML 1.2, as the types that libyaml's have."""
    from ruamel.yaml import YAML

    for original in YAML(typ="safe", pure=True).parse(source):
        event = object.__new__(getattr(event_types, type(original).__name__))
        for name in ("start_mark", "end_mark", "anchor", "value", "style", "flow_style"):
            setattr(event, name, getattr(original, name, None))
        event.tag = getattr(original, "ctag", None)
        yield event


def _has_old_breaks(text: str) -> bool:
    return any(mark in text for mark in _OLD_BREAKS)


def load(text: str, nodes: Nodes | None = None, builder: "type[Builder] | None" = None) -> Any:
    """Return the value of a YAML text, or raise `Malformed`. Fill any `nodes` with the values' places."""
    builder = builder or Builder
    source = text
    if _has_old_breaks(text):
        source = text.translate(_HIDE_OLD_BREAKS)
    with suppress(yaml.YAMLError, ValueError):
        return builder(text, _fast_events(source), nodes).document()
    if nodes is not None:
        nodes.clear()

    # Neither parser takes a tab on a line that holds nothing else, which a writer cannot even see.
    without_tabs = _BLANK_WITH_TAB.sub(lambda blank: " " * len(blank[0]), source)
    if without_tabs != source:
        with suppress(yaml.YAMLError, ValueError):
            return builder(text, _fast_events(without_tabs), nodes).document()

    # The C parser predates YAML 1.2 and refuses some valid text, so the slow one has the last word.
    from ruamel.yaml.error import YAMLError

    try:
        return builder(text, _slow_events(without_tabs), nodes).document()
    except (YAMLError, ValueError, AssertionError, OverflowError) as error:
        raise _explain(error, text) from None


def _explanation_of(error: Exception) -> _Explanation:
    """Return our words for a parser's error, chosen by a phrase in its complaint."""
    complaint = " ".join(str(getattr(error, part, "")) for part in ("context", "problem", "reason"))
    for words, explanation in _EXPLANATIONS.items():
        if words in complaint:
            return explanation
    return _UNKNOWN_ERROR


def _offset_of(error: Any, is_at_start: bool) -> int:
    """Return the offset that a parser's error points at. Each class of error keeps it in another place."""
    if is_at_start and getattr(error, "context_mark", None):
        return int(error.context_mark.index)
    if getattr(error, "problem_mark", None):
        return int(error.problem_mark.index)
    return int(getattr(error, "position", 0))


def _explain(error: Exception, text: str) -> Malformed:
    """Put a parser's error into a writer's words. Some common slips show in the line that it points at."""
    explanation = _explanation_of(error)
    last_character = max(len(text.rstrip()) - 1, 0)
    offset = min(_offset_of(error, explanation.is_at_start), last_character)
    start, end = line_span(text, offset)
    above_start, above_end = line_span(text, max(start - 1, 0))
    if explanation is _MISPLACED_COLON and _ODD_COLON.match(text, above_start, above_end):
        # The line above was taken for text, and this one for more of it.
        offset = start = above_start
        end = above_end

    message = explanation.message
    hint = explanation.hint
    if text.startswith("```", start):
        message = "this is a Markdown code fence, which is no part of YAML"
        hint = "Delete the line."
    elif text.endswith("]]", start, offset) and "[[" in text[offset:end]:
        message = "several `[[links]]` stand in one field, without quotes"
        hint = 'Write them as a list, each in double quotes: `["[[One]]", "[[Two]]"]`.'
    elif _ODD_COLON.match(text, start, end):
        message = "a special space or colon, which only looks like the plain one, follows this field's name"
        hint = "Delete the colon and the space, and type them again."
    elif explanation is _MISPLACED_COLON and _INDENTED_NAME.fullmatch(text, start, offset):
        message = "this field is indented further than the one above it"
        hint = "Line it up with the other fields. If it goes on from the line above, put the text in quotes."
        offset = start
    return Malformed(message, hint, (offset, end))


def span_of(event: Any) -> Span:
    return event.start_mark.index, event.end_mark.index


def key_span(key_event: Any) -> Span | None:
    """Return the span of a value's key. A list's item, which has no key, gives None."""
    if key_event is None:
        return None
    return span_of(key_event)


def _anchor_or_tag_error(event: Any) -> Malformed:
    """Return the error for a value that starts with `&`, `*` or `!`, which YAML does not read as text."""
    if event.anchor is None:
        return Malformed("a value cannot start with `!`", _QUOTE_IT, span_of(event))
    return Malformed("a value cannot start with `&` or `*`", _QUOTE_IT, span_of(event))


class Builder:
    """Builds a text's value from its parser's events, and fills any `nodes` with where each value stands."""

    def __init__(self, text: str, events: Iterator[Any], nodes: Nodes | None) -> None:
        self.text = text
        self.events = events
        self.nodes = nodes
        self.last_value_end = 0
        self._has_old_breaks = _has_old_breaks(text)

    def document(self) -> Any:
        """Read all the events, and return the value of the text's one document."""
        next(self.events)  # The start of the stream.
        if type(next(self.events)) is event_types.StreamEndEvent:
            return None
        value = self.value(next(self.events), (), None)
        next(self.events)  # The end of the document.
        event = next(self.events)
        if type(event) is not event_types.StreamEndEvent:
            raise Malformed("a second set of fields starts here", "Remove this `---` line.", span_of(event))
        return value

    def value(self, event: Any, keys: KeyPath, key_event: Any) -> Any:
        """Read the value that starts with an event. `key_event` is that of its key, if it has one."""
        if event.anchor is not None or event.tag is not None:
            raise _anchor_or_tag_error(event)
        if type(event) is not event_types.ScalarEvent:
            return self._list_or_mapping(event, keys, key_event)
        text = self._string(event)
        if self.nodes is not None:
            self.nodes[keys] = self._scalar_node(event, key_event)
        if event.style:  # It is in quotes, or is a block of text.
            return text
        return resolve(text)

    def _list_or_mapping(self, opening: Any, keys: KeyPath, key_event: Any) -> Any:
        """Read the list or mapping that an event opens, up to the event that closes it."""
        if len(keys) >= MAX_DEPTH:
            raise too_deep(span_of(opening))
        value: Any
        if type(opening) is event_types.SequenceStartEvent:
            value = []
            for event in self.events:
                if type(event) is event_types.SequenceEndEvent:
                    break
                value.append(self.value(event, (*keys, len(value)), None))
        else:
            value = {}
            for event in self.events:
                if type(event) is event_types.MappingEndEvent:
                    break
                name = self._key(event, value)
                value[name] = self.value(next(self.events), (*keys, name), event)
        if self.nodes is not None:
            # A block ends with its last value: the parser's own mark runs on past comments.
            if opening.flow_style:
                self.last_value_end = event.end_mark.index
            span = (opening.start_mark.index, self.last_value_end)
            self.nodes[keys] = Node(key_span(key_event), span, block=not opening.flow_style)
        return value

    def _key(self, event: Any, siblings: dict[str, Any]) -> str:
        """Return the name in a key's event. It must be plain text that none of its siblings has."""
        if event.anchor is not None or event.tag is not None:
            raise _anchor_or_tag_error(event)
        if type(event) is not event_types.ScalarEvent:
            message = "a list or group stands where a field's name should be"
            raise Malformed(message, _QUOTE_IT, span_of(event))
        name = self._string(event)
        if name in siblings:
            hint = "Keep the line with the right value, and delete the other."
            raise RepeatedKey(f"{quoted(name)} is given twice", hint, span_of(event))
        return name

    def _string(self, event: Any) -> str:
        """Return a scalar's text, in normal form C."""
        text: str = event.value
        if text.isascii():
            return text
        if _SURROGATE.search(text):
            # JSON writers spell an emoji as two escapes; half of one raises, and is reported.
            text = text.encode("utf-16", "surrogatepass").decode("utf-16")
        if self._has_old_breaks:
            text = text.translate(_RESTORE_OLD_BREAKS)
        return composed(text)

    def _scalar_node(self, event: Any, key_event: Any) -> Node:
        """Return where a single value and its key stand. White space after a block of text is left out."""
        start, end = span_of(event)
        if event.style in _BLOCK_STYLES:
            end = start + len(self.text[start:end].rstrip())
        elif start == end and key_event is not None:
            # The two parsers put an empty value in different places. Ours is just after the colon.
            end = key_event.end_mark.index
            colon = self.text.find(":", end)
            if colon >= 0:
                end = colon + 1
            start = end
        self.last_value_end = end
        return Node(key_span(key_event), (start, end))
