"""The links in a page: the one at the cursor, and what could be typed in one."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from lsprotocol import types as lsp

from lorelint.documents.links import Link, link_at, links_in
from lorelint.documents.text import line_span
from lorelint.model import Span
from lorelint.records.kinds import Kind
from lorelint.records.links import body_start, has_links, names_for
from lorelint.records.references import spec_at
from lorelint.report.plain import printable
from lorelint.server.session import OpenFile
from lorelint.server.words import word_at
from lorelint.sources.snapshot import parent

_MAX_NAMES = 200
_MAX_DESTINATION_LENGTH = 1000
# A link's destination up to the cursor: after `[[`, after `](<`, or after `](`. The group names the style.
_OPEN_DESTINATION = re.compile(
    r"\[\[(?P<wiki>[^\[\]|]*)\Z|\]\((?:<(?P<angled>[^<>]*)|(?P<plain>[^\s()<]*))\Z"
)
# By the link's style, the rest of a name after the cursor. It matches only if something closes that name.
_REST_OF_NAME = {
    "wiki": re.compile(r"[^\[\]|#\\\n]*+(?=[\]|#\\])"),
    "angled": re.compile(r"[^<>#\n]*+(?=[>#])"),
    "plain": re.compile(r"[^\s()#]*+(?=[)#])"),
}
# A field's value that is one wikilink in quotes. The group is its destination, less any label.
_QUOTED_WIKILINK = re.compile(r"""["']\[\[([^\[\]|\n]++)[^\[\]\n]*+\]\]["']""")


def _is_link_field(text: str, kind: Kind, offset: int) -> bool:
    """Return whether a wikilink in the field at an offset is a link, and no reference."""
    if not kind.collection or not kind.collection.field_links:
        return False
    word = word_at(text, kind.format, offset)
    return word is None or spec_at(kind, word.keys) is None


def links_of(text: str, kind: Kind) -> list[Link]:
    """Return the links in a page's fields and in its body."""
    start = body_start(text)
    links = []
    for wikilink in _QUOTED_WIKILINK.finditer(text, 0, start):
        if _is_link_field(text, kind, wikilink.start(1)):
            link = link_at(text, wikilink.span(1), True)
            if link:
                links.append(link)
    links += links_in(text, start)
    return links


def _span_with_label(text: str, link: Link, line: Span) -> Span:
    """Return the span of a link's destination, widened to take in its label if that is on the same line."""
    line_start, line_end = line
    if link.is_wiki:
        start = text.rfind("[[", line_start, link.start)
        end = max(link.end, text.find("]]", link.end, line_end) + 1)
    else:
        start = text.rfind("[", line_start, link.start)
        end = link.end
    if start < 0:
        start = link.start
    return start, end


def link_under(document: OpenFile, offset: int) -> Link | None:
    """Return the link whose destination or label the cursor is on."""
    if not has_links(document.file.kind):
        return None
    for link in links_of(document.text, document.file.kind):
        line_start, line_end = line_span(document.text, link.start)
        if line_start <= offset <= line_end:
            start, end = _span_with_label(document.text, link, (line_start, line_end))
            if start <= offset <= end:
                return link
    return None


def _file_names(document: OpenFile, link: Link) -> Iterator[str]:
    """Yield a destination for each other file whose path holds what is typed of a link."""
    targets = document.state.link_targets
    source = document.file.path
    typed = link.name.lower().lstrip("./")
    # The names are spelled in the style of this link. A Markdown link gets its file's ending.
    style = link
    if not link.is_wiki:
        style = link._replace(name=f"{link.name}.md")
    for path in targets.paths:
        if path == source or typed not in path.lower():
            continue
        # Files and folders that start with a dot are offered only once something is typed.
        is_hidden = path.startswith(".") or "/." in path
        if is_hidden and not typed:
            continue
        # Offer the first spelling that leads to this very file, and not to another of its name.
        for name in names_for(path, source, style):
            if targets.find(parent(source), name, link.is_wiki) == path:
                yield link.spelled(name, document.text)
                break


def _heading_names(document: OpenFile, link: Link) -> Iterable[str]:
    """Return what could follow `#` in a link: titles in a wikilink, and slugs in any other."""
    targets = document.state.link_targets
    headings = targets.headings(targets.of(link, document.file.path) or "")
    if not headings:
        return ()
    if link.is_wiki:
        return headings.titles
    return headings.slugs


def _open_destination(document: OpenFile, offset: int) -> re.Match[str] | None:
    """Match the start of a link's destination that ends at the cursor, if links count in that place."""
    text = document.text
    kind = document.file.kind
    line_start, _ = line_span(text, offset)
    match = _OPEN_DESTINATION.search(text, max(line_start, offset - _MAX_DESTINATION_LENGTH), offset)
    if match is None or not has_links(kind):
        return None
    is_in_fields = match.start() < body_start(text)
    if is_in_fields and not _is_link_field(text, kind, offset):
        return None
    return match


def complete_link(document: OpenFile, offset: int) -> lsp.CompletionList | None:
    """Offer files or headings if the cursor is in a link's destination, which need not be closed yet."""
    text = document.text
    destination = _open_destination(document, offset)
    if destination is None:
        return None
    style = destination.lastgroup or ""
    link = link_at(text, destination.span(style), style == "wiki")
    if link is None:
        return None
    is_heading = "#" in destination[style]
    if is_heading:
        names = _heading_names(document, link)
        item_kind = lsp.CompletionItemKind.Reference
        start = text.rfind("#", 0, offset) + 1
    else:
        names = _file_names(document, link)
        item_kind = lsp.CompletionItemKind.File
        start = link.start
    end = offset
    rest = _REST_OF_NAME[style].match(text, offset)
    if rest:
        end = rest.end()
    replaced_range = document.content.range((start, end))
    items = []
    for name in islice(names, _MAX_NAMES):
        edit = lsp.TextEdit(replaced_range, name)
        items.append(lsp.CompletionItem(printable(name), kind=item_kind, text_edit=edit))
    # The files were narrowed by what is typed, so the editor must ask again after each key.
    return lsp.CompletionList(is_incomplete=not is_heading, items=items)
