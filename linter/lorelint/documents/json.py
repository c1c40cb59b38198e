"""Strict JSON, for whole files and for files with one object on each line."""

import codecs
import json
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import IO, Any

from lorelint.documents.text import (
    MAX_BYTES,
    MAX_DEPTH,
    Malformed,
    RepeatedKey,
    composed,
    find_conflict,
    too_deep,
)
from lorelint.documents.values import Node, Nodes, NonFinite, parse_float, parse_int
from lorelint.model import KeyPath, Span
from lorelint.regex import regex
from lorelint.wording import quoted

# A string, even an unclosed one; a bracket; or a bare word. Commas and colons are skipped.
_TOKEN = regex(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]|[^\s,:\[\]{}"]+', re.DOTALL)
# Everything but the brackets that stand outside strings.
_ALL_BUT_BRACKETS = regex(r'(?:"(?:[^"\\]++|\\.)*+"?|[^\[\]{}"]++)++', re.DOTALL)
_OBJECT_START = regex(r'\{\s*+"')
_COLON = regex(r"\s*+:")
# A line of an object that is spread over several: only opening brackets, only closing ones, or one field.
_FRAGMENT = regex(r'\s*+(?:[\[{\s]++|[\]},\s]++|"[^"]*+"\s*+(?:[:,].*)?)')
_DEPTH_CHANGE = {"[": 1, "{": 1, "]": -1, "}": -1}
_MOST_TORN_OBJECTS = 1000

# The decoder's errors have no codes, so they are told apart by some of their words.
_EXPLANATIONS = (
    ("Unterminated", "a piece of text starts here and is never closed", "It may be cut short: complete it."),
    ("Extra data", "more text follows the end of the entry", "Give each entry a line of its own."),
    ("control character", "text holds a raw tab or line break", "Write `\\t` or `\\n` in its place."),
    ("escape", "a backslash here has no meaning", "Write `\\\\` for a backslash."),
    (
        "delimiter",
        "a comma, colon or closing bracket is missing here",
        "Add it, or complete what was cut short.",
    ),
)
# Each pattern is tried at the place where the decoder gave up.
_COMMON_SLIPS = (
    (r"\0", "this is not plain text: it holds NUL bytes", "Remove them, and save the file as UTF-8."),
    (r"\A={7}\Z", "a merge left this line between two versions", "Delete it, and the other markers."),
    (r"\A(?:```|~~~)", "this is a Markdown code fence, which is no part of JSON", "Delete the line."),
    (r"//|/\*|#", "JSON cannot hold a comment", "Delete it, or keep it in a field named `x-note`."),
    (r",\s*+(?:[\]}]|\Z)", "this comma has nothing after it", "Delete it, or complete what was cut short."),
    (r"(?<=\r)\{", "the entries here are parted by old Mac line ends", "Save the file with LF line ends."),
)


def _object_with_unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return an object's fields, and refuse a repeated key, of which Python would keep only the last."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                hint = "Keep the right one, and delete the other."
                raise RepeatedKey(f"{quoted(key)} is given twice", hint)
            seen.add(key)
    return fields


def _refuse_constant(word: str) -> None:
    """Refuse `NaN` and `Infinity`, which Python's decoder takes though JSON has neither."""
    raise Malformed(f"`{word}` is not a number that JSON allows", "Write an ordinary number.")


_STRICT_DECODER = json.JSONDecoder(
    object_pairs_hook=_object_with_unique_keys,
    parse_constant=_refuse_constant,
    parse_float=parse_float,
    parse_int=parse_int,
)
_SKIPPING_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)
"""Finds where a value ends, without the cost of converting its numbers."""


def load_json(text: str) -> Any:
    """Return the value of a JSON text, or raise `Malformed`."""
    # A text with fewer brackets than that cannot be nested too deeply.
    if text.count("[") + text.count("{") > MAX_DEPTH:
        _refuse_deep_nesting(text)
    try:
        return _STRICT_DECODER.decode(text)
    except Malformed as error:
        error.span = _span_of_refused_token(text)
        raise
    except json.JSONDecodeError as error:
        raise _explain(error, text) from None


def load_object(text: str, or_list: bool = False) -> Any:
    """Return the object in a JSON text, or with `or_list` perhaps a list. Raise `Malformed` for all else."""
    value = load_json(text)
    if isinstance(value, dict) or (or_list and isinstance(value, list)):
        return value
    raise Malformed("this is a lone value or a list, where fields should be", 'Write `{"name": value, …}`.')


def nesting(text: str) -> list[int]:
    """Return how many lists and objects are open: at the start of a text, and after each bracket."""
    brackets = _ALL_BUT_BRACKETS.sub("", text)
    changes = [_DEPTH_CHANGE[bracket] for bracket in brackets]
    return list(accumulate(changes, initial=0))


def _refuse_deep_nesting(text: str) -> None:
    """Raise `Malformed` at the first bracket nested too deeply, before the decoder's stack runs out."""
    if max(nesting(text)) <= MAX_DEPTH:
        return
    depth = 0
    for token in _TOKEN.finditer(text):
        depth += _DEPTH_CHANGE.get(token[0], 0)
        if depth > MAX_DEPTH:
            raise too_deep(token.span())


def _span_of_refused_token(text: str) -> Span | None:
    """Find the repeated key or the `NaN` that a hook of the decoder refused. Hooks get no position."""
    open_objects: list[tuple[set[str], list[Span]]] = []
    for token in _TOKEN.finditer(text):
        word = token[0]
        if word.lstrip("-").startswith(("NaN", "Infinity")):
            return token.span()
        if word == "{":
            open_objects.append((set(), []))
        elif word == "}":
            # The decoder sees an object's keys only when that object is closed.
            _, repeats = open_objects.pop()
            if repeats:
                return repeats[0]
        elif word.startswith('"') and _COLON.match(text, token.end()):
            keys, repeats = open_objects[-1]
            key = json.loads(word)
            if key in keys:
                repeats.append(token.span())
            keys.add(key)
    return None


def _explain(error: json.JSONDecodeError, text: str) -> Malformed:
    """Put a decoder's error into a writer's words."""
    last_character = max(len(text.rstrip()) - 1, 0)
    offset = min(error.pos, last_character)
    known_cause = find_conflict(text) or _common_slip(text, offset)
    if known_cause:
        return known_cause
    span = (offset, offset + 1)
    for words, message, hint in _EXPLANATIONS:
        if words in error.msg:
            return Malformed(message, hint, span)
    if not text.strip():
        message = "there is nothing here, where JSON should be"
        return Malformed(message, "Write the entry, or remove this.", span)
    hint = 'Put names and text in straight double quotes ("), with no comma after the last item.'
    return Malformed("this cannot be read as JSON", hint, span)


def _common_slip(text: str, offset: int) -> Malformed | None:
    """Return the error for a mistake that people often make, and that the decoder has no name for."""
    # In a file of lines, an entry that is spread over several comes here one line at a time.
    if "\n" not in text and text.strip() and _FRAGMENT.fullmatch(text):
        hint = "Write each entry whole on one line, from its `{` to its `}`, with no list around them."
        return Malformed("this line is only a part of an entry", hint, (0, len(text)))
    starts = [offset]
    # Of a last comma, Python blames the comma or the bracket after it, depending on its version.
    before = text[:offset].rstrip()
    if before.endswith(","):
        starts.append(len(before) - 1)
    for start in starts:
        for pattern, message, hint in _COMMON_SLIPS:
            if re.compile(pattern).match(text, start):
                return Malformed(message, hint, (start, start + 1))
    return None


def json_nodes(text: str, start: int = 0, depth: int = MAX_DEPTH) -> Nodes:
    """Return where the value at `start` and all in it stand, down to a depth. The text must be valid JSON."""
    nodes: Nodes = {}

    def next_token(position: int) -> re.Match[str]:
        token = _TOKEN.search(text, position)
        assert token
        return token

    def read_value(first: re.Match[str], keys: KeyPath, key: Span | None) -> int:
        """Add the nodes of the value that starts with a token, and return where that value ends."""
        if first[0] not in ("[", "{"):
            end = first.end()
        elif len(keys) >= depth:
            _, end = _SKIPPING_DECODER.raw_decode(text, first.start())
        else:
            end = read_items(first, keys)
        nodes[keys] = Node(key, (first.start(), end))
        return end

    def read_items(opening: re.Match[str], keys: KeyPath) -> int:
        """Add the nodes inside a list or object, and return the offset after its closing bracket."""
        index = 0
        token = next_token(opening.end())
        while token[0] not in ("]", "}"):
            if opening[0] == "{":
                name = composed(json.loads(token[0]))
                end = read_value(next_token(token.end()), (*keys, name), token.span())
            else:
                end = read_value(token, (*keys, index), None)
                index += 1
            token = next_token(end)
        return token.end()

    read_value(next_token(start), (), None)
    return nodes


# Files of lines


def lines(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Yield each line that is not blank, with its number.

    A line past the size limit is cut short, but stays long enough for `decode_line` to refuse it.
    """
    longest = MAX_BYTES + 8  # That leaves room for a BOM and a line end.
    number = 0
    while True:
        line = stream.readline(longest)
        if not line:
            return
        number += 1
        if len(line) < longest:
            # Joining two files leaves the second one's BOM at the start of a line.
            line = line.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n")
            if not line or line.isspace():
                continue
        else:
            # Read past the rest of the line, a piece at a time, so that it never fills the memory.
            skipped = line
            while len(skipped) == longest and not skipped.endswith(b"\n"):
                skipped = stream.readline(longest)
        yield number, line


def decode_line(line: bytes) -> str:
    """Return the text of one of the `lines`, or raise `Malformed`."""
    if len(line) > MAX_BYTES:
        hint = "Shorten the entry, or remove the line."
        raise Malformed("this line is longer than the limit of 1 MiB", hint)
    try:
        return line.decode()
    except UnicodeDecodeError:
        hint = "Save the file as UTF-8. If the line was cut short, complete it or remove it."
        raise Malformed("this line holds a character that is not UTF-8", hint) from None


def objects_in(line: bytes) -> Iterator[tuple[bytes, bool]]:
    """Yield the whole objects on an unreadable line, each with whether it may be a part of a torn one."""
    text = line.decode(errors="surrogateescape")
    decoder = json.JSONDecoder()
    previous_end = 0
    torn_objects = 0
    is_inner = False
    for opening in _OBJECT_START.finditer(text):
        start = opening.start()
        # This one lies inside the object that was just yielded.
        if start < previous_end:
            continue
        try:
            _, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            torn_objects += 1
            if torn_objects > _MOST_TORN_OBJECTS:
                return
            continue
        # After a torn object's text, one that follows `:`, `[` or `,` may be a value inside it.
        between = text[previous_end:start].rstrip()
        follows_torn_object = is_inner or '"' in between
        is_inner = follows_torn_object and between.endswith((":", "[", ","))
        yield text[start:end].encode(errors="surrogateescape"), is_inner
        previous_end = end


def read_object_leniently(line: bytes) -> tuple[str, list[KeyPath]] | None:
    """Return valid JSON for a whole object that has unreadable parts, and the key paths of those parts.

    A bad byte reads as U+FFFD, `NaN` as text, and a name that is given twice as a list of its values.
    """
    decoder = json.JSONDecoder(
        object_pairs_hook=tuple,
        parse_constant=NonFinite,
        parse_float=parse_float,
        parse_int=parse_int,
        strict=False,
    )
    unreadable: list[KeyPath] = []
    try:
        data = _read_leniently(decoder.decode(line.decode(errors="replace")), (), unreadable)
        if not isinstance(data, dict):
            return None
        return json.dumps(data), unreadable
    except (ValueError, RecursionError):
        return None


def _read_leniently(value: object, keys: KeyPath, unreadable: list[KeyPath]) -> object:
    """Return a value as plain data, and add to `unreadable`. An object comes as a tuple of its pairs."""
    if isinstance(value, list):
        return [_read_leniently(item, (*keys, index), unreadable) for index, item in enumerate(value)]
    if isinstance(value, NonFinite) or (isinstance(value, str) and "\ufffd" in value):
        unreadable.append(keys)
        return str(value)
    if not isinstance(value, tuple):
        return value

    values_by_name: dict[str, list[object]] = {}
    for name, item in value:
        values_by_name.setdefault(name, []).append(_read_leniently(item, (*keys, name), unreadable))
    fields: dict[str, object] = {}
    for name, values in values_by_name.items():
        if len(values) > 1 or "\ufffd" in name:
            unreadable.append((*keys, name))
        if all(item == values[0] for item in values):
            fields[name] = values[0]
        else:
            fields[name] = values
    return fields
