"""The report for a writer: each finding in its line of source, then a count by rule."""

from collections.abc import Callable, Iterator
from itertools import groupby
from operator import attrgetter

from lorelint.model import Finding, Report
from lorelint.report.context import Context
from lorelint.report.phrases import advice, place
from lorelint.report.plain import printable
from lorelint.report.tally import by_rule, closing, headline
from lorelint.wording import counted

Paint = Callable[[str, str], str]
"""Takes text and its role, a key of `_STYLES`, and gives the text as it is to be printed."""

_STYLES = {
    "error": "bold red",
    "warning": "bold yellow",
    "note": "bold cyan",
    "clean": "green",
    "margin": "blue",
    "strong": "bold",
}
_RULE_AND_SPAN = attrgetter("rule", "severity", "path", "line", "column", "end_line", "end_column")


def render(report: Report, context: Context) -> str:
    paint = _painter(context.color)
    if not report.findings:
        return paint(headline(report), "clean") + "\n"
    # Eight missing fields all point at one line, which is shown once.
    blocks = []
    for _, findings in groupby(report.findings, _RULE_AND_SPAN):
        blocks.append("\n".join(_finding_lines(list(findings), paint)))
    blocks.append("\n".join(_summary_lines(report, context, paint)))
    return "\n\n".join(blocks) + "\n"


def _painter(color: bool) -> Paint:
    """Return the function that colours text, or one that leaves it as it is."""
    if not color:
        return lambda text, role: text
    # A style only wraps text in escape codes. A console would be far slower, and would re-wrap lines.
    from rich.style import Style

    styles = {role: Style.parse(style) for role, style in _STYLES.items()}
    return lambda text, role: styles[role].render(text)


def _finding_lines(findings: list[Finding], paint: Paint) -> Iterator[str]:
    """Yield the lines for one rule's findings at one span: their messages, the source, and the advice."""
    first, *others = findings
    margin = " " * len(str(first.line))
    title = f"{first.severity}[{first.rule}]"
    yield f"{paint(title, first.severity)}: {paint(printable(first.message), 'strong')}"
    for other in others:
        yield f"{'and'.rjust(len(title) + 1)} {paint(printable(other.message), 'strong')}"
    yield f"{margin}{paint('-->', 'margin')} {place(first)}"
    if first.excerpt:
        from lorelint.report.excerpt import excerpt

        source = excerpt(first)
        bar = paint(f"{margin} |", "margin")
        numbered_bar = paint(f"{first.line} |", "margin")
        underline = paint("^" * source.length, first.severity)
        yield bar
        yield f"{numbered_bar} {source.text}"
        yield f"{bar} {' ' * source.indent}{underline}"

    advice_lines = advice(first)
    # With several findings, the advice on each takes one line.
    if others:
        advice_lines = [" ".join(advice(finding)) for finding in findings]
    for line in dict.fromkeys(advice_lines):
        if line:
            yield f"{margin} {paint('=', 'margin')} {line}"


def _summary_lines(report: Report, context: Context, paint: Paint) -> Iterator[str]:
    """Yield the end of the report: the totals, the counts by rule, and what to do next."""
    tallies = by_rule(report)
    counts = [counted(tally.findings, tally.severity) for tally in tallies]
    width = max(map(len, counts))
    yield paint(headline(report), "strong")
    yield ""
    for tally, count in zip(tallies, counts, strict=True):
        extent = counted(tally.files, "file")
        if tally.fixable:
            extent += f"; {tally.fixable}"
        yield f"  {paint(count.ljust(width), tally.severity)}  {paint(tally.rule, 'strong')} (in {extent})"
        yield f"  {' ' * width}  {context.summary(tally.rule)}"
    yield ""
    yield from closing(tallies, context.strict)
