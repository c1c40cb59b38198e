"""Tells what a change does to the story."""

from typing import cast

from lorelint.actions.arguments import checked
from lorelint.actions.history.gate import open_change
from lorelint.changes.story import Story
from lorelint.changes.story.build import story_of
from lorelint.engine.project import Project, StrPath
from lorelint.model import UsageError, argument
from lorelint.sources.git.checkout import Checkout


@checked
def diff(
    root: StrPath = ".", base: str | None = None, *, head: str | None = None, exact: bool = False
) -> Story:
    """Tells a change as a story, and judges nothing.

    The change is the commit `head`, or else the work tree. It is compared with its merge base with `base`
    (with `base` itself if `exact`), or else with what is published. Raises `LoreError` if git cannot be read.
    """
    if exact and base is None:
        raise UsageError(f"{argument('exact')} needs a commit to compare with.", field="base")
    project = Project(root)
    with open_change(project, base=base, head=head, exact=exact) as change:
        if not (change.head.has_content() or change.base.has_content()):
            raise project.no_content(change.head)
        return story_of(change, cast(Checkout, change.base.snapshot).stored.commit)
