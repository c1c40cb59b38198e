"""A SARIF 2.1.0 log, for code scanning."""

import json
import re
import zlib
from urllib.parse import quote

from lorelint.model import VERSION, Finding, Report
from lorelint.report.context import Context
from lorelint.report.fingerprints import fingerprinted
from lorelint.report.phrases import explanation
from lorelint.report.plain import encodable, shortened
from lorelint.report.tally import GRAVEST_FIRST

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_DESCRIPTION_LIMIT = 1024
_MESSAGE_LIMIT = 4096
# Code scanning refuses the whole of a log with more results, or of over 10 MB once it is compressed.
_MOST_RESULTS = 25_000
_MOST_PACKED_BYTES = 9_000_000


def render(report: Report, context: Context) -> str:
    names = sorted({finding.rule for finding in report.findings})
    driver = {"name": "lorelint", "version": VERSION, "rules": [_rule(name, context) for name in names]}
    results = _results(report, context.prefix)
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    if left := len(report.findings) - len(results):
        notice = {"level": "warning", "message": {"text": f"{left:,} more did not fit in this log."}}
        run["invocations"] = [{"executionSuccessful": True, "toolExecutionNotifications": [notice]}]
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n"


def _results(report: Report, prefix: str) -> list[dict[str, object]]:
    """As many as code scanning takes, the gravest by choice, in the report's order."""
    found = list(fingerprinted(report, prefix))
    gravest = sorted(range(len(found)), key=lambda index: GRAVEST_FIRST.index(found[index][0].severity))
    kept, packer, size = {}, zlib.compressobj(), 0
    for index in gravest[:_MOST_RESULTS]:
        result = _result(*found[index], prefix)
        size += len(packer.compress(json.dumps(result).encode()))
        if size > _MOST_PACKED_BYTES:
            break
        kept[index] = result
    return [kept[index] for index in sorted(kept)]


def _rule(name: str, context: Context) -> dict[str, object]:
    description = context.description(name)
    return {
        "id": name,
        "shortDescription": {"text": shortened(context.summary(name), _DESCRIPTION_LIMIT)},
        "fullDescription": {"text": shortened(description, _DESCRIPTION_LIMIT)},
        "help": {"text": f"{description}\n\nRun `lorelint rules {name}` for an example."},
    }


def _result(finding: Finding, fingerprint: str, prefix: str) -> dict[str, object]:
    region = {
        "startLine": finding.line,
        "startColumn": finding.column,
        "endLine": finding.end_line,
        "endColumn": finding.end_column,
    }
    location = {"artifactLocation": {"uri": _uri(prefix + finding.path)}, "region": region}
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": _literal(shortened(explanation(finding), _MESSAGE_LIMIT))},
        "locations": [{"physicalLocation": location}],
        # GitHub knows an alert again by the second name alone.
        "partialFingerprints": {"lorelint/v1": fingerprint, "primaryLocationLineHash": fingerprint},
    }


def _literal(text: str) -> str:
    """Even in plain text, SARIF reads `{0}` as a placeholder and `[words](target)` as a link."""
    if "](" in text:
        text = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return text.replace("{", "{{").replace("}", "}}")


def _uri(path: str) -> str:
    try:
        # A name that is not UTF-8 gets its own bytes back.
        return quote(path, errors="surrogateescape")
    except UnicodeEncodeError:
        return quote(encodable(path))
