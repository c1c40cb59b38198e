"""A GitLab Code Quality report."""

import json

from lorelint.model import Finding, Report, Severity
from lorelint.report.context import Context
from lorelint.report.fingerprints import fingerprinted
from lorelint.report.phrases import explanation
from lorelint.report.plain import encodable

_SEVERITIES = {Severity.ERROR: "major", Severity.WARNING: "minor", Severity.NOTE: "info"}


def render(report: Report, context: Context) -> str:
    lines = []
    for finding, fingerprint in fingerprinted(report, context.prefix):
        issue = _issue(finding, fingerprint, context.prefix)
        lines.append(f"\n  {json.dumps(issue)}")
    return "[" + ",".join(lines) + "]\n"


def _issue(finding: Finding, fingerprint: str, prefix: str) -> dict[str, object]:
    return {
        # GitLab shows a description on one line.
        "description": explanation(finding).replace("\n", " — "),
        "check_name": finding.rule,
        "fingerprint": fingerprint,
        "severity": _SEVERITIES[finding.severity],
        "location": {
            "path": encodable(prefix + finding.path),
            "lines": {"begin": finding.line, "end": finding.end_line},
        },
    }
