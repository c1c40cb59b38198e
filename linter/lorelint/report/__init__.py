"""Findings as text, and in the formats that other tools read."""

from importlib import import_module

from lorelint.model import LoreError, Report
from lorelint.report.context import Context

__all__ = ["FORMATS", "Context", "render", "step_summary"]

FORMATS: tuple[str, ...] = ("text", "concise", "json", "github", "sarif", "gitlab", "junit")
"""Each is a module of `formats`, loaded when it is asked for."""


def render(report: Report, format: str, context: Context) -> str:
    """Return the report in one of `FORMATS`: whole lines, each with its line break, or nothing at all."""
    if format not in FORMATS:
        raise LoreError(f"There is no format named `{format}`. Choose one of {', '.join(FORMATS)}.")
    output: str = import_module(f"{__name__}.formats.{format}").render(report, context)
    return output


def step_summary(report: Report, context: Context) -> str:
    """Return the report as Markdown, for the file that `GITHUB_STEP_SUMMARY` names."""
    from lorelint.report.formats import markdown

    return markdown.render(report, context)
