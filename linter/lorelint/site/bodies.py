"""A collection's text as HTML. Every tag comes from this file: the writer's own HTML is shown as typed."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from html import unescape
from itertools import accumulate
from typing import Any

from markupsafe import Markup

from lorelint.documents import headings
from lorelint.documents.rendering import events
from lorelint.site.collections import Lead, RecordView
from lorelint.site.text import as_html, unwrapped

_WIKILINK = re.compile(r"!?\[\[(?P<target>[^\[\]|\n]*?)(?:\\?\|(?P<label>[^\[\]\n]*))?\]\]")
# Stands in for a wikilink's `|` while the text is parsed, so that it does not end a table's cell.
_PIPE = "\x1f"
_ON_THE_WEB = re.compile(r"https?://", re.IGNORECASE)
_TAGS = {
    "Paragraph": ('<p dir="auto">', "</p>\n"),
    "BlockQuote": ("<blockquote>", "</blockquote>"),
    "CodeBlock": ("<pre>", "</pre>"),
    "HtmlBlock": ('<p class="prose">', "</p>\n"),
    "Item": ("\n<li>", "</li>\n"),
    "Table": ('<div class="scroll"><table class="written">', "</table></div>"),
    "TableHead": ("<thead><tr>", "</tr></thead>"),
    "TableRow": ("<tr>", "</tr>"),
    "Emphasis": ("<em>", "</em>"),
    "Strong": ("<strong>", "</strong>"),
    "Strikethrough": ("<s>", "</s>"),
}


def _led(words: str, lead: Lead) -> Markup:
    if lead.url:
        return Markup('<a href="{}">{}</a>').format(lead.url, as_html(words))
    return (
        Markup('<span class="broken">{}</span>').format(as_html(words)) if lead.is_broken else as_html(words)
    )


def as_typed(text: str, leads: Sequence[Lead], at: int = 0, stop: int | None = None) -> Markup:
    """A field's value, or a stretch of a body. A wikilink that leads somewhere loses its brackets."""
    if len(leads) == 1 and leads[0].url and (found := _WIKILINK.fullmatch(text[at:stop])):
        return _led((found["label"] or found["target"]).strip(), leads[0])
    pieces = []
    for lead in leads:
        start, end = lead.span
        if at <= start:
            pieces += [as_html(text[at:start]), _led(text[start:end], lead)]
            at = end
    return Markup().join([*pieces, as_html(text[at:stop])])


class _Note:
    """Offsets are in the body, and count characters."""

    def __init__(self, view: RecordView, leads: Sequence[Lead]) -> None:
        self._body, self._unwrapped, self._leads = view.body, unwrapped(view.body), leads
        self._by_destination = {view.body[slice(*lead.span)]: lead for lead in leads}
        self._title_at = next((h.offset for h in view.outline[:1] if headings.title(h) == view.title), None)

    def _events(self) -> Iterator[tuple[str, str, Any, int, int]]:
        text = _WIKILINK.sub(lambda found: found[0].replace("|", _PIPE), self._body)
        offsets = [0, *accumulate(byte & 0xC0 != 0x80 for byte in text.encode())]
        for edge, name, detail, start, end in events(text):
            yield edge, name, detail, offsets[start], offsets[end]

    def _within(self, start: int, end: int) -> Sequence[Lead]:
        first, last = (bisect_left(self._leads, at, key=lambda lead: lead.span[0]) for at in (start, end))
        return self._leads[first:last]

    def _link(self, destination: str, start: int, end: int) -> tuple[str, str]:
        """One that the atlas cannot follow says where it points. A picture is never loaded."""
        if _ON_THE_WEB.match(destination):
            return f'<a href="{as_html(destination)}" rel="noreferrer">', "</a>"
        *_, lead = (self._by_destination.get(destination), *self._within(start, end))
        if lead and lead.url:
            return f'<a href="{as_html(lead.url)}">', "</a>"
        return "", f" ({_led(destination, lead) if lead else as_html(destination)})"

    def _tags(self, name: str, detail: Any, start: int, end: int) -> tuple[str, str]:
        if name == "Heading":
            level = min(max(int(detail["level"][1]), 2), 4)
            return f'<h{level} id="at-{start}" dir="auto">', f"</h{level}>\n"
        if name == "List":
            return ("<ul>", "</ul>") if detail is None else (f'<ol start="{int(detail)}">', "</ol>")
        if name in ("Link", "Image"):
            return self._link(detail["dest_url"], start, end)
        if name == "FootnoteDefinition":
            return f'<div class="footnote"><span>{as_html(f"[^{detail}]")}</span> ', "</div>"
        if name == "TableCell":
            return '<td dir="auto">', "</td>\n"
        return _TAGS.get(name, ("", ""))

    def _leaf(self, name: str, detail: Any, start: int, end: int) -> str:
        if name in ("Text", "Code"):
            text = as_html(detail.replace(_PIPE, "|"))
            return text if name == "Text" else f"<code>{text}</code>"
        if name == "SoftBreak" and "\n" not in self._unwrapped[start:end]:
            return " "
        if name == "TaskListMarker":
            return "☑ " if detail else "☐ "
        marks = {"SoftBreak": "<br>\n", "HardBreak": "<br>\n", "Rule": "<hr>"}
        return marks.get(name) or as_typed(self._body, self._within(start, end), start, end)

    def html(self) -> Iterator[str]:
        closers, reached, found = list[str](), 0, self._events()
        for edge, name, detail, start, end in found:
            is_wiki = edge == "Start" and name in ("Link", "Image") and isinstance(detail["link_type"], dict)
            if is_wiki or (name, start) == ("Heading", self._title_at):
                yield self._leaf(name, None, start, end) if is_wiki else f'<span id="at-{start}"></span>'
                depth = 1
                while depth:
                    depth += {"Start": 1, "End": -1}.get(next(found)[0], 0)
            elif edge == "Start":
                opener, closer = self._tags(name, detail, start, end)
                closers.append(closer)
                yield opener
            elif edge == "End":
                # The parser drops the cells that the table's first row has no column for.
                if name == "TableRow" and (rest := self._body[reached:end].strip("| \t\n")):
                    yield f"<td>{as_html(rest)}</td>\n"
                yield closers.pop()
            else:
                yield self._leaf(name, detail, start, end)
            reached = end


def rendered(view: RecordView, leads: Sequence[Lead]) -> Markup:
    """A note's Markdown, less the heading that is its title."""
    return Markup("".join(_Note(view, leads).html()))


def as_read(html: Markup) -> str:
    """The words of a rendered note, for search."""
    return " ".join(unescape(re.sub("<[^>]*>", "", str(html))).split())
