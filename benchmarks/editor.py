"""The time from an edit to its findings, as an editor sees it through `lorelint server`."""

import asyncio
import re
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bench import Bench
from generate import make_world
from lsprotocol import types as lsp
from measure import Row, limited
from pygls.lsp.client import LanguageClient

MEMORIES, EDITS = 10_000, 100
# A quick typist's pace. The edits then go on long enough to meet the server's looks at the disk.
BETWEEN_EDITS = 0.08


def _spoiled(text: str, field: str, value: str) -> str:
    return re.sub(rf"(?m)^{field}: .*$", f"{field}: {value}", text, count=1)


async def _measure(root: Path) -> list[float]:
    client, heard = LanguageClient("benchmark", "1"), asyncio.Queue()
    client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: heard.put_nowait(params))

    async def until_said(file: Path, words: str) -> None:
        while True:
            news = await asyncio.wait_for(heard.get(), 120)
            if news.uri == file.as_uri() and any(words in found.message for found in news.diagnostics):
                return

    async def edits(file: Path, field: str) -> list[float]:
        text, uri, times = file.read_text(encoding="utf-8"), file.as_uri(), []
        client.text_document_did_open(
            lsp.DidOpenTextDocumentParams(lsp.TextDocumentItem(uri, "markdown", 0, text))
        )
        for version in range(1, EDITS + 1):
            await asyncio.sleep(BETWEEN_EDITS)
            change = lsp.TextDocumentContentChangeWholeDocument(_spoiled(text, field, f"typo-{version}"))
            began = time.perf_counter()
            client.text_document_did_change(
                lsp.DidChangeTextDocumentParams(lsp.VersionedTextDocumentIdentifier(version, uri), [change])
            )
            await until_said(file, f"`typo-{version}`")
            times.append(time.perf_counter() - began)
        client.text_document_did_close(lsp.DidCloseTextDocumentParams(lsp.TextDocumentIdentifier(uri)))
        return times

    # Folders are checked in order, so a fault in the last one shows when all have been.
    *_, last = memories = sorted(root.glob("world/*/npcs/*/memories/*.md"))
    last.write_text(_spoiled(last.read_text(encoding="utf-8"), "type", "the-last"), encoding="utf-8")
    await client.start_io(sys.executable, "-m", "lorelint", "server")
    await client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities(), root_uri=root.as_uri()))
    client.initialized(lsp.InitializedParams())
    await until_said(last, "the-last")
    middle = memories[len(memories) // 2]
    times = await edits(middle, "type") + await edits(middle, "subject")
    times += await edits(middle.parent.parent / "soul.md", "economic_status")
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return times


def rows(bench: Bench) -> Iterator[Row]:
    times = asyncio.run(_measure(bench.made("editor", lambda root: make_world(root, MEMORIES))))
    work = "The editor, from an edit to its findings among 10,000 memories, at the 95th percentile"
    yield limited(work, statistics.quantiles(times, n=20)[-1], 0.1)
