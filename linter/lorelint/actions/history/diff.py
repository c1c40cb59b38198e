"""Tells a change that git holds as a story."""

from typing import cast

from lorelint.actions.arguments import checked
from lorelint.actions.history.gate import open_change, require_content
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
    """Return whether today's settings are newer than a commit's. Those of another branch may not be."""
    git = repository(project.root)
    commit = resolve(git, head)
    with Objects(git) as objects:
        config = config_of(project_in(objects, commit))
        # A commit's own settings are outdated only if it is an ancestor of what is checked out.
        if config.settings.file is not None:
            heads = current_heads(git)
            if not heads or merge_bases(git, commit, heads) != [commit]:
                return False
        return config.fingerprint != project.config.fingerprint


def _has_published_settings(project: Project) -> bool:
    """Return whether today's settings are the published ones, and so are not under review themselves."""
    try:
        with open_change(project) as unpublished:
            return unpublished.keeps_settings
    except LoreError:
        return False  # A shallow clone or an orphan branch does not show what is published.


def _stored_base(change: Change) -> Checkout:
    """Return the commit's files from which a change starts, given one that `open_change` has made."""
    return cast(Checkout, change.base.snapshot)


def _under_todays_settings(project: Project, stored: Change, head_config: Config) -> Story:
    """Return a change's story, with both of its states read under today's settings and paths.

    `head_config` is the head's own configuration, so that the story can still tell which settings changed.
    """
    config = project.config
    stored_old = _stored_base(stored)
    stored_new = stored.head.snapshot
    moved = MovedFolders(stored_old.stored.objects, config)
    old_files = moved.view(stored_old)
    new_files = stored_new
    touched = None
    if isinstance(stored_new, Checkout):
        new_files = moved.view(stored_new)
        touched = changed_paths(old_files, new_files)
    change = Change(State(old_files, config), State(new_files, config), touched)
    change = change.with_amendments(amendments_today(change))
    require_content(project, change)
    base_config = config_of(stored_old)
    as_stored = None
    # If a folder has moved since, the old settings would tell of its files again, under their old paths.
    if old_files is stored_old and new_files is stored_new:
        as_stored = Change(State(stored_old, base_config), State(stored_new, base_config), touched)
    return story_of(change, stored_old.stored.commit, changed_settings(base_config, head_config), as_stored)


@checked
def diff(
    root: StrPath = ".", base: str | None = None, *, head: str | None = None, exact: bool = False
) -> Story:
    """Tell a change as a story, and judge nothing.

    The change is the commit `head`, or else the work tree. It is compared with its merge base with `base`
    (with `base` itself if `exact`), or else with what is published. A past commit is read with today's
    settings. Raise `LoreError` if git cannot be read.
    """
    if exact and base is None:
        raise UsageError(f"{argument('exact')} needs a commit to compare with.", field="base")
    project = Project(root)
    if head is not None and _has_outdated_settings(project, head):
        with open_change(project, base=base, head=head, exact=exact, config=project.config) as change:
            return _under_todays_settings(project, change, config_of(change.head.snapshot))
    with open_change(project, base=base, head=head, exact=exact) as change:
        has_todays_settings = change.config.fingerprint == project.config.fingerprint
        # The settings changed on the way but are published, so the base is read with them too.
        if has_todays_settings and not change.keeps_settings and _has_published_settings(project):
            return _under_todays_settings(project, change, change.config)
        require_content(project, change)
        return story_of(change, _stored_base(change).stored.commit)
