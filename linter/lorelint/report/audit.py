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
_LONGEST_QUOTE, _LONGEST_SUBJECT = 90, 100
_MOST_FILES_QUOTED = 3
_QUOTE = regex(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)", re.DOTALL)


def _brief(message: str) -> str:
    """Each quotation is cut by itself, or the start of the old text would run into the end of the new."""
    return _QUOTE.sub(lambda quote: quote[1] + shortened(quote[2], _LONGEST_QUOTE) + quote[1], message)


def _amounts(size: LossSize) -> str:
    amounts = []
    if size.entries:
        amounts.append(counted(size.entries, "entry", "entries"))
    if size.words:
        amounts.append(counted(size.words, "word"))
    return " and ".join(amounts)


def _what_happened(file: AuditedFile) -> str:
    amounts = _amounts(file.lost)
    if file.is_deleted:
        return f"deleted, with {amounts}" if amounts else "deleted"
    parts = []
    if amounts:
        parts.append(f"lost {amounts}")
    if file.lost.fields:
        parts.append(f"{counted(file.lost.fields, 'field')} changed")
    if file.lost.reordered:
        parts.append(f"{counted(file.lost.reordered, 'entry', 'entries')} out of order")
    return ", ".join(parts) or "changed"


def _state(file: AuditedFile, findings: list[PastFinding]) -> str:
    if all(past.finding.severity is Severity.NOTE for past in findings):
        return "amended"
    if not any(past.is_open for past in findings):
        return "nothing still lost"
    if file.missing.characters < file.lost.characters:
        return "partly still lost"
    return "still lost"


def _commit(commit: AuditedCommit) -> Iterator[str]:
    subject = shortened(commit.subject, _LONGEST_SUBJECT)
    yield f"{commit.commit[:12]}  {commit.date[:10]}  {commit.author}: {subject}"
    by_path = grouped(commit.findings, lambda past: past.finding.path)
    for rank, file in enumerate(commit.files):
        findings = by_path[file.path]
        worst = file.worst
        yield f"  {file.path}: {_what_happened(file)}; {_state(file, findings)}"
        if rank < _MOST_FILES_QUOTED:
            more = f" (and {len(findings) - 1:,} more)" if len(findings) > 1 else ""
            yield f"    {worst.severity} {worst.rule}: {_brief(worst.message)}{more}"
    for hint in dict.fromkeys(past.finding.hint for past in commit.findings):
        if hint:
            yield f"  = {hint}"
    yield ""


def _summary(audit: Audit) -> str:
    examined, found = f"Examined {counted(audit.examined, 'commit')}", len(audit.commits)
    if not found:
        return f"{examined}: nothing was lost or rewritten."
    left = sum(any(each.is_open for each in commit.findings) for commit in audit.commits)
    state = f"{left:,} {'is' if left == 1 else 'are'} left to undo" if left else "none is left to undo"
    advice = " Start with the last." if left > 1 else ""
    return f"{examined}: {found:,} lost or rewrote something, and {state}.{advice}"


def blind_spots(audit: Audit) -> Iterator[str]:
    """What was not examined, and how to examine it."""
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
    lines = [line for commit in audit.commits for line in _commit(commit)]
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


def as_json(audit: Audit) -> str:
    def data(commit: AuditedCommit) -> dict[str, object]:
        facts = {name: encodable(getattr(commit, name)) for name in ("commit", "date", "author", "subject")}
        findings = [{**finding_data(each), "still_lost": lost} for each, lost in commit.findings]
        return {**facts, "files": [_file_data(file) for file in commit.files], "findings": findings}

    commits = ",".join(f"\n  {json.dumps(data(commit))}" for commit in audit.commits)
    facts = f'"examined": {audit.examined}, "shallow": {json.dumps(audit.is_shallow)}'
    return f'{{"version": 1, {facts}, "commits": [{commits}]}}\n'
