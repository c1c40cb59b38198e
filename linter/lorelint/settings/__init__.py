"""A project's settings, with the defaults that apply when it has none."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lorelint.calendar import Calendar
from lorelint.model import Severity

SCHEMA_KINDS = ("memory", "soul", "town", "ledger", "anchor")
"""The kinds of file whose schema a project may replace."""


@dataclass(frozen=True)
class Fade:
    below: float = 0.3
    steps: int = 6
    rumor_up_to: float = 0.4
    rumor_steps: int = 3
    never_above: float = 0.7
    bump: float = 0.1


@dataclass(frozen=True)
class Collection:
    """A kind of file of the project's own."""

    files: str
    schema: str | None = None
    append_only: bool = False
    mutable: tuple[str, ...] = ()
    references: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Settings:
    """`file` is where they were read from, or None for the defaults."""

    file: str | None = field(default=None, compare=False)
    world: str = "world"
    ledgers: tuple[str, ...] = ("*/memory/ledger/*.jsonl",)
    exclude: tuple[str, ...] = ()
    subjects: tuple[str, ...] = ("player", "town")
    language: str = "en"
    calendar: Calendar = field(default_factory=Calendar)
    branch: str = "main"
    fade: Fade = field(default_factory=Fade)
    rumor_factor: float = 0.4
    rules: Mapping[str, Severity] = field(default_factory=dict)
    schemas: Mapping[str, str] = field(default_factory=dict)
    aliases: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    defaults: Mapping[str, object] = field(default_factory=dict)
    collections: tuple[Collection, ...] = ()
