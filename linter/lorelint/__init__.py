"""lorelint's Python API. Only the names in `__all__` are public, and none of them prints."""

from importlib import import_module
from typing import TYPE_CHECKING

from lorelint.model import VERSION as __version__
from lorelint.model import Finding, LoreError, Refused, Report, Severity

if TYPE_CHECKING:
    from lorelint.actions.check import check, check_text

# Loaded on first use, so that each command imports only what it needs.
_HOMES = {
    "check": "check",
    "check_text": "check",
}

__all__ = [
    "Finding",
    "LoreError",
    "Refused",
    "Report",
    "Severity",
    "__version__",
    "check",
    "check_text",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'lorelint' has no attribute {name!r}")
    return getattr(import_module(f"lorelint.actions.{_HOMES[name]}"), name)
