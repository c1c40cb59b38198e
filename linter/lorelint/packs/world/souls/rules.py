"""NPCs' souls and the town's."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lorelint.documents.field_path import undotted
from lorelint.documents.values import is_own, value_at
from lorelint.editing.steps import Fix, Rewrite, SetField
from lorelint.model import Fault, Finding, Place, Severity
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.souls.blocks import Block, blocks, keep_one, newest_first
from lorelint.packs.world.souls.fields import DRIFT_LISTS, drifts, unknown_traits
from lorelint.records.read import Reader
from lorelint.records.record import Record
from lorelint.rules.remedies import untyped
from lorelint.rules.rule import SAFE, UNSAFE, Masking, Problem, at, fault_rule, rule
from lorelint.slugs import is_id
from lorelint.wording import choices, nearest, quoted, suggestion

if TYPE_CHECKING:
    from lorelint.changes.lineage import Lineage


def _lacked_the_block(lineage: "Lineage", finding: Finding) -> bool:
    """Tell whether the block that a finding is about could not be read in the base either."""
    if lineage.old.data is None:
        return True
    keys = undotted(finding.field)
    return bool(keys) and keys[0] not in lineage.old.data


def _memories_were_blocked(lineage: "Lineage", finding: Finding) -> bool:
    """Tell whether a link hid the memories of the soul's own folder, in the base."""
    folder = lineage.policy.before
    return isinstance(folder, Folder) and folder.is_blocked


_BLOCKS = Masking(is_inherited=_lacked_the_block)
_OWN_MEMORIES = Masking(was_hidden=_memories_were_blocked)


@rule("missing-soul", Severity.ERROR, "absent soul")
def missing_soul(absent: Record, folder: Folder) -> Iterator[Problem]:
    """An NPC's folder has no `soul.md`.

    Without a soul the NPC has no name, character or today, so nothing can be made of their memories.

    Run `lorelint new npc` with the folder's name to start one. If the soul is there under another name,
    rename it to `soul.md`.
    """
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
    """Tell whether a soul's `lived` block can be read and lacks no field. Its values may still be wrong."""
    for fault in soul.faults:
        if fault.place.keys[:1] == ("lived",) and fault.rule == "missing-field" and not fault.is_wrapper:
            return False
    return soul.get("lived") is not None


def _newest_block(soul: Record, found: list[Block], reader: Reader) -> Block | None:
    """Return the newest `lived` block that names any of that block's fields, if that can be told."""
    names = reader.schema.names_at(("lived",)) if reader.schema else ()
    field = re.compile(rf"""\b(?:{"|".join(map(re.escape, names))})["']?\s*:""")
    ordered = newest_first(soul.text, found)
    with_fields = [block for block in ordered or found if field.search(soul.text, *block.content)]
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
    found = [block for block in blocks(soul.text, soul.body_start) if block.name == "lived"]
    reader = folder.state.config.reader(soul.kind)
    newest = None
    if fault.place.keys == ("lived",) and len(found) > 1:
        newest = _newest_block(soul, found, reader)
    if newest is None:
        yield Problem(fault.place, fault.message, fault.hint, offending=fault.message)
        return
    line = soul.line_of(Place(span=newest.opening))
    result = reader.text(soul.path, soul.name, keep_one(soul.text, found, newest))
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
    written, first = soul.fields.get("id"), folder.world.npc(folder.id)
    if written is not None and written != folder.id and is_id(folder.id):
        message = f"`id` is {quoted(written)}, but the folder is named {quoted(folder.id)}"
        yield Problem(
            at("id"), message, f'Write `id: "{folder.id}"`. To change the id, use `lorelint rename`.'
        )
    elif first and first is not folder:
        message = (
            f"another town already has an NPC with the id {quoted(folder.id)}: {quoted(first.path, 300)}"
        )
        yield Problem(at("id"), message, "Give one of them another id, in the folder's name and in `id`.")


def _meant(reference: str, folder: Folder) -> str | None:
    """The memory that a reference names but for letter case, `.md`, or the path to its folder."""
    place, _, name = untyped(reference).replace("\\", "/").casefold().rpartition("/")
    place = place.removeprefix("./").strip("/")
    if place not in ("", ".", folder.id) and not f"/{folder.memory_folder.casefold()}".endswith(f"/{place}"):
        return None
    same = [known for each in (name, f"{name}.md") for known in folder.spellings.folded.get(each, ())]
    return same[0] if len(same) == 1 else None


@rule("dangling-event-ref", Severity.ERROR, "soul", "town", repair=SAFE, masking=_OWN_MEMORIES)
def dangling_event_ref(soul: Record, folder: Folder) -> Iterator[Problem]:
    """A wound or growth names a memory that its owner does not have.

    `event_ref` is exactly the file name of one of the owner's own memories: it is the evidence for the
    change in them.

    Correct the name, or write the memory. `lorelint show NPC` lists those that they have. `lorelint fix`
    mends letter case, a missing `.md`, and a path in front of the name.
    """
    for keys, entry in drifts(soul):
        reference = entry.get("event_ref")
        if reference is None or reference in folder.memory_names or folder.is_blocked:
            continue
        fix, meant = None, _meant(reference, folder)
        if meant:
            fix, hint = Fix((SetField((*keys, "event_ref"), meant),)), f"Did you mean {quoted(meant, 300)}?"
        elif (other := folder.world.owner_of(reference.rpartition("/")[2])) and other is not folder:
            hint = f"That memory belongs to {other.name}. Name one of this owner's own, or write it first."
        else:
            otherwise = (
                f"Name a file in {quoted(folder.memory_folder + '/', 300)}, or write that memory first."
            )
            hint = suggestion(reference.rpartition("/")[2], folder.spellings, otherwise)
        message = f"{folder.name} has no memory named {quoted(reference, 200)}"
        yield Problem(at(*keys, "event_ref"), message, hint, fix)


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
    if soul.fields["generated"] and any(m.prose and not m.fields.get("generated") for m in folder.memories):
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
        since, happened = entry.get("since_date"), folder.name_dates.get(entry.get("event_ref", ""))
        if isinstance(since, str) and happened and since < happened and folder.state.is_date(since):
            message = f"this starts on {since}, but the memory that caused it is from {happened}"
            yield Problem(at(*keys, "since_date"), message, f"Write {happened}, or a later day.")


@rule("unexplained-drift", Severity.WARNING, "soul", reads=("lived",))
def unexplained_drift(soul: Record, folder: Folder) -> Iterator[Problem]:
    """A trait has moved from its seed, and nothing says why.

    An NPC changes because of what they remember. Each trait that has moved is named by a wound or a
    growth, which points at the memory.

    Add a wound or a growth with the memory that caused it, or set `current` back to the seed.
    """
    lists = [soul.get("lived", name) for name in DRIFT_LISTS]
    named = [value_at(entry, ("trait_affected",)) for entries in lists for entry in entries or ()]
    if None in lists or not all(isinstance(name, str) for name in named) or any(unknown_traits(soul)):
        return
    for name, trait in (soul.get("lived", "traits") or {}).items():
        if is_own(name) or name in named or not {"seed", "current"} <= trait.keys():
            continue
        if trait["current"] != trait["seed"]:
            seed, current = trait["seed"], trait["current"]
            yield Problem(
                at("lived", "traits", name, "current"),
                f"{quoted(name)} has moved from {seed} to {current}, and no wound or growth names it",
                f"Add a wound or a growth with the memory that caused it, or set it back to {seed}.",
            )


RULES = (
    *(missing_soul, broken_soul, id_mismatch, dangling_event_ref, unknown_trait),
    *(placeholder_soul, early_drift, unexplained_drift),
)
