"""Judges a world as it is on disk."""

from collections.abc import Callable, Sequence

from lorelint.actions.arguments import checked
from lorelint.engine.checking.run import Progress, check_world
from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError, Report
from lorelint.records.world import World
from lorelint.sources.overlay import Overlay


@checked
def check(
    root: StrPath = ".",
    paths: Sequence[StrPath] = (),
    *,
    cache: bool = False,
    jobs: int | None = 1,
    progress: Progress | None = None,
    warn: Callable[[str], None] | None = None,
) -> Report:
    """Checks the world that the folder `root` belongs to.

    `paths`, counted from `root`, narrow what is reported; references still resolve against the
    whole world. `cache` keeps results in `.lorelint/`. `jobs` above 1 forks that many processes, and
    None as many as pay. `warn` is told if the `world` setting names no folder.
    Raises `LoreError` if the check cannot run, or finds nothing to check.
    """
    project = Project(root)
    asked = [project.existing(path) for path in paths]
    world = project.world()
    report = check_world(world, [] if "" in asked else asked, cache=cache, jobs=jobs, progress=progress)
    is_empty = not report.files and all(each.path == world.settings.file for each in report.findings)
    if is_empty and not (asked and world.has_content()):
        causes = (f"{each.path}:{each.line}: {each.message}. {each.hint}" for each in report.findings)
        raise LoreError(" ".join((str(project.no_content(world)), *causes)))
    if warn and not asked:
        for line in project.config.unmatched(world.snapshot):
            warn(line)
    return report


@checked
def check_text(root: StrPath, path: StrPath, text: str | bytes) -> Report:
    """Checks a text as if it were saved at `path`, which is counted from `root`. Nothing is written."""
    project = Project(root)
    relative = project.relative(path, "path")
    if (project.root / relative).is_dir():
        raise LoreError(
            f"{path} is a folder.", field="path", hint="Name the file that the text would be saved as."
        )
    unsaved = Overlay(project.disk())
    unsaved.write(relative, text if isinstance(text, bytes) else text.encode(errors="surrogatepass"))
    world = World(unsaved, project.config)
    report = check_world(world, [relative])
    if not report.files and not project.config.excludes(relative):
        raise LoreError(
            f"lorelint reads no file at {relative}, so the text was not checked. "
            f"A memory's path is `{world.settings.world}/<town>/npcs/<npc>/memories/<date>_<slug>.md`."
        )
    return report
