"""Files that hold nothing but values."""

from collections.abc import Iterator

from lorelint.documents.document import Document, Region
from lorelint.documents.formats.format import Format, Shape


class DataFile(Format):
    def parse(self, document: Document, shape: Shape) -> None:
        if self.syntax.is_strict or not self._has_conflict(document):
            document.data = self._load(
                document, self._region(0, len(document.text)), shape, shape.may_be_list
            )

    def draft_regions(self, text: str) -> Iterator[Region]:
        yield self._region(0, len(text))


class JsonLines(DataFile):
    is_lines = True
