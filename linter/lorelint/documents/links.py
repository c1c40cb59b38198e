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

# `[[text]]`, and any `(destination)` after it that looks like a path or a URL.
_WIKILINK = regex(r"\[\[(?P<text>[^\[\]\n]*+)\]\](?=(?P<destination>\([^\s()./#:]*+[./#:][^\s]{0,2000}\))?)")
# A wikilink's target ends at its `|`, which is escaped in a table, or at its `]]`.
_WIKI_TARGET = regex(rb"!?\[\[[ \t]*+([^|\n]*?)[ \t]*(?:\\?\||\]\]\Z)")
_LABEL = regex(rb"\[([^\[\]]++)\]")
# A destination, perhaps on the next line, with or without `<` and `>` around it.
_DESTINATION = rb"[ \t]*+(?:\n[ \t>]*+)?(?:<((?:\\.|[^>\n])*+)>|(\S*+))"
_INLINE = regex(rb"\]\(" + _DESTINATION)
# `[label]: destination`, perhaps in a list or a quotation. `[^label]:` is a footnote.
_DEFINITION = regex(rb"(?m)^[ \t>*+\-\d.)]*+\[(?!\^)(?P<label>(?:\\.|[^\[\]])++)\]:" + _DESTINATION)
_ATTRIBUTE = regex(rb"""(?i)\s(?:href|src)\s*+=\s*+(?:"([^"<>]*+)"|'([^'<>]*+)'|([^\s"'<>={`]++))""")
# An admonition, a tab or a definition, as MkDocs writes them. What is indented below it is no code.
_CONTAINER = regex(r"""(?m)^([ \t]*+)(?:(?:!!!|\?\?\?)(?=\+? +\w)|===(?=[+!]? +")|:  (?= \S))""")
_ABSOLUTE_OR_URL = regex(r"/|[a-zA-Z][a-zA-Z0-9+.-]*:")
# `{name}`, a template's tag, `<name>`, `$NAME` or `...`.
_PLACEHOLDER = regex(r"\{.*\}|\{[{%]|<%|^<.*>$|^\$[A-Z_]+|^(?:\.\.\.|…)$")
# Lists of lists, such as `[[1, 2], [3]]`, and the shell's `[[ -f a ]]`.
_CODE_IN_BRACKETS = regex(
    r"\],\s*\[|^-?[\d.]+(?:,\s*-?[\d.]+)+$|^(?:! )?(?:-[a-z] |\"?\$[\w{(].* (?:[=!]=?|=~|-[a-z]{2}) )"
)
# Hugo's and Jekyll's tags around code.
_CODE_TAG = regex(rb"\{(?:\{[<%]|%-?) ?(?P<closing>/|end)?(?:highlight|code(?:block|-toggle)?|mermaid)[ >%]")
_TABLES_OF_CONTENTS = ("toc", "_toc_", "_tosp_")
# A backslash and the punctuation that it escapes, or an HTML entity.
_ESCAPE = regex(r"\\([!-/:-@\[-`{-~])|&#?\w+;")
# A destination up to its `?` or `#`. The `#` of an entity does not end it.
_PATH = regex(r"(?:&#\w+;|[^?#])*")
_PERCENT_ENCODED_NON_ASCII = regex("%[C-Fc-f]")

# A template's tags and definitions count even in code. The others may start code, HTML, math or a comment.
_UNUSUAL = ("{{", "{%", "]:", "\r")
_UNUSUAL_IN_PROSE = ("`", "<", "$", "\\", "\t", "%%", "    ", "~~~", "!!!", "???", "===", ":   ")
_PLAIN_CODE = regex(rf"{PLAIN_FENCE}|`(?<!``)[^`\n]++`(?!`)")
_CODE_MASK = "\x01"
# This matches at every `[`. Where no group matches, the bracket opens something unusual.
_USUAL_LINK = regex(
    r"""\[(?:(?!\^)[^\[\]\n]*+\]\(
             (?: (?P<path>[\w.-][\w./-]*+) (?:\#(?P<fragment>[\w-]*+))?  # needs no decoding
               | (?P<other>[^\0-\ \x7f()\[\]]++)
             ) \)
         | \[ (?P<wiki>[^\0-\ \[\]|](?:\ *+[^\0-\ \[\]|]++)*+) (?:\|[^\[\]\n\x01]++)? \]\](?!\()
         | )""",
    re.VERBOSE | re.ASCII,
)


class Link(NamedTuple):
    """`name` is the file's part, decoded, and is written from `start` to `name_end`. The rest ends at `end`.

    One that is `never_reported` still follows a renamed file. It may not be meant to work: a placeholder,
    an unused definition, or a link in math, in an Obsidian comment or in an HTML tag.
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
        """Return another name for this link in `text`, with the characters encoded that would break it."""
        if self.is_wiki:
            return name
        unsafe = r"%#?<>:|\\\"\x00-\x1f"
        # What ends a destination depends on what opens it: a quote, `<`, or neither.
        opening = text[self.start - 1]
        if opening == "'":
            unsafe += " '"
        elif opening != "<":
            unsafe += " ()"
        if _PERCENT_ENCODED_NON_ASCII.search(text, self.start, self.name_end):
            unsafe += "\x80-\U0010ffff"  # Keep the writer's style.
        return re.sub(rf"[{unsafe}]|&(?=\w+;)", lambda match: quote(match[0], "", errors="replace"), name)


def links_in(text: str, body_start: int = 0) -> list[Link]:
    """Return the links to other files, or within this one, in the order in which they are written."""
    links = _usual_links(text, body_start)
    if links is None:
        return _parsed_links(text, body_start)
    return links


def link_in_field(value: str) -> Link | None:
    """Return the link that a field's value is. As in Obsidian, it must be one wikilink and nothing else."""
    if not _WIKILINK.fullmatch(value):
        return None
    links = links_in(value)
    if not links:
        return None
    return links[0]


def link_at(text: str, span: Span, is_wiki: bool, never_reported: bool = False) -> Link | None:
    """Return the link whose destination is written at a span, unless it is a URL or starts with `/`."""
    start, end = span
    written = text[start:end]
    opening = written[:300]  # The patterns would be slow on a very long text.
    if is_wiki:
        written_name, _, fragment = written.partition("#")
        written_name = written_name.rstrip()
        name = composed(written_name)
        fragment = composed(fragment)
        if name.startswith("/") or "://" in name:
            return None
        if name.lower() in _TABLES_OF_CONTENTS or _CODE_IN_BRACKETS.search(opening):
            never_reported = True
    else:
        path = _PATH.match(written)
        if not path or _ABSOLUTE_OR_URL.match(written):
            return None
        written_name = path[0]
        name = _decoded(written_name)
        _, _, written_fragment = written[path.end() :].partition("#")
        fragment = _decoded(written_fragment)
    if _PLACEHOLDER.search(opening):
        never_reported = True
    return Link(is_wiki, name, fragment, start, start + len(written_name), end, never_reported)


def _decoded(written: str) -> str:
    """Undo a destination's backslashes, HTML entities and percent signs."""
    from html import unescape

    unescaped = _ESCAPE.sub(lambda escape: escape[1] or unescape(escape[0]), written)
    return composed(unquote(unescaped))


# Without the parser


def _usual_links(text: str, body_start: int) -> list[Link] | None:
    """Return the links of a body in which each `[` opens a plain link, or None if it takes the parser."""
    body = text[body_start:]
    if has_any(body, _UNUSUAL):
        return None
    without_code = text
    if "`" in body:
        body = _PLAIN_CODE.sub(lambda code: _CODE_MASK * len(code[0]), body)
        without_code = text[:body_start] + body
    may_have_table = "|" in body and "|" in _WIKILINK.sub("", body)
    if may_have_table or has_any(body, _UNUSUAL_IN_PROSE) or body.count("[") != body.count("]"):
        return None

    links = []
    for match in _USUAL_LINK.finditer(without_code, body_start):
        path, fragment, other, wiki = match.groups()
        link: Link | None
        # That is a placeholder, which `link_at` marks as never reported.
        if path == "...":
            link = link_at(text, (match.start("path"), match.end() - 1), False)
        elif path:
            start, name_end = match.span("path")
            link = Link(False, path, fragment or "", start, name_end, match.end() - 1)
        elif other:
            link = link_at(text, match.span("other"), False)
        elif wiki:
            link = link_at(text, match.span("wiki"), True)
        else:
            return None
        if link:
            links.append(link)
    return links


# With the parser


def _parsed_links(text: str, body_start: int) -> list[Link]:
    """Return the links of any body. The parser decides what is a link, a comment and code."""
    source = text[body_start:].encode(errors="replace")  # An editor may send half of an emoji.
    if b"[" not in source and b"<" not in source:
        return []
    code_borders = _template_code_borders(source)
    links = []
    previous_byte_end = 0
    end = body_start
    for (byte_start, byte_end), is_wiki, never_reported in sorted(_DestinationFinder(source).find()):
        # The borders open and close code in turn, so an odd number of them lies before any code.
        is_in_code = bisect_right(code_borders, byte_start) % 2 == 1
        # An empty destination is skipped too, and so is one that overlaps the last.
        if is_in_code or not previous_byte_end <= byte_start < byte_end:
            continue
        start = end + len(source[previous_byte_end:byte_start].decode())
        end = start + len(source[byte_start:byte_end].decode())
        previous_byte_end = byte_end
        link = link_at(text, (start, end), is_wiki, never_reported)
        if link:
            links.append(link)
    return links


def _template_code_borders(source: bytes) -> list[int]:
    """Return the offsets at which code between Hugo's or Jekyll's tags starts and ends, in turn."""
    borders = []
    if b"{" in source:
        for tag, next_tag in pairwise(_CODE_TAG.finditer(source)):
            if next_tag["closing"] and not tag["closing"]:
                borders += [tag.start(), next_tag.start()]
    return borders


def prepared_for_parser(body: str) -> str:
    """Return the body, at the same length, without the marks that would hide links from the parser.

    The parser takes the text between two prices for math, and an admonition's text for code.
    """
    body = _WIKILINK.sub(_prepared_wikilink, body)
    # An admonition's mark becomes a list item of the same length, under which indented text is no code.
    body = _CONTAINER.sub(r"\1- x", body)
    return body.replace("$", ",")


def _prepared_wikilink(wikilink: re.Match[str]) -> str:
    """Return a wikilink, at the same length, spelled so that the parser reads it as it is meant."""
    if wikilink["destination"]:
        return f"[({wikilink['text']})]"  # `[[1]](a.md)` is an ordinary link.
    return wikilink[0].replace("|", "!")  # Its `|` does not end a table's cell.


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
    """Return whether one of some sorted spans holds all of a range."""
    index = bisect_right(spans, (start, end))
    if index == 0:
        return False
    _, span_end = spans[index - 1]
    return end <= span_end


def _label_key(written: str) -> str:
    """Return the label of a reference link as it is compared, before or after `prepared_for_parser`."""
    return " ".join(written.replace("$", ",").casefold().split())


def _last_group_span(match: re.Match[bytes]) -> Span:
    """Return the span of whichever of a pattern's alternative groups matched."""
    return match.span(match.lastindex or 0)


class _Destination(NamedTuple):
    """Where a link's destination is written, in bytes."""

    span: Span
    is_wiki: bool
    never_reported: bool


class _DestinationFinder:
    """Finds the destinations in one body. The parser says where a link is, but not where its parts are."""

    def __init__(self, source: bytes) -> None:
        body = source.decode()
        self._source = source
        self._prepared = prepared_for_parser(body)
        self._html_comments = in_bytes(self._prepared, comment_spans(self._prepared))
        self._obsidian_comments = in_bytes(self._prepared, obsidian_comment_spans(self._prepared))
        self._formulas = _math_spans(body)
        self._definitions: list[re.Match[bytes]] = []
        if b"]:" in source:
            self._definitions = list(_DEFINITION.finditer(source))
        self._defined_labels = {_label_key(match["label"].decode()) for match in self._definitions}
        self._used_labels: set[str] = set()

    def find(self) -> Iterator[_Destination]:
        """Yield the destination of each link, image, HTML attribute and definition, in no set order."""
        open_links: list[tuple[object, bool]] = []
        text_spans: list[Span] = []
        reached = 0
        for edge, name, detail, start, end in events(self._prepared):
            if name in ("Link", "Image") and edge == "Start":
                is_hidden = self._is_hidden(start, end)
                open_links.append((detail["link_type"], is_hidden))
                if not is_hidden:
                    self._used_labels.add(_label_key(detail["id"]))
            elif name in ("Link", "Image"):
                link_type, is_hidden = open_links.pop()
                if isinstance(link_type, dict):  # Only a wikilink's type has details.
                    yield from self._in_wikilink(start, end, is_hidden)
                elif link_type == "Inline":
                    yield from self._in_inline_link(reached, end, is_hidden)
            elif name == "InlineHtml" or (name == "HtmlBlock" and edge == "Start"):
                yield from self._in_html(start, end)
            # At a link's end this is where its text ended, which is where to look for its destination.
            reached = start if edge == "Start" else end
            if not edge:
                text_spans.append((start, end))
        yield from self._in_definitions(sorted(text_spans))

    def _is_hidden(self, start: int, end: int) -> bool:
        """Return whether a range lies in an Obsidian comment or a formula."""
        return _is_within(self._obsidian_comments, start, end) or _is_within(self._formulas, start, end)

    def _in_wikilink(self, start: int, end: int, is_hidden: bool) -> Iterator[_Destination]:
        """Yield the target of the wikilink in a range, unless it runs over a line break."""
        target = _WIKI_TARGET.match(self._source, start, end)
        if not target or b"\n" in self._source[start:end]:
            return
        # With a definition, `[[RFC 1]]` and `[[1]][rfc]` are citations in square brackets.
        written_label = _LABEL.match(self._source, end) or target
        label = _label_key(written_label[1].decode())
        if not is_hidden:
            self._used_labels.add(label)
        yield _Destination(target.span(1), True, is_hidden or label in self._defined_labels)

    def _in_inline_link(self, text_end: int, end: int, is_hidden: bool) -> Iterator[_Destination]:
        """Yield the destination of a `[text](destination)` whose text ends at `text_end`."""
        match = _INLINE.search(self._source, text_end, end - len(")"))
        if match:
            yield _Destination(_last_group_span(match), False, is_hidden)

    def _in_html(self, start: int, end: int) -> Iterator[_Destination]:
        """Yield each `href` and `src` in some HTML, outside its comments. They are never reported."""
        for attribute in _ATTRIBUTE.finditer(self._source, start, end):
            span = _last_group_span(attribute)
            if not _is_within(self._html_comments, *span):
                yield _Destination(span, is_wiki=False, never_reported=True)

    def _in_definitions(self, text_spans: list[Span]) -> Iterator[_Destination]:
        """Yield the destinations of the definitions. Only the first of a label that is used is reported.

        The parser gives no event for a definition, so one is what looks like it outside all `text_spans`.
        """
        for definition in self._definitions:
            colon = definition.end("label") + len("]")
            index = bisect_right(text_spans, (colon, len(self._source)))
            if index > 0:
                _, text_end = text_spans[index - 1]
                if colon < text_end:
                    continue
            label = _label_key(definition["label"].decode())
            yield _Destination(_last_group_span(definition), False, label not in self._used_labels)
            self._used_labels.discard(label)
