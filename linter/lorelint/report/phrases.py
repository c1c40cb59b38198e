"""Phrases that several formats share."""

from lorelint.model import Finding
from lorelint.report.plain import printable

_FIXES = {
    "safe": "`lorelint fix` can mend this.",
    "unsafe": "`lorelint fix --unsafe` can mend this; read the result afterwards.",
}


def place(finding: Finding, prefix: str = "") -> str:
    """`path:line:column`, which editors and terminals can open."""
    return f"{printable(prefix + finding.path)}:{finding.line}:{finding.column}"


def advice(finding: Finding) -> list[str]:
    """What to do about a finding, as printable lines: its hint, and the command that mends it."""
    lines = [printable(finding.hint)] if finding.hint else []
    return [*lines, _FIXES[finding.fix]] if finding.fix else lines


def explanation(finding: Finding) -> str:
    """The message, with the advice on lines below it."""
    return "\n".join([printable(finding.message), *advice(finding)])
