"""The site's search index, which `assets/search.js` hands to MiniSearch.

It is built here, in the form that MiniSearch saves, since a browser would take seconds over a large
world. It is a script, since a page opened from disk may load nothing else.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from html.parser import HTMLParser
from typing import NamedTuple
from unicodedata import normalize

# The browser reads these three from the index, so that it splits a query as `words` splits the text.
_ACCENTS = "[\u00ad\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f]"
_LETTERS = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "ς": "σ", "ʼ": "'"}
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u3096\u30a1-\u30fa\u30fc"
    "\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"
)
"""Scripts in which spaces do not set words apart. Each of their letters counts as a word."""

_TO_FOLD = re.compile(f"{_ACCENTS}|[{''.join(_LETTERS)}]")
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[^\W_]")
_CONTRACTION = re.compile(r"\b(\w+)['’](\w+)")
_FIELDS = ("title", "text", "keywords")


class Entry(NamedTuple):
    """Something to find. A query that is its `title` or its `id` puts it first."""

    url: str
    title: str
    place: str
    text: str
    id: str = ""
    keywords: str = ""
    boost: float = 1


def words(text: str) -> list[str]:
    """A text's words, without case, accents or punctuation."""
    bare = _TO_FOLD.sub(lambda found: _LETTERS.get(found[0], ""), normalize("NFKD", text).lower())
    return _WORD.findall(normalize("NFC", bare))


def _terms(text: str) -> Counter[str]:
    """`don't` is also found as `dont`."""
    return Counter(words(" ".join([text, *map("".join, _CONTRACTION.findall(text))])))


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def index_script(entries: Sequence[Entry]) -> str:
    postings = defaultdict[str, dict[int, dict[int, int]]](dict)
    lengths = []
    for number, entry in enumerate(entries):
        fields = [_terms(text) for text in (entry.title, entry.text, f"{entry.id} {entry.keywords}")]
        lengths.append(list(map(len, fields)))
        for field, terms in enumerate(fields):
            for term, count in terms.items():
                postings[term].setdefault(field, {})[number] = count
    index = {
        "spelling": {"accents": _ACCENTS, "letters": _LETTERS, "unspaced": _UNSPACED},
        "entries": [(each.url, each.title, each.place, each.text, each.id, each.boost) for each in entries],
        "fields": _FIELDS,
        "lengths": lengths,
        # Left as text, so that the browser parses only those that a query needs.
        "terms": [(term, _compact(found)) for term, found in sorted(postings.items())],
    }
    return f"window.searchIndex = {_compact(index)};\n"


class _Sections(HTMLParser):
    """Each section's anchor, heading and text."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.found: list[tuple[str, list[str], list[str]]] = [("", [], [])]
        self._in_heading = self._in_permalink = False
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("h1", "h2", "h3"):
            self.found.append(("" if tag == "h1" else f"#{dict(attrs).get('id') or ''}", [], []))
            self._in_heading = True
        self._in_permalink = ("class", "headerlink") in attrs

    def handle_endtag(self, tag: str) -> None:
        self._in_heading &= tag not in ("h1", "h2", "h3")
        self._in_permalink = False

    def handle_data(self, data: str) -> None:
        _, heading, text = self.found[-1]
        if not self._in_permalink:
            (heading if self._in_heading else text).append(data)


def sections(html: str, url: str, place: str, boost: float) -> Iterator[Entry]:
    """An entry for each section of a page that was Markdown. `place` is where the page is in the menu."""
    found = [
        (anchor, "".join(heading), " ".join("".join(text).split()))
        for anchor, heading, text in _Sections(html).found
        if heading
    ]
    for anchor, heading, text in found:
        page = found[0][1] if anchor else ""
        where = " › ".join(filter(None, (place, page)))
        yield Entry(url + anchor, heading, where, text, keywords=page, boost=boost)
