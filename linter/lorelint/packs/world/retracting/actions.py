"""The `retract` command."""

import os
from collections.abc import Iterator
from decimal import Decimal
from functools import partial

from lorelint.actions.arguments import checked
from lorelint.actions.given import open_project
from lorelint.actions.history.amend import amend_own_changes, require_reason
from lorelint.actions.rename import log_paths
from lorelint.changes.change import Change
from lorelint.changes.reach import altered_units, dependent_units
from lorelint.documents.text import composed
from lorelint.documents.values import value_at
from lorelint.editing.events import Event
from lorelint.editing.leftovers import Leftovers, read_leniently
from lorelint.editing.renaming import Renamer
from lorelint.engine.checking.lint import lint
from lorelint.engine.gating.baseline import new_findings
from lorelint.engine.project import StrPath
from lorelint.engine.writing.write import Outcome, ProjectWorkspace, write
from lorelint.groups import grouped
from lorelint.model import Finding, KeyPath, Refused, Severity, dotted, in_order
from lorelint.packs.world.arguments import memory_at
from lorelint.packs.world.fading.schedule import clamped_sum
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.references import EVENT
from lorelint.packs.world.retracting.descent import descendants
from lorelint.packs.world.retracting.words import texts_in, with_uncommitted_words, written_words
from lorelint.packs.world.rumors.telling import origin_of
from lorelint.packs.world.souls.fields import DRIFT_LISTS
from lorelint.records.links import searchable
from lorelint.records.record import Record
from lorelint.records.references import Reference
from lorelint.records.state import State
from lorelint.sources.snapshot import Entry
from lorelint.wording import first_few

_MOST_NAMED = 10
_DRIFT_FIELDS = ("event_ref", "trait_affected", "drift_amount", "since_date")


@checked
def retract(root: StrPath, memory: StrPath, reason: str, *, diff: bool = False) -> Outcome:
    """Remove the memory at a path, those that came from it, and the wounds and growth that cite them.

    It raises `Refused` if anything else refers to them, if one holds words that are in no commit, or if a
    witness would be owed the memory again.
    """
    require_reason(reason)
    plan = partial(_retract, path=memory, reason=reason)
    return write(open_project(root), plan, purpose=repr(("retract", os.fspath(memory))), diff=diff)


def _retract(workspace: ProjectWorkspace, path: StrPath, reason: str) -> None:
    """Take a memory back in a workspace, and amend that."""
    memory, _ = memory_at(workspace, path, "memory")
    renamer = Renamer(workspace)
    memories = [memory, *descendants(memory, renamer.index)]
    removed_paths = {removed.path for removed in memories}
    drifts = []
    other_references = []
    for removed in memories:
        for reference in renamer.index.to(removed.path):
            if reference.target is EVENT:
                drifts.append(reference)
            elif reference.record.path not in removed_paths:
                other_references.append(reference)

    for removed in memories:
        workspace.delete(removed.path)
        workspace.events.append(Event("retracted", removed.path, _owner(workspace.before, removed).name))
    for soul, soul_drifts in grouped(drifts, lambda drift: drift.record).items():
        _take_back_drifts(workspace, soul, soul_drifts)

    places = [_place_of(reference) for reference in other_references]
    places += _in_unreadable_records(renamer, memories)
    places += _in_links(renamer, memories)
    _refuse_mentions(places)
    findings = _caused_findings(workspace)
    _refuse_owed_rumor(findings)
    _refuse_uncommitted_words(workspace, memories, drifts)
    errors = tuple(finding for finding in findings if finding.severity is Severity.ERROR)
    if errors:
        raise Refused("Nothing was written, because the result would have errors.", errors)
    amend_own_changes(workspace, reason)
    for finding in findings:
        if finding.severity is Severity.WARNING:
            workspace.events.append(Event("warning", finding.path, rule=finding.rule, finding=finding))


def _owner(state: State, record: Record) -> Folder:
    folder = World.of(state).folder_of(record.path)
    assert folder
    return folder


# Wounds and growth


def _take_back_drifts(workspace: ProjectWorkspace, soul: Record, drifts: list[Reference]) -> None:
    """Remove the wounds and growth in which some references stand, and move their traits back."""
    owner = _owner(workspace.before, soul)
    name = owner.name
    # Without the last key, `event_ref`, these lead to the whole wound or growth.
    removed_keys = [drift.keys[:-1] for drift in drifts]
    totals: dict[str, Decimal] = {}
    for drift, keys in zip(drifts, removed_keys, strict=True):
        kind = "wound-retracted" if "wounds" in keys else "growth-retracted"
        if owner.is_town:
            # A town has no traits. What else its wound says is the game's own affair.
            workspace.events.append(Event(kind, soul.path, name, detail=drift.value))
            continue
        trait = soul.get(*keys, "trait_affected")
        amount = soul.get(*keys, "drift_amount")
        if trait is None or amount is None or soul.get("lived", "traits", trait, "current") is None:
            raise Refused(f"{soul.path} has errors to mend first. `lorelint check` lists them.")
        totals[trait] = totals.get(trait, 0) + Decimal(repr(amount))
        workspace.events.append(Event(kind, soul.path, name, trait, detail=drift.value))

    values: dict[KeyPath, object] = {}
    for list_name in DRIFT_LISTS:
        entries = value_at(soul.data, ("lived", list_name))
        indexes = {keys[-1] for keys in removed_keys if list_name in keys}
        if indexes and isinstance(entries, list):
            values["lived", list_name] = [
                entry for index, entry in enumerate(entries) if index not in indexes
            ]
    for trait, total in totals.items():
        value_keys = ("lived", "traits", trait, "current")
        old_value = soul.get(*value_keys)
        new_value = clamped_sum(old_value, float(-total))
        if new_value != old_value:
            values[value_keys] = new_value
            workspace.events.append(
                Event("drifted", soul.path, name, trait, before=old_value, after=new_value)
            )
    for path, content in workspace.edited({soul: values}, names_files=True).items():
        workspace.put(path, content)


# What else refers to the memories


def _place_of(reference: Reference) -> str:
    """Return a reference's file, line and field, for a message."""
    record = reference.record
    return f"{record.path}:{record.line_of(reference.place)} (`{dotted(reference.keys)}`)"


def _in_unreadable_records(renamer: Renamer, memories: list[Record]) -> Iterator[str]:
    """Yield each file whose fields cannot be read, and whose text has the name of one of the memories."""
    state = renamer.state
    for record in renamer.index.unreadable_records:
        if record.path in renamer.workspace.deletions:
            continue
        text, _ = read_leniently(state.snapshot, record.path)
        for memory in memories:
            owner = _owner(state, memory)
            # The owner's soul cites a memory by its file name, and any other file as an origin does.
            name = memory.name if record.path == owner.soul_path else origin_of(memory, owner)
            if composed(name) in composed(text or ""):
                yield f"{record.path} (which cannot be read)"


def _in_links(renamer: Renamer, memories: list[Record]) -> Iterator[str]:
    """Yield the file and line of each link or path that led to one of the deleted memories."""
    workspace = renamer.workspace
    state = renamer.state
    stems = {searchable(memory.name.removesuffix(".md")) for memory in memories}
    # The search is made once for each memory, so the files that hold none of their names are set aside first.
    skipped = log_paths(state).union(workspace.deletions)
    for path in state.link_targets.paths:
        text = None
        if state.entry(path) is Entry.FILE:
            text, _ = read_leniently(state.snapshot, path)
        searched = searchable(text or "")
        if not any(stem in searched for stem in stems):
            skipped.add(path)
    if skipped.issuperset(state.link_targets.paths):
        return
    for memory in memories:
        for leftover in Leftovers(renamer, memory.path, memory.path, workspace.held).find(skipped):
            yield f"{leftover.path}:{leftover.line}"


def _refuse_mentions(places: list[str]) -> None:
    """Raise `Refused` if there is any place that still refers to the memories, and name the first few."""
    if places:
        raise Refused(
            "Nothing was written, because something else refers to this memory, or to one that came from it: "
            f"{first_few(list(dict.fromkeys(places)), _MOST_NAMED)}.",
            hint="Change that first, and run the command again.",
        )


# What the removal would cause


def _caused_findings(workspace: ProjectWorkspace) -> list[Finding]:
    """Return the findings that a workspace's changes add, even in files that they do not touch."""
    change = Change(workspace.before, workspace.state, set(workspace.log))
    altered = altered_units(change)
    findings: list[Finding] = []
    for unit in (*altered, *dependent_units(change, altered)):
        findings += lint(change.head, unit).findings
    return list(in_order(new_findings(list(dict.fromkeys(findings)), change)))


def _refuse_owed_rumor(findings: list[Finding]) -> None:
    """Refuse to remove what `fix` would write again, because its owner is a witness or an onlooker."""
    paths = [finding.path for finding in findings if finding.rule == "missing-rumor"]
    if paths:
        raise Refused(
            f"Nothing was written, because {paths[0]} names this memory's owner as a witness or an onlooker, "
            "so they would be owed it again.",
            hint="Retract that memory, which takes this one along. Or first take them off its list, and "
            "record why with `lorelint amend`.",
        )


def _refuse_uncommitted_words(
    workspace: ProjectWorkspace, memories: list[Record], drifts: list[Reference]
) -> None:
    """Refuse to remove words that git could not give back."""
    words = {memory: written_words(memory, workspace.before) for memory in memories}
    for drift in drifts:
        for keys, text in texts_in(value_at(drift.record.data, drift.keys[:-1])):
            if keys[0] not in _DRIFT_FIELDS:
                words.setdefault(drift.record, []).append(text)
    paths = with_uncommitted_words(workspace.project, words)
    # A file that is no text has no words to compare.
    undecoded = [memory.path for memory in memories if not memory.text and workspace.original(memory.path)]
    if undecoded:
        raise Refused(f"{undecoded[0]} has errors to mend first. `lorelint check` lists them.")
    if paths:
        raise Refused(
            "Nothing was written, because words that are in no commit would be lost for good, from "
            f"{first_few(paths, _MOST_NAMED)}.",
            hint="Commit them first, so that git can give them back.",
        )
