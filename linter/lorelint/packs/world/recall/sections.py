"""The sections of an NPC's prompt. No text that goes into one can open another."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from lorelint.documents.phrases import cut, one_line
from lorelint.documents.text import composed
from lorelint.packs.world.recall.personality import Personality, personality_in_words
from lorelint.packs.world.recall.ranking import Recalled
from lorelint.regex import regex
from lorelint.wording import spelled

DEFAULT_BUDGET = 150
_CHARACTERS_PER_TOKEN = 4
_LONGEST_WORD = 40
_MEMORIES_HEADING = "## Your Memories\n"
# A heading, however deep in quotes and lists; a line that makes one of the line above; or the start of
# a fence or of HTML, which would swallow the sections below. The group is what stands before that.
_STRUCTURE = regex(
    r"^((?:[\s>\u00ad\u200b-\u200f\u2060\ufeff]|[-+*] |\d{1,9}[.)] )*+)(?=[#<]|```|~~~|(?:-+|=+)$)"
)


def build_prompt(
    personality: Personality,
    perception: Mapping[str, Any],
    memories: Sequence[Recalled],
    conversation: str,
    rules: str,
) -> str:
    """Join the sections of a prompt, leaving out those that are empty."""
    sections = (
        _section("Personality", _bullet_list(personality_in_words(personality))),
        _section("Current Perception", _bullet_list(perception)),
        memory_section(memories),
        _section("Recent Conversation", conversation),
        _section("Rules", rules),
    )
    return "\n".join(section for section in sections if section)


def _section(title: str, text: str) -> str:
    """Return a text under a heading, escaped so that it can open no section. Empty if the text is."""
    lines = []
    for line in composed(text).splitlines():
        indentation = len(line) - len(line.lstrip())
        clean_line = " " * indentation + one_line(line)
        # A backslash goes before any mark that would start a heading, a fence or HTML.
        lines.append(_STRUCTURE.sub(r"\1\\", clean_line.rstrip()))
    body = "\n".join(lines).strip("\n")
    if not body:
        return ""
    return f"## {title}\n{body}\n"


def memory_section(memories: Sequence[Recalled], budget: int = DEFAULT_BUDGET) -> str:
    """Return `## Your Memories`, with a line for each, in at most `budget` tokens of four characters.

    Bodies are cut at a word. If even so they do not all fit, the last are left out. Empty if none is left.
    """
    lines = [f"{_label(memory)}{memory.text}\n" for memory in within_budget(memories, budget)]
    if not lines:
        return ""
    return _MEMORIES_HEADING + "".join(lines)


def within_budget(memories: Sequence[Recalled], budget: int = DEFAULT_BUDGET) -> list[Recalled]:
    """Return the memories that a section of `budget` tokens has room for, with their texts cut to fit."""
    if not memories:
        return []
    room = budget * _CHARACTERS_PER_TOKEN - len(_MEMORIES_HEADING)
    shortest_label = min(len(_label(memory)) for memory in memories)
    most_that_may_fit = min(len(memories), room // shortest_label)
    for count in range(most_that_may_fit, 0, -1):
        fitted = _cut_to_fit(memories[:count], room)
        if fitted:
            return fitted
    return []


def _label(memory: Recalled) -> str:
    """Return the start of a memory's line, such as `- (relevance 2, hearsay) `."""
    notes = [f"relevance {memory.relevance}"]
    if memory.town:
        notes.append("known in town")
    if memory.hearsay:
        notes.append("hearsay")
    return f"- ({', '.join(notes)}) "


def _cut_to_fit(memories: Sequence[Recalled], room: int) -> list[Recalled] | None:
    """Cut the memories so that their lines take `room` characters. Return None if one would keep no word."""
    bodies = [one_line(memory.text) for memory in memories]
    room_for_bodies = room - sum(len(_label(memory)) + len("\n") for memory in memories)
    shares = _share_room([len(body) for body in bodies], room_for_bodies)
    fitted = []
    for memory, body, share in zip(memories, bodies, shares, strict=True):
        text = cut(body, share)
        if not text and share > _LONGEST_WORD:
            # What is too long to be a word has no better place to be cut.
            text = body[: share - 1] + "…"
        if not text:
            return None
        fitted.append(replace(memory, text=text))
    return fitted


def _share_room(lengths: Sequence[int], room: int) -> list[int]:
    """Share room out evenly among texts of these lengths. What a short one leaves goes to the longer."""
    shares = [0] * len(lengths)
    texts_left = len(lengths)
    for index in sorted(range(len(lengths)), key=lambda index: lengths[index]):
        shares[index] = min(lengths[index], room // texts_left)
        room -= shares[index]
        texts_left -= 1
    return shares


def _bullet_list(fields: Mapping[str, Any]) -> str:
    """Return a line such as `- Time: dusk` for each field that is not empty."""
    lines = []
    for name, value in fields.items():
        label = one_line(str(name).replace("_", " "))
        text = _in_words(value)
        if text:
            lines.append(f"- {label[:1].upper()}{label[1:]}: {text}")
    return "\n".join(lines)


def _in_words(value: object) -> str:
    """Return any JSON value on one line, without its empty parts."""
    if value is None:
        return ""
    if isinstance(value, list | tuple):
        items = [_in_words(item) for item in value]
        return "; ".join(item for item in items if item)
    if not isinstance(value, Mapping):
        return one_line(spelled(value))
    pairs = []
    for name, item in value.items():
        text = _in_words(item)
        if not text:
            continue
        if isinstance(item, Mapping | list | tuple):
            text = f"({text})"
        pairs.append(f"{one_line(str(name))}: {text}")
    return ", ".join(pairs)
