"""Splits Markdown into the tokens that must survive when it may only grow.

A token is a word, a whole number with its sign, a symbol, a web address, a link's target, a piece of
inline code or a line of a code block. Punctuation and Markdown's own marks are not tokens.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from lorelint.documents.rendering import character_events
from lorelint.regex import regex

_UNSPACED = r"\u0e00-\u0eff\u2e80-\u9fff"
_LETTERS = rf"[^\W_{_UNSPACED}]"
_CURRENCY = r"$¢£¤¥\u20a0-\u20cf"
# Between lines, only a group that is no number by itself belongs to the one before it.
_THOUSANDS = r"(?<=\d)(?<!\d{4}) [ ] (?=\d{3}\b) | [ \n] (?=0\d\d\b)"
_NUMBER = rf"""
    (?: (?<![\w\-–]) [-−–+±~≈<>≤≥=]{{1,2}} (?<!--) )?
    (?: [{_CURRENCY}] [-−]? )?
    (?: (?<![\w.,]) [.,] )?
    \d {_LETTERS}*+
    (?: (?: [-–−.,:/'’_^*×+\u00a0\u2009\u202f] | (?<=\de)[-+] | {_THOUSANDS} ) \d {_LETTERS}*+ )*+
    [%‰°+{_CURRENCY}]?
"""
_TOKEN = regex(
    rf"""
    https?:// [^\s<>"`\[\]|\u3000-\u303f\uff00-\uff20]* [^\s<>"`\[\]|.,;:!?'’”)*_~\u3000-\u303f\uff00-\uff20]
    | {_NUMBER}
    | (?: (?<![^\s(]) --? )? {_LETTERS}++ (?: \.\d {_LETTERS}*+ )*+   # a word, `--force` or `v1.2`
    | (?: ! | -{{1,3}} )? [<>=]++ -{{0,3}} | && | \|\|
    | (?<=\d\s) [-–] (?=\s\d)                                         # a dash only between numbers
    | [#$%&*+/@\\^|~¢£¤¥§¬°±²³¹¼½¾‰′″]
    | [^\x00-\xbf\s\u2000-\u206f\u3000-\u303f\ufe0f-\uff02\uff08\uff09\uff0c\uff0e\uff1a\uff1b\uff1f]
    """,
    re.VERBOSE,
)
_SAME_SIGNS = str.maketrans("–−’\u00a0\u2009\u202f\n", "--'    ")
_INLINE_MARKS = regex(r"[*_~\\]*+")
_MARK = regex(r"[!-/:-@\[-`{-~]")
_DEFINITION = regex(r"^ {0,3}\[[^\[\]\n]++\]:\s*+<?([^\s>]++)", re.MULTILINE)
# A list's numbers move when it gains an item, and a box such as `[/]` is there to be ticked.
# A year at the start of a line is no list's number, though Markdown shows it as one.
_ITEM_MARKS = regex(r"[\s>]*+(?:\d{1,3}[.)]|[-+*])(?:[ \t]++\[[^\w\s]\](?=\s))?")
_TAG = regex(r"</?([A-Za-z][^<>]*?)/?>")
_HTML_TARGET = regex(r"""(?i)\s(?:href|src)=(["'])([^"'<>]*+)\1""")
_LINE = regex(r"[^\n]*[^\s]")


class Token(NamedTuple):
    """`key` is what is compared. `start` and `end` are offsets in the text."""

    key: str
    start: int
    end: int


class _Reading:
    """Markdown as a reader sees it, gathered piece by piece, and the tokens that must stay whole."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._reached = 0
        self._pieces: list[str] = []
        self._length = 0
        self._piece_starts: list[int] = []
        self._piece_sources: list[tuple[int, int]] = []
        self._wholes: list[Token] = []
        self._read()

    def _read(self) -> None:
        in_code = False
        for edge, name, detail, start, end in character_events(self._source):
            if name == "CodeBlock":
                in_code = edge == "Start"
            elif name == "Text" and in_code:
                self._add_code_lines(detail, start)
                self._add(self._source[start:end], start, end)
            elif name == "Text":
                self._add(detail, start, end)
            elif name == "Code":
                self._wholes.append(Token("`" + " ".join(detail.split()), start, end))
                self._add(f" {detail} ", start, end)
            elif name in ("Html", "InlineHtml"):
                self._add_html(start, end)
            elif name == "SoftBreak":
                self._add("\n", start, end)
            elif name in ("Link", "Image") and edge == "Start":
                if detail["link_type"] not in ("Autolink", "Email"):
                    self._add_target(detail["dest_url"], start, end)
            elif name == "Item" and edge == "Start":
                marks = _ITEM_MARKS.match(self._source, start)
                if marks:
                    self._add(" ", start, marks.end())
        self._add(" ", len(self._source), len(self._source))

    def _add_code_lines(self, code: str, start: int) -> None:
        for line in _LINE.finditer(code):
            self._wholes.append(Token("`" + line[0], start + line.start(), start + line.end()))

    def _add_target(self, target: str, start: int, end: int) -> None:
        written_at = self._source.rfind(target, start, end)
        if target and written_at >= 0:
            self._wholes.append(Token("](" + target, written_at, written_at + len(target)))
        elif target:
            self._wholes.append(Token("](" + target, start, end))

    def _add_html(self, start: int, end: int) -> None:
        for found in _HTML_TARGET.finditer(self._source, start, end):
            self._add_target(found[2], *found.span(2))
        html = _TAG.sub(lambda tag: tag[1].center(len(tag[0])), self._source[start:end])
        self._add(html, start, end)

    def _add(self, shown: str, start: int, end: int) -> None:
        """Add what is shown for a stretch of the source, after whatever the parser passed over before it."""
        if end <= self._reached and start < end:
            return
        if start < self._reached:
            shown = shown[self._reached - start :]
            start = self._reached
        # Emphasis does not part what it stands in: `$**5**` is one amount.
        if not _INLINE_MARKS.fullmatch(self._source, self._reached, start):
            self._add_passed_over(self._reached, start)
        self._append(shown, start, end)
        self._reached = end

    def _add_passed_over(self, start: int, end: int) -> None:
        """Keep the words among Markdown's marks, such as a link's title or an unused definition."""
        text = self._source[start:end]
        for found in _DEFINITION.finditer(text):
            self._add_target(found[1], start + found.start(1), start + found.end(1))
        # Tabs, since a space would make one number of the cells `|5|500|`.
        shown = list(_MARK.sub("\t", text))
        for found in _TOKEN.finditer(text):
            if any(map(str.isalnum, found[0])):
                shown[found.start() : found.end()] = found[0]
        self._append("".join(shown), start, end)

    def _append(self, shown: str, start: int, end: int) -> None:
        self._pieces.append(shown)
        self._piece_starts.append(self._length)
        self._piece_sources.append((start, end))
        self._length += len(shown)

    def _source_offset(self, shown_offset: int) -> int:
        index = bisect_right(self._piece_starts, shown_offset) - 1
        start, end = self._piece_sources[index]
        return min(start + shown_offset - self._piece_starts[index], end - 1)

    def tokens(self) -> Iterator[Token]:
        yield from self._wholes
        for found in _TOKEN.finditer("".join(self._pieces)):
            start = self._source_offset(found.start())
            end = self._source_offset(found.end() - 1) + 1
            yield Token(found[0].translate(_SAME_SIGNS), start, end)


def tokens(markdown: str) -> list[Token]:
    """Return the tokens in order. Code and link targets come whole and then word by word as well.

    So words may be made code or a link, but code and targets can neither gain nor lose a character.
    """
    return sorted(_Reading(markdown).tokens(), key=lambda token: token.start)
