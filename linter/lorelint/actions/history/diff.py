"""Tells what a change does to the story."""

from typing import cast

from lorelint.actions.arguments import checked
from lorelint.actions.history.gate import open_change
from lorelint.actions.history.moved_folders import MovedFolders, amendments_today
from lorelint.actions.history.roots import config_of, project_in
from lorelint.changes.change import Change
from lorelint.changes.story import Story
from lorelint.changes.story.build import changed_settings, story_of
from lorelint.engine.gating.judging import changed_paths
from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError, UsageError, argument
from lorelint.records.config import Config
from lorelint.records.state import State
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


def _has_published_settings(project: Project) -> bool:
    """Tell whether today's settings are the published ones, and so are not under review themselves."""
    try:
        with open_change(project) as unpublished:
            return unpublished.keeps_settings
    except LoreError:
        return False  # A shallow clone or an orphan branch does not show what is published.


def _require_content(project: Project, change: Change) -> None:
    if not (change.head.has_content() or change.base.has_content()):
        raise project.no_content(change.head)


def _under_todays_settings(project: Project, stored: Change, new_config: Config) -> Story:
    """Tell a change under today's settings and paths. `new_config` is that of the state in which it ends."""
    config = project.config
    before = cast(Checkout, stored.base.snapshot)
    after = stored.head.snapshot
    old_config = config_of(before)
    moved = MovedFolders(before.stored.objects, config)
    old_files = moved.view(before)
    new_files = after
    touched = None
    if isinstance(after, Checkout):
        new_files = moved.view(after)
        touched = changed_paths(old_files, new_files)
    change = Change(State(old_files, config), State(new_files, config), touched, stored.command)
    change = change.with_amendments(amendments_today(change))
    _require_content(project, change)
    as_stored = None
    if old_files is before and new_files is after:
        as_stored = Change(State(before, old_config), State(after, old_config), touched, stored.command)
    return story_of(change, before.stored.commit, changed_settings(old_config, new_config), as_stored)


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
        with open_change(project, base=base, head=head, exact=exact, config=project.config) as change:
            return _under_todays_settings(project, change, config_of(change.head.snapshot))
    with open_change(project, base=base, head=head, exact=exact) as change:
        has_old_base = not change.keeps_settings and change.config.fingerprint == project.config.fingerprint
        if has_old_base and _has_published_settings(project):
            return _under_todays_settings(project, change, change.config)
        _require_content(project, change)
        return story_of(change, cast(Checkout, change.base.snapshot).stored.commit)
