"""The one comparison of two states: which files were lost, changed and added."""

from collections.abc import Iterator
from functools import cache, cached_property

from lorelint.changes.change import Change
from lorelint.changes.entries import Entries, lost_unread
from lorelint.changes.items import Items, has_items, items_in, spoilt_entries
from lorelint.changes.lines import newly_unreadable
from lorelint.changes.losses import Changed, EntryLost, Lost, Unreadable
from lorelint.changes.policies import policy_of
from lorelint.changes.policies.policy import Policy
from lorelint.changes.versions import raw_bytes, read_leniently, versions
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.history.change import WorldChange
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.sources.snapshot import Entry


def _soul(folder: Folder) -> File | None:
    return next((file for file in folder.files if file.path == folder.soul_path), None)


def _is_empty(state: State, file: File) -> bool:
    content = raw_bytes(state, file)
    return content is not None and not content.strip()


class Comparison:
    """Covers the files that the base's settings guard. Each list is worked out when it is asked for.

    With `everything`, it covers the files that are free to change too, as if they were guarded.
    """

    def __init__(self, change: Change, everything: bool = False) -> None:
        self.change, self._everything = change, everything

    def _is_guarded(self, file: File) -> bool:
        is_covered = file.kind.append_only or (self._everything and file.kind.is_read)
        return is_covered and self.change.is_guarded(file.path)

    def _pairs(self) -> Iterator[tuple[Unit, Unit, File, File | None]]:
        """Each touched unit before and after, with each of its files and what stands for that now."""
        change = self.change
        for before, after in WorldChange.of(change).folders.items():
            yield from (
                (before, after, *pair) for pair in WorldChange.of(change).matching(before).successors.items()
            )
            if soul := _soul(before):
                yield before, after, soul, _soul(after)
        for unit in change.file_units():
            now = Unit(change.head_as_base, unit.path)
            for file in (file for file in unit.files if not file.kind.collection):
                entry = now.state.entry(file.path)
                yield unit, now, file, file._replace(entry=entry) if entry else None
        olds, news = change.collected
        present = {(file.kind.key, file.path): file for file in news if change.is_guarded(file.path)}
        for file in olds:
            now = Unit(change.head_as_base, change.path_now(file.path))
            new, entry = present.get((file.kind.key, now.path)), now.state.entry(file.path)
            if new is None and entry and now.path == file.path:
                new = file._replace(entry=entry)  # It is no longer text.
            yield Unit(change.base, file.path), now, file, new

    def _items(self, key: str) -> tuple[Items, dict[str, list[Record]]]:
        """The matching of a collection's records, and those of the base by their files."""
        change, then, now = self.change, self.change.base, self.change.head_as_base
        olds, news = (
            [
                file
                for file in files
                if file.kind.key == key and has_items(file.kind) and self._is_guarded(file)
            ]
            for files in change.collected
        )
        before = {file.path: items_in(then, file) for file in olds}
        sources = {change.path_now(path): records for path, records in before.items()}
        was_spoilt = cache(lambda: {text for file in olds for text in spoilt_entries(then, file)})
        after = {file.path: items_in(now, file, lambda text: text in was_spoilt()) for file in news}
        pairs = ((sources.get(path, []), after.get(path, [])) for path in sources | after)
        return Items(policy_of(olds[0].kind, change, Unit(then, ""), Unit(now, "")), pairs), before

    def _of_many(
        self, policy: Policy, old: File, new: File | None, items: Items, records: list[Record]
    ) -> Lost | Changed:
        """What became of a file of many records. One that is gone as a whole is a single loss."""
        then, now, losses = self.change.base, self.change.head_as_base, items.losses.get(old.path, [])
        whole = None if old.kind.format.is_lines else read_leniently(then, old)
        if whole is None:
            losses = [*losses, *lost_unread(policy, old, new if new and new.entry is Entry.FILE else None)]
        if new is None or new.entry is not Entry.FILE:
            has_more = bool(
                whole
                and (whole.prose or whole.is_damaged or policy.is_broken(whole))
                and not policy.is_draft(whole)
            )
            gone = sum(isinstance(loss, EntryLost) for loss in losses)
            if has_more or not losses or gone >= len(records):
                return Lost(old, policy.before, not (has_more or losses))
            return Changed(old, old, policy.before, None, losses)
        if whole is None:
            unreadable = newly_unreadable(then, old, now, new)
            return Changed(old, new, policy.before, None, [unreadable] if unreadable else losses)
        both = versions(then, old, now, new)
        own = list(policy.losses(old, both)) if both else policy.byte_losses(old, new)
        if any(isinstance(loss, Unreadable) for loss in own):
            losses = []
        return Changed(old, new, policy.before, both, own + losses)

    @cached_property
    def _outcomes(self) -> list[Lost | Changed]:
        change, policies, found = self.change, cache(policy_of), list[Lost | Changed]()
        items = cache(self._items)
        for before, after, old, new in self._pairs():
            is_moved, is_lines = new is not None and new.path != old.path, old.kind.format.is_lines
            if (new and not is_moved and change.is_untouched(old.path)) or not self._is_guarded(old):
                continue
            if is_lines and old.entry is not Entry.FILE:
                continue
            policy = policies(old.kind, change, before, after)
            if new is None and _is_empty(change.base, old):
                found.append(Lost(old, before, is_draft=True))
            elif has_items(old.kind) and old.entry is Entry.FILE:
                matching, records = items(old.kind.key)
                found.append(self._of_many(policy, old, new, matching, records[old.path]))
            elif new is None or (old.entry is Entry.FILE and new.entry is not Entry.FILE):
                found.append(Lost(old, before, policy.may_go(read_leniently(change.base, old))))
            elif is_lines:
                if (entries := Entries(policy, old, new)).differ or is_moved:
                    found.append(Changed(old, new, before, None, list(entries.losses())))
            else:
                both = versions(change.base, old, change.head_as_base, new)
                losses = list(policy.losses(old, both)) if both else []
                losses = losses or policy.byte_losses(old, new)
                if both or losses or is_moved:
                    found.append(Changed(old, new, before, both, losses))
        return change.in_scope(found)

    def only(self, outcomes: list[Lost | Changed]) -> "Comparison":
        """The comparison as if nothing else had happened to any file."""
        other = Comparison(self.change)
        other._outcomes = outcomes
        return other

    def lost(self, *kinds: str) -> list[Lost]:
        """Those of the kinds with these names, or else all."""
        return [each for each in self._of(kinds) if isinstance(each, Lost)]

    def changed(self, *kinds: str) -> list[Changed]:
        return [each for each in self._of(kinds) if isinstance(each, Changed)]

    def _of(self, kinds: tuple[str, ...]) -> Iterator[Lost | Changed]:
        return (each for each in self._outcomes if not kinds or each.old.kind.name in kinds)

    def added(self) -> list[File]:
        """The files that are neither renamed nor split off from one of the base."""
        change, now = self.change, self.change.head_as_base
        files = (file for unit in (*change.touched_folders(now), *now.file_units) for file in unit.files)
        sources = ((file, change.path_before(file.path)) for file in files if self._is_guarded(file))
        return [file for file, source in sources if not (source and change.base.entry(source))]
