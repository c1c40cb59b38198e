"""Each commit as a change from its first parent, under one configuration, wherever the project then was."""

from collections.abc import Iterator, Set
from contextlib import closing
from functools import cached_property, partial

from lorelint.actions.history.past import earlier_versions
from lorelint.actions.history.roots import root_in
from lorelint.changes.change import Change
from lorelint.changes.outline import Outline
from lorelint.engine.gating.judging import breaches, changed_paths
from lorelint.records.config import Config
from lorelint.records.world import Memo, World
from lorelint.rules.history import GUARDS
from lorelint.rules.ruleset import rules_of
from lorelint.sources.git.checkout import Checkout
from lorelint.sources.git.log import Commit, derive_trees, log
from lorelint.sources.git.objects import Objects
from lorelint.sources.snapshot import Entry, base_name

_MOST_REMEMBERED = 500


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

    def is_harmless(self, memo: Memo) -> bool:
        """Whether the touched files alone show that no history rule objects."""
        if not self.touched:
            return True
        if len(memo) > _MOST_REMEMBERED:
            memo.clear()
        states = (Outline(each, self._config, self.touched, memo) for each in (self.before, self.after))
        change = Change(next(states), next(states), self.touched, lambda *_: "")
        return not any(
            breaches(change, [rule for rule in rules_of(self._config).for_history if rule in GUARDS])
        )

    @cached_property
    def change(self) -> Change:
        base, head = (World(each, self._config) for each in (self.before, self.after))
        change = Change(base, head, self.touched, lambda *_: "")
        change.past = partial(earlier_versions, self.before, self._config)
        return change


def steps(objects: Objects, config: Config, prefix: str, *revisions: str) -> Iterator[Step | None]:
    """Newest first, with None for a commit with no parent. Each can be read until the next is asked for."""
    with closing(log(objects.repository, "-t", *revisions)) as commits:
        for commit in commits:
            with objects.briefly():
                if commit.parent is None:
                    yield None
                    continue
                derive_trees(objects, commit)
                yield (step := Step(objects, config, commit, prefix))
                prefix = step.before.prefix
