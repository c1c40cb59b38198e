"""A world as the atlas shows it: who there is, what they remember, and what is wrong where."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from lorelint.documents.text import composed
from lorelint.model import Finding
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.names import MEMORY_NAME, date_in
from lorelint.packs.world.timeline.actions import Fate, fates
from lorelint.records.parts import parts
from lorelint.records.record import Record
from lorelint.site.survey import Survey, digest, has_error, public_record
from lorelint.site.text import label
from lorelint.slugs import is_id
from lorelint.sources.snapshot import base_name, parent

_OPENING_HEADING = re.compile(r"\A\s*# +(?P<title>\S.*)")
_MID_SENTENCE_CAPITAL = re.compile(r"(?<=[a-z,] )[A-Z][a-z]*\b")
_LOWER_CASE_WORD = re.compile(r"\b[a-z]+\b")
_MAX_ID_LENGTH = 100
_MAX_NAME_LENGTH = 80


def title_from_slug(slug: str, body: str) -> str:
    """Return a slug as words. A slug has no capitals, so names get theirs back from the body."""
    names = {name.lower(): name for name in _MID_SENTENCE_CAPITAL.findall(body)}
    common_words = set(_LOWER_CASE_WORD.findall(body))
    words = []
    for word in label(slug).split():
        if word in names and word not in common_words:
            words.append(names[word])
        else:
            words.append(word)
    return " ".join(words)


@dataclass(frozen=True, eq=False)
class MemoryView:
    """One memory. An engine may run several together in one `file`, and `record` is the `part`th of them."""

    owner: "OwnerView"
    file: Record
    record: Record
    part: int
    findings: list[Finding]

    @cached_property
    def fragment(self) -> str:
        """Its id on its owner's page."""
        name = self.file.name
        stem = name.removesuffix(".md")
        if not MEMORY_NAME.fullmatch(name):
            stem = digest(name)
        if self.part == 1:
            return stem
        return f"{stem}--{self.part}"

    @property
    def url(self) -> str:
        return f"{self.owner.url}#{self.fragment}"

    @property
    def is_seen(self) -> bool:
        """Whether it came from another's memory at first hand, as an onlooker's does."""
        return "origin" in self.fields and self.fields.get("source") == "direct"

    def _subject_name(self) -> str:
        """Return the name of the NPC whom the memory is about, or nothing if it is about no NPC."""
        if "subject" not in self.fields:
            return ""
        subject = World.of(self.owner.folder.state).npc(self.fields["subject"])
        if subject is None:
            return ""
        return subject.name

    @cached_property
    def title(self) -> str:
        """The words of its file name."""
        _, slug = date_in(self.file.name.removesuffix(".md"))
        # After a comma, the subject's name counts as capitals in mid-sentence.
        text = f"{self.record.prose or ''}, {self._subject_name()}"
        title = title_from_slug(slug, text) or "Untitled"
        if self.part == 1:
            return title
        return f"{title} ({self.part})"

    @cached_property
    def date(self) -> str | None:
        """Its `date`, or else the date in its file name, if that is a day of the calendar."""
        date_in_name, _ = date_in(self.file.name)
        date: str | None = self.fields.get("date") or date_in_name
        if date and self.owner.folder.state.is_date(date):
            return date
        return None

    @property
    def fields(self) -> dict[str, Any]:
        return self.record.fields

    @property
    def is_broken(self) -> bool:
        return has_error(self.findings)


def by_date(memory: MemoryView) -> str:
    """Return a key that sorts memories oldest first, and those with no date last."""
    # `~` sorts after every digit.
    return memory.date or "~"


@dataclass(frozen=True, eq=False)
class OwnerView:
    """An NPC or a town. `findings` are all those in its folder."""

    folder: Folder
    page: str
    soul: Record | None
    findings: list[Finding]
    memories: list[MemoryView] = field(default_factory=list)

    @property
    def url(self) -> str:
        return f"{self.page}.html"

    def _town_name(self) -> str:
        """Return the title that `town.md` opens with, or else a name made from the town's id."""
        if self.soul:
            heading = _OPENING_HEADING.match(self.soul.text)
            if heading:
                return heading["title"][:_MAX_NAME_LENGTH].strip()
        return label(self.folder.id) or self.folder.id

    @cached_property
    def name(self) -> str:
        if self.folder.is_town:
            return self._town_name()
        if self.soul is None:
            # The soul may be hidden, and then so is the name in it.
            return self.folder.id
        return self.folder.name or self.folder.id

    @property
    def town(self) -> str:
        """The path of the town's folder, which holds `environment` and `npcs`."""
        if self.folder.is_town:
            return parent(self.folder.path)
        return parent(parent(self.folder.path))

    def get(self, *keys: str) -> Any:
        """Return a valid field of the soul, or None."""
        if self.soul is None:
            return None
        return self.soul.get(*keys)

    @cached_property
    def _memories_by_name(self) -> dict[str, MemoryView]:
        return {composed(memory.file.name): memory for memory in self.memories if memory.part == 1}

    def memory(self, name: str | None) -> MemoryView | None:
        """Return the memory that has a file name, if the atlas shows one."""
        return self._memories_by_name.get(composed(name or ""))

    @cached_property
    def own_findings(self) -> list[Finding]:
        """The findings that no memory shows."""
        memory_paths = {memory.file.path for memory in self.memories}
        return [finding for finding in self.findings if finding.path not in memory_paths]


class WorldView:
    """All the NPCs, towns and memories that the atlas shows. The lists of owners are sorted by name."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._world = World.of(survey.state)
        self.fates: dict[str, Fate] = fates(survey.state, self._world.folders)
        findings_by_folder: defaultdict[Folder | None, list[Finding]] = defaultdict(list)
        for finding in survey.report.findings:
            findings_by_folder[self._world.folder_of(finding.path)].append(finding)
        self.owners: dict[Folder, OwnerView] = {}
        for folder in self._world.folders:
            owner = self._owner_view(folder, findings_by_folder[folder])
            if owner.soul or owner.memories or owner.findings:
                self.owners[folder] = owner
        owners = sorted(self.owners.values(), key=lambda owner: owner.name.casefold())
        self.towns = [owner for owner in owners if owner.folder.is_town]
        self.npcs = [owner for owner in owners if not owner.folder.is_town]
        self.memories: list[MemoryView] = []
        for owner in owners:
            self.memories += owner.memories

    def _page_name(self, folder: Folder) -> str:
        """Return the name of an owner's page. A hash stands in for an id that is odd, or is another's too."""
        is_plain = is_id(folder.id) and len(folder.id) <= _MAX_ID_LENGTH
        is_first = folder.is_town or self._world.namesakes(folder.id)[0] is folder
        name = folder.id
        if not (is_plain and is_first):
            name = digest(folder.path)
        if folder.is_town:
            return f"town-{name}"
        return f"npc-{name}"

    def _owner_view(self, folder: Folder, findings: list[Finding]) -> OwnerView:
        """Return an NPC or a town with the soul and the memories that the atlas may show."""
        survey = self._survey
        soul = None
        if folder.soul and not survey.hides(folder.soul_path):
            soul = public_record(survey.state, folder.soul)
        owner = OwnerView(folder, self._page_name(folder), soul, findings)
        reader = survey.state.config.reader(folder.memory_kind)
        for file in folder.memories:
            if survey.hides(file.path):
                continue
            records = parts(reader, public_record(survey.state, file)) or [file]
            for number, record in enumerate(records, 1):
                owner.memories.append(MemoryView(owner, file, record, number, survey.findings_in(file.path)))
        owner.memories.sort(key=by_date)
        return owner

    def npc(self, npc_id: str | None) -> OwnerView | None:
        """Return the NPC who has an id, if the atlas shows one."""
        if not npc_id:
            return None
        folder = self._world.npc(npc_id)
        if folder is None:
            return None
        return self.owners.get(folder)

    def town_name(self, path: str) -> str:
        """Return the name of the town in a folder, which need not have a `town.md`."""
        for town in self.towns:
            if town.town == path:
                return town.name
        return label(base_name(path))

    def origin(self, memory: MemoryView) -> MemoryView | None:
        """Return the other memory that this one was heard from, if the atlas shows it."""
        npc_id, _, name = memory.fields.get("origin", "").partition("/")
        teller = self.npc(npc_id)
        if teller is None:
            return None
        origin = teller.memory(name)
        if origin is memory:
            return None
        return origin

    @cached_property
    def retellings(self) -> dict[MemoryView, list[MemoryView]]:
        """For each memory that was passed on, the memories that it became, oldest first."""
        retellings: dict[MemoryView, list[MemoryView]] = {}
        for memory in sorted(self.memories, key=by_date):
            origin = self.origin(memory)
            if origin:
                retellings.setdefault(origin, []).append(memory)
        return retellings

    def url_of(self, path: str) -> str | None:
        """Return the address of the memory at a path, or else of the owner whose folder the path lies in."""
        folder = self._world.folder_of(path)
        if folder is None or folder not in self.owners:
            return None
        owner = self.owners[folder]
        memory = owner.memory(base_name(path))
        if memory and memory.file.path == path:
            return memory.url
        return owner.url
