"""An audit as text, a few lines for each commit, and as JSON."""

import json
import re
from collections.abc import Iterator

from lorelint.actions.history.audit import Audit, AuditedCommit, AuditedFile, PastFinding
from lorelint.changes.sizes import LossSize
from lorelint.groups import grouped
from lorelint.model import Severity
from lorelint.regex import regex
from lorelint.report.formats.json import finding_data
from lorelint.report.plain import encodable, printable, shortened
from lorelint.wording import counted

_SHALLOW = (
    "This clone is shallow, so older commits were not examined. To get them, run `git fetch --unshallow`; "
    "in GitHub Actions, give actions/checkout `fetch-depth: 0`."
)
_ACCEPT = 'If a loss was meant, accept it with `lorelint amend --commit COMMIT --reason "…"`.'
_LONGEST_QUOTE = 90
_LONGEST_SUBJECT = 100
_MOST_FILES_QUOTED = 3
# A quotation in a message: some text between two runs of equally many backticks.
_QUOTE = regex(r"(?<!`)(?P<marks>`+)(?!`)(?P<text>.+?)(?<!`)(?P=marks)(?!`)", re.DOTALL)


def _brief(message: str) -> str:
    """Return a message with each quotation cut by itself, so that the old text does not run into the new."""

    def cut(quote: re.Match[str]) -> str:
        return quote["marks"] + shortened(quote["text"], _LONGEST_QUOTE) + quote["marks"]

    return _QUOTE.sub(cut, message)


def _amounts(size: LossSize) -> str:
    """Return a loss as in `2 entries and 40 words`."""
    amounts = []
    if size.entries:
        amounts.append(counted(size.entries, "entry", "entries"))
    if size.words:
        amounts.append(counted(size.words, "word"))
    return " and ".join(amounts)


def _what_happened(file: AuditedFile) -> str:
    """Say that a file was deleted, or else what it lost and what changed in it."""
    amounts = _amounts(file.lost)
    if file.is_deleted and amounts:
        return f"deleted, with {amounts}"
    if file.is_deleted:
        return "deleted"
    parts = []
    if amounts:
        parts.append(f"lost {amounts}")
    if file.lost.fields:
        parts.append(f"{counted(file.lost.fields, 'field')} changed")
    if file.lost.reordered:
        parts.append(f"{counted(file.lost.reordered, 'entry', 'entries')} out of order")
    return ", ".join(parts) or "changed"


def _status(file: AuditedFile, findings: list[PastFinding]) -> str:
    """Return how much of a file's loss is left to undo."""
    if all(past.finding.severity is Severity.NOTE for past in findings):
        return "amended"
    if not any(past.is_open for past in findings):
        return "nothing still lost"
    if file.missing.characters < file.lost.characters:
        return "partly still lost"
    return "still lost"


def _commit_lines(commit: AuditedCommit) -> Iterator[str]:
    """Yield a commit's heading, a line for each file, the worst finding of the first few, and the hints."""
    subject = shortened(commit.subject, _LONGEST_SUBJECT)
    # The commit's id is shortened, and its date is cut to `YYYY-MM-DD`.
    yield f"{commit.commit[:12]}  {commit.date[:10]}  {commit.author}: {subject}"
    by_path = grouped(commit.findings, lambda past: past.finding.path)
    for rank, file in enumerate(commit.files):
        findings = by_path[file.path]
        yield f"  {file.path}: {_what_happened(file)}; {_status(file, findings)}"
        if rank < _MOST_FILES_QUOTED:
            line = f"    {file.worst.severity} {file.worst.rule}: {_brief(file.worst.message)}"
            if len(findings) > 1:
                line += f" (and {len(findings) - 1:,} more)"
            yield line
    for hint in dict.fromkeys(past.finding.hint for past in commit.findings):
        if hint:
            yield f"  = {hint}"
    yield ""


def _summary(audit: Audit) -> str:
    """Return the sentence that says how many commits were examined, lost something, and are left to undo."""
    examined = f"Examined {counted(audit.examined, 'commit')}"
    if not audit.commits:
        return f"{examined}: nothing was lost or rewritten."
    open_count = sum(commit.is_open for commit in audit.commits)
    if open_count == 0:
        left = "none is left to undo."
    elif open_count == 1:
        left = "1 is left to undo."
    else:
        left = f"{open_count:,} are left to undo. Start with the last."
    return f"{examined}: {len(audit.commits):,} lost or rewrote something, and {left}"


def blind_spots(audit: Audit) -> Iterator[str]:
    """Yield what was not examined, and how to examine it."""
    if audit.is_shallow:
        yield _SHALLOW
    for commit, before, after in audit.moves:
        yield (
            f"{commit[:12]} moved `{before}` to `{after}`, so what was lost there earlier was not examined. "
            f"To see that, name the old place in the settings, and run `lorelint audit {commit[:12]}~1`."
        )
    if audit.merges:
        yield (
            f"What a merged branch both added and removed does not show ({audit.merges:,} here). "
            "To look inside the branch that the commit M merged, run `lorelint audit M~1..M^2`."
        )


def as_text(audit: Audit) -> str:
    """Return an audit for a terminal: the commits that lost something, a summary, and the blind spots."""
    lines: list[str] = []
    for commit in audit.commits:
        lines += _commit_lines(commit)
    lines.append(_summary(audit))
    if not audit.passed():
        lines.append(_ACCEPT)
    lines += blind_spots(audit)
    return "".join(f"{printable(line)}\n" for line in lines)


def _file_data(file: AuditedFile) -> dict[str, object]:
    return {
        "path": encodable(file.path),
        "deleted": file.is_deleted,
        "lost": file.lost._asdict(),
        "missing": file.missing._asdict(),
    }


def _commit_data(commit: AuditedCommit) -> dict[str, object]:
    return {
        "commit": commit.commit,
        "date": encodable(commit.date),
        "author": encodable(commit.author),
        "subject": encodable(commit.subject),
        "files": [_file_data(file) for file in commit.files],
        "findings": [
            {**finding_data(past.finding), "still_lost": past.still_lost} for past in commit.findings
        ],
    }


def as_json(audit: Audit) -> str:
    """Return an audit as JSON. It is put together by hand, so that each commit has a line to itself."""
    commits = ",".join(f"\n  {json.dumps(_commit_data(commit))}" for commit in audit.commits)
    facts = f'"examined": {audit.examined}, "shallow": {json.dumps(audit.is_shallow)}'
    return f'{{"version": 1, {facts}, "commits": [{commits}]}}\n'
