"""Times the ledger's commands and `recall`, and exits 1 if any misses its target."""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any

from generate import THINGS, make_world, memory, npc_id, text_of

import lorelint
from lorelint.lore.ledger import content_hash, session_id

ENTRIES, SECONDS = 10_000, 0.5
MEMORIES, RECALL_SECONDS = 1_000, 0.05
QUERY = "Do you remember the frost on the bridge, and what those pennies cost us at the mill?"
QUERY_RATIO = 2
START = datetime(2026, 1, 1, tzinfo=UTC)


def _content(dice: random.Random, number: int) -> dict[str, object]:
    thing = dice.choice(THINGS)
    ban = f"Close the {thing} without asking, as in session {number}"
    return {
        "outcome": {"result": dice.choice(("success", "partial")), "confidence": dice.randint(1, 99) / 100},
        "learnings": {
            "MUST_DO": ["Write a plan first", f"Inspect the {thing} before session {number + 1}"],
            "MUST_NOT_DO": [ban],
            "failure_patterns": [f"Forgot the {dice.choice(THINGS)} while writing about the {thing}"],
            "boss_preferences": {"spelling": "British", "favourite": thing},
            "triggers": {ban: [f"shut {thing} {number}", f"lock {thing} {number}"]},
        },
    }


def make_ledger(root: Path, entries: int) -> Path:
    """Full entries, ten minutes apart, each with a ban and two triggers of its own."""
    dice, file = random.Random(1), root / "world/memory/ledger/scribe_memory.jsonl"
    file.parent.mkdir(parents=True)
    (root / "lorelint.toml").touch()
    with file.open("w", encoding="utf-8") as stream:
        for number in range(entries):
            content, at = _content(dice, number), (START + timedelta(minutes=10 * number)).isoformat()
            digest = content_hash(content["outcome"], content["learnings"])
            added = {"session_id": session_id(at, digest), "content_hash": digest, "timestamp": at}
            stream.write(json.dumps(added | content) + "\n")
    return file


def _run(root: Path, arguments: list[str], says: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of one whole process."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "lorelint", "ledger", *arguments]
    # An installed copy has its bytecode, whatever this environment says of writing it.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(root.parent / "bytecode")}
    with subprocess.Popen(command, cwd=root, env=env, stdout=subprocess.PIPE, encoding="utf-8") as process:
        output = process.stdout.read() if process.stdout else ""
        usage = os.wait4(process.pid, 0)[2]
    if says not in output:
        sys.exit(f"`ledger {arguments[0]}` should say {says!r}, but said: {output}")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def time_ledger(root: Path, entries: int, runs: int) -> Iterator[tuple[str, float, float]]:
    """Each command with its median seconds and its peak megabytes. A first run writes the bytecode."""
    dice, fresh = random.Random(2), count(entries)
    at = (START + timedelta(minutes=10 * entries)).isoformat()
    oldest_trigger = " ".join(f"shut {thing} 0" for thing in THINGS)
    for name, says in (("load", "Write a plan first"), ("verify", "revise"), ("save", "saved")):
        results = []
        for _ in range(1 + runs):
            options = {
                "verify": ["--action", oldest_trigger],
                "save": ["--at", at, "--payload", json.dumps(_content(dice, next(fresh)))],
            }
            results.append(_run(root, [name, "scribe", *options.get(name, [])], says))
        yield name, statistics.median(seconds for seconds, _ in results[1:]), results[-1][1]


def ledger_misses(scratch: Path, runs: int) -> Iterator[str]:
    before: dict[str, tuple[float, float]] = {}
    for entries in (ENTRIES, 10 * ENTRIES):
        root = scratch / f"ledger-{entries}"
        size = make_ledger(root, entries).stat().st_size / 1e6
        for name, seconds, peak in time_ledger(root, entries, runs):
            print(f"ledger {name}, {entries:,} entries ({size:.0f} MB): {seconds:.2f} s, peak {peak:.0f} MB")
            small_seconds, small_peak = before.setdefault(name, (seconds, peak))
            if entries == ENTRIES and seconds >= SECONDS:
                yield f"`{name}` takes {SECONDS} s or more"
            if seconds > 10 * small_seconds:
                yield f"`{name}` slows faster than the ledger grows"
            if peak - small_peak > size / 2:
                yield f"`{name}` holds much of the ledger in memory"


def _recall(root: Path) -> float:
    seen = {"location": "Old Mill", "time": "dusk", "entities": [{"id": "player", "name": "Ferry Keeper"}]}
    start = time.perf_counter()
    found = lorelint.recall(root, npc_id(0), perception=seen)
    if len(found) != 3:
        sys.exit(f"`recall` should give 3 memories, but gave {found}")
    return time.perf_counter() - start


def recall_misses(scratch: Path, runs: int) -> Iterator[str]:
    root = scratch / "recall"
    make_world(root, MEMORIES, per_npc=MEMORIES)
    npcs = root / "world/town/npcs"
    soul = (npcs / npc_id(0) / "soul.md").read_text(encoding="utf-8")
    fresh = count()
    for population in (1, 10_000):
        for npc in map(npc_id, range(1, population)):
            (npcs / npc).mkdir()
            (npcs / npc / "soul.md").write_text(soul.replace(npc_id(0), npc), encoding="utf-8")
        first, again = [], []
        for _ in range(3 * runs):
            # Under settings that it has not seen, lorelint reuses nothing from earlier calls.
            (root / "lorelint.toml").write_text(f'branch = "run-{next(fresh)}"\n', encoding="utf-8")
            first.append(_recall(root))
            again.append(_recall(root))
        cold, warm = statistics.median(first), statistics.median(again)
        print(
            f"recall, {MEMORIES:,} memories, in a town of {population:,}: "
            f"{cold * 1000:.0f} ms at an NPC's first call, {warm * 1000:.0f} ms after"
        )
        if max(cold, warm) >= RECALL_SECONDS:
            yield f"`recall` takes {RECALL_SECONDS * 1000:.0f} ms or more in a town of {population:,}"


def query_misses(scratch: Path, runs: int) -> Iterator[str]:
    """Holds recall by words to recall by tags, in processor time, with the two taking turns."""
    fresh = count()

    def seconds(root: Path, **wanted: Any) -> float:
        start = time.process_time()
        if len(found := lorelint.recall(root, npc_id(0), **wanted)) != 3:
            sys.exit(f"`recall` should give 3 memories, but gave {found}")
        return time.process_time() - start

    def unseen() -> Path:
        make_world(root := scratch / f"query-{next(fresh)}", MEMORIES, per_npc=MEMORIES)
        return root

    def added_to(root: Path) -> Path:
        name, fields, body = memory(random.Random(number := next(fresh)), MEMORIES + number, 1)
        (root / "world/town/npcs" / npc_id(0) / "memories" / name).write_text(text_of(fields, body), "utf-8")
        return root

    seconds(known := unseen(), query=QUERY)
    cases = {
        "with nothing changed": (lambda: known, 10 * runs),
        "after a new memory": (lambda: added_to(known), 10 * runs),
        "at an NPC's first call": (unseen, 2 * runs),
    }
    for case, (root, pairs) in cases.items():
        times = [
            (seconds(root(), tags=["bridge", "mill"]), seconds(root(), query=QUERY)) for _ in range(pairs)
        ]
        tags, words = (1000 * statistics.median(side) for side in zip(*times, strict=True))
        ratio = statistics.median(by_words / by_tags for by_tags, by_words in times)
        print(
            f"recall, {MEMORIES:,} memories, {case}: "
            f"{tags:.0f} ms by tags, {words:.0f} ms by words, {ratio:.2f}×"
        )
        if ratio > QUERY_RATIO:
            yield f"`recall` by words takes more than {QUERY_RATIO} times one by tags {case}"


PARTS = {"ledger": ledger_misses, "recall": recall_misses, "query": query_misses}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", action="append", choices=PARTS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        misses = [miss for part in options.only or PARTS for miss in PARTS[part](Path(scratch), options.runs)]
    for miss in misses:
        print(f"Missed: {miss}.")
    return int(bool(misses))


if __name__ == "__main__":
    sys.exit(main())
