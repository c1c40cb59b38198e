"""Derives schemas from spec pages, and gives the ones in force."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lorelint.documents.text import MAX_BYTES, Malformed, decode
from lorelint.engine.project import Project, StrPath
from lorelint.engine.state import replace
from lorelint.model import LoreError, Refused
from lorelint.schema.derive import derive, kind_of, render
from lorelint.schema.load import package_text


def _text(file: Path) -> str:
    with file.open("rb") as stream:
        return decode(stream.read(MAX_BYTES + 1))


def _holds(file: Path, schema: object) -> bool:
    try:
        # Dumped again, so that layout makes no difference but the order of fields does.
        return json.dumps(json.loads(_text(file))) == json.dumps(schema)
    except (FileNotFoundError, Malformed, ValueError, RecursionError):
        return False


def derive_pages(pages: Sequence[str], out: str, write: bool) -> list[str]:
    """The schema files that differ from their pages. If any page is at fault, none is written."""
    derived: dict[Path, dict[str, Any]] = {}
    for page in pages:
        file = Path(out, f"{kind_of(page)}.schema.json")
        try:
            schema = derive(_text(Path(page)), page)
        except Malformed as error:
            raise Refused(f"{page}: {error.message}. {error.hint}") from None
        if derived.setdefault(file, schema) != schema:
            raise LoreError(f"Two of the pages would both become {file}.")
    differing = [file for file, schema in derived.items() if not _holds(file, schema)]
    for file in differing if write else ():
        file.parent.mkdir(parents=True, exist_ok=True)
        replace(file, render(derived[file]).encode())
    return [file.as_posix() for file in differing]


def schema_text(root: StrPath, kind: str) -> str:
    return render(Project(root).config.schemas[kind].document)


def spec_page(kind: str) -> str:
    return package_text("pages", f"{kind}-schema.md")
