"""The site's search index, which `assets/search.js` hands to MiniSearch.

It is built here, in the form that MiniSearch saves, since a browser would take seconds over a large
project. It is a script, since a page opened from disk may load nothing else.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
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
# A run of letters and digits in a script that has spaces, or else one letter.
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[^\W_]")
_CONTRACTION = re.compile(r"\b(\w+)['’](\w+)")
_FIELDS = ("title", "text", "keywords")
_HEADING_TAGS = ("h1", "h2", "h3")


class SearchEntry(NamedTuple):
    """Something to find. A query that is its `title` or its `id` puts it first."""

    url: str
    title: str
    place: str
    text: str
    id: str = ""
    keywords: str = ""
    boost: float = 1


def words(text: str) -> list[str]:
    """Return a text's words, without case, accents or punctuation."""
    decomposed = normalize("NFKD", text).lower()
    folded = _TO_FOLD.sub(lambda match: _LETTERS.get(match[0], ""), decomposed)
    return _WORD.findall(normalize("NFC", folded))


def _term_counts(text: str) -> Counter[str]:
    """Count a text's words. `don't` counts as `dont` too."""
    contractions = [before + after for before, after in _CONTRACTION.findall(text)]
    return Counter(words(" ".join([text, *contractions])))


def _compact_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def index_script(entries: Sequence[SearchEntry]) -> str:
    """Return the script that gives a page the index of these entries."""
    # How often a term occurs, by the term, the field's number and the entry's number.
    postings: defaultdict[str, dict[int, dict[int, int]]] = defaultdict(dict)
    field_lengths = []
    rows = []
    for entry_number, entry in enumerate(entries):
        rows.append((entry.url, entry.title, entry.place, entry.text, entry.id, entry.boost))
        field_texts = (entry.title, entry.text, f"{entry.id} {entry.keywords}")
        field_terms = [_term_counts(text) for text in field_texts]
        field_lengths.append([len(terms) for terms in field_terms])
        for field_number, terms in enumerate(field_terms):
            for term, count in terms.items():
                postings[term].setdefault(field_number, {})[entry_number] = count
    index = {
        "spelling": {"accents": _ACCENTS, "letters": _LETTERS, "unspaced": _UNSPACED},
        "entries": rows,
        "fields": _FIELDS,
        "lengths": field_lengths,
        # Left as text, so that the browser parses only those that a query needs.
        "terms": [(term, _compact_json(counts)) for term, counts in sorted(postings.items())],
    }
    return f"window.searchIndex = {_compact_json(index)};\n"


@dataclass
class _PageSection:
    """A heading and the text below it. `fragment` is `#` and the heading's id, or empty for the title."""

    fragment: str
    heading: str = ""
    text: str = ""


class _SectionParser(HTMLParser):
    """Splits a page into `sections` at its headings. Text before the first heading is dropped."""

    def __init__(self) -> None:
        super().__init__()
        self.sections: list[_PageSection] = []
        self._in_heading = False
        self._in_permalink = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _HEADING_TAGS:
            fragment = ""
            if tag != "h1":
                fragment = f"#{dict(attrs).get('id') or ''}"
            self.sections.append(_PageSection(fragment))
            self._in_heading = True
        # mkdocs ends a heading with a link to itself, whose sign is no part of the text.
        self._in_permalink = ("class", "headerlink") in attrs

    def handle_endtag(self, tag: str) -> None:
        if tag in _HEADING_TAGS:
            self._in_heading = False
        self._in_permalink = False

    def handle_data(self, data: str) -> None:
        if self._in_permalink or not self.sections:
            return
        if self._in_heading:
            self.sections[-1].heading += data
        else:
            self.sections[-1].text += data


def section_entries(html: str, url: str, menu_title: str, boost: float) -> list[SearchEntry]:
    """Return an entry for each section of a page that was Markdown, and that is under `menu_title`."""
    parser = _SectionParser()
    parser.feed(html)
    sections = [section for section in parser.sections if section.heading]
    entries = []
    for section in sections:
        page_title = ""
        if section.fragment:
            page_title = sections[0].heading
        place = " › ".join(title for title in (menu_title, page_title) if title)
        text = " ".join(section.text.split())
        entries.append(
            SearchEntry(
                url + section.fragment, section.heading, place, text, keywords=page_title, boost=boost
            )
        )
    return entries
