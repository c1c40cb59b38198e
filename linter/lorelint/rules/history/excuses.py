"""Ties an amendment to the change that it was written for, so that it excuses no later one."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from lorelint.changes.amendments import Amendment, added
from lorelint.changes.change import Change
from lorelint.changes.differences import digest
from lorelint.documents.text import composed
from lorelint.model import Finding, Severity
from lorelint.records.state import State
from lorelint.rules.history.first_format import FirstFormat
from lorelint.wording import quoted

_COMPARED_OF_A_LINE = 2000
_FORMAT = 2


def _mark(finding: Finding) -> str:
    return digest([finding.rule, finding.field, finding.offending])


def _entries(state: State, path: str) -> dict[str, str]:
    """The text of each line of a JSON Lines file, by its digest. Any other file has none."""
    file = state.file(path) if state.entry(path) else None
    lines = state.records(file) if file and file.kind.format.is_lines else ()
    return {digest(line.text if line.data is None else line.data): line.text for line in lines}


def _replacements(change: Change, path: str) -> list[str]:
    """The entries that stand for those that are gone. The base lacks them, so nothing else guards them."""
    from rapidfuzz.fuzz import ratio
    from rapidfuzz.process import extractOne

    old, new = _entries(change.base, change.path_before(path) or path), _entries(change.head_as_base, path)
    gone = [text[:_COMPARED_OF_A_LINE] for key, text in old.items() if key not in new]
    fresh = {key: text[:_COMPARED_OF_A_LINE] for key, text in new.items() if key not in old}
    if len(fresh) <= len(gone):
        return sorted(fresh)
    found = []
    for text in gone:
        if closest := extractOne(text, fresh, scorer=ratio):
            found.append(closest[2])
            del fresh[closest[2]]
    return sorted(found)


def scopes(change: Change, findings: Iterable[Finding]) -> dict[str, dict[str, Any]]:
    """For each path with findings that are not yet excused, the fields that limit an amendment to those."""
    marks: dict[str, set[str]] = {}
    in_collections = set()
    for finding in findings:
        if finding.severity is not Severity.NOTE:
            marks.setdefault(finding.path, set()).add(_mark(finding))
        if finding.rule == "record-rewritten":
            in_collections.add(finding.path)
    limits: dict[str, dict[str, Any]] = {}
    for path, covers in marks.items():
        limits[path] = {"covers": sorted(covers)}
        keeps = _replacements(change, path)
        if keeps:
            limits[path]["keeps"] = keeps
        if path in in_collections:
            limits[path]["format"] = _FORMAT
    return limits


def excused(finding: Finding, reason: str) -> Finding:
    """Turn a finding into a note that gives an amendment's reason, unless it is a note already."""
    if finding.severity is Severity.NOTE:
        return finding
    message = f"{finding.message}. Amended, with the reason {quoted(reason, 1000)}"
    return finding._replace(severity=Severity.NOTE, message=message, hint=None)


def amended(change: Change, findings: list[Finding]) -> list[Finding]:
    """The findings, with those that an amendment excuses as notes."""
    disk = change.head.disk

    def by_path(amendments: Iterable[Amendment]) -> dict[str, list[Amendment]]:
        found: dict[str, list[Amendment]] = {}
        for amendment in amendments:
            if amendment.to or amendment.commit:
                continue
            # A file takes its amendments along when it is renamed.
            old_path = amendment.path
            for path in {old_path, change.moved(old_path), composed(change.path_now(old_path))}:
                found.setdefault(path, []).append(amendment)
        return found

    staged = by_path(reversed(change.amendments))
    # To open the work tree, git has to walk through all of it.
    unstaged = cache(lambda: by_path(added(change.base, disk(), change.head.amendment_logs) if disk else ()))
    entries = cache(lambda path: _entries(change.head_as_base, path))
    first_format = cache(lambda: FirstFormat(change))

    def covers(amendment: Amendment, finding: Finding) -> bool:
        if amendment.covers is None or _mark(finding) in amendment.covers:
            return True
        return amendment.format < _FORMAT and first_format().excuses(amendment, finding)

    def excuse(finding: Finding, amendments: dict[str, list[Amendment]]) -> Amendment | None:
        for amendment in amendments.get(composed(finding.path), ()):
            if covers(amendment, finding) and all(key in entries(finding.path) for key in amendment.keeps):
                return amendment
        return None

    def judged(finding: Finding) -> Finding:
        if latest := excuse(finding, staged):
            return excused(finding, latest.reason)
        if excuse(finding, unstaged()):
            log = (disk() if disk else change.head).amendments_path
            hint = f"Its amendment is written, but not staged. Run `{change.command('add', log)}`."
            return finding._replace(hint=hint)
        has_another = any(composed(finding.path) in each for each in (staged, unstaged()))
        lead = "This file has an amendment, but for another change to it. " if has_another else ""
        return finding._replace(hint=f"{lead}{finding.hint}")

    return list(map(judged, findings))
