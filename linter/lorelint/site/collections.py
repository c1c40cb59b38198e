"""A project's own collections as the atlas shows them: each record, where it leads, and what leads to it."""

from collections import defaultdict
from collections.abc import Iterator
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
from lorelint.site.survey import Memory, Owner, Survey, digest, readable
from lorelint.site.text import label
from lorelint.slugs import is_id
from lorelint.sources.snapshot import parent

_RECORDS_ON_A_PAGE = 100
_LONGEST_NAME = 60


def _is_note(kind: Kind) -> bool:
    return kind.format.has_prose and not kind.records


def _start(record: Record) -> tuple[int, int]:
    """The line and column at which a record begins in its file."""
    if not record.keys:
        return record.line, 0
    offset, _ = record.span(Place(())) or (0, 0)
    return record.line_of(Place(())), offset - line_span(record.text, offset)[0] + 1


@dataclass(eq=False)
class RecordView:
    """One record. `findings` are those within it, and `collection` is that one's title."""

    record: Record
    collection: str
    body: str
    findings: list[Finding] = field(default_factory=list)
    page: str = ""
    anchor: str = ""

    @property
    def is_note(self) -> bool:
        return _is_note(self.record.kind)

    @property
    def group(self) -> str:
        """Its file if that holds many, and otherwise its folder."""
        kind, path = self.record.kind, self.record.path
        return path if kind.holds_many else parent(path)

    @property
    def url(self) -> str:
        return f"{self.page}.html" + ("" if self.is_note else f"#{self.anchor}")

    @property
    def key(self) -> tuple[str, object]:
        return self.record.path, self.record.position

    @cached_property
    def headings(self) -> Headings:
        return Headings(self.body)

    @cached_property
    def outline(self) -> list[Heading]:
        """The headings, less those in a quotation, in a list or in HTML, which stay among their text."""
        starts = (each for each in self.headings.all if not each.offset or self.body[each.offset - 1] == "\n")
        return [each for each in starts if self.body[each.offset] != "<"]

    @cached_property
    def title(self) -> str:
        record = self.record
        data = record.data if isinstance(record.data, dict) else {}
        names = [data.get("title"), data.get("name")]
        names += [headings.title(each) for each in self.outline[:1] if each.level == 1]
        if record.kind.format.is_lines and not record.kind.id:
            names.append(f"{record.name}, line {record.line}")
        names += [record.id, record.label, record.name]
        return next(name for name in names if isinstance(name, str) and name.strip())[:200]

    def url_at(self, link: Link) -> str:
        """The address of the heading under which a link's `#fragment` lies."""
        offset = self.headings.find(link.fragment, link.is_wiki) if link.fragment else None
        above = [each for each in self.outline if offset is not None and each.offset <= offset]
        return f"{self.page}.html#at-{above[-1].offset}" if above else self.url


class CollectionView(NamedTuple):
    """`sheets` are the pages that hold its records: a note has its own, and other records share one."""

    page: str
    title: str
    records: list[RecordView]
    sheets: dict[str, list[RecordView]]

    @property
    def shared_sheets(self) -> list[str]:
        return [name for name, views in self.sheets.items() if not views[0].is_note]

    @property
    def findings(self) -> list[Finding]:
        return [finding for view in self.records for finding in view.findings]


class Lead(NamedTuple):
    """A stretch of text that names something. `url` is None if the atlas does not show that."""

    span: Span
    url: str | None
    is_broken: bool


class Collections:
    def __init__(self, survey: Survey) -> None:
        self._survey, self._state = survey, survey.state
        catalogs = enumerate(self._state.catalogs.values(), 1)
        self.all = [self._collection(catalog, number) for number, catalog in catalogs]
        # A file that is in two collections is led to in the first.
        views = [view for collection in reversed(self.all) for view in reversed(collection.records)]
        self._by_key = {view.key: view for view in views}
        self._by_path = {view.record.path: view for view in views}
        self._by_finding = {finding: view for view in views for finding in view.findings}
        self._leads: defaultdict[object, dict[Span, Lead]] = defaultdict(dict)
        self._incoming: defaultdict[str, dict[RecordView, dict[str, None]]] = defaultdict(dict)
        if views:
            index = ReferenceIndex(self._state)
            for path, reference in (*index.into(""), *(("", each) for each in index.pathless)):
                self._add_reference(path, reference)
        for view in self._by_key.values():
            self._add_links(view)

    def _views(self, file: File, title: str) -> Iterator[RecordView]:
        records = [record for record in self._state.records(file) if not record.items]
        if _is_note(file.kind):
            part, *_ = parts(self._state.config.reader(file.kind), readable(self._state, records[0]))
            yield RecordView(part, title, part.prose or "")
        else:
            yield from (RecordView(record, title, "") for record in records)

    def _file(self, file: File, title: str) -> list[RecordView]:
        """A file's records. Each finding goes to the last one that starts at or before it."""
        views, findings = list(self._views(file, title)), self._survey.findings.get(file.path)
        if views and findings:
            waiting = sorted(findings, key=lambda finding: (finding.line, finding.column))
            for view in reversed(views):
                start = (0, 0) if view is views[0] else _start(view.record)
                while waiting and (waiting[-1].line, waiting[-1].column) >= start:
                    view.findings.insert(0, waiting.pop())
        return views

    def _collection(self, catalog: Catalog, number: int) -> CollectionView:
        name = catalog.declared.name or ""
        page = f"collection-{name if is_id(name) and len(name) <= _LONGEST_NAME else number}"
        title = label(name) or ", ".join(catalog.declared.patterns)
        files = [file for file in catalog.files.values() if not self._survey.hides(file.path)]
        views = [view for file in files for view in self._file(file, title)]
        sheets: dict[str, list[RecordView]] = {}
        shared = 0
        for view in views:
            if view.is_note:
                view.page = f"{page}.{digest(view.record.path)}"
            else:
                view.page = f"{page}.{shared // _RECORDS_ON_A_PAGE + 1}"
                view.anchor = f"record-{digest(repr(view.key))}"
                shared += 1
            sheets.setdefault(view.page, []).append(view)
        return CollectionView(page, title, views, sheets)

    def _add(self, view: RecordView, keys: KeyPath | None, lead: Lead, target: str | None) -> None:
        """`keys` are None for the body, and `target` is the address of the whole of what is named."""
        self._leads[view.key, keys].setdefault(lead.span, lead)
        if target and target != view.url:
            path = keys[:-2] if keys and keys[-1] == KEY else keys or ()
            field = dotted(tuple(key for key in path if isinstance(key, str)))
            self._incoming[target].setdefault(view, {})[field] = None

    def _add_reference(self, path: str, reference: Reference) -> None:
        source, target = reference.record, reference.target
        if (view := self._by_key.get((source.path, source.position))) is None:
            return
        found = isinstance(target, Records) and self._state.record(target.collection, reference.value)
        named = self._by_key.get((found.path, found.position)) if found else None
        exists = reference.exists_in(self._state)
        url = named.url if named else self.url_of(path) if exists else None
        keys = (*reference.keys, KEY) if reference.is_key else reference.keys
        self._add(view, keys, Lead(reference.part, url, not exists), url)

    def _add_links(self, view: RecordView) -> None:
        in_fields = [(keys, link) for keys, _, link in links_in_fields(view.record.data)]
        for keys, link in (*in_fields, *((None, link) for link in links_in(view.body))):
            path = self._state.link_targets.of(link, view.record.path)
            url = whole = self.url_of(path) if path else None
            if path in self._by_path:
                url = self._by_path[path].url_at(link)
            if keys is None or (view.key, keys) not in self._leads:
                self._add(view, keys, Lead(link.span, url, path is None and not link.never_reported), whole)

    def url_of(self, path: str) -> str | None:
        """Where the atlas shows a file or a folder of any kind."""
        return self._by_path[path].url if path in self._by_path else self._survey.url_of(path)

    def url_of_finding(self, finding: Finding) -> str | None:
        return self._by_finding[finding].url if finding in self._by_finding else self.url_of(finding.path)

    def leads(self, view: RecordView, keys: KeyPath | None = None) -> list[Lead]:
        """Those in the body, or in the value at `keys`. For its key, end them with `KEY`."""
        return [lead for _, lead in sorted(self._leads.get((view.key, keys), {}).items())]

    def referrers(self, target: RecordView | Owner | Memory) -> list[tuple[RecordView, str]]:
        """The records that lead to something, each with the fields by which it does."""
        url = self._by_key[target.key].url if isinstance(target, RecordView) else target.url
        found = [(view, ", ".join(filter(None, by))) for view, by in self._incoming.get(url, {}).items()]
        return sorted(found, key=lambda pair: (pair[0].collection, pair[0].title.casefold()))
