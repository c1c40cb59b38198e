"""Ties an amendment to the change that it was written for, so that it excuses no later one."""

from collections.abc import Iterable
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from lorelint.changes.amendments import CURRENT_FORMAT, Amendment, added_amendments, finding_digest
from lorelint.changes.change import Change
from lorelint.changes.differences import digest
from lorelint.changes.matcher import Key, Likeness, match
from lorelint.documents.text import composed
from lorelint.model import Finding, Severity
from lorelint.records.state import State
from lorelint.rules.history.format_2 import Format2Covers
from lorelint.wording import quoted

_MOST_CHARACTERS_COMPARED = 2000


def _finding_digest(finding: Finding) -> str:
    """Return what an amendment's `covers` holds for a finding."""
    return finding_digest(finding.rule, finding.field, finding.offending)


class _Entry(NamedTuple):
    """A line of a JSON Lines file. `digest` is what an amendment's `keeps` holds for it."""

    digest: str
    start_of_text: str


def _entries(state: State, path: str) -> list[_Entry]:
    """Return the distinct lines of a JSON Lines file. Any other file has none."""
    if not state.entry(path):
        return []
    file = state.file(path)
    if file is None or not file.kind.format.is_lines:
        return []
    texts = {}
    for line in state.records(file):
        content = line.text if line.data is None else line.data
        texts[digest(content)] = line.text
    return [_Entry(key, text[:_MOST_CHARACTERS_COMPARED]) for key, text in texts.items()]


# Writing an amendment


def _replacements(change: Change, path: str) -> list[str]:
    """Return the digests of the new entries that replace lost ones, for an amendment's `keeps`.

    The base lacks these entries, so nothing but the amendment guards them until they are published.
    """
    from rapidfuzz.fuzz import ratio

    olds = _entries(change.base, change.path_in_base(path) or path)
    news = _entries(change.head_under_base_settings, path)
    _, removed, added = match(olds, news, [Key(attrgetter("digest"))])
    # Some are plain additions, so keep only the one most like each lost entry.
    if len(added) > len(removed):
        most_similar: Key[_Entry] = Key(likeness=Likeness(attrgetter("start_of_text"), ratio))
        added = [new for _, new in match(removed, added, [most_similar]).pairs]
    return sorted(entry.digest for entry in added)


def limiting_fields(change: Change, findings: Iterable[Finding]) -> dict[str, dict[str, Any]]:
    """Return, by path, the fields that make a new amendment excuse these findings and no others.

    Findings that are notes are excused already, and are left out.
    """
    digests_by_path: dict[str, set[str]] = {}
    collection_paths = set()
    for finding in findings:
        if finding.severity is not Severity.NOTE:
            digests_by_path.setdefault(finding.path, set()).add(_finding_digest(finding))
        if finding.rule == "record-rewritten":
            collection_paths.add(finding.path)
    fields_by_path = {}
    for path, digests in digests_by_path.items():
        fields: dict[str, Any] = {"covers": sorted(digests)}
        keeps = _replacements(change, path)
        if keeps:
            fields["keeps"] = keeps
        if path in collection_paths:
            # The formats differ only in the digests of this rule's findings.
            fields["format"] = CURRENT_FORMAT
        fields_by_path[path] = fields
    return fields_by_path


# Applying the amendments


def excused(finding: Finding, reason: str) -> Finding:
    """Turn a finding into a note that gives an amendment's reason, unless it is a note already."""
    if finding.severity is Severity.NOTE:
        return finding
    message = f"{finding.message}. Amended, with the reason {quoted(reason, 1000)}"
    return finding._replace(severity=Severity.NOTE, message=message, hint=None)


def amended(change: Change, findings: list[Finding]) -> list[Finding]:
    """Return the findings, with those that one of the change's amendments excuses turned into notes."""
    excuses = _Excuses(change)
    return [excuses.apply(finding) for finding in findings]


class _Excuses:
    """Looks up the amendment that excuses each finding of one change."""

    def __init__(self, change: Change) -> None:
        self._change = change
        # Of several that excuse a finding, the newest gives the reason.
        self._in_change = self._by_path(reversed(change.amendments))
        self._entry_digests: dict[str, set[str]] = {}

    def apply(self, finding: Finding) -> Finding:
        """Return a finding as a note if it is excused, or with a better hint if it nearly is."""
        change = self._change
        path = composed(finding.path)
        for amendment in self._in_change.get(path, ()):
            if self._excuses(amendment, finding):
                return excused(finding, amendment.reason)
        for amendment in self._on_disk.get(path, ()):
            if change.head.disk and self._excuses(amendment, finding):
                command = change.command("add", change.head.disk().amendments_path)
                return finding._replace(hint=f"Its amendment is written, but not staged. Run `{command}`.")
        if path in self._in_change or path in self._on_disk:
            hint = f"This file has an amendment, but for another change to it. {finding.hint}"
            return finding._replace(hint=hint)
        return finding

    @cached_property
    def _on_disk(self) -> dict[str, list[Amendment]]:
        """The new amendments in the work tree, by path, if the change is what is staged.

        They are read only when needed, since git must walk the whole work tree to open it.
        """
        head = self._change.head
        if head.disk is None:
            return {}
        return self._by_path(added_amendments(self._change.base, head.disk(), head.amendment_logs))

    def _by_path(self, amendments: Iterable[Amendment]) -> dict[str, list[Amendment]]:
        """Group the amendments that can excuse a finding, under each path that their file has or had."""
        change = self._change
        by_path: dict[str, list[Amendment]] = {}
        for amendment in amendments:
            # The record of a rename, or of a past commit's loss, excuses nothing in this change.
            if amendment.to or amendment.commit:
                continue
            old_path = amendment.path
            for path in {old_path, change.moved(old_path), composed(change.path_in_head(old_path))}:
                by_path.setdefault(path, []).append(amendment)
        return by_path

    def _excuses(self, amendment: Amendment, finding: Finding) -> bool:
        """Return whether an amendment covers a finding, and the file has the entries that it `keeps`."""
        return self._covers(amendment, finding) and self._has_entries(finding.path, amendment.keeps)

    def _covers(self, amendment: Amendment, finding: Finding) -> bool:
        """Return whether an amendment was written for a finding. One without `covers` is for any."""
        if amendment.covers is None or _finding_digest(finding) in amendment.covers:
            return True
        return amendment.format < CURRENT_FORMAT and self._format_2.covers(amendment, finding)

    @cached_property
    def _format_2(self) -> Format2Covers:
        return Format2Covers(self._change)

    def _has_entries(self, path: str, digests: list[str]) -> bool:
        """Return whether a file of the head holds an entry for each of these digests."""
        if not digests:
            return True
        if path not in self._entry_digests:
            entries = _entries(self._change.head_under_base_settings, path)
            self._entry_digests[path] = {entry.digest for entry in entries}
        return self._entry_digests[path].issuperset(digests)
