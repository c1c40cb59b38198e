"""The links in a Markdown body, each with the place where its destination is written."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import quote, unquote

from lorelint.documents.rendering import (
    PLAIN_FENCE,
    comment_spans,
    events,
    has_any,
    in_bytes,
    obsidian_comment_spans,
)
from lorelint.documents.text import composed
from lorelint.model import Span
from lorelint.regex import regex

_WIKILINK = regex(r"\[\[([^\[\]\n]*+)\]\](?=(\([^\s()./#:]*+[./#:][^\s]{0,2000}\))?)")
_WIKI_TARGET = regex(rb"!?\[\[[ \t]*+([^|\n]*?)[ \t]*(?:\\?\||\]\]\Z)")
_LABEL = regex(rb"\[([^\[\]]++)\]")
_DESTINATION = rb"[ \t]*+(?:\n[ \t>]*+)?(?:<((?:\\.|[^>\n])*+)>|(\S*+))"
_INLINE = regex(rb"\]\(" + _DESTINATION)
_DEFINITION = regex(rb"(?m)^[ \t>*+\-\d.)]*+\[(?!\^)((?:\\.|[^\[\]])++)\]:" + _DESTINATION)
_ATTRIBUTE = regex(rb"""(?i)\s(?:href|src)\s*+=\s*+(?:"([^"<>]*+)"|'([^'<>]*+)'|([^\s"'<>={`]++))""")
# An admonition, a tab or a definition, as MkDocs writes them. What is indented below it is no code.
_CONTAINER = regex(r"""(?m)^([ \t]*+)(?:(?:!!!|\?\?\?)(?=\+? +\w)|===(?=[+!]? +")|:  (?= \S))""")
_ELSEWHERE = regex(r"/|[a-zA-Z][a-zA-Z0-9+.-]*:")
_PLACEHOLDER = regex(r"\{.*\}|\{[{%]|<%|^<.*>$|^\$[A-Z_]+|^(?:\.\.\.|…)$")
# Lists of lists, such as `[[1, 2], [3]]`, and the shell's `[[ -f a ]]`.
_CODE = regex(
    r"\],\s*\[|^-?[\d.]+(?:,\s*-?[\d.]+)+$|^(?:! )?(?:-[a-z] |\"?\$[\w{(].* (?:[=!]=?|=~|-[a-z]{2}) )"
)
# Hugo's and Jekyll's tags around code.
_CODE_TAG = regex(rb"\{(?:\{[<%]|%-?) ?(/|end)?(?:highlight|code(?:block|-toggle)?|mermaid)[ >%]")
_CONTENTS = ("toc", "_toc_", "_tosp_")
_ESCAPE = regex(r"\\([!-/:-@\[-`{-~])|&#?\w+;")
_PATH = regex(r"(?:&#\w+;|[^?#])*")
# A template's tags and definitions count even in code. The others may start code, HTML, math or a comment.
_UNUSUAL = ("{{", "{%", "]:", "\r")
_UNUSUAL_IN_PROSE = ("`", "<", "$", "\\", "\t", "%%", "    ", "~~~", "!!!", "???", "===", ":   ")
_PLAIN_CODE = regex(rf"{PLAIN_FENCE}|`(?<!``)[^`\n]++`(?!`)")
_USUAL_LINK = regex(
    r"""\[(?:(?!\^)[^\[\]\n]*+\]\( (?:([\w.-][\w./-]*+)(?:\#([\w-]*+))? | ([^\0-\ \x7f()\[\]]++)) \)
         | \[([^\0-\ \[\]|](?:\ *+[^\0-\ \[\]|]++)*+) (?:\|[^\[\]\n\x01]++)? \]\](?!\()
         | )""",
    re.VERBOSE | re.ASCII,
)


class Link(NamedTuple):
    """`name` is the file's part, decoded, and is written from `start` to `name_end`. The rest ends at `end`.

    One that `never_reported` follows a renamed file but is never reported, since it may not be meant to work:
    a placeholder, an unused definition, one in math, in an Obsidian comment or in an HTML tag.
    """

    is_wiki: bool
    name: str
    fragment: str
    start: int
    name_end: int
    end: int
    never_reported: bool = False

    @property
    def span(self) -> Span:
        return self.start, self.end

    def spelled(self, name: str, text: str) -> str:
        """Another name, encoded as this link needs it in `text`."""
        if self.is_wiki:
            return name
        unsafe = r"%#?<>:|\\\"\x00-\x1f" + {"<": "", "'": " '"}.get(text[self.start - 1], " ()")
        if re.search("%[C-Fc-f]", text[self.start : self.name_end]):
            unsafe += "\x80-\U0010ffff"
        return re.sub(rf"[{unsafe}]|&(?=\w+;)", lambda mark: quote(mark[0], "", errors="replace"), name)


def _decoded(written: str) -> str:
    from html import unescape

    return composed(unquote(_ESCAPE.sub(lambda found: found[1] or unescape(found[0]), written)))


def link_at(text: str, span: Span, is_wiki: bool, never_reported: bool = False) -> Link | None:
    """The link whose destination is written at a span, unless it is a URL or starts with `/`."""
    written = text[slice(*span)]
    if is_wiki:
        name, _, fragment = written.partition("#")
        length = len(name.rstrip())
        name, fragment = composed(name.rstrip()), composed(fragment)
        if name.startswith("/") or "://" in name:
            return None
    elif _ELSEWHERE.match(written):
        return None
    else:
        length = path.end() if (path := _PATH.match(written)) else 0
        name, fragment = _decoded(written[:length]), _decoded(written[length:].partition("#")[2])
    is_no_name = is_wiki and (name.lower() in _CONTENTS or bool(_CODE.search(written[:300])))
    never_reported = never_reported or is_no_name or bool(_PLACEHOLDER.search(written[:300]))
    return Link(is_wiki, name, fragment, span[0], span[0] + length, span[1], never_reported)


def _masked(found: re.Match[str]) -> str:
    """`[[1]](a.md)` is an ordinary link, and a wikilink's `|` does not end a table's cell."""
    return f"[({found[1]})]" if found[2] else found[0].replace("|", "!")


def prepared_for_parser(body: str) -> str:
    """Return the body, at the same length, without the marks that would hide links from the parser.

    The parser takes the text between two prices for math, and an admonition's text for code.
    """
    body = _WIKILINK.sub(_masked, body)
    body = _CONTAINER.sub(r"\1- x", body)
    return body.replace("$", ",")


def _math_spans(body: str) -> list[Span]:
    """Find the formulas, in bytes. A `$` that has a letter or a digit on its outer side is a currency's."""
    if body.count("$") < 2:
        return []
    source = body.encode()
    spans = []
    for _, name, _, start, end in events(body):
        if name in ("InlineMath", "DisplayMath"):
            touches_word = source[start - 1 : start].isalnum() or source[end : end + 1].isalnum()
            if not touches_word:
                spans.append((start, end))
    return spans


def _is_within(spans: list[Span], start: int, end: int) -> bool:
    """Tell whether one of some sorted spans holds all of a range."""
    index = bisect_right(spans, (start, end))
    return index > 0 and end <= spans[index - 1][1]


def _label(written: str) -> str:
    return " ".join(written.replace("$", ",").casefold().split())


def _group(found: re.Match[bytes]) -> Span:
    return found.span(found.lastindex or 0)


def _destinations(body: str) -> Iterator[tuple[Span, bool, bool]]:
    """Each one's range in bytes, whether it is a wikilink's, and whether it is idle."""
    source, opened, used = body.encode(), list[tuple[object, bool]](), set[str]()
    leaves: list[Span] = []
    reached = 0
    prepared = prepared_for_parser(body)
    html_comments = in_bytes(prepared, comment_spans(prepared))
    obsidian_comments = in_bytes(prepared, obsidian_comment_spans(prepared))
    definitions = list(_DEFINITION.finditer(source)) if b"]:" in source else []
    defined = {_label(found[1].decode()) for found in definitions}
    formulas = _math_spans(body)
    for edge, name, detail, start, end in events(prepared):
        if name in ("Link", "Image") and edge == "Start":
            never_reported = _is_within(obsidian_comments, start, end) or _is_within(formulas, start, end)
            opened.append((detail["link_type"], never_reported))
            if not never_reported:
                used.add(_label(detail["id"]))
        elif name in ("Link", "Image"):
            style, never_reported = opened.pop()
            if isinstance(style, dict):
                if b"\n" not in source[start:end] and (found := _WIKI_TARGET.match(source, start, end)):
                    # With a definition, `[[RFC 1]]` and `[[1]][rfc]` are citations in square brackets.
                    label = _label((_LABEL.match(source, end) or found)[1].decode())
                    used.add("" if never_reported else label)
                    yield found.span(1), True, never_reported or label in defined
            elif style == "Inline" and (found := _INLINE.search(source, reached, end - 1)):
                yield _group(found), False, never_reported
        elif name == "InlineHtml" or (name, edge) == ("HtmlBlock", "Start"):
            for attribute in _ATTRIBUTE.finditer(source, start, end):
                if not _is_within(html_comments, *_group(attribute)):
                    yield _group(attribute), False, True
        reached = start if edge == "Start" else end
        if not edge:
            leaves.append((start, end))
    # The parser tells nothing of a definition, so one is what looks like it where nothing else is.
    leaves.sort()
    for found in definitions:
        colon = found.end(1) + 1
        before = bisect_right(leaves, (colon, len(source)))
        if not before or leaves[before - 1][1] <= colon:
            label = _label(found[1].decode())
            yield _group(found), False, label not in used
            used.discard(label)


def _usual_links(text: str, body_start: int) -> list[Link] | None:
    """The links in a body where each `[` opens a plain one and nothing can hide it, without the parser."""
    body, prose, links = text[body_start:], text, []
    if has_any(body, _UNUSUAL):
        return None
    if "`" in body:
        body = _PLAIN_CODE.sub(lambda code: "\1" * len(code[0]), body)
        prose = text[:body_start] + body
    if has_any(body, _UNUSUAL_IN_PROSE) or ("|" in body and "|" in _WIKILINK.sub("", body)):
        return None
    if body.count("[") != body.count("]"):
        return None
    for found in _USUAL_LINK.finditer(prose, body_start):
        if not (group := found.lastindex):
            return None
        if (name := found[1]) and name != "...":
            start, name_end = found.span(1)
            links.append(Link(False, name, found[2] or "", start, name_end, found.end() - 1))
        elif link := link_at(text, (found.start(1 if name else group), found.end(group)), group == 4):
            links.append(link)
    return links


def links_in(text: str, body_start: int = 0) -> list[Link]:
    """The links to other files, or within this one, in the order in which they are written."""
    return usual if (usual := _usual_links(text, body_start)) is not None else _parsed_links(text, body_start)


def _parsed_links(text: str, body_start: int) -> list[Link]:
    body = text[body_start:].encode(errors="replace").decode()  # An editor may send half of an emoji.
    if "[" not in body and "<" not in body:
        return []
    source, found, byte, offset = body.encode(), [], 0, body_start
    tags = pairwise(_CODE_TAG.finditer(source) if "{" in body else ())
    code = [tag.start() for pair in tags if pair[1][1] and not pair[0][1] for tag in pair]
    for (start, end), is_wiki, never_reported in sorted(_destinations(body)):
        if byte <= start < end and bisect_right(code, start) % 2 == 0:
            first = offset + len(source[byte:start].decode())
            byte, offset = end, first + len(source[start:end].decode())
            found.append(link_at(text, (first, offset), is_wiki, never_reported))
    return list(filter(None, found))


def link_in_field(value: str) -> Link | None:
    """Obsidian takes a field's value for a link if it is one wikilink and nothing else."""
    found = links_in(value) if _WIKILINK.fullmatch(value) else []
    return found[0] if found else None
