"""The kinds of file that an agent keeps."""

from lorelint.documents import formats
from lorelint.records.kinds import Kind, in_world_folder

LEDGER = Kind(
    "ledger", formats.JSONL, lambda settings: settings.ledgers, "ledger", append_only=True, policy="ledger"
)
ANCHOR = Kind("anchor", formats.MARKDOWN, in_world_folder("anchors/*.[mM][dD]"), "anchor")
LEXICON = Kind("lexicon", formats.YAML, in_world_folder("anchors/lexicon.yaml"), "lexicon")
PERSONA = Kind("persona", formats.TEXT)
