"""The sections of an NPC's prompt. No text that goes into one can open another."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from lorelint.documents.phrases import cut, one_line
from lorelint.documents.text import composed
from lorelint.packs.world.fading.schedule import Fields
from lorelint.packs.world.names import slug_of
from lorelint.packs.world.recall.ranking import Recalled
from lorelint.regex import regex
from lorelint.wording import spelled

BUDGET = 150
_CHARACTERS_A_TOKEN = 4
_LONGEST_WORD = 40
_MEMORIES = "## Your Memories\n"
# A heading, however deep in quotes and lists; a line that makes one of the line above; or the start of
# a fence or of HTML, which would swallow the sections below.
_STRUCTURE = regex(
    r"^((?:[\s>\u00ad\u200b-\u200f\u2060\ufeff]|[-+*] |\d{1,9}[.)] )*+)(?=[#<]|```|~~~|(?:-+|=+)$)"
)


def _shares(lengths: Sequence[int], room: int) -> list[int]:
    """Room shared out evenly, with what a short text leaves going to the longer ones."""
    shares = [0] * len(lengths)
    for done, index in enumerate(sorted(range(len(lengths)), key=lengths.__getitem__)):
        shares[index] = min(lengths[index], room // (len(lengths) - done))
        room -= shares[index]
    return shares


def _fitted(body: str, room: int) -> str:
    # What is too long to be a word has no better place to be cut.
    return cut(body, room) or (f"{body[: room - 1]}…" if room > _LONGEST_WORD else "")


def memory_section(memories: Sequence[Recalled], budget: int = BUDGET) -> str:
    """`## Your Memories`, with a line for each, in at most `budget` tokens of four characters.

    Bodies are cut at a word. If even so they do not all fit, the last are left out. Empty if none is left.
    """
    room = budget * _CHARACTERS_A_TOKEN - len(_MEMORIES)
    labels = [f"- (relevance {m.relevance}{', hearsay' if m.hearsay else ''}) " for m in memories]
    bodies = [one_line(memory.text) for memory in memories]
    for count in range(min(len(memories), room // len(min(labels, key=len, default=" "))), 0, -1):
        left = room - sum(len(label) + 1 for label in labels[:count])
        shares = _shares([len(body) for body in bodies[:count]], left)
        texts = [_fitted(body, share) for body, share in zip(bodies, shares, strict=False)]
        if all(texts):
            return _MEMORIES + "".join(f"{label}{text}\n" for label, text in zip(labels, texts, strict=False))
    return ""


def _in_words(value: object, nested: bool = False) -> str:
    if isinstance(value, Mapping):
        pairs = ((one_line(str(name)), _in_words(item, nested=True)) for name, item in value.items())
        words = ", ".join(f"{name}: {text}" for name, text in pairs if text)
    elif isinstance(value, list | tuple):
        words = "; ".join(filter(None, map(_in_words, value)))
    else:
        return "" if value is None else one_line(spelled(value))
    return f"({words})" if nested and words else words


def _facts(fields: Mapping[str, Any]) -> str:
    pairs = ((one_line(str(name).replace("_", " ")), _in_words(value)) for name, value in fields.items())
    return "\n".join(f"- {name[:1].upper()}{name[1:]}: {text}" for name, text in pairs if text)


def _drifted(traits: Mapping[str, Any]) -> Iterator[str]:
    for name, trait in traits.items():
        seed, current = (trait.get(key) if isinstance(trait, dict) else None for key in ("seed", "current"))
        if isinstance(seed, int | float) and isinstance(current, int | float) and seed != current:
            yield f"{name} has {'risen' if current > seed else 'fallen'} from {seed:g} to {current:g}"


def _wound(wound: Fields) -> str:
    event = slug_of(wound.get("event_ref", "")).replace("-", " ")
    if not {"trait_affected", "drift_amount", "since_date"} <= wound.keys():
        return event
    return f"{event} ({wound['trait_affected']} {wound['drift_amount']:+g} since {wound['since_date']})"


def personality(soul: Fields) -> str:
    """Who an NPC is, from whatever is sound in its soul."""
    lived = soul.get("lived", {})
    return _facts(
        {name: soul.get(name) for name in ("name", "occupation")}
        | {name: value for name, value in soul.get("core", {}).items() if not name.startswith("x-")}
        | {
            "present state": lived.get("current_state"),
            "drifted traits": list(_drifted(lived.get("traits", {}))),
            "wounds": [_wound(wound) for wound in lived.get("wounds", ()) if wound],
        }
    )


def _section(title: str, text: str) -> str:
    lines = (" " * (len(line) - len(line.lstrip())) + one_line(line) for line in composed(text).splitlines())
    body = "\n".join(_STRUCTURE.sub(r"\1\\", line.rstrip()) for line in lines).strip("\n")
    return f"## {title}\n{body}\n" if body else ""


def assemble(
    soul: Fields, perception: Mapping[str, Any], memories: Sequence[Recalled], conversation: str, rules: str
) -> str:
    sections = (
        _section("Personality", personality(soul)),
        _section("Current Perception", _facts(perception)),
        memory_section(memories),
        _section("Recent Conversation", conversation),
        _section("Rules", rules),
    )
    return "\n".join(filter(None, sections))
