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
    """Return the log, with a notice if some findings did not fit in it."""
    names = sorted({finding.rule for finding in report.findings})
    driver = {"name": "lorelint", "version": VERSION, "rules": [_rule(name, context) for name in names]}
    results = _results(report, context.prefix)
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    left_out = len(report.findings) - len(results)
    if left_out:
        notice = {"level": "warning", "message": {"text": f"{left_out:,} more did not fit in this log."}}
        run["invocations"] = [{"executionSuccessful": True, "toolExecutionNotifications": [notice]}]
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n"


def _results(report: Report, prefix: str) -> list[dict[str, object]]:
    """Return as many results as code scanning takes, in the report's order. The gravest are kept first."""
    entries = list(fingerprinted(report, prefix))
    ranks = [GRAVEST_FIRST.index(finding.severity) for finding in report.findings]
    gravest_first = sorted(range(len(entries)), key=lambda index: ranks[index])
    compressor = zlib.compressobj()
    compressed_size = 0
    results = {}
    for index in gravest_first[:_MOST_RESULTS]:
        finding, fingerprint = entries[index]
        result = _result(finding, fingerprint, prefix)
        compressed_size += len(compressor.compress(json.dumps(result).encode()))
        if compressed_size > _MOST_PACKED_BYTES:
            break
        results[index] = result
    return [results[index] for index in sorted(results)]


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
        "message": {"text": _escaped(shortened(explanation(finding), _MESSAGE_LIMIT))},
        "locations": [{"physicalLocation": location}],
        # GitHub knows an alert again by the second name alone.
        "partialFingerprints": {"lorelint/v1": fingerprint, "primaryLocationLineHash": fingerprint},
    }


def _escaped(text: str) -> str:
    """Escape a message, in which SARIF would read `{0}` as a placeholder and `[words](target)` as a link."""
    if "](" in text:
        text = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return text.replace("{", "{{").replace("}", "}}")


def _uri(path: str) -> str:
    """Return a path as a relative URI, even if its name is not valid Unicode."""
    try:
        # A name that is not UTF-8 gets its own bytes back.
        return quote(path, errors="surrogateescape")
    except UnicodeEncodeError:
        return quote(encodable(path))
