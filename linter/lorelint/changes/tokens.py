"""Splits Markdown into the tokens that must survive when it may only grow.

A token is a word, a whole number with its sign, a symbol, a web or e-mail address, a link's target, a
piece of inline code or a line of a code block. Punctuation and Markdown's own marks are not tokens.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from lorelint.documents.rendering import character_events, comment_spans, obsidian_comment_spans
from lorelint.model import Span
from lorelint.regex import regex

UNSPACED_SCRIPTS = r"\u0e00-\u0eff\u2e80-\u9fff"
"""The ranges of Thai, Lao, Chinese and Japanese, which have no spaces, so that each character is a word."""

_LETTERS = rf"[^\W_{UNSPACED_SCRIPTS}]"
_CURRENCY = r"$¢£¤¥\u20a0-\u20cf"
_HYPHENS = r"\-–\u2010-\u2012\ufe63\uff0d"
_SIGN = rf"""
    # A sign that touches its number. After a word, a hyphen joins the two, and `--` is a dash.
    (?<![^\W{UNSPACED_SCRIPTS}]) (?<![-–]) [{_HYPHENS}−+±~≈<>≤≥=]{{1,2}} (?<!--)
    | (?<!\d) −
    # A sign that is never punctuation may stand apart, unless it is between two numbers or ends an arrow.
    | (?<!\d\s) (?<![-=<>]) (?: [−±~≈≤≥] | [<>]=? ) \s
    # So may a hyphen, where no sentence would have a dash.
    | (?: (?<=[:=(]) | (?<=[:=]\s) ) [{_HYPHENS}] \s
"""
# The space in `5 000`. Between lines, only a group that is no number by itself belongs to the one before it.
_THOUSANDS = r"(?<=\d)(?<!\d{4}) [ ] (?=\d{3}\b) | [ \n] (?=0\d\d\b)"
_AMOUNT = rf"""
    (?: [{_CURRENCY}] [-−]? )?
    (?: (?<![\w.,]) [.,] )?     # the point in `.5`
    \d {_LETTERS}*+
    # More groups of digits, as in `1,500.25`, `5:30`, `3-4` or `5e-3`.
    (?: (?: [-–−.,:/'’_^*×+\u00a0\u2009\u202f] | (?<=\de)[-+] | {_THOUSANDS} ) \d {_LETTERS}*+ )*+
    [%‰°+{_CURRENCY}]?
"""
# The name's parts are limited, so that a long run such as `a-b-c-…` is not read again from each of its words.
_EMAIL_ADDRESS = rf"""
    {_LETTERS}++ (?: [-._+'’] {_LETTERS}++ ){{0,9}}+ @
    (?: {_LETTERS}++ (?: -++ {_LETTERS}++ )*+ \. )+ (?!\d) {_LETTERS}++
"""
_TOKEN = regex(
    rf"""
    # A web address, less the punctuation after it.
    https?:// [^\s<>"`\[\]|\u3000-\u303f\uff00-\uff20]* [^\s<>"`\[\]|.,;:!?'’”)*_~\u3000-\u303f\uff00-\uff20]
    | {_EMAIL_ADDRESS}
    # A number. The look ahead spares every word and space the many tests for a sign.
    | (?![A-Za-z\s]) (?P<sign> {_SIGN} )? (?P<amount> {_AMOUNT} )
    | (?: (?<![^\s(]) --? )? {_LETTERS}++ (?: \.\d {_LETTERS}*+ )*+   # a word, `--force` or `v1.2`
    | (?: ! | -{{1,3}} )? [<>=]++ -{{0,3}} | && | \|\|                # a comparison or an arrow
    | (?<=\d\s) [-–] (?=\s\d)                                         # a dash between numbers
    | [#$%&*+/@\\^|~¢£¤¥§¬°±²³¹¼½¾‰′″]
    # Any other character beyond Latin-1's symbols, except punctuation.
    | [^\x00-\xbf\s\u2000-\u206f\u3000-\u303f\ufe0f-\uff02\uff08\uff09\uff0c\uff0e\uff1a\uff1b\uff1f]
    """,
    re.VERBOSE,
)
# The characters that count as a hyphen, an apostrophe or a space.
_SAME_SIGNS = str.maketrans("–−\u2010\u2011\u2012\ufe63\uff0d’\u00a0\u2009\u202f\n", "-------'    ")
_EMPHASIS_MARKS = regex(r"[*_~\\]*+")
_ASCII_PUNCTUATION = regex(r"[!-/:-@\[-`{-~]")
# The target in `[name]: target`.
_LINK_DEFINITION = regex(r"^ {0,3}\[[^\[\]\n]++\]:\s*+<?([^\s>]++)", re.MULTILINE)
# A list's numbers move when it gains an item, and a box such as `[/]` is there to be ticked.
# A year at the start of a line is no list's number, though Markdown shows it as one.
_ITEM_MARKS = regex(r"[\s>]*+(?:\d{1,3}[.)]|[-+*])(?:[ \t]++\[[^\w\s]\](?=\s))?")
# What stands between a tag's angle brackets and slashes.
_TAG_CONTENT = regex(r"</?([A-Za-z][^<>]*?)/?>")
_HTML_TARGET = regex(r"""(?i)\s(?:href|src)=(["'])([^"'<>]*+)\1""")
_NONBLANK_LINE = regex(r"[^\n]*[^\s]")
# A line break, with the indentation and the marks of a quote that follow it.
_WRAP = regex(r"[ \t]*\n[ \t>]*+")

_TAG = regex(r"""<(?P<slash>/?)(?P<name>[A-Za-z][\w-]*+)(?P<attributes>(?:[^<>"']++|"[^"]*+"|'[^']*+')*+)>""")
_HIDING_ATTRIBUTE = regex(r"(?i)\shidden(?![\w-])|display\s*:\s*none|visibility\s*:\s*hidden|line-through")
_HIDING_ELEMENTS = ("del", "s", "strike", "script", "style", "template")
_EMPTY_ELEMENTS = ("br", "hr", "img", "input")


class Token(NamedTuple):
    """`key` is what is compared. `start` and `end` are offsets in the text."""

    key: str
    start: int
    end: int


def tokens(markdown: str) -> list[Token]:
    """Return the tokens in order. Code and link targets come whole, and then word by word as well.

    So words may be made code or a link, but code and targets can neither gain nor lose a character.
    A token that is hidden or struck out has another key than the same token in plain view.
    """
    text = _ShownText(markdown)
    in_order = sorted(text.tokens(), key=lambda token: token.start)
    return _with_hidden_keys(in_order, text.hidden_spans())


def inline_code(markdown: str) -> list[str]:
    """Return each piece of inline code, with its spacing."""
    if "`" not in markdown:
        return []
    pieces = []
    for _, name, code, start, end in character_events(markdown):
        if name == "Code":
            pieces.append(_unwrapped_code(code, markdown[start:end]))
    return pieces


def _unwrapped_code(code: str, source: str) -> str:
    """Return a piece of inline code with one space where its line was wrapped, however it is indented."""
    if "\n" not in source:
        return code
    code = _WRAP.sub(" ", source.strip("`"))
    if code.startswith(" ") and code.endswith(" "):
        return code[1:-1]  # Markdown drops this padding.
    return code


def _with_hidden_keys(in_order: list[Token], hidden_spans: list[Span]) -> list[Token]:
    """Mark the key of each token that starts in one of the spans."""
    if not hidden_spans:
        return in_order
    spans_ahead = sorted(hidden_spans, reverse=True)
    hidden_until = 0
    marked = []
    for token in in_order:
        while spans_ahead and spans_ahead[-1][0] <= token.start:
            _, end = spans_ahead.pop()
            hidden_until = max(hidden_until, end)
        if token.start < hidden_until:
            marked.append(token._replace(key="hidden " + token.key))
        else:
            marked.append(token)
    return marked


def _hidden_elements(tags: list[re.Match[str]], text_length: int) -> Iterator[Span]:
    """Yield the content of each HTML element that hides it or strikes it out."""
    hiding_name = ""
    content_start = 0
    depth = 0  # How many elements of that name are open.
    for tag in tags:
        name = tag["name"].lower()
        if depth == 0 and _opens_hiding_element(tag):
            hiding_name = name
            content_start = tag.end()
            depth = 1
        elif depth and name == hiding_name and not tag["slash"]:
            depth += 1
        elif depth and name == hiding_name:
            depth -= 1
            if depth == 0:
                yield content_start, tag.start()
    if depth:
        yield content_start, text_length


def _opens_hiding_element(tag: re.Match[str]) -> bool:
    """Return whether an HTML tag starts hidden or struck-out content, as `<del>` or `<p hidden>` does."""
    name = tag["name"].lower()
    if tag["slash"] or name in _EMPTY_ELEMENTS:
        return False
    return name in _HIDING_ELEMENTS or _HIDING_ATTRIBUTE.search(tag["attributes"]) is not None


class _ShownText:
    """Markdown as a reader sees it, gathered piece by piece, and the tokens that must stay whole."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._source_read = 0
        self._pieces: list[str] = []
        self._shown_length = 0
        self._piece_starts: list[int] = []
        self._piece_sources: list[Span] = []
        self._whole_tokens: list[Token] = []
        self._struck_spans: list[Span] = []
        self._tags: list[re.Match[str]] = []
        self._read()

    def tokens(self) -> Iterator[Token]:
        """Yield the whole tokens, and then those of the shown text."""
        yield from self._whole_tokens
        for match in _TOKEN.finditer("".join(self._pieces)):
            key = match[0]
            if match["sign"]:
                key = match["sign"].strip() + match["amount"]
            start = self._source_offset(match.start())
            end = self._source_offset(match.end() - 1) + 1
            yield Token(key.translate(_SAME_SIGNS), start, end)

    def hidden_spans(self) -> list[Span]:
        """Return the stretches of the source that a reader does not see, or sees as withdrawn."""
        return [
            *self._struck_spans,
            *_hidden_elements(self._tags, len(self._source)),
            *comment_spans(self._source),
            *obsidian_comment_spans(self._source),
        ]

    def _read(self) -> None:
        """Go through the Markdown parser's events, and add the text that each one holds."""
        in_code_block = False
        for edge, name, detail, start, end in character_events(self._source):
            if name == "CodeBlock":
                in_code_block = edge == "Start"
            elif name == "Text" and in_code_block:
                self._add_code_lines(detail, start, end)
            elif name == "Text":
                self._add(detail, start, end)
            elif name == "Code":
                self._add_inline_code(detail, start, end)
            elif name == "InlineHtml":
                self._tags += _TAG.finditer(self._source, start, end)
                self._add_html(start, end)
            elif name == "Html":
                self._add_html(start, end)
            elif name == "SoftBreak":
                self._add("\n", start, end)
            elif edge == "Start":
                self._start_element(name, detail, start, end)
        # This adds whatever the parser passed over after its last event.
        self._add(" ", len(self._source), len(self._source))

    def _start_element(self, name: str, detail: dict[str, str], start: int, end: int) -> None:
        """Note what the start of an element adds: a link's target, a struck-out span or HTML tags."""
        # The target of `<https://…>` is its shown text, which is added anyway.
        if name in ("Link", "Image") and detail["link_type"] not in ("Autolink", "Email"):
            self._add_target(detail["dest_url"], start, end)
        elif name == "Item":
            marks = _ITEM_MARKS.match(self._source, start)
            if marks:
                # A space stands for the bullet, number or tick box, since those are free to change.
                self._add(" ", start, marks.end())
        elif name == "Strikethrough":
            self._struck_spans.append((start, end))
        elif name == "HtmlBlock":
            # Its lines come one by one, and a tag may run over several.
            self._tags += _TAG.finditer(self._source, start, end)

    def _add_code_lines(self, code: str, start: int, end: int) -> None:
        """Add a code block's text, and each of its lines as a token that must stay whole."""
        for line in _NONBLANK_LINE.finditer(code):
            self._whole_tokens.append(Token("`" + line[0], start + line.start(), start + line.end()))
        self._add(self._source[start:end], start, end)

    def _add_inline_code(self, code: str, start: int, end: int) -> None:
        """Add inline code as a token that must stay whole, and as words."""
        key = "`" + _unwrapped_code(code, self._source[start:end])
        self._whole_tokens.append(Token(key, start, end))
        self._add(f" {code} ", start, end)

    def _add_target(self, target: str, start: int, end: int) -> None:
        """Add a link's target as a whole token, at its own place if it is written in the link."""
        if not target:
            return
        written_at = self._source.rfind(target, start, end)
        if written_at >= 0:
            start = written_at
            end = written_at + len(target)
        self._whole_tokens.append(Token("](" + target, start, end))

    def _add_html(self, start: int, end: int) -> None:
        """Add the words of some HTML, and each `href` or `src` in it as a link's target."""
        for attribute in _HTML_TARGET.finditer(self._source, start, end):
            self._add_target(attribute[2], *attribute.span(2))
        # Spaces take the place of the brackets, so that every word keeps its offset.
        shown = _TAG_CONTENT.sub(lambda tag: tag[1].center(len(tag[0])), self._source[start:end])
        self._add(shown, start, end)

    def _add(self, shown: str, start: int, end: int) -> None:
        """Add what is shown for a stretch of the source, after whatever the parser passed over before it."""
        # Nothing is added twice, so skip all or part of a stretch that has been read already.
        if start < end <= self._source_read:
            return
        if start < self._source_read:
            shown = shown[self._source_read - start :]
            start = self._source_read
        # Emphasis does not part what it stands in: `$**5**` is one amount.
        if not _EMPHASIS_MARKS.fullmatch(self._source, self._source_read, start):
            self._add_passed_over(self._source_read, start)
        self._append(shown, start, end)
        self._source_read = end

    def _add_passed_over(self, start: int, end: int) -> None:
        """Keep the words among Markdown's marks, such as a link's title or an unused definition."""
        text = self._source[start:end]
        for definition in _LINK_DEFINITION.finditer(text):
            self._add_target(definition[1], start + definition.start(1), start + definition.end(1))
        # Tabs, since a space would make one number of the cells `|5|500|`.
        shown = list(_ASCII_PUNCTUATION.sub("\t", text))
        for match in _TOKEN.finditer(text):
            if any(map(str.isalnum, match[0])):
                shown[match.start() : match.end()] = match[0]
        self._append("".join(shown), start, end)

    def _append(self, shown: str, start: int, end: int) -> None:
        """Append a piece of shown text, and remember which stretch of the source it stands for."""
        self._pieces.append(shown)
        self._piece_starts.append(self._shown_length)
        self._piece_sources.append((start, end))
        self._shown_length += len(shown)

    def _source_offset(self, shown_offset: int) -> int:
        """Return where a character of the shown text stands in the source."""
        index = bisect_right(self._piece_starts, shown_offset) - 1
        start, end = self._piece_sources[index]
        return min(start + shown_offset - self._piece_starts[index], end - 1)
