"""The places in a Markdown body that a link can lead to, as GitHub and Obsidian name them."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple
from unicodedata import category

from lorelint.documents.rendering import PLAIN_FENCE, events, has_any, without_comments
from lorelint.documents.text import composed
from lorelint.regex import regex
from lorelint.wording import Names

# `{#id}`, and its other spellings `{: #id}` and `{/* #id */}`.
_OWN_ID = regex(r"\{(?::|/\*)?\s*#([^\s{}*]++)[^{}]*+\}")
_HTML_ID = regex(r"""(?i)\s(?:id|name)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))""")
_HTML_HEADING = regex(r"(?is)<h(?P<level>[1-6])\b[^<>]*>(?P<content>.{0,1000}?)</h\1>")
# Obsidian's `^id` at the end of a line.
_BLOCK_ID = regex(r"(?m)(?<!\w)\^[A-Za-z0-9-]+(?=[ \t|]*$)")
_PUNCTUATION = regex(r"""[!"#$%&()*+,.:;<=>?@^`{|}~/\[\]\\]""")
_NOT_IN_WIKILINK = regex(r"[#|^\[\]\\]")
# Fragments that need no heading: the top, a README, line numbers, a search for text, and footnotes.
_ON_EVERY_PAGE = regex(r"top|readme|l\d+(?:c\d+)?(?:-l\d+(?:c\d+)?)?|:~:.*|fn(?:ref)?[-:].+")
# A line that starts with `#`. Or, uncaptured, what may be a heading of any other sort.
_HEADING_LINE = regex(r"\n(?:(#.*)|[\0-\t\v- >*+\-\d.)]*+#|[\0-\t\v- >]*+[=-]++[\0-\t\v- ]*+(?!.))")
# Each of these may start an anchor, hide a heading, or change what one says.
_UNUSUAL = ("<", "```", "~~~", "]:")
_PLAIN_FENCE = regex(PLAIN_FENCE)
_DELETE_EMOJI_JOINERS = dict.fromkeys((0xFE0F, 0x200D))


class Heading(NamedTuple):
    """`text` is what a reader sees, and `written` is its Markdown."""

    level: int
    text: str
    written: str
    offset: int


def slug(heading: str) -> str:
    """Return what GitHub calls a heading, before it numbers those that repeat."""
    kept = filter(_is_kept_in_slug, heading.lower())
    return "".join(kept).replace(" ", "-").translate(_DELETE_EMOJI_JOINERS)


def _is_kept_in_slug(character: str) -> bool:
    """Keep letters, accents and digits, but not other numerals such as `²`, `½` and `①`."""
    kind = category(character)
    # Unicode's letters and marks, decimal digits, letter-like numerals, and connectors such as `_`.
    return character in " -" or kind[0] in "LM" or kind in ("Nd", "Nl", "Pc")


def title(heading: Heading) -> str:
    """Return a heading's words, without any `{#id}`."""
    return " ".join(_OWN_ID.sub("", heading.text).split())


def _obsidian_key(heading: str) -> str:
    """Return a heading as Obsidian compares it, which takes most punctuation for a space."""
    return " ".join(_PUNCTUATION.sub(" ", heading).lower().split())


class Headings:
    """A body's headings, and its other anchors. Offsets are in `text`."""

    def __init__(self, text: str, body_start: int = 0) -> None:
        self.all: list[Heading] = []
        self._ids: dict[str, int] = {}
        body = text[body_start:]
        self._parse(body, body_start)
        if "^" in body:
            for match in _BLOCK_ID.finditer(text, body_start):
                self._add_id(match[0], match.start())
        if "{" in body:
            for match in _OWN_ID.finditer(text, body_start):
                self._add_id(match[1], match.start())

    def _parse(self, body: str, body_start: int) -> None:
        """Add the headings of a body, and the headings and ids in its HTML."""
        source = body.encode()
        byte_offset = 0
        offset = body_start
        visible_pieces: list[str] = []
        open_images = 0
        for edge, name, detail, start, end in events(body):
            # The parser counts bytes, so keep a running offset in characters beside it.
            if name in ("Heading", "HtmlBlock", "InlineHtml") and edge != "End" and start >= byte_offset:
                offset += len(source[byte_offset:start].decode())
                byte_offset = start
            if name == "Heading" and edge == "Start":
                visible_pieces = []
                level = int(detail["level"].removeprefix("H"))
                heading_offset = offset
            elif name == "Heading":
                without_underline = source[start:end].decode().strip().rstrip("=-")
                written = without_underline.strip("# \t\n")
                self._add_heading(level, "".join(visible_pieces), written, heading_offset)
            elif name == "Image":
                # An image's description is left out of a heading's text.
                open_images += 1 if edge == "Start" else -1
            elif name in ("Text", "Code", "InlineMath", "SoftBreak") and not open_images:
                visible_pieces.append(detail or " ")
            elif name == "InlineHtml" or (name == "HtmlBlock" and edge == "Start"):
                self._add_html(without_comments(source[start:end].decode()), offset)

    def _add_heading(self, level: int, text: str, written: str, offset: int) -> None:
        self.all.append(Heading(level, composed(text), composed(written), offset))

    def _add_id(self, name: str, offset: int) -> None:
        self._ids.setdefault(composed(name).lower(), offset)

    def _add_html(self, html: str, offset: int) -> None:
        """Add the ids and the `<h1>` to `<h6>` headings in some HTML, all at the offset where it starts."""
        for match in _HTML_ID.finditer(html):
            self._add_id(match[match.lastindex or 0], offset)
        for match in _HTML_HEADING.finditer(html):
            text = re.sub("<[^<>]*>", "", match["content"]).strip()
            self._add_heading(int(match["level"]), text, text, offset)

    @cached_property
    def _offsets_by_slug(self) -> dict[str, int]:
        """Return each heading's offset by its slug. Repeated slugs are numbered, as on GitHub."""
        offsets: dict[str, int] = {}
        repeats: dict[str, int] = {}
        for heading in self.all:
            plain_slug = slug(heading.text)
            unique_slug = plain_slug
            while unique_slug in offsets:
                repeats[plain_slug] = repeats.get(plain_slug, 0) + 1
                unique_slug = f"{plain_slug}-{repeats[plain_slug]}"
            offsets[unique_slug] = heading.offset
        return offsets

    @cached_property
    def _by_obsidian_key(self) -> dict[str, list[Heading]]:
        """The headings, in order, under each spelling by which a wikilink may name them."""
        headings: dict[str, list[Heading]] = {}
        for heading in self.all:
            spellings = (heading.written, heading.text, title(heading))
            for key in set(map(_obsidian_key, spellings)):
                headings.setdefault(key, []).append(heading)
        return headings

    @cached_property
    def titles(self) -> Names:
        """Return what a wikilink can have after its `#`."""
        names = []
        for heading in self.all:
            words = _NOT_IN_WIKILINK.sub(" ", heading.written).split()
            names.append(" ".join(words))
        names.extend(name for name in self._ids if name.startswith("^"))
        return Names(dict.fromkeys(names))

    @cached_property
    def slugs(self) -> Names:
        """Return what an ordinary link can have after its `#`."""
        names = list(self._offsets_by_slug)
        names.extend(name for name in self._ids if not name.startswith("^"))
        return Names(dict.fromkeys(names))

    def outline(self) -> Iterator[object]:
        """Yield all that links depend on. Two bodies with equal outlines answer the same links."""
        for heading in self.all:
            yield heading.level, heading.text, heading.written
        yield from self._ids

    def find(self, fragment: str, is_wiki: bool) -> int | None:
        """Return the offset that a link's `#fragment` leads to, or None if it leads nowhere."""
        name = fragment.strip().lower()
        is_footnote = is_wiki and name.startswith("[^")
        if not name or is_footnote:
            return 0
        if not is_wiki:
            name = name.removeprefix("user-content-")  # GitHub puts that before every id.
            as_slug = name.translate(_DELETE_EMOJI_JOINERS)
            if as_slug in self._offsets_by_slug:
                return self._offsets_by_slug[as_slug]
            if name in self._ids:
                return self._ids[name]
            if _ON_EVERY_PAGE.fullmatch(name):
                return 0
        last_part = name.rpartition("#")[2]
        # That is Obsidian's link to a block, `#^id`.
        if last_part.startswith("^"):
            return self._ids.get(last_part)
        # Told to write ordinary links, Obsidian still puts a heading's own words in them.
        if is_wiki or " " in name:
            return self._find_by_words(name)
        return None

    def _find_by_words(self, fragment: str) -> int | None:
        """Find a heading as Obsidian does. In `A#B`, the heading B comes after A and is of a deeper level."""
        heading = None
        for part in fragment.split("#"):
            if not part:
                continue
            heading = self._first_named(part, below=heading)
            if heading is None:
                # The `#` may be a part of one heading.
                heading = self._first_named(fragment, below=None)
                return heading.offset if heading else None
        if heading is None:
            return 0
        return heading.offset

    def _first_named(self, name: str, below: Heading | None) -> Heading | None:
        """Return the first heading with a name, of those that are later and deeper than any `below`."""
        for heading in self._by_obsidian_key.get(_obsidian_key(name), ()):
            if below is None or (heading.offset > below.offset and heading.level > below.level):
                return heading
        return None


def heading_lines(body: str) -> str | None:
    """Return a short text with the same `outline` as a body, or None if it takes the parser to tell."""
    if "^" in body or "\r" in body or ("{" in body and _OWN_ID.search(body)):
        return None
    if "`" in body:
        body = _PLAIN_FENCE.sub("", body)
    if has_any(body, _UNUSUAL):
        return None
    lines = _HEADING_LINE.findall(f"\n{body}")
    # An empty match is a line that may be a heading of another sort, such as an underlined one.
    if not all(lines):
        return None
    return "\n".join(lines)
