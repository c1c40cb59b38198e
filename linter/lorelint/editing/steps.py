"""Fixes as data: what a rule would have done to a file."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from lorelint.documents.values import ABSENT, KEY, value_at
from lorelint.model import KeyPath, Span
from lorelint.records.record import Record

if TYPE_CHECKING:
    from lorelint.editing.renaming import Renamer


class SetField(NamedTuple):
    """Gives a field a value, and adds the field if it is missing."""

    keys: KeyPath
    value: object


class RenameField(NamedTuple):
    """Gives a field another name."""

    keys: KeyPath
    name: str


class ReplaceText(NamedTuple):
    """Replaces a span of the file's text."""

    span: Span
    text: str


class Rewrite(NamedTuple):
    """Replaces the file's whole text."""

    text: str


class FileStep(ABC):
    """A step that moves the file or writes another. It is the only step of its fix."""

    reshapes: ClassVar[bool] = False
    """Whether the file's other fixes may no longer be right after this step."""

    @abstractmethod
    def take(self, renamer: "Renamer", record: Record) -> list[str]:
        """Take the step and return the paths of the files that it made, or raise `Refused`."""

    @abstractmethod
    def title(self, made: list[str]) -> str:
        """Return what an editor calls the step, given the paths that it made."""


class Fix(NamedTuple):
    """Steps to take on the file that has the problem, all or none."""

    steps: tuple[SetField | RenameField | ReplaceText | Rewrite | FileStep, ...]
    safe: bool = True

    @property
    def reshapes(self) -> bool:
        """Return whether the file's other fixes may no longer be right after this one."""
        first = self.steps[0]
        if isinstance(first, FileStep):
            return first.reshapes
        # A renamed field or a new whole text changes the key paths and spans that other fixes go by.
        return not isinstance(first, SetField | ReplaceText)


def _can_take(step: SetField | RenameField, record: Record) -> bool:
    """Return whether the syntax of a field lets it be set or renamed in place."""
    region = record.region_of(step.keys)
    if region is None:
        return False
    if isinstance(step, SetField):
        keys = (*record.keys, *step.keys)[len(region.keys) :]
        return region.syntax.can_set(record.text[region.start : region.end], keys)
    is_name_taken = value_at(record.data, (*step.keys[:-1], step.name)) is not ABSENT
    node = record.nodes().get(step.keys)
    return not is_name_taken and node is not None and region.syntax.can_rename(node)


def can_make(fix: Fix, record: Record) -> bool:
    """Return whether the way in which a record's fields are written lets a fix change them."""
    return all(_can_take(step, record) for step in fix.steps if isinstance(step, SetField | RenameField))


def fix_fields(contents: Mapping[KeyPath, object]) -> Fix:
    """Return the safe fix that gives fields new values. A key path that ends in `KEY` renames its field."""
    steps: list[SetField | RenameField] = []
    for keys, content in contents.items():
        if keys[-1] == KEY:
            steps.append(RenameField(keys[:-1], str(content)))
        else:
            steps.append(SetField(keys, content))
    return Fix(tuple(steps))


def setting(values: dict[str, object]) -> Fix:
    """Return the safe fix that gives new values to fields at the top of a record."""
    return fix_fields({(name,): value for name, value in values.items()})
