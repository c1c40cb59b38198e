"""Tells what a change does to the story."""

from collections.abc import Iterable
from typing import cast

from lorelint.actions.arguments import checked
from lorelint.actions.history.gate import open_change
from lorelint.actions.history.moved_folders import MovedFolders, update_paths
from lorelint.actions.history.roots import config_of, project_in
from lorelint.changes.change import Change
from lorelint.changes.story import Highlight, Story
from lorelint.changes.story.build import changed_settings, story_of
from lorelint.engine.gating.judging import changed_paths
from lorelint.engine.project import Project, StrPath
from lorelint.model import UsageError, argument
from lorelint.records.world import World
from lorelint.sources.git.checkout import Checkout
from lorelint.sources.git.objects import Objects
from lorelint.sources.git.repository import repository
from lorelint.sources.git.revisions import current_heads, merge_bases, resolve


def _has_outdated_settings(project: Project, head: str) -> bool:
    """Tell whether today's settings are newer than a commit's. Those of another branch may not be."""
    git = repository(project.root)
    commit = resolve(git, head)
    with Objects(git) as objects:
        config = config_of(project_in(objects, commit))
        if config.settings.file is not None:
            heads = current_heads(git)
            if not heads or merge_bases(git, commit, heads) != [commit]:
                return False
        return config.fingerprint != project.config.fingerprint


def _told(project: Project, change: Change, base: Checkout, extra: Iterable[Highlight] = ()) -> Story:
    if not (change.head.has_content() or change.base.has_content()):
        raise project.no_content(change.head)
    return story_of(change, base.stored.commit, extra)


def _old_story(project: Project, base: str | None, head: str, exact: bool) -> Story:
    """Tell a past change under today's settings and paths."""
    config = project.config
    with open_change(project, base=base, head=head, exact=exact, config=config) as stored:
        before = cast(Checkout, stored.base.snapshot)
        after = cast(Checkout, stored.head.snapshot)
        moved = MovedFolders(after.stored.objects, config)
        then = World(moved.view(before), config)
        now = World(moved.view(after), config)
        change = Change(then, now, changed_paths(then.snapshot, now.snapshot), stored.command)
        update_paths(change)
        return _told(project, change, before, changed_settings(config_of(before), config_of(after)))


@checked
def diff(
    root: StrPath = ".", base: str | None = None, *, head: str | None = None, exact: bool = False
) -> Story:
    """Tells a change as a story, and judges nothing.

    The change is the commit `head`, or else the work tree. It is compared with its merge base with `base`
    (with `base` itself if `exact`), or else with what is published. A past commit is read with today's
    settings. Raises `LoreError` if git cannot be read.
    """
    if exact and base is None:
        raise UsageError(f"{argument('exact')} needs a commit to compare with.", field="base")
    project = Project(root)
    if head is not None and _has_outdated_settings(project, head):
        return _old_story(project, base, head, exact)
    with open_change(project, base=base, head=head, exact=exact) as change:
        return _told(project, change, cast(Checkout, change.base.snapshot))
