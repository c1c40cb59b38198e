"""`show --about`: who remembers a subject, and what each thinks of it."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from lorelint.actions.arguments import checked
from lorelint.actions.skipped import OnSkip, Skipped, ignore, is_readable
from lorelint.documents.text import composed
from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError
from lorelint.packs.world.arguments import require_world_in
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.references import SUBJECT
from lorelint.records import kinds
from lorelint.records.record import Record
from lorelint.wording import choices, quoted, suggestion

_SIGNS = {"positive": 1, "negative": -1}


class Impression(NamedTuple):
    """One memory of a subject. `id` is its file's name, and `fields` are those that are valid."""

    id: str
    path: str
    fields: dict[str, Any]
    text: str


class Opinion(NamedTuple):
    """What one NPC thinks of a subject, and their memories of it, oldest first."""

    id: str
    name: str
    alive: bool | None
    opinion: float
    memories: list[Impression]


def opinion_from(memories: Iterable[Mapping[str, Any]]) -> float:
    """Add up the weights in the fields of unfaded memories: negative ones below zero, and no neutral one."""
    weights = []
    for fields in memories:
        if not fields.get("faded"):
            sign = _SIGNS.get(fields.get("emotional_valence", ""), 0)
            weights.append(sign * fields.get("weight", 0))
    # Binary fractions leave a trace, as in 0.7 - 0.4. Adding zero turns -0.0 into 0.0.
    return round(math.fsum(weights), 9) + 0.0


def readable_memories(folder: Folder, on_skip: OnSkip) -> Iterator[Record]:
    """Yield a folder's memories that can be read and are not excluded, and then let the folder drop them."""
    excludes = folder.state.config.excludes
    for file in folder.files:
        if file.kind is kinds.BLOCKED and not excludes(file.path):
            on_skip(Skipped(file.path, None, "it is a link, or a folder that cannot be read"))
    for memory in folder.memories:
        if not excludes(memory.path) and is_readable(memory, on_skip):
            yield memory
    folder.release()


def _impression(memory: Record) -> Impression:
    # Files share the values of their equal lines, and the caller may edit what it gets.
    return Impression(memory.name, memory.path, deepcopy(memory.fields), (memory.prose or "").strip())


def _unknown_subject(subject: str, world: World, remembered: Sequence[str]) -> LoreError:
    """Return the error for a subject that does not exist, with a guess at which was meant."""
    hint = suggestion(subject, [*SUBJECT.values("", world.state), *remembered])
    called = sorted(world.npcs_called(subject))
    if called:
        hint = f"Did you mean {choices(called)}?"
    return LoreError(f"There is no subject {quoted(subject)}.", field="subject", hint=hint)


@checked
def show_about(root: StrPath, subject: str, *, on_skip: OnSkip = ignore) -> list[Opinion]:
    """Return each NPC who has an unfaded memory of a subject, lowest opinion first."""
    state = Project(root).state()
    world = require_world_in(state)
    subject = composed(subject)
    remembered: set[str] = set()
    opinions = []
    for folder in world.folders:
        about_it = []
        for memory in readable_memories(folder, on_skip):
            if "subject" in memory.fields:
                memory_subject = composed(memory.fields["subject"])
                remembered.add(memory_subject)
                if memory_subject == subject:
                    about_it.append(memory)
        # This also skips an NPC with no memory of the subject.
        if folder.is_town or all(memory.fields.get("faded") for memory in about_it):
            continue
        opinion = opinion_from(memory.fields for memory in about_it)
        memories = [_impression(memory) for memory in about_it]
        opinions.append(Opinion(folder.id, folder.name, folder.fact("alive"), opinion, memories))
    if subject not in remembered and not SUBJECT.exists(subject, "", state):
        raise _unknown_subject(subject, world, sorted(remembered))
    return sorted(opinions, key=lambda npc: (npc.opinion, npc.id))
