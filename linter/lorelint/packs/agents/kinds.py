"""The kinds of file that an agent keeps."""

import glob
from collections.abc import Callable

from lorelint.documents import formats
from lorelint.packs.agents.settings import AgentSettings
from lorelint.records.kinds import Kind
from lorelint.settings import Settings
from lorelint.sources.snapshot import join


def _ledger_patterns(settings: Settings) -> tuple[str, ...]:
    return AgentSettings.of(settings).ledgers


def _in_world_folder(pattern: str) -> Callable[[Settings], tuple[str, ...]]:
    """Return the `files` of a kind that a pattern finds in the world folder."""

    def patterns(settings: Settings) -> tuple[str, ...]:
        if not settings.allows_world:
            return ()
        return (join(glob.escape(settings.world), pattern),)

    return patterns


LEDGER = Kind("ledger", formats.JSONL, _ledger_patterns, "ledger", append_only=True)
ANCHOR = Kind("anchor", formats.MARKDOWN, _in_world_folder("anchors/*.[mM][dD]"), "anchor")
LEXICON = Kind("lexicon", formats.YAML, _in_world_folder("anchors/lexicon.yaml"), "lexicon")
PERSONA = Kind("persona", formats.TEXT)
