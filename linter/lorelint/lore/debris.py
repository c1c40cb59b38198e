"""A model's scaffolding in a body: where it is, and the body without it.

A mark is a tag, a stray code fence or a literal `\\n`. Words go with one only when both their borders are
plain: they stand between two tags, or between a mark and the body's edge and read as the model's own talk.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from lorelint.documents.fences import FENCE_LINE
from lorelint.lore.prose import comments_blanked
from lorelint.model import Refused, Span
from lorelint.regex import regex
from lorelint.wording import quoted

REASONING = "think|thinking|reasoning|scratchpad"
_CALLS = "tool_calls?|tool_use|tool_code|tool_results?|tool_response|function_calls?|function_results|invoke"
_TAG = regex(
    rf"""<(?P<closes>/)?(?:\w{{1,12}}:)?
        (?: (?P<reasoning>{REASONING}) | (?P<call>{_CALLS}) | (?P<aside>thought|reflection|analysis)
          | parameter | function | content | answer | response | output | result | memory )
        (?:=[\w.-]{{1,80}} | (?:\s{{1,8}}[\w-]{{1,40}}="[^"<>\n]{{0,300}}"){{0,8}}) \s?/?>
    | (?:<\|im_start\|>|<start_of_turn>) (?:(?:assistant|model)(?=\n))?
    | (?P<channel><\|channel\|?>) | <[|｜][\w▁]{{2,40}}[|｜]?> | <\w{{2,40}}\|>
    | <(?:eos|bos|end_of_turn|unused[0-9]{{1,6}})>
    | (?-i:\[/?(?:INST|THINK|TOOL_CALLS)\]) | (?P<struck></s>)""",
    re.VERBOSE | re.IGNORECASE,
)
_BACKTICKS = regex(r"`{3,}+(?:\w{1,20}(?=[ \t]*+(?:\n|\Z)))?")
_CODE_SPAN = regex(r"(?<!`)(?:(``?+)(?!`)[^\n]{1,500}?(?<!`)\1|```[^`\n\\]{1,40}```)(?!`)")
_PROSE_FENCES = ("", "markdown", "md", "text", "txt", "plaintext")
_ESCAPES = regex(r"(?<!\\)(?:\\{1,2}r(?=\\{1,2}n)|\\{1,2}n)++")
_PATH_START = regex(r"(?:(?<!\w)[A-Za-z]:(?=\\)|\\[^nrt\"'\\]|(?<!\S)(?:\.\.?|~|%\w+%)(?=\\))\S*\Z")
_PATH_END = regex(r"[\w-]*+(?:\.[a-z]|\\[^nrt\"'\\])")
_PAUSES = tuple(".,;!?…")
_LETTER = regex(r"[^\W_]")
_FIRST_SENTENCE = regex(r"[\W_]*+(.{0,300}?)(?:[.!?](?!\S)|\n|\Z|(?<=.{300}))")
_MEMORY = r"(?:memory|entry|file|version|draft|output|response)"
_TALK_OF_THE_TASK = r"""
    \b(?:npc|front\ ?matter|yaml|json|markdown|schema|emotional_valence|valence|(?:first|third)[-\ ]person)\b
    | \bmemory\ (?:file|entry)\b
    | \b(?:write|generate|create|produce|draft)\ (?:an?|the|this)\ (?:\w+\ )?memory\b
"""
_REASONS = regex(
    rf"""{_TALK_OF_THE_TASK}
    | \b(?:the\ user|the\ prompt)(?:'s|\ (?:wants?|wanted|asks?|asked|is|has|needs?|says?|requested|gave))\b
    | \A(?:(?:okay|ok|alright|hmm),\ (?:so\ )?)?let(?:\ me|'s)\ (?:write|draft|craft|think\ step)\b""",
    re.VERBOSE,
)
_CHATS = regex(
    rf"""{_TALK_OF_THE_TASK}
    | \A(?: (?:please\ |just\ )?(?:let\ me\ know|feel\ free) | would\ you\ like | (?:do\ you\ )?want\ me\ to
      | if\ you(?:'d|\ would)?\ (?:like|want|need|prefer)\b.*\b(?:i\ can|let\ me\ know)
      | (?:i\ )?hope\ (?:this|that)\ (?:helps|works|fits|captures|is\ what|meets)
      | (?:is\ there\ |need\ )?anything\ else | happy\ to\ (?:adjust|revise|help)
      | (?:shall|should|can)\ i\ (?:adjust|revise|generate|add\ more|write\ another)
      | i\ can\ (?:also\ )?(?:adjust|revise|generate)
      | (?:this|the)\ (?:{_MEMORY}\ )?(?:captures|reflects|conveys|keeps\ to)
      | (?:this|the)\ {_MEMORY}\ (?:above|uses|follows|(?:is|was|has\ been)\ (?:written|saved|created))
      | here(?:'s|\ is)\ (?:an?|the|your|another)\ (?:\w+\ )?{_MEMORY}
      | i(?:'ve|\ have)?\ (?:set|kept|used|chose|chosen|written|created|saved)
        \ (?:the|a|this)\ (?:weight|{_MEMORY})
    )\b
    | \A(?:notes?|explanation|rationale)\**:.*\b(?:memory|weight|sentences?|tone|voice|kept\ it)\b""",
    re.VERBOSE,
)
_ITEMS = ("- ", "* ", "1. ")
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


def _reads_as(talk: re.Pattern[str], text: str, start: int = 0) -> bool:
    sentence = _FIRST_SENTENCE.match(text, start)
    return bool(sentence and talk.search(sentence[1].lower().replace("’", "'")))


def _is_chatter(text: str, start: int) -> bool:
    """Whether each paragraph from here on is the model's own talk, or a list that goes with it."""
    if not _reads_as(_CHATS, text, start):
        return False
    paragraphs = filter(_LETTER.search, re.split(r"\n\s*\n", text[start:]))
    return all(each.lstrip().startswith(_ITEMS) or _reads_as(_CHATS, each) for each in paragraphs)


def _code_blocks(text: str, is_fenced: bool) -> Iterator[Span]:
    """Fenced code that a writer meant: it is closed, and is not the whole memory."""
    opened, first, last = None, len(text) - len(text.lstrip()), len(text.rstrip())
    for fence in FENCE_LINE.finditer(text):
        if opened and not fence[1].startswith(opened[1]):
            continue
        if opened is None or fence[2].strip():
            opened = fence
            continue
        is_all = opened.start(1) == first and (fence.end() >= last or _is_chatter(text, fence.end()))
        is_wrapper = is_all and opened[2].strip().lower() in _PROSE_FENCES
        ends_reply = is_fenced and not opened[2].strip() and _reads_as(_CHATS, text, opened.end())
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
        if is_quoted or (is_a_word and len(run[0]) == 2) or _PATH_START.search(before + "\\"):
            continue
        if not (after.islower() or after.isdigit()) or before.endswith(_PAUSES) or run[0].count("n") > 1:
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
            yield Debris(kind, (opened.span(), tag.span()), (opened.start(), tag.end()))
            opened = None


def _lone_marks(text: str, is_fenced: bool) -> Iterator[Debris]:
    """The tags and fences in a text that has no blocks left."""
    is_struck = "<s>" in text
    tags = [tag for tag in _TAG.finditer(text) if not (tag["struck"] and is_struck)]
    marks = sorted([*tags, *_BACKTICKS.finditer(text)], key=re.Match.start)
    words = _blanked(text, (mark.span() for mark in marks))
    letters = [letter.start() for letter in _LETTER.finditer(words)]
    first, last = (letters[0], letters[-1]) if letters else (len(text), -1)
    if len(marks) > _MOST_MARKS:  # No border is plain among so many, and weighing each would take long.
        yield from (Debris("tag" if mark.groupdict() else "fence", (mark.span(),), None) for mark in marks)
        return
    for mark in marks:
        start, end = span = mark.span()
        tag = mark.groupdict()
        kind = "fence" if not tag else "reasoning" if tag["reasoning"] else "tag"
        has_lead, has_tail = first < start, last >= end
        opens_aside = not tag.get("closes") and any(map(tag.get, ("reasoning", "call", "aside", "channel")))
        extent: Span | None = None
        if kind == "reasoning" and tag["closes"] and has_lead and _reads_as(_REASONS, words, first):
            if has_tail:
                extent, first = (first, end), letters[bisect_left(letters, end)]
        elif not has_tail or not (has_lead or opens_aside or (kind == "tag" and tag["struck"])):
            extent = span
        elif has_lead and ((is_fenced and kind == "fence") or _is_chatter(words, end)):
            yield Debris(kind, (span,), (start, len(text.rstrip())))
            return
        yield Debris(kind, (span,), extent)


def find_debris(body: str, *, is_fenced: bool = False) -> list[Debris]:
    """The scaffolding in a body, in order.

    `is_fenced` means that a code fence was opened above the body, so that chatter follows its closing.
    """
    if "<" not in body and "\\" not in body and "`" not in body and "[" not in body:
        return []
    text = _without_code(body, is_fenced)
    escapes = _escapes(text)
    text = _blanked(text, (piece.marks[0] for piece in escapes), "\n")
    blocks = list(_blocks(text, list(_TAG.finditer(text))))
    rest = _blanked(text, (block.extent for block in blocks if block.extent))
    if not _LETTER.search(_TAG.sub("", rest)):
        # The memory is inside, if it is anywhere.
        blocks = [block._replace(extent=None) for block in blocks]
    found: list[Debris] = []
    for piece in sorted([*escapes, *blocks, *_lone_marks(rest, is_fenced)], key=_reach):
        if not found or _reach(piece)[0] >= -_reach(found[-1])[1]:
            found.append(piece)
    return found


def _reach(piece: Debris) -> tuple[int, int]:
    """Sorts a piece before those inside it."""
    start, end = piece.extent or (piece.marks[0][0], piece.marks[-1][1])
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
