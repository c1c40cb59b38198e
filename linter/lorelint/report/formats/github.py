"""Workflow commands, which GitHub Actions turns into annotations."""

from lorelint.model import Finding, Report, Severity
from lorelint.report.context import Context
from lorelint.report.phrases import explanation, place
from lorelint.report.plain import printable, shortened

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
# GitHub cuts off the end of a longer annotation, which is where the advice stands.
_LONGEST_MESSAGE = 4096


def render(report: Report, context: Context) -> str:
    return "".join(_command(finding, context.prefix) for finding in report.findings)


def _command(finding: Finding, prefix: str) -> str:
    """Return the workflow command for one finding, as a whole line."""
    file = _escape_property(prefix + finding.path)
    where = f"file={file},line={finding.line},endLine={finding.end_line}"
    # GitHub takes columns only for a span within one line.
    if finding.end_line == finding.line:
        where += f",col={finding.column},endColumn={finding.end_column}"
    # The job's log shows the message alone, so that names the place too.
    message = shortened(f"{place(finding, prefix)}: {explanation(finding)}", _LONGEST_MESSAGE)
    title = _escape_property(finding.rule)
    return f"::{_COMMANDS[finding.severity]} {where},title={title}::{_escape_message(message)}\n"


def _escape_message(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _escape_property(text: str) -> str:
    return printable(_escape_message(text).replace(":", "%3A").replace(",", "%2C"))
