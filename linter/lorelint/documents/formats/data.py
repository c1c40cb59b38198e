"""Files that hold nothing but values."""

from collections.abc import Iterator
from typing import Any

from lorelint.documents.document import Document, Region
from lorelint.documents.formats.format import Format, Shape
from lorelint.documents.syntax import Syntax
from lorelint.documents.text import Malformed, line_span


class DataFile(Format):
    def parse(self, document: Document, shape: Shape) -> None:
        if self.syntax.is_strict or not self._has_conflict(document):
            document.data = self._load(
                document, self._region(0, len(document.text)), shape, shape.may_be_list
            )

    def _read(self, syntax: Syntax, text: str, shape: Shape, may_be_list: bool) -> tuple[Any, Syntax]:
        is_one_record = shape.is_collection and not may_be_list and not self.is_lines
        data, syntax = super()._read(syntax, text, shape, may_be_list or is_one_record)
        if is_one_record and isinstance(data, list):
            raise Malformed(
                "this file holds a list, where the fields of one record should be",
                'If each item is a record, add `records = "[]"` to the collection in the settings.',
                line_span(text, len(text) - len(text.lstrip())),
            )
        return data, syntax

    def draft_regions(self, text: str) -> Iterator[Region]:
        yield self._region(0, len(text))


class JsonLines(DataFile):
    is_lines = True
