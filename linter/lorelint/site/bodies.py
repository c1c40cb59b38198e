"""A collection's text as HTML. Every tag comes from this file: the writer's own HTML is shown as typed."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from html import unescape
from itertools import accumulate
from typing import Any, NamedTuple

from markupsafe import Markup

from lorelint.documents import headings
from lorelint.documents.rendering import events
from lorelint.site.collections import Hyperlink, RecordView
from lorelint.site.text import as_html, unwrapped

# `[[target]]` or `[[target|label]]`. In a table, the `|` may have a backslash before it.
_WIKILINK = re.compile(r"!?\[\[(?P<target>[^\[\]|\n]*?)(?:\\?\|(?P<label>[^\[\]\n]*))?\]\]")
# Stands in for a wikilink's `|` while the text is parsed, so that it does not end a table's cell.
_PIPE = "\x1f"
_ON_THE_WEB = re.compile(r"https?://", re.IGNORECASE)
# By the parser's name for an element, the HTML that opens it and the HTML that closes it.
_TAGS = {
    "Paragraph": ('<p dir="auto">', "</p>\n"),
    "BlockQuote": ("<blockquote>", "</blockquote>"),
    "CodeBlock": ("<pre>", "</pre>"),
    "HtmlBlock": ('<p class="prose">', "</p>\n"),
    "Item": ("\n<li>", "</li>\n"),
    "Table": ('<div class="scroll"><table class="written">', "</table></div>"),
    "TableHead": ("<thead><tr>", "</tr></thead>"),
    "TableRow": ("<tr>", "</tr>"),
    "TableCell": ('<td dir="auto">', "</td>\n"),
    "Emphasis": ("<em>", "</em>"),
    "Strong": ("<strong>", "</strong>"),
    "Strikethrough": ("<s>", "</s>"),
}
_BREAKS = {"SoftBreak": "<br>\n", "HardBreak": "<br>\n", "Rule": "<hr>"}


def _mention_html(words: str, mention: Hyperlink) -> Markup:
    """Return words as a link, or marked as broken, or plain if the atlas does not show what they name."""
    if mention.url:
        return Markup('<a href="{}">{}</a>').format(mention.url, as_html(words))
    if mention.is_broken:
        return Markup('<span class="broken">{}</span>').format(as_html(words))
    return as_html(words)


def as_typed(text: str, mentions: Sequence[Hyperlink], start: int = 0, end: int | None = None) -> Markup:
    """Return a stretch of text with its mentions as links. A lone wikilink that works loses its brackets."""
    if len(mentions) == 1 and mentions[0].url:
        wikilink = _WIKILINK.fullmatch(text[start:end])
        if wikilink:
            words = wikilink["label"] or wikilink["target"]
            return _mention_html(words.strip(), mentions[0])
    pieces = []
    position = start
    for mention in mentions:
        mention_start, mention_end = mention.span
        # A mention that overlaps the one before it is skipped.
        if position <= mention_start:
            pieces.append(as_html(text[position:mention_start]))
            pieces.append(_mention_html(text[mention_start:mention_end], mention))
            position = mention_end
    pieces.append(as_html(text[position:end]))
    return Markup().join(pieces)


class _ParserEvent(NamedTuple):
    """The `Start` or `End` of an element, or with any other `edge` a leaf. Offsets count characters."""

    edge: str
    name: str
    detail: Any
    start: int
    end: int

    @property
    def opens_wikilink(self) -> bool:
        # The parser gives a wikilink's type as a mapping, and any other link's as a word.
        is_link = self.edge == "Start" and self.name in ("Link", "Image")
        return is_link and isinstance(self.detail["link_type"], dict)


def _parse(body: str) -> Iterator[_ParserEvent]:
    """Yield the Markdown parser's events for a body, with offsets in characters."""
    text = _WIKILINK.sub(lambda wikilink: wikilink[0].replace("|", _PIPE), body)
    # The parser counts bytes of UTF-8, in which every byte but a continuation starts a character.
    character_at = [0, *accumulate(byte & 0xC0 != 0x80 for byte in text.encode())]
    for edge, name, detail, start, end in events(text):
        yield _ParserEvent(edge, name, detail, character_at[start], character_at[end])


def _skip_element(stream: Iterator[_ParserEvent]) -> None:
    """Consume the rest of the element that has just started."""
    depth = 1
    for event in stream:
        if event.edge == "Start":
            depth += 1
        elif event.edge == "End":
            depth -= 1
        if depth == 0:
            return


def _start_of(mention: Hyperlink) -> int:
    start, _ = mention.span
    return start


class _NoteRenderer:
    """Turns one note's Markdown into HTML."""

    def __init__(self, view: RecordView, mentions: Sequence[Hyperlink]) -> None:
        self._body = view.body
        self._unwrapped = unwrapped(view.body)
        self._mentions = mentions
        self._by_destination = {view.body[slice(*mention.span)]: mention for mention in mentions}
        self._title_offset = None
        if view.outline and headings.title(view.outline[0]) == view.title:
            self._title_offset = view.outline[0].offset

    def _mentions_in(self, event: _ParserEvent) -> Sequence[Hyperlink]:
        """Return the mentions that start within an element."""
        first = bisect_left(self._mentions, event.start, key=_start_of)
        last = bisect_left(self._mentions, event.end, key=_start_of)
        return self._mentions[first:last]

    def _source_html(self, event: _ParserEvent) -> Markup:
        """Return an element as its writer typed it."""
        return as_typed(self._body, self._mentions_in(event), event.start, event.end)

    def _link_tags(self, event: _ParserEvent) -> tuple[str, str]:
        """Return the HTML around a link or a picture, which is never loaded.

        If the atlas cannot follow it, its destination is shown after it.
        """
        destination = event.detail["dest_url"]
        if _ON_THE_WEB.match(destination):
            return f'<a href="{as_html(destination)}" rel="noreferrer">', "</a>"
        # A link in the reference style has its destination elsewhere in the note.
        mention = self._by_destination.get(destination)
        inner_mentions = self._mentions_in(event)
        if inner_mentions:
            mention = inner_mentions[-1]
        if mention is None:
            return "", f" ({as_html(destination)})"
        if mention.url:
            return f'<a href="{as_html(mention.url)}">', "</a>"
        return "", f" ({_mention_html(destination, mention)})"

    def _tags(self, event: _ParserEvent) -> tuple[str, str]:
        """Return the HTML that opens an element, and the HTML that closes it."""
        if event.name == "Heading":
            # The page's title is its one `h1`, and the theme makes `h5` and `h6` smaller than text.
            level = int(event.detail["level"].removeprefix("H"))
            level = min(max(level, 2), 4)
            return f'<h{level} id="at-{event.start}" dir="auto">', f"</h{level}>\n"
        # A numbered list has its first number as its `detail`.
        if event.name == "List" and event.detail is None:
            return "<ul>", "</ul>"
        if event.name == "List":
            return f'<ol start="{int(event.detail)}">', "</ol>"
        if event.name in ("Link", "Image"):
            return self._link_tags(event)
        if event.name == "FootnoteDefinition":
            mark = as_html(f"[^{event.detail}]")
            return f'<div class="footnote"><span>{mark}</span> ', "</div>"
        return _TAGS.get(event.name, ("", ""))

    def _leaf_html(self, event: _ParserEvent) -> str:
        """Return the HTML of an element that holds no others. An unknown one is shown as typed."""
        if event.name == "Text":
            return as_html(event.detail.replace(_PIPE, "|"))
        if event.name == "Code":
            return f"<code>{as_html(event.detail.replace(_PIPE, '|'))}</code>"
        # A line break that only wrapped a long line becomes a space.
        if event.name == "SoftBreak" and "\n" not in self._unwrapped[event.start : event.end]:
            return " "
        if event.name == "TaskListMarker":
            return "☑ " if event.detail else "☐ "
        if event.name in _BREAKS:
            return _BREAKS[event.name]
        return self._source_html(event)

    def _extra_cells(self, start: int, end: int) -> str:
        """Return the rest of a row as one cell. The parser drops cells beyond the header's columns."""
        rest = self._body[start:end].strip("| \t\n")
        if not rest:
            return ""
        return f"<td>{as_html(rest)}</td>\n"

    def html(self) -> str:
        """Return the whole note as HTML. A wikilink is made from its source, and the title is left out."""
        pieces: list[str] = []
        closers = []
        previous_end = 0
        stream = _parse(self._body)
        for event in stream:
            if event.opens_wikilink:
                pieces.append(self._source_html(event))
                _skip_element(stream)
            elif event.name == "Heading" and event.start == self._title_offset:
                # The page shows the title already, but a link to this heading needs somewhere to land.
                pieces.append(f'<span id="at-{event.start}"></span>')
                _skip_element(stream)
            elif event.edge == "Start":
                opener, closer = self._tags(event)
                pieces.append(opener)
                closers.append(closer)
            elif event.edge == "End":
                if event.name == "TableRow":
                    pieces.append(self._extra_cells(previous_end, event.end))
                pieces.append(closers.pop())
            else:
                pieces.append(self._leaf_html(event))
            previous_end = event.end
        return "".join(pieces)


def rendered(view: RecordView, mentions: Sequence[Hyperlink]) -> Markup:
    """Return a note's body as HTML, less the heading that is its title."""
    return Markup(_NoteRenderer(view, mentions).html())


def plain_text(html: Markup) -> str:
    """Return the words of a rendered note, for search."""
    without_tags = re.sub("<[^>]*>", "", str(html))
    return " ".join(unescape(without_tags).split())
