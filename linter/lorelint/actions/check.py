"""Judges a world as it is on disk."""

from collections.abc import Callable, Sequence

from lorelint.actions.arguments import checked
from lorelint.engine.checking.run import Progress, check_state
from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError, Report, UsageError, argument
from lorelint.records.state import State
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
    state = project.state()
    report = check_state(state, [] if "" in asked else asked, cache=cache, jobs=jobs, progress=progress)
    is_empty = not report.files and all(each.path == state.settings.file for each in report.findings)
    if is_empty and not state.has_attachments() and not (asked and state.has_content()):
        causes = (f"{each.path}:{each.line}: {each.message}. {each.hint}" for each in report.findings)
        raise LoreError(" ".join((str(project.no_content(state)), *causes)))
    if warn and not asked:
        for line in project.config.unmatched(state.snapshot):
            warn(line)
    return report


@checked
def check_text(
    root: StrPath,
    path: StrPath,
    text: str | bytes,
    *,
    staged: bool = False,
    base: str | None = None,
    exact: bool = False,
    everything: bool = False,
) -> Report:
    """Checks a text as if it were saved at `path`, which is counted from `root`. Nothing is written.

    With `staged` or `base`, the text is judged as a change, and the options are those of `check_change`.
    """
    if exact and base is None:
        raise UsageError(f"{argument('exact')} needs {argument('base')}.", field="base")
    project = Project(root)
    relative = project.relative(path, "path")
    if (project.root / relative).is_dir():
        raise LoreError(
            f"{path} is a folder.", field="path", hint="Name the file that the text would be saved as."
        )
    content = text if isinstance(text, bytes) else text.encode(errors="surrogatepass")
    if staged or base is not None:
        from lorelint.actions.history.gate import judge_text

        report = judge_text(
            project, relative, content, staged=staged, base=base, exact=exact, everything=everything
        )
    else:
        unsaved = Overlay(project.disk())
        unsaved.write(relative, content)
        report = check_state(State(unsaved, project.config), [relative])
    if not report.files and not project.config.excludes(relative):
        sentences = [f"lorelint reads no file at {relative}, so the text was not checked."]
        sentences += [content.explain_paths() for content in project.state().contents]
        raise LoreError(" ".join(sentence for sentence in sentences if sentence))
    return report
