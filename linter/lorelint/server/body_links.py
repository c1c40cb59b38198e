"""The links in a page's body: the one at the cursor, and what could be typed in one."""

import re
from collections.abc import Iterable, Iterator

from lsprotocol import types as lsp

from lorelint.documents.links import Link, link_at, links_in
from lorelint.documents.text import line_span
from lorelint.records.kinds import Kind
from lorelint.records.links import body_start, has_links, names_for
from lorelint.records.references import naming_at
from lorelint.report.plain import printable
from lorelint.server.session import Page
from lorelint.server.words import word_at
from lorelint.sources.snapshot import parent

_MOST = 200
_OPEN = re.compile(r"\[\[(?P<wiki>[^\[\]|]*)\Z|\]\((?:<(?P<angled>[^<>]*)|(?P<plain>[^\s()<]*))\Z")
_QUOTED = re.compile(r"""["']\[\[([^\[\]|\n]++)[^\[\]\n]*+\]\]["']""")
_REST = {
    "wiki": re.compile(r"[^\[\]|#\\\n]*+(?=[\]|#\\])|"),
    "angled": re.compile(r"[^<>#\n]*+(?=[>#])|"),
    "plain": re.compile(r"[^\s()#]*+(?=[)#])|"),
}


def _is_link_field(text: str, kind: Kind, offset: int) -> bool:
    """Whether a wikilink in the field at an offset is a link, and no reference."""
    if not (kind.collection and kind.collection.field_links):
        return False
    word = word_at(text, kind.format, offset)
    return not (word and naming_at(kind, word.keys))


def links_of(text: str, kind: Kind) -> list[Link]:
    start = body_start(text)
    spans = (found.span(1) for found in _QUOTED.finditer(text, 0, start))
    in_fields = (link_at(text, span, True) for span in spans if _is_link_field(text, kind, span[0]))
    return [*filter(None, in_fields), *links_in(text, start)]


def link_under(page: Page, offset: int) -> Link | None:
    """The cursor may also be on a wikilink's label, or on the label of an inline link."""
    text = page.sheet.text
    for link in links_of(text, page.file.kind) if has_links(page.file.kind) else ():
        first, last = line_span(text, link.start)
        if first <= offset <= last:
            start = text.rfind("[[" if link.is_wiki else "[", first, link.start)
            end = text.find("]]", link.end, last) + 1 if link.is_wiki else link.end
            if (start if start >= 0 else link.start) <= offset <= max(end, link.end):
                return link
    return None


def _file_names(page: Page, link: Link) -> Iterator[str]:
    targets, source, typed = page.state.link_targets, page.file.path, link.name.lower().lstrip("./")
    like = link if link.is_wiki else link._replace(name=f"{link.name}.md")
    for path in targets.paths:
        if path != source and typed in path.lower() and (typed or "/." not in f"/{path}"):
            names = names_for(path, source, like)
            name = next(
                (each for each in names if targets.find(parent(source), each, link.is_wiki) == path), ""
            )
            if name:
                yield link.spelled(name, page.sheet.text)


def _heading_names(page: Page, link: Link) -> Iterable[str]:
    targets = page.state.link_targets
    headings = targets.headings(targets.of(link, page.file.path) or "")
    return (headings.titles if link.is_wiki else headings.slugs) if headings else ()


def complete_link(page: Page, offset: int) -> lsp.CompletionList | None:
    """None unless the cursor is in a link's destination, which need not be closed yet."""
    text = page.sheet.text
    begun = _OPEN.search(text, max(line_span(text, offset)[0], offset - 1000), offset)
    if not begun or not has_links(page.file.kind):
        return None
    if begun.start() < body_start(text) and not _is_link_field(text, page.file.kind, offset):
        return None
    style = begun.lastgroup or ""
    if (link := link_at(text, begun.span(style), style == "wiki")) is None:
        return None
    is_heading = "#" in begun[style]
    start = text.rfind("#", 0, offset) + 1 if is_heading else link.start
    where = page.sheet.range((start, rest.end() if (rest := _REST[style].match(text, offset)) else offset))
    names = _heading_names(page, link) if is_heading else _file_names(page, link)
    kind = lsp.CompletionItemKind.Reference if is_heading else lsp.CompletionItemKind.File
    items = [
        lsp.CompletionItem(printable(name), kind=kind, text_edit=lsp.TextEdit(where, name))
        for name, _ in zip(names, range(_MOST), strict=False)
    ]
    return lsp.CompletionList(not is_heading, items)
