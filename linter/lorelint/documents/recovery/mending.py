"""Recovers fields and prose from mangled front matter.

Two steps undo nearly all damage, and are applied again and again: `mend` rebuilds a file's first
front matter, and `split` cuts a body where further memories start. `names` are always the fields
that the kind of file is known to have.
"""

import re
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from lorelint.documents.fences import FENCE_LINE, front_matter
from lorelint.documents.fields import load_fields
from lorelint.documents.text import Malformed, dedented
from lorelint.regex import regex

Names = tuple[str, ...]

KEY = regex(r"[ \t]*([A-Za-z_][\w-]{0,99}):[ \t]*")
SURE_VALUE = regex(
    r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\n]++|'')*+'|\[[^\[\]\n]*+\]"""
    r"|(?:null|true|false|[0-9]++(?:[.,-][0-9]++)*+)"
)
_DASHES = regex(r"-{3,}+")
# Word processors turn `---` into a long dash.
_LONG_DASH_LINE = r"(?m)^(?:[—–]-{0,2}|-[—–])[ \t]*$"
_WRAPPER = r"(?<![`~])(`{3,}+|~{3,}+) ?[\w-]{0,20}?\s*+\Z"
_BETWEEN_WRAPPERS = r"(?m)^```[ \t]*\n\s*+```\w*[ \t]*\n(?=---)"
_LANGUAGE = r"(?i)\A[ \t]*ya?ml[ \t]*(?=\n)"
_UNSEEN = r"\A[\s\u200b\u2060\ufeff]+"
_RUN_ON_LIST = r"([\w-]++:) *?(  - |- )(.+)"
# These never hold words, so a letter straight after `null`, `true` or `false` starts the next field.
_WORDLESS = ("faded", "fade_date", "generated", "alive", "recruitable")
_SPACES = " \t"
_DOUBLED = regex(r"---[ \t]*\n\s*+(?P<next>---[ \t]*\n)")
_LOOKAHEAD = 2000


class Mended(NamedTuple):
    """A file with sound front matter, what was wrong with it, and any chatter dropped from its start."""

    text: str
    cause: str
    chatter: str


class Opening(NamedTuple):
    """A text from its first field on."""

    rest: str
    cause: str
    chatter: str


def with_closed_header(text: str, body: str) -> str | None:
    """Return a text whose header is never closed, with its closing line put in above the `body` it ends with.

    Return None if what stands above that body may hold more than fields.
    """
    fence, _, rest = text.rstrip().partition("\n")
    body = body.strip("\n").rstrip()
    if fence.rstrip() not in ("---", "+++") or not f"\n{rest}".endswith(f"\n{body}".rstrip()):
        return None
    lines = rest.removesuffix(body).strip("\n").split("\n")
    if lines[-1].startswith("#") or any(line.strip() in ("", fence.rstrip()) for line in lines):
        return None
    return "\n".join([fence, *lines, fence, body, ""])


@cache
def known_key(names: Names) -> re.Pattern[str]:
    return re.compile(f"(?:{'|'.join([*map(re.escape, names), r'x-[a-z][a-z0-9_-]{0,60}'])}):")


def unsquashed(line: str, names: Names) -> list[str]:
    """A line cut into the fields that have run together on it."""
    pieces, start = [], 0
    while key := KEY.match(line, start):
        sure = SURE_VALUE.match(line, key.end())
        after = sure.end() if sure else key.end()
        next_letter = line[after : after + 1]
        is_whole = sure and (not sure[0][-1].isalpha() or (key[1] in _WORDLESS and next_letter.islower()))
        if is_whole and next_letter != "_" and KEY.match(line, after):
            end = after
        elif following := known_key(names).search(line, after):
            end = following.start()
        else:
            break
        pieces.append(line[start:end].strip())
        start = end
    return [*pieces, line[start:].strip()] if pieces else [line]


def _readable(header: str, names: Names) -> bool:
    try:
        fields: dict[str, Any] = load_fields(header)
    except Malformed:
        return False
    return bool(fields) and (not names or any(name in fields for name in names))


def _with_items_apart(field: str) -> str:
    """A field whose list has lost the line break before each dash, with those put back."""
    run_on = re.fullmatch(_RUN_ON_LIST, field)
    if not run_on:
        return field
    return run_on[1] + "".join(f"\n  - {item.strip()}" for item in run_on[3].split(run_on[2]))


def _trimmed(header: str) -> str:
    return dedented(header).strip() if header.lstrip("\n").startswith("  ") else header.strip()


def _header(text: str, names: Names) -> str | None:
    """Text as fields that can be read, with lost line breaks put back."""
    text = _trimmed(text)
    if _readable(text, names):
        return text
    lines: list[str] = []
    for line in text.split("\n"):
        pieces = unsquashed(line, names)
        # In `subject: my tags: none`, the second name may well be a word of the value.
        if len(pieces) == 1 or (len(pieces) == 2 and f" {pieces[1]}" in line and "\n" in text):
            lines.append(line)
        else:
            lines += map(_with_items_apart, pieces)
    return "\n".join(lines) if _readable("\n".join(lines), names) else None


def _unwrapped(text: str, fence: str, names: Names) -> str:
    text = re.sub(_BETWEEN_WRAPPERS, "", text)
    fences = list(FENCE_LINE.finditer(text))
    if len(fences) % 2 and not fences[-1][2].strip():
        before, after = text[: fences[-1].start()], text[fences[-1].end() + 1 :]
        # Between a body and a model's chatter, the fence is all that shows the border.
        _, dashes, body = before.partition("---")
        is_chatter = after.strip() and 0 not in further_memories(after.lstrip(), names)
        return text if dashes and body.strip("- \t\n") and is_chatter else before + after
    return text if fences else text.rstrip().removesuffix(fence) + "\n"


def opening(text: str, names: Names) -> Opening | None:
    """Finds where the fields start, past blank lines, a code fence and a model's chatter."""
    known, cause = known_key(names), ""
    if re.match(_UNSEEN, text):
        is_all_indented = all(line[:1] in _SPACES for line in text.split("\n"))
        text = "\n" + re.sub(_UNSEEN, "", dedented(text) if is_all_indented else text)
    if re.match(_LONG_DASH_LINE, text.lstrip()):
        text, cause = re.sub(_LONG_DASH_LINE, "---", text, count=2), "long dash"
    dashes, first_field = _DASHES.search(text), known.search(text)
    if first_field and not (dashes and dashes.start() < first_field.start()):
        lead = text[: first_field.start()]
        if not lead.strip() or re.fullmatch(_WRAPPER, lead.lstrip()):
            dashes, cause = None, "unopened"
        elif lead.endswith("\n"):
            return None
    if dashes:
        lead, rest = text[: dashes.start()], re.sub(_LANGUAGE, "", text[dashes.end() :])
    elif cause == "unopened":
        rest = text[len(lead) :]
    else:
        return None
    if wrapper := re.search(_WRAPPER, lead[-200:]):
        lead, rest, cause = lead[: -len(wrapper[0])], _unwrapped(rest, wrapper[1], names), "wrapped"
    if lead.strip():
        return Opening(rest, "chatter", lead) if known.search(rest[:_LOOKAHEAD]) else None
    return Opening(rest, cause or ("late" if lead else ""), "")


def closings(rest: str) -> list[re.Match[str]]:
    """The runs of dashes that might end the fields, the likeliest first."""
    runs = []
    for run in islice(_DASHES.finditer(rest), 8):
        before = rest[rest.rfind("\n", 0, run.start()) + 1 : run.start()]
        if not before.lstrip().startswith("#"):
            within_value = before.strip() and before[-1] == " " and rest.startswith("\n")
            runs.append((bool(within_value), run))
        if not before:
            break
    return [run for _, run in sorted(runs, key=lambda pair: pair[0])]


def _unclosed(rest: str, names: Names) -> tuple[str, str] | None:
    """Fields and body with no `---` between them, if the border is plain to see."""
    known, lines, count = known_key(names), rest.lstrip().split("\n"), 0
    for index, line in enumerate(lines):
        if known.match(line) or (index == count > 0 and line.strip() and line.startswith((" ", "- "))):
            count = index + 1
        elif line.strip() and not line.startswith("#") and not KEY.match(line):
            break
    header = _header("\n".join(lines[:count]), names)
    if lines[count : count + 1] == ["..."]:
        lines[count] = ""  # YAML's own way to end the fields.
    body = "\n".join(lines[count:])
    if header is None or any(known.match(line) for line in _DASHES.split(body, 1)[0].split("\n")):
        return None
    last = header.rsplit("\n", 1)[-1]
    key = KEY.match(last)
    ends_surely = bool(key and SURE_VALUE.fullmatch(last[key.end() :].rstrip()))
    if count < len(lines) and not lines[count].strip() and body.strip():
        plain = ends_surely or header.endswith(lines[count - 1].rstrip())
    else:
        plain = ends_surely and not KEY.match(body)
    return (header, body) if plain else None


def _assembled(header: str, body: str) -> str:
    body = body.strip(" \t\n")
    return f"---\n{header}\n---\n" + (f"\n{body}\n" if body else "")


def _fenced(header: str, body: str) -> str:
    """Fields whose lines are in order, between sound fences. `body` starts on the closing fence's line."""
    lead, gap, rest = header.partition("\n")
    if lead.strip(" \t") or not gap:
        lead, rest = "", header.lstrip()
    after, gap, body = body.partition("\n")
    return f"---{lead}\n{rest}---{'' if after.strip(_SPACES) else after}{gap}{body}"


def _is_alone(run: re.Match[str]) -> bool:
    """Whether a run of dashes has its line to itself."""
    before, after = run.string[: run.start()], run.string[run.end() :]
    return before.endswith("\n") and not after.partition("\n")[0].strip()


def _plainly_fenced(rest: str, names: Names) -> str | None:
    """Sound fences around fields that cannot be read, if nothing but fields stands between them."""
    run = next(iter(closings(rest)), None)
    if run is None or not _is_alone(run) or known_key(names).match(rest[run.end() :].lstrip()):
        return None
    lines = rest[: run.start()].strip().split("\n")
    if KEY.match(lines[0]) and all(KEY.match(line) or line.startswith((" ", "- ", "#")) for line in lines):
        return _fenced(rest[: run.start()], rest[run.end() :])
    return None


def mend(text: str, names: Names) -> Mended | None:
    """The file with its first front matter rebuilt, or None if that would take a guess."""
    if (extra := _DOUBLED.match(text)) and known_key(names).match(text, extra.end("next")):
        rest = text[extra.start("next") :]
        inner = None if front_matter(rest) else mend(rest, names)
        if inner or front_matter(rest):
            return Mended(inner.text if inner else rest, "doubled", "")
    opened = opening(text, names)
    if opened is None:
        return None
    rest, cause, chatter = opened
    for run in closings(rest):
        header = _header(rest[: run.start()], names)
        if header is None:
            continue
        body = rest[run.end() :]
        if known_key(names).match(body.lstrip(" \t\n")) and not body.startswith("\n\n"):
            break  # These dashes open the next memory.
        squashed = header != _trimmed(rest[: run.start()])
        is_in_order = _is_alone(run) and not squashed
        mended = _fenced(rest[: run.start()], body) if is_in_order else _assembled(header, body)
        return Mended(mended, "squashed" if squashed and not cause else cause or "glued", chatter)
    if parts := _unclosed(rest, names):
        return Mended(_assembled(*parts), cause or "unclosed", chatter)
    fenced = None if front_matter(text) else _plainly_fenced(rest, names)
    return Mended(fenced, cause or "glued", chatter) if fenced else None


def further_memories(body: str, names: Names) -> list[int]:
    """The offsets in a body at which another front matter starts."""
    if "---" not in body:
        return []
    known, starts = known_key(names), []
    for run in _DASHES.finditer(body):
        window = body[run.end() : run.end() + _LOOKAHEAD]
        window = window.lstrip(" \t").removeprefix("\n").lstrip(" \t")
        first = known.match(window)
        if first and not window.startswith("x-"):
            paragraph, _, after = window[first.end() :].partition("\n\n")
            if known.search(paragraph) or "---" in paragraph or after.lstrip("\n").startswith("---"):
                starts.append(run.start())
    return starts


def split(text: str, body_start: int, names: Names) -> list[str]:
    """A file cut into its memories, each as it stands, less any `---` line that only separated them."""
    cuts = [0]
    for offset in further_memories(text[body_start:], names):
        start = body_start + offset
        wrapper = re.search(r"\n(```(\w*)[ \t]*\n)\Z", text[max(start - 30, cuts[-1]) : start])
        # A bare fence may as well close something in the memory before.
        opens = wrapper and (wrapper[2] or len(FENCE_LINE.findall(text[cuts[-1] : start])) % 2)
        cuts.append(start - len(wrapper[1]) if wrapper and opens else start)
    parts = [text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]
    for index, part in enumerate(parts[:-1]):
        part = part.removesuffix("\ufeff").rstrip()
        # Dashes straight after a word are the writer's: "I said wait---".
        while part.endswith("---") and len(_DASHES.findall(part)) > 2 and not part.rstrip("-")[-1:].isalnum():
            part = part.rstrip("-").rstrip()
        parts[index] = part + "\n"
    if not parts[-1].endswith("\n") and len(parts) > 1:
        parts[-1] += "\n"
    return parts
