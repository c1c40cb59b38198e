"""The fixes that write a memory's file, or move one."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from lorelint.documents.layout import Bare, document
from lorelint.editing.events import Event
from lorelint.editing.steps import FileStep
from lorelint.model import Refused
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.names import TITLES, slug_of
from lorelint.packs.world.rumors.passing_on import rumor_slug, rumor_weight
from lorelint.packs.world.settings import WorldSettings, project_wordings
from lorelint.records.parts import recovered
from lorelint.records.record import Record
from lorelint.sources.snapshot import base_name, parent
from lorelint.wording import quoted

if TYPE_CHECKING:
    from lorelint.editing.renaming import Renamer
    from lorelint.editing.workspace import Workspace


def origin_of(memory: Record, folder: Folder) -> str:
    """What another memory's `origin` is when it came from this one."""
    return f"{folder.id}/{memory.name}"


def rumor_stem(memory: Record, date: str) -> str:
    return f"{date}_{rumor_slug(slug_of(memory.name))[:230].rstrip('-')}"


def _named_in(slug: str, teller: Folder) -> list[Folder]:
    """The NPCs whose id starts with one of a slug's words."""
    state, words = teller.state, set(slug.split("-")) - TITLES
    near = {npc for word in words for npc in World.of(state).npc_ids().around(word)}
    return [
        each for npc in sorted(near) if npc.partition("-")[0] in words and (each := World.of(state).npc(npc))
    ]


def _worded(memory: Record, gist: str, teller: Folder, hearer: Folder) -> str:
    from lorelint.packs.world.rumors.body import News, Person, rumor_body
    from lorelint.packs.world.rumors.wordings import shipped

    config, subject = teller.state.config, memory.fields["subject"]
    about = teller.world.npc(subject)
    slug = slug_of(memory.name)
    news = News(
        teller=Person(teller.id, teller.name),
        subject=Person(subject, about.name if about else ""),
        slug=slug,
        gist=gist,
        body=memory.prose or "",
        others=() if gist else tuple(Person(each.id, each.name) for each in _named_in(slug, teller)),
        is_retold=memory.get("source") == "rumor",
        is_english=config.settings.language == "en",
    )
    temperament = (hearer.soul and hearer.soul.get("core", "temperament")) or ""
    return rumor_body(
        news, Person(hearer.id, hearer.name), temperament, project_wordings(config) or shipped()
    )


def _is_amended(workspace: "Workspace", path: str) -> bool:
    state = workspace.before
    for log in filter(None, map(state.file, state.amendment_logs)):
        if any(entry.get("path") == path for entry in state.records(log)):
            return True
    return False


def _restore_rumor(
    workspace: "Workspace", origin: str, hearer: Folder, deleted: dict[str, bytes]
) -> str | None:
    """Bring back a hearer's deleted rumor of a memory, unless the deletion was meant. Return its path."""
    reader = workspace.config.reader(hearer.memory_kind)
    for path, content in deleted.items():
        rumor = reader.content(path, base_name(path), content)
        is_lost = rumor.get("origin") == origin and not _is_amended(workspace, path)
        if is_lost and path.endswith(".md") and not workspace.is_taken_in_any_case(path):
            workspace.put(path, content)
            workspace.events.append(Event("restored", path))
            return path
    return None


def tell_rumor(
    workspace: "Workspace",
    memory: Record,
    teller: Folder,
    hearer: Folder,
    *,
    date: str | None = None,
    body: str | None = None,
) -> str:
    """Write a rumor of a memory that `can_be_told`, and return its path.

    A committed rumor that was deleted comes back in place of a generated one. Its name is never reused.
    """
    deleted = dict(workspace.deleted_files(hearer.memory_folder))
    if body is None and date is None:
        restored = _restore_rumor(workspace, origin_of(memory, teller), hearer, deleted)
        if restored:
            return restored
    heard = memory.fields
    settings = workspace.config.settings
    gist = heard.get("gist") if "gist" in workspace.config.schemas["memory"].names else None
    fields: dict[str, object] = {
        "date": date or heard["date"],
        "type": Bare("rumor"),
        "subject": heard["subject"],
        "emotional_valence": Bare(heard["emotional_valence"]),
        "weight": rumor_weight(heard["weight"], WorldSettings.of(settings).rumor_factor),
        "source": Bare("rumor"),
        "faded": False,
        "fade_date": None,
        **({"tags": heard["tags"]} if heard.get("tags") else {}),
        **({"gist": gist} if gist else {}),
        "origin": origin_of(memory, teller),
    }
    if body is None:
        fields["generated"] = True
        body = _worded(memory, gist or "", teller, hearer)
    reader = workspace.config.reader(hearer.memory_kind)
    # What a project's own schema demands besides, a rumor has from the memory that it is of.
    for name in ((reader.schema and reader.schema.at(())) or {}).get("required", ()):
        if name not in fields and name != "witnesses" and name in (memory.data or {}):
            fields[name] = (memory.data or {})[name]
    stem = rumor_stem(memory, str(fields["date"]))
    name = workspace.free_name(hearer.memory_folder, stem, barred={base_name(path) for path in deleted})
    path = f"{hearer.memory_folder}/{name}"
    text = document(fields, body)
    for fault in reader.text(path, name, text).faults:
        if fault.rule != "unknown-field":
            raise Refused(f"A rumor for {hearer.name} would not be a valid memory: {fault.message}.")
    workspace.create(path, text)
    return path


@dataclass(frozen=True)
class TellRumor(FileStep):
    hearer: str

    def take(self, renamer: "Renamer", record: Record) -> list[str]:
        teller, hearer = (
            World.of(renamer.state).folder_of(record.path),
            World.of(renamer.state).npc(self.hearer),
        )
        assert teller and hearer
        return [tell_rumor(renamer.workspace, record, teller, hearer)]

    def title(self, made: list[str]) -> str:
        return f"Write the rumor that {quoted(self.hearer)} hears"


@dataclass(frozen=True)
class RenameMemory(FileStep):
    name: str

    def take(self, renamer: "Renamer", record: Record) -> list[str]:
        folder, name = parent(record.path), self.name
        workspace, path = renamer.workspace, f"{folder}/{name}"
        is_blocked = name in workspace.overlay.list(folder) or workspace.unportable(path, record.path)
        if name != record.name.lower() or is_blocked:
            name = workspace.free_name(folder, name.removesuffix(".md"))
        renamer.move(record.path, path := f"{folder}/{name}")
        return [path]

    def title(self, made: list[str]) -> str:
        return f"Rename this file to {quoted(base_name(made[0]), 300)}"


class Part(NamedTuple):
    """A new memory beside another, named `<stem>-2.md` or the next that is free."""

    stem: str
    text: str


class _Siblings:
    """What one round of fixes knows of a folder, so that it is not worked out again for each part."""

    def __init__(self, folder: Folder) -> None:
        self.numbers: dict[str, int] = {}
        self._folder, self._by_prose = folder, dict[str, list[Record]]()
        for memory in folder.memories:
            self._by_prose.setdefault(memory.prose or memory.text, []).append(memory)

    def have(self, part: Part, record: Record) -> bool:
        """Whether a run that was stopped halfway wrote this part already, perhaps with repairs."""
        if f"{part.stem}-2.md" not in self._folder.memory_names:
            return False
        read = recovered(self._folder.state.config.reader(record.kind), record, part.text)
        for key in (read.prose or part.text, part.text):
            for sibling in (alike := self._by_prose.get(key, [])):
                is_numbered = sibling.name.removeprefix(f"{part.stem}-").removesuffix(".md").isdigit()
                has_fields = all(sibling.fields.get(name) == value for name, value in read.fields.items())
                if is_numbered and (has_fields or sibling.text == part.text):
                    alike.remove(sibling)
                    return True
        return False


@lru_cache(maxsize=1)
def _siblings(renamer: "Renamer", folder: str) -> _Siblings:
    owner = World.of(renamer.state).folder_of(folder)
    assert owner
    return _Siblings(owner)


@dataclass(frozen=True)
class SplitUp(FileStep):
    """Leaves the text `first` in a file, and gives each of the `others` a file of its own."""

    first: str
    others: tuple[Part, ...]
    reshapes = True

    def take(self, renamer: "Renamer", record: Record) -> list[str]:
        workspace, folder, texts = renamer.workspace, parent(record.path), {}
        siblings = _siblings(renamer, folder)
        for part in (part for part in self.others if not siblings.have(part, record)):
            name = workspace.free_name(folder, part.stem, siblings.numbers.get(part.stem, 2))
            siblings.numbers[part.stem] = int(name[len(part.stem) + 1 : -3]) + 1
            workspace.claim(path := f"{folder}/{name}")
            texts[path] = part.text
        for path, text in texts.items():
            workspace.create(path, text)
        workspace.rewrite(workspace.path_now(record.path), self.first)
        return list(texts)

    def title(self, made: list[str]) -> str:
        return "Give each memory a file of its own"
