"""Sets a repository up: settings, the hook, a workflow, merge rules and a first NPC."""

import json
import re
from pathlib import Path

from lorelint.actions.arguments import checked
from lorelint.actions.infer.content import has_unchecked_content
from lorelint.actions.setup.hook_config import CONFIG, with_hook
from lorelint.actions.setup.merging import add_driver, missing_attributes
from lorelint.actions.setup.provenance import UNPINNED, Provenance, is_on_this_machine, provenance
from lorelint.documents.text import Malformed, decode
from lorelint.editing.events import Event
from lorelint.editing.workspace import Workspace
from lorelint.engine.project import Project, StrPath
from lorelint.engine.writing.write import Outcome, write
from lorelint.model import Refused
from lorelint.packs.agents.content import AgentFiles
from lorelint.packs.agents.settings import AgentSettings
from lorelint.packs.world.folders import World
from lorelint.packs.world.souls.actions import add_npc
from lorelint.records.state import State
from lorelint.schema.load import package_text
from lorelint.settings import OWN_FILE
from lorelint.sources.git.repository import Repository, find_repository
from lorelint.wording import command_line

WORKFLOWS = ".github/workflows"
FIRST_NPC = "example_npc"
_SOURCE = re.compile(r'^( +LORELINT_SOURCE: )"(.*)"$', re.MULTILINE)
_RUNS_THE_CHECK = re.compile(r"^[^#\n]*(?:\blorelint\b.* (?:check|hook)\b|\buses:.*/lorelint@)", re.MULTILINE)


def _filled(template: str, **values: str) -> str:
    """A template with each `"<name>"` replaced. JSON's strings are TOML's and YAML's too."""
    text = package_text("templates", template)
    return re.sub(r'"<(\w+)>"', lambda blank: json.dumps(values[blank[1]], ensure_ascii=False), text)


def _text(workspace: Workspace, path: str) -> str:
    try:
        return decode(workspace.content(path))
    except Malformed as error:
        raise Refused(f"Nothing was written. {path}: {error.message}. {error.hint}") from None


def _save(workspace: Workspace, path: str, text: str) -> None:
    if workspace.content(path):
        workspace.rewrite(path, text)
    else:
        workspace.put(path, text.encode())


def main_branch(git: Repository) -> str:
    """The remote's default branch, or else the usual one if it exists, or else the current one."""
    if remote := git.ask("symbolic-ref", "-q", "refs/remotes/origin/HEAD"):
        return remote.strip().removeprefix("refs/remotes/origin/")
    for name in ("main", "master"):
        if git.ask("for-each-ref", f"refs/heads/{name}", f"refs/remotes/origin/{name}"):
            return name
    return (git.ask("symbolic-ref", "-q", "HEAD") or "main").strip().removeprefix("refs/heads/")


def _workflows(top: Path) -> dict[str, str]:
    files = (file for file in sorted((top / WORKFLOWS).glob("*.y*ml")) if file.is_file())
    return {file.name: file.read_text(encoding="utf-8", errors="replace") for file in files}


def _add_workflow(
    workspace: Workspace, root: Path, source: Provenance, is_chosen: bool, **values: str
) -> None:
    existing = _workflows(root)
    ours = next((name for name, text in existing.items() if _RUNS_THE_CHECK.search(text)), None)
    if ours is None:
        name = "lorelint-check.yml" if "lorelint.yml" in existing else "lorelint.yml"
        pattern = re.sub(r"[+!]", r"\\\g<0>", values["branch"])
        text = _filled("workflow.yml", source=source.requirement, pattern=pattern, **values)
        workspace.create(f"{WORKFLOWS}/{name}", text)
    elif is_chosen and (line := _SOURCE.search(existing[ours])) and is_on_this_machine(line[2]):
        text = _text(workspace, path := f"{WORKFLOWS}/{ours}")
        _save(workspace, path, text.replace(line[0], line[1] + json.dumps(source.requirement)))


def _about_source(source: Provenance | None) -> list[str]:
    again = "run `lorelint init --source URL` with the address of lorelint's repository."
    if source is None:
        return [
            "This copy of lorelint does not say where it came from, so the hook runs the one on the PATH, "
            f"and there is no workflow yet. To get one, {again}"
        ]
    notes = []
    if is_on_this_machine(source.url):
        notes.append(
            f"The hook and the workflow install lorelint from {source.url}, which only this computer can "
            f"reach. Before you share the repository, {again}"
        )
    if source.revision == UNPINNED:
        notes.append(
            f"{source.url} did not answer, so no version is pinned. `pre-commit autoupdate` pins one."
        )
    if source.had_secret:
        notes.append("The source's password or token was left out, since these files are committed.")
    return notes


def _next_steps(git: Repository | None, written: dict[str, bytes]) -> list[str]:
    steps = []
    if not git:
        steps.append("This folder is not a git repository yet. Run `git init -b main`, and then this again.")
    prefix = git.prefix if git else ""
    if CONFIG in written:
        command = command_line("pre-commit", "install", *(("--config", prefix + CONFIG) if prefix else ()))
        steps.append(f"To turn the hook on, run `{command}`{' at the top of the repository' * bool(prefix)}.")
    if prefix and any(path.startswith(WORKFLOWS) for path in written):
        steps.append(f"GitHub looks for workflows only at the top of the repository: move {WORKFLOWS} there.")
    return steps


def _add_gates(
    workspace: Workspace, root: Path, source: Provenance | None, is_chosen: bool, branch: str
) -> None:
    git = find_repository(root)
    folder = git.prefix.rstrip("/") if git else ""
    # Nothing is written above the root, but what someone has put there need not be made again.
    above = git.top if git and folder else None
    outer = (above / CONFIG).read_text("utf-8", "replace") if above and (above / CONFIG).is_file() else ""
    text = _text(workspace, CONFIG)
    is_hooked = "lorelint" in outer and with_hook(outer, source, folder, False) == outer
    if not is_hooked and (hooked := with_hook(text, source, folder, is_chosen)) != text:
        _save(workspace, CONFIG, hooked)
    outer_flows = _workflows(above).values() if above else ()
    if source and not any(_RUNS_THE_CHECK.search(flow) and folder in flow for flow in outer_flows):
        _add_workflow(workspace, root, source, is_chosen, branch=branch, folder=folder or ".")


def _is_game(state: State) -> bool:
    """Whether there are souls or ledgers to merge, and not only collections."""
    return (
        bool(World.of(state).folders or AgentFiles.of(state).ledgers)
        or AgentSettings.of(state.settings).ledgers != AgentSettings.ledgers
    )


@checked
def init(root: StrPath, source: str | None = None) -> Outcome:
    """Adds whatever is missing. `source` is where others are to install lorelint from."""
    project, origin = Project(root), provenance(source)
    git, settings = find_repository(project.root), project.config.settings
    branch = main_branch(git) if git and settings.file is None else settings.branch

    def plan(workspace: Workspace) -> None:
        state = workspace.state
        has_world = state.has_content() and (World.of(state).folders or state.entry(settings.world))
        needs_settings = not (has_world or settings.collections) and has_unchecked_content(state)
        is_empty = not (has_world or settings.collections or needs_settings)
        is_game = is_empty or _is_game(state)
        if settings.file is None:
            template = "settings.toml" if is_game else "content-settings.toml"
            workspace.create(OWN_FILE, _filled(template, branch=branch))
        _add_gates(workspace, project.root, origin, source is not None, branch)
        for line in missing_attributes(workspace.before, _text(workspace, ".gitattributes"), is_game):
            workspace.append_line(".gitattributes", line)
        if is_empty:
            add_npc(workspace, FIRST_NPC, "Example NPC")
        written, advice = workspace.written(), []
        if any(path == CONFIG or path.startswith(WORKFLOWS) for path in written):
            advice += _about_source(origin)
        elif source is not None:
            advice.append("The hook and the workflow name a source already, and it is kept.")
        advice += _next_steps(git, written) if written else []
        if needs_settings:
            advice.append("Nothing is checked yet. To describe your files, run `lorelint infer --write`.")
        workspace.events += [Event("advice", detail=line) for line in advice]

    outcome = write(project, plan, purpose=repr(("init", origin)))
    last = add_driver(git) if git and _is_game(project.state()) else None
    if not last and not outcome.paths:
        last = "Everything is set up already."
    return outcome._replace(events=(*outcome.events, Event("advice", detail=last))) if last else outcome
