"""The rules whose findings a fault can hide in an unusual way. Each names one of these as its `masking`."""

from typing import TYPE_CHECKING

from lorelint.documents.field_path import undotted
from lorelint.documents.text import squeezed
from lorelint.model import Finding
from lorelint.packs.agents.content import AgentFiles
from lorelint.packs.world.folders import World
from lorelint.rules.rule import Masking

if TYPE_CHECKING:
    from lorelint.changes.lineage import Lineage


def _witness_was_unknown(lineage: "Lineage", finding: Finding) -> bool:
    witness = World.of(lineage.change.base).npc(finding.offending)
    return bool(witness and (witness.is_blocked or (witness.soul and witness.fact("alive") is None)))


def _teller_was_blocked(lineage: "Lineage", finding: Finding) -> bool:
    teller = World.of(lineage.change.base).npc(finding.offending.partition("/")[0])
    return bool(teller and teller.is_blocked)


def _had_the_text(lineage: "Lineage", finding: Finding) -> bool | None:
    return None if lineage.was_unreadable else squeezed(finding.offending) in squeezed(lineage.old.text)


def _lacked_the_block(lineage: "Lineage", finding: Finding) -> bool:
    keys, data = undotted(finding.field), lineage.old.data
    return data is None or (bool(keys) and keys[0] not in data)


def _lacked_front_matter(lineage: "Lineage", _: Finding) -> bool | None:
    return not lineage.old.body_start if lineage.old.path == lineage.new.path else None


def _has_its_day(lineage: "Lineage", _: Finding) -> bool | None:
    return None if lineage.old.name[:10] == lineage.new.name[:10] else False


PLACE = Masking(was_there=lambda *_: False)
NAME = Masking(was_there=lambda lineage, had_one: lineage.was_misplaced or had_one)
BYTES = Masking(
    was_there=lambda lineage, _: lineage.was_misplaced and lineage.was_unreadable, is_breakage=True
)

JSON = Masking(is_inherited=_had_the_text, is_breakage=True)
YAML = Masking(is_inherited=_had_the_text, is_once_per_file=True)
FRONT_MATTER = Masking(is_inherited=_lacked_front_matter, is_once_per_file=True)
RUN_TOGETHER = Masking(is_once_per_file=True)
BLOCKS = Masking(is_inherited=_lacked_the_block)
DATE_IN_NAME = Masking(is_inherited=_has_its_day)
CLASH = Masking(is_clash=True)

WITNESS = Masking(was_hidden=_witness_was_unknown)
TELLER = Masking(was_hidden=_teller_was_blocked)
OWN_MEMORIES = Masking(was_hidden=lambda lineage, _: bool(lineage.folder and lineage.folder.is_blocked))
LEXICON = Masking(was_hidden=lambda lineage, _: AgentFiles.of(lineage.change.base).lexicon is None)
