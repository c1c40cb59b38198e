"""`fix`: mends what can be mended without a guess, and says what it did."""

import posixpath
from collections.abc import Iterator, Sequence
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
from lorelint.packs import load_all
from lorelint.packs.world.memories.suggested_settings import settings_to_add
from lorelint.rules.ruleset import rules_under
from lorelint.sources.git.deleted import DeletedFiles
from lorelint.sources.git.repository import find_repository
from lorelint.wording import command_line, quoted, suggestion


class Fixed(NamedTuple):
    """What was written, and the findings that are left."""

    outcome: Outcome
    report: Report


def _endangered(loop: FixLoop) -> dict[str, str]:
    """The files whose mending history would refuse, with the reason."""
    return {loop.source(hit.record.path): hit.problem.message for hit in breaches_in(loop.workspace)}


def _deeds(loop: FixLoop) -> Iterator[Event]:
    restored = {event.path: event for event in loop.workspace.events if event.kind == "restored"}
    for path, rules in sorted(loop.done.items()):
        if path not in restored:
            yield from (Event("fixed", path, rule=rule) for rule in dict.fromkeys(rules))
    yield from restored.values()
    for path, field in dict.fromkeys(loop.stand_ins):
        yield Event("stand-in", loop.workspace.path_now(path), field=field)
    for (path, rule), reason in loop.failed.items():
        yield Event("unfixed", path, rule=rule, detail=reason)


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
    """Applies the fixes at `paths`, or everywhere. `only` names the rules whose fixes are wanted."""
    project = Project(root)
    for name in only:
        if name not in (known := rules_under(project.config, load_all()).by_name):
            raise LoreError(
                f"There is no rule {quoted(name)}.",
                field="only",
                hint=suggestion(name, known, "`lorelint rules` lists them."),
            )
    asked = [project.existing(path) for path in paths]
    if not (state := project.state()).has_content():
        raise project.no_content(state)
    spared: dict[str, str] = {}
    ignored: set[str] = set()
    deleted = DeletedFiles(project.root, project.config.settings.world)
    with write_lock(project, diff) as recovery:
        while True:
            workspace = Workspace(project.disk(), project.config)
            workspace.ignored = ignored
            workspace.deleted_files = deleted.in_folder
            scope = [] if "" in asked else asked
            loop = FixLoop(
                workspace,
                scope,
                only=lambda rule: not only or rule.name in only,
                unsafe=unsafe,
                spared=spared.keys(),
                progress=progress,
            ).run()
            # A file that the next run cannot see would be made again by it.
            if unseen := out_of_sight(project, workspace) - ignored:
                ignored |= unseen
                continue
            endangered = _endangered(loop)
            if not endangered:
                break
            if endangered.keys() <= spared.keys():
                path, reason = min(endangered.items())
                raise LoreError(
                    f"Nothing was written, because history would refuse it at {path}: {reason}. "
                    "To fix other files, name them as PATHs."
                )
            spared |= endangered
        outcome = conclude(project, workspace, diff)
    events = (
        *recovered(recovery),
        *_deeds(loop),
        *(Event("spared", path, detail=why) for path, why in spared.items()),
        *(Event("advice", detail=line) for line in settings_to_add(loop.hits(), workspace.state)),
    )
    return Fixed(outcome._replace(paths=(*recovery.paths, *outcome.paths), events=events), loop.report())


def staging_command(root: StrPath, paths: Sequence[str]) -> str:
    """What stages the files that `fix` wrote, typed at the top of the repository, where git runs hooks."""
    root = Project(root).root
    repository = find_repository(root)
    top = repository.top if repository else root
    # Whole folders, so that a renamed file's old name is staged too.
    folders = sorted({(root / path).parent.relative_to(top).as_posix() for path in paths})
    return command_line(
        "git", "add", *(folders if len(folders) <= 10 else [posixpath.commonpath(folders) or "."])
    )
