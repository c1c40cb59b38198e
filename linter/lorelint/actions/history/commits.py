"""Each commit as a change from its first parent, under one configuration, wherever the project then was."""

import gc
import glob
from collections.abc import Generator, Iterator, Sequence, Set
from contextlib import closing, contextmanager
from functools import cached_property
from typing import NamedTuple

from lorelint import packs
from lorelint.actions.history.merges import dropping_sides, merges_in, project_under
from lorelint.actions.history.moved_folders import MovedFolders, amendments_today, path_today
from lorelint.actions.history.past import GitHistory
from lorelint.actions.history.roots import project_in, root_in
from lorelint.changes.amendments import Amendment
from lorelint.changes.change import Change
from lorelint.changes.guarded import is_guarded
from lorelint.changes.history_hooks import AdditionScreen
from lorelint.changes.merge_sides import MergeSide
from lorelint.changes.outline import outline_change
from lorelint.changes.restoring.gaps import harms
from lorelint.changes.restoring.restorer import Harm
from lorelint.documents.text import composed
from lorelint.engine.gating.judging import breaches, changed_paths, history_findings
from lorelint.model import Finding, LoreError
from lorelint.records import globs
from lorelint.records.config import Config
from lorelint.records.state import Memo, State
from lorelint.rules.history.excuses import excused
from lorelint.rules.ruleset import rules_of
from lorelint.sources.git.checkout import Checkout
from lorelint.sources.git.log import Commit, is_cut_off, log, stepping_back
from lorelint.sources.git.objects import Objects
from lorelint.sources.git.revisions import merge_bases, resolve
from lorelint.sources.snapshot import Entry, Snapshot, base_name, entry_at, join, parent

_MOST_REMEMBERED_FILES = 300
_COMMITS_PER_SWEEP = 250


class CommitVerdict(NamedTuple):
    """What history objects to in a change, and the losses behind that. `change.base` still held them."""

    change: Change
    harms: list[Harm]
    findings: list[Finding]


class CommitStep:
    """A commit that has a parent. `prefix` is where the commit has the project.

    `before` and `after` are the project as it was stored. `old_files` and `new_files` show it with what has
    since moved under today's paths.
    """

    def __init__(
        self, objects: Objects, config: Config, commit: Commit, prefix: str, moved: MovedFolders
    ) -> None:
        self.commit = commit
        self._objects = objects
        self._config = config
        self._touches = commit.files
        self._moved = moved
        self.after = Checkout.of(objects, commit.id).at(prefix).on_demand()
        self.before = Checkout.of(objects, commit.parent).at(prefix).on_demand()
        # The whole project may have moved, and then the parent has it in another folder.
        if self._may_move_files():
            old_prefix = root_in(self.before, prefix, lambda: self.after.at(""))
            self.before = self.before.at(old_prefix).on_demand()

    def _may_move_files(self) -> bool:
        """Return whether the commit deletes one file and adds another with the same name."""
        deleted_names = {base_name(touch.path) for touch in self._touches if not touch.new}
        return any(base_name(touch.path) in deleted_names for touch in self._touches if not touch.old)

    @cached_property
    def old_files(self) -> Snapshot:
        return self._moved.view(self.before)

    @cached_property
    def new_files(self) -> Snapshot:
        return self._moved.view(self.after)

    @property
    def _has_todays_paths(self) -> bool:
        """Return whether git's paths for this commit are today's."""
        is_relocated = self.old_files is not self.before or self.new_files is not self.after
        return self.before.prefix == self.after.prefix and not is_relocated

    def _touches_submodule(self) -> bool:
        """Return whether the commit adds, updates or removes a submodule."""
        for touch in self._touches:
            if any(item and item.entry is Entry.SUBMODULE for item in (touch.old, touch.new)):
                return True
        return False

    def _from_root(self, stored_paths: list[str]) -> set[str]:
        """Return those of the repository's paths that lie in the project, as paths from its root."""
        prefix = self.after.prefix
        return {path.removeprefix(prefix) for path in stored_paths if path.startswith(prefix)}

    @cached_property
    def touched(self) -> Set[str]:
        """Today's path for each file that the commit adds, edits or deletes."""
        # Git's own list would have the old paths, and names a submodule but not the files in it.
        if not self._has_todays_paths or self._touches_submodule():
            return changed_paths(self.old_files, self.new_files)
        return self._from_root([touch.path for touch in self._touches])

    @property
    def added(self) -> Set[str]:
        """Today's path for each file that the commit adds."""
        if not self._has_todays_paths:
            return {path for path in self.touched if not entry_at(self.old_files, path)}
        return self.touched & self._from_root([touch.path for touch in self._touches if touch.old is None])

    def _exact_moves(self) -> Iterator[tuple[str, str]]:
        """Yield the old and the new path of each of the project's files that the commit moved unchanged."""
        deleted_by_content = {}
        for touch in self._touches:
            if touch.old and not touch.new and touch.path.startswith(self.before.prefix):
                deleted_by_content[touch.old.oid] = touch.path.removeprefix(self.before.prefix)
        for touch in self._touches:
            if touch.old or not touch.new or not touch.path.startswith(self.after.prefix):
                continue
            if touch.new.oid in deleted_by_content:
                yield deleted_by_content[touch.new.oid], touch.path.removeprefix(self.after.prefix)

    def arrival(self) -> tuple[str, str] | None:
        """Return the old and new path of a folder or file that the commit moved to where it is guarded."""
        for old_path, new_path in self._exact_moves():
            file = self.change.head.file(new_path)
            if file and is_guarded(file.kind) and not self.change.base.file(old_path):
                old_top, new_top = _without_shared_ending(old_path, new_path)
                # A move into a folder that existed already does not count.
                if not self.change.base.entry(new_top):
                    return old_top, new_top
        return None

    @cached_property
    def change(self) -> Change:
        """The change from the commit's first parent."""
        base = State(self.old_files, self._config)
        head = State(self.new_files, self._config)
        change = Change(base, head, self.touched, history=GitHistory(self.before, self._config))
        return change.with_amendments(amendments_today(change))

    @cached_property
    def merge_sides(self) -> list[MergeSide]:
        """The changes from each parent of which a merge dropped an addition that this commit lacks.

        The merges are the commit itself, and those on the branches that it brought in.
        """
        if not self.commit.is_merge:
            return []
        git = self._objects.repository
        first_parent = str(self.commit.parent)
        sides = []
        for merge in merges_in(git, self.commit.id, f"^{first_parent}"):
            result = State(project_under(self._objects, merge.id, self.after, self._config), self._config)
            for side in dropping_sides(self._objects, self._config, merge, result, view=self._moved.view):
                # If the main line had this parent, `change` shows what it lost.
                if merge_bases(git, side.parent, [first_parent]) != [side.parent]:
                    sides.append(self._up_to_this_commit(side))
        return sides

    def _up_to_this_commit(self, side: MergeSide) -> MergeSide:
        """Return the change from a merge's parent to this commit, given the one to the merge."""
        touched = changed_paths(side.base.snapshot, self.new_files)
        parent_files = project_in(self._objects, side.parent, self.after).on_demand()
        history = GitHistory(parent_files, self._config)
        extended = side.until(self.change.head, touched, self.change.command, history)
        return extended.with_amendments(amendments_today(extended))

    def _accepted_paths(self, change: Change, acceptances: Sequence[Amendment]) -> dict[str, str]:
        """Return the reason for each file in which this commit's losses are accepted."""
        commits = [self.commit.id]
        if isinstance(change, MergeSide) and change.merge:
            commits.append(change.merge)
        reasons = {}
        for acceptance in acceptances:
            if acceptance.commit in commits:
                reasons[path_today(change, acceptance.path)] = acceptance.reason
        return reasons

    def verdicts(self, acceptances: Sequence[Amendment]) -> list[CommitVerdict]:
        """Judge the commit against its first parent, and then against each of its `merge_sides`.

        The findings that it amended, or that one of `acceptances` names, are notes.
        """
        verdicts = []
        for change in (self.change, *self.merge_sides):
            reasons = self._accepted_paths(change, acceptances)
            findings = []
            for finding in history_findings(change, only_guards=True):
                reason = reasons.get(composed(finding.path))
                if reason:
                    findings.append(excused(finding, reason))
                else:
                    findings.append(finding)
            if findings:
                verdicts.append(CommitVerdict(change, harms(change), findings))
        return verdicts


def _without_shared_ending(old_path: str, new_path: str) -> tuple[str, str]:
    """Return the two folders whose move explains a file's, such as `a` and `b` for `a/x` and `b/x`."""
    while parent(old_path) and parent(new_path) and base_name(old_path) == base_name(new_path):
        old_path = parent(old_path)
        new_path = parent(new_path)
    return old_path, new_path


class CommitScreen:
    """Tells from the touched files alone that no history rule objects. It takes each step, newest first."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._memo: Memo = {}
        self._addition_screens: dict[str, AdditionScreen] = {}
        """By the name of a pack."""

    def passes(self, step: CommitStep) -> bool:
        """Return whether a commit is surely harmless. If not, it has to be judged in full."""
        added = step.added
        # A new file loses nothing, so it is read only if a pack's rule could object to it.
        touched = (step.touched - added) | self._suspect_additions(step, added)
        # An amendment may record a rename, which makes a new file stand for an old one.
        if any(path.endswith("amendments.jsonl") for path in step.touched):
            return False
        if not touched:
            return True
        # This commit's parent is the next step, so what is read of its files now is kept for then.
        parent_memo: Memo = {}
        change = outline_change(
            step.old_files, step.new_files, self._config, touched, parent_memo, self._memo
        )
        guards = [rule for rule in rules_of(change.head, change.packs_in_use).for_history if rule.is_guard]
        has_breach = any(breaches(change, guards))
        if len(self._memo) > _MOST_REMEMBERED_FILES:
            self._memo.clear()
        self._memo.update(parent_memo)
        return not has_breach

    def _suspect_additions(self, step: CommitStep, added: Set[str]) -> set[str]:
        """Return the added files that a pack's rules could object to. No general rule does."""
        for entry in packs.ENTRIES:
            if entry.name not in self._addition_screens and self._has_file_of(entry, added):
                self._addition_screens[entry.name] = packs.load(entry.name).history_hooks().addition_screen()
        suspects = set()
        for screen in self._addition_screens.values():
            suspects |= screen.suspects(step.old_files, added, step.touched)
        return suspects

    def _has_file_of(self, entry: packs.PackEntry, paths: Set[str]) -> bool:
        """Return whether any of the paths matches a pack's file patterns, without loading the pack."""
        world = glob.escape(self._config.settings.world)
        patterns = [join(world, pattern) for pattern in entry.world_patterns]
        for pattern in (*patterns, *entry.root_patterns):
            if any(globs.matches(pattern, path) for path in paths):
                return True
        return False


def steps(
    objects: Objects, config: Config, prefix: str, *revisions: str
) -> Generator[CommitStep | None, None, None]:
    """Yield each commit on the first-parent line, newest first, and None for one that has no parent.

    A step can be read only until the next is asked for.
    """
    moved = MovedFolders(objects, config)
    with closing(log(objects.repository, "--first-parent", "-t", *revisions)) as commits:
        for count, commit in enumerate(commits, 1):
            if count % _COMMITS_PER_SWEEP == 0:
                gc.collect()  # A state and its units refer to each other, so only a sweep frees them.
            if commit.parent is None:
                yield None
                continue
            with stepping_back(objects, commit):
                step = CommitStep(objects, config, commit, prefix, moved)
                yield step
                prefix = step.before.prefix


@contextmanager
def open_step(objects: Objects, config: Config, revision: str) -> Iterator[CommitStep | None]:
    """Open one commit as a step, or give None for the very first. Refuse if its parent is cut off."""
    commit = resolve(objects.repository, revision)
    prefix = project_in(objects, commit).prefix
    with closing(steps(objects, config, prefix, "-1", commit)) as only_step:
        step = next(only_step)
        if step is None and is_cut_off(objects.repository, commit):
            raise LoreError(
                f"This clone is shallow, and lacks the commit before `{revision}`.",
                field="commit",
                hint="To get it, run `git fetch --unshallow`.",
            )
        yield step
