"""The rules that keep published memories and souls."""

from collections.abc import Iterator

from lorelint.changes.comparison import Comparison
from lorelint.changes.losses import (
    BodyChanged,
    Changed,
    Edit,
    FieldChanged,
    ItemLost,
    Loss,
    TextChanged,
    Unreadable,
)
from lorelint.changes.versions import read_leniently
from lorelint.documents.prose import meaning
from lorelint.documents.values import ABSENT, WAS
from lorelint.model import Place, Severity
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.history.change import WorldChange
from lorelint.packs.world.souls.drift import drift_mismatch
from lorelint.records.record import Record
from lorelint.rules.history import messages
from lorelint.rules.history.messages import why_guarded
from lorelint.rules.rule import Breach, Problem, at, history_rule
from lorelint.wording import quoted

_OWN_WORDS = "To put it in your own words, delete the line `generated: true` too. "
_SEED = "a trait's seed is written once, but "


def _losses(comparison: Comparison, *kinds: str) -> Iterator[tuple[Changed, Record, Loss, str]]:
    """Each loss in a file that is one record, with that record as it is now and the usual hint."""
    for file in comparison.changed(*kinds):
        if file.versions and file.losses:
            hint = messages.undoing(comparison.change, file.old.path, file.new.path)
            yield from ((file, file.versions.new, loss, hint) for loss in file.losses)


@history_rule("memory-deleted", Severity.ERROR, is_guard=True, reports_losses=True)
def memory_deleted(comparison: Comparison) -> Iterator[Breach]:
    """A published memory was deleted, moved or renamed.

    What an NPC has lived through stays, since wounds and rumors rest on it.

    Put it back with the command that the report gives. If the change is deliberate, record why with
    `lorelint amend`. To make them forget, set `faded: true` and a `fade_date`. To give a memory another
    name, use `lorelint rename`.
    """
    change = comparison.change
    lead = why_guarded(comparison, "this memory")
    for old, folder, is_draft in comparison.lost("memory"):
        if is_draft:
            continue
        assert isinstance(folder, Folder)
        record, hint = read_leniently(change.base, old), messages.restoring(change, old.path)
        said = f". It said {messages.what_it_held(record)}" if record.text else ""
        if record.prose and (
            twin := WorldChange.of(change).matching(folder).new_by_prose.get(meaning(record.prose))
        ):
            hint = f"To rename it, give {quoted(twin, 300)} its old name back, and use `lorelint rename`. "
            hint += messages.amending(change, old.path)
        yield messages.deleted(old, f"{lead}it was deleted, moved or renamed{said}", hint)


@history_rule("memory-rewritten", Severity.ERROR, is_guard=True, reports_losses=True)
def memory_rewritten(comparison: Comparison) -> Iterator[Breach]:
    """A published memory's text or one of its fields was changed.

    The past stays as it was: if the NPC has changed their mind, write a new memory. A memory may still
    fade and return, gain tags, witnesses and an origin, grow heavier when something stirs it, and be
    repaired. A `generated` text or a stand-in value may be replaced once, if its mark goes with it.

    Put the old text back: the report gives a command that prints it. If the change is deliberate, record
    why with `lorelint amend`.
    """
    lead = why_guarded(comparison, "this memory")
    for file, new, loss, hint in _losses(comparison, "memory"):
        assert file.versions and isinstance(loss, Edit)
        if isinstance(loss, FieldChanged):
            if file.versions.old.prose is not None:
                if (mark := f"{WAS}{loss.difference.keys[0]}") in (new.data or {}):
                    hint = f"To improve on a stand-in, delete its `{mark}` line too. {hint}"
            elif loss.new.path != new.path or new.prose is None:
                where = f"{lead}in the part of it that is now in {quoted(loss.new.name, 300)}, "
                yield Breach(new, messages.edited(loss, where, hint)._replace(place=Place()))
                continue
        elif (isinstance(loss, TextChanged) and loss.how == "replaced") or (
            isinstance(loss, BodyChanged) and (loss.old.data or {}).get("generated") is True
        ):
            hint = _OWN_WORDS + hint
        yield Breach(new, messages.edited(loss, lead, hint, "said"))


@history_rule("soul-deleted", Severity.ERROR, is_guard=True, reports_losses=True)
def soul_deleted(comparison: Comparison) -> Iterator[Breach]:
    """A published soul was deleted.

    Other NPCs remember them, so the dead and the departed keep their folders.

    Put it back with the command that the report gives, and set `alive: false`. To give an NPC another id,
    use `lorelint rename`.
    """
    for old, folder, is_draft in comparison.lost("soul", "town"):
        if isinstance(folder, Folder) and not is_draft:
            advice = (
                "" if folder.is_town else "If they have died or left, keep the file and set `alive: false`. "
            )
            message = why_guarded(comparison, f"the soul of {folder.name}") + "it was deleted or moved"
            yield messages.deleted(old, message, advice + messages.restoring(comparison.change, old.path))


@history_rule("core-changed", Severity.ERROR, is_guard=True, reports_losses=True)
def core_changed(comparison: Comparison) -> Iterator[Breach]:
    """A published soul's `core`, or a trait's `seed`, was changed.

    The core is who they were at the start, and all that they have lived is measured against it. What
    changes belongs under `lived`. Only a soul that is still `generated` may be rewritten freely.

    Put the old values back, and write the change under `lived`. If the change is deliberate, record why
    with `lorelint amend`.
    """
    for _, new, loss, hint in _losses(comparison, "soul", "town"):
        match loss:
            case Unreadable(keys=("core",)) | FieldChanged(difference=(("core", *_), _, _)):
                problem = messages.edited(loss, "a soul's core is written once, but ", hint, "was")
            case Unreadable():
                message = (
                    f"{_SEED}the traits can no longer be read. Their seeds were {quoted(loss.held, 400)}"
                )
                problem = messages.unreadable(message, loss.new, hint)
            case FieldChanged(difference=(("lived", *_), _, _)):
                advice = "Move its `current` instead. " if ABSENT not in loss.difference else ""
                problem = messages.edited(loss, _SEED, advice + hint)
            case FieldChanged(difference=(("generated",), _, _)):
                message = "a published soul cannot become a placeholder: it had no `generated: true`"
                hint = f"Delete that line. {messages.amending(comparison.change, new.path)}"
                problem = Problem(at("generated"), message, hint)
            case _:
                continue
        yield messages.placed(new, loss, problem)


@history_rule("soul-rewound", Severity.WARNING, is_guard=True, reports_losses=True)
def soul_rewound(comparison: Comparison) -> Iterator[Breach]:
    """An NPC lost a wound or a growth, came back to life, or went back in time.

    It may be the story. More often an engine or a merge has put an old copy of the soul over a newer one.

    Compare the soul with its published text, and put back what was lost. If it is the story, let it
    stand.
    """
    for file, new, loss, hint in _losses(comparison, "soul"):
        assert isinstance(file.unit, Folder)
        name = file.unit.name
        match loss:
            case FieldChanged(difference=(("alive",), _, _)):
                yield Breach(new, Problem(at("alive"), f"{name} was dead, and is now alive", hint))
            case FieldChanged(difference=(("last_simulated",), was, now)):
                message = f"time runs backward for {name}: `last_simulated` was {was}, and is now {now}"
                yield Breach(new, Problem(at("last_simulated"), message, hint, offending=str(now)))
            case ItemLost(keys=keys, item=item):
                which = f"of {quoted(item['trait_affected'])} from {quoted(item['event_ref'], 300)}"
                message = f"{name} has lost the {str(keys[-1]).removesuffix('s')} {which}"
                yield Breach(new, Problem(Place(keys, "key"), message, hint, offending=which))


@history_rule("memory-after-death", Severity.ERROR, is_guard=True, spares_returned=True)
def memory_after_death(comparison: Comparison) -> Iterator[Breach]:
    """A dead NPC has a new memory from after their death.

    The day of death is the soul's `died`, or else its `last_simulated`, as they were published. A memory
    from their lifetime may still be added.

    Date it in their lifetime, or give it to someone who is alive. If the change is deliberate, record why
    with `lorelint amend`.
    """
    change = comparison.change
    for before, after in WorldChange.of(change).folders.items():
        soul = None if before.is_town or not before.soul else before.soul.data or {}
        if not soul or soul.get("alive") is not False:
            continue
        if after.soul and (after.soul.data or {}).get("alive") is True:
            continue  # That is for `soul-rewound` to tell.
        days = (soul.get(name) for name in ("died", "last_simulated"))
        died = next((day for day in days if isinstance(day, str) and change.base.is_date(day)), None)
        for memory in WorldChange.of(change).matching(before).new_memories if died else ():
            date = max(memory.get("date") or "", after.name_dates.get(memory.name, ""))
            if date > str(died) and change.is_guarded(memory.path):
                message = f"{before.name} died on {died}, and this new memory is from {date}"
                advice = "Give it to someone who is alive, or date it in their lifetime. "
                hint = advice + messages.amending(change, memory.path)
                yield Breach(memory, Problem(at("date"), message, hint, offending=date))


RULES = (
    memory_deleted,
    memory_rewritten,
    soul_deleted,
    core_changed,
    soul_rewound,
    memory_after_death,
    drift_mismatch,
)
