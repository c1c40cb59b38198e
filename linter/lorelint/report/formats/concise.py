"""One line for each finding, for editors and grep."""

from lorelint.model import Finding, Report
from lorelint.report.context import Context
from lorelint.report.phrases import place
from lorelint.report.plain import printable


def render(report: Report, context: Context) -> str:
    return "".join(map(_line, report.findings))


def _line(finding: Finding) -> str:
    line = f"{place(finding)}: {finding.severity} {finding.rule} {printable(finding.message)}\n"
    # In a GitHub job's log, a line that starts with `::` is a command.
    if line.lstrip().startswith("::"):
        return f"./{line}"
    return line
