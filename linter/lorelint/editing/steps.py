"""Fixes as data: what a rule would have done to a file."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from lorelint.documents.values import ABSENT, value_at
from lorelint.model import KeyPath, Span
from lorelint.records.record import Record

if TYPE_CHECKING:
    from lorelint.editing.renaming import Renamer


class SetField(NamedTuple):
    keys: KeyPath
    value: object


class RenameField(NamedTuple):
    keys: KeyPath
    name: str


class ReplaceText(NamedTuple):
    """Other text for a span of the body."""

    span: Span
    text: str


class Rewrite(NamedTuple):
    text: str


class FileStep(ABC):
    """A step that moves the file or writes another. It is the only step of its fix."""

    reshapes: ClassVar[bool] = False

    @abstractmethod
    def take(self, renamer: "Renamer", record: Record) -> list[str]:
        """Returns the paths of the files that it made, or raises `Refused`."""

    @abstractmethod
    def title(self, made: list[str]) -> str:
        """What an editor calls it."""


class Fix(NamedTuple):
    """Steps to take on the file that has the problem, all or none."""

    steps: tuple[SetField | RenameField | ReplaceText | Rewrite | FileStep, ...]
    safe: bool = True

    @property
    def reshapes(self) -> bool:
        """Whether the file's other fixes may no longer be right after this one."""
        first = self.steps[0]
        if isinstance(first, FileStep):
            return first.reshapes
        return not isinstance(first, SetField | ReplaceText)


def _can_take(step: SetField | RenameField, record: Record) -> bool:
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
    """Tell whether the way in which a record's fields are written lets a fix change them."""
    return all(_can_take(step, record) for step in fix.steps if isinstance(step, SetField | RenameField))


def setting(values: dict[str, object]) -> Fix:
    return Fix(tuple(SetField((name,), value) for name, value in values.items()))
