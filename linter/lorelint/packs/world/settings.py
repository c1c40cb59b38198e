"""The settings that only a world has."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from lorelint.model import LoreError
from lorelint.records.config import Config
from lorelint.records.signs import has_world_files
from lorelint.schema.load import Schemas
from lorelint.schema.validate import Schema
from lorelint.settings import PackSettings, Settings
from lorelint.settings.find import read_text
from lorelint.sources.snapshot import Snapshot, entry_at
from lorelint.wording import quoted, suggestion

if TYPE_CHECKING:
    from lorelint.packs.world.rumors.wordings import Wordings


class Fade(NamedTuple):
    """The `[fade]` table. docs/settings.md explains each key."""

    below: float = 0.3
    steps: int = 6
    rumor_up_to: float = 0.4
    rumor_steps: int = 3
    never_above: float = 0.7
    bump: float = 0.1


@dataclass(frozen=True)
class WorldSettings(PackSettings):
    """Get them with `WorldSettings.of(settings)`. docs/settings.md explains each key."""

    pack = "world"

    subjects: tuple[str, ...] = ("player", "town")
    fade: Fade = field(default_factory=Fade)
    rumor_factor: float = 0.4
    rumor_onlooker_factor: float = 0.6
    rumor_wordings: str | None = None
    aliases: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    defaults: Mapping[str, object] = field(default_factory=dict)

    def load(self, settings: Settings, schemas: Schemas, snapshot: Snapshot) -> "Wordings | None":
        """Check the aliases and the defaults, and return the project's own rumor wordings, if it has any."""
        wordings = self._load_wordings(settings, snapshot)
        for name, value in self.defaults.items():
            _check_value("defaults", name, value, settings, schemas["memory"], snapshot)
        for name, aliases in self.aliases.items():
            for value in aliases.values():
                _check_value("aliases", name, value, settings, schemas["memory"], snapshot)
        return wordings

    def _load_wordings(self, settings: Settings, snapshot: Snapshot) -> "Wordings | None":
        """Read the file that `rumor.wordings` names, or return None if that is not set."""
        path = self.rumor_wordings
        if path is None:
            return None
        if entry_at(snapshot, path) is None:
            raise settings.refusal(
                "rumor.wordings",
                f"`rumor.wordings` is {quoted(path)}, and there is no such file. "
                "`lorelint template rumors` prints one to start from.",
            )
        from lorelint.packs.world.rumors.wordings import parse_wordings

        return parse_wordings(path, read_text(snapshot, path))


def project_wordings(config: Config) -> "Wordings | None":
    """Return the rumor wordings that the settings name, or None if the shipped ones apply."""
    return config.pack_data.get(WorldSettings.pack)


def require_world(settings: Settings) -> None:
    """Refuse to go on in a project whose settings say that it has no world."""
    if not settings.allows_world:
        raise LoreError(
            f"This works on a game's world, and `world = false` in {settings.file} says that there is none.",
            hint='To have a world, take that line out, or name a folder for it, as in `world = "game"`.',
        )


def _check_value(
    table: str, name: str, value: object, settings: Settings, schema: Schema, snapshot: Snapshot
) -> None:
    """Refuse a value under `[aliases]` or `[defaults]` that the memory's field `name` cannot hold."""
    setting = f"{table}.{name}"
    if name not in schema.names:
        if has_world_files(snapshot, settings):
            message = f"under `[{table}]`, {quoted(name)} is no field of a memory."
        else:
            message = (
                f"under `[{table}]`, {quoted(name)} would have no effect. "
                "That table is for a game's world, and does not apply to collections."
            )
        raise settings.refusal(setting, f"{message} {suggestion(name, schema.names)}".strip())
    # An alias in a list stands for one item.
    if table == "aliases" and schema.at((name, 0)) and schema.accepts((name, 0), value):
        return
    if schema.accepts((name,), value):
        return
    for fault in schema.faults({name: value}):
        if fault.place.keys[:1] == (name,):
            raise settings.refusal(setting, f"under `[{table}]`, {fault.message}. {fault.hint}")


def read(table: dict[str, Any]) -> WorldSettings:
    """Return the world's settings from a table that holds no others."""
    from lorelint.settings import values

    def fade(name: str, value: Any) -> Fade:
        readers: dict[str, values.Reader[Any]] = dict.fromkeys(Fade._fields, values.fraction)
        readers["steps"] = values.count
        readers["rumor_steps"] = values.count
        return Fade(**values.table(name, value, readers))

    def rumor(name: str, value: Any) -> dict[str, Any]:
        readers: dict[str, values.Reader[Any]] = {
            "factor": values.fraction,
            "onlooker_factor": values.fraction,
            "wordings": values.path,
        }
        return values.table(name, value, readers)

    readers: dict[str, values.Reader[Any]] = {
        "subjects": values.listing(values.name),
        "fade": fade,
        "rumor": rumor,
        "aliases": values.mapping(values.mapping(values.plain)),
        "defaults": values.mapping(values.plain),
    }
    fields = values.table("", table, readers)
    # The keys of `[rumor]` become the fields `rumor_factor` and so on.
    for name, value in fields.pop("rumor", {}).items():
        fields[f"rumor_{name}"] = value
    return WorldSettings(**fields)
