"""What a pack may tell the language server about its files, beyond their kinds and references."""

from collections.abc import Sequence
from typing import NamedTuple

from lorelint.documents.field_path import FieldPath
from lorelint.model import KeyPath
from lorelint.records.kinds import Kind
from lorelint.records.record import File, Record
from lorelint.records.references import Target
from lorelint.records.state import State
from lorelint.wording import spelled


class KeyReference(NamedTuple):
    """Says that the values of some `fields` name keys of the mapping at `mapping`, in the same file."""

    fields: Sequence[FieldPath]
    mapping: KeyPath


class EditorSupport:
    """The base of each pack's support for editors. Each method leaves the files of other packs alone."""

    def key_reference(self, kind: Kind) -> KeyReference | None:
        """Return which fields of a kind name keys in their own file, if any do."""
        return None

    def file_to_open(self, path: str, state: State) -> str:
        """Return the file that stands for what a reference leads to, which may be a folder."""
        return path

    def names_to_offer(self, names: Sequence[str], target: Target, file: File, state: State) -> Sequence[str]:
        """Return those of a target's names that make sense in a file."""
        return names

    def summary(self, record: Record) -> Sequence[object] | None:
        """Return the paragraphs that a hover shows for a file, or None to show its path and its text."""
        return None


def editor_supports(state: State) -> list[EditorSupport]:
    """Return the support of each pack in use that has any."""
    supports = []
    for pack in state.packs:
        support = pack.frontend().editor_support()
        if support:
            supports.append(support)
    return supports


def fields_line(record: Record, names: Sequence[str]) -> str:
    """Return those of the named fields that a record has, on one line: `name: value, name: value`."""
    return ", ".join(f"{name}: {spelled(record.fields[name])}" for name in names if name in record.fields)
