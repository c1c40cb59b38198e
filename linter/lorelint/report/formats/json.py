"""The findings as data, for scripts."""

import json

from lorelint.model import Finding, Report
from lorelint.report.context import Context
from lorelint.report.plain import encodable


def render(report: Report, context: Context) -> str:
    findings = ",".join(f"\n  {json.dumps(finding_data(finding))}" for finding in report.findings)
    return f'{{"version": 1, "files": {report.files}, "findings": [{findings}]}}\n'


def _optional_text(text: str | None) -> str | None:
    if text is None:
        return None
    return encodable(text)


def finding_data(finding: Finding) -> dict[str, str | int | None]:
    """Return a finding as the JSON report has it."""
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "path": encodable(finding.path),
        "line": finding.line,
        "column": finding.column,
        "end_line": finding.end_line,
        "end_column": finding.end_column,
        "field": _optional_text(finding.field),
        "message": encodable(finding.message),
        "hint": _optional_text(finding.hint),
        "fix": finding.fix,
    }
