"""The one rule that two packs share. Each extends it with the check for its own kinds."""

from collections.abc import Iterator

from lorelint.model import Severity
from lorelint.records.record import Record
from lorelint.records.units import Unit
from lorelint.rules import masking
from lorelint.rules.rule import Problem, Repair, rule

ID_FORM = "lower-case letters a to z and digits, joined by `-` or `_`"
# A file is renamed once every reference to it can be read.
_RENAME = Repair(stage=1, past_tense_label="renamed", leaves_file=True)


@rule("bad-file-name", Severity.ERROR, repair=_RENAME, masking=masking.NAME)
def bad_file_name(record: Record, unit: Unit) -> Iterator[Problem]:
    """A memory, an anchor or an NPC's folder is not named as it should be.

    A memory is `<date>_<slug>.md`, where the slug is lower-case words joined by `-`. NPCs' folders and
    anchors may join words with `_` too.

    Rename it with `lorelint rename`, or by hand if nothing refers to it yet. `lorelint fix` renames a
    memory whose `date` agrees with its name, and updates every reference to it.
    """
    # The packs' extensions of this rule find the problems.
    return iter(())
