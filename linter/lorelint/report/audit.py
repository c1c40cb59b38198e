"""An audit as text, a few lines for each commit, and as JSON."""

import json
import re
from collections.abc import Iterator

from lorelint.actions.history.audit import Audit, AuditedCommit, PastFinding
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
_LONGEST_QUOTE, _LONGEST_SUBJECT = 90, 100
_QUOTE = regex(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)", re.DOTALL)


def _brief(message: str) -> str:
    """Each quotation is cut by itself, or the start of the old text would run into the end of the new."""
    return _QUOTE.sub(lambda quote: quote[1] + shortened(quote[2], _LONGEST_QUOTE) + quote[1], message)


def _state(findings: list[PastFinding]) -> str:
    lost = len({each.finding.path for each in findings if each.still_lost})
    if findings[0].finding.severity is Severity.NOTE:
        return "amended"
    if all(each.still_lost for each in findings):
        return "still lost"
    return f"still lost in {lost:,}" if lost else "nothing still lost"


def _commit(commit: AuditedCommit) -> Iterator[str]:
    subject = shortened(commit.subject, _LONGEST_SUBJECT)
    yield f"{commit.commit[:12]}  {commit.date[:10]}  {commit.author}: {subject}"
    groups = grouped(commit.findings, lambda each: (each.finding.severity, each.finding.rule))
    hints = []
    for (severity, rule), same in groups.items():
        files = len({each.finding.path for each in same})
        shown = max(same, key=lambda each: each.still_lost).finding
        yield f"  {severity} {rule} in {counted(files, 'file')}, {_state(same)}"
        yield f"    {'such as ' * (files > 1)}{shown.path}"
        more = sum(each.finding.path == shown.path for each in same) - 1
        yield f"    {_brief(shown.message)}{f' (and {more:,} more)' if more else ''}"
        if shown.hint:
            hints.append(shown.hint)
    yield from (f"  = {hint}" for hint in dict.fromkeys(hints))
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
            f"A merged branch counts as one commit ({audit.merges:,} here). To look inside the one that the "
            "commit M merged, run `lorelint audit M~1..M^2`."
        )


def as_text(audit: Audit) -> str:
    lines = [line for commit in audit.commits for line in _commit(commit)]
    lines += [_summary(audit), *blind_spots(audit)]
    return "".join(f"{printable(line)}\n" for line in lines)


def as_json(audit: Audit) -> str:
    def data(commit: AuditedCommit) -> dict[str, object]:
        facts = {name: encodable(getattr(commit, name)) for name in ("commit", "date", "author", "subject")}
        findings = [{**finding_data(each), "still_lost": lost} for each, lost in commit.findings]
        return {**facts, "findings": findings}

    commits = ",".join(f"\n  {json.dumps(data(commit))}" for commit in audit.commits)
    facts = f'"examined": {audit.examined}, "shallow": {json.dumps(audit.is_shallow)}'
    return f'{{"version": 1, {facts}, "commits": [{commits}]}}\n'
