"""Names by which a code host knows a finding again after lines have moved."""

from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from json import dumps

from lorelint.model import Finding, Report
from lorelint.regex import regex

_LIST_INDEX = regex(r"\[\d+\]")


def fingerprinted(report: Report, prefix: str) -> Iterator[tuple[Finding, str]]:
    """Yield each finding with its fingerprint. Hosts merge equal ones, so repeats are numbered."""
    seen: Counter[str] = Counter()
    for finding in report.findings:
        # An index would change whenever an earlier item of the list is added or removed.
        field = _LIST_INDEX.sub("[]", finding.field or "")
        identity = dumps([finding.rule, prefix + finding.path, field, finding.offending])
        seen[identity] += 1
        yield finding, sha256(f"{identity}{seen[identity]}".encode()).hexdigest()[:32]
