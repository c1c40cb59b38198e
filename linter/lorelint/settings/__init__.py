"""A project's settings, with the defaults that apply when it has none."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self, cast

from lorelint.calendar import Calendar
from lorelint.model import LoreError, Severity, Span, dotted, file_error
from lorelint.regex import regex

if TYPE_CHECKING:
    from lorelint.schema.load import Schemas
    from lorelint.sources.snapshot import Snapshot

OWN_FILE = "lorelint.toml"
SHARED_FILE = "pyproject.toml"

# A call such as `find("quests", ...)`. The lookbehind rules out a method, a longer name and a quoted text.
_FIND_CALL = regex(r"""(?<![\w."'])find\(\s*(["'])(?P<kind>[^"'\\]*)\1\s*,""")


class ReferenceSpec(NamedTuple):
    """What a field's values name. docs/settings.md explains `split`, `skip` and `back`."""

    to: str
    """A path with `{}` in it, a collection's name, or one of a pack's reference targets."""
    split: str | None = None
    skip: tuple[str, ...] = ()
    back: str | None = None
    by_file_name: bool = False
    """Whether `to` is a collection whose records go by their files' names."""
    rule: str = "dangling-reference"
    """The rule that reports a value which names nothing."""

    @property
    def is_from_settings(self) -> bool:
        """Return whether the project declares it. A pack's own references have rules of their own."""
        return self.rule == "dangling-reference"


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
    as_subjects: bool = False
    max_loss: float | None = None

    @property
    def is_guarded(self) -> bool:
        """Return whether history guards its files, by `append_only` or by `max_loss`."""
        return self.append_only or self.max_loss is not None

    @property
    def is_by_file_name(self) -> bool:
        """Return whether its records go by their files' names."""
        return self.id is None and self.records is None

    def key(self, number: int) -> str:
        """Return what tells it from the other collections: its name, or else its number among them."""
        return self.name or f"#{number}"

    @property
    def patterns(self) -> tuple[str, ...]:
        """The patterns in `files` that include files, as opposed to those that start with `!`."""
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

    @property
    def searched_kinds(self) -> list[str]:
        """The first argument of each `find` in `require`, where that is written as plain text."""
        return [call["kind"] for call in _FIND_CALL.finditer(self.require or "")]


class PackSettings:
    """The base of a pack's own settings. A subclass is a frozen dataclass whose fields all have defaults."""

    pack: ClassVar[str]
    _defaults: ClassVar["PackSettings | None"] = None

    @classmethod
    def of(cls, settings: "Settings") -> Self:
        """Return the pack's part of a project's settings, or its defaults if the project changes none."""
        if cls._defaults is None:
            cls._defaults = cls()
        return cast(Self, settings.pack_settings.get(cls.pack, cls._defaults))

    def load(self, settings: "Settings", schemas: "Schemas", snapshot: "Snapshot") -> object:
        """Check these settings against the schemas and the files, and return what they say to read there.

        The result is kept in `Config.pack_data`. Its `repr` must change whenever it does.
        """
        return None


@dataclass(frozen=True)
class Settings:
    """All that a project's settings say. docs/settings.md explains each key."""

    file: str | None = field(default=None, compare=False, repr=False)
    """The path of the file that they were read from, or None for the defaults."""
    text: str = field(default="", compare=False, repr=False)
    """The text of that file."""
    world: str = "world"
    """The folder in which packs look for their files."""
    allows_world: bool = True
    """False after `world = false`, which makes `world` an ordinary folder."""
    exclude: tuple[str, ...] = ()
    language: str = "en"
    calendar: Calendar = field(default_factory=Calendar)
    names_calendar: bool = field(default=False, compare=False, repr=False)
    """Whether `calendar` is written in the file."""
    branch: str = "main"
    rules: Mapping[str, Severity] = field(default_factory=dict)
    schemas: Mapping[str, str] = field(default_factory=dict)
    """By a pack's kind of file, the path of the schema that replaces the shipped one."""
    references: Mapping[str, Mapping[str, ReferenceSpec]] = field(default_factory=dict)
    """By a pack's kind of file and then by a field's path, the references that the project adds."""
    collections: tuple[Collection, ...] = ()
    house_rules: tuple[HouseRule, ...] = ()
    pack_settings: Mapping[str, PackSettings] = field(default_factory=dict)
    """By the pack's name, its settings, if they differ from its defaults."""

    @property
    def names_world(self) -> bool:
        """Return whether `world` names a folder other than the default one."""
        return self.world != Settings.world

    @property
    def reference_specs(self) -> list[ReferenceSpec]:
        """Every reference that the settings declare, for a collection or for a pack's kind of file."""
        tables = [collection.references for collection in self.collections]
        tables += self.references.values()
        specs: list[ReferenceSpec] = []
        for table in tables:
            specs += table.values()
        return specs

    def span(self, setting: str) -> Span | None:
        """Return where a setting such as `collections[0].files` is written, or else the table around it."""
        from lorelint.documents.toml import toml_nodes

        spans = {dotted(keys): node.key or node.value for keys, node in toml_nodes(self.text).items()}
        name = setting
        if self.file == SHARED_FILE:
            name = f"tool.lorelint.{setting}"
        # Drop the last `.key` or `[index]` until what is left is written in the file.
        while name and name not in spans:
            last_step = max(name.rfind("."), name.rfind("["), 0)
            name = name[:last_step]
        return spans.get(name)

    def refusal(self, setting: str, message: str) -> LoreError:
        """Return the error for a bad setting, with the file and the line on which it is written."""
        span = self.span(setting)
        if span is None:
            return file_error(self.file or OWN_FILE, message)
        line = self.text.count("\n", 0, span[0]) + 1
        return file_error(self.file or OWN_FILE, message, line)
