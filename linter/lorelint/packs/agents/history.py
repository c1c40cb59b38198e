"""What an agent's files add to `diff` and `restore`: a ledger is told by its lessons, and by its agent."""

from collections.abc import Sequence

from lorelint.changes.change import Change
from lorelint.changes.history_hooks import HistoryHooks
from lorelint.changes.restoring.restorer import Restorer
from lorelint.changes.story import RecordEdit
from lorelint.changes.story.fields import one_line
from lorelint.changes.story.narrator import FileChanges, Narrator
from lorelint.packs.agents.content import LEDGER_SUFFIX
from lorelint.packs.agents.kinds import ANCHOR, LEDGER, LEXICON, PERSONA
from lorelint.records.kinds import Kind
from lorelint.records.record import File, Record
from lorelint.report.story.phrases import brief
from lorelint.report.story.words import StoryWords
from lorelint.sources.snapshot import base_name, parent
from lorelint.wording import spelled

_KIND_NAMES = {kind.name for kind in (LEDGER, ANCHOR, LEXICON, PERSONA)}
_LESSON_LEADS = {
    "MUST_DO": "Must: ",
    "MUST_NOT_DO": "Must not: ",
    "success_patterns": "",
    "failure_patterns": "",
}


class AgentNarrator(Narrator):
    title_fields = ("learning", *Narrator.title_fields)

    def group_name(self, file: File | Record) -> str:
        """Return the agent's name for a ledger."""
        if file.kind.name == LEDGER.name:
            return file.name.removesuffix(LEDGER_SUFFIX)
        return super().group_name(file)

    def record_name(self, record: Record) -> str | None:
        """Return the name of its folder for a persona."""
        if record.kind.name == PERSONA.name:
            return base_name(parent(record.path))
        return super().record_name(record)

    def summary(self, record: Record) -> str | None:
        """Return its lessons for a session's entry in a ledger."""
        if record.kind.name != LEDGER.name or not isinstance(record.data, dict):
            return super().summary(record)
        learnings = record.data.get("learnings")
        if not isinstance(learnings, dict):
            return super().summary(record)
        lessons = []
        for name, lead in _LESSON_LEADS.items():
            if isinstance(learnings.get(name), list):
                lessons += [lead + spelled(lesson) for lesson in learnings[name]]
        return one_line("; ".join(lessons) or spelled(learnings))


class AgentWords(StoryWords):
    records_title = "Ledgers, anchors and collections"

    def group_label(self, record: RecordEdit) -> str:
        if record.what == LEDGER.name:
            return f"{brief(record.group)}'s ledger"
        return super().group_label(record)


class LedgerRestorer(Restorer):
    def unique_name(self, entry: Record) -> object:
        return entry.fields.get("session_id")


class AgentHooks(HistoryHooks):
    def narrators(self, change: Change, files: FileChanges) -> Sequence[Narrator]:
        return [AgentNarrator(change, files.where(lambda file: file.kind.name in _KIND_NAMES))]

    def story_words(self) -> type[StoryWords]:
        return AgentWords

    def restorer(self, kind: Kind, change: Change) -> Restorer | None:
        if kind.name == LEDGER.name:
            return LedgerRestorer(change)
        return None
