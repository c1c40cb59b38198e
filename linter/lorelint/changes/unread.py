"""The parts of a collection's broken file that no reader can make out. To mend it is to keep their words."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from lorelint.changes.growth import words
from lorelint.documents.values import is_own
from lorelint.model import Span
from lorelint.records.record import Record
from lorelint.regex import regex
from lorelint.wording import spelled

_NO_VALUES = regex(r"^(?:<{7}|>{7}|\|{7}|[ \t]*+//).*", re.MULTILINE)
_NOTE = regex(r"^[ \t]*+#.*|(?<=[ \t])#[ \t][^\"'\n]*+$", re.MULTILINE)
_HEADER = regex(r"\s*+(---|\+\+\+)[ \t]*+\n(.*?)^\1[ \t]*+$", re.MULTILINE | re.DOTALL)
_YAML_FIELD = regex(r"^[^\n]*+(?:\n(?=[ \t\n]|-\s)[^\n]*+)*+", re.MULTILINE)
_JSON_MARK = regex(r'"(?:[^"\\\n]++|\\.)*+"?|[][{},]')
_JSON_NOTE = regex(r'("(?:[^"\\\n]++|\\.)*+"?)|(?<![:\w])//.*|/\*[^*]*+\*/')
_NAME = regex(r"""\s*+["']?([^"':\n]++)["']?[ \t]*+:""")
_JSON_VALUE = regex(r'\s*+(?:"(?:[^"\\\n]|\\.)*+"|[-+.\w]++)\s*+')
_WHOLE_LINE = regex(r'\s*+(?:\{[^:]*+:.*\}|\[.+\]|".+"|"[^"]*+"\s*+:.+)[\s,]*+')


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def without_notes(text: str, has_prose: bool = False) -> str:
    """Text less its comments and the marks of a merge. All the rest stays in its place."""
    for pattern in (_NO_VALUES,) if has_prose else (_NO_VALUES, _NOTE):
        text = pattern.sub(lambda found: _blank(found[0]), text)
    return text


def header(text: str) -> Span | None:
    """Where the fields stand between two fences."""
    return found.span(2) if (found := _HEADER.match(text)) else None


def tally(text: str) -> Counter[str]:
    """How often each word comes, in any letter case. `None` is how Python spells `null`."""
    return Counter("null" if word == "none" else word for word in words(text.casefold()))


def has_words(text: str, of: str) -> bool:
    """Whether a text has all the words of another, in any order."""
    return tally(of) <= tally(text)


def looks_whole(line: Record) -> bool:
    """Whether a line that gives no record was written to its end, as against cut short."""
    gives_none = line.data is None or (line.kind.records and line.faults and not line.items)
    return bool(gives_none and _WHOLE_LINE.fullmatch(line.text))


def _json_fields(text: str) -> Iterator[Span]:
    start, depth = 0, 0
    for mark in _JSON_MARK.finditer(text):
        depth += (mark[0] in "[{") - (mark[0] in "]}")
        if (depth, mark[0]) in ((1, "{"), (1, ","), (0, "}")):
            yield start, mark.start()
            start = mark.end()
    yield start, len(text)


def unread_values(record: Record, read: Mapping[str, object]) -> str:
    """A file of one record, blank but for the guarded values that are not among those that were `read`.

    JSON's plain values count as read. Of a name that is given twice, as by a merge, either value may go.
    """
    kind, text = record.kind, without_notes(record.text)
    if is_json := kind.format.syntax.is_strict:
        text = _JSON_NOTE.sub(lambda found: found[1] or _blank(found[0]), text)
    first, last = (header(record.text) or (0, 0)) if kind.format.has_prose else (0, len(text))
    spans = _json_fields(text) if is_json else (it.span() for it in _YAML_FIELD.finditer(text, first, last))
    fields = [(_NAME.match(text, start, end), start, end) for start, end in spans]
    times = Counter(named[1] for named, _, _ in fields if named)
    has_repeats = "\n=======" in text or any(each.message.endswith("given twice") for each in record.faults)
    kept, at = list[str](), 0
    for named, start, end in fields:
        if named:
            name, start = named[1].strip(), named.end()
            if is_own(name) or kind.is_mutable((name,)) or (has_repeats and times[named[1]] > 1):
                continue
            if is_json and named[0].lstrip().startswith('"') and _JSON_VALUE.fullmatch(text, start, end):
                continue
            if name in read and has_words(spelled(read[name]), text[start:end]):
                continue
        kept += _blank(text[at:start]), text[start:end]
        at = end
    return "".join(kept)
