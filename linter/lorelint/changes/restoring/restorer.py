"""The steps of `restore` and `audit` that depend on the kind of file."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from lorelint.changes.change import Change
from lorelint.changes.differences import canonical
from lorelint.changes.items import items_in
from lorelint.changes.losses import Changed, ItemLost, Loss, Lost, is_reordering
from lorelint.changes.policies import policy_of
from lorelint.changes.policies.policy import Policy
from lorelint.records.record import File, Record
from lorelint.records.units import Unit

Harm = Lost | Changed
"""A guarded file that a change deleted, or that lost something in it."""


class Restorer:
    """Serves the files of one kind. `change` leads from the state before a past loss to today's.

    This class suits any collection. A pack's subclass overrides single steps.
    """

    adds_to_successor = True
    """Whether a deleted file's contents are added to a later file that has taken its place."""

    def __init__(self, change: Change) -> None:
        self.change = change

    def policy(self, file: File | Record) -> Policy:
        """Return the policy for a file of the base."""
        change = self.change
        folder = change.base.folder_unit_of(file.path)
        if folder in change.unit_pairs and not file.kind.collection:
            return policy_of(file.kind, change, folder, change.unit_pairs[folder])
        return policy_of(file.kind, change, Unit(change.base, file.path), Unit(change.head, file.path))

    def losses_today(self, harm_today: Harm) -> list[Loss] | None:
        """Return what today's version of a file lacks, or None if today has no version of it.

        An entry that is only out of its order is not lacking, unless too few of its equals are left.
        """
        if isinstance(harm_today, Lost):
            return None
        if not any(is_reordering(loss) for loss in harm_today.losses):
            return harm_today.losses
        policy = self.policy(harm_today.old)

        def content(entry: Record) -> Hashable:
            return canonical(policy.immutable_fields(entry))

        shortage = Counter(content(entry) for entry in items_in(self.change.base, harm_today.old))
        shortage.subtract(content(entry) for entry in items_in(self.change.head, harm_today.new))
        losses = []
        for loss in harm_today.losses:
            if not is_reordering(loss):
                losses.append(loss)
            elif shortage[content(loss.old)] > 0:
                shortage[content(loss.old)] -= 1
                losses.append(loss)
        return losses

    def needs_whole_file(self, harm: Changed) -> bool:
        """Return whether a file that a change edited, and that is gone today, should come back whole."""
        # One that the change emptied of records may since have gone with nothing more to lose.
        return bool(harm.old.kind.records and harm.versions and not harm.versions.new.items)

    def unique_name(self, entry: Record) -> object:
        """Return an entry's id, which no other in its file may share, or None if its kind has no ids."""
        if entry.kind.id or entry.kind.records:
            return entry.id
        return None

    def free_path(self, path: str, is_taken: Callable[[str], bool]) -> str:
        """Return where a file comes back, given its own path. Restoring is refused if that is taken."""
        return path

    def item_noun(self, loss: ItemLost) -> tuple[str, str]:
        """Return what to call one lost item of a list, and several."""
        return "item of a list", "items of lists"

    def companions(self, past: Change, harms: Sequence[Harm]) -> list[Lost]:
        """Return the files that a past change was free to delete, but that these cannot come back without."""
        return []
