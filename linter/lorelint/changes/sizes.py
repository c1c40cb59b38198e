"""Measures how much a file lost."""

from collections import Counter
from typing import NamedTuple

from lorelint.changes.contents import words_of
from lorelint.changes.items import held_values, items_in
from lorelint.changes.losses import (
    BodyChanged,
    Changed,
    EntryLost,
    FieldChanged,
    ItemLost,
    Loss,
    Lost,
    PassageLost,
    RecordFate,
    TextChanged,
)
from lorelint.changes.versions import body, read_leniently
from lorelint.documents.values import ABSENT
from lorelint.records.state import State
from lorelint.wording import spelled


class LossSize(NamedTuple):
    """What a file lost. `characters` measures all of it, so that unlike losses can be ranked.

    `entries` are records and the items of lists. Those that were only `reordered` have lost nothing.
    """

    characters: int = 0
    entries: int = 0
    words: int = 0
    fields: int = 0
    reordered: int = 0


def _size_of_text(old: str, new: str = "") -> LossSize:
    """Measure the words of `old` that `new` lacks."""
    missing = Counter(old.split()) - Counter(new.split())
    return LossSize(characters=len(" ".join(missing.elements())), words=missing.total())


def size_of_loss(loss: Loss) -> LossSize:
    """Measure one loss."""
    match loss:
        case EntryLost(fate=RecordFate.MOVED):
            return LossSize(reordered=1)
        case EntryLost():
            return LossSize(characters=len(spelled(held_values(loss.old))), entries=1)
        case ItemLost():
            return LossSize(characters=len(spelled(loss.item)), entries=1)
        case FieldChanged():
            if loss.difference.old is ABSENT:
                return LossSize(fields=1)
            return LossSize(characters=len(spelled(loss.difference.old)), fields=1)
        case PassageLost():
            return _size_of_text(loss.text)
        case BodyChanged():
            return _size_of_text(body(loss.old), body(loss.new))
        case TextChanged(how="added"):
            return LossSize()
        case TextChanged():
            return _size_of_text(" ".join(loss.sentences))
    return _size_of_text(loss.old.text, loss.new.text)


def _size_as_measured(loss: Loss) -> LossSize:
    """Measure a part of a large loss, counting words as its finding does."""
    size = size_of_loss(loss)
    if isinstance(loss, PassageLost):
        return size._replace(words=len(words_of(loss.text)))
    return size


def total_size(sizes: list[LossSize]) -> LossSize:
    return LossSize(
        characters=sum(size.characters for size in sizes),
        entries=sum(size.entries for size in sizes),
        words=sum(size.words for size in sizes),
        fields=sum(size.fields for size in sizes),
        reordered=sum(size.reordered for size in sizes),
    )


def size_of_harm(base: State, harm: Lost | Changed) -> LossSize:
    """Measure all that one file of `base` lost."""
    if isinstance(harm, Changed) and harm.share:
        return total_size([_size_as_measured(loss) for loss in harm.losses])
    if isinstance(harm, Changed):
        return total_size([size_of_loss(loss) for loss in harm.losses])
    if harm.old.kind.holds_many:
        records = items_in(base, harm.old)
        if records:
            return total_size([size_of_loss(EntryLost(record, RecordFate.GONE)) for record in records])
    record = read_leniently(base, harm.old)
    words = (record.prose or record.text).split()
    return LossSize(characters=len(record.text), words=len(words))
