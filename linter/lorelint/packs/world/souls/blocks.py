"""The format of souls and towns: Markdown whose fields stand in fenced `core` and `lived` blocks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from lorelint.documents.document import Document, Region
from lorelint.documents.fences import FENCE_LINE, front_matter
from lorelint.documents.formats import MARKDOWN, Format, FrontMatter, Shape
from lorelint.documents.text import line_span
from lorelint.model import Fault, Place, Span
from lorelint.regex import regex

BLOCKS = ("core", "lived")
_SET_ASIDE_HEADING = "## Set aside"
# Any number of closing fences in a row, with only blank lines between them.
_SPARE_FENCES = regex(r"(?:\s*\n {0,3}(?:`{3,}|~{3,})[ \t]*(?=\n|\Z))*")
_BACKTICKS = regex(r"`+")


class SoulBlock(NamedTuple):
    """A fenced `core` or `lived` block. One that is not `closed` ends where the next begins."""

    name: str
    opening: Span
    content: Span
    end: int
    closed: bool

    def fence(self, text: str) -> str:
        """Return the backticks or tildes that open this block in a text."""
        start, end = self.opening
        return text[start:end].strip().removesuffix(self.name).strip()


def blocks(text: str, start: int = 0) -> list[SoulBlock]:
    """Return the `core` and `lived` blocks of a text, from an offset on."""
    return [block for block in _fenced_blocks(text, start) if block.name in BLOCKS]


def _fenced_blocks(text: str, start: int) -> Iterator[SoulBlock]:
    """Yield every fenced block. A line that opens `core` or `lived` also ends a block that is still open."""
    opening = None
    for line in FENCE_LINE.finditer(text, start):
        if opening is None:
            opening = line
            continue
        # Group 1 of a match is the fence, and group 2 is what follows it on the line.
        name = line[2].strip()
        is_long_enough = line[1].startswith(opening[1])
        if is_long_enough and not name:
            yield _block(opening, line.start(), line.end(), closed=True)
            opening = None
        elif name in BLOCKS and (is_long_enough or opening[2].strip() in BLOCKS):
            yield _block(opening, line.start(), line.start(), closed=False)
            opening = line
    if opening:
        yield _block(opening, len(text), len(text), closed=False)


def _block(opening: re.Match[str], content_end: int, end: int, closed: bool) -> SoulBlock:
    """Return the block under an opening fence, without the line breaks around its content."""
    content_start = min(opening.end() + 1, content_end)
    if content_end > content_start and opening.string[content_end - 1] == "\n":
        content_end -= 1
    return SoulBlock(opening[2].strip(), opening.span(), (content_start, content_end), end, closed)


@dataclass(frozen=True, eq=False)
class BlocksFormat(Format):
    """`header` reads the fields above the blocks, if the format has any there."""

    header: FrontMatter | None = None
    blocks = BLOCKS
    wordless_fields = ("generated", "alive", "recruitable")

    def parse(self, document: Document, shape: Shape) -> None:
        """Read the front matter and each block. Add a fault for a block that is missing, open or repeated."""
        if self._note_conflict(document):
            return
        text = document.text
        top_fields: dict[str, Any] | None = {}
        if self.header:
            top_fields = self.header.fields(document, shape)
        if top_fields is None and not text.strip():
            return
        # Where all the line breaks are lost, the fault of the front matter says it all.
        is_squashed = top_fields is None and "\n" not in text.strip()
        top_fields = top_fields or {}

        document.data = {key: value for key, value in top_fields.items() if key not in BLOCKS}
        all_blocks = blocks(text, document.body_start)
        for name in BLOCKS:
            named = [block for block in all_blocks if block.name == name]
            if len(named) == 1 and named[0].closed:
                fields = self._load(document, self._region_of(named[0]), shape)
                if fields is not None:
                    document.data[name] = fields
            elif named:
                document.faults += (_unclosed_or_repeated_fault(named, text),)
            elif name in shape.required(()) and not is_squashed:
                document.faults += (_missing_block_fault(name, text),)
            if name in top_fields:
                document.faults += (_outside_block_fault(name),)

    def has_reported(self, document: Document, fault: Fault) -> bool:
        """Return whether a field is missing only because the block or header that holds it is unreadable."""
        keys = fault.place.keys
        if fault.rule != "missing-field" or len(keys) > 1:
            return False
        if keys[0] in BLOCKS:
            return True
        return self.header is not None and document.region_of(()) is None

    def draft_regions(self, text: str) -> Iterator[Region]:
        """Yield where the front matter and each block stand in a text, without parsing their fields."""
        body_start = 0
        if self.header:
            yield from self.header.draft_regions(text)
            offsets = front_matter(text)
            if offsets:
                _, _, body_start = offsets
        for block in blocks(text, body_start):
            yield self._region_of(block)

    def _region_of(self, block: SoulBlock) -> Region:
        start, end = block.content
        return Region(self.syntax, start, end, (block.name,))


BLOCKS_ALONE = BlocksFormat("blocks")
BLOCKS_UNDER_FIELDS = BlocksFormat("front matter and blocks", header=MARKDOWN)


# Faults


def _block_fault(name: str, span: Span | None, message: str, hint: str) -> Fault:
    """Return a `broken-soul` fault about a block, at a span or else for the whole file."""
    place = Place()
    if span:
        place = Place((name,), span=span)
    return Fault("broken-soul", place, message, hint, hides=True)


def _missing_block_fault(name: str, text: str) -> Fault:
    """Return the fault of a missing block, at a fence that nearly opens it or else at its heading."""
    # A fence with the name somewhere on its line was probably meant to open the block.
    near_miss = re.search(rf"(?im)^ {{0,3}}(`{{3,}}+|~{{3,}}+)[^\n]{{0,20}}?\b{name}\b.{{0,20}}$", text)
    if near_miss:
        message = f"this line does not start a `{name}` block, so there is none"
        hint = f"Make it exactly {near_miss[1]}{name}, and see that the block above it is closed."
        return _block_fault(name, near_miss.span(), message, hint)
    heading = f"## {name.title()}"
    span = None
    if heading in text:
        span = line_span(text, text.index(heading))
    hint = f"Under `{heading}`, start it with the line ```{name} and end it with the line ```."
    return _block_fault(name, span, f"there is no `{name}` block", hint)


def _unclosed_or_repeated_fault(named: list[SoulBlock], text: str) -> Fault:
    """Return the fault of the blocks of one name, which are either several, or one that is never closed."""
    first = named[0]
    if len(named) == 1:
        hint = f"End it with a line that holds only {first.fence(text)}."
        return _block_fault(first.name, first.opening, f"the `{first.name}` block is never closed", hint)
    message = f"there are {len(named)} `{first.name}` blocks"
    if not all(block.closed for block in named):
        message += ", some inside others"
    message += ", and a soul has only one"
    hint = "Keep the one that is right, and move the others' text out of the blocks."
    return _block_fault(first.name, named[1].opening, message, hint)


def _outside_block_fault(name: str) -> Fault:
    message = f"`{name}` belongs in a block, not among the fields at the top"
    hint = f"Move what it holds into the ```{name} block below."
    return Fault("unknown-field", Place(span=(0, len("---"))), message, hint)


# Reducing repeated blocks to one


def newest_first(text: str, repeated: list[SoulBlock]) -> list[SoulBlock] | None:
    """Return repeated blocks in the order of their age, or None if their layout does not show it.

    An engine that appends leaves them one after another, the newest last. One that writes a fenced reply
    into the old block leaves them nested, the newest first, with a spare closing fence at the end.
    """
    if all(block.closed for block in repeated[:-1]):
        return list(reversed(repeated))
    last_end = repeated[-1].end
    if not repeated[0].closed and _skip_spare_fences(text, last_end) > last_end:
        return repeated
    return None


def _skip_spare_fences(text: str, position: int) -> int:
    """Return the offset after any closing fences that follow a position."""
    spare_fences = _SPARE_FENCES.match(text, position)
    if not spare_fences:
        return position
    return spare_fences.end()


def keep_one(text: str, repeated: list[SoulBlock], kept: SoulBlock) -> str:
    """Put `kept` where the first of the repeated blocks stood, and the others' text at the file's end."""
    are_nested = not all(block.closed for block in repeated)
    pieces = []
    set_aside = []
    position = 0
    for block in repeated:
        pieces.append(text[position : block.opening[0]])
        if block is repeated[0]:
            without_closing = text[kept.opening[0] : kept.content[1]].rstrip()
            pieces.append(f"{without_closing}\n{kept.fence(text)}\n")
        content = text[slice(*block.content)]
        if block is not kept and content.strip():
            set_aside.append(content.strip("\n"))
        position = block.end
        if block.closed:
            if are_nested:
                # Nesting leaves its closing fences in a row after the innermost block.
                position = _skip_spare_fences(text, position)
            position += len("\n")
    pieces.append(text[position:])
    return _with_set_aside("".join(pieces), kept.name, set_aside)


def _with_set_aside(text: str, name: str, contents: list[str]) -> str:
    """Append the contents of removed blocks to a text, in fences that nothing reads."""
    text = text.rstrip("\n") + "\n"
    if contents and f"\n{_SET_ASIDE_HEADING}\n" not in text:
        text += f"\n{_SET_ASIDE_HEADING}\n\nText from other `{name}` blocks. Nothing reads it.\n"
    for content in contents:
        # The fence must be longer than any run of backticks inside it.
        longest_run = max(map(len, _BACKTICKS.findall(content)), default=0)
        fence = "`" * max(3, longest_run + 1)
        text += f"\n{fence}text\n{content}\n{fence}\n"
    return text
