"""Sets a repository up: settings, the commit hook, a workflow, merge drivers and something to start from."""

import json
import re
from pathlib import Path

from lorelint import packs
from lorelint.actions.arguments import checked
from lorelint.actions.infer.content import has_unchecked_content
from lorelint.actions.setup.agent_hooks import AgentSettings, agent_settings, guard_advice, with_guard
from lorelint.actions.setup.hook_config import CONFIG, with_hook
from lorelint.actions.setup.merging import add_driver, missing_attributes, with_collection_attributes
from lorelint.actions.setup.provenance import UNPINNED, Provenance, is_on_this_machine, provenance
from lorelint.documents.text import Malformed, decode
from lorelint.editing.events import Event
from lorelint.editing.workspace import Workspace
from lorelint.engine.project import Project, StrPath
from lorelint.engine.writing.write import Outcome, write
from lorelint.frontend import Setup
from lorelint.model import Refused
from lorelint.records.state import State
from lorelint.schema.load import package_text
from lorelint.settings import OWN_FILE
from lorelint.sources.git.repository import Repository, find_repository
from lorelint.wording import command_line

WORKFLOWS = ".github/workflows"
_ATTRIBUTES = ".gitattributes"
_SOURCE_LINE = re.compile(r'^(?P<key> +LORELINT_SOURCE: )"(?P<source>.*)"$', re.MULTILINE)
# A line of a workflow that, outside any comment, runs `lorelint check` or `hook`, or uses lorelint's action.
_RUNS_THE_CHECK = re.compile(r"^[^#\n]*(?:\blorelint\b.* (?:check|hook)\b|\buses:.*/lorelint@)", re.MULTILINE)


def _filled_template(template: str, **values: str) -> str:
    """Return a template with each `"<name>"` replaced by a value. A JSON string is TOML and YAML too."""
    text = package_text("templates", template)
    return re.sub(r'"<(\w+)>"', lambda blank: json.dumps(values[blank[1]], ensure_ascii=False), text)


def _read_text(workspace: Workspace, path: str) -> str:
    """Return a file's text, which is empty if there is no such file."""
    try:
        return decode(workspace.content(path))
    except Malformed as error:
        raise Refused(f"Nothing was written. {path}: {error.message}. {error.hint}") from None


def _write_text(workspace: Workspace, path: str, text: str) -> None:
    """Write a file. One that exists keeps its encoding and line endings."""
    if workspace.content(path):
        workspace.rewrite(path, text)
    else:
        workspace.put(path, text.encode())


def main_branch(git: Repository) -> str:
    """Return the remote's default branch, or else `main` or `master`, or else the current branch."""
    remote_default = git.ask("symbolic-ref", "-q", "refs/remotes/origin/HEAD")
    if remote_default:
        return remote_default.strip().removeprefix("refs/remotes/origin/")
    for name in ("main", "master"):
        if git.ask("for-each-ref", f"refs/heads/{name}", f"refs/remotes/origin/{name}"):
            return name
    current = git.ask("symbolic-ref", "-q", "HEAD") or "main"
    return current.strip().removeprefix("refs/heads/")


def _read_workflows(folder: Path) -> dict[str, str]:
    """Return the text of each GitHub workflow below a folder, by its file name."""
    workflows = {}
    for file in sorted((folder / WORKFLOWS).glob("*.y*ml")):
        if file.is_file():
            workflows[file.name] = file.read_text(encoding="utf-8", errors="replace")
    return workflows


def _add_first_content(workspace: Workspace) -> None:
    for pack in packs.load_all():
        pack.frontend().add_first_content(workspace)


def _pack_setups(state: State) -> list[Setup]:
    """Return what the packs want set up. All are asked if any is in use, since one may soon need another."""
    if not state.packs:
        return []
    setups = []
    for pack in packs.load_all():
        setup = pack.frontend().setup(state)
        if setup:
            setups.append(setup)
    return setups


def _settings_template(setups: list[Setup]) -> str:
    for setup in setups:
        if setup.settings_template:
            return setup.settings_template
    return "content-settings.toml"


def _add_attributes(workspace: Workspace, state: State, setups: list[Setup]) -> None:
    """Tell `.gitattributes` how to merge the collections, the amendments and the packs' files."""
    old_text = _read_text(workspace, _ATTRIBUTES)
    new_text = with_collection_attributes(old_text, state.settings.collections)
    if new_text != old_text:
        _write_text(workspace, _ATTRIBUTES, new_text)
    drivers = {state.amendments_path: "union"}
    for setup in setups:
        drivers.update(setup.merge_drivers)
    for line in missing_attributes(new_text, drivers):
        workspace.append_line(_ATTRIBUTES, line)


def _source_advice(source: Provenance | None) -> list[str]:
    """Return what the user should know of the place from which the hook and the workflow install lorelint."""
    remedy = "run `lorelint init --source URL` with the address of lorelint's repository."
    if source is None:
        return [
            "This copy of lorelint does not say where it came from, so the hook runs the one on the PATH, "
            f"and there is no workflow yet. To get one, {remedy}"
        ]
    advice = []
    if is_on_this_machine(source.url):
        advice.append(
            f"The hook and the workflow install lorelint from {source.url}, which only this computer can "
            f"reach. Before you share the repository, {remedy}"
        )
    if source.revision == UNPINNED:
        advice.append(
            f"{source.url} did not answer, so no version is pinned. `pre-commit autoupdate` pins one."
        )
    if source.had_secret:
        advice.append("The source's password or token was left out, since these files are committed.")
    return advice


class _Initializer:
    """One run of `init`. `chosen_source` is what the user gave as `--source`."""

    def __init__(self, project: Project, chosen_source: str | None, agent: AgentSettings | None) -> None:
        self._agent = agent
        self.source = provenance(chosen_source)
        self.git = find_repository(project.root)
        self._is_source_chosen = chosen_source is not None
        self._root = project.root
        self._settings = project.config.settings
        self._branch = self._settings.branch
        if self.git and self._settings.file is None:
            self._branch = main_branch(self.git)
        # The project's folder in its repository, which is empty if the project is at the top.
        self._subfolder = ""
        if self.git:
            self._subfolder = self.git.prefix.rstrip("/")

    def plan(self, workspace: Workspace) -> None:
        """Add whatever is missing to a workspace, with advice on what to do next."""
        is_described = bool(self._settings.collections) or workspace.state.has_content()
        needs_collections = not is_described and has_unchecked_content(workspace.state)
        # Whoever guards an agent wants no first content: the agent will write it.
        is_empty = not is_described and not needs_collections and not self._agent
        state = workspace.state
        if is_empty:
            # The setup must suit the first content, which is listed last among the files that were written.
            preview = Workspace(workspace.overlay, workspace.config)
            _add_first_content(preview)
            state = preview.state
        setups = _pack_setups(state)
        if self._settings.file is None:
            workspace.create(OWN_FILE, _filled_template(_settings_template(setups), branch=self._branch))
        self._add_hook(workspace)
        if self.source:
            self._add_workflow(workspace, self.source)
        _add_attributes(workspace, state, setups)
        if is_empty:
            _add_first_content(workspace)
        advice = self._advice(list(workspace.written()))
        if needs_collections:
            advice.append("Nothing is checked yet. To describe your files, run `lorelint infer --write`.")
        if self._agent:
            advice += self._add_guard(workspace, self._agent)
        workspace.events += [Event("advice", detail=line) for line in advice]

    def _add_guard(self, workspace: Workspace, agent: AgentSettings) -> list[str]:
        """Add `guard` to an agent's hooks, and return what the user should know of it."""
        old_text = _read_text(workspace, agent.path)
        new_text = with_guard(agent, old_text)
        advice = guard_advice(self._root, workspace.state)
        if new_text != old_text:
            _write_text(workspace, agent.path, new_text)
            advice.append(agent.next_step)
        return advice

    def _is_hooked_at_top(self) -> bool:
        """Return whether the project is in a subfolder that the repository's own hook checks already."""
        if not self.git or not self._subfolder:
            return False
        config = self.git.top / CONFIG
        if not config.is_file():
            return False
        text = config.read_text("utf-8", "replace")
        return "lorelint" in text and with_hook(text, self.source, self._subfolder, False) == text

    def _has_workflow_at_top(self) -> bool:
        """Return whether the project is in a subfolder that a workflow of the repository checks already."""
        if not self.git or not self._subfolder:
            return False
        workflows = _read_workflows(self.git.top).values()
        return any(_RUNS_THE_CHECK.search(text) and self._subfolder in text for text in workflows)

    def _add_hook(self, workspace: Workspace) -> None:
        old_text = _read_text(workspace, CONFIG)
        if self._is_hooked_at_top():
            return
        new_text = with_hook(old_text, self.source, self._subfolder, self._is_source_chosen)
        if new_text != old_text:
            _write_text(workspace, CONFIG, new_text)

    def _add_workflow(self, workspace: Workspace, source: Provenance) -> None:
        """Add a workflow that runs the check, unless there is one."""
        if self._has_workflow_at_top():
            return
        workflows = _read_workflows(self._root)
        for name, text in workflows.items():
            if _RUNS_THE_CHECK.search(text):
                self._replace_local_source(workspace, f"{WORKFLOWS}/{name}", text, source)
                return
        name = "lorelint.yml"
        if name in workflows:
            name = "lorelint-check.yml"
        text = _filled_template(
            "workflow.yml",
            source=source.requirement,
            branch=self._branch,
            # In GitHub's patterns for branches, `+` and `!` are operators.
            pattern=re.sub(r"[+!]", r"\\\g<0>", self._branch),
            folder=self._subfolder or ".",
        )
        workspace.create(f"{WORKFLOWS}/{name}", text)

    def _replace_local_source(self, workspace: Workspace, path: str, text: str, source: Provenance) -> None:
        """Give a workflow the source that the user chose, if its own is one that GitHub cannot reach."""
        line = _SOURCE_LINE.search(text)
        if self._is_source_chosen and line and is_on_this_machine(line["source"]):
            new_line = line["key"] + json.dumps(source.requirement)
            _write_text(workspace, path, _read_text(workspace, path).replace(line[0], new_line))

    def _advice(self, written_paths: list[str]) -> list[str]:
        """Return what the user should know and do, now that these files are written."""
        wrote_hook = CONFIG in written_paths
        wrote_workflow = any(path.startswith(WORKFLOWS) for path in written_paths)
        advice = []
        if wrote_hook or wrote_workflow:
            advice += _source_advice(self.source)
        elif self._is_source_chosen:
            advice.append("The hook and the workflow name a source already, and it is kept.")
        if written_paths and not self.git:
            advice.append(
                "This folder is not a git repository yet. Run `git init -b main`, and then this again."
            )
        if wrote_hook and self._subfolder:
            command = command_line("pre-commit", "install", "--config", f"{self._subfolder}/{CONFIG}")
            advice.append(f"To turn the hook on, run `{command}` at the top of the repository.")
        elif wrote_hook:
            advice.append("To turn the hook on, run `pre-commit install`.")
        if wrote_workflow and self._subfolder:
            advice.append(
                f"GitHub looks for workflows only at the top of the repository: move {WORKFLOWS} there."
            )
        return advice


def _add_driver_if_needed(git: Repository, state: State) -> str | None:
    """Give the clone lorelint's merge driver if any files use it, and return a message that says so."""
    labels = [setup.merged_by_field for setup in _pack_setups(state) if setup.merged_by_field]
    if state.settings.collections:
        labels.append("your collections")
    if not labels:
        return None
    return add_driver(git, " and ".join(labels))


@checked
def init(root: StrPath, source: str | None = None, *, agent: str | None = None) -> Outcome:
    """Add whatever a project's setup lacks. `source` is where others are to install lorelint from.

    `agent` is a coding agent whose writes `guard` is to judge: `claude`, `codex` or `gemini`.
    """
    hooked_agent = None
    if agent is not None:
        hooked_agent = agent_settings(agent)
    project = Project(root)
    initializer = _Initializer(project, source, hooked_agent)
    outcome = write(project, initializer.plan, purpose=repr(("init", initializer.source, agent)))
    last_advice = None
    if initializer.git:
        last_advice = _add_driver_if_needed(initializer.git, project.state())
    if not last_advice and not outcome.paths:
        last_advice = "Everything is set up already."
    if not last_advice:
        return outcome
    return outcome._replace(events=(*outcome.events, Event("advice", detail=last_advice)))
