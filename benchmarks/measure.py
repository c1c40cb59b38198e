"""Times two things side by side, and makes a row of the table from them."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

SECONDS_FOR_A_ROW = 40
_UNITS = {"seconds": "the time", "cpu": "the CPU time", "megabytes": "the memory"}


class Cost(NamedTuple):
    """Seconds by the clock, seconds of all the cores together, and the megabytes of the largest process."""

    seconds: float
    cpu: float = 0
    megabytes: float = 0


class Row(NamedTuple):
    """`missed` is the goal, if it was not reached."""

    work: str
    ours: str
    other: str = ""
    ratio: str = ""
    missed: str = ""


def megabytes(most_resident: int) -> float:
    return most_resident / (2**20 if sys.platform == "darwin" else 2**10)


class Job(NamedTuple):
    """A whole process. Its exit `code`, and what it `says`, show that it worked. `before` is not timed."""

    folder: Path
    command: Sequence[object]
    code: int = 0
    says: str = ""
    before: Callable[[], object] = lambda: None
    stdin: bytes = b""

    def __call__(self) -> Cost:
        self.before()
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as given:
            given.write(self.stdin)
            given.seek(0)
            start = time.perf_counter()
            command = list(map(str, self.command))
            process = subprocess.Popen(command, cwd=self.folder, stdin=given, stdout=output, stderr=output)
            _, status, usage = os.wait4(process.pid, 0)
            seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
            output.seek(0)
            has_said = not self.says or any(self.says.encode() in line for line in output)
        if process.returncode != self.code or not has_said:
            raise RuntimeError(
                f"{command} in {self.folder} should exit with {self.code}, and say {self.says!r}"
            )
        return Cost(seconds, usage.ru_utime + usage.ru_stime, megabytes(usage.ru_maxrss))


def timed(call: Callable[[], object]) -> Cost:
    start = time.perf_counter()
    call()
    return Cost(time.perf_counter() - start)


def shown(amount: float, cost: str = "seconds") -> str:
    if cost == "megabytes":
        return f"{amount:.0f} MB"
    return f"{amount * 1000:.0f} ms" if amount < 0.1 else f"{amount:.2f} s"


def limited(work: str, amount: float, at_most: float, cost: str = "seconds") -> Row:
    return Row(work, shown(amount, cost), missed=f"at most {shown(at_most, cost)}" * (amount > at_most))


class Race:
    """The two run in turn, after a run of each that warms up. Slow work gets fewer runs."""

    def __init__(self, ours: Callable[[], Cost], other: Callable[[], Cost], runs: int) -> None:
        self.pairs = [(ours(), other())]
        affordable = int(SECONDS_FOR_A_ROW / sum(side.seconds for side in self.pairs[0]))
        self.pairs = [(ours(), other()) for _ in range(min(runs, affordable))] or self.pairs

    def row(self, work: str, *, faster: float = 0, at_most: float = 0, cost: str = "seconds") -> Row:
        """The amounts are medians, and the ratio is the median of the pairs' ratios."""
        pairs = [[getattr(side, cost) for side in pair] for pair in self.pairs]
        ours, other = (shown(median(side), cost) for side in zip(*pairs, strict=True))
        ratio = median(theirs / mine if faster else mine / theirs for mine, theirs in pairs)
        if faster:
            return Row(work, ours, other, f"{ratio:.2f}× as fast", f"{faster}× as fast" * (ratio < faster))
        missed = f"at most {at_most}×" * (0 < at_most < ratio)
        return Row(work, ours, other, f"{ratio:.2f}× {_UNITS[cost]}", missed)
