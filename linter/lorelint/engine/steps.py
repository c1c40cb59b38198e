"""Takes the steps of a fix in a workspace."""

from lorelint.documents.layout import Bare, document
from lorelint.engine.renaming import Renamer
from lorelint.engine.workspace import Workspace
from lorelint.lore.names import free_name, slug_of
from lorelint.lore.rumors import rumor_body, rumor_weight
from lorelint.model import Refused
from lorelint.records import editing
from lorelint.records.parts import recovered
from lorelint.records.record import Record
from lorelint.records.units import Folder
from lorelint.rules.memories import origin_of, rumor_stem
from lorelint.rules.rule import Fix, RenameField, RenameMemory, Rewrite, SetField, SplitOff, TellRumor
from lorelint.sources.snapshot import parent


def _free(workspace: Workspace, folder: str, stem: str, first: int = 1) -> str:
    return free_name(stem, lambda name: workspace.is_taken(f"{folder}/{name}"), first)


def tell_rumor(
    workspace: Workspace,
    memory: Record,
    teller: Folder,
    hearer: Folder,
    *,
    date: str | None = None,
    body: str | None = None,
) -> str:
    """Writes a rumor of a memory that `can_be_told`, and returns its path."""
    heard, settings = memory.fields, workspace.config.settings
    fields: dict[str, object] = {
        "date": date or heard["date"],
        "type": Bare("rumor"),
        "subject": heard["subject"],
        "emotional_valence": Bare(heard["emotional_valence"]),
        "weight": rumor_weight(heard["weight"], settings.rumor_factor),
        "source": Bare("rumor"),
        "faded": False,
        "fade_date": None,
        **({"tags": heard["tags"]} if heard.get("tags") else {}),
        "origin": origin_of(memory, teller),
    }
    if body is None:
        about = teller.world.npc(heard["subject"])
        fields["generated"] = True
        body = rumor_body(
            teller=teller.name,
            slug=slug_of(memory.name),
            temperament=(hearer.soul and hearer.soul.get("core", "temperament")) or "",
            valence=heard["emotional_valence"],
            hearer=hearer.id,
            retold=heard.get("source") == "rumor",
            about=about.name if about else "",
        )
    reader = workspace.config.reader(hearer.memory_kind)
    # What a project's own schema demands besides, a rumor has from the memory that it is of.
    for name in ((reader.schema and reader.schema.at(())) or {}).get("required", ()):
        if name not in fields and name != "witnesses" and name in (memory.data or {}):
            fields[name] = (memory.data or {})[name]
    name = _free(workspace, hearer.memory_folder, rumor_stem(memory, str(fields["date"])))
    path, text = f"{hearer.memory_folder}/{name}", document(fields, body)
    for fault in reader.text(path, name, text).faults:
        if fault.rule != "unknown-field":
            raise Refused(f"A rumor for {hearer.name} would not be a valid memory: {fault.message}.")
    workspace.create(path, text)
    return path


class Mender:
    """Applies fixes that were found in the workspace's world as it is when this is made."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.world = workspace, workspace.world
        self._renamer = Renamer(workspace)
        self._numbers: dict[str, int] = {}
        self._by_prose: dict[str, dict[str, list[Record]]] = {}

    def _folder(self, record: Record) -> Folder:
        folder = self.world.folder_of(record.path)
        assert folder is not None
        return folder

    def _is_split_off(self, record: Record, step: SplitOff) -> bool:
        """Whether a run that was stopped halfway wrote this part already, perhaps with repairs."""
        folder = self._folder(record)
        if f"{step.stem}-2.md" not in folder.memory_names:
            return False
        if folder.path not in self._by_prose:
            self._by_prose[folder.path] = {}
            for memory in folder.memories:
                self._by_prose[folder.path].setdefault(memory.prose or memory.text, []).append(memory)
        part = recovered(self.workspace.config.reader(record.kind), record, step.text)
        for key in (part.prose or step.text, step.text):
            for sibling in (alike := self._by_prose[folder.path].get(key, [])):
                is_numbered = sibling.name.removeprefix(f"{step.stem}-").removesuffix(".md").isdigit()
                has_fields = all(sibling.fields.get(name) == value for name, value in part.fields.items())
                if is_numbered and (has_fields or sibling.text == step.text):
                    alike.remove(sibling)
                    return True
        return False

    def _split_off(self, record: Record, steps: list[SplitOff]) -> list[str]:
        folder, texts = parent(record.path), {}
        for step in steps:
            if not self._is_split_off(record, step):
                stem = f"{folder}/{step.stem}"
                name = _free(self.workspace, folder, step.stem, self._numbers.get(stem, 2))
                self._numbers[stem] = int(name[len(step.stem) + 1 : -3]) + 1
                self.workspace.claim(path := f"{folder}/{name}")
                texts[path] = step.text
        for path, text in texts.items():
            self.workspace.create(path, text)
        return list(texts)

    def apply(self, record: Record, fix: Fix) -> list[str]:
        """Takes all of a fix's steps, or raises `Refused`. Returns the paths of the files that it made."""
        workspace, first = self.workspace, fix.steps[0]
        if isinstance(first, TellRumor):
            hearer = self.world.npc(first.hearer)
            assert hearer is not None
            return [tell_rumor(workspace, record, self._folder(record), hearer)]
        if isinstance(first, RenameMemory):
            folder = self._folder(record)
            name = first.name
            if name != record.name.lower() or name in workspace.overlay.list(folder.memory_folder):
                name = _free(workspace, folder.memory_folder, name.removesuffix(".md"))
            self._renamer.move(record.path, path := f"{folder.memory_folder}/{name}")
            return [path]
        reader, record = workspace.config.reader(record.kind), workspace.now(record)
        edited = record
        for step in fix.steps:
            if isinstance(step, SetField):
                edited = editing.with_values(reader, edited, {step.keys: step.value})
            elif isinstance(step, RenameField):
                edited = editing.with_name(reader, edited, *step)
        parts = [step for step in fix.steps if isinstance(step, SplitOff)]
        made = self._split_off(record, parts) if parts else []
        workspace.rewrite(record.path, first.text if isinstance(first, Rewrite) else edited.text)
        return made
