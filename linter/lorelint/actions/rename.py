"""Carries out a rename, refuses one that would leave something dead, and records it if it is guarded."""

import os
import re
from collections.abc import Iterator
from functools import partial

from lorelint.actions.arguments import checked
from lorelint.actions.given import open_project
from lorelint.actions.history.amend import add_amendment, is_published
from lorelint.actions.rename_file import plan_file_move
from lorelint.changes.guarded import files_of_collections
from lorelint.editing.events import Event
from lorelint.editing.leftovers import Leftover, Leftovers, leftover_at, read_leniently
from lorelint.editing.moves import NameChange, PlannedMove
from lorelint.editing.renaming import Renamer
from lorelint.engine.project import StrPath
from lorelint.engine.writing.transaction import before_moves
from lorelint.engine.writing.write import Outcome, ProjectWorkspace, write
from lorelint.model import Finding, Refused, Severity, argument, in_order
from lorelint.records.links import from_folder
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.rules.history.house import is_about_history
from lorelint.sources.overlay import Overlay
from lorelint.sources.snapshot import Entry, entry_at, parent, within
from lorelint.wording import first_few, quoted


def _offsets_as_value(name: NameChange, text: str) -> list[int]:
    """Return each offset at which an old name seems to be a field's value, in an unreadable text."""
    old = re.escape(name.old)
    new = re.escape(name.new)
    # It follows a mark that can start a value, and is not the start of a longer name with `-`.
    # A new name in quotes, which lorelint has just written, may start with the old one.
    pattern = rf"""[:"'\[,-]\s*+(?!(?<="){new})({old})(?!-)"""
    return [match.start(1) for match in re.finditer(pattern, text)]


def _in_unreadable_record(renamer: Renamer, record: Record, names: list[NameChange]) -> Iterator[Leftover]:
    workspace = renamer.workspace
    text, fault = read_leniently(workspace.overlay, workspace.current_path(record.path))
    if text is None:
        yield Leftover(record.path, 1, 1, "", fault or "this file is not plain text")
        return
    lines_above = 0
    if record.kind.format.is_lines and record.text:
        text = record.text
        lines_above = record.line - 1
    for name in names:
        for offset in _offsets_as_value(name, text):
            leftover = leftover_at(record.path, text, offset, name.old, fault or "its fields cannot be read")
            yield leftover._replace(line=leftover.line + lines_above)


def _in_unreadable_fields(renamer: Renamer, move: PlannedMove) -> Iterator[Leftover]:
    """Find the old names in records whose references could not be read, and so were not carried."""
    for record in renamer.index.unreadable_records:
        names = [name for name in move.names if name.old != name.new and name.may_be_in(record)]
        if names and not renamer.workspace.config.excludes(record.path):
            yield from _in_unreadable_record(renamer, record, names)


def _in_symbolic_links(workspace: ProjectWorkspace, move: PlannedMove) -> Iterator[Leftover]:
    """Find the symbolic links that lead to what has moved."""
    for path in workspace.before.link_targets.paths:
        if entry_at(workspace.held, path) is Entry.LINK and not workspace.config.excludes(path):
            name = os.readlink(workspace.project.root / path)
            if within(from_folder(parent(path), name), move.old) and not within(path, move.old):
                yield Leftover(path, 1, 1, name, "it is a symbolic link")


def _as_finding(leftover: Leftover) -> Finding:
    if leftover.name:
        message = f"{quoted(leftover.name, 300)} leads nowhere after the renaming"
    else:
        message = "the old name may stand here unseen"
    if leftover.fault:
        message += f" ({leftover.fault})"
    return Finding(
        path=leftover.path,
        line=leftover.line,
        column=leftover.column,
        rule="broken-link",
        severity=Severity.ERROR,
        end_line=leftover.line,
        end_column=leftover.column + len(leftover.name),
        message=message,
        offending=leftover.name,
    )


def log_paths(state: State) -> set[str]:
    """Return the paths of the built-in logs. They tell what a thing was called then, and are never edited."""
    paths = set(state.amendment_logs)
    for unit in state.file_units:
        for file in unit.files:
            if file.kind.format.is_lines and file.kind.append_only and not file.kind.collection:
                paths.add(file.path)
    return paths


def _left_behind(
    workspace: ProjectWorkspace, renamer: Renamer, move: PlannedMove, before: Overlay
) -> list[Leftover]:
    """Return each place that still has the old name after a move. `before` has the files as they were."""
    by_place: dict[tuple[str, int, int], Leftover] = {}
    for leftover in (
        *Leftovers(renamer, move.old, move.new, before).find(skipped=log_paths(renamer.state)),
        *_in_unreadable_fields(renamer, move),
        *_in_symbolic_links(workspace, move),
    ):
        by_place[leftover.path, leftover.line, leftover.column] = leftover
    return sorted(by_place.values())


def _carry_out(workspace: ProjectWorkspace, move: PlannedMove, force: bool) -> None:
    """Make a move. Unless `force` is set, raise `Refused` if anything would be left with the old name."""
    before = workspace.overlay.copy()
    renamer = Renamer(workspace, workspace.state.folder_unit_of(move.old))
    renamer.move(move.old, move.new, move.ids)
    for record, values in move.fields.items():
        workspace.set(record, values)
    workspace.events += move.events
    leftovers = _left_behind(workspace, renamer, move, before)
    if leftovers and not force:
        paths = first_few(list(dict.fromkeys(leftover.path for leftover in leftovers)), 3)
        raise Refused(
            f"Nothing was written, because lorelint cannot safely make the change in {paths}.",
            in_order([_as_finding(leftover) for leftover in leftovers]),
            hint=f"Correct each by hand first, or go ahead with {argument('force')} and do so afterwards.",
        )
    for leftover in leftovers:
        path = workspace.current_path(leftover.path)
        workspace.tolerated.add((path, "broken-link"))
        finding = _as_finding(leftover._replace(path=path))
        workspace.events.append(Event("not-carried", path, before=leftover.name, finding=finding))


def _bears_on_history(state: State, paths: set[str]) -> bool:
    """Return whether history looks at any of the files that a rename has touched."""
    guarded_kinds = [rule.on for rule in state.settings.house_rules if is_about_history(rule)]
    for path in paths:
        for unit in state.units_holding(path):
            for file in unit.files:
                if file.kind.append_only or any(map(file.kind.is_called, guarded_kinds)):
                    return True
    return any(file.path in paths and file.kind.append_only for file in files_of_collections(state))


def _plan_move(workspace: ProjectWorkspace, old: str, new: str) -> PlannedMove:
    """Plan the rename of what an argument names: a pack's thing, or else a collection's file."""
    for pack in workspace.state.packs:
        move = pack.plan_rename(workspace, old, new)
        if move:
            return move
    return plan_file_move(workspace, old, new)


def give_name(
    workspace: ProjectWorkspace, old: str, new: str, reason: str | None = None, force: bool = False
) -> str:
    """Rename a thing in a workspace, and return the path that it has afterwards."""
    move = _plan_move(workspace, old, new)
    if move.old == move.new:
        workspace.events.append(Event("already-named", move.new, before=move.old, after=move.new))
        return move.new
    path_on_disk = before_moves(move.old, workspace.moves)
    earlier_steps = len(workspace.log)
    _carry_out(workspace, move, force)
    workspace.events.append(Event("renamed", move.new, before=move.old, after=move.new))
    is_guarded = move.is_guarded or _bears_on_history(workspace.state, set(workspace.log[earlier_steps:]))
    if is_guarded and is_published(workspace.project, path_on_disk):
        if reason is None:
            reason = "Renamed with `lorelint rename`."
        add_amendment(workspace, move.old, reason, move.new)
        workspace.events.append(Event("renaming-recorded", move.new))
    return move.new


@checked
def rename(
    root: StrPath,
    old: StrPath,
    new: str,
    *,
    reason: str | None = None,
    force: bool = False,
    diff: bool = False,
) -> Outcome:
    """Give a collection's file a new name or path. `old` may also be a pack's file, folder or id.

    Unless `force` is set, it raises `Refused` if anything would be left pointing at the old name.
    """
    plan = partial(give_name, old=os.fspath(old), new=new, reason=reason, force=force)
    return write(open_project(root), plan, purpose=repr(("rename", os.fspath(old), new)), diff=diff)
