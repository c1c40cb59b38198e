"""A world as the atlas shows it: who there is, what they remember, and what is wrong where."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from lorelint.documents.text import Malformed, composed, decode
from lorelint.model import Finding, Report, Severity
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.names import MEMORY_NAME, date_in
from lorelint.packs.world.timeline.actions import Fate, fates
from lorelint.records.parts import parts
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.site.privacy import PublicFiles, public_report, public_text
from lorelint.site.text import label, title
from lorelint.slugs import is_id
from lorelint.sources.snapshot import Entry, base_name, parent

_TITLE = re.compile(r"\A\s*# +(\S.*)")
_LONGEST_ID = 100


def digest(text: str) -> str:
    """A name for a page or an anchor, when the writer's own would not do in an address."""
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:12]


def readable(state: State, record: Record) -> Record:
    """Return a file's record as the atlas may show it: as much as can be made out, less its comments."""
    record = _legible(state, record)
    text = public_text(record)
    if text == record.text:
        return record
    return state.config.reader(record.kind).text(record.path, record.name, text)


def _legible(state: State, record: Record) -> Record:
    """Return as much as can be made out of a file that is not UTF-8, and any other record as it is."""
    if not record.has_fault("unreadable-file") or state.entry(record.path) is not Entry.FILE:
        return record
    reader = state.config.reader(record.kind)
    try:
        raw = reader.raw(state.snapshot, record.path)
        text = decode(raw.decode(json.detect_encoding(raw), "replace").encode(), record.kind.max_bytes)
        return reader.text(record.path, record.name, text)
    except Malformed:
        return record


def has_error(findings: list[Finding]) -> bool:
    return any(finding.severity is Severity.ERROR for finding in findings)


@dataclass(frozen=True, eq=False)
class Memory:
    """One memory. `file` is as it was read, and `record` is what could be recovered of this part of it."""

    owner: "Owner"
    file: Record
    record: Record
    part: int
    findings: list[Finding]

    @cached_property
    def anchor(self) -> str:
        name = self.file.name
        stem = name.removesuffix(".md") if MEMORY_NAME.fullmatch(name) else digest(name)
        return stem if self.part == 1 else f"{stem}--{self.part}"

    @property
    def url(self) -> str:
        return f"{self.owner.url}#{self.anchor}"

    @cached_property
    def title(self) -> str:
        slug = date_in(self.file.name.removesuffix(".md"))[1]
        subject = (
            World.of(self.owner.folder.state).npc(self.fields["subject"])
            if "subject" in self.fields
            else None
        )
        name = (subject and subject.name) or ""
        words = title(slug, f"{self.record.prose or ''}, {name}") or "Untitled"
        return words if self.part == 1 else f"{words} ({self.part})"

    @cached_property
    def date(self) -> str | None:
        date = self.record.fields.get("date") or date_in(self.file.name)[0]
        return date if date and self.owner.folder.state.is_date(date) else None

    @property
    def fields(self) -> dict[str, Any]:
        return self.record.fields

    @property
    def is_broken(self) -> bool:
        return has_error(self.findings)


@dataclass(frozen=True, eq=False)
class Owner:
    """An NPC or a town. `findings` are all those in its folder."""

    folder: Folder
    page: str
    soul: Record | None
    findings: list[Finding]
    memories: list[Memory] = field(default_factory=list)

    @property
    def url(self) -> str:
        return f"{self.page}.html"

    @cached_property
    def name(self) -> str:
        if self.folder.is_town:
            heading = _TITLE.match(self.soul.text) if self.soul else None
            return heading[1][:80].strip() if heading else label(self.folder.id) or self.folder.id
        if self.soul is None:
            return self.folder.id
        return self.folder.name or self.folder.id

    @property
    def town(self) -> str:
        """The path of the town's folder."""
        return parent(self.folder.path if self.folder.is_town else parent(self.folder.path))

    def get(self, *keys: str) -> Any:
        return self.soul.get(*keys) if self.soul else None

    @cached_property
    def _by_name(self) -> dict[str, Memory]:
        return {composed(memory.file.name): memory for memory in self.memories if memory.part == 1}

    def memory(self, name: str | None) -> Memory | None:
        return self._by_name.get(composed(name or ""))

    @cached_property
    def own_findings(self) -> list[Finding]:
        """The findings that no memory shows."""
        shown = {memory.file.path for memory in self.memories}
        return [finding for finding in self.findings if finding.path not in shown]


class Survey:
    """All that the atlas shows of a world. `hides` tells which files are left out."""

    def __init__(self, state: State, report: Report) -> None:
        files = PublicFiles(state)
        self.state = state
        self.hides = files.hides
        self.report = public_report(state, files, report)
        self.findings: defaultdict[str, list[Finding]] = defaultdict(list)
        within: defaultdict[Folder | None, list[Finding]] = defaultdict(list)
        for finding in self.report.findings:
            self.findings[finding.path].append(finding)
            within[World.of(state).folder_of(finding.path)].append(finding)
        self.fates: dict[str, Fate] = fates(state, World.of(state).folders)
        owners = (self._owner(folder, within[folder]) for folder in World.of(state).folders)
        self.owners = {
            owner.folder: owner for owner in owners if owner.soul or owner.memories or owner.findings
        }
        everyone = sorted(self.owners.values(), key=lambda owner: owner.name.casefold())
        self.towns = [owner for owner in everyone if owner.folder.is_town]
        self.npcs = [owner for owner in everyone if not owner.folder.is_town]
        self.memories = [memory for owner in everyone for memory in owner.memories]

    def _owner(self, folder: Folder, findings: list[Finding]) -> Owner:
        is_plain = is_id(folder.id) and len(folder.id) <= _LONGEST_ID
        is_first = folder.is_town or World.of(self.state).namesakes(folder.id)[0] is folder
        name = folder.id if is_plain and is_first else digest(folder.path)
        is_shown = folder.soul and not self.hides(folder.soul_path)
        soul = readable(self.state, folder.soul) if folder.soul and is_shown else None
        owner = Owner(folder, f"{'town' if folder.is_town else 'npc'}-{name}", soul, findings)
        owner.memories.extend(sorted(self._memories(owner), key=lambda memory: memory.date or "~"))
        return owner

    def _memories(self, owner: Owner) -> Iterator[Memory]:
        reader = self.state.config.reader(owner.folder.memory_kind)
        for file in owner.folder.memories:
            if not self.hides(file.path):
                for number, part in enumerate(parts(reader, readable(self.state, file)) or [file], 1):
                    yield Memory(owner, file, part, number, self.findings.get(file.path, []))

    def npc(self, npc: str | None) -> Owner | None:
        folder = World.of(self.state).npc(npc) if npc else None
        return self.owners.get(folder) if folder else None

    def town_name(self, path: str) -> str:
        return next((town.name for town in self.towns if town.town == path), label(base_name(path)))

    def origin(self, memory: Memory) -> Memory | None:
        """The memory that this one came from, if it can be found."""
        npc, _, name = memory.fields.get("origin", "").partition("/")
        teller = self.npc(npc)
        found = teller.memory(name) if teller else None
        return None if found is memory else found

    @cached_property
    def retellings(self) -> dict[Memory, list[Memory]]:
        """For each memory that was passed on, what it became, oldest first."""
        found: dict[Memory, list[Memory]] = {}
        for memory in sorted(self.memories, key=lambda memory: memory.date or "~"):
            if origin := self.origin(memory):
                found.setdefault(origin, []).append(memory)
        return found

    def url_of(self, path: str) -> str | None:
        """Where the atlas shows a file."""
        folder = World.of(self.state).folder_of(path)
        owner = self.owners.get(folder) if folder else None
        if owner is None:
            return None
        memory = owner.memory(base_name(path))
        return memory.url if memory and memory.file.path == path else owner.url
