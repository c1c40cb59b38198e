"""The rule `large-loss`, which lets curated notes be corrected, moved and pruned, but not wiped."""

from collections.abc import Iterator

from lorelint.changes.comparison import Comparison
from lorelint.changes.differences import digest
from lorelint.changes.items import held_values
from lorelint.changes.losses import Changed, FieldChanged, Loss, PassageLost
from lorelint.model import Place, Severity, dotted
from lorelint.rules.history import messages
from lorelint.rules.rule import Breach, Problem, history_rule
from lorelint.wording import counted, listed, quoted, spelled

_MOST_QUOTES = 3
_LONGEST_QUOTE = 120


@history_rule("large-loss", Severity.ERROR, is_guard=True, reports_losses=True)
def large_loss(comparison: Comparison) -> Iterator[Breach]:
    """A file lost more of its words, or of its records, than its collection's `max_loss` allows.

    That is what happens when a whole file is written where a line was to be added. A passage that is
    corrected, or moved to another guarded file, is not lost, as long as half of its words stay together.
    A dozen words may go from any file, unless they are all that it has.

    Put the old text back, and add to it. If the pruning is deliberate, record why with `lorelint amend`.
    """
    change = comparison.change
    for file in comparison.large_losses():
        assert file.share
        if change.head.entry(file.new.path):
            message = describe_loss(file)
            hint = messages.undo_hint(change, file.old.path, file.new.path)
        else:
            message = f"this file was deleted, and {describe_loss(file)}"
            hint = messages.restore_hint(change, file.old.path)
        message += f". `max_loss` allows {file.share.limit * 100:g}%"
        # An amendment is tied to the very words that went.
        offending = digest([_lost_text(loss) for loss in file.losses])
        yield Breach(messages.empty_record(file.new), Problem(Place(), message, hint, offending=offending))


def _lost_text(loss: Loss) -> str:
    """Return a lost passage, field or record on one line."""
    if isinstance(loss, PassageLost):
        return " ".join(loss.text.split())
    if isinstance(loss, FieldChanged):
        return f"{dotted(loss.difference.keys)}: {spelled(loss.difference.old)}"
    return spelled(held_values(loss.old))


def describe_loss(file: Changed) -> str:
    """Say how much of a file a large loss took, and quote the start of it."""
    share = file.share
    assert share
    verb = "is" if share.lost == 1 else "are"
    amount = f"{share.lost:,} of its {counted(share.total, share.noun)} ({share.lost / share.total:.0%})"
    quotes = [quoted(_lost_text(loss), _LONGEST_QUOTE) for loss in file.losses[:_MOST_QUOTES]]
    if len(file.losses) > _MOST_QUOTES:
        quotes.append(f"{len(file.losses) - _MOST_QUOTES} more")
    return f"{amount} {verb} gone: {listed(quotes, 'and')}"
