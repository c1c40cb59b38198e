"""The schemas in force for a project: its own where it names them, and otherwise the shipped ones."""

import json
import pkgutil
from typing import Any

from lorelint.documents.text import composed
from lorelint.documents.timestamps import instant
from lorelint.model import LoreError
from lorelint.packs import FIXED_SCHEMAS, SCHEMA_KINDS
from lorelint.schema.portable import native, portable
from lorelint.schema.validate import DATE, Schema
from lorelint.settings import Settings
from lorelint.settings.find import read_text
from lorelint.sources.snapshot import Entry, Snapshot, base_name, entry_at, parent
from lorelint.wording import suggestion

SHIPPED_KINDS = (*SCHEMA_KINDS, *FIXED_SCHEMAS, "amendment")


def package_text(package: str, name: str) -> str:
    """A data file of the installed package. importlib.resources would cost the hook 15 ms to import."""
    return (pkgutil.get_data(f"lorelint.{package}", name) or b"").decode()


def _is_time(text: str) -> bool:
    return instant(text) is not None


def _is_page(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown"))


def _own(snapshot: Snapshot, path: str) -> dict[str, Any]:
    from lorelint.schema.bundle import bundle

    try:
        return bundle(path, lambda file: composed(read_text(snapshot, file)))
    except RecursionError:
        raise LoreError(f"{path}: this schema is nested too deeply.") from None


def _check_named(snapshot: Snapshot, settings: Settings) -> None:
    named = {f"schemas.{kind}": path for kind, path in settings.schemas.items()}
    named |= {f"collections[{n}].schema": it.schema for n, it in enumerate(settings.collections) if it.schema}
    for setting, path in named.items():
        if entry_at(snapshot, path) is None:
            near = snapshot.list(parent(path)) if entry_at(snapshot, parent(path)) is Entry.FOLDER else ()
            hint = suggestion(base_name(path), list(near))
            raise settings.refusal(setting, f"{path}: there is no such file. {hint}".strip())


def _with_real_dates(document: Any) -> Any:
    """Return a schema whose world dates are presumed to be real ones.

    The schema itself changes, so that whatever compares schemas sees a world come or go.
    """
    if isinstance(document, list):
        return [_with_real_dates(item) for item in document]
    if not isinstance(document, dict):
        return document
    changed = {word: _with_real_dates(inner) for word, inner in document.items()}
    if document.get("format") == DATE:
        changed |= {"format": "date", "x-calendar": "presumed"}
    return changed


class Schemas:
    """A project's own schemas are read at once, so that a bad one fails even if no file needs it.

    `has_real_dates` says whether a collection's `date` is a real one.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        settings: Settings,
        has_real_dates: bool = False,
    ) -> None:
        self._settings = settings
        self._shipped: dict[str, Schema] = {}
        paths = [*settings.schemas.values(), *(kind.schema for kind in settings.collections if kind.schema)]
        self.own: dict[str, Schema] = {}
        _check_named(snapshot, settings)
        self._as_written = {path: _own(snapshot, path) for path in dict.fromkeys(paths)}
        for path, written in self._as_written.items():
            document = native(written)
            if has_real_dates and path not in settings.schemas.values():
                document = _with_real_dates(document)
            self.own[path] = Schema(document, settings.calendar, _is_time, path)

    def shipped(self, kind: str) -> Schema:
        if kind not in self._shipped:
            document = native(json.loads(package_text("schemas", f"{kind}.schema.json")))
            self._shipped[kind] = Schema(document, self._settings.calendar, _is_time)
        return self._shipped[kind]

    def published(self, kind: str) -> dict[str, Any]:
        """The schema in force, for other tools. A project's own JSON Schema stays as they wrote it."""
        path = self._settings.schemas.get(kind)
        return portable(self[kind].document) if path is None or _is_page(path) else self._as_written[path]

    def __getitem__(self, kind: str) -> Schema:
        path = self._settings.schemas.get(kind)
        return self.shipped(kind) if path is None else self.own[path]
