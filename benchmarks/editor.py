"""The time from an edit to its findings, as an editor sees it through `lorelint server`.

Exits 1 if more than one edit in twenty misses the target.
"""

import asyncio
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from generate import make_world
from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

MEMORIES, EDITS, TARGET_MS = 10_000, 100, 100
# A quick typist's pace. The edits then go on long enough to meet the server's looks at the disk.
BETWEEN_EDITS = 0.08


def _spoiled(text: str, field: str, value: str) -> str:
    return re.sub(rf"(?m)^{field}: .*$", f"{field}: {value}", text, count=1)


async def _measure(root: Path) -> dict[str, list[float]]:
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
            times.append((time.perf_counter() - began) * 1000)
        client.text_document_did_close(lsp.DidCloseTextDocumentParams(lsp.TextDocumentIdentifier(uri)))
        return times

    # Folders are checked in order, so a fault in the last one shows when all have been.
    *_, last = memories = sorted(root.glob("world/*/npcs/*/memories/*.md"))
    last.write_text(_spoiled(last.read_text(encoding="utf-8"), "type", "the-last"), encoding="utf-8")
    began = time.perf_counter()
    await client.start_io(sys.executable, "-m", "lorelint", "server")
    await client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities(), root_uri=root.as_uri()))
    client.initialized(lsp.InitializedParams())
    await until_said(last, "the-last")
    middle = memories[len(memories) // 2]
    times = {
        "start": [(time.perf_counter() - began) * 1000],
        "a memory's type": await edits(middle, "type"),
        "a memory's subject": await edits(middle, "subject"),
        "a soul": await edits(middle.parent.parent / "soul.md", "economic_status"),
    }
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return times


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        make_world(root := Path(folder).resolve(), MEMORIES)
        times = asyncio.run(_measure(root))
    print(f"editor, start to findings on all {MEMORIES:,} memories: {times.pop('start')[0] / 1000:.1f} s")
    for what, each in times.items():
        print(
            f"editor, an edit of {what} to its findings: median {statistics.median(each):.0f} ms, "
            f"95th percentile {statistics.quantiles(each, n=20)[-1]:.0f} ms, "
            f"slowest of {EDITS} {max(each):.0f} ms (target {TARGET_MS} ms)"
        )
    return int(any(statistics.quantiles(each, n=20)[-1] > TARGET_MS for each in times.values()))


if __name__ == "__main__":
    sys.exit(main())
