"""A project's own collections as the atlas shows them: each record, what it names, and what names it."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from lorelint.documents import headings
from lorelint.documents.headings import Heading, Headings
from lorelint.documents.links import Link, links_in
from lorelint.documents.text import line_span
from lorelint.documents.values import KEY
from lorelint.model import Finding, KeyPath, Place, Span, dotted
from lorelint.records.catalog import Catalog
from lorelint.records.index import ReferenceIndex
from lorelint.records.kinds import Kind
from lorelint.records.links import links_in_fields
from lorelint.records.parts import parts
from lorelint.records.record import File, Record
from lorelint.records.references import Records, Reference
from lorelint.site.survey import Survey, digest, public_record
from lorelint.site.text import label
from lorelint.slugs import is_id
from lorelint.sources.snapshot import parent

_RECORDS_ON_A_PAGE = 100
_MAX_PAGE_NAME_LENGTH = 60
_MAX_TITLE_LENGTH = 200

RecordKey = tuple[str, object]
"""A record's path, and its position in that file."""


def _key_of(record: Record) -> RecordKey:
    return record.path, record.position


def _is_note(kind: Kind) -> bool:
    """Return whether each file of a kind is one record with a body, which gets a page of its own."""
    return kind.format.has_prose and not kind.records


def _start_of(record: Record) -> tuple[int, int]:
    """Return the line and column at which a record begins in its file."""
    if not record.keys:
        return record.line, 0
    whole_record = Place(())
    offset, _ = record.span(whole_record) or (0, 0)
    line_start, _ = line_span(record.text, offset)
    return record.line_of(whole_record), offset - line_start + 1


@dataclass(eq=False)
class RecordView:
    """One record, with the findings within it. It is shown on `page`, at `fragment` if it shares that."""

    record: Record
    collection: str
    """The title of the record's collection."""
    body: str
    page: str
    fragment: str = ""
    findings: list[Finding] = field(default_factory=list)

    @property
    def is_note(self) -> bool:
        return _is_note(self.record.kind)

    @property
    def group(self) -> str:
        """Its heading in the table of contents: its file if that holds many records, or else its folder."""
        if self.record.kind.holds_many:
            return self.record.path
        return parent(self.record.path)

    @property
    def url(self) -> str:
        if self.fragment:
            return f"{self.page}.html#{self.fragment}"
        return f"{self.page}.html"

    @property
    def key(self) -> RecordKey:
        return _key_of(self.record)

    @cached_property
    def headings(self) -> Headings:
        return Headings(self.body)

    @cached_property
    def outline(self) -> list[Heading]:
        """The headings, less those in a quotation, in a list or in HTML, which stay among their text."""
        outline = []
        for heading in self.headings.all:
            starts_a_line = heading.offset == 0 or self.body[heading.offset - 1] == "\n"
            if starts_a_line and self.body[heading.offset] != "<":
                outline.append(heading)
        return outline

    @cached_property
    def title(self) -> str:
        """The best name that the record has: a field, its first heading, its id, or its file's name."""
        record = self.record
        candidates = []
        if isinstance(record.data, dict):
            candidates += [record.data.get("title"), record.data.get("name")]
        if self.outline and self.outline[0].level == 1:
            candidates.append(headings.title(self.outline[0]))
        if record.kind.format.is_lines and not record.kind.id:
            candidates.append(f"{record.name}, line {record.line}")
        candidates += [record.id, record.label]
        for name in candidates:
            if isinstance(name, str) and name.strip():
                return name[:_MAX_TITLE_LENGTH]
        return record.name[:_MAX_TITLE_LENGTH]

    def url_for(self, link: Link) -> str:
        """Return the address of the heading under which a link's `#fragment` lies, or else the record's."""
        if not link.fragment:
            return self.url
        offset = self.headings.find(link.fragment, link.is_wiki)
        if offset is None:
            return self.url
        for heading in reversed(self.outline):
            if heading.offset <= offset:
                return f"{self.page}.html#at-{heading.offset}"
        return self.url


class CollectionView(NamedTuple):
    """One collection. `page` is its table of contents. A note has its own page, and other records share."""

    page: str
    title: str
    records: list[RecordView]
    records_by_page: dict[str, list[RecordView]]

    @property
    def shared_pages(self) -> list[str]:
        return [name for name, views in self.records_by_page.items() if not views[0].is_note]

    @property
    def findings(self) -> list[Finding]:
        findings = []
        for view in self.records:
            findings += view.findings
        return findings


def _distribute_findings(findings: list[Finding], views: list[RecordView]) -> None:
    """Give each of a file's findings to the last record that starts at or before it, or else to the first."""
    if not views or not findings:
        return
    waiting = sorted(findings, key=lambda finding: (finding.line, finding.column))
    for view in reversed(views[1:]):
        if not waiting:
            return
        start = _start_of(view.record)
        while waiting and (waiting[-1].line, waiting[-1].column) >= start:
            view.findings.insert(0, waiting.pop())
    views[0].findings += waiting


def _collection_view(survey: Survey, catalog: Catalog, number: int) -> CollectionView:
    """Lay a collection's public records out on pages. `number` stands in for a name unfit for a URL."""
    name = catalog.declared.name or ""
    title = label(name) or ", ".join(catalog.declared.patterns)
    page = f"collection-{number}"
    if is_id(name) and len(name) <= _MAX_PAGE_NAME_LENGTH:
        page = f"collection-{name}"
    collection = CollectionView(page, title, records=[], records_by_page={})
    shared_count = 0
    for file in catalog.files.values():
        if survey.hides(file.path):
            continue
        views = []
        for record in _shown_records(survey, file):
            if _is_note(file.kind):
                view = RecordView(record, title, record.prose or "", f"{page}.{digest(record.path)}")
            else:
                shared_page = f"{page}.{shared_count // _RECORDS_ON_A_PAGE + 1}"
                view = RecordView(record, title, "", shared_page, f"record-{digest(repr(_key_of(record)))}")
                shared_count += 1
            views.append(view)
            collection.records_by_page.setdefault(view.page, []).append(view)
        _distribute_findings(survey.findings_in(file.path), views)
        collection.records.extend(views)
    return collection


def _shown_records(survey: Survey, file: File) -> list[Record]:
    """Return a file's innermost records. A note gives one, with its comments taken out."""
    state = survey.state
    records = [record for record in state.records(file) if not record.items]
    if not _is_note(file.kind):
        return records
    note, *_ = parts(state.config.reader(file.kind), public_record(state, records[0]))
    return [note]


def _field_name(keys: KeyPath | None) -> str:
    """Return the dotted name of the field with a value or a key, less list indexes. A body's is empty."""
    if not keys:
        return ""
    if keys[-1] == KEY:
        keys = keys[:-2]
    return dotted(tuple(key for key in keys if isinstance(key, str)))


class Hyperlink(NamedTuple):
    """A stretch of text that names something. `url` is None if the atlas does not show that thing."""

    span: Span
    url: str | None
    is_broken: bool


class Referrer(NamedTuple):
    """A record that names something, with the names of the fields in which it does."""

    view: RecordView
    fields: str


class Collections:
    """All of a project's collections, with the references and links between their records."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._state = survey.state
        self.all: list[CollectionView] = []
        for number, catalog in enumerate(self._state.catalogs.values(), 1):
            self.all.append(_collection_view(survey, catalog, number))
        self._by_key: dict[RecordKey, RecordView] = {}
        self._by_path: dict[str, RecordView] = {}
        self._by_finding: dict[Finding, RecordView] = {}
        # By the record, and by the field's key path or None for the body.
        self._mentions: defaultdict[tuple[RecordKey, KeyPath | None], dict[Span, Hyperlink]] = defaultdict(
            dict
        )
        # By the address of what is named, and then by the record that names it.
        self._referring_fields: defaultdict[str, dict[RecordView, list[str]]] = defaultdict(dict)
        self._index_views()
        if self._by_key:
            self._add_references()
        for view in self._by_key.values():
            self._add_links(view)

    def _index_views(self) -> None:
        """Fill the tables of records. Where a file is in two collections, the first one counts."""
        for collection in self.all:
            for view in collection.records:
                self._by_key.setdefault(view.key, view)
                self._by_path.setdefault(view.record.path, view)
                for finding in view.findings:
                    self._by_finding.setdefault(finding, view)

    def _add_mention(
        self, view: RecordView, keys: KeyPath | None, mention: Hyperlink, target: str | None
    ) -> None:
        """Note a mention in a field, or with None in the body. `target` is its address, less any heading."""
        self._mentions[view.key, keys].setdefault(mention.span, mention)
        if not target or target == view.url:
            return
        fields = self._referring_fields[target].setdefault(view, [])
        name = _field_name(keys)
        if name and name not in fields:
            fields.append(name)

    def _add_references(self) -> None:
        """Note every reference in the records, whether or not it leads to a path."""
        index = ReferenceIndex(self._state)
        for _, reference in index.into(""):
            self._add_reference(reference)
        for reference in index.pathless:
            self._add_reference(reference)

    def _url_of_record_named(self, reference: Reference) -> str | None:
        """Return the address of the record that a reference names by its id, if the atlas shows one."""
        target = reference.target.narrowed(reference.value, self._state)
        if not isinstance(target, Records):
            return None
        record = self._state.record(target.collection, reference.value)
        if record is None or _key_of(record) not in self._by_key:
            return None
        return self._by_key[_key_of(record)].url

    def url_named_by(self, reference: Reference) -> str | None:
        """Return the address of what a reference names, if that exists and the atlas shows it."""
        url = self._url_of_record_named(reference)
        if url is None and reference.exists_in(self._state):
            return self.url_of(reference.path_in(self._state) or "")
        return url

    def _add_reference(self, reference: Reference) -> None:
        """Note a reference as a mention in its field, if the atlas shows its record."""
        view = self._by_key.get(_key_of(reference.record))
        if view is None:
            return
        exists = reference.exists_in(self._state)
        url = self.url_named_by(reference)
        keys = reference.keys
        if reference.is_key:
            keys = (*keys, KEY)
        self._add_mention(view, keys, Hyperlink(reference.part, url, is_broken=not exists), url)

    def _add_links(self, view: RecordView) -> None:
        """Note the links in a record's fields and in its body."""
        for keys, _, link in links_in_fields(view.record.data):
            # In a field that is declared as a reference, a wikilink is that reference.
            if (view.key, keys) not in self._mentions:
                self._add_link(view, keys, link)
        for link in links_in(view.body):
            self._add_link(view, None, link)

    def _add_link(self, view: RecordView, keys: KeyPath | None, link: Link) -> None:
        """Note a link as a mention, with the address of the heading or the file that it leads to."""
        path = self._state.link_targets.of(link, view.record.path)
        if not path:
            is_broken = path is None and not link.never_reported
            self._add_mention(view, keys, Hyperlink(link.span, None, is_broken), None)
            return
        file_url = self.url_of(path)
        url = file_url
        if path in self._by_path:
            url = self._by_path[path].url_for(link)
        self._add_mention(view, keys, Hyperlink(link.span, url, is_broken=False), file_url)

    def url_of(self, path: str) -> str | None:
        """Return the address at which the atlas shows a file or a folder of any kind, if it does."""
        if path in self._by_path:
            return self._by_path[path].url
        return self._survey.url_of(path)

    def url_of_finding(self, finding: Finding) -> str | None:
        """Return the address of the record that a finding is in, or else of its file."""
        if finding in self._by_finding:
            return self._by_finding[finding].url
        return self.url_of(finding.path)

    def mentions(self, view: RecordView, keys: KeyPath | None = None) -> list[Hyperlink]:
        """Return the mentions in the body, or in the value at `keys`. For its key, end them with `KEY`."""
        by_span = self._mentions.get((view.key, keys), {})
        return [by_span[span] for span in sorted(by_span)]

    def referrers(self, url: str) -> list[Referrer]:
        """Return the records that name what is shown at an address, by their collection and title."""
        referrers = []
        for view, fields in self._referring_fields.get(url, {}).items():
            referrers.append(Referrer(view, ", ".join(fields)))
        return sorted(
            referrers, key=lambda referrer: (referrer.view.collection, referrer.view.title.casefold())
        )

    def referrers_of(self, view: RecordView) -> list[Referrer]:
        """Return the records that name a record, whichever of its collections it is shown in."""
        return self.referrers(self._by_key[view.key].url)
