"""Recovers the fields and the prose of a Markdown file whose front matter is unreadable.

`mend` rebuilds the front matter if that takes no guess, and `front_matter_fault` says what was wrong with it.
Where no fix is possible, `salvage` returns what can still be read, so that history can guard it.

The *header* is the text of the fields, and the *dashes* are the `---` above and below it.
"""

import re
from collections import Counter
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from lorelint.documents.fences import FENCE_LINE, front_matter
from lorelint.documents.fields import load_fields
from lorelint.documents.text import Malformed, dedented
from lorelint.model import Fault, Place
from lorelint.regex import regex

DASHES = regex(r"-{3,}+")
_KEY = regex(r"[ \t]*([A-Za-z_][\w-]{0,99}):[ \t]*")
# A value whose end is certain: quoted text, a flat list in brackets, a keyword, a number or a date.
_DELIMITED_VALUE = regex(
    r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\n]++|'')*+'|\[[^\[\]\n]*+\]"""
    r"|(?:null|true|false|[0-9]++(?:[.,-][0-9]++)*+)"
)
# Word processors turn `---` into a long dash.
_LONG_DASH_LINE = regex(r"^(?:[—–]-{0,2}|-[—–])[ \t]*$", re.MULTILINE)
# A text that ends by opening a code fence, with or without a language.
_OPENING_CODE_FENCE = regex(r"(?<![`~])(`{3,}+|~{3,}+) ?[\w-]{0,20}?\s*+\Z")
# One code fence closes, and the next opens on more front matter.
_BETWEEN_CODE_FENCES = regex(r"^```[ \t]*\n\s*+```\w*[ \t]*\n(?=---)", re.MULTILINE)
_LANGUAGE_AFTER_DASHES = regex(r"\A[ \t]*ya?ml[ \t]*(?=\n)", re.IGNORECASE)
_LEADING_INVISIBLES = regex(r"\A[\s\u200b\u2060\ufeff]+")
# `tags:  - a  - b`: the key, the dash with its indentation, and the items.
_RUN_ON_LIST = regex(r"([\w-]++:) *?(  - |- )(.+)")
_DOUBLED_DASHES = regex(r"---[ \t]*\n\s*+(?P<second>---[ \t]*\n)")
# A line that holds `---` and something else.
_GLUED_DASHES = regex(r"^(?!---[ \t]*$).*?---", re.MULTILINE)
_CONFLICT_MARKER_OR_DASHES = regex(r"^(?:<{7}|={7}|>{7}|\|{7}).*$|-{3,}", re.MULTILINE)
_LOOKAHEAD = 2000
"""How many characters after some dashes are searched for fields."""
_MOST_CLOSINGS_TRIED = 8

_LAYOUT_HINT = "A file starts with a `---` line, then one field on each line, then another `---` line."
_CAUSES = {
    "squashed": ("the line breaks between the fields are lost", _LAYOUT_HINT),
    "glued": ("a `---` around the fields is not three dashes alone on their line", _LAYOUT_HINT),
    "unclosed": ("the `---` line that ends the fields is missing", "Add it under the last field."),
    "unopened": ("the `---` line above the fields is missing", "Add it as the file's first line."),
    "doubled": ("there are two `---` lines above the fields, and one belongs there", "Delete the first."),
    "late": (
        "the `---` that starts the fields is not at the very start of the file",
        "Delete the blank lines and spaces before it.",
    ),
    "wrapped": ("the whole file is wrapped in a code fence (```)", "Delete the two ``` lines."),
    "chatter": (
        "other text stands before the `---` that starts the fields",
        "Delete that text, or move it below the second `---`.",
    ),
    "long dash": (
        "a long dash stands where `---` should, as word processors make it",
        "Type three plain hyphens in its place.",
    ),
}
"""For each cause of unreadable front matter, its message and its hint."""


class FieldNames(NamedTuple):
    """The fields that a kind of file is known to have, by which its front matter is recognised."""

    known: tuple[str, ...] = ()
    wordless: tuple[str, ...] = ()
    """These never hold words, so a letter straight after `null`, `true` or `false` starts the next field."""


class Mended(NamedTuple):
    """A file with sound front matter, what was wrong with it, and any chatter dropped from its start."""

    text: str
    cause: str
    chatter: str


class _Opening(NamedTuple):
    """A text from its first field on, what was wrong above that field, and any chatter that stood there."""

    rest: str
    cause: str
    chatter: str = ""


@cache
def known_key(names: FieldNames) -> re.Pattern[str]:
    """Return a pattern for the name and colon of a known field, or of one that starts with `x-`."""
    alternatives = [re.escape(name) for name in names.known]
    alternatives.append(r"x-[a-z][a-z0-9_-]{0,60}")
    return re.compile(f"(?:{'|'.join(alternatives)}):")


def front_matter_fault(text: str, mended: Mended | None, names: FieldNames) -> Fault:
    """Return the fault of a text whose front matter is unreadable. `mended` is what `mend` made of it."""
    hint = _LAYOUT_HINT
    if mended:
        message, hint = _CAUSES[mended.cause]
        glued = _GLUED_DASHES.search(text)
        if glued and mended.cause == "glued":
            line = text.count("\n", 0, glued.start()) + 1
            message = f"the `---` on line {line} is not three dashes alone on their line"
    elif not text.strip():
        message = "this file is empty"
    elif not text.lstrip().startswith("---") and not known_key(names).search(text):
        message = "this file has no fields at its top"
    else:
        message = "it is not clear where the fields start and end"
        hint = f"{_LAYOUT_HINT} Put those line breaks in, and look for a field's name that is damaged."
    return Fault("broken-front-matter", Place(), message, hint, hides=True)


# Finding where the fields start and end


def _find_opening(text: str, names: FieldNames) -> _Opening | None:
    """Find where the fields start, past blank lines, a code fence and a model's chatter."""
    known = known_key(names)
    cause = ""
    text = _without_leading_invisibles(text)
    if _LONG_DASH_LINE.match(text.lstrip()):
        text = _LONG_DASH_LINE.sub("---", text, count=2)
        cause = "long dash"

    dashes = DASHES.search(text)
    first_field = known.search(text)
    # A known field comes before any dashes, so the opening line may be missing.
    if first_field and not (dashes and dashes.start() < first_field.start()):
        lead = text[: first_field.start()]
        if not lead.strip() or _OPENING_CODE_FENCE.fullmatch(lead.lstrip()):
            return _opening_after(lead, text[len(lead) :], "unopened", names)
        if lead.endswith("\n"):
            # Other lines stand above the first field, and nothing shows whether they are fields too.
            return None
    if not dashes:
        return None
    rest = _LANGUAGE_AFTER_DASHES.sub("", text[dashes.end() :])
    return _opening_after(text[: dashes.start()], rest, cause, names)


def _without_leading_invisibles(text: str) -> str:
    """Replace the white space and zero-width characters at the start of a text with one line break."""
    if not _LEADING_INVISIBLES.match(text):
        return text
    # The whole file is indented.
    if all(line[:1] in ("", " ", "\t") for line in text.split("\n")):
        text = dedented(text)
    return "\n" + _LEADING_INVISIBLES.sub("", text)


def _opening_after(lead: str, rest: str, cause: str, names: FieldNames) -> _Opening | None:
    """Return the opening of a text that is cut above its fields, with the cause that its `lead` shows."""
    # The fence must end the lead, so only the end of a long one is searched.
    code_fence = _OPENING_CODE_FENCE.search(lead[-200:])
    if code_fence:
        lead = lead.removesuffix(code_fence[0])
        rest = _without_closing_code_fence(rest, code_fence[1], names)
        cause = "wrapped"
    if lead.strip():
        # Text above the dashes is chatter only if a known field follows them.
        if not known_key(names).search(rest[:_LOOKAHEAD]):
            return None
        return _Opening(rest, "chatter", lead)
    if lead and not cause:
        cause = "late"
    return _Opening(rest, cause)


def _without_closing_code_fence(text: str, fence: str, names: FieldNames) -> str:
    """Remove the end of the code fence that a whole file was wrapped in."""
    text = _BETWEEN_CODE_FENCES.sub("", text)
    fence_lines = list(FENCE_LINE.finditer(text))
    if not fence_lines:
        return text.rstrip().removesuffix(fence) + "\n"
    last = fence_lines[-1]
    language = last[2].strip()
    # Fences that pair up are the body's own, and one that names a language opens a block.
    if len(fence_lines) % 2 == 0 or language:
        return text

    before = text[: last.start()]
    after = text[last.end() + 1 :]
    body = before.partition("---")[2].strip("- \t\n")
    is_chatter = after.strip() and 0 not in further_headers(after.lstrip(), names)
    if body and is_chatter:
        # Between a body and a model's chatter, the fence is all that shows the border.
        return text
    return before + after


def _possible_closings(rest: str) -> list[re.Match[str]]:
    """Return the runs of dashes that might end the fields, the likeliest first."""
    likely = []
    within_values = []
    for dashes in islice(DASHES.finditer(rest), _MOST_CLOSINGS_TRIED):
        line_start = rest.rfind("\n", 0, dashes.start()) + 1
        before = rest[line_start : dashes.start()]
        # These dashes are part of a comment.
        if before.lstrip().startswith("#"):
            continue
        # Where line breaks have survived, dashes after words and a space are likelier part of a value.
        if before.strip() and before.endswith(" ") and rest.startswith("\n"):
            within_values.append(dashes)
        else:
            likely.append(dashes)
        # The fields cannot go on past dashes at the start of a line.
        if not before:
            break
    return likely + within_values


def _is_alone_on_its_line(dashes: re.Match[str]) -> bool:
    before = dashes.string[: dashes.start()]
    rest_of_line = dashes.string[dashes.end() :].partition("\n")[0]
    return before.endswith("\n") and not rest_of_line.strip()


def further_headers(body: str, names: FieldNames) -> list[int]:
    """Return the offsets in a body at which another front matter starts."""
    if "---" not in body:
        return []
    known = known_key(names)
    starts = []
    for dashes in DASHES.finditer(body):
        window = body[dashes.end() : dashes.end() + _LOOKAHEAD]
        window = window.lstrip(" \t").removeprefix("\n").lstrip(" \t")
        first_key = known.match(window)
        if not first_key or window.startswith("x-"):
            continue
        # One known name may be a word of prose. It takes a second, or closing dashes, to be sure.
        paragraph, _, after = window[first_key.end() :].partition("\n\n")
        if known.search(paragraph) or "---" in paragraph or after.lstrip("\n").startswith("---"):
            starts.append(dashes.start())
    return starts


# Putting lost line breaks back


def _readable_header(text: str, names: FieldNames) -> str | None:
    """Return a text as readable fields, with any lost line breaks put back, or None if it is not fields."""
    text = _trimmed(text)
    if _is_readable(text, names):
        return text
    lines: list[str] = []
    for line in text.split("\n"):
        fields = _split_fields(line, names)
        # In `subject: my tags: none`, the second name may well be a word of the value.
        may_be_one_field = len(fields) == 2 and f" {fields[1]}" in line and "\n" in text
        if len(fields) == 1 or may_be_one_field:
            lines.append(line)
        else:
            lines.extend(_with_items_apart(field) for field in fields)
    header = "\n".join(lines)
    if not _is_readable(header, names):
        return None
    return header


def _trimmed(header: str) -> str:
    """Strip a header, and move it to the left if it is indented as a whole."""
    if header.lstrip("\n").startswith("  "):
        header = dedented(header)
    return header.strip()


def _is_readable(header: str, names: FieldNames) -> bool:
    """Return whether a header parses, and has one of the known fields if any are known."""
    try:
        fields = load_fields(header)
    except Malformed:
        return False
    if not names.known:
        return bool(fields)
    return any(name in fields for name in names.known)


def _split_fields(line: str, names: FieldNames) -> list[str]:
    """Cut a line into the fields that have run together on it."""
    fields = []
    start = 0
    while True:
        end = _start_of_next_field(line, start, names)
        if end is None:
            break
        fields.append(line[start:end].strip())
        start = end
    if not fields:
        return [line]
    fields.append(line[start:].strip())
    return fields


def _start_of_next_field(line: str, start: int, names: FieldNames) -> int | None:
    """Return the offset of the field that follows the one at `start` on the same line, if one does."""
    key = _KEY.match(line, start)
    if not key:
        return None
    position = key.end()
    value = _DELIMITED_VALUE.match(line, position)
    if value:
        position = value.end()
        next_character = line[position : position + 1]
        # `true` may be only the start of a word, such as `trueborn`.
        is_keyword = value[0][-1].isalpha()
        is_complete = not is_keyword or (key[1] in names.wordless and next_character.islower())
        if is_complete and next_character != "_" and _KEY.match(line, position):
            return position
    next_key = known_key(names).search(line, position)
    if not next_key:
        return None
    return next_key.start()


def _with_items_apart(field: str) -> str:
    """Put each item of a field's list on a line of its own, if the line breaks between them are lost."""
    run_on = _RUN_ON_LIST.fullmatch(field)
    if not run_on:
        return field
    key, dash, items = run_on.groups()
    return key + "".join(f"\n  - {item.strip()}" for item in items.split(dash))


# Rebuilding the front matter


def mend(text: str, names: FieldNames) -> Mended | None:
    """Return a text with its first front matter rebuilt, or None if that takes a guess or changes nothing."""
    mended = _rebuild(text, names)
    if mended is None or mended.text == text or not front_matter(mended.text):
        return None
    return mended


def _rebuild(text: str, names: FieldNames) -> Mended | None:
    """Try each way to rebuild a text's first front matter, the surest first."""
    undoubled = _rebuild_doubled(text, names)
    if undoubled:
        return undoubled
    opening = _find_opening(text, names)
    if opening is None:
        return None
    mended = _rebuild_closed(opening, names) or _rebuild_unclosed(opening, names)
    if mended or front_matter(text):
        return mended
    return _rebuild_dashes_only(opening, names)


def _rebuild_doubled(text: str, names: FieldNames) -> Mended | None:
    """Rebuild front matter that starts with two `---` lines."""
    doubled = _DOUBLED_DASHES.match(text)
    if not doubled or not known_key(names).match(text, doubled.end()):
        return None
    rest = text[doubled.start("second") :]
    if front_matter(rest):
        return Mended(rest, "doubled", "")
    inner = _rebuild(rest, names)
    if inner is None:
        return None
    return Mended(inner.text, "doubled", "")


def _rebuild_closed(opening: _Opening, names: FieldNames) -> Mended | None:
    """Rebuild front matter in which some dashes follow readable fields."""
    for dashes in _possible_closings(opening.rest):
        written = opening.rest[: dashes.start()]
        body = opening.rest[dashes.end() :]
        header = _readable_header(written, names)
        if header is None:
            continue
        if known_key(names).match(body.lstrip(" \t\n")) and not body.startswith("\n\n"):
            return None  # These dashes open another front matter.
        # The header could be read only once its line breaks were put back.
        if header != _trimmed(written):
            return Mended(_laid_out_anew(header, body), opening.cause or "squashed", opening.chatter)
        if _is_alone_on_its_line(dashes):
            text = _with_sound_dashes(written, body)
        else:
            text = _laid_out_anew(header, body)
        return Mended(text, opening.cause or "glued", opening.chatter)
    return None


def _rebuild_unclosed(opening: _Opening, names: FieldNames) -> Mended | None:
    """Rebuild front matter that has no closing dashes, if it is plain to see where the body starts."""
    lines = opening.rest.lstrip().split("\n")
    count = _count_header_lines(lines, names)
    header = _readable_header("\n".join(lines[:count]), names)
    if header is None:
        return None
    body_lines = lines[count:]
    if body_lines and body_lines[0] == "...":
        body_lines[0] = ""  # That is YAML's own way to end the fields.
    body = "\n".join(body_lines)
    above_any_dashes = DASHES.split(body, 1)[0]
    # A known field in what would be the body leaves it unclear where the fields end.
    if any(known_key(names).match(line) for line in above_any_dashes.split("\n")):
        return None

    # Without a blank line above the body, only a value with a certain end shows where the fields stop.
    ends_surely = _ends_with_delimited_value(header)
    if body.strip() and not body_lines[0].strip():
        last_line_is_unchanged = header.endswith(lines[count - 1].rstrip())
        is_plain = ends_surely or last_line_is_unchanged
    else:
        is_plain = ends_surely and not _KEY.match(body)
    if not is_plain:
        return None
    return Mended(_laid_out_anew(header, body), opening.cause or "unclosed", opening.chatter)


def _count_header_lines(lines: list[str], names: FieldNames) -> int:
    """Count the lines down to the end of the last known field that stands above any prose."""
    count = 0
    for index, line in enumerate(lines):
        if not line.strip():
            continue
        continues_field = count > 0 and index == count and line.startswith((" ", "- "))
        if continues_field or known_key(names).match(line):
            count = index + 1
        elif not line.startswith("#") and not _KEY.match(line):
            break
    return count


def _ends_with_delimited_value(header: str) -> bool:
    """Return whether a header's last value has a certain end, so that no prose can have run into it."""
    last_line = header.rpartition("\n")[2]
    key = _KEY.match(last_line)
    return bool(key and _DELIMITED_VALUE.fullmatch(last_line[key.end() :].rstrip()))


def _rebuild_dashes_only(opening: _Opening, names: FieldNames) -> Mended | None:
    """Put sound dashes around fields that do not parse, if nothing but fields stands between them."""
    closings = _possible_closings(opening.rest)
    if not closings or not _is_alone_on_its_line(closings[0]):
        return None
    header = opening.rest[: closings[0].start()]
    body = opening.rest[closings[0].end() :]
    # More fields follow, so these dashes may not be the closing ones.
    if known_key(names).match(body.lstrip()):
        return None
    lines = header.strip().split("\n")
    if not _KEY.match(lines[0]):
        return None
    if not all(_KEY.match(line) or line.startswith((" ", "- ", "#")) for line in lines):
        return None
    return Mended(_with_sound_dashes(header, body), opening.cause or "glued", opening.chatter)


def _laid_out_anew(header: str, body: str) -> str:
    """Return a file with this header and body, in the usual layout."""
    text = f"---\n{header}\n---\n"
    body = body.strip(" \t\n")
    if body:
        text += f"\n{body}\n"
    return text


def _with_sound_dashes(header: str, body: str) -> str:
    """Join a header and a body as they were written. Each starts on the line of the dashes above it."""
    beside_opening, line_break, fields = header.partition("\n")
    if beside_opening.strip(" \t") or not line_break:
        beside_opening = ""
        fields = header.lstrip()
    beside_closing, line_break, prose = body.partition("\n")
    if beside_closing.strip(" \t"):
        beside_closing = ""
    return f"---{beside_opening}\n{fields}---{beside_closing}{line_break}{prose}"


def with_closed_header(text: str, body: str) -> str | None:
    """Return a text whose header is never closed, with its closing line put in above the `body` it ends with.

    Return None if what stands above that body may hold more than fields.
    """
    first_line, _, rest = text.rstrip().partition("\n")
    fence = first_line.rstrip()
    body = body.strip("\n").rstrip()
    if fence not in ("---", "+++") or not f"\n{rest}".endswith(f"\n{body}".rstrip()):
        return None
    lines = rest.removesuffix(body).strip("\n").split("\n")
    if lines[-1].startswith("#") or any(line.strip() in ("", fence) for line in lines):
        return None
    return "\n".join([first_line, *lines, first_line, body, ""])


# Salvaging what cannot be rebuilt


def without_fences(text: str) -> str:
    """Return a text without its dashes, code fences and merge-conflict markers."""
    return _CONFLICT_MARKER_OR_DASHES.sub("\n", FENCE_LINE.sub("", text))


def salvage(text: str, names: FieldNames) -> tuple[dict[str, Any], str]:
    """Return the fields of a text that can be read one by one, and its prose."""
    opening = _find_opening(text, names)
    if opening is None:
        return _salvage_unclosed(text, names, has_opening=False)
    closings = _possible_closings(opening.rest)
    if not closings:
        return _salvage_unclosed(opening.rest, names, has_opening=True)
    header = opening.rest[: closings[0].start()]
    body = opening.rest[closings[0].end() :]
    return _salvage_closed(header, body, names)


def _salvage_closed(header: str, body: str, names: FieldNames) -> tuple[dict[str, Any], str]:
    """Salvage a text whose header ends with dashes. There, any lowercase key starts a field."""
    fields: list[str] = []
    prose = []
    in_field = False
    for line in without_fences(header).split("\n"):
        if known_key(names).match(line.lstrip()) or (_KEY.match(line) and line[0].islower()):
            fields.extend(field.strip() for field in _split_fields(line, names))
            in_field = True
        elif in_field and _continues_field(line):
            fields[-1] += "\n" + line
        elif not line.startswith("#"):
            prose.append(line)
            in_field = False
    return _load_one_by_one(fields), "\n".join([*prose, body])


def _salvage_unclosed(text: str, names: FieldNames, has_opening: bool) -> tuple[dict[str, Any], str]:
    """Salvage a text in which nothing parts the fields from the prose. Only a known key starts a field."""
    fields: list[str] = []
    prose = []
    in_field = False
    for line in without_fences(text).split("\n"):
        is_comment = has_opening and in_field and line.startswith("#")
        if known_key(names).match(line.lstrip()):
            fields.extend(field.strip() for field in _split_fields(line, names))
            last_field, run_on = _cut_at_prose(fields.pop())
            fields.append(last_field)
            prose.append(run_on)
            in_field = True
        elif in_field and _continues_field(line):
            fields[-1] += "\n" + line
        elif not is_comment:
            prose.append(line)
            in_field = False
    return _load_one_by_one(fields), "\n".join([*prose, ""])


def _continues_field(line: str) -> bool:
    """Return whether a line is indented or is a list's item, and so belongs to the field above it."""
    return bool(line.strip()) and line.startswith((" ", "\t", "- "))


def _cut_at_prose(field: str) -> tuple[str, str]:
    """Return a field and the prose that runs on after it. A field whose end is not certain is dropped."""
    key = _KEY.match(field)
    if key is None or " " not in field[key.end() :]:
        return field, ""
    value = _DELIMITED_VALUE.match(field, key.end())
    if value:
        run_on = field[value.end() :]
        if run_on.lstrip().startswith("#"):
            run_on = ""
        return field[: value.end()], run_on
    # What ends like a sentence is kept as prose, and its first word is taken for the value.
    after_first_word = field[key.end() :].partition(" ")[2]
    if after_first_word.rstrip().endswith((".", "!", "?")):
        return "", after_first_word
    return "", ""


def _load_one_by_one(fields: list[str]) -> dict[str, Any]:
    """Parse each field's text alone. Leave out those that do not parse, and any name with two values."""
    pairs: list[tuple[str, Any]] = []
    for field in dict.fromkeys(fields):
        try:
            pairs.extend(load_fields(field).items())
        except Malformed:
            continue
    counts = Counter(key for key, _ in pairs)
    return {key: value for key, value in pairs if counts[key] == 1}
