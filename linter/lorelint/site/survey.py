"""A project as the atlas may show it: its public files, and what is wrong in them."""

import hashlib
import json
from collections.abc import Iterable

from lorelint.documents.text import Malformed, decode
from lorelint.model import Finding, Report, Severity
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.site.privacy import PublicFiles, public_report, public_text
from lorelint.site.section import AtlasSection
from lorelint.sources.snapshot import Entry


def digest(text: str) -> str:
    """Return a short hash, to name a page or a part of one when the writer's own name is unfit for a URL."""
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:12]


def has_error(findings: Iterable[Finding]) -> bool:
    return any(finding.severity is Severity.ERROR for finding in findings)


def _decoded_leniently(state: State, record: Record) -> Record:
    """Return as much as can be made out of a file that is not UTF-8, and any other record as it is."""
    if not record.has_fault("unreadable-file") or state.entry(record.path) is not Entry.FILE:
        return record
    reader = state.config.reader(record.kind)
    try:
        raw = reader.raw(state.snapshot, record.path)
        as_utf8 = raw.decode(json.detect_encoding(raw), "replace").encode()
        return reader.text(record.path, record.name, decode(as_utf8, record.kind.max_bytes))
    except Malformed:
        return record


def public_record(state: State, record: Record) -> Record:
    """Return a file's record as the atlas may show it: as much as can be made out, less its comments."""
    record = _decoded_leniently(state, record)
    text = public_text(record)
    if text == record.text:
        return record
    return state.config.reader(record.kind).text(record.path, record.name, text)


class Survey:
    """All that the atlas is made from. `hides` tells which files are left out."""

    def __init__(self, state: State, report: Report) -> None:
        files = PublicFiles(state)
        self.state = state
        self.hides = files.hides
        self.report = public_report(state, files, report)
        self._findings_by_path: dict[str, list[Finding]] = {}
        for finding in self.report.findings:
            self._findings_by_path.setdefault(finding.path, []).append(finding)
        # Last, since the packs make their sections from all of the above.
        self.sections: list[AtlasSection] = []
        for pack in state.packs:
            section = pack.frontend().atlas_section(self)
            if section:
                self.sections.append(section)

    def findings_in(self, path: str) -> list[Finding]:
        return self._findings_by_path.get(path, [])

    def url_of(self, path: str) -> str | None:
        """Return the address at which a pack's section shows a file or a folder, if one does."""
        for section in self.sections:
            url = section.url_of(path)
            if url:
                return url
        return None
