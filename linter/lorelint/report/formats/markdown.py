"""The report as a page for reviewers: a GitHub job's summary."""

from collections.abc import Iterable, Sequence

from lorelint.model import Finding, Report, Severity
from lorelint.regex import regex
from lorelint.report.context import Context
from lorelint.report.phrases import advice, place
from lorelint.report.plain import printable, shortened
from lorelint.report.tally import GRAVEST_FIRST, Tally, by_rule, closing, headline
from lorelint.wording import counted, fence_for

# GitHub drops the whole of a summary over 1 MiB. These leave room for the headings and the counts.
_NOTE_BYTES = 700_000
_PROBLEM_BYTES = 200_000
# How many characters of a message or hint to show: the first of these at which every row fits.
_NOTE_LENGTHS = (20_000, 2_000, 500, 150)
_PROBLEM_LENGTHS = (1_000,)

# The two forms that `quoted` writes. A backtick within a word, as in a name, opens nothing.
_QUOTED = regex(r"(?<![`\w])(?:`(?P<plain>[^`]+)`|(?P<fence>``++) (?P<fenced>.+?) (?P=fence))(?!`)")
_PUNCTUATION = regex(r"[!-/:-@\[-`{-~]")


def render(report: Report, context: Context) -> str:
    blocks = ["## lorelint", headline(report)]
    if report.findings:
        tallies = by_rule(report)
        header = ("Rule", "Found", "Files", "Fixable", "Meaning")
        blocks += [_table(header, (_tally_row(tally, context) for tally in tallies))]
        blocks += closing(tallies, context.strict)
    notes = [finding for finding in report.findings if finding.severity == Severity.NOTE]
    if notes:
        blocks += ["### Notes for reviewers", "These fail nothing, so read them before you approve."]
        blocks += _listing(notes, context, _NOTE_BYTES, _NOTE_LENGTHS)
    problems = [finding for finding in report.findings if finding.severity != Severity.NOTE]
    if problems:
        problems.sort(key=lambda finding: GRAVEST_FIRST.index(finding.severity))
        blocks += ["### Problems", *_listing(problems, context, _PROBLEM_BYTES, _PROBLEM_LENGTHS)]
    # The blank lines keep the tables apart from whatever else is appended to the same file.
    return "\n" + "\n\n".join(blocks) + "\n\n"


def _listing(findings: list[Finding], context: Context, room: int, lengths: Sequence[int]) -> list[str]:
    rows: list[str] = []
    for length in lengths:
        rows = _within(room, (_finding_row(finding, context, length) for finding in findings))
        if len(rows) == len(findings):
            break
    blocks = [_table(("Severity", "Rule", "Where", "What"), rows)]
    if left := len(findings) - len(rows):
        blocks.append(f"**{left:,} more did not fit on this page.** The full report has them all.")
    return blocks


def _within(room: int, rows: Iterable[str]) -> list[str]:
    kept = []
    for row in rows:
        room -= len(row.encode()) + 1
        if room < 0:
            break
        kept.append(row)
    return kept


def _tally_row(tally: Tally, context: Context) -> str:
    found, meaning = counted(tally.findings, tally.severity), _prose(context.summary(tally.rule))
    return _row((_code(tally.rule), found, f"{tally.files:,}", tally.fixable, meaning))


def _finding_row(finding: Finding, context: Context, length: int) -> str:
    lines = [printable(finding.message), *advice(finding)]
    what = "<br>".join(_prose(line, length) for line in lines)
    where = _code(shortened(place(finding, context.prefix), 1_000))
    return _row((finding.severity, _code(finding.rule), where, what))


def _table(header: Sequence[str], rows: Iterable[str]) -> str:
    return "\n".join([_row(header), _row(["---"] * len(header)), *rows])


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _prose(text: str, length: int = 1_000) -> str:
    """What is quoted as code, and the rest with no character left that means anything."""
    if len(text) <= length:
        return _between(text, 0, len(text))
    # The quotations are found in the whole text, since a cut could part a pair of backticks.
    tail = length // 3
    return f"{_between(text, 0, length - tail - 1)}…{_between(text, len(text) - tail, len(text))}"


def _between(text: str, start: int, end: int) -> str:
    pieces, at = [], 0
    for quote in _QUOTED.finditer(text):
        first, last = quote.span("plain" if quote["plain"] else "fenced")
        pieces += [(_escaped, at, quote.start()), (_code, first, last)]
        at = quote.end()
    pieces.append((_escaped, at, len(text)))
    return "".join(show(part) for show, a, b in pieces if (part := text[max(a, start) : min(b, end)]))


def _escaped(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", text)


def _code(text: str) -> str:
    fence = fence_for(text)
    # Markdown takes one space off each end, unless there is nothing else.
    space = " " if text.strip() and text != text.strip(" `") else ""
    return fence + space + text.replace("|", r"\|") + space + fence
