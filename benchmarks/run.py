"""Races lorelint against its rivals, and prints the table of docs/performance.md.

    python benchmarks/run.py [--runs N] [--keep FOLDER] [GROUP…]

It needs Linux or macOS, git, Node, and about 3 GB of disk.
The group `notes` also runs lychee, if it is on the PATH.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from databases import FRAMES, make_database
from generate import make_world, memory, text_of
from notes import make_notes
from rivals import Rivals


class Job(NamedTuple):
    """A whole process, and the exit code that shows that it did its work. `before` is not timed."""

    folder: Path
    command: list[object]
    code: int = 0
    stdin: bytes = b""
    before: Callable[[], object] = lambda: None


class Cost(NamedTuple):
    """Seconds by the clock, seconds of all the cores together, and the megabytes of the largest process."""

    seconds: float
    cpu: float
    megabytes: float


def measure(job: Job) -> Cost:
    job.before()
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(
        list(map(str, job.command)), cwd=job.folder, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet
    )
    with process.stdin as stream:
        stream.write(job.stdin)
    _, status, usage = os.wait4(process.pid, 0)
    seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    if process.returncode != job.code:
        sys.exit(f"{job.command} in {job.folder} exited with {process.returncode}, not {job.code}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, megabytes)


def git(folder: Path, *arguments: str) -> None:
    who = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org", "-c", "gc.auto=0")
    subprocess.run(("git", *who, *arguments), cwd=folder, check=True, stdout=subprocess.DEVNULL)


def memories_of(root: Path, count: int) -> list[Path]:
    """Some memories, spread evenly over the world."""
    every = sorted(root.glob("world/town/npcs/*/memories/*.md"))
    return [every[index * len(every) // count] for index in range(count)]


def editing(count: int, old: str, new: str) -> Callable[[Path], None]:
    def edit(root: Path) -> None:
        for file in memories_of(root, count):
            file.write_text(file.read_text().replace(old, new, 1))

    return edit


def add_memory(root: Path) -> None:
    name, fields, body = memory(random.Random(2), 10**6, 1)
    (memories_of(root, 1)[0].parent / name).write_text(text_of(fields, body))


def adding_ledger(lines: int) -> Callable[[Path], None]:
    def add(root: Path) -> None:
        entry = {"timestamp": "2025-01-01T00:00:00Z", "outcome": "success"}
        file = root / "world/memory/ledger/ash_memory.jsonl"
        file.parent.mkdir(parents=True)
        file.write_text("".join(json.dumps(entry | {"learning": f"Lesson {n}"}) + "\n" for n in range(lines)))

    return add


class Bench:
    def __init__(self, folder: Path, runs: int) -> None:
        self.folder, self.runs, self.rivals = folder, runs, Rivals(folder / "tools")

    def world(self, size: int, per_npc: int = 100, staged: str = "", change: Callable = id) -> Path:
        """A committed world, with a named change staged."""
        root = self.folder / f"{size}-{per_npc}-{staged}"
        if not (root / ".git/ready").exists():
            shutil.rmtree(root, ignore_errors=True)
            make_world(root, size, per_npc)
            for step in (("init", "-qb", "main"), ("add", "-A"), ("commit", "-qm", "World"), ("gc", "-q")):
                git(root, *step)
            change(root)
            git(root, "add", "-A")
            (root / ".git/ready").touch()
            os.sync()
        return root

    def ours(self, root: Path, *arguments: object, **options: object) -> Job:
        return Job(root, [self.rivals.lorelint, *(arguments or ("check", "--no-cache"))], **options)

    def row(self, work: str, ours: Job, other: Job, *, faster: float = 0, at_most: float = 0) -> str:
        """After a run of each to warm up, the two run in turn. The ratio is the median of the pairs'."""
        pairs = [(measure(ours).seconds, measure(other).seconds) for _ in range(self.runs + 1)][1:]
        ratio = median(theirs / mine if faster else mine / theirs for mine, theirs in pairs)
        if faster:
            reached, target, is_met = f"{ratio:.2f}× as fast", f"{faster}×", ratio >= faster
        else:
            reached, target, is_met = f"{ratio:.2f}× the time", f"at most {at_most}×", ratio <= at_most
        times = " | ".join(f"{median(side):.2f} s" for side in zip(*pairs, strict=True))
        return f"| {work} | {times} | {reached} | {target}{'' if is_met else ', **missed**'} |"

    def small(self) -> Iterator[str]:
        root, rivals = self.world(10_000), self.rivals
        for name, command, faster in (
            ("the script", rivals.script(), 4),
            ("ajv", rivals.ajv(), 1),
            ("mdsmith", rivals.mdsmith(), 1),
        ):
            yield self.row(
                f"10,000 memories, against {name}", self.ours(root), Job(root, command), faster=faster
            )

    def large(self) -> Iterator[str]:
        root, rivals = self.world(100_000, staged="one", change=add_memory), self.rivals
        cold = self.ours(root)
        yield self.row("100,000, against the script", cold, Job(root, rivals.script()), faster=8)
        yield self.row("100,000, against ajv", cold, Job(root, rivals.ajv()), faster=1.5)
        yield self.row("100,000, against 10,000", cold, self.ours(self.world(10_000)), at_most=11)
        most = measure(cold).megabytes
        yield f"| 100,000, memory of the largest process | | | {most:.0f} MB | under 300 MB |"

    def warm(self) -> Iterator[str]:
        root = self.world(100_000, staged="one", change=add_memory)
        walk = Job(root, self.rivals.walk())
        yield self.row("100,000, cached, against `os.walk`", self.ours(root, "check"), walk, at_most=2)

    def hook(self) -> Iterator[str]:
        large, middling, small = (
            self.world(size, min(size // 5, 100), "one", add_memory) for size in (100_000, 1000, 50)
        )
        hooks = (self.ours(root, "hook") for root in (large, middling))
        yield self.row("The hook among 100,000, against 1,000", *hooks, at_most=2)
        file = memories_of(small, 1)[0]
        script = Job(small, self.rivals.script(file))
        yield self.row(
            "The hook among 50, against the script on one file", self.ours(small, "hook"), script, at_most=1.5
        )
        piped = self.ours(small, "check", "--stdin-path", file, stdin=file.read_bytes())
        yield self.row("`--stdin-path`, against the same", piped, script, at_most=1.5)

    def growth(self) -> Iterator[str]:
        def faulty(count: int) -> Job:
            return self.ours(
                self.world(10_000, 100, f"{count}-faults", editing(count, "weight: ", "weight: 7")), code=1
            )

        def changed(count: int) -> Job:
            return self.ours(
                self.world(10_000, 100, f"{count}-changes", editing(count, "faded:", "x-seen: 1\nfaded:")),
                "hook",
            )

        for what, job in (
            ("memories of one NPC (20,000)", lambda n: self.ours(self.world(2000 * n, 2000 * n))),
            ("NPCs (5,000)", lambda n: self.ours(self.world(1000 * n, 2))),
            ("findings (10,000)", lambda n: faulty(1000 * n)),
            (
                "ledger's lines (100,000)",
                lambda n: self.ours(self.world(50, 10, f"{n}-ledger", adding_ledger(10_000 * n))),
            ),
            ("changed files (10,000)", lambda n: changed(1000 * n)),
        ):
            yield self.row(f"Ten times the {what}", job(10), job(1), at_most=12)

    def costs(self, work: str, ours: Job, other: Job, at_most: float = 12) -> Iterator[str]:
        """A row for CPU time and a row for memory, from the same runs."""
        runs = [(measure(ours), measure(other)) for _ in range(self.runs)]
        for cost, what, unit in (("cpu", "CPU time", "{:.2f} s"), ("megabytes", "memory", "{:.0f} MB")):
            pairs = [[getattr(side, cost) for side in run] for run in runs]
            ratio = median(mine / theirs for mine, theirs in pairs)
            sides = " | ".join(unit.format(median(side)) for side in zip(*pairs, strict=True))
            target = f"at most {at_most}×{', **missed**' * (ratio > at_most)}" if at_most else ""
            yield f"| {work} | {sides} | {ratio:.2f}× the {what} | {target} |"

    def notes(self) -> Iterator[str]:
        def job(notes: int, links: int = 3, broken: int = 0) -> Job:
            root = self.folder / f"notes-{notes}-{links}-{broken}"
            if not (root / "lorelint.toml").exists():
                make_notes(root, notes, links, broken)
            return self.ours(root, code=int(broken > 0))

        usual = job(10_000)
        if lychee := shutil.which("lychee"):
            other = Job(usual.folder, [lychee, "--offline", "--include-fragments", "--no-progress", "notes"])
            yield from self.costs("10,000 linked notes, against lychee", usual, other, at_most=0)
        else:
            print("lychee is not on the PATH, so its row is left out. conda-forge has it.", file=sys.stderr)
        yield from self.costs("Ten times the notes (100,000)", job(100_000), usual)
        yield from self.costs("Ten times the links (300,000)", job(10_000, 30), usual)
        yield from self.costs(
            "Ten times the broken links (10,000)", job(10_000, broken=10_000), job(10_000, broken=1000)
        )

    def databases(self) -> Iterator[str]:
        for ending in FRAMES:
            large, small = (
                self.ours(make_database(self.folder / f"{ending}-{size}", ending, size), code=1)
                for size in (50, 5)
            )
            yield from self.costs(f"50 MB of records in {ending.upper()}, against 5 MB", large, small)

    def fix(self) -> Iterator[str]:
        def fixing(count: int) -> Job:
            root = self.world(10_000, 100, f"{count}-fixes", editing(count, "faded: ", "faded: \u00a0"))
            return self.ours(root, "fix", before=lambda: (git(root, "checkout", "-q", "."), os.sync()))

        some = fixing(1000)
        check = some._replace(command=self.ours(some.folder).command, code=1)
        yield self.row("`fix` of 1,000 faults in 10,000, against `check`", some, check, at_most=5)
        yield self.row("`fix` of ten times the faults (10,000)", fixing(10_000), some, at_most=12)


GROUPS = ("small", "large", "warm", "hook", "growth", "notes", "databases", "fix")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--runs", type=int, default=5, help="pairs of runs for each row")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the tools and worlds for next time")
    options = parser.parse_args()
    if unknown := set(options.groups).difference(GROUPS):
        parser.error(f"there is no group {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as temporary:
        bench = Bench((options.keep or Path(temporary)).resolve(), options.runs)
        bench.rivals.install()
        print("| Work | lorelint | The other | Ratio | Target |\n|---|---|---|---|---|")
        for group in options.groups or GROUPS:
            for row in getattr(bench, group)():
                print(row, flush=True)


if __name__ == "__main__":
    main()
