"""Puts findings into words for a model."""

from collections.abc import Sequence

from lorelint.model import Finding
from lorelint.wording import command_line

_MOST_LISTED = 10


def listing(findings: Sequence[Finding], with_hints: bool = False) -> str:
    """Return a line for each of the first few findings. With hints, each has its line's number too."""
    lines = []
    for finding in findings[:_MOST_LISTED]:
        if with_hints:
            line = (
                f"- {finding.path}:{finding.line}: {finding.message} [{finding.rule}]. {finding.hint or ''}"
            )
        else:
            line = f"- {finding.path}: {finding.message} [{finding.rule}]"
        lines.append(line.rstrip())
    if len(findings) > _MOST_LISTED:
        lines.append(f"- and {len(findings) - _MOST_LISTED} more")
    return "\n".join(lines)


def amend_command(findings: Sequence[Finding]) -> str:
    """Return the command that records why the first finding's file was changed, in backticks."""
    return f'`{command_line("lorelint", "amend", findings[0].path)} --reason "…"`'
