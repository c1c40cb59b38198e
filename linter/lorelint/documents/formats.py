"""The formats that a file can have. A format is a way of finding the fields and the body in a file's text."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from lorelint.documents.document import Document, Region, unparsed
from lorelint.documents.fences import front_matter
from lorelint.documents.recovery import FieldNames, front_matter_fault, known_key, mend
from lorelint.documents.syntax import FULL_YAML_SYNTAX, JSON_SYNTAX, TOML_SYNTAX, YAML_SYNTAX, Syntax
from lorelint.documents.text import Malformed, find_conflict, first_line_span
from lorelint.documents.values import is_own
from lorelint.documents.wrappers import find_wrapper, wrapper_fault
from lorelint.model import Fault, KeyPath, Place
from lorelint.regex import regex

_TOML_OPENING = regex(r"\s*+\+\+\+[ \t]*\n")
_TOML_FRONT_MATTER = regex(r"\+\+\+[ \t]*\n(.*?)^\+\+\+[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
# Dashes of some sort and then `name:`, where that is not the start of a URL.
_MEANT_AS_FIELDS = regex(r"\s*+(?:-{3,}+|[—–]++-*+)\s*+[\w-]++:(?!//)")
# `---` and the lines below it, down to the first blank one.
_UNCLOSED_FRONT_MATTER = regex(r"---[ \t]*\n((?:.+\n?)*)")


def _no_fields(keys: KeyPath) -> Collection[str]:
    return ()


class Shape(NamedTuple):
    """What a kind's schema lets a format expect.

    `known` and `required` return the names of such fields in the mapping at a key path.
    """

    names: FieldNames = FieldNames()
    may_be_list: bool = False
    is_collection: bool = False
    may_lack_fields: bool = False
    known: Callable[[KeyPath], Collection[str]] = _no_fields
    required: Callable[[KeyPath], Collection[str]] = _no_fields


@dataclass(frozen=True, eq=False)
class Format:
    """Plain text, with no fields. Each other format overrides what it does differently."""

    name: str
    endings: tuple[str, ...] = ()
    syntax: Syntax = YAML_SYNTAX

    has_prose: ClassVar[bool] = False
    is_lines: ClassVar[bool] = False
    """Whether each line is a document of its own."""
    blocks: ClassVar[tuple[str, ...]] = ()
    """The fields that stand in fenced blocks of their own."""
    wordless_fields: ClassVar[tuple[str, ...]] = ()
    """The fields that never hold words. That helps to put lost line breaks back."""
    may_run_together: ClassVar[bool] = False
    """Whether programs are known to write several records into one file by mistake. `split` parts them."""

    def parse(self, document: Document, shape: Shape) -> None:
        """Fill in the document's `data`, `regions`, `body_start` and `faults`."""

    def has_reported(self, document: Document, fault: Fault) -> bool:
        """Return whether a fault that the schema found only follows from one that `parse` found."""
        return False

    def draft_regions(self, text: str) -> Iterator[Region]:
        """Yield where the fields stand in a text that is still being typed."""
        return iter(())

    def split(self, name: str, text: str, body_start: int, names: FieldNames) -> list[str]:
        """Return the text of each record that has run together in a file. The file's own comes first."""
        return [text]

    def _load(self, document: Document, region: Region, shape: Shape, may_be_list: bool = False) -> Any:
        """Return the values in a region, or None. Add the region, and any fault, to the document."""
        text = document.text[region.start : region.end]
        try:
            data, syntax = self._read(region.syntax, text, shape, may_be_list)
        except Malformed as error:
            document.faults += (unparsed(region.syntax.fault, error, region.start),)
            document.regions += (region._replace(parsed=False),)
            return None
        if syntax is not region.syntax:
            region = region._replace(syntax=syntax)
        if syntax is YAML_SYNTAX and isinstance(data, dict) and len(data) == 1:
            data, region = _look_through_wrapper(document, region, data, shape)
        document.regions += (region,)
        return data

    def _read(self, syntax: Syntax, text: str, shape: Shape, may_be_list: bool) -> tuple[Any, Syntax]:
        """Return a text's values, and the syntax that could read them."""
        try:
            return syntax.load(text, may_be_list), syntax
        except Malformed as error:
            # Only a collection may use YAML's anchors, aliases and several documents.
            needs_full_yaml = error.span and text.startswith(("&", "*", "---"), error.span[0])
            if not (shape.is_collection and syntax is YAML_SYNTAX and needs_full_yaml):
                raise
        return FULL_YAML_SYNTAX.load(text, may_be_list), FULL_YAML_SYNTAX

    def _note_conflict(self, document: Document) -> bool:
        """Add a fault for a merge conflict's markers, and return whether there are any.

        A lenient syntax could take them for values or prose.
        """
        conflict = find_conflict(document.text)
        if conflict is None:
            return False
        document.faults += (unparsed(self.syntax.fault, conflict),)
        return True


def _look_through_wrapper(
    document: Document, region: Region, data: dict[str, Any], shape: Shape
) -> tuple[Any, Region]:
    """If a region's only field is a wrapper, add its fault, and return the fields and the region inside it.

    The fields are then checked, and guarded, as if they stood in place.
    """
    [name] = data
    required = shape.required(region.keys)
    if is_own(name) or name in required or name in shape.known(region.keys):
        return data, region
    wrapper = find_wrapper(document.text[region.start : region.end], data, required)
    if wrapper is None:
        return data, region
    start = region.start + wrapper[0]
    end = region.start + wrapper[1]
    document.faults += (wrapper_fault((*region.keys, name), (start, end)),)
    return data[name], region._replace(start=end)


class DataFile(Format):
    """A file that holds nothing but values."""

    def parse(self, document: Document, shape: Shape) -> None:
        if not self.syntax.is_strict and self._note_conflict(document):
            return
        whole_file = Region(self.syntax, 0, len(document.text))
        document.data = self._load(document, whole_file, shape, shape.may_be_list)

    def _read(self, syntax: Syntax, text: str, shape: Shape, may_be_list: bool) -> tuple[Any, Syntax]:
        """Read as any format does, but tell a collection whose file is a list that it may need `records`."""
        is_one_record = shape.is_collection and not may_be_list and not self.is_lines
        data, syntax = super()._read(syntax, text, shape, may_be_list or is_one_record)
        if is_one_record and isinstance(data, list):
            raise Malformed(
                "this file holds a list, where the fields of one record should be",
                'If each item is a record, add `records = "[]"` to the collection in the settings.',
                first_line_span(text),
            )
        return data, syntax

    def draft_regions(self, text: str) -> Iterator[Region]:
        yield Region(self.syntax, 0, len(text))


class JsonLines(DataFile):
    is_lines = True


class FrontMatter(Format):
    """Markdown with fields at its top, in YAML between `---` lines or in TOML between `+++` lines."""

    has_prose = True

    def parse(self, document: Document, shape: Shape) -> None:
        if not self._note_conflict(document):
            document.data = self.fields(document, shape)

    def fields(self, document: Document, shape: Shape) -> Any:
        """Return the fields at a document's top, or None if they are unreadable. Add their faults to it."""
        text = document.text
        if shape.is_collection and _TOML_OPENING.match(text):
            return self._toml_fields(document, shape)
        offsets = front_matter(text)
        if offsets is None:
            if shape.may_lack_fields and not _MEANT_AS_FIELDS.match(text):
                return {}
            _reject_front_matter(document, front_matter_fault(text, mend(text, shape.names), shape.names))
            return None
        start, end, document.body_start = offsets
        region = Region(self.syntax, start, end)
        data = self._load(document, region, shape)
        if data:
            return data
        return _empty_or_unreadable_fields(document, region, data, shape)

    def _toml_fields(self, document: Document, shape: Shape) -> Any:
        """Return the fields between two `+++` lines, or add a fault and return None if unreadable."""
        match = _TOML_FRONT_MATTER.match(document.text)
        if match:
            document.body_start = match.end()
            return self._load(document, Region(TOML_SYNTAX, match.start(1), match.end(1)), shape)
        message = "the fields do not stand between two `+++` lines at the very start of the file"
        hint = "Make `+++` the first line, and put another on a line of its own under the last field."
        _reject_front_matter(document, Fault("broken-front-matter", Place(), message, hint, hides=True))
        return None

    def draft_regions(self, text: str) -> Iterator[Region]:
        toml = _TOML_FRONT_MATTER.match(text)
        if toml:
            yield Region(TOML_SYNTAX, toml.start(1), toml.end(1))
            return
        offsets = front_matter(text)
        if offsets:
            start, end, _ = offsets
            yield Region(self.syntax, start, end)
            return
        unclosed = _UNCLOSED_FRONT_MATTER.match(text)
        if unclosed:
            yield Region(self.syntax, unclosed.start(1), unclosed.end(1))


def _empty_or_unreadable_fields(document: Document, region: Region, data: Any, shape: Shape) -> Any:
    """Return {} or None for two sound `---` lines with no fields between them, and settle their fault.

    `data` is None if the region between them did not parse. The true cause may then lie in the layout, as
    when the closing line is missing and the second `---` belongs to the body.
    """
    text = document.text
    if shape.may_lack_fields and text.startswith("---\n\n"):
        advice = " If the first `---` is only a line across the page, write it as `***`."
        document.faults = tuple(fault._replace(hint=fault.hint + advice) for fault in document.faults)
    mended = mend(text, shape.names)
    if mended is None:
        return data
    # Empty front matter is sound, unless its second `---` really opens the fields below it.
    if data is not None and mended.cause != "doubled":
        return data
    if mended.cause != "unclosed" or not _is_really_closed(document, region, shape.names):
        _reject_front_matter(document, front_matter_fault(text, mended, shape.names))
    return None


def _is_really_closed(document: Document, region: Region, names: FieldNames) -> bool:
    """Return whether the `---` under a region ends the fields, and is no rule line or next record's start."""
    header = document.text[region.start : region.end]
    return "\n\n" not in header and not known_key(names).match(document.text, document.body_start)


def _reject_front_matter(document: Document, fault: Fault) -> None:
    """Make a fault the document's only one, and forget where its fields seemed to stand."""
    document.faults = (fault,)
    document.regions = ()
    document.body_start = 0


MARKDOWN = FrontMatter("markdown", ("md", "markdown", "mdx"))
YAML = DataFile("yaml", ("yaml", "yml"), YAML_SYNTAX)
JSON = DataFile("json", ("json",), JSON_SYNTAX)
TOML = DataFile("toml", ("toml",), TOML_SYNTAX)
JSONL = JsonLines("jsonl", ("jsonl", "ndjson"), JSON_SYNTAX)
TEXT = Format("text")

BY_NAME = {format.name: format for format in (MARKDOWN, YAML, JSON, JSONL, TOML)}
"""The formats that a collection may have."""


def _formats_by_ending() -> dict[str, Format]:
    by_ending: dict[str, Format] = {}
    for format in BY_NAME.values():
        by_ending.update(dict.fromkeys(format.endings, format))
    return by_ending


BY_ENDING = _formats_by_ending()
