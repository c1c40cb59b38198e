"""Everything that decides a verdict besides the content: the settings and the schemas."""

import glob
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from lorelint.documents.timestamps import instant
from lorelint.records import globs
from lorelint.records.kinds import Kind, collection_kinds
from lorelint.records.read import Reader
from lorelint.schema.load import Schemas
from lorelint.settings import Settings
from lorelint.settings.find import load_settings, read_text
from lorelint.sources.snapshot import Snapshot, entry_at, join
from lorelint.wording import quoted, suggestion

if TYPE_CHECKING:
    from lorelint.packs.world.rumors.wordings import Wordings

_SIGNS_OF_A_WORLD = ("*/npcs/*/**", "*/environment/**", "anchors/*")


def _has_real_dates(snapshot: Snapshot, settings: Settings) -> bool:
    """Whether there are collections to ask, and neither a `calendar` nor a world. An empty folder is none."""
    if settings.names_calendar or not any(each.schema for each in settings.collections):
        return False
    patterns = (join(glob.escape(settings.world), inner) for inner in _SIGNS_OF_A_WORLD)
    return not any(any(globs.find(snapshot, pattern)) for pattern in patterns)


def _own_wordings(snapshot: Snapshot, settings: Settings) -> "Wordings | None":
    if (path := settings.rumor_wordings) is None:
        return None
    if entry_at(snapshot, path) is None:
        raise settings.refusal(
            "rumor.wordings",
            f"`rumor.wordings` is {quoted(path)}, and there is no such file. "
            "`lorelint template rumors` prints one to start from.",
        )
    from lorelint.packs.world.rumors.wordings import own_wordings

    return own_wordings(path, read_text(snapshot, path))


class Config:
    def __init__(self, snapshot: Snapshot, settings: Settings) -> None:
        self.settings = settings
        self.schemas = Schemas(
            snapshot, settings, lambda text: instant(text) is not None, _has_real_dates(snapshot, settings)
        )
        self.collections = [
            (each, collection_kinds(each, number)) for number, each in enumerate(settings.collections)
        ]
        self.wordings = _own_wordings(snapshot, settings)
        self._readers: dict[Kind, Reader] = {}
        self._check_remedies()

    @classmethod
    def of(cls, snapshot: Snapshot, rule_names: Iterable[str]) -> "Config":
        return cls(snapshot, load_settings(snapshot, rule_names))

    def reader(self, kind: Kind) -> Reader:
        if kind not in self._readers:
            self._readers[kind] = Reader(kind, self.schemas)
        return self._readers[kind]

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two configurations that give the same verdicts."""
        return repr((self.settings, self.wordings, [schema.text for schema in self.schemas.own.values()]))

    @cached_property
    def excludes(self) -> Callable[[str], bool]:
        """Whether a path is excluded. Such a file is not judged, but still exists for references."""
        if not self.settings.exclude:
            return lambda _: False
        from lorelint.settings.exclude import matcher

        for index, pattern in enumerate(self.settings.exclude):
            try:
                matcher([pattern])
            except (ValueError, re.error):
                raise self.settings.refusal(
                    f"exclude[{index}]",
                    f"{quoted(pattern)} in `exclude` is not a pattern. "
                    "Write it as in .gitignore, with `/` between folders.",
                ) from None
        return matcher(self.settings.exclude)

    def unmatched(self, snapshot: Snapshot) -> list[str]:
        """A sentence if `world` names no folder. It may be early days, or a slip of the pen."""
        settings, found = self.settings, []
        if settings.world != Settings.world and entry_at(snapshot, settings.world) is None:
            found.append(
                f"{settings.file}: `world` is {quoted(settings.world)}, and there is no such folder."
            )
        return found

    def _check_remedies(self) -> None:
        settings = self.settings
        remedies = [("defaults", name, value) for name, value in settings.defaults.items()]
        remedies += [
            ("aliases", name, value) for name, table in settings.aliases.items() for value in table.values()
        ]
        for table, name, value in remedies:
            schema, where = self.schemas["memory"], f"under `[{table}]`,"
            if name not in schema.names:
                hint = suggestion(name, schema.names)
                raise settings.refusal(
                    f"{table}.{name}", f"{where} {quoted(name)} is no field of a memory. {hint}".strip()
                )
            is_item = table == "aliases" and schema.at((name, 0)) and schema.accepts((name, 0), value)
            if not is_item and not schema.accepts((name,), value):
                fault = next(
                    fault for fault in schema.faults({name: value}) if fault.place.keys[:1] == (name,)
                )
                raise settings.refusal(f"{table}.{name}", f"{where} {fault.message}. {fault.hint}")
