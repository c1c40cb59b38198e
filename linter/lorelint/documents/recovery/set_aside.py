"""Reduces a soul's nested or repeated blocks to one, and keeps the others' text."""

from lorelint.documents.fences import Block
from lorelint.regex import regex

_HEADING = "## Set aside"
_STRAY_CLOSINGS = regex(r"(?:\s*\n {0,3}(?:`{3,}|~{3,})[ \t]*(?=\n|\Z))*")
_FENCE_RUN = regex(r"`+")


def newest_first(text: str, found: list[Block]) -> list[Block] | None:
    """Return repeated blocks in the order of their age, or None if their layout does not show it.

    An engine that appends leaves them one after another, the newest last. One that writes a fenced reply
    into the old block leaves them nested, the newest first, with a spare closing fence at the end.
    """
    if all(block.closed for block in found[:-1]):
        return found[::-1]
    spare_fences = _STRAY_CLOSINGS.match(text, found[-1].end)
    if not found[0].closed and spare_fences and spare_fences[0]:
        return found
    return None


def keep_one(text: str, found: list[Block], kept: Block) -> str:
    """The text with `kept` where the first block stood, and the other blocks' text at the end, inert."""
    pieces, aside, position = [], [], 0
    for block in found:
        pieces.append(text[position : block.opening[0]])
        if block is found[0]:
            fence = text[slice(*kept.opening)].strip().removesuffix(kept.name).strip()
            pieces.append(f"{text[kept.opening[0] : kept.content[1]].rstrip()}\n{fence}\n")
        content = text[slice(*block.content)]
        if block is not kept and content.strip():
            aside.append(content.strip("\n"))
        position = block.end
        if block.closed:
            # Nesting leaves its closing fences in a row after the innermost block.
            stray = _STRAY_CLOSINGS.match(text, position) if not all(b.closed for b in found) else None
            position = (stray.end() if stray else position) + 1
    result = ("".join(pieces) + text[position:]).rstrip("\n") + "\n"
    if aside and f"\n{_HEADING}\n" not in result:
        result += f"\n{_HEADING}\n\nText from other `{kept.name}` blocks. Nothing reads it.\n"
    for content in aside:
        fence = "`" * max(3, 1 + max(map(len, _FENCE_RUN.findall(content)), default=0))
        result += f"\n{fence}text\n{content}\n{fence}\n"
    return result
