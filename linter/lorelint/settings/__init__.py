"""A project's settings, with the defaults that apply when it has none."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from lorelint.calendar import Calendar
from lorelint.model import LoreError, Severity, Span, dotted

OWN_FILE, SHARED_FILE = "lorelint.toml", "pyproject.toml"
SCHEMA_KINDS = ("memory", "soul", "town", "ledger", "anchor")
"""The kinds of file whose schema a project may replace."""


class Fade(NamedTuple):
    below: float = 0.3
    steps: int = 6
    rumor_up_to: float = 0.4
    rumor_steps: int = 3
    never_above: float = 0.7
    bump: float = 0.1


class ReferenceSpec(NamedTuple):
    """What a field's values name: `to` is `npc`, a path with `{}` in it, or a collection's name."""

    to: str
    split: str | None = None
    skip: tuple[str, ...] = ()
    back: str | None = None
    by_file_name: bool = False
    """Whether `to` is a collection whose records go by their files' names."""
    or_its_to: bool = False
    """`letter.to = "npc"` reads as this table too, so where the field holds a group, its `to` is meant."""


class Collection(NamedTuple):
    """A kind of file of the project's own. docs/settings.md explains each key."""

    files: tuple[str, ...]
    name: str | None = None
    format: str | None = None
    front_matter: str = "required"
    records: str | None = None
    schema: str | None = None
    max_size: float = 1
    id: str | None = None
    unique: tuple[tuple[str, ...], ...] = ()
    file_name: str | None = None
    references: Mapping[str, ReferenceSpec] = {}
    links: bool = False
    headings: tuple[str, ...] = ()
    append_only: bool = False
    mutable: tuple[str, ...] = ()
    grows: tuple[str, ...] = ()
    frozen_when: Mapping[str, tuple[str, ...]] = {}
    field_links: bool = False
    loose_links: bool = False

    @property
    def patterns(self) -> tuple[str, ...]:
        """Those of `files` that take files in."""
        return tuple(pattern for pattern in self.files if not pattern.startswith("!"))


class HouseRule(NamedTuple):
    """A rule of the project's own. docs/house-rules.md explains each key."""

    name: str
    on: str
    message: str
    forbid_words: tuple[str, ...] = ()
    require: str | None = None
    field: str | None = None
    hint: str | None = None
    severity: Severity = Severity.ERROR


@dataclass(frozen=True)
class Settings:
    """`file` is where they were read from, or None for the defaults, and `text` is what that holds."""

    file: str | None = field(default=None, compare=False, repr=False)
    text: str = field(default="", compare=False, repr=False)
    world: str = "world"
    ledgers: tuple[str, ...] = ("*/memory/ledger/*.jsonl",)
    exclude: tuple[str, ...] = ()
    subjects: tuple[str, ...] = ("player", "town")
    language: str = "en"
    calendar: Calendar = field(default_factory=Calendar)
    names_calendar: bool = field(default=False, compare=False, repr=False)
    branch: str = "main"
    fade: Fade = field(default_factory=Fade)
    rumor_factor: float = 0.4
    rumor_wordings: str | None = None
    rules: Mapping[str, Severity] = field(default_factory=dict)
    schemas: Mapping[str, str] = field(default_factory=dict)
    aliases: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    defaults: Mapping[str, object] = field(default_factory=dict)
    collections: tuple[Collection, ...] = ()
    house_rules: tuple[HouseRule, ...] = ()

    def span(self, setting: str) -> Span | None:
        """Where a setting such as `collections[0].files` is written, or else the nearest one around it."""
        from lorelint.documents.toml import toml_nodes

        spans = {dotted(keys): node.key or node.value for keys, node in toml_nodes(self.text).items()}
        name = f"tool.lorelint.{setting}" if self.file == SHARED_FILE else setting
        while name and name not in spans:
            name = name[: max(name.rfind("."), name.rfind("["), 0)]
        return spans.get(name)

    def refusal(self, setting: str, message: str) -> LoreError:
        """The error for a bad setting, at its line."""
        span = self.span(setting)
        line = span and self.text.count("\n", 0, span[0]) + 1
        return LoreError(f"{self.file}:{line}: {message}" if line else f"{self.file}: {message}")
