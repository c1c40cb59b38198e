"""Lists the rules about an agent's files."""

from collections.abc import Iterator

from lorelint.model import Place
from lorelint.packs.agents.anchors import rules as anchors
from lorelint.packs.agents.ledger import rules as ledgers
from lorelint.packs.file_names import ID_FORM, bad_file_name
from lorelint.records.record import Record
from lorelint.records.units import Unit
from lorelint.rules.fields import cut_value
from lorelint.rules.files import unportable_name
from lorelint.rules.rule import Extension, PackRules, Problem
from lorelint.slugs import is_id


def _check_anchor_name(anchor: Record, unit: Unit) -> Iterator[Problem]:
    """Yield the `bad-file-name` problem of an anchor whose name is not an id followed by `.md`."""
    if not is_id(anchor.name.removesuffix(".md")):
        message = f"an anchor's name is {ID_FORM}, then `.md`, and this one is not"
        yield Problem(Place(), message, "Rename it.")


RULES = PackRules(
    topics={
        "Files and fields": (bad_file_name,),
        "Ledgers and anchors": (*ledgers.RULES, *anchors.RULES),
    },
    extensions=(
        Extension(bad_file_name, ("anchor",), _check_anchor_name),
        Extension(unportable_name, ("anchor", "ledger")),
        Extension(cut_value, ("anchor",)),
    ),
)
