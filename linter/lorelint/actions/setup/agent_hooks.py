"""Adds `lorelint guard` to a coding agent's settings, and says what it will not guard."""

import json
import re
import shutil
from pathlib import Path
from typing import Any, NamedTuple

from lorelint.model import Refused, UsageError
from lorelint.records.state import State
from lorelint.sources.disk import Disk
from lorelint.sources.git.repository import ignored_paths
from lorelint.sources.snapshot import is_under
from lorelint.wording import choices, quoted

_COMMAND = "lorelint guard"
# A command that runs the guard in any way, such as `uvx lorelint -C notes guard`.
_RUNS_THE_GUARD = re.compile(r"\blorelint\b.*\bguard\b")
_FIRST_INDENT = re.compile(r"^[ \t]+(?=\S)", re.MULTILINE)
_MOST_NAMED = 10


class AgentSettings(NamedTuple):
    """Where an agent keeps its hooks, and what it calls the events and the tools that the guard needs."""

    path: str
    events: tuple[str, ...]
    matcher: str
    next_step: str


_AGENTS = {
    "claude": AgentSettings(
        ".claude/settings.json",
        # A command that fails may have written all the same.
        ("PreToolUse", "PostToolUse", "PostToolUseFailure"),
        "Write|Edit|MultiEdit|Bash|PowerShell",
        "Claude Code is guarded from its next session on.",
    ),
    "codex": AgentSettings(
        ".codex/hooks.json",
        ("PreToolUse", "PostToolUse"),
        "apply_patch|Bash",
        "Codex skips the hooks until you trust them: type `/hooks` in it.",
    ),
    "gemini": AgentSettings(
        ".gemini/settings.json",
        ("BeforeTool", "AfterTool"),
        "write_file|replace|run_shell_command",
        "Gemini CLI is guarded from its next session on, and will warn you that its hooks have changed.",
    ),
}


def agent_settings(agent: str) -> AgentSettings:
    """Return what is known of the agent that has a name."""
    if agent not in _AGENTS:
        raise UsageError(f"The agent must be {choices(list(_AGENTS))}, not {quoted(agent)}.")
    return _AGENTS[agent]


def _refusal(agent: AgentSettings, fault: str) -> Refused:
    return Refused(f"Nothing was written. {agent.path}: {fault}. Mend that, and run this again.")


def _parse(agent: AgentSettings, text: str) -> dict[str, Any]:
    """Return an agent's settings, or refuse if writing them back would lose something."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        table = {}
        for key, value in pairs:
            if key in table:
                raise _refusal(agent, f"{quoted(key)} is given twice")
            table[key] = value
        return table

    try:
        settings = json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise _refusal(agent, f"line {error.lineno} is not plain JSON ({error.msg})") from None
    if not isinstance(settings, dict):
        raise _refusal(agent, "it must be one JSON object")
    return settings


def with_guard(agent: AgentSettings, text: str) -> str:
    """Return the text of an agent's settings with the guard on each event, and all else as it was."""
    settings = {}
    if text.strip():
        settings = _parse(agent, text)
    hooks = settings.setdefault("hooks", {})
    if not isinstance(hooks, dict):
        raise _refusal(agent, "`hooks` must be an object")
    is_changed = False
    for event in agent.events:
        groups = hooks.setdefault(event, [])
        if not isinstance(groups, list):
            raise _refusal(agent, f"`hooks.{event}` must be a list")
        if not any(_runs_the_guard(group) for group in groups):
            groups.append({"matcher": agent.matcher, "hooks": [{"type": "command", "command": _COMMAND}]})
            is_changed = True
    if not is_changed:
        return text
    indent = "  "
    first_indent = _FIRST_INDENT.search(text)
    if first_indent:
        indent = first_indent[0]
    return json.dumps(settings, indent=indent, ensure_ascii=False) + "\n"


def _runs_the_guard(group: object) -> bool:
    """Return whether one of the hooks that share a matcher is the guard."""
    if not isinstance(group, dict) or not isinstance(group.get("hooks"), list):
        return False
    for hook in group["hooks"]:
        if isinstance(hook, dict) and _RUNS_THE_GUARD.search(f"{hook.get('command')} {hook.get('args')}"):
            return True
    return False


def _ignored_files(root: Path, state: State) -> list[str]:
    """Return the files that the settings would guard, if git did not ignore them."""
    ignored = ignored_paths(root)()
    if not ignored:
        return []
    everything = State(Disk(root), state.config)
    paths = set()
    for files in everything.collection_files.values():
        for file in files:
            collection = file.kind.collection
            if collection and collection.is_guarded:
                paths.add(file.path)
    for content in everything.contents:
        for unit in (*content.folder_units(), *content.file_units()):
            paths.add(unit.path)
    return sorted(path for path in paths if path in ignored or is_under(path, ignored))


def guard_advice(root: Path, state: State) -> list[str]:
    """Return what the user should know of all that the guard will not protect."""
    advice = []
    guards_any = any(collection.is_guarded for collection in state.settings.collections)
    if not guards_any and not state.packs:
        advice.append(
            "No file is guarded yet. In the settings, give a collection `max_loss = 0.33` if it is curated, "
            "or `append_only = true` if it only grows."
        )
    ignored = _ignored_files(root, state)
    if ignored:
        named = ", ".join(ignored[:_MOST_NAMED])
        if len(ignored) > _MOST_NAMED:
            named += f" and {len(ignored) - _MOST_NAMED} more"
        advice.append(f"Git ignores these, so they are not guarded: {named}.")
    if shutil.which("lorelint") is None:
        advice.append(
            f"The agent will run `{_COMMAND}`, but there is no `lorelint` on the PATH. Put it there."
        )
    return advice
