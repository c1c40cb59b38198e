"""A model's scaffolding in a body: where it is, and the body without it.

A mark is a tag, a stray code fence or a literal `\\n`. Words go with one only when both their borders are
plain: they stand between two tags, or between a mark and the body's edge and read as the model's own talk.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from lorelint.documents.rendering import comments_blanked
from lorelint.model import Refused, Span
from lorelint.packs.world.model_output.chatter import is_chatter, is_reasoning, opens_as_chatter, sign_off
from lorelint.regex import regex
from lorelint.wording import quoted

REASONING = "think|thinking|reasoning|scratchpad"
_CALLS = "tool_calls?|tool_use|tool_code|tool_results?|tool_response|function_calls?|function_results|invoke"
_TAG = regex(
    rf"""(?!(?<=\w)<(?-i:[A-Z][a-z]))  # A type, as in Task<Result>.
        [<◁](?P<closes>/\ ?)?(?:\w{{1,12}}:)?
        (?: (?P<reasoning>{REASONING}) | (?P<call>{_CALLS}) | (?P<aside>thought|reflection|analysis)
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
# In a list or a quotation too.
_FENCE_LINE = regex(r"^[ \t>]*+(`{3,}+|~{3,}+)([^`\n]*)$", re.MULTILINE)
_BACKTICKS = regex(r"`{3,}+(?:\w{1,20}(?=[ \t]*+(?:\n|\Z)))?")
_CODE_SPAN = regex(
    r"(?<!`)(?:(``?+)(?!`)[^\n]{1,500}?(?<!`)\1|```[^`\n\\]{1,40}```|(?<=\w )```[^`\n]{1,500}```)(?!`)"
)
_JSON_ENDS = regex(
    r'\A\s*+(?:```json\s*+)?(?P<opens>\{\s*+"(?:body|memory|memories)"\s*+:)|"\s*+\}[\s\]}]*+\Z'
)
_PROSE_FENCES = ("", "markdown", "md", "text", "txt", "plaintext")
_ESCAPES = regex(r"(?<!\\)(?:\\{1,2}r(?=\\{1,2}n)|\\{1,2}n)++")
_PATH_START = regex(r"(?:(?<!\w)[A-Za-z]:(?=\\)|\\[^nrt\"'\\]|(?<!\S)(?:\.\.?|~|%\w+%)(?=\\))\S*\Z")
_PATH_END = regex(r"[\w-]*+(?:\.[a-z]|\\[^nrt\"'\\])")
_IN_A_STRING = regex(r"""(?:\w\(|= ?|\b(?:echo|printf)(?: -\w+)? )[a-z]?(?:"[^"\n]*|'[^'\n]*)\Z""")
_IN_A_PATTERN = ("/", "[", "^", "\\r?")
_STARTS_A_LINE = regex(r"(?:a|and|but|for|he|i|it|my|she|that|the|then|they|was|we|when|with|you) ")
_PAUSES = tuple(".,;!?…")
_SENTENCE_BEFORE = regex(r"[^\W_][,:>]? [(\"'“‘]?\Z")
_SENTENCE_AFTER = regex(r"[)\"'”’]?(?:[.,;:!?](?!\S)|,? ([^\W\d_]))")
_LETTER = regex(r"[^\W_]")
_MOST_MARKS = 100
_MOST_PIECES_APART = 4
_MOST_LAYERS = 4


class Debris(NamedTuple):
    """One piece of scaffolding, which has one mark or a pair of them.

    `extent` is all that goes with it, or None if there is no telling the memory from the model's words.
    """

    kind: str
    marks: tuple[Span, ...]
    extent: Span | None


def _blanked(text: str, spans: Iterable[Span], filler: str = " ") -> str:
    """The text with each span filled, so that all else keeps its place."""
    letters = list(text)
    for start, end in spans:
        letters[start:end] = filler * (end - start)
    return "".join(letters)


def _sides_in_a_sentence(text: str, start: int, end: int) -> tuple[bool, bool]:
    """Whether a sentence leads up to a mark, and whether one goes on after it. Both, and it is a word."""
    after = _SENTENCE_AFTER.match(text, end)
    goes_on = after is not None and (not after[1] or after[1].islower())
    return _SENTENCE_BEFORE.search(text, max(start - 4, 0), start) is not None, goes_on


def _marks(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    return [mark for mark in pattern.finditer(text) if not all(_sides_in_a_sentence(text, *mark.span()))]


def _code_blocks(text: str, is_fenced: bool) -> Iterator[Span]:
    """Fenced code that a writer meant: it is closed, and is not the whole memory."""
    opened, first, last = None, len(text) - len(text.lstrip()), len(text.rstrip())
    for fence in _FENCE_LINE.finditer(text):
        if opened and not fence[1].startswith(opened[1]):
            continue
        if opened is None or fence[2].strip() or not text[opened.end(1) : fence.start()].strip():
            opened = fence
            continue
        is_all = opened.start(1) == first and (fence.end() >= last or is_chatter(text[fence.end() :]))
        is_wrapper = is_all and opened[2].strip().lower() in _PROSE_FENCES
        ends_reply = (
            is_fenced and not opened[2].strip() and opens_as_chatter(text[opened.end() : fence.start()])
        )
        if not is_wrapper and not ends_reply:
            yield opened.start(), fence.end()
        opened = None


def _without_code(body: str, is_fenced: bool) -> str:
    """What is in a comment or in code is no debris. Code counts as words, and a comment does not."""
    text = comments_blanked(body)
    text = _blanked(text, _code_blocks(text, is_fenced), "x")
    return _CODE_SPAN.sub(lambda code: "x" * len(code[0]), text)


def _escapes(text: str) -> list[Debris]:
    """Each literal `\\n` that is no part of a path or a formula, and is not being talked about."""
    plain, doubtful = [], []
    for run in _ESCAPES.finditer(text):
        start, end = run.span()
        before, after = text[max(start - 80, 0) : start], text[end : end + 1]
        is_quoted = before[-1:] in tuple("\"'“‘(") and after in tuple("\"'”’)")
        is_a_word = before[-1:] == " " and before[-2:-1].isalpha() and after in tuple(" .,")
        is_code = before.endswith(_IN_A_PATTERN) or after in tuple("/])") or _IN_A_STRING.search(before)
        if (
            is_quoted
            or (is_a_word and run[0].count("n") == 1)
            or is_code
            or _PATH_START.search(before + "\\")
        ):
            continue
        is_in_a_word = (after.islower() or after.isdigit()) and not _STARTS_A_LINE.match(text, end)
        if not is_in_a_word or before.endswith(_PAUSES) or run[0].count("n") > 1:
            plain.append(run.span())
        elif not _PATH_END.match(text, end):
            doubtful.append(run.span())
    # `old\news` may be a path or two lines. It is suspect only beside one that is plain.
    spans = [*plain, *doubtful] if plain else []
    return [Debris("escape", (span,), None if doubtful else span) for span in spans]


def _opens_a_thought(text: str, at: int) -> bool:
    """Whether what stands here is outside any sentence."""
    before = text[max(at - 80, 0) : at].rstrip(" \t")
    return not before or not (before[-1].isalnum() or before[-1] in ",:")


def _blocks(text: str, tags: list[re.Match[str]]) -> Iterator[Debris]:
    """Reasoning and tool calls with both their tags."""
    opened = None
    for tag in tags:
        name = (tag["reasoning"] or tag["call"] or "").lower()
        if opened is None:
            if name and not tag["closes"] and _opens_a_thought(text, tag.start()):
                opened = tag
        elif tag["closes"] and name == (opened["reasoning"] or opened["call"]).lower():
            kind = "reasoning" if tag["reasoning"] else "tool call"
            _, goes_on = _sides_in_a_sentence(text, *tag.span())
            is_quoted = goes_on and _LETTER.search(text, 0, opened.start())
            yield Debris(
                kind, (opened.span(), tag.span()), None if is_quoted else (opened.start(), tag.end())
            )
            opened = None


def _lone_marks(text: str, is_fenced: bool) -> Iterator[Debris]:
    """The tags and fences in a text that has no blocks left."""
    is_struck = "<s>" in text
    tags = [tag for tag in _marks(_TAG, text) if not (tag["struck"] and is_struck)]
    fences = _marks(_BACKTICKS, text)
    marks = sorted([*tags, *fences], key=re.Match.start)
    words = _blanked(text, (mark.span() for mark in marks))
    letters = [letter.start() for letter in _LETTER.finditer(words)]
    first, last = (letters[0], letters[-1]) if letters else (len(text), -1)
    if len(marks) > _MOST_MARKS:  # No border is plain among so many, and weighing each would take long.
        yield from (Debris("tag" if mark.groupdict() else "fence", (mark.span(),), None) for mark in marks)
        return
    # Among several, there is no telling which closes the reply. One that names a language opens.
    closings = [fence for fence in fences if fence.end() <= last and fence[0][-1] == "`"] if is_fenced else []
    for mark in marks:
        start, end = span = mark.span()
        tag = mark.groupdict()
        kind = "fence" if not tag else "reasoning" if tag["reasoning"] else "tag"
        has_lead, has_tail = first < start, last >= end
        opens_aside = not tag.get("closes") and any(map(tag.get, ("reasoning", "call", "aside", "channel")))
        is_led_up_to, goes_on = _sides_in_a_sentence(text, start, end)
        extent: Span | None = None
        if goes_on or (is_led_up_to and (has_tail or (tag and not tag["closes"]))):
            pass  # It may be a word of its sentence.
        elif kind == "reasoning" and tag["closes"] and has_lead and is_reasoning(words[first:start]):
            if has_tail:
                extent, first = (first, end), letters[bisect_left(letters, end)]
        elif not has_tail or not (has_lead or opens_aside or (kind == "tag" and tag["struck"])):
            extent = span
        elif has_lead and (closings == [mark] or is_chatter(words[end:])):
            yield Debris(kind, (span,), (start, len(text.rstrip())))
            return
        yield Debris(kind, (span,), extent)


def _unmarked(body: str, text: str) -> Iterator[Debris]:
    """What is plainly a model's, though no tag or fence says where the memory is."""
    if span := sign_off(text):
        yield Debris("remark", (span,), None)
    if mark := _JSON_ENDS.search(body):
        if mark["opens"]:
            yield Debris("json", (mark.span("opens"),), None)
        elif "{" not in body:
            span = mark.start(), len(body.rstrip())
            yield Debris("json", (span,), span)


def find_debris(body: str, *, is_fenced: bool = False) -> list[Debris]:
    """The scaffolding in a body, in order.

    `is_fenced` means that a code fence was opened above the body, so that chatter follows its closing.
    """
    for sign in "<◁\\`[{}\n":  # Several times quicker than a regular expression.
        if sign in body and (sign != "\n" or "\n\n" in body):
            break
    else:
        return []
    text = _without_code(body, is_fenced)
    escapes = _escapes(text)
    text = _blanked(text, (piece.marks[0] for piece in escapes), "\n")
    blocks = list(_blocks(text, _marks(_TAG, text)))
    rest = _blanked(text, ((block.marks[0][0], block.marks[1][1]) for block in blocks))
    if not _LETTER.search(_TAG.sub("", rest)):
        # The memory is inside, if it is anywhere.
        blocks = [block._replace(extent=None) for block in blocks]
    found: list[Debris] = []
    pieces = [*escapes, *blocks, *_lone_marks(rest, is_fenced), *_unmarked(body, text)]
    for piece in sorted(pieces, key=_outermost_first):
        if not found or _reach(piece)[0] >= _reach(found[-1])[1]:
            found.append(piece)
    return found


def _reach(piece: Debris) -> Span:
    return piece.extent or (piece.marks[0][0], piece.marks[-1][1])


def _outermost_first(piece: Debris) -> tuple[int, int]:
    start, end = _reach(piece)
    return start, -end


def _cut(body: str, spans: Iterable[Span]) -> str:
    """The body less some spans, in order. Where each stood, the widest of the gaps around it stays."""
    kept, gap, position = [], "", 0
    for start, end in (*spans, (len(body), len(body))):
        part = body[position:start]
        if words := part.strip():
            lead = part[: len(part) - len(part.lstrip())]
            kept += [max(gap, lead, " ", key=_width), words]
            gap = ""
        breaks = body.count("n", start, end) if _ESCAPES.fullmatch(body, start, end) else 0
        gap, position = max(gap, part[len(part.rstrip()) :], "\n" * min(breaks, 2), key=_width), end
    return "".join(kept[1:])


def _width(gap: str) -> tuple[int, bool]:
    return gap.count("\n"), bool(gap)


def tidied(body: str, *, is_fenced: bool = False) -> str:
    """The body less each piece of debris whose border is plain."""
    for _ in range(_MOST_LAYERS):  # A line break that was written as `\n` may bring a fence to light.
        extents = [piece.extent for piece in find_debris(body, is_fenced=is_fenced) if piece.extent]
        if not extents:
            break
        body = _cut(body, extents)
    return body


def words_left_out(body: str, *, is_fenced: bool = False) -> Iterator[str]:
    """Each piece that takes words with it."""
    for piece in find_debris(body, is_fenced=is_fenced):
        if piece.extent and piece.extent != piece.marks[0]:
            yield body[slice(*piece.extent)]


def without_debris(body: str, *, field: str | None = None, is_fenced: bool = False) -> str:
    """A model's text less its debris. Raises `Refused`, naming `field`, unless every border is plain."""
    text = tidied(body, is_fenced=is_fenced)
    for piece in find_debris(text):
        raise Refused(
            f"The text holds {quoted(text[slice(*piece.marks[0])])}, and there is no telling which words "
            "around it are meant.",
            field=field,
            hint="Give the text alone, with no reasoning, tags, code fences or remarks.",
        )
    return text


def repairs(body: str) -> Iterator[str]:
    """Each body that taking debris out can leave. A piece may go whole, lose only its marks, or stay."""
    pieces = find_debris(body)
    if not pieces:
        return
    yield tidied(body)
    ways = [((piece.extent,) if piece.extent else piece.marks, piece.marks, ()) for piece in pieces]
    for choice in product(*ways) if len(ways) <= _MOST_PIECES_APART else zip(*ways, strict=True):
        yield _cut(body, (span for spans in choice for span in spans))
