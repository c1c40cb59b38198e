"""Which names can be checked out on every system."""

from collections.abc import Iterable
from functools import lru_cache
from unicodedata import normalize

from lorelint.regex import regex
from lorelint.wording import quoted

_DEVICE = regex(r"(?ai)(aux|con|conin\$|conout\$|nul|prn|com[1-9¹²³]|lpt[0-9¹²³]) *(?:\.|\Z)")
_FORBIDDEN = regex(r'[<>:"|?*\\\x00-\x1f]')


@lru_cache(maxsize=64)  # Each file asks about the folders above it.
def objection(name: str) -> str | None:
    """Why Windows can have no file or folder of this name, if it cannot."""
    if device := _DEVICE.match(name):
        return f"Windows keeps the name {quoted(device[1])} for a device"
    if mark := _FORBIDDEN.search(name):
        return f"Windows allows no {quoted(mark[0]) if mark[0] >= ' ' else 'control character'} in a name"
    return "Windows allows no dot or space at the end of a name" if name.endswith((".", " ")) else None


def folded(name: str) -> str:
    """What is left of a name to a system that ignores letter case, and how an accent is encoded."""
    return normalize("NFC", name).lower()


def by_folded(names: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in names:
        found.setdefault(folded(name), []).append(name)
    return found


def twins(names: Iterable[str]) -> dict[str, str]:
    """For each name in a folder that Windows or macOS would take for another there, that other."""
    groups = sorted(sorted(group) for group in by_folded(names).values() if len(group) > 1)
    return {name: group[name == group[0]] for group in groups for name in group}
