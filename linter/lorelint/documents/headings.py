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

_OWN_ID = regex(r"\{(?::|/\*)?\s*#([^\s{}*]++)[^{}]*+\}")
_HTML_ID = regex(r"""(?i)\s(?:id|name)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))""")
_HTML_HEADING = regex(r"(?is)<h([1-6])\b[^<>]*>(.{0,1000}?)</h\1>")
_BLOCK_ID = regex(r"(?m)(?<!\w)\^[A-Za-z0-9-]+(?=[ \t|]*$)")
_PUNCTUATION = regex(r"""[!"#$%&()*+,.:;<=>?@^`{|}~/\[\]\\]""")
_ON_EVERY_PAGE = regex(r"top|readme|l\d+(?:c\d+)?(?:-l\d+(?:c\d+)?)?|:~:.*|fn(?:ref)?[-:].+")
# A line that starts with `#`. Or, uncaptured, what may be a heading of any other sort.
_HEADING_LINE = regex(r"\n(?:(#.*)|[\0-\t\v- >*+\-\d.)]*+#|[\0-\t\v- >]*+[=-]++[\0-\t\v- ]*+(?!.))")
# Each of these may start an anchor, hide a heading, or change what one says.
_UNUSUAL = ("<", "```", "~~~", "]:")
_PLAIN_FENCE = regex(PLAIN_FENCE)
_INVISIBLE = dict.fromkeys((0xFE0F, 0x200D))


class Heading(NamedTuple):
    """`text` is what a reader sees, and `written` is its Markdown."""

    level: int
    text: str
    written: str
    offset: int


def slug(heading: str) -> str:
    """Return what GitHub calls a heading, before it numbers those that repeat."""
    kept = filter(_is_kept_in_slug, heading.lower())
    return "".join(kept).replace(" ", "-").translate(_INVISIBLE)


def _is_kept_in_slug(character: str) -> bool:
    """Keep letters, accents and digits, but not other numerals such as `²`, `½` and `①`."""
    kind = category(character)
    return character in " -" or kind[0] in "LM" or kind in ("Nd", "Nl", "Pc")


def _words(heading: str) -> str:
    """Obsidian takes most punctuation for a space."""
    return " ".join(_PUNCTUATION.sub(" ", heading).lower().split())


class Headings:
    """A body's headings, and its other anchors. Offsets are in `text`."""

    def __init__(self, text: str, body_start: int = 0) -> None:
        self.all: list[Heading] = []
        self._ids: dict[str, int] = {}
        body = text[body_start:]
        source, byte, offset = body.encode(), 0, body_start
        shown, images = list[str](), 0
        for edge, name, detail, start, end in events(body):
            if name in ("Heading", "HtmlBlock", "InlineHtml") and edge != "End" and start >= byte:
                byte, offset = start, offset + len(source[byte:start].decode())
            if (name, edge) == ("Heading", "Start"):
                shown, level, heading_at = [], int(detail["level"][1]), offset
            elif name == "Heading":
                written = source[start:end].decode().strip().removesuffix("\n").rstrip("=-")
                self._add(level, "".join(shown), written.strip("# \t\n"), heading_at)
            elif name == "Image":
                images += 1 if edge == "Start" else -1
            elif name in ("Text", "Code", "InlineMath", "SoftBreak") and not images:
                shown.append(detail or " ")
            elif name == "InlineHtml" or (name, edge) == ("HtmlBlock", "Start"):
                self._add_html(without_comments(source[start:end].decode()), offset)
        for found in _BLOCK_ID.finditer(text, body_start) if "^" in body else ():
            self._ids.setdefault(found[0].lower(), found.start())
        for found in _OWN_ID.finditer(text, body_start) if "{" in body else ():
            self._ids.setdefault(composed(found[1]).lower(), found.start())

    def _add(self, level: int, text: str, written: str, offset: int) -> None:
        self.all.append(Heading(level, composed(text), composed(written), offset))

    def _add_html(self, html: str, offset: int) -> None:
        for found in _HTML_ID.finditer(html):
            self._ids.setdefault(composed(found[found.lastindex or 0]).lower(), offset)
        for found in _HTML_HEADING.finditer(html):
            text = re.sub("<[^<>]*>", "", found[2]).strip()
            self._add(int(found[1]), text, text, offset)

    @cached_property
    def _by_slug(self) -> dict[str, int]:
        found, repeats = dict[str, int](), dict[str, int]()
        for heading in self.all:
            name = first = slug(heading.text)
            while name in found:
                repeats[first] = repeats.get(first, 0) + 1
                name = f"{first}-{repeats[first]}"
            found[name] = heading.offset
        return found

    @cached_property
    def _by_words(self) -> dict[str, list[Heading]]:
        found: dict[str, list[Heading]] = {}
        for heading in self.all:
            for words in {_words(heading.written), _words(heading.text), _words(title(heading))}:
                found.setdefault(words, []).append(heading)
        return found

    @cached_property
    def titles(self) -> Names:
        """What a wikilink can have after its `#`."""
        titles = (" ".join(re.sub(r"[#|^\[\]\\]", " ", each.written).split()) for each in self.all)
        return Names(dict.fromkeys((*titles, *(name for name in self._ids if name.startswith("^")))))

    @cached_property
    def slugs(self) -> Names:
        """What any other link can have there."""
        return Names(dict.fromkeys((*self._by_slug, *(name for name in self._ids if name[:1] != "^"))))

    def outline(self) -> Iterator[object]:
        """Two bodies with equal outlines answer the same links."""
        yield from (heading[:3] for heading in self.all)
        yield from self._ids

    def find(self, fragment: str, is_wiki: bool) -> int | None:
        """Where a link's `#fragment` leads."""
        name = fragment.strip().lower()
        if not name or (is_wiki and name.startswith("[^")):
            return 0
        if not is_wiki:
            name = name.removeprefix("user-content-")
            if (offset := self._by_slug.get(name.translate(_INVISIBLE), self._ids.get(name))) is not None:
                return offset
            if _ON_EVERY_PAGE.fullmatch(name):
                return 0
        if (block := name.rpartition("#")[2]).startswith("^"):
            return self._ids.get(block)
        # Told to write ordinary links, Obsidian still puts a heading's own words in them.
        return self._nested(name) if is_wiki or " " in name else None

    def _nested(self, names: str) -> int | None:
        """In `A#B`, the heading B comes after A and is of a deeper level."""
        level, offset = 0, -1
        for words in map(_words, filter(None, names.split("#"))):
            later = (each for each in self._by_words.get(words, ()) if each.offset > offset)
            if (found := next((each for each in later if each.level > level), None)) is None:
                whole = self._by_words.get(_words(names))
                return whole[0].offset if whole else None
            level, offset = found.level, found.offset
        return max(offset, 0)


def heading_lines(body: str) -> str | None:
    """A short text with the same `outline` as a usual body, found without the parser. None for any other."""
    if "^" in body or "\r" in body or ("{" in body and _OWN_ID.search(body)):
        return None
    if has_any(body := _PLAIN_FENCE.sub("", body) if "`" in body else body, _UNUSUAL):
        return None
    lines = _HEADING_LINE.findall(f"\n{body}")
    return "\n".join(lines) if all(lines) else None


def title(heading: Heading) -> str:
    """A heading's words, less any `{#id}`."""
    return " ".join(_OWN_ID.sub("", heading.text).split())
