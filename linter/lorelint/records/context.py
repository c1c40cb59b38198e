"""All that a rule may ask of the project around its record."""

from collections.abc import Callable, Iterator, Mapping, Set
from typing import TYPE_CHECKING, Protocol, Self, TypeVar

from lorelint.documents.headings import Headings
from lorelint.records.catalog import Repeats
from lorelint.records.config import Config
from lorelint.records.record import File, Record
from lorelint.records.usage import Unused
from lorelint.settings import Settings
from lorelint.sources.snapshot import Entry, Snapshot
from lorelint.wording import Names

if TYPE_CHECKING:
    from lorelint.lore.anchors.tokens import Lexicon

Npc = TypeVar("Npc", covariant=True)


class Context(Protocol[Npc]):
    """Each lookup is recorded in the `Dependencies` of the unit that is being checked.

    So whatever a rule learns in this way is safe to cache. `World` is the implementation.
    """

    config: Config
    settings: Settings
    today: str | None
    is_date: Callable[[str], bool]
    snapshot: Snapshot
    """Nothing read from here is recorded, so it is only for a unit's own files."""

    @property
    def base(self) -> Self | None:
        """When this state is a change, the one before it."""

    @property
    def disk(self) -> Callable[[], Self] | None:
        """When this state is the index, gives the work tree. It is only for hints."""

    def read(self, file: File) -> Record:
        """A file as one record."""

    def read_all(self, files: list[File]) -> list[Record]:
        """Files of one kind, each as one record."""

    def records(self, file: File) -> Iterator[Record]:
        """Each record that a file holds."""

    def entry(self, path: str) -> Entry | None: ...

    def twins_in(self, folder: str) -> Mapping[str, str]:
        """Each path in a folder, or on the way to it, that has a twin in another letter case, with that."""

    def values_for(self, target: str) -> Names:
        """The values that a reference could have to `npc`, a path with `{}` in it, or a collection."""

    def record_path(self, address: str) -> str | None:
        """The file that holds a record. An `address` is a collection's `key`, `/`, and the record's id."""

    def record(self, address: str) -> Record | None:
        """A record of a collection, to look inside it."""

    def repeats_in(self, address: str) -> Repeats:
        """The values that an earlier record has too, in the file whose path follows a collection's `key`."""

    def wikilink_target(self, address: str) -> str | None:
        """The file that a wikilink leads to. The `address` is the folder that it is in, NUL, and its name."""

    def path_target(self, address: str) -> str | None:
        """The same for any other link, which may also lead to a folder."""

    def only_file(self, name: str) -> str | None:
        """The one file anywhere that has a name, in any letter case and with or without `.md`."""

    def file_names(self, _: str) -> Names:
        """Every file's name, less any `.md`."""

    def headings_in(self, path: str) -> Headings | None:
        """None unless it is a Markdown file that can be read. Its offsets mean nothing."""

    def unused_patterns(self, collection: str) -> Unused:
        """Those of a collection's `files` that match nothing."""

    def unused_records(self, collection: str) -> Unused:
        """A collection's `records`, with a hint, if none of its files has that path."""

    def unused_fields(self, collection: str) -> Unused:
        """The fields that the settings name, and that neither a collection's records nor its schema have.

        Such a value of `frozen_when` is there as `field=value`.
        """

    def lacks_markdown(self, collection: str) -> bool:
        """Whether a collection has files, and none of them has a body."""

    def is_npc(self, npc: str) -> bool: ...

    def npc(self, npc: str) -> Npc | None:
        """An NPC's folder, to look inside it. Where two towns have the id, it is the first's."""

    def npcs_called(self, name: str) -> Set[str]:
        """The ids of the NPCs who have this id or name, in any letter case."""

    def owner_of(self, memory_name: str) -> Npc | None:
        """Whoever has a memory with this file name."""

    def folder_of(self, path: str) -> Npc | None:
        """The NPC's or town's folder that a path lies in, or is."""

    @property
    def lexicon(self) -> "Lexicon | None":
        """The anchors' lexicon, which is empty without a file, or None if the file has an error."""
