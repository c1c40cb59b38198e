"""The agents' view of a change."""

from types import MappingProxyType

from lorelint.changes.pack_change import PackChange


class LedgerChange(PackChange):
    """Has `ledger-rewritten` guard the ledgers. They are paired by their paths, like any file."""

    logs = MappingProxyType({"ledger": "a ledger only grows"})
    file_settings = ("ledgers",)
