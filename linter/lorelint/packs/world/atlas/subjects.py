"""What each memory is about, and what the NPCs think of it."""

from typing import NamedTuple

from lorelint.documents.text import composed
from lorelint.packs.world.asking.opinions import opinion_from
from lorelint.packs.world.atlas.views import MemoryView, OwnerView, WorldView
from lorelint.site.survey import digest
from lorelint.slugs import is_id

_MAX_ID_LENGTH = 100


class Holder(NamedTuple):
    """An NPC or a town, with its memories of one subject."""

    owner: OwnerView
    opinion: float
    memories: list[MemoryView]


class SubjectView(NamedTuple):
    """A subject. `npc` is set if it is one, and `holders` have the lowest opinion first."""

    page: str
    name: str
    npc: OwnerView | None
    holders: list[Holder]


def subject_page(subject: str) -> str:
    """Return the name of a subject's page. A hash stands in for a subject that is no plain id."""
    if is_id(subject) and len(subject) <= _MAX_ID_LENGTH:
        return f"about-{subject}"
    return f"about-{digest(composed(subject))}"


def _holders(memories_by_owner: dict[OwnerView, list[MemoryView]]) -> list[Holder]:
    """Return the NPCs by their opinions, and then the towns."""
    holders = []
    for owner, memories in memories_by_owner.items():
        holders.append(Holder(owner, opinion_from(memory.fields for memory in memories), memories))
    return sorted(holders, key=lambda holder: (holder.owner.folder.is_town, holder.opinion))


def subjects(world: WorldView) -> list[SubjectView]:
    """Return the subject of every memory that the atlas shows, by name."""
    by_subject: dict[str, dict[OwnerView, list[MemoryView]]] = {}
    for memory in world.memories:
        if "subject" in memory.fields:
            by_owner = by_subject.setdefault(composed(memory.fields["subject"]), {})
            by_owner.setdefault(memory.owner, []).append(memory)
    views = []
    for subject, by_owner in by_subject.items():
        npc = world.npc(subject)
        name = npc.name if npc else subject
        views.append(SubjectView(subject_page(subject), name, npc, _holders(by_owner)))
    return sorted(views, key=lambda view: view.name.casefold())
