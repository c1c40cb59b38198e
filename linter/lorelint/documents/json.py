"""Strict JSON, for whole files and for the lines of a ledger."""

import codecs
import json
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import IO, Any

from lorelint.documents.text import MAX_BYTES, MAX_DEPTH, Malformed, composed, conflict_in, too_deep
from lorelint.documents.values import Node, Nodes, NonFinite, finite, whole
from lorelint.model import KeyPath, Span
from lorelint.regex import regex
from lorelint.wording import quoted

_TOKEN = regex(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]|[^\s,:\[\]{}"]+', re.DOTALL)
_OBJECT = regex(r'\{\s*+"')
_MOST_TORN = 1000
_NO_BRACKET = regex(r'(?:"(?:[^"\\]++|\\.)*+"?|[^\[\]{}"]++)++', re.DOTALL)
_COLON = regex(r"\s*+:")
_DOUBLE_QUOTES = 'Put names and text in straight double quotes ("), with no comma after the last item.'
_COMPLAINTS = (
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
_ONE_LINE = "Write each entry whole on one line, from its `{` to its `}`, with no list around them."
# Tried at the place where the decoder gave up.
_SLIPS = (
    (r"\0", "this is not plain text: it holds NUL bytes", "Remove them, and save the file as UTF-8."),
    (r"\A={7}\Z", "a merge left this line between two versions", "Delete it, and the other markers."),
    (r"\A(?:```|~~~)", "this is a Markdown code fence, which is no part of JSON", "Delete the line."),
    (r"//|/\*|#", "JSON cannot hold a comment", "Delete it, or keep it in a field named `x-note`."),
    (r",\s*+(?:[\]}]|\Z)", "this comma has nothing after it", "Delete it, or complete what was cut short."),
    (r"(?<=\r)\{", "the entries here are parted by old Mac line ends", "Save the file with LF line ends."),
)
_FRAGMENT = r'\s*+(?:[\[{\s]++|[\]},\s]++|"[^"]*+"\s*+(?:[:,].*)?)'


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise Malformed(f"{quoted(key)} is given twice", "Keep the right one, and delete the other.")
            seen.add(key)
    return fields


def _refuse(word: str) -> None:
    raise Malformed(f"`{word}` is not a number that JSON allows", "Write an ordinary number.")


_DECODER = json.JSONDecoder(
    object_pairs_hook=_unique, parse_constant=_refuse, parse_float=finite, parse_int=whole
)
_SKIPPER = json.JSONDecoder(parse_int=str, parse_float=str)


def _refused_token(text: str) -> Span | None:
    """Where the decoder's hooks, which are told no position, found a repeated name or `NaN`."""
    groups: list[tuple[set[str], list[Span]]] = []
    for token in _TOKEN.finditer(text):
        if token[0].lstrip("-").startswith(("NaN", "Infinity")):
            return token.span()
        if token[0] == "{":
            groups.append((set(), []))
        elif token[0] == "}" and (repeats := groups.pop()[1]):
            return repeats[0]
        elif token[0][0] == '"' and _COLON.match(text, token.end()):
            names, repeats = groups[-1]
            if (name := json.loads(token[0])) in names:
                repeats.append(token.span())
            names.add(name)
    return None


def _slip(text: str, offset: int) -> Malformed | None:
    """A mistake that people often make, and that the decoder has no name for."""
    if "\n" not in text and text.strip() and re.fullmatch(_FRAGMENT, text):
        return Malformed("this line is only a part of an entry", _ONE_LINE, (0, len(text)))
    # Of a last comma, Python blames the comma or the bracket after it, depending on its version.
    before = len(text[:offset].rstrip()) - 1
    for start in (offset, before) if text[before : before + 1] == "," else (offset,):
        for pattern, message, hint in _SLIPS:
            if re.compile(pattern).match(text, start):
                return Malformed(message, hint, (start, start + 1))
    return None


def nesting(text: str) -> list[int]:
    """How many lists and objects are open: at the start, and after each bracket."""
    brackets = _NO_BRACKET.sub("", text)
    return list(accumulate((1 if mark in "[{" else -1 for mark in brackets), initial=0))


def load_json(text: str) -> Any:
    if text.count("[") + text.count("{") > MAX_DEPTH and max(nesting(text)) > MAX_DEPTH:
        depth = 0
        for token in _TOKEN.finditer(text):
            depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
            if depth > MAX_DEPTH:
                raise too_deep(token.span())
    try:
        return _DECODER.decode(text)
    except Malformed as error:
        raise Malformed(error.message, error.hint, _refused_token(text)) from None
    except json.JSONDecodeError as error:
        unknown = ("this cannot be read as JSON", _DOUBLE_QUOTES)
        if not text.strip():
            unknown = ("there is nothing here, where JSON should be", "Write the entry, or remove this.")
        message, hint = next((row[1:] for row in _COMPLAINTS if row[0] in error.msg), unknown)
        start = max(min(error.pos, len(text.rstrip()) - 1), 0)
        raise (
            conflict_in(text) or _slip(text, start) or Malformed(message, hint, (start, start + 1))
        ) from None


def load_object(text: str, or_list: bool = False) -> Any:
    value = load_json(text)
    if not isinstance(value, dict) and not (or_list and isinstance(value, list)):
        raise Malformed(
            "this is a lone value or a list, where fields should be", 'Write `{"name": value, …}`.'
        )
    return value


def json_nodes(text: str, start: int = 0, depth: int = MAX_DEPTH) -> Nodes:
    """Where the value at `start` and all in it stand, down to a depth, in a text that `load_json` reads."""
    nodes: Nodes = {}

    def token(at: int) -> re.Match[str]:
        found = _TOKEN.search(text, at)
        assert found
        return found

    def walk(first: re.Match[str], keys: KeyPath, key: Span | None) -> int:
        end, index = first.end(), 0
        if first[0] in ("[", "{") and len(keys) >= depth:
            end = _SKIPPER.raw_decode(text, first.start())[1]
        elif first[0] in ("[", "{"):
            while (last := token(end))[0] not in ("]", "}"):
                if first[0] == "{":
                    end = walk(token(last.end()), (*keys, composed(json.loads(last[0]))), last.span())
                else:
                    end, index = walk(last, (*keys, index), None), index + 1
            end = last.end()
        nodes[keys] = Node(key, (first.start(), end))
        return end

    walk(token(start), (), None)
    return nodes


def lines(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, with its number. Of one past the limit, only enough to refuse it."""
    number, most = 0, MAX_BYTES + 8
    while line := stream.readline(most):
        number += 1
        rest = line
        while len(rest) == most and not rest.endswith(b"\n"):
            rest = stream.readline(most)
        if len(line) < most:
            # Joining two files leaves the second one's BOM at the start of a line.
            line = line.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n")
            if not line or line.isspace():
                continue
        yield number, line


def objects_in(line: bytes) -> Iterator[tuple[bytes, bool]]:
    """The whole objects on a line that is not JSON, each with whether it may be a part of a torn one."""
    text, end, failures, is_inside = line.decode(errors="surrogateescape"), 0, 0, False
    for opening in _OBJECT.finditer(text):
        if (start := opening.start()) < end:
            continue
        try:
            _, stop = json.JSONDecoder().raw_decode(text, start)
        except (ValueError, RecursionError):
            if (failures := failures + 1) > _MOST_TORN:
                return
            continue
        before = text[end:start].rstrip()
        is_inside = (is_inside or '"' in before) and before.endswith((":", "[", ","))
        yield text[start:stop].encode(errors="surrogateescape"), is_inside
        end = stop


def legible_object(line: bytes) -> tuple[str, list[KeyPath]] | None:
    """Of a whole object that is spoilt inside, sound JSON for what it says, and the spoilt places.

    A bad byte reads as U+FFFD, `NaN` as text, and a name that is given twice as a list of its values.
    """
    spoilt: list[KeyPath] = []

    def read(value: object, keys: KeyPath) -> object:
        if isinstance(value, tuple):
            given: dict[str, list[object]] = {}
            for name, item in value:
                given.setdefault(name, []).append(read(item, (*keys, name)))
            spoilt.extend((*keys, name) for name, items in given.items() if items[1:] or "\ufffd" in name)
            return {
                name: items if items.count(items[0]) < len(items) else items[0]
                for name, items in given.items()
            }
        if isinstance(value, list):
            return [read(item, (*keys, index)) for index, item in enumerate(value)]
        if isinstance(value, NonFinite) or (isinstance(value, str) and "\ufffd" in value):
            spoilt.append(keys)
            return str(value)
        return value

    decoder = json.JSONDecoder(
        object_pairs_hook=tuple, parse_constant=NonFinite, parse_float=finite, parse_int=whole, strict=False
    )
    try:
        data = read(decoder.decode(line.decode(errors="replace")), ())
        return (json.dumps(data), spoilt) if isinstance(data, dict) else None
    except (ValueError, RecursionError):
        return None


def decode_line(line: bytes) -> str:
    if len(line) > MAX_BYTES:
        raise Malformed(
            "this line is longer than the limit of 1 MiB", "Shorten the entry, or remove the line."
        )
    try:
        return line.decode()
    except UnicodeDecodeError:
        hint = "Save the file as UTF-8. If the line was cut short, complete it or remove it."
        raise Malformed("this line holds a character that is not UTF-8", hint) from None
