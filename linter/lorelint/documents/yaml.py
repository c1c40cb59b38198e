"""YAML 1.2 core, built from parser events: no timestamps, anchors, aliases, tags or repeated keys."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml
from yaml import events as event_types

from lorelint.documents.scalars import resolve
from lorelint.documents.text import MAX_DEPTH, Malformed, composed, line_span, too_deep
from lorelint.documents.values import Node, Nodes
from lorelint.model import KeyPath, Span
from lorelint.regex import regex
from lorelint.wording import quoted

_QUOTE_IT = "Put the whole value in double quotes."
_ONE_A_LINE = "Write each field on a line of its own, as `name: value`, with a space after the colon."
_SURROGATE = regex("[\ud800-\udfff]")
_ODD_COLON = regex(r" *+(?:- ++)?[\w-]++(?:：|:[^\S \t\n]|[^\S \t\n]:)")
_INDENTED_NAME = regex(r" ++[\w-]++")
_BLANK_WITH_TAB = regex(r"^ *+\t[ \t]*+(?=#|$)", re.MULTILINE)
# YAML 1.1, and so both parsers, break lines at these. While parsing, noncharacters stand in for them.
_OLD_BREAKS, _STAND_INS = "\x85\u2028\u2029", "\ufdd0\ufdd1\ufdd2"
_HIDE, _RESTORE = str.maketrans(_OLD_BREAKS, _STAND_INS), str.maketrans(_STAND_INS, _OLD_BREAKS)
_BLOCK_STYLES = ("|", ">")
# Words in the parser's complaint, whether the fault is where the construct began, and our words.
_COMPLAINTS = (
    ("unknown escape", False, "a backslash here has no meaning", "Write `\\\\` for a backslash."),
    ("quoted scalar", True, "this quotation mark is never closed", "Add the closing quotation mark."),
    (
        "flow sequence",
        True,
        "this `[` list cannot be read",
        "Put commas between its items, and end it with `]`.",
    ),
    (
        "flow mapping",
        True,
        "this `{` group cannot be read",
        "Put commas between its items, and end it with `}`.",
    ),
    ("flow node", False, "a list or group in brackets breaks off here", "Finish it, and close its bracket."),
    ("'\\t'", False, "this line holds a tab, where only spaces may stand", "Replace the tab with spaces."),
    ("cannot start any token", False, "a value cannot start with this character", _QUOTE_IT),
    ("special characters", False, "this line holds an invisible control character", "Type the line again."),
    ("simple key", True, "this line is not a field", _ONE_A_LINE),
    ("alias", True, "a value cannot start with `*`", _QUOTE_IT),
    (
        "mapping values",
        False,
        "this colon starts a field where none can start",
        "If it belongs to the value, put the whole value in double quotes. If not, start a new line.",
    ),
)


def _fast_events(source: str) -> Iterator[Any]:
    """From libyaml. PyYAML's wheels hold it, and come out for a new Python sooner than ruamel.yaml.clib's."""
    if not yaml.__with_libyaml__:
        raise yaml.YAMLError("PyYAML was built without libyaml")
    return iter(yaml.cyaml.CParser(source).get_event, None)


def _slow_events(source: str) -> Iterator[Any]:
    """From ruamel.yaml, which knows YAML 1.2, but of the same types as the fast ones."""
    from ruamel.yaml import YAML

    for found in YAML(typ="safe", pure=True).parse(source):
        event = object.__new__(getattr(event_types, type(found).__name__))
        for name in ("start_mark", "end_mark", "anchor", "value", "style", "flow_style"):
            setattr(event, name, getattr(found, name, None))
        event.tag = getattr(found, "ctag", None)
        yield event


def load(text: str, nodes: Nodes | None = None, builder: "type[Builder] | None" = None) -> Any:
    """The value of a YAML text. Given `nodes`, also fills in where each value stands."""
    build = builder or Builder
    source = text.translate(_HIDE) if any(mark in text for mark in _OLD_BREAKS) else text
    try:
        return build(text, _fast_events(source), nodes).document()
    except (yaml.YAMLError, ValueError):
        # The C parser predates YAML 1.2 and refuses some valid text, so the slow one has the last word.
        if nodes is not None:
            nodes.clear()
    # Neither takes a tab on a line that holds nothing else, which a writer cannot even see.
    spaced = _BLANK_WITH_TAB.sub(lambda blank: " " * len(blank[0]), source)
    if spaced != source:
        with suppress(yaml.YAMLError, ValueError):
            return build(text, _fast_events(spaced), nodes).document()
    from ruamel.yaml.error import YAMLError

    try:
        return build(text, _slow_events(spaced), nodes).document()
    except (YAMLError, ValueError, AssertionError, OverflowError) as error:
        raise _explained(error, text) from None


def _explained(error: Exception, text: str) -> Malformed:
    complaint = " ".join(str(getattr(error, part, "")) for part in ("context", "problem", "reason"))
    unknown = (
        False,
        "this cannot be read as part of the fields around it",
        "Check the spaces at the start of the line. If text follows a closing quotation mark or bracket, "
        "put the whole value in quotes.",
    )
    at_start, message, hint = next((row[1:] for row in _COMPLAINTS if row[0] in complaint), unknown)
    mark = (at_start and getattr(error, "context_mark", None)) or getattr(error, "problem_mark", None)
    offset = min(mark.index if mark else getattr(error, "position", 0), max(len(text.rstrip()) - 1, 0))
    start, end = line_span(text, offset)
    above = line_span(text, max(start - 1, 0))
    if "mapping values" in complaint and _ODD_COLON.match(text, *above):
        # That line was taken for text, and this one for more of it.
        (start, end), offset = above, above[0]
    if text.startswith("```", start):
        message, hint = "this is a Markdown code fence, which is no part of YAML", "Delete the line."
    elif text.endswith("]]", start, offset) and "[[" in text[offset:end]:
        message = "several `[[links]]` stand in one field, without quotes"
        hint = 'Write them as a list, each in double quotes: `["[[One]]", "[[Two]]"]`.'
    elif _ODD_COLON.match(text, start, end):
        message = "a special space or colon, which only looks like the plain one, follows this field's name"
        hint = "Delete the colon and the space, and type them again."
    elif "mapping values" in complaint and _INDENTED_NAME.fullmatch(text, start, offset):
        message, offset = "this field is indented further than the one above it", start
        hint = "Line it up with the other fields. If it goes on from the line above, put the text in quotes."
    return Malformed(message, hint, (offset, end))


def span_of(event: Any) -> Span:
    return event.start_mark.index, event.end_mark.index


def _feature(event: Any) -> Malformed:
    mark = "`!`" if event.anchor is None else "`&` or `*`"
    return Malformed(f"a value cannot start with {mark}", _QUOTE_IT, span_of(event))


class Builder:
    def __init__(self, text: str, events: Iterator[Any], nodes: Nodes | None) -> None:
        self.text, self.next, self.nodes = text, events.__next__, nodes
        self.end, self.has_old_breaks = 0, any(mark in text for mark in _OLD_BREAKS)

    def document(self) -> Any:
        self.next()
        if type(self.next()) is event_types.StreamEndEvent:
            return None
        value = self.value(self.next(), (), None)
        self.next()
        if type(event := self.next()) is not event_types.StreamEndEvent:
            raise Malformed("a second set of fields starts here", "Remove this `---` line.", span_of(event))
        return value

    def string(self, event: Any) -> str:
        text: str = event.value
        if text.isascii():
            return text
        if _SURROGATE.search(text):
            # JSON writers spell an emoji as two escapes; half of one raises, and is reported.
            text = text.encode("utf-16", "surrogatepass").decode("utf-16")
        return composed(text.translate(_RESTORE) if self.has_old_breaks else text)

    def value(self, event: Any, keys: KeyPath, key: Any) -> Any:
        if event.anchor is not None or event.tag is not None:
            raise _feature(event)
        kind = type(event)
        value: Any
        if kind is event_types.ScalarEvent:
            value = self.string(event) if event.style else resolve(self.string(event))
            if self.nodes is not None:
                self.note_scalar(self.nodes, event, keys, key)
            return value
        if len(keys) >= MAX_DEPTH:
            raise too_deep(span_of(event))
        if kind is event_types.SequenceStartEvent:
            value = []
            while type(inner := self.next()) is not event_types.SequenceEndEvent:
                value.append(self.value(inner, (*keys, len(value)), None))
        else:
            value = {}
            while type(inner := self.next()) is not event_types.MappingEndEvent:
                name = self.key(inner, value)
                value[name] = self.value(self.next(), (*keys, name), inner)
        if self.nodes is not None:
            # A block ends with its last value: the parser's own mark runs on past comments.
            self.end = inner.end_mark.index if event.flow_style else self.end
            span = (event.start_mark.index, self.end)
            self.nodes[keys] = Node(key and span_of(key), span, not event.flow_style)
        return value

    def key(self, event: Any, siblings: dict[str, Any]) -> str:
        if event.anchor is not None or event.tag is not None:
            raise _feature(event)
        if type(event) is not event_types.ScalarEvent:
            raise Malformed(
                "a list or group stands where a field's name should be", _QUOTE_IT, span_of(event)
            )
        name = self.string(event)
        if name in siblings:
            hint = "Keep the line with the right value, and delete the other."
            raise Malformed(f"{quoted(name)} is given twice", hint, span_of(event))
        return name

    def note_scalar(self, nodes: Nodes, event: Any, keys: KeyPath, key: Any) -> None:
        start, end = span_of(event)
        if event.style in _BLOCK_STYLES:
            end = start + len(self.text[start:end].rstrip())
        elif start == end and key is not None:
            # The two parsers put an empty value in different places. Ours is just after the colon.
            start = end = self.text.find(":", key.end_mark.index) + 1 or key.end_mark.index
        self.end = end
        nodes[keys] = Node(key and span_of(key), (start, end))
