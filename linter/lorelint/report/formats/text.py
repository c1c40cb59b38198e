"""The report for a writer: each finding in its line of source, then a count by rule."""

from collections.abc import Callable, Iterator
from itertools import groupby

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


def render(report: Report, context: Context) -> str:
    paint = _painter(context.color)
    if not report.findings:
        return paint(headline(report), "clean") + "\n"
    # Eight missing fields all point at one line, which is shown once.
    runs = groupby(report.findings, _rule_and_span)
    blocks = ["\n".join(_block(list(run), paint)) for _, run in runs]
    return "\n\n".join([*blocks, "\n".join(_summary(report, context, paint))]) + "\n"


def _rule_and_span(each: Finding) -> object:
    return each.rule, each.severity, each.path, each.line, each.column, each.end_line, each.end_column


def _painter(color: bool) -> Paint:
    if not color:
        return lambda text, role: text
    # A style only wraps text in escape codes. A console would be far slower, and would re-wrap lines.
    from rich.style import Style

    styles = {role: Style.parse(style) for role, style in _STYLES.items()}
    return lambda text, role: styles[role].render(text)


def _block(findings: list[Finding], paint: Paint) -> Iterator[str]:
    finding, *others = findings
    margin = " " * len(str(finding.line))
    title = f"{finding.severity}[{finding.rule}]"
    yield f"{paint(title, finding.severity)}: {paint(printable(finding.message), 'strong')}"
    for other in others:
        yield f"{'and':>{len(title) + 1}} {paint(printable(other.message), 'strong')}"
    yield f"{margin}{paint('-->', 'margin')} {place(finding)}"
    if finding.excerpt:
        from lorelint.report.excerpt import excerpt

        text, indent, length = excerpt(finding)
        bar = paint(f"{margin} |", "margin")
        yield bar
        yield f"{paint(f'{finding.line} |', 'margin')} {text}"
        yield f"{bar} {' ' * indent}{paint('^' * length, finding.severity)}"
    lines = [" ".join(advice(each)) for each in findings] if others else advice(finding)
    for line in filter(None, dict.fromkeys(lines)):
        yield f"{margin} {paint('=', 'margin')} {line}"


def _summary(report: Report, context: Context, paint: Paint) -> Iterator[str]:
    tallies = by_rule(report)
    counts = [counted(tally.findings, tally.severity) for tally in tallies]
    width = max(map(len, counts))
    yield paint(headline(report), "strong")
    yield ""
    for tally, count in zip(tallies, counts, strict=True):
        extent = "; ".join(filter(None, (counted(tally.files, "file"), tally.fixable)))
        yield f"  {paint(count.ljust(width), tally.severity)}  {paint(tally.rule, 'strong')} (in {extent})"
        yield f"  {' ' * width}  {context.summary(tally.rule)}"
    yield ""
    yield from closing(tallies, context.strict)
