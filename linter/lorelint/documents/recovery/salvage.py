"""What can still be told of a memory that no fix can mend, so that history can guard it."""

import re
from collections import Counter
from typing import Any

from lorelint.documents.fences import FENCE_LINE
from lorelint.documents.fields import load_fields
from lorelint.documents.recovery.mending import (
    KEY,
    SURE_VALUE,
    Names,
    closings,
    known_key,
    opening,
    split,
    unsquashed,
)
from lorelint.documents.rendering import without_comments
from lorelint.documents.text import Malformed
from lorelint.regex import regex

_NO_PROSE = regex(r"^(?:<{7}|={7}|>{7}|\|{7}).*$|-{3,}", re.MULTILINE)
_ONLY_HEADINGS = regex(r"(?:\s|#{1,6} .*+|.++\n=++(?!\S))*+")


def _has_prose(body: str) -> bool:
    return not _ONLY_HEADINGS.fullmatch(without_fences(without_comments(body)))


def without_fences(text: str) -> str:
    """Text less its dashes, code fences and merge-conflict markers."""
    return _NO_PROSE.sub("\n", FENCE_LINE.sub("", text))


def salvage(text: str, names: Names) -> tuple[dict[str, Any], str]:
    """The fields that can be read one by one, and the prose."""
    opened = opening(text, names)
    rest = opened.rest if opened else text
    fenced = closings(rest) if opened else []
    header, body = (rest[: fenced[0].start()], rest[fenced[0].end() :]) if fenced else (rest, "")
    entries: list[str] = []
    prose: list[str] = []
    in_field = False
    for line in without_fences(header).split("\n"):
        if known_key(names).match(line.lstrip()) or (fenced and KEY.match(line) and line[0].islower()):
            entries += [piece.strip() for piece in unsquashed(line, names)]
            in_field = True
            if not fenced:
                entries[-1], run_on = _cut_at_prose(entries[-1])
                prose.append(run_on)
        elif in_field and line.strip() and line.startswith((" ", "\t", "- ")):
            entries[-1] += "\n" + line
        elif not (opened and line.startswith("#") and (fenced or in_field)):
            in_field = False
            prose.append(line)
    return _readable(entries), "\n".join([*prose, body])


def _day(text: object) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,9}", str(text))[:3]]


def memories_in(name: str, text: str, body_start: int, names: Names) -> list[str]:
    """A file's memories. The first is the one that its name stands for.

    Fields with no prose, or only a heading, are a false start of the next memory that has some, unless they
    have the name's date and it has another. A false start comes last, or is left out if that memory repeats
    its every line.
    """
    texts = split(text, body_start, names)
    has_prose = (_has_prose(salvage(text, names)[1]) for text in texts)
    if not (first := next((index for index, found in enumerate(has_prose) if found), 0)):
        return texts
    empty, written = (_day(salvage(texts[index], names)[0].get("date")) for index in (0, first))
    if empty == _day(name) and written not in ([], empty):
        return texts
    repeated = {"", *texts[first].split("\n")}
    return [*texts[first:], *(each for each in texts[:first] if not repeated.issuperset(each.split("\n")))]


def _cut_at_prose(entry: str) -> tuple[str, str]:
    """Parts a last field from a body that follows on the same line."""
    key = KEY.match(entry)
    if key is None or " " not in entry[key.end() :]:
        return entry, ""
    if sure := SURE_VALUE.match(entry, key.end()):
        run_on = entry[sure.end() :]
        return entry[: sure.end()], "" if run_on.lstrip().startswith("#") else run_on
    _, _, run_on = entry[key.end() :].partition(" ")
    return "", run_on if run_on.rstrip().endswith((".", "!", "?")) else ""


def _readable(entries: list[str]) -> dict[str, Any]:
    pairs: list[tuple[str, Any]] = []
    for entry in dict.fromkeys(entries):
        try:
            pairs += load_fields(entry).items()
        except Malformed:
            continue
    times = Counter(key for key, _ in pairs)
    return {key: value for key, value in pairs if times[key] == 1}
