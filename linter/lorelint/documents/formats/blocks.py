"""Markdown whose fields stand in fenced `core` and `lived` blocks, as a soul's do."""

from collections.abc import Iterator
from dataclasses import dataclass

from lorelint.documents.document import Document, Region
from lorelint.documents.fences import BLOCKS, blocks, front_matter
from lorelint.documents.formats.damage import block_fault
from lorelint.documents.formats.format import Format, Shape
from lorelint.documents.formats.front_matter import FrontMatter
from lorelint.model import Fault, Place


@dataclass(frozen=True, eq=False)
class Blocks(Format):
    """`header` reads the fields above the blocks, if the format has any there."""

    header: FrontMatter | None = None
    blocks = BLOCKS

    def parse(self, document: Document, shape: Shape) -> None:
        text = document.text
        if self._has_conflict(document):
            return
        front = self.header.fields(document, shape) if self.header else {}
        if front is None and not text.strip():
            return
        document.data = {key: value for key, value in (front or {}).items() if key not in BLOCKS}
        every = blocks(text, document.body_start)
        for name in BLOCKS:
            found = [block for block in every if block.name == name]
            if len(found) == 1 and found[0].closed:
                if (
                    fields := self._load(document, self._region(*found[0].content, (name,)), shape)
                ) is not None:
                    document.data[name] = fields
            elif found or (name in shape.required(()) and ("\n" in text.strip() or front is not None)):
                document.faults += (block_fault(name, found, text),)
            if name in (front or ()):
                hint = f"Move what it holds into the ```{name} block below."
                message = f"`{name}` belongs in a block, not among the fields at the top"
                document.faults += (Fault("unknown-field", Place(span=(0, 3)), message, hint),)

    def has_reported(self, document: Document, fault: Fault) -> bool:
        """The fields of a part that could not be parsed are not missing as well."""
        keys = fault.place.keys
        if fault.rule != "missing-field" or len(keys) > 1:
            return False
        return keys[0] in BLOCKS or (self.header is not None and document.region_of(()) is None)

    def draft_regions(self, text: str) -> Iterator[Region]:
        yield from self.header.draft_regions(text) if self.header else ()
        parts = front_matter(text) if self.header else None
        for block in blocks(text, parts[2] if parts else 0):
            yield self._region(*block.content, (block.name,))
