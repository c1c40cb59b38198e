"""What may happen to a published file of each kind."""

from lorelint.changes.change import Change
from lorelint.changes.policies.collections import CollectionPolicy
from lorelint.changes.policies.policy import LogPolicy, Policy
from lorelint.records.kinds import Kind
from lorelint.records.units import Unit

_CORE_POLICIES: dict[str, type[Policy]] = {"record": CollectionPolicy, "amendment": LogPolicy}


def _policy_class(kind: Kind, change: Change) -> type[Policy]:
    """Return the class that the core or a pack lists under a kind's name, or else the plain `Policy`."""
    if kind.name in _CORE_POLICIES:
        return _CORE_POLICIES[kind.name]
    for pack in change.packs_in_use:
        policies = pack.policies()
        if kind.name in policies:
            return policies[kind.name]
    return Policy


def policy_of(kind: Kind, change: Change, before: Unit, after: Unit) -> Policy:
    """Return the policy for the files of a kind, in a unit that was `before` and has become `after`."""
    policy_class = _policy_class(kind, change)
    return policy_class(change, before, after)
