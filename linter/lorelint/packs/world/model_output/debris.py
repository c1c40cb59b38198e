"""Find a model's debris in a memory's body, and take it out.

Debris is what a model leaves around the text that it was asked for. A *mark* is a tag, a stray code fence
or a literal `\\n`. Words are deleted with a mark only where it is certain where they start and end: between
two tags, or between a mark and the body's edge if they read as the model's own talk.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import chain, product
from typing import Literal, NamedTuple

from lorelint.documents.rendering import with_comments_as_spaces
from lorelint.model import Refused, Span
from lorelint.packs.world.model_output.chatter import (
    find_sign_off,
    is_chatter,
    is_reasoning,
    opens_as_chatter,
)
from lorelint.regex import regex
from lorelint.wording import quoted

REASONING_TAGS = "think|thinking|reasoning|scratchpad"
_TOOL_CALL_TAGS = (
    "tool_calls?|tool_use|tool_code|tool_results?|tool_response|function_calls?|function_results|invoke"
)
# An XML-like tag with a name that models use, a chat template's token, or a tag cut off at the end.
_TAG = regex(
    rf"""(?!(?<=\w)<(?-i:[A-Z][a-z]))  # A type, as in Task<Result>.
        [<◁](?P<closes>/\ ?)?(?:\w{{1,12}}:)?
        (?: (?P<reasoning>{REASONING_TAGS}) | (?P<call>{_TOOL_CALL_TAGS})
          | (?P<aside>thought|reflection|analysis)
          | parameter | function | content | answer | response | output | result | memory
          | body | text | file | document | markdown | artifact
          | (?:final|file|write|create|arg)_\w{{1,20}} )
        (?:=[\w.-]{{1,80}} | (?:\s{{1,8}}[\w-]{{1,40}}=["'][^"'<>\n]{{0,300}}["']){{0,8}}) \s?/?[>▷]
    | (?:<\|im_start\|>|<start_of_turn>) (?:(?:assistant|model)(?=\n))?
    | <\|start_header_id\|>assistant<\|end_header_id\|>
    | (?P<channel><\|channel\|?>) | <[|｜][\w▁]{{2,40}}[|｜]?> | <\w{{2,40}}\|>
    | <(?:eos|bos|end_of_turn|unused[0-9]{{1,6}})>
    | (?-i:\[/?(?:INST|THINK|TOOL_CALLS)\]|\[end\ of\ text\]) | (?P<struck></s>)
    | </\w{{1,20}}(?=\s*+\Z)""",
    re.VERBOSE | re.IGNORECASE,
)
# A line that opens or closes a code block, in a list or a quotation too.
_FENCE_LINE = regex(r"^[ \t>]*+(?P<fence>`{3,}+|~{3,}+)(?P<language>[^`\n]*)$", re.MULTILINE)
# Three backticks anywhere, with a language's name if that ends the line.
_BACKTICKS = regex(r"`{3,}+(?:\w{1,20}(?=[ \t]*+(?:\n|\Z)))?")
# Inline code: in one or two backticks, or in three if it is short or stands inside a sentence.
_CODE_SPAN = regex(
    r"(?<!`)(?:(``?+)(?!`)[^\n]{1,500}?(?<!`)\1|```[^`\n\\]{1,40}```|(?<=\w )```[^`\n]{1,500}```)(?!`)"
)
# The start of a JSON reply, such as `{"body":`, or its end, such as `"}]}`.
_JSON_EDGE = regex(
    r'\A\s*+(?:```json\s*+)?(?P<opens>\{\s*+"(?:body|memory|memories)"\s*+:)|"\s*+\}[\s\]}]*+\Z'
)
_PROSE_LANGUAGES = ("", "markdown", "md", "text", "txt", "plaintext")
# A run of literal `\n` or `\r\n`, which may be escaped twice.
_ESCAPES = regex(r"(?<!\\)(?:\\{1,2}r(?=\\{1,2}n)|\\{1,2}n)++")
# A Windows path up to a backslash: `C:\`, `..\`, `%HOME%\`, or a word with another backslash in it.
_PATH_START = regex(r"(?:(?<!\w)[A-Za-z]:(?=\\)|\\[^nrt\"'\\]|(?<!\S)(?:\.\.?|~|%\w+%)(?=\\))\S*\Z")
# The rest of a path: a name, and then an extension or another backslash.
_PATH_END = regex(r"[\w-]*+(?:\.[a-z]|\\[^nrt\"'\\])")
# An open string in code, such as `print("` or `echo '`.
_IN_A_STRING = regex(r"""(?:\w\(|= ?|\b(?:echo|printf)(?: -\w+)? )[a-z]?(?:"[^"\n]*|'[^'\n]*)\Z""")
_REGEX_STARTS = ("/", "[", "^", "\\r?")
_COMMON_FIRST_WORD = regex(r"(?:a|and|but|for|he|i|it|my|she|that|the|then|they|was|we|when|with|you) ")
_PAUSES = tuple(".,;!?…")
# A word and a space before a mark.
_SENTENCE_BEFORE = regex(r"[^\W_][,:>]? [(\"'“‘]?\Z")
# Punctuation after a mark, or a space and the next word's first letter.
_SENTENCE_AFTER = regex(r"[)\"'”’]?(?:[.,;:!?](?!\S)|,? (?P<letter>[^\W\d_]))")
_LETTER = regex(r"[^\W_]")
_CONTEXT = 80
_MAX_MARKS = 100
_MAX_PIECES_COMBINED = 4
_MAX_PASSES = 4


class Debris(NamedTuple):
    """One piece of debris, which has one mark or a pair of them.

    `extent` is all that is deleted with it, or None if the model's words cannot be told from the memory's.
    """

    kind: str
    marks: tuple[Span, ...]
    extent: Span | None

    @property
    def span(self) -> Span:
        """The extent, or else from the first mark to the last."""
        if self.extent:
            return self.extent
        start, _ = self.marks[0]
        _, end = self.marks[-1]
        return start, end


def find_debris(body: str, *, is_fenced: bool = False) -> list[Debris]:
    """Return the debris in a body, in order.

    `is_fenced` means that a code fence was opened above the body, so that chatter follows its closing.
    """
    if not _may_hold_debris(body):
        return []
    # Each step blanks out what it finds, so that the next does not find it again.
    text = _blank_code_and_comments(body, is_fenced)
    escapes = _find_escapes(text)
    text = _blank(text, [escape.span for escape in escapes], "\n")
    blocks = list(_find_tagged_blocks(text))
    outside_blocks = _blank(text, [block.span for block in blocks])
    if not _LETTER.search(_TAG.sub("", outside_blocks)):
        # The memory is inside a block, if it is anywhere.
        blocks = [block._replace(extent=None) for block in blocks]
    return _outermost(
        [*escapes, *blocks, *_find_lone_marks(outside_blocks, is_fenced), *_find_unmarked(body, text)]
    )


def _may_hold_debris(body: str) -> bool:
    """Rule out most bodies at once. This runs on every memory, and is several times quicker than a regex."""
    # Every tag, escape, fence and piece of JSON has one of these.
    for char in "<◁\\`[{}":
        if char in body:
            return True
    # A sign-off has no mark, but is a paragraph of its own.
    return "\n\n" in body


def _outermost(pieces: list[Debris]) -> list[Debris]:
    """Sort pieces by position, and drop each that starts inside an earlier one."""
    outermost = []
    covered_to = 0
    # Of two that start together, the longer comes first.
    for piece in sorted(pieces, key=lambda piece: (piece.span[0], -piece.span[1])):
        start, end = piece.span
        if start >= covered_to:
            outermost.append(piece)
            covered_to = end
    return outermost


def _blank(text: str, spans: Iterable[Span], filler: str = " ") -> str:
    """Overwrite each span with a filler, so that all else keeps its offset."""
    chars = list(text)
    for start, end in spans:
        chars[start:end] = filler * (end - start)
    return "".join(chars)


# Code and comments


def _blank_code_and_comments(body: str, is_fenced: bool) -> str:
    """Blank out code and comments, which hold no debris. Code still counts as words, so it becomes `x`s."""
    text = with_comments_as_spaces(body)
    text = _blank(text, _code_blocks(text, is_fenced), "x")
    return _CODE_SPAN.sub(lambda code: "x" * len(code[0]), text)


def _code_blocks(text: str, is_fenced: bool) -> Iterator[Span]:
    """Yield the span of each fenced code block that a writer meant."""
    for opening, closing in _fence_pairs(text):
        inside = text[opening.end() : closing.start()]
        # Here the "opening" fence closes the reply's own, and what follows it is chatter.
        ends_reply = is_fenced and not opening["language"].strip() and opens_as_chatter(inside)
        if not ends_reply and not _wraps_whole_text(text, opening, closing):
            yield opening.start(), closing.end()


def _fence_pairs(text: str) -> Iterator[tuple[re.Match[str], re.Match[str]]]:
    """Yield the opening and the closing fence of each block that is closed and not empty."""
    opening = None
    for fence in _FENCE_LINE.finditer(text):
        if opening is None:
            opening = fence
        elif not fence["fence"].startswith(opening["fence"]):
            continue
        elif fence["language"].strip() or not text[opening.end("fence") : fence.start()].strip():
            opening = fence
        else:
            yield opening, fence
            opening = None


def _wraps_whole_text(text: str, opening: re.Match[str], closing: re.Match[str]) -> bool:
    """Return whether a pair of fences stands around the whole memory, with at most chatter below."""
    if opening["language"].strip().lower() not in _PROSE_LANGUAGES:
        return False
    if text[: opening.start("fence")].strip():
        return False
    below = text[closing.end() :]
    return not below.strip() or is_chatter(below)


# Literal `\n`


def _find_escapes(text: str) -> list[Debris]:
    """Return each literal `\\n` that was meant as a line break."""
    certain = []
    doubtful = []
    for run in _ESCAPES.finditer(text):
        before = text[max(run.start() - _CONTEXT, 0) : run.start()]
        after = text[run.end() : run.end() + 1]
        if _is_escape_mentioned(run, before, after) or _is_escape_in_code(before, after):
            continue
        # Before a small letter or a digit, the `n` may be a name's first letter, as in `old\news`.
        is_in_word = (after.islower() or after.isdigit()) and not _COMMON_FIRST_WORD.match(text, run.end())
        if not is_in_word or before.endswith(_PAUSES) or run[0].count("n") > 1:
            certain.append(run.span())
        elif not _PATH_END.match(text, run.end()):
            doubtful.append(run.span())
    # `old\news` may be a path or two lines. It is suspect only beside one that is certain.
    if not certain:
        return []
    if doubtful:
        return [Debris("escape", (span,), None) for span in certain + doubtful]
    return [Debris("escape", (span,), span) for span in certain]


def _is_escape_mentioned(run: re.Match[str], before: str, after: str) -> bool:
    """Return whether a `\\n` is being talked about: it stands in quotes, or as a word of its sentence."""
    is_quoted = before.endswith(tuple("\"'“‘(")) and after in tuple("\"'”’)")
    is_a_word = before.endswith(" ") and before[-2:-1].isalpha() and after in (" ", ".", ",")
    return is_quoted or (is_a_word and run[0].count("n") == 1)


def _is_escape_in_code(before: str, after: str) -> bool:
    """Return whether a `\\n` is part of a regular expression, a string in code, or a Windows path."""
    if before.endswith(_REGEX_STARTS) or after in ("/", "]", ")"):
        return True
    return bool(_IN_A_STRING.search(before) or _PATH_START.search(before + "\\"))


# Tags and fences


def _sentence_leads_to(text: str, offset: int) -> bool:
    """Return whether a word and a space stand just before an offset, as in the middle of a sentence."""
    # The pattern matches at most four characters.
    return _SENTENCE_BEFORE.search(text, max(offset - 4, 0), offset) is not None


def _sentence_goes_on(text: str, offset: int) -> bool:
    """Return whether punctuation, or a space and a word in lower case, follows an offset."""
    after = _SENTENCE_AFTER.match(text, offset)
    if after is None:
        return False
    return after["letter"] is None or after["letter"].islower()


def _outside_sentences(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """Yield the matches of a pattern, except those that stand as a word in the middle of a sentence."""
    for match in pattern.finditer(text):
        if not (_sentence_leads_to(text, match.start()) and _sentence_goes_on(text, match.end())):
            yield match


def _is_between_sentences(text: str, offset: int) -> bool:
    """Return whether the line's text before an offset ends in no word, comma or colon."""
    before = text[max(offset - _CONTEXT, 0) : offset].rstrip(" \t")
    return not before[-1:].isalnum() and not before.endswith((",", ":"))


def _find_tagged_blocks(text: str) -> Iterator[Debris]:
    """Yield each piece of reasoning and each tool call that has both its tags."""
    opening = None
    for tag in _outside_sentences(_TAG, text):
        if opening is None:
            if _block_name(tag) and not tag["closes"] and _is_between_sentences(text, tag.start()):
                opening = tag
        elif tag["closes"] and _block_name(tag) == _block_name(opening):
            kind = "reasoning" if tag["reasoning"] else "tool call"
            marks = (opening.span(), tag.span())
            may_be_quoted = _sentence_goes_on(text, tag.end()) and _LETTER.search(text, 0, opening.start())
            if may_be_quoted:
                yield Debris(kind, marks, None)
            else:
                yield Debris(kind, marks, (opening.start(), tag.end()))
            opening = None


def _block_name(tag: re.Match[str]) -> str:
    """Return the name of a tag of reasoning or of a tool call, or an empty string for any other tag."""
    return (tag["reasoning"] or tag["call"] or "").lower()


class _Mark(NamedTuple):
    """A tag or a fence that has no partner."""

    kind: Literal["fence", "reasoning", "tag"]
    span: Span
    is_closing: bool
    """Whether it can close something: a tag with `/`, or a fence that names no language."""
    hides_what_follows: bool = False
    """Whether the words after it may be the model's own, as after `<think>` or the end-of-text `</s>`."""


def _lone_marks(text: str) -> list[_Mark]:
    """Return the tags and fences of a text, in order."""
    marks = []
    has_strikethrough = "<s>" in text
    for tag in _outside_sentences(_TAG, text):
        # Here `</s>` closes HTML's strikethrough, and is not a model's end of text.
        if tag["struck"] and has_strikethrough:
            continue
        is_closing = bool(tag["closes"])
        opens_aside = not is_closing and any(tag.group("reasoning", "call", "aside", "channel"))
        hides_what_follows = opens_aside or bool(tag["struck"])
        marks.append(
            _Mark("reasoning" if tag["reasoning"] else "tag", tag.span(), is_closing, hides_what_follows)
        )
    for fence in _outside_sentences(_BACKTICKS, text):
        marks.append(_Mark("fence", fence.span(), is_closing=fence[0].endswith("`")))
    return sorted(marks, key=lambda mark: mark.span)


def _find_lone_marks(text: str, is_fenced: bool) -> Iterator[Debris]:
    """Yield the tags and fences outside any block, each with the words that go with it."""
    marks = _lone_marks(text)
    if len(marks) > _MAX_MARKS:
        # No border is certain among so many, and weighing each would take long.
        for mark in marks:
            yield Debris("fence" if mark.kind == "fence" else "tag", (mark.span,), None)
        return
    words = _blank(text, [mark.span for mark in marks])
    letter_offsets = [letter.start() for letter in _LETTER.finditer(words)]
    first_letter = min(letter_offsets, default=len(text))
    last_letter = max(letter_offsets, default=-1)
    reply_end = None
    if is_fenced:
        reply_end = _only_closing_fence(marks, last_letter)

    for mark in marks:
        start, end = mark.span
        has_words_before = first_letter < start
        has_words_after = last_letter >= end
        extent = None
        # A mark that may be a word of its sentence is reported with no extent, and so is not deleted.
        if _may_be_a_word(text, mark, has_words_after):
            pass
        elif _ends_reasoning(mark, words[first_letter:start]):
            # With no words after it, deleting the reasoning would leave no memory.
            if has_words_after:
                extent = (first_letter, end)
                first_letter = letter_offsets[bisect_left(letter_offsets, end)]
        elif not has_words_after or not (has_words_before or mark.hides_what_follows):
            extent = mark.span  # It stands at the edge of the body.
        elif has_words_before and (mark == reply_end or is_chatter(words[end:])):
            # The memory ends at this mark, and all that follows goes with it.
            yield Debris(mark.kind, (mark.span,), (start, len(text.rstrip())))
            return
        yield Debris(mark.kind, (mark.span,), extent)


def _only_closing_fence(marks: list[_Mark], last_letter: int) -> _Mark | None:
    """Return the closing fence that has words after it. Among several, there is no telling which is meant."""
    fences = [
        mark for mark in marks if mark.kind == "fence" and mark.is_closing and mark.span[1] <= last_letter
    ]
    if len(fences) == 1:
        return fences[0]
    return None


def _may_be_a_word(text: str, mark: _Mark, has_words_after: bool) -> bool:
    """Return whether a mark may be the first or the last word of a sentence that speaks of it."""
    start, end = mark.span
    if _sentence_goes_on(text, end):
        return True
    is_opening_tag = mark.kind != "fence" and not mark.is_closing
    return _sentence_leads_to(text, start) and (has_words_after or is_opening_tag)


def _ends_reasoning(mark: _Mark, words_before: str) -> bool:
    """Return whether a mark closes reasoning whose opening tag was in the prompt."""
    return mark.kind == "reasoning" and mark.is_closing and is_reasoning(words_before)


def _find_unmarked(body: str, text: str) -> Iterator[Debris]:
    """Yield a sign-off or a piece of JSON: plainly a model's, though no tag or fence sets it off."""
    sign_off = find_sign_off(text)
    if sign_off:
        yield Debris("remark", (sign_off,), None)
    edge = _JSON_EDGE.search(body)
    if edge is None:
        return
    if edge["opens"]:
        yield Debris("json", (edge.span("opens"),), None)
    elif "{" not in body:
        # The body ends with a `}` that nothing in it opened.
        span = (edge.start(), len(body.rstrip()))
        yield Debris("json", (span,), span)


# Taking debris out


def strip_debris(body: str, *, is_fenced: bool = False) -> str:
    """Return a body without each piece of debris whose extent is certain."""
    # A line break that was written as `\n` may bring a fence to light, so one pass is not enough.
    for _ in range(_MAX_PASSES):
        extents = [piece.extent for piece in find_debris(body, is_fenced=is_fenced) if piece.extent]
        if not extents:
            break
        body = _delete_spans(body, extents)
    return body


def without_debris(body: str, *, field: str | None = None, is_fenced: bool = False) -> str:
    """Return a model's text without its debris. Raise `Refused`, naming `field`, if any cannot be deleted."""
    text = strip_debris(body, is_fenced=is_fenced)
    remaining = find_debris(text)
    if remaining:
        start, end = remaining[0].marks[0]
        raise Refused(
            f"The text holds {quoted(text[start:end])}, and there is no telling which words "
            "around it are meant.",
            field=field,
            hint="Give the text alone, with no reasoning, tags, code fences or remarks.",
        )
    return text


def words_left_out(body: str, *, is_fenced: bool = False) -> Iterator[str]:
    """Yield the text of each piece of debris whose deletion takes more than a mark."""
    for piece in find_debris(body, is_fenced=is_fenced):
        if piece.extent and piece.extent != piece.marks[0]:
            start, end = piece.extent
            yield body[start:end]


def bodies_without_debris(body: str) -> Iterator[str]:
    """Yield each body that deleting debris can leave. A piece may go whole, lose only its marks, or stay."""
    pieces = find_debris(body)
    if not pieces:
        return
    yield strip_debris(body)
    options = []
    for piece in pieces:
        whole = (piece.extent,) if piece.extent else piece.marks
        options.append((whole, piece.marks, ()))
    combinations: Iterable[tuple[tuple[Span, ...], ...]] = product(*options)
    if len(pieces) > _MAX_PIECES_COMBINED:
        # There would be too many combinations, so all pieces are treated alike.
        combinations = zip(*options, strict=True)
    for combination in combinations:
        yield _delete_spans(body, chain.from_iterable(combination))


def _delete_spans(body: str, spans: Iterable[Span]) -> str:
    """Delete some spans, given in order. Where each stood, the widest of the gaps around it stays."""
    parts: list[str] = []
    gap = ""
    position = 0
    # An empty last span brings in the text after the others.
    for start, end in (*spans, (len(body), len(body))):
        between = body[position:start]
        words = between.strip()
        if words:
            if parts:
                leading_space = between[: len(between) - len(between.lstrip())]
                parts.append(_widest(gap, leading_space, " "))
            parts.append(words)
            gap = ""
        trailing_space = between[len(between.rstrip()) :]
        gap = _widest(gap, trailing_space)
        if _ESCAPES.fullmatch(body, start, end):
            # A literal `\n` becomes a real line break, and two or more become one blank line.
            line_breaks = min(body.count("n", start, end), 2)
            gap = _widest(gap, "\n" * line_breaks)
        position = end
    return "".join(parts)


def _widest(*gaps: str) -> str:
    """Return the first gap with the most line breaks. Any white space is wider than none."""
    return max(gaps, key=lambda gap: (gap.count("\n"), bool(gap)))
