"""Find the memory in a model's reply, below the reasoning, tags and chatter that may come first."""

import re
from typing import NamedTuple

from lorelint.documents.text import spliced
from lorelint.model import Refused
from lorelint.packs.world.model_output.debris import REASONING_TAGS
from lorelint.regex import regex

_REASONING_TAG = regex(rf"<(?P<closes>/?)(?:\w{{1,12}}:)?(?:{REASONING_TAGS})>", re.IGNORECASE)
# Any tags that stand straight before front matter or a fence.
_OPENING_TAGS = regex(r"(?:\s*+<(?:\|im_start\|>assistant|[\w|:][^<>\n]{0,200}>))++\s*+(?=---|```)")
_FENCE = regex(r"`{3,}+|^ {0,3}~{3,}+", re.MULTILINE)
# A fence that names a language, or that fields follow.
_OPENING_FENCE = regex(r"(?:`{3,}+|~{3,}+) ?(?:[A-Za-z]{1,20}+\s*+|\s*+(?=---|\w{1,40}:))")
# The start of front matter, or a line such as `date: `.
_FIELDS = regex(r"-{3}\s*+[\w-]{1,40}:|^[a-z_]{1,40}: ", re.MULTILINE)
# Front matter that is still open where the text ends.
_UNCLOSED_FIELDS = regex(r"\n-{3}\s*+date:[^\n]*+(?:\n[a-z_]{1,40}(?::[^\n]*+)?)*+(?<!---)\s*+\Z")
_TAIL_LENGTH = 2000


class Reply(NamedTuple):
    """A reply from the start of its memory. It `is_fenced` if the memory stands in a code fence."""

    text: str
    is_fenced: bool


def cut_off_error(inside: str) -> Refused:
    """Return the error for a reply that ends too soon, `inside` something."""
    return Refused(
        f"Nothing was written: the reply was cut off inside {inside}.",
        field="reply",
        hint="Ask the model again, and let it write more tokens.",
    )


def skip_reasoning(text: str) -> str:
    """Return a reply without the reasoning that it starts with. Raise `Refused` if that never ends."""
    tags = list(_REASONING_TAG.finditer(text))
    if not tags:
        return text
    first = tags[0]
    if first["closes"]:
        # The opening tag is often part of the prompt.
        if _is_memory_below(text, first):
            return text[first.end() :].lstrip()
        return text
    # There is text above the opening tag, so the reply does not start with reasoning.
    if text[: first.start()].strip():
        return text
    for tag in tags:
        if tag["closes"]:
            return text[tag.end() :].lstrip()
    raise cut_off_error("the model's reasoning")


def _is_memory_below(text: str, closing_tag: re.Match[str]) -> bool:
    """Return whether the memory comes after a lone closing tag. The reasoning may hold a draft of it."""
    fields_below = _FIELDS.search(text, closing_tag.end())
    if fields_below is None:
        return False
    between = text[closing_tag.end() : fields_below.start()]
    follows_at_once = not _OPENING_FENCE.sub("", between).strip()
    return follows_at_once or not _FIELDS.search(text, 0, closing_tag.start())


def skip_to_memory(reply: str) -> Reply:
    """Drop the reasoning, tags and chatter above a reply's memory, where a tag or a fence ends them.

    Raises `Refused` if it was cut off inside its reasoning, a fence, or the fields of a later memory.
    """
    text = skip_reasoning(reply)
    tags = _OPENING_TAGS.match(text)
    if tags:
        text = text[tags.end() :]
    fields = _FIELDS.search(text)
    if fields is None:
        return Reply(text, is_fenced=False)
    if _UNCLOSED_FIELDS.search(text[-_TAIL_LENGTH:]):
        raise cut_off_error("a memory's fields")
    fences = _fences_like_the_first(text)
    if not fences:
        return Reply(text, is_fenced=False)
    first = fences[0]
    last = fences[-1]
    is_fenced = first.start() < fields.start()
    is_unclosed = len(fences) % 2 == 1
    if is_unclosed and (is_fenced or _opens_a_memory(text, last)):
        raise cut_off_error("a code fence")
    if not is_fenced:
        return Reply(text, is_fenced=False)
    if "~" in first[0]:
        # Later steps take tildes for a break between scenes, so these two become backticks.
        text = spliced(text, [(fence.span(), "`" * len(fence[0])) for fence in (first, last)])
    return Reply(text[first.start() :], is_fenced=True)


def _fences_like_the_first(text: str) -> list[re.Match[str]]:
    """Return the fences of backticks, or those of tildes, whichever the text has first."""
    fences = list(_FENCE.finditer(text))
    if not fences:
        return []
    # The first fence's last character, since spaces may stand before tildes.
    char = fences[0][0][-1]
    return [fence for fence in fences if fence[0].endswith(char)]


def _opens_a_memory(text: str, fence: re.Match[str]) -> bool:
    """Return whether a memory's fields come straight after a fence and its language."""
    opening = _OPENING_FENCE.match(text, fence.start())
    return opening is not None and _FIELDS.match(text, opening.end()) is not None
