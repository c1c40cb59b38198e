"""Counts findings by rule, so that many findings read as a few problems."""

from collections import Counter
from typing import NamedTuple

from lorelint.groups import grouped
from lorelint.model import Report, Severity
from lorelint.wording import counted, listed

GRAVEST_FIRST = (Severity.ERROR, Severity.WARNING, Severity.NOTE)


class Tally(NamedTuple):
    """One rule's findings of one severity. `safe` and `unsafe` count those with such a fix."""

    rule: str
    severity: Severity
    findings: int
    files: int
    safe: int
    unsafe: int

    @property
    def fixable(self) -> str:
        """Return how many `lorelint fix` can mend, in words, or "" if none."""
        phrases = []
        if self.safe:
            phrases.append(f"{self.safe:,} fixable")
        if self.unsafe:
            phrases.append(f"{self.unsafe:,} fixable with --unsafe")
        return ", ".join(phrases)


def by_rule(report: Report) -> list[Tally]:
    """Return a tally for each rule and severity: the errors first, and then the most frequent."""
    groups = grouped(report.findings, lambda finding: (finding.rule, finding.severity))
    tallies = []
    for (rule, severity), findings in groups.items():
        files = len({finding.path for finding in findings})
        fixes = Counter(finding.fix for finding in findings)
        tallies.append(Tally(rule, severity, len(findings), files, fixes["safe"], fixes["unsafe"]))
    tallies.sort(key=lambda tally: (GRAVEST_FIRST.index(tally.severity), -tally.findings, tally.rule))
    return tallies


def headline(report: Report) -> str:
    """Return the whole run in one sentence."""
    totals = Counter(finding.severity for finding in report.findings)
    counts = [counted(totals[severity], severity) for severity in GRAVEST_FIRST if totals[severity]]
    result = listed(counts, "and") or "no problems"
    return f"Checked {counted(report.files, 'file')}: {result}."


def closing(tallies: list[Tally], strict: bool) -> list[str]:
    """Return a report's last lines: whether the run failed, if that is in doubt, and which commands help."""
    severities = {tally.severity for tally in tallies}
    has_errors = Severity.ERROR in severities
    warnings_fail = strict and Severity.WARNING in severities
    lines = []
    if warnings_fail and has_errors:
        lines.append("The warnings also failed this run, because of `--strict`.")
    elif warnings_fail:
        lines.append("The warnings failed this run, because of `--strict`.")
    elif not has_errors:
        lines.append("The check passed: there are no errors.")
    lines.extend(remedies(tallies))
    lines.append(f"`lorelint rules NAME` explains a rule: try `lorelint rules {tallies[0].rule}`.")
    return lines


def remedies(tallies: list[Tally]) -> list[str]:
    """Return the lines that say what `lorelint fix` can do about the findings."""
    safe = sum(tally.safe for tally in tallies)
    unsafe = sum(tally.unsafe for tally in tallies)
    lines = []
    if safe:
        lines.append(f"Run `lorelint fix` to mend {safe:,} of these.")
    if unsafe:
        which = "more" if safe else "of these"
        lines.append(f"Run `lorelint fix --unsafe` to mend {unsafe:,} {which}, and read the result.")
    return lines
