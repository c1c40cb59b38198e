"""What a model puts around the Markdown that it was asked for."""

import re
from typing import NamedTuple

from lorelint.documents.text import spliced
from lorelint.model import Refused
from lorelint.packs.world.model_output.debris import REASONING
from lorelint.regex import regex

_REASONING_TAG = regex(rf"<(/?)(?:\w{{1,12}}:)?(?:{REASONING})>", re.IGNORECASE)
_OPENING_TAGS = regex(r"(?:\s*+<(?:\|im_start\|>assistant|[\w|:][^<>\n]{0,200}>))++\s*+(?=---|```)")
_FENCE = regex(r"`{3,}+|^ {0,3}~{3,}+", re.MULTILINE)
_OPENING_FENCE = regex(r"(?:`{3,}+|~{3,}+) ?(?:[A-Za-z]{1,20}+\s*+|\s*+(?=---|\w{1,40}:))")
_FIELDS = regex(r"-{3}\s*+[\w-]{1,40}:|^[a-z_]{1,40}: ", re.MULTILINE)
_LAST_FIELDS = regex(r"\n-{3}\s*+date:[^\n]*+(?:\n[a-z_]{1,40}(?::[^\n]*+)?)*+(?<!---)\s*+\Z")


class Reply(NamedTuple):
    """A reply from its memory on. It `is_fenced` if that stands in a code fence."""

    text: str
    is_fenced: bool


def cut_off(inside: str) -> Refused:
    return Refused(
        f"Nothing was written: the reply was cut off inside {inside}.",
        field="reply",
        hint="Ask the model again, and let it write more tokens.",
    )


def after_reasoning(text: str) -> str:
    """The opening tag is often part of the prompt, and the reasoning may hold a draft of the memory."""
    tags = list(_REASONING_TAG.finditer(text))
    if tags and not tags[0][1] and not text[: tags[0].start()].strip():
        closing = next((tag for tag in tags if tag[1]), None)
        if closing is None:
            raise cut_off("the model's reasoning")
        return text[closing.end() :].lstrip()
    if tags and tags[0][1] and (fields := _FIELDS.search(text, tags[0].end())):
        is_next = not _OPENING_FENCE.sub("", text[tags[0].end() : fields.start()]).strip()
        if is_next or not _FIELDS.search(text, 0, tags[0].start()):
            return text[tags[0].end() :].lstrip()
    return text


def from_memory_on(reply: str) -> Reply:
    """A reply less the reasoning, tags and chatter above its memory, where a tag or a fence ends them.

    Raises `Refused` if it was cut off inside its reasoning, a fence, or the fields of a later memory.
    """
    text = after_reasoning(reply)
    if tags := _OPENING_TAGS.match(text):
        text = text[tags.end() :]
    if _LAST_FIELDS.search(text[-2000:]) and _FIELDS.search(text):
        raise cut_off("a memory's fields")
    fences, fields = list(_FENCE.finditer(text)), _FIELDS.search(text)
    if not fences or not fields:
        return Reply(text, False)
    first = fences[0].start()
    is_fenced = first < fields.start()
    alike = [fence for fence in fences if fence[0].strip()[0] == fences[0][0].strip()[0]]
    last = _OPENING_FENCE.match(text, alike[-1].start())
    if len(alike) % 2 and (is_fenced or (last and _FIELDS.match(text, last.end()))):
        raise cut_off("a code fence")
    if is_fenced and "~" in alike[0][0]:  # In a body, tildes alone are a break between scenes.
        text = spliced(text, [(fence.span(), "`" * len(fence[0])) for fence in (alike[0], alike[-1])])
    return Reply(text[first:] if is_fenced else text, is_fenced)
