"""The list of packs, with all that is known of each before it is loaded."""

from functools import cache
from importlib import import_module
from typing import NamedTuple

from lorelint.pack import Pack


class PackEntry(NamedTuple):
    """One pack. Its code is the package `lorelint.packs.<name>`, whose `PACK` is a `Pack`."""

    name: str


ENTRIES = (PackEntry("world"), PackEntry("agents"))


@cache
def load(name: str) -> Pack:
    pack: Pack = import_module(f"lorelint.packs.{name}").PACK
    return pack


def load_all() -> tuple[Pack, ...]:
    return tuple(load(entry.name) for entry in ENTRIES)
