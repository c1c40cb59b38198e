"""`apply` in a running process, among 100,000 memories against among 1,000. Exits 1 past the target.

python benchmarks/apply.py [--runs N] [--keep FOLDER]
"""

import argparse
import resource
import sys
import tempfile
import time
import uuid
from pathlib import Path
from statistics import median

from generate import make_world, npc_id
from run import git

import lorelint

SIZES, TARGET = (1_000, 100_000), 2


def _world(root: Path, size: int) -> Path:
    if not (root / ".git").exists():
        make_world(root, size, per_npc=100)
        for step in (("init", "-qb", "main"), ("add", "-A"), ("commit", "-qm", "World")):
            git(root, *step)
    return root


def _clocks() -> tuple[float, float]:
    """Seconds on the clock, and of the processor for this process and its gits."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime


def _turn(root: Path, number: int) -> list[float]:
    """A memory with a witness, a wound and a new state, which is three files to write."""
    mark = uuid.uuid4()
    memory = {
        "body": f"I lent out lantern {mark}. By midnight the barn was gone.",
        "gist": "the stranger burned a barn",
        "tags": ["barn"],
        "witnesses": [npc_id((number + 1) % 10)],
        "wounds": [{"trait": "hope", "drift": -0.01}],
    }
    before = _clocks()
    applied = lorelint.apply(
        root, npc_id(number % 10), {"memories": [memory], "current_state": f"At {mark}."}
    )
    assert len(applied.written) >= 3
    return [end - start for start, end in zip(before, _clocks(), strict=True)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=21)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the worlds")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        roots = [_world(Path(options.keep or scratch, str(size)), size) for size in SIZES]
        _, *pairs = [[_turn(root, number) for root in roots] for number in range(options.runs + 1)]
    ratios = []
    for clock, name in enumerate(("clock", "processor")):
        small, large = (median(pair[side][clock] for pair in pairs) * 1000 for side in (0, 1))
        ratios.append(median(pair[1][clock] / pair[0][clock] for pair in pairs))
        print(f"apply, by the {name}: {large:.0f} ms against {small:.0f} ms, or {ratios[-1]:.2f} times")
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
