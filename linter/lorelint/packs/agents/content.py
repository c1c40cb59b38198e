"""The ledgers, personas and anchors in one state of a project."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from lorelint.packs.agents.kinds import ANCHOR, LEDGER, LEXICON, PERSONA
from lorelint.packs.agents.ledger.unit import Ledger
from lorelint.records.record import File
from lorelint.records.state import PackContent
from lorelint.records.units import Unit
from lorelint.sources.snapshot import join

if TYPE_CHECKING:
    from lorelint.packs.agents.anchors.tokens import Lexicon

LEDGER_SUFFIX = "_memory.jsonl"
_PERSONA_NAME = "PERSONA_PROMPT.md"


class AgentFiles(PackContent):
    """The files that agents keep, in one state of a project."""

    pack = "agents"

    @property
    def anchor_folder(self) -> str:
        return join(self.state.settings.world, "anchors")

    @cached_property
    def ledgers(self) -> list[File]:
        return [file for file in self.state.files_of(LEDGER) if file.path not in self.state.amendment_logs]

    @cached_property
    def anchors(self) -> list[File]:
        return self.state.files_of(ANCHOR)

    @cached_property
    def lexicon(self) -> "Lexicon | None":
        """The anchors' lexicon, which is empty without a file, or None if the file has an error.

        It is in one unit with the anchors, so it need not be a `lookup`.
        """
        from lorelint.packs.agents.anchors.tokens import Lexicon

        records = self.state.read_all(self.state.files_of(LEXICON))
        if not records:
            return Lexicon.of({})
        [record] = records
        if any(fault.rule != "unknown-field" for fault in record.faults):
            return None
        return Lexicon.of(record.fields)

    def _personas(self) -> Iterator[File]:
        """Yield the persona of each agent that has a ledger, from `agents/` at the root or in the world."""
        agents = sorted({file.name.removesuffix(LEDGER_SUFFIX) for file in self.ledgers})
        settings = self.state.settings
        folders = ["agents"]
        if settings.allows_world and settings.world:
            folders.append(join(settings.world, "agents"))
        for folder in folders:
            for agent in agents:
                entry = self.state.list_folder(f"{folder}/{agent}").get(_PERSONA_NAME)
                if entry:
                    yield File(f"{folder}/{agent}/{_PERSONA_NAME}", _PERSONA_NAME, PERSONA, entry)

    def file_units(self) -> list[Unit]:
        """Return a unit for each ledger and each persona, and one for all the anchors with their lexicon."""
        units: list[Unit] = [Ledger(self.state, file.path, [file]) for file in self.ledgers]
        for persona in self._personas():
            units.append(Unit(self.state, persona.path, [persona]))
        anchor_files = self.anchors + self.state.files_of(LEXICON)
        if anchor_files:
            units.append(Unit(self.state, self.anchor_folder, anchor_files))
        return units
