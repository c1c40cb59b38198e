"""Finds text that may name a file though it is no plain link: a route, a shortcode, a menu's entry.

Prose is passed over, and so are a page's code and comments.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lorelint.documents.links import prepared_for_parser
from lorelint.documents.rendering import comment_spans, events, in_bytes
from lorelint.regex import regex

_WIKILINK = regex(r"\[\[ *+([^\[\]\n|#\\]++)[^\[\]\n]*+\]\]")
# What stands in these places is meant to lead somewhere, even if it is one bare word.
_DESTINATIONS = (
    # [text](name)
    regex(r"\]\(\s*+(?:<([^<>\n]++)>|([^\s()]++))"),
    # [label]: name
    regex(r"(?m)^[ \t>]*+\[(?!\^)[^\[\]\n]++\]:[ \t]*+(?:<([^<>\n]++)>|(\S++))(?=[ \t]*+(?:$|[\"'(]))"),
    # href="name", in HTML or JSX
    regex(r"""(?i)(?<![\w.])(?:href|src|link|to)=\{?(?:"([^"\n]++)"|'([^'\n]++)')"""),
    # Hugo's {{< ref "name" >}}
    regex(r"""\{\{[<%]?\s*+(?:rel)?ref\s++(?:\.\s++|path=)?(?:"([^"\n]++)"|([^\s"%>}]++))"""),
    # Jekyll's {% post_url name %}
    regex(r"\{%-?\s*+post_url\s++([^\s%]++)"),
    # {{ site.baseurl }}/name
    regex(r"\}\}(/[^\s()<>\"'{}]++)"),
    # srcset="name 2x, name 800w"
    regex(r"""(?:srcset=["']|, )([^\s"',]++) \d[\d.]*+[xw](?=[,"'])"""),
    # Sphinx's {doc}`name` and :doc:`text <name>`
    regex(r"(?:\{doc\}|:doc:)`(?:[^`<\n]*+<)?([^`<>\n]++)"),
)
# The includes of mdBook, MkDocs and MyST. They are carried out even in a code block.
_INCLUDES = regex(r"""(?:\{\{#\w++|-8<-++|\{(?:literal)?include\})[ \t]++["']?([^\s"':}]++)""")
# A template's tag, an HTML tag, or an import in MDX.
_TAG = regex(r"(?m)\{\{[^{}]*+\}\}|\{%[^{}]*+\}|<[A-Za-z][^<>]*+>|^import\s.*")
_WORD_IN_TAG = regex(r""""([^"\n]++)"|'([^'\n]++)'|([^\s"'=<>{}(),]++)""")
_QUOTED = regex(r""""([^"\n]++)"|(?<!\w)'([^'\n]++)'""")
# A value without quotes: all that follows a key or a list's dash.
_LAST_VALUE = regex(
    r"""(?m)^[ \t]*+(?:- ++)*+(?:[^\n#]{0,200}?(?::| =) ++)?([^\s"'#][^\n"'#:=]*+)(?:#.*)?$"""
)
# A value without quotes between brackets, commas or XML tags.
_ITEM = regex(r"""(?:[\[,>]|: )[ \t]*+([^\s"'\[\]{},:<>][^\n"'\[\]{},:<>]*+)(?=[\],}<])""")
# A cell of CSV or TSV.
_CELL = regex(r'(?m)(?:^|[,\t])([^\s,"]++)(?=[,\t]|$)')
# Under these keys, a bare word names a page.
_PAGE_FIELD = regex(
    r"""(?m)(?:^[ \t-]*+|")(?:pageRef|href|next|prev|previous)"? *+[:=] *+["']?([\w-]++)(?=["']|[ \t]*+$)"""
)
# A whole menu in YAML or JSON, and then one bare word that is an item in it.
_MENU = regex(r"""(?m)^(?:nav|navigation|sidebar):[ \t]*+(?:\n[ \t-].*)++|"pages"\s*+:\s*+\[[^\]]*+\]""")
_MENU_ENTRY = regex(r"""(?m)(?:^[ \t]*+- ++|[\[,]\s*+)["']?([\w-]++)["']?(?=[ \t]*+(?:[,\]]|$))""")
_COMMENT_LINE = regex(r"(?m)^[ \t]*+(?:#|//) .*")
# In these fields a page says what it is itself, and where it is served.
_OWN_FIELDS = regex(
    r"(?m)^(?:permalink|slug|url|id|title|alias(?:es)?|redirect_from|tags|categories) *+[:=]"
    r".*(?:\n[ \t-].*)*+"
)
# Code blocks that a site or a plugin runs, so that their links work.
_LIVE_CODE = regex(r"\{[a-z-]+\}|ad-|dataview|base$|mdx-code-block")


class Mention(NamedTuple):
    """`name` is written at `start`. One that `is_destination` stands where only a link's target can."""

    name: str
    start: int
    is_destination: bool = False
    is_wiki: bool = False


def _matches(pattern: re.Pattern[str], text: str, is_destination: bool = False) -> Iterator[Mention]:
    """Yield a mention for each match of a pattern. Its name is the group that matched."""
    for match in pattern.finditer(text):
        group = match.lastindex or 0
        yield Mention(match[group].rstrip(), match.start(group), is_destination)


def _blanked(match: re.Match[str]) -> str:
    """Return spaces in place of all but the line breaks of a match."""
    return re.sub(".", " ", match[0])


def _link_like(text: str) -> Iterator[Mention]:
    """Yield the destinations of wikilinks, and of every other sort of link."""
    for mention in _matches(_WIKILINK, text, is_destination=True):
        yield mention._replace(is_wiki=True)
    for pattern in _DESTINATIONS:
        yield from _matches(pattern, text, is_destination=True)


def mentions_in_data(text: str) -> Iterator[Mention]:
    """Yield the links and the whole values in settings, a script or any other text that is no Markdown."""
    text = _COMMENT_LINE.sub(_blanked, text)
    yield from _link_like(text)
    yield from _matches(_PAGE_FIELD, text, is_destination=True)
    for menu in _MENU.finditer(text):
        for entry in _matches(_MENU_ENTRY, menu[0], is_destination=True):
            yield entry._replace(start=menu.start() + entry.start)
    for pattern in (_QUOTED, _LAST_VALUE, _ITEM, _CELL):
        yield from _matches(pattern, text)


def _is_sample(code_block: Any, has_indented_code: bool) -> bool:
    """Return whether a code block is only shown, so that nothing in it is a link."""
    if code_block == "Indented":
        return has_indented_code
    return not _LIVE_CODE.match(code_block["Fenced"])


def _without_code(body: str, has_indented_code: bool) -> str:
    """Return the body, at the same length, with its code and comments blanked."""
    source = body.encode()
    prepared = prepared_for_parser(body)
    hidden = in_bytes(prepared, comment_spans(prepared))
    for edge, name, detail, start, end in events(prepared):
        # After Sphinx's `{doc}`, the backticks hold a page's name.
        is_inline_code = name == "Code" and not source.endswith(b"{doc}", 0, start)
        is_block = name == "CodeBlock" and edge == "Start" and _is_sample(detail, has_indented_code)
        if is_inline_code or is_block:
            hidden.append((start, end))
    pieces = []
    reached = 0
    for start, end in sorted(hidden):
        pieces.append(source[reached:start].decode())
        pieces.append(re.sub(".", " ", source[start:end].decode()))
        reached = end
    pieces.append(source[reached:].decode())
    return "".join(pieces)


def mentions_in_page(text: str, body_start: int, is_mdx: bool) -> Iterator[Mention]:
    """Yield the values in a page's fields, and what its body has in links, shortcodes and tags."""
    fields = text[:body_start]
    yield from _link_like(fields)
    yield from mentions_in_data(_OWN_FIELDS.sub(_blanked, fields))
    # Line breaks take the place of the fields, so that offsets still count from the file's start.
    shown = "\n" * body_start + _without_code(text[body_start:], has_indented_code=not is_mdx)
    yield from _link_like(shown)
    yield from _matches(_INCLUDES, text)
    for tag in _TAG.finditer(shown):
        for mention in _matches(_WORD_IN_TAG, tag[0]):
            yield mention._replace(start=tag.start() + mention.start)
