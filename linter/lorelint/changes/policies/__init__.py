"""What may happen to a published file of each kind."""

from lorelint.changes.change import Change
from lorelint.changes.policies.collections import CollectionPolicy
from lorelint.changes.policies.policy import LogPolicy, Policy
from lorelint.packs.agents.ledger.policy import LedgerPolicy
from lorelint.packs.world.memories.policy import MemoryPolicy
from lorelint.packs.world.souls.policy import SoulPolicy
from lorelint.records.kinds import Kind
from lorelint.records.units import Unit

_BY_NAME: dict[str | None, type[Policy]] = {
    None: Policy,
    "collection": CollectionPolicy,
    "memory": MemoryPolicy,
    "soul": SoulPolicy,
    "log": LogPolicy,
    "ledger": LedgerPolicy,
}


def policy_of(kind: Kind, change: Change, before: Unit, after: Unit) -> Policy:
    return _BY_NAME[kind.policy](change, before, after)
