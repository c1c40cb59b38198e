"""Markdown with fields at its top, in YAML between `---` lines or in TOML between `+++` lines."""

import re
from collections.abc import Iterator
from typing import Any

from lorelint.documents.document import Document, Region
from lorelint.documents.fences import front_matter
from lorelint.documents.formats.damage import front_matter_fault
from lorelint.documents.formats.format import Format, Shape
from lorelint.documents.recovery.mending import Mended, Names, further_memories, known_key, mend
from lorelint.documents.syntax import TOML_SYNTAX
from lorelint.model import Fault, Place
from lorelint.regex import regex

_TOML_OPENING = regex(r"\s*+\+\+\+[ \t]*\n")
_TOML_FIELDS = regex(r"\+\+\+[ \t]*\n(.*?)^\+\+\+[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_MEANT_AS_FIELDS = regex(r"\s*+(?:-{3,}+|[—–]++-*+)\s*+[\w-]++:(?!//)")


def mended(text: str, names: Names) -> Mended | None:
    """The text with sound front matter, if it needs no guess and is an improvement."""
    result = mend(text, names)
    return result if result and result.text != text and front_matter(result.text) else None


def _is_closed(text: str, names: Names, start: int, end: int, body_start: int) -> bool:
    """Whether a second `---` ends the fields, and is no rule line in a body or another memory's start."""
    return "\n\n" not in text[start:end] and not known_key(names).match(text, body_start)


class FrontMatter(Format):
    has_prose = True

    def parse(self, document: Document, shape: Shape) -> None:
        if self._has_conflict(document):
            return
        document.data = self.fields(document, shape)
        if document.data is None or not shape.may_run_together:
            return
        body = document.text[document.body_start :]
        if "---" in body and (more := further_memories(body, shape.names)):
            start = document.body_start + more[0]
            message = f"this file holds {len(more) + 1} memories, and each needs a file of its own"
            hint = "The second starts here. Move it, and any after it, into new files."
            place = Place(span=(start, start + 3))
            document.faults += (Fault("multiple-memories", place, message, hint, hides=True),)

    def fields(self, document: Document, shape: Shape) -> Any:
        text, names, data = document.text, shape.names, None
        if shape.is_collection and _TOML_OPENING.match(text):
            return self._toml_fields(document, shape)
        if shape.may_lack_fields and not front_matter(text) and not _MEANT_AS_FIELDS.match(text):
            return {}
        if parts := front_matter(text):
            start, end, document.body_start = parts
            if data := self._load(document, self._region(start, end), shape):
                return data
        if shape.may_lack_fields and document.faults and text.startswith("---\n\n"):
            ruler = " If the first `---` is only a line across the page, write it as `***`."
            document.faults = tuple(each._replace(hint=each.hint + ruler) for each in document.faults)
        repair = mended(text, names)
        cause = repair and repair.cause
        if data is not None and cause != "doubled":
            return {}
        if not parts or (repair and not (cause == "unclosed" and _is_closed(text, names, *parts))):
            document.faults = (front_matter_fault(text, repair, names),)
            document.regions, document.body_start = (), 0
        return None

    def _toml_fields(self, document: Document, shape: Shape) -> Any:
        if found := _TOML_FIELDS.match(document.text):
            document.body_start = found.end()
            return self._load(document, Region(TOML_SYNTAX, *found.span(1)), shape)
        message = "the fields do not stand between two `+++` lines at the very start of the file"
        hint = "Make `+++` the first line, and put another on a line of its own under the last field."
        document.faults = (Fault("broken-front-matter", Place(), message, hint, hides=True),)
        return None

    def draft_regions(self, text: str) -> Iterator[Region]:
        if found := _TOML_FIELDS.match(text):
            yield Region(TOML_SYNTAX, *found.span(1))
        elif parts := front_matter(text):
            yield self._region(*parts[:2])
        elif unclosed := re.match(r"---[ \t]*\n((?:.+\n?)*)", text):
            yield self._region(*unclosed.span(1))
