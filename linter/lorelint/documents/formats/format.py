"""What a format is: a way of finding the fields and the body in a file's text."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from lorelint.documents.document import Document, Region, unparsed
from lorelint.documents.formats.damage import wrapper_fault
from lorelint.documents.recovery.mending import Names
from lorelint.documents.recovery.wrapping import wrapper
from lorelint.documents.syntax import FULL_YAML_SYNTAX, YAML_SYNTAX, Syntax
from lorelint.documents.text import Malformed, conflict_in
from lorelint.documents.values import is_own
from lorelint.model import Fault, KeyPath


class Shape(NamedTuple):
    """What a kind's schema lets a format expect. `names` are the fields by which damage is recognised."""

    names: Names = ()
    may_be_list: bool = False
    may_run_together: bool = False
    is_collection: bool = False
    may_lack_fields: bool = False
    known: Callable[[KeyPath], Collection[str]] = lambda _: ()
    required: Callable[[KeyPath], Collection[str]] = lambda _: ()


@dataclass(frozen=True, eq=False)
class Format:
    """This one is plain text, with no fields. Each other format overrides what it does differently."""

    name: str
    endings: tuple[str, ...] = ()
    syntax: Syntax = YAML_SYNTAX

    has_prose: ClassVar[bool] = False
    is_lines: ClassVar[bool] = False
    """Whether each line is a document of its own."""
    blocks: ClassVar[tuple[str, ...]] = ()
    """The fields that stand in fenced blocks of their own."""

    def parse(self, document: Document, shape: Shape) -> None:
        """Fills in the document's `data`, `regions`, `body_start` and `faults`."""

    def has_reported(self, document: Document, fault: Fault) -> bool:
        """Whether a fault that the schema found only follows from one that `parse` did."""
        return False

    def draft_regions(self, text: str) -> Iterator[Region]:
        """Where the fields stand in a text that is still being typed."""
        return iter(())

    def _load(self, document: Document, region: Region, shape: Shape, may_be_list: bool = False) -> Any:
        """The values in a region, or None. The region is noted in the document, with its fault."""
        syntax, start, end, keys, _ = region
        try:
            data, syntax = self._read(syntax, document.text[start:end], shape, may_be_list)
            region = region._replace(syntax=syntax)
        except Malformed as error:
            document.faults += (unparsed(syntax.fault, error, start),)
            data, region = None, region._replace(parsed=False)
        if syntax is YAML_SYNTAX and isinstance(data, dict) and len(data) == 1:
            [name], required = data, shape.required(keys)
            is_known = is_own(name) or name in (*required, *shape.known(keys))
            if span := not is_known and wrapper(document.text[start:end], data, required):
                # Read through, so that the fields are checked, and guarded, as if they stood in place.
                document.faults += (wrapper_fault((*keys, name), (start + span[0], start + span[1])),)
                data, region = data[name], region._replace(start=start + span[1])
        document.regions += (region,)
        return data

    def _read(self, syntax: Syntax, text: str, shape: Shape, may_be_list: bool) -> tuple[Any, Syntax]:
        """A text's values, and the syntax that could read them."""
        try:
            return syntax.load(text, may_be_list), syntax
        except Malformed as error:
            is_full = error.span and text.startswith(("&", "*", "---"), error.span[0])
            if not (shape.is_collection and syntax is YAML_SYNTAX and is_full):
                raise
        return FULL_YAML_SYNTAX.load(text, may_be_list), FULL_YAML_SYNTAX

    def _region(self, start: int, end: int, keys: KeyPath = ()) -> Region:
        return Region(self.syntax, start, end, keys)

    def _has_conflict(self, document: Document) -> bool:
        """Notes the markers of a merge conflict, which a lenient syntax could take for values or prose."""
        text = document.text
        if conflict := ("<" in text or ">" in text) and conflict_in(text):
            document.faults += (unparsed(self.syntax.fault, conflict),)
        return bool(conflict)
