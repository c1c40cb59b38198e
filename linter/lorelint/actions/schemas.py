"""Derives schemas from spec pages, and gives the ones in force."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lorelint.actions.arguments import checked
from lorelint.actions.given import require_choice
from lorelint.documents.text import MAX_BYTES, Malformed, decode
from lorelint.engine.local_files import replace
from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError, Refused, UsageError, argument
from lorelint.schema.derive import derive, kind_of, render
from lorelint.schema.load import SHIPPED_KINDS, package_text
from lorelint.schema.portable import portable


def _text(file: Path) -> str:
    with file.open("rb") as stream:
        return decode(stream.read(MAX_BYTES + 1))


def _holds(file: Path, *forms: object) -> bool:
    try:
        # Dumped again, so that layout makes no difference but the order of fields does.
        return json.dumps(json.loads(_text(file))) in map(json.dumps, forms)
    except (FileNotFoundError, Malformed, ValueError, RecursionError):
        return False


@checked
def schema_derive(pages: Sequence[StrPath], out: StrPath, *, check: bool = False) -> list[str]:
    """The schema files that differ from their pages. They are written, all or none, unless `check`."""
    derived: dict[Path, dict[str, Any]] = {}
    for page in (os.fspath(each) for each in pages):
        file = Path(out, f"{kind_of(page)}.schema.json")
        try:
            schema = derive(_text(Path(page)), page)
        except Malformed as error:
            raise Refused(f"{page}: {error.message}. {error.hint}") from None
        if derived.setdefault(file, schema) != schema:
            raise LoreError(f"Two of the pages would both become {file}.")
    differing = [file for file, schema in derived.items() if not _holds(file, portable(schema))]
    for file in () if check else differing:
        file.parent.mkdir(parents=True, exist_ok=True)
        replace(file, render(portable(derived[file])).encode())
    return [file.as_posix() for file in differing]


@checked
def schema_show(
    root: StrPath, kind: str, *, page: bool = False, npc: str | None = None, bounded: bool = False
) -> str:
    """The schema in force for a kind of file or a `turn`, as JSON, or with `page` the shipped spec page."""
    require_choice("kind", kind, (*SHIPPED_KINDS, "turn"))
    if kind == "turn":
        from lorelint.packs.world.turns.schema import turn_schema

        if page:
            raise UsageError(
                f"A turn has no {argument('page')}: its schema comes from the others.", field="page"
            )
        return render(turn_schema(root, npc, bounded=bounded))
    if npc is not None or bounded:
        field = "bounded" if bounded else "npc"
        raise UsageError(f"{argument(field)} goes only with `turn`.", field=field)
    if page:
        return package_text("pages", f"{kind}-schema.md")
    return render(Project(root).config.schemas.published(kind))
