"""Reports the losses and the new errors that a tool call has left."""

import os
from collections.abc import Sequence, Set
from dataclasses import replace

from lorelint.actions.guard.notes import Note, keep_loss, tree_with
from lorelint.actions.guard.scope import (
    SETTINGS_FILES,
    errors_among,
    guarding_config,
    loosenings,
    noted_config,
    read_config,
)
from lorelint.actions.guard.travel import corrections
from lorelint.actions.guard.wording import amend_command, listing
from lorelint.changes.amendments import added_amendments
from lorelint.changes.change import Change
from lorelint.changes.outline import outline_change
from lorelint.engine.checking.run import check_state
from lorelint.model import LoreError
from lorelint.records.config import Config
from lorelint.records.state import State
from lorelint.settings import OWN_FILE
from lorelint.sources.disk import Disk
from lorelint.sources.git.checkout import Checkout
from lorelint.sources.git.ignores import would_ignore
from lorelint.sources.git.objects import Objects
from lorelint.sources.git.repository import Repository, ignored_paths
from lorelint.sources.snapshot import Snapshot, entry_at


def report_on_written(git: Repository, commit: str | None, written: Sequence[str]) -> str | None:
    """Report the errors in some files that they did not have in a commit."""
    with Objects(git) as objects:
        config = guarding_config(objects, Disk(git.top / git.prefix))
        return _report_on_errors(git, config, _files_of(objects, commit), set(written))


def report_since(git: Repository, note: Note, tree: str, written: Sequence[str]) -> str | None:
    """Report what was lost between a note and the `tree` of the files as they are, and any new errors."""
    with Objects(git) as objects:
        config = guarding_config(objects, Disk(git.top / git.prefix))
        corrected = corrections(objects, note, tree, _changed_paths(git, note.tree, tree))
        old_tree = tree_with(git, note.tree, corrected.before)
        new_tree = tree_with(git, tree, corrected.after)
        paths = {path.removeprefix(git.prefix) for path in _changed_paths(git, old_tree, new_tree)}
        reports = [
            _report_on_losses(objects, old_tree, new_tree, paths),
            _report_on_deleted_settings(objects, config, old_tree, paths),
            _report_on_errors(git, config, _files_of(objects, old_tree), paths.union(written)),
        ]
    return "\n\n".join(report for report in reports if report) or None


def _files_of(objects: Objects, revision: str | None) -> Checkout:
    """Return the project's files in a commit or a tree."""
    return Checkout.of(objects, revision).at(objects.repository.prefix)


def _changed_paths(git: Repository, old_tree: str, new_tree: str) -> list[str]:
    """Return the project's files that differ between two trees, as paths from the top of the repository."""
    options = ("-r", "-z", "--name-only", "--no-renames", "--ignore-submodules")
    return git.fields("diff-tree", *options, old_tree, new_tree, "--", git.prefix or ".")


def _report_on_losses(objects: Objects, old_tree: str, new_tree: str, paths: Set[str]) -> str | None:
    """Report what is lost between two trees, and keep them so that `restore` can bring it back."""
    git = objects.repository
    before = _files_of(objects, old_tree)
    after = _files_of(objects, new_tree)
    # If every changed file is new, nothing can have been lost.
    if not any(entry_at(before, path) for path in paths):
        return None
    from lorelint.actions.guard.losses import Step

    config = noted_config(objects, before)
    excused = _amended_paths(config, before, after, paths)
    for path in paths:
        # A file that is now behind a symbolic link is in no tree, and yet is not lost.
        if not entry_at(after, path) and os.path.isfile(git.top / git.prefix / path):
            excused.add(path)
    losses = [
        loss for loss in Step(objects, config, before, after, paths).losses() if loss.path not in excused
    ]
    if not losses:
        return None
    # The excused files are given their old text, so that `restore` leaves them alone.
    unchanged = {}
    for path in excused & paths:
        item = before.stored.item(git.prefix + path)
        unchanged[git.prefix + path] = item.oid if item else None
    commit = keep_loss(git, old_tree, tree_with(git, new_tree, unchanged))
    first_step = ""
    ignored = sorted(would_ignore(git.top / git.prefix, {loss.path for loss in losses}))
    if ignored:
        first_step = f"First stop git from ignoring {', '.join(ignored)}, or it cannot be restored.\n"
    return (
        "lorelint: guarded text was lost while this tool ran:\n"
        f"{listing(losses)}\n"
        f"{first_step}"
        f"To bring it back, run `lorelint restore {commit[:12]}` in {git.top}. That keeps what "
        "is new, and works for words that were never committed.\n"
        f"If the loss is deliberate and the text was committed, record why with {amend_command(losses)}."
    )


def _report_on_deleted_settings(objects: Objects, config: Config, tree: str, paths: Set[str]) -> str | None:
    """Report that the settings in a note's `tree` are deleted, if `config` now guards less than they did."""
    git = objects.repository
    disk = Disk(git.top / git.prefix)
    if OWN_FILE not in paths or entry_at(disk, OWN_FILE):
        return None
    before = _files_of(objects, tree)
    if not loosenings(before, noted_config(objects, before), disk, config):
        return None
    return (
        f"lorelint: {OWN_FILE} was deleted while this tool ran, so its settings guard nothing any more.\n"
        f"Unless the user asked for that, run `git restore --source={tree[:12]} {OWN_FILE}` "
        f"in {git.top / git.prefix}."
    )


def _amended_paths(config: Config, before: Snapshot, after: Snapshot, paths: Set[str]) -> set[str]:
    """Return the files whose change was amended between two snapshots. A rename excuses nothing."""
    base = State(before, config)
    if paths.isdisjoint(base.amendment_logs):
        return set()
    amendments = added_amendments(base, State(after, config), base.amendment_logs)
    return {amendment.path for amendment in amendments if not amendment.to}


def _report_on_errors(git: Repository, config: Config, before: Snapshot, paths: Set[str]) -> str | None:
    """Report the errors that the files at some paths have on disk, and did not have `before`."""
    root = git.top / git.prefix
    disk = Disk(root)
    if not SETTINGS_FILES.isdisjoint(paths):
        report = _report_on_settings(config, disk)
        if report:
            return report
    present = sorted(path for path in paths if entry_at(disk, path))
    if not present:
        return None
    if _is_surely_sound(config, before, disk, paths):
        return None
    from lorelint.engine.gating.baseline import new_findings

    head = State(Disk(root, ignored_paths(root)), config)
    errors = errors_among(check_state(head, present).findings)
    errors = new_findings(errors, Change(State(before, config), head, paths))
    if not errors:
        return None
    return f"lorelint found new errors in what was written. Mend them:\n{listing(errors, with_hints=True)}"


def _is_surely_sound(config: Config, before: Snapshot, disk: Snapshot, paths: Set[str]) -> bool:
    """Return whether an outline shows that some files have no new error. Among many notes, that is quick."""
    change = outline_change(before, disk, config, paths, {}, {})
    if change.packs_in_use:
        return False  # A pack's rules need whole units.
    outline = change.head
    settings = config.settings
    if not settings.house_rules and all(_keeps_fields(change, path) for path in paths):
        # To check ids and references is to read every file, and no body can add an error of theirs.
        collections = []
        for collection in settings.collections:
            collections.append(collection._replace(id=None, unique=(), references={}))
        lighter = Config(disk, replace(settings, collections=tuple(collections)))
        outline = outline_change(disk, disk, lighter, paths, {}, {}).head
    return not errors_among(check_state(outline, sorted(paths)).findings)


def _keeps_fields(change: Change, path: str) -> bool:
    """Return whether a file is Markdown of which only the body has changed."""
    old_file = change.base.file(path)
    new_file = change.head.file(path)
    if not (old_file and new_file and new_file.kind.format.has_prose):
        return False
    old = change.base.read(old_file)
    new = change.head.read(new_file)
    return not old.has_unreadable_part and old.text[: old.body_start] == new.text[: new.body_start]


def _report_on_settings(config: Config, disk: Snapshot) -> str | None:
    """Report settings on disk that are invalid, or looser than those that the guard goes by."""
    try:
        on_disk = read_config(disk)
    except LoreError as error:
        return f"lorelint cannot use its settings any more. Mend them: {error}"
    looser = loosenings(disk, config, disk, on_disk)
    if not looser:
        return None
    return (
        f"lorelint: the settings were loosened, so the committed ones still hold:\n{listing(looser)}\n"
        f"Undo that. If the user asked for it, record why with {amend_command(looser)}."
    )
