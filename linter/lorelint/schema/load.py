"""The schemas in force for a project: its own where it names them, and otherwise the shipped ones."""

import json
import pkgutil
from functools import lru_cache
from typing import Any

from lorelint.calendar import Calendar
from lorelint.documents.text import composed
from lorelint.documents.timestamps import instant
from lorelint.model import file_error
from lorelint.packs import FIXED_SCHEMAS, SCHEMA_KINDS
from lorelint.schema.portable import native, portable
from lorelint.schema.validate import DATE, Schema
from lorelint.settings import Settings
from lorelint.settings.find import read_text
from lorelint.sources.snapshot import Entry, Snapshot, base_name, entry_at, parent
from lorelint.wording import suggestion

SHIPPED_KINDS = (*SCHEMA_KINDS, *FIXED_SCHEMAS, "amendment")
"""The kinds of file for which lorelint ships a schema and a spec page."""


def package_text(package: str, name: str) -> str:
    """Return the text of a data file in the installed package."""
    # importlib.resources would cost the hook 15 ms to import.
    content = pkgutil.get_data(f"lorelint.{package}", name) or b""
    return content.decode()


def _is_timestamp(text: str) -> bool:
    return instant(text) is not None


@lru_cache(maxsize=64)
def _shipped_schema(kind: str, calendar: Calendar, added_fields: tuple[str, ...]) -> Schema:
    """Return a shipped schema. All projects in a process share it, so that it is compiled only once."""
    document = native(json.loads(package_text("schemas", f"{kind}.schema.json")))
    if added_fields:
        from lorelint.schema.added_fields import with_added_fields

        document = with_added_fields(document, added_fields)
    return Schema(document, calendar, _is_timestamp)


def _is_page(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown"))


def _schema_paths(settings: Settings) -> dict[str, str]:
    """Return the path of each of the project's own schemas, by the setting that names it."""
    paths = {f"schemas.{kind}": path for kind, path in settings.schemas.items()}
    for number, collection in enumerate(settings.collections):
        if collection.schema:
            paths[f"collections[{number}].schema"] = collection.schema
    return paths


def _require_file(snapshot: Snapshot, settings: Settings, setting: str, path: str) -> None:
    """Refuse a setting that names no file, and suggest the nearest name in the same folder."""
    if entry_at(snapshot, path) is not None:
        return
    siblings = []
    if entry_at(snapshot, parent(path)) is Entry.FOLDER:
        siblings = list(snapshot.list(parent(path)))
    hint = suggestion(base_name(path), siblings)
    raise settings.refusal(setting, f"{path}: there is no such file. {hint}".strip())


def _read_bundled(snapshot: Snapshot, path: str) -> dict[str, Any]:
    """Return a project's schema as one document, joined with the files that it refers to."""
    from lorelint.schema.bundle import bundle

    try:
        return bundle(path, lambda file: composed(read_text(snapshot, file)))
    except RecursionError:
        raise file_error(path, "this schema is nested too deeply.") from None


def _with_real_dates(document: Any) -> Any:
    """Return a schema whose `world-date` values are presumed to be real ones.

    The schema itself changes, so that whatever compares schemas sees a world come or go.
    """
    if isinstance(document, list):
        return [_with_real_dates(item) for item in document]
    if not isinstance(document, dict):
        return document
    changed = {keyword: _with_real_dates(inner) for keyword, inner in document.items()}
    if document.get("format") == DATE:
        changed |= {"format": "date", "x-calendar": "presumed"}
    return changed


class Schemas:
    """A project's schemas. Its own are read at once, so that a bad one fails even if no file needs it.

    `has_real_dates` says whether a `date` in a collection's schema is a real one.
    """

    def __init__(self, snapshot: Snapshot, settings: Settings, has_real_dates: bool = False) -> None:
        self._settings = settings
        self._shipped: dict[str, Schema] = {}
        paths = _schema_paths(settings)
        for setting, path in paths.items():
            _require_file(snapshot, settings, setting, path)
        self._as_written = {path: _read_bundled(snapshot, path) for path in dict.fromkeys(paths.values())}
        self.own: dict[str, Schema] = {}
        """The project's own schemas, by path."""
        for path, written in self._as_written.items():
            document = native(written)
            if has_real_dates and path not in settings.schemas.values():
                document = _with_real_dates(document)
            self.own[path] = Schema(document, settings.calendar, _is_timestamp, path)

    def shipped(self, kind: str) -> Schema:
        """Return the schema that lorelint ships for a kind, whether or not the project replaces it.

        Unless it does, the schema also has the fields that `[references]` names.
        """
        if kind not in self._shipped:
            added_fields: tuple[str, ...] = ()
            if kind not in self._settings.schemas:
                added_fields = tuple(self._settings.references.get(kind, ()))
            self._shipped[kind] = _shipped_schema(kind, self._settings.calendar, added_fields)
        return self._shipped[kind]

    def without_added_fields(self, kind: str) -> Schema:
        """Return the schema that would be in force for a kind if there were no `[references]`."""
        if kind in self._settings.schemas:
            return self[kind]
        return _shipped_schema(kind, self._settings.calendar, ())

    def published(self, kind: str) -> dict[str, Any]:
        """Return the schema in force, for other tools. A project's own JSON Schema stays as written."""
        path = self._settings.schemas.get(kind)
        if path is None or _is_page(path):
            return portable(self[kind].document)
        return self._as_written[path]

    def __getitem__(self, kind: str) -> Schema:
        """Return the schema in force for one of the `SHIPPED_KINDS`."""
        path = self._settings.schemas.get(kind)
        if path is None:
            return self.shipped(kind)
        return self.own[path]
