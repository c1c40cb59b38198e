"""A SARIF 2.1.0 log, for code scanning."""

import json
import re
from urllib.parse import quote

from lorelint.model import VERSION, Finding, Report
from lorelint.report.context import Context
from lorelint.report.fingerprints import fingerprinted
from lorelint.report.plain import encodable, shortened
from lorelint.report.wording import explanation

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_DESCRIPTION_LIMIT = 1024


def render(report: Report, context: Context) -> str:
    names = sorted({finding.rule for finding in report.findings})
    driver = {"name": "lorelint", "version": VERSION, "rules": [_rule(name, context) for name in names]}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": [_result(*pair, context.prefix) for pair in fingerprinted(report, context.prefix)],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n"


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
        "message": {"text": _literal(explanation(finding))},
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"lorelint/v1": fingerprint},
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
