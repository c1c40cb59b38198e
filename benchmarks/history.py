"""`audit`, against `git log --first-parent -p`."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench import Bench, commit_world, git
from generate import memory, npc_id, text_of
from measure import Cost, Job, Row, megabytes

MEMORIES, PER_NPC = 10_000, 50
LOST = "This commit deletes a memory"


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"


def make_history(root: Path, commits: int) -> None:
    """Each commit gives three NPCs a memory, and edits the first one's soul. One deletes a memory too."""
    commit_world(root, MEMORIES, PER_NPC)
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
    git(root, "fast-import", "--quiet", stdin="".join(script).encode())
    git(root, "repack", "-adfq")


# Git maps its packs into memory, which would hide lorelint's own peak.
_AUDIT = """
import atexit, resource, sys
from lorelint.cli import main
atexit.register(lambda: open("../peak", "w").write(str(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)))
main()
"""


def rows(bench: Bench) -> Iterator[Row]:
    def audit(root: Path) -> Callable[[], Cost]:
        job = Job(root, [bench.rivals.bin / "python", "-c", _AUDIT, "audit"], code=1, says=LOST)
        return lambda: job()._replace(megabytes=megabytes(int((root.parent / "peak").read_text())))

    short, long = (bench.made(f"history-{n}", partial(make_history, commits=n)) for n in (1000, 10_000))
    log = Job(short, ["git", "log", "--first-parent", "-p"], says=LOST)
    work = "`audit` of 1,000 commits over 10,000 memories, against `git log --first-parent -p`"
    yield bench.race(audit(short), log).row(work, at_most=8)
    race, work = bench.race(audit(long), audit(short)), "`audit` of ten times the commits"
    yield race.row(work, at_most=12)
    yield race.row(work, at_most=1.25, cost="megabytes")
