"""The list of packs, with all that is known of each before it is loaded."""

from collections import ChainMap
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import NamedTuple

from lorelint.pack import Pack

DEFAULT_LEDGERS = ("*/memory/ledger/*.jsonl",)


class PackEntry(NamedTuple):
    """One pack. Its code is the package `lorelint.packs.<name>`, whose `PACK` is a `Pack`."""

    name: str
    world_patterns: tuple[str, ...] = ()
    """Patterns from the world folder. A project with a file that matches one uses the pack."""
    root_patterns: tuple[str, ...] = ()
    """Patterns from the root. A project with a file that matches one uses the pack."""
    settings: tuple[str, ...] = ()
    """The top-level settings that `Pack.read_settings` reads."""
    kinds: tuple[str, ...] = ()
    """The kinds of file that a house rule can be `on`, and whose shipped schema a project may replace."""
    kinds_without_body: tuple[str, ...] = ()
    """Those of `kinds` whose records consist of fields alone."""
    fixed_schemas: tuple[str, ...] = ()
    """The shipped schemas that a project cannot replace."""
    composed_schema: str | None = None
    """The name under which `lorelint schema show` gives `Pack.composed_schema`."""
    targets: tuple[str, ...] = ()
    """The words for its records in a reference's `to`, and in a house rule's `find`."""
    yielding_targets: Mapping[str, str] = {}
    """More words for a reference's `to`, each with its target. A collection of the same name wins."""
    referring_kinds: Mapping[str, tuple[str, ...]] = {}
    """Those of `kinds` to which `[references]` can add, each with its fields that are references already."""
    commands: Mapping[str, Mapping[str, str]] = {}
    """By their audience in `--help` and then by their names, the module in the pack that has each command."""
    flags: Mapping[str, str] = {}
    """By an argument of one of its functions, the command's flag, where that is not named after it."""
    templates: tuple[str, ...] = ()
    """What `lorelint template` can print."""
    story_subjects: tuple[str, ...] = ()
    """The values of `what` in a story that the pack puts into words, and `arc` if it makes arcs."""
    events_left_to_patch: tuple[str, ...] = ()
    """The kinds of its events that `fix --diff` does not describe, since the patch shows them."""
    always_offers_tools: bool = False
    """Whether MCP asks for its tools even in a project that has none of its files."""


ENTRIES = (
    PackEntry(
        "world",
        world_patterns=("*/npcs/*/**", "*/environment/**"),
        settings=("subjects", "fade", "rumor", "aliases", "defaults"),
        kinds=("memory", "soul", "town"),
        events_left_to_patch=("stand-in",),
        commands={
            "writers": {
                "new": "cli",
                "rumor": "cli",
                "show": "cli",
                "advance": "fading.cli",
                "fade": "fading.cli",
                "reactivate": "fading.cli",
                "retract": "retracting.cli",
            },
            "programs": {"apply": "turns.cli", "recall": "recall.cli", "prompt": "recall.cli"},
        },
        flags={
            "hearers": "--to",
            "reply": "--from",
            "tags": "--tag",
            "witnesses": "--witness",
            "onlookers": "--onlooker",
        },
        templates=("memory", "soul", "town", "rumors"),
        composed_schema="turn",
        targets=("npc",),
        yielding_targets={"memory": "<origin>"},
        referring_kinds={
            "memory": ("subject", "witnesses", "onlookers", "origin"),
            "soul": ("lived.wounds.event_ref", "lived.growth.event_ref"),
            "town": ("lived.wounds.event_ref", "lived.growth.event_ref"),
        },
        story_subjects=("arc", "soul", "town", "memory", "wound", "growth", "misplaced"),
    ),
    PackEntry(
        "agents",
        world_patterns=("anchors/*",),
        root_patterns=DEFAULT_LEDGERS,
        settings=("ledgers",),
        kinds=("ledger", "anchor"),
        kinds_without_body=("ledger",),
        fixed_schemas=("lexicon",),
        story_subjects=("ledger", "anchor", "lexicon", "persona"),
        commands={"programs": {"ledger": "ledger.cli", "anchor": "anchors.cli"}},
        templates=("ledger", "anchor", "persona"),
        always_offers_tools=True,
    ),
)

SCHEMA_KINDS = tuple(kind for entry in ENTRIES for kind in entry.kinds)
FIXED_SCHEMAS = tuple(name for entry in ENTRIES for name in entry.fixed_schemas)
COMPOSED_SCHEMAS = {entry.composed_schema: entry.name for entry in ENTRIES if entry.composed_schema}
"""By the name of each composed schema, the name of its pack."""
TARGETS = tuple(target for entry in ENTRIES for target in entry.targets)
YIELDING_TARGETS = ChainMap(*[dict(entry.yielding_targets) for entry in ENTRIES])
REFERRING_KINDS = ChainMap(*[dict(entry.referring_kinds) for entry in ENTRIES])


@cache
def load(name: str) -> Pack:
    """Import the pack that has a name, and return it."""
    pack: Pack = import_module(f"lorelint.packs.{name}").PACK
    return pack


def load_all() -> tuple[Pack, ...]:
    return tuple(load(entry.name) for entry in ENTRIES)


def pack_names_by_template() -> dict[str, str]:
    """Return the name of the pack that has each template."""
    names = {}
    for entry in ENTRIES:
        for template in entry.templates:
            names[template] = entry.name
    return names
