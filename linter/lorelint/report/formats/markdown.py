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
# Every punctuation mark of ASCII.
_PUNCTUATION = regex(r"[!-/:-@\[-`{-~]")


def render(report: Report, context: Context) -> str:
    """Return the page: the counts by rule, the notes for reviewers, and then the problems, gravest first."""
    blocks = ["## lorelint", headline(report)]
    if report.findings:
        tallies = by_rule(report)
        rows = [_tally_row(tally, context) for tally in tallies]
        blocks.append(_table(("Rule", "Found", "Files", "Fixable", "Meaning"), rows))
        blocks.extend(closing(tallies, context.strict))
    notes = [finding for finding in report.findings if finding.severity == Severity.NOTE]
    if notes:
        blocks.append("### Notes for reviewers")
        blocks.append("These fail nothing, so read them before you approve.")
        blocks.extend(_findings_table(notes, context, _NOTE_BYTES, _NOTE_LENGTHS))
    problems = [finding for finding in report.findings if finding.severity != Severity.NOTE]
    if problems:
        problems.sort(key=lambda finding: GRAVEST_FIRST.index(finding.severity))
        blocks.append("### Problems")
        blocks.extend(_findings_table(problems, context, _PROBLEM_BYTES, _PROBLEM_LENGTHS))
    # The blank lines keep the tables apart from whatever else is appended to the same file.
    return "\n" + "\n\n".join(blocks) + "\n\n"


def _findings_table(
    findings: list[Finding], context: Context, room: int, lengths: Sequence[int]
) -> list[str]:
    """Return a table of at most `room` bytes, and a line for any findings that it leaves out.

    Messages are cut to the first of `lengths` at which every row fits, or else to the last.
    """
    rows: list[str] = []
    for length in lengths:
        rows = _rows_that_fit(findings, context, room, length)
        if len(rows) == len(findings):
            break
    blocks = [_table(("Severity", "Rule", "Where", "What"), rows)]
    left_out = len(findings) - len(rows)
    if left_out:
        blocks.append(f"**{left_out:,} more did not fit on this page.** The full report has them all.")
    return blocks


def _rows_that_fit(findings: list[Finding], context: Context, room: int, length: int) -> list[str]:
    """Return the first findings' rows that fit in `room` bytes, with messages cut to `length`."""
    rows = []
    for finding in findings:
        row = _finding_row(finding, context, length)
        room -= len(row.encode()) + len("\n")
        if room < 0:
            break
        rows.append(row)
    return rows


def _tally_row(tally: Tally, context: Context) -> str:
    count = counted(tally.findings, tally.severity)
    meaning = _message_markdown(context.summary(tally.rule))
    return _row((_code(tally.rule), count, f"{tally.files:,}", tally.fixable, meaning))


def _finding_row(finding: Finding, context: Context, length: int) -> str:
    lines = [printable(finding.message), *advice(finding)]
    what = "<br>".join(_message_markdown(line, length) for line in lines)
    where = _code(shortened(place(finding, context.prefix), 1_000))
    return _row((finding.severity, _code(finding.rule), where, what))


def _table(header: Sequence[str], rows: Iterable[str]) -> str:
    return "\n".join([_row(header), _row(["---"] * len(header)), *rows])


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _message_markdown(message: str, length: int = 1_000) -> str:
    """Return a message as Markdown, with its middle left out if it has over `length` characters."""
    if len(message) <= length:
        return _range_as_markdown(message, 0, len(message))
    tail_length = length // 3
    head = _range_as_markdown(message, 0, length - tail_length - 1)
    tail = _range_as_markdown(message, len(message) - tail_length, len(message))
    return f"{head}…{tail}"


def _range_as_markdown(message: str, start: int, end: int) -> str:
    """Return a range of a message with what it quotes as code, and all its other punctuation escaped.

    The quotations are found in the whole message, since a cut could part a pair of backticks.
    """

    def within_range(piece_start: int, piece_end: int) -> str:
        return message[max(piece_start, start) : min(piece_end, end)]

    pieces = []
    position = 0
    for quotation in _QUOTED.finditer(message):
        pieces.append(_escaped(within_range(position, quotation.start())))
        group = "plain" if quotation["plain"] else "fenced"
        code = within_range(*quotation.span(group))
        if code:
            pieces.append(_code(code))
        position = quotation.end()
    pieces.append(_escaped(within_range(position, len(message))))
    return "".join(pieces)


def _escaped(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", text)


def _code(text: str) -> str:
    """Return a text as inline code that can stand in a table's cell."""
    fence = fence_for(text)
    if text.strip() and text != text.strip(" `"):
        text = f" {text} "  # Markdown takes one space off each end, unless there is nothing else.
    return fence + text.replace("|", r"\|") + fence
