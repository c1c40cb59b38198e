"""`fix`: mends what can be mended without a guess, and says what it did."""

import posixpath
from collections.abc import Callable, Iterator, Sequence, Set
from typing import NamedTuple

from lorelint.actions.arguments import checked
from lorelint.editing.events import Event
from lorelint.editing.workspace import Workspace
from lorelint.engine.checking.run import Progress
from lorelint.engine.fixing.loop import FixLoop
from lorelint.engine.gating.judging import breaches_in
from lorelint.engine.project import Project, StrPath
from lorelint.engine.writing.write import Outcome, conclude, out_of_sight, recovered, write_lock
from lorelint.model import LoreError, Report
from lorelint.rules.registry import RULES
from lorelint.sources.git.deleted import DeletedFiles
from lorelint.sources.git.repository import find_repository
from lorelint.wording import command_line, quoted, suggestion

_MOST_FOLDERS_NAMED = 10


class Fixed(NamedTuple):
    """What was written, and the findings that are left."""

    outcome: Outcome
    report: Report


def _require_rules(project: Project, names: Sequence[str]) -> None:
    """Raise `LoreError` for a name that is neither a built-in rule's nor a house rule's."""
    known = [*RULES, *(rule.name for rule in project.config.settings.house_rules)]
    for name in names:
        if name not in known:
            hint = suggestion(name, known, "`lorelint rules` lists them.")
            raise LoreError(f"There is no rule {quoted(name)}.", field="only", hint=hint)


def _refused_by_history(loop: FixLoop) -> dict[str, str]:
    """Return the reason why history would refuse a file's fixes, by the path that the file had before."""
    return {loop.source(hit.record.path): hit.problem.message for hit in breaches_in(loop.workspace)}


def _plan(
    project: Project, make_loop: Callable[[Workspace, Set[str]], FixLoop]
) -> tuple[FixLoop, dict[str, str]]:
    """Run the fixes in a new workspace until they make no file that git ignores, and history accepts them.

    `make_loop` is given the paths of the files to spare. Return the last run, and why each file was spared.
    """
    spared: dict[str, str] = {}
    ignored: set[str] = set()
    deleted = DeletedFiles(project.root)
    while True:
        workspace = Workspace(project.disk(), project.config)
        workspace.ignored = ignored
        workspace.deleted_files = deleted.in_folder
        loop = make_loop(workspace, spared.keys()).run()
        # A file that the next `fix` cannot see would be made again by it.
        newly_ignored = out_of_sight(project, workspace) - ignored
        if newly_ignored:
            ignored |= newly_ignored
            continue
        refused = _refused_by_history(loop)
        if not refused:
            return loop, spared
        if refused.keys() <= spared.keys():
            path, reason = min(refused.items())
            raise LoreError(
                f"Nothing was written, because history would refuse it at {path}: {reason}. "
                "To fix other files, name them as PATHs."
            )
        spared |= refused


def _events(loop: FixLoop, spared: dict[str, str]) -> Iterator[Event]:
    """Yield an event for each thing that a run of fixes did or left undone."""
    restored = {event.path: event for event in loop.workspace.events if event.kind == "restored"}
    for path, rule_names in sorted(loop.done.items()):
        if path not in restored:
            for name in dict.fromkeys(rule_names):
                yield Event("fixed", path, rule=name)
    yield from restored.values()
    for (path, name), reason in loop.failed.items():
        yield Event("unfixed", path, rule=name, detail=reason)
    for path, reason in spared.items():
        yield Event("spared", path, detail=reason)
    for pack in loop.workspace.state.packs:
        yield from pack.rules().events_after_fix(loop)


@checked
def fix(
    root: StrPath = ".",
    paths: Sequence[StrPath] = (),
    *,
    only: Sequence[str] = (),
    unsafe: bool = False,
    diff: bool = False,
    progress: Progress | None = None,
) -> Fixed:
    """Apply the fixes at `paths`, or everywhere. `only` names the rules whose fixes are wanted."""
    project = Project(root)
    if only:
        _require_rules(project, only)
    scope = [project.existing(path) for path in paths]
    if "" in scope:
        scope = []  # The root stands for everything.
    state = project.state()
    if not state.has_content():
        raise project.no_content(state)

    def make_loop(workspace: Workspace, spared: Set[str]) -> FixLoop:
        return FixLoop(
            workspace,
            scope,
            only=lambda rule: not only or rule.name in only,
            unsafe=unsafe,
            spared=spared,
            progress=progress,
        )

    with write_lock(project, diff) as recovery:
        loop, spared = _plan(project, make_loop)
        outcome = conclude(project, loop.workspace, diff)
    events = (*recovered(recovery), *_events(loop, spared))
    outcome = outcome._replace(paths=(*recovery.paths, *outcome.paths), events=events)
    return Fixed(outcome, loop.report())


def staging_command(root: StrPath, paths: Sequence[str]) -> str:
    """Return the command that stages what `fix` wrote, from the repository's top, where git runs hooks."""
    root = Project(root).root
    repository = find_repository(root)
    top = repository.top if repository else root
    # It names whole folders, so that a renamed file's old name is staged too.
    folders = sorted({(root / path).parent.relative_to(top).as_posix() for path in paths})
    if len(folders) > _MOST_FOLDERS_NAMED:
        folders = [posixpath.commonpath(folders) or "."]
    return command_line("git", "add", *folders)
