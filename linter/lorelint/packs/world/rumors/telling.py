"""Writes the memory that a witness or an onlooker is owed, and tells whether they have one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from lorelint.documents.layout import Bare, document
from lorelint.editing.events import Event
from lorelint.editing.steps import FileStep
from lorelint.model import Refused
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.kinds import AUDIENCE_FIELDS
from lorelint.packs.world.memories.field_rules import check_added_references
from lorelint.packs.world.names import TITLES, slug_of
from lorelint.packs.world.references import ORIGIN, is_known_subject
from lorelint.packs.world.rumors.passing_on import rumor_slug, rumor_weight, sighting_slug
from lorelint.packs.world.settings import WorldSettings, project_wordings
from lorelint.packs.world.timeline.rules import keeps_to_timeline
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.sources.snapshot import base_name
from lorelint.wording import quoted

if TYPE_CHECKING:
    from lorelint.editing.renaming import Renamer
    from lorelint.editing.workspace import Workspace

_FIELDS_PASSED_ON = frozenset(("date", "subject", "emotional_valence", "weight"))
# This leaves room for a date and a number, within the 255 bytes that a file's name may have.
_LONGEST_SLUG = 230


def origin_of(memory: Record, folder: Folder) -> str:
    """Return the `origin` of any memory that came from this one."""
    return f"{folder.id}/{memory.name}"


def can_be_told(memory: Record, folder: Folder) -> bool:
    """Return whether all the fields that a rumor takes from a memory are valid."""
    if not memory.fields.keys() >= _FIELDS_PASSED_ON or memory.is_invalid_at("tags"):
        return False
    # Until this is mended, a witness may turn out to be an onlooker.
    if memory.is_invalid_at("onlookers"):
        return False
    for name in _referring_fields(memory):
        if memory.is_invalid_at(name):
            return False
    if any(check_added_references(memory, folder)):
        return False
    return is_known_subject(memory.fields["subject"], folder)


def _referring_fields(memory: Record) -> list[str]:
    """Return the top-level fields of a memory that `[references]` names, or names something in."""
    names = []
    for path, spec in memory.kind.references.items():
        if spec.is_from_settings:
            names.append(path.steps[0])
    return names


def audience_of(memory: Record) -> dict[str, str]:
    """Return the field that lists each witness and onlooker, by their id. One in both is an onlooker."""
    audience = {}
    for field in AUDIENCE_FIELDS:
        for npc in memory.fields.get(field, ()):
            if npc is not None:
                audience[npc] = field
    return audience


def is_onlooker(npc: str, memory: Record) -> bool:
    """Return whether a memory lists the NPC with this id among those who saw it."""
    return npc in memory.fields.get("onlookers", ())


def _event_slug(memory: Record) -> str:
    """Return a memory's slug, less the `saw-` that marks it as an onlooker's."""
    slug = slug_of(memory.name)
    if memory.get("origin") and memory.get("source") == "direct":
        return slug.removeprefix("saw-")
    return slug


def _slug_for(hearer: Folder, memory: Record) -> str:
    """Return the slug of the memory that an NPC gets from this one."""
    if is_onlooker(hearer.id, memory):
        return sighting_slug(_event_slug(memory))
    return rumor_slug(_event_slug(memory))


def _is_enough(received: Record, hearer: Folder, memory: Record) -> bool:
    """Return whether `received` is all that an NPC is owed of a memory. Hearsay is not, for an onlooker."""
    return received.get("source") != "rumor" or not is_onlooker(hearer.id, memory)


def _seems_meant_to_name(rumor: Record, origin: str, hearer: Folder) -> bool:
    """Return whether a rumor's `origin` is this one, or names nothing and so is probably a slip for it."""
    written = rumor.fields["origin"]
    if written == origin:
        return True
    teller = written.partition("/")[0]
    # What a third NPC remembers must make no difference, or every new memory would bear on all.
    if teller != origin.partition("/")[0] and hearer.world.is_npc(teller):
        return False
    return not ORIGIN.exists(written, rumor.path, hearer.state)


def has_heard(hearer: Folder, memory: Record, origin: str) -> bool:
    """Return whether an NPC has a memory that came from this one, or an invalid one that seems meant to."""
    # A memory's name starts with `YYYY-MM-DD`.
    date = memory.name[:10]
    # Looking under the usual name first spares reading all of the hearer's memories.
    usual = hearer.memory(f"{date}_{_slug_for(hearer, memory)}.md")
    is_candidate = usual and "origin" in usual.fields and _is_enough(usual, hearer, memory)
    if usual and is_candidate and _seems_meant_to_name(usual, origin, hearer):
        return True
    named_origins, unreadable_text = hearer.origins
    # An unreadable memory that holds the origin anywhere is taken to be the rumor.
    if origin in unreadable_text:
        return True
    if origin not in named_origins:
        return False
    if not is_onlooker(hearer.id, memory):
        return True
    received = [own for own in hearer.memories if own.get("origin") == origin]
    return any(_is_enough(own, hearer, memory) for own in received)


def _npcs_named_in(slug: str, world: World) -> list[Folder]:
    """Return the NPCs whose id starts with one of a slug's words."""
    words = set(slug.split("-")) - TITLES
    similar_ids: set[str] = set()
    for word in words:
        similar_ids.update(world.npc_ids().around(word))
    folders = []
    for npc in sorted(similar_ids):
        folder = world.npc(npc) if npc.partition("-")[0] in words else None
        if folder:
            folders.append(folder)
    return folders


def _generate_body(memory: Record, gist: str, teller: Folder, hearer: Folder) -> str:
    """Return the text of what was heard or seen, in wording that suits the hearer's temperament."""
    from lorelint.packs.world.rumors.body import News, Person, rumor_body
    from lorelint.packs.world.rumors.wordings import shipped_wordings

    config = teller.state.config
    subject_id = memory.fields["subject"]
    subject = teller.world.npc(subject_id)
    slug = _event_slug(memory)
    others = []
    if not gist:
        others = [Person(npc.id, npc.name) for npc in _npcs_named_in(slug, teller.world)]
    news = News(
        teller=Person(teller.id, teller.name),
        subject=Person(subject_id, subject.name if subject else ""),
        slug=slug,
        gist=gist,
        body=memory.prose or "",
        others=tuple(others),
        is_retold=memory.get("source") == "rumor",
        is_english=config.settings.language == "en",
        is_interaction=memory.get("type") == "interaction",
        is_seen=is_onlooker(hearer.id, memory),
    )
    temperament = ""
    if hearer.soul:
        temperament = hearer.soul.get("core", "temperament") or ""
    return rumor_body(
        news, Person(hearer.id, hearer.name), temperament, project_wordings(config) or shipped_wordings()
    )


def _is_amended(state: State, path: str) -> bool:
    """Return whether an amendment is about a path."""
    for log_path in state.amendment_logs:
        log = state.file(log_path)
        if log and any(amendment.get("path") == path for amendment in state.records(log)):
            return True
    return False


def _restore_rumor(
    workspace: "Workspace", memory: Record, origin: str, hearer: Folder, deleted: dict[str, bytes]
) -> str | None:
    """Bring back a hearer's deleted rumor of a memory, unless the deletion was meant. Return its path."""
    reader = workspace.config.reader(hearer.memory_kind)
    for path, content in deleted.items():
        rumor = reader.content(path, base_name(path), content)
        is_owed = rumor.get("origin") == origin and _is_enough(rumor, hearer, memory)
        is_lost = is_owed and not _is_amended(workspace.before, path)
        if not is_lost or not keeps_to_timeline(rumor, hearer):
            continue
        if path.endswith(".md") and not workspace.is_taken_in_any_case(path):
            workspace.put(path, content)
            workspace.events.append(Event("restored", path))
            return path
    return None


def _rumor_fields(memory: Record, teller: Folder, date: str) -> dict[str, object]:
    """Return the fields of a rumor of a memory, in the order in which they are written."""
    rumor_factor = WorldSettings.of(teller.settings).rumor_factor
    fields: dict[str, object] = {
        "date": date,
        "type": Bare("rumor"),
        "subject": memory.fields["subject"],
        "emotional_valence": Bare(memory.fields["emotional_valence"]),
        "weight": rumor_weight(memory.fields["weight"], rumor_factor),
        "source": Bare("rumor"),
        "faded": False,
        "fade_date": None,
    }
    if memory.get("tags"):
        fields["tags"] = memory.get("tags")
    # A project's own schema may have no `gist`.
    if memory.get("gist") and "gist" in teller.state.config.schemas["memory"].names:
        fields["gist"] = memory.get("gist")
    for name in _referring_fields(memory):
        if memory.get(name) is not None:
            fields.setdefault(name, memory.get(name))
    fields["origin"] = origin_of(memory, teller)
    return fields


def _sighting_fields(memory: Record, teller: Folder) -> dict[str, object]:
    """Return the fields in which an onlooker's memory differs from a rumor."""
    factor = WorldSettings.of(teller.settings).rumor_onlooker_factor
    return {
        "type": Bare("observation"),
        "weight": rumor_weight(memory.fields["weight"], factor),
        "source": Bare("direct"),
    }


def _add_required_fields(fields: dict[str, object], memory: Record, hearer: Folder) -> None:
    """Give a rumor whatever else a project's own schema requires, from the memory that it is of."""
    schema = hearer.state.config.reader(hearer.memory_kind).schema
    outline = schema.at(()) if schema else None
    if not outline or not memory.data:
        return
    for name in outline.get("required", ()):
        if name not in fields and name not in AUDIENCE_FIELDS and name in memory.data:
            fields[name] = memory.data[name]


def tell_rumor(
    workspace: "Workspace",
    memory: Record,
    teller: Folder,
    hearer: Folder,
    *,
    date: str | None = None,
    body: str | None = None,
) -> str:
    """Write a rumor of a memory that `can_be_told`, or an onlooker's memory of it, and return its path.

    A committed rumor that was deleted comes back in place of a generated one. Its name is never reused.
    """
    deleted = dict(workspace.deleted_files(hearer.memory_folder, workspace.config.settings.world))
    if body is None and date is None:
        restored = _restore_rumor(workspace, memory, origin_of(memory, teller), hearer, deleted)
        if restored:
            return restored
    fields = _rumor_fields(memory, teller, date or memory.fields["date"])
    if is_onlooker(hearer.id, memory):
        fields |= _sighting_fields(memory, teller)
    if body is None:
        fields["generated"] = True
        body = _generate_body(memory, str(fields.get("gist", "")), teller, hearer)
    _add_required_fields(fields, memory, hearer)
    text = document(fields, body)

    slug = _slug_for(hearer, memory)[:_LONGEST_SLUG].rstrip("-")
    deleted_names = {base_name(path) for path in deleted}
    name = workspace.free_name(hearer.memory_folder, f"{fields['date']}_{slug}", barred=deleted_names)
    path = f"{hearer.memory_folder}/{name}"
    for fault in workspace.config.reader(hearer.memory_kind).text(path, name, text).faults:
        if fault.rule != "unknown-field":
            raise Refused(f"A rumor for {hearer.name} would not be a valid memory: {fault.message}.")
    workspace.create(path, text)
    return path


@dataclass(frozen=True)
class TellRumor(FileStep):
    """Writes what the NPC with the id `hearer` heard or saw of a memory."""

    hearer: str
    is_seen: bool = False

    def take(self, renamer: "Renamer", record: Record) -> list[str]:
        """Write the hearer's memory of a record, and return its path in a list."""
        world = World.of(renamer.state)
        teller = world.folder_of(record.path)
        hearer = world.npc(self.hearer)
        assert teller and hearer
        return [tell_rumor(renamer.workspace, record, teller, hearer)]

    def title(self, made: list[str]) -> str:
        if self.is_seen:
            return f"Write the memory of what {quoted(self.hearer)} saw"
        return f"Write the rumor that {quoted(self.hearer)} hears"
