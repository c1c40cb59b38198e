"""Excuses the findings in content that comes back: it was published once, and the base lacks it.

A whole file can come back, and so can a piece of one: a line, one of its many records, or an item of a
list that its policy names.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable
from operator import itemgetter

from lorelint.changes.change import Change
from lorelint.changes.lineage import unit_around
from lorelint.changes.lines import raw_lines
from lorelint.changes.policies import policy_of
from lorelint.changes.versions import is_blank
from lorelint.documents.field_path import parse_key_path
from lorelint.documents.values import value_at
from lorelint.engine.gating.baseline import OldFindings, by_path, clash_key
from lorelint.model import Finding
from lorelint.records.record import File, Record, line_starts
from lorelint.records.state import State
from lorelint.rules.ruleset import rules_of
from lorelint.sources.snapshot import Entry, base_name, within


def without_returned(findings: list[Finding], change: Change) -> list[Finding]:
    """Return the findings, less those in a file or a piece of one that an ancestor of the base had.

    Only what is added can come back. An old version in place of the base's is judged as any other edit.
    """
    arrivals_by_path = _by_earlier_path(_arrivals(findings, change), change)
    excusable: set[Finding] = set()
    for arrivals in arrivals_by_path.values():
        for arrival in arrivals:
            excusable.update(arrival.findings)
    excused: set[Finding] = set()
    for state, path in change.history.earlier_versions(arrivals_by_path.keys()):
        for arrival in arrivals_by_path[path]:
            excused.update(arrival.excused_by(state, path))
        # Nothing is left to excuse, so the rest of history need not be read.
        if excused >= excusable:
            break
    return [finding for finding in findings if finding not in excused]


class _Arrival:
    """A file of the head that has findings, and that may be new or have new pieces."""

    def __init__(self, change: Change, file: File, findings: list[Finding]) -> None:
        self.change = change
        self.file = file
        self.findings = findings
        source = change.path_in_base(file.path)
        self._base_path = source or file.path
        before = unit_around(change.base, self._base_path)
        self._policy = policy_of(file.kind, change, before, unit_around(change.head, file.path))
        self.is_new = not source or not change.base.entry(source) or is_blank(change.base.snapshot, source)
        self._file_lines = _file_lines(change.head, file.path) if self.is_new else None
        self._head_pieces: Counter[Hashable] = Counter()
        self._new_pieces: dict[Finding, Hashable] = {}
        if file.kind.holds_many or self._policy.returning_lists:
            self._head_pieces = self._pieces(change.head, file.path)
            added = self._head_pieces - self._pieces(change.base, self._base_path)
            for finding, piece in self._pieces_with_findings().items():
                if added[piece]:
                    self._new_pieces[finding] = piece

    def earlier_paths(self) -> list[str]:
        """Return the paths at which the new content may once have stood."""
        if self.is_new:
            return self._policy.earlier_paths(self.file)
        if self._new_pieces:
            return [self._base_path]
        return []

    def excused_by(self, state: State, path: str) -> list[Finding]:
        """Return the findings in the content that an earlier state had at a path.

        A clash with other content is excused only if that state had the same clash.
        """
        rules = rules_of(self.change.head, self.change.packs_in_use).by_name
        excused = []
        clashes = []
        for finding in self._findings_in_content_of(state, path):
            if rules[finding.rule].masking.is_clash and not self._policy.excuses_clash(self.file, finding):
                clashes.append(finding)
            else:
                excused.append(finding)
        if clashes:
            old_clashes = set(map(clash_key, OldFindings(state).at(path)))
            excused += [finding for finding in clashes if clash_key(finding) in old_clashes]
        return excused

    def _findings_in_content_of(self, state: State, path: str) -> list[Finding]:
        """Return the findings in the whole file, or in the new pieces, if an earlier state had those."""
        if self.is_new and self._file_lines == _file_lines(state, path):
            return [finding for finding in self.findings if self._was_true_in(state, path, finding)]
        if not self._new_pieces:
            return []
        old_pieces = self._pieces(state, path)
        findings = []
        for finding, piece in self._new_pieces.items():
            # More copies than the earlier state had are new content, and no return.
            if old_pieces[piece] >= self._head_pieces[piece]:
                findings.append(finding)
        return findings

    def _was_true_in(self, state: State, path: str, finding: Finding) -> bool:
        """Return whether a finding held for the same file in an earlier state.

        One about a file that is missing from the folder held only if that was missing then too.
        """
        if finding.path == self.file.path:
            return True
        folder = state.folder_unit_of(path)
        if folder is None:
            return True
        missing_path = folder.path + finding.path.removeprefix(self._policy.after.path)
        return state.entry(missing_path) is None

    def _pieces(self, state: State, path: str) -> Counter[Hashable]:
        """Count the pieces of the file at a path, read as the head's settings say."""
        pieces: Counter[Hashable] = Counter()
        if state.entry(path) is not Entry.FILE:
            return pieces
        kind = self.file.kind
        if kind.format.is_lines:
            pieces.update(line for _, line in raw_lines(state, self.file._replace(path=path)))
            return pieces
        record = self.change.config.reader(kind).file(state.snapshot, path, base_name(path), Entry.FILE)
        if kind.records:
            pieces.update(map(_record_piece, record.items))
        for keys in self._policy.returning_lists:
            items = value_at(record.data, keys)
            if isinstance(items, list):
                pieces.update((keys, repr(item)) for item in items)
        return pieces

    def _pieces_with_findings(self) -> dict[Finding, Hashable]:
        """Return the piece of the head's file that each finding lies in, if it lies in one."""
        if self.file.kind.format.is_lines:
            lines = dict(raw_lines(self.change.head, self.file))
            return {finding: lines.get(finding.line) for finding in self.findings}
        record = self.change.head.read(self.file)
        if self.file.kind.records:
            return _records_with_findings(record, self.findings)
        pieces: dict[Finding, Hashable] = {}
        for finding in self.findings:
            keys = parse_key_path(finding.field)
            for list_keys in self._policy.returning_lists:
                depth = len(list_keys)
                if len(keys) > depth and keys[:depth] == list_keys:
                    item = value_at(record.data, keys[: depth + 1])
                    pieces[finding] = (list_keys, repr(item))
        return pieces


def _file_lines(state: State, path: str) -> list[bytes]:
    """Return all of a file, but for the line ends that git may convert."""
    with state.snapshot.open(path) as stream:
        return stream.read().splitlines()


def _record_piece(record: Record) -> Hashable:
    """Return what one of a file's many records is recognised by."""
    if record.kind.id:
        return repr(record.data)
    # Its id, if it has one, is the name that it stands under.
    return record.id, repr(record.data)


def _records_with_findings(file_record: Record, findings: list[Finding]) -> dict[Finding, Hashable]:
    """Return the piece for the one of a file's many records that each finding lies in."""
    starts = line_starts(file_record.text)
    records = {record.bounds(): record for record in file_record.items}
    spans = sorted(records)
    pieces = {}
    for finding in findings:
        line = min(finding.line, len(starts))
        offset = starts[line - 1] + finding.column - 1
        # Find the last record that starts at or before the finding.
        index = bisect_right(spans, offset, key=itemgetter(0)) - 1
        if index < 0:
            continue
        start, end = spans[index]
        if offset <= end:
            pieces[finding] = _record_piece(records[start, end])
    return pieces


def _arrivals(findings: list[Finding], change: Change) -> list[_Arrival]:
    """Return an `_Arrival` for each regular file whose return could excuse some of the findings."""
    arrivals = []
    for path, path_findings in by_path(findings).items():
        for file in _files_to_look_for(change, path):
            if file.entry is Entry.FILE:
                arrivals.append(_Arrival(change, file, path_findings))
    return arrivals


def _files_to_look_for(change: Change, path: str) -> list[File]:
    """Return the head's files whose return can excuse the findings at a path.

    If the file at that path is missing from a new folder, the folder's other files may have lacked it before.
    """
    file = change.head.file(path)
    if file:
        return [file]
    folder = change.head.folder_unit_of(path)
    if folder and not change.base.entry(folder.path):
        return folder.files
    return []


def _by_earlier_path(arrivals: list[_Arrival], change: Change) -> dict[str, list[_Arrival]]:
    """List the arrivals under each path at which they may have stood, also before a folder was renamed."""
    if not arrivals:
        return {}
    new_paths = [arrival.file.path for arrival in arrivals if arrival.is_new]
    renames = []
    for pack in change.packs:
        renames += pack.past_renames(new_paths)
    arrivals_by_path: dict[str, list[_Arrival]] = {}
    for arrival in arrivals:
        paths = set(arrival.earlier_paths())
        for old_folder, new_folder in renames:
            inside = [path for path in paths if within(path, new_folder)]
            paths.update(old_folder + path.removeprefix(new_folder) for path in inside)
        for path in paths:
            arrivals_by_path.setdefault(path, []).append(arrival)
    return arrivals_by_path
