"""Counting findings by rule, so that many findings read as a few problems."""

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
        """How many `lorelint fix` can mend, in words; empty if none."""
        kinds = ((self.safe, "fixable"), (self.unsafe, "fixable with --unsafe"))
        return ", ".join(f"{number:,} {words}" for number, words in kinds if number)


def by_rule(report: Report) -> list[Tally]:
    """Errors first, then the most frequent."""
    groups = grouped(report.findings, lambda finding: (finding.rule, finding.severity))
    tallies = []
    for (rule, severity), findings in groups.items():
        files = len({finding.path for finding in findings})
        fixes = Counter(finding.fix for finding in findings)
        tallies.append(Tally(rule, severity, len(findings), files, fixes["safe"], fixes["unsafe"]))
    return sorted(tallies, key=lambda each: (GRAVEST_FIRST.index(each.severity), -each.findings, each.rule))


def headline(report: Report) -> str:
    """The whole run in one sentence."""
    totals = Counter(finding.severity for finding in report.findings)
    parts = [counted(totals[severity], severity) for severity in GRAVEST_FIRST if totals[severity]]
    found = listed(parts, "and") or "no problems"
    return f"Checked {counted(report.files, 'file')}: {found}."


def closing(tallies: list[Tally], strict: bool) -> list[str]:
    """Whether the run failed, where the counts leave that in doubt, and which commands help."""
    severities = {tally.severity for tally in tallies}
    lines = []
    if strict and Severity.WARNING in severities:
        also = "also " if Severity.ERROR in severities else ""
        lines.append(f"The warnings {also}failed this run, because of `--strict`.")
    elif Severity.ERROR not in severities:
        lines.append("The check passed: there are no errors.")
    explain = f"`lorelint rules NAME` explains a rule: try `lorelint rules {tallies[0].rule}`."
    return [*lines, *remedies(tallies), explain]


def remedies(tallies: list[Tally]) -> list[str]:
    """What `lorelint fix` can do about the findings."""
    lines = []
    safe, unsafe = sum(tally.safe for tally in tallies), sum(tally.unsafe for tally in tallies)
    if safe:
        lines.append(f"Run `lorelint fix` to mend {safe:,} of these.")
    if unsafe:
        which = "more" if safe else "of these"
        lines.append(f"Run `lorelint fix --unsafe` to mend {unsafe:,} {which}, and read the result.")
    return lines
