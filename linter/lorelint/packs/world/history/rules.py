"""The rules that keep published memories and souls."""

from collections.abc import Iterator
from typing import NamedTuple

from lorelint.changes.change import Change, no_command
from lorelint.changes.comparison import Comparison
from lorelint.changes.losses import (
    BodyChanged,
    Edit,
    FieldChanged,
    ItemLost,
    Loss,
    TextChanged,
    Unreadable,
)
from lorelint.changes.versions import read_leniently
from lorelint.documents.prose import meaning
from lorelint.documents.text import composed
from lorelint.documents.values import ABSENT, WAS_PREFIX
from lorelint.engine.checking.lint import silenced_rules
from lorelint.model import Place, Severity
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.history.change import WorldChange
from lorelint.packs.world.souls.drift import drift_mismatch
from lorelint.records.record import Record
from lorelint.records.units import Unit
from lorelint.rules.history import messages
from lorelint.rules.history.messages import why_guarded
from lorelint.rules.rule import Breach, Problem, at, history_rule
from lorelint.wording import quoted

_CORE_LEAD = "a soul's core is written once, but "
_SEED_LEAD = "a trait's seed is written once, but "


class _FileLoss(NamedTuple):
    """One loss in a soul or a memory, with both versions of its file and the hint for undoing it."""

    unit: Unit
    old: Record
    new: Record
    loss: Loss
    hint: str


def _losses(comparison: Comparison, *kinds: str) -> Iterator[_FileLoss]:
    """Yield each loss in the edited files of some kinds."""
    for file in comparison.changed(*kinds):
        if not file.versions or not file.losses:
            continue
        hint = messages.undo_hint(comparison.change, file.old.path, file.new.path)
        for loss in file.losses:
            yield _FileLoss(file.unit, file.versions.old, file.versions.new, loss, hint)


@history_rule("memory-deleted", Severity.ERROR, is_guard=True, reports_losses=True)
def memory_deleted(comparison: Comparison) -> Iterator[Breach]:
    """A published memory was deleted, moved or renamed.

    What an NPC has lived through stays, since wounds and rumors rest on it.

    Put it back with the command that the report gives. If the change is deliberate, record why with
    `lorelint amend`. To make them forget, set `faded: true` and a `fade_date`. To give a memory another
    name, use `lorelint rename`. To cut one that rumors or wounds rest on, put it back and use
    `lorelint retract`.
    """
    change = comparison.change
    lead = why_guarded(comparison, "this memory")
    deleted = [(file, folder) for file, folder, is_draft in comparison.lost("memory") if not is_draft]
    cited = _cited_paths(change, {file.path for file, _ in deleted})
    for file, folder in deleted:
        assert isinstance(folder, Folder)
        memory = read_leniently(change.base, file)
        message = f"{lead}it was deleted, moved or renamed"
        if memory.text:
            message += f". It said {messages.quoted_content(memory)}"
        hint = _deleted_memory_hint(change, folder, memory, is_cited=composed(file.path) in cited)
        yield messages.deletion(file, message, hint)


def _cited_paths(change: Change, deleted_paths: set[str]) -> set[str]:
    """Return the deleted memories that are still cited. The search is spared if nobody reads the hints."""
    if not deleted_paths or change.command is no_command:
        return set()
    from lorelint.packs.world.retracting.descent import cited_paths

    return cited_paths(change, deleted_paths)


def _deleted_memory_hint(change: Change, folder: Folder, memory: Record, is_cited: bool) -> str:
    """Say how to restore or retract a memory, or how to rename it properly if a new file has its text."""
    new_name = None
    if memory.prose:
        new_name = WorldChange.of(change).matching(folder).new_by_prose.get(meaning(memory.prose))
    if new_name is None:
        hint = messages.restore_hint(change, memory.path)
        if is_cited:
            command = change.command("retract", memory.path)
            hint += (
                f' Other files cite it: to cut all that too, put it back and run `{command} --reason "…"`.'
            )
        return hint
    advice = f"To rename it, give {quoted(new_name, 300)} its old name back, and use `lorelint rename`."
    return f"{advice} {messages.amend_hint(change, memory.path)}"


@history_rule("memory-rewritten", Severity.ERROR, is_guard=True, reports_losses=True)
def memory_rewritten(comparison: Comparison) -> Iterator[Breach]:
    """A published memory's text or one of its fields was changed.

    The past stays as it was: if the NPC has changed their mind, write a new memory. A memory may still
    fade and return, gain tags, witnesses, onlookers and an origin, grow heavier when stirred, and be
    repaired. A `generated` text or a stand-in value may be replaced once, if its mark goes with it.

    Put the old text back: the report gives a command that prints it. If the change is deliberate, record
    why with `lorelint amend`.
    """
    lead = why_guarded(comparison, "this memory")
    for _, old, new, loss, hint in _losses(comparison, "memory"):
        assert isinstance(loss, Edit)
        was_unreadable = old.prose is None
        if was_unreadable and isinstance(loss, FieldChanged) and _is_part_of_file(loss.new, new):
            # The field is in a memory that was split off or recovered, so there is no line to point at.
            part_lead = f"{lead}in the part of it that is now in {quoted(loss.new.name, 300)}, "
            yield Breach(new, messages.edit_problem(loss, part_lead, hint)._replace(place=Place()))
        else:
            advice = _advice_on_marks(old, new, loss)
            yield Breach(new, messages.edit_problem(loss, lead, advice + hint, verb="said"))


def _is_part_of_file(memory: Record, file: Record) -> bool:
    """Return whether a memory was split off from a file, or recovered from it, and so has no place in it."""
    return memory.path != file.path or file.prose is None


def _advice_on_marks(old: Record, new: Record, loss: Edit) -> str:
    """Say which `generated` or `x-was-` line must go for an edit to be allowed, or return an empty text."""
    if isinstance(loss, FieldChanged):
        if old.prose is None:
            return ""
        mark = f"{WAS_PREFIX}{loss.difference.keys[0]}"
        if mark in (new.data or {}):
            return f"To improve on a stand-in, delete its `{mark}` line too. "
        return ""
    is_replaced = isinstance(loss, TextChanged) and loss.how == "replaced"
    was_generated = isinstance(loss, BodyChanged) and (loss.old.data or {}).get("generated") is True
    if is_replaced or was_generated:
        return "To put it in your own words, delete the line `generated: true` too. "
    return ""


@history_rule("soul-deleted", Severity.ERROR, is_guard=True, reports_losses=True)
def soul_deleted(comparison: Comparison) -> Iterator[Breach]:
    """A published soul was deleted.

    Other NPCs remember them, so the dead and the departed keep their folders.

    Put it back with the command that the report gives, and set `alive: false`. To give an NPC another id,
    use `lorelint rename`.
    """
    for file, folder, is_draft in comparison.lost("soul", "town"):
        if is_draft or not isinstance(folder, Folder):
            continue
        message = why_guarded(comparison, f"the soul of {folder.name}") + "it was deleted or moved"
        hint = messages.restore_hint(comparison.change, file.path)
        if not folder.is_town:
            hint = f"If they have died or left, keep the file and set `alive: false`. {hint}"
        yield messages.deletion(file, message, hint)


@history_rule("core-changed", Severity.ERROR, is_guard=True, reports_losses=True)
def core_changed(comparison: Comparison) -> Iterator[Breach]:
    """A published soul's `core`, or a trait's `seed`, was changed.

    The core is who they were at the start, and all that they have lived is measured against it. What
    changes belongs under `lived`. Only a soul that is still `generated` may be rewritten freely.

    Put the old values back, and write the change under `lived`. If the change is deliberate, record why
    with `lorelint amend`.
    """
    for _, _, new, loss, hint in _losses(comparison, "soul", "town"):
        problem = None
        if isinstance(loss, Unreadable):
            problem = _unreadable_soul_problem(loss, hint)
        elif isinstance(loss, FieldChanged):
            problem = _changed_soul_problem(comparison.change, loss, hint)
        if problem:
            yield messages.breach_in(new, loss, problem)


def _unreadable_soul_problem(loss: Unreadable, hint: str) -> Problem:
    """Describe a soul whose core, or else whose traits, can no longer be read."""
    if loss.keys == ("core",):
        return messages.edit_problem(loss, _CORE_LEAD, hint, verb="was")
    seeds = quoted(loss.held_values, messages.LONGEST_QUOTE)
    message = f"{_SEED_LEAD}the traits can no longer be read. Their seeds were {seeds}"
    return messages.unreadable_problem(message, loss.new, hint)


def _changed_soul_problem(change: Change, loss: FieldChanged, hint: str) -> Problem | None:
    """Describe a change to what a soul has from the start. The other fields are left to `soul-rewound`."""
    keys, old_value, new_value = loss.difference
    if keys[:1] == ("core",):
        return messages.edit_problem(loss, _CORE_LEAD, hint)
    if keys[:1] == ("lived",):
        if old_value is not ABSENT and new_value is not ABSENT:
            hint = f"Move its `current` instead. {hint}"
        return messages.edit_problem(loss, _SEED_LEAD, hint)
    if keys == ("generated",):
        message = "a published soul cannot become a placeholder: it had no `generated: true`"
        hint = f"Delete that line. {messages.amend_hint(change, loss.new.path)}"
        return Problem(at("generated"), message, hint)
    return None


@history_rule("soul-rewound", Severity.WARNING, is_guard=True, reports_losses=True)
def soul_rewound(comparison: Comparison) -> Iterator[Breach]:
    """An NPC lost a wound or a growth, came back to life, or went back in time.

    It may be the story. More often an engine or a merge has put an old copy of the soul over a newer one.

    Compare the soul with its published text, and put back what was lost. If it is the story, let it
    stand.
    """
    for folder, _, new, loss, hint in _losses(comparison, "soul"):
        assert isinstance(folder, Folder)
        problem = _rewind_problem(folder.name, loss, hint)
        if problem:
            yield Breach(new, problem)


def _rewind_problem(name: str, loss: Loss, hint: str) -> Problem | None:
    """Describe a loss that undoes some of an NPC's life. The others are left to `core-changed`."""
    if isinstance(loss, ItemLost):
        # The lists are called `wounds` and `growth`.
        wound_or_growth = str(loss.keys[-1]).removesuffix("s")
        which = f"of {quoted(loss.item['trait_affected'])} from {quoted(loss.item['event_ref'], 300)}"
        message = f"{name} has lost the {wound_or_growth} {which}"
        return Problem(Place(loss.keys, "key"), message, hint, offending=which)
    if not isinstance(loss, FieldChanged):
        return None
    keys, old_value, new_value = loss.difference
    if keys == ("alive",):
        return Problem(at("alive"), f"{name} was dead, and is now alive", hint)
    if keys == ("last_simulated",):
        message = f"time runs backward for {name}: `last_simulated` was {old_value}, and is now {new_value}"
        return Problem(at("last_simulated"), message, hint, offending=str(new_value))
    return None


@history_rule("memory-after-death", Severity.ERROR, is_guard=True, spares_returned=True)
def memory_after_death(comparison: Comparison) -> Iterator[Breach]:
    """Report a new memory from after the day of death, as that was published.

    The rule of this name in `timeline/rules.py` judges a state by its `died`. This half also holds for a soul
    without one, and for a change that moves the day of death to make room.
    """
    change = comparison.change
    world_change = WorldChange.of(change)
    for before, after in world_change.folders.items():
        died = _day_of_death(before)
        # An NPC who has come back to life is reported by `soul-rewound`.
        if died is None or _soul_value(after, "alive") is True:
            continue
        for memory in world_change.matching(before).new_memories:
            # The later of its field and its file's name counts, so that neither can hide it.
            date = max(memory.get("date") or "", after.name_dates.get(memory.name, ""))
            is_late = date > died and change.is_guarded(memory.path)
            if is_late and "memory-after-death" not in silenced_rules(memory):
                message = f"{before.name} died on {died}, and this new memory is from {date}"
                advice = "Give it to someone who is alive, or date it in their lifetime."
                hint = f"{advice} {messages.amend_hint(change, memory.path)}"
                yield Breach(memory, Problem(at("date"), message, hint, offending=date))


def _soul_value(folder: Folder, field: str) -> object:
    """Return a field of a folder's soul as it is written, valid or not, or None if it is missing."""
    if folder.soul is None or not folder.soul.data:
        return None
    return folder.soul.data.get(field)


def _day_of_death(folder: Folder) -> str | None:
    """Return the day on which an NPC died, or None if they are not dead or their soul gives no valid day."""
    if folder.is_town or _soul_value(folder, "alive") is not False:
        return None
    for field in ("died", "last_simulated"):
        day = _soul_value(folder, field)
        if isinstance(day, str) and folder.state.is_date(day):
            return day
    return None


RULES = (
    memory_deleted,
    memory_rewritten,
    soul_deleted,
    core_changed,
    soul_rewound,
    memory_after_death,
    drift_mismatch,
)
