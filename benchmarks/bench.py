"""What every group of rows needs: the installed tools, and worlds that are made once."""

import os
import shutil
import subprocess
from collections.abc import Callable
from multiprocessing import get_context
from pathlib import Path

from generate import make_world
from measure import Cost, Job, Race
from rivals import Rivals


def git(folder: Path, *arguments: object, stdin: bytes = b"") -> None:
    who = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org", "-c", "gc.auto=0")
    command = ("git", *who, *map(str, arguments))
    subprocess.run(command, cwd=folder, check=True, input=stdin, stdout=subprocess.DEVNULL)


def commit_world(root: Path, size: int, per_npc: int = 100) -> None:
    make_world(root, size, per_npc)
    for step in (("init", "-qb", "main"), ("add", "-A"), ("commit", "-qm", "State"), ("gc", "-q")):
        git(root, *step)


def apart(work: Callable[[], object]) -> None:
    """In a process of its own, since a child's peak memory starts from that of its parent."""
    process = get_context("fork").Process(target=work)
    process.start()
    process.join()
    if process.exitcode:
        raise SystemExit(process.exitcode)


class Bench:
    def __init__(self, folder: Path, runs: int) -> None:
        self.folder, self.runs, self.rivals = folder, runs, Rivals(folder / "tools")

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        root, mark = self.folder / name, self.folder / f"{name}.ready"
        if not mark.exists():
            shutil.rmtree(root, ignore_errors=True)
            apart(lambda: make(root))
            mark.touch()
            os.sync()
        return root

    def world(self, size: int, per_npc: int = 100, change: Callable[[Path], object] = id) -> Path:
        """A committed world, with only this change staged."""
        root = self.made(f"world-{size}-{per_npc}", lambda root: commit_world(root, size, per_npc))
        git(root, "add", "-A")
        git(root, "reset", "-q", "--hard")
        apart(lambda: change(root))
        git(root, "add", "-A")
        return root

    def ours(self, root: Path, *arguments: object, **options: object) -> Job:
        return Job(root, [self.rivals.lorelint, *(arguments or ("check", "--no-cache"))], **options)

    def race(self, ours: Callable[[], Cost], other: Callable[[], Cost], times: int = 1) -> Race:
        return Race(ours, other, self.runs * times)
