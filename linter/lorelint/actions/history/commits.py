"""Each commit as a change from its first parent, under one configuration, wherever the project then was."""

import gc
from collections.abc import Generator, Sequence, Set
from contextlib import closing
from functools import cached_property
from typing import NamedTuple

from lorelint.actions.history.merges import dropping_sides, merges_in, project_under
from lorelint.actions.history.moved_folders import MovedFolders, amendments_today, path_today
from lorelint.actions.history.past import GitHistory
from lorelint.actions.history.roots import project_in, root_in
from lorelint.changes.amendments import Amendment
from lorelint.changes.change import Change
from lorelint.changes.merge_sides import MergeSide
from lorelint.changes.outline import Outline
from lorelint.changes.restoring.gaps import Harm, harms
from lorelint.documents.text import composed
from lorelint.engine.gating.judging import breaches, changed_paths, history_findings
from lorelint.model import Finding
from lorelint.packs import load_all
from lorelint.records.config import Config
from lorelint.records.state import Memo, State
from lorelint.rules.history.excuses import excused
from lorelint.rules.ruleset import rules_under
from lorelint.sources.git.checkout import Checkout
from lorelint.sources.git.log import Commit, log, stepping_back
from lorelint.sources.git.objects import Objects
from lorelint.sources.git.revisions import merge_bases
from lorelint.sources.snapshot import Entry, Snapshot, base_name, entry_at, join, parent

_MOST_REMEMBERED, _COMMITS_PER_SWEEP = 300, 250


class Verdict(NamedTuple):
    """What history objects to in a change, and the losses behind that. `change.base` still held them."""

    change: Change
    harms: list[Harm]
    findings: list[Finding]


class Step:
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
        self._files = commit.files
        self._moved = moved
        self.after = Checkout.of(objects, commit.id).at(prefix).on_demand()
        self.before = Checkout.of(objects, commit.parent).at(prefix).on_demand()
        gone = {base_name(path) for path, _, new in self._files if not new}
        if any(base_name(path) in gone for path, old, _ in self._files if not old):
            old_prefix = root_in(self.before, prefix, lambda: self.after.at(""))
            self.before = self.before.at(old_prefix).on_demand()

    @cached_property
    def old_files(self) -> Snapshot:
        return self._moved.view(self.before)

    @cached_property
    def new_files(self) -> Snapshot:
        return self._moved.view(self.after)

    @property
    def _is_in_place(self) -> bool:
        """Tell whether git's paths for this commit are today's."""
        is_relocated = self.old_files is not self.before or self.new_files is not self.after
        return self.before.prefix == self.after.prefix and not is_relocated

    @cached_property
    def touched(self) -> Set[str]:
        prefix = self.after.prefix
        entries = {item.entry for _, *items in self._files for item in items if item}
        if not self._is_in_place or Entry.SUBMODULE in entries:
            return changed_paths(self.old_files, self.new_files)
        return {path[len(prefix) :] for path, _, _ in self._files if path.startswith(prefix)}

    @property
    def added(self) -> Set[str]:
        if not self._is_in_place:
            return {path for path in self.touched if not entry_at(self.old_files, path)}
        prefix = self.after.prefix
        new = (path for path, old, _ in self._files if old is None and path.startswith(prefix))
        return self.touched & {path[len(prefix) :] for path in new}

    def arrival(self) -> tuple[str, str] | None:
        """The old and new names of a folder or file that the commit moved to where the settings look."""
        was, now = self.before.prefix, self.after.prefix
        gone = {old.oid: path for path, old, new in self._files if old and not new and path.startswith(was)}
        for path, old, new in self._files if gone else ():
            if new and not old and new.oid in gone and path.startswith(now):
                source, target = gone[new.oid][len(was) :], path[len(now) :]
                file, base = self.change.head.file(target), self.change.base
                if file and file.kind.append_only and not base.file(source):
                    while parent(source) and parent(target) and base_name(source) == base_name(target):
                        source, target = parent(source), parent(target)
                    if not base.entry(target):
                        return source, target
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
            for dropping in dropping_sides(self._objects, self._config, merge, result, view=self._moved.view):
                if merge_bases(git, dropping.parent, [first_parent]) == [dropping.parent]:
                    continue  # The main line had this parent, so `change` shows what it lost.
                touched = changed_paths(dropping.base.snapshot, self.new_files)
                parent_files = project_in(self._objects, dropping.parent, self.after).on_demand()
                history = GitHistory(parent_files, self._config)
                side = dropping.until(self.change.head, touched, self.change.command, history)
                sides.append(side.with_amendments(amendments_today(side)))
        return sides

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

    def verdicts(self, acceptances: Sequence[Amendment]) -> list[Verdict]:
        """Judge the commit against its first parent, and then against each of its `merge_sides`.

        The findings that it amended, or that one of `acceptances` names, are notes.
        """
        verdicts = []
        for change in (self.change, *self.merge_sides):
            reasons = self._accepted_paths(change, acceptances)
            found = []
            for finding in history_findings(change, only_guards=True):
                reason = reasons.get(composed(finding.path))
                found.append(excused(finding, reason) if reason else finding)
            if found:
                verdicts.append(Verdict(change, harms(change), found))
        return verdicts


class Screen:
    """Tells from the touched files alone that no history rule objects. It takes each step, newest first."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._rules = [rule for rule in rules_under(config, load_all()).for_history if rule.is_guard]
        self._memo: Memo = {}
        self._may_be_dead: dict[str, bool] = {}

    def _may_come_late(self, step: Step, path: str) -> bool:
        """Whether a new file may be a memory after death, which is all that can be held against it."""
        if base_name(parent(path)) != "memories":
            return False
        if (soul := join(parent(parent(path)), "soul.md")) not in self._may_be_dead:
            is_file = entry_at(step.old_files, soul) is Entry.FILE
            self._may_be_dead[soul] = is_file and b"false" in step.old_files.read(soul).lower()
        return self._may_be_dead[soul]

    def passes(self, step: Step) -> bool:
        for path in step.touched:
            self._may_be_dead.pop(path, None)
        # A renaming makes a new file stand for an old one.
        if any(path.endswith("amendments.jsonl") for path in step.touched):
            return False
        added = step.added
        touched = {path for path in step.touched if path not in added or self._may_come_late(step, path)}
        if not touched:
            return True
        earlier: Memo = {}
        base = Outline(step.old_files, self._config, touched, earlier)
        head = Outline(step.new_files, self._config, touched, self._memo)
        has_breach = any(breaches(Change(base, head, touched, lambda *_: ""), self._rules))
        if len(self._memo) > _MOST_REMEMBERED:
            self._memo.clear()
        self._memo.update(earlier)
        return not has_breach


def steps(
    objects: Objects, config: Config, prefix: str, *revisions: str
) -> Generator[Step | None, None, None]:
    """Newest first, with None for a commit with no parent. Each can be read until the next is asked for."""
    moved = MovedFolders(objects, config)
    with closing(log(objects.repository, "--first-parent", "-t", *revisions)) as commits:
        for count, commit in enumerate(commits, 1):
            if not count % _COMMITS_PER_SWEEP:
                gc.collect()  # A world and its folders hold each other.
            if commit.parent is None:
                yield None
                continue
            with stepping_back(objects, commit):
                step = Step(objects, config, commit, prefix, moved)
                yield step
                prefix = step.before.prefix
