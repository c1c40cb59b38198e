"""Phrases that several formats share."""

from lorelint.model import Finding
from lorelint.report.plain import printable

_FIXES = {
    "safe": "`lorelint fix` can mend this.",
    "unsafe": "`lorelint fix --unsafe` can mend this; read the result afterwards.",
}


def place(finding: Finding, prefix: str = "") -> str:
    """Return `path:line:column`, which editors and terminals can open."""
    return f"{printable(prefix + finding.path)}:{finding.line}:{finding.column}"


def advice(finding: Finding) -> list[str]:
    """Return what to do about a finding, as printable lines: its hint, and the command that fixes it."""
    lines = []
    if finding.hint:
        lines.append(printable(finding.hint))
    if finding.fix:
        lines.append(_FIXES[finding.fix])
    return lines


def explanation(finding: Finding) -> str:
    """Return a finding's message, with its advice on the lines below."""
    return "\n".join([printable(finding.message), *advice(finding)])
