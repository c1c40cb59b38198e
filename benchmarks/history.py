"""Times `audit` against `git log --first-parent -p`, in CPU time, and exits 1 if it misses a target."""

import argparse
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from generate import make_world, memory, npc_id, text_of

MEMORIES, PER_NPC, COMMITS = 10_000, 50, 1_000
MOST_TIMES_GIT, MOST_GROWTH = 8, 12
LOST = "This commit deletes a memory"


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float


def _git(root: Path, *arguments: str, stdin: bytes = b"") -> None:
    who = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org", "-c", "gc.auto=0")
    subprocess.run(("git", *who, *arguments), cwd=root, check=True, input=stdin, stdout=subprocess.DEVNULL)


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"


def make_history(root: Path, commits: int) -> None:
    """Each commit gives three NPCs a memory, and edits the first one's soul. One deletes a memory too."""
    make_world(root, MEMORIES, PER_NPC)
    for step in (("init", "-qb", "main"), ("add", "-A"), ("commit", "-qm", "World")):
        _git(root, *step)
    dice, npcs, script = random.Random(3), MEMORIES // PER_NPC, []
    for number in range(commits):
        script += (
            "commit refs/heads/main\n",
            f"committer Benchmark <benchmark@example.org> {1_800_000_000 + number} +0000\n",
            _data(LOST if number == commits // 2 else "An evening's play"),
            "" if number else "from refs/heads/main^0\n",
        )
        folders = [f"world/town/npcs/{npc_id(index)}" for index in dice.sample(range(npcs), 3)]
        for folder in folders:
            name, fields, body = memory(dice, PER_NPC + number, npcs)
            script.append(f"M 100644 inline {folder}/memories/{name}\n{_data(text_of(fields, body))}")
        soul = (root / folders[0] / "soul.md").read_text(encoding="utf-8").replace("thaw", f"day {number}")
        script.append(f"M 100644 inline {folders[0]}/soul.md\n{_data(soul)}")
        if number == commits // 2:
            script.append(
                f"D {min((root / folders[0] / 'memories').iterdir()).relative_to(root).as_posix()}\n"
            )
    _git(root, "fast-import", "--quiet", stdin="".join(script).encode())
    _git(root, "repack", "-adfq")


def _cost(root: Path, command: list[str], code: int) -> Cost:
    """Of a whole process and its children. The megabytes are those of the largest."""
    start = time.perf_counter()
    # An installed copy has its bytecode, whatever this environment says of writing it.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(root.parent / "bytecode")}
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, cwd=root, env=env, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        output.seek(0)
        if process.returncode != code or not any(LOST.encode() in line for line in output):
            sys.exit(f"{command} should exit with {code}, and name the commit that deletes a memory")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak)


# Git maps its packs into memory, which would hide lorelint's own peak.
_AUDIT = """
import atexit, resource, sys
from lorelint.cli import main
atexit.register(lambda: open("../peak", "w").write(str(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)))
main()
"""


def time_both(root: Path, runs: int) -> tuple[Cost, Cost]:
    """The medians of `audit` and of git, which run in turn."""
    ours, theirs = [], []
    _cost(
        root, [sys.executable, "-c", _AUDIT, "audit", f"HEAD^{{/{LOST}}}~1..HEAD^{{/{LOST}}}"], 1
    )  # Warms up.
    for _ in range(runs):
        cost = _cost(root, [sys.executable, "-c", _AUDIT, "audit"], 1)
        peak = int((root.parent / "peak").read_text()) / (1e6 if sys.platform == "darwin" else 1e3)
        ours.append(cost._replace(megabytes=peak))
        theirs.append(_cost(root, ["git", "log", "--first-parent", "-p"], 0))
    audit, git = (Cost(*map(median, zip(*costs, strict=True))) for costs in (ours, theirs))
    return audit, git


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs, misses, costs = parser.parse_args().runs, [], []
    with tempfile.TemporaryDirectory() as scratch:
        for commits in (COMMITS, 10 * COMMITS):
            # In a process of its own, since a child's peak memory starts from that of its parent.
            with multiprocessing.Pool(1) as pool:
                pool.apply(make_history, (root := Path(scratch, str(commits)), commits))
            audit, git = time_both(root, runs)
            costs.append(audit)
            print(
                f"audit, {commits:,} commits: {audit.seconds:.1f} s ({audit.cpu:.1f} s of CPU), "
                f"peak {audit.megabytes:.0f} MB; {audit.seconds / git.seconds:.1f} times git's "
                f"{git.seconds:.1f} s ({audit.cpu / git.cpu:.1f} times in CPU)",
                flush=True,
            )
            if commits == COMMITS and audit.cpu > MOST_TIMES_GIT * git.cpu:
                misses.append(f"`audit` takes over {MOST_TIMES_GIT} times as long as git")
    growth = Cost(*(large / small for small, large in zip(*costs, strict=True)))
    print(f"Ten times the commits: {growth.seconds:.1f} times as long ({growth.cpu:.1f} times in CPU)")
    if growth.cpu > MOST_GROWTH:
        misses.append(f"ten times the commits take over {MOST_GROWTH} times as long")
    if growth.megabytes > 1.25:
        misses.append("memory grows with the commits")
    for miss in misses:
        print(f"Missed: {miss}.")
    return int(bool(misses))


if __name__ == "__main__":
    sys.exit(main())
