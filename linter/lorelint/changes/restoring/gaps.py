"""Which of a change's losses a later state still lacks, under any name."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison
from lorelint.changes.differences import canonical, is_same_markdown
from lorelint.changes.growth import words
from lorelint.changes.items import items_in
from lorelint.changes.losses import (
    Changed,
    EntryLost,
    Fate,
    FieldChanged,
    ItemLost,
    Loss,
    Lost,
    PassageLost,
    Unreadable,
)
from lorelint.changes.matching import likeness, parts_of
from lorelint.changes.policies import policy_of
from lorelint.changes.policies.policy import Policy
from lorelint.changes.renamings import with_renamings
from lorelint.changes.versions import body, gist, legible, lost_sentences, raw_bytes, versions
from lorelint.documents.text import squeezed
from lorelint.model import KeyPath
from lorelint.records.record import File, Record
from lorelint.records.units import Folder, Unit
from lorelint.records.world import World

Harm = Lost | Changed


def can_regrow(loss: Loss) -> bool:
    """Whether it is a passage of a journal. What a broken file lost has no place to go back to."""
    return isinstance(loss, PassageLost) and loss.old.kind.is_growing(("body",)) and not loss.old.is_damaged


class Gap(NamedTuple):
    """`harm` is the change's, with only the losses that last. Today, its file belongs at `path`.

    `losses` are the same ones as seen from today, or None if the whole file is wanting.
    """

    harm: Harm
    path: str
    losses: list[Loss] | None

    @property
    def was_emptied(self) -> bool:
        """Whether the change itself left nothing of the file."""
        if isinstance(self.harm, Lost):
            return True
        return bool(self.harm.versions and not self.harm.versions.new.text.strip())

    @property
    def needs_overwriting(self) -> bool:
        """Whether adding could make good none of it."""
        return self.losses is not None and not any(
            isinstance(loss, EntryLost | ItemLost)
            or can_regrow(loss)
            or (self.was_emptied and isinstance(loss, Unreadable) and not loss.new.text.strip())
            for loss in self.losses
        )


def _harmed(comparison: Comparison) -> list[Changed]:
    return [each for each in comparison.changed() if each.losses]


def harms(change: Change) -> list[Harm]:
    comparison = Comparison(change)
    return [*(each for each in comparison.lost() if not each.is_draft), *_harmed(comparison)]


def reported_path(harm: Harm) -> str:
    return harm.new.path if isinstance(harm, Changed) else harm.old.path


def _subject(loss: Loss) -> Hashable:
    """What was lost, whatever stands in its place."""
    match loss:
        case EntryLost(old):
            return "entry", old.keys and old.id, canonical(old.data)
        case PassageLost(text=text, words_before=start):
            return "passage", start, text
        case ItemLost(old, _, keys, item):
            return "item", old.position, keys, canonical(item)
        case FieldChanged(old, _, (keys, _, _)):
            return "field", old.position, keys
        case Unreadable(keys=keys) if keys:
            return "part", keys
    return "text"


def _keys(loss: Loss) -> KeyPath:
    return loss.difference.keys if isinstance(loss, FieldChanged) else getattr(loss, "keys", ())


def _is_about(earlier: Loss, later: Loss) -> bool:
    """Whether a later state's loss is an earlier one, or a part of it, or takes it in."""
    if isinstance(earlier, Unreadable) or isinstance(later, Unreadable):
        one, other = _keys(earlier), _keys(later)
        return one[: len(other)] == other[: len(one)]
    if isinstance(earlier, PassageLost) and isinstance(later, PassageLost):
        starts = earlier.words_before, later.words_before
        return max(starts) < min(each.words_before + len(words(each.text)) for each in (earlier, later))
    if isinstance(earlier, ItemLost) != isinstance(later, ItemLost) and _keys(earlier) == _keys(later):
        return earlier.old.position == later.old.position
    is_in_a_lost_record = isinstance(earlier, EntryLost) != isinstance(later, EntryLost)
    return is_in_a_lost_record and earlier.old.position == later.old.position


def _among(losses: list[Loss], others: list[Loss]) -> list[Loss]:
    subjects = set(map(_subject, others))
    whole_file = [each for each in others if isinstance(each, Unreadable)]
    by_record: dict[object, list[Loss]] = {}
    for each in others:
        by_record.setdefault(each.old.position, []).append(each)

    def is_among(loss: Loss) -> bool:
        near = others if isinstance(loss, Unreadable) else whole_file + by_record.get(loss.old.position, [])
        return _subject(loss) in subjects or any(_is_about(loss, other) for other in near)

    return list(filter(is_among, losses))


def _loses_text(harm: Harm) -> bool:
    return isinstance(harm, Lost) or any(
        not isinstance(loss, FieldChanged)
        and not (isinstance(loss, Unreadable) and gist(loss.old) in squeezed(loss.new.text))
        for loss in harm.losses
    )


def _possible_homes(base: World, today: World, key: str) -> set[str]:
    """The files of a collection between which a record may have moved."""
    olds, news = ({file.path: file for file in world.collection_files[key]} for world in (base, today))
    shared = (path for path in olds.keys() & news.keys() if olds[path].kind.id or olds[path].kind.records)
    edited = {path for path in shared if base.snapshot.identity(path) != today.snapshot.identity(path)}
    return (olds.keys() ^ news.keys()) | edited


class Since:
    """Some files of a change's base, compared with `today` as the gate would compare them."""

    def __init__(self, base: World, today: World, sought: Iterable[Harm]) -> None:
        self._harms = list(sought)
        # A folder that only one of the two has may have been renamed.
        touched = {each.path for each in base.candidates} ^ {each.path for each in today.candidates}
        touched |= {base.amendments_path, *(each.old.path for each in self._harms)}
        for key in {each.old.kind.key for each in self._harms} - {""}:
            touched |= _possible_homes(base, today, key)
        self.change = with_renamings(Change(base, today, touched, lambda *_: ""), memories_too=False)
        self._twins = cache(self._by_gist)

    def policy(self, file: File) -> Policy:
        change, folder = self.change, self.change.base.folder_of(file.path)
        if folder in change.folders and not file.kind.collection:
            return policy_of(file.kind, change, folder, change.folders[folder])
        return policy_of(file.kind, change, Unit(change.base, file.path), Unit(change.head, file.path))

    def gaps(self) -> Iterator[Gap]:
        comparison = Comparison(self.change)
        lacking: list[Harm] = [*comparison.lost(), *_harmed(comparison)]
        later = {(each.old.path, each.old.kind): each for each in lacking}
        for harm in self._harms:
            if now := later.get((harm.old.path, harm.old.kind)):
                yield from filter(None, [self._gap(harm, now)])

    def _gap(self, harm: Harm, now: Harm) -> Gap | None:
        old, folder = harm.old, harm.unit
        path = self.change.path_now(old.path)
        if old.kind.name == "memory" and isinstance(folder, Folder):
            losses = self._of_memory(now, folder) if _loses_text(now) else getattr(now, "losses", [])
            if losses is None and _loses_text(harm):
                return Gap(harm, path, None)
            if losses is not None and isinstance(harm, Lost):
                return None
        else:
            losses = self._absent(now) if isinstance(now, Changed) else None
        if isinstance(harm, Lost):
            return Gap(harm, path, losses) if losses != [] else None
        if losses is None:
            # A file of records that the change emptied may since have gone with nothing more to lose.
            is_all = old.kind.records and harm.versions and not harm.versions.new.items
            return Gap(harm, path, None if is_all else harm.losses)
        lasting = _among(harm.losses, losses)
        return Gap(harm._replace(losses=lasting), path, _among(losses, lasting)) if lasting else None

    def _absent(self, now: Changed) -> list[Loss]:
        """Less the entries that are only out of their order. Of equal ones, too few may be left."""
        file, losses = now.old, now.losses
        if not any(isinstance(each, EntryLost) and each.fate is Fate.MOVED for each in losses):
            return losses
        policy = self.policy(file)

        def key(entry: Record) -> Hashable:
            return canonical(policy.essence(entry))

        short = Counter(map(key, items_in(self.change.base, file)))
        short.subtract(map(key, items_in(self.change.head, now.new)))
        found = []
        for loss in losses:
            if isinstance(loss, EntryLost) and loss.fate is Fate.MOVED:
                short[key(loss.old)] -= 1
                if short[key(loss.old)] < 0:
                    continue
            found.append(loss)
        return found

    def _by_gist(self, folder: Folder) -> dict[str, list[File]]:
        """The memories that have come since, by their prose."""
        found: dict[str, list[File]] = {}
        for file in self.change.matching(folder).unclaimed:
            first = parts_of(legible(self.change.head, file), self.change.folders[folder])[0]
            found.setdefault(gist(first), []).append(file)
        return found

    def _of_memory(self, now: Harm, folder: Folder) -> list[Loss] | None:
        """What a memory has lost in the file that holds its text under another name. None if none does."""
        base, today, matching = self.change.base, self.change.head, self.change.matching(folder)
        old, raw = legible(base, now.old), raw_bytes(base, now.old)
        parts = parts_of(old, folder)
        twins = self._twins(folder).get(gist(parts[0]), [])
        for twin in sorted(twins, key=lambda twin: likeness(old, legible(today, twin)), reverse=True):
            new = legible(today, twin)
            is_copy = raw is not None and raw.splitlines() == (raw_bytes(today, twin) or b"").splitlines()
            # Rumors and drafts have the same words for different events.
            is_same = (
                old.prose
                and old.get("date") in (None, new.get("date"))
                and not (old.get("generated") and old.get("origin") != new.get("origin"))
                and is_same_markdown(body(old), body(new))
            )
            if is_copy or is_same:
                twins.remove(twin)
                both = versions(base, now.old, today, twin)
                return list(self.policy(now.old).losses(now.old, both)) if both else []
        if old.prose is None and all(map(gist, parts)) and twins:
            survivors = [legible(today, file) for file in matching.unclaimed]
            if not any(lost_sentences(part, survivors) for part in parts):
                twins.pop()
                return []
        return None
