"""An agent for tests: the SDK's own client, talking to a real `lorelint mcp`."""

import json
import sys
from contextlib import contextmanager
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from worlds import environment


class Agent:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def call(self, tool, /, **arguments):
        return self._portal.call(self._client.call_tool, tool, arguments)

    def ask(self, tool, /, **arguments):
        """The answer of a call that must succeed: its data, or its text if it has none."""
        result = self.call(tool, **arguments)
        assert not result.is_error, result.content
        if result.structured_content is None:
            return result.content[0].text
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def refusal(self, tool, /, **arguments):
        result = self.call(tool, **arguments)
        assert result.is_error, result.content
        assert "fault in lorelint" not in result.content[0].text
        return result.content[0].text


@contextmanager
def connect(scratch, *flags, program=None):
    command = str(program or Path(sys.executable).with_name("lorelint"))
    server = StdioServerParameters(command=command, args=["mcp", *flags], cwd=scratch.root, env=environment())
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, read_timeout_seconds=120)) as client,
    ):
        yield Agent(portal, client)
