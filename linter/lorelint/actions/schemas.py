"""Derives schemas from spec pages, and gives the ones in force."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lorelint import packs
from lorelint.actions.arguments import checked
from lorelint.actions.given import require_choice
from lorelint.documents.text import MAX_BYTES, Malformed, decode
from lorelint.engine.local_files import replace
from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError, Refused, UsageError, argument
from lorelint.schema.derive import derive, kind_of, render
from lorelint.schema.load import SHIPPED_KINDS, package_text
from lorelint.schema.portable import portable
from lorelint.wording import choices


def _read_text(file: Path) -> str:
    with file.open("rb") as stream:
        return decode(stream.read(MAX_BYTES + 1))


def _holds_schema(file: Path, schema: dict[str, Any]) -> bool:
    try:
        stored = json.loads(_read_text(file))
        # They are compared as text, so that layout makes no difference but the order of fields does.
        return json.dumps(stored) == json.dumps(schema)
    except (FileNotFoundError, Malformed, ValueError, RecursionError):
        return False


def _derive_page(page: str) -> dict[str, Any]:
    try:
        text = _read_text(Path(page))
    except Malformed as error:
        raise Refused(f"{page}: {error.message}. {error.hint}") from None
    return portable(derive(text, page))


@checked
def schema_derive(pages: Sequence[StrPath], out: StrPath, *, check: bool = False) -> list[str]:
    """Return the schema files that differ from their pages. They are written, all or none, unless `check`."""
    schemas: dict[Path, dict[str, Any]] = {}
    for given in pages:
        page = os.fspath(given)
        file = Path(out, f"{kind_of(page)}.schema.json")
        schema = _derive_page(page)
        if file in schemas and schemas[file] != schema:
            raise LoreError(f"Two of the pages would both become {file}.")
        schemas.setdefault(file, schema)
    differing = [file for file, schema in schemas.items() if not _holds_schema(file, schema)]
    if not check:
        for file in differing:
            file.parent.mkdir(parents=True, exist_ok=True)
            replace(file, render(schemas[file]).encode())
    return [file.as_posix() for file in differing]


@checked
def schema_show(
    root: StrPath, kind: str, *, page: bool = False, npc: str | None = None, bounded: bool = False
) -> str:
    """Return the schema in force for a kind of file or a `turn`, as JSON, or with `page` its spec page."""
    require_choice("kind", kind, (*SHIPPED_KINDS, *packs.COMPOSED_SCHEMAS))
    if kind in packs.COMPOSED_SCHEMAS:
        if page:
            message = f"A {kind} has no {argument('page')}: its schema comes from the others."
            raise UsageError(message, field="page")
        pack = packs.load(packs.COMPOSED_SCHEMAS[kind])
        return render(pack.composed_schema(root, npc=npc, bounded=bounded))
    if npc is not None or bounded:
        field = "bounded" if bounded else "npc"
        raise UsageError(f"{argument(field)} goes only with {choices(packs.COMPOSED_SCHEMAS)}.", field=field)
    if page:
        return package_text("pages", f"{kind}-schema.md")
    return render(Project(root).config.schemas.published(kind))
