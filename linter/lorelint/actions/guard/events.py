"""Reads what a coding agent tells its hooks about one call of a tool, and words the answer in its form."""

import json
from collections.abc import Mapping
from enum import Enum
from typing import Any, NamedTuple


class Agent(Enum):
    """The form of answer that an agent takes. Codex and Gemini CLI take that of Claude Code."""

    CLAUDE = "claude"
    COPILOT = "copilot"
    CURSOR = "cursor"


class Tool(Enum):
    """What a tool does to files."""

    WRITE = "write"
    EDIT = "edit"
    DELETE = "delete"
    PATCH = "patch"
    SHELL = "shell"


# By their names in lower case, the tools that may change a file.
_TOOLS = {
    "write": Tool.WRITE,
    "write_file": Tool.WRITE,
    "create": Tool.WRITE,
    "edit": Tool.EDIT,
    "multiedit": Tool.EDIT,
    "replace": Tool.EDIT,
    "str_replace_editor": Tool.EDIT,
    "delete": Tool.DELETE,
    "apply_patch": Tool.PATCH,
    "bash": Tool.SHELL,
    "powershell": Tool.SHELL,
    "shell": Tool.SHELL,
    "run_shell_command": Tool.SHELL,
}
_BEFORE = ("pretooluse", "beforetool")
_AFTER = ("posttooluse", "posttoolusefailure", "aftertool")
_PATCH_START = "*** Begin Patch"


class BadEvent(ValueError):
    """What was given is not an agent's event."""


class ToolCall(NamedTuple):
    """One call of a tool that may change files, just before it runs or just after."""

    agent: Agent
    event_name: str
    is_after: bool
    tool: Tool
    arguments: Mapping[str, Any]
    folder: str
    """Where the agent works, and so where relative paths start. It is empty if the agent does not say."""
    identity: str
    """The same before and after the call, and different for other calls, as far as the agent allows."""


def text_at(table: Mapping[str, Any], *keys: str) -> str | None:
    """Return the first text that a table has under one of the keys, since agents name one thing variously."""
    for key in keys:
        value = table.get(key)
        if isinstance(value, str):
            return value
    return None


def patch_in(arguments: Mapping[str, Any]) -> str | None:
    """Return the argument that is a patch, whatever its name."""
    for value in arguments.values():
        if isinstance(value, str) and _PATCH_START in value:
            return value
    return None


def _agent(event: Mapping[str, Any]) -> Agent:
    """Tell the agent from its event, since Copilot and Cursor also call the hooks of Claude Code."""
    if "cursor_version" in event:
        return Agent.CURSOR
    if "toolName" in event or "tool_result" in event:
        return Agent.COPILOT
    # Of the agents that spell the event so, only Copilot gives the time.
    if "timestamp" in event and event.get("hook_event_name") in ("PreToolUse", "PostToolUse"):
        return Agent.COPILOT
    return Agent.CLAUDE


def _event_name(event: Mapping[str, Any]) -> str:
    """Return an event's name. Copilot's own form has none, and has a result only after the call."""
    name = text_at(event, "hook_event_name")
    if name:
        return name
    if "toolName" not in event:
        raise BadEvent("The event has no `hook_event_name`.")
    if "toolResult" in event or "error" in event:
        return "postToolUse"
    return "preToolUse"


def _arguments(event: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return a tool's arguments, which may come as a table, as JSON in a text, or as a bare patch."""
    arguments = event.get("tool_input", event.get("toolArgs"))
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except ValueError:
            # The name is of no account, since `patch_in` looks at every argument.
            return {"input": arguments}
    if isinstance(arguments, str):
        return {"input": arguments}
    if isinstance(arguments, Mapping):
        return arguments
    return {}


def _tool(name: str, arguments: Mapping[str, Any]) -> Tool | None:
    """Return what a tool does to files, or None if it changes none."""
    tool = _TOOLS.get(name.lower())
    if tool is not Tool.EDIT:
        return tool
    # `str_replace_editor` is several tools in one. Under Claude's names, all of Copilot's edits are `Edit`.
    command = arguments.get("command")
    if command == "view":
        return None
    if command == "create":
        return Tool.WRITE
    if text_at(arguments, "file_path", "path") is None and patch_in(arguments):
        return Tool.PATCH
    return tool


def _folder(event: Mapping[str, Any]) -> str:
    """Return the folder that the agent works in, or the empty text if the event names none."""
    folder = text_at(event, "cwd")
    if folder:
        return folder
    roots = event.get("workspace_roots")
    if isinstance(roots, list) and roots:
        return str(roots[0])
    return ""


def _identity(event: Mapping[str, Any], arguments: Mapping[str, Any]) -> str:
    """Return what tells a call from others: its session and its id, or its arguments if it has no id."""
    session = text_at(event, "session_id", "sessionId", "conversation_id")
    call = text_at(event, "tool_use_id") or dict(arguments)
    return json.dumps([session, call], sort_keys=True, default=str)


def parse_event(raw: bytes) -> Mapping[str, Any]:
    """Return the event that an agent sent as JSON, which may start with a BOM."""
    try:
        event = json.loads(raw)
    except (ValueError, RecursionError) as error:
        raise BadEvent(f"Standard input must be an agent's event, in JSON: {error}.") from None
    if not isinstance(event, dict):
        raise BadEvent("Standard input must be an agent's event, which is one JSON object.")
    return event


def read_call(event: Mapping[str, Any]) -> ToolCall | None:
    """Return the call that an event is about, or None if it is about nothing that changes files."""
    event_name = _event_name(event)
    is_after = event_name.lower() in _AFTER
    if not is_after and event_name.lower() not in _BEFORE:
        return None
    tool_name = text_at(event, "tool_name", "toolName")
    if tool_name is None:
        raise BadEvent("The event has no `tool_name`.")
    arguments = _arguments(event)
    tool = _tool(tool_name, arguments)
    if tool is None:
        return None
    identity = _identity(event, arguments)
    return ToolCall(_agent(event), event_name, is_after, tool, arguments, _folder(event), identity)


def refusal_reply(call: ToolCall, reason: str) -> dict[str, Any] | None:
    """Return the JSON for a refusal, or None for an agent that reads the reason from standard error."""
    if call.agent is Agent.COPILOT:
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}
    if call.agent is Agent.CURSOR:
        return {"permission": "deny", "agent_message": reason, "user_message": reason}
    return None


def report_reply(call: ToolCall, report: str) -> dict[str, Any]:
    """Return the JSON that makes an agent show a report to its model, after a call."""
    if call.agent is Agent.CURSOR:
        return {"additional_context": report}
    reply: dict[str, Any] = {}
    if call.agent is Agent.COPILOT:
        reply["additionalContext"] = report
    # An event that is spelled as Claude's gets Claude's form, even if it seems to be Copilot's.
    if call.agent is Agent.CLAUDE or call.event_name[0].isupper():
        reply["hookSpecificOutput"] = {"hookEventName": call.event_name, "additionalContext": report}
    return reply
