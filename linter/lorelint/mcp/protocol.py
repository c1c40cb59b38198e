"""Lists the tools and answers calls, on the official SDK. Each request opens the project afresh."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio
from anyio.to_thread import run_sync
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from lorelint import packs
from lorelint.engine.project import Project
from lorelint.mcp.answers import answer_result, error_result
from lorelint.mcp.check_tool import CheckTools
from lorelint.mcp.query_tool import QueryTools
from lorelint.mcp.tool import Call, JsonSchema, Tool, Toolset
from lorelint.model import VERSION, LoreError
from lorelint.records.state import State
from lorelint.settings.find import find_root
from lorelint.wording import choices, quoted


def _all_toolsets() -> Iterator[Toolset]:
    """Yield every toolset. A pack is loaded only when the caller gets as far as that pack."""
    yield CheckTools()
    yield QueryTools()
    for entry in packs.ENTRIES:
        yield from packs.load(entry.name).frontend().toolsets()


def _offered_toolsets(state: State | None) -> list[Toolset]:
    """Return the toolsets that a project has a use for, or all if the project cannot be opened."""
    if state is None:
        return list(_all_toolsets())
    offering_packs = list(state.packs)
    for entry in packs.ENTRIES:
        if entry.always_offers_tools and packs.load(entry.name) not in offering_packs:
            offering_packs.append(packs.load(entry.name))
    toolsets: list[Toolset] = []
    for pack in offering_packs:
        toolsets += [toolset for toolset in pack.frontend().toolsets() if toolset.is_offered(state)]
    return [*toolsets, QueryTools(), CheckTools()]


class Toolbox:
    """The tools that are served for one project."""

    def __init__(self, root: Path, read_only: bool) -> None:
        self._root = root
        self._may_write = not read_only

    def _require_root(self) -> None:
        """Raise if the root has lost its settings file, since a folder further up would take its place."""
        if find_root(self._root) != self._root:
            raise LoreError(f"{self._root} is not a project's root any more. Put its `lorelint.toml` back.")

    def _open(self) -> State | None:
        """Return the project as it is on disk, or None if it cannot be opened. A call will then say why."""
        try:
            self._require_root()
            return Project(self._root).state()
        except (LoreError, OSError):
            return None

    def _allowed_tools(self, toolsets: Iterable[Toolset]) -> dict[str, Tool]:
        """Return the tools by name, less those that write if the server is read-only."""
        tools = {}
        for toolset in toolsets:
            for tool in toolset.tools:
                if self._may_write or not tool.writes:
                    tools[tool.name] = tool
        return tools

    def instructions(self) -> str:
        """Return what the model is told of the tools when it connects."""
        return " ".join(toolset.instructions for toolset in _offered_toolsets(self._open()))

    def _described(self, tool: Tool, schema: JsonSchema) -> types.Tool:
        hints = types.ToolAnnotations(
            read_only_hint=tool.effect == "reads" or not self._may_write,
            destructive_hint=tool.effect == "changes",
            open_world_hint=False,
        )
        return types.Tool(
            name=tool.name, description=tool.description, input_schema=schema, annotations=hints
        )

    def list_tools(self) -> types.ListToolsResult:
        """Describe the tools that the project has a use for, with their schemas fitted to it."""
        state = self._open()
        descriptions = []
        for toolset in _offered_toolsets(state):
            tools = self._allowed_tools([toolset])
            schemas = {name: tool.input_schema() for name, tool in tools.items()}
            if state:
                # The general schemas will do. A call will say what is wrong.
                with suppress(LoreError, OSError):
                    toolset.fit_schemas(schemas, state, Call(self._root, self._may_write))
            descriptions += [self._described(tool, schemas[name]) for name, tool in tools.items()]
        return types.ListToolsResult(tools=descriptions)

    def _no_such_tool(self, name: str) -> LoreError:
        offered = self._allowed_tools(_offered_toolsets(self._open()))
        lack = f"has no tool {quoted(name)}. It has {choices(offered, 'and')}."
        if self._may_write:
            return LoreError(f"This server {lack}")
        return LoreError(f"This server is read-only, and {lack}")

    def call_tool(self, name: str, arguments: Mapping[str, Any]) -> types.CallToolResult:
        """Run a tool. It need not be listed, so a program can use it to write a pack's first file."""
        for toolset in _all_toolsets():
            tools = self._allowed_tools([toolset])
            if name in tools:
                return self._run(tools[name], arguments, tools)
        return error_result(self._no_such_tool(name))

    def _run(
        self, tool: Tool, arguments: Mapping[str, Any], siblings: Mapping[str, Tool]
    ) -> types.CallToolResult:
        """Return a tool's answer or its error, in which a hint may name one of its `siblings`."""
        call = Call(self._root, self._may_write)
        try:
            self._require_root()
            return answer_result(tool.run(call, arguments), call.skipped)
        except (LoreError, OSError) as error:
            return error_result(error, siblings)
        except Exception:
            logging.getLogger(__name__).exception("`%s` failed", tool.name)
            message = f"`{tool.name}` met a fault in lorelint itself. The server's log has the cause."
            return error_result(LoreError(message))


async def _serve(toolbox: Toolbox) -> None:
    # Tools run in a thread, so that the server answers during a long check, and in turn, so calls keep order.
    one_at_a_time = anyio.CapacityLimiter(1)

    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return await run_sync(toolbox.list_tools, limiter=one_at_a_time)

    async def call_tool(_: object, request: types.CallToolRequestParams) -> types.CallToolResult:
        return await run_sync(toolbox.call_tool, request.name, request.arguments or {}, limiter=one_at_a_time)

    server: Server[Any] = Server(
        "lorelint",
        version=VERSION,
        instructions=toolbox.instructions(),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (requests, answers):
        await server.run(requests, answers, server.create_initialization_options())


def serve(root: Path, read_only: bool) -> None:
    """Serve a project's tools until standard input ends."""
    anyio.run(_serve, Toolbox(root, read_only))
