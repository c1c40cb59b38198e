"""How souls and memories come back. A memory is known by its words, under whatever name it has today."""

from collections.abc import Callable, Sequence

from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison
from lorelint.changes.differences import is_same_markdown
from lorelint.changes.losses import Changed, FieldChanged, ItemLost, Loss, Lost, Unreadable
from lorelint.changes.matcher import Key, Matcher
from lorelint.changes.restoring.restorer import Harm, Restorer
from lorelint.changes.versions import (
    body,
    lost_sentences,
    raw_bytes,
    read_leniently,
    squeezed_prose,
    versions,
)
from lorelint.documents.text import without_white_space
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.history.change import WorldChange
from lorelint.packs.world.history.matching import likeness, parts_of
from lorelint.records.record import File
from lorelint.slugs import free_name
from lorelint.sources.snapshot import base_name, parent


class FolderRestorer(Restorer):
    """Serves any file in the folder of an NPC or a town."""

    def item_noun(self, loss: ItemLost) -> tuple[str, str]:
        """Return the singular and the plural for an entry that one of a soul's two lists has lost."""
        if loss.keys[-1] == "wounds":
            return "wound", "wounds"
        return "growth", "growths"

    def companions(self, past: Change, harms: Sequence[Harm]) -> list[Lost]:
        """Return the placeholder souls that went with these files, since a memory needs a soul."""
        soul_paths = {harm.unit.soul_path for harm in harms if isinstance(harm.unit, Folder)}
        return [
            lost for lost in Comparison(past).lost("soul") if lost.is_draft and lost.old.path in soul_paths
        ]


class MemoryRestorer(FolderRestorer):
    adds_to_successor = False

    def __init__(self, change: Change) -> None:
        super().__init__(change)
        self._newcomers: dict[Folder, _Newcomers] = {}

    def losses_today(self, harm_today: Harm) -> list[Loss] | None:
        """Return what a memory lacks in the file that has its text today, or None if no file has."""
        if isinstance(harm_today, Changed) and not _loses_text(harm_today):
            return harm_today.losses
        old = harm_today.old
        folder = harm_today.unit
        assert isinstance(folder, Folder)
        if folder not in self._newcomers:
            self._newcomers[folder] = _Newcomers(self.change, folder)
        newcomers = self._newcomers[folder]
        copy = newcomers.take_copy_of(old)
        if copy:
            both = versions(self.change.base, old, self.change.head, copy)
            if both is None:
                return []
            return list(self.policy(old).losses(old, both))
        if newcomers.take_repair_of(old):
            return []
        return None

    def needs_whole_file(self, harm: Changed) -> bool:
        return _loses_text(harm)

    def free_path(self, path: str, is_taken: Callable[[str], bool]) -> str:
        """Return a memory's own path, or else the next free name, since another memory may have its name."""
        if not is_taken(path):
            return path
        folder = parent(path)
        stem = base_name(path).removesuffix(".md")
        # The plain name is taken, so start at `<stem>-2.md`.
        name = free_name(stem, lambda name: is_taken(f"{folder}/{name}"), 2)
        return f"{folder}/{name}"


class _Newcomers:
    """The memories that have come to a folder since the base. Each may be one old memory, renamed."""

    def __init__(self, change: Change, old_folder: Folder) -> None:
        self._base = change.base
        self._today = change.head
        self._old_folder = old_folder
        self._new_folder = WorldChange.of(change).folders[old_folder]
        self._files = list(WorldChange.of(change).matching(old_folder).unclaimed)
        self._matcher = Matcher(self._files)
        self._as_copy = Key(self._old_prose, self._new_prose, accepts=self._is_copy, score=self._likeness)
        self._as_repair = Key(self._old_prose, self._new_prose, accepts=self._is_repair)

    def take_copy_of(self, old: File) -> File | None:
        """Return the newcomer that has an old memory's text and tells of the same event."""
        return self._matcher.take(old, self._as_copy)

    def take_repair_of(self, old: File) -> File | None:
        """Return the newcomer with which the repair of an unreadable memory starts."""
        return self._matcher.take(old, self._as_repair)

    def _old_prose(self, file: File) -> str:
        return squeezed_prose(parts_of(read_leniently(self._base, file), self._old_folder)[0])

    def _new_prose(self, file: File) -> str:
        return squeezed_prose(parts_of(read_leniently(self._today, file), self._new_folder)[0])

    def _likeness(self, old: File, new: File) -> object:
        return likeness(read_leniently(self._base, old), read_leniently(self._today, new))

    def _is_copy(self, old_file: File, new_file: File) -> bool:
        """Return whether a new file has an old memory's lines, or else its text, date and origin."""
        old_bytes = raw_bytes(self._base, old_file)
        new_bytes = raw_bytes(self._today, new_file) or b""
        if old_bytes is not None and old_bytes.splitlines() == new_bytes.splitlines():
            return True
        old = read_leniently(self._base, old_file)
        new = read_leniently(self._today, new_file)
        # Rumors and drafts have the same words for different events.
        if old.get("date") not in (None, new.get("date")):
            return False
        if old.get("generated") and old.get("origin") != new.get("origin"):
            return False
        return bool(old.prose) and is_same_markdown(body(old), body(new))

    def _is_repair(self, old_file: File, new_file: File) -> bool:
        """Return whether an old file was unreadable, and the newcomers have every sentence of it."""
        old = read_leniently(self._base, old_file)
        if old.prose is not None:
            return False
        newcomers = [read_leniently(self._today, file) for file in self._files]
        return all(
            squeezed_prose(part) and not lost_sentences(part, newcomers)
            for part in parts_of(old, self._old_folder)
        )


def _loses_text(harm: Changed) -> bool:
    """Return whether a memory has lost any of its prose, as against only fields."""
    for loss in harm.losses:
        # A file that has become unreadable may still hold all of its old words.
        still_has_prose = isinstance(loss, Unreadable) and squeezed_prose(loss.old) in without_white_space(
            loss.new.text
        )
        if not isinstance(loss, FieldChanged) and not still_has_prose:
            return True
    return False


RESTORERS: dict[str, type[Restorer]] = {
    "memory": MemoryRestorer,
    "soul": FolderRestorer,
    "town": FolderRestorer,
    "misplaced": FolderRestorer,
}
"""By the name of a kind."""
