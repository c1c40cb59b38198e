"""Each commit as a change from its first parent, under one configuration, wherever the project then was."""

import gc
from collections.abc import Generator, Set
from contextlib import closing
from functools import cached_property, partial

from lorelint.actions.history.past import earlier_versions, forerunners
from lorelint.actions.history.roots import root_in
from lorelint.changes.change import Change
from lorelint.changes.outline import Outline
from lorelint.engine.gating.judging import breaches, changed_paths
from lorelint.records.config import Config
from lorelint.records.project_files import Memo
from lorelint.records.world import World
from lorelint.rules.history import GUARDS
from lorelint.rules.ruleset import rules_of
from lorelint.sources.git.checkout import Checkout
from lorelint.sources.git.log import Commit, log, stepping_back
from lorelint.sources.git.objects import Objects
from lorelint.sources.snapshot import Entry, base_name, entry_at, join, parent

_MOST_REMEMBERED, _COMMITS_PER_SWEEP = 300, 250


class Step:
    """A commit that has a parent. `prefix` is where the commit has the project."""

    def __init__(self, objects: Objects, config: Config, commit: Commit, prefix: str) -> None:
        self.commit, self._config, self._files = commit, config, commit.files
        self.after, self.before = (
            Checkout.of(objects, each).at(prefix).on_demand() for each in (commit.id, commit.parent)
        )
        gone = {base_name(path) for path, _, new in self._files if not new}
        if any(base_name(path) in gone for path, old, _ in self._files if not old):
            self.before = self.before.at(root_in(self.before, prefix, lambda: self.after.at(""))).on_demand()

    @cached_property
    def touched(self) -> Set[str]:
        prefix = self.after.prefix
        entries = {item.entry for _, *items in self._files for item in items if item}
        if self.before.prefix != prefix or Entry.SUBMODULE in entries:
            return changed_paths(self.before, self.after)
        return {path[len(prefix) :] for path, _, _ in self._files if path.startswith(prefix)}

    @property
    def added(self) -> Set[str]:
        prefix = self.after.prefix
        new = (path for path, old, _ in self._files if old is None and path.startswith(prefix))
        return self.touched & {path[len(prefix) :] for path in new if self.before.prefix == prefix}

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
        base, head = (World(each, self._config) for each in (self.before, self.after))
        change = Change(base, head, self.touched, lambda *_: "")
        change.past = partial(earlier_versions, self.before, self._config)
        change.forerunners = partial(forerunners, self.before)
        return change


class Screen:
    """Tells from the touched files alone that no history rule objects. It takes each step, newest first."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._rules = [rule for rule in rules_of(config).for_history if rule in GUARDS]
        self._memo: Memo = {}
        self._may_be_dead: dict[str, bool] = {}

    def _may_come_late(self, step: Step, path: str) -> bool:
        """Whether a new file may be a memory after death, which is all that can be held against it."""
        if base_name(parent(path)) != "memories":
            return False
        if (soul := join(parent(parent(path)), "soul.md")) not in self._may_be_dead:
            is_file = entry_at(step.before, soul) is Entry.FILE
            self._may_be_dead[soul] = is_file and b"false" in step.before.read(soul).lower()
        return self._may_be_dead[soul]

    def passes(self, step: Step) -> bool:
        for path in step.touched:
            self._may_be_dead.pop(path, None)
        # A renaming makes a new file stand for an old one.
        if any(base_name(path) == "amendments.jsonl" for path in step.touched):
            return False
        added = step.added
        touched = {path for path in step.touched if path not in added or self._may_come_late(step, path)}
        if not touched:
            return True
        earlier: Memo = {}
        base, head = (
            Outline(files, self._config, touched, memo)
            for files, memo in ((step.before, earlier), (step.after, self._memo))
        )
        has_breach = any(breaches(Change(base, head, touched, lambda *_: ""), self._rules))
        if len(self._memo) > _MOST_REMEMBERED:
            self._memo.clear()
        self._memo.update(earlier)
        return not has_breach


def steps(
    objects: Objects, config: Config, prefix: str, *revisions: str
) -> Generator[Step | None, None, None]:
    """Newest first, with None for a commit with no parent. Each can be read until the next is asked for."""
    with closing(log(objects.repository, "--first-parent", "-t", *revisions)) as commits:
        for count, commit in enumerate(commits, 1):
            if not count % _COMMITS_PER_SWEEP:
                gc.collect()  # A world and its folders hold each other.
            if commit.parent is None:
                yield None
                continue
            with stepping_back(objects, commit):
                yield (step := Step(objects, config, commit, prefix))
                prefix = step.before.prefix
