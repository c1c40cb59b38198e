"""NPCs' souls and the town's."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lorelint.documents.field_path import parse_key_path
from lorelint.documents.values import is_own, value_at
from lorelint.editing.steps import Fix, Rewrite
from lorelint.model import Fault, Finding, Place, Severity
from lorelint.packs.file_names import ID_FORM
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.souls.blocks import SoulBlock, blocks, keep_one, newest_first
from lorelint.packs.world.souls.fields import DRIFT_LISTS, drifts, traits, unknown_traits
from lorelint.records.read import Reader
from lorelint.records.record import Record
from lorelint.rules.collections.references import dangling_problems
from lorelint.rules.fields import FieldFaults
from lorelint.rules.files import find_unportable_name, rename_hint, unportable_name
from lorelint.rules.rule import SAFE, UNSAFE, Masking, Problem, at, fault_rule, rule
from lorelint.slugs import is_id, slugified
from lorelint.sources.portability import objection
from lorelint.wording import choices, nearest, quoted, suggestion

if TYPE_CHECKING:
    from lorelint.changes.lineage import Lineage


def _lacked_the_block(lineage: "Lineage", finding: Finding) -> bool:
    """Return whether the block that a finding is about could not be read in the base either."""
    if lineage.old.data is None:
        return True
    keys = parse_key_path(finding.field)
    return bool(keys) and keys[0] not in lineage.old.data


def _memories_were_blocked(lineage: "Lineage", finding: Finding) -> bool:
    """Return whether a link hid the memories of the soul's own folder, in the base."""
    folder = lineage.policy.before
    return isinstance(folder, Folder) and folder.is_blocked


_BLOCKS = Masking(is_inherited=_lacked_the_block)
_OWN_MEMORIES = Masking(was_hidden=_memories_were_blocked)


class SoulFieldFaults(FieldFaults):
    # History refuses a published file that gains this field.
    never_written = ("generated",)


def _rename_npc_hint(folder: Folder) -> str:
    """Return advice to rename an NPC, to their id made into a slug if that gives a usable new one."""
    better_id = slugified(folder.id)
    if not better_id or better_id == folder.id or objection(better_id):
        better_id = "new-id"
    return rename_hint(folder.id, better_id)


def check_folder_name(soul: Record, folder: Folder) -> Iterator[Problem]:
    """Yield the `bad-file-name` problem of an NPC's folder."""
    if not is_id(folder.id):
        message = f"the folder {quoted(folder.id)} is not named as an NPC id: {ID_FORM}"
        yield Problem(Place(), message, _rename_npc_hint(folder))


def check_portable_name(soul: Record, folder: Folder) -> Iterator[Problem]:
    """Yield the `unportable-name` problem of a soul's path. If it is the NPC's id, say how to rename them."""
    unportable = find_unportable_name(soul.path, folder.state)
    if unportable and unportable.path == folder.path:
        yield Problem(Place(), unportable.message, _rename_npc_hint(folder), offending="")
    elif unportable:
        yield from unportable_name.check(soul, folder)


@rule("missing-soul", Severity.ERROR, "absent soul")
def missing_soul(absent: Record, folder: Folder) -> Iterator[Problem]:
    """An NPC's folder has no `soul.md`.

    Without a soul the NPC has no name, character or today, so nothing can be made of their memories.

    Run `lorelint new npc` with the folder's name to start one. If the soul is there under another name,
    rename it to `soul.md`.
    """
    # A name that is at least 75 per cent alike is taken for a misspelling.
    close = nearest("soul.md", folder.state.snapshot.list(folder.path), 75)
    if close:
        hint = f"Rename {quoted(close)} to `soul.md`."
    elif is_id(folder.id):
        hint = f"Run `lorelint new npc {folder.id}` to start one."
    else:
        hint = (
            "If it is an NPC, rename the folder and run `lorelint new npc`. If not, move it out of `npcs/`."
        )
    yield Problem(Place(), f"the folder {quoted(folder.id)} holds files, but no `soul.md`", hint)


def _has_whole_lived(soul: Record) -> bool:
    """Return whether a soul's `lived` block can be read and lacks no field. Its values may still be wrong."""
    for fault in soul.faults:
        if fault.place.keys[:1] == ("lived",) and fault.rule == "missing-field" and not fault.is_wrapper:
            return False
    return soul.get("lived") is not None


def _newest_block(soul: Record, lived_blocks: list[SoulBlock], reader: Reader) -> SoulBlock | None:
    """Return the newest `lived` block that names any of that block's fields, if that can be told."""
    names = reader.schema.names_at(("lived",)) if reader.schema else ()
    # Any of the names as a key: perhaps in quotes, and then a colon.
    field = re.compile(rf"""\b(?:{"|".join(map(re.escape, names))})["']?\s*:""")
    ordered = newest_first(soul.text, lived_blocks)
    with_fields = [block for block in ordered or lived_blocks if field.search(soul.text, *block.content)]
    # Where the layout does not show their ages, the only block with fields still wins.
    if not with_fields or (ordered is None and len(with_fields) > 1):
        return None
    return with_fields[0]


@fault_rule("broken-soul", Severity.ERROR, repair=UNSAFE, masking=_BLOCKS)
def broken_soul(fault: Fault, soul: Record, folder: Folder) -> Iterator[Problem]:
    """A soul does not have exactly one `core` block and one `lived` block.

    An engine that appends a new block each time soon leaves nobody able to tell which is current.

    Keep one block of each, and close it with a line of three backticks. `lorelint fix --unsafe` keeps the
    newest `lived` block if that has every field, and moves the text of the others under `## Set aside`. The
    newest is the last, or the first where they stand inside one another.
    """
    lived_blocks = [block for block in blocks(soul.text, soul.body_start) if block.name == "lived"]
    reader = folder.state.config.reader(soul.kind)
    newest = None
    if fault.place.keys == ("lived",) and len(lived_blocks) > 1:
        newest = _newest_block(soul, lived_blocks, reader)
    if newest is None:
        yield Problem(fault.place, fault.message, fault.hint, offending=fault.message)
        return
    line = soul.line_of(Place(span=newest.opening))
    result = reader.text(soul.path, soul.name, keep_one(soul.text, lived_blocks, newest))
    if _has_whole_lived(result) and result.get("core") == soul.get("core"):
        hint = f"The newest state is in the block on line {line}. Move the others' text out of the blocks."
        fix = Fix((Rewrite(result.text),), safe=False)
    else:
        hint = (
            f"The newest state is in the block on line {line}, which is not complete. Add the fields that "
            "it lacks from the older blocks, then move their text out of the blocks."
        )
        fix = None
    yield Problem(fault.place, fault.message, hint, fix, offending=fault.message)


@rule("id-mismatch", Severity.ERROR, "soul")
def id_mismatch(soul: Record, folder: Folder) -> Iterator[Problem]:
    """A soul's `id` is not its folder's name, or two towns have the same id.

    Memories refer to an NPC by id alone, so it must lead to exactly one folder.

    Write the folder's name as the `id`. To give an NPC another id, use `lorelint rename`. Of two towns,
    give one an id of its own.
    """
    written = soul.fields.get("id")
    first = folder.world.npc(folder.id)
    if written is not None and written != folder.id and is_id(folder.id):
        message = f"`id` is {quoted(written)}, but the folder is named {quoted(folder.id)}"
        hint = f'Write `id: "{folder.id}"`. To change the id, use `lorelint rename`.'
        yield Problem(at("id"), message, hint)
    elif first and first is not folder:
        message = (
            f"another town already has an NPC with the id {quoted(folder.id)}: {quoted(first.path, 300)}"
        )
        yield Problem(at("id"), message, "Give one of them another id, in the folder's name and in `id`.")


@rule("dangling-event-ref", Severity.ERROR, "soul", "town", repair=SAFE, masking=_OWN_MEMORIES)
def dangling_event_ref(soul: Record, folder: Folder) -> Iterator[Problem]:
    """A wound or growth names a memory that its owner does not have.

    `event_ref` is exactly the file name of one of the owner's own memories: it is the evidence for the
    change in them.

    Correct the name, or write the memory. `lorelint show NPC` lists those that they have. `lorelint fix`
    mends letter case, a missing `.md`, and a path in front of the name.
    """
    return dangling_problems(soul, folder.state, "dangling-event-ref")


@rule("unknown-trait", Severity.ERROR, "soul", reads=("lived",))
def unknown_trait(soul: Record, folder: Folder) -> Iterator[Problem]:
    """A wound or growth names a trait that the NPC does not have.

    `trait_affected` is one of the names under `traits`. You may add traits of your own there.

    Correct the name, or add the trait with a `seed` and a `current`.
    """
    for keys, trait in unknown_traits(soul):
        names = [name for name in (soul.data or {})["lived"]["traits"] if not is_own(name)]
        hint = suggestion(trait, names, f"Add it under `traits`, or use {choices(names[:20])}.")
        yield Problem(Place(keys), f"{folder.name} has no trait named {quoted(trait)}", hint)


@rule("placeholder-soul", Severity.WARNING, "soul", reads=("generated",), compares=True)
def placeholder_soul(soul: Record, folder: Folder) -> Iterator[Problem]:
    """An NPC has begun to remember, but their soul is still a placeholder.

    While a soul is `generated`, history does not guard its `core`, and anyone may rewrite it.

    Fill in the soul, then delete its line `generated: true`.
    """
    if not soul.fields["generated"]:
        return
    if any(memory.prose and not memory.fields.get("generated") for memory in folder.memories):
        hint = "Write who they are, then delete the line `generated: true`. That makes their core permanent."
        yield Problem(
            at("generated"), f"{folder.name} has memories, but their soul is still a placeholder", hint
        )


@rule("early-drift", Severity.WARNING, "soul", "town", reads=("lived",), compares=True)
def early_drift(soul: Record, folder: Folder) -> Iterator[Problem]:
    """A wound or growth starts before the memory that caused it.

    `since_date` is on or after the date in the name that `event_ref` gives.

    Move `since_date` to the memory's day or later, or name an earlier memory.
    """
    for keys, entry in drifts(soul):
        since = entry.get("since_date")
        happened = folder.name_dates.get(entry.get("event_ref", ""))
        if isinstance(since, str) and happened and since < happened and folder.state.is_date(since):
            message = f"this starts on {since}, but the memory that caused it is from {happened}"
            yield Problem(at(*keys, "since_date"), message, f"Write {happened}, or a later day.")


def _affected_traits(soul: Record) -> set[str] | None:
    """Return the traits that the wounds and growth name, or None if a fault there leaves that in doubt."""
    if any(unknown_traits(soul)):
        return None
    names = set()
    for list_name in DRIFT_LISTS:
        entries = soul.get("lived", list_name)
        if entries is None:
            return None
        for entry in entries:
            name = value_at(entry, ("trait_affected",))
            if not isinstance(name, str):
                return None
            names.add(name)
    return names


@rule("unexplained-drift", Severity.WARNING, "soul", reads=("lived",))
def unexplained_drift(soul: Record, folder: Folder) -> Iterator[Problem]:
    """A trait has moved from its seed, and nothing says why.

    An NPC changes because of what they remember. Each trait that has moved is named by a wound or a
    growth, which points at the memory.

    Add a wound or a growth with the memory that caused it, or set `current` back to the seed.
    """
    affected = _affected_traits(soul)
    if affected is None:
        return
    for name, trait in traits(soul).items():
        if name in affected or "seed" not in trait or "current" not in trait:
            continue
        seed = trait["seed"]
        current = trait["current"]
        if current != seed:
            yield Problem(
                at("lived", "traits", name, "current"),
                f"{quoted(name)} has moved from {seed} to {current}, and no wound or growth names it",
                f"Add a wound or a growth with the memory that caused it, or set it back to {seed}.",
            )


RULES = (
    missing_soul,
    broken_soul,
    id_mismatch,
    dangling_event_ref,
    unknown_trait,
    placeholder_soul,
    early_drift,
    unexplained_drift,
)
