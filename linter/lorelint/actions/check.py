"""Checks a project as it is on disk, or with one text that is not saved."""

from collections.abc import Callable, Sequence

from lorelint.actions.arguments import checked
from lorelint.engine.checking.run import Progress, check_state
from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError, Report, UsageError, argument
from lorelint.records.state import State
from lorelint.sources.overlay import Overlay


def _checked_nothing(state: State, report: Report, was_narrowed: bool) -> bool:
    """Return whether a check passed only because the project has no content that lorelint knows."""
    if report.files or any(finding.path != state.settings.file for finding in report.findings):
        return False
    if state.has_attachments():
        return False
    return not (was_narrowed and state.has_content())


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
    """Check the project that the folder `root` belongs to.

    `paths`, counted from `root`, narrow what is reported, but references still resolve against the whole
    project. `cache` keeps results in `.lorelint/`. `jobs` above 1 forks that many processes, and with None
    their number is chosen from the size of the project. `warn` is told if `world` names no folder.
    Raises `LoreError` if the check cannot run, or finds nothing to check.
    """
    project = Project(root)
    asked = [project.existing(path) for path in paths]
    state = project.state()
    # The root's path is empty, and to ask for it is to ask for everything.
    narrowed_to = [] if "" in asked else asked
    report = check_state(state, narrowed_to, cache=cache, jobs=jobs, progress=progress)
    if _checked_nothing(state, report, was_narrowed=bool(asked)):
        sentences = [str(project.no_content(state))]
        # A finding in the settings, such as a pattern that matches nothing, may be the cause.
        for finding in report.findings:
            sentences.append(f"{finding.path}:{finding.line}: {finding.message}. {finding.hint}")
        raise LoreError(" ".join(sentences))
    if warn and not asked:
        for warning in project.config.unmatched(state.snapshot):
            warn(warning)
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
    """Check a text as if it were saved at `path`, which is counted from `root`. Nothing is written.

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
    if isinstance(text, str):
        # A lone surrogate is let through, so that it is reported as it would be in a file.
        text = text.encode(errors="surrogatepass")
    if staged or base is not None:
        from lorelint.actions.history.gate import judge_text

        report = judge_text(
            project, relative, text, staged=staged, base=base, exact=exact, everything=everything
        )
    else:
        unsaved = Overlay(project.disk())
        unsaved.write(relative, text)
        report = check_state(State(unsaved, project.config), [relative])
    if not report.files and not project.config.excludes(relative):
        sentences = [f"lorelint reads no file at {relative}, so the text was not checked."]
        sentences += [content.explain_paths() for content in project.state().contents]
        raise LoreError(" ".join(sentence for sentence in sentences if sentence))
    return report
