"""JUnit XML: a suite for each file, and a test for each finding."""

from collections import Counter
from collections.abc import Iterator
from html import escape
from itertools import groupby

from lorelint.model import Finding, Report, Severity
from lorelint.report.context import Context
from lorelint.report.phrases import explanation, place
from lorelint.report.plain import printable

# Some CI servers fail a report that holds no test.
_CLEAN = """\
<testsuites name="lorelint" tests="1" failures="0" errors="0">
  <testsuite name="lorelint" tests="1" failures="0" errors="0">
    <testcase classname="lorelint" name="no problems"/>
  </testsuite>
</testsuites>"""


def render(report: Report, context: Context) -> str:
    body = _CLEAN
    if report.findings:
        body = "\n".join(_suite_lines(report, context))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _suite_lines(report: Report, context: Context) -> Iterator[str]:
    """Yield the lines of the `testsuites` element, for a report that has findings."""
    yield f'<testsuites name="lorelint" {_count_attributes(report.findings, context)}>'
    for path, group in groupby(report.findings, key=lambda finding: finding.path):
        findings = tuple(group)
        file = escape(printable(context.prefix + path))
        yield f'  <testsuite name="{file}" {_count_attributes(findings, context)}>'
        for finding, name in _with_test_names(findings):
            yield f'    <testcase classname="{file}" name="{name}" file="{file}" line="{finding.line}">'
            yield f"      {_outcome(finding, context)}"
            yield "    </testcase>"
        yield "  </testsuite>"
    yield "</testsuites>"


def _with_test_names(findings: tuple[Finding, ...]) -> Iterator[tuple[Finding, str]]:
    """Yield each finding with its test's name. Viewers keep one test of a name, so repeats are numbered."""
    seen: Counter[str] = Counter()
    for finding in findings:
        name = f"{finding.rule} at {finding.line}:{finding.column}"
        seen[name] += 1
        if seen[name] > 1:
            name = f"{name} ({seen[name]})"
        yield finding, escape(name)


def _outcome(finding: Finding, context: Context) -> str:
    """Return the element inside a test: a failure, or mere output if the finding fails nothing."""
    detail = escape(f"{place(finding, context.prefix)}: {finding.severity}: {explanation(finding)}")
    if not _fails(finding, context):
        return f"<system-out>{detail}</system-out>"
    message = escape(printable(finding.message))
    return f'<failure type="{finding.severity}" message="{message}">{detail}</failure>'


def _count_attributes(findings: tuple[Finding, ...], context: Context) -> str:
    failures = sum(_fails(finding, context) for finding in findings)
    return f'tests="{len(findings)}" failures="{failures}" errors="0"'


def _fails(finding: Finding, context: Context) -> bool:
    return finding.severity == Severity.ERROR or (context.strict and finding.severity == Severity.WARNING)
