"""How a fault can hide the findings of the core's rules. A rule names one of these as its `masking`."""

from typing import TYPE_CHECKING

from lorelint.documents.text import without_white_space
from lorelint.model import Finding
from lorelint.rules.rule import Masking

if TYPE_CHECKING:
    from lorelint.changes.lineage import Lineage


def _never(lineage: "Lineage", had_finding: bool) -> bool:
    return False


def _had_a_wrong_path(lineage: "Lineage", had_finding: bool) -> bool:
    """Return whether the old file was misplaced, or already had this finding about its name."""
    return lineage.was_misplaced or had_finding


def _had_unchecked_bytes(lineage: "Lineage", had_finding: bool) -> bool:
    """Return whether the old file was unreadable in a place where no rule read it."""
    return lineage.was_misplaced and lineage.was_unreadable


def _had_the_text(lineage: "Lineage", finding: Finding) -> bool | None:
    """Return whether the old file held the text at fault, if its text is known."""
    if lineage.was_unreadable:
        return None
    return without_white_space(finding.offending) in without_white_space(lineage.old.text)


def _lacked_front_matter(lineage: "Lineage", finding: Finding) -> bool | None:
    """Return whether the old file had no front matter either, if it is still at its path."""
    if lineage.old.path != lineage.new.path:
        return None
    return not lineage.old.body_start


PLACE = Masking(was_there=_never)
NAME = Masking(was_there=_had_a_wrong_path)
BYTES = Masking(was_there=_had_unchecked_bytes, makes_unreadable=True)
JSON = Masking(is_inherited=_had_the_text, makes_unreadable=True)
YAML = Masking(is_inherited=_had_the_text, is_once_per_file=True)
FRONT_MATTER = Masking(is_inherited=_lacked_front_matter, is_once_per_file=True)
# For a file into which several records were written by mistake, one after another.
RUN_TOGETHER = Masking(is_once_per_file=True)
CLASH = Masking(is_clash=True)
