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
    """Return the reason why Windows can have no file or folder of this name, if there is one."""
    device = _DEVICE.match(name)
    if device:
        return f"Windows keeps the name {quoted(device[1])} for a device"
    forbidden = _FORBIDDEN.search(name)
    if forbidden and forbidden[0] < " ":
        return "Windows allows no control character in a name"
    if forbidden:
        return f"Windows allows no {quoted(forbidden[0])} in a name"
    if name.endswith((".", " ")):
        return "Windows allows no dot or space at the end of a name"
    return None


def folded(name: str) -> str:
    """Return a name as a system sees it that ignores letter case and how an accent is encoded."""
    return normalize("NFC", name).lower()


def by_folded(names: Iterable[str]) -> dict[str, list[str]]:
    """Group names by their `folded` form."""
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(folded(name), []).append(name)
    return groups


def twins(names: Iterable[str]) -> dict[str, str]:
    """Map each name in a folder that Windows or macOS would take for another one there to that other."""
    clashes = [sorted(group) for group in by_folded(names).values() if len(group) > 1]
    twin_of = {}
    for first, *others in sorted(clashes):
        twin_of[first] = others[0]
        for name in others:
            twin_of[name] = first
    return twin_of
