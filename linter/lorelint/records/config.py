"""Everything that decides a verdict besides the content: the settings and the schemas."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from lorelint.records.kinds import Kind, collection_kinds
from lorelint.records.read import Reader
from lorelint.records.signs import has_world_files
from lorelint.schema.load import Schemas
from lorelint.settings import Collection, Settings
from lorelint.settings.find import load_settings
from lorelint.sources.snapshot import Snapshot, entry_at
from lorelint.wording import quoted


def _has_real_dates(snapshot: Snapshot, settings: Settings) -> bool:
    """Return whether a `date` in a collection's schema is a day of the real calendar.

    It is, unless the project has a calendar of its own: by a `calendar` setting, or by having a world.
    """
    if settings.names_calendar:
        return False
    # Without a schema the answer is never used, so the search for a world is spared.
    has_schema = any(collection.schema for collection in settings.collections)
    return has_schema and not has_world_files(snapshot, settings)


class Config:
    """The settings, and what they name in a snapshot. It may be used to judge other snapshots too."""

    def __init__(self, snapshot: Snapshot, settings: Settings) -> None:
        self.settings = settings
        self.schemas = Schemas(snapshot, settings, _has_real_dates(snapshot, settings))
        self.collections: list[tuple[Collection, dict[str, Kind]]] = []
        """Each collection, with its kind for each file name ending."""
        for number, collection in enumerate(settings.collections):
            self.collections.append((collection, collection_kinds(collection, number)))
        self.pack_data: dict[str, Any] = {}
        """By the pack's name, what `PackSettings.load` returned."""
        for pack, pack_settings in settings.pack_settings.items():
            self.pack_data[pack] = pack_settings.load(settings, self.schemas, snapshot)
        self._readers: dict[Kind, Reader] = {}

    @classmethod
    def of(cls, snapshot: Snapshot, rule_names: Iterable[str]) -> "Config":
        """Return the configuration that a snapshot holds."""
        return cls(snapshot, load_settings(snapshot, rule_names))

    def reader(self, kind: Kind) -> Reader:
        if kind not in self._readers:
            self._readers[kind] = Reader(kind, self.schemas)
        return self._readers[kind]

    @cached_property
    def fingerprint(self) -> str:
        """A text that two configurations share only if they give the same verdicts."""
        schema_texts = [schema.text for schema in self.schemas.own.values()]
        return repr((self.settings, self.pack_data, schema_texts))

    @cached_property
    def excludes(self) -> Callable[[str], bool]:
        """A test of whether a path is excluded. Such a file is not judged, but references still find it."""
        if not self.settings.exclude:
            return lambda _: False
        from lorelint.settings.exclude import matcher

        # Each is compiled alone first, so that the error can name the bad one.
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
        """Return a warning if `world` names no folder. It is no error, as the folder may be yet to come."""
        settings = self.settings
        if settings.names_world and entry_at(snapshot, settings.world) is None:
            return [f"{settings.file}: `world` is {quoted(settings.world)}, and there is no such folder."]
        return []
