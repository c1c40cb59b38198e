"""The one comparison of two states: which files were lost, changed and added."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import TypeGuard

from lorelint.changes.change import Change
from lorelint.changes.entries import Entries, lost_unreadable_entries
from lorelint.changes.guarded import is_guarded
from lorelint.changes.items import Items, has_items, items_in, stranded_entries
from lorelint.changes.lines import newly_unreadable
from lorelint.changes.losses import Changed, EntryLost, Loss, Lost, Unreadable
from lorelint.changes.pack_change import FilePair
from lorelint.changes.policies import policy_of
from lorelint.changes.policies.policy import Policy
from lorelint.changes.versions import raw_bytes, read_leniently, versions
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.sources.snapshot import Entry


def is_large_loss(outcome: Lost | Changed) -> TypeGuard[Changed]:
    """Return whether an outcome was measured against a limit, and not judged by a policy."""
    return isinstance(outcome, Changed) and outcome.share is not None


def _is_empty(state: State, file: File) -> bool:
    content = raw_bytes(state, file)
    return content is not None and not content.strip()


def _pairs_by_path(change: Change) -> Iterator[FilePair]:
    """Pair each touched file that is in no collection or folder unit with the head's at the same path."""
    for old_unit in change.base.file_units:
        if change.is_untouched(old_unit.path):
            continue
        new_unit = Unit(change.head_under_base_settings, old_unit.path)
        for old in old_unit.files:
            if old.kind.collection:
                continue
            entry = change.head_under_base_settings.entry(old.path)
            if entry:
                yield FilePair(old_unit, new_unit, old, old._replace(entry=entry))
            else:
                yield FilePair(old_unit, new_unit, old, None)


def _collection_pairs(change: Change) -> Iterator[FilePair]:
    """Pair each touched file of a collection with the head's file that it was moved to, or still is."""
    new_files = {}
    for file in change.new_collection_files:
        if change.is_guarded(file.path):
            new_files[file.kind.key, file.path] = file
    for old in change.old_collection_files:
        new_path = change.path_in_head(old.path)
        new = new_files.get((old.kind.key, new_path))
        entry = change.head_under_base_settings.entry(old.path)
        if new is None and entry and new_path == old.path:
            # Something is still at that path, but the collection does not list it, as it is not text.
            new = old._replace(entry=entry)
        yield FilePair(Unit(change.base, old.path), Unit(change.head_under_base_settings, new_path), old, new)


def _file_pairs(change: Change) -> Iterator[FilePair]:
    """Yield each touched file of the base with its counterpart in the head, if it has one."""
    for pack in change.packs:
        yield from pack.file_pairs()
    yield from _pairs_by_path(change)
    yield from _collection_pairs(change)


def _has_content_besides_records(policy: Policy, whole: Record) -> bool:
    """Return whether a file of many records also has guarded text, or may hide some that is unreadable."""
    if policy.is_draft(whole):
        return False
    return bool(whole.prose) or whole.has_unreadable_part or policy.is_unreadable(whole)


class Comparison:
    """Compares the files that the base's settings guard. The work is done when a result is asked for.

    With `everything`, it covers the files that are free to change too, as if they were guarded.
    """

    def __init__(
        self, change: Change, everything: bool = False, outcomes: list[Lost | Changed] | None = None
    ) -> None:
        self.change = change
        self._everything = everything
        self._given_outcomes = outcomes

    def only(self, outcomes: list[Lost | Changed]) -> "Comparison":
        """Return the comparison as if nothing but these outcomes had happened to any file."""
        return Comparison(self.change, outcomes=outcomes)

    def lost(self, *kinds: str) -> list[Lost]:
        """Return the files that are gone, of the kinds with these names, or else of all kinds."""
        return [outcome for outcome in self._outcomes_of(kinds) if isinstance(outcome, Lost)]

    def changed(self, *kinds: str) -> list[Changed]:
        """Return the files that were edited or moved, of the kinds with these names, or else of all kinds."""
        return [outcome for outcome in self._outcomes_of(kinds) if isinstance(outcome, Changed)]

    def large_losses(self, default_limit: float | None = None) -> list[Changed]:
        """Return the files that lost more than their `max_loss`, each with its `share`.

        With `default_limit`, append-only files that have none are measured too, less their free parts.
        """
        if self._given_outcomes is not None:
            return [outcome for outcome in self._given_outcomes if is_large_loss(outcome)]
        change = self.change
        has_limit = any(declared.max_loss is not None for declared in change.base.settings.collections)
        if not has_limit and default_limit is None:
            return []
        from lorelint.changes.shrinking import large_losses

        pairs = []
        for pair in _file_pairs(change):
            old = pair.old
            is_touched = not change.is_untouched(old.path)
            if is_touched and is_guarded(old.kind) and old.kind.is_read and change.is_guarded(old.path):
                pairs.append(pair)
        return large_losses(change, pairs, default_limit)

    def added(self) -> list[File]:
        """Return the head's files that are neither renamed nor split off from one of the base."""
        change = self.change
        head = change.head_under_base_settings
        added = []
        for unit in (*change.touched_folders(head), *head.file_units):
            for file in unit.files:
                if not self._covers(file):
                    continue
                old_path = change.path_in_base(file.path)
                if not old_path or not change.base.entry(old_path):
                    added.append(file)
        return added

    def _outcomes_of(self, kinds: tuple[str, ...]) -> list[Lost | Changed]:
        if not kinds:
            return self._outcomes
        return [outcome for outcome in self._outcomes if outcome.old.kind.name in kinds]

    def _covers(self, file: File) -> bool:
        """Return whether a file is to be compared: it is guarded or, with `everything`, is read at all."""
        is_compared = file.kind.append_only or (self._everything and file.kind.is_read)
        return is_compared and self.change.is_guarded(file.path)

    def _needs_comparing(self, old: File, new: File | None) -> bool:
        """Return whether a file of the base is covered, and may have lost something."""
        if new and new.path == old.path and self.change.is_untouched(old.path):
            return False
        # A link or a folder in place of a log had no entries to lose.
        if old.kind.format.is_lines and old.entry is not Entry.FILE:
            return False
        return self._covers(old)

    @cached_property
    def _outcomes(self) -> list[Lost | Changed]:
        """What became of each old file that was lost or changed."""
        if self._given_outcomes is not None:
            return [outcome for outcome in self._given_outcomes if not is_large_loss(outcome)]
        change = self.change
        cached_policy_of = cache(policy_of)
        items_of = cache(self._match_items)
        outcomes: list[Lost | Changed] = []
        for old_unit, new_unit, old, new in _file_pairs(change):
            if not self._needs_comparing(old, new):
                continue
            policy = cached_policy_of(old.kind, change, old_unit, new_unit)
            outcome: Lost | Changed | None
            if new is None and _is_empty(change.base, old):
                # A blank file holds nothing, so it is free to go.
                outcome = Lost(old, old_unit, is_draft=True)
            elif has_items(old.kind) and old.entry is Entry.FILE:
                outcome = self._compare_items(policy, old, new, items_of(old.kind.key))
            else:
                outcome = self._compare_file(policy, old, new)
            if outcome:
                outcomes.append(outcome)
        return change.in_scope(outcomes)

    def _compare_file(self, policy: Policy, old: File, new: File | None) -> Lost | Changed | None:
        """Return what became of a file that is one record, or a log. None if nothing happened to it."""
        change = self.change
        # A file that was replaced by a link or a folder counts as deleted.
        if new is None or (old.entry is Entry.FILE and new.entry is not Entry.FILE):
            return Lost(old, policy.before, is_draft=policy.may_be_deleted(read_leniently(change.base, old)))
        is_moved = new.path != old.path
        if old.kind.format.is_lines:
            entries = Entries(policy, old, new)
            if entries.differ or is_moved:
                return Changed(old, new, policy.before, None, list(entries.losses()))
            return None
        both = versions(change.base, old, change.head_under_base_settings, new)
        losses: list[Loss] = []
        if both:
            losses = list(policy.losses(old, both))
        if not losses:
            losses = policy.byte_losses(old, new)
        if both or losses or is_moved:
            return Changed(old, new, policy.before, both, losses)
        return None

    # Files that hold many records

    def _files_with_items(self, files: list[File], collection: str) -> list[File]:
        """Return those of the files that are in a collection, are covered, and hold many records."""
        in_collection = [file for file in files if file.kind.key == collection]
        return [file for file in in_collection if has_items(file.kind) and self._covers(file)]

    def _match_items(self, collection: str) -> Items:
        """Match the records of all of a collection's touched files, since a record may move between them."""
        change = self.change
        base = change.base
        head = change.head_under_base_settings
        old_files = self._files_with_items(change.old_collection_files, collection)
        new_files = self._files_with_items(change.new_collection_files, collection)

        @cache
        def old_stranded_entries() -> set[bytes]:
            return {text for file in old_files for text in stranded_entries(base, file)}

        def was_stranded(text: bytes) -> bool:
            return text in old_stranded_entries()

        olds = {file.path: items_in(base, file) for file in old_files}
        # A record on an unreadable line counts as kept only if it was on such a line before.
        news = {file.path: items_in(head, file, was_stranded) for file in new_files}
        policy = policy_of(old_files[0].kind, change, Unit(base, ""), Unit(head, ""))
        return Items(policy, olds, news)

    def _compare_items(self, policy: Policy, old: File, new: File | None, items: Items) -> Lost | Changed:
        """Return what became of a file of many records."""
        base = self.change.base
        head = self.change.head_under_base_settings
        # A file that was replaced by a link or a folder counts as deleted.
        if new and new.entry is not Entry.FILE:
            new = None
        record_losses = items.losses.get(old.path, [])
        if old.kind.format.is_lines:
            record_losses = [*record_losses, *lost_unreadable_entries(policy, old, new)]
        if new is None:
            return self._deleted_items(policy, old, record_losses, items.old_count(old.path))
        if old.kind.format.is_lines:
            unreadable = newly_unreadable(base, old, head, new)
            if unreadable:
                record_losses = [unreadable]
            return Changed(old, new, policy.before, None, record_losses)

        both = versions(base, old, head, new)
        if both is None:
            return Changed(old, new, policy.before, None, policy.byte_losses(old, new) + record_losses)
        file_losses = list(policy.losses(old, both))
        if any(isinstance(loss, Unreadable) for loss in file_losses):
            # Every record seems to be gone, but that one loss says it all.
            record_losses = []
        return Changed(old, new, policy.before, both, file_losses + record_losses)

    def _deleted_items(
        self, policy: Policy, old: File, losses: list[Loss], record_count: int
    ) -> Lost | Changed:
        """Return the outcome for a deleted file of many records, some of which may have moved elsewhere."""
        if not old.kind.format.is_lines:
            whole = read_leniently(self.change.base, old)
            if _has_content_besides_records(policy, whole):
                return Lost(old, policy.before, is_draft=False)
        if not losses:
            return Lost(old, policy.before, is_draft=True)
        lost_count = sum(isinstance(loss, EntryLost) for loss in losses)
        if lost_count >= record_count:
            return Lost(old, policy.before, is_draft=False)
        # Some records live on in other files, so only the missing ones are reported.
        return Changed(old, old, policy.before, None, losses)
