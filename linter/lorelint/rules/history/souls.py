"""Published souls, NPCs' and towns'."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from lorelint.changes.change import Change
from lorelint.changes.differences import Difference, Leeway, differences, is_same
from lorelint.changes.repairs import leeway
from lorelint.changes.versions import legible, versions
from lorelint.documents.values import ABSENT, is_own, value_at
from lorelint.lore.prose import composed
from lorelint.model import Place, Severity
from lorelint.records.parts import recovered
from lorelint.records.record import File, Record
from lorelint.records.units import Folder
from lorelint.rules.history import messages
from lorelint.rules.rule import Breach, Problem, at, history_rule
from lorelint.rules.souls import drifts
from lorelint.sources.snapshot import Entry
from lorelint.wording import quoted

_TRAITS = ("lived", "traits")
_MARK = re.compile(r"""generated["']?\s*:\s*true""", re.IGNORECASE)


def _file(folder: Folder) -> File | None:
    return next((file for file in folder.files if file.path == folder.soul_path), None)


def most_of(soul: Record, folder: Folder) -> Record:
    """A soul with all its parts that can be read, even beside a merge conflict or broken front matter."""
    if soul.has_fault("invalid-yaml", "broken-front-matter"):
        # Blunted markers spoil only the part that they stand in.
        text = soul.text.replace("<<<<<<<", "<<<<<< ").replace(">>>>>>>", ">>>>>> ")
        return recovered(folder.world.config.reader(soul.kind), soul, text)
    return soul


def is_placeholder(soul: Record) -> bool:
    return soul.kind.name == "soul" and value_at(soul.data, ("generated",)) is True


def _changed(change: Change) -> Iterator[tuple[Record, Record, Folder, Folder]]:
    for before, after in change.folders.items():
        old, new = _file(before), _file(after)
        if old and new and new.entry is Entry.FILE and change.is_guarded(old.path):
            is_same_file = old.path == new.path and change.is_untouched(old.path)
            both = None if is_same_file else versions(change.base, old, change.head_as_base, new)
            if both and not is_placeholder(soul := most_of(both.old, before)):
                yield soul, both.new, before, after


@history_rule("soul-deleted", Severity.ERROR)
def soul_deleted(change: Change) -> Iterator[Breach]:
    """A published soul was deleted.

    Other NPCs remember them, so the dead and the departed keep their folders. Set `alive: false`. To
    give an NPC another id, use `lorelint rename`.
    """
    for before, after in change.folders.items():
        old, new = _file(before), _file(after)
        is_gone = old and (new is None or (old.entry is Entry.FILE and new.entry is not Entry.FILE))
        if old and is_gone and change.is_guarded(old.path):
            if is_placeholder(most_of(legible(change.base, old), before)):
                continue
            advice = (
                "" if before.is_town else "If they have died or left, keep the file and set `alive: false`. "
            )
            message = f"the soul of {before.name} is published, but it was deleted or moved"
            yield Breach(
                messages.gone(old), Problem(Place(), message, advice + messages.restoring(change, old.path))
            )


def _traits(soul: Record) -> dict[str, Any]:
    traits = value_at(soul.data, _TRAITS)
    return {composed(k): v for k, v in traits.items() if not is_own(k)} if isinstance(traits, dict) else {}


def _seeds(old: Record, new: Record, allowed: Leeway) -> Iterator[Difference]:
    was, now = _traits(old), _traits(new)
    # A required trait that was missing may have been there under a misspelled name.
    respelled = [
        value_at(now[name], ("seed",))
        for name in now
        if (*_TRAITS, name) in allowed.faulty and name not in was
    ]
    for name, trait in was.items():
        keys, seed = (*_TRAITS, name, "seed"), value_at(trait, ("seed",))
        if seed is ABSENT or any(keys[:length] in allowed.faulty for length in (3, 4)):
            continue
        if name not in now and seed in respelled:
            respelled.remove(seed)
        elif not is_same(seed, later := value_at(now, (name, "seed"))):
            yield Difference(keys, seed, later)


def _core_problems(
    change: Change, old: Record, new: Record, folders: tuple[Folder, Folder]
) -> Iterator[Problem]:
    was, now, hint = old.data or {}, new.data or {}, messages.undoing(change, old.path, new.path)
    lead = "a soul's core is written once, but "
    if is_placeholder(new) and (old.region_of(("generated",)) or not _MARK.search(old.text)):
        message = "a published soul cannot become a placeholder: it had no `generated: true`"
        yield Problem(at("generated"), message, f"Delete that line. {messages.amending(change, new.path)}")
    if "core" in was and "core" not in now:
        yield messages.unreadable(
            f"{lead}it can no longer be read. It was {quoted(was['core'], 400)}", new, hint
        )
        return
    allowed = leeway(old, new, folders)
    if "core" in was:
        for difference in differences(was["core"], now["core"], allowed, ("core",)):
            yield messages.field_changed(difference, hint, lead)
    seeds = list(_seeds(old, new, allowed))
    if seeds and not _traits(new):
        told = quoted({keys[2]: seed for keys, seed, _ in seeds}, 400)
        yield messages.unreadable(
            f"a trait's seed is written once, but the traits can no longer be read. Their seeds were {told}",
            new,
            hint,
        )
    else:
        for difference in seeds:
            advice = "Move its `current` instead. " if ABSENT not in difference else ""
            yield messages.field_changed(difference, advice + hint, "a trait's seed is written once, but ")


@history_rule("core-changed", Severity.ERROR)
def core_changed(change: Change) -> Iterator[Breach]:
    """A published soul's `core`, or a trait's `seed`, was changed.

    The core is who they were at the start, and all that they have lived is measured against it. What
    changes belongs under `lived`. Only a soul that is still `generated` may be rewritten freely.
    """
    for old, new, before, after in _changed(change):
        most = most_of(new, after)
        for problem in _core_problems(change, old, most, (before, after)):
            yield Breach(new, problem if most is new else problem._replace(place=Place()))


def _lost_drifts(old: Record, new: Record, before: Folder, change: Change) -> Iterator[tuple[str, str]]:
    left = Counter(
        (keys[1], entry.get("event_ref"), entry.get("trait_affected")) for keys, entry in drifts(new)
    )
    for keys, entry in drifts(old):
        cause, trait = entry.get("event_ref"), entry.get("trait_affected")
        if cause in before.memory_names and trait in _traits(old):
            names = (*change.names_now(before, cause), cause)
            key = next((key for name in names if left[key := (keys[1], name, trait)]), None)
            if key:
                left[key] -= 1
            else:
                yield str(keys[1]), f"of {quoted(trait)} from {quoted(cause, 300)}"


@history_rule("soul-rewound", Severity.WARNING)
def soul_rewound(change: Change) -> Iterator[Breach]:
    """An NPC lost a wound or a growth, came back to life, or went back in time.

    It may be the story. More often an engine or a merge has put an old copy of the soul over a newer one.
    """
    for old, new, before, _ in _changed(change):
        if before.is_town:
            continue
        hint = messages.undoing(change, old.path, new.path)
        if value_at(old.data, ("alive",)) is False and value_at(new.data, ("alive",)) is True:
            yield Breach(new, Problem(at("alive"), f"{before.name} was dead, and is now alive", hint))
        was, now = old.get("last_simulated"), new.get("last_simulated")
        if was and now and now < was:
            message = f"time runs backward for {before.name}: `last_simulated` was {was}, and is now {now}"
            yield Breach(new, Problem(at("last_simulated"), message, hint, offending=now))
        for name, which in _lost_drifts(old, new, before, change) if new.get("lived") is not None else ():
            message = f"{before.name} has lost the {name.removesuffix('s')} {which}"
            yield Breach(new, Problem(Place(("lived", name), "key"), message, hint, offending=which))
